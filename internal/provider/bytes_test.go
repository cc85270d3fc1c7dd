package provider_test

import (
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/sagemaker"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/simulator"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/acctest"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/stacks"
)

func TestMovedTagGetsNoTraffic(t *testing.T) {
	acctest.ThroughCLI(t)
	e := acctest.New(t, acctest.Options{})
	s := stacks.Stack{Endpoint: stacks.SmokeTest}
	e.ApplyOnly(s.HCL())
	e.AWS.MoveTag(stacks.V1, stacks.Unanswering)

	s.Count = 2
	e.Apply(s.HCL()).IsQuiet()
	e.Serves("live", stacks.V1)
	e.ApplyFails(s.HCL(), "-replace=sagemaker_model.m").Says("failed on a candidate")
	e.ApplyFails(s.HCL()).Says("failed on a candidate")

	// This tag moves once the candidate has passed.
	e.Sim.Intercept(func(c simulator.Call) *simulator.Fault {
		if stacks.OnCandidate("DeleteEndpoint")(c) {
			e.AWS.MoveTag(stacks.V2, stacks.Unanswering)
		}
		return nil
	})
	e.Apply(s.With(stacks.V2).HCL())
	e.Serves("live", stacks.V2)
	acctest.Equal(t, "the bad image's share", e.AWS.Shares("live")[stacks.Unanswering], 0)
	stacks.HoldsOnlyWhatIsNeeded(e)
	e.Destroy()
}

func TestReplacedModelShipsNoMistypedSecret(t *testing.T) {
	e := stacks.WithWord(t)
	hcl := stacks.Stack{Container: stacks.SecretOf(1), Endpoint: stacks.SmokeTest}.HCL()
	e.ApplyOnly(hcl, "-var=word=right")
	e.PlanIsEmpty(hcl, "-var=word=right").IsQuiet()
	e.PlanIsEmpty(hcl, "-var=word=mistyped").Says("A secret differs from the live one").Omits("mistyped")
	e.ApplyFails(hcl, "-var=word=mistyped", "-replace=sagemaker_model.m").Says("failed on a candidate")
	acctest.Equal(t, "rollouts", stacks.Updates(e), 0)
	e.Apply(hcl, "-var=word=right", "-replace=sagemaker_model.m")
	acctest.Equal(t, "secret", e.Endpoint("live").Variants[0].Environment["GREETING"], "right")
}

func TestInterruptedRedeployShipsNothingUntested(t *testing.T) {
	stacks.NeedsQueriesAndActions(t)
	e := acctest.New(t, acctest.Options{})
	hcl := stacks.Deployment(stacks.Variant("main", stacks.V1), stacks.SmokeTest) + stacks.Action("redeploy", stacks.OnLive, stacks.SmokeTest)
	e.ApplyOnly(hcl)
	e.AWS.MoveTag(stacks.V1, stacks.Unanswering)
	e.Interrupt(hcl, acctest.PatientCtrlC, stacks.OnCandidate("CreateEndpoint"), stacks.Invoke("redeploy"))
	e.Apply(hcl)
	e.Serves("live", stacks.V1)
	acctest.Equal(t, "the bad image's share", e.AWS.Shares("live")[stacks.Unanswering], 0)
	stacks.NoCandidate(e)
}

func TestImportedEndpointThatRunsAnotherImageIsRolledOut(t *testing.T) {
	e := acctest.New(t, acctest.Options{})
	startByHand(e, "live")
	acctest.Do(e, e.SageMaker().DeleteEndpointConfig, &sagemaker.DeleteEndpointConfigInput{EndpointConfigName: new("live")})
	acctest.Do(e, e.SageMaker().DeleteModel, &sagemaker.DeleteModelInput{ModelName: new("live")})
	makeByHand(e, "live", stacks.V2)
	hcl := stacks.ImportByID(stacks.EndpointAddress, "live") +
		"resource \"sagemaker_endpoint\" \"e\" {\n name = \"live\"\n endpoint_config_name = \"live\"\n}"
	e.Apply(hcl).Says("AWS shows it to run another image than its model holds")
	e.Serves("live", stacks.V2)
}

func TestTypedOutNameIsRolledOutOrRefused(t *testing.T) {
	e := acctest.New(t, acctest.Options{})
	s := stacks.Stack{ModelName: stacks.Fixed, ConfigName: stacks.Fixed}
	typed := strings.NewReplacer("sagemaker_model.m.name", `"app"`, "sagemaker_endpoint_configuration.c.name", `"app"`)
	e.ApplyOnly(s.HCL())
	// Terraform takes the resources in any order, so either ending may come.
	for _, image := range []string{stacks.V2, stacks.V3} {
		e.File("main.tf", typed.Replace(s.With(image).HCL()))
		result, err := e.Run(t.Context(), "apply", "-auto-approve")
		e.Must(err)
		if result.ExitCode != 0 {
			acctest.Equal(t, "advice in "+result.Output, strings.Contains(result.Output, "depends_on"), true)
			e.ApplyOnly(s.With(image).HCL())
		}
		e.Serves("live", image)
	}
	e.PlanIsEmpty(s.With(stacks.V3).HCL())
}

func TestEditThroughAnotherAliasIsRolledOut(t *testing.T) {
	e := acctest.New(t, acctest.Options{})
	s := stacks.Stack{ModelName: stacks.Fixed, ConfigName: stacks.Fixed, Model: "provider = sagemaker.models"}
	s.Other = stacks.ProviderBlock("") + stacks.ProviderBlock(`alias = "models"`)
	e.ApplyOnly(s.HCL())
	e.Apply(s.With(stacks.V2).HCL())
	e.Serves("live", stacks.V2)
	stacks.HoldsOnlyWhatIsNeeded(e)
}
