package autoscaling_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	aas "github.com/aws/aws-sdk-go-v2/service/applicationautoscaling"
	aastypes "github.com/aws/aws-sdk-go-v2/service/applicationautoscaling/types"
	"github.com/aws/aws-sdk-go-v2/service/cloudwatch"
	cwtypes "github.com/aws/aws-sdk-go-v2/service/cloudwatch/types"
	"github.com/aws/aws-sdk-go-v2/service/sagemaker"
	"github.com/aws/aws-sdk-go-v2/service/sagemaker/types"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/simulator"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/acctest"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/stacks"
)

const autoscaledAlarm = "terraform-wake-from-zero/" + stacks.AutoscaledID

func autoscaleByHand(e *acctest.Env, least, most int32) {
	acctest.Do(e, e.Scaling().RegisterScalableTarget, &aas.RegisterScalableTargetInput{
		ServiceNamespace: "sagemaker", ResourceId: new(stacks.AutoscaledID),
		ScalableDimension: aastypes.ScalableDimensionSageMakerVariantDesiredInstanceCount,
		MinCapacity:       &least, MaxCapacity: &most,
	})
}

// trackedValues maps each metric that a target tracks to its target value.
func trackedValues(e *acctest.Env, id string) map[string]float64 {
	values := map[string]float64{}
	for _, p := range acctest.Do(e, e.Scaling().DescribeScalingPolicies,
		&aas.DescribeScalingPoliciesInput{ServiceNamespace: "sagemaker", ResourceId: &id}).ScalingPolicies {
		switch c := p.TargetTrackingScalingPolicyConfiguration; {
		case c == nil:
		case c.PredefinedMetricSpecification != nil:
			values[string(c.PredefinedMetricSpecification.PredefinedMetricType)] = *c.TargetValue
		default:
			values[*c.CustomizedMetricSpecification.MetricName] = *c.TargetValue
		}
	}
	return values
}

// soundWakeAlarm requires an alarm on the metric, and sets it off.
func soundWakeAlarm(e *acctest.Env, name, metric string) {
	e.T.Helper()
	alarms := acctest.Do(e, e.CloudWatch().DescribeAlarms, &cloudwatch.DescribeAlarmsInput{AlarmNames: []string{name}}).MetricAlarms
	acctest.Equal(e.T, "wake-up alarms", len(alarms), 1)
	acctest.Equal(e.T, "wake-up metric", aws.ToString(alarms[0].MetricName), metric)
	for _, state := range []cwtypes.StateValue{cwtypes.StateValueOk, cwtypes.StateValueAlarm} {
		acctest.Do(e, e.CloudWatch().SetAlarmState, &cloudwatch.SetAlarmStateInput{AlarmName: &name, StateValue: state, StateReason: new("test")})
	}
}

func requireVariantWakes(e *acctest.Env) {
	e.T.Helper()
	e.AWS.Scale("live", "main", 0)
	soundWakeAlarm(e, autoscaledAlarm, "HasBacklogWithoutCapacity")
	acctest.Equal(e.T, "instances after the alarm", e.Endpoint("live").Variants[0].Count, 1)
}

func TestAutoscalingEditsAndDrift(t *testing.T) {
	const policies = `
  target_tracking {
    target_value      = 60.5
    scale_in_cooldown = 0
    custom_metric {
      name       = "CPUUtilization"
      namespace  = "/aws/sagemaker/Endpoints"
      unit       = "Percent"
      dimensions = { EndpointName = "live", VariantName = "main" }
    }
  }
  schedule {
    name         = "morning"
    expression   = "cron(0 8 ? * MON-FRI *)"
    timezone     = "Europe/Paris"
    start_time   = "2040-01-01T09:00:00+01:00"
    min_capacity = 4
  }`
	e := acctest.Quirky(t)
	config := func(least int, rest string) string {
		return stacks.Stack{Other: stacks.AutoscalingOf("sagemaker_endpoint.e.name", least, 6, rest)}.HCL()
	}
	full := config(2, stacks.TrackDefault+policies+"\n tags = { team = \"a\" }")
	tracked := map[string]float64{"SageMakerVariantInvocationsPerInstance": 5, "CPUUtilization": 60.5}
	e.Inject("RegisterScalableTarget", 1, &simulator.Fault{AfterEffect: true, Drop: true})
	e.ApplyOnly(full)
	acctest.Equal(t, "calls for alarms", e.Sim.Count("DescribeAlarms"), 0)
	acctest.Equal(t, "instances", e.Endpoint("live").Variants[0].Count, 2)
	acctest.Equal(t, "tag", stacks.AutoscaledTarget(e, stacks.AutoscaledID, 2, 6).Tags["team"], "a")
	acctest.Equal(t, "policies", trackedValues(e, stacks.AutoscaledID), tracked)

	autoscaleByHand(e, 4, 6) // as the schedule does
	e.PlanIsEmpty(full)
	e.Sim.ResetCalls()
	full = config(2, stacks.TrackDefault+policies+"\n tags = { owner = \"b\" }")
	e.ApplyOnly(full)
	acctest.Equal(t, "writes for a tag", e.Writes(), []string{"UntagResource", "TagResource"})

	autoscaleByHand(e, 3, 9)
	dimension := aastypes.ScalableDimensionSageMakerVariantDesiredInstanceCount
	acctest.Do(e, e.Scaling().DeleteScheduledAction, &aas.DeleteScheduledActionInput{
		ServiceNamespace: "sagemaker", ResourceId: new(stacks.AutoscaledID), ScalableDimension: dimension, ScheduledActionName: new("morning"),
	})
	acctest.Do(e, e.Scaling().PutScalingPolicy, &aas.PutScalingPolicyInput{
		ServiceNamespace: "sagemaker", ResourceId: new(stacks.AutoscaledID), ScalableDimension: dimension, PolicyName: new("by-hand"),
		PolicyType: "TargetTrackingScaling",
		TargetTrackingScalingPolicyConfiguration: &aastypes.TargetTrackingScalingPolicyConfiguration{
			TargetValue: aws.Float64(9),
			PredefinedMetricSpecification: &aastypes.PredefinedMetricSpecification{
				PredefinedMetricType: "SageMakerVariantConcurrentRequestsPerModelHighResolution"},
		},
	})
	e.ApplyOnly(full).Says("min_capacity = 3 -> 2", "max_capacity = 9 -> 6", "+ schedule", "- target_tracking")
	acctest.Equal(t, "schedules", stacks.AutoscaledTarget(e, stacks.AutoscaledID, 2, 6).ScheduledActions, []string{"morning"})
	acctest.Equal(t, "policies", trackedValues(e, stacks.AutoscaledID), tracked)

	// The range that a schedule has set goes with that schedule, and so does what is left out of one.
	autoscaleByHand(e, 4, 6)
	e.Apply(config(2, "target_tracking { target_value = 7 }\n schedule {\n name = \"morning\"\n expression = \"rate(1 day)\"\n max_capacity "+
		"= 5\n }"))
	stacks.AutoscaledTarget(e, stacks.AutoscaledID, 2, 6)
	acctest.Equal(t, "policies", trackedValues(e, stacks.AutoscaledID), map[string]float64{"SageMakerVariantInvocationsPerInstance": 7})
}

func TestAutoscalingToZeroThroughRollouts(t *testing.T) {
	acctest.ThroughCLI(t)
	e := acctest.New(t, acctest.Options{})
	e.ApplyOnly(stacks.AutoscaledAsync("ml.m5.large", 0, ""))
	first := stacks.AutoscaledTarget(e, stacks.AutoscaledID, 0, 4)
	acctest.Equal(t, "policies", trackedValues(e, stacks.AutoscaledID), map[string]float64{"ApproximateBacklogSizePerInstance": 5})
	requireVariantWakes(e)

	config := stacks.AutoscaledAsync("ml.c5.large", 0, "")
	e.Apply(config)
	if restored := stacks.AutoscaledTarget(e, stacks.AutoscaledID, 0, 4); restored.ARN == first.ARN ||
		restored.ARN != e.Attr("sagemaker_autoscaling.a", "arn") {
		t.Fatalf("the target was %s and is %s, and state has %s", first.ARN, restored.ARN, e.Attr("sagemaker_autoscaling.a", "arn"))
	}
	requireVariantWakes(e)

	acctest.Do(e, e.CloudWatch().DeleteAlarms, &cloudwatch.DeleteAlarmsInput{AlarmNames: []string{autoscaledAlarm}})
	e.ApplyOnly(config).Says("+ wake_alarm_name")
	requireVariantWakes(e)

	// Replacing the endpoint deregisters the target. The same apply registers it again.
	e.ApplyOnly(config, "-replace=sagemaker_deployment.d")
	requireVariantWakes(e)

	night := "schedule {\n name = \"night\"\n expression = \"cron(0 22 * * ? *)\"\n max_capacity = 2\n %s\n }"
	e.ApplyOnly(stacks.AutoscaledAsync("ml.c5.large", 1, fmt.Sprintf(night, "")))
	acctest.Equal(t, "policies", len(stacks.AutoscaledTarget(e, stacks.AutoscaledID, 1, 4).Policies), 1)
	acctest.Equal(t, "alarm is left", slices.Contains(e.AWS.Alarms(), autoscaledAlarm), false)

	// A minimum of 0 is not set while the alarm cannot be made.
	allow := e.Sim.Deny("cloudwatch:PutMetricAlarm")
	e.ApplyFails(config).Says("Could not set up waking from zero", "Allow cloudwatch:PutMetricAlarm")
	stacks.AutoscaledTarget(e, stacks.AutoscaledID, 1, 4)
	allow()
	e.Apply(stacks.AutoscaledAsync("ml.c5.large", 1, fmt.Sprintf(night, "min_capacity = 0")))
	requireVariantWakes(e)

	acctest.Do(e, e.SageMaker().DeleteEndpoint, &sagemaker.DeleteEndpointInput{EndpointName: new("live")})
	acctest.Equal(t, "alarms without an endpoint", e.AWS.Alarms(), []string{autoscaledAlarm})
	e.Destroy()
}

func TestAutoscalingWaitsForAComponent(t *testing.T) {
	const id = "inference-component/llm"
	e := acctest.New(t, acctest.Options{})
	host := fmt.Sprintf(`
resource "sagemaker_deployment" "d" {
  name               = "live"
  execution_role_arn = %q
  variant {
    instance_type        = "ml.g5.12xlarge"
    inference_components = true
  }
}
resource "sagemaker_inference_component" "c" {
  name          = "llm"
  endpoint_name = sagemaker_deployment.d.name
  variant_name  = "AllTraffic"
  specification {
    container { image = %q }
    compute_resource_requirements { min_memory_required_in_mb = 1024 }
  }
  runtime_config { copy_count = 1 }
}`, acctest.Role, stacks.V1)
	e.ApplyOnly(host)

	release := e.Sim.Hold()
	acctest.Do(e, e.SageMaker().UpdateInferenceComponentRuntimeConfig, &sagemaker.UpdateInferenceComponentRuntimeConfigInput{
		InferenceComponentName: new("llm"), DesiredRuntimeConfig: &types.InferenceComponentRuntimeConfig{CopyCount: aws.Int32(2)},
	})
	scaling := `
resource "sagemaker_autoscaling" "a" {
  inference_component_name = "llm"
  min_capacity             = 0
  max_capacity             = 3
  target_tracking { target_value = 5 }
  %s
}`
	other := e.Neighbour()
	other.ApplyFails(fmt.Sprintf(scaling, `timeouts { create = "1s" }`)).Says("raising timeouts.create")
	acctest.Equal(t, "registrations while busy", e.Sim.Count("RegisterScalableTarget"), 0)
	e.ReleaseAfter("DescribeInferenceComponent", 5, release)
	other.ApplyOnly(fmt.Sprintf(scaling, "")).Says("Instances do not scale to zero", "min_instance_count = 0")
	acctest.Equal(t, "policies", trackedValues(e, id), map[string]float64{"SageMakerInferenceComponentInvocationsPerCopy": 5})

	e.AWS.ScaleComponent("llm", 0)
	soundWakeAlarm(e, other.Attr("sagemaker_autoscaling.a", "wake_alarm_name"), "NoCapacityInvocationFailures")
	component, _ := e.AWS.Component("llm")
	acctest.Equal(t, "copies after the alarm", component.Copies, 1)
}
