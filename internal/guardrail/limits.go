package guardrail

import (
	"fmt"
	"maps"
	"slices"

	"github.com/aws/aws-sdk-go-v2/service/cloudwatch/types"
)

// Namespace holds the metrics of invocations.
const Namespace = "AWS/SageMaker"

const latencyMetric = "ModelLatency"

// Series names the metrics of a variant, or of the component that runs on it. With Config, they are those of one fleet alone.
type Series struct {
	Endpoint, Variant, Config, Component string
	Async                                bool
}

// Dimensions returns those of CloudWatch.
func (s Series) Dimensions() (dimensions []types.Dimension) {
	values := map[string]string{"EndpointName": s.Endpoint, "VariantName": s.Variant, "EndpointConfigName": s.Config}
	if s.Component != "" {
		values = map[string]string{"InferenceComponentName": s.Component}
	}
	for _, name := range slices.Sorted(maps.Keys(values)) {
		if values[name] != "" {
			dimensions = append(dimensions, types.Dimension{Name: &name, Value: new(values[name])})
		}
	}
	return dimensions
}

// OfVariant returns the series of everything that runs on the variant.
func (s Series) OfVariant() Series {
	return Series{Endpoint: s.Endpoint, Variant: s.Variant, Async: s.Async}
}

// Requests names the metric that counts them.
func (s Series) Requests() string {
	if s.Async {
		return "InvocationsProcessed"
	}
	return "Invocations"
}

func (s Series) String() string {
	if s.Component != "" {
		return "the component"
	}
	return "variant " + s.Variant
}

// Limit is the most that one metric may be in any minute.
type Limit struct {
	Metric, Statistic string
	// Threshold is a share of the requests from 0 to 1, or microseconds.
	Threshold float64
	// Required is set for a metric that has data whenever there are requests.
	Required bool
}

// IsCount reports whether the metric counts failures, and has to be divided by the requests. Those are kept only for a whole variant.
func (l Limit) IsCount() bool { return l.Statistic == string(types.StatisticSum) }

// IsPercentile reports whether CloudWatch takes the statistic for an extended one.
func (l Limit) IsPercentile() bool { return l.Statistic == "p95" }

// LimitsOf returns the policy's limits, on the metrics that a kind of fleet has.
func (p Policy) LimitsOf(s Series) (limits []Limit) {
	if p.MaxErrorPercent != nil {
		// In the averages, each request counts as 0 or 1. The second of them has timeouts and lost connections too.
		share := *p.MaxErrorPercent / 100
		limits = []Limit{{"Invocation5XXErrors", "Average", share, true}}
		if s.Async {
			limits = append(limits, Limit{"InvocationFailures", "Sum", share, false})
		} else {
			limits = append(limits, Limit{"InvocationModelErrors", "Average", share, false}, Limit{"MidStreamErrors", "Sum", share, false})
		}
	}
	if p.MaxLatencyMs > 0 {
		statistic := map[bool]string{false: "p95", true: "Average"}[s.Async] // an asynchronous endpoint has no percentiles
		limits = append(limits, Limit{latencyMetric, statistic, float64(p.MaxLatencyMs) * 1000, true})
	}
	return limits
}

// Argument names the limit as the user has written it.
func (l Limit) Argument() string {
	if l.Metric == latencyMetric {
		return "rollout.max_latency_ms"
	}
	return "rollout.max_error_percent"
}

// InUsersUnit turns a value of the metric into a percentage, or into milliseconds.
func (l Limit) InUsersUnit(value float64) float64 {
	if l.Metric == latencyMetric {
		return value / 1000
	}
	return value * 100
}

// Broken words a value above the limit.
func (l Limit) Broken(value float64, where string) string {
	if l.Metric != latencyMetric {
		return fmt.Sprintf("%s is %.10g, and %.4g%% of the requests to %s failed, by %s.", l.Argument(), l.Threshold*100, value*100, where,
			l.Metric)
	}
	what := map[bool]string{true: "95th percentile", false: "average"}[l.IsPercentile()]
	return fmt.Sprintf("%s is %.10g, and the %s was %.0f ms on %s.", l.Argument(), l.Threshold/1000, what, value/1000, where)
}
