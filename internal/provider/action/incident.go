package action

import (
	"context"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/fleet"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/fleet/component"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/fleet/endpoint"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/provider/blocks"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/provider/hosting"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/rollout"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/shape"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/tf"
)

// RollBack returns the action that takes a deployment to a release that it keeps.
func RollBack() *tf.Action {
	return &tf.Action{
		Name: "roll_back", Timeout: hosting.FleetTimeouts.Update,
		Doc: "Takes a deployment back to an earlier release, with all traffic at once. The release that it leaves is withdrawn: " +
			"plans fail until you revert the edit, fix it, or change `triggers`.",
		Fields: func() shape.Fields {
			return shape.Fields{
				tf.NameField("endpoint_name", "The deployment's name.").Required(),
				shape.String("revision", "The `revision` or the `endpoint_config_name` of one of its `releases`. By default, it is the "+
					"good one before what serves. So a second invocation goes back further."),
				actionTestsField("A request that the earlier release must answer once it serves again."),
				blocks.LogLinesField(),
			}
		},
		Rules:  blocks.SmokeTestRules,
		Invoke: invokeRollBack,
	}
}

func invokeRollBack(ctx context.Context, op *tf.Operation) (err error) {
	region, request := regionAndRequest(op)
	if request.SmokeTests, err = hosting.ExpandSmokeTests(op.Fields, op.Config); err != nil {
		return err
	}
	f := &endpoint.Endpoint{Region: region.Region, Name: op.Config.Get("endpoint_name").Str()}
	return region.Machine(f, request, &rollout.Record{}).RollBack(ctx, op.Config.Get("revision").Str())
}

// Abort returns the action that stops a rollout.
func Abort() *tf.Action {
	return &tf.Action{
		Name: "abort", Timeout: hosting.FleetTimeouts.Update,
		Doc: "Stops the rollout of an endpoint, a deployment or an inference component, and waits until the new model has no traffic. " +
			"Plans then fail until you revert the edit, or fix it.",
		Fields: func() shape.Fields {
			return shape.Fields{
				tf.NameField("endpoint_name", "The endpoint or deployment."),
				tf.NameField("inference_component_name", "The component, in place of an endpoint."),
				blocks.LogLinesField(),
			}
		},
		Rules: func(r *shape.Report, config shape.Value) {
			r.ExactlyOne(config.Get("endpoint_name"), config.Get("inference_component_name"))
		},
		Invoke: invokeAbort,
	}
}

func invokeAbort(ctx context.Context, op *tf.Operation) error {
	region, request := regionAndRequest(op)
	var f fleet.Fleet = &endpoint.Endpoint{Region: region.Region, Name: op.Config.Get("endpoint_name").Str()}
	if name := op.Config.Get("inference_component_name"); name.IsSet() {
		f = &component.Component{Region: region.Region, Name: name.Str()}
	}
	return region.Machine(f, request, &rollout.Record{}).Abort(ctx)
}
