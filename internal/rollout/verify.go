package rollout

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/apierr"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/fleet"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/guardrail"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/notice"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/proof"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/smoke"
)

// This file holds the checks on what serves: the smoke tests, any replay that no candidate has taken, and then the limits.

func (m *Machine) verify(ctx context.Context) error {
	m.seen.Checked = true
	if err := m.followBase(ctx); err != nil {
		return err
	}
	if err := m.test(ctx); err != nil {
		return m.blame(ctx, err, kindOf(err, smokeTest))
	}
	if m.seen.Tested = m.Record.Serving.OnTrial && m.watchedPolicy().Watches(); !m.seen.Tested {
		m.pass()
	}
	return nil
}

func (m *Machine) watch(ctx context.Context) error {
	m.seen.Tested = false
	w := m.watchOf(m.watchedPolicy(), m.answering())
	w.Began, w.Staged, w.LooksBack = m.Record.Began, m.arrived && m.stages.Watched, !m.arrived && !m.Record.Fallback.Failing
	w.Policy.Alarms = slices.Compact(slices.Sorted(slices.Values(slices.Concat(w.Policy.Alarms, m.update.Alarms))))
	w.IsAborted = m.noticeAbort
	if err := m.onSameInstances(ctx, limits, w.Run); err != nil {
		return m.blame(ctx, err, limits)
	}
	if m.noticeAbort(ctx); !m.Record.Serving.Aborted {
		m.pass()
	}
	return nil
}

// pass is where a check's verdict makes a generation verified.
func (m *Machine) pass() {
	g := &m.Record.Serving
	replays := proof.OfReplays(g.Passed)
	g.Verified, g.OnTrial, g.Aborted, g.Passed = true, false, false, nil
	if g.Revision+g.Spec == m.Record.Unreadable {
		m.Record.Unreadable = ""
	}
	if m.Live.IsAtZero() && !m.proven { // nothing has answered
		return
	}
	if g.Passed = append(m.checker.SmokeFingerprints(), replays...); m.hasChecks() {
		g.Digests = g.Digests.With(m.Live.Digests())
	}
}

// watchedPolicy is what the provider holds new instances to.
func (m *Machine) watchedPolicy() guardrail.Policy {
	if m.fast {
		return m.Guards.ForFastRevert()
	}
	return m.Guards
}

func (m *Machine) watchOf(policy guardrail.Policy, variants []string) proof.Watch {
	return proof.Watch{Catalog: m.region.Catalog, Live: m.Live, Policy: policy, Variants: variants, Report: m.noteResult}
}

// answering names the variants whose models answer customers now.
func (m *Machine) answering() []string {
	weights := m.Live.Capacities().Answering(m.Live.Shadows())
	return slices.DeleteFunc(slices.Sorted(maps.Keys(weights)), func(name string) bool {
		return (weights[name] == 0 && len(weights) > 1) || m.Record.Serving.Declared[name].NoModel
	})
}

// test sends the smoke tests to what serves. It returns a smoke.Failure only if the model is to blame.
func (m *Machine) test(ctx context.Context) error {
	switch {
	case !m.checker.HasTests():
		return nil
	case m.Live.IsAtZero():
		if !m.proven {
			notice.Warn(ctx, "Smoke test was not run", "%s is scaled to zero, so nothing could answer. "+
				"With rollout.test_before_traffic, a rollout starts a temporary candidate to test a new model on.", m.subject.Ref)
		}
		return nil
	case m.checker.LacksBaselines() && !m.TestFirst && m.Record.Fallback.Verified:
		notice.Warn(ctx, "Nothing to compare with", "max_difference_from_live was not checked: the old model of %s no longer "+
			"served when this apply began.", m.subject.Ref)
	}
	return m.onSameInstances(ctx, smokeTest, func(ctx context.Context) error {
		isDue := proof.TakingTraffic(m.Live.Capacities())
		if err := m.checker.Ask(ctx, m.Live, isDue); err != nil {
			return err
		}
		return m.replayOnServing(ctx, isDue)
	})
}

// replayOnServing is for what has had no candidate, such as a new fleet. The way back is not held up by it.
func (m *Machine) replayOnServing(ctx context.Context, isDue proof.Due) error {
	g := &m.Record.Serving
	if m.Record.WentBack || g.HasPassed(m.checker.ReplayFingerprints()) {
		return nil
	}
	if err := m.drawSamples(ctx); err != nil {
		return err
	}
	if err := m.checker.Replay(ctx, m.Live, isDue, m.Live, false); err != nil {
		return err
	}
	g.Passed = m.checker.ReplayFingerprints()
	return nil
}

// onSameInstances runs a check, whose verdict says nothing about this generation if another has served meanwhile.
func (m *Machine) onSameInstances(ctx context.Context, kind checkKind, run func(context.Context) error) error {
	checked := m.Live.Deployed()
	verdict := run(ctx)
	switch {
	case verdict == nil || smoke.IsFailure(verdict):
	case ctx.Err() != nil:
		return fmt.Errorf("stopped before the new instances were verified: %w", ctx.Err())
	default:
		return apierr.Problemf(kindOf(verdict, kind).notRun, "%s serves %s, which is not verified yet. Nothing was rolled back, "+
			"since the model is not to blame. Fix the cause, and the next apply checks it again.\n\n%w", m.subject.Ref,
			m.named(fleet.Names(checked), "the model that was deployed last"), verdict)
	}
	if err := m.await(ctx, nil); err != nil {
		return err
	}
	if !slices.Equal(m.Live.Deployed(), checked) {
		m.overtaken = true
		return m.explainUpdate(ctx)
	}
	return verdict
}

// errFault says that what serves has failed a check. Machine.fault has the rest, which is worded once the run is over.
var errFault = errors.New("a check has failed")

// blame sets out on the way back if the model is to blame for a check's error.
func (m *Machine) blame(ctx context.Context, verdict error, kind checkKind) error {
	if !smoke.IsFailure(verdict) || ctx.Err() != nil {
		return verdict
	}
	r, report := m.Record, m.diagnose(ctx, verdict.Error())
	if r.WentBack && m.fault != nil {
		m.fault.wayBack = &smoke.Failure{Report: report}
		return errFault
	}
	if r.Serving.NewBase && !r.Serving.OnTrial {
		return m.explainNewBase(kind, report)
	}
	r.Phase, m.fault = Reverting, &fault{checkKind: kind, report: report, ofWayBack: r.WentBack}
	if !r.WentBack {
		m.fault.unreadable = m.planRevert(ctx)
	}
	return errFault
}
