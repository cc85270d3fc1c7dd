package lookup_test

import (
	"os"
	"strings"
	"testing"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/acctest"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/stacks"
)

func TestJumpStartModelAsAComponent(t *testing.T) {
	e := acctest.Quirky(t)
	example, err := os.ReadFile("../../../examples/data-sources/sagemaker_jumpstart_model/data-source.tf")
	e.Must(err)
	with := func(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(string(example)) }
	e.Apply(with()).IsQuiet()
	component, _ := e.AWS.Component("llm")
	acctest.Equal(t, "environment", component.Environment,
		map[string]string{"HF_MODEL_ID": "/opt/ml/model", "SM_NUM_GPUS": "4", "MAX_CONCURRENT_REQUESTS": "64"})
	stacks.Sent(e, "CreateEndpointConfig", `"EnableNetworkIsolation":true`)
	stacks.Sent(e, "CreateInferenceComponent", `"NumberOfAcceleratorDevicesRequired":4`, `"ModelDataDownloadTimeoutInSeconds":1200`)
	acctest.Equal(t, "smoke test", stacks.LastBody(e, "InvokeEndpoint"), `{"inputs":"Hello"}`)

	e.PlanFails(with(`"3.12.0"`, `"*"`)).Says("The newest is 3.12.0")
	e.PlanFails(with(`"3.12.0"`, `"3.0.0"`)).Says("supports: ml.g5.16xlarge, ml.g5.2xlarge, ml.g5.4xlarge, ml.g5.8xlarge")
	e.PlanFails(with("mistral-7b-instruct", "other")).Says(`JumpStart has no model "huggingface-llm-other"`)
	e.PlanChanges(with("huggingface-llm-mistral-7b-instruct", "made-up", `"3.12.0"`, `"1.2.0"`)).Says("JumpStart model is Deprecated")
}

func TestJumpStartModelBringsAllThatTheHubAsksFor(t *testing.T) {
	e := acctest.New(t, acctest.Options{})
	with := func(lookup, variant, more string) string {
		return "data \"sagemaker_jumpstart_model\" \"m\" {\n model_id = \"drafted\"\n version = \"3.0.0\"\n config_name = \"lmi\"\n" + lookup +
			"\n}\n" + stacks.Deployment("variant {\n jumpstart = data.sagemaker_jumpstart_model.m.reference\n"+variant+"\n}", more)
	}
	const accepted = "accept_eula = true\nhub_name = \"ours\""
	e.PlanFails(with("", "", "")).Says("Licence not accepted",
		"https://jumpstart-cache-prod-us-east-1.s3.us-east-1.amazonaws.com/licences/draft")
	e.PlanFails(with(accepted, `instance_type = "ml.g5.2xlarge"`, "")).Says("Set instance_type on the data source")

	e.Apply(with(accepted, "", "")).IsQuiet()
	stacks.Sent(e, "CreateModel", `"EnableNetworkIsolation":true`, `"ChannelName":"draft_model"`, "hub-content/ours/ModelReference/drafted")
	acctest.Equal(t, "licences accepted", strings.Count(stacks.LastBody(e, "CreateModel"), "AcceptEula"), 1)
	stacks.Sent(e, "CreateEndpointConfig", "al2023-ami-sagemaker-inference-gpu-4-1", `"InstanceType":"ml.g6.2xlarge"`)

	e.Apply(with(accepted, `model_data_url = "s3://models/tuned.tar.gz"`, "enable_network_isolation = false\nkeep_releases = 0"))
	stacks.Sent(e, "CreateModel", `"EnableNetworkIsolation":false`)
	acctest.Equal(t, "artifact", e.Endpoint("live").Variants[0].ModelDataURL, "s3://models/tuned.tar.gz")
}

func TestJumpStartModelThatIsWiredByHandDrawsAWarning(t *testing.T) {
	e := acctest.New(t, acctest.Options{})
	const lookup = "data \"sagemaker_jumpstart_model\" \"m\" {\n model_id = \"made-up\"\n version = \"3.0.0\"\n}\n"
	variant := stacks.Variant("main", stacks.V1, "model_data_url = data.sagemaker_jumpstart_model.m.s3_uri")
	e.PlanChanges(lookup + stacks.Deployment(variant)).Says("A JumpStart model is not isolated")
	e.PlanChanges(lookup + stacks.Deployment(variant, "enable_network_isolation = false")).IsQuiet()
}
