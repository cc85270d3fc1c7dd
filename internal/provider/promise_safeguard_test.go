package provider_test

import (
	"fmt"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/simulator"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/acctest"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/stacks"
)

// A safeguard that cannot be written or read keeps the object.

func TestWithoutLeaveToTagNothingInUseIsDeleted(t *testing.T) {
	e := acctest.New(t, acctest.Options{})
	e.ApplyOnly(stacks.Stack{}.HCL())
	e.Sim.Deny("sagemaker:AddTags")
	stop := stacks.WatchServing(e)
	e.Apply(stacks.Stack{Image: stacks.V2}.HCL()).Says("Missing optional permission sagemaker:AddTags")
	e.Holds(1, 1)
	e.ApplyFails(stacks.Stack{Image: stacks.Broken}.HCL()).Says("Rollout was rolled back")
	e.Holds(2, 2)
	e.Apply(stacks.Stack{Image: stacks.V3}.HCL())
	e.Serves("live", stacks.V3)
	stop()
}

func TestWithoutLeaveToTagFixedNamesRollOut(t *testing.T) {
	e := acctest.New(t, acctest.Options{})
	e.Sim.Deny("sagemaker:AddTags")
	e.ApplyOnly(stacks.SmokedFixed.HCL())
	for _, image := range []string{stacks.V2, stacks.V3} {
		e.Apply(stacks.SmokedFixed.With(image).HCL())
		e.Serves("live", image)
	}
	e.Destroy()
}

func TestWithoutLeaveToUntagThePlanEndsEmpty(t *testing.T) {
	bothKinds(t, func(e *acctest.Env, with func(string, ...string) string) {
		allow := e.Sim.Deny("sagemaker:DeleteTags")
		e.Apply(with(stacks.V1))
		e.Apply(with(stacks.V2)).Says("Missing optional permission sagemaker:DeleteTags")
		e.ApplyFails(with(stacks.Broken))
		e.Apply(with(stacks.V2))
		allow()
		e.Apply(with(stacks.V3))
		acctest.Equal(e.T, "marks", e.RecordTags("endpoint", "live"), nil)
	})
}

func TestWithoutLeaveToLookForUsersObjectsAreKept(t *testing.T) {
	e := acctest.New(t, acctest.Options{})
	e.ApplyOnly(stacks.Stack{}.HCL())
	e.Sim.Deny("sagemaker:ListEndpoints")
	stop := stacks.WatchServing(e)
	e.Apply(stacks.Stack{Image: stacks.V2}.HCL()).Says("Missing optional permission sagemaker:ListEndpoints", "Kept model")
	stop()
	e.Serves("live", stacks.V2)
	e.Holds(2, 2)
}

func TestKillBesideManyTagsLosesNoAutoscaling(t *testing.T) {
	t.Parallel()
	for _, tags := range []int{45, 50} {
		t.Run(strconv.Itoa(tags), func(t *testing.T) {
			e := acctest.New(t, acctest.Options{})
			s := stacks.Stack{ModelName: stacks.Fixed, ConfigName: stacks.Fixed, Endpoint: stacks.ManyTags(tags)}
			e.ApplyOnly(s.HCL())
			intact := stacks.ScaleByHand(e, "main")
			s.InstanceType = "ml.c5.xlarge"
			_, release := e.Interrupt(s.HCL(), acctest.Kill, acctest.On("UpdateEndpoint"))
			acctest.Equal(t, "targets in mid-rollout", e.AWS.ScalableTargets(), nil)
			release()
			e.Apply(s.HCL())
			intact()
			acctest.Equal(t, "tags", len(e.Tags("endpoint", "live")), tags)
			e.Holds(2, 1) // the configuration and its copy
		})
	}
}

func TestAutoscalingThatCannotBeSavedIsNotDeregistered(t *testing.T) {
	e := acctest.New(t, acctest.Options{})
	e.ApplyOnly(stacks.Stack{}.HCL())
	intact := stacks.ScaleByHand(e, "main")
	e.Sim.Deny("sagemaker:AddTags")
	e.ApplyFails(stacks.Stack{InstanceType: "ml.c5.xlarge"}.HCL()).
		Says("Rollout did not start", "could not be saved", "Allow sagemaker:AddTags")
	acctest.Equal(t, "deregistrations", e.Sim.Count("DeregisterScalableTarget"), 0)
	intact()
}

// crowd has so many endpoints created a minute ago, from "old-0" on, each with a configuration of its own.
func crowd(e *acctest.Env, endpoints int) {
	resume := e.AWS.StopClock(time.Now().Add(-time.Minute))
	defer resume()
	theirConfig(e, stacks.V3)
	for i := range endpoints {
		name := fmt.Sprint("old-", i)
		configByHand(e, name, "theirs")
		stacks.EndpointByHand(e, name, name)
	}
	e.AWS.Now() // This ends their creation.
}

func TestModelTakenUpDuringTheRolloutIsSpared(t *testing.T) {
	bothKinds(t, func(e *acctest.Env, with func(string, ...string) string) {
		crowd(e, 300)
		e.ApplyOnly(with(stacks.V1))
		taken := e.Endpoint("live").Variants[0].Model
		e.Inject("UpdateEndpoint", 1, &simulator.Fault{Then: func() {
			configByHand(e, "taker", taken)
			repoint(e, "old-0", "taker")
		}})
		e.Sim.ResetCalls()
		e.ApplyOnly(with(stacks.V2)).Says(`Kept model "`+taken, `used by endpoint "old-0"`)
		if !slices.Contains(e.AWS.Models(), taken) {
			e.T.Errorf("%s was swept", taken)
		}
		if calls := len(e.Sim.Calls()); calls > 200 {
			e.T.Errorf("one edit beside 300 older endpoints took %d calls", calls)
		}
	})
}
