// Package autoscaling defines sagemaker_autoscaling.
package autoscaling

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/hashicorp/go-cty/cty"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/apierr"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/custody"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/notice"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/provider/hosting"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/scaling"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/shape"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/tf"
)

var (
	scalableArguments = []string{"endpoint_name", "variant_name", "inference_component_name"}
	rangeArguments    = []string{"min_capacity", "max_capacity"}
)

// Resource returns the resource type.
func Resource() *tf.Resource {
	return &tf.Resource{
		Name: "autoscaling",
		Doc: "The autoscaling of one variant or one inference component: its range, target tracking and schedules, " +
			"and what it takes to wake from zero. `arn` is the scalable target's, and a rollout can change it.",
		Fields: autoscalingFields,
		// It waits for the endpoint, and then for the capacity that a new minimum adds.
		Timeouts: tf.Timeouts{Create: 2 * time.Hour, Update: 2 * time.Hour, Delete: tf.QuickTimeouts.Delete},
		Identity: tf.Identity{Keys: []string{"id"}, Parse: func(id string) ([]string, error) {
			if _, ok := scaling.ParseScalable(id); !ok {
				return nil, errors.New("it must be endpoint/<endpoint>/variant/<variant> or inference-component/<name>, with or without @<region>")
			}
			return []string{id}, nil
		}},
		NamedBy: scalableArguments,
		Private: hosting.NewPrivate,
		Rules:   autoscalingRules,
		Plan:    planAutoscaling,
		Create:  func(ctx context.Context, op *tf.Operation) error { return applyAutoscaling(ctx, op, nil) },
		Read:    readAutoscaling,
		Update: func(ctx context.Context, op *tf.Operation) error {
			var before scaling.Autoscaling
			if err := op.Fields.Expand(op.Prior, &before); err != nil {
				return err
			}
			return applyAutoscaling(ctx, op, &before)
		},
		Delete: deleteAutoscaling,
	}
}

func scalableOf(v shape.Value) scaling.Scalable {
	return scaling.Scalable{Endpoint: v.Get("endpoint_name").Str(), Variant: v.Get("variant_name").Str(),
		Component: v.Get("inference_component_name").Str()}
}

func applyAutoscaling(ctx context.Context, op *tf.Operation, before *scaling.Autoscaling) error {
	r := scaling.Request{Scalable: scalableOf(op.Planned), Before: before, Tags: op.WantedTags(), Managed: op.Tags.Managed}
	if err := op.Expand(&r.Autoscaling); err != nil {
		return err
	}
	if before == nil {
		hosting.PrivateOf(op.Private).Scaling.Holder = custody.NewHolder()
	}
	err := hosting.RolloutsIn(op.Region).Scaling.Autoscale(ctx, r, progressOf(op))
	op.SetString("arn", hosting.PrivateOf(op.Private).Scaling.ARN)
	op.SetString("holder", hosting.PrivateOf(op.Private).Scaling.Holder)
	if hosting.PrivateOf(op.Private).Scaling.Exists() {
		op.SetID(r.ID())
	}
	if err == nil && r.ReachesZero() && !hosting.PrivateOf(op.Private).Scaling.Serverless {
		op.SetString("wake_alarm_name", r.WakeAlarm())
	}
	return err
}

func readAutoscaling(ctx context.Context, op *tf.Operation) error {
	what, _ := scaling.ParseScalable(op.ID())
	var known scaling.Autoscaling
	if err := op.Fields.Expand(op.State, &known); err != nil {
		return err
	}
	view, err := hosting.RolloutsIn(op.Region).Scaling.Observe(ctx, what, known, progressOf(op), op.Importing())
	if apierr.Is(err, apierr.AlarmsUnreadable) && !op.Importing() {
		notice.Warn(ctx, "Autoscaling was not refreshed", "This plan takes the autoscaling of %s as state has it, and shows no change that "+
			"was made outside Terraform.\n\nReason: %s", what, apierr.Explain(err))
		return nil
	}
	if err != nil {
		return err
	}
	if view == nil || (view.Settings == nil && op.Importing()) {
		op.Gone()
		return nil
	}
	// Without a target it stays in state with no ARN: an update registers it again, and a delete clears what remains.
	op.SetString("arn", hosting.PrivateOf(op.Private).Scaling.ARN)
	op.SetString("holder", hosting.PrivateOf(op.Private).Scaling.Holder)
	op.SetString("wake_alarm_name", view.WakeAlarm)
	if view.Settings == nil {
		return nil
	}
	op.Flatten(struct{ EndpointName, VariantName, InferenceComponentName string }{what.Endpoint, what.Variant, what.Component})
	op.Flatten(view.Settings)
	if !hosting.PrivateOf(op.Private).Scaling.Old || op.Importing() {
		op.SetTags(view.Tags)
	}
	op.State = op.State.WithEach("schedule", func(_ int, block shape.Value) shape.Value {
		live := view.Settings.Schedules[slices.IndexFunc(view.Settings.Schedules,
			func(s scaling.Schedule) bool { return s.Name == block.Get("name").Str() })]
		return block.With("min_capacity", boundVal(live.MinCapacity)).With("max_capacity", boundVal(live.MaxCapacity))
	})
	return nil
}

// progressOf falls back on the attributes, since the delete of a tainted resource gets no private state.
func progressOf(op *tf.Operation) *scaling.Progress {
	progress := &hosting.PrivateOf(op.Private).Scaling
	if *progress == (scaling.Progress{}) && !op.Prior.IsNull() {
		*progress = scaling.Progress{ARN: op.Prior.Get("arn").Str(), Holder: op.Prior.Get("holder").Str(), Marked: true}
		progress.Alarm = op.Prior.Get("wake_alarm_name").IsSet()
	}
	return progress
}

func deleteAutoscaling(ctx context.Context, op *tf.Operation) error {
	op.HandedOver(ctx)
	return hosting.RolloutsIn(op.Region).Scaling.Remove(ctx, scalableOf(op.State), progressOf(op), op.NameIsWanted())
}

// boundVal keeps 0 and null apart, which the mapper takes for the same.
func boundVal(n *int32) cty.Value {
	if n == nil {
		return cty.NullVal(cty.Number)
	}
	return cty.NumberIntVal(int64(*n))
}
