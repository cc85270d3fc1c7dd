package custody

import (
	"context"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/apierr"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/catalog"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/wait"
)

// No call lists the users of an object, and describing every fleet would cost as much as the account is large.
// But only a fleet that was modified after an object got its name can have been pointed at it.

const (
	scanWorkers = 8
	// newestFleets are read however long ago they were modified. That finds the
	// users of a name that was deleted and made again, where no mark says so.
	newestFleets = 25
	// listLag is how late a change may show in a list.
	listLag = 10 * time.Second
)

// scan is how far the fleets of one kind have been read.
type scan struct {
	turn  wait.Turn
	began time.Time // by this machine's clock
	// All that was modified from this time on has been read, the last of it at newest.
	from, newest time.Time
	// needed is set for components once there is a sign of any.
	needed atomic.Bool
}

// justBefore leaves a second to spare, which is as fine as AWS's filters may be.
func justBefore(t time.Time) *time.Time { return new(t.Add(-time.Second)) }

// scanFor reads every fleet that may need an object. denied is the refusal of a list.
func (g *Gate) scanFor(ctx context.Context, q question, asOf time.Time) (denied, err error) {
	err = g.extend(ctx, &g.scans.endpoints, apierr.Endpoint, q.since, asOf)
	if components := &g.scans.components; err == nil && q.ref.Kind == apierr.Model {
		if !components.needed.Load() {
			asOf = asOf.Add(-catalog.Recent) // a first one is no reason to ask before each deletion
		}
		if err = g.extend(ctx, components, apierr.Component, q.since, asOf); !components.needed.Load() {
			err = apierr.IgnoreDenied(err)
		}
	}
	if apierr.Is(err, apierr.Denied) {
		return err, nil
	}
	return nil, err
}

// extend reads what the last scan did not reach back to, and what has changed since if that was before asOf.
func (g *Gate) extend(ctx context.Context, s *scan, kind apierr.Subject, from, asOf time.Time) error {
	defer s.turn.Take()()
	began, first := s.began, s.began.IsZero()
	var missing []catalog.Filter
	if first {
		missing, began = []catalog.Filter{{Most: newestFleets}, {ModifiedAfter: justBefore(from)}}, time.Now()
	} else if !s.began.After(asOf) {
		missing, began = []catalog.Filter{{ModifiedAfter: justBefore(latest(s.from, s.newest.Add(-listLag)))}}, time.Now()
	}
	switch {
	case first:
	case from.Before(s.from):
		missing = append(missing, catalog.Filter{ModifiedAfter: justBefore(from), ModifiedBefore: new(s.from)})
	default:
		from = s.from
	}
	listed := map[catalog.Ref]time.Time{}
	for _, filter := range missing {
		if err := g.list(ctx, s, kind, filter, listed); err != nil {
			return err
		}
		if len(listed) < filter.Most { // those are all that the account has
			break
		}
	}
	if err := g.readListed(ctx, listed, from); err != nil {
		return err
	}
	s.began, s.from = began, from
	for _, modified := range listed {
		s.newest = latest(s.newest, modified)
	}
	return nil
}

// list takes a service that cannot list components, as moto cannot, to have none, unless there is a sign of one.
func (g *Gate) list(ctx context.Context, s *scan, kind apierr.Subject, filter catalog.Filter, into map[catalog.Ref]time.Time) error {
	collect := func(attempts int) error {
		filter.Attempts = attempts
		for entry, err := range g.List(ctx, kind, filter) {
			if err != nil {
				return err
			}
			into[entry.Ref] = entry.Modified
			s.needed.Store(true)
		}
		return nil
	}
	if kind == apierr.Component && !s.needed.Load() {
		if err := collect(4); apierr.IsGarbled(err) {
			return nil
		} else if !apierr.Is(err, apierr.Transient, apierr.Throttled, apierr.Other) {
			return err
		}
	}
	return collect(0)
}

// readListed leaves out the record of a fleet that was last modified before from: it has begun no update since.
func (g *Gate) readListed(ctx context.Context, listed map[catalog.Ref]time.Time, from time.Time) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(scanWorkers)
	for fleet, modified := range listed {
		withHolds := !modified.Before(*justBefore(from))
		if u, ok := g.uses.Load(fleet.Folded()); ok && (u.active || (!u.modified.Before(modified) && (u.hasHolds || !withHolds))) {
			continue
		}
		group.Go(func() error {
			live, err := g.Since(ctx, fleet, modified)
			return g.noteUses(ctx, fleet, modified, live, err, withHolds)
		})
	}
	return group.Wait()
}

func latest(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}
