package rollout

import (
	"context"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/fleet"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/guardrail"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/notice"
)

// This file keeps an apply from doing what its plan has not said. The fleets check their own sizes.

// noteSeen puts the last read in the record, for the apply that follows.
func (m *Machine) noteSeen() {
	r := m.Record
	r.Reviewed = fleet.ReviewedOf(m.Live, r.Serving)
	if m.Live != nil && m.Live.Reason == "" && !m.Live.Busy() && r.Phase == Idle {
		r.SentSecrets = false
	}
}

// isRespecified reports whether a component's specification is not the one that was last seen.
func (m *Machine) isRespecified(seen *fleet.Reviewed) bool {
	return seen != nil && m.Live != nil && seen.Shown != fleet.Shown(m.Live)
}

// checkReviewed refuses a rollout over a change by hand that the plan has not seen.
func (m *Machine) checkReviewed() error {
	switch serving := m.Record.Serving; {
	case m.isRespecified(m.reviewed):
		return fleet.OutOfDate(m.subject.Ref, "its specification has been changed, and the apply would undo that")
	case m.reviewed != nil && serving.ByHand && serving.Source != m.reviewed.Source:
		return fleet.OutOfDate(m.subject.Ref, "it has been moved to %s, and the apply would undo that", m.named(serving.Source, "another model"))
	}
	return nil
}

// checkStages refuses to move all traffic at once if the plan has promised stages. Other sizes of a step are ordinary autoscaling.
func (m *Machine) checkStages(ctx context.Context) error {
	planned, now := m.policy().StagesFor(m.update.Planned), m.policy().StagesFor(m.update.Guarded)
	isAtOnce := func(s guardrail.Stages) bool { return s.Share() == 100 }
	switch {
	case isAtOnce(now) && !isAtOnce(planned):
		return fleet.OutOfDate(m.subject.Ref, "it has been scaled in so far that all traffic would move at once, and not %d%% first",
			planned.Share())
	case now.Share() > planned.Share() && now.Instead != "":
		notice.Warn(ctx, "The first step is larger than planned", "%s has been scaled in since the plan was made. %s", m.subject.Ref, now.Instead)
	}
	return nil
}

// Review refuses an update that is out of date, and writes nothing. Update does that too, but only after its caller's own writes.
func (m *Machine) Review(ctx context.Context) (err error) {
	if err := m.openForUpdate(ctx); err != nil || m.status() != InService {
		return err
	}
	switch step, err := m.decide(ctx); {
	case err != nil:
		return err
	case step == Prepare:
		return m.planUpdate(ctx)
	case step == Adjust:
		_, err := m.fleet.Resize(ctx, m.state(), nil, guardrail.Policy{})
		return err
	}
	return nil
}
