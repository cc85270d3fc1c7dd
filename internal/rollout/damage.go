package rollout

import (
	"context"
	"slices"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/apierr"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/catalog"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/custody"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/fleet"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/notice"
)

// Anyone can delete an object that the provider has made, and create another under its name. A generation knows when its objects
// were created and what they held, and this file holds AWS against that.

// replacedIn returns the parts of a generation that have been created anew outside this run, unless they hold the same.
func (m *Machine) replacedIn(g fleet.Generation, now catalog.Content) []catalog.Ref {
	if !g.IsKnown() || len(now.Missing) > 0 || g.Held.Is(now.Edition()) {
		return nil
	}
	return catalog.Refs(slices.DeleteFunc(now.IDs(), func(id catalog.ID) bool {
		known := g.IDOf(id.Ref).Created
		return known == 0 || known == id.Created || m.region.IsNew([]catalog.Ref{id.Ref})
	}))
}

// checkServing marks what serves as damaged, so that it gets new instances. The user's own objects are judged by the goal instead.
func (m *Machine) checkServing(ctx context.Context) error {
	g := &m.Record.Serving
	isOwn := func(ref catalog.Ref) bool { return custody.IsOwnName(ref, m.subject.Deployment) }
	if g.Config == m.Record.StandIn || !slices.ContainsFunc(catalog.Refs(g.Objects), isOwn) {
		return nil
	}
	now, err := m.contentOf(ctx, g.Config, catalog.ThisRun)
	if replaced := slices.DeleteFunc(m.replacedIn(*g, now), func(ref catalog.Ref) bool { return !isOwn(ref) }); len(replaced) > 0 {
		g.Held, m.seen.Underway, m.seen.Prepared = catalog.Damaged, false, false
		notice.Warn(ctx, "What serves has been changed by hand", "%s runs on %s, which somebody has created anew with other content. "+
			"It may run that, now or after a scale-out. An apply starts new instances from the configuration.",
			m.subject.Ref, catalog.List(replaced))
	}
	return err
}

// checkKept marks the kept releases of which an object has been deleted or replaced. The next sweep deletes the rest of those.
func (m *Machine) checkKept(ctx context.Context) error {
	r := m.Record
	r.Previous = slices.Clone(r.Previous)
	for i, one := range r.Previous {
		if !one.Kept || one.Config == r.Serving.Config {
			continue
		}
		content, err := m.region.Content(ctx, m.subject.Objects(one.Config), catalog.ThisRun)
		if apierr.IgnoreDenied(err) != nil {
			return err
		}
		if err == nil && (!isWhole(content) || !one.Held.Is(content.Edition())) {
			r.Previous[i].Held = catalog.Damaged
			notice.Warn(ctx, "An earlier release is lost", "%s cannot be rolled back to revision %s any more: %s. Reverting to that revision "+
				"in the configuration still works.", m.subject.Ref, one.Revision, lossOf(content))
		}
	}
	return nil
}

// isWhole reports whether a kept release has the models that it was made with: copies that are older than its configuration.
// An action has no record to go by.
func isWhole(kept catalog.Content) bool {
	isOther := func(model *catalog.Spec) bool { return !custody.IsCopy(model.Ref()) }
	return len(kept.Missing) == 0 && kept.IsOlder(kept.Config.Created) && !slices.ContainsFunc(kept.Models, isOther)
}

// lossOf words what has happened to a kept release.
func lossOf(kept catalog.Content) string {
	if len(kept.Missing) > 0 {
		return catalog.List(kept.Missing) + " has been deleted"
	}
	return "its configuration or a model has been replaced"
}
