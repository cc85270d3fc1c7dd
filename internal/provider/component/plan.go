package component

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/hashicorp/go-cty/cty"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/catalog"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/guardrail"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/provider/hosting"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/rollout"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/shape"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/tf"
)

func planInferenceComponent(ctx context.Context, p *tf.Plan) error {
	defer hosting.RecordPlanned(p, catalog.ComponentRef, catalog.Planned{})
	hosting.PrivateOf(p.Private).NeedsDeploy = false
	p.ReplaceIfStatus(hosting.DeadEnds...)
	if p.Updating() && losesHost(p) {
		p.Unknown("status")
		p.Replace("status")
	}
	keepInheritedFills(p)
	checkComponent(ctx, p)
	if len(p.Replacing) > 0 {
		hosting.AnnounceReplacement(ctx, p, catalog.ComponentRef(p.Prior.Get("id").Str()))
	}
	if copies := p.Planned.Get("runtime_config").Get("copy_count"); !p.Updating() {
		hosting.AnnounceCreation(ctx, p, catalog.ComponentRef, true)
		if err := hosting.AskForWithheld(p); err != nil || !copies.IsSet() {
			return err
		}
		return hosting.CheckStages(ctx, p, guardrail.OfComponent(int32(copies.Int()), false))
	}
	return planComponentUpdate(ctx, p)
}

// losesHost reports whether this run replaces a component's endpoint or its base. A new one takes over nothing from the old one.
func losesHost(p *tf.Plan) bool {
	hosts := []catalog.Ref{catalog.EndpointRef(p.Prior.Get("endpoint_name").Str())}
	for _, spec := range specificationsOf(p.Prior) {
		hosts = append(hosts, catalog.ComponentRef(spec.Get("base_inference_component_name").Str()))
	}
	return hosting.CatalogOf(p.Region).IsExpected(hosts)
}

// keepInheritedFills plans no rollout for leaving out what hashicorp/aws has stored although nobody wrote it.
func keepInheritedFills(p *tf.Plan) {
	if !p.Updating() || (!hosting.PrivateOf(p.Private).Inherited && p.Prior.Get("revision").IsSet()) {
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
	edit := hosting.EditOf(p)
	edit.Replaces = !p.Knows(componentSpecs...) || (p.Changes(componentSpecs...) && respecifies(p.Fields, p.Prior, p.Planned))
	edit.Adjusts = changesCopies(p.Prior, p.Planned)
	edit.BaseMoves = expectBase(p)
	hosting.ExpectRebuilds(ctx, p, c.Subject().Ref, c.Models())
	if err := warnOfOtherSecrets(ctx, p, edit); err != nil {
		return err
	}
	forecast, err := hosting.ForecastFor(ctx, p, c, r, edit)
	if err == nil {
		err = noteBase(p, forecast.First != rollout.Done && forecast.First != rollout.Adjust)
	}
	if err != nil || forecast.First == rollout.Done {
		hosting.AnnounceQuietEdit(ctx, p)
		return err
	}
	isAdapter := baseOf(p.Prior) != ""
	fleet := guardrail.OfComponent(int32(p.Prior.Get("current_copy_count").Int()), isAdapter)
	hosting.Announce(ctx, p, c.Subject().Ref, componentChange(ctx, p, r, forecast, edit, fleet))
	planComponentOutputs(p, forecast.First, edit)
	if hosting.StartsFleet(forecast.Next) {
		warnOfAdapters(ctx, p)
		return cmp.Or(hosting.AskForWithheld(p), hosting.CheckStages(ctx, p, fleet))
	}
	return nil
}

// warnOfOtherSecrets is for a specification that stays as it is. Any other sends its secrets anew.
func warnOfOtherSecrets(ctx context.Context, p *tf.Plan, edit rollout.Edit) error {
	live, isRead := hosting.CatalogOf(p.Region).LastSeen(catalog.ComponentRef(p.Prior.Get("id").Str()))
	if !isRead || edit.Replaces || live.Busy() || !hosting.HasSecrets(p) {
		return nil
	}
	var wanted catalog.Content
	err := expandComponent(p.Fields, p.Revealed(), &wanted.Inline)
	if err == nil && wanted.Secrets() != (catalog.Content{Inline: live.Component.Specs()}).Secrets() {
		hosting.WarnOfUnsentSecrets(ctx, live.Ref)
	}
	return err
}

func planComponentOutputs(p *tf.Plan, first rollout.Step, edit rollout.Edit) {
	hosting.PlanDeploy(p, first)
	p.Unknown("last_modified_time")
	if edit.Adjusts || edit.Status != catalog.InService {
		p.Unknown("current_copy_count")
		p.Planned = p.Planned.WithEach("runtime_config", func(_ int, v shape.Value) shape.Value {
			return hosting.Blurred(v, "current_copy_count", "desired_copy_count", "placement_status")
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
			return spec.WithEach("container", func(_ int, c shape.Value) shape.Value { return hosting.Blurred(c, "resolved_image") })
		})
	}
}

func componentChange(
	ctx context.Context, p *tf.Plan, r *rollout.Record, forecast rollout.Forecast, edit rollout.Edit, fleet guardrail.Fleet,
) hosting.Change {
	c := hosting.ChangeOf(p, r, forecast)
	if edit.BaseMoves && forecast.Next == rollout.Verify {
		c.Why, c.Open = []string{"its base has a rollout"}, true
	}
	if hosting.StartsFleet(forecast.Next) {
		c.Why = append(c.Why, specificationEdits(p, edit)...)
		if len(c.Why) == 0 {
			c.Why = []string{"its model is not what the copies were started from"}
		}
		// With no model of another resource, the arguments alone say whether it is the way back.
		hasModel := hasAnyModel(p.Planned)
		tried := hosting.Tryout{Fleet: fleet, Candidate: "tested on 1 candidate"}
		tried.WayBack, tried.Fetches, tried.MayGoBack = !hasModel && forecast.WayBack, forecast.Fetches, hasModel && forecast.HasPrevious
		how, known := tried.Words(ctx, p)
		c.How, c.Open = append(c.How, how), c.Open || !known || !knowsSpecifications(p, r)
	}
	if edit.Adjusts {
		before, after := p.Prior.Get("runtime_config").Get("desired_copy_count"), p.Planned.Get("runtime_config").Get("copy_count")
		if after.IsSet() {
			c.Why = append(c.Why, hosting.FromTo("copy_count", before.Int(), after.Int()))
		} else {
			c.Why, c.Open = append(c.Why, "copy_count changes"), true
		}
		if hosting.IsByHand(p, hosting.HandCopies) {
			c.Why = append(c.Why, "it undoes a resize made by hand")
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
		names := hosting.Edited(inside.Without("container"), before, after)
		names = append(names, hosting.Edited(inside.Only("container")[0].Children(), before.Get("container"), after.Get("container"))...)
		why = hosting.Changing(names, "")
	default:
		why = []string{"its specifications change"}
	}
	if hosting.IsByHand(p, hosting.HandSpecification) {
		why = append(why, "it undoes a change made by hand")
	}
	return why
}

// knowsSpecifications passes over the name of a model that is sure to be a new one.
func knowsSpecifications(p *tf.Plan, r *rollout.Record) bool {
	former := catalog.ModelRef(p.Prior.Get("specification").Get("model_name").Str())
	planned := p.Planned
	if r.Phase == rollout.Idle && hosting.CatalogOf(p.Region).SuccessorOf(former).Unnamed {
		planned = planned.WithEach("specification", func(_ int, spec shape.Value) shape.Value {
			return spec.With("model_name", cty.StringVal(""))
		})
	}
	return planned.Get("specification").IsWhollyKnown() && planned.Get("specifications").IsWhollyKnown()
}
