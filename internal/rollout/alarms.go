package rollout

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/cloudwatch"
	cwtypes "github.com/aws/aws-sdk-go-v2/service/cloudwatch/types"
	"github.com/aws/aws-sdk-go-v2/service/sagemaker/types"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/apierr"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/wait"
)

// checkAlarms refuses an update that an alarm is to guard which does not exist.
func (m *Machine) checkAlarms(ctx context.Context, rollback *types.AutoRollbackConfig) error {
	if rollback == nil || len(rollback.Alarms) == 0 {
		return nil
	}
	var missing []string
	for _, alarm := range rollback.Alarms {
		missing = append(missing, aws.ToString(alarm.AlarmName))
	}
	errMissing := errors.New("an alarm is missing")
	// Another provider may have created it only just now.
	err := wait.Retry(ctx, wait.Visibility/15, func(err error) bool { return errors.Is(err, errMissing) }, func() error {
		found, err := m.alarmStates(ctx, missing)
		missing = slices.DeleteFunc(missing, func(name string) bool { return found[name] != "" })
		if err == nil && len(missing) > 0 {
			return errMissing
		}
		return err
	})
	if m.Catalog.AWS.Forgo(ctx, err, "a rollback alarm that does not exist goes unnoticed") {
		return nil
	}
	if !errors.Is(err, errMissing) {
		return err
	}
	for i, name := range missing {
		missing[i] = strconv.Quote(name)
	}
	return apierr.Problemf("Rollback alarm does not exist", "%s was not changed, because alarm_name names what is no alarm in %s: %s. "+
		"Correct the name or, if this configuration creates the alarm, refer to its resource, so that it comes first.",
		m.ref, m.Catalog.AWS.Region, strings.Join(missing, ", "))
}

// alarmStates returns the state of each of the alarms that exists.
func (m *Machine) alarmStates(ctx context.Context, names []string) (map[string]cwtypes.StateValue, error) {
	out, err := m.Catalog.AWS.CloudWatch().DescribeAlarms(ctx, &cloudwatch.DescribeAlarmsInput{
		AlarmNames: names, AlarmTypes: []cwtypes.AlarmType{cwtypes.AlarmTypeMetricAlarm, cwtypes.AlarmTypeCompositeAlarm},
	})
	if err != nil {
		return nil, err
	}
	states := map[string]cwtypes.StateValue{}
	for _, alarm := range out.MetricAlarms {
		states[aws.ToString(alarm.AlarmName)] = alarm.StateValue
	}
	for _, alarm := range out.CompositeAlarms {
		states[aws.ToString(alarm.AlarmName)] = alarm.StateValue
	}
	return states, nil
}
