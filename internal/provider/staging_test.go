package provider_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/simulator"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/acctest"
)

// These pass any smoke test, and fail under load.
const (
	flaky    = "registry.example/app:flaky"
	sluggish = "registry.example/app:sluggish"
)

func watched(more string) string {
	return "rollout {\n max_error_percent = 1\n max_latency_ms = 800\n" + more + "\n}\n"
}

func TestModelThatFailsUnderLoadGetsOnlyTheCanary(t *testing.T) {
	acctest.EitherWay(t, func(e *acctest.Env) {
		with := func(image string) string {
			return stack{image: image, count: 4, endpoint: smokeTest + "\n" + watched("canary_percent = 25")}.hcl()
		}
		e.ApplyOnly(with(v1)).IsQuiet()
		e.ApplyFails(with(flaky)).Says("Rollout was rolled back",
			"rollout.max_error_percent is 1, and 20% of the requests to the new fleet of variant main failed")
		e.ApplyFails(with(sluggish)).Says("rollout.max_latency_ms is 800, and the 95th percentile was 2000 ms").Omits("rollout.max_error_percent")
		e.Serves("live", v1)
		acctest.Equal(e.T, "alarms between rollouts", e.AWS.Alarms(), nil)

		e.Apply(with(v2))
		acctest.Equal(e.T, "shares", e.AWS.Shares("live"), map[string]float64{v1: 100, flaky: 25, sluggish: 25, v2: 100})
		e.Neighbour().PlanChanges(importByID(endpointAddress, "live"), "-generate-config-out=generated.tf").Omits("terraform-rollout")
		e.Destroy()
	})
}

func TestAlarmsWatchTheNewFleetAlone(t *testing.T) {
	e := acctest.New(t, acctest.Options{})
	with := func(image string) string {
		return deployment(variant("a", image, "instance_count = 4"), watched("step_percent = 25"))
	}
	e.ApplyOnly(with(flaky))
	e.Apply(with(v2)).IsQuiet()
	e.Serves("live", v2)
	sent(e, "UpdateEndpoint", `"LINEAR"`, `"WaitIntervalInSeconds":300`)
}

func TestComponentIsStagedToo(t *testing.T) {
	e := acctest.New(t, acctest.Options{})
	with := func(image string) string {
		return hosted{image: image, copies: 4, component: watched("step_percent = 25")}.hcl()
	}
	e.ApplyOnly(with(v1)).IsQuiet()
	e.ApplyFails(with(flaky)).Says("rollout.max_error_percent is 1, and 5% of the requests to the component failed")
	componentServes(e, v1, 4)
	e.Apply(with(v2))
	acctest.Equal(t, "shares", e.AWS.Shares("llm"), map[string]float64{v1: 100, flaky: 25, v2: 100})
	e.Destroy()
}

func TestGuardrailsGoOnWithoutTerraform(t *testing.T) {
	e := acctest.New(t, acctest.Options{})
	with := func(image string) string {
		return deployment(variant("a", image, "instance_count = 4"), watched("canary_percent = 25"))
	}
	e.ApplyOnly(with(v1))
	_, release := e.Interrupt(with(flaky), acctest.Kill, acctest.On("UpdateEndpoint"))
	release()
	e.Serves("live", v1)

	// Its alarms are still going off.
	e.Apply(with(v2))
	acctest.Equal(t, "shares", e.AWS.Shares("live"), map[string]float64{v1: 100, flaky: 25, v2: 100})
	acctest.Equal(t, "alarms", e.AWS.Alarms(), nil)
}

func TestUsersAlarmsAreWatchedAsWell(t *testing.T) {
	e := acctest.New(t, acctest.Options{})
	with := func(image string) string {
		return deployment(variant("a", image, "instance_count = 2"), smokeTest, watched(`alarms = ["checkouts"]`))
	}
	e.ApplyOnly(with(v1))
	e.ApplyFails(with(v2)).Says("rollout.alarms names what is no alarm")
	e.MakeAlarms("checkouts")
	e.Inject("UpdateEndpoint", 1, &simulator.Fault{Then: func() { e.AWS.SetAlarm("checkouts") }})
	e.ApplyFails(with(v2)).Says(`Your alarm "checkouts" went off`)
	e.Sim.ResetCalls()
	e.ApplyFails(with(v2)).Says("Rollback alarm is going off")
	acctest.Equal(t, "candidates", e.Sim.Count("CreateEndpoint"), 0)
	e.Destroy()
}

func TestRevertIsTheQuickWayOut(t *testing.T) {
	t.Parallel()
	const compared = "smoke_test {\n body = \"{}\"\n max_difference_from_live = var.drift\n}\n"
	guards := compared + watched("step_percent = 50\nalarms = [\"checkouts\"]\nfast_revert = var.fast")
	for name, with := range map[string]func(string) string{
		"deployment": func(image string) string { return deployment(variant("a", image, "instance_count = 2"), guards) },
		"endpoint":   func(image string) string { return stack{image: image, count: 2, endpoint: guards}.hcl() },
		"component": func(image string) string {
			return hosted{modelName: fixed, image: image, copies: 2, component: guards}.hcl()
		},
	} {
		t.Run(name, func(t *testing.T) {
			e := acctest.Quirky(t)
			e.File("variables.tf", "variable \"drift\" { default = null }\nvariable \"fast\" { default = null }")
			e.MakeAlarms("checkouts")
			e.ApplyOnly(with(v1))
			e.ApplyOnly(with(v2))
			e.AWS.SetAlarm("checkouts")
			e.ApplyFails(with(v1), "-var=fast=false").Says("Rollback alarm is going off")

			e.Sim.ResetCalls()
			e.ApplyOnly(with(v1), "-var=drift=0")
			acctest.Equal(t, "a candidate", slices.ContainsFunc(e.Sim.Calls(), isCandidate), false)
			body := lastBody(e, map[bool]string{false: "UpdateEndpoint", true: "UpdateInferenceComponent"}[name == "component"])
			acctest.Equal(t, "guardrails in "+body, strings.Contains(body, "DeploymentConfig"), false)

			// What was fled from has to prove itself again.
			e.ApplyFails(with(v2)).Says("Rollback alarm is going off")
		})
	}
}

func TestPlanSaysWhatHappensWhereGuardrailsCannotApply(t *testing.T) {
	e := acctest.New(t, acctest.Options{})
	guards := watched("canary_percent = 25")
	with := func(image, variantName string) string {
		cold := fmt.Sprintf("variant {\n image = %q\n%s}", image, serverless)
		named := func(name, hcl string) string {
			return strings.NewReplacer(`"d"`, `"`+name+`"`, `"live"`, `"`+name+`"`).Replace(hcl)
		}
		return stack{image: image, endpoint: guards}.hcl() + named("cold", deployment(cold, smokeTest, guards)) +
			named("renamed", deployment(variant(variantName, v1, "instance_count = 4"), guards))
	}
	e.ApplyOnly(with(v1, "a"))
	e.PlanIsEmpty(with(v1, "a")).IsQuiet()
	e.PlanChanges(with(v2, "b"), "-json").Says("a variant has 1. So all of it moves at once, and the old fleet stays for 300 s",
		"no guardrails for a serverless endpoint", "adds, removes or renames a variant")
	e.Apply(with(v2, "b"))
	e.Serves("cold", v2)

	// One instance is watched all the same.
	e.ApplyFails(with(flaky, "b")).Says("rollout.max_error_percent is 1")
	e.Serves("live", v2)
}

func TestRolloutBlockIsChecked(t *testing.T) {
	e := acctest.New(t, acctest.Options{})
	hcl, messages := hclOf([]planCase{
		{"endpoint", "endpoint_config_name = \"c\"\n" + watched("canary_percent = 10\nstep_percent = 10"), "step_percent cannot be combined"},
		{"endpoint", "endpoint_config_name = \"c\"\n" + watched("bake_seconds = 300") + canaryWithAlarm,
			"cannot be combined with rollout[0].bake_seconds"},
		{"endpoint", "endpoint_config_name = \"c\"\n" + watched("") + "retain_deployment_config = true",
			"retain_deployment_config cannot be combined"},
		{"endpoint", "endpoint_config_name = \"c\"\n" + watched("canary_percent = 60"), "canary_percent must be from 1 to 50"},
		{"endpoint", "endpoint_config_name = \"c\"\nsmoke_test {}", "input_location must be set"},
	})
	e.PlanFails(hcl).Says(messages...)
}

func TestLimitsJoinADeploymentConfig(t *testing.T) {
	e := acctest.New(t, acctest.Options{})
	e.MakeAlarms("errors")
	with := func(image, wait string) string {
		return stack{image: image, count: 4, endpoint: strings.Replace(canaryWithAlarm, "= 0", "= "+wait, 1) + "\n" + watched("")}.hcl()
	}
	e.ApplyOnly(with(v1, "30")).Says("may be over before an alarm can go off")
	e.ApplyFails(with(flaky, "300")).Says("rollout.max_error_percent is 1")
	sent(e, "UpdateEndpoint", `"CANARY"`, `"errors"`, "terraform-rollout/")
}

func TestPlanSeesThroughAnUnknownConfigurationAndWarnsOfWeights(t *testing.T) {
	e := acctest.New(t, acctest.Options{})
	guards := watched("canary_percent = 25")
	with := func(count int, weight string) string {
		pair := deployment(variant("a", v1, "instance_count = 4"), variant("b", v1, "instance_count = 4", "weight = "+weight), guards)
		return stack{count: count, endpoint: guards}.hcl() + strings.Replace(pair, "live", "pair", 1)
	}
	e.ApplyOnly(with(4, "0"))
	e.PlanChanges(with(1, "1"), "-json").Says("a variant has 1", "variant b gets its whole share at once")
}

func TestWayBackAfterAnInterruption(t *testing.T) {
	e := acctest.New(t, acctest.Options{})
	with := func(image string) string {
		return strings.Replace(inline(image, "one", watched("step_percent = 50")), "copy_count = 1", "copy_count = 2", 1)
	}
	isStaged := func() bool { return strings.Contains(lastBody(e, "UpdateInferenceComponent"), "DeploymentConfig") }
	interrupt := func(image string) {
		_, release := e.Interrupt(with(image), acctest.CtrlC, acctest.On("UpdateInferenceComponent"))
		release()
	}
	e.ApplyOnly(with(v1))
	interrupt(v2)
	allow := e.Sim.Deny("cloudwatch:DeleteAlarms")
	e.ApplyOnly(with(v1))
	acctest.Equal(t, "the way back is staged", isStaged(), false)
	allow()

	e.ApplyOnly(with(v2))
	interrupt(v1)
	e.Apply(with(v2))
	acctest.Equal(t, "what was fled from is staged", isStaged(), true)
	e.Destroy()
}
