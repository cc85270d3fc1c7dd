package deployment

import (
	"cmp"
	"slices"

	"github.com/aws/aws-sdk-go-v2/service/sagemaker/types"
	"github.com/hashicorp/go-cty/cty"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/provider/blocks"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/shape"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/tf"
)

const defaultShadowName = "Shadow"

// deploymentVariantFields merges a variant, its model and that model's only container.
func deploymentVariantFields(defaultName string) shape.Fields {
	one := cty.NumberIntVal(1)
	return slices.Concat(shape.Fields{
		tf.NameField("name", "The variant's name.").API("VariantName").Default(cty.StringVal(defaultName)),
		shape.Int("instance_count", "The instances to run. An edit applies in place. "+
			"While an autoscaler owns the count, the live count is not drift.").
			API("InitialInstanceCount").AtLeast(1).Default(one),
		shape.Float("weight", blocks.WeightDoc+" An edit applies in place.").API("InitialVariantWeight").AtLeast(0).Default(one),
		shape.String("execution_role_arn", "A role for this variant's model, in place of the deployment's.").ARN(),
		shape.Bool("inference_components", "Run no model, and host `sagemaker_inference_component` resources instead."),
		blocks.JumpStartField("network isolation, the instance type, the machine image, the volume and the timeouts. " +
			"With `inference_components`, it brings what the host of that model needs"),
	}, blocks.ContainerFields(), blocks.PipelineFields(), blocks.FleetFields())
}

// deploymentSpecFields are the arguments that the children are made from. State holds only what the user wrote.
func deploymentSpecFields() shape.Fields { return describedSpecFields().Each(shape.Field.Unfilled) }

// describedSpecFields are the same as an import finds them, with what AWS fills in.
func describedSpecFields() shape.Fields {
	return slices.Concat(shape.Fields{
		shape.Blocks("variant", "A model and what it runs on. Set `image` or `model_package_name` for one container, or `container` blocks for "+
			"several.",
			deploymentVariantFields(blocks.DefaultVariantName)...).API("ProductionVariants").Required().Items(1, 10).InAnyOrder("name"),
		shape.Block("shadow_variant", "A variant that gets a copy of the traffic; callers never see its replies.",
			deploymentVariantFields(defaultShadowName)...).API("ShadowProductionVariants"),
	}, blocks.AccessFields(blocks.ModelRoleDoc), blocks.InferenceFields())
}

var (
	deploymentVariants = []string{"variant", "shadow_variant"}
	deploymentAccess   = []string{"execution_role_arn", "enable_network_isolation", "vpc_config"}
)

func deploymentRules(r *shape.Report, config shape.Value) {
	blocks.RolloutRules(r, config)
	blocks.InferenceRules(r, config)
	blocks.VariantRules(r, config.Get("variant"), config.Get("shadow_variant"), "instance_count", usesJumpStart)
	seen := map[string]bool{}
	for i, fallback := range []string{blocks.DefaultVariantName, defaultShadowName} {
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

func usesJumpStart(variant shape.Value) bool { return !variant.Get("jumpstart").IsUnset() }

// jumpStartRules keeps a model on the instance type that its image and its environment were chosen for.
func jumpStartRules(r *shape.Report, v shape.Value) {
	for _, other := range []string{"container", "instance_pools", "serverless_config"} {
		r.Exclusive(v.Get("jumpstart"), v.Get(other))
	}
	if model, own := blocks.JumpStartOf(v), v.Get("instance_type"); model != nil && own.IsSet() && own.Str() != model.InstanceType {
		r.Fail(own, "is not the %s that the JumpStart model was looked up for. Set instance_type on the data source instead", model.InstanceType)
	}
}

func deploymentVariantRules(r *shape.Report, v shape.Value) {
	jumpStartRules(r, v)
	containers, hosts := v.Get("container"), v.Get("inference_components")
	blocks.ContainerRules(r, containers.Items())
	blocks.ContainerRules(r, []shape.Value{v})
	if hosts.Bool() {
		r.Exclusive(hosts, containers)
	}
	if !containers.IsSet() && !hosts.Bool() {
		if containers.IsUnset() && !hosts.IsUnknown() && v.Get("image").IsUnset() && v.Get("model_package_name").IsUnset() && !usesJumpStart(v) {
			r.Fail(v.Get("image"), "must be set, unless the variant has jumpstart, model_package_name, container blocks or "+
				"inference_components = true")
		}
		return
	}
	for _, f := range blocks.ContainerFields().Without(blocks.SecretsArgument) { // its version speaks for it
		if own := v.Get(f.Name()); own.IsSet() && own.Str() != string(types.ContainerModeSingleModel) {
			r.Fail(own, "is for a variant with one container of its own, not for one with container blocks or inference components")
		}
	}
}

// deploymentArguments are those that decide what a deployment serves.
func deploymentArguments() []string {
	return append(deploymentSpecFields().Names(), "triggers", "name")
}
