package provider_test

import (
	"fmt"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/simulator"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/acctest"
)

// The promise holds when two things go wrong at once.

func TestSpecificationEditedDuringAnInterruptedUpdate(t *testing.T) {
	e := acctest.New(t, acctest.Options{})
	with := func(memory string) string { return strings.Replace(hosted{}.hcl(), "= 1024", "= "+memory, 1) }
	e.ApplyOnly(with("1024"))
	_, release := e.Interrupt(with("2048"), acctest.CtrlC, acctest.On("UpdateInferenceComponent"))
	e.ReleaseAfter("DescribeInferenceComponent", 5, release)
	e.Apply(with("3072"))
	sent(e, "UpdateInferenceComponent", "3072")
}

func TestNewDefaultBesideAnUnfinishedComponentRollout(t *testing.T) {
	e := acctest.New(t, acctest.Options{})
	e.Sim.Deny("sagemaker:DeleteTags")
	e.ApplyOnly(hosted{}.hcl())
	reportDefaults(e)
	finishUnwatched(e, hosted{image: v2}.hcl(), "UpdateInferenceComponent")
	e.Apply(hosted{image: v2}.hcl())
	e.Apply(hosted{image: v2, copies: 2}.hcl())
	componentServes(e, v2, 2)
	acctest.Equal(t, "updates", e.Sim.Count("UpdateInferenceComponent"), 1)
}

func TestSettingOfAnInterruptedComponentUpdateIsTakenBack(t *testing.T) {
	e := acctest.New(t, acctest.Options{})
	e.ApplyOnly(hosted{}.hcl())
	finishUnwatched(e, hosted{spec: "startup_parameters { model_data_download_timeout_in_seconds = 600 }"}.hcl(), "UpdateInferenceComponent")
	e.Apply(hosted{}.hcl())
	acctest.Equal(t, "the setting is in force", strings.Contains(lastBody(e, "UpdateInferenceComponent"), "600"), false)
}

// withoutRecord runs a test where the endpoint's tags cannot hold the record.
func withoutRecord(t *testing.T, test func(e *acctest.Env, with func(image, more string) string)) {
	t.Parallel()
	t.Run("no room", func(t *testing.T) {
		test(acctest.New(t, acctest.Options{}), func(image, more string) string { return deployment(variant("a", image), more, manyTags(49)) })
	})
	t.Run("no leave", func(t *testing.T) {
		e := acctest.New(t, acctest.Options{})
		e.Sim.Deny("sagemaker:AddTags")
		theirConfig(e, unanswering)
		test(e, func(image, more string) string {
			hcl := stack{endpoint: more}.hcl()
			if image == unanswering {
				return strings.Replace(hcl, "sagemaker_endpoint_configuration.c.name", `"theirs"`, 1)
			}
			return hcl
		})
	})
}

func TestKilledRolloutIsRevertedWhileItRuns(t *testing.T) {
	withoutRecord(t, func(e *acctest.Env, with func(string, string) string) {
		e.ApplyOnly(with(v1, smokeTest))
		_, release := e.Interrupt(with(unanswering, smokeTest), acctest.Kill, acctest.On("UpdateEndpoint"))
		e.ReleaseAfter("DescribeEndpoint", 8, release)
		e.Apply(with(v1, smokeTest))
		release()
		e.Serves("live", v1)
	})
}

func TestKilledRolloutGetsTheSmokeTestThatCameWithIt(t *testing.T) {
	withoutRecord(t, func(e *acctest.Env, with func(string, string) string) {
		e.ApplyOnly(with(v1, ""))
		_, release := e.Interrupt(with(unanswering, smokeTest), acctest.Kill, acctest.On("UpdateEndpoint"))
		release()
		e.ApplyFails(with(unanswering, smokeTest)).Says("Smoke test failed")
		e.Serves("live", v1)
	})
}

func TestInterruptedRevertGetsItsCapacityBack(t *testing.T) {
	e := acctest.New(t, acctest.Options{})
	good := stack{modelName: `name = "m1"`, configName: `name = "c1"`, count: 3, endpoint: smokeTest}
	bad := stack{modelName: `name = "m2"`, configName: `name = "c2"`, count: 1, endpoint: smokeTest, image: unanswering}
	e.ApplyOnly(good.hcl())
	var updates atomic.Int32
	_, release := e.Interrupt(bad.hcl(), acctest.CtrlC, func(c simulator.Call) bool {
		return c.Operation == "UpdateEndpoint" && updates.Add(1) == 2
	})
	release()
	e.Apply(good.hcl())
	acctest.Equal(t, "count", liveCounts(e), []int{3})
}

func TestMovingToAnotherModelResourceIsQuiet(t *testing.T) {
	e := acctest.New(t, acctest.Options{})
	e.ApplyOnly(stack{}.hcl())
	e.Apply(strings.NewReplacer(`"m"`, `"next"`, "model.m.", "model.next.").Replace(stack{image: v2}.hcl())).IsQuiet()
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
	old := deployment(variant("a", v1))
	e.ApplyOnly(old + fmt.Sprintf(slow, "count = 1\ndepends_on = [sagemaker_deployment.d]"))
	next := strings.Replace(old, `"d" {`, `"next" {`, 1) + fmt.Sprintf(slow, "count = 0")
	e.ApplyFails(next).Says("Apply again to finish the change of address")
	e.Apply(next)
	acctest.Equal(t, "deletions", e.Sim.Count("DeleteEndpoint"), 0)
	e.Destroy()
}
