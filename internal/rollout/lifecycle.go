package rollout

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/apierr"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/catalog"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/custody"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/fleet"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/object"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/wait"
)

// This file holds the steps with which a fleet begins, ends and changes hands.

// create sends the mark and the record along, so that the next create resumes one that is killed. A role need not be allowed to.
func (m *Machine) create(ctx context.Context) error {
	r := m.Record
	m.store.tags = m.markedIfRoom(m.Tags, custody.Unclaimed)
	if chunks := pack(r); m.store.hasRoom(chunks) {
		m.store.tags = m.store.tags.With(chunks)
	}
	err := m.fleet.Create(ctx, r.Target.Config, m.store.tags)
	if apierr.Is(err, apierr.Denied) && len(m.store.tags.Marks()) > 0 {
		m.store.tags = m.Tags
		err = m.fleet.Create(ctx, r.Target.Config, m.Tags)
	}
	if err != nil {
		return err
	}
	if !m.store.tags.Has(object.OwnerKey) { // with no mark to know it by, any fleet of the name is taken for it
		m.Holder, r.Unborn = "", false
	}
	r.serve(r.Target)
	m.Live, m.arrived = &catalog.Live{Ref: m.subject.Ref, Status: catalog.Creating}, true
	return nil
}

// markedIfRoom leaves a fleet's last free tag to the pointer to its record.
func (m *Machine) markedIfRoom(tags object.Tags, role custody.Role) object.Tags {
	if len(tags) >= object.MaxTags-1 {
		return tags
	}
	return custody.Mark{Role: role, Workspace: m.region.Workspace, Holder: m.Holder}.On(tags)
}

// holdsMark reports whether the fleet's mark names this instance.
func (m *Machine) holdsMark() bool { return m.region.MarkIn(m.store.tags).Holder == m.Holder }

// takeOver leaves the holder as it is until Claim. If this run is killed, the former holder can still delete the fleet.
func (m *Machine) takeOver(ctx context.Context) error {
	mark := m.region.MarkIn(m.store.tags) // an earlier release has it in the record, which is about to be overwritten
	mark.Content = ""
	err := m.store.set(ctx, m.store.tags.Marks().With(m.Tags).With(object.Tags{object.OwnerKey: mark.String()}))
	m.seen.Inherited = err != nil
	return err
}

func (m *Machine) claim(ctx context.Context) error {
	m.seen.Unclaimed = false
	if err := m.store.close(ctx, m.Record); err != nil {
		return err
	}
	return m.mark(ctx, custody.Managed)
}

// mark writes this instance's holder. A fleet that has that already can do without a change of its role.
func (m *Machine) mark(ctx context.Context, role custody.Role) error {
	old := m.region.MarkIn(m.store.tags)
	isUnmarked := old.Role == "" && m.Holder == "" && m.goal.Operation == Applying
	if isUnmarked || (old.Role == role && old.Holder == m.Holder) {
		return nil
	}
	mark := custody.Mark{Role: role, Workspace: m.region.Workspace, Holder: m.Holder}
	err := m.store.set(ctx, m.store.tags.With(object.Tags{object.OwnerKey: mark.String()}))
	const loss = "another resource of this workspace with the same name could take this endpoint or component over"
	if role == custody.Managed && old.Holder == m.Holder && m.region.AWS.WarnIfDenied(ctx, err, loss) {
		return nil
	}
	return err
}

func (m *Machine) handOver(ctx context.Context) error {
	if err := m.mark(ctx, custody.Unclaimed); err != nil {
		return apierr.Problemf(m.title()+" was kept", "%s was not deleted, because the configuration has it under another address too. "+
			"Add a moved block. Without one, the provider has to tag it for the other resource to take over, and could not: %w", m.subject.Ref, err)
	}
	m.handedOver, m.barred = true, TakenOver
	return nil
}

// delete is also how a create gets the name of a fleet that it cannot bring to the goal. What that leaves stays in the record.
func (m *Machine) delete(ctx context.Context) error {
	r := m.Record
	err := m.region.Delete(ctx, fleet.Deletion{Ref: m.subject.Ref, Created: r.Created, WithComponents: m.withComponents})
	if _, stopped := errors.AsType[*wait.StoppedError](err); stopped {
		return apierr.Problemf(m.title()+" deletion is unfinished", "%w.\n\nIt stays in state. Run the same command again.%s",
			err, m.timeoutAdvice(err, "delete"))
	}
	if err != nil {
		return err
	}
	m.Live, m.misplaced, m.seen.Inherited = nil, false, false
	if m.creating {
		*r = Record{Phase: Idle, Seq: r.Seq, Unborn: true, Alarms: r.Alarms, Leftovers: r.Objects(), Made: r.Made, History: r.History}
		err, m.store = m.store.dropOverflow(ctx), store{Service: m.region}
	}
	return err
}

// findStrays looks by name for the candidate, copies, alarms and overflow of a rollout whose record may not be in the tags:
// the fleet is gone, another tool has removed them, or they are full. A role that may not look cannot have made any.
func (m *Machine) findStrays(ctx context.Context, last LastApply) error {
	r, ref, status := m.Record, m.candidateRef(), m.status()
	isStripped := !m.store.tags.Has(object.OwnerKey) && m.store.record == nil && (m.Holder != "" || last.HasRolloutBlock || last.HasTests)
	isCrowded := m.subject.Kind == apierr.Component && m.store.isCrowded()
	if r.Created.IsZero() || status == TakenOver || (status >= Busy && !isStripped && !isCrowded) {
		return nil
	}
	live, err := m.region.Find(ctx, ref, time.Time{})
	errs := []error{err}
	var config *catalog.Spec
	if ref.Kind == apierr.Endpoint {
		config, err = m.region.Peek(ctx, catalog.ConfigRef(ref.Name), catalog.Recent)
		errs = append(errs, err)
		if status < Busy {
			errs = append(errs, m.store.openOverflow(ctx, overflowOf(m.subject.Ref, m.ARN, r.Created)))
			if m.store.record != nil {
				r.Remember(m.store.record.Objects()...)
			}
		}
	}
	if status < Busy && m.subject.Deployment == "" { // a deployment's sweep finds its own
		copies, err := m.region.FindSpareCopies(ctx, r.Created)
		r.Remember(copies...)
		errs = append(errs, err)
	}
	r.Candidate = r.Candidate || (live != nil && live.Status != catalog.Deleting) || config != nil
	// Who has no rollout block need not be able to reach CloudWatch, and nor need the refresh of a fleet that stays.
	isLastChance := status < Busy || m.goal.Operation != Applying
	brief, cancel := context.WithTimeout(ctx, cloudWatchPatience)
	defer cancel()
	if last.HasRolloutBlock && isLastChance {
		brief = ctx
	}
	alarms, err := m.alarms.Find(brief, m.incarnation())
	if r.noteAlarms(alarms...); last.HasRolloutBlock && isLastChance {
		errs = append(errs, err)
	}
	if r.Phase == Idle && (r.Candidate || len(r.Alarms) > 0 || m.store.overflow != nil) {
		r.Phase = Sweeping
	}
	return errors.Join(slices.DeleteFunc(errs, func(err error) bool { return apierr.Is(err, apierr.Denied) })...)
}
