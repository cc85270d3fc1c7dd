package simulator

import (
	"cmp"
	"math"
	"slices"
	"strings"
)

const (
	stepScaling    = "StepScaling"
	targetTracking = "TargetTrackingScaling"
	stepConfig     = "StepScalingPolicyConfiguration"
	trackingConfig = "TargetTrackingScalingPolicyConfiguration"
)

// predefinedMetrics are the metric types that each dimension can track.
var predefinedMetrics = map[string][]string{
	instanceDimension:    {"SageMakerVariantInvocationsPerInstance", "SageMakerVariantConcurrentRequestsPerModelHighResolution"},
	concurrencyDimension: {"SageMakerVariantProvisionedConcurrencyUtilization"},
	copyDimension: {"SageMakerInferenceComponentInvocationsPerCopy",
		"SageMakerInferenceComponentConcurrentRequestsPerCopyHighResolution"},
}

func (r *Region) putPolicy(q *request) (doc, error) {
	t, err := r.findTarget(q.in)
	if err != nil {
		return nil, err
	}
	if r.alarmsUnreadable {
		return nil, unreadableAlarms()
	}
	name := q.in.str("PolicyName")
	old := t.policies[name]
	policy := q.in.with(old.pick("CreationTime", "PolicyARN"))
	policy.fill("PolicyType", cmp.Or(old.str("PolicyType"), stepScaling))
	if err := t.checkPolicy(policy); err != nil {
		return nil, err
	}
	policy.fill("CreationTime", r.now())
	policy.fill("PolicyARN", r.serviceARN("autoscaling", "scalingPolicy:"+newUUID()+":resource/sagemaker/"+t.resource+":policyName/"+name))
	policy.sub(stepConfig).fill("Cooldown", 300.0)
	tracking := policy.sub(trackingConfig)
	tracking.fill("DisableScaleIn", false)
	if r.quirks.FillUnconfirmed {
		tracking.fill("ScaleInCooldown", 300.0)
		tracking.fill("ScaleOutCooldown", 300.0)
		policy.sub(stepConfig).fill("MetricAggregationType", "Average")
	}
	r.removeTrackingAlarms(old)
	policy["Alarms"] = r.addTrackingAlarms(policy)
	t.policies[name] = policy
	return policy.pick("PolicyARN", "Alarms"), nil
}

func unreadableAlarms() error {
	return badRequest("FailedResourceAccessException", "The alarms of a scaling policy could not be retrieved.")
}

func (t *target) checkPolicy(policy doc) error {
	step, tracking := policy.sub(stepConfig), policy.sub(trackingConfig)
	switch kind := policy.str("PolicyType"); {
	case kind == stepScaling && step != nil && tracking == nil:
		return checkSteps(step)
	case kind != targetTracking || tracking == nil || step != nil:
		return invalid("A policy of type %s needs its own kind of configuration and no other, and must be one that SageMaker supports.", kind)
	case tracking.has("PredefinedMetricSpecification") == tracking.has("CustomizedMetricSpecification"):
		return invalid("A target tracking policy needs either a predefined or a customized metric specification.")
	case tracking.num("TargetValue") <= 0:
		return invalid("For target tracking scaling, the target value must be above zero.")
	}
	metric := predefinedMetricOf(policy)
	if metric == "" {
		return nil
	}
	if !slices.Contains(predefinedMetrics[t.dimension], metric) {
		return invalid("Scalable dimension %s only supports the following predefined metric types: %s",
			t.dimension, strings.Join(predefinedMetrics[t.dimension], ", "))
	}
	for name, other := range t.policies {
		if name != policy.str("PolicyName") && predefinedMetricOf(other) == metric {
			return invalid("Only one TargetTrackingScaling policy for a given metric specification is allowed.")
		}
	}
	return nil
}

func predefinedMetricOf(policy doc) string {
	return policy.sub(trackingConfig, "PredefinedMetricSpecification").str("PredefinedMetricType")
}

func checkSteps(config doc) error {
	steps := config.docs("StepAdjustments")
	if len(steps) == 0 || !config.has("AdjustmentType") {
		return invalid("A step scaling policy needs an adjustment type and at least one step adjustment.")
	}
	for _, s := range steps {
		if !s.has("MetricIntervalLowerBound") && !s.has("MetricIntervalUpperBound") {
			return invalid("Both lower and upper bounds of a step adjustment cannot be left unspecified.")
		}
	}
	return nil
}

// addTrackingAlarms creates the alarms that the service keeps for a target-tracking policy.
func (r *Region) addTrackingAlarms(policy doc) []any {
	links := []any{}
	tracking := policy.sub(trackingConfig)
	add := func(side, comparison string, threshold, periods float64) {
		a := r.putAlarm(doc{
			"AlarmName":    "TargetTracking-" + policy.str("ResourceId") + "-" + side + "-" + newUUID(),
			"AlarmActions": []any{policy.str("PolicyARN")}, "Namespace": "AWS/SageMaker", "MetricName": predefinedMetricOf(policy),
			"Statistic": "Sum", "Period": 60.0, "EvaluationPeriods": periods, "ComparisonOperator": comparison, "Threshold": threshold,
		}.with(tracking.sub("CustomizedMetricSpecification").pick("Namespace", "MetricName", "Statistic", "Dimensions")))
		links = append(links, a.link())
	}
	if tracking != nil {
		add("AlarmHigh", "GreaterThanThreshold", tracking.num("TargetValue"), 3)
		if !tracking.flag("DisableScaleIn") {
			add("AlarmLow", "LessThanThreshold", 0.9*tracking.num("TargetValue"), 15)
		}
	}
	return links
}

func (r *Region) removeTrackingAlarms(policy doc) {
	for _, link := range policy.docs("Alarms") {
		r.removeAlarm(link.str("AlarmName"))
	}
}

func (r *Region) deletePolicy(q *request) (doc, error) {
	t, err := r.findTarget(q.in)
	if err != nil {
		return nil, err
	}
	name := q.in.str("PolicyName")
	if t.policies[name] == nil {
		return nil, t.lacks("scaling policy", name)
	}
	r.removeTrackingAlarms(t.policies[name])
	r.dropAction(t.policies[name].str("PolicyARN"))
	delete(t.policies, name)
	return doc{}, nil
}

func (t *target) lacks(what, name string) error {
	return badRequest("ObjectNotFoundException",
		"No %s found for service namespace: sagemaker, resource ID: %s, scalable dimension: %s, name: %s",
		what, t.resource, t.dimension, name)
}

// attached returns the policies or actions that a Describe call asks for.
func (r *Region) attached(in doc, namesMember string, of func(*target) map[string]doc) []doc {
	var resources []string
	if in.has("ResourceId") {
		resources = []string{in.str("ResourceId")}
	}
	names := in.strs(namesMember)
	var items []doc
	for _, t := range r.targetsOf(resources, in.str("ScalableDimension")) {
		for name, item := range of(t) {
			if len(names) == 0 || slices.Contains(names, name) {
				items = append(items, item)
			}
		}
	}
	return items
}

func (r *Region) describePolicies(q *request) (doc, error) {
	policies := r.attached(q.in, "PolicyNames", func(t *target) map[string]doc { return t.policies })
	if r.alarmsUnreadable && len(policies) > 0 {
		return nil, unreadableAlarms()
	}
	for i, policy := range policies {
		policies[i] = policy.with(doc{"Alarms": r.alarmsActingOn(policy.str("PolicyARN"))})
	}
	return scalingPage(q.in, "ScalingPolicies", 10, policies)
}

// runStepPolicy applies the first step of the policy with this ARN, if there is one and it can act.
func (r *Region) runStepPolicy(arn string) {
	_, tail, _ := strings.Cut(arn, ":resource/sagemaker/")
	resource, name, _ := strings.Cut(tail, ":policyName/")
	for _, t := range r.targetsOf([]string{resource}, "") {
		config := t.policies[name].sub(stepConfig)
		s, err := r.findScalable(t.targetID)
		if err != nil || config == nil || t.policies[name].str("PolicyARN") != arn {
			continue
		}
		switch adjustment := config.docs("StepAdjustments")[0].num("ScalingAdjustment"); config.str("AdjustmentType") {
		case "ExactCapacity":
			t.moveTo(s, int(adjustment))
		case "PercentChangeInCapacity":
			t.moveTo(s, s.capacity+int(math.Ceil(float64(s.capacity)*adjustment/100)))
		default:
			t.moveTo(s, s.capacity+int(adjustment))
		}
	}
}

// putAction keeps what an update leaves out, except for the start and end times.
func (r *Region) putAction(q *request) (doc, error) {
	t, err := r.findTarget(q.in)
	if err != nil {
		return nil, err
	}
	name := q.in.str("ScheduledActionName")
	action := t.actions[name].without("StartTime", "EndTime").with(q.in)
	limits := action.sub("ScalableTargetAction")
	switch {
	case !action.has("Schedule") || len(limits) == 0:
		return nil, invalid("A scheduled action needs a schedule, and a minimum or a maximum capacity.")
	case limits.has("MaxCapacity") && limits.num("MinCapacity") > limits.num("MaxCapacity"):
		return nil, invalid("Maximum capacity cannot be less than minimum capacity")
	}
	action.fill("CreationTime", r.now())
	action.fill("ScheduledActionARN",
		r.serviceARN("autoscaling", "scheduledAction:"+newUUID()+":resource/sagemaker/"+t.resource+":scheduledActionName/"+name))
	t.actions[name] = action
	return doc{}, nil
}

func (r *Region) deleteAction(q *request) (doc, error) {
	t, err := r.findTarget(q.in)
	if err != nil {
		return nil, err
	}
	name := q.in.str("ScheduledActionName")
	if t.actions[name] == nil {
		return nil, t.lacks("scheduled action", name)
	}
	delete(t.actions, name)
	return doc{}, nil
}

func (r *Region) describeActions(q *request) (doc, error) {
	return scalingPage(q.in, "ScheduledActions", 50,
		r.attached(q.in, "ScheduledActionNames", func(t *target) map[string]doc { return t.actions }))
}
