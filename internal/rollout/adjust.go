package rollout

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/apierr"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/fleet"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/notice"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/smoke"
)

// This file holds the changes in place: counts, and weights.

// planResize finds out what it can before the first of them.
func (m *Machine) planResize(ctx context.Context) (save bool, err error) {
	r := m.Record
	if !m.arrived { // the goal may ask for the weights that it had before
		m.fast = m.FastRevert && r.isFastRevert(m.goal.Generation, m.checker.Fingerprints())
	}
	if m.resize, err = m.fleet.Resize(ctx, m.state(), nil, m.watchedPolicy()); err != nil || len(m.resize.Changes) == 0 {
		return false, err
	}
	if m.Live.IsAtZero() && m.checker.HasTests() && !m.proven { // it may never have had an instance to test
		r.Serving.Verified, m.seen.Checked = false, false
	}
	if !m.arrived && !m.Live.IsAtZero() {
		m.checker.LogsFrom = time.Now()
	}
	if err := m.checkGrowth(ctx); err != nil {
		return false, err
	}
	if err := m.testNewcomers(ctx); err != nil {
		return false, err
	}
	if slices.ContainsFunc(m.resize.Changes, func(c fleet.Change) bool { return len(c.Watched) > 0 }) {
		if err := m.lookAtServing(ctx, false); err != nil {
			return false, err
		}
		if err := m.alarms.RequireCalm(ctx, m.watchedPolicy().Alarms, false); err != nil {
			return false, err
		}
		r.Weights = m.Live.Capacities().Weights()
		m.noteTried(true)
	}
	return true, nil
}

// checkGrowth refuses to add instances or copies that would fetch an artifact which no test has seen.
func (m *Machine) checkGrowth(ctx context.Context) error {
	if !m.checker.HasTests() || m.arrived || !m.resize.Grows {
		return nil
	}
	changed := m.region.ReadArtifacts(ctx, m.content.Artifacts()).Changed(m.Record.Serving.Artifacts)
	if len(changed) == 0 {
		return nil
	}
	units, how := "instances", "change triggers, or give the artifact an S3 key of its own"
	if m.subject.Kind == apierr.Component { // it has no triggers
		units, how = "copies", "give the artifact an S3 key of its own"
	}
	return apierr.Problemf("An artifact has changed", "%s keeps its size, and serves as before. %s has been overwritten since it was "+
		"tested, and new %s would run it untested. To test it and roll it out with this edit, %s.", m.subject.Ref,
		strings.Join(changed, " and "), units, how)
}

// testNewcomers tests the variants that are about to get their first traffic.
func (m *Machine) testNewcomers(ctx context.Context) error {
	live := m.Live.Capacities()
	isDue := func(variant string, _ bool) bool {
		return live[variant].Weight == 0 && m.resize.Wanted[variant].Weight > 0
	}
	if m.Live.Endpoint == nil || !m.checker.IsDue(m.Live, isDue) {
		return nil
	}
	if err := m.drawSamples(ctx); err != nil {
		return err
	}
	err := m.compareWithLive(ctx)
	if err == nil {
		err = m.examine(ctx, m.Live, isDue)
	}
	switch kind := kindOf(err, smokeTest); {
	case smoke.IsFailure(err):
		return apierr.Problemf(kind.failed, "%s keeps its weights: a variant that was to get traffic %s. %s\n\n%s",
			m.subject.Ref, kind.did, m.nextStep(), m.diagnose(ctx, err.Error()))
	case err != nil:
		return apierr.Problemf(kind.notRun, "%s keeps its weights: a variant that was to get traffic is untested. %s\n\n%w",
			m.subject.Ref, m.nextStep(), err)
	}
	return nil
}

func (m *Machine) adjust(ctx context.Context) error {
	r := m.Record
	if err := m.resizeBy(ctx, m.resize); err != nil {
		return err
	}
	if m.resize.Wanted != nil && !m.arrived { // other weights are another release
		left := Release{Generation: r.Serving}.withoutObjects()
		left.Verified, left.Failing, left.ByHand = r.Serving.Verified, r.Serving.Failing, r.Serving.ByHand
		r.Previous, r.Serving.Essence = r.previous().after(left, m.goal.Essence), m.goal.Essence
		r.change(func() { r.Fallback = fleet.Generation{} })
	}
	m.seen.Adjusted, r.Serving.Declared = true, m.goal.Declared
	return nil
}

func (m *Machine) resizeBy(ctx context.Context, resize fleet.Resize) error {
	if err := m.put(ctx, resize.Orders); err != nil {
		return err
	}
	for i, change := range resize.Changes {
		reached, err := m.change(ctx, change)
		if err != nil {
			return err
		}
		if !reached {
			return change.Missed(m.Live)
		}
		if len(change.Watched) == 0 {
			continue
		}
		if err := m.watchWeights(ctx, change.Watched); err != nil {
			return err
		}
		if !slices.ContainsFunc(resize.Changes[i+1:], func(c fleet.Change) bool { return len(c.Watched) > 0 }) {
			m.Record.Weights = nil
		}
	}
	return nil
}

// watchWeights holds the variants that have just been given more traffic against the limits.
func (m *Machine) watchWeights(ctx context.Context, variants []string) error {
	notice.Progress(ctx, fmt.Sprintf("%s: the weights are %v, and its limits are watched", m.subject.Ref, m.Live.Capacities().Weights()))
	err := m.watchOf(m.watchedPolicy(), variants).Run(ctx)
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return fmt.Errorf("stopped while the new weights were watched: %w", ctx.Err())
	case smoke.IsFailure(err):
		m.fault = &fault{checkKind: limits, report: m.checker.Diagnose(ctx, m.Live, m.Live.Created, err.Error()), ofWeights: true}
		return errFault
	}
	return apierr.Problemf(limits.notRun, "%s goes back to its earlier weights, since the new ones could not be watched. %s\n\n%w",
		m.subject.Ref, m.nextStep(), err)
}
