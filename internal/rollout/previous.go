package rollout

import (
	"slices"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/catalog"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/fleet"
)

// This file says which releases are good to go back to.

// Release is a generation that has served well, and has been replaced. Unless a deployment keeps its objects, only its
// essence and its proof are remembered.
type Release struct {
	fleet.Generation
	// Capacity is what it ran with, until it is kept.
	Capacity catalog.Capacities `json:"capacity,omitempty"`
	// Kept says that its objects are the deployment's own copies, which name the images by digest.
	Kept bool `json:"kept,omitempty"`
	// HasSecrets is known once it is kept. OtherSecrets says that they may not be those that serve now. No hash of a secret is ever stored.
	HasSecrets   bool `json:"has_secrets,omitempty"`
	OtherSecrets bool `json:"other_secrets,omitempty"`
	// Tried says that it has had its fast revert. If it does not serve now, that has failed.
	Tried bool `json:"tried,omitempty"`
}

func (one Release) hasObjects() bool { return one.Source != "" }

func (one Release) withoutObjects() Release {
	g := fleet.Generation{Essence: one.Essence, Proof: one.Proof, Attempt: one.Attempt}
	return Release{Generation: g, OtherSecrets: one.OtherSecrets, Tried: one.Tried}
}

// allowsFastRevert reports whether it has passed some tests, and has not failed since.
func (one Release) allowsFastRevert(tests []string) bool { return !one.Tried && one.HasPassed(tests) }

// Releases are newest first. No two have the same essence.
type Releases []Release

// find returns nil if none has the essence.
func (all Releases) find(essence string) *Release {
	if i := slices.IndexFunc(all, func(one Release) bool { return one.Essence == essence }); i >= 0 {
		return &all[i]
	}
	return nil
}

func (all Releases) without(essence string) Releases {
	return slices.DeleteFunc(slices.Clone(all), func(one Release) bool { return one.Essence == essence })
}

// keptAs returns the one whose kept configuration has a name, or nil.
func (all Releases) keptAs(config string) *Release {
	isNamed := func(one Release) bool {
		return one.Kept && catalog.ConfigRef(one.Config).Folded() == catalog.ConfigRef(config).Folded()
	}
	if i := slices.IndexFunc(all, isNamed); i >= 0 {
		return &all[i]
	}
	return nil
}

// after returns the releases once a fleet has moved from one to another essence. What it has left is never among them if
// that was reverted, was breaking its limits, or has not been verified.
func (all Releases) after(left Release, essence string) Releases {
	known := all.find(left.Essence)
	switch {
	case left.Essence == "" || left.Essence == essence:
		return all
	case left.Failing || all.find(essence) != nil:
		return all.without(left.Essence)
	case !left.Verified || left.ByHand || (known != nil && known.Attempt.Equal(left.Attempt)):
		return all
	}
	return slices.Insert(all.without(left.Essence), 0, left)
}

// trimmed leaves the objects of so many, and forgets all others but the newest.
// One that is damaged, or whose secret has been rotated, keeps none.
func (all Releases) trimmed(keep int) (rest Releases) {
	for i, one := range all {
		switch isStale := one.HasSecrets && one.OtherSecrets; {
		case one.hasObjects() && keep > 0 && !isStale && !one.IsDamaged():
			rest, keep = append(rest, one), keep-1
		case i == 0:
			rest = append(rest, one.withoutObjects())
		}
	}
	return rest
}

// objects returns those of the releases that are kept.
func (all Releases) objects() (ids []catalog.ID) {
	for _, one := range all {
		if one.Kept {
			ids = catalog.Union(ids, one.Objects)
		}
	}
	return ids
}

// previous is Previous with what the present rollout has left.
func (r *Record) previous() Releases {
	all := slices.Clone(r.Previous)
	if r.Fallback.Source != "" && !r.Serving.ByHand { // what an operator has moved away from is not gone back to
		all = all.after(Release{Generation: r.Fallback, Capacity: r.Capacity}, r.Serving.Essence)
	}
	for i := range all {
		all[i].OtherSecrets = all[i].OtherSecrets || r.Serving.NewSecrets
	}
	return all
}

// previousAtRest is Previous once the rollout is over. What serves is no longer among them, unless an operator has gone back to it
// and no apply has checked that yet.
func (r *Record) previousAtRest(keep int) Releases {
	if r.Serving.ByHand {
		return r.previous().trimmed(keep)
	}
	return r.previous().without(r.Serving.Essence).trimmed(keep)
}

// letGo gives up the objects of the releases that are no longer kept, and reports whether there were any.
// A sweep that is cut off then leaves no release with half of its objects.
func (r *Record) letGo(keep int) (hasLetGo bool) {
	staying := r.previousAtRest(keep)
	r.Previous = slices.Clone(r.Previous)
	for i, one := range r.Previous {
		if one.Kept && staying.keptAs(one.Config) == nil {
			r.Remember(one.Objects...)
			r.Previous[i], hasLetGo = one.withoutObjects(), true
		}
	}
	return hasLetGo
}

// earlier returns the release that a generation asks for, or nil if it asks for none, or for what serves.
func (r *Record) earlier(g fleet.Generation) *Release {
	if g.Essence == r.Serving.Essence {
		return nil
	}
	return r.previous().find(g.Essence)
}

// isFastRevert reports whether a generation asks for an earlier release that has passed the tests.
func (r *Record) isFastRevert(g fleet.Generation, tests []string) bool {
	release := r.earlier(g)
	return release != nil && release.allowsFastRevert(tests)
}

// mayFastRevert reports whether any generation could.
func (r *Record) mayFastRevert(tests []string) bool {
	return slices.ContainsFunc(r.previous(), func(one Release) bool { return r.isFastRevert(one.Generation, tests) })
}

// noteTried says whether the goal has had its fast revert, if this is one.
func (m *Machine) noteTried(tried bool) {
	r := m.Record
	r.Previous = slices.Clone(r.Previous)
	if release := r.Previous.find(m.goal.Essence); release != nil && m.fast {
		release.Tried = tried
	}
}
