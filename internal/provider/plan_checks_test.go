package provider_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/acctest"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/stacks"
)

const (
	managedScaling = "managed_instance_scaling {\n status = \"ENABLED\"\n max_instance_count = 3\n}"
	capture        = "data_capture_config {\n initial_sampling_percentage = 5\n destination_s3_uri = \"s3://b/c\"\n" +
		"capture_options { capture_mode = \"Input\" }\n}\n"
	componentNeeds = "compute_resource_requirements { min_memory_required_in_mb = 1024 }\n"
)

type planCase struct{ resource, body, says string }

func hclOf(cases []planCase) (hcl string, messages []string) {
	for i, c := range cases {
		hcl += fmt.Sprintf("resource \"sagemaker_%s\" \"r%d\" {\n%s\n}\n", c.resource, i, c.body)
		messages = append(messages, c.says)
	}
	return hcl, messages
}

func serverlessDeployment(inside, beside string) string {
	return stacks.RoleArgument + "name = \"d\"\nvariant {\n image = \"" + stacks.V1 + "\"\n" + stacks.Serverless + inside + "\n}\n" + beside
}

func TestWhatAWSRefusesIsRefusedAtPlan(t *testing.T) {
	acctest.ThroughCLI(t)
	e := acctest.New(t, acctest.Options{})
	const source = "model_data_source {\n s3_data_source {\n s3_uri = \"s3://b/m/\"\n s3_data_type = \"S3Prefix\"\n compression_type = " +
		"\"None\"\n}\n}\n"
	hcl, messages := hclOf([]planCase{
		{"model", `primary_container { image = "` + stacks.FarImage + `" }`,
			"primary_container[0].image is in eu-west-1, and SageMaker pulls only " +
				"from ECR in its own region, us-east-1"},
		{"model", "container { image = \"" + stacks.V1 + "\" }\ncontainer { image = \"" + stacks.FarImage + "\" }",
			"container[1].image is in eu-west-1"},
		{"model", "primary_container {\n mode = \"MultiModel\"\n" + source + "}", "model_data_source cannot be used in MultiModel mode"},
		{"deployment", "name = \"d\"\n" + stacks.Variant("a", stacks.FarImage), "variant[0].image is in eu-west-1"},
		{"inference_component", "endpoint_name = \"e\"\nvariant_name = \"v\"\nruntime_config { copy_count = 1 }\nspecification {\n" +
			componentNeeds + "container { image = \"" + stacks.FarImage + "\" }\n}", "specification[0].container[0].image is in eu-west-1"},
		{"endpoint_configuration", productionVariant(stacks.Serverless) + capture,
			"serverless_config cannot be combined with data_capture_config"},
		{"endpoint_configuration", strings.Repeat(productionVariant(stacks.Serverless), 2),
			"serverless_config cannot be used beside a second variant"},
		{"deployment", serverlessDeployment("", stacks.AutoscaledQueue), "serverless_config cannot be combined with async_inference_config"},
		{"deployment", serverlessDeployment(source, ""), "cannot run a model with model_data_source"},
		{"deployment", serverlessDeployment("", "enable_network_isolation = true"), "cannot run a model with enable_network_isolation"},
		{"deployment", serverlessDeployment("", `smoke_test { body = format("%05000000d", 0) }`), "a serverless variant takes at most 4194304"},
	})
	e.PlanFails(hcl).Says(messages...)
	acctest.Equal(t, "writes", e.Writes(), nil)
}

func TestWhatAWSMayRefuseDrawsAWarning(t *testing.T) {
	acctest.ThroughCLI(t)
	e := acctest.New(t, acctest.Options{})
	hcl, messages := hclOf([]planCase{
		{"model", `primary_container { image = "xgboost:latest" }`, "primary_container[0].image names no registry"},
		{"endpoint_configuration", productionVariant("instance_type = \"ml.m5.large\"\n" + managedScaling),
			"production_variants[0].managed_instance_scaling is for variants without a model"},
		{"deployment", "name = \"d\"\n" + stacks.Variant("a", stacks.V1, managedScaling),
			"variant[0].managed_instance_scaling is for variants without a model"},
		{"endpoint_configuration", productionVariant("instance_type = \"ml.g5.xlarge\"\nvolume_size_in_gb = 9"), "disks of its own"},
		{"endpoint_configuration", productionVariant(stacks.Serverless + "volume_size_in_gb = 9"), "volume_size_in_gb is not sent"},
		{"endpoint_configuration", productionVariant(`instance_type = "ml.m5.large"`) + capture, "enable_capture is left out, so nothing is"},
	})
	e.PlanChanges(hcl, "-json").Says(messages...) // as text, Terraform shows only one of several warnings
	e.ApplyFails(stacks.Stack{Variant: managedScaling}.HCL()).Says("ManagedInstanceScaling is not supported")
}

func TestPastedValuesAreRefusedByName(t *testing.T) {
	acctest.ThroughCLI(t)
	e := acctest.New(t, acctest.Options{})
	image := func(s string) string { return `primary_container { image = "` + s + `" }` }
	smoke := func(line string) string { return "endpoint_config_name = \"c\"\nsmoke_test {\n" + line + "\n}" }
	hcl, messages := hclOf([]planCase{
		{"model", `execution_role_arn = "` + acctest.Role + ` "`, "execution_role_arn ends in a space"},
		{"model", `execution_role_arn = "` + acctest.Role + `\u00a0"`, "execution_role_arn ends in a no-break space (U+00A0)"},
		{"model", `name = " a"`, "name begins with a space"},
		{"model", image(`registry.example/a\u200b:1`), "image has an invisible character (U+200B) as its character 19"},
		{"model", image("https://" + stacks.V1), "image must be an image reference"},
		{"deployment", "name = \"d\"\n" + stacks.Variant("a", "s3://models/model.tar.gz"), "variant[0].image must be an image reference"},
		{"endpoint_configuration", productionVariant(`instance_type = "ml.m5.large\n"`), "instance_type ends in a line break"},
		{"endpoint", smoke("body = \"x\"\n" + `content_type = "text/csv\nX: y"`),
			"smoke_test[0].content_type has a line break as its character 9"},
		{"endpoint", smoke(`body = format("%06291457d", 0)`), "smoke_test[0].body has 6291457 bytes"},
	})
	e.PlanFails(hcl).Says(messages...)

	// Nothing but the space is wrong with these.
	hcl, messages = hclOf([]planCase{
		{"model", `primary_container { model_data_url = "s3://b/model.tar.gz " }`, "primary_container[0].model_data_url ends in a space"},
		{"model", "vpc_config {\n subnets = [\"subnet-1\\t\"]\n security_group_ids = [\"sg-1\"]\n}", "vpc_config[0].subnets ends in a tab"},
		{"endpoint", smoke("body = \"x\\n\"\naccept = \"text/csv \""), "smoke_test[0].accept ends in a space"},
	})
	e.PlanFails(hcl).Says(messages...).Omits("body ends in")
	e.PlanFails(stacks.ProviderBlock(`profile = "dev\n"`) + stacks.BareModel("")).Says("profile ends in a line break")
}

func TestWhatTheAPIDoesNotRequireIsOptional(t *testing.T) {
	e := acctest.New(t, acctest.Options{})
	const queue = "async_inference_config {\n output_config { s3_failure_path = \"s3://b/f\" }\n}"
	both := stacks.Stack{Config: queue}.HCL() + strings.Replace(stacks.Deployment(stacks.Variant("a", stacks.V1), queue), `"live"`, `"whole"`,
		1)
	e.Apply(strings.ReplaceAll(both, `execution_role_arn = "`, `# "`))
	e.Serves("live", stacks.V1)
	e.Serves("whole", stacks.V1)
}

func TestMissingRollbackAlarmStopsTheUpdate(t *testing.T) {
	acctest.EitherWay(t, func(e *acctest.Env) {
		guard := "deployment_config {\n" + rollingPolicy(50) + "auto_rollback_configuration {\n alarms { alarm_name = \"typo\" }\n}\n}"
		with := func(image string) string {
			return stacks.Hosted{Image: image, Component: guard}.HCL() + "\n" +
				strings.NewReplacer(`"d"`, `"plain"`, `"live"`, `"plain"`).Replace(stacks.Deployment(stacks.Variant("a", image), guard))
		}
		e.ApplyOnly(with(stacks.V1))
		out := e.ApplyFails(with(stacks.V2)).Says(`alarms that do not exist in us-east-1: "typo"`)
		acctest.Equal(e.T, "errors", out.Count("Error: Rollback alarm does not exist"), 2)
		acctest.Equal(e.T, "updates", e.Sim.Count("UpdateEndpoint")+e.Sim.Count("UpdateInferenceComponent"), 0)
	})
}
