package guardrail

import (
	"encoding/json"
	"fmt"
	"maps"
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

	latencyMetric = "ModelLatency"
)

// Series names the metrics of a new fleet: an endpoint's on one configuration, or a component's.
type Series struct{ Endpoint, Config, Component string }

// AlarmsFor returns the alarms that hold a new fleet to the policy's limits. Their names start with stem.
// others is how many of the user's alarms watch the deployment too.
func (p Policy) AlarmsFor(f Fleet, of Series, stem string, others int) ([]*cloudwatch.PutMetricAlarmInput, error) {
	var needed, welcome []*cloudwatch.PutMetricAlarmInput
	watched := f.Watched
	if f.Component {
		watched = []string{""}
	}
	for _, variant := range watched {
		if p.MaxErrorPercent != nil {
			// Each request counts as 0 or 1, so the average is the rate. The second metric has timeouts
			// and lost connections too, but AWS does not say that it is kept for one configuration.
			needed = append(needed, of.alarm(stem, variant, "Invocation5XXErrors", *p.MaxErrorPercent/100))
			welcome = append(welcome, of.alarm(stem, variant, "InvocationModelErrors", *p.MaxErrorPercent/100))
		}
		if p.MaxLatencyMs > 0 {
			alarm := of.alarm(stem, variant, latencyMetric, float64(p.MaxLatencyMs)*1000) // in microseconds
			alarm.Statistic, alarm.ExtendedStatistic = "", new("p95")
			needed = append(needed, alarm)
		}
	}
	room := MostAlarms - others - len(needed)
	if room < 0 {
		return nil, fmt.Errorf("takes %d alarms for its limits, one each for each variant with traffic, and %d more are yours. "+
			"SageMaker watches at most %d", len(needed), others, MostAlarms)
	}
	return append(needed, welcome[:min(room, len(welcome))]...), nil
}

func (of Series) alarm(stem, variant, metric string, threshold float64) *cloudwatch.PutMetricAlarmInput {
	dimensions := map[string]string{"EndpointName": of.Endpoint, "VariantName": variant, "EndpointConfigName": of.Config}
	if of.Component != "" {
		dimensions = map[string]string{"InferenceComponentName": of.Component}
	}
	in := &cloudwatch.PutMetricAlarmInput{
		AlarmName:        new(strings.TrimSuffix(stem+metric+"/"+variant, "/")),
		AlarmDescription: new("Watches one rollout. Terraform deletes it afterwards."),
		Namespace:        new("AWS/SageMaker"), MetricName: &metric, Statistic: types.StatisticAverage,
		Period: aws.Int32(60), EvaluationPeriods: aws.Int32(1), TreatMissingData: new("notBreaching"),
		ComparisonOperator: types.ComparisonOperatorGreaterThanThreshold, Threshold: &threshold,
	}
	for _, name := range slices.Sorted(maps.Keys(dimensions)) {
		in.Dimensions = append(in.Dimensions, types.Dimension{Name: &name, Value: new(dimensions[name])})
	}
	return in
}

// Trip words an item of an alarm's history, or returns "" if the alarm did not go off in it.
func Trip(item types.AlarmHistoryItem) string {
	var data struct {
		NewState struct {
			StateValue, StateReason string
			StateReasonData         struct {
				RecentDatapoints []float64
				Threshold        float64
			}
		}
	}
	_ = json.Unmarshal([]byte(aws.ToString(item.HistoryData)), &data) // what cannot be read is left out
	state, name := data.NewState, aws.ToString(item.AlarmName)
	if state.StateValue != string(types.StateValueAlarm) {
		return ""
	}
	// terraform-rollout/<kind>/<fleet>/<incarnation>/<attempt>/<metric>[/<variant>]
	const metricAt = 5
	parts := strings.Split(name, "/")
	if !strings.HasPrefix(name, AlarmPrefix) || len(parts) <= metricAt {
		return fmt.Sprintf("Your alarm %q went off: %s", name, state.StateReason)
	}
	argument, scale, what := "max_error_percent", 100.0, "%.4g%% of the requests to %s failed"
	if parts[metricAt] == latencyMetric {
		argument, scale, what = "max_latency_ms", 0.001, "the 95th percentile was %.0f ms on %s"
	}
	where, caveat := "the component", " The old copies count too: if they are at fault, leave the limit out for one apply."
	if len(parts) > metricAt+1 {
		where, caveat = "the new fleet of variant "+parts[metricAt+1], ""
	}
	evidence := state.StateReasonData
	if len(evidence.RecentDatapoints) == 0 {
		return fmt.Sprintf("The alarm for rollout.%s went off on %s: %s", argument, where, state.StateReason)
	}
	observed := fmt.Sprintf(what, slices.Max(evidence.RecentDatapoints)*scale, where)
	return fmt.Sprintf("rollout.%s is %.10g, and %s.%s", argument, evidence.Threshold*scale, observed, caveat)
}

// IsOurs reports whether a rollback configuration, which may be nil, names an alarm that a rollout made for itself.
func IsOurs(config *sagemakertypes.AutoRollbackConfig) bool {
	return slices.ContainsFunc(Names(config), isOurs)
}

func isOurs(alarm string) bool { return strings.HasPrefix(alarm, AlarmPrefix) }

// WithoutOurs returns a deployment config with only the user's alarms.
func WithoutOurs(config sagemakertypes.DeploymentConfig) *sagemakertypes.DeploymentConfig {
	config.AutoRollbackConfiguration = withAlarms(nil, slices.DeleteFunc(Names(config.AutoRollbackConfiguration), isOurs))
	return &config
}
