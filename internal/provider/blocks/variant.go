package blocks

import (
	"github.com/aws/aws-sdk-go-v2/service/sagemaker/types"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/shape"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/tf"
)

// DefaultVariantName is that of a deployment's variant which is given none.
const DefaultVariantName = "AllTraffic"

// WeightDoc describes a variant's weight.
const WeightDoc = "The variant's share of the traffic, relative to the other weights."

// StartupFields declare how long a container may take to start.
func StartupFields() shape.Fields {
	return shape.Fields{
		shape.Int("model_data_download_timeout_in_seconds", "How long downloading the model may take.").Between(60, 3600),
		shape.Int("container_startup_health_check_timeout_in_seconds", "How long the container may take to pass its first health check.").
			Between(60, 3600),
	}
}

// FleetFields say what a variant runs on, whichever resource declares it.
func FleetFields() shape.Fields {
	return append(shape.Fields{
		shape.Enum[types.ProductionVariantInstanceType]("instance_type", "The instance type, such as `ml.m5.large`."),
		shape.Blocks("instance_pools", "Instance types to try in turn, in place of `instance_type`.",
			shape.Enum[types.ProductionVariantInstanceType]("instance_type", "The pool's instance type.").Required(),
			shape.Int("priority", "Lower numbers are tried first.").Required().Between(1, 5),
			tf.NameField("model_name_override", "Another model to run on this type."),
		).Items(0, 5).InAnyOrder("priority"),
		shape.Int("variant_instance_provision_timeout_in_seconds", "How long to keep trying the pools.").Between(300, 3600).Filled(),
		shape.Block("serverless_config", "Run without instances.",
			shape.Int("memory_size_in_mb", "The memory of each copy.").Required().Among(1024, 2048, 3072, 4096, 5120, 6144),
			shape.Int("max_concurrency", "The most requests in progress at once.").Required().Between(1, 200),
			shape.Int("provisioned_concurrency", "How many of those are kept warm.").Between(1, 200),
		),
		shape.Block("capacity_reservation_config", "Run on reserved capacity.",
			shape.Enum[types.CapacityReservationPreference]("capacity_reservation_preference", "Whether only reserved capacity may be used."),
			shape.String("ml_reservation_arn", "The reservation, or training plan.").ARN(),
		),
		shape.Block("managed_instance_scaling", "Let SageMaker add and remove instances as inference components need them.",
			shape.Enum[types.ManagedInstanceScalingStatus]("status", "Whether it does."),
			shape.Int("min_instance_count", "The fewest instances; 0 allows scaling to zero.").AtLeast(0),
			shape.Int("max_instance_count", "The most instances.").AtLeast(1),
			shape.Block("scale_in_policy", "How instances are given back.",
				shape.Enum[types.ManagedInstanceScalingScaleInStrategy]("strategy", "Release only idle instances, or move copies together first.").
					Required(),
				shape.Int("cooldown_in_minutes", "How long after a change consolidation waits.").AtLeast(0).Filled(),
				shape.Int("maximum_step_size", "The most instances removed at once.").AtLeast(1).Filled(),
			).Filled(),
		),
		shape.Blocks("routing_config", "How requests are spread over instances.",
			shape.Enum[types.RoutingStrategy]("routing_strategy", "The strategy.").Required(),
			shape.Block("prefix_aware_routing_config", "Settings for `PREFIX_AWARE`.",
				shape.Int("prefix_length", "How much of a request's beginning picks the instance.").AtLeast(1),
				shape.Int("concurrency_threshold", "The requests in flight at which another instance is picked.").AtLeast(1),
			),
		).Single(),
		shape.Enum[types.ProductionVariantAcceleratorType]("accelerator_type", "An Elastic Inference accelerator to attach."),
		shape.Blocks("accelerator_partition_layouts", "How each GPU is split up for inference components.",
			shape.List("accelerator_partition_types", "The partitions, such as `mig-3g.40gb`."),
		),
		shape.Enum[types.ProductionVariantInferenceAmiVersion]("inference_ami_version",
			"The machine image, which decides the GPU driver. A deployment picks one where the default is too old for the image's CUDA."),
		shape.Int("volume_size_in_gb", "The size of each instance's volume.").Between(1, 512).Filled(),
		shape.Bool("enable_ssm_access", "Allow Systems Manager sessions into the containers."),
		shape.Block("core_dump_config", "Where to keep the core dump of a crashed container.",
			shape.S3URI("destination_s3_uri", "The place in S3.").Required(),
			shape.String("kms_key_id", "The key that encrypts the dumps."),
		),
	}, StartupFields()...)
}

// VariantRules checks the variants of one endpoint. count names the argument
// that holds a variant's instance count. isSized picks those that get their instance type in another way.
func VariantRules(r *shape.Report, production, shadow shape.Value, count string, isSized func(shape.Value) bool) {
	if shadow.IsSet() && (len(production.Items()) > 1 || len(shadow.Items()) > 1) {
		r.Fail(shadow, "takes exactly one shadow variant beside exactly one production variant")
	}
	for _, v := range append(production.Items(), shadow.Items()...) {
		serverless := v.Get("serverless_config")
		if !isSized(v) {
			r.ExactlyOne(v.Get("instance_type"), v.Get("instance_pools"), serverless)
		}
		if v.Get(count).Int() > 1 {
			r.Exclusive(serverless, v.Get(count))
		}
		r.NotAbove(serverless.Get("provisioned_concurrency"), serverless.Get("max_concurrency"))
		r.NotAbove(v.Get("managed_instance_scaling").Get("min_instance_count"), v.Get("managed_instance_scaling").Get("max_instance_count"))
	}
}
