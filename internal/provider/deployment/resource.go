// Package deployment defines sagemaker_deployment.
package deployment

import (
	"cmp"
	"context"
	"slices"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/apierr"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/fleet"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/fleet/endpoint"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/provider/blocks"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/provider/hosting"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/rollout"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/shape"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/tf"
)

// Resource returns the resource type.
func Resource() *tf.Resource {
	return &tf.Resource{
		Name: "deployment",
		Doc: "An endpoint, its configuration and its models in one resource. A new model starts beside the old one, which is kept " +
			"until the new one has passed its checks. Weights, instance counts and serverless concurrency change in place.",
		Fields: func() shape.Fields {
			return slices.Concat(shape.Fields{
				tf.NameField("name", "The endpoint's name. The models and configurations are named after it.").Required().Replaces().Unmapped(),
				shape.Map("model_names", "The model that each variant serves, by the variant's name.").Output(),
				blocks.KeepReleasesField(),
			}, deploymentSpecFields(), blocks.RolloutFields(), blocks.LiveFields(), blocks.ProgressFields())
		},
		Timeouts:  hosting.FleetTimeouts,
		Identity:  tf.ByName("endpoint"),
		NamedBy:   []string{"name"},
		Private:   hosting.NewPrivate,
		Protected: hosting.IsProtected,
		Absorbs:   &tf.Absorption{From: "endpoint", Kept: append(blocks.RolloutFields().Names(), "name"), Check: checkAtRest},
		List:      hosting.ListOf(apierr.Endpoint),
		Rules:     deploymentRules,
		Plan:      planDeployment,
		Create:    createDeployment,
		Read:      readDeployment,
		Update:    updateDeployment,
		Delete:    deleteDeployment,
	}
}

func deploymentRecord(m *tf.PrivateState, state shape.Value) (*rollout.Record, error) {
	r, err := hosting.RecordOf(m, state, fleet.Generation{Source: state.Get("revision").Str()})
	if written := hosting.PrivateOf(m).WrittenAs; err == nil && written != "" && r.Serving.Imported {
		writeAs(r, written)
	}
	return r, err
}

func deploymentFleet(region *tf.Region, name string, children endpoint.Children) *endpoint.Deployment {
	return &endpoint.Deployment{Endpoint: endpoint.Endpoint{Region: hosting.RolloutsIn(region).Region, Name: name}, Children: children}
}

// plannedFleet returns the deployment that a create or an update asks for.
func plannedFleet(op *tf.Operation, r *rollout.Record) (*endpoint.Deployment, error) {
	children, err := expandChildren(op.Fields, op.Revealed(), r)
	f := deploymentFleet(op.Region, cmp.Or(op.ID(), op.Planned.Get("name").Str()), children)
	return f, cmp.Or(err, op.Fields.Only("deployment_config").Expand(op.Planned, &f.Options))
}

// deploymentMachine is for an operation without a plan.
func deploymentMachine(op *tf.Operation) (*rollout.Machine, error) {
	r, err := deploymentRecord(op.Private, op.State)
	if err != nil {
		return nil, err
	}
	return hosting.MachineFor(op, deploymentFleet(op.Region, op.ID(), endpoint.Children{}), r)
}

func createDeployment(ctx context.Context, op *tf.Operation) error {
	f, err := plannedFleet(op, &rollout.Record{})
	if err != nil {
		return err
	}
	op.Set("model_names", shape.MapVal(f.Children.ModelNames()))
	return hosting.LaunchEndpoint(ctx, op, f)
}

func readDeployment(ctx context.Context, op *tf.Operation) error {
	m, err := deploymentMachine(op)
	if err != nil {
		return err
	}
	seen, err := hosting.RefreshEndpoint(ctx, op, m)
	if err != nil || seen.Gone {
		return err
	}
	if seen.Deployed.Config != nil {
		op.Set("model_names", shape.MapVal(seen.Deployed.ModelNames()))
	}
	if op.Importing() {
		if err := importChildren(ctx, op, seen.Deployed, m.Record); err != nil {
			return err
		}
		hosting.SaveRecord(op, m)
	}
	return readCapacities(ctx, op, m)
}

func updateDeployment(ctx context.Context, op *tf.Operation) error {
	r, err := deploymentRecord(op.Private, op.Prior)
	if err != nil {
		return err
	}
	acceptWithheld(ctx, op.Region, op.Fields, op.Planned, hosting.PrivateOf(op.Private), r)
	f, err := plannedFleet(op, r)
	if err != nil {
		return err
	}
	m, err := hosting.MachineFor(op, f, r)
	if err != nil {
		return err
	}
	return hosting.UpdateFleet(ctx, op, m, func() error {
		former := formerObjects(r)
		err := m.Update(ctx)
		hosting.SaveEndpoint(op, m)
		if err == nil && !r.Serving.Imported {
			warnOfFormer(ctx, op, former)
		}
		if name := f.Children.Config.Ref().Name; r.Serving.Source == name && (err == nil || op.Prior.Get("revision").Str() != name) {
			op.Commit(deploymentArguments()...)
			if !r.Serving.Imported {
				op.Set("model_names", shape.MapVal(f.Children.ModelNames()))
				hosting.PrivateOf(op.Private).Withheld = nil
			}
		}
		return err
	})
}

func deleteDeployment(ctx context.Context, op *tf.Operation) error {
	m, err := deploymentMachine(op)
	if err != nil {
		return err
	}
	return hosting.DeleteEndpoint(ctx, op, m)
}
