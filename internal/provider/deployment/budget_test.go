package deployment_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/simulator"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/acctest"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/stacks"
)

func TestPlanChecksTheQuotaAndGivesThePrice(t *testing.T) {
	acctest.ThroughCLI(t)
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
		[]string{"GetAWSDefaultServiceQuota", "GetMetricStatistics", "GetServiceQuota", "GetServiceQuota"})

	larger := stacks.OnGPUs("a", stacks.V2, 3) + stacks.OnGPUs("b", stacks.V1, 2)
	e.ApplyFails(larger).Says(`The quota "ml.g5.xlarge for endpoint usage" (L-1928E07B) in us-east-1 is 7. At least 5 are in use`,
		"Ask Service Quotas for 8", "+1.408 USD an hour", "From 2.816 (2 ml.g5.xlarge) to 4.224 (3 ml.g5.xlarge)", "ResourceLimitExceeded")

	e.AWS.SetQuota("ml.g5.xlarge", 20)
	e.AWS.SetQuota(simulator.AllTypes, 4)
	e.PlanChanges(larger).Says(`"Number of instances across active endpoints" (L-7A3DF611)`).Omits("L-1928E07B")
}

func TestPlanChecksTheQuotasOfANewAccount(t *testing.T) {
	e := acctest.New(t, acctest.Options{})
	e.AWS.UseDefaultQuotas(simulator.PerEndpoint, simulator.ServerlessConcurrency)
	e.AWS.SetQuota("ml.m7i.large", 1) // The provider has no code for it.
	serverless := func(concurrency int) string {
		return stacks.Deployment(fmt.Sprintf("variant {\n image = %q\n serverless_config {\n memory_size_in_mb = 1024\n"+
			"max_concurrency = %d\n}\n}", stacks.V1, concurrency))
	}
	e.Apply(serverless(10) + stacks.OnGPUs("a", stacks.V1, 4)).Omits("quota")
	acctest.Equal(t, "pages", e.Sim.Count("ListServiceQuotas"), 0)

	unlisted := strings.Replace(stacks.OnGPUs("b", stacks.V1, 2), "ml.g5.xlarge", "ml.m7i.large", 1)
	out := e.ApplyFails(serverless(11)+stacks.OnGPUs("a", stacks.V1, 5)+unlisted).Says(
		"(L-96300102) in us-east-1 is 10. At least 10 are in use, this change needs 1 more",
		"(L-ED8DEE9B) in us-east-1 is 4, and this endpoint is to have 5", `The quota "ml.m7i.large for endpoint usage"`)
	acctest.Equal(t, "refusals", out.Count("failed with ResourceLimitExceeded"), 3)
	acctest.Equal(t, "more than 20 pages are read", e.Sim.Count("ListServiceQuotas") > 20, true)
}

func TestPlanSaysThatACandidateExceedsItsReservation(t *testing.T) {
	e := acctest.New(t, acctest.Options{})
	const plan = "arn:aws:sagemaker:us-east-1:" + simulator.Account + ":training-plan/gpus"
	e.AWS.Reserve(plan, 2)
	with := func(image string, count int) string {
		return stacks.Deployment(`smoke_test { body = "{}" }`, stacks.Variant("a", image, fmt.Sprint("instance_count = ", count),
			`capacity_reservation_config { ml_reservation_arn = "`+plan+`" }`))
	}
	e.ApplyOnly(with(stacks.V1, 1))
	e.Apply(with(stacks.V2, 2)).Omits("no room")
	e.ApplyFails(with(stacks.V3, 2)).Says("The reservation may have no room for a candidate", "has 0 of its 2 instances free")
	e.Serves("live", stacks.V2)
}
