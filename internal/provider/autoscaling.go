package provider

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/hashicorp/go-cty/cty"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/hosting"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/object"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/shape"
)

var (
	scalableArguments = []string{"endpoint_name", "variant_name", "inference_component_name"}
	rangeArguments    = []string{"min_capacity", "max_capacity"}
)

func autoscalingResource() *resource {
	return &resource{
		name: "autoscaling",
		doc: "The autoscaling of one variant or one inference component: its range, target tracking and schedules, " +
			"and what it takes to wake from zero. `arn` is the scalable target's, and a rollout can change it.",
		fields: autoscalingFields,
		// It waits for the endpoint, and then for the capacity that a new minimum adds.
		timeouts: timeouts{create: 2 * time.Hour, update: 2 * time.Hour, delete: quickTimeouts.delete},
		identity: identity{keys: []string{"id"}, parse: func(id string) ([]string, error) {
			if _, ok := hosting.ParseScalable(id); !ok {
				return nil, errors.New("it must be endpoint/<endpoint>/variant/<variant> or inference-component/<name>, with or without @<region>")
			}
			return []string{id}, nil
		}},
		rules:  autoscalingRules,
		plan:   planAutoscaling,
		create: func(ctx context.Context, op *operation) error { return applyAutoscaling(ctx, op, nil) },
		read:   readAutoscaling,
		update: func(ctx context.Context, op *operation) error {
			var before hosting.Autoscaling
			if err := op.fields.Expand(op.prior, &before); err != nil {
				return err
			}
			return applyAutoscaling(ctx, op, &before)
		},
		delete: deleteAutoscaling,
	}
}

func scalableOf(v shape.Value) hosting.Scalable {
	return hosting.Scalable{Endpoint: v.Get("endpoint_name").Str(), Variant: v.Get("variant_name").Str(), Component: v.Get("inference_component_name").Str()}
}

// foreseeEndpoint tells an endpoint's autoscaling what has been planned for it. config may be nil.
func (p *plan) foreseeEndpoint(config *hosting.Spec) {
	if name := p.planned.Get("name"); p.hosting != nil && name.IsSet() {
		moves := !p.updating() || p.planned.Get("revision").IsUnknown()
		p.hosting.Foresee(hosting.Scalable{Endpoint: name.Str()}, hosting.Outlook{Moves: moves, Config: config})
	}
}

// foreseeComponent does the same for a component, whose target survives a rollout.
func (p *plan) foreseeComponent() {
	if name := p.planned.Get("name"); p.hosting != nil && name.IsSet() {
		p.hosting.Foresee(hosting.Scalable{Component: name.Str()}, hosting.Outlook{Moves: !p.updating()})
	}
}

func planAutoscaling(ctx context.Context, p *plan) error {
	known := func(names ...string) bool {
		return !slices.ContainsFunc(names, func(name string) bool { return !p.planned.Get(name).IsWhollyKnown() })
	}
	rescheduled := !slices.EqualFunc(p.prior.Get("schedule").Items(), p.exact.Get("schedule").Items(), setsSameBounds)
	if rescheduled {
		p.set("schedule", p.exact.Get("schedule").Raw())
	}
	var wanted hosting.Autoscaling
	if err := p.fields.Expand(p.planned, &wanted); err != nil {
		return err
	}
	what := scalableOf(p.planned)
	switch {
	case !known(scalableArguments...) || !known("min_capacity", "schedule"):
		p.unknown("wake_alarm_name")
	case wanted.ReachesZero():
		p.set("wake_alarm_name", cty.StringVal(what.WakeAlarm()))
	default:
		p.set("wake_alarm_name", cty.NullVal(cty.String))
	}
	edited := rescheduled || p.changes(append(fieldNames(p.fields), "timeouts")...)
	if p.updating() && !edited && p.prior.Get("arn").IsSet() && !p.hosting.Moves(what) {
		return nil
	}
	// The target may be registered anew before or during the apply.
	p.unknown("arn")
	if n := len(p.planned.Get("tags_all").Entries()); n >= object.MaxTags {
		return attributeErrorf("tags", "Invalid tags", "tags and the provider's default_tags come to %d, and a scalable target has room for %d beside the provider's mark.", n, object.MaxTags-1)
	}
	if p.hosting == nil || !known(scalableArguments...) {
		return nil
	}
	if !known("target_tracking") {
		wanted.TargetTracking = nil
	}
	return p.hosting.CheckScaling(ctx, what, wanted)
}

// setsSameBounds tells a schedule that sets a bound to 0 from one that leaves it alone, as the plugin SDK cannot.
func setsSameBounds(a, b shape.Value) bool {
	return !slices.ContainsFunc(rangeArguments, func(name string) bool { return a.Get(name).IsNull() != b.Get(name).IsNull() })
}

func applyAutoscaling(ctx context.Context, op *operation, before *hosting.Autoscaling) error {
	r := hosting.ScalingRequest{Scalable: scalableOf(op.planned), Before: before, Tags: op.wantedTags(), Managed: op.tags.managed}
	if err := op.expand(&r.Autoscaling); err != nil {
		return err
	}
	err := op.hosting.Autoscale(ctx, r, &op.memory.Scaling)
	if op.setString("arn", op.memory.Scaling.ARN); op.memory.Scaling.ARN != "" {
		op.setID(r.ID())
	}
	return err
}

func readAutoscaling(ctx context.Context, op *operation) error {
	what, _ := hosting.ParseScalable(op.id())
	var known hosting.Autoscaling
	if err := op.fields.Expand(op.state, &known); err != nil {
		return err
	}
	view, err := op.hosting.ObserveScaling(ctx, what, known, &op.memory.Scaling)
	if err != nil {
		return err
	}
	if view == nil || (view.Settings == nil && op.importing()) {
		op.gone()
		return nil
	}
	// Without a target it stays in state with no ARN: an update registers it again, and a delete clears what remains.
	op.setString("arn", op.memory.Scaling.ARN)
	op.setString("wake_alarm_name", view.WakeAlarm)
	if view.Settings == nil {
		return nil
	}
	op.flatten(struct{ EndpointName, VariantName, InferenceComponentName string }{what.Endpoint, what.Variant, what.Component})
	op.flatten(view.Settings)
	op.setTags(view.Tags)
	op.state = op.state.WithEach("schedule", func(_ int, block shape.Value) shape.Value {
		live := view.Settings.Schedules[slices.IndexFunc(view.Settings.Schedules, func(s hosting.Schedule) bool { return s.Name == block.Get("name").Str() })]
		return block.With("min_capacity", boundVal(live.MinCapacity)).With("max_capacity", boundVal(live.MaxCapacity))
	})
	return nil
}

func deleteAutoscaling(ctx context.Context, op *operation) error {
	progress := op.memory.Scaling
	if progress == (hosting.ScalingProgress{}) { // the delete of a tainted resource gets no memory
		progress = hosting.ScalingProgress{ARN: op.state.Get("arn").Str(), Marked: true, Alarm: op.state.Get("wake_alarm_name").IsSet()}
	}
	return op.hosting.RemoveScaling(ctx, scalableOf(op.state), &progress)
}

// boundVal keeps 0 and null apart, which the mapper takes for the same.
func boundVal(n *int32) cty.Value {
	if n == nil {
		return cty.NullVal(cty.Number)
	}
	return cty.NumberIntVal(int64(*n))
}
