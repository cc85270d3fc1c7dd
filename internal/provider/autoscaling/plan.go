package autoscaling

import (
	"cmp"
	"context"
	"slices"

	"github.com/hashicorp/go-cty/cty"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/apierr"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/object"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/provider/hosting"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/scaling"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/shape"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/tf"
)

func planAutoscaling(ctx context.Context, p *tf.Plan) error {
	rescheduled := !slices.EqualFunc(p.Prior.Get("schedule").Items(), p.Exact.Get("schedule").Items(), setsSameBounds)
	if rescheduled {
		p.Set("schedule", p.Exact.Get("schedule").Raw())
	}
	var wanted scaling.Autoscaling
	if err := p.Fields.Expand(p.Planned, &wanted); err != nil {
		return err
	}
	what := scalableOf(p.Planned)
	progress := hosting.PrivateOf(p.Private).Scaling
	if p.Knows(scalableArguments...) && hosting.IsPlannedTwice(p, what.ID(), progress.Holder) {
		return apierr.Problemf("Two resources scale one target", "Another sagemaker_autoscaling in this configuration is for %s, too. "+
			"Put all of its policies and schedules in one resource.", what)
	}
	waking := scaling.WakingUnknown
	switch {
	case p.Updating() && progress.Serverless:
		waking = scaling.WakesByItself
	case p.Updating() || what.Component != "":
		waking = scaling.NeedsWaking
	}
	planWakeAlarm(p, wanted, waking)
	edited := rescheduled || p.Changes(append(p.Fields.Names(), "timeouts")...)
	if p.Updating() && !edited && (p.Prior.Get("arn").IsSet() || progress.Old) && !hosting.RolloutsIn(p.Region).Scaling.Moves(what) {
		return nil
	}
	// The target may be registered anew before or during the apply.
	p.Unknown("arn")
	if n := len(p.Planned.Get("tags_all").Entries()); n >= object.MaxTags {
		return tf.AttributeErrorf("tags", "Invalid tags", "tags and the provider's default_tags come to %d, and a scalable target has room for "+
			"%d beside the tag with which the provider knows it as its own.", n, object.MaxTags-1)
	}
	if p.Region == nil || !p.Knows(scalableArguments...) {
		return nil
	}
	if !p.Knows("target_tracking") {
		wanted.TargetTracking = nil
	}
	found, err := hosting.RolloutsIn(p.Region).Scaling.Check(ctx, what, wanted)
	planWakeAlarm(p, wanted, cmp.Or(waking, found))
	return err
}

func planWakeAlarm(p *tf.Plan, wanted scaling.Autoscaling, waking scaling.Waking) {
	switch {
	case !p.Knows(scalableArguments...) || !p.Knows("min_capacity", "schedule"):
		p.Unknown("wake_alarm_name")
	case !wanted.ReachesZero() || waking == scaling.WakesByItself:
		p.Set("wake_alarm_name", cty.NullVal(cty.String))
	case waking == scaling.NeedsWaking:
		p.Set("wake_alarm_name", cty.StringVal(scalableOf(p.Planned).WakeAlarm()))
	default:
		p.Unknown("wake_alarm_name")
	}
}

// setsSameBounds tells a schedule that sets a bound to 0 from one that leaves it alone, as the plugin SDK cannot.
func setsSameBounds(a, b shape.Value) bool {
	return !slices.ContainsFunc(rangeArguments, func(name string) bool { return a.Get(name).IsNull() != b.Get(name).IsNull() })
}
