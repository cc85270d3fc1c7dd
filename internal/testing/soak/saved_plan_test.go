package soak

import (
	"slices"
	"testing"
)

// In this file, the world changes between a plan and its apply.

func counting(n int) func(*blueprint) { return func(b *blueprint) { b.count = n } }

func scalable(b *blueprint) { b.maxCapacity = 20 }

// mustBeOutOfDate requires that an apply is refused, and leaves the fleet alone.
func (w *workspace) mustBeOutOfDate(b blueprint, meanwhile func(), why string) {
	w.afterPlan = func() {
		run := w.run
		meanwhile()
		w.run = run
	}
	w.mustRefuse(b, "The plan is out of date", why)
	if slices.ContainsFunc(w.run.calls, func(c madeCall) bool { return c.isWrite && c.step == w.run.step.number }) {
		violated("nothing is written", "%v", w.run.calls)
	}
}

func (w *workspace) mustRun(count int) {
	view, _ := w.aws.Endpoint(w.wanted.name(fleetSlot))
	component, _ := w.aws.Component(w.wanted.name(fleetSlot))
	if len(view.Variants) > 0 {
		component.Copies = view.Variants[0].Count
	}
	if component.Copies != count {
		violated(notServed, "it runs %d, want %d", component.Copies, count)
	}
}

func (a *account) scale(b blueprint, count int) func() {
	if b.form == asComponent {
		return func() { a.aws.ScaleComponent(b.name(fleetSlot), count) }
	}
	return func() { a.aws.Scale(b.name(fleetSlot), mainVariant, count) }
}

func TestReviewedCountShrinksNothingThatHasGrownSince(t *testing.T) {
	eachFleet(t, func(a *account, b blueprint) {
		b = b.but(scalable)
		a.ours.mustApply(b)
		a.ours.afterPlan = a.scale(b, 6)
		a.ours.mustApply(b.but(counting(3)))
		a.ours.mustRun(6)
		a.ours.afterPlan = a.scale(b, 8)
		a.ours.mustApply(b)
		a.ours.mustRun(8)
	})
}

func TestAutoscalingAfterThePlanSizesTheSteps(t *testing.T) {
	eachFleet(t, func(a *account, b blueprint) {
		b = b.but(scalable).but(counting(6))
		a.ours.mustApply(b)
		a.ours.afterPlan = a.scale(b, 2)
		a.ours.mustRefuse(b.with(flaky), "rollout.max_error_percent")
		a.ours.mustHaveHad(flaky, canaryPercent)
		a.ours.afterPlan = a.scale(b, 4)
		a.ours.mustApply(b.with(v2))
		a.ours.mustRun(4)
	})
}

func TestStagesThatHaveBecomeImpossibleAreRefused(t *testing.T) {
	eachFleet(t, func(a *account, b blueprint) {
		b = b.but(scalable)
		a.ours.mustApply(b)
		a.ours.mustBeOutOfDate(b.with(v2), a.scale(b, 1), "all traffic would move at once")
		a.ours.converge(b.with(v2))
	})
}

func TestHotfixThatThePlanHasNotSeenIsKept(t *testing.T) {
	t.Parallel()
	for _, edit := range [][2]blueprint{
		{oneDeployment, oneDeployment.with(v2)}, {oneDeployment, oneDeployment.but(counting(2))}, {generatedNames, generatedNames.with(v2)},
	} {
		eitherWay(t, func(a *account) {
			a.ours.mustApply(edit[0])
			a.ours.mustBeOutOfDate(edit[1], a.hotfix, "the apply would undo that")
			a.ours.mustServe(theirImage)
			a.ours.converge(edit[1])
		})
	}
}

func TestInstancesThatWereAddedByHandAfterThePlanAreKept(t *testing.T) {
	eitherWay(t, func(a *account) {
		a.ours.mustApply(oneDeployment)
		a.ours.mustBeOutOfDate(oneDeployment.but(counting(2)), a.scale(oneDeployment, 8), "has been given 8 instances")
		a.ours.mustRun(8)
	})
}
