package catalog

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/apierr"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/notice"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/object"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/wait"
)

// Retirement asks for a model or configuration to be let go of.
type Retirement struct {
	Ref Ref
	// Created, if set, keeps a later object of the same name safe.
	Created time.Time
	// Force deletes it although it is in use.
	Force bool
	// Replaced says that this run creates a successor, to which the users are going to move.
	Replaced bool
	// Keepsakes are the copies of its predecessors, which go with it.
	Keepsakes []Ref
}

// Retire deletes a model or configuration unless something live may use it. Then it
// is marked and left for whoever moves or deletes that user to sweep: Terraform
// may destroy it before the endpoint has moved, and a provider cannot reorder that.
func (c *Catalog) Retire(ctx context.Context, r Retirement) error {
	start := time.Now()
	deleted, err := c.retire(ctx, r, start)
	if err != nil || deleted == nil {
		return err
	}
	for _, ref := range r.Keepsakes {
		c.MayBeAbsent(ref)
		c.Discard(ref)
	}
	return c.sweep(ctx, Sweep{Candidates: Union(deleted.Models(), r.Keepsakes)}, start)
}

func (c *Catalog) retire(ctx context.Context, r Retirement, start time.Time) (deleted *Spec, err error) {
	defer c.lock(r.Ref)()
	spec, left := c.swept.load(r.Ref)
	if spec == nil || time.Since(spec.readAt) > Recent {
		spec, err = c.Lookup(ctx, r.Ref, Recent)
	}
	if spec == nil || c.IsSomeoneElses(spec, r.Created) {
		return nil, err
	}
	var use Use
	if !r.Force {
		use, err = c.markIfUsed(ctx, spec, start)
	}
	switch {
	case err != nil:
		return nil, err
	case use.Unused():
		return spec, c.delete(ctx, r.Ref)
	case left || use.Denied != nil || (!r.Replaced && !c.hasSuccessor(ctx, r.Ref.Kind)):
		c.warnOfKept(ctx, r.Ref, use)
	}
	return nil, nil
}

// hasSuccessor reports whether this run creates an object of a kind. Terraform begins that along with the deletion.
func (c *Catalog) hasSuccessor(ctx context.Context, kind apierr.Subject) bool {
	errNone := errors.New("none yet")
	err := wait.Retry(ctx, wait.SecondLook, func(error) bool { return true }, func() error {
		if !c.arriving.has(kind) {
			return errNone
		}
		return nil
	})
	return err == nil
}

// markIfUsed returns the use that remains once the mark is on: a user that left just before will not have swept the object.
func (c *Catalog) markIfUsed(ctx context.Context, spec *Spec, start time.Time) (Use, error) {
	denied, err := c.scanFor(ctx, spec, time.Time{})
	if err != nil {
		return Use{}, err
	}
	if denied == nil && len(c.usage.liveUsers(spec.Ref())) == 0 {
		use, err := c.UseOf(ctx, spec, start)
		if err != nil || use.Unused() {
			return use, err
		}
	}
	err = object.Retag(ctx, c.AWS, spec.ARN, spec.Tags, spec.Tags.Marked(markRetired, c.Workspace))
	if apierr.Is(err, apierr.Denied) {
		c.AWS.WarnIfDenied(ctx, err, unmarked)
		c.Discard(spec.Ref())
	} else if err != nil {
		return Use{}, err
	}
	// An earlier scan is enough to keep it, but not to delete it.
	use, err := c.UseOf(ctx, spec, time.Time{})
	if err == nil && use.Unused() {
		return c.UseOf(ctx, spec, start)
	}
	return use, err
}

const unmarked = "what it no longer needs cannot be marked, and is left behind unless this same run gets to delete it"

func (u Use) String() string {
	if len(u.Users) > 0 {
		return "it is used by " + List(u.Users)
	}
	return "without " + apierr.Classify(u.Denied).Action + " the provider cannot tell whether it is in use"
}

func (c *Catalog) warnOfKept(ctx context.Context, ref Ref, use Use) {
	c.AWS.WarnIfDenied(ctx, use.Denied, "it cannot tell whether a model or configuration is still in use, and keeps it")
	notice.Warn(ctx, "Kept "+ref.String(), "It is no longer needed here, but %s. The provider deletes it when it moves or deletes "+
		"the last user. If that one is managed otherwise, delete it by hand afterwards.", use)
}

// Sweep asks for what a fleet has left behind to be deleted.
type Sweep struct {
	// Of Candidates, and the models that they name, those go that are discarded, not to Keep, and unused.
	Candidates, Keep []Ref
	// Deployment, if set, counts its children as discarded.
	Deployment string
}

// Sweep deletes what a fleet has left behind.
func (c *Catalog) Sweep(ctx context.Context, s Sweep) error { return c.sweep(ctx, s, time.Now()) }

func (c *Catalog) sweep(ctx context.Context, s Sweep, start time.Time) error {
	// Configurations go first, because they lead to more models.
	for _, kind := range []apierr.Subject{apierr.EndpointConfig, apierr.Model} {
		for _, ref := range Without(s.Candidates, s.Keep) {
			if ref.Kind != kind {
				continue
			}
			spec, err := c.sweepOne(ctx, ref, s.Deployment, start)
			if err != nil && !c.AWS.WarnIfDenied(ctx, err, "retired models and configurations are left behind") {
				return err
			}
			if spec != nil {
				s.Candidates = Union(s.Candidates, spec.Models())
			}
		}
	}
	return nil
}

func (c *Catalog) isSweepable(spec *Spec, deployment string) bool {
	return spec != nil && (c.isDiscarded(spec) || (deployment != "" && spec.Tags[MarkChild] == deployment))
}

func (c *Catalog) sweepOne(ctx context.Context, ref Ref, deployment string, start time.Time) (*Spec, error) {
	defer c.lock(ref)()
	spec, err := c.Lookup(ctx, ref, Recent)
	c.swept.store(ref, spec)
	if !c.isSweepable(spec, deployment) {
		return spec, err
	}
	use, err := c.UseOf(ctx, spec, start)
	// A fleet that this run works on sweeps for itself.
	strangers := slices.DeleteFunc(slices.Clone(use.Users), func(user Ref) bool { return c.Planned(user).Moves })
	switch {
	case err != nil:
	case use.Unused():
		err = c.delete(ctx, ref)
	case len(strangers) > 0 || use.Denied != nil:
		c.warnOfKept(ctx, ref, Use{Users: strangers, Denied: use.Denied})
	}
	return spec, err
}

// DeleteMarked deletes an object that has a mark, whoever uses it.
func (c *Catalog) DeleteMarked(ctx context.Context, ref Ref, mark string) error {
	defer c.lock(ref)()
	spec, err := c.Lookup(ctx, ref, Recent)
	if spec == nil || (!spec.Tags.Has(mark) && !c.discarded.has(ref)) {
		return err
	}
	c.usage.record(ref, nil, time.Time{})
	return c.delete(ctx, ref)
}

// HasLeftovers reports whether any of the objects is still there to be swept.
func (c *Catalog) HasLeftovers(ctx context.Context, refs []Ref, deployment string) (bool, error) {
	for _, ref := range refs {
		spec, err := c.Lookup(ctx, ref, ThisRun)
		if err != nil || c.isSweepable(spec, deployment) {
			return err == nil, err
		}
	}
	return false, nil
}
