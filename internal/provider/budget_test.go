package provider_test

import (
	"testing"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/acctest"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/stacks"
)

func TestLookupsAreOptional(t *testing.T) {
	e := acctest.New(t, acctest.Options{})
	e.AWS.SetQuota("ml.g5.xlarge", 1)
	plain := stacks.Stack{InstanceType: "ml.g5.xlarge", Count: 2}.HCL()
	e.PlanChanges(plain).Says("L-1928E07B", "+2.816 USD")
	stacks.Lookups(e)
	e.PlanChanges(plain + `provider "sagemaker" { skip_quota_and_price_lookups = true }`).IsQuiet()
	acctest.Equal(t, "lookups that are turned off", stacks.Lookups(e), nil)

	e.Sim.Deny("servicequotas:*", "pricing:*")
	e.PlanChanges(stacks.OnGPUs("a", stacks.V1, 2) + stacks.OnGPUs("b", stacks.V1, 2)).IsQuiet()
	acctest.Equal(t, "lookups that are denied", stacks.Lookups(e), []string{"GetProducts", "GetServiceQuota"})
}
