package proof

import (
	"context"

	"github.com/aws/aws-sdk-go-v2/service/cloudwatch"
	"github.com/aws/aws-sdk-go-v2/service/cloudwatch/types"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/guardrail"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/object"
)

// AbortAlarm reads the fleet's. It is nil if there is none.
func (a Alarms) AbortAlarm(ctx context.Context) (*types.MetricAlarm, error) {
	out, err := a.AWS.CloudWatch().DescribeAlarms(ctx, &cloudwatch.DescribeAlarmsInput{AlarmNames: []string{guardrail.AbortAlarmOf(a.Fleet)}})
	if err != nil || len(out.MetricAlarms) == 0 {
		return nil, err
	}
	return &out.MetricAlarms[0], nil
}

// Abort sets the abort alarm off.
func (a Alarms) Abort(ctx context.Context) error {
	alarm := guardrail.AbortAlarm(a.Fleet, true)
	if err := object.PutAlarm(ctx, a.AWS, alarm, nil); err != nil {
		return err
	}
	// CloudWatch gets there by itself within a minute, so the role need not be allowed this.
	_, _ = a.AWS.CloudWatch().SetAlarmState(ctx, &cloudwatch.SetAlarmStateInput{
		AlarmName: alarm.AlarmName, StateValue: types.StateValueAlarm, StateReason: new("The rollout is aborted."),
	})
	return nil
}
