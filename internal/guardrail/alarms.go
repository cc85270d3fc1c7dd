package guardrail

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/cloudwatch"
	"github.com/aws/aws-sdk-go-v2/service/cloudwatch/types"
	sagemakertypes "github.com/aws/aws-sdk-go-v2/service/sagemaker/types"
)

const (
	// AlarmPrefix starts the name of each alarm that a rollout makes. It is written to AWS, so it must never change.
	AlarmPrefix = "terraform-rollout/"
	// MostAlarms can watch one deployment.
	MostAlarms = 10

	// bothFleets ends the name of an alarm on a whole variant.
	bothFleets = "both"
)

// AlarmsFor returns the alarms that hold a new fleet to the policy's limits. Their names start with stem.
// others is how many of the user's alarms watch the deployment too.
func (p Policy) AlarmsFor(f Fleet, of Series, stem string, others int) ([]*cloudwatch.PutMetricAlarmInput, error) {
	var needed, welcome []*cloudwatch.PutMetricAlarmInput
	watched := f.Watched
	if f.Component {
		watched = []string{""}
	}
	for _, of.Variant = range watched {
		// AWS does not promise a series for one configuration. That of both fleets is diluted, but it is always there.
		series := []Series{of, of.OfVariant()}
		switch {
		case f.Component && f.OldIsBad:
			series = nil
		case f.Component || f.OldIsBad:
			series = series[:1]
		case of.Async:
			slices.Reverse(series)
		}
		for i, s := range series {
			for _, limit := range p.LimitsOf(s) {
				if limit.Required && i == 0 {
					needed = append(needed, s.alarm(stem, limit))
				} else if limit.Required || (i == 0 && !limit.IsCount()) {
					welcome = append(welcome, s.alarm(stem, limit))
				}
			}
		}
	}
	room := MostAlarms - others - len(needed)
	if room < 0 {
		return nil, fmt.Errorf("takes %d alarms for its limits, one each for each variant with traffic, and %d more are yours. "+
			"SageMaker watches at most %d. Use fewer alarms or limits", len(needed), others, MostAlarms)
	}
	return append(needed, welcome[:min(room, len(welcome))]...), nil
}

func (s Series) alarm(stem string, limit Limit) *cloudwatch.PutMetricAlarmInput {
	name := stem + limit.Metric
	switch {
	case s.Component != "":
	case s.Config != "":
		name += "/" + s.Variant
	default:
		name += "/" + s.Variant + "/" + bothFleets
	}
	in := &cloudwatch.PutMetricAlarmInput{
		AlarmName: &name, AlarmDescription: new("Watches one rollout. Terraform deletes it afterwards."),
		Namespace: new(Namespace), MetricName: &limit.Metric, Dimensions: s.Dimensions(), Statistic: types.Statistic(limit.Statistic),
		Period: aws.Int32(60), EvaluationPeriods: aws.Int32(1), TreatMissingData: new("notBreaching"),
		ComparisonOperator: types.ComparisonOperatorGreaterThanThreshold, Threshold: &limit.Threshold,
	}
	if limit.IsPercentile() {
		in.Statistic, in.ExtendedStatistic = "", &limit.Statistic
	}
	return in
}

// Trip words an item of an alarm's history, and is "" if the alarm did not go off in it. cause names the limit, or the user's alarm.
func Trip(item types.AlarmHistoryItem) (cause, words string) {
	var data struct {
		NewState struct {
			StateValue, StateReason string
			StateReasonData         struct {
				RecentDatapoints []float64
				Statistic        string
				Threshold        float64
			}
		}
	}
	_ = json.Unmarshal([]byte(aws.ToString(item.HistoryData)), &data) // what cannot be read is left out
	state, name := data.NewState, aws.ToString(item.AlarmName)
	if state.StateValue != string(types.StateValueAlarm) {
		return "", ""
	}
	if isForAborting(name) {
		return name, fmt.Sprintf("The rollout was aborted: somebody has set off the alarm %q.", name)
	}
	// terraform-rollout/<kind>/<fleet>/<incarnation>/<attempt>/<metric>[/<variant>[/both]]
	const metricAt = 5
	parts := strings.Split(name, "/")
	if !strings.HasPrefix(name, AlarmPrefix) || len(parts) <= metricAt {
		return name, fmt.Sprintf("Your alarm %q went off: %s", name, state.StateReason)
	}
	evidence, where := state.StateReasonData, "the component (old and new copies together)"
	switch rest := parts[metricAt+1:]; len(rest) {
	case 1:
		where = "the new fleet of variant " + rest[0]
	case 2:
		where = "variant " + rest[0] + " (old and new fleet together)"
	}
	limit := Limit{Metric: parts[metricAt], Statistic: evidence.Statistic, Threshold: evidence.Threshold}
	if len(evidence.RecentDatapoints) == 0 {
		return limit.Argument(), fmt.Sprintf("The alarm for %s went off on %s: %s", limit.Argument(), where, state.StateReason)
	}
	return limit.Argument(), limit.Broken(slices.Max(evidence.RecentDatapoints), where)
}

// IsOurs reports whether a rollback configuration, which may be nil, names an alarm that a rollout made for itself.
func IsOurs(config *sagemakertypes.AutoRollbackConfig) bool {
	return slices.ContainsFunc(Names(config), isOurs)
}

func isOurs(alarm string) bool { return strings.HasPrefix(alarm, AlarmPrefix) }

// HasLimitAlarms reports whether a rollback configuration, which may be nil, comes from the limits of a rollout block.
func HasLimitAlarms(config *sagemakertypes.AutoRollbackConfig) bool {
	return slices.ContainsFunc(Names(config), func(alarm string) bool { return isOurs(alarm) && !isForAborting(alarm) })
}

// UsersOwn returns a rollback configuration, which may be nil, with only the user's alarms.
func UsersOwn(config *sagemakertypes.AutoRollbackConfig) *sagemakertypes.AutoRollbackConfig {
	return withAlarms(nil, slices.DeleteFunc(Names(config), isOurs))
}

// WithoutOurs returns a deployment config with only the user's alarms.
func WithoutOurs(config sagemakertypes.DeploymentConfig) *sagemakertypes.DeploymentConfig {
	config.AutoRollbackConfiguration = UsersOwn(config.AutoRollbackConfiguration)
	return &config
}
