package serving

import (
	"cmp"
	"context"
	"slices"

	"github.com/aws/aws-sdk-go-v2/service/sagemaker/types"
	"github.com/hashicorp/go-cty/cty"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/apierr"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/fleet"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/fleet/endpoint"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/rollout"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/shape"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/tf"
)

const (
	defaultVariantName = "AllTraffic"
	defaultShadowName  = "Shadow"
)

// deploymentVariantFields merges a variant, its model and that model's only container.
func deploymentVariantFields(defaultName string) shape.Fields {
	one := cty.NumberIntVal(1)
	return slices.Concat(shape.Fields{
		tf.NameField("name", "The variant's name.").API("VariantName").Default(cty.StringVal(defaultName)),
		shape.Int("instance_count", "The instances to run. An edit applies in place. "+
			"While an autoscaler owns the count, the live count is not drift.").
			API("InitialInstanceCount").AtLeast(1).Default(one),
		shape.Float("weight", weightDoc+" An edit applies in place.").API("InitialVariantWeight").AtLeast(0).Default(one),
		shape.String("execution_role_arn", "A role for this variant's model, in place of the deployment's.").ARN(),
		shape.Bool("inference_components", "Run no model, and host `sagemaker_inference_component` resources instead."),
	}, containerFields(), pipelineFields(), fleetFields())
}

// deploymentSpecFields are the arguments that the children are made from. State holds only what the user wrote.
func deploymentSpecFields() shape.Fields { return describedSpecFields().Each(shape.Field.Unfilled) }

// describedSpecFields are the same as an import finds them, with what AWS fills in.
func describedSpecFields() shape.Fields {
	return slices.Concat(shape.Fields{
		shape.Blocks("variant", "A model and what it runs on. Set `image` or `model_package_name` for one container, or `container` blocks for "+
			"several.",
			deploymentVariantFields(defaultVariantName)...).API("ProductionVariants").Required().Items(1, 10).InAnyOrder("name"),
		shape.Block("shadow_variant", "A variant that gets a copy of the traffic; callers never see its replies.",
			deploymentVariantFields(defaultShadowName)...).API("ShadowProductionVariants"),
	}, accessFields(modelRoleDoc), inferenceFields())
}

var (
	deploymentVariants = []string{"variant", "shadow_variant"}
	deploymentAccess   = []string{"execution_role_arn", "enable_network_isolation", "vpc_config"}
)

func deploymentResource() *tf.Resource {
	return &tf.Resource{
		Name: "deployment",
		Doc: "An endpoint together with its configuration and models. A rollout creates the new beside the old, switches, verifies, and only " +
			"then deletes the old. " +
			"Weights, instance counts and serverless concurrency change in place.",
		Fields: func() shape.Fields {
			return slices.Concat(shape.Fields{
				tf.NameField("name", "The endpoint's name. The models and configurations are named after it.").Required().Replaces().Unmapped(),
				shape.Map("model_names", "The model that each variant serves, by the variant's name.").Output(),
			}, deploymentSpecFields(), rolloutFields(), liveFields(), progressFields())
		},
		Timeouts:  fleetTimeouts,
		Identity:  tf.ByName("endpoint"),
		NamedBy:   []string{"name"},
		Private:   newPrivate,
		Protected: isProtected,
		Absorbs:   &tf.Absorption{From: "endpoint", Kept: append(rolloutFields().Names(), "name"), Check: checkAtRest},
		List:      listOf(apierr.Endpoint),
		Rules:     deploymentRules,
		Plan:      planDeployment,
		Create:    createDeployment,
		Read:      readDeployment,
		Update:    updateDeployment,
		Delete:    deleteDeployment,
	}
}

// checkAtRest keeps a move from losing what an unfinished rollout has to put back.
func checkAtRest(state shape.Value) error {
	if state.Get("pending_rollout").IsSet() {
		return apierr.Problemf("Endpoint is in the middle of a rollout", "Finish that of %q with an apply, and then add the moved block.",
			state.Get("id").Str())
	}
	return nil
}

func deploymentRules(r *shape.Report, config shape.Value) {
	rolloutRules(r, config)
	inferenceRules(r, config)
	variantRules(r, config.Get("variant"), config.Get("shadow_variant"), "instance_count")
	seen := map[string]bool{}
	for i, fallback := range []string{defaultVariantName, defaultShadowName} {
		for _, v := range config.Get(deploymentVariants[i]).Items() {
			deploymentVariantRules(r, v)
			if role := config.Get("execution_role_arn"); v.Get("inference_components").Bool() && role.IsUnset() {
				r.Fail(role, "must be set for a variant that hosts inference components")
			}
			if name := v.Get("name"); !name.IsUnknown() {
				if effective := cmp.Or(name.Str(), fallback); seen[effective] {
					r.Fail(name, "is a duplicate: another variant has the same name")
				} else {
					seen[effective] = true
				}
			}
		}
	}
}

func deploymentVariantRules(r *shape.Report, v shape.Value) {
	containers, hosts := v.Get("container"), v.Get("inference_components")
	containerRules(r, containers.Items())
	containerRules(r, []shape.Value{v})
	if hosts.Bool() {
		r.Exclusive(hosts, containers)
	}
	if !containers.IsSet() && !hosts.Bool() {
		if containers.IsUnset() && !hosts.IsUnknown() && v.Get("image").IsUnset() && v.Get("model_package_name").IsUnset() {
			r.Fail(v.Get("image"), "must be set, unless the variant has model_package_name, container blocks or inference_components = true")
		}
		return
	}
	for _, f := range containerFields().Without(secretsArgument) { // its version speaks for it
		if own := v.Get(f.Name()); own.IsSet() && own.Str() != string(types.ContainerModeSingleModel) {
			r.Fail(own, "is for a variant with one container of its own, not for one with container blocks or inference components")
		}
	}
}

// deploymentArguments are those that decide what a deployment serves.
func deploymentArguments() []string {
	return append(deploymentSpecFields().Names(), "triggers", "name")
}

func deploymentRecord(m *tf.PrivateState, state shape.Value) (*rollout.Record, error) {
	return recordOf(m, state, fleet.Generation{Source: state.Get("revision").Str()})
}

func deploymentFleet(region *tf.Region, name string, children endpoint.Children) *endpoint.Deployment {
	return &endpoint.Deployment{Endpoint: endpoint.Endpoint{Region: rolloutsIn(region).Region, Name: name}, Children: children}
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
	return machineFor(op, deploymentFleet(op.Region, op.ID(), endpoint.Children{}), r)
}

func createDeployment(ctx context.Context, op *tf.Operation) error {
	f, err := plannedFleet(op, &rollout.Record{})
	if err != nil {
		return err
	}
	op.Set("model_names", shape.MapVal(f.Children.ModelNames()))
	return launchEndpoint(ctx, op, f)
}

func readDeployment(ctx context.Context, op *tf.Operation) error {
	m, err := deploymentMachine(op)
	if err != nil {
		return err
	}
	seen, err := refreshEndpoint(ctx, op, m)
	if err != nil || seen.Gone {
		return err
	}
	if seen.Deployed.Config != nil {
		op.Set("model_names", shape.MapVal(seen.Deployed.ModelNames()))
	}
	if op.Importing() {
		if err := importChildren(op, seen.Deployed, m.Record); err != nil {
			return err
		}
		saveRecord(op, m)
	}
	return readCapacities(ctx, op, m)
}

func updateDeployment(ctx context.Context, op *tf.Operation) error {
	r, err := deploymentRecord(op.Private, op.Prior)
	if err != nil {
		return err
	}
	f, err := plannedFleet(op, r)
	if err != nil {
		return err
	}
	m, err := machineFor(op, f, r)
	if err != nil {
		return err
	}
	return updateFleet(ctx, op, m, func() error {
		former := formerObjects(r)
		err := m.Update(ctx)
		saveEndpoint(op, m)
		if err == nil && !r.Serving.Imported {
			warnOfFormer(ctx, op, former)
		}
		if name := f.Children.Config.Ref().Name; r.Serving.Source == name && (err == nil || op.Prior.Get("revision").Str() != name) {
			op.Commit(deploymentArguments()...)
			op.Set("model_names", shape.MapVal(f.Children.ModelNames()))
		}
		return err
	})
}

func deleteDeployment(ctx context.Context, op *tf.Operation) error {
	m, err := deploymentMachine(op)
	if err != nil {
		return err
	}
	return deleteEndpointOf(ctx, op, m)
}
