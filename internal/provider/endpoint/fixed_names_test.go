package endpoint_test

import (
	"testing"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/simulator"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/acctest"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/stacks"
)

func eachFixedLayout(t *testing.T, test func(*acctest.Env, stacks.Stack)) {
	t.Parallel()
	for name, s := range map[string]stacks.Stack{
		"both":                        {ModelName: stacks.Fixed, ConfigName: stacks.Fixed},
		"both, create first":          {ModelName: stacks.Fixed, ConfigName: stacks.Fixed, Lifecycle: stacks.CreateFirst},
		"model, create first":         {ModelName: stacks.Fixed, Lifecycle: stacks.CreateFirst},
		"configuration":               {ConfigName: stacks.Fixed},
		"configuration, create first": {ConfigName: stacks.Fixed, Lifecycle: stacks.CreateFirst},
	} {
		t.Run(name, func(t *testing.T) {
			var o acctest.Options
			if s.Lifecycle != "" {
				o.Simulator.Quirks = simulator.AllQuirks()
			}
			s.Container, s.Endpoint = `model_data_url = "s3://models/app.tar.gz"`, stacks.TestAfter
			test(acctest.New(t, o), s)
		})
	}
}

func TestFixedNamesRollOutAndGoBack(t *testing.T) {
	acctest.ThroughCLI(t)
	eachFixedLayout(t, func(e *acctest.Env, s stacks.Stack) {
		e.ApplyOnly(s.HCL())
		s.InstanceType = "ml.m5.xlarge"
		e.ApplyOnly(s.HCL()).IsQuiet()
		acctest.Equal(e.T, "instance type", e.Endpoint("live").Variants[0].InstanceType, "ml.m5.xlarge")

		// The way back outlasts a rollback, and a second edit.
		e.ApplyFails(s.With(stacks.Broken).HCL()).Says("Rollout was rolled back")
		s.InstanceType = "ml.c5.large"
		e.ApplyFails(s.With(stacks.Unanswering).HCL()).Says("Smoke test failed", "was rolled back")
		e.Serves("live", stacks.V1)
		acctest.Equal(e.T, "instance type", e.Endpoint("live").Variants[0].InstanceType, "ml.m5.xlarge")

		out := e.Apply(s.With(stacks.V2).HCL())
		acctest.Equal(e.T, "other warnings", out.Count("Warning:")-out.Count("Warning: Planned change"),
			out.Count("Warning: Provider development"))
		e.Serves("live", stacks.V2)
		stacks.HoldsOnlyWhatIsNeeded(e)
		e.Destroy()
	})
}

func TestRevertingAFailedFixedNameEditStartsNoFleet(t *testing.T) {
	e := acctest.Quirky(t)
	e.ApplyOnly(stacks.SmokedFixed.HCL())
	e.ApplyFails(stacks.SmokedFixed.With(stacks.Unanswering).HCL()).Says("rolled back to a copy of", "as it was before the edit")
	e.Apply(stacks.SmokedFixed.HCL())
	e.Serves("live", stacks.V1)
	acctest.Equal(t, "rollouts", e.Endpoint("live").Rollouts, 2)
	e.Destroy()
}
