package action_test

import (
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/simulator"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/acctest"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/stacks"
)

func TestSmokeTestAction(t *testing.T) {
	stacks.NeedsQueriesAndActions(t)
	e := acctest.New(t, acctest.Options{})
	renamed := strings.NewReplacer(`"d"`, `"plain"`, `"live"`, `"plain"`)
	hcl := stacks.Hosted{}.HCL() + "\n" +
		renamed.Replace(stacks.Deployment(stacks.Variant("a", stacks.V1), stacks.Variant("b", stacks.Unanswering)))
	e.ApplyOnly(hcl)
	e.Sim.ResetCalls()
	test := func(config ...string) string { return hcl + stacks.Action("smoke_test", config...) }
	const onPlain, onComponent = `endpoint_name = "plain"`, `inference_component_name = "llm"`
	e.ApplyOnly(test(onComponent, stacks.SmokeTest), stacks.Invoke("smoke_test")).Says(`"llm": sending smoke_test[0]`, `"llm": passed`)
	e.ApplyOnly(test(onPlain, stacks.SmokeWith(`target_variant = "a"`)), stacks.Invoke("smoke_test")).
		Says("sending smoke_test[0] on variant a")
	e.ApplyFails(test(onPlain, stacks.SmokeWith("")), stacks.Invoke("smoke_test")).Says("Smoke test failed", "on variant b")
	e.ApplyFails(test(`endpoint_name = "absent"`, stacks.SmokeTest), stacks.Invoke("smoke_test")).
		Says(`There is no endpoint "absent" in us-east-1`)
	e.PlanFails(test(onPlain, onComponent, stacks.SmokeTest)).Says("inference_component_name")
	acctest.Equal(t, "writes", e.Writes(), nil)
	e.AWS.ScaleComponent("llm", 0)
	e.ApplyFails(test(onComponent, stacks.SmokeTest), stacks.Invoke("smoke_test")).Says(`"llm" is scaled to zero`)
}

func TestRollBackToAReleaseThatFailsItsTestSaysWhatServes(t *testing.T) {
	stacks.NeedsQueriesAndActions(t)
	e := acctest.New(t, acctest.Options{})
	with := func(image string) string {
		return stacks.Deployment(stacks.Variant("main", image)) + stacks.Action("roll_back", stacks.OnLive, stacks.SmokeWith(""))
	}
	e.ApplyOnly(with(stacks.Unanswering))
	e.ApplyOnly(with(stacks.V2))
	e.ApplyFails(with(stacks.V2), stacks.Invoke("roll_back")).
		Says("Smoke test failed", "it has gone back to endpoint configuration", "That is what failed, and it is serving")
	e.Serves("live", stacks.Unanswering)
}

func TestRedeployAction(t *testing.T) {
	stacks.NeedsQueriesAndActions(t)
	t.Parallel()
	const artifact = `model_data_url = "s3://models/model.tar.gz"`
	for name, hcl := range map[string]string{
		"deployment": stacks.Deployment(stacks.Variant("main", stacks.V1, artifact, "instance_count = 4"), stacks.TestAfter),
		"endpoint":   stacks.Stack{Container: artifact, Count: 4, Endpoint: stacks.TestAfter + "\ntriggers = { run = 1 }"}.HCL(),
	} {
		t.Run(name, func(t *testing.T) {
			e := acctest.Quirky(t)
			e.ApplyOnly(hcl)
			stop := stacks.WatchServing(e)
			hcl += stacks.Action("redeploy", stacks.OnLive, stacks.Canary)
			e.Apply(hcl, stacks.Invoke("redeploy")).Says("testing a candidate", "moving the traffic to the new model", "new instances serve")
			e.Apply(hcl, stacks.Invoke("redeploy"))
			live := e.Endpoint("live")
			acctest.Equal(t, "rollouts and instances", []int{live.Rollouts, live.Variants[0].Count}, []int{2, 4})
			acctest.Equal(t, "a model that does not pin the old artifact", strings.Contains(live.Variants[0].Model, "-tf"), true)
			e.Holds(2, 1)

			picky := strings.Replace(hcl, stacks.Canary, stacks.SmokeWith(`response_pattern = "never"`), 1)
			e.ApplyFails(picky, stacks.Invoke("redeploy")).Says("answered no customer")
			e.PlanIsEmpty(hcl)
			e.Holds(2, 1)

			e.Apply(strings.Replace(hcl, stacks.V1, stacks.V2, 1)).Omits("by hand")
			stop()
			e.Serves("live", stacks.V2)
			e.Holds(1, 1)
		})
	}
}

func TestRolloutAfterARedeployKeepsTheCountAndTheNewArtifact(t *testing.T) {
	stacks.NeedsQueriesAndActions(t)
	e := acctest.Quirky(t)
	with := func(count int, more string) string {
		const trigger = "lifecycle {\n action_trigger {\n events = [after_create]\n actions = [action.sagemaker_redeploy.now]\n}\n}"
		main := stacks.Variant("main", stacks.V1, `model_data_url = "s3://models/model.tar.gz"`, fmt.Sprint("instance_count = ", count))
		return stacks.Deployment(main, more, trigger) + stacks.Action("redeploy", stacks.OnLive)
	}
	e.ApplyOnly(with(2, "")).Says("new instances serve")
	e.ApplyOnly(with(3, ""))
	stacks.ScaleByHand(e, "main")
	e.AWS.Overwrite("s3://models/model.tar.gz", "retrained")
	e.ApplyOnly(with(3, ""), stacks.Invoke("redeploy")).IsQuiet()
	e.PlanChanges(with(4, "")).Says("the instance_count of main goes from 6 to 4").Omits("by hand")

	e.Sim.ResetCalls()
	e.Apply(with(3, `kms_key_arn = "key"`))
	acctest.Equal(t, "instances", e.Endpoint("live").Variants[0].Count, 6)
	acctest.Equal(t, "models made: a backup, and one that pins the artifact as it is now", e.Sim.Count("CreateModel"), 2)
	e.Holds(1, 1)
}

// redeployed leaves a deployment whose next edit has to make its model again, under the same name.
func redeployed(t *testing.T) (e *acctest.Env, edited func(more string) string) {
	t.Helper()
	stacks.NeedsQueriesAndActions(t)
	e = acctest.Quirky(t) // its models pin their artifacts
	with := func(more string) string {
		return stacks.Deployment(stacks.Variant("main", stacks.V1, `model_data_url = "s3://models/model.tar.gz"`), more) +
			stacks.Action("redeploy", stacks.OnLive)
	}
	e.ApplyOnly(with(""))
	e.AWS.Overwrite("s3://models/model.tar.gz", "retrained")
	e.ApplyOnly(with(""), stacks.Invoke("redeploy"))
	return e, func(more string) string { return with("kms_key_arn = \"key\"\n" + more) }
}

func TestAModelThatCannotBeMadeAgainAfterARedeployIsPutBack(t *testing.T) {
	e, edited := redeployed(t)
	before := e.AWS.Models()

	var refused atomic.Bool
	e.Sim.Intercept(func(c simulator.Call) *simulator.Fault {
		if c.Operation == "CreateModel" && slices.Contains(before, c.Name) && !refused.Swap(true) {
			return simulator.Refuse("Refused for once.")
		}
		return nil
	})
	e.ApplyFails(edited("")).Says("Refused for once")
	isBackup := func(name string) bool { return strings.Contains(name, "-tfk") }
	acctest.Equal(t, "models", slices.DeleteFunc(e.AWS.Models(), isBackup), before)
	e.Apply(edited(""))
	e.Holds(1, 1)
}

func TestAModelThatIsMadeAgainStaysTheDeploymentsOwn(t *testing.T) {
	e, edited := redeployed(t)
	allow := e.Sim.Deny("sagemaker:AddTags")
	e.ApplyFails(edited("")).Says("sagemaker:AddTags")
	e.Serves("live", stacks.V1)
	allow()
	e.Apply(edited(""))
	e.Holds(1, 1)
}

func TestAModelThatIsMadeAgainHasRoomForAllTags(t *testing.T) {
	e, edited := redeployed(t)
	e.ApplyOnly(edited(""))
	e.Apply(edited(stacks.ManyTags(49)))
	e.Holds(1, 1)
}

func TestAKilledRedeployIsFinishedByTheNextApply(t *testing.T) {
	stacks.NeedsQueriesAndActions(t)
	e := acctest.New(t, acctest.Options{})
	hcl := stacks.Deployment(stacks.Variant("main", stacks.V1, `model_data_url = "s3://models/model.tar.gz"`), stacks.TestAfter) +
		stacks.Action("redeploy", stacks.OnLive, stacks.Canary)
	e.ApplyOnly(hcl)
	for _, operation := range []string{"CreateEndpoint", "UpdateEndpoint"} {
		_, release := e.Interrupt(hcl, acctest.Kill, acctest.On(operation), stacks.Invoke("redeploy"))
		release()
		e.Apply(hcl)
		acctest.Equal(t, "endpoints", e.AWS.Endpoints(), []string{"live"})
	}
	e.Destroy()
}

func TestRedeployDeploysNothingThatWasNotServing(t *testing.T) {
	stacks.NeedsQueriesAndActions(t)
	e := acctest.New(t, acctest.Options{})
	s := stacks.Stack{ModelName: stacks.Fixed, ConfigName: stacks.Fixed, Other: stacks.Action("redeploy", stacks.OnLive)}
	e.ApplyOnly(s.HCL())
	e.ApplyFails(s.With(stacks.Broken).HCL())
	e.ApplyFails(s.With(stacks.Broken).HCL(), stacks.Invoke("redeploy")).Says("Nothing was redeployed", "replaced since its instances started")
	e.Serves("live", stacks.V1)
}
