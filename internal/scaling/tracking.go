package scaling

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	aas "github.com/aws/aws-sdk-go-v2/service/applicationautoscaling"
	aastypes "github.com/aws/aws-sdk-go-v2/service/applicationautoscaling/types"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/apierr"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/notice"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/object"
)

// DefaultCooldown is AWS's for SageMaker, in seconds.
const DefaultCooldown = 300

const (
	metricNamespace = "AWS/SageMaker"

	// These start the names of policies. The first lets an import see that no metric was named.
	defaultTrackingPrefix = "terraform-track-default-"
	trackingPrefix        = "terraform-track-"
)

// Tracking is a target-tracking policy. Without a metric it follows the default one.
type Tracking struct {
	PredefinedMetric                  aastypes.MetricType
	CustomMetric                      *CustomMetric
	TargetValue                       float64
	ScaleInCooldown, ScaleOutCooldown *int32
	DisableScaleIn                    bool
}

// CustomMetric is a CloudWatch metric.
type CustomMetric struct {
	Name, Namespace, Unit string
	Statistic             aastypes.MetricStatistic
	Dimensions            map[string]string
}

// metric identifies a policy: a target takes only one for each metric.
func (t Tracking) metric() string { return object.Hash(t.PredefinedMetric, t.CustomMetric) }

func (t Tracking) followsDefault() bool { return t.PredefinedMetric == "" && t.CustomMetric == nil }

func (t Tracking) withMetricOf(other Tracking) Tracking {
	t.PredefinedMetric, t.CustomMetric = other.PredefinedMetric, other.CustomMetric
	return t
}

func (t Tracking) orDefault(fallback Tracking) Tracking {
	if t.followsDefault() {
		return t.withMetricOf(fallback)
	}
	return t
}

// predefinedMetrics lists what each dimension can track, its default first.
var predefinedMetrics = map[aastypes.ScalableDimension][]aastypes.MetricType{
	byInstances: {aastypes.MetricTypeSageMakerVariantInvocationsPerInstance,
		aastypes.MetricTypeSageMakerVariantConcurrentRequestsPerModelHighResolution},
	byConcurrency: {aastypes.MetricTypeSageMakerVariantProvisionedConcurrencyUtilization},
	byCopies: {aastypes.MetricTypeSageMakerInferenceComponentInvocationsPerCopy,
		aastypes.MetricTypeSageMakerInferenceComponentConcurrentRequestsPerCopyHighResolution},
}

// backlogMetric is the default of an asynchronous variant, for which AWS predefines none.
func backlogMetric(endpoint string) Tracking {
	return Tracking{CustomMetric: &CustomMetric{
		Name: "ApproximateBacklogSizePerInstance", Namespace: metricNamespace, Statistic: aastypes.MetricStatisticAverage,
		Dimensions: map[string]string{"EndpointName": endpoint},
	}}
}

func (c *scaledFleet) defaultMetric() Tracking {
	if c.async && c.dimension() == byInstances {
		return backlogMetric(c.Endpoint)
	}
	return Tracking{PredefinedMetric: predefinedMetrics[c.dimension()][0]}
}

// realTimeMetrics are those that one might scale on, and that an asynchronous endpoint does not publish.
var realTimeMetrics = []string{"Invocations", "InvocationsPerInstance", "InvocationModelErrors", "ConcurrentRequestsPerModel"}

// unpublished names a policy's metric if the variant is asynchronous and has no data for it, and is "" otherwise.
func (c *scaledFleet) unpublished(t Tracking) string {
	switch m := t.CustomMetric; {
	case !c.async || c.dimension() != byInstances:
	case slices.Contains(predefinedMetrics[byInstances], t.PredefinedMetric):
		return string(t.PredefinedMetric)
	case m != nil && m.Namespace == metricNamespace && m.Dimensions["EndpointName"] == c.Endpoint && slices.Contains(realTimeMetrics, m.Name):
		return m.Name
	}
	return ""
}

// checkMetrics passes a predefined metric that it does not know: AWS may have added it.
func (c *scaledFleet) checkMetrics(ctx context.Context, policies []Tracking) error {
	const summary = "Invalid target_tracking"
	own, all := predefinedMetrics[c.dimension()], slices.Concat(slices.Collect(maps.Values(predefinedMetrics))...)
	seen := map[string]int{}
	for i, t := range policies {
		if slices.Contains(all, t.PredefinedMetric) && !slices.Contains(own, t.PredefinedMetric) {
			return apierr.Problemf(summary, "target_tracking[%d].predefined_metric is %s, which %s does not have. It has %v.", i, t.PredefinedMetric,
				c, own)
		}
		if name := c.unpublished(t); name != "" {
			notice.Warn(ctx, "A scaling policy has no data", "target_tracking[%d] follows %s, but %s is asynchronous and does not publish "+
				"that, so the policy never acts. Leave the metric out to follow the backlog.", i, name, c)
		}
		metric := t.orDefault(c.defaultMetric()).metric()
		if earlier, twice := seen[metric]; twice {
			return apierr.Problemf(summary,
				"target_tracking[%d] follows the same metric as target_tracking[%d], and AWS takes one policy for each metric.", i, earlier)
		}
		seen[metric] = i
	}
	return nil
}

func (t Tracking) sdk() *aastypes.TargetTrackingScalingPolicyConfiguration {
	out := object.Convert[aastypes.TargetTrackingScalingPolicyConfiguration](&t)
	out.TargetValue, out.DisableScaleIn = &t.TargetValue, &t.DisableScaleIn
	m := t.CustomMetric
	if m == nil {
		out.PredefinedMetricSpecification = &aastypes.PredefinedMetricSpecification{PredefinedMetricType: t.PredefinedMetric}
		return out
	}
	custom := &aastypes.CustomizedMetricSpecification{MetricName: &m.Name, Namespace: &m.Namespace, Statistic: m.Statistic,
		Unit: unlessEmpty(m.Unit)}
	for _, name := range slices.Sorted(maps.Keys(m.Dimensions)) {
		custom.Dimensions = append(custom.Dimensions, aastypes.MetricDimension{Name: &name, Value: new(m.Dimensions[name])})
	}
	out.CustomizedMetricSpecification = custom
	return out
}

func unlessEmpty(s string) *string {
	if s == "" {
		return nil
	}
	return &s
}

// trackingPolicy is a live policy that Tracking can express.
type trackingPolicy struct {
	Tracking
	name string
}

// trackingPolicies leaves out step, predictive and metric-math policies, which are somebody else's.
func (live *Saved) trackingPolicies() []trackingPolicy {
	var all []trackingPolicy
	for _, policy := range live.Policies {
		in := policy.TargetTrackingScalingPolicyConfiguration
		if in == nil || (in.CustomizedMetricSpecification != nil && len(in.CustomizedMetricSpecification.Metrics) > 0) {
			continue
		}
		cooldown := new(int32(DefaultCooldown))
		t := Tracking{
			TargetValue: aws.ToFloat64(in.TargetValue), DisableScaleIn: aws.ToBool(in.DisableScaleIn),
			ScaleInCooldown: cmp.Or(in.ScaleInCooldown, cooldown), ScaleOutCooldown: cmp.Or(in.ScaleOutCooldown, cooldown),
		}
		if m := in.PredefinedMetricSpecification; m != nil {
			t.PredefinedMetric = m.PredefinedMetricType
		} else if m := in.CustomizedMetricSpecification; m != nil {
			t.CustomMetric = &CustomMetric{
				Name: aws.ToString(m.MetricName), Namespace: aws.ToString(m.Namespace), Unit: aws.ToString(m.Unit),
				Statistic: m.Statistic, Dimensions: map[string]string{},
			}
			for _, d := range m.Dimensions {
				t.CustomMetric.Dimensions[aws.ToString(d.Name)] = aws.ToString(d.Value)
			}
		}
		all = append(all, trackingPolicy{t, aws.ToString(policy.PolicyName)})
	}
	return all
}

// tracking returns the live policies in the order of the known ones, and without
// a metric where that is how they were asked for.
func (live *Saved) tracking(what Scalable, known []Tracking) []Tracking {
	position := func(t Tracking) int {
		if i := slices.IndexFunc(known, func(k Tracking) bool { return k.metric() == t.metric() }); i >= 0 {
			return i
		}
		return len(known)
	}
	defaults := []string{backlogMetric(what.Endpoint).metric()}
	for _, metrics := range predefinedMetrics {
		defaults = append(defaults, Tracking{PredefinedMetric: metrics[0]}.metric())
	}
	var all []Tracking
	for _, p := range live.trackingPolicies() {
		unnamed := slices.ContainsFunc(known, Tracking.followsDefault) || strings.HasPrefix(p.name, defaultTrackingPrefix)
		if unnamed && position(p.Tracking) == len(known) && slices.Contains(defaults, p.metric()) {
			p.Tracking = p.withMetricOf(Tracking{})
		}
		all = append(all, p.Tracking)
	}
	slices.SortStableFunc(all, func(a, b Tracking) int { return position(a) - position(b) })
	return all
}

// putTracking leaves an unchanged policy alone: putting it again would reset its alarms.
func (s *Service) putTracking(ctx context.Context, live *Saved, wanted []Tracking, fallback Tracking) error {
	existing, kept := live.trackingPolicies(), map[string]bool{}
	for _, t := range wanted {
		prefix := trackingPrefix
		if t.followsDefault() {
			prefix = defaultTrackingPrefix
		}
		t = t.orDefault(fallback)
		old := trackingPolicy{name: prefix + t.metric()}
		if i := slices.IndexFunc(existing, func(p trackingPolicy) bool { return p.metric() == t.metric() }); i >= 0 {
			old = existing[i]
		}
		kept[old.name] = true
		if object.Hash(old.Tracking) == object.Hash(t) {
			continue
		}
		in := object.Convert[aas.PutScalingPolicyInput](&live.Target)
		in.PolicyName, in.PolicyType, in.TargetTrackingScalingPolicyConfiguration = &old.name, aastypes.PolicyTypeTargetTrackingScaling, t.sdk()
		if _, err := s.putPolicy(ctx, in); err != nil {
			return err
		}
	}
	for _, p := range existing {
		if !kept[p.name] {
			if err := s.deletePolicy(ctx, live, p.name); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *Service) deletePolicy(ctx context.Context, live *Saved, name string) error {
	in := object.Convert[aas.DeleteScalingPolicyInput](&live.Target)
	in.PolicyName = &name
	return ensureDeleted(ctx, func() error {
		_, err := s.aws.Scaling().DeleteScalingPolicy(ctx, in)
		return err
	})
}
