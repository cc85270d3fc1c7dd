package deployment_test

import (
	"strings"
	"testing"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/simulator"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/acctest"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/stacks"
)

func TestAlarmsWatchTheNewFleetAlone(t *testing.T) {
	e := acctest.New(t, acctest.Options{})
	with := func(image string) string {
		return stacks.Deployment(stacks.Variant("a", image, "instance_count = 4"), stacks.Watched("step_percent = 25"))
	}
	e.ApplyOnly(with(stacks.Flaky))
	e.Apply(with(stacks.V2)).IsQuiet()
	e.Serves("live", stacks.V2)
	stacks.Sent(e, "UpdateEndpoint", `"LINEAR"`, `"WaitIntervalInSeconds":300`)
}

func TestGuardrailsGoOnWithoutTerraform(t *testing.T) {
	e := acctest.New(t, acctest.Options{})
	with := func(image string) string {
		return stacks.Deployment(stacks.Variant("a", image, "instance_count = 4"), stacks.Watched("canary_percent = 25"))
	}
	e.ApplyOnly(with(stacks.V1))
	_, release := e.Interrupt(with(stacks.Flaky), acctest.Kill, acctest.On("UpdateEndpoint"))
	release()
	e.Serves("live", stacks.V1)

	// Its alarms are still going off.
	e.Apply(with(stacks.V2))
	acctest.Equal(t, "shares", e.AWS.Shares("live"), map[string]float64{stacks.V1: 100, stacks.Flaky: 25, stacks.V2: 100})
	acctest.Equal(t, "alarms", e.AWS.Alarms(), nil)
}

func TestUsersAlarmsAreWatchedAsWell(t *testing.T) {
	e := acctest.New(t, acctest.Options{})
	with := func(image string) string {
		return stacks.Deployment(stacks.Variant("a", image, "instance_count = 2"), stacks.SmokeTest, stacks.Watched(`alarms = ["checkouts"]`))
	}
	e.ApplyOnly(with(stacks.V1))
	e.ApplyFails(with(stacks.V2)).Says("rollout.alarms names alarms that do not exist")
	e.MakeAlarms("checkouts")
	e.Inject("UpdateEndpoint", 1, &simulator.Fault{Then: func() { e.AWS.SetAlarm("checkouts") }})
	e.ApplyFails(with(stacks.V2)).Says(`Your alarm "checkouts" went off`)
	e.Sim.ResetCalls()
	e.ApplyFails(with(stacks.V2)).Says("Rollback alarm is going off")
	acctest.Equal(t, "candidates", e.Sim.Count("CreateEndpoint"), 0)
	e.Destroy()
}

func TestErrorsHintAtARoleThatCannotReadAlarms(t *testing.T) {
	acctest.EitherWay(t, func(e *acctest.Env) {
		with := func(image string) string {
			return strings.Replace(stacks.Deployment(stacks.Variant("a", image), "rollout { max_error_percent = 1 }"), acctest.Role,
				acctest.Role+"-blind", 1)
		}
		e.ApplyOnly(with(stacks.V1))
		e.ApplyFails(with(stacks.V2)).Says("execution role needs cloudwatch:DescribeAlarms")
		e.Serves("live", stacks.V1)
	})
}
