package blocks

import (
	"github.com/aws/aws-sdk-go-v2/service/sagemaker/types"
	"github.com/hashicorp/go-cty/cty"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/shape"
)

const (
	// DefaultLogLines is that of failure_log_lines.
	DefaultLogLines = 30
)

// sizeField declares a share of a fleet; unit declares what it is counted in.
func sizeField(name, doc string, unit shape.Field) shape.Field {
	return shape.Block(name, doc, unit.Required(), shape.Int("value", "The number, or the percentage.").Required().AtLeast(1))
}

func waitIntervalField(doc string) shape.Field {
	return shape.Int("wait_interval_in_seconds", doc).Required().Between(0, 3600)
}

func executionTimeoutField() shape.Field {
	return shape.Int("maximum_execution_timeout_in_seconds", "How long the whole rollout may take before SageMaker rolls it back.").
		Between(600, 28800)
}

// RollingPolicyField declares a rolling update whose batches are counted in a unit.
func RollingPolicyField(unit shape.Field) shape.Field {
	return shape.Block("rolling_update_policy", "Replace the fleet batch by batch.",
		sizeField("maximum_batch_size", "The size of a batch: 5 to 50 percent.", unit).Required(),
		sizeField("rollback_maximum_batch_size", "The size of a batch when rolling back; by default, everything.", unit),
		waitIntervalField("How long each batch is watched."),
		executionTimeoutField(),
	)
}

// AlarmsField declares the alarms of a deployment_config.
func AlarmsField() shape.Field {
	return shape.Block("auto_rollback_configuration", "Roll back when an alarm fires.",
		shape.BlockSet("alarms", "A CloudWatch alarm to watch.",
			shape.String("alarm_name", "Its name.").Required().MaxLength(255),
		).Items(0, 10),
	)
}

// PolicyDoc describes a deployment_config.
const PolicyDoc = "How the next rollout proceeds. Editing it starts none."

// DeploymentConfigField declares an endpoint's deployment_config.
func DeploymentConfigField() shape.Field {
	unit := shape.Enum[types.CapacitySizeType]("type", "What `value` counts.")
	return shape.Block("deployment_config", PolicyDoc,
		shape.Block("blue_green_update_policy", "Start a whole new fleet, then move the traffic to it.",
			shape.Block("traffic_routing_configuration", "How the traffic moves.",
				shape.Enum[types.TrafficRoutingConfigType]("type", "All at once, a canary first, or in even steps.").Required(),
				waitIntervalField("How long each step is watched."),
				sizeField("canary_size", "The first step of `CANARY`: at most 50 percent.", unit),
				sizeField("linear_step_size", "Each step of `LINEAR`: 10 to 50 percent.", unit),
			).Required(),
			shape.Int("termination_wait_in_seconds", "How long the old fleet stays after the last step.").Between(0, 3600).Default(cty.Zero),
			executionTimeoutField(),
		),
		RollingPolicyField(unit),
		AlarmsField(),
	)
}

// LogLinesField declares failure_log_lines.
func LogLinesField() shape.Field {
	return shape.Int("failure_log_lines", "How many of the container's last log lines an error shows; 0 shows none. Defaults to `30`.").
		Between(0, 1000).Local()
}

// RolloutFields are the arguments that an endpoint and a deployment share.
func RolloutFields() shape.Fields {
	return shape.Fields{
		DeploymentConfigField(),
		shape.Map("triggers", "Any change here starts a rollout. Use it for an artifact overwritten at the same S3 key, or an image tag that "+
			"has moved.").Local(),
		SmokeTestField(EndpointTargetFields()...),
		EndpointReplayField(),
		RolloutField(),
		shape.Bool("preserve_autoscaling", "When a variant with autoscaling gets another instance type or is removed, save its scaling, "+
			"deregister it, and restore it afterwards. With `false`, SageMaker refuses such a rollout. Defaults to `true`.").Local(),
		shape.Bool("force_delete_components",
			"Delete the endpoint's inference components with it, instead of refusing. It must be applied before the deletion.").Local(),
		LogLinesField(),
		ProtectionField(),
	}
}

// ProtectionField declares deletion_protection.
func ProtectionField() shape.Field {
	return shape.Bool("deletion_protection", "Refuse any plan that destroys or replaces it, also once its block is removed. "+
		"To lift that, apply `false` first. One that has failed for good is not protected.").Local()
}

// PlannedChangeField declares planned_change.
func PlannedChangeField() shape.Field {
	return shape.String("planned_change", "What the apply does (`new fleet`, `in place` or `resume`), why and how. "+
		"For `replace`, or where unknown values decide, a warning says it instead. It stays until the next change.")
}

// LiveFields are what DescribeEndpoint says about an endpoint right now.
func LiveFields() shape.Fields {
	serverless := FleetFields().Only("serverless_config")[0].Children()
	variant := shape.Fields{
		shape.String("variant_name", "The variant's name."),
		shape.Int("current_instance_count", "The instances that run."),
		shape.Int("desired_instance_count", "The instances that should run."),
		shape.Float("current_weight", "The weight in force."),
		shape.Float("desired_weight", "The weight that should be in force."),
		shape.Block("current_serverless_config", "The serverless settings in force.", serverless...),
		shape.Blocks("deployed_images", "The image of each container.",
			shape.String("specified_image", "The image as the model names it."),
			shape.String("resolved_image", "The image by digest."),
		),
	}
	return shape.Fields{
		shape.String("status", "The endpoint's status, such as `InService`.").API("EndpointStatus"),
		shape.String("failure_reason", "SageMaker's reason for the last failure."),
		shape.Blocks("production_variants", "The live variants, sorted by name.", variant...),
		shape.Blocks("shadow_production_variants", "The live shadow variants.", variant...),
	}.Each(shape.Field.Output)
}

// ProgressFields show what has been rolled out.
func ProgressFields() shape.Fields {
	return shape.Fields{
		PlannedChangeField(), HolderField(),
		shape.String("creation_time", "When the endpoint was created, in RFC 3339."),
		shape.String("revision", "Identifies what was deployed. It changes with the content of the configuration and its models."),
		shape.String("deployed_config_name",
			"The configuration that the endpoint really runs. It is a copy where SageMaker would refuse the original."),
		ReleasesField(shape.String("endpoint_config_name", "Its configuration, while that serves or is kept.")),
		shape.String("pending_rollout",
			"Set while a rollout is unfinished: its record as JSON, with any autoscaling that is saved. The next apply finishes it."),
	}.Each(shape.Field.Output)
}

// SmokeTestRules checks each smoke test.
func SmokeTestRules(r *shape.Report, config shape.Value) {
	for _, test := range config.Get("smoke_test").Items() {
		r.ExactlyOne(test.Get("body"), test.Get("input_location"))
		OneTestRules(r, test)
	}
}

// OneTestRules checks one smoke test.
func OneTestRules(r *shape.Report, test shape.Value) {
	if limit, stream := test.Get("max_first_chunk_ms"), test.Get("stream"); limit.IsSet() && !stream.IsUnknown() && !stream.Bool() {
		r.Fail(limit, "needs stream = true")
	}
}

// RolloutRules checks the arguments of RolloutFields against each other.
func RolloutRules(r *shape.Report, config shape.Value) {
	SmokeTestRules(r, config)
	ReplayRules(r, config, false)
	policy := config.Get("deployment_config")
	blueGreen, rolling := policy.Get("blue_green_update_policy"), policy.Get("rolling_update_policy")
	r.Exclusive(blueGreen, rolling)

	routing := blueGreen.Get("traffic_routing_configuration")
	ProofRules(r, config, routing.Get("wait_interval_in_seconds"))
	for kind, name := range map[string]string{"CANARY": "canary_size", "LINEAR": "linear_step_size"} {
		if routing.Get("type").Str() == kind && routing.Get(name).IsUnset() {
			r.Fail(routing.Get(name), "must be set when type is %s", kind)
		}
	}
	percentRule(r, routing.Get("canary_size"), 1, 50)
	percentRule(r, routing.Get("linear_step_size"), 10, 50)
	RollingRules(r, rolling)

	waits := routing.Get("wait_interval_in_seconds").Int() + blueGreen.Get("termination_wait_in_seconds").Int()
	if limit := blueGreen.Get("maximum_execution_timeout_in_seconds"); limit.IsSet() && limit.Int() <= waits {
		r.Fail(limit, "must be longer than the waits, which come to %d seconds", waits)
	}
}

// RollingRules checks the batch sizes of a rolling update.
func RollingRules(r *shape.Report, rolling shape.Value) {
	percentRule(r, rolling.Get("maximum_batch_size"), 5, 50)
	percentRule(r, rolling.Get("rollback_maximum_batch_size"), 1, 100)
}

func percentRule(r *shape.Report, size shape.Value, least, most int) {
	if v := size.Get("value"); size.Get("type").Str() == "CAPACITY_PERCENT" && v.IsSet() && (v.Int() < least || v.Int() > most) {
		r.Fail(v, "must be from %d to %d percent", least, most)
	}
}
