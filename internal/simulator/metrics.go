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

var simpleStatistics = []string{"SampleCount", "Average", "Sum", "Minimum", "Maximum"}

// sample is what one series of AWS/SageMaker holds in a minute.
type sample struct {
	metric     string
	dimensions metricDimensions
	// unit is "" for None.
	unit          string
	values        []float64
	noPercentiles bool
}

// publish moves the alarms on a series that has held a sample for so many seconds. An alarm keeps its state until the next one.
func (r *Region) publish(s sample, seconds int) {
	for _, name := range slices.Sorted(maps.Keys(r.alarms)) {
		a := r.alarms[name]
		periods := cmp.Or(a.body.integer("DatapointsToAlarm"), a.body.integer("EvaluationPeriods"))
		if s.isIn(a.body) && a.body.integer("Period")*periods <= seconds && (!s.noPercentiles || a.body.has("Statistic")) {
			r.evaluate(a, s)
		}
	}
}

func dimensionsOf(query doc) metricDimensions {
	dimensions := metricDimensions{}
	for _, d := range query.docs("Dimensions") {
		dimensions[d.str("Name")] = d.str("Value")
	}
	return dimensions
}

// isIn reports whether an alarm or a query is for the sample's series. That takes the very same dimensions.
func (s sample) isIn(query doc) bool {
	return query.str("Namespace") == "AWS/SageMaker" && query.str("MetricName") == s.metric &&
		equalsIfSet(cmp.Or(s.unit, "None"), query.str("Unit")) && maps.Equal(dimensionsOf(query), s.dimensions)
}

// getMetricStatistics gives a point for each minute, whatever the period.
func (r *Region) getMetricStatistics(q *request) (doc, error) {
	const mostPoints = 1440
	from, to := stamp(math.Round(q.in.num("StartTime")*1000)), stamp(math.Round(q.in.num("EndTime")*1000))
	switch {
	case q.in.has("Statistics") == q.in.has("ExtendedStatistics"):
		return nil, badRequest("InvalidParameterCombination", "Specify either Statistics or ExtendedStatistics.")
	case from >= to:
		return nil, badRequest("InvalidParameterValue", "StartTime must be before EndTime.")
	case (to - from).seconds() > mostPoints*q.in.num("Period"):
		return nil, badRequest("InvalidParameterCombination", "A call can ask for at most %d datapoints.", mostPoints)
	case q.in.str("Namespace") == "AWS/Usage":
		return doc{"Label": q.Name, "Datapoints": r.usagePoints(q)}, nil
	}
	points := []any{}
	for at, values := range r.valuesOf(q.in, from, to) { // in no order, as on AWS
		point, percentiles := doc{"Timestamp": at}, map[string]float64{}
		for _, name := range q.in.strs("Statistics") {
			point[name] = statistic(name, values)
		}
		for _, name := range q.in.strs("ExtendedStatistics") {
			percentiles[name], point["ExtendedStatistics"] = statistic(name, values), percentiles
		}
		points = append(points, point)
	}
	return doc{"Label": q.Name, "Datapoints": points}, nil
}

// valuesOf returns those of a series, by minute.
func (r *Region) valuesOf(query doc, from, to stamp) map[stamp][]float64 {
	dimensions := dimensionsOf(query)
	host := dimensions["EndpointName"]
	if c, ok := r.components.get(dimensions["InferenceComponentName"]); ok {
		host = c.endpoint.name
	}
	values := map[stamp][]float64{}
	for _, p := range r.traffic[strings.ToLower(host)] {
		minutes := r.minutesOf(p, from, to)
		if len(minutes) == 0 {
			continue
		}
		for _, s := range p.samples() {
			if !s.isIn(query) || (s.noPercentiles && query.has("ExtendedStatistics")) {
				continue
			}
			for _, at := range minutes {
				values[at] = append(values[at], s.values...)
			}
		}
	}
	return values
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
