package rollout

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/apierr"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/catalog"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/custody"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/fleet"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/guardrail"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/notice"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/scaling"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/wait"
)

// This file holds the way back to the fallback, and putting right what a rollout has disturbed.

// contentAsItWas returns nil if a generation's content is lost. An object that has a backup is read from that.
func (m *Machine) contentAsItWas(ctx context.Context, g fleet.Generation) (*fleet.WayBack, error) {
	if !g.IsKnown() {
		return nil, nil
	}
	way := &fleet.WayBack{Backups: map[catalog.Ref]catalog.Ref{}}
	var err error
	way.Content, err = catalog.Gather(m.subject.Objects(g.Config), func(ref catalog.Ref) (*catalog.Spec, error) {
		id := g.IDOf(ref)
		now, readErr := m.region.Spec(ctx, ref, catalog.Fresh)
		successor := id
		if now != nil {
			successor = now.ID()
		}
		backup, err := m.backupOf(ctx, id, successor, g)
		switch {
		case err != nil, backup == nil && ref == catalog.ConfigRef(m.Record.StandIn):
			return nil, err
		case backup == nil:
			return now, readErr
		}
		way.Backups[ref] = backup.Ref()
		former := backup.Renamed(ref.Name)
		former.Created = time.UnixMilli(cmp.Or(id.Created, m.region.MarkOf(backup).Since))
		if successor != id && backup.ID().Created > successor.Created {
			former.Created = backup.Created // a backup is made before its original is replaced, so this one counts only by its content
		}
		return former, nil
	})
	if err != nil || !g.Held.Is(way.Edition()) {
		return nil, err
	}
	return way, nil
}

// backupOf returns nil if one of a generation's objects has none. successor has its name now. A role that may not read backups
// has made none.
func (m *Machine) backupOf(ctx context.Context, id, successor catalog.ID, g fleet.Generation) (*catalog.Spec, error) {
	isJustReplaced := id.Created != 0 && successor != id && time.Since(time.UnixMilli(successor.Created)) < wait.Visibility
	names := []catalog.Ref{custody.BackupOf(id)}
	if id.Created == 0 { // the record is an earlier release's, and no refresh has completed it
		m.region.MayBeAbsent(id.Ref)
		names = []catalog.Ref{m.region.old.BackupOf(id.Ref, m.subject.Ref, g.Config)}
		if now, _ := m.region.Lookup(ctx, id.Ref, catalog.Recent); now != nil {
			names = append(names, custody.BackupOf(catalog.ID{Ref: id.Ref, Created: m.region.MarkOf(now).Since}))
		}
	}
	for _, name := range names {
		if isJustReplaced && !m.region.IsNew([]catalog.Ref{id.Ref}) { // a read may not show an earlier run's backup yet
			m.region.ExpectPresent(name)
		} else {
			m.region.MayBeAbsent(name)
		}
		backup, err := m.region.Lookup(ctx, name, catalog.Fresh)
		if apierr.Is(err, apierr.Denied) {
			m.region.MayBeAbsent(name)
			backup, err = m.region.Lookup(ctx, name, catalog.Fresh)
		}
		if backup != nil || apierr.IgnoreDenied(err) != nil {
			return backup, err
		}
	}
	return nil, nil
}

// oldBackups names those that an earlier release may have made of some objects.
func (m *Machine) oldBackups(objects []catalog.ID) (names []catalog.Ref) {
	for _, g := range []fleet.Generation{m.Record.Fallback, m.Record.Serving, m.Record.Target} {
		for _, id := range g.Objects {
			if id.Created == 0 && m.subject.Deployment == "" && !custody.IsCopy(id.Ref) && slices.Contains(objects, id) {
				names = append(names, m.region.old.BackupOf(id.Ref, m.subject.Ref, g.Config))
			}
		}
	}
	return names
}

// renewIDs has a generation name the objects that hold its content now, unless a backup holds the very one that it started from.
func (m *Machine) renewIDs(ctx context.Context, g *fleet.Generation, now catalog.Content) error {
	if !g.Held.Is(now.Edition()) {
		return nil
	}
	for _, id := range catalog.Without(now.IDs(), g.Objects) {
		var backup *catalog.Spec
		var err error
		if known := g.IDOf(id.Ref); m.subject.Deployment == "" && (known.Created != 0 || id.Created > m.Live.Started().UnixMilli()) {
			backup, err = m.backupOf(ctx, known, id, *g)
		}
		if err != nil {
			return err
		}
		if backup == nil {
			g.Objects = withIDs(g.Objects, []catalog.ID{id})
		}
	}
	return nil
}

// planRevert keeps trying for a moment, because a bad model is serving.
func (m *Machine) planRevert(ctx context.Context) error {
	m.seen.WayBack, m.seen.ScalingInTheWay, m.remedied = false, false, map[Step]bool{}
	m.bytes.Digests = m.Record.Fallback.Digests
	m.checker.CompareWithNothing()
	return wait.Retry(ctx, wait.Visibility/6, func(error) bool { return true }, func() error {
		way, err := m.contentAsItWas(ctx, m.Record.Fallback)
		if way == nil {
			return err
		}
		update, err := m.fleet.Revert(ctx, m.state(), *way)
		if update != nil {
			m.update, m.backedUp = *update, way.Backups
			m.seen.WayBack, m.seen.NeedsCopies = true, len(way.Backups)+len(update.Orders) > 0
			m.fallback = m.namedFallback(*way)
		}
		return err
	})
}

func (m *Machine) namedFallback(way fleet.WayBack) string {
	if len(way.Backups) > 0 {
		return "a copy of " + m.named(m.Record.Fallback.Source, previousModel) + " as it was before the edit"
	}
	return m.named(m.Record.Fallback.Config, previousModel)
}

// goBackByTag answers a refusal of the way back. If that was by digest, the tags are the best that is left.
func (m *Machine) goBackByTag(ctx context.Context, refusal error) error {
	if len(m.Record.Fallback.Digests) == 0 || !apierr.Is(refusal, apierr.Invalid, apierr.Propagation, apierr.Denied, apierr.Quota) {
		return refusal
	}
	notice.Warn(ctx, "The way back is by tag", "The image digests that had served could not be deployed, so %s goes back by the images' "+
		"tags. If a tag has moved since, that is another image: check which one serves.\n\nReason: %s",
		m.subject.Ref, apierr.Explain(refusal))
	m.Record.Fallback.Digests = nil
	return m.planRevert(ctx)
}

func (m *Machine) noteOrders(context.Context) (save bool, _ error) {
	m.Record.Remember(m.updateObjects()...)
	return true, nil
}

// reassemble has the fallback deployed from other objects, which hold the same.
func (m *Machine) reassemble(ctx context.Context) error {
	// A passing denial must not cost the digests.
	if err := wait.Retry(ctx, wait.SecondLook, wait.On(apierr.Denied), func() error { return m.put(ctx, m.update.Orders) }); err != nil {
		return m.goBackByTag(ctx, err)
	}
	content, err := m.region.Content(ctx, m.subject.Objects(m.update.Config), catalog.Recent)
	if err != nil {
		return err
	}
	r := m.Record
	r.change(func() {
		isReplaced := func(id catalog.ID) bool { return custody.IsCopy(id.Ref) || m.backedUp[id.Ref].Name != "" }
		r.Fallback.Config, r.Fallback.Held = m.update.Config, content.Edition()
		r.Fallback.Objects = withIDs(slices.DeleteFunc(slices.Clone(r.Fallback.Objects), isReplaced), content.IDs())
	})
	m.seen.NeedsCopies = false
	return nil
}

func (m *Machine) noteRevert(context.Context) (save bool, _ error) {
	r, shown := m.Record, fleet.Shown(m.Live)
	m.noteSending()
	r.Started, r.Retreating = m.Live.Modified, true
	r.Serving.Shown, r.Target.Shown, r.Fallback.Shown = shown, shown, ""
	return true, nil
}

func (m *Machine) revert(ctx context.Context) error {
	m.seen.Fits = false
	sent, err := m.send(ctx, m.update.Send(guardrail.Stages{}, nil))
	if !sent && m.Live.Component != nil && apierr.Is(err, apierr.Invalid) { // its own containers are not copied
		return m.goBackByTag(ctx, err)
	}
	if !sent {
		return err
	}
	if m.seen.WayBack = false; !m.arrived {
		return fmt.Errorf("it is %s on %s. %s", m.Live.Status, m.serving("the new model"), m.region.Secrets.Hide(m.Live.Reason))
	}
	if !m.goal.Failed {
		m.chronicle()
		m.startOver()
	}
	return nil
}

func (m *Machine) restore(ctx context.Context) error {
	r := m.Record
	if r.Retreating && r.Serving.Config == r.Fallback.Config && len(r.Capacity) > 0 {
		if err := m.regainCapacity(ctx); err != nil {
			return err
		}
	}
	r.Retreating = false
	if r.Weights != nil {
		if err := m.resizeTo(ctx, m.Live.Capacities().WithWeights(r.Weights)); err != nil {
			return err
		}
	}
	r.Weights = nil
	saved := scaling.Restoration{Endpoint: m.Live, Declared: r.Serving.Declared, Saved: r.Scaling, Insist: m.PreserveScaling}
	if err := m.region.Scaling.Restore(ctx, saved); err != nil {
		return err
	}
	r.Scaling = nil
	return m.await(ctx, nil) // registering pulls the count into range, which keeps the endpoint busy
}

// regainCapacity does not insist on what SageMaker refuses: that would keep the autoscaling from coming back.
func (m *Machine) regainCapacity(ctx context.Context) error {
	err := m.resizeTo(ctx, m.Record.Capacity)
	if err == nil || m.Live == nil || ctx.Err() != nil || !isSettled(Restore, err) {
		return err
	}
	notice.Warn(ctx, "Counts or weights were not restored",
		"%s serves its previous model again, but not with the counts or weights that it had. Check that it has enough capacity."+
			"\n\nReason: %s", m.subject.Ref, apierr.Explain(err))
	return nil
}

// resizeTo goes to some capacities at once.
func (m *Machine) resizeTo(ctx context.Context, capacities catalog.Capacities) error {
	resize, err := m.fleet.Resize(ctx, m.state(), capacities, guardrail.Policy{})
	if err != nil {
		return err
	}
	return m.resizeBy(ctx, resize)
}
