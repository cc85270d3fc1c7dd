package guardrail

import (
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/cloudwatch"
	"github.com/aws/aws-sdk-go-v2/service/cloudwatch/types"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/catalog"
)

// SageMaker has no call that stops an update, but it rolls one back when an alarm goes off. So a rollout gets one more,
// on a metric that never has data. It is set off by having it treat missing data as breaching, which lasts.

const (
	abortSuffix = "/abort"
	breaching   = "breaching"
)

// PrefixOf starts the name of each alarm that is made for a fleet.
func PrefixOf(fleet catalog.Ref) string {
	return AlarmPrefix + strings.ReplaceAll(string(fleet.Kind), " ", "-") + "/" + fleet.Name
}

// AbortAlarmOf names the abort alarm. The manual gives the name, so it must never change.
func AbortAlarmOf(fleet catalog.Ref) string { return PrefixOf(fleet) + abortSuffix }

func isForAborting(alarm string) bool {
	return isOurs(alarm) && strings.HasSuffix(alarm, abortSuffix) && strings.Count(alarm, "/") == 3
}

// AbortAlarm returns the alarm, calm or set off.
func AbortAlarm(fleet catalog.Ref, isSetOff bool) cloudwatch.PutMetricAlarmInput {
	missing := "notBreaching"
	if isSetOff {
		missing = breaching
	}
	return cloudwatch.PutMetricAlarmInput{
		AlarmName: new(AbortAlarmOf(fleet)), AlarmDescription: new("Aborts one rollout if it goes off. Terraform deletes it afterwards."),
		Namespace: new("TerraformRollout"), MetricName: new("Abort"), Statistic: types.StatisticSum,
		Period: aws.Int32(60), EvaluationPeriods: aws.Int32(1), TreatMissingData: &missing,
		ComparisonOperator: types.ComparisonOperatorGreaterThanThreshold, Threshold: aws.Float64(0),
	}
}

// IsSetOff reports whether an abort alarm goes off, or is about to.
func IsSetOff(alarm types.MetricAlarm) bool {
	return alarm.StateValue == types.StateValueAlarm || aws.ToString(alarm.TreatMissingData) == breaching
}
