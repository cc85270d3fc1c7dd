package provider_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/sagemaker"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/simulator"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/acctest"
)

const (
	farImage       = "123456789012.dkr.ecr.eu-west-1.amazonaws.com/far:v1"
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
	return roleArgument + "name = \"d\"\nvariant {\n image = \"" + v1 + "\"\n" + serverless + inside + "\n}\n" + beside
}

func TestWhatAWSRefusesIsRefusedAtPlan(t *testing.T) {
	e := acctest.New(t, acctest.Options{})
	const source = "model_data_source {\n s3_data_source {\n s3_uri = \"s3://b/m/\"\n s3_data_type = \"S3Prefix\"\n compression_type = " +
		"\"None\"\n}\n}\n"
	hcl, messages := hclOf([]planCase{
		{"model", `primary_container { image = "` + farImage + `" }`, "primary_container[0].image is in eu-west-1, and SageMaker pulls only " +
			"from ECR in its own region, us-east-1"},
		{"model", "container { image = \"" + v1 + "\" }\ncontainer { image = \"" + farImage + "\" }", "container[1].image is in eu-west-1"},
		{"model", "primary_container {\n mode = \"MultiModel\"\n" + source + "}", "model_data_source cannot be used in MultiModel mode"},
		{"deployment", "name = \"d\"\n" + variant("a", farImage), "variant[0].image is in eu-west-1"},
		{"inference_component", "endpoint_name = \"e\"\nvariant_name = \"v\"\nruntime_config { copy_count = 1 }\nspecification {\n" +
			componentNeeds + "container { image = \"" + farImage + "\" }\n}", "specification[0].container[0].image is in eu-west-1"},
		{"endpoint_configuration", productionVariant(serverless) + capture, "serverless_config cannot be combined with data_capture_config"},
		{"endpoint_configuration", strings.Repeat(productionVariant(serverless), 2), "serverless_config cannot be used beside a second variant"},
		{"deployment", serverlessDeployment("", autoscaledQueue), "serverless_config cannot be combined with async_inference_config"},
		{"deployment", serverlessDeployment(source, ""), "cannot run a model with model_data_source"},
		{"deployment", serverlessDeployment("", "enable_network_isolation = true"), "cannot run a model with enable_network_isolation"},
		{"deployment", serverlessDeployment("", `smoke_test { body = format("%05000000d", 0) }`), "a serverless variant takes at most 4194304"},
	})
	e.PlanFails(hcl).Says(messages...)
	acctest.Equal(t, "writes", e.Writes(), nil)
}

func TestWhatAWSMayRefuseDrawsAWarning(t *testing.T) {
	e := acctest.New(t, acctest.Options{})
	hcl, messages := hclOf([]planCase{
		{"model", `primary_container { image = "xgboost:latest" }`, "primary_container[0].image names no registry"},
		{"endpoint_configuration", productionVariant("instance_type = \"ml.m5.large\"\n" + managedScaling),
			"production_variants[0].managed_instance_scaling is for variants without a model"},
		{"deployment", "name = \"d\"\n" + variant("a", v1, managedScaling),
			"variant[0].managed_instance_scaling is for variants without a model"},
		{"endpoint_configuration", productionVariant("instance_type = \"ml.g5.xlarge\"\nvolume_size_in_gb = 9"), "disks of its own"},
		{"endpoint_configuration", productionVariant(serverless + "volume_size_in_gb = 9"), "volume_size_in_gb is not sent"},
		{"endpoint_configuration", productionVariant(`instance_type = "ml.m5.large"`) + capture, "enable_capture is left out, so nothing is"},
	})
	e.PlanChanges(hcl, "-json").Says(messages...) // as text, Terraform shows only one of several warnings
	e.ApplyFails(stack{variant: managedScaling}.hcl()).Says("ManagedInstanceScaling is not supported")
}

func TestPastedValuesAreRefusedByName(t *testing.T) {
	e := acctest.New(t, acctest.Options{})
	image := func(s string) string { return `primary_container { image = "` + s + `" }` }
	smoke := func(line string) string { return "endpoint_config_name = \"c\"\nsmoke_test {\n" + line + "\n}" }
	hcl, messages := hclOf([]planCase{
		{"model", `execution_role_arn = "` + acctest.Role + ` "`, "execution_role_arn ends in a space"},
		{"model", `execution_role_arn = "` + acctest.Role + `\u00a0"`, "execution_role_arn ends in a no-break space (U+00A0)"},
		{"model", `name = " a"`, "name begins with a space"},
		{"model", image(`registry.example/a\u200b:1`), "image has an invisible character (U+200B) as its character 19"},
		{"model", image("https://" + v1), "image must be an image reference"},
		{"deployment", "name = \"d\"\n" + variant("a", "s3://models/model.tar.gz"), "variant[0].image must be an image reference"},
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
	e.PlanFails(providerBlock(`profile = "dev\n"`) + bareModel("")).Says("profile ends in a line break")
}

func TestWhatAWSHasAcceptedKeepsPlanning(t *testing.T) {
	e := acctest.New(t, acctest.Options{})
	e.ApplyOnly(stack{modelName: fixed, configName: fixed}.hcl())
	type members = map[string]any
	e.Sim.Intercept(func(c simulator.Call) *simulator.Fault {
		if c.Operation != "DescribeModel" {
			return nil
		}
		return &simulator.Fault{Reports: members{"PrimaryContainer": members{"Image": farImage, "ModelDataUrl": "s3://b/odd "}}}
	})
	hcl := fmt.Sprintf("resource \"sagemaker_model\" \"m\" {\n name = \"app\"\n %s primary_container {\n image = %q\n model_data_url = "+
		"%q\n}\n",
		roleArgument, farImage, "s3://b/odd ")
	other := e.Neighbour()
	other.Apply(hcl + "}\n" + importByID("sagemaker_model.m", "app")).IsQuiet()
	other.Apply(hcl + `tags = { a = "b" }` + "\n}").IsQuiet()
}

func TestWhatTheAPIDoesNotRequireIsOptional(t *testing.T) {
	e := acctest.New(t, acctest.Options{})
	const queue = "async_inference_config {\n output_config { s3_failure_path = \"s3://b/f\" }\n}"
	both := stack{config: queue}.hcl() + strings.Replace(deployment(variant("a", v1), queue), `"live"`, `"whole"`, 1)
	e.Apply(strings.ReplaceAll(both, `execution_role_arn = "`, `# "`))
	e.Serves("live", v1)
	e.Serves("whole", v1)
}

func TestCopiesSendNothingThatDescribeAdded(t *testing.T) {
	e := acctest.Quirky(t)
	with := func(round string) string {
		s := stack{container: `model_data_url = "s3://b/m.tar.gz"`, variant: serverless, endpoint: "triggers = { round = " + round + " }"}
		return strings.NewReplacer("instance_type ", "# ", "initial_instance_count ", "# ").Replace(s.hcl())
	}
	e.ApplyOnly(with("1"))
	e.ApplyOnly(with("2"))
	acctest.Do(e, e.SageMaker().DeleteEndpointConfig, &sagemaker.DeleteEndpointConfigInput{EndpointConfigName: new(e.Endpoint("live").Config)})
	e.Apply(with("3"))
	acctest.Equal(t, "rollouts", e.Endpoint("live").Rollouts, 2)
}

func TestServerlessToInstancesNeedsANewVariantName(t *testing.T) {
	e := acctest.New(t, acctest.Options{})
	e.ApplyOnly(deployment("variant {\n name = \"a\"\n image = \"" + v1 + "\"\n" + serverless + "}"))
	out := e.ApplyFails(deployment(variant("a", v1))).Says("Check variant[0].instance_type", "Rollout did not start")
	acctest.Equal(t, "advice at plan and at apply", out.Count("Rename the variant") >= 2, true)
	e.Apply(deployment(variant("b", v1))).IsQuiet()
	e.PlanChanges(deployment("variant {\n name = \"b\"\n image = \"" + v1 + "\"\n" + serverless + "}")).Says("from instances to serverless")
}

func TestAnotherInstanceTypeUnderComponents(t *testing.T) {
	t.Parallel()
	const configured = `
resource "sagemaker_endpoint_configuration" "c" {
  name_prefix = "host-"
  ` + roleArgument + `
  production_variants {
    variant_name  = "AllTraffic"
    instance_type = "ml.g5.12xlarge"
  }
}
resource "sagemaker_endpoint" "d" {
  name                 = "live"
  endpoint_config_name = sagemaker_endpoint_configuration.c.name
}`
	// The component's lifecycle passes on to its endpoint.
	whole := strings.Replace(hosted{component: createFirst}.hcl(), `name          = "llm"`, `name_prefix = "llm-"`, 1)
	plain := strings.NewReplacer(componentHost(""), configured, "sagemaker_deployment.d", "sagemaker_endpoint.d").Replace(whole)
	for name, hcl := range map[string]string{"deployment": whole, "endpoint": plain} {
		t.Run(name, func(t *testing.T) {
			e := acctest.New(t, acctest.Options{})
			e.ApplyOnly(hcl)
			larger := strings.Replace(hcl, "ml.g5.12xlarge", "ml.g5.48xlarge", 1)
			e.PlanChanges(larger).Says("instance_type changes, and AWS is reported to refuse", "Give the endpoint another name")
			e.ApplyFails(larger).Says("Rollout did not start", "Cannot update endpoint with a different instance type")

			e.Sim.ResetCalls()
			e.Apply(strings.Replace(larger, `"live"`, `"larger"`, 1))
			acctest.Equal(t, "endpoints", e.AWS.Endpoints(), []string{"larger"})
			now, _ := e.AWS.Component(e.AWS.Components()[0])
			acctest.Equal(t, "component", []string{now.Endpoint, now.Status}, []string{"larger", "InService"})
			writes := strings.Join(e.Writes(), " ")
			if strings.Index(writes, "DeleteInferenceComponent") < strings.Index(writes, "CreateInferenceComponent") {
				t.Errorf("the old component went first: %s", writes)
			}
		})
	}
}

func TestMissingRollbackAlarmStopsTheUpdate(t *testing.T) {
	acctest.EitherWay(t, func(e *acctest.Env) {
		guard := "deployment_config {\n" + rollingPolicy(50) + "auto_rollback_configuration {\n alarms { alarm_name = \"typo\" }\n}\n}"
		with := func(image string) string {
			return hosted{image: image, component: guard}.hcl() + "\n" +
				strings.NewReplacer(`"d"`, `"plain"`, `"live"`, `"plain"`).Replace(deployment(variant("a", image), guard))
		}
		e.ApplyOnly(with(v1))
		out := e.ApplyFails(with(v2)).Says(`no alarm in us-east-1: "typo"`)
		acctest.Equal(e.T, "errors", out.Count("Error: Rollback alarm does not exist"), 2)
		acctest.Equal(e.T, "updates", e.Sim.Count("UpdateEndpoint")+e.Sim.Count("UpdateInferenceComponent"), 0)
	})
}

func TestEditedModelOfAServerlessEndpointIsRefusedAtPlan(t *testing.T) {
	e := acctest.New(t, acctest.Options{})
	with := func(model string) string {
		hcl := stack{modelName: fixed, model: model, variant: serverless}.hcl()
		return regexp.MustCompile(`(instance_type|initial_instance_count) .*`).ReplaceAllString(hcl, "")
	}
	e.ApplyOnly(with(""))
	e.PlanFails(with("enable_network_isolation = true")).Says("names a serverless configuration", "network")
}
