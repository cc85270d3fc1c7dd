package custody

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/sagemaker/types"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/apierr"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/catalog"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/object"
)

// Need is who needs an object.
type Need struct {
	// Users run on it. Rollouts have an unfinished rollout that is for it, or may go back to it.
	Users, Rollouts []catalog.Ref
	// Denied is the refusal of a read that might have shown more.
	Denied error
}

// needUnknown is the consequence of Denied.
const needUnknown = "it cannot tell whether a model or configuration is still in use, and keeps it"

// Any reports whether the object is needed. What cannot be read counts as needed.
func (n Need) Any() bool { return len(n.Users)+len(n.Rollouts) > 0 || n.Denied != nil }

// String continues a sentence about the object.
func (n Need) String() string {
	switch {
	case len(n.Users) > 0:
		return "it is used by " + catalog.List(n.Users)
	case len(n.Rollouts) > 0:
		return "the rollout that replaces it is unfinished on " + catalog.List(n.Rollouts)
	}
	return "without " + apierr.Classify(n.Denied).Action + " the provider cannot tell whether it is in use"
}

// uses is what one fleet needs.
type uses struct {
	fleet catalog.Ref
	// names are what AWS shows it to run on, and holds what its record says.
	names []catalog.Ref
	holds []catalog.ID
	// started is when its instances did, or zero. modified is as of the read.
	started, modified time.Time
	readAt            time.Time
	// hasHolds says that its record has been read.
	hasHolds bool
	// exact says that this run has worked on the fleet, so that holds is all there is. active says that it still does.
	exact, active bool
	denied        error
}

// Hold says all that a fleet needs, while this run works on it.
func (g *Gate) Hold(fleet catalog.Ref, needs []catalog.ID) {
	g.rewriteUses(fleet, func(u *uses) { *u = uses{holds: needs, hasHolds: true, exact: true, active: true} })
}

// EndHold says that this run is done with a fleet. The last Hold counts until the fleet is modified after the given time.
func (g *Gate) EndHold(fleet catalog.Ref, modified time.Time) {
	g.rewriteUses(fleet, func(u *uses) {
		if u.active {
			u.active, u.modified = false, modified
		}
	})
}

func (g *Gate) rewriteUses(fleet catalog.Ref, edit func(*uses)) {
	g.usesMu.Lock()
	defer g.usesMu.Unlock()
	u := g.uses.Get(fleet.Folded())
	edit(&u)
	u.fleet = fleet
	g.uses.Store(fleet.Folded(), u)
}

// question asks who needs an object.
type question struct {
	ref catalog.Ref
	// since is the earliest time at which a fleet can have been pointed at its name.
	since time.Time
	// original is set for a backup whose original has been replaced. backups are all that were made under that name.
	original catalog.Ref
	backup   *catalog.Spec
	backups  []*catalog.Spec
	// isSpare is set for a backup whose original is still there.
	isSpare bool
	// asked is when. A fleet that has been read since need not be read again.
	asked time.Time
}

func (q question) isHeldBy(u uses) bool {
	return slices.ContainsFunc(u.holds, func(id catalog.ID) bool {
		mayBeItsBackup := !q.isSpare && id.Kind == q.ref.Kind && strings.Contains(q.ref.Name, "-tfk")
		return id.Folded() == q.ref.Folded() || (mayBeItsBackup && BackupOf(id) == q.ref)
	})
}

func (q question) isUsedBy(u uses) bool {
	return slices.ContainsFunc(u.names, func(name catalog.Ref) bool {
		return name.Folded() == q.ref.Folded() || (name.Folded() == q.original.Folded() && isRunFrom(u.started, q.backup, q.backups))
	})
}

func (g *Gate) questionOf(spec *catalog.Spec) question {
	if since := g.MarkOf(spec).Since; since != 0 {
		return question{ref: spec.Ref(), since: time.UnixMilli(since)}
	}
	return question{ref: spec.Ref(), since: spec.Created}
}

// Needs finds who needs an object that was read with its tags, as things stand at asOf or later.
func (g *Gate) Needs(ctx context.Context, spec *catalog.Spec, asOf time.Time) (Need, error) {
	q, mark := g.questionOf(spec), g.MarkOf(spec)
	q.asked = time.Now()
	if original := (catalog.Ref{Kind: q.ref.Kind, Name: mark.CopyOf}); mark.CopyOf != "" && mark.Since != 0 {
		now, err := g.Peek(ctx, original, catalog.Recent)
		if apierr.IgnoreDenied(err) != nil {
			return Need{}, err
		}
		if q.isSpare = now != nil && now.ID().Created == mark.Since; !q.isSpare {
			q.original, q.backup = original, spec
			q.backups, _ = g.findBackups(ctx, original, nil) // without the others, it counts as the first
		}
	}
	// An earlier scan is enough to keep it, but not to delete it.
	need, err := g.answer(ctx, q, time.Time{})
	if err != nil || need.Any() {
		return need, err
	}
	return g.answer(ctx, q, asOf)
}

// answer reads fleets again until one is sure to need the object, since the others make no difference.
func (g *Gate) answer(ctx context.Context, q question, asOf time.Time) (need Need, err error) {
	need.Denied, err = g.scanFor(ctx, q, asOf)
	if err != nil {
		return need, err
	}
	var fleets []catalog.Ref
	isSure := false
	for _, u := range g.uses.All {
		if q.isUsedBy(u) || q.isHeldBy(u) {
			fleets, isSure = append(fleets, u.fleet), isSure || u.exact
		} else if u.denied != nil && !u.modified.Before(q.since) {
			need.Denied = u.denied
		}
	}
	slices.SortFunc(fleets, func(a, b catalog.Ref) int { return cmp.Compare(a.String(), b.String()) })
	for _, fleet := range fleets {
		if !isSure && !g.uses.Get(fleet.Folded()).readAt.After(q.asked) {
			if err := g.reread(ctx, fleet, q); err != nil {
				return need, err
			}
		}
		switch u := g.uses.Get(fleet.Folded()); {
		case q.isUsedBy(u), u.exact && q.isHeldBy(u):
			need.Users, isSure = append(need.Users, fleet), true
		case q.isHeldBy(u):
			need.Rollouts, isSure = append(need.Rollouts, fleet), true
		}
	}
	return need, nil
}

func (g *Gate) reread(ctx context.Context, fleet catalog.Ref, q question) error {
	known := g.uses.Get(fleet.Folded())
	live, err := g.Find(ctx, fleet, known.modified)
	if live != nil && live.Status == catalog.InService && live.Modified.Equal(known.modified) && q.isUsedBy(known) {
		return nil // it runs what it did
	}
	return g.noteUses(ctx, fleet, known.modified, live, err, true)
}

// noteUses records what a read of a fleet, or its failure, says that the fleet needs.
func (g *Gate) noteUses(ctx context.Context, fleet catalog.Ref, modified time.Time, live *catalog.Live, err error, withHolds bool) error {
	before := g.uses.Get(fleet.Folded())
	u := uses{modified: modified, hasHolds: withHolds, readAt: time.Now()}
	if live != nil && !live.IsDead() {
		u.started, u.modified = live.Started(), live.Modified
		var isWhole bool
		u.names, isWhole, err = g.namesIn(ctx, live)
		if !isWhole {
			u.names = catalog.Union(u.names, before.names)
		}
		if err == nil && withHolds {
			u.holds, err = g.holdsOf(ctx, live)
		}
	}
	if apierr.Is(err, apierr.Denied) { // a fleet that may not be read goes on needing what it did
		u.names, u.holds, u.denied, err = catalog.Union(u.names, before.names), before.holds, err, nil
	}
	if err == nil {
		g.rewriteUses(fleet, func(now *uses) {
			if !now.active && !now.modified.After(u.modified) {
				*now = u
			}
		})
	}
	return err
}

func (g *Gate) holdsOf(ctx context.Context, live *catalog.Live) ([]catalog.ID, error) {
	tags, err := object.ListTags(ctx, g.AWS, live.ARN)
	if apierr.Is(err, apierr.Invalid, apierr.NotFound) { // it has just gone
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	return g.HoldsOf(ctx, live, tags)
}

// namesIn follows a read of a fleet to its models. That is not the whole if AWS may be showing only the new, while the old still serves.
func (g *Gate) namesIn(ctx context.Context, live *catalog.Live) (names []catalog.Ref, isWhole bool, _ error) {
	isWhole = !live.Busy() && live.Status != string(types.EndpointStatusUpdateRollbackFailed)
	names = catalog.Union(live.Deployed(), []catalog.Ref{catalog.ConfigRef(live.Pending)})
	if live.Component != nil {
		return names, isWhole, nil
	}
	for _, ref := range slices.Clone(names) {
		config, err := g.Spec(ctx, ref, catalog.Recent)
		if apierr.IgnoreMissing(err, ref.Kind) != nil {
			return names, false, err
		}
		if config == nil || config.HostsComponents() {
			g.scans.components.needed.Store(true)
		}
		if config != nil {
			names = catalog.Union(names, config.Models())
		}
		if ref.Name == live.Config && (config == nil || (!live.Started().IsZero() && config.Created.After(live.Started()))) {
			former, err := g.formerModels(ctx, ref, live.Started())
			if names, isWhole = catalog.Union(names, former), false; err != nil {
				return names, false, err
			}
		}
	}
	return names, isWhole, nil
}

// formerModels finds the models of instances whose configuration has been replaced since they started, in its backups.
func (g *Gate) formerModels(ctx context.Context, config catalog.Ref, started time.Time) (models []catalog.Ref, _ error) {
	backups, err := g.findBackups(ctx, config, nil)
	for _, backup := range backups {
		if isRunFrom(started, backup, backups) {
			models = catalog.Union(models, backup.Models())
		}
	}
	return models, err
}

// isRunFrom reports whether a backup holds what instances were started from: it is the first that was made under the name since.
// If it is not known when they started, any may.
func isRunFrom(started time.Time, backup *catalog.Spec, all []*catalog.Spec) bool {
	isBetween := func(other *catalog.Spec) bool {
		return other.Created.After(started) && other.Created.Before(backup.Created)
	}
	return started.IsZero() || (backup.Created.After(started) && !slices.ContainsFunc(all, isBetween))
}
