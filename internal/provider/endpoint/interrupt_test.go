package endpoint_test

import (
	"strings"
	"testing"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/simulator"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/acctest"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/stacks"
)

// An instance-type change of an autoscaled variant has the most to lose.
func TestInterruptedRolloutIsPickedUp(t *testing.T) {
	acctest.ThroughCLI(t)
	t.Parallel()
	for name, c := range map[string]struct {
		stacks.Stack
		ending       acctest.Ending
		stillRunning bool
	}{
		"Ctrl-C, still running":             {stacks.Stack{}, acctest.CtrlC, true},
		"Ctrl-C, over, create first":        {stacks.Stack{Lifecycle: stacks.CreateFirst}, acctest.CtrlC, false},
		"killed, still running, fixed name": {stacks.Stack{ModelName: stacks.Fixed, ConfigName: stacks.Fixed}, acctest.Kill, true},
		"killed, over":                      {stacks.Stack{}, acctest.Kill, false},
	} {
		t.Run(name, func(t *testing.T) {
			if c.ending == acctest.Kill && c.ModelName != stacks.Fixed {
				stacks.NeedsPromptState(t)
			}
			e := acctest.New(t, acctest.Options{Simulator: simulator.Options{Quirks: simulator.Quirks{NewNameWhileUpdating: true}}})
			c.Endpoint = stacks.TestAfter
			e.ApplyOnly(c.HCL())
			intact := stacks.ScaleByHand(e, "main")
			e.Sim.ResetCalls()

			c.Image, c.InstanceType = stacks.V2, "ml.c5.xlarge"
			out, release := e.Interrupt(c.HCL(), c.ending, acctest.On("UpdateEndpoint"))
			acctest.Equal(t, "targets in mid-rollout", e.AWS.ScalableTargets(), nil)
			if c.ending == acctest.CtrlC {
				out.Says("Rollout is unfinished", "Apply again")
				if saved := e.Attr(stacks.EndpointAddress, "pending_rollout"); !strings.Contains(saved, `"night"`) {
					t.Errorf("the saved scaling is not in state: %s", saved)
				}
			}
			if c.stillRunning {
				e.ReleaseAfter("DescribeEndpoint", 3, release)
			} else {
				release()
			}

			e.Apply(c.HCL())
			e.Serves("live", stacks.V2)
			intact()
			acctest.Equal(t, "updates, and the permission check with the smoke test",
				[]int{e.Sim.Count("UpdateEndpoint"), e.Sim.Count("InvokeEndpoint")}, []int{1, 2})
			acctest.Equal(t, "models", len(e.AWS.Models()), 1)
			acctest.Equal(t, "marks", e.RecordTags("endpoint", "live"), nil)
		})
	}
}

func TestTimedOutRolloutThatRollsBackFailsTheNextApply(t *testing.T) {
	e := acctest.New(t, acctest.Options{})
	e.ApplyOnly(stacks.Stack{}.HCL())
	release := e.Sim.Hold()
	e.ApplyFails(stacks.Stack{Image: stacks.Broken, Endpoint: `timeouts { update = "3s" }`}.HCL()).
		Says("Timed out", "last Updating", "timeouts.update")
	e.ReleaseAfter("DescribeEndpoint", 3, release)
	e.ApplyFails(stacks.Stack{Image: stacks.Broken}.HCL()).Says("Rollout was rolled back", "ModuleNotFoundError")
	acctest.Equal(t, "rollouts", e.Endpoint("live").Rollouts, 1)
}

func TestInterruptedCreateKeepsTheID(t *testing.T) {
	e := acctest.New(t, acctest.Options{})
	out, release := e.Interrupt(stacks.Stack{}.HCL(), acctest.CtrlC, acctest.On("CreateEndpoint"))
	out.Says("Interrupted while waiting", "terraform untaint")
	acctest.Equal(t, "id", e.Attr(stacks.EndpointAddress, "id"), "live")
	release()
	e.Destroy()
}
