package provider_test

import (
	"cmp"
	"fmt"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/acctest"
)

// The simulator's containers behave as their images' names say.
const (
	v1          = "registry.example/app:v1"
	v2          = "registry.example/app:v2"
	v3          = "registry.example/app:v3"
	broken      = "registry.example/app:broken"
	unanswering = "registry.example/app:unanswering"
)

const (
	prefixed  = `name_prefix = "app-"`
	generated = `# no name`
	fixed     = `name = "app"`

	createFirst = "lifecycle { create_before_destroy = true }"
	smokeTest   = "smoke_test {\n body = \"{}\"\n attempts = 2\n }"

	endpointAddress = "sagemaker_endpoint.e"
)

// stack is a model m, a configuration c and an endpoint e that is named "live".
// The strings are HCL for the blocks of their names.
type stack struct {
	modelName, configName, lifecycle string // by default, prefixed and none
	image, instanceType              string
	count                            int

	container, model, variant, config, endpoint, other string
}

func (s stack) with(image string) stack { s.image = image; return s }

func (s stack) hcl() string {
	return fmt.Sprintf(`
resource "sagemaker_model" "m" {
  %[1]s
  execution_role_arn = %[4]q
  primary_container {
    image = %[5]q
    %[8]s
  }
  %[9]s
  %[3]s
}
resource "sagemaker_endpoint_configuration" "c" {
  %[2]s
  production_variants {
    variant_name           = "main"
    model_name             = sagemaker_model.m.name
    instance_type          = %[6]q
    initial_instance_count = %[7]d
    %[10]s
  }
  %[11]s
  %[3]s
}
resource "sagemaker_endpoint" "e" {
  name                 = "live"
  endpoint_config_name = sagemaker_endpoint_configuration.c.name
  %[12]s
}
%[13]s
`, cmp.Or(s.modelName, prefixed), cmp.Or(s.configName, prefixed), s.lifecycle, acctest.Role,
		cmp.Or(s.image, v1), cmp.Or(s.instanceType, "ml.m5.large"), max(s.count, 1),
		s.container, s.model, s.variant, s.config, s.endpoint, s.other)
}
