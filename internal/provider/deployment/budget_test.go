package deployment_test

import (
	"testing"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/simulator"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/acctest"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/stacks"
)

func TestPlanChecksTheQuotaAndGivesThePrice(t *testing.T) {
	e := acctest.New(t, acctest.Options{})
	e.AWS.SetQuota("ml.g5.xlarge", 7)
	e.Neighbour().ApplyOnly(stacks.OnGPUs("other", stacks.V1, 1))
	e.ApplyOnly(stacks.OnGPUs("a", stacks.V1, 2) + stacks.OnGPUs("b", stacks.V1, 2)).
		Says(`List price of endpoint "a": +2.816 USD an hour`).Omits("quota")
	stacks.Lookups(e)
	e.PlanIsEmpty(stacks.OnGPUs("a", stacks.V1, 2) + stacks.OnGPUs("b", stacks.V1, 2)).IsQuiet()
	acctest.Equal(t, "lookups of an empty plan", stacks.Lookups(e), nil)
	e.PlanChanges(stacks.OnGPUs("a", stacks.V2, 2) + stacks.OnGPUs("b", stacks.V1, 2)).IsQuiet()
	stacks.Lookups(e)

	e.PlanChanges(stacks.OnGPUs("a", stacks.V2, 2) + stacks.OnGPUs("b", stacks.V2, 2)).
		Says("this change needs 2 more at its peak, and others in this plan need 2")
	acctest.Equal(t, "lookups for two endpoints", stacks.Lookups(e),
		[]string{"GetMetricStatistics", "GetServiceQuota", "ListServiceQuotas", "ListServiceQuotas", "ListServiceQuotas"})

	larger := stacks.OnGPUs("a", stacks.V2, 3) + stacks.OnGPUs("b", stacks.V1, 2)
	e.ApplyFails(larger).Says(`The quota "ml.g5.xlarge for endpoint usage" (L-1928E07B) in us-east-1 is 7. At least 5 are in use`,
		"Ask Service Quotas for 8", "+1.408 USD an hour", "From 2.816 (2 ml.g5.xlarge) to 4.224 (3 ml.g5.xlarge)", "ResourceLimitExceeded")

	e.AWS.SetQuota("ml.g5.xlarge", 20)
	e.AWS.SetQuota(simulator.AllTypes, 4)
	e.PlanChanges(larger).Says(`"Number of instances across active endpoints" (L-7A3DF611)`).Omits("L-1928E07B")
}
