package provider_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/acctest"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/stacks"
)

func productionVariant(body string) string {
	return "production_variants {\n model_name = \"m\"\n" + body + "\n}\n"
}

func rollingPolicy(percent int) string {
	return fmt.Sprintf("rolling_update_policy {\n wait_interval_in_seconds = 0\n maximum_batch_size {\n type = \"CAPACITY_PERCENT\"\n value "+
		"= %d\n}\n}\n", percent)
}

func TestMistakesAreRefusedAtPlan(t *testing.T) {
	acctest.ThroughCLI(t)
	e := acctest.New(t, acctest.Options{})
	const instance, target = "instance_type = \"ml.m5.large\"\n", "endpoint_config_name = \"c\"\n"
	const blueGreen = "blue_green_update_policy {\n traffic_routing_configuration {\n type = \"CANARY\"\n wait_interval_in_seconds = 0\n}\n}\n"
	environment := func(entries string) string {
		return stacks.RoleArgument + "primary_container { environment = " + entries + " }"
	}
	cases := []struct{ resource, body, says string }{
		{"model", stacks.RoleArgument + `name = "a_b"`, `name must be letters, digits and hyphens`},
		{"model", stacks.RoleArgument + `name = "` + strings.Repeat("a", 64) + `"`, "name has 64 characters, and at most 63"},
		{"model", stacks.RoleArgument + `name_prefix = "` + strings.Repeat("a", 38) + `"`, "name_prefix has 38 characters, and at most 37"},
		{"model", stacks.RoleArgument + "name = \"a\"\nname_prefix = \"a\"", "name_prefix cannot be combined with name"},
		{"model", `execution_role_arn = "serving"`, "execution_role_arn must be an ARN"},
		{"model", stacks.RoleArgument + `tags = { "aws:x" = "y" }`, `tags["aws:x"] has a reserved key`},
		{"model", stacks.RoleArgument + `tags = { k = "a,b" }`, `tags["k"] has a character that is not allowed`},
		{"model", stacks.RoleArgument + `tags = { for i in range(51) : "k${i}" => "v" }`, "tags has 51 entries"},
		{"model", environment(`{ "1ST" = "x" }`), `primary_container[0].environment["1ST"] has a character`},
		{"model", environment(`{ LONG = format("%01025d", 0) }`), `environment["LONG"] has a value of 1025 characters`},
		{"model", environment(`{ for i in range(40) : "K${i}" => format("%01000d", 0) }`), "brings the model's environment to"},
		{"model", stacks.RoleArgument + "primary_container {}\ncontainer {}", "container cannot be combined with primary_container"},
		{"model", stacks.RoleArgument + `timeouts { create = "soon" }`, "timeouts.create must be a duration"},
		{"endpoint_configuration", productionVariant(instance + stacks.Serverless),
			"production_variants[0].serverless_config cannot be combined with production_variants[0].instance_type"},
		{"endpoint_configuration", productionVariant(""), "production_variants[0].instance_type or"},
		{"endpoint_configuration", strings.Repeat(productionVariant(instance+`variant_name = "a"`), 2),
			"production_variants[1].variant_name is a duplicate"},
		{"endpoint_configuration", productionVariant(instance + "volume_size_in_gb = 0"), "volume_size_in_gb must be from 1 to 512"},
		{"endpoint_configuration", productionVariant(instance + "initial_instance_count = 1e12"), "initial_instance_count is too large"},
		{"endpoint_configuration", productionVariant(instance + "initial_variant_weight = -1"), "initial_variant_weight must be at least 0"},
		{"endpoint_configuration", productionVariant(strings.Replace(stacks.Serverless, "}", "provisioned_concurrency = 3\n}", 1)),
			"provisioned_concurrency must not be more than"},
		{"endpoint_configuration", "production_variants {\n" + instance + "}", "model_name must be set, unless"},
		{"endpoint", target + "deployment_config {\n" + blueGreen + rollingPolicy(10) + "}", "rolling_update_policy cannot be combined with"},
		{"endpoint", target + "deployment_config {\n" + blueGreen + "}", "canary_size must be set when type is CANARY"},
		{"endpoint", target + "deployment_config {\n" + rollingPolicy(60) + "}", "must be from 5 to 50 percent"},
		{"endpoint", target + "smoke_test {\n body = \"x\"\n response_pattern = \"(\"\n}",
			"smoke_test[0].response_pattern is not a regular expression"},
		{"endpoint", target + `rollout { alarms = [""] }`, "is empty, and must be the name of an alarm"},
		{"endpoint", target + `rollout { alarms = ["arn:aws:cloudwatch:us-east-1:123456789012:alarm:errors"] }`,
			`is an ARN, and SageMaker takes only the alarm's name: "errors"`},
		{"endpoint", target + `exclude_retained_variant_properties { variant_property_type = "DesiredWeight" }`,
			"needs retain_all_variant_properties = true"},
		{"deployment", stacks.RoleArgument + "name = \"d\"\nvariant {\n" + instance + "}", "variant[0].image must be set, unless"},
		{"deployment", stacks.RoleArgument + "name = \"d\"\n" + strings.Repeat("variant {\n image = \"i\"\n"+instance+"}\n", 2),
			`variant[1].name is a duplicate: another variant has the same name`},
		{"deployment", stacks.RoleArgument + "name = \"d\"\nvariant {\n image = \"i\"\n container {}\n" + instance + "}",
			"variant[0].image is for a variant with one container"},
		{"deployment", stacks.RoleArgument + "name = \"d\"\n" + stacks.Variant("a", stacks.V1) +
			"\ntracing_config {\n enable_tracing = true\n initial_sampling_percentage = 1\n kms_key_id = \"k\"\n}",
			"kms_key_id needs large_payload_delivery_s3_uri"},
		{"inference_component", `endpoint_name = "e"`, "specification or specifications must be set"},
		{"inference_component", "endpoint_name = \"e\"\nspecification { base_inference_component_name = \"b\" }",
			"artifact_url must be set for an adapter"},
		{"inference_component", "endpoint_name = \"e\"\nspecification { base_inference_component_name = \"b\" }\nruntime_config { " +
			"copy_count = 2 }", "runtime_config cannot be combined with"},
		{"inference_component", "endpoint_name = \"e\"\nspecification { model_name = \"m\" }",
			"runtime_config must be set, except for an adapter"},
	}
	var hcl strings.Builder
	for i, c := range cases {
		fmt.Fprintf(&hcl, "resource \"sagemaker_%s\" \"r%d\" {\n%s\n}\n", c.resource, i, c.body)
	}
	out := e.PlanFails(hcl.String())
	for i, c := range cases {
		out.Says(c.says, fmt.Sprintf("with sagemaker_%s.r%d,", c.resource, i))
	}
	acctest.Equal(t, "writes", e.Writes(), nil)
}

func TestUnknownValuesAndNewEnumValuesPass(t *testing.T) {
	acctest.ThroughCLI(t)
	e := acctest.New(t, acctest.Options{})
	e.PlanChanges(stacks.Stack{InstanceType: "ml.m5.larg"}.HCL()).
		Says("Warning:", "instance_type has a value that", `Did you mean "ml.m5.large"?`)

	e.Apply(fmt.Sprintf(`
resource "terraform_data" "late" {
  input = { name = "late", region = "US-EAST", image = %q, type = "ml.m5.large",
    none = null, count = 2, variants = ["a", "b"], tags = { k = "v" } }
}
locals { late = terraform_data.late.output }
resource "sagemaker_model" "m" {
  name   = local.late.name
  region = local.late.region
  %s
  primary_container {
    image       = local.late.image
    environment = { KNOWN = "1", LATE = local.late.name, NONE = local.late.none }
  }
  tags = local.late.tags
}
resource "sagemaker_endpoint_configuration" "c" {
  dynamic "production_variants" {
    for_each = local.late.variants
    content {
      variant_name           = production_variants.value
      model_name             = sagemaker_model.m.name
      instance_type          = local.late.type
      initial_instance_count = local.late.count
    }
  }
}
resource "sagemaker_endpoint" "e" {
  name                 = "late"
  endpoint_config_name = sagemaker_endpoint_configuration.c.name
  triggers             = local.late.tags
  failure_log_lines    = local.late.count
}
%s`, stacks.V1, stacks.RoleArgument,
		stacks.Deployment("variant {\n image = local.late.image\n instance_type = local.late.type\n instance_count = local.late.count\n}")))
	e.Serves("late", stacks.V1, stacks.V1)
	e.Serves("live", stacks.V1)
	acctest.Equal(t, "environment", e.Endpoint("late").Variants[0].Environment, map[string]string{"KNOWN": "1", "LATE": "late"})
}

func TestValidationEchoesNoValue(t *testing.T) {
	acctest.ThroughCLI(t)
	e := acctest.New(t, acctest.Options{})
	e.PlanFails(`
variable "secret" {
  default   = "hunter2 (hush"
  sensitive = true
}
resource "sagemaker_deployment" "d" {
  name               = var.secret
  execution_role_arn = var.secret
  variant {
    image          = var.secret
    model_data_url = var.secret
    instance_type  = var.secret
  }
  smoke_test {
    body             = "{}"
    response_pattern = var.secret
  }
  timeouts { create = var.secret }
}`).Says("name must be", "must be an ARN", "image must be", "model_data_url must be", "missing closing )", "timeouts.create must be").
		Omits("hunter2")
}
