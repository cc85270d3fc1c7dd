package rollout

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/apierr"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/notice"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/proof"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/wait"
)

// This file holds the abort, and what it shares with the rollback. An action is shown no state, so AWS's word is all there is.
// Both mark what serves as unwanted, and let the loop make things safe, as it does after a failed check.

// openForAction takes up the record in the tags, if there is one. nothing is the headline for a fleet that does not exist.
func (m *Machine) openForAction(ctx context.Context, nothing string) error {
	m.anyHolder, *m.Record = true, Record{Phase: Idle}
	if err := m.open(ctx, false); err != nil {
		return err
	}
	if m.Live == nil {
		return apierr.Problemf(nothing, "%s does not exist in %s.", m.subject.Ref, m.region.AWS.Region)
	}
	// The abort alarm is named as AWS spells the fleet.
	m.subject.Ref, m.alarms.Fleet = m.Live.Ref, m.Live.Ref
	// What this run writes to the tags has to count as later than the record in state.
	m.Record.Seq, m.Tags = max(m.Record.Seq, time.Now().UnixMilli()), m.store.tags.Plain()
	return nil
}

// isOnTrial reports whether a rollout has moved traffic to its target, or may yet, and has not finished checking it.
func (m *Machine) isOnTrial() bool {
	r := m.Record
	return r.Phase != Idle && !r.RollingBack && (m.Live.IsRollingOut() || (r.Serving.OnTrial && !r.Serving.Verified))
}

// Abort stops a rollout, whether an apply still runs it or not. Without an error, its model has no traffic.
func (m *Machine) Abort(ctx context.Context) error {
	const nothing = "Nothing to abort"
	m.goal = Goal{Failed: true, ByAction: true}
	if err := m.openForAction(ctx, nothing); err != nil {
		return err
	}
	alarm, err := m.alarms.AbortAlarm(ctx)
	switch ref := m.subject.Ref; {
	case err != nil:
		return err
	case alarm != nil && (m.Record.isAbortable() || (m.Record.Phase == Idle && m.Live.IsRollingOut())):
		return m.stopRollout(ctx, true)
	case m.Live.IsRollingOut():
		return apierr.Problemf("The update cannot be aborted", "%s is being updated without an abort alarm, and SageMaker has no other way "+
			"to stop that. Once it is over, invoke sagemaker_roll_back, or revert the edit.", ref)
	default:
		return apierr.Problemf(nothing, "%s has no rollout under way. To go back to an earlier model, invoke sagemaker_roll_back, or "+
			"revert the edit.", ref)
	}
}

// stopRollout returns once the target has no traffic.
func (m *Machine) stopRollout(ctx context.Context, hasAlarm bool) error {
	r, unwanted := m.Record, m.Live.Pending
	if hasAlarm {
		if err := m.alarms.Abort(ctx); err != nil {
			return err
		}
		m.noticeAbort(ctx)
	}
	if r.Phase == Preparing || r.Phase == Proving {
		notice.Progress(ctx, m.subject.String()+": the new model has no traffic, and is going to get none")
		return nil
	}
	attempt := r.Target.Attempt
	if r.markAborted(); m.Live.Busy() {
		notice.Progress(ctx, m.subject.String()+": waiting for SageMaker to end the update")
		if err := m.await(ctx, nil); err != nil {
			return m.explainUnfinished(err)
		}
	}
	if !attempt.IsZero() && r.Serving.Attempt.Equal(attempt) {
		unwanted = r.Serving.Config
		if err := m.giveWayToApply(ctx, attempt, hasAlarm); err != nil {
			return err
		}
	}
	if err := m.run(ctx); err != nil {
		return err
	}
	if m.Live.Endpoint != nil && strings.EqualFold(m.Live.Config, unwanted) {
		return apierr.Problemf("The rollout was over first", "%s serves the new model. To go back, invoke sagemaker_roll_back, or revert "+
			"the edit.", m.subject.Ref)
	}
	return m.tellOutcome(ctx)
}

// giveWayToApply is for a target that has all the traffic. An apply that still watches it sees the alarm, and goes back by itself.
func (m *Machine) giveWayToApply(ctx context.Context, attempt time.Time, hasAlarm bool) error {
	if hasAlarm && !wait.Sleep(ctx, 2*proof.LookInterval) {
		return ctx.Err()
	}
	if err := m.openForAction(ctx, "Nothing was rolled back"); err != nil {
		return err
	}
	if r := m.Record; r.Target.Attempt.Equal(attempt) && !r.Target.Aborted && !r.Serving.Verified {
		r.withdraw(r.Target, time.Now())
		r.markAborted()
	}
	return nil
}

func (m *Machine) tellOutcome(ctx context.Context) error {
	if m.status() != InService {
		return apierr.Problemf("The rollback has failed", "%s is %s. Revert the edit and apply, to repair or replace it.\n\n%s",
			m.subject.Ref, m.condition(), m.diagnose(ctx, m.Live.Reason))
	}
	notice.Progress(ctx, fmt.Sprintf("%s serves %s. Now revert the edit, or fix it", m.subject.Ref, m.serving(previousModel)))
	return nil
}
