package endpoint

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/catalog"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/custody"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/fleet"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/guardrail"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/object"
)

// Deployment is the Fleet of an endpoint that makes its own configuration and models.
type Deployment struct {
	Endpoint
	// Children is empty for an operation without a goal.
	Children Children
}

// Subject implements fleet.Fleet.
func (d *Deployment) Subject() fleet.Subject {
	subject := d.Endpoint.Subject()
	subject.Deployment = d.Name
	return subject
}

// Goal implements fleet.Fleet. It needs no editions, because a child's name stands for its content.
func (d *Deployment) Goal(context.Context, fleet.State, bool) (fleet.Generation, catalog.Content, error) {
	c := d.Children.Content
	name := c.Config.Ref().Name
	return fleet.Generation{Source: name, Revision: name, Declared: c.Config.Capacities(), Objects: c.IDs()}, c, nil
}

// Essence implements fleet.Fleet. The name leaves out the weights, which decide what answers customers.
func (*Deployment) Essence(g fleet.Generation, _ catalog.Content) string {
	return object.Hash(cmp.Or(g.WrittenAs, g.Source), g.Declared.Weights())
}

// Identify implements fleet.Fleet. A redeploy's copy keeps what the generation before it was known by.
func (d *Deployment) Identify(ctx context.Context, s fleet.State, found fleet.Generation) (fleet.Generation, error) {
	found, err := d.Endpoint.Identify(ctx, s, found)
	found.Asked, found.Triggers, found.Revision = catalog.Edition{}, "", found.Source
	was, isCopy := s.Serving, found.Source != found.Config
	if isCopy && was.Imported && slices.Contains(catalog.Refs(was.Objects), catalog.ConfigRef(found.Source)) {
		found.Source, found.Revision, found.Imported, found.WrittenAs = was.Source, was.Revision, true, was.WrittenAs
	}
	if isCopy && found.Source == was.Source && was.Declared != nil {
		found.Declared = was.Declared // which a resize in place has taken past the configuration
	}
	return found, err
}

// Fits implements fleet.Fleet.
func (d *Deployment) Fits(ctx context.Context, s fleet.State) (bool, error) {
	for name, now := range s.Live.Capacities() {
		if now.Provisioned == 0 || s.Goal.Declared[name].Provisioned > 0 {
			continue
		}
		// No call takes provisioned concurrency away.
		targets, err := d.Region.Scaling.TargetsOf(ctx, s.Live)
		if err != nil || s.Serving.Declared[name].Provisioned > 0 || !targets.Has(name) {
			return false, err
		}
	}
	if s.Serving.Config == s.Serving.Source {
		return !needsNewFleet(s.Serving, nil), nil
	}
	deployed, err := d.Region.ContentIfAllowed(ctx, []catalog.Ref{catalog.ConfigRef(s.Serving.Config)}, catalog.Recent)
	return deployed.Denied || !needsNewFleet(s.Serving, deployed.Missing), err
}

// needsNewFleet reports whether a deployment has lost a copy, or what it was imported with. Those are not made again.
// One that was imported on other images than its models hold needs that too.
func needsNewFleet(serving fleet.Generation, missing []catalog.Ref) bool {
	return serving.RunsOtherImages || slices.ContainsFunc(missing,
		func(ref catalog.Ref) bool { return serving.Imported || custody.IsCopy(ref) })
}

// Damage says whether objects that a deployment serves from are missing, and whether it takes a new fleet to mend that.
func (d *Deployment) Damage(ctx context.Context, serving fleet.Generation) (damaged, needsFleet bool, _ error) {
	if d.Region.AWS.Offline {
		return false, false, nil
	}
	configs := []catalog.Ref{catalog.ConfigRef(serving.Config)}
	if !serving.Imported {
		configs = append(configs, catalog.ConfigRef(serving.Source))
	}
	content, err := d.Region.Content(ctx, catalog.Union(configs), catalog.ThisRun)
	return len(content.Missing) > 0, needsNewFleet(serving, content.Missing), err
}

// Update implements fleet.Fleet. The configuration's name leaves out counts and weights, so one that exists may have others.
func (d *Deployment) Update(ctx context.Context, s fleet.State) (fleet.Update, error) {
	config := d.Children.Config
	old, err := d.Region.Peek(ctx, config.Ref(), catalog.Recent)
	isStale := old != nil && !maps.Equal(old.Capacities(), config.Capacities())
	// A running endpoint gets a copy. A new one gets it made again, or is resized afterwards if another endpoint needs it.
	makeAgain := false
	if isStale && s.Live == nil {
		var need custody.Need
		need, err = d.Region.Needs(ctx, old, time.Now())
		makeAgain = need.Denied == nil && len(catalog.Without(slices.Concat(need.Users, need.Rollouts), []catalog.Ref{d.Subject().Ref})) == 0
	}
	if err != nil {
		return fleet.Update{}, err
	}
	isOutdated := func(old *catalog.Spec) bool {
		if old.Config != nil {
			return makeAgain
		}
		// If a redeploy's copy serves in a model's place, the model may hold the ETag of an artifact that is no more.
		return old.HasETags() && slices.ContainsFunc(s.Serving.Objects, func(id catalog.ID) bool {
			if !custody.IsCopyOf(id.Ref, old.Ref()) {
				return false
			}
			serving, _ := d.Region.Peek(ctx, id.Ref, catalog.ThisRun)
			return serving == nil || !maps.Equal(serving.ETags(), old.ETags())
		})
	}
	return d.update(ctx, s, d.orders(s, isOutdated), isStale)
}

// orders asks for the children. A model that an unfinished run has left with other secrets is made again.
// So is a child that the record does not know, and that holds something else than its name stands for.
func (d *Deployment) orders(s fleet.State, isOutdated func(*catalog.Spec) bool) (orders []custody.Order) {
	known := slices.Concat(s.Serving.Objects, s.Fallback.Objects)
	for _, spec := range d.Children.Specs() {
		isSame := func(old *catalog.Spec) bool {
			holdsIt := slices.Contains(known, old.ID()) || old.Covers(withoutSizes(spec))
			return holdsIt && !isOutdated(old) && (old.HasSecretsOf(spec) || slices.Contains(catalog.Refs(known), old.Ref()))
		}
		orders = append(orders, custody.Order{Spec: spec, Tags: s.Tags, Mark: custody.Mark{Role: custody.Child, Holder: d.Name}, IsSame: isSame})
	}
	return orders
}

// Resize implements fleet.Fleet.
func (d *Deployment) Resize(
	ctx context.Context, s fleet.State, to catalog.Capacities, policy guardrail.Policy,
) (resize fleet.Resize, err error) {
	if to != nil {
		return d.Endpoint.Resize(ctx, s, to, policy)
	}
	if len(resizeSteps(s.Live.Capacities(), s.Goal.Declared)) > 0 {
		targets, err := d.Region.Scaling.TargetsOf(ctx, s.Live)
		if err != nil {
			return resize, err
		}
		to = wantedCapacity(s, targets)
		if err := s.Reviewed.CheckSizes(s.Live, to, scaledBy(s, targets)); err != nil {
			return resize, err
		}
	}
	resize, err = d.Endpoint.Resize(ctx, s, to, policy)
	if !s.Prepared && !s.Serving.Imported {
		resize.Orders = d.orders(s, func(*catalog.Spec) bool { return false })
	}
	return resize, err
}
