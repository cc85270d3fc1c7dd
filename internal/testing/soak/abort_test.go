package soak

import (
	"math"
	"slices"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/cloudwatch"
	"github.com/aws/aws-sdk-go-v2/service/cloudwatch/types"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/simulator"
)

var (
	inRealTime = simulator.Durations{Create: time.Minute, Update: time.Minute, Rollback: time.Minute, Minute: time.Minute}
	stagedOnes = []blueprint{guardedDeployment, fixedNames.but(guarded), fixedComponent.but(guarded)}
)

// intoCanary is the time from the start of an update until its canary has had some traffic.
const intoCanary = 2 * time.Minute

// slowly plays a story in which each stage takes its five minutes.
func slowly(t *testing.T, blueprints []blueprint, story func(*account, blueprint)) {
	t.Helper()
	t.Parallel()
	for _, b := range blueprints {
		for _, quirks := range []simulator.Quirks{{}, simulator.AllQuirks()} {
			mustEndWell(t, simulator.Options{Durations: inRealTime, Quirks: quirks}, func(a *account) { story(a, b) })
		}
	}
}

// mustHaveStopped requires that v2 has had only the canary, where SageMaker obeys the alarm.
func (a *account) mustHaveStopped() {
	if share := math.Round(a.aws.Shares("live")[v2]); !a.ignoresAbort && share != canaryPercent {
		violated(shareRose, "it has had %v%%", share)
	}
}

func TestRevertOrEditAbortsTheCanary(t *testing.T) {
	slowly(t, stagedOnes, func(a *account, b blueprint) {
		for _, image := range []string{v1, v3} {
			a.ours.inCanary(b, v2)
			time.Sleep(intoCanary)
			a.ours.mustApply(b.with(image))
			a.mustHaveStopped()
			a.ours.mustHaveWarned("The aborted model has had all the traffic", a.ignoresAbort)
			if outcomes := releasesIn(a.ours.refresh(), "outcome"); !slices.Contains(outcomes[:2], "aborted") {
				violated("the history has the abort", "%q", outcomes)
			}
		}
		a.ours.converge(b.with(v2)) // only an operator's abort holds
	})
}

func TestResumingDoesNotAbort(t *testing.T) {
	slowly(t, stagedOnes, func(a *account, b blueprint) {
		a.ours.inCanary(b, v2)
		time.Sleep(intoCanary)
		a.ours.mustStartNothing(b.with(v2))
	})
}

func TestOperatorAbortsARunningApply(t *testing.T) {
	slowly(t, stagedOnes, func(a *account, b blueprint) {
		a.ours.mustApply(b)
		a.once(func(c simulator.Call) bool { return c.Operation == b.updateCall() }, func() {
			time.AfterFunc(intoCanary, func() { a.abortByHand(b.fleets()[0]) })
		})
		a.ours.mustRefuse(b.with(v2), "was aborted by an operator at 2000-01-01")
		a.mustHaveStopped()
		a.ours.mustServe(v1)
		a.ours.mustHold(b.with(v2), "was aborted")
		a.ours.mustStartNothing(b)
		a.ours.mustShow("aborted", "serving")
	})
}

func TestAbortOnTheCandidateStartsNoUpdate(t *testing.T) {
	slowly(t, stagedOnes, func(a *account, b blueprint) {
		a.ours.mustApply(b)
		a.once(func(c simulator.Call) bool { return c.IsWrite() && isCandidate(c.Name) }, func() {
			time.AfterFunc(time.Second, func() { a.abortByHand(b.fleets()[0]) })
		})
		a.ours.mustRefuse(b.with(v2), "was aborted")
		a.ours.mustHaveHad(v2, 0)
	})
}

func TestAbortStopsTheProvidersOwnWatch(t *testing.T) {
	single := func(b *blueprint) { b.count = 1 }
	slowly(t, []blueprint{fixedComponent.but(guarded).but(single)}, func(a *account, b blueprint) {
		a.ours.mustApply(b)
		a.once(func(c simulator.Call) bool { return c.Operation == b.updateCall() }, func() {
			time.AfterFunc(intoCanary, func() { a.abortByHand(b.fleets()[0]) })
		})
		a.ours.mustRefuse(b.with(v2), "was aborted")
		a.ours.mustServe(v1)
	})
}

func TestAbortAction(t *testing.T) {
	slowly(t, stagedOnes, func(a *account, b blueprint) {
		a.ours.mustApply(b)
		mustFail(a.ours.invoke(abortAction, mishap{}, nil), "has no rollout under way")
		a.ours.inCanary(b, v2)
		time.Sleep(intoCanary)
		if err := a.ours.invoke(abortAction, mishap{}, nil); a.ignoresAbort && b.form == asComponent {
			mustFail(err, "revert the edit, and apply") // only state knows its former specification
		} else {
			check(err)
			a.ours.mustServe(v1)
		}
		a.mustHaveStopped()
		a.ours.mustHold(b.with(v2), "was aborted")
		a.ours.converge(b)
	})
}

func TestAbortActionBesideARunningApply(t *testing.T) {
	slowly(t, stagedOnes[:2], func(a *account, b blueprint) {
		a.ours.mustApply(b)
		ended := make(chan error)
		a.once(func(c simulator.Call) bool { return c.Operation == b.updateCall() }, func() {
			time.AfterFunc(intoCanary, func() { ended <- a.invokeAsColleague(abortAction) })
		})
		a.ours.mustRefuse(b.with(v2), "was aborted")
		check(<-ended)
		a.ours.mustServe(v1)
		a.ours.mustHold(b.with(v2), "was aborted")
		a.ours.mustStartNothing(b)
	})
}

func TestOwnPolicyCanBeAbortedAndDoesWithoutTheAlarm(t *testing.T) {
	b := oneDeployment.but(untested).but(func(b *blueprint) { b.rolling, b.count = true, 2 })
	eitherWay(t, func(a *account) {
		a.ours.inCanary(b, v2)
		a.ours.converge(b)
		a.ours.mustHaveHad(v2, map[bool]float64{true: 100}[a.ignoresAbort])

		allow := a.sim.Deny("cloudwatch:*")
		a.ours.converge(b.with(v3))
		allow()

		blind := b.with(v2).and(func(a attrs) { a["execution_role_arn"] = cty.StringVal(role + "-blind") })
		a.ours.converge(blind)
		a.ours.mustServe(v2)
		if alarms := a.aws.Alarms(); len(alarms) > 0 {
			violated(leftOver, "%v", alarms)
		}
	})
}

func TestAbortHoldsAlthoughItsAlarmHasCalmedDown(t *testing.T) {
	b := oneDeployment.but(untested).but(func(b *blueprint) { b.rolling, b.count = true, 2 })
	slowly(t, []blueprint{b}, func(a *account, b blueprint) {
		a.ours.inCanary(b, v2)
		for _, state := range []types.StateValue{types.StateValueAlarm, types.StateValueOk} {
			check(call(a.cloudWatch.SetAlarmState, &cloudwatch.SetAlarmStateInput{
				AlarmName: new("terraform-rollout/endpoint/live/abort"), StateValue: state, StateReason: new("by hand"),
			}))
		}
		a.rest()
		a.ours.mustHold(b.with(v2), "was aborted")
	})
}

func TestDestroyDeletesTheAlarmOfALateAbort(t *testing.T) {
	eitherWay(t, func(a *account) {
		a.ours.mustApply(guardedDeployment)
		a.abortByHand(guardedDeployment.fleets()[0])
		a.ours.converge(guardedDeployment.with(v2))
		a.abortByHand(guardedDeployment.fleets()[0])
		if a.ours.tearDown(); len(a.aws.Alarms()) > 0 {
			violated(leftOver, "%v", a.aws.Alarms())
		}
	})
}
