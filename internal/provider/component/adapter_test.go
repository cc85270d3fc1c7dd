package component_test

import (
	"strings"
	"testing"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/acctest"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/stacks"
)

const adapter = `
resource "sagemaker_inference_component" "adapter" {
  name          = "adapter"
  endpoint_name = sagemaker_deployment.d.name
  variant_name  = "AllTraffic"
  specification {
    base_inference_component_name = sagemaker_inference_component.llm.name
    container { artifact_url = "s3://models/one" }
  }
}`

func TestAdaptersAreReplacedWithTheirBase(t *testing.T) {
	e := acctest.Quirky(t)
	hcl := stacks.Hosted{}.HCL() + adapter
	e.ApplyOnly(hcl)
	e.Apply(hcl, "-replace="+stacks.ComponentAddress).Says("2 added, 0 changed, 2 destroyed")
	e.Exits(0, "taint", stacks.ComponentAddress)
	e.ApplyOnly(hcl).Says("2 added, 0 changed, 2 destroyed")
	e.Apply(strings.Replace(hcl, `= "llm"`, `= "next"`, 1)).Says("Replacing a component that has adapters", `inference component "adapter"`)
	acctest.Equal(t, "components", e.AWS.Components(), []string{"adapter", "next"})
}

func TestAdapterShowsTheLogsOfItsBase(t *testing.T) {
	e := acctest.New(t, acctest.Options{})
	hcl := stacks.Hosted{}.HCL() + adapter
	e.ApplyOnly(hcl)
	e.AWS.FailNextComponentUpdate("adapter", "the adapter did not load")
	e.ApplyFails(strings.Replace(hcl, "models/one", "models/two", 1)).Says("Log group: /aws/sagemaker/InferenceComponents/llm", "Listening on")
}

func TestComponentCreatedWithNoCopies(t *testing.T) {
	acctest.EitherWay(t, func(e *acctest.Env) {
		e.Apply(strings.Replace(stacks.Hosted{}.HCL(), "copy_count = 1", "copy_count = 0", 1))
		stacks.ComponentServes(e, stacks.V1, 0)
	})
}
