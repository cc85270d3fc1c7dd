package interop_test

import (
	"fmt"
	"testing"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/acctest"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/interop"
)

// scaled is our endpoint with hashicorp/aws's autoscaling.
func scaled(instanceType string) string {
	return fmt.Sprintf(`
resource "sagemaker_model" "m" {
  execution_role_arn = %q
  primary_container { image = %q }
}
resource "sagemaker_endpoint_configuration" "c" {
  production_variants {
    variant_name  = "main"
    model_name    = sagemaker_model.m.name
    instance_type = %q
  }
}
resource "sagemaker_endpoint" "e" {
  name                 = "live"
  endpoint_config_name = sagemaker_endpoint_configuration.c.name
}

resource "aws_appautoscaling_target" "t" {
  service_namespace  = "sagemaker"
  resource_id        = "endpoint/${sagemaker_endpoint.e.name}/variant/main"
  scalable_dimension = "sagemaker:variant:DesiredInstanceCount"
  min_capacity       = 1
  max_capacity       = 8
  tags               = { team = "ml" }
}
resource "aws_appautoscaling_policy" "tracking" {
  name               = "tracking"
  policy_type        = "TargetTrackingScaling"
  service_namespace  = aws_appautoscaling_target.t.service_namespace
  resource_id        = aws_appautoscaling_target.t.resource_id
  scalable_dimension = aws_appautoscaling_target.t.scalable_dimension
  target_tracking_scaling_policy_configuration {
    target_value      = 100
    scale_in_cooldown = 120
    predefined_metric_specification { predefined_metric_type = "SageMakerVariantInvocationsPerInstance" }
  }
}
resource "aws_appautoscaling_policy" "step" {
  name               = "step"
  policy_type        = "StepScaling"
  service_namespace  = aws_appautoscaling_target.t.service_namespace
  resource_id        = aws_appautoscaling_target.t.resource_id
  scalable_dimension = aws_appautoscaling_target.t.scalable_dimension
  step_scaling_policy_configuration {
    adjustment_type         = "ChangeInCapacity"
    cooldown                = 60
    metric_aggregation_type = "Maximum"
    step_adjustment {
      metric_interval_lower_bound = 0
      scaling_adjustment          = 1
    }
  }
}
resource "aws_appautoscaling_scheduled_action" "morning" {
  name               = "morning"
  service_namespace  = aws_appautoscaling_target.t.service_namespace
  resource_id        = aws_appautoscaling_target.t.resource_id
  scalable_dimension = aws_appautoscaling_target.t.scalable_dimension
  schedule           = "cron(0 7 * * ? *)"
  timezone           = "Europe/Stockholm"
  scalable_target_action {
    min_capacity = 2
    max_capacity = 8
  }
}
resource "aws_cloudwatch_metric_alarm" "backlog" {
  alarm_name          = "backlog"
  alarm_description   = "Requests are waiting."
  namespace           = "AWS/SageMaker"
  metric_name         = "ModelLatency"
  dimensions          = { EndpointName = sagemaker_endpoint.e.name, VariantName = "main" }
  statistic           = "Maximum"
  period              = 60
  evaluation_periods  = 2
  comparison_operator = "GreaterThanThreshold"
  threshold           = 1000
  treat_missing_data  = "notBreaching"
  alarm_actions       = [aws_appautoscaling_policy.step.arn]
  tags                = { team = "ml" }
}
`, acctest.Role, v1, instanceType)
}

func TestAutoscalingOfHashicorpAWSSurvivesANewInstanceType(t *testing.T) {
	const resourceID = "endpoint/live/variant/main"
	e := withAWS(t, interop.AWS6)
	e.ApplyOnly(scaled("ml.m5.large"))
	e.AWS.Scale("live", "main", 6)
	before, _ := e.AWS.ScalableTarget(resourceID)

	e.Apply(scaled("ml.c5.xlarge"))

	variant := e.Endpoint("live").Variants[0]
	acctest.Equal(t, "instance type", variant.InstanceType, "ml.c5.xlarge")
	acctest.Equal(t, "instances", variant.Count, 6)
	after, _ := e.AWS.ScalableTarget(resourceID)
	acctest.Equal(t, "the target was registered anew", after.ARN != before.ARN, true)
	acctest.Equal(t, "the target's tags", after.Tags, map[string]string{"team": "ml"})
	acctest.Equal(t, "policies", len(after.Policies), 2)
	acctest.Equal(t, "scheduled actions", after.ScheduledActions, []string{"morning"})
	acctest.Equal(t, "the alarm's actions", e.AWS.AlarmActions("backlog"), []string{after.Policies["step"]})
	e.Destroy()
}
