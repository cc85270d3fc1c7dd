package rollout

import (
	"context"
	"fmt"
	"slices"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/apierr"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/fleet"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/notice"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/proof"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/smoke"
)

func (m *Machine) verify(ctx context.Context) error {
	r := m.Record
	failure := m.check(ctx)
	if !smoke.IsFailure(failure) || ctx.Err() != nil {
		r.Serving.Verified = failure == nil
		return failure
	}
	r.Phase = Reverting
	report := m.diagnose(ctx, failure.Error())
	if err := m.planRevert(ctx); err != nil {
		return apierr.Problemf(proof.Failed, "%s failed its smoke test, and the new model is still serving, because what served before "+
			"could not be read: %w\n\nThe next apply goes back.\n\n%s", m.subject.Ref, err, report)
	}
	return m.explainCheck(report)
}

// check tests what serves. It returns a smoke.Failure only if the model is to blame.
func (m *Machine) check(ctx context.Context) error {
	switch {
	case len(m.SmokeTests) == 0:
		return nil
	case m.Live.IsAtZero():
		if !m.proven && !m.fast {
			notice.Warn(ctx, "Smoke test was not run", "%s is scaled to zero, so nothing could answer. Only a rollout with "+
				"test_before_traffic tests a model there, on a candidate.", m.subject.Ref)
		}
		return nil
	case m.checker.LacksBaselines() && !m.TestFirst && m.Record.Fallback.Verified:
		notice.Warn(ctx, "Nothing to compare with", "max_difference_from_live was passed over: the old model of %s had gone "+
			"when this apply began.", m.subject.Ref)
	}
	checked := m.Live.Deployed()
	err := m.checker.Ask(ctx, m.Live, proof.TakingTraffic(m.Live.Capacities()))
	if err != nil && !smoke.IsFailure(err) {
		if ctx.Err() != nil {
			return fmt.Errorf("stopped before the new instances were verified: %w", ctx.Err())
		}
		return apierr.Problemf("Smoke test could not be run", "%s serves %s, which is not verified yet. Nothing was rolled back, "+
			"since the model is not to blame. The next apply runs the test again.\n\n%w", m.subject.Ref, m.named(fleet.Names(checked)), err)
	}
	// The replies say nothing about this generation if another has given them.
	if err := m.await(ctx, nil); err != nil {
		return err
	}
	if !slices.Equal(m.Live.Deployed(), checked) {
		m.overtaken = true
		return m.explainUpdate(ctx)
	}
	return err
}

// planResize tests the variants that are about to get their first traffic.
func (m *Machine) planResize(ctx context.Context) (save bool, err error) {
	if m.resize, err = m.fleet.Resize(ctx, m.state(), nil); err != nil || len(m.resize.Changes) == 0 {
		return false, err
	}
	if m.Live.IsAtZero() && len(m.SmokeTests) > 0 && !m.proven { // it may never have had an instance to test
		m.Record.Serving.Verified = false
	}
	live := m.Live.Capacities()
	isDue := func(variant string, _ bool) bool {
		return live[variant].Weight == 0 && m.resize.Wanted[variant].Weight > 0
	}
	if m.Live.Endpoint == nil || !m.checker.IsDue(m.Live, isDue) {
		return true, nil
	}
	if err = m.checker.CompareWith(ctx, m.Live); err == nil {
		err = m.checker.Ask(ctx, m.Live, isDue)
	}
	switch {
	case smoke.IsFailure(err):
		err = apierr.Problemf(proof.Failed, "%s keeps its weights: a variant that was to get traffic failed the smoke test.\n\n%s",
			m.subject.Ref, m.diagnose(ctx, err.Error()))
	case err != nil:
		err = apierr.Problemf("Smoke test could not be run", "%s keeps its weights: a variant that was to get traffic is untested.\n\n%w",
			m.subject.Ref, err)
	}
	return true, err
}

func (m *Machine) adjust(ctx context.Context) error {
	if err := m.resizeBy(ctx, m.resize); err != nil {
		return err
	}
	m.seen.Adjusted, m.Record.Serving.Declared = true, m.goal.Declared
	return nil
}

func (m *Machine) resizeBy(ctx context.Context, resize fleet.Resize) error {
	if err := m.put(ctx, resize.Orders); err != nil {
		return err
	}
	for _, change := range resize.Changes {
		reached, err := m.change(ctx, change)
		if err != nil {
			return err
		}
		if !reached {
			return change.Missed(m.Live)
		}
	}
	return nil
}
