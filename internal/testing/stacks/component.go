package stacks

import (
	"cmp"
	"fmt"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/acctest"
)

// ComponentAddress is the address of Hosted's component.
const ComponentAddress = "sagemaker_inference_component.llm"

// ComponentHost is a Deployment that hosts inference components.
func ComponentHost(more string) string {
	return Deployment("variant {\n inference_components = true\n instance_type = \"ml.g5.12xlarge\"\n}", more)
}

// Hosted is a model, and a component "llm" that serves it on componentHost.
type Hosted struct {
	ModelName, Image, Spec, Component string
	Copies                            int
}

// HCL returns the configuration.
func (h Hosted) HCL() string {
	return ComponentHost("") + fmt.Sprintf(`
resource "sagemaker_model" "m" {
  %s
  execution_role_arn = %q
  primary_container { image = %q }
}
resource "sagemaker_inference_component" "llm" {
  name          = "llm"
  endpoint_name = sagemaker_deployment.d.name
  variant_name  = "AllTraffic"
  specification {
    model_name = sagemaker_model.m.name
    compute_resource_requirements {
      min_memory_required_in_mb              = 1024
      number_of_cpu_cores_required           = 0.3
      number_of_accelerator_devices_required = 1
    }
    %s
  }
  runtime_config { copy_count = %d }
  %s
}`, cmp.Or(h.ModelName, Prefixed), acctest.Role, cmp.Or(h.Image, V1), h.Spec, max(h.Copies, 1), h.Component)
}

// ComponentServes requires the component "llm" to be in service with an image and a number of copies.
func ComponentServes(e *acctest.Env, image string, copies int) {
	e.T.Helper()
	c, _ := e.AWS.Component("llm")
	acctest.Equal(e.T, "component", fmt.Sprint(c.Status, " ", c.Image, " ", c.Copies), fmt.Sprint("InService ", image, " ", copies))
}

// Inline is a component that names its container itself, with an adapter.
func Inline(image, adapter, more string) string {
	return ComponentHost("") + fmt.Sprintf(`
resource "sagemaker_inference_component" "llm" {
  name          = "llm"
  endpoint_name = sagemaker_deployment.d.name
  variant_name  = "AllTraffic"
  specification {
    container { image = %q }
    compute_resource_requirements { min_memory_required_in_mb = 1024 }
  }
  runtime_config { copy_count = 1 }
  %[3]s
}
resource "sagemaker_inference_component" "adapter" {
  name          = "adapter"
  endpoint_name = sagemaker_deployment.d.name
  specification {
    base_inference_component_name = sagemaker_inference_component.llm.name
    container { artifact_url = "s3://b/%[2]s.tar.gz" }
  }
  %[3]s
}`, image, adapter, more)
}
