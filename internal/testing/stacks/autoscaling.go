package stacks

import (
	"fmt"
	"maps"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	aas "github.com/aws/aws-sdk-go-v2/service/applicationautoscaling"
	aastypes "github.com/aws/aws-sdk-go-v2/service/applicationautoscaling/types"
	"github.com/aws/aws-sdk-go-v2/service/cloudwatch"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/object"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/simulator"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/acctest"
)

const (
	// AutoscaledID is the scalable target of AutoscaledDeployment.
	AutoscaledID = "endpoint/live/variant/main"

	// AutoscaledQueue makes a deployment asynchronous, so that it may scale to zero.
	AutoscaledQueue = "async_inference_config {\n output_config { s3_output_path = \"s3://results/\" }\n }\n"
	// TrackDefault is a target tracking policy on the default metric.
	TrackDefault = "target_tracking { target_value = 5 }\n"
)

// AutoscaledDeployment is a deployment that is named "live", with a variant "main".
func AutoscaledDeployment(instanceType, rest string) string {
	return fmt.Sprintf(`
resource "sagemaker_deployment" "d" {
  name               = "live"
  execution_role_arn = %q
  variant {
    name          = "main"
    image         = %q
    instance_type = %q
  }
  %s
}`, acctest.Role, V1, instanceType, rest)
}

// AutoscalingOf scales the variant "main" of the endpoint that an expression names.
func AutoscalingOf(endpoint string, least, most int, rest string) string {
	return fmt.Sprintf(`
resource "sagemaker_autoscaling" "a" {
  endpoint_name = %s
  variant_name  = "main"
  min_capacity  = %d
  max_capacity  = %d
  %s
}
output "arn" { value = sagemaker_autoscaling.a.arn }
`, endpoint, least, most, rest)
}

// AutoscaledAsync is an asynchronous deployment and its autoscaling, which gets the further arguments in rest.
func AutoscaledAsync(instanceType string, least int, rest string) string {
	return AutoscaledDeployment(instanceType, AutoscaledQueue) + AutoscalingOf("sagemaker_deployment.d.name", least, 4, TrackDefault+rest)
}

// AutoscaledTarget returns a scalable target, which must have the given range.
func AutoscaledTarget(e *acctest.Env, id string, least, most int) simulator.TargetView {
	e.T.Helper()
	target, _ := e.AWS.ScalableTarget(id)
	acctest.Equal(e.T, "range of "+id, []int{target.Min, target.Max}, []int{least, most})
	return target
}

// ScaledDeployment is a deployment whose autoscaling has a policy and a schedule.
func ScaledDeployment(instanceType string) string {
	const night = "schedule {\n name = \"night\"\n expression = \"cron(0 22 * * ? *)\"\n max_capacity = 2\n}"
	return AutoscaledDeployment(instanceType, "") + AutoscalingOf("sagemaker_deployment.d.name", 1, 4, TrackDefault+night)
}

// ScaleByHand gives a variant of "live" a target with tags, two policies, an
// alarm and a schedule, and scales it to 6. It returns a check that all is still there.
func ScaleByHand(e *acctest.Env, variant string) (intact func()) {
	id := "endpoint/live/variant/" + variant
	target := &aas.RegisterScalableTargetInput{
		ServiceNamespace: "sagemaker", ResourceId: &id, ScalableDimension: "sagemaker:variant:DesiredInstanceCount",
		MinCapacity: aws.Int32(1), MaxCapacity: aws.Int32(8), Tags: map[string]string{"owner": "ops"},
	}
	acctest.Do(e, e.Scaling().RegisterScalableTarget, target)

	tracking, step := object.Convert[aas.PutScalingPolicyInput](target), object.Convert[aas.PutScalingPolicyInput](target)
	tracking.PolicyName, tracking.PolicyType = aws.String("track"), aastypes.PolicyTypeTargetTrackingScaling
	tracking.TargetTrackingScalingPolicyConfiguration = &aastypes.TargetTrackingScalingPolicyConfiguration{
		TargetValue: aws.Float64(70),
		PredefinedMetricSpecification: &aastypes.PredefinedMetricSpecification{
			PredefinedMetricType: aastypes.MetricTypeSageMakerVariantInvocationsPerInstance},
	}
	step.PolicyName, step.PolicyType = aws.String("step"), aastypes.PolicyTypeStepScaling
	step.StepScalingPolicyConfiguration = &aastypes.StepScalingPolicyConfiguration{
		AdjustmentType:  aastypes.AdjustmentTypeChangeInCapacity,
		StepAdjustments: []aastypes.StepAdjustment{{ScalingAdjustment: aws.Int32(1), MetricIntervalLowerBound: aws.Float64(0)}},
	}
	acctest.Do(e, e.Scaling().PutScalingPolicy, tracking)
	const topic = "arn:aws:sns:us-east-1:123456789012:pager"
	acctest.Do(e, e.CloudWatch().PutMetricAlarm, &cloudwatch.PutMetricAlarmInput{
		AlarmName: aws.String("busy"), Namespace: aws.String("app"), MetricName: aws.String("Queue"), Statistic: "Average", Period: aws.Int32(60),
		EvaluationPeriods: aws.Int32(1), Threshold: aws.Float64(5), ComparisonOperator: "GreaterThanThreshold",
		AlarmActions: []string{topic, *acctest.Do(e, e.Scaling().PutScalingPolicy, step).PolicyARN},
	})
	schedule := object.Convert[aas.PutScheduledActionInput](target)
	schedule.ScheduledActionName, schedule.Schedule = aws.String("night"), aws.String("cron(0 22 * * ? *)")
	schedule.ScalableTargetAction = &aastypes.ScalableTargetAction{MaxCapacity: aws.Int32(2)}
	acctest.Do(e, e.Scaling().PutScheduledAction, schedule)
	e.AWS.Scale("live", variant, 6)

	return func() {
		e.T.Helper()
		got, _ := e.AWS.ScalableTarget(id)
		acctest.Equal(e.T, "range", []int{got.Min, got.Max}, []int{1, 8})
		acctest.Equal(e.T, "target's tags", got.Tags, target.Tags)
		acctest.Equal(e.T, "policies and schedules", append(slices.Sorted(maps.Keys(got.Policies)), got.ScheduledActions...),
			[]string{"step", "track", "night"})
		acctest.Equal(e.T, "alarm's actions", e.AWS.AlarmActions("busy"), []string{topic, got.Policies["step"]})
	}
}
