package action

import (
	"context"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/catalog"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/notice"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/proof"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/provider/blocks"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/provider/hosting"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/shape"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/tf"
)

func actionReplaysField(doc string) shape.Field {
	return shape.Blocks("replay", doc, blocks.EndpointReplayField().Children()...).Local()
}

// Replay returns the action that replays requests on what serves.
func Replay() *tf.Action {
	return &tf.Action{
		Name: "replay", Timeout: hosting.FleetTimeouts.Update,
		Doc: "Replays requests on what an endpoint, a deployment or an inference component serves now, and fails if a limit is broken. " +
			"It changes nothing, but its requests add to the load of your customers.",
		Fields: func() shape.Fields {
			return shape.Fields{
				tf.NameField("endpoint_name", "The endpoint or deployment to test."),
				tf.NameField("inference_component_name", "The component to test, in place of an endpoint."),
				actionReplaysField("The requests and their limits, as in a resource. Answers are compared only with recorded ones, and no " +
					"failure is excused.").Required(),
			}
		},
		Rules: func(r *shape.Report, config shape.Value) {
			component := config.Get("inference_component_name")
			r.ExactlyOne(config.Get("endpoint_name"), component)
			blocks.ReplayRules(r, config, component.IsSet())
			for _, block := range config.Get("replay").Items() {
				for _, name := range blocks.EndpointTargetFields().Without("body", "input_location").Names() {
					r.Exclusive(component, block.Get(name))
				}
			}
		},
		Invoke: invokeReplay,
	}
}

func invokeReplay(ctx context.Context, op *tf.Operation) (err error) {
	checker := proof.Checker{Catalog: hosting.CatalogOf(op.Region)}
	checker.Report = func(ctx context.Context, on *catalog.Live, result proof.Result) {
		notice.Progress(ctx, on.Ref.String()+": "+result.String())
	}
	if checker.Replays, err = hosting.ExpandReplays(op.Fields, op.Config); err != nil {
		return err
	}
	return testServing(ctx, op, &checker)
}
