package component_test

import (
	"strings"
	"testing"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/acctest"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/stacks"
)

func TestComponentIsStagedToo(t *testing.T) {
	e := acctest.New(t, acctest.Options{})
	with := func(image string) string {
		return stacks.Hosted{Image: image, Copies: 4, Component: stacks.Watched("step_percent = 25")}.HCL()
	}
	e.ApplyOnly(with(stacks.V1)).IsQuiet()
	e.ApplyFails(with(stacks.Flaky)).Says("rollout.max_error_percent is 1, and 5% of the requests to the component (old and new copies " +
		"together) failed")
	stacks.ComponentServes(e, stacks.V1, 4)
	e.Apply(with(stacks.V2))
	acctest.Equal(t, "shares", e.AWS.Shares("llm"), map[string]float64{stacks.V1: 100, stacks.Flaky: 25, stacks.V2: 100})
	e.Destroy()
}

func TestWayBackAfterAnInterruption(t *testing.T) {
	e := acctest.New(t, acctest.Options{})
	with := func(image string) string {
		return strings.Replace(stacks.Inline(image, "one", stacks.Watched("step_percent = 50")), "copy_count = 1", "copy_count = 2", 1)
	}
	isStaged := func() bool {
		return strings.Contains(stacks.LastBody(e, "UpdateInferenceComponent"), "DeploymentConfig")
	}
	interrupt := func(image string) {
		_, release := e.Interrupt(with(image), acctest.CtrlC, acctest.On("UpdateInferenceComponent"))
		release()
	}
	e.ApplyOnly(with(stacks.V1))
	interrupt(stacks.V2)
	allow := e.Sim.Deny("cloudwatch:DeleteAlarms")
	e.ApplyOnly(with(stacks.V1))
	acctest.Equal(t, "the way back is staged", isStaged(), false)
	allow()

	e.ApplyOnly(with(stacks.V2))
	interrupt(stacks.V1)
	e.Apply(with(stacks.V2))
	acctest.Equal(t, "what was fled from is staged", isStaged(), true)
	e.Destroy()
}
