package provider

import (
	"context"
	"errors"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sagemaker"
	"github.com/aws/aws-sdk-go-v2/service/sagemaker/types"
	"github.com/hashicorp/go-cty/cty"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/apierr"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/hosting"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/object"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/shape"
)

func specificationFields() shape.Fields {
	return shape.Fields{
		nameField("model_name", "The model to serve. New content under the same name is rolled out too."),
		nameField("base_inference_component_name", "Makes this an adapter, which that component loads. An adapter needs only `container.artifact_url`.").Replaces(),
		shape.Enum[types.ProductionVariantInstanceType]("instance_type", "The instance type that this specification is for."),
		shape.Block("container", "The container to run, in place of a model.",
			imageField("The inference image."),
			s3Field("artifact_url", "The model's or the adapter's `.tar.gz` archive."),
			environmentField(),
			containerMetricsField().Unfilled(),
		),
		shape.Block("compute_resource_requirements", "What each copy needs.",
			shape.Int("min_memory_required_in_mb", "The memory that is set aside.").Required().AtLeast(128),
			shape.Int("max_memory_required_in_mb", "The most memory that it may use.").AtLeast(128),
			shape.Float("number_of_cpu_cores_required", "CPU cores.").AtLeast(0.25),
			shape.Float("number_of_accelerator_devices_required", "GPUs or other accelerators.").AtLeast(1),
			shape.String("accelerator_partition_type", "One of the variant's GPU partitions, in place of a whole GPU."),
		),
		shape.Block("startup_parameters", "How long a copy may take to start.", startupFields()...),
		shape.Block("data_cache_config", "Whether instances keep images and artifacts for the next copy.",
			shape.Bool("enable_caching", "Whether they do.").Required(),
		),
		shape.Block("scheduling_config", "Where copies are placed.",
			shape.Enum[types.InferenceComponentPlacementStrategy]("placement_strategy", "Spread copies over instances, or pack them together.").Required(),
			shape.Block("availability_zone_balance", "How evenly copies are spread over zones.",
				shape.Enum[types.AvailabilityZoneBalanceEnforcementMode]("enforcement_mode", "How strictly.").Required(),
				shape.Int("max_imbalance", "The largest difference in copies between two zones.").AtLeast(0),
			),
		),
	}
}

func inferenceComponentFields() shape.Fields {
	return slices.Concat(namingFields("component"), shape.Fields{
		nameField("endpoint_name", "The endpoint that hosts it.").Required().Replaces(),
		nameField("variant_name", "The variant that hosts it, which has no model of its own. An adapter takes its base's.").Filled().Replaces(),
		shape.Block("specification", "What it runs. An edit is rolled out in place.", specificationFields()...),
		shape.Blocks("specifications", "What it runs on each instance type of a variant with `instance_pools`, in place of `specification`.",
			specificationFields()...).Items(0, 5).KeyedBy("instance_type"),
		shape.Block("runtime_config", "How many copies run. An adapter has none.",
			shape.Int("copy_count", "The copies. An edit applies without a rollout. While an autoscaler owns the count, the live count is not drift.").Required().AtLeast(0),
		),
		shape.Block("deployment_config", policyDoc,
			rollingPolicyField(shape.Enum[types.InferenceComponentCapacitySizeType]("type", "What `value` counts.")).Required(),
			alarmsField(),
		),
		logLinesField(),
	}, shape.Fields{
		shape.String("status", "The component's status, such as `InService`.").API("InferenceComponentStatus"),
		shape.String("failure_reason", "SageMaker's reason for the last failure. It stays after a later success."),
		shape.Int("current_copy_count", "The copies that run."),
		shape.String("revision", "Stands for the content of the models that were deployed."),
		shape.List("deployed_model_names", "The models that it really runs. One whose content changed under the same name is deployed as a copy."),
	}.Each(shape.Field.Output))
}

var (
	componentSpecs   = []string{"specification", "specifications"}
	componentOutputs = []string{"status", "failure_reason", "current_copy_count"}
)

func inferenceComponentResource() *resource {
	return &resource{
		name:     "inference_component",
		doc:      "An inference component: a model, or an adapter of one, that shares an endpoint's instances with others and scales by itself.",
		fields:   inferenceComponentFields,
		timeouts: fleetTimeouts,
		identity: byName("inference-component"),
		rules:    inferenceComponentRules,
		plan:     planInferenceComponent,
		create:   createInferenceComponent,
		read:     readInferenceComponent,
		update:   updateInferenceComponent,
		delete: func(ctx context.Context, op *operation) error {
			return op.hosting.RemoveComponent(ctx, op.id(), &op.memory.Component)
		},
	}
}

func specificationsOf(v shape.Value) []shape.Value {
	return append(v.Get("specification").Items(), v.Get("specifications").Items()...)
}

func inferenceComponentRules(r *shape.Report, config shape.Value) {
	namingRules(r, config)
	rollingRules(r, config.Get("deployment_config").Get("rolling_update_policy"))
	r.ExactlyOne(config.Get("specification"), config.Get("specifications"))
	for _, spec := range config.Get("specifications").Items() {
		if spec.Get("instance_type").IsUnset() {
			r.Fail(spec.Get("instance_type"), "must be set in each block of specifications")
		}
	}
	for _, spec := range specificationsOf(config) {
		base, compute := spec.Get("base_inference_component_name"), spec.Get("compute_resource_requirements")
		notAbove(r, compute.Get("min_memory_required_in_mb"), compute.Get("max_memory_required_in_mb"))
		r.Exclusive(base, compute)
		r.Exclusive(base, config.Get("runtime_config"))
		if artifact := spec.Get("container").Get("artifact_url"); base.IsSet() && artifact.IsUnset() {
			r.Fail(artifact, "must be set for an adapter")
		}
		if !base.IsUnset() {
			continue
		}
		if spec.Get("model_name").IsUnset() && spec.Get("container").Get("image").IsUnset() {
			r.Fail(spec.Get("model_name"), "or container.image must be set")
		}
		for _, needed := range []shape.Value{compute, config.Get("variant_name"), config.Get("runtime_config")} {
			if needed.IsUnset() {
				r.Fail(needed, "must be set, except for an adapter")
			}
		}
	}
}

func planInferenceComponent(ctx context.Context, p *plan) error {
	defer p.foreseeComponent()
	p.replaceIfStatus(deadEnds...)
	if !p.updating() {
		return nil
	}
	outdated := p.changes(componentSpecs...)
	if !outdated {
		var specs hosting.ComponentSpecs
		err := p.fields.Expand(p.planned, &specs)
		if err == nil {
			outdated, err = p.hosting.ComponentOutdated(ctx, specs.Models(), p.memory.Component)
		}
		if err != nil {
			return err
		}
	}
	if outdated {
		p.unknown("revision", "deployed_model_names")
	}
	if outdated || p.changes("runtime_config") {
		p.unknown(componentOutputs...)
	}
	return nil
}

func createInferenceComponent(ctx context.Context, op *operation) error {
	name := op.chooseName()
	in := &sagemaker.CreateInferenceComponentInput{InferenceComponentName: &name}
	if err := op.expand(in); err != nil {
		return err
	}
	c, err := op.hosting.LaunchComponent(ctx, in, op.wantedTags(), op.planned.Get("failure_log_lines").IntOr(defaultLogLines), &op.memory.Component)
	if c != nil {
		op.setID(name)
		op.setComponent(c)
	}
	return err
}

func (op *operation) setComponent(c *hosting.Component) {
	var models []string
	for _, model := range op.memory.Component.Models {
		models = append(models, model.Name)
	}
	_, current := c.Copies()
	op.state = op.fields.Only(append(componentOutputs, "variant_name")...).Flatten(c, op.state)
	op.setString("arn", aws.ToString(c.InferenceComponentArn))
	op.setString("revision", op.memory.Component.Revision)
	op.set("current_copy_count", cty.NumberIntVal(int64(current)))
	op.set("deployed_model_names", shape.ListVal(models))
}

func readInferenceComponent(ctx context.Context, op *operation) error {
	progress := &op.memory.Component
	c, err := object.Find(ctx, apierr.Component, progress.Created, func() (*hosting.Component, error) { return op.hosting.DescribeComponent(ctx, op.id()) })
	if err != nil {
		return err
	}
	if c == nil || (op.prior.Get("status").Str() == statusDeleted && !progress.Created.Equal(aws.ToTime(c.CreationTime))) {
		left, err := op.hosting.ComponentLeftovers(ctx, *progress)
		if op.setString("status", statusDeleted); err == nil && !left {
			op.gone()
		}
		return err
	}
	specs, settled, err := op.hosting.ObserveComponent(ctx, c, progress)
	if err != nil {
		return err
	}
	op.setComponent(c)
	op.setName(aws.ToString(c.InferenceComponentName))
	op.state = op.fields.Only("endpoint_name").Flatten(c, op.state)
	if settled {
		var written hosting.ComponentSpecs
		if err := op.fields.Expand(op.state, &written); err != nil {
			return err
		}
		op.flatten(specs.WithoutFills(written))
	}
	if op.importing() {
		op.flatten(struct {
			DeploymentConfig *types.InferenceComponentDeploymentConfig
		}{c.LastDeploymentConfig})
	}
	tags, err := object.ListTags(ctx, op.aws, aws.ToString(c.InferenceComponentArn))
	if err != nil {
		return err
	}
	op.setTags(tags)
	return readCopyCount(ctx, op, c)
}

func readCopyCount(ctx context.Context, op *operation, c *hosting.Component) error {
	desired, _ := c.Copies()
	written := op.state.Get("runtime_config").Get("copy_count")
	if op.state.Get("specification").Get("base_inference_component_name").IsSet() || (written.IsSet() && written.Int() == int(desired)) {
		return nil
	}
	if written.IsSet() {
		if scaled, err := op.hosting.ComponentIsScaled(ctx, op.id()); scaled || err != nil {
			return err
		}
	}
	op.flatten(struct {
		RuntimeConfig *types.InferenceComponentRuntimeConfig
	}{&types.InferenceComponentRuntimeConfig{CopyCount: &desired}})
	return nil
}

func updateInferenceComponent(ctx context.Context, op *operation) error {
	if err := updateTags(ctx, op); err != nil || !op.rollsOut() {
		return err
	}
	r := hosting.ComponentRollout{Name: op.id(), Tags: op.wantedTags(), LogLines: op.planned.Get("failure_log_lines").IntOr(defaultLogLines)}
	var in sagemaker.UpdateInferenceComponentInput
	if err := errors.Join(op.expand(&in), op.expand(&r.After), op.fields.Expand(op.prior, &r.Before)); err != nil {
		return err
	}
	if r.Policy = in.DeploymentConfig; op.changes("runtime_config") && in.RuntimeConfig != nil {
		r.Copies = in.RuntimeConfig.CopyCount
	}
	c, served, err := op.hosting.DeployComponent(ctx, r, &op.memory.Component)
	if c != nil {
		op.setComponent(c)
	}
	if served {
		op.commit(componentSpecs...)
	}
	return err
}
