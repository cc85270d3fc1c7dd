package provider_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/simulator"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/acctest"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/stacks"
)

// AWS allows one call a second of each write, so each call that a rollout makes counts in a large apply.

func TestPlainRolloutMakesNoSpareCall(t *testing.T) {
	e, s := acctest.New(t, acctest.Options{}), stacks.Stack{Lifecycle: stacks.CreateFirst}
	e.ApplyOnly(s.HCL())
	e.Sim.ResetCalls()
	e.ApplyOnly(s.With(stacks.V2).HCL())
	for operation, calls := range map[string]int{
		"AddTags": 1, "DeleteTags": 1, "ListTags": 8, "DescribeScalableTargets": 0, "ListInferenceComponents": 1,
	} {
		acctest.Equal(t, "calls of "+operation, e.Sim.Count(operation), calls)
	}
	e.Holds(1, 1)
}

func TestHoldsEndBeforeARetiredObjectIsDeleted(t *testing.T) {
	e := acctest.New(t, acctest.Options{})
	e.ApplyOnly(stacks.Stack{}.HCL())
	e.Sim.ResetCalls()
	e.ApplyOnly(stacks.Stack{Image: stacks.V2}.HCL())
	var writes []string
	for _, c := range slices.DeleteFunc(e.Sim.Calls(), func(c simulator.Call) bool { return !c.IsWrite() }) {
		writes = append(writes, c.Operation)
	}
	acctest.Equal(t, "writes from the update on", writes[slices.Index(writes, "UpdateEndpoint"):],
		[]string{"UpdateEndpoint", "AddTags", "DeleteEndpointConfig", "DeleteModel", "DeleteTags"})
}

func TestPlanReadsEachComponentOnce(t *testing.T) {
	const components = 12
	with := func(image string) string {
		hcl := stacks.ComponentHost("")
		for i := range components {
			hcl += fmt.Sprintf(`
resource "sagemaker_inference_component" "c%[1]d" {
  name          = "c%[1]d"
  endpoint_name = sagemaker_deployment.d.name
  variant_name  = "AllTraffic"
  specification {
    container { image = %[2]q }
    compute_resource_requirements { min_memory_required_in_mb = 1024 }
  }
  runtime_config { copy_count = 1 }
}`, i, image)
		}
		return hcl
	}
	e := acctest.New(t, acctest.Options{})
	e.ApplyOnly(with(stacks.V1))
	e.Sim.ResetCalls()
	e.PlanChanges(with(stacks.V2), "-parallelism=1")
	acctest.Equal(t, "lists", e.Sim.Count("ListInferenceComponents"), 1)
	acctest.Equal(t, "reads", e.Sim.Count("DescribeInferenceComponent"), components)
}
