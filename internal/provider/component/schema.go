package component

import (
	"slices"

	"github.com/aws/aws-sdk-go-v2/service/sagemaker/types"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/provider/blocks"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/shape"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/tf"
)

func specificationFields() shape.Fields {
	return shape.Fields{
		tf.NameField("model_name", "The model to serve. New content under the same name is rolled out too."),
		tf.NameField("base_inference_component_name",
			"Makes this an adapter, which that component loads. An adapter needs only `container.artifact_url`.").Replaces(),
		shape.Enum[types.ProductionVariantInstanceType]("instance_type", "The instance type that this specification is for."),
		shape.Block("container", "The container to run, in place of a model.", append(blocks.EnvironmentFields(),
			blocks.ImageField("The inference image."),
			shape.S3URI("artifact_url", "The model's or the adapter's `.tar.gz` archive."),
			blocks.ContainerMetricsField(
				blocks.MetricsEndpointField("metrics_endpoint",
					"The name that hashicorp/aws has for `metrics_endpoints`.").Respells("metrics_endpoints"),
			).Unfilled(),
			shape.String("resolved_image", "The image that runs, by digest.").Output().Unmapped(),
		)...),
		shape.Block("compute_resource_requirements", "What each copy needs.",
			shape.Int("min_memory_required_in_mb", "The memory that is set aside.").Required().AtLeast(128),
			shape.Int("max_memory_required_in_mb", "The most memory that it may use.").AtLeast(128),
			shape.Float("number_of_cpu_cores_required", "CPU cores.").AtLeast(0.25),
			shape.Float("number_of_accelerator_devices_required", "GPUs or other accelerators.").AtLeast(1),
			shape.String("accelerator_partition_type", "One of the variant's GPU partitions, in place of a whole GPU."),
		),
		shape.Block("startup_parameters", "How long a copy may take to start.", blocks.StartupFields()...),
		shape.Block("data_cache_config", "Whether instances keep images and artifacts for the next copy.",
			shape.Bool("enable_caching", "Whether they do.").Required(),
		),
		shape.Block("scheduling_config", "Where copies are placed.",
			shape.Enum[types.InferenceComponentPlacementStrategy]("placement_strategy", "Spread copies over instances, or pack them together.").
				Required(),
			shape.Block("availability_zone_balance", "How evenly copies are spread over zones.",
				shape.Enum[types.AvailabilityZoneBalanceEnforcementMode]("enforcement_mode", "How strictly.").Required(),
				shape.Int("max_imbalance", "The largest difference in copies between two zones.").AtLeast(0),
			),
		),
	}
}

func inferenceComponentFields() shape.Fields {
	return slices.Concat(tf.NamingFields("component"), shape.Fields{
		tf.NameField("endpoint_name", "The endpoint that hosts it.").Required().Replaces(),
		tf.NameField("variant_name", "The variant that hosts it, which has no model of its own. "+
			"An adapter takes its base's.").Filled().Replaces(),
		shape.Block("specification", "What it runs. An edit is rolled out in place.", specificationFields()...),
		shape.Blocks("specifications", "What it runs on each instance type of a variant with `instance_pools`, in place of `specification`.",
			specificationFields()...).Items(0, 5).KeyedBy("instance_type"),
		shape.Block("runtime_config", "How many copies run. An adapter has none.",
			shape.Int("copy_count", "The copies. An edit applies without a rollout. "+
				"While an autoscaler owns the count, the live count is not drift.").Required().AtLeast(0),
			shape.Int("current_copy_count", "The copies that run.").Output(),
			shape.Int("desired_copy_count", "The copies that should run.").Output(),
			shape.Blocks("placement_status", "Where they run.",
				shape.String("instance_type", "An instance type."),
				shape.Int("current_copy_count", "The copies on it."),
			).Output(),
		),
		shape.Block("deployment_config", blocks.PolicyDoc,
			blocks.RollingPolicyField(shape.Enum[types.InferenceComponentCapacitySizeType]("type", "What `value` counts.")).Required(),
			blocks.AlarmsField(),
		),
		blocks.SmokeTestField(blocks.BodyField("The request.").Required()),
		blocks.ReplayField(),
		blocks.RolloutField(),
		blocks.LogLinesField(),
		blocks.ProtectionField(),
	}, shape.Fields{
		shape.String("status", "The component's status, such as `InService`; `Orphaned` once its endpoint is gone.").
			API("InferenceComponentStatus"),
		shape.String("endpoint_arn", "The ARN of its endpoint."),
		shape.String("creation_time", "When the component was created, in RFC 3339."),
		shape.String("last_modified_time", "When it was last changed or scaled, in RFC 3339."),
		blocks.PlannedChangeField(), blocks.HolderField(), blocks.ReleasesField(),
		shape.String("pending_rollout", "Set while a rollout is unfinished: its record as JSON. The next apply finishes it."),
		shape.String("failure_reason", "SageMaker's reason for the last failure. It stays after a later success."),
		shape.Int("current_copy_count", "The copies that run."),
		shape.String("revision", "Identifies the content of the models that were deployed."),
		shape.List("deployed_model_names",
			"The models that it really runs. One whose content changed under the same name is deployed as a copy."),
	}.Each(shape.Field.Output))
}

func specificationsOf(v shape.Value) []shape.Value {
	return append(v.Get("specification").Items(), v.Get("specifications").Items()...)
}

func inferenceComponentRules(r *shape.Report, config shape.Value) {
	tf.NamingRules(r, config)
	blocks.ProofRules(r, config)
	blocks.ReplayRules(r, config, true)
	for _, test := range config.Get("smoke_test").Items() {
		blocks.OneTestRules(r, test)
	}
	blocks.RollingRules(r, config.Get("deployment_config").Get("rolling_update_policy"))
	r.ExactlyOne(config.Get("specification"), config.Get("specifications"))
	for _, spec := range config.Get("specifications").Items() {
		if spec.Get("instance_type").IsUnset() {
			r.Fail(spec.Get("instance_type"), "must be set in each block of specifications")
		}
	}
	for _, spec := range specificationsOf(config) {
		base, compute := spec.Get("base_inference_component_name"), spec.Get("compute_resource_requirements")
		r.NotAbove(compute.Get("min_memory_required_in_mb"), compute.Get("max_memory_required_in_mb"))
		blocks.SecretRules(r, spec.Get("container"))
		metrics := spec.Get("container").Get("container_metrics_config")
		r.Exclusive(metrics.Get("metrics_endpoints"), metrics.Get("metrics_endpoint"))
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
