package custody

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/apierr"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/catalog"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/notice"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/wait"
)

// Disposal is the destroy of a model or configuration.
type Disposal struct {
	Ref catalog.Ref
	Instance
	// Force deletes it although it is needed.
	Force bool
	// Replaced says that this run creates a successor, to which the users are going to move.
	Replaced bool
	// HasFixedName says that it may have backups. Backups are those that state knows.
	HasFixedName bool
	Backups      []catalog.Ref
}

// Release deletes an instance's object, unless something needs it. Then it is retired, for whoever moves or deletes
// the last user to collect: Terraform may destroy it before the endpoint has moved, and a provider cannot reorder that.
func (g *Gate) Release(ctx context.Context, d Disposal) error {
	start := time.Now()
	spec, verdict, err := g.release(ctx, d, start)
	if err != nil {
		return err
	}
	var rest []catalog.ID
	if verdict == Delete { // a fleet that has left a model has collected it already
		rest = catalog.IDs(slices.DeleteFunc(spec.Models(), g.movedOff.Get)...)
	}
	if d.HasFixedName && verdict != Leave {
		d.Backups = catalog.Union(d.Backups, []catalog.Ref{g.knowBackup(BackupOf(spec.ID()), spec.ID())})
	}
	for _, backup := range d.Backups {
		g.knowBackup(backup, catalog.ID{Ref: d.Ref, Created: 1}) // state does not say when its original was created
	}
	if verdict != Leave && g.MarkOf(spec).Since != 0 { // a killed run may have made more than state knows
		if d.Backups, err = g.withBackupsOf(ctx, d.Ref, d.Backups); err != nil {
			return err
		}
	}
	_, err = g.collect(ctx, Leftovers{Objects: rest, Backups: d.Backups, Quiet: verdict == Retire}, start)
	return err
}

func (g *Gate) release(ctx context.Context, d Disposal, start time.Time) (*catalog.Spec, Verdict, error) {
	defer g.lock(d.Ref)()
	spec, err := g.Lookup(ctx, d.Ref, catalog.Recent)
	if spec == nil {
		return nil, Leave, err
	}
	mark := g.MarkOf(spec)
	facts := Facts{Exists: true, Role: mark.Role, Whose: g.Whose(d.Holder, mark, d.IsBefore(spec.Created))}
	var need Need
	if Judge(Release, facts) == Delete && !d.Force {
		need, err = g.Needs(ctx, spec, start)
		facts.Needed = need.Any()
	}
	verdict := Judge(Release, facts)
	switch {
	case err != nil:
	case verdict == Delete:
		err = g.delete(ctx, d.Ref)
	case verdict == Retire:
		err = g.retire(ctx, spec, mark)
		if err == nil && (g.movedOff.Get(d.Ref) || need.Denied != nil || (!d.Replaced && !g.hasSuccessor(ctx, d.Ref.Kind))) {
			g.warnOfKept(ctx, d.Ref, need)
		}
	}
	return spec, verdict, err
}

const unmarked = "a model or configuration that is destroyed while in use cannot be tagged for later deletion, and is left behind " +
	"unless this same run gets to delete it"

func (g *Gate) retire(ctx context.Context, spec *catalog.Spec, mark Mark) error {
	mark.Role, mark.Workspace = Retired, g.Workspace
	err := g.Remark(ctx, spec.ARN, spec.Tags, mark)
	if !g.AWS.WarnIfDenied(ctx, err, unmarked) {
		return err
	}
	g.known.Store(spec.ID(), mark)
	return nil
}

// hasSuccessor reports whether this run creates an object of a kind. Terraform begins that along with the deletion.
func (g *Gate) hasSuccessor(ctx context.Context, kind apierr.Subject) bool {
	errNone := errors.New("none yet")
	return nil == wait.Retry(ctx, wait.SecondLook, func(error) bool { return true }, func() error {
		if !g.ExpectsNew(kind) {
			return errNone
		}
		return nil
	})
}

func (g *Gate) warnOfKept(ctx context.Context, ref catalog.Ref, need Need) {
	g.AWS.WarnIfDenied(ctx, need.Denied, needUnknown)
	notice.Warn(ctx, "Kept "+ref.String(), "It is no longer needed here, but %s. The provider deletes it once it has updated or deleted "+
		"the last endpoint or component that uses it. If this provider does not manage that one, delete it by hand afterwards.", need)
}

// Leftovers are what may be collected.
type Leftovers struct {
	// Objects go if they are discarded and not needed. So do the models that they name, and the backups of those that have been replaced.
	Objects []catalog.ID
	// Backups are more of those. They are Scratch whatever their tags say, and may well not exist.
	Backups []catalog.Ref
	// Keep stay in any case.
	Keep []catalog.Ref
	// Deployment, if set, counts its children as discarded.
	Deployment string
	// Quiet draws no warning for what is kept.
	Quiet bool

	// fresh are the Backups of objects that have only just been replaced. A read may not show them yet.
	fresh []catalog.Ref
}

// Collect deletes leftovers. It returns those that it would have deleted if nothing needed them, or if the role allowed it.
func (g *Gate) Collect(ctx context.Context, l Leftovers) (kept []catalog.Ref, _ error) {
	return g.collect(ctx, l, time.Now())
}

func (g *Gate) collect(ctx context.Context, l Leftovers, start time.Time) (kept []catalog.Ref, _ error) {
	// Configurations go first, because they lead to more models.
	for _, kind := range []apierr.Subject{apierr.EndpointConfig, apierr.Model} {
		refs, err := g.expand(ctx, &l, kind, catalog.Recent)
		if err != nil {
			return kept, err
		}
		for _, ref := range refs {
			spec, isKept, err := g.collectOne(ctx, ref, l, start)
			if err != nil && !g.AWS.WarnIfDenied(ctx, err, "models and configurations that are no longer used are left behind") {
				return kept, err
			}
			if isKept || err != nil {
				kept = append(kept, ref)
			}
			if spec != nil {
				l.Objects = catalog.Union(l.Objects, catalog.IDs(spec.Models()...))
			}
		}
	}
	return kept, nil
}

// expand adds the backups of the objects of a kind, and returns all of that kind which may go.
func (g *Gate) expand(ctx context.Context, l *Leftovers, kind apierr.Subject, maxAge time.Duration) ([]catalog.Ref, error) {
	for _, id := range l.Objects {
		if id.Kind != kind || id.Created == 0 {
			continue
		}
		now, err := g.Spec(ctx, id.Ref, maxAge)
		if apierr.IgnoreDenied(apierr.IgnoreMissing(err, kind)) != nil {
			return nil, err
		}
		if now == nil { // a run that was killed in mid-replacement may have backed up a later one of the name
			if l.Backups, err = g.withBackupsOf(ctx, id.Ref, l.Backups); err != nil {
				return nil, err
			}
		}
		if now == nil || now.ID() != id {
			l.Backups = catalog.Union(l.Backups, []catalog.Ref{g.knowBackup(BackupOf(id), id)})
		}
		if now != nil && now.ID() != id && time.Since(now.Created) < wait.Visibility {
			l.fresh = append(l.fresh, BackupOf(id))
		}
	}
	refs := catalog.Without(catalog.Union(catalog.Refs(l.Objects), l.Backups), l.Keep)
	return slices.DeleteFunc(refs, func(ref catalog.Ref) bool { return ref.Kind != kind }), nil
}

func (g *Gate) collectOne(ctx context.Context, ref catalog.Ref, l Leftovers, start time.Time) (_ *catalog.Spec, isKept bool, _ error) {
	defer g.lock(ref)()
	g.movedOff.Store(ref, true)
	spec, facts, err := g.leftover(ctx, ref, l, catalog.Recent)
	if Judge(Collect, facts) == Leave {
		return spec, false, err
	}
	need, err := g.Needs(ctx, spec, start)
	if facts.Needed = need.Any(); err != nil {
		return spec, false, err
	}
	if Judge(Collect, facts) == Delete {
		return spec, false, g.delete(ctx, ref)
	}
	// A fleet that this run works on collects for itself.
	movesLater := func(fleet catalog.Ref) bool { return g.Planned(fleet).Moves }
	need.Users, need.Rollouts = slices.DeleteFunc(need.Users, movesLater), slices.DeleteFunc(need.Rollouts, movesLater)
	if need.Any() && !l.Quiet {
		g.warnOfKept(ctx, ref, need)
	}
	return spec, true, nil
}

// leftover reads the facts of one, but for the need.
func (g *Gate) leftover(ctx context.Context, ref catalog.Ref, l Leftovers, maxAge time.Duration) (*catalog.Spec, Facts, error) {
	isBackup := slices.Contains(l.Backups, ref)
	if slices.Contains(l.fresh, ref) {
		g.ExpectPresent(ref)
	} else if isBackup {
		g.MayBeAbsent(ref)
	}
	spec, err := g.Lookup(ctx, ref, maxAge)
	if spec == nil {
		return nil, Facts{}, err
	}
	if isBackup {
		g.Know(catalog.ID{Ref: ref}, Mark{Role: Scratch})
	}
	mark := g.MarkOf(spec)
	facts := Facts{Exists: true, Role: mark.Role}
	if mark.Role == Child && mark.Holder == l.Deployment {
		facts.Whose = Caller
	}
	return spec, facts, nil
}

// HasAny reports whether any of the leftovers is still there to be collected.
func (g *Gate) HasAny(ctx context.Context, l Leftovers) (bool, error) {
	configs, configErr := g.expand(ctx, &l, apierr.EndpointConfig, catalog.ThisRun)
	models, modelErr := g.expand(ctx, &l, apierr.Model, catalog.ThisRun)
	if err := errors.Join(configErr, modelErr); err != nil {
		return false, err
	}
	for _, ref := range slices.Concat(configs, models) {
		if _, facts, err := g.leftover(ctx, ref, l, catalog.ThisRun); err != nil || Judge(Collect, facts) == Delete {
			return err == nil, apierr.IgnoreDenied(err)
		}
	}
	return false, nil
}

// Discard deletes the configuration of a candidate, or the overflow of a record. Their names are those
// of one incarnation of one fleet, so they need no mark, and no other fleet is asked.
func (g *Gate) Discard(ctx context.Context, ref catalog.Ref) error {
	g.Know(catalog.ID{Ref: ref}, Mark{Role: Scratch})
	return g.DiscardMarked(ctx, ref)
}

// DiscardMarked is Discard for a stand-in, whose name a resource may have taken since. No fleet runs what a stand-in holds.
func (g *Gate) DiscardMarked(ctx context.Context, ref catalog.Ref) error {
	defer g.lock(ref)()
	spec, facts, err := g.leftover(ctx, ref, Leftovers{}, catalog.Recent)
	if spec == nil || facts.Role != Scratch {
		return err
	}
	return g.delete(ctx, ref)
}
