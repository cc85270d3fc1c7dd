package provider_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/simulator"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/acctest"
)

func onGPUs(name, image string, count int) string {
	return strings.NewReplacer("ml.m5.large", "ml.g5.xlarge", `"d"`, `"`+name+`"`, `"live"`, `"`+name+`"`).
		Replace(deployment(variant("main", image, fmt.Sprint("instance_count = ", count))))
}

func lookups(e *acctest.Env) (operations []string) {
	for _, c := range e.Sim.Calls() {
		if c.Service == "servicequotas" || c.Service == "pricing" || c.Operation == "GetMetricStatistics" {
			operations = append(operations, c.Operation)
		}
	}
	e.Sim.ResetCalls()
	slices.Sort(operations)
	return operations
}

func TestPlanChecksTheQuotaAndGivesThePrice(t *testing.T) {
	e := acctest.New(t, acctest.Options{})
	e.AWS.SetQuota("ml.g5.xlarge", 7)
	e.Neighbour().ApplyOnly(onGPUs("other", v1, 1))
	e.ApplyOnly(onGPUs("a", v1, 2) + onGPUs("b", v1, 2)).Says(`List price of endpoint "a": +2.816 USD an hour`).Omits("quota")
	lookups(e)
	e.PlanIsEmpty(onGPUs("a", v1, 2) + onGPUs("b", v1, 2)).IsQuiet()
	acctest.Equal(t, "lookups of an empty plan", lookups(e), nil)
	e.PlanChanges(onGPUs("a", v2, 2) + onGPUs("b", v1, 2)).IsQuiet()
	lookups(e)

	e.PlanChanges(onGPUs("a", v2, 2) + onGPUs("b", v2, 2)).Says("this change needs 2 more at its peak, and others in this plan need 2")
	acctest.Equal(t, "lookups for two endpoints", lookups(e),
		[]string{"GetMetricStatistics", "GetServiceQuota", "ListServiceQuotas", "ListServiceQuotas", "ListServiceQuotas"})

	larger := onGPUs("a", v2, 3) + onGPUs("b", v1, 2)
	e.ApplyFails(larger).Says(`The quota "ml.g5.xlarge for endpoint usage" (L-1928E07B) in us-east-1 is 7. At least 5 are in use`,
		"Ask Service Quotas for 8", "+1.408 USD an hour", "From 2.816 (2 ml.g5.xlarge) to 4.224 (3 ml.g5.xlarge)", "ResourceLimitExceeded")

	e.AWS.SetQuota("ml.g5.xlarge", 20)
	e.AWS.SetQuota(simulator.AllTypes, 4)
	e.PlanChanges(larger).Says(`"Number of instances across active endpoints" (L-7A3DF611)`).Omits("L-1928E07B")
}

func TestLookupsAreOptional(t *testing.T) {
	e := acctest.New(t, acctest.Options{})
	e.AWS.SetQuota("ml.g5.xlarge", 1)
	plain := stack{instanceType: "ml.g5.xlarge", count: 2}.hcl()
	e.PlanChanges(plain).Says("L-1928E07B", "+2.816 USD")
	lookups(e)
	e.PlanChanges(plain + `provider "sagemaker" { skip_quota_and_price_lookups = true }`).IsQuiet()
	acctest.Equal(t, "lookups that are turned off", lookups(e), nil)

	e.Sim.Deny("servicequotas:*", "pricing:*")
	e.PlanChanges(onGPUs("a", v1, 2) + onGPUs("b", v1, 2)).IsQuiet()
	acctest.Equal(t, "lookups that are denied", lookups(e), []string{"GetProducts", "ListServiceQuotas"})
}

func TestRetainedCountsChangeThePriceOnlyInAReplacement(t *testing.T) {
	e := acctest.New(t, acctest.Options{})
	s := stack{instanceType: "ml.g5.xlarge", count: 4, endpoint: "retain_all_variant_properties = true"}
	e.ApplyOnly(s.hcl())
	s.count = 1
	e.PlanChanges(s.hcl()).IsQuiet()
	e.PlanChanges(strings.Replace(s.hcl(), `"live"`, `"other"`, 1)).Says("Replace: name changes", "-4.224 USD an hour")
}
