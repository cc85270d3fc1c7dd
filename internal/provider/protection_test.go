package provider_test

import (
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/sagemaker"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/acctest"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/stacks"
)

const protected = "deletion_protection = true"

func TestProtectionRefusesAtPlan(t *testing.T) {
	acctest.ThroughCLI(t)
	t.Parallel()
	for address, with := range map[string]func(string) string{
		stacks.DeploymentAddress: func(more string) string { return stacks.Deployment(stacks.Variant("main", stacks.V1), more) },
		stacks.EndpointAddress:   func(more string) string { return stacks.Stack{Endpoint: more}.HCL() },
		stacks.ComponentAddress:  func(more string) string { return stacks.Hosted{Component: more}.HCL() },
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

// protectable is a resource named name, in a configuration that with returns.
type protectable struct {
	address, name string
	with          func(more string) string
}

func (p protectable) renamed(more string) string {
	return strings.Replace(p.with(more), `= "`+p.name+`"`, `= "other"`, 1)
}

func eachProtectable(t *testing.T, test func(*acctest.Env, protectable)) {
	t.Parallel()
	for _, p := range []protectable{
		{stacks.DeploymentAddress, "live", func(more string) string { return stacks.Deployment(stacks.Variant("main", stacks.V1), more) }},
		{stacks.EndpointAddress, "live", func(more string) string { return stacks.Stack{Endpoint: more}.HCL() }},
		{stacks.ComponentAddress, "llm", func(more string) string { return stacks.Hosted{Component: more}.HCL() + "\n" }},
	} {
		t.Run(p.address, func(t *testing.T) { test(acctest.New(t, acctest.Options{}), p) })
	}
}

func TestProtectionRefusesBeforeStateHasIt(t *testing.T) {
	eachProtectable(t, func(e *acctest.Env, p protectable) {
		const late = "resource \"terraform_data\" \"late\" { input = false }\n"
		e.ApplyOnly(p.with(""))
		e.Sim.ResetCalls()
		e.PlanFails(p.renamed(protected)).Says("Protected from deletion", "is not replaced for a change of name")
		e.PlanFails(p.with(protected), "-replace="+p.address).Says("Protected from deletion", "is not replaced")
		e.PlanFails(p.renamed("deletion_protection = terraform_data.late.output") + late).Says("Protected from deletion")
		e.PlanChanges(p.with("deletion_protection = terraform_data.late.output") + late).Says("0 to destroy")

		e.Exits(0, "state", "rm", p.address)
		imported := stacks.ImportByID(p.address, p.name)
		e.ApplyFails(p.renamed(protected)+imported).Says("Protected from deletion", "is not replaced for a change of name")
		acctest.Equal(e.T, "writes", e.Writes(), nil)
		e.PlanChanges(p.renamed("deletion_protection = false")+imported).Says("1 to import", "1 to destroy")
	})
}

func TestProtectionRefusesAReplacementDuringAMove(t *testing.T) {
	needsMoves(t)
	e := acctest.New(t, acctest.Options{})
	// The alias has the state of hashicorp/aws.
	e.ApplyOnly(strings.Replace(stacks.Stack{}.HCL(), `"sagemaker_endpoint" "e" {`,
		"\"aws_sagemaker_endpoint\" \"e\" {\n provider = sagemaker", 1))
	for address, hcl := range map[string]string{
		stacks.EndpointAddress:   stacks.Stack{Endpoint: protected}.HCL(),
		stacks.DeploymentAddress: stacks.Deployment(stacks.Variant("main", stacks.V1), protected),
	} {
		e.PlanFails(strings.Replace(hcl, `"live"`, `"other"`, 1)+moved("aws_"+stacks.EndpointAddress, address)).
			Says("Protected from deletion", "is not replaced for a change of name")
	}
}

func TestProtectionLetsAFailedCreateBeReplaced(t *testing.T) {
	eachProtectable(t, func(e *acctest.Env, p protectable) {
		guarded := p.with(protected + "\n" + stacks.TestAfter)
		e.ApplyFails(strings.Replace(guarded, stacks.V1, stacks.Unanswering, 1)).Says("Smoke test failed")
		e.Apply(guarded).Says("is tainted")
	})
}

func TestProtectionThatIsNewLetsADeadEndBeReplaced(t *testing.T) {
	eachProtectable(t, func(e *acctest.Env, p protectable) {
		e.ApplyOnly(p.with(""))
		acctest.Equal(e.T, "status", e.Attr(p.address, "status"), "InService")
		if p.address == stacks.ComponentAddress {
			acctest.Do(e, e.SageMaker().DeleteEndpoint, &sagemaker.DeleteEndpointInput{EndpointName: new("live")})
		} else {
			e.AWS.SetStatus("live", "Failed", "The hardware is gone.")
		}
		e.Apply(p.with(protected)).Says(p.address + " must be replaced")
	})
}

func TestProtectionDoesNotKeepTheNextApplyFromConverging(t *testing.T) {
	e := acctest.New(t, acctest.Options{})
	e.ApplyFails(stacks.Deployment(stacks.Variant("main", stacks.Unanswering), stacks.TestAfter, protected)).Says("Smoke test failed")
	e.ApplyOnly(stacks.Deployment(stacks.Variant("main", stacks.V1), stacks.TestAfter))
	e.ApplyFails(stacks.Deployment(stacks.Variant("main", stacks.Broken), protected))
	e.PlanFails("").Says("Protected from deletion")
	e.AWS.SetStatus("live", "Failed", "The hardware is gone.")
	e.Apply(stacks.Deployment(stacks.Variant("main", stacks.V1), protected))

	e.Exits(0, "taint", stacks.DeploymentAddress)
	e.PlanFails(stacks.Deployment(stacks.Variant("main", stacks.V1), protected)).Says("Protected from deletion")
	e.ApplyFails(stacks.Deployment(stacks.Variant("main", stacks.V1), protected), "-refresh=false").Says("Protected from deletion")
	e.Serves("live", stacks.V1)
}
