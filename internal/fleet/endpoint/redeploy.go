package endpoint

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/apierr"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/catalog"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/custody"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/fleet"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/notice"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/object"
)

// Redeploy is the Fleet of an endpoint that moves to new instances of what it serves, at the size that it has.
// They fetch the artifacts and images afresh. It deploys a copy, which the endpoint's resource takes for the original.
type Redeploy struct {
	Endpoint
	// copies are those of the models that hold on to a digest or an ETag. withETags are the models of the second kind.
	copies    []custody.Order
	withETags []catalog.Ref
}

// Goal implements fleet.Fleet. It makes the goal of what serves.
func (r *Redeploy) Goal(ctx context.Context, s fleet.State, _ bool) (fleet.Generation, catalog.Content, error) {
	g := fleet.Generation{Source: s.Serving.Source, Asked: s.Serving.Asked, Revision: s.Serving.Revision}
	g.Triggers = fleet.OnDemand + time.Now().UTC().Format(time.RFC3339Nano)
	content, err := r.Region.Content(ctx, []catalog.Ref{catalog.ConfigRef(s.Serving.Config)}, catalog.ThisRun)
	switch {
	case err != nil:
		return g, content, err
	case len(content.Missing) > 0 || s.Serving.Held == catalog.Unreadable:
		return g, content, r.explainReplaced()
	case len(content.Models) == 0:
		return g, content, apierr.Problemf("Nothing to redeploy", "%s has no model of its own. To redeploy an inference component, "+
			"edit it or its model.", s.Live.Ref)
	}
	names := map[string]string{}
	for i, model := range content.Models {
		ref := model.Ref()
		mark, err := r.Region.CopyMark(ctx, ref)
		if err != nil {
			return g, content, err
		}
		loose, err := r.withTags(ctx, model, mark)
		if err != nil {
			return g, content, err
		}
		if names[ref.Name] = ref.Name; !model.HasETags() && slices.Equal(loose.Images(), model.Images()) {
			continue
		}
		names[ref.Name] = custody.CopyName(mark.CopyOf, object.Hash(r.Name, ref.Name, g.Triggers))
		content.Models[i] = loose.WithoutETags().Renamed(names[ref.Name])
		r.copies = append(r.copies, s.OrderCopy(content.Models[i], mark.CopyOf, content.Models[i].FlatFields().Hash()))
		if model.HasETags() {
			r.withETags = append(r.withETags, catalog.ModelRef(mark.CopyOf))
		}
	}
	content.Config = content.Config.WithModels(func(name string) string { return names[name] }).EditVariants(s.Live.Capacities().Restore)
	// Copies are among the objects of the update that makes them, or that goes on using them.
	originals := slices.DeleteFunc(content.Config.Models(), custody.IsCopy)
	g.Declared, g.Objects = content.Config.Capacities(), catalog.IDs(append(originals, catalog.ConfigRef(g.Source))...)
	return g, content, nil
}

// withTags returns a model with the tags that the user has written, if it is a copy that a rollout has pinned to digests.
func (r *Redeploy) withTags(ctx context.Context, model *catalog.Spec, mark custody.Mark) (*catalog.Spec, error) {
	if !fleet.IsPinned(mark) {
		return model, nil
	}
	source, err := r.Region.Peek(ctx, catalog.ModelRef(mark.CopyOf), catalog.ThisRun)
	if source == nil || fleet.TagsOf(source) != mark.Content {
		return nil, cmp.Or(err, r.explainReplaced())
	}
	tags := catalog.Digests{}
	for i, image := range model.Images() {
		tags[image] = source.Images()[i]
	}
	return model.Pinned(tags), nil
}

func (r *Redeploy) explainReplaced() error {
	return apierr.Problemf("Nothing was redeployed", "the configuration or a model of %s has been deleted or replaced since "+
		"its instances started, so new ones would not run the same model. What serves is unchanged. Run an apply instead.", r.Subject().Ref)
}

// Update implements fleet.Fleet.
func (r *Redeploy) Update(ctx context.Context, s fleet.State) (fleet.Update, error) {
	return r.update(ctx, s, r.copies, true)
}

// WarnOfETags is for the user's own models. A deployment makes its models again.
func (r *Redeploy) WarnOfETags(ctx context.Context) {
	for _, ref := range r.withETags {
		if model, _ := r.Region.Lookup(ctx, ref, catalog.ThisRun); model != nil && r.Region.MarkOf(model).Role != custody.Child {
			notice.Warn(ctx, "A model still pins the old artifact", "%s holds the ETag that its artifact had, so a copy without it was "+
				"deployed, and serves. The next rollout would use the original again, with the old ETag. Replace it before then, with -replace or "+
				"an edit.", ref)
		}
	}
}
