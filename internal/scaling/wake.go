package scaling

import (
	"context"
	"maps"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	aas "github.com/aws/aws-sdk-go-v2/service/applicationautoscaling"
	aastypes "github.com/aws/aws-sdk-go-v2/service/applicationautoscaling/types"
	"github.com/aws/aws-sdk-go-v2/service/cloudwatch"
	cwtypes "github.com/aws/aws-sdk-go-v2/service/cloudwatch/types"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/apierr"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/object"
)

// Target tracking cannot leave zero, where its metric has no data. Waking up
// takes a step policy, and an alarm on requests that find no capacity.

// wakeName names the policy and starts the alarm's name. It is written to AWS, so it must never change.
const wakeName = "terraform-wake-from-zero"

// WakeAlarm returns the name of the alarm that wakes it from zero.
func (w Scalable) WakeAlarm() string { return wakeName + "/" + w.ID() }

func wakeStep() *aastypes.StepScalingPolicyConfiguration {
	return &aastypes.StepScalingPolicyConfiguration{
		AdjustmentType: aastypes.AdjustmentTypeChangeInCapacity, MetricAggregationType: aastypes.MetricAggregationTypeMaximum,
		Cooldown:        aws.Int32(DefaultCooldown),
		StepAdjustments: []aastypes.StepAdjustment{{MetricIntervalLowerBound: aws.Float64(0), ScalingAdjustment: aws.Int32(1)}},
	}
}

func wakeAlarm(what Scalable, policyARN string) *cloudwatch.PutMetricAlarmInput {
	metric, dimension := "HasBacklogWithoutCapacity", "EndpointName"
	if what.Component != "" {
		metric, dimension = "NoCapacityInvocationFailures", "InferenceComponentName"
	}
	return &cloudwatch.PutMetricAlarmInput{
		AlarmName: new(what.WakeAlarm()), AlarmDescription: new("Wakes " + what.String() + " from zero. Managed by Terraform."),
		Namespace: new(metricNamespace), MetricName: &metric, Dimensions: []cwtypes.Dimension{{Name: &dimension, Value: new(what.host().Name)}},
		Statistic: cwtypes.StatisticMaximum, Period: aws.Int32(60), EvaluationPeriods: aws.Int32(1), TreatMissingData: new("notBreaching"),
		ComparisonOperator: cwtypes.ComparisonOperatorGreaterThanOrEqualToThreshold, Threshold: aws.Float64(1),
		ActionsEnabled: new(true), AlarmActions: []string{policyARN},
	}
}

func (live *Saved) wakePolicy() *aastypes.ScalingPolicy {
	if i := slices.IndexFunc(live.Policies, func(p aastypes.ScalingPolicy) bool { return aws.ToString(p.PolicyName) == wakeName }); i >= 0 {
		return &live.Policies[i]
	}
	return nil
}

// findWakeAlarm asks CloudWatch only if there may be one, so that a minimum above zero needs no permission there.
func (s *Service) findWakeAlarm(ctx context.Context, what Scalable, p *Progress) (*cwtypes.MetricAlarm, error) {
	if !p.Alarm {
		return nil, nil
	}
	alarms, err := s.describeAlarms(ctx, &cloudwatch.DescribeAlarmsInput{AlarmNames: []string{what.WakeAlarm()}})
	if len(alarms) == 0 {
		return nil, err
	}
	return &alarms[0], nil
}

// wakes reports whether the policy and the alarm are as putWakeUp leaves them.
func wakes(what Scalable, policy *aastypes.ScalingPolicy, alarm *cwtypes.MetricAlarm) bool {
	return policy != nil && alarm != nil && len(alarm.Dimensions) == 1 &&
		object.FlatFieldsOf(policy.StepScalingPolicyConfiguration).Covers(object.FlatFieldsOf(wakeStep())) &&
		object.FlatFieldsOf(alarm).Covers(object.FlatFieldsOf(wakeAlarm(what, aws.ToString(policy.PolicyARN))))
}

func (s *Service) putWakeUp(ctx context.Context, r Request, live *Saved, p *Progress) error {
	what := r.Scalable
	// Reading first also proves that later refreshes can, before there is anything that they must read.
	alarm, err := s.findWakeAlarm(ctx, what, &Progress{Alarm: true})
	if err != nil {
		return cannotWake(what, err)
	}
	p.Alarm = true
	if before, after := r.Managed(live.Tags), r.Managed(r.Tags); alarm != nil && (!maps.Equal(before, after) || live.wakePolicy() == nil) {
		err = object.RetagAlarm(ctx, s.aws, alarm.AlarmArn, before, after)
	}
	if err != nil || wakes(what, live.wakePolicy(), alarm) {
		return err
	}
	in := object.Convert[aas.PutScalingPolicyInput](&live.Target)
	in.PolicyName, in.PolicyType, in.StepScalingPolicyConfiguration = new(wakeName), aastypes.PolicyTypeStepScaling, wakeStep()
	arn, err := s.putPolicy(ctx, in)
	if err == nil {
		err = object.PutAlarm(ctx, s.aws, *wakeAlarm(what, arn), r.Tags)
	}
	return cannotWake(what, err)
}

func cannotWake(what Scalable, err error) error {
	if err == nil {
		return nil
	}
	return apierr.Problemf("Could not set up waking from zero",
		"%s needs a step policy and an alarm to wake from zero, so its other settings were not applied.\n\n%w", what, err)
}

// removeWakeUp deletes the policy last: it is how an import, or the run after a killed one, learns of the alarm.
func (s *Service) removeWakeUp(ctx context.Context, what Scalable, live *Saved, p *Progress) error {
	if err := s.deleteWakeAlarm(ctx, what, p); err != nil || live.wakePolicy() == nil {
		return err
	}
	return s.deletePolicy(ctx, live, wakeName)
}

func (s *Service) deleteWakeAlarm(ctx context.Context, what Scalable, p *Progress) error {
	alarm, err := s.findWakeAlarm(ctx, what, p)
	if alarm != nil {
		_, err = s.aws.CloudWatch().DeleteAlarms(ctx, &cloudwatch.DeleteAlarmsInput{AlarmNames: []string{what.WakeAlarm()}})
	}
	err = apierr.IgnoreMissing(err, apierr.Alarm)
	if err == nil {
		p.Alarm = false
	}
	return err
}
