package serving

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/hashicorp/go-cty/cty"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/catalog"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/guardrail"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/rollout"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/shape"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/tf"
)

func planInferenceComponent(ctx context.Context, p *tf.Plan) error {
	defer recordPlanned(p, catalog.ComponentRef, catalog.Planned{})
	privateOf(p.Private).NeedsDeploy = false
	p.ReplaceIfStatus(deadEnds...)
	if p.Updating() && losesHost(p) {
		p.Unknown("status")
		p.Replace("status")
	}
	keepInheritedFills(p)
	checkComponent(ctx, p)
	if len(p.Replacing) > 0 {
		announceReplacement(ctx, p, catalog.ComponentRef(p.Prior.Get("id").Str()))
	}
	if copies := p.Planned.Get("runtime_config").Get("copy_count"); !p.Updating() {
		announceCreation(ctx, p, catalog.ComponentRef, true)
		if !copies.IsSet() {
			return nil
		}
		return checkStages(ctx, p, guardrail.OfComponent(int32(copies.Int())))
	}
	return planComponentUpdate(ctx, p)
}

// losesHost reports whether this run replaces a component's endpoint or its base. A new one takes over nothing from the old one.
func losesHost(p *tf.Plan) bool {
	hosts := []catalog.Ref{catalog.EndpointRef(p.Prior.Get("endpoint_name").Str())}
	for _, spec := range specificationsOf(p.Prior) {
		hosts = append(hosts, catalog.ComponentRef(spec.Get("base_inference_component_name").Str()))
	}
	return catalogOf(p.Region).IsExpected(hosts)
}

// keepInheritedFills plans no rollout for leaving out what hashicorp/aws has stored although nobody wrote it.
func keepInheritedFills(p *tf.Plan) {
	if !p.Updating() || (!privateOf(p.Private).Inherited && p.Prior.Get("revision").IsSet()) {
		return
	}
	for _, f := range p.Fields.Only(componentSpecs...) {
		lenient := f.FilledInside("image", "max_memory_required_in_mb", "number_of_cpu_cores_required",
			"number_of_accelerator_devices_required", "metric_publish_frequency_in_seconds")
		if written := p.Config.Get(f.Name()); written.IsWhollyKnown() && lenient.MayDescribe(written, p.Prior.Get(f.Name())) {
			p.Set(f.Name(), p.Prior.Get(f.Name()).Raw())
		}
	}
}

// respecifies reports whether two states send different specifications, however they spell them.
func respecifies(fields shape.Fields, before, after shape.Value) bool {
	var was, now catalog.ComponentSpecs
	err := cmp.Or(expandComponent(fields, before, &was), expandComponent(fields, after, &now))
	return err != nil || !maps.Equal(was.FlatFields(), now.FlatFields())
}

func planComponentUpdate(ctx context.Context, p *tf.Plan) error {
	c, r, err := componentFleet(p.Region, p.Fields, p.Private, p.Prior.Get("id").Str(), p.Prior, p.Planned)
	if err != nil {
		return err
	}
	edit := editOf(p)
	edit.Replaces = !p.Knows(componentSpecs...) || (p.Changes(componentSpecs...) && respecifies(p.Fields, p.Prior, p.Planned))
	edit.Adjusts = changesCopies(p.Prior, p.Planned)
	forecast, err := forecastFor(ctx, p, c, r, edit)
	if err != nil || forecast.First == rollout.Done {
		announceQuietEdit(p)
		return err
	}
	fleet := guardrail.OfComponent(int32(p.Prior.Get("current_copy_count").Int()))
	announce(ctx, p, c.Subject().Ref, componentChange(p, r, forecast, edit, fleet))
	planComponentOutputs(p, forecast.First, edit)
	if startsFleet(forecast.Next) {
		return checkStages(ctx, p, fleet)
	}
	return nil
}

func planComponentOutputs(p *tf.Plan, first rollout.Step, edit rollout.Edit) {
	planDeploy(p, first)
	p.Unknown("last_modified_time")
	if edit.Adjusts || edit.Status != catalog.InService {
		p.Unknown("current_copy_count")
		p.Planned = p.Planned.WithEach("runtime_config", func(_ int, v shape.Value) shape.Value {
			return blurred(v, "current_copy_count", "desired_copy_count", "placement_status")
		})
	}
	if first == rollout.Adjust {
		return
	}
	if !p.Knows(componentSpecs...) || hasAnyModel(p.Prior) || hasAnyModel(p.Planned) {
		p.Unknown("deployed_model_names")
	}
	for _, block := range componentSpecs {
		p.Planned = p.Planned.WithEach(block, func(_ int, spec shape.Value) shape.Value {
			return spec.WithEach("container", func(_ int, c shape.Value) shape.Value { return blurred(c, "resolved_image") })
		})
	}
}

func componentChange(p *tf.Plan, r *rollout.Record, forecast rollout.Forecast, edit rollout.Edit, fleet guardrail.Fleet) change {
	c := changeOf(p, r, forecast)
	if startsFleet(forecast.Next) {
		c.why = append(c.why, specificationEdits(p, edit)...)
		if len(c.why) == 0 {
			c.why = []string{"its model is not what the copies were started from"}
		}
		// With no model of another resource, the arguments alone say whether it is the way back.
		hasModel := hasAnyModel(p.Planned)
		tried := proof{fleet: fleet, candidate: "tested on 1 candidate"}
		tried.wayBack, tried.mayGoBack = !hasModel && forecast.WayBack, hasModel && r.HasPrevious()
		how, known := tried.words(p)
		c.how, c.open = append(c.how, how), c.open || !known || !knowsSpecifications(p, r)
	}
	if edit.Adjusts {
		before, after := p.Prior.Get("runtime_config").Get("copy_count"), p.Planned.Get("runtime_config").Get("copy_count")
		if after.IsSet() {
			c.why = append(c.why, fromTo("copy_count", before.Int(), after.Int()))
		} else {
			c.why, c.open = append(c.why, "copy_count changes"), true
		}
		if isByHand(p, handCopies) {
			c.why = append(c.why, "it undoes a resize made by hand")
		}
	}
	return c
}

func hasAnyModel(v shape.Value) bool {
	return slices.ContainsFunc(specificationsOf(v), func(spec shape.Value) bool { return !spec.Get("model_name").IsUnset() })
}

func specificationEdits(p *tf.Plan, edit rollout.Edit) (why []string) {
	before, after := p.Prior.Get("specification"), p.Planned.Get("specification")
	switch {
	case !edit.Replaces:
		return nil
	case before.IsSet() && after.IsSet():
		inside := specificationFields()
		names := edited(inside.Without("container"), before, after)
		names = append(names, edited(inside.Only("container")[0].Children(), before.Get("container"), after.Get("container"))...)
		why = changing(names, "")
	default:
		why = []string{"its specifications change"}
	}
	if isByHand(p, handSpecification) {
		why = append(why, "it undoes a change made by hand")
	}
	return why
}

// knowsSpecifications passes over the name of a model that is sure to be a new one.
func knowsSpecifications(p *tf.Plan, r *rollout.Record) bool {
	former := catalog.ModelRef(p.Prior.Get("specification").Get("model_name").Str())
	planned := p.Planned
	if r.Phase == rollout.Idle && catalogOf(p.Region).SuccessorOf(former).Unnamed {
		planned = planned.WithEach("specification", func(_ int, spec shape.Value) shape.Value {
			return spec.With("model_name", cty.StringVal(""))
		})
	}
	return planned.Get("specification").IsWhollyKnown() && planned.Get("specifications").IsWhollyKnown()
}
