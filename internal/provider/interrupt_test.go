package provider_test

import (
	"strings"
	"testing"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/simulator"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/acctest"
)

// needsPromptState skips OpenTofu, which saves local state only every 20 seconds,
// and so forgets the generated names of a run that is killed.
func needsPromptState(t *testing.T) { acctest.Needs(t, "1.7.0", "") }

// An instance-type change of an autoscaled variant has the most to lose.
func TestInterruptedRolloutIsPickedUp(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		stack
		ending       acctest.Ending
		stillRunning bool
	}{
		"Ctrl-C, still running":             {stack{}, acctest.CtrlC, true},
		"Ctrl-C, over, create first":        {stack{lifecycle: createFirst}, acctest.CtrlC, false},
		"killed, still running, fixed name": {stack{modelName: fixed, configName: fixed}, acctest.Kill, true},
		"killed, over":                      {stack{}, acctest.Kill, false},
	} {
		t.Run(name, func(t *testing.T) {
			if c.ending == acctest.Kill && c.modelName != fixed {
				needsPromptState(t)
			}
			e := acctest.New(t, acctest.Options{Simulator: simulator.Options{Quirks: simulator.Quirks{NewNameWhileUpdating: true}}})
			c.endpoint = smokeTest
			e.ApplyOnly(c.hcl())
			intact := scaleByHand(e, "main")
			e.Sim.ResetCalls()

			c.image, c.instanceType = v2, "ml.c5.xlarge"
			out, release := e.Interrupt(c.hcl(), c.ending, acctest.On("UpdateEndpoint"))
			acctest.Equal(t, "targets in mid-rollout", e.AWS.ScalableTargets(), nil)
			if c.ending == acctest.CtrlC {
				out.Says("Rollout is unfinished", "Apply again")
				if saved := e.Attr(endpointAddress, "pending_rollout"); !strings.Contains(saved, `"night"`) {
					t.Errorf("the saved scaling is not in state: %s", saved)
				}
			}
			if c.stillRunning {
				e.ReleaseAfter("DescribeEndpoint", 3, release)
			} else {
				release()
			}

			e.Apply(c.hcl())
			e.Serves("live", v2)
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
	e.ApplyOnly(stack{}.hcl())
	release := e.Sim.Hold()
	e.ApplyFails(stack{image: broken, endpoint: `timeouts { update = "3s" }`}.hcl()).Says("Timed out", "last Updating", "timeouts.update")
	e.ReleaseAfter("DescribeEndpoint", 3, release)
	e.ApplyFails(stack{image: broken}.hcl()).Says("Rollout was rolled back", "ModuleNotFoundError")
	acctest.Equal(t, "rollouts", e.Endpoint("live").Rollouts, 1)
}

func TestInterruptedCreateKeepsTheID(t *testing.T) {
	e := acctest.New(t, acctest.Options{})
	out, release := e.Interrupt(stack{}.hcl(), acctest.CtrlC, acctest.On("CreateEndpoint"))
	out.Says("Interrupted while waiting", "terraform untaint")
	acctest.Equal(t, "id", e.Attr(endpointAddress, "id"), "live")
	release()
	e.Destroy()
}
