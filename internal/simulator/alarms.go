package simulator

import (
	"cmp"
	"maps"
	"net/http"
	"slices"
	"strings"
)

const stateAlarm = "ALARM"

var cloudWatch = &service{
	name:    "cloudwatch",
	invalid: "ValidationError", throttled: "Throttling", denied: "AccessDenied",
	operations: map[string]operation{
		"PutMetricAlarm":       on((*Region).putMetricAlarm, "AlarmName"),
		"DescribeAlarms":       over((*Region).describeAlarms, "AlarmNames"),
		"DescribeAlarmHistory": over((*Region).describeAlarmHistory, "AlarmName"),
		"GetMetricStatistics":  on((*Region).getMetricStatistics, "MetricName", "Namespace", "StartTime", "EndTime", "Period"),
		"DeleteAlarms":         on((*Region).deleteAlarms, "AlarmNames"),
		"SetAlarmState":        on((*Region).setAlarmState, "AlarmName", "StateValue", "StateReason"),
		"TagResource":          on((*Region).tagAlarm, "ResourceARN", "Tags"),
		"UntagResource":        on((*Region).untagAlarm, "ResourceARN", "TagKeys"),
		"ListTagsForResource":  on((*Region).listAlarmTags, "ResourceARN"),
	},
	rules: rules{
		"AlarmName":         between(1, 255),
		"AlarmNames":        between(0, 100),
		"AlarmNamePrefix":   between(1, 255),
		"ActionPrefix":      between(1, 1024),
		"AlarmActions":      between(0, 5),
		"OKActions":         between(0, 5),
		"Dimensions":        between(0, 30).needing("Name", "Value"),
		"MetricName":        between(1, 255),
		"Namespace":         between(1, 255),
		"Period":            atLeast(1),
		"EvaluationPeriods": atLeast(1),
		"DatapointsToAlarm": atLeast(1),
		"MaxRecords":        between(1, 100),
		"Statistic":         oneOf(simpleStatistics...),
		"StateValue":        oneOf("OK", stateAlarm, "INSUFFICIENT_DATA"),
		"Tags":              between(0, maxTags).needing("Key", "Value"),
	},
}

// alarm is a metric alarm.
type alarm struct {
	body doc
	tags tagSet
	// calmed is when it last left ALARM.
	calmed stamp
	// id is its ID in the History.
	id int
}

func (a *alarm) name() string { return a.body.str("AlarmName") }

func (a *alarm) actions() []string {
	return slices.Concat(a.body.strs("AlarmActions"), a.body.strs("OKActions"), a.body.strs("InsufficientDataActions"))
}

// link names the alarm in a scaling policy.
func (a *alarm) link() doc { return doc{"AlarmName": a.name(), "AlarmARN": a.body.str("AlarmArn")} }

func (r *Region) putMetricAlarm(q *request) (doc, error) {
	single, math := q.in.has("MetricName"), len(q.in.docs("Metrics")) > 0
	switch {
	case q.in.has("EvaluationCriteria"):
	case single == math:
		return nil, badRequest("ValidationError", "Exactly one of MetricName and Metrics must be specified.")
	case !q.in.has("ComparisonOperator") || !q.in.has("EvaluationPeriods"):
		return nil, badRequest("ValidationError", "An alarm needs a ComparisonOperator and EvaluationPeriods.")
	case single && (!q.in.has("Namespace") || !q.in.has("Period") || q.in.has("Statistic") == q.in.has("ExtendedStatistic")):
		return nil, badRequest("ValidationError", "An alarm on a metric needs a Namespace, a Period, and one of Statistic and ExtendedStatistic.")
	case math && (q.in.has("Namespace") || q.in.has("Period") || q.in.has("Statistic") || len(q.in.docs("Dimensions")) > 0):
		return nil, badRequest("ValidationError", "An alarm with Metrics cannot have a Namespace, Period, Statistic or Dimensions.")
	}
	a := r.putAlarm(q.in)
	evaluate := func() {
		if a.lacksData() && a.body.str("StateValue") != stateAlarm {
			r.moveAlarm(a, stateAlarm, "No datapoint was received, and missing data is treated as breaching.", nil)
			r.stopShifts()
		}
	}
	if r.durations.Minute == 0 {
		evaluate()
	} else {
		r.sim.schedule.after(r.durations.Minute, evaluate)
	}
	return doc{}, nil
}

// lacksData reports whether missing data keeps the alarm going off. Only AWS's own namespaces have any data here.
func (a *alarm) lacksData() bool {
	return a.body.str("TreatMissingData") == "breaching" && a.body.has("Namespace") && !strings.HasPrefix(a.body.str("Namespace"), "AWS/")
}

// putAlarm replaces an alarm's configuration. Its state and tags stay.
func (r *Region) putAlarm(in doc) *alarm {
	name, now := in.str("AlarmName"), r.now()
	a, ok := r.alarms[name]
	if !ok {
		a = &alarm{tags: tagsOf(in), body: alarmState("INSUFFICIENT_DATA", "Unchecked: Initial alarm creation", now)}
		a.id = r.history.created(kindAlarm, name)
	}
	r.unlinkAlarm(a)
	a.body = doc{
		"AlarmArn": r.serviceARN("cloudwatch", "alarm:"+name), "AlarmConfigurationUpdatedTimestamp": now, "ActionsEnabled": true,
		"AlarmActions": []any{}, "OKActions": []any{}, "InsufficientDataActions": []any{}, "Dimensions": []any{},
	}.with(in.without("Tags")).with(a.body.pick("StateValue", "StateReason", "StateUpdatedTimestamp"))
	r.alarms[name] = a
	for _, action := range a.actions() {
		if r.alarmsByAction[action] == nil {
			r.alarmsByAction[action] = map[string]*alarm{}
		}
		r.alarmsByAction[action][name] = a
	}
	return a
}

func alarmState(value, reason string, at stamp) doc {
	return doc{"StateValue": value, "StateReason": reason, "StateUpdatedTimestamp": at}
}

func (r *Region) removeAlarm(name string) {
	if a, ok := r.alarms[name]; ok {
		r.unlinkAlarm(a)
		r.history.deleted(a.id)
		delete(r.alarms, name)
	}
}

func (r *Region) unlinkAlarm(a *alarm) {
	for _, action := range a.actions() {
		delete(r.alarmsByAction[action], a.name())
	}
}

// dropAction takes a deleted policy out of the alarms that act on it.
func (r *Region) dropAction(action string) {
	for _, a := range r.alarmsByAction[action] {
		for _, list := range []string{"AlarmActions", "OKActions", "InsufficientDataActions"} {
			a.body = a.body.with(doc{list: listOf(slices.DeleteFunc(a.body.strs(list), func(arn string) bool { return arn == action }))})
		}
	}
	delete(r.alarmsByAction, action)
}

func (r *Region) alarmsActingOn(action string) []any {
	links := []any{}
	for _, name := range slices.Sorted(maps.Keys(r.alarmsByAction[action])) {
		links = append(links, r.alarms[name].link())
	}
	return links
}

// deleteAlarms passes over names that do not exist.
func (r *Region) deleteAlarms(q *request) (doc, error) {
	for _, name := range q.in.strs("AlarmNames") {
		r.removeAlarm(name)
	}
	return doc{}, nil
}

func (r *Region) describeAlarms(q *request) (doc, error) {
	names, prefix, action := q.in.strs("AlarmNames"), q.in.str("AlarmNamePrefix"), q.in.str("ActionPrefix")
	if len(names) > 0 && prefix != "" {
		return nil, badRequest("ValidationError", "AlarmNames and AlarmNamePrefix cannot be used together.")
	}
	if len(names) == 0 {
		names = slices.Collect(maps.Keys(r.alarms))
	}
	if types := q.in.strs("AlarmTypes"); len(types) > 0 && !slices.Contains(types, "MetricAlarm") {
		names = nil
	}
	acts := func(arn string) bool { return strings.HasPrefix(arn, action) }
	found := map[*alarm]bool{}
	for _, name := range names {
		a, ok := r.alarms[name]
		if ok && strings.HasPrefix(name, prefix) && equalsIfSet(a.body.str("StateValue"), q.in.str("StateValue")) &&
			(action == "" || slices.ContainsFunc(a.actions(), acts)) {
			found[a] = true
		}
	}
	p := pager{token: q.in.str("NextToken"), size: cmp.Or(q.in.integer("MaxRecords"), 50)}
	return pageReply(p, "MetricAlarms", slices.Collect(maps.Keys(found)), (*alarm).name, func(a *alarm) doc { return a.body })
}

func (r *Region) setAlarmState(q *request) (doc, error) {
	a, ok := r.alarms[q.Name]
	if !ok {
		return nil, &apiError{status: http.StatusNotFound, code: "ResourceNotFound", message: "The alarm " + q.Name + " does not exist."}
	}
	r.moveAlarm(a, q.in.str("StateValue"), q.in.str("StateReason"), nil)
	r.stopShifts()
	return doc{}, nil
}

// moveAlarm changes an alarm's state. evidence is the data that it was evaluated on, or nil.
func (r *Region) moveAlarm(a *alarm, to, reason string, evidence doc) {
	from, now := a.body.str("StateValue"), r.now()
	data := doc{"oldState": doc{"stateValue": from}, "newState": doc{"stateValue": to, "stateReason": reason, "stateReasonData": evidence}}
	r.alarmHistory = append(r.alarmHistory, doc{
		"AlarmName": a.name(), "AlarmType": "MetricAlarm", "Timestamp": now, "HistoryItemType": "StateUpdate",
		"HistorySummary": "Alarm updated from " + from + " to " + to, "HistoryData": string(encodeJSON(data)),
	})
	a.body = a.body.with(alarmState(to, reason, now))
	if from == stateAlarm {
		a.calmed = now
	} else if to == stateAlarm && a.body.flag("ActionsEnabled") {
		for _, action := range a.body.strs("AlarmActions") {
			r.runStepPolicy(action)
		}
	}
}

// checkAlarms refuses a deployment whose alarms are missing, unreadable or going off already, unless the quirk has it rolled back.
func (r *Region) checkAlarms(deployment doc, role string) error {
	if reason := r.trippedAlarm(deployment, role, r.now()); reason != "" && !r.quirks.BadAlarmRollsBack {
		return invalid("The deployment cannot start. %s", reason)
	}
	return nil
}

// trippedAlarm returns the reason for a rollback if one of a deployment's alarms is missing, is hidden from the execution role,
// or has been in ALARM at any time since it started.
func (r *Region) trippedAlarm(deployment doc, role string, started stamp) string {
	for _, watched := range deployment.sub("AutoRollbackConfiguration").docs("Alarms") {
		switch a, ok := r.alarms[watched.str("AlarmName")]; {
		case strings.Contains(role, wordBlind):
			return "The state of its alarms could not be read."
		case !ok:
			return "One of its alarms does not exist."
		case a.lacksData() && r.quirks.IgnoreAlarmsWithoutData:
		case a.body.str("StateValue") == stateAlarm || a.calmed > started:
			return "The alarm " + a.name() + " went off."
		}
	}
	return ""
}

func (r *Region) findAlarmTags(arn string) (tagSet, error) {
	name, isARN := strings.CutPrefix(arn, r.serviceARN("cloudwatch", "alarm:"))
	a, ok := r.alarms[name]
	if !isARN || !ok {
		return nil, &apiError{status: http.StatusNotFound, code: "ResourceNotFoundException", message: "The resource " + arn + " does not exist."}
	}
	return a.tags, nil
}

func (r *Region) tagAlarm(q *request) (doc, error) {
	tags, err := r.findAlarmTags(q.Name)
	if err != nil {
		return nil, err
	}
	if !tags.add(tagsOf(q.in)) {
		return nil, badRequest("InvalidParameterValue", "An alarm cannot have more than %d tags.", maxTags)
	}
	return doc{}, nil
}

func (r *Region) untagAlarm(q *request) (doc, error) {
	tags, err := r.findAlarmTags(q.Name)
	if err != nil {
		return nil, err
	}
	tags.drop(q.in.strs("TagKeys"))
	return doc{}, nil
}

func (r *Region) listAlarmTags(q *request) (doc, error) {
	tags, err := r.findAlarmTags(q.Name)
	if err != nil {
		return nil, err
	}
	return doc{"Tags": listOf(tags.pairs())}, nil
}
