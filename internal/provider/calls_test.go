package provider_test

import (
	"fmt"
	"testing"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/acctest"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/stacks"
)

// AWS limits the rate of calls, so each one counts in a large apply.

func TestPlainRolloutMakesNoSpareCall(t *testing.T) {
	e, s := acctest.New(t, acctest.Options{}), stacks.Stack{Lifecycle: stacks.CreateFirst}
	e.ApplyOnly(s.HCL())
	e.Sim.ResetCalls()
	e.ApplyOnly(s.With(stacks.V2).HCL())
	for operation, calls := range map[string]int{
		"AddTags": 2, "DeleteTags": 1, "ListTags": 8, "DescribeScalableTargets": 0, "ListInferenceComponents": 1,
	} {
		acctest.Equal(t, "calls of "+operation, e.Sim.Count(operation), calls)
	}
	e.Holds(1, 1)
}

func TestNamesThatBeginAlikeCostAboutTheSame(t *testing.T) {
	const deployments = 20
	e := acctest.New(t, acctest.Options{})
	callsOfRollout := func(e *acctest.Env, pattern string) int {
		with := func(image string) (hcl string) {
			for i := range deployments {
				hcl += fmt.Sprintf("resource \"sagemaker_deployment\" \"d%d\" {\n name = %q\n%s%s\n}\n",
					i, fmt.Sprintf(pattern, i), stacks.RoleArgument, stacks.Variant("a", image))
			}
			return hcl
		}
		e.ApplyOnly(with(stacks.V1))
		e.Sim.ResetCalls()
		e.ApplyOnly(with(stacks.V2))
		return len(e.Sim.Calls())
	}
	distinct := callsOfRollout(e, "d%d-recommendations")
	similar := callsOfRollout(e.Neighbour(), "recommendations-production-eu-west-%d")
	if similar > distinct*13/10 {
		t.Errorf("the rollout takes %d calls, and %d with distinct names", similar, distinct)
	}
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
