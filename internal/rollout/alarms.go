package rollout

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/cloudwatch"
	cwtypes "github.com/aws/aws-sdk-go-v2/service/cloudwatch/types"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/apierr"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/guardrail"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/wait"
)

// checkAlarms refuses an update that an alarm is to guard which does not exist.
func (m *Machine) checkAlarms(ctx context.Context, argument string, names []string) error {
	if len(names) == 0 {
		return nil
	}
	missing := slices.Clone(names)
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
	if m.Catalog.AWS.WarnIfDenied(ctx, err, "a rollback alarm that does not exist goes unnoticed") {
		return nil
	}
	if !errors.Is(err, errMissing) {
		return err
	}
	for i, name := range missing {
		missing[i] = strconv.Quote(name)
	}
	return apierr.Problemf("Rollback alarm does not exist", "%s was not changed, because %s names what is no alarm in %s: %s. "+
		"Correct the name or, if this configuration creates the alarm, refer to its resource, so that it comes first.",
		m.ref, argument, m.Catalog.AWS.Region, strings.Join(missing, ", "))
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

// checkUsersAlarms refuses an update that one of the rollout block's alarms would stop from the start.
func (m *Machine) checkUsersAlarms(ctx context.Context) error {
	names := m.request.Guards.Alarms
	if err := m.checkAlarms(ctx, "rollout.alarms", names); err != nil || len(names) == 0 {
		return err
	}
	states, err := m.alarmStates(ctx, names)
	for _, name := range names {
		if states[name] == cwtypes.StateValueAlarm {
			return apierr.Problemf("Rollback alarm is going off", "%s was not changed, because the alarm %q of rollout.alarms would roll any "+
				"update back. If this edit is the cure, leave that alarm out for one apply.", m.ref, name)
		}
	}
	return unlessDenied(err)
}

// alarmStem starts the names of the alarms that the fleet's rollouts make.
func (m *Machine) alarmStem() string {
	return guardrail.AlarmPrefix + strings.ReplaceAll(string(m.ref.Kind), " ", "-") + "/" + m.ref.Name + "/" + m.incarnation() + "/"
}

// raiseAlarms decides the stages of the update, and makes the alarms that watch them.
// Each attempt has its own, because an alarm that is put again keeps its state.
func (m *Machine) raiseAlarms(ctx context.Context) error {
	policy := m.request.Guards
	fleet, series, configured := m.fleet.guarded()
	m.stages, m.raised = guardrail.Stages{}, nil
	if !m.fast {
		m.stages = policy.StagesFor(fleet)
	}
	if !m.stages.Watched {
		return nil
	}
	alarms, err := policy.AlarmsFor(fleet, series, m.alarmStem()+strconv.FormatInt(m.attempt, 10)+"/", len(configured)+len(policy.Alarms))
	if err != nil {
		return fmt.Errorf("rollout %w", err)
	}
	if err := m.checkUsersAlarms(ctx); err != nil || len(alarms) == 0 {
		return err
	}
	return m.putAlarms(ctx, alarms)
}

// putAlarms leaves those of earlier attempts to the sweep. They watch nothing, and must not stand in the way.
func (m *Machine) putAlarms(ctx context.Context, alarms []*cloudwatch.PutMetricAlarmInput) error {
	for _, alarm := range alarms {
		m.raised = append(m.raised, *alarm.AlarmName)
	}
	r := m.Record
	before := r.Alarms
	r.Alarms = slices.Compact(slices.Sorted(slices.Values(slices.Concat(before, m.raised))))
	if err := m.saveFirst(ctx, "its alarms"); err != nil {
		r.Alarms = before
		return err
	}
	for i, alarm := range alarms {
		_, err := m.Catalog.AWS.CloudWatch().PutMetricAlarm(ctx, alarm)
		if i == 0 && apierr.Is(err, apierr.Denied) {
			r.Alarms = before // or the role would be asked to delete what it never made
		}
		if err != nil {
			return fmt.Errorf("making the alarms for the limits of its rollout: %w", err)
		}
	}
	return nil
}

// watching names all that the rollout block has watch the update.
func (m *Machine) watching() []string { return slices.Concat(m.raised, m.request.Guards.Alarms) }

// dropAlarms deletes them one by one: of several, AWS may delete none if one is missing.
func (m *Machine) dropAlarms(ctx context.Context, names []string) error {
	for _, name := range names {
		_, err := m.Catalog.AWS.CloudWatch().DeleteAlarms(ctx, &cloudwatch.DeleteAlarmsInput{AlarmNames: []string{name}})
		if apierr.IgnoreMissing(err, apierr.Alarm) != nil {
			return fmt.Errorf("deleting the alarms of its rollout: %w", err)
		}
		m.Record.Alarms = slices.DeleteFunc(slices.Clone(m.Record.Alarms), func(other string) bool { return other == name })
	}
	return nil
}

func (m *Machine) findAlarms(ctx context.Context) (names []string, _ error) {
	out, err := m.Catalog.AWS.CloudWatch().DescribeAlarms(ctx, &cloudwatch.DescribeAlarmsInput{AlarmNamePrefix: new(m.alarmStem())})
	if err != nil {
		return nil, err
	}
	for _, alarm := range out.MetricAlarms {
		names = append(names, aws.ToString(alarm.AlarmName))
	}
	return names, nil
}

// trips words the alarms that have gone off during the update. They may have calmed down since, so it asks their history.
func (m *Machine) trips(ctx context.Context) string {
	var lines []string
	for _, name := range slices.Concat(m.Record.Alarms, m.request.Guards.Alarms) { // the update may be an earlier run's
		history, err := m.Catalog.AWS.CloudWatch().DescribeAlarmHistory(ctx, &cloudwatch.DescribeAlarmHistoryInput{
			AlarmName: &name, HistoryItemType: cwtypes.HistoryItemTypeStateUpdate, StartDate: &m.Record.Started,
			AlarmTypes: []cwtypes.AlarmType{cwtypes.AlarmTypeMetricAlarm, cwtypes.AlarmTypeCompositeAlarm},
		})
		if err != nil {
			m.Catalog.AWS.WarnIfDenied(ctx, err, "errors do not say which limit a rollout has broken")
			break
		}
		for _, item := range history.AlarmHistoryItems {
			if line := guardrail.Trip(item); line != "" && !slices.Contains(lines, line) {
				lines = append(lines, line)
				break
			}
		}
	}
	return m.Catalog.Secrets.Hide(strings.Join(lines, "\n"))
}
