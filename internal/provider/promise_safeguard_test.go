package provider_test

import (
	"fmt"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/simulator"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/acctest"
)

// A safeguard that cannot be written or read keeps the object.

func TestWithoutLeaveToTagNothingInUseIsDeleted(t *testing.T) {
	e := acctest.New(t, acctest.Options{})
	e.ApplyOnly(stack{}.hcl())
	e.Sim.Deny("sagemaker:AddTags")
	stop := watchServing(e)
	e.Apply(stack{image: v2}.hcl()).Says("Missing optional permission sagemaker:AddTags")
	e.Holds(1, 1)
	e.ApplyFails(stack{image: broken}.hcl()).Says("Rollout was rolled back")
	e.Holds(2, 2)
	e.Apply(stack{image: v3}.hcl())
	e.Serves("live", v3)
	stop()
}

func TestWithoutLeaveToTagFixedNamesRollOut(t *testing.T) {
	e := acctest.New(t, acctest.Options{})
	e.Sim.Deny("sagemaker:AddTags")
	e.ApplyOnly(smokedFixed.hcl())
	for _, image := range []string{v2, v3} {
		e.Apply(smokedFixed.with(image).hcl())
		e.Serves("live", image)
	}
	e.Destroy()
}

func TestWithoutLeaveToUntagThePlanEndsEmpty(t *testing.T) {
	bothKinds(t, func(e *acctest.Env, with func(string, ...string) string) {
		allow := e.Sim.Deny("sagemaker:DeleteTags")
		e.Apply(with(v1))
		e.Apply(with(v2)).Says("Missing optional permission sagemaker:DeleteTags")
		e.ApplyFails(with(broken))
		e.Apply(with(v2))
		allow()
		e.Apply(with(v3))
		acctest.Equal(e.T, "marks", e.RecordTags("endpoint", "live"), nil)
	})
}

func TestWithoutLeaveToLookForUsersObjectsAreKept(t *testing.T) {
	e := acctest.New(t, acctest.Options{})
	e.ApplyOnly(stack{}.hcl())
	e.Sim.Deny("sagemaker:ListEndpoints")
	stop := watchServing(e)
	e.Apply(stack{image: v2}.hcl()).Says("Missing optional permission sagemaker:ListEndpoints", "Kept model")
	stop()
	e.Serves("live", v2)
	e.Holds(2, 2)
}

func manyTags(n int) string { return fmt.Sprintf(`tags = { for i in range(%d) : "k${i}" => "v" }`, n) }

func TestKillBesideManyTagsLosesNoAutoscaling(t *testing.T) {
	t.Parallel()
	for _, tags := range []int{45, 50} {
		t.Run(strconv.Itoa(tags), func(t *testing.T) {
			e := acctest.New(t, acctest.Options{})
			s := stack{modelName: fixed, configName: fixed, endpoint: manyTags(tags)}
			e.ApplyOnly(s.hcl())
			intact := scaleByHand(e, "main")
			s.instanceType = "ml.c5.xlarge"
			_, release := e.Interrupt(s.hcl(), acctest.Kill, acctest.On("UpdateEndpoint"))
			acctest.Equal(t, "targets in mid-rollout", e.AWS.ScalableTargets(), nil)
			release()
			e.Apply(s.hcl())
			intact()
			acctest.Equal(t, "tags", len(e.AWS.Tags("endpoint", "live")), tags)
			e.Holds(2, 1) // the configuration and its copy
		})
	}
}

func TestAutoscalingThatCannotBeSavedIsNotDeregistered(t *testing.T) {
	e := acctest.New(t, acctest.Options{})
	e.ApplyOnly(stack{}.hcl())
	intact := scaleByHand(e, "main")
	e.Sim.Deny("sagemaker:AddTags")
	e.ApplyFails(stack{instanceType: "ml.c5.xlarge"}.hcl()).Says("Rollout did not start", "could not be saved", "Allow sagemaker:AddTags")
	acctest.Equal(t, "deregistrations", e.Sim.Count("DeregisterScalableTarget"), 0)
	intact()
}

// crowd creates so many endpoints, from "old-0" on, each with a configuration of its own.
func crowd(e *acctest.Env, endpoints int) {
	theirConfig(e, v3)
	for i := range endpoints {
		name := fmt.Sprint("old-", i)
		configByHand(e, name, "theirs")
		endpointByHand(e, name, name)
	}
	time.Sleep(time.Until(e.AWS.Now().Add(1500 * time.Millisecond))) // AWS's lists filter by the second
}

func TestModelTakenUpDuringTheRolloutIsSpared(t *testing.T) {
	bothKinds(t, func(e *acctest.Env, with func(string, ...string) string) {
		crowd(e, 300)
		e.ApplyOnly(with(v1))
		taken := e.Endpoint("live").Variants[0].Model
		e.Inject("UpdateEndpoint", 1, &simulator.Fault{Then: func() {
			configByHand(e, "taker", taken)
			repoint(e, "old-0", "taker")
		}})
		e.Sim.ResetCalls()
		e.ApplyOnly(with(v2)).Says(`Kept model "`+taken, `used by endpoint "old-0"`)
		if !slices.Contains(e.AWS.Models(), taken) {
			e.T.Errorf("%s was swept", taken)
		}
		if calls := len(e.Sim.Calls()); calls > 200 {
			e.T.Errorf("one edit beside 300 older endpoints took %d calls", calls)
		}
	})
}
