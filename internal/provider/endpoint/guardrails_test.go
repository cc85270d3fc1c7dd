package endpoint_test

import (
	"strings"
	"testing"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/acctest"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/stacks"
)

// This passes any smoke test, and fails under load.
const sluggish = "registry.example/app:sluggish"

func TestModelThatFailsUnderLoadGetsOnlyTheCanary(t *testing.T) {
	acctest.ThroughCLI(t)
	acctest.EitherWay(t, func(e *acctest.Env) {
		with := func(image string) string {
			return stacks.Stack{Image: image, Count: 4, Endpoint: stacks.SmokeTest + "\n" + stacks.Watched("canary_percent = 25")}.HCL()
		}
		e.ApplyOnly(with(stacks.V1)).IsQuiet()
		out := e.ApplyFails(with(stacks.Flaky)).Says("Rollout was rolled back", "rollout.max_error_percent is 1, and")
		// AWS may have no series for the new fleet alone.
		acctest.Equal(e.T, "reasons in "+out.Text, out.Count("20% of the requests to the new fleet of variant main failed")+
			out.Count("5% of the requests to variant main (old and new fleet together) failed"), 1)
		e.ApplyFails(with(sluggish)).Says("rollout.max_latency_ms is 800, and the 95th percentile was 2000 ms").Omits("rollout.max_error_percent")
		e.Serves("live", stacks.V1)
		acctest.Equal(e.T, "alarms between rollouts", e.AWS.Alarms(), nil)

		e.Apply(with(stacks.V2))
		acctest.Equal(e.T, "shares", e.AWS.Shares("live"), map[string]float64{stacks.V1: 100, stacks.Flaky: 25, sluggish: 25, stacks.V2: 100})
		e.Neighbour().PlanChanges(stacks.ImportByID(stacks.EndpointAddress, "live"),
			"-generate-config-out=generated.tf").Omits("terraform-rollout")
		e.Destroy()
	})
}

func TestLimitsJoinADeploymentConfig(t *testing.T) {
	e := acctest.New(t, acctest.Options{})
	e.MakeAlarms("errors")
	with := func(image, wait string) string {
		return stacks.Stack{Image: image, Count: 4, Endpoint: strings.Replace(stacks.CanaryWithAlarm, "= 0", "= "+wait, 1) + "\n" +
			stacks.Watched("")}.HCL()
	}
	e.ApplyOnly(with(stacks.V1, "30")).Says("may be over before an alarm can go off")
	e.ApplyFails(with(stacks.Flaky, "300")).Says("rollout.max_error_percent is 1")
	stacks.Sent(e, "UpdateEndpoint", `"CANARY"`, `"errors"`, "terraform-rollout/")
}

func TestRetainedPolicyLeavesOutTheAlarmsThatWentWithItsRollout(t *testing.T) {
	e := acctest.New(t, acctest.Options{})
	e.MakeAlarms("checkouts")
	guarded := stacks.Stack{Count: 4, Endpoint: stacks.Watched("canary_percent = 25\nalarms = [\"checkouts\"]")}
	e.ApplyOnly(guarded.HCL())
	e.ApplyOnly(guarded.With(stacks.V2).HCL())

	e.Apply(stacks.Stack{Image: stacks.V3, Count: 4, Endpoint: "retain_deployment_config = true"}.HCL())
	e.Serves("live", stacks.V3)
	stacks.Sent(e, "UpdateEndpoint", `"Type":"CANARY"`,
		`"Alarms":[{"AlarmName":"checkouts"},{"AlarmName":"terraform-rollout/endpoint/live/abort"}]`)
}
