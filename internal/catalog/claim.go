package catalog

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/apierr"
)

// checkNotTheirs refuses the name of a rollout's copy, and that of what another workspace has discarded but still needs.
func (c *Catalog) checkNotTheirs(ctx context.Context, old *Spec) error {
	if old.Tags.Has(MarkCopy) {
		return CopyError(old)
	}
	how, by := "retired", old.Tags[markRetired]
	if old.Tags.Has(MarkStandIn) {
		how, by = "made as a stand-in", old.Tags[MarkStandIn]
	}
	if by == "" || by == anyWorkspace || by == c.Workspace {
		return nil
	}
	use, err := c.UseOf(ctx, old, time.Now())
	if err != nil {
		return err
	}
	reason := use.String()
	if use.Unused() {
		held, err := c.isNamedInMarks(ctx, old, fleetMarks.holds)
		if err != nil || !held {
			return err
		}
		reason = "the rollout that replaces it is unfinished"
	}
	return apierr.Problemf("The name is still in use", "%s was %s by another workspace, and %s. It was left alone.\n\n"+
		"Choose another name, or apply again once it is no longer used. If it is this workspace's own, from before the state or "+
		"the folder moved, delete it by hand: what serves goes on serving.", old.Ref(), how, reason)
}

// CopyError says why no resource can have a rollout's copy, or its name.
func CopyError(spec *Spec) error {
	source, _ := spec.copied()
	return apierr.Problemf("The name is a copy's", "%s is a copy that a rollout has made of %q, and is deleted when it is no longer needed. "+
		"It was left alone.\n\nImport or refer to %[2]q instead, or choose another name.", spec.Ref(), source)
}

// fleetMarks is what rollouts have noted on a fleet.
type fleetMarks struct {
	leaving string // the value of MarkLeaving
	rollout Unfinished
}

func (f fleetMarks) holds(ref Ref) bool { return slices.Contains(f.rollout.Holds, ref) }

func (c *Catalog) marksOf(ctx context.Context, fleet Ref) (fleetMarks, error) {
	live, tags, err := c.FindTagged(ctx, fleet, time.Now())
	if live == nil || err != nil {
		return fleetMarks{}, err
	}
	rollout, err := c.rollouts(ctx, live, tags)
	return fleetMarks{leaving: tags[MarkLeaving], rollout: rollout}, err
}

// isNamedInMarks reports whether the marks of any fleet name an object. Not only its users are asked,
// since a configuration that was replaced or deleted no longer leads to its models.
func (c *Catalog) isNamedInMarks(ctx context.Context, old *Spec, names func(fleetMarks, Ref) bool) (bool, error) {
	listers := []lister{c.endpointsModified}
	if old.Model != nil {
		listers = append(listers, c.componentsModified)
	}
	fleets := listing{}
	for _, list := range listers {
		listed, err := list(ctx, since(old.namedSince()))
		if err != nil && !apierr.Is(err, apierr.Denied) {
			return false, err
		}
		maps.Copy(fleets, listed)
	}
	for fleet := range fleets {
		marks, err := c.marksOf(ctx, fleet)
		if err != nil && !apierr.Is(err, apierr.Denied) {
			return false, err
		}
		if names(marks, old.Ref()) {
			return true, nil
		}
	}
	return false, nil
}
