package proof

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/cloudwatch"
	"github.com/aws/aws-sdk-go-v2/service/cloudwatch/types"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/apierr"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/catalog"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/guardrail"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/wait"
)

// Alarms works on those that watch one fleet's rollouts.
type Alarms struct {
	*catalog.Catalog
	Fleet catalog.Ref
}

var alarmTypes = []types.AlarmType{types.AlarmTypeMetricAlarm, types.AlarmTypeCompositeAlarm}

// Require refuses an update that an alarm is to guard which does not exist. It returns the states of the alarms, if it may read them.
func (a Alarms) Require(ctx context.Context, argument string, names []string) (states map[string]types.StateValue, _ error) {
	if len(names) == 0 {
		return nil, nil
	}
	var missing []string
	errMissing := errors.New("an alarm is missing")
	// Another provider may have created it only just now.
	err := wait.Retry(ctx, wait.Visibility/15, func(err error) bool { return errors.Is(err, errMissing) }, func() (err error) {
		states, err = a.states(ctx, &cloudwatch.DescribeAlarmsInput{AlarmNames: names})
		missing = slices.DeleteFunc(slices.Clone(names), func(name string) bool { return states[name] != "" })
		if err == nil && len(missing) > 0 {
			return errMissing
		}
		return err
	})
	if a.AWS.WarnIfDenied(ctx, err, "a rollback alarm that does not exist goes unnoticed") {
		return nil, nil
	}
	if !errors.Is(err, errMissing) {
		return states, err
	}
	for i, name := range missing {
		missing[i] = strconv.Quote(name)
	}
	return nil, apierr.Problemf("Rollback alarm does not exist", "%s was not changed, because %s names alarms that do not exist in %s: %s. "+
		"Correct the name or, if this configuration creates the alarm, refer to its resource, so that it comes first.",
		a.Fleet, argument, a.AWS.Region, strings.Join(missing, ", "))
}

// RequireCalm also refuses an update that one of the rollout block's alarms would stop from the start.
// Unless SageMaker is going to watch them, the role has to be able to read them.
func (a Alarms) RequireCalm(ctx context.Context, names []string, isStaged bool) error {
	states, err := a.Require(ctx, "rollout.alarms", names)
	if err == nil && len(states) < len(names) && !isStaged {
		return errors.New("the provider has to watch rollout.alarms for this change, and that needs cloudwatch:DescribeAlarms")
	}
	for _, name := range names {
		if states[name] == types.StateValueAlarm {
			return apierr.Problemf("Rollback alarm is going off", "%s was not changed, because the alarm %q of rollout.alarms is in ALARM, and "+
				"would roll any update back. Wait until it is OK or, if this edit is the cure, leave that alarm out for one apply.", a.Fleet, name)
		}
	}
	return err
}

func (a Alarms) states(ctx context.Context, in *cloudwatch.DescribeAlarmsInput) (map[string]types.StateValue, error) {
	in.AlarmTypes = alarmTypes
	states := map[string]types.StateValue{}
	for pages := cloudwatch.NewDescribeAlarmsPaginator(a.AWS.CloudWatch(), in); pages.HasMorePages(); {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return nil, err
		}
		for _, alarm := range page.MetricAlarms {
			states[aws.ToString(alarm.AlarmName)] = alarm.StateValue
		}
		for _, alarm := range page.CompositeAlarms {
			states[aws.ToString(alarm.AlarmName)] = alarm.StateValue
		}
	}
	return states, nil
}

// Stem starts the names of the alarms that are made for one incarnation of the fleet. No other has a say in those.
func (a Alarms) Stem(incarnation string) string {
	return guardrail.PrefixOf(a.Fleet) + "/" + incarnation + "/"
}

// Find returns those that exist, the abort alarm included.
func (a Alarms) Find(ctx context.Context, incarnation string) ([]string, error) {
	states, err := a.states(ctx, &cloudwatch.DescribeAlarmsInput{AlarmNamePrefix: new(guardrail.PrefixOf(a.Fleet) + "/")})
	return slices.DeleteFunc(slices.Sorted(maps.Keys(states)), func(name string) bool {
		return name != guardrail.AbortAlarmOf(a.Fleet) && !strings.HasPrefix(name, a.Stem(incarnation))
	}), err
}

// Delete deletes them one by one: of several, AWS may delete none if one is missing. It returns those that are left.
func (a Alarms) Delete(ctx context.Context, names []string) ([]string, error) {
	for i, name := range names {
		err := a.DeleteOne(ctx, name)
		if apierr.Is(err, apierr.Denied) { // it may never have been made, or have been deleted by hand
			if states, readErr := a.states(ctx, &cloudwatch.DescribeAlarmsInput{AlarmNames: []string{name}}); readErr == nil && len(states) == 0 {
				continue
			}
		}
		if err != nil {
			return names[i:], fmt.Errorf("deleting the alarms of its rollout: %w", err)
		}
	}
	return nil, nil
}

// DeleteOne makes one call. The alarm need not exist.
func (a Alarms) DeleteOne(ctx context.Context, name string) error {
	_, err := a.AWS.CloudWatch().DeleteAlarms(ctx, &cloudwatch.DeleteAlarmsInput{AlarmNames: []string{name}})
	return apierr.IgnoreMissing(err, apierr.Alarm)
}

// Trips words those of the alarms that have gone off since a time, one for each limit. They may have calmed down again, so it asks
// their history.
func (a Alarms) Trips(ctx context.Context, names []string, since time.Time) string {
	var lines, causes []string
	for _, name := range names {
		history, err := a.AWS.CloudWatch().DescribeAlarmHistory(ctx, &cloudwatch.DescribeAlarmHistoryInput{
			AlarmName: &name, HistoryItemType: types.HistoryItemTypeStateUpdate, StartDate: &since, AlarmTypes: alarmTypes,
		})
		if err != nil {
			a.AWS.WarnIfDenied(ctx, err, "errors do not say which limit a rollout has broken")
			break
		}
		for _, item := range history.AlarmHistoryItems {
			if cause, line := guardrail.Trip(item); line != "" && !slices.Contains(causes, cause) {
				lines, causes = append(lines, line), append(causes, cause)
			}
		}
	}
	return a.Secrets.Hide(strings.Join(lines, "\n"))
}
