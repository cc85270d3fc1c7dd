package rollout

import (
	"context"
	"errors"
	"fmt"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/apierr"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/catalog"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/custody"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/notice"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/object"
)

// This file holds the operations that write. Each opens the fleet, and runs the loop.

// Create creates a fleet and brings it to the goal. If inState is set, something exists that state must keep, also with an error.
func (m *Machine) Create(ctx context.Context) (inState bool, err error) {
	r := m.Record
	*r, m.Holder = Record{Phase: Idle, Unborn: true}, custody.NewHolder()
	m.creating, m.seen.Unclaimed = true, true
	if err := m.aim(ctx); err != nil {
		return false, err
	}
	if err := m.open(ctx, false); err != nil {
		return false, err
	}
	served := m.seen.Inherited && (r.Serving.Verified || r.Fallback.Verified) && m.status() != Dead
	err = m.run(ctx)
	switch {
	case err == nil:
		return true, nil
	case object.IsTaken(err):
		_, failure := m.region.Collect(ctx, custody.Leftovers{Objects: r.Made, Deployment: m.subject.Deployment, Quiet: true})
		return false, errors.Join(err, failure)
	case served: // in state it would be tainted, and the next apply would delete what is still serving
	case m.Live == nil:
		return m.subject.Deployment != "" && r.Target.Source != "", err
	default:
		last, cancel := object.Detach(ctx)
		defer cancel()
		if !m.seen.Inherited && m.mark(last, custody.Unclaimed) == nil {
			return true, err
		}
	}
	return false, fmt.Errorf("%w\n\nFor now, %s is not in state. The next apply takes over what is in AWS, and needs no import", err,
		m.subject.Ref)
}

// Update brings a fleet that state knows to the goal. Without an error, the goal serves and has passed its checks.
func (m *Machine) Update(ctx context.Context) error {
	if err := m.openForUpdate(ctx); err != nil {
		return err
	}
	if m.Live == nil {
		return m.explainEnd(ctx)
	}
	m.Record.Remember(m.goal.Objects...)
	if r := m.Record; m.subject.Deployment != "" && r.Serving.Config == m.goal.Source { // it runs the very children that it asks for
		r.Made = withIDs(r.Made, r.Serving.Objects)
		m.knowMade()
	}
	m.seen.Unclaimed = m.region.MarkIn(m.store.tags).Role == custody.Unclaimed // it has been untainted
	return m.run(ctx)
}

func (m *Machine) openForUpdate(ctx context.Context) error {
	m.reviewed = m.Record.Reviewed
	if err := m.aim(ctx); err != nil {
		return err
	}
	return m.open(ctx, false)
}

// ServesGoal reports whether the goal's generation serves, which it can although a later step has failed.
func (m *Machine) ServesGoal() bool { return m.seen.Fits && m.Record.Serving.Is(m.goal.Generation) }

// Removal asks for a fleet to be deleted.
type Removal struct {
	// WithComponents deletes an endpoint's inference components too, instead of refusing.
	WithComponents bool
	// Wanted says that another resource of this workspace is to take the name.
	Wanted bool
	LastApply
}

// Delete deletes a fleet, waits until it is gone, and sweeps what it leaves. It can be repeated.
// handedOver says that it has been left serving instead, for a create to take over.
func (m *Machine) Delete(ctx context.Context, how Removal) (handedOver bool, _ error) {
	m.goal.Operation, m.withComponents, m.anyHolder = Destroying, how.WithComponents, how.ByOthers
	m.Record.Unswept = true
	if how.Wanted {
		m.goal.Operation = HandingOver
	}
	if err := m.open(ctx, true); err != nil {
		return false, err
	}
	if err := m.findStrays(ctx, how.LastApply); err != nil {
		return false, err
	}
	if how.HasStages && m.status() != Foreign && m.status() != TakenOver {
		m.findLateAbort(ctx)
	}
	if m.Record.Phase == Idle && (!how.Wanted || m.status() < Busy || m.status() == Dead) {
		m.Record.Phase = Sweeping
	}
	if m.status() >= Busy {
		m.Record.Remember(catalog.IDs(append(m.Live.Deployed(), catalog.ConfigRef(m.Live.Pending))...)...)
	}
	err := m.run(ctx)
	return m.handedOver, err
}

// Redeploy is Update on demand, with no state: AWS's word is all there is.
func (m *Machine) Redeploy(ctx context.Context) error {
	if err := m.openForAction(ctx, "Nothing to redeploy"); err != nil {
		return err
	}
	r, ref := m.Record, m.subject.Ref
	switch {
	case r.Phase != Idle && !r.isRedeploy():
		return apierr.Problemf("Nothing was redeployed", "%s has an unfinished rollout. Finish that with an apply first.", ref)
	case r.Phase == Idle && m.status() != InService:
		return apierr.Problemf("Nothing was redeployed", "%s is %s. Try again once it is InService.", ref, m.Live.Status)
	}
	if err := m.aim(ctx); err != nil {
		return err
	}
	if err := m.run(ctx); err != nil {
		return err
	}
	notice.Progress(ctx, ref.String()+": new instances serve")
	if !m.checker.HasTests() {
		return nil
	}
	deployed, err := m.region.Lookup(ctx, catalog.ConfigRef(r.Serving.Config), catalog.ThisRun)
	if deployed != nil {
		mark := m.region.MarkOf(deployed)
		mark.Verified = true
		err = m.region.Remark(ctx, deployed.ARN, deployed.Tags, mark)
	}
	if err != nil {
		notice.Warn(ctx, "The next apply may run the smoke tests again", "The redeploy of %s has passed them, but that could not be "+
			"noted in the tags of its endpoint configuration: %s", ref, apierr.Explain(err))
	}
	return nil
}

// Reason returns the fleet's failure reason if this run knows all the secrets that it may quote.
func (m *Machine) Reason() (_ string, canMask bool) {
	return m.Live.Reason, m.Live.Reason == "" || !m.Record.SentSecrets || (m.sent && m.Live.Reason != m.unmaskable)
}
