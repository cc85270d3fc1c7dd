package provider_test

import (
	"strings"
	"testing"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/acctest"
)

const protected = "deletion_protection = true"

func TestProtectionRefusesAtPlan(t *testing.T) {
	t.Parallel()
	for address, with := range map[string]func(string) string{
		deploymentAddress: func(more string) string { return deployment(variant("main", v1), more) },
		endpointAddress:   func(more string) string { return stack{endpoint: more}.hcl() },
		componentAddress:  func(more string) string { return hosted{component: more}.hcl() },
	} {
		t.Run(address, func(t *testing.T) {
			e := acctest.New(t, acctest.Options{})
			e.ApplyOnly(with(protected))
			e.Sim.ResetCalls()
			e.PlanFails(with(protected), "-destroy").Says("Protected from deletion", "is not destroyed", "deletion_protection = false")
			e.PlanFails("").Says("is not destroyed")
			e.PlanFails(with(protected), "-replace="+address).Says("is not replaced")
			e.PlanFails(strings.Replace(with("deletion_protection = false"), `"live"`, `"other"`, 1)).Says("is not replaced for a change of")
			acctest.Equal(t, "writes", e.Writes(), nil)

			e.ApplyOnly(with("deletion_protection = false"))
			e.Destroy()
		})
	}
}

func TestProtectionDoesNotKeepTheNextApplyFromConverging(t *testing.T) {
	e := acctest.New(t, acctest.Options{})
	e.ApplyFails(deployment(variant("main", unanswering), smokeTest, protected)).Says("Smoke test failed")
	e.ApplyOnly(deployment(variant("main", v1), smokeTest))
	e.ApplyFails(deployment(variant("main", broken), protected))
	e.PlanFails("").Says("Protected from deletion")
	e.AWS.SetStatus("live", "Failed", "The hardware is gone.")
	e.Apply(deployment(variant("main", v1), protected))

	e.Exits(0, "taint", deploymentAddress)
	e.PlanFails(deployment(variant("main", v1), protected)).Says("Protected from deletion")
	e.ApplyFails(deployment(variant("main", v1), protected), "-refresh=false").Says("Protected from deletion")
	e.Serves("live", v1)
}
