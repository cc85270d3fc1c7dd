package component_test

import (
	"strings"
	"testing"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/acctest"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/stacks"
)

func TestErrorAfterThe200OfAStreamFailsTheTest(t *testing.T) {
	e := acctest.New(t, acctest.Options{})
	with := func(image string) string {
		// The pattern spans several parts of the reply.
		return stacks.Hosted{Image: image,
			Component: stacks.SmokeWith("stream = true\nresponse_pattern = \"registry.example/app:[a-z0-9]+\"") + stacks.WithoutCandidate}.HCL()
	}
	e.ApplyOnly(with(stacks.V1))
	e.ApplyFails(with("registry.example/app:truncating")).Says("the reply broke off: StreamBroken", "was rolled back")
	stacks.ComponentServes(e, stacks.V1, 1)
	e.Apply(with(stacks.V2))
	e.Destroy()
}

func TestComponentAndAdapterThatCannotAnswerGoBack(t *testing.T) {
	acctest.EitherWay(t, func(e *acctest.Env) {
		adapterRuns := func(name string) {
			adapter, _ := e.AWS.Component("adapter")
			acctest.Equal(e.T, "adapter", adapter.ModelDataURL, "s3://b/"+name+".tar.gz")
		}
		test := stacks.SmokeWith("") + stacks.WithoutCandidate
		e.ApplyOnly(stacks.Inline(stacks.V1, "one", test))
		e.ApplyFails(stacks.Inline(stacks.Unanswering, "one", test)).Says("failed its smoke test, and was rolled back to its previous model")
		stacks.ComponentServes(e, stacks.V1, 1)
		e.PlanIsEmpty(stacks.Inline(stacks.V1, "one", test))
		e.ApplyFails(stacks.Inline(stacks.V1, "unanswering", test)).Says("failed its smoke test, and was rolled back")
		adapterRuns("one")

		// What goes live unwatched is tested by the next apply, which still knows the way back.
		_, release := e.Interrupt(stacks.Inline(stacks.Unanswering, "one", test), acctest.Kill, acctest.On("UpdateInferenceComponent"))
		release()
		e.Exits(0, "apply", "-refresh-only", "-auto-approve")
		e.ApplyFails(stacks.Inline(stacks.Unanswering, "one", test)).Says("was rolled back")
		stacks.ComponentServes(e, stacks.V1, 1)

		e.Sim.ResetCalls()
		e.ApplyFails(stacks.Inline(stacks.V1, "unanswering", stacks.SmokeWith(""))).
			Says("still serves the same model as before", "answered no customer")
		acctest.Equal(e.T, "updates", stacks.Updates(e), 0)
		e.Apply(stacks.Inline(stacks.V2, "two", stacks.SmokeWith("")))
		adapterRuns("two")
		e.Destroy()
	})
}

func TestComponentWithAFixedModelNameGoesBack(t *testing.T) {
	e := acctest.New(t, acctest.Options{})
	with := func(image string) string {
		return stacks.Hosted{ModelName: stacks.Fixed, Image: image, Component: stacks.SmokeWith("") + stacks.WithoutCandidate}.HCL()
	}
	e.ApplyOnly(with(stacks.V1))
	for range 2 {
		e.ApplyFails(with(stacks.Unanswering)).Says("was rolled back")
		stacks.ComponentServes(e, stacks.V1, 1)
	}
	e.AWS.ScaleComponent("llm", 0)
	e.ApplyOnly(with(stacks.V2)).Says("Smoke test was not run")
	e.Apply(with(stacks.V3))
	stacks.ComponentServes(e, stacks.V3, 1)
	e.Destroy()
}

func TestComponentWithNoCopiesIsTestedAllTheSame(t *testing.T) {
	e := acctest.New(t, acctest.Options{})
	with := func(image, copies string) string {
		return strings.Replace(stacks.Hosted{Image: image, Component: stacks.SmokeWith("") + stacks.WithoutCandidate}.HCL(), "copy_count = 1",
			"copy_count = "+copies, 1)
	}
	e.ApplyFails(with(stacks.Unanswering, "0")).Says("failed its smoke test")
	e.ApplyOnly(with(stacks.V1, "0"))
	stacks.ComponentServes(e, stacks.V1, 0)
	e.ApplyOnly(with(stacks.Unanswering, "0")).Says("Smoke test was not run")
	e.ApplyFails(with(stacks.Unanswering, "2")).Says("failed its smoke test")
	e.Apply(with(stacks.V2, "2"))
}
