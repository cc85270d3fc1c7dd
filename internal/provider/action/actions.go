// Package action defines the actions, which test, redeploy or roll back what serves, or abort a rollout.
package action

import (
	"cmp"
	"context"
	"time"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/apierr"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/catalog"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/fleet/endpoint"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/proof"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/provider/blocks"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/provider/hosting"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/rollout"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/shape"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/tf"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/upgrade"
)

// An action is not shown any resource's state, so its block says all that it needs.

func actionTestsField(doc string) shape.Field {
	return shape.Blocks("smoke_test", doc, blocks.SmokeTestField(blocks.EndpointTargetFields()...).Children()...).Local()
}

// SmokeTest returns the action that tests what serves.
func SmokeTest() *tf.Action {
	return &tf.Action{
		Name: "smoke_test", Timeout: 20 * time.Minute,
		Doc: "Sends smoke tests to what an endpoint, a deployment or an inference component serves now, and fails if one does. " +
			"It changes nothing.",
		Fields: func() shape.Fields {
			return shape.Fields{
				tf.NameField("endpoint_name", "The endpoint or deployment to test."),
				tf.NameField("inference_component_name", "The component to test, in place of an endpoint."),
				actionTestsField("A request that must be answered, as in a resource. `max_difference_from_live` is passed over.").Required(),
				blocks.LogLinesField(),
			}
		},
		Rules: func(r *shape.Report, config shape.Value) {
			component := config.Get("inference_component_name")
			r.ExactlyOne(config.Get("endpoint_name"), component)
			blocks.SmokeTestRules(r, config)
			for _, test := range config.Get("smoke_test").Items() {
				for _, name := range blocks.EndpointTargetFields().Without("body").Names() {
					r.Exclusive(component, test.Get(name))
				}
			}
		},
		Invoke: invokeSmokeTest,
	}
}

func invokeSmokeTest(ctx context.Context, op *tf.Operation) (err error) {
	checker := proof.Checker{Catalog: hosting.CatalogOf(op.Region), LogLines: op.Config.Get("failure_log_lines").IntOr(blocks.DefaultLogLines)}
	if checker.Tests, err = hosting.ExpandSmokeTests(op.Fields, op.Config); err != nil {
		return err
	}
	return testServing(ctx, op, &checker)
}

// testServing runs a checker on the fleet that an action names.
func testServing(ctx context.Context, op *tf.Operation, checker *proof.Checker) error {
	ref, argument := catalog.EndpointRef(op.Config.Get("endpoint_name").Str()), "endpoint_name"
	if ref.Name == "" {
		ref, argument = catalog.ComponentRef(op.Config.Get("inference_component_name").Str()), "inference_component_name"
	}
	err := checker.Test(ctx, ref)
	if apierr.Missing(err, ref.Kind) {
		return tf.AttributeErrorf(argument, "Nothing to test", "There is no %s in %s.", ref, op.AWS.Region)
	}
	return err
}

// Redeploy returns the action that starts new instances of what serves.
func Redeploy() *tf.Action {
	return &tf.Action{
		Name: "redeploy", Timeout: hosting.FleetTimeouts.Update,
		Doc: "Moves an endpoint or a deployment to new instances of what it serves, which fetch its artifacts and images afresh. " +
			"Its size stays, and its resource shows no change afterwards.",
		Fields: func() shape.Fields {
			return shape.Fields{
				tf.NameField("endpoint_name", "The endpoint or deployment.").Required(),
				actionTestsField("A request that the new instances must answer, first on a candidate, as in a resource."),
				actionReplaysField("Requests that a candidate must answer first, as in a resource."),
				shape.Block("rollout", "How the new instances get their traffic.", blocks.RolloutField().Children().Without("fast_revert")...).Local(),
				shape.Block("deployment_config", "SageMaker's own policy, in place of the stages of `rollout`.",
					blocks.DeploymentConfigField().Children()...),
				blocks.LogLinesField(),
			}
		},
		Rules:  blocks.RolloutRules,
		Invoke: invokeRedeploy,
	}
}

// regionAndRequest gives an action a Service of its own: what this run has made, and deployed, must not count as news.
func regionAndRequest(op *tf.Operation) (*rollout.Service, rollout.Request) {
	request := rollout.Request{LogLines: op.Config.Get("failure_log_lines").IntOr(blocks.DefaultLogLines), PreserveScaling: true}
	return rollout.New(op.AWS, op.Workspace, upgrade.Formats{}), request
}

func invokeRedeploy(ctx context.Context, op *tf.Operation) error {
	region, request := regionAndRequest(op)
	f := &endpoint.Redeploy{Endpoint: endpoint.Endpoint{Region: region.Region, Name: op.Config.Get("endpoint_name").Str()}}
	err := cmp.Or(hosting.ExpandProof(op.Fields, op.Config, &request), op.Fields.Only("deployment_config").Expand(op.Config, &f.Options))
	if err != nil {
		return err
	}
	if err := region.Machine(f, request, &rollout.Record{}).Redeploy(ctx); err != nil {
		return err
	}
	f.WarnOfETags(ctx)
	return nil
}
