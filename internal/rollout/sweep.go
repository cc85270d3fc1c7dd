package rollout

import (
	"context"
	"slices"
	"time"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/apierr"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/catalog"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/custody"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/object"
)

// This file holds the steps that delete what a fleet no longer needs.

func (m *Machine) deleteAlarms(ctx context.Context) (err error) {
	if m.status() == Foreign && m.Live.Busy() { // the name of the abort alarm is that one's now
		m.Record.Alarms = catalog.Without(m.Record.Alarms, []string{m.abortAlarmName()})
	}
	m.Record.Alarms, err = m.alarms.Delete(ctx, m.Record.Alarms)
	return err
}

// endHolds settles what the fleet goes on needing. A record in the tags has to say so before anything is collected.
func (m *Machine) endHolds(ctx context.Context) (save bool, _ error) {
	r := m.Record
	save = m.store.holdsRecord() && len(catalog.Without(r.generations(), r.Serving.Objects)) > 0
	if m.goal.Operation != Applying || m.goal.ByAction {
		return save, nil
	}
	if !m.goal.Failed {
		if err := m.settleServing(ctx); err != nil {
			return false, err
		}
	}
	hasLetGo := r.letGo(m.KeepReleases)
	return save || (hasLetGo && m.store.holdsRecord()), nil
}

// settleServing notes that what serves is the goal, and which objects it has.
func (m *Machine) settleServing(ctx context.Context) error {
	r := m.Record
	deployed, err := m.contentOf(ctx, r.Serving.Config, catalog.Recent)
	if err != nil {
		return err
	}
	r.change(func() {
		g := &r.Serving
		g.Asked, g.Essence = m.goal.Asked, m.goal.Essence
		if len(m.replacedIn(*g, deployed)) > 0 { // the next refresh deals with that
			return
		}
		if !deployed.Denied || g.Held.Hash == "" {
			g.Held = deployed.Edition()
		}
		if err = m.renewIDs(ctx, g, deployed); !deployed.Denied {
			isGone := func(id catalog.ID) bool { return !slices.Contains(deployed.Refs(), id.Ref) }
			g.Objects = withIDs(m.goal.Objects, slices.DeleteFunc(slices.Clone(g.Objects), isGone))
		}
	})
	return err
}

// leftovers are all that the record knows, but for what serves and the releases that are kept. A rollback by an action leaves none:
// the deployment sweeps for itself.
func (m *Machine) leftovers() custody.Leftovers {
	r := m.Record
	if r.RollingBack && m.goal.ByAction {
		return custody.Leftovers{}
	}
	l := custody.Leftovers{Objects: catalog.Union(r.Objects(), r.Made), Backups: m.oldBackups(r.Objects()), Deployment: m.subject.Deployment}
	if m.status() >= Busy {
		stay := catalog.Union(r.Serving.Objects, r.previousAtRest(m.KeepReleases).objects())
		l.Objects, l.Keep = catalog.Without(l.Objects, stay), catalog.Refs(stay)
		l.Backups = catalog.Without(l.Backups, m.oldBackups(r.Serving.Objects))
	}
	return l
}

func (m *Machine) sweep(ctx context.Context) error {
	r, l := m.Record, m.leftovers()
	if r.StandIn != "" { // also if the endpoint is on its name, where it would claim that the endpoint serves what it does not
		if err := m.region.DiscardMarked(ctx, catalog.ConfigRef(r.StandIn)); err != nil {
			return err
		}
	}
	if l.Deployment != "" && m.status() != Foreign { // the other children of a foreign one's name are its own
		found, err := m.region.FindChildren(ctx, l.Deployment, m.lastSweep())
		const loss = "models and configurations that a killed run of a deployment created may be left behind"
		if err != nil && !m.region.AWS.WarnIfDenied(ctx, err, loss) {
			return err
		}
		l.Objects = catalog.Union(l.Objects, catalog.IDs(catalog.Refs(found)...))
	}
	spared, err := m.region.Collect(ctx, l)
	if err != nil {
		return err
	}
	before := *r
	r.rest(m.KeepReleases, spared)
	r.Serving.ByHand = r.Serving.ByHand && m.goal.Failed // or the configuration asks for it now
	switch {
	case m.status() < Busy:
		err = m.store.dropOverflow(ctx)
	case !m.seen.Unclaimed: // or the record stays for the next create, until Claim
		closing := *r
		closing.RollingBack = before.RollingBack && m.goal.ByAction // should it stay in the tags, it still has seen no state
		if err = m.store.close(ctx, &closing); err == nil && !m.goal.Failed && !m.store.tags.Has(object.OwnerKey) {
			// Without a mark, each refresh would take it for a fleet that has lost its tags, and search for what a rollout has left.
			err = apierr.IgnoreDenied(m.store.set(ctx, m.markedIfRoom(m.store.tags, custody.Managed)))
		}
	case m.goal.Failed:
		err = m.store.overwrite(ctx, r)
	}
	if err != nil {
		*r = before
	}
	return err
}

// lastSweep is a time before the fleet's children were last looked for; zero if they never were.
func (m *Machine) lastSweep() time.Time {
	r := m.Record
	var created []int64
	for _, id := range catalog.Union(r.Fallback.Objects, r.Serving.Objects, r.Leftovers) {
		if id.Kind == apierr.EndpointConfig && id.Created != 0 {
			created = append(created, id.Created)
		}
	}
	if len(created) == 0 || m.seen.Unclaimed || r.Unswept {
		return time.Time{}
	}
	return time.UnixMilli(slices.Min(created))
}

// Retag applies a change of the resource's tags to the children and copies that serve, or are kept.
func (m *Machine) Retag(ctx context.Context, before, after object.Tags) error {
	m.knowMade()
	for _, ref := range catalog.Refs(catalog.Union(m.Record.Serving.Objects, m.Record.Previous.objects())) {
		if m.subject.Deployment == "" && !custody.IsCopy(ref) {
			continue
		}
		spec, err := m.region.Lookup(ctx, ref, catalog.ThisRun)
		if spec != nil {
			if mark := m.region.MarkOf(spec); mark.Role == custody.Scratch || (mark.Role == custody.Child && mark.Holder == m.subject.Name) {
				err = object.Retag(ctx, m.region.AWS, spec.ARN, mark.On(before), mark.On(after))
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}
