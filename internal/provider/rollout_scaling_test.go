package provider_test

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	aas "github.com/aws/aws-sdk-go-v2/service/applicationautoscaling"
	aastypes "github.com/aws/aws-sdk-go-v2/service/applicationautoscaling/types"
	"github.com/aws/aws-sdk-go-v2/service/cloudwatch"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/object"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/simulator"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/acctest"
)

// scaleByHand gives a variant of "live" a target with tags, two policies, an
// alarm and a schedule, and scales it to 6. It returns a check that all is still there.
func scaleByHand(e *acctest.Env, variant string) (intact func()) {
	id := "endpoint/live/variant/" + variant
	target := &aas.RegisterScalableTargetInput{
		ServiceNamespace: "sagemaker", ResourceId: &id, ScalableDimension: "sagemaker:variant:DesiredInstanceCount",
		MinCapacity: aws.Int32(1), MaxCapacity: aws.Int32(8), Tags: map[string]string{"owner": "ops"},
	}
	acctest.Do(e, e.Scaling().RegisterScalableTarget, target)

	tracking, step := object.Convert[aas.PutScalingPolicyInput](target), object.Convert[aas.PutScalingPolicyInput](target)
	tracking.PolicyName, tracking.PolicyType = aws.String("track"), aastypes.PolicyTypeTargetTrackingScaling
	tracking.TargetTrackingScalingPolicyConfiguration = &aastypes.TargetTrackingScalingPolicyConfiguration{
		TargetValue: aws.Float64(70),
		PredefinedMetricSpecification: &aastypes.PredefinedMetricSpecification{
			PredefinedMetricType: aastypes.MetricTypeSageMakerVariantInvocationsPerInstance},
	}
	step.PolicyName, step.PolicyType = aws.String("step"), aastypes.PolicyTypeStepScaling
	step.StepScalingPolicyConfiguration = &aastypes.StepScalingPolicyConfiguration{
		AdjustmentType:  aastypes.AdjustmentTypeChangeInCapacity,
		StepAdjustments: []aastypes.StepAdjustment{{ScalingAdjustment: aws.Int32(1), MetricIntervalLowerBound: aws.Float64(0)}},
	}
	acctest.Do(e, e.Scaling().PutScalingPolicy, tracking)
	const topic = "arn:aws:sns:us-east-1:123456789012:pager"
	acctest.Do(e, e.CloudWatch().PutMetricAlarm, &cloudwatch.PutMetricAlarmInput{
		AlarmName: aws.String("busy"), Namespace: aws.String("app"), MetricName: aws.String("Queue"), Statistic: "Average", Period: aws.Int32(60),
		EvaluationPeriods: aws.Int32(1), Threshold: aws.Float64(5), ComparisonOperator: "GreaterThanThreshold",
		AlarmActions: []string{topic, *acctest.Do(e, e.Scaling().PutScalingPolicy, step).PolicyARN},
	})
	schedule := object.Convert[aas.PutScheduledActionInput](target)
	schedule.ScheduledActionName, schedule.Schedule = aws.String("night"), aws.String("cron(0 22 * * ? *)")
	schedule.ScalableTargetAction = &aastypes.ScalableTargetAction{MaxCapacity: aws.Int32(2)}
	acctest.Do(e, e.Scaling().PutScheduledAction, schedule)
	e.AWS.Scale("live", variant, 6)

	return func() {
		e.T.Helper()
		got, _ := e.AWS.ScalableTarget(id)
		acctest.Equal(e.T, "range", []int{got.Min, got.Max}, []int{1, 8})
		acctest.Equal(e.T, "target's tags", got.Tags, target.Tags)
		acctest.Equal(e.T, "policies and schedules", append(slices.Sorted(maps.Keys(got.Policies)), got.ScheduledActions...),
			[]string{"step", "track", "night"})
		acctest.Equal(e.T, "alarm's actions", e.AWS.AlarmActions("busy"), []string{topic, got.Policies["step"]})
	}
}

// liveCounts returns the instances of each variant of "live", in the order of their names.
func liveCounts(e *acctest.Env) (counts []int) {
	variants := e.Endpoint("live").Variants
	slices.SortFunc(variants, func(a, b simulator.VariantView) int { return strings.Compare(a.Name, b.Name) })
	for _, v := range variants {
		counts = append(counts, v.Count)
	}
	return counts
}

func TestRolloutKeepsAnAutoscaledCount(t *testing.T) {
	e := acctest.New(t, acctest.Options{})
	s := stack{modelName: fixed, configName: fixed}
	e.ApplyOnly(s.hcl())
	intact := scaleByHand(e, "main")

	s.image, s.variant = v2, "initial_variant_weight = 0.5"
	e.Apply(s.hcl())
	acctest.Equal(t, "count", liveCounts(e), []int{6})
	acctest.Equal(t, "weight", e.Endpoint("live").Variants[0].Weight, 0.5)

	s.count = 2
	e.ApplyOnly(s.hcl())
	acctest.Equal(t, "edited count", liveCounts(e), []int{2})

	e.AWS.Scale("live", "main", 6)
	s.image, s.endpoint = v3, "retain_all_variant_properties = false"
	e.ApplyOnly(s.hcl())
	acctest.Equal(t, "count without retaining", liveCounts(e), []int{2})

	s.count, s.variant = 4, "initial_variant_weight = 0.7"
	s.endpoint = "retain_all_variant_properties = true\nexclude_retained_variant_properties { variant_property_type = \"DesiredWeight\" }"
	e.Apply(s.hcl())
	acctest.Equal(t, "retained count", liveCounts(e), []int{2})
	sent(e, "UpdateEndpoint", `"DesiredWeight"`)
	intact()
	acctest.Equal(t, "deregistrations", e.Sim.Count("DeregisterScalableTarget"), 0)
}

func secondVariant(count string) string {
	return `
production_variants {
  variant_name           = "other"
  model_name             = sagemaker_model.m.name
  instance_type          = "ml.m5.large"
  initial_instance_count = ` + count + "\n}"
}

func TestAutoscaledVariantBesideAnEditedOne(t *testing.T) {
	e := acctest.Quirky(t)
	e.ApplyOnly(stack{config: secondVariant("1")}.hcl())
	scaleByHand(e, "other")
	e.Apply(stack{count: 3, config: secondVariant("1")}.hcl())
	acctest.Equal(t, "counts", liveCounts(e), []int{3, 6})

	e.Apply(stack{count: 3}.hcl()).Says("Autoscaling was dropped", `Variant "other"`)
	acctest.Equal(t, "targets", e.AWS.ScalableTargets(), nil)
	e.Holds(1, 1)
}

func TestInstanceTypeChangeKeepsAutoscaling(t *testing.T) {
	t.Parallel()
	for name, lifecycle := range map[string]string{"plain": "", "create first": createFirst} {
		t.Run(name, func(t *testing.T) {
			e := acctest.New(t, acctest.Options{})
			e.ApplyOnly(stack{lifecycle: lifecycle}.hcl())
			intact := scaleByHand(e, "main")
			s := stack{lifecycle: lifecycle, instanceType: "ml.c5.xlarge", endpoint: "preserve_autoscaling = false"}
			e.ApplyFails(s.hcl()).Says("must be deregistered as scalable targets", "preserve_autoscaling")
			acctest.Equal(t, "deregistrations", e.Sim.Count("DeregisterScalableTarget"), 0)

			s.endpoint = ""
			e.ApplyFails(s.with(broken).hcl()).Says("Rollout was rolled back")
			intact()
			e.Apply(s.hcl())
			intact()
			acctest.Equal(t, "instance type", e.Endpoint("live").Variants[0].InstanceType, "ml.c5.xlarge")
			acctest.Equal(t, "count", liveCounts(e), []int{6})
			e.Holds(1, 1)
		})
	}
}
