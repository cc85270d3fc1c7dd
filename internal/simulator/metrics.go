package simulator

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
)

// metricDimensions name one series of a metric.
type metricDimensions map[string]string

// sample is what one series of AWS/SageMaker has held, every minute, for so many seconds.
type sample struct {
	metric     string
	dimensions metricDimensions
	// unit is "" for None.
	unit    string
	values  []float64
	seconds int
}

// publish moves the alarms on a series. No metric is stored, so an alarm keeps its state until the next sample.
func (r *Region) publish(s sample) {
	for _, name := range slices.Sorted(maps.Keys(r.alarms)) {
		if a := r.alarms[name]; a.watches(s) {
			r.evaluate(a, s)
		}
	}
}

// watches requires the very same dimensions, and a sample that lasts as long as the alarm looks.
func (a *alarm) watches(s sample) bool {
	own := metricDimensions{}
	for _, d := range a.body.docs("Dimensions") {
		own[d.str("Name")] = d.str("Value")
	}
	periods := cmp.Or(a.body.integer("DatapointsToAlarm"), a.body.integer("EvaluationPeriods"))
	return a.body.str("Namespace") == "AWS/SageMaker" && a.body.str("MetricName") == s.metric && maps.Equal(own, s.dimensions) &&
		equalsIfSet(cmp.Or(s.unit, "None"), a.body.str("Unit")) && a.body.integer("Period")*periods <= s.seconds
}

func (r *Region) evaluate(a *alarm, s sample) {
	name := cmp.Or(a.body.str("Statistic"), a.body.str("ExtendedStatistic"))
	value, threshold := statistic(name, s.values), a.body.num("Threshold")
	breached := map[string]bool{
		"GreaterThanThreshold": value > threshold, "GreaterThanOrEqualToThreshold": value >= threshold,
		"LessThanThreshold": value < threshold, "LessThanOrEqualToThreshold": value <= threshold,
	}[a.body.str("ComparisonOperator")]
	state := "OK"
	if breached {
		state = stateAlarm
	}
	if state != a.body.str("StateValue") {
		reason := fmt.Sprintf("Threshold Crossed: 1 datapoint [%v] was compared with the threshold (%v).", value, threshold)
		r.moveAlarm(a, state, reason, doc{"statistic": name, "recentDatapoints": []any{value}, "threshold": threshold})
	}
}

func statistic(name string, values []float64) float64 {
	sum := 0.0
	for _, v := range values {
		sum += v
	}
	switch name {
	case "SampleCount":
		return float64(len(values))
	case "Sum":
		return sum
	case "Average":
		return sum / float64(len(values))
	case "Minimum":
		return slices.Min(values)
	case "Maximum":
		return slices.Max(values)
	}
	percentile, _ := strconv.ParseFloat(strings.TrimPrefix(name, "p"), 64) // Any other statistic reads as the minimum.
	rank := int(math.Ceil(percentile / 100 * float64(len(values))))
	return slices.Sorted(slices.Values(values))[min(max(rank, 1), len(values))-1]
}

// describeAlarmHistory knows of changes of state only. They outlive their alarm.
func (r *Region) describeAlarmHistory(q *request) (doc, error) {
	items := slices.DeleteFunc(slices.Clone(r.alarmHistory), func(item doc) bool {
		at, _ := item["Timestamp"].(stamp)
		return !equalsIfSet(item.str("AlarmName"), q.Name) || !equalsIfSet(item.str("HistoryItemType"), q.in.str("HistoryItemType")) ||
			at.seconds() < q.in.num("StartDate")
	})
	p := pager{token: q.in.str("NextToken"), size: cmp.Or(q.in.integer("MaxRecords"), 100),
		descending: q.in.str("ScanBy") != "TimestampAscending"}
	key := func(item doc) string {
		at, _ := item["Timestamp"].(stamp)
		return at.sortKey()
	}
	return pageReply(p, "AlarmHistoryItems", items, key, func(item doc) doc { return item })
}
