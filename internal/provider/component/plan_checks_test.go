package component_test

import (
	"strings"
	"testing"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/acctest"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/stacks"
)

func TestAnotherInstanceTypeUnderComponents(t *testing.T) {
	t.Parallel()
	const configured = `
resource "sagemaker_endpoint_configuration" "c" {
  name_prefix = "host-"
  ` + stacks.RoleArgument + `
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
	whole := strings.Replace(stacks.Hosted{Component: stacks.CreateFirst}.HCL(), `name          = "llm"`, `name_prefix = "llm-"`, 1)
	plain := strings.NewReplacer(stacks.ComponentHost(""), configured, "sagemaker_deployment.d", "sagemaker_endpoint.d").Replace(whole)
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
