package rollout

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/apierr"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/catalog"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/custody"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/fleet"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/notice"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/proof"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/wait"
)

// This file holds the operations of an incident. An action is shown no state, so AWS's word is all there is. Both mark what serves
// as unwanted, and let the loop make things safe, as it does after a failed check.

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

// RollBack takes a deployment to the kept release of a revision, or for "" to the one before what serves.
// If a rollout is unfinished, that is what served before it.
func (m *Machine) RollBack(ctx context.Context, revision string) error {
	const nothing = "Nothing was rolled back"
	m.goal = Goal{Failed: true, ByAction: true}
	if err := m.openForAction(ctx, nothing); err != nil {
		return err
	}
	r := m.Record
	isRevert := m.isOnTrial() && r.Previous.find(r.Target.Essence) != nil // it goes back already
	if m.isOnTrial() && isNamed(r.Fallback, revision) {
		revision, isRevert = "", false
	}
	if revision != "" && !isNamed(r.Serving, revision) { // a mistyped one must stop nothing
		if _, _, err := m.findKept(ctx, revision); err != nil {
			return err
		}
	}
	if m.isOnTrial() && !isRevert {
		if err := m.stopRollout(ctx, r.isAbortable()); err != nil || revision == "" {
			return err
		}
	}
	if m.Live.Busy() {
		notice.Progress(ctx, m.subject.String()+": waiting for the update that is under way")
		if err := m.await(ctx, nil); err != nil {
			return m.explainUnfinished(err)
		}
	}
	if isRevert && revision == "" && r.Serving.Attempt.Equal(r.Target.Attempt) {
		return m.tellOutcome(ctx)
	}
	// An earlier invocation may have been cut off, and then this one must not go back a second time.
	if isResumed := r.RollingBack && revision == ""; !isResumed && !isNamed(r.Serving, revision) {
		if err := m.chooseKept(ctx, revision); err != nil {
			return err
		}
	}
	if err := m.run(ctx); err != nil {
		return err
	}
	return m.tellOutcome(ctx)
}

func isNamed(g fleet.Generation, revision string) bool {
	return revision != "" && (revision == g.Source || strings.EqualFold(revision, g.Config))
}

// chooseKept makes a kept release the fallback, and marks what serves as unwanted.
func (m *Machine) chooseKept(ctx context.Context, revision string) error {
	r := m.Record
	if m.status() != InService {
		return apierr.Problemf("Nothing was rolled back", "%s is %s. Only one that is InService can be rolled back. Revert the edit and "+
			"apply, to repair or replace it.", m.subject.Ref, m.condition())
	}
	config, mark, err := m.findKept(ctx, revision)
	if err != nil {
		return err
	}
	content, err := m.region.Content(ctx, []catalog.Ref{config.Ref()}, catalog.Recent)
	if err = cmp.Or(err, m.region.RequireApproved(ctx, content.Models...), m.checker.CheckFit(content)); err != nil {
		return err
	}
	if len(content.Missing) > 0 {
		return apierr.Problemf("Nothing was rolled back", "Revision %s is lost: %s. What serves is unchanged. Name another revision, "+
			"or revert the edit and apply.", mark.CopyOf, lossOf(content))
	}
	if mark.Content != "" {
		if now := hashOf(m.region.ReadArtifacts(ctx, content.Artifacts()), content); now != "" && now != mark.Content {
			return apierr.Problemf("Nothing was rolled back", "An artifact of revision %s has been overwritten since it served, so new "+
				"instances would not run the same model. What serves is unchanged. Put the old artifact back, or name another revision.",
				mark.CopyOf)
		}
	}
	kept := fleet.Generation{Source: mark.CopyOf, Revision: mark.CopyOf, Config: config.Ref().Name, Held: content.Edition(),
		Objects: content.IDs(), Declared: config.Capacities()}
	if known := r.Previous.keptAs(kept.Config); known != nil {
		kept = known.Generation
	}
	kept.Attempt = r.nextAttempt()
	r.RollingBack = r.RollingBack || r.Phase == Idle
	r.withdrawSince(kept, time.Now(), r.Serving)
	r.change(func() { r.Fallback, r.Capacity = kept, m.capacityFor(config) })
	r.Serving.Aborted, r.Serving.Verified, m.seen.TurnedBack = true, false, false
	notice.Progress(ctx, fmt.Sprintf("%s: rolling back to revision %s", m.subject.Ref, mark.CopyOf))
	return nil
}

// capacityFor returns the sizes that a kept release ran with, but no fewer instances of a type than serve now.
func (m *Machine) capacityFor(kept *catalog.Spec) catalog.Capacities {
	all := kept.Capacities()
	for name, c := range all {
		if m.Record.Serving.Declared[name].InstanceType == c.InstanceType {
			c.Count = max(c.Count, m.Live.Capacities()[name].Count)
			all[name] = c
		}
	}
	return all
}

// findKept reads the marks. A revision may also be the name of its kept configuration.
func (m *Machine) findKept(ctx context.Context, revision string) (*catalog.Spec, custody.Mark, error) {
	all, err := m.region.FindKept(ctx, m.subject.Name)
	if err != nil {
		return nil, custody.Mark{}, err
	}
	serving := slices.IndexFunc(all, func(config *catalog.Spec) bool { return m.region.MarkOf(config).CopyOf == m.Record.Serving.Source })
	var choices []string
	for i, config := range all {
		mark := m.region.MarkOf(config)
		isPrevious := revision == "" && i > serving
		if isPrevious || revision == mark.CopyOf || strings.EqualFold(revision, config.Ref().Name) {
			return config, mark, nil
		}
		if i != serving {
			choices = append(choices, fmt.Sprintf("%s, of %s", mark.CopyOf, time.UnixMilli(mark.Kept).UTC().Format(time.RFC3339)))
		}
	}
	kept := "It keeps no other. Revert the edit and apply instead.\n\nOnly a sagemaker_deployment keeps releases: as many good ones as " +
		"keep_releases says, and none whose secret or artifact has changed since."
	if len(choices) > 0 {
		kept = "It keeps these revisions:\n\n  " + strings.Join(choices, "\n  ")
	}
	return nil, custody.Mark{}, apierr.Problemf("Nothing was rolled back", "%s has no %s. %s", m.subject.Ref,
		map[bool]string{true: "earlier release", false: fmt.Sprintf("release %q", revision)}[revision == ""], kept)
}
