package proof

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/cloudwatch"
	"github.com/aws/aws-sdk-go-v2/service/cloudwatch/types"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/guardrail"
)

const (
	// longestRead is within the 1,440 points that one call may ask for.
	longestRead = 23 * time.Hour
	// settled is the age at which a minute's point is taken to be complete, although no later one shows.
	settled = 2 * time.Minute
	// lookBack is how much of the time before a rollout tells what was usual.
	lookBack = 10 * time.Minute
)

// points holds a metric's value for each minute, by its start in Unix milliseconds.
type points map[int64]float64

func (p points) highest() float64 { return slices.Max(append(slices.Collect(maps.Values(p)), 0)) }

// read returns the minutes that begin between two times. CloudWatch adds the one in which the first falls.
func (w Watch) read(ctx context.Context, s guardrail.Series, limit guardrail.Limit, from, to time.Time) (points, error) {
	from = from.Truncate(time.Millisecond)
	in := &cloudwatch.GetMetricStatisticsInput{
		Namespace: new(guardrail.Namespace), MetricName: &limit.Metric, Dimensions: s.Dimensions(),
		Period: aws.Int32(60), StartTime: &from, EndTime: &to, Statistics: []types.Statistic{types.Statistic(limit.Statistic)},
	}
	if limit.IsPercentile() {
		in.Statistics, in.ExtendedStatistics = nil, []string{limit.Statistic}
	}
	out, err := w.AWS.CloudWatch().GetMetricStatistics(ctx, in)
	if err != nil {
		return nil, err
	}
	found := points{}
	for _, point := range out.Datapoints {
		if at := aws.ToTime(point.Timestamp).Round(time.Millisecond); !at.Before(from) { // only one of the three is set
			found[at.UnixMilli()] = aws.ToFloat64(point.Sum) + aws.ToFloat64(point.Average) + point.ExtendedStatistics[limit.Statistic]
		}
	}
	return found, nil
}

// reading is what one series has shown in the whole minutes since some time.
type reading struct {
	// minutes are those with requests, oldest first.
	minutes []int64
	// breaches word the first limit that each minute has broken, if any.
	breaches map[int64]string
	// silent are the limits whose metrics have no data.
	silent []guardrail.Limit
	// results has the worst minute, by the argument that sets a limit.
	results map[string]Result
}

// note counts one minute's value towards a limit's result.
func (r reading) note(s guardrail.Series, limit guardrail.Limit, value float64) {
	worst, most := max(limit.InUsersUnit(value), r.results[limit.Argument()].Measured["worst_minute"]), limit.InUsersUnit(limit.Threshold)
	r.results[limit.Argument()] = Result{
		Check: limit.Argument() + " on " + s.String(), Passed: worst <= most, Measured: map[string]float64{"worst_minute": worst, "limit": most},
	}
}

func (r reading) firstBreach() string {
	if len(r.breaches) == 0 {
		return ""
	}
	return r.breaches[slices.Min(slices.Collect(maps.Keys(r.breaches)))]
}

// measure holds a series against the limits.
func (w Watch) measure(ctx context.Context, s guardrail.Series, limits []guardrail.Limit, since time.Time) (r reading, _ error) {
	until := since.Add(longestRead)
	requests, err := w.read(ctx, s, guardrail.Limit{Metric: s.Requests(), Statistic: "Sum"}, since, until)
	if err != nil {
		return r, err
	}
	values := make([]points, len(limits))
	for i, limit := range limits {
		if !limit.IsCount() {
			values[i], err = w.read(ctx, s, limit, since, until)
		} else if values[i], err = w.failures(ctx, s, limit, since); s.Async { // a request that has failed need not count as processed
			for at, failures := range values[i] {
				requests[at] = max(requests[at], failures)
			}
		}
		if err != nil {
			return r, err
		}
	}
	r.minutes, r.breaches, r.results = wholeMinutes(requests), map[int64]string{}, map[string]Result{}
	for i, limit := range limits {
		if len(values[i]) == 0 {
			r.silent = append(r.silent, limit)
		}
		for _, at := range r.minutes {
			value := values[i][at]
			if limit.IsCount() {
				value = min(value/requests[at], 1)
			}
			if len(values[i]) > 0 {
				r.note(s, limit, value)
			}
			if value > limit.Threshold && r.breaches[at] == "" {
				r.breaches[at] = limit.Broken(value, s.String())
			}
		}
	}
	return r, nil
}

// wholeMinutes leaves out the minutes without requests, and the newest while it may still be filling.
func wholeMinutes(requests points) []int64 {
	minutes := slices.Sorted(maps.Keys(requests))
	if last := len(minutes) - 1; last >= 0 && time.Since(time.UnixMilli(minutes[last])) < settled {
		minutes = minutes[:last]
	}
	return slices.DeleteFunc(minutes, func(at int64) bool { return requests[at] == 0 })
}

// failures reads a count, which is kept for a whole variant. A component shares that with its neighbours,
// so it is charged only with what goes beyond the worst minute before its rollout.
func (w Watch) failures(ctx context.Context, s guardrail.Series, limit guardrail.Limit, since time.Time) (points, error) {
	counts, err := w.read(ctx, s.OfVariant(), limit, since, since.Add(longestRead))
	if err != nil || s.Component == "" || counts.highest() == 0 {
		return counts, err
	}
	if w.Began.IsZero() {
		return nil, nil
	}
	usual, err := w.read(ctx, s.OfVariant(), limit, w.Began.Add(-lookBack), w.Began)
	for at := range counts {
		counts[at] -= usual.highest()
	}
	return counts, err
}
