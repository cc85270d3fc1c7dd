package rollout

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/apierr"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/catalog"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/object"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/wait"
)

// Launch creates a fleet and brings it to the goal. If inState is set, something
// exists that state must keep, also with an error.
func (m *Machine) Launch(ctx context.Context) (inState bool, err error) {
	m.launching = true
	err = m.aim(ctx)
	if err == nil {
		err = m.claimName(ctx)
	}
	if err != nil {
		return false, err
	}
	r := m.Record
	served := r.Serving.Verified || r.Fallback.Verified
	err = m.run(ctx)
	switch {
	case err != nil && served:
		// In state it would be tainted, and the next apply would delete what is still serving.
		return false, fmt.Errorf("%w\n\nThe next apply takes up %s again: it is not in state at the moment", err, m.ref)
	case object.IsTaken(err):
		return false, errors.Join(err, m.Catalog.Sweep(ctx, catalog.Sweep{Candidates: r.Target.Objects, Deployment: m.fleet.parent()}))
	}
	return m.Live != nil || (m.fleet.parent() != "" && r.Target.Source != ""), err
}

// claimName makes sure that the name is free, or takes up the fleet that this workspace has left outside state.
func (m *Machine) claimName(ctx context.Context) error {
	r := m.Record
	*r = Record{Phase: Idle, Unclaimed: true}
	if err := m.read(ctx, time.Time{}); err != nil || m.Live == nil {
		return err
	}
	if m.Live.Status != catalog.Deleting && !m.isUnclaimed(m.goal.Generation) {
		return &object.ExistsError{Subject: m.ref.Kind, Name: m.ref.Name}
	}
	r.Created = m.Live.Created
	if m.Live.Status == catalog.Creating {
		if err := m.await(ctx, nil); err != nil {
			return err
		}
	}
	if m.status() != Dead && m.fleet.resumes() {
		*r = *m.store.record
		r.Created = m.Live.Created
		if err := m.catchUp(ctx, false); err != nil {
			return err
		}
		return m.store.retag(ctx, m.request.Tags)
	}
	if tagged := m.store.record; tagged != nil && m.isUnclaimed(m.goal.Generation) {
		r.Candidate, r.Alarms = tagged.Candidate, tagged.Alarms
	}
	if err := m.delete(ctx, Removal{}); err != nil {
		return err
	}
	var trail []catalog.Ref
	if tagged := m.store.record; tagged != nil && m.isUnclaimed(m.goal.Generation) {
		trail = tagged.Objects()
	}
	*r = Record{Phase: Idle, Unclaimed: true, Trail: trail}
	m.Live, m.orphan, m.store = nil, false, store{Catalog: m.Catalog}
	return nil
}

// createOnce makes a create call that matches recognises the outcome of, should its reply be lost.
func (m *Machine) createOnce(
	ctx context.Context, needs apierr.Subject, call func(context.Context) error, matches func(*catalog.Live) bool,
) error {
	return object.Create(ctx, object.Creation{
		Subject: m.ref.Kind, Name: m.ref.Name, Needs: needs, Call: call,
		Matches: func(ctx context.Context) (bool, error) {
			live, err := m.Catalog.Describe(ctx, m.ref)
			if err != nil {
				return false, err
			}
			tags, err := object.ListTags(ctx, m.Catalog.AWS, live.ARN)
			differing, _ := tags.Changes(m.store.tags)
			return err == nil && matches(live) && len(differing) == 0 && tags.Are(m.store.tags), err
		},
	})
}

// Removal asks for a fleet to be deleted.
type Removal struct {
	// WithComponents deletes an endpoint's inference components too, instead of refusing.
	WithComponents bool
	// Wanted says that another resource of this workspace is to take the name, and Taken that it has.
	Wanted, Taken bool
}

// Remove deletes a fleet, waits until it is gone, and sweeps what it leaves. It can be repeated.
func (m *Machine) Remove(ctx context.Context, how Removal) error {
	r := m.Record
	m.Catalog.ExpectModified(m.ref, r.Created)
	if err := m.read(ctx, cmp.Or(r.Created, time.Now())); err != nil {
		return err
	}
	status := m.status()
	if status != Absent && status != Foreign {
		r.merge(m.store.record)
		r.Created = m.Live.Created
		r.Remember(append(m.fleet.objects(m.fleet.deployed()), catalog.ConfigRef(m.Live.Pending))...)
		switch {
		case how.Taken:
			return nil
		case how.Wanted && status != Dead:
			return m.handOver(ctx)
		}
		r.Serving.Config = cmp.Or(r.Serving.Config, m.fleet.deployed()) // one that is tainted may come with no record
		if err := m.noteKeepsakes(ctx); err != nil {
			return err
		}
		if err := m.delete(ctx, how); err != nil {
			return err
		}
	} else if err := m.clearStrays(ctx); err != nil {
		return err
	}
	sweep, err := m.fleet.leavings(ctx, false)
	if err != nil {
		return err
	}
	if status == Foreign {
		sweep.Candidates = r.Objects() // the other children of that name are its successor's
	}
	return m.Catalog.Sweep(ctx, sweep)
}

// handOver leaves a fleet serving, for a create of this workspace to take up.
func (m *Machine) handOver(ctx context.Context) error {
	r := m.Record
	r.Seq++
	r.Owner, r.Unclaimed, m.HandedOver = m.Catalog.Workspace, true, true
	err := m.catchUp(ctx, true)
	if err == nil {
		err = m.store.save(ctx, r, nil)
	}
	if err != nil {
		return apierr.Problemf(m.title()+" was kept", "%s is to be deleted here and created under another address. "+
			"Add a moved block, since it could not be marked for that one to take: %w", m.ref, err)
	}
	return nil
}

func (m *Machine) clearStrays(ctx context.Context) error {
	if err := m.findStrays(ctx); err != nil {
		return err
	}
	return m.clearProof(ctx)
}

// clearProof deletes the candidate and the alarms of a rollout that is never going to be finished.
func (m *Machine) clearProof(ctx context.Context) error {
	if m.Record.Candidate {
		if err := m.dismiss(ctx); err != nil {
			return err
		}
	}
	return m.dropAlarms(ctx, m.Record.Alarms)
}

func (m *Machine) delete(ctx context.Context, how Removal) error {
	if m.Record.Candidate { // it goes first, since the fleet may refuse to
		if err := m.dismiss(ctx); err != nil {
			return err
		}
	}
	watch := catalog.Watch{Ref: m.ref, Created: m.Record.Created, Done: append([]string{wait.Gone, catalog.Deleting}, catalog.Resting...)}
	err := wait.Retry(ctx, 0, wait.On(apierr.Busy), func() error {
		live, err := m.Catalog.Await(ctx, watch)
		if live == nil && err == nil { // one read does not prove that a young fleet is gone
			live, err = m.Catalog.Find(ctx, m.ref, watch.Created)
		}
		if err != nil || live == nil || live.Status == catalog.Deleting || live.Created.After(watch.Created) {
			return err
		}
		return apierr.IgnoreMissing(m.fleet.delete(ctx, how), m.ref.Kind)
	})
	if err == nil {
		err = m.awaitGone(ctx)
	}
	if _, stopped := errors.AsType[*wait.StoppedError](err); stopped {
		return apierr.Problemf(m.title()+" deletion is unfinished", "%w.\n\nIt stays in state. Run the same command again.%s",
			err, timeoutAdvice(err, "delete"))
	}
	if err != nil {
		return err
	}
	return errors.Join(m.dropAlarms(ctx, m.Record.Alarms), m.store.dropAnnex(ctx))
}

func (m *Machine) awaitGone(ctx context.Context) error {
	deleting := false
	_, err := m.Catalog.Await(ctx, catalog.Watch{
		Ref: m.ref, Created: m.Record.Created, Done: []string{wait.Gone}, Failed: []string{catalog.Failed},
		Status: func(live *catalog.Live) string {
			deleting = deleting || live.Status == catalog.Deleting
			if live.Status == catalog.Failed && !deleting {
				return "about to be deleted" // it was Failed before
			}
			return live.Status
		},
	})
	return err
}
