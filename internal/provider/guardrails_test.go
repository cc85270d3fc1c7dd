package provider_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/acctest"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/stacks"
)

func TestRevertIsTheQuickWayOut(t *testing.T) {
	t.Parallel()
	const compared = "smoke_test {\n body = \"{}\"\n max_difference_from_live = var.drift\n}\n"
	guards := compared + stacks.Watched("step_percent = 50\nalarms = [\"checkouts\"]\nfast_revert = var.fast")
	for name, with := range map[string]func(string) string{
		"deployment": func(image string) string {
			return stacks.Deployment(stacks.Variant("a", image, "instance_count = 2"), guards)
		},
		"endpoint": func(image string) string { return stacks.Stack{Image: image, Count: 2, Endpoint: guards}.HCL() },
		"component": func(image string) string {
			return stacks.Hosted{ModelName: stacks.Fixed, Image: image, Copies: 2, Component: guards}.HCL()
		},
	} {
		t.Run(name, func(t *testing.T) {
			e := acctest.Quirky(t)
			e.File("variables.tf", "variable \"drift\" { default = null }\nvariable \"fast\" { default = null }")
			e.MakeAlarms("checkouts")
			e.ApplyOnly(with(stacks.V1))
			e.ApplyOnly(with(stacks.V2))
			e.AWS.SetAlarm("checkouts")
			e.ApplyFails(with(stacks.V1), "-var=fast=false").Says("Rollback alarm is going off")

			e.Sim.ResetCalls()
			e.ApplyOnly(with(stacks.V1), "-var=drift=0")
			acctest.Equal(t, "a candidate", slices.ContainsFunc(e.Sim.Calls(), stacks.IsCandidate), false)
			body := stacks.LastBody(e, map[bool]string{false: "UpdateEndpoint", true: "UpdateInferenceComponent"}[name == "component"])
			acctest.Equal(t, "steps or the user's alarm in "+body, strings.Contains(body, "LINEAR") || strings.Contains(body, "checkouts"), false)
			acctest.Equal(t, "the limits in "+body, strings.Contains(body, "terraform-rollout/"), name != "component")

			// What was fled from has to prove itself again.
			e.ApplyFails(with(stacks.V2)).Says("Rollback alarm is going off")
		})
	}
}

func TestPlanSaysWhatHappensWhereGuardrailsCannotApply(t *testing.T) {
	e := acctest.New(t, acctest.Options{})
	guards := stacks.Watched("canary_percent = 25")
	with := func(image, variantName string) string {
		cold := fmt.Sprintf("variant {\n image = %q\n%s}", image, stacks.Serverless)
		named := func(name, hcl string) string {
			return strings.NewReplacer(`"d"`, `"`+name+`"`, `"live"`, `"`+name+`"`).Replace(hcl)
		}
		return stacks.Stack{Image: image, Endpoint: guards}.HCL() + named("cold", stacks.Deployment(cold, stacks.SmokeTest, guards)) +
			named("renamed", stacks.Deployment(stacks.Variant(variantName, stacks.V1, "instance_count = 4"), guards))
	}
	e.ApplyOnly(with(stacks.V1, "a"))
	e.PlanIsEmpty(with(stacks.V1, "a")).IsQuiet()
	e.PlanChanges(with(stacks.V2, "b"), "-json").Says("a variant has 1. So all of it moves at once, and the old fleet stays for 300 s",
		"no guardrails for a serverless endpoint", "adds, removes or renames a variant")
	e.Apply(with(stacks.V2, "b"))
	e.Serves("cold", stacks.V2)

	// One instance is watched all the same.
	e.ApplyFails(with(stacks.Flaky, "b")).Says("rollout.max_error_percent is 1")
	e.Serves("live", stacks.V2)
}

func TestRolloutBlockIsChecked(t *testing.T) {
	e := acctest.New(t, acctest.Options{})
	hcl, messages := hclOf([]planCase{
		{"endpoint", "endpoint_config_name = \"c\"\n" + stacks.Watched("canary_percent = 10\nstep_percent = 10"),
			"step_percent cannot be combined"},
		{"endpoint", "endpoint_config_name = \"c\"\n" + stacks.Watched("bake_seconds = 300") + stacks.CanaryWithAlarm,
			"cannot be combined with rollout[0].bake_seconds"},
		{"endpoint", "endpoint_config_name = \"c\"\n" + stacks.Watched("") + "retain_deployment_config = true",
			"retain_deployment_config cannot be combined"},
		{"endpoint", "endpoint_config_name = \"c\"\n" + stacks.Watched("canary_percent = 60"), "canary_percent must be from 1 to 50"},
		{"endpoint", "endpoint_config_name = \"c\"\nsmoke_test {}", "input_location must be set"},
	})
	e.PlanFails(hcl).Says(messages...)
	e.PlanChanges(stacks.Stack{Endpoint: "rollout {}"}.HCL()).Says("checks nothing")
	e.PlanChanges(stacks.Stack{Endpoint: "rollout { test_before_traffic = true }"}.HCL()).IsQuiet()
}

func TestPlanSeesThroughAnUnknownConfigurationAndSaysHowWeightsMove(t *testing.T) {
	e := acctest.New(t, acctest.Options{})
	guards := stacks.Watched("canary_percent = 25")
	with := func(count int, weight string) string {
		pair := stacks.Deployment(stacks.Variant("a", stacks.V1, "instance_count = 4"),
			stacks.Variant("b", stacks.V1, "instance_count = 4", "weight = "+weight), guards)
		return stacks.Stack{Count: count, Endpoint: guards}.HCL() + strings.Replace(pair, "live", "pair", 1)
	}
	e.ApplyOnly(with(4, "0"))
	e.PlanChanges(with(1, "1")).Says("a variant has 1", "25% of the traffic moves first, watched by the provider")
}

func TestProviderWatchesWhereSageMakerCannot(t *testing.T) {
	acctest.ThroughCLI(t)
	e := acctest.New(t, acctest.Options{})
	with := func(image string) string {
		return stacks.Deployment(fmt.Sprintf("variant {\n image = %q\n%s}", image, stacks.Serverless), stacks.Watched(""))
	}
	e.ApplyOnly(with(stacks.V1))
	e.ApplyFails(with(stacks.Flaky)).Says("watched by the provider for 300 s", "Rollout limit was broken", "which is serving again",
		"rollout.max_error_percent is 1, and 20% of the requests")
	e.Serves("live", stacks.V1)
	e.PlanIsEmpty(with(stacks.V1))
	e.Destroy()
}

func TestWeightsMoveByTheCanary(t *testing.T) {
	acctest.ThroughCLI(t)
	e := acctest.New(t, acctest.Options{})
	with := func(image, weight string) string {
		return stacks.Deployment(stacks.Variant("a", stacks.V1), stacks.Variant("b", image, "weight = "+weight),
			stacks.Watched("canary_percent = 25"))
	}
	e.ApplyOnly(with(stacks.Flaky, "0"))
	e.ApplyFails(with(stacks.Flaky, "3")).Says("Rollout limit was broken", "has its earlier weights again")
	acctest.Equal(t, "the flaky model's share", e.AWS.Shares("live")[stacks.Flaky], 25)
	e.PlanIsEmpty(with(stacks.Flaky, "0"))

	e.ApplyOnly(with(stacks.V2, "0"))
	e.Apply(with(stacks.V2, "3"))
	acctest.Equal(t, "the good model's share", e.AWS.Shares("live")[stacks.V2], 75)
}
