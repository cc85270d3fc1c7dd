package serving

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/catalog"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/fleet/endpoint"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/rollout"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/shape"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/tf"
)

// deploymentPlan is what a plan knows of a deployment's goal.
type deploymentPlan struct {
	*tf.Plan
	// next leaves out what is not known, and then its names mean nothing.
	next         endpoint.Children
	known, sized bool
	// damaged says that its configuration or a model has been deleted.
	damaged bool
}

func planDeployment(ctx context.Context, p *tf.Plan) (err error) {
	privateOf(p.Private).NeedsDeploy = false
	planReplacement(ctx, p)
	keepImportedFills(p)
	d := deploymentPlan{Plan: p, sized: knowsSizes(p.Exact, deploymentVariants, "name", "instance_count", "weight", "inference_components")}
	d.known = !slices.ContainsFunc(deploymentArguments(), func(name string) bool { return !p.Exact.Get(name).IsWhollyKnown() })
	r := &rollout.Record{}
	if p.Updating() {
		r, err = deploymentRecord(p.Private, p.Prior)
	}
	if err != nil {
		return err
	}
	d.next, err = expandChildren(p.Fields, p.Revealed(), r)
	defer func() {
		recordPlanned(p, catalog.EndpointRef, catalog.Planned{Spec: d.goal().Config, Sketch: d.sketch()})
	}()
	err = cmp.Or(err, checkSmokeTests(p, d.goal().Content), checkDeployment(ctx, p, d.next, r))
	switch {
	case err != nil:
		return err
	case !p.Updating():
		s := sizesOf(p, r, d.sketch())
		announceCreation(ctx, p, catalog.EndpointRef, d.sized, cmp.Or(s.wanted.Instances().String(), "serverless"))
		reviewBudget(ctx, p, s, rollout.Create)
		return checkStages(ctx, p, s.fleet())
	}
	return d.planUpdate(ctx, r)
}

// goal has no content unless all of it is known.
func (d deploymentPlan) goal() endpoint.Children {
	if !d.known {
		return endpoint.Children{}
	}
	return d.next
}

func (d deploymentPlan) sketch() *catalog.Spec {
	if !d.sized {
		return nil
	}
	return d.next.Config
}

func (d deploymentPlan) planUpdate(ctx context.Context, r *rollout.Record) (err error) {
	p := d.Plan
	var needsFleet bool
	f := deploymentFleet(p.Region, p.Prior.Get("name").Str(), d.goal())
	d.damaged, needsFleet, err = f.Damage(ctx, r.Serving)
	if err != nil {
		return err
	}
	edit := editOf(p)
	edit.Unknown = edit.Unknown || !d.known
	edit.Replaces, edit.Adjusts = needsFleet || dropsProvisioned(p), d.damaged || p.Changes(deploymentVariants...)
	forecast, err := forecastFor(ctx, p, f, r, edit)
	if err != nil || forecast.First == rollout.Done {
		announceQuietEdit(p)
		return err
	}
	s := sizesOf(p, r, d.sketch())
	c, err := d.change(r, forecast, s)
	if err != nil {
		return err
	}
	announce(ctx, p, catalog.EndpointRef(p.Prior.Get("id").Str()), c)
	d.planOutputs(forecast, s)
	if startsFleet(forecast.Next) || forecast.Next == rollout.Adjust {
		reviewBudget(ctx, p, s, forecast.Next)
	}
	if forecast.Next == rollout.Adjust {
		checkWeights(ctx, p, r.Serving.Declared, s.declared)
	}
	if startsFleet(forecast.Next) {
		return checkStages(ctx, p, s.fleet())
	}
	return nil
}

func (d deploymentPlan) planOutputs(forecast rollout.Forecast, s sizes) {
	planLiveVariants(d.Plan, s, d.goal().Content, forecast.First)
	planDeploy(d.Plan, forecast.First)
	if forecast.First == rollout.Adjust {
		return
	}
	for _, name := range deploymentArguments() {
		d.Set(name, d.Exact.Get(name).Raw())
	}
	d.Unknown("model_names")
	if d.known && startsFleet(forecast.Next) {
		d.Set("model_names", shape.MapVal(d.next.ModelNames()))
	}
}

// dropsProvisioned reports whether provisioned concurrency is taken away, which needs a new fleet.
func dropsProvisioned(p *tf.Plan) bool {
	provisioned := func(v shape.Value) shape.Value {
		return v.Get("variant").Get("serverless_config").Get("provisioned_concurrency")
	}
	return provisioned(p.Prior).IsSet() && !provisioned(p.Planned).IsSet()
}

func (d deploymentPlan) change(r *rollout.Record, forecast rollout.Forecast, s sizes) (change, error) {
	c := changeOf(d.Plan, r, forecast)
	c.open = c.open || !d.known
	last, err := expandChildren(d.Fields, d.Prior, r)
	if err != nil {
		return c, err
	}
	edits, resizes := d.edits(), resizing(last.Config.Capacities(), s)
	if isByHand(d.Plan, handSize) && len(resizes) > 0 && !isResized(r.Serving.Declared, s.declared) {
		resizes = append(resizes, "it undoes a resize made by hand")
	}
	if !d.known && len(edits) == 0 && len(c.why) == 0 {
		return change{kind: inPlace, why: []string{"a count or a weight changes"}, open: true}, nil
	}
	if !startsFleet(forecast.Next) {
		c.why = append(c.why, resizes...)
		switch {
		case len(c.why) > 0:
		case d.damaged:
			c.why = []string{"its configuration or a model has been deleted, and is made again"}
		default:
			c.why = []string{untouched}
		}
		return c, nil
	}
	c.why = slices.Concat(c.why, edits, undoing(d.Plan, r))
	if d.next.SeparatesSecrets {
		c.why = append(c.why, "variants with different secrets have shared one model, and each gets its own")
	}
	switch {
	case len(c.why) > 0:
	case dropsProvisioned(d.Plan):
		c.why = []string{"provisioned_concurrency is taken away"}
	case last.Config.Ref().Name != r.Serving.Source:
		c.why = []string{"it does not serve what its arguments say"}
	default:
		c.why = []string{"its configuration or a model has been deleted"}
	}
	c.why = append(c.why, resizes...)
	tried := proof{fleet: s.fleet(), wayBack: forecast.WayBack}
	if d.next.Config.Config.ProductionVariants != nil && (!d.known || last.Config.Ref().Name != r.Serving.Source || d.next.Untried(last)) {
		tried.candidate = "tested on 1 candidate"
	}
	how, known := tried.words(d.Plan)
	c.how, c.open = append(c.how, how), c.open || !known
	if peak := s.peak(d.Plan, forecast.Next); len(peak) > 0 && s.wanted != nil {
		c.how = append(c.how, "up to "+peak.String()+" at once")
	}
	if former := formerObjects(r); len(former) > 0 {
		c.how = append(c.how, "it stops using "+strings.ReplaceAll(catalog.List(former), `"`, ""))
	}
	return c, nil
}

// edits words those that need new instances.
func (d deploymentPlan) edits() (why []string) {
	inside := deploymentVariantFields("").Without("name", "instance_count", "weight", "serverless_config").Each(shape.Field.Unfilled)
	memorySize := func(v shape.Value) shape.Value { return v.Get("serverless_config").Get("memory_size_in_mb") }
	for _, block := range deploymentVariants {
		if d.Exact.Get(block).IsUnknown() {
			why = append(why, block+" changes")
			continue
		}
		before, after := variantsByName(d.Prior.Get(block)), variantsByName(d.Exact.Get(block))
		for _, name := range slices.Sorted(maps.Keys(after)) {
			if was, stays := before[name]; !stays {
				why = append(why, strings.TrimSpace(block+" "+name)+" is added")
			} else if names := edited(inside, was, after[name]); shape.Equivalent(memorySize(was), memorySize(after[name])) {
				why = append(why, changing(names, name)...)
			} else {
				why = append(why, changing(append(names, "serverless_config"), name)...)
			}
		}
		for _, name := range slices.Sorted(maps.Keys(before)) {
			if _, stays := after[name]; !stays {
				why = append(why, block+" "+name+" is removed")
			}
		}
	}
	return append(why, changing(edited(d.Fields.Only(deploymentArguments()...).Without(deploymentVariants...), d.Prior, d.Exact), "")...)
}

func variantsByName(blocks shape.Value) map[string]shape.Value {
	variants := map[string]shape.Value{}
	for _, v := range blocks.Items() {
		variants[v.Get("name").Str()] = v
	}
	return variants
}

// resizing words the edits that apply in place.
func resizing(before catalog.Capacities, s sizes) (why []string) {
	for _, name := range slices.Sorted(maps.Keys(s.declared)) {
		was, stays := before[name]
		if !stays {
			continue
		}
		now := s.declared[name]
		if was.Count != now.Count && was.MaxConcurrency == 0 {
			was.Count = s.live[name].Count // an autoscaler may have moved it
		}
		note := func(argument string, from, to float32) {
			if from != to {
				why = append(why, fromTo("the "+argument+" of "+name, from, to))
			}
		}
		note("instance_count", float32(was.Count), float32(now.Count))
		note("weight", was.Weight, now.Weight)
		note("max_concurrency", float32(was.MaxConcurrency), float32(now.MaxConcurrency))
		note("provisioned_concurrency", float32(was.Provisioned), float32(now.Provisioned))
	}
	return why
}
