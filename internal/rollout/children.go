package rollout

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/apierr"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/catalog"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/object"
)

// Children is the Source of a deployment, which makes its own configuration and models.
type Children struct {
	Deployment string
	// Content is empty for an operation without a goal.
	catalog.Content
	// SeparatesSecrets says that what is deployed has the same content, but gives one variant the secrets of another.
	SeparatesSecrets bool
}

func (c Children) parent() string { return c.Deployment }

func (c Children) aim(context.Context, *endpoint, bool) (Generation, catalog.Content, error) {
	name := c.Config.Ref().Name
	return Generation{Source: name, Revision: name, Declared: c.Config.Capacities(), Objects: c.Refs()}, c.Content, nil
}

// label needs no editions, because a child's name stands for its content.
func (c Children) label(found Generation) Generation {
	found.Asked, found.Triggers, found.Revision = catalog.Edition{}, "", found.Source
	return found
}

// essence needs no content either. The name leaves out the weights, which decide what answers customers.
func (c Children) essence(g Generation, _ catalog.Content) string {
	weights := map[string]float32{}
	for name, declared := range g.Declared {
		weights[name] = declared.Weight
	}
	return object.Hash(g.Source, weights)
}

func (c Children) fits(ctx context.Context, e *endpoint) (bool, error) {
	serving := e.Record.Serving
	for name, now := range e.Live.Capacities() {
		if now.Provisioned == 0 || e.goal.Declared[name].Provisioned > 0 {
			continue
		}
		// No call takes provisioned concurrency away.
		targets, err := e.Scaling.TargetsOf(ctx, e.Live)
		if err != nil || serving.Declared[name].Provisioned > 0 || !targets.Has(name) {
			return false, err
		}
	}
	if serving.Config == serving.Source {
		return true, nil
	}
	deployed, err := e.content(ctx, serving.Config, catalog.Recent)
	return !mustLeave(serving, deployed.Missing), err
}

// mustLeave reports whether a deployment has lost a copy, or what it was imported with. Those are not made again.
func mustLeave(serving Generation, missing []catalog.Ref) bool {
	return slices.ContainsFunc(missing, func(ref catalog.Ref) bool { return serving.Imported || catalog.IsCopy(ref) })
}

func (c Children) isStale(ctx context.Context, e *endpoint) (bool, error) {
	ref := c.Config.Ref()
	e.Catalog.MayBeAbsent(ref)
	old, err := e.Catalog.Spec(ctx, ref, catalog.Recent)
	return c.hasOtherCapacity(old), apierr.IgnoreMissing(err, ref.Kind)
}

// hasOtherCapacity reports whether a configuration was made before its counts or weights were edited.
func (c Children) hasOtherCapacity(old *catalog.Spec) bool {
	return old != nil && old.Config != nil && !maps.Equal(old.Capacities(), c.Config.Capacities())
}

func (c Children) provide(ctx context.Context, e *endpoint) error {
	onClash := func(old *catalog.Spec) (replace bool, err error) {
		switch {
		case old.Tags.Has(catalog.MarkStandIn):
			return true, nil
		case old.Tags[catalog.MarkChild] != c.Deployment:
			return false, apierr.Problemf("A child's name is taken", "%s exists, but does not belong to this deployment, so it was left alone. "+
				"Delete it, or change triggers to give the deployment's children other names.", old.Ref())
		case old.Model != nil && e.Record.Phase == Preparing && e.runsCopyOf(old.Ref()): // it pins an artifact that is no more
			return true, nil
		case old.Model != nil && !old.HasSecretsOf(c.Model(old.Ref().Name)): // an unfinished run has left it, unless it serves
			return !slices.Contains(catalog.Union(e.Record.Serving.Objects, e.Record.Fallback.Objects), old.Ref()), nil
		case e.Live != nil || !c.hasOtherCapacity(old):
			return false, nil
		}
		// If another endpoint uses it, the new one starts on it as it is, and is resized.
		use, err := e.Catalog.UseOf(ctx, old, time.Now())
		use.Users = catalog.Without(use.Users, []catalog.Ref{e.ref})
		return use.Unused(), err
	}
	for _, spec := range c.Specs() {
		if _, err := e.Catalog.Ensure(ctx, spec, e.Tags.Marked(catalog.MarkChild, c.Deployment), onClash); err != nil {
			return err
		}
	}
	return nil
}

// runsCopyOf reports whether a redeploy has put a copy in a model's place.
func (e *endpoint) runsCopyOf(model catalog.Ref) bool {
	return slices.ContainsFunc(e.Record.Serving.Objects, func(ref catalog.Ref) bool { return catalog.IsCopyOf(ref, model) })
}

// adjust makes children again that were deleted by hand, and changes counts and weights in place.
func (c Children) adjust(ctx context.Context, e *endpoint) error {
	if !e.seen.Prepared && !e.Record.Serving.Imported {
		if err := c.provide(ctx, e); err != nil {
			return err
		}
	}
	if len(resizeSteps(e.Live.Capacities(), e.goal.Declared)) == 0 {
		return nil
	}
	targets, err := e.Scaling.TargetsOf(ctx, e.Live)
	if err != nil {
		return err
	}
	wanted := e.wantedCapacity(targets)
	if err := e.checkNewTraffic(ctx, wanted); err != nil {
		return err
	}
	return e.resize(ctx, wanted)
}

// leavings are all children but those that serve, so that reverting a failed edit plans nothing.
func (c Children) leavings(ctx context.Context, e *endpoint, _ bool) (catalog.Sweep, error) {
	named, err := namedLikeChildren(ctx, e.Catalog.AWS, c.Deployment)
	if e.Catalog.AWS.WarnIfDenied(ctx, err, "models and configurations that a killed run of a deployment created may be left behind") {
		err = nil
	}
	return catalog.Sweep{Candidates: catalog.Union(e.Record.Objects(), named), Deployment: c.Deployment}, err
}

// Damage says whether objects that a deployment serves from are missing, and whether it takes a new fleet to mend that.
func (s *Service) Damage(ctx context.Context, serving Generation) (damaged, needsFleet bool, _ error) {
	if s.Catalog.AWS.Offline {
		return false, false, nil
	}
	configs := []catalog.Ref{catalog.ConfigRef(serving.Config)}
	if !serving.Imported {
		configs = append(configs, catalog.ConfigRef(serving.Source))
	}
	content, err := s.Catalog.Content(ctx, catalog.Union(configs), catalog.ThisRun)
	return len(content.Missing) > 0, mustLeave(serving, content.Missing), err
}

// RetagChildren applies a change of a deployment's tags to the children that it owns.
func (s *Service) RetagChildren(ctx context.Context, deployment string, serving Generation, before, after object.Tags) error {
	for _, ref := range serving.Objects {
		spec, err := s.Catalog.Lookup(ctx, ref, catalog.ThisRun)
		if spec != nil && spec.Tags[catalog.MarkChild] == deployment {
			err = object.Retag(ctx, s.Catalog.AWS, spec.ARN, before.Marked(catalog.MarkChild, deployment),
				after.Marked(catalog.MarkChild, deployment))
		}
		if err != nil {
			return err
		}
	}
	return nil
}
