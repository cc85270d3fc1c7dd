package catalog

import (
	"context"
	"slices"
	"time"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/apierr"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/object"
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
		held, err := c.isNamedInTags(ctx, old, c.isHeld)
		if err != nil || !held {
			return err
		}
		reason = "an unfinished rollout may go back to it"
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

// isHeld reports whether an endpoint's tags show an unfinished rollout that needs an object.
func (c *Catalog) isHeld(tags object.Tags, ref Ref) bool {
	holds, _ := c.rollouts(tags)
	return slices.Contains(holds, ref)
}

// isNamedInTags reports whether the tags of any endpoint name an object. Not only its users are asked,
// since a configuration that was replaced or deleted no longer leads to its models.
func (c *Catalog) isNamedInTags(ctx context.Context, old *Spec, names func(object.Tags, Ref) bool) (bool, error) {
	listed, err := c.endpointsModified(ctx, since(old.namedSince()))
	if err != nil && !apierr.Is(err, apierr.Denied) {
		return false, err
	}
	for endpoint := range listed {
		_, tags, err := c.FindTagged(ctx, endpoint, time.Now())
		if err != nil && !apierr.Is(err, apierr.Denied) {
			return false, err
		}
		if names(tags, old.Ref()) {
			return true, nil
		}
	}
	return false, nil
}
