package provider_test

import (
	"fmt"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/simulator"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/acctest"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/stacks"
)

// The promise holds when two things go wrong at once.

func TestSpecificationEditedDuringAnInterruptedUpdate(t *testing.T) {
	e := acctest.New(t, acctest.Options{})
	with := func(memory string) string { return strings.Replace(stacks.Hosted{}.HCL(), "= 1024", "= "+memory, 1) }
	e.ApplyOnly(with("1024"))
	_, release := e.Interrupt(with("2048"), acctest.CtrlC, acctest.On("UpdateInferenceComponent"))
	e.ReleaseAfter("DescribeInferenceComponent", 5, release)
	e.Apply(with("3072"))
	stacks.Sent(e, "UpdateInferenceComponent", "3072")
}

func TestNewDefaultBesideAnUnfinishedComponentRollout(t *testing.T) {
	e := acctest.New(t, acctest.Options{})
	e.Sim.Deny("sagemaker:DeleteTags")
	e.ApplyOnly(stacks.Hosted{}.HCL())
	reportDefaults(e)
	finishUnwatched(e, stacks.Hosted{Image: stacks.V2}.HCL(), "UpdateInferenceComponent")
	e.Apply(stacks.Hosted{Image: stacks.V2}.HCL())
	e.Apply(stacks.Hosted{Image: stacks.V2, Copies: 2}.HCL())
	stacks.ComponentServes(e, stacks.V2, 2)
	acctest.Equal(t, "updates", e.Sim.Count("UpdateInferenceComponent"), 1)
}

func TestSettingOfAnInterruptedComponentUpdateIsTakenBack(t *testing.T) {
	e := acctest.New(t, acctest.Options{})
	e.ApplyOnly(stacks.Hosted{}.HCL())
	finishUnwatched(e, stacks.Hosted{Spec: "startup_parameters { model_data_download_timeout_in_seconds = 600 }"}.HCL(),
		"UpdateInferenceComponent")
	e.Apply(stacks.Hosted{}.HCL())
	acctest.Equal(t, "the setting is in force", strings.Contains(stacks.LastBody(e, "UpdateInferenceComponent"), "600"), false)
}

// withoutRecord runs a test where the endpoint's tags cannot hold the record.
func withoutRecord(t *testing.T, test func(e *acctest.Env, with func(image, more string) string)) {
	t.Parallel()
	t.Run("no room", func(t *testing.T) {
		test(acctest.New(t, acctest.Options{}), func(image, more string) string {
			return stacks.Deployment(stacks.Variant("a", image), more, stacks.ManyTags(49))
		})
	})
	t.Run("no leave", func(t *testing.T) {
		e := acctest.New(t, acctest.Options{})
		e.Sim.Deny("sagemaker:AddTags")
		theirConfig(e, stacks.Unanswering)
		test(e, func(image, more string) string {
			hcl := stacks.Stack{Endpoint: more}.HCL()
			if image == stacks.Unanswering {
				return strings.Replace(hcl, "sagemaker_endpoint_configuration.c.name", `"theirs"`, 1)
			}
			return hcl
		})
	})
}

func TestKilledRolloutIsRevertedWhileItRuns(t *testing.T) {
	withoutRecord(t, func(e *acctest.Env, with func(string, string) string) {
		e.ApplyOnly(with(stacks.V1, stacks.TestAfter))
		_, release := e.Interrupt(with(stacks.Unanswering, stacks.TestAfter), acctest.Kill, acctest.On("UpdateEndpoint"))
		e.ReleaseAfter("DescribeEndpoint", 8, release)
		e.Apply(with(stacks.V1, stacks.TestAfter))
		release()
		e.Serves("live", stacks.V1)
	})
}

func TestKilledRolloutGetsTheSmokeTestThatCameWithIt(t *testing.T) {
	withoutRecord(t, func(e *acctest.Env, with func(string, string) string) {
		e.ApplyOnly(with(stacks.V1, ""))
		_, release := e.Interrupt(with(stacks.Unanswering, stacks.TestAfter), acctest.Kill, acctest.On("UpdateEndpoint"))
		release()
		e.ApplyFails(with(stacks.Unanswering, stacks.TestAfter)).Says("Smoke test failed")
		e.Serves("live", stacks.V1)
	})
}

func TestInterruptedRevertGetsItsCapacityBack(t *testing.T) {
	e := acctest.New(t, acctest.Options{})
	good := stacks.Stack{ModelName: `name = "m1"`, ConfigName: `name = "c1"`, Count: 3, Endpoint: stacks.TestAfter}
	bad := stacks.Stack{ModelName: `name = "m2"`, ConfigName: `name = "c2"`, Count: 1, Endpoint: stacks.TestAfter, Image: stacks.Unanswering}
	e.ApplyOnly(good.HCL())
	var updates atomic.Int32
	_, release := e.Interrupt(bad.HCL(), acctest.CtrlC, func(c simulator.Call) bool {
		return c.Operation == "UpdateEndpoint" && updates.Add(1) == 2
	})
	release()
	e.Apply(good.HCL())
	acctest.Equal(t, "count", stacks.LiveCounts(e), []int{3})
}

func TestMovingToAnotherModelResourceIsQuiet(t *testing.T) {
	acctest.ThroughCLI(t)
	e := acctest.New(t, acctest.Options{})
	e.ApplyOnly(stacks.Stack{}.HCL())
	e.Apply(strings.NewReplacer(`"m"`, `"next"`, "model.m.", "model.next.").Replace(stacks.Stack{Image: stacks.V2}.HCL())).IsQuiet()
	e.Holds(1, 1)
}

func TestLateDeleteOfTheOldAddressLosesNothing(t *testing.T) {
	e := acctest.New(t, acctest.Options{})
	const slow = `
resource "terraform_data" "slow" {
  %s
  provisioner "local-exec" {
    when    = destroy
    command = "sleep 6"
  }
}`
	old := stacks.Deployment(stacks.Variant("a", stacks.V1))
	e.ApplyOnly(old + fmt.Sprintf(slow, "count = 1\ndepends_on = [sagemaker_deployment.d]"))
	next := strings.Replace(old, `"d" {`, `"next" {`, 1) + fmt.Sprintf(slow, "count = 0")
	e.ApplyFails(next).Says("Apply again to finish the change of address")
	e.Apply(next)
	acctest.Equal(t, "deletions", e.Sim.Count("DeleteEndpoint"), 0)
	e.Destroy()
}
