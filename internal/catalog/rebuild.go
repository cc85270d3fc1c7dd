package catalog

import (
	"context"
	"maps"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/apierr"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/notice"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/object"
)

// An object with a fixed name has to go before its successor can come. So each endpoint that
// uses it first gets a keepsake: a marked copy, which a failed check can go back to.

// Rebuild asks for an object to be made anew under its name.
type Rebuild struct {
	Spec *Spec
	// Tags are those that it is to have, and Managed those that it was given before. Others stay.
	Tags, Managed object.Tags
	// Created and Keepsakes are as state has them. Rebuild brings them up to date, also with an error.
	Created   time.Time
	Keepsakes []Ref
}

// Rebuild replaces a model or configuration. The Spec is not nil if the new one exists, error or not.
func (c *Catalog) Rebuild(ctx context.Context, r *Rebuild) (*Spec, error) {
	ref := r.Spec.Ref()
	old, err := c.Lookup(ctx, ref, Fresh)
	switch {
	case err != nil:
		return nil, err
	case old == nil || c.isDiscarded(old):
		return c.Create(ctx, r.Spec, r.Tags)
	case c.IsSomeoneElses(old, r.Created):
		return nil, &object.ExistsError{Subject: ref.Kind, Name: ref.Name}
	}
	if err := c.leaveKeepsakes(ctx, old, r); err != nil {
		return nil, err
	}
	foreign := old.Tags.Plain()
	maps.DeleteFunc(foreign, func(key, _ string) bool { return r.Managed.Has(key) })

	defer c.lock(ref)()
	created, err := c.replace(ctx, old, r.Spec, foreign.With(r.Tags), true)
	if now, ok := c.specs.load(ref); ok && c.made.has(ref) {
		r.Created = now.Created // of the new one, or of the old one that was put back
	}
	return created, err
}

func (c *Catalog) leaveKeepsakes(ctx context.Context, old *Spec, r *Rebuild) error {
	use, err := c.UseOf(ctx, old, time.Now())
	if err != nil {
		return err
	}
	c.AWS.WarnIfDenied(ctx, use.Denied, "a failed smoke test cannot go back to a model or configuration with a fixed name")
	r.Keepsakes, err = c.Existing(ctx, r.Keepsakes)
	if err != nil {
		return err
	}
	for _, user := range use.Users {
		live, ok := c.lastReads.load(user)
		if !ok {
			continue
		}
		ref := Keepsake(old.Ref(), user, live.Deployed())
		r.Keepsakes = Union(r.Keepsakes, []Ref{ref})
		err := c.keep(ctx, old, ref)
		if err != nil && !apierr.Is(err, apierr.Invalid, apierr.Denied, apierr.NotFound, apierr.Propagation, apierr.Quota) {
			return err
		}
		if err != nil {
			notice.Warn(ctx, "No way back to the old "+string(ref.Kind), "%s could not be copied before it was replaced, so a failed smoke "+
				"test of %s cannot go back to it: %s", old.Ref(), user, apierr.Explain(err))
		}
	}
	return nil
}

// keep leaves an earlier keepsake as it is: the fleet has not moved since, so that is what it runs.
func (c *Catalog) keep(ctx context.Context, old *Spec, as Ref) error {
	stays := func(*Spec) (bool, error) { return false, nil }
	mark := old.Ref().Name + " " + strconv.FormatInt(old.Created.UnixMilli(), 10)
	_, err := c.Ensure(ctx, old.Renamed(as.Name), old.Tags.Plain().Marked(MarkCopy, mark), stays)
	if c.forgoTags(ctx, err) {
		_, err = c.Ensure(ctx, old.Renamed(as.Name), nil, stays)
	}
	return err
}

var keepsakeName = regexp.MustCompile(`-tfk[0-9a-f]{12}$`)

// IsKeepsake reports whether an object is named like one.
func IsKeepsake(ref Ref) bool { return keepsakeName.MatchString(ref.Name) }

func keepsakeStem(of Ref) string {
	return strings.TrimRight(of.folded().Name[:min(len(of.Name), 47)], "-") + "-tfk" + object.Hash(of.folded())[:4]
}

// Keepsake names the copy of an object for a fleet that runs on deployed. It is written to AWS, so the method must never change.
func Keepsake(of, fleet Ref, deployed string) Ref {
	return Ref{of.Kind, keepsakeStem(of) + object.Hash(fleet.folded(), strings.ToLower(deployed))[:8]}
}

// Existing returns those of the objects that there are.
func (c *Catalog) Existing(ctx context.Context, refs []Ref) ([]Ref, error) {
	var found []Ref
	for _, ref := range refs {
		c.MayBeAbsent(ref)
		spec, err := c.Spec(ctx, ref, Recent)
		if apierr.IgnoreMissing(err, ref.Kind) != nil && !apierr.Is(err, apierr.Denied) {
			return refs, err
		}
		if spec != nil {
			found = append(found, ref)
		}
	}
	return found, nil
}

// Former is Content as it was before objects were rebuilt. standIns says which keepsake has been read in place of which object.
func (c *Catalog) Former(ctx context.Context, refs, keepsakes []Ref) (_ Content, standIns map[Ref]Ref, err error) {
	standIns = map[Ref]Ref{}
	content, err := gather(refs, func(ref Ref) (*Spec, error) {
		oldest, err := c.oldestKeepsake(ctx, ref, keepsakes)
		if err != nil {
			return nil, err
		}
		if oldest == nil {
			return c.Spec(ctx, ref, Fresh)
		}
		standIns[ref] = oldest.Ref()
		former := oldest.Renamed(ref.Name)
		_, created, _ := strings.Cut(oldest.Tags[MarkCopy], " ")
		milliseconds, _ := strconv.ParseInt(created, 10, 64) // without the mark, only the content can tell
		former.Created = time.UnixMilli(milliseconds)
		return former, nil
	})
	return content, standIns, err
}

func (c *Catalog) oldestKeepsake(ctx context.Context, of Ref, keepsakes []Ref) (oldest *Spec, _ error) {
	for _, ref := range keepsakes {
		if ref.Kind != of.Kind || !strings.HasPrefix(ref.Name, keepsakeStem(of)) {
			continue
		}
		spec, err := c.Lookup(ctx, ref, Fresh)
		if err != nil {
			return nil, err
		}
		if spec != nil && (oldest == nil || spec.Created.Before(oldest.Created)) {
			oldest = spec
		}
	}
	return oldest, nil
}
