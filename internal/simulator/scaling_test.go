package simulator_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	aas "github.com/aws/aws-sdk-go-v2/service/applicationautoscaling"
	aastypes "github.com/aws/aws-sdk-go-v2/service/applicationautoscaling/types"
	"github.com/aws/aws-sdk-go-v2/service/cloudwatch"
	cwtypes "github.com/aws/aws-sdk-go-v2/service/cloudwatch/types"
	"github.com/aws/aws-sdk-go-v2/service/sagemaker"
	"github.com/aws/aws-sdk-go-v2/service/sagemaker/types"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/simulator"
)

type scaled struct {
	id        string
	dimension aastypes.ScalableDimension
}

var mainVariant = scaled{"endpoint/e/variant/main", "sagemaker:variant:DesiredInstanceCount"}

func (w *world) register(s scaled, low, high int32) error {
	return errOf(w.scaling.RegisterScalableTarget(w.ctx, &aas.RegisterScalableTargetInput{
		ServiceNamespace: "sagemaker", ResourceId: &s.id, ScalableDimension: s.dimension, MinCapacity: &low, MaxCapacity: &high,
	}))
}

func (w *world) deregister(s scaled) error {
	return errOf(w.scaling.DeregisterScalableTarget(w.ctx, &aas.DeregisterScalableTargetInput{
		ServiceNamespace: "sagemaker", ResourceId: &s.id, ScalableDimension: s.dimension,
	}))
}

func (w *world) stepPolicy(s scaled, name string) (*aas.PutScalingPolicyOutput, error) {
	return w.scaling.PutScalingPolicy(w.ctx, &aas.PutScalingPolicyInput{
		ServiceNamespace: "sagemaker", ResourceId: &s.id, ScalableDimension: s.dimension, PolicyName: &name, PolicyType: "StepScaling",
		StepScalingPolicyConfiguration: &aastypes.StepScalingPolicyConfiguration{
			AdjustmentType:  "ChangeInCapacity",
			StepAdjustments: []aastypes.StepAdjustment{{ScalingAdjustment: new(int32(1)), MetricIntervalLowerBound: new(0.0)}},
		},
	})
}

func (w *world) alarm(name string, actions ...string) {
	must(w.alarms.PutMetricAlarm(w.ctx, &cloudwatch.PutMetricAlarmInput{
		AlarmName: &name, AlarmActions: actions, Namespace: new("AWS/SageMaker"), MetricName: new("Errors"), Statistic: "Sum",
		Period: new(int32(60)), EvaluationPeriods: new(int32(1)), ComparisonOperator: "GreaterThanThreshold", Threshold: new(-2.0),
		Tags: []cwtypes.Tag{{Key: new("team"), Value: new("ml")}},
	}))
}

func (w *world) setAlarm(name string, state cwtypes.StateValue) error {
	return errOf(w.alarms.SetAlarmState(w.ctx, &cloudwatch.SetAlarmStateInput{AlarmName: &name, StateValue: state, StateReason: new("test")}))
}

func TestRegisteredVariant(t *testing.T) {
	w := start(t, simulator.Options{})
	w.serving()
	w.refused(w.register(mainVariant, 0, 4), validation, "less than 1")
	release := w.Hold()
	w.ok(w.register(mainVariant, 2, 4))
	w.refused(w.register(mainVariant, 2, 5), validation, "The status should be in 'InService' to register it as a scalable target")
	release()
	same(w, w.view().Variants[0].Count, 2)

	small := variant("main", "two")
	small.InstanceType = "ml.t2.medium"
	w.ok(w.createConfig("small", small))
	w.ok(w.createConfig("renamed", variant("other", "two")))
	for _, config := range []string{"small", "renamed"} {
		w.refused(w.update(config), validation, `The variant(s) "[main]" must be deregistered`)
	}
	w.ok(w.update("two"))
	w.ok(w.deregister(mainVariant))
	w.refused(w.deregister(mainVariant), "ObjectNotFoundException", "No scalable target registered")
	w.ok(w.update("small"))
	w.refused(w.register(mainVariant, 1, 4), validation, "burstable")

	w.ok(w.update("one"))
	w.ok(w.register(mainVariant, 1, 4))
	w.ok(w.deleteEndpoint())
	same(w, w.state.ScalableTargets(), []string{})
}

func TestDeregisteringTakesPoliciesAndActions(t *testing.T) {
	w := start(t, simulator.Options{})
	w.serving()
	w.ok(w.register(mainVariant, 1, 4))
	for i := range 10 {
		must(w.stepPolicy(mainVariant, fmt.Sprint("step", i)))
	}
	tracking := must(w.scaling.PutScalingPolicy(w.ctx, &aas.PutScalingPolicyInput{
		ServiceNamespace: "sagemaker", ResourceId: &mainVariant.id, ScalableDimension: mainVariant.dimension,
		PolicyName: new("load"), PolicyType: "TargetTrackingScaling",
		TargetTrackingScalingPolicyConfiguration: &aastypes.TargetTrackingScalingPolicyConfiguration{
			TargetValue:                   new(70.0),
			PredefinedMetricSpecification: &aastypes.PredefinedMetricSpecification{PredefinedMetricType: "SageMakerVariantInvocationsPerInstance"},
		},
	}))
	same(w, len(tracking.Alarms), 2)
	must(w.scaling.PutScheduledAction(w.ctx, &aas.PutScheduledActionInput{
		ServiceNamespace: "sagemaker", ResourceId: &mainVariant.id, ScalableDimension: mainVariant.dimension, ScheduledActionName: new("night"),
		Schedule: new("cron(0 22 * * ? *)"), ScalableTargetAction: &aastypes.ScalableTargetAction{MaxCapacity: new(int32(1))},
	}))
	old, _ := w.state.ScalableTarget(mainVariant.id)
	w.alarm("mine", old.Policies["step0"])
	must(w.scaling.TagResource(w.ctx, &aas.TagResourceInput{ResourceARN: &old.ARN, Tags: map[string]string{"a": "b"}}))
	same(w, must(w.scaling.ListTagsForResource(w.ctx, &aas.ListTagsForResourceInput{ResourceARN: &old.ARN})).Tags, map[string]string{"a": "b"})
	same(w, *must(w.stepPolicy(mainVariant, "step0")).PolicyARN, old.Policies["step0"])

	page := must(w.scaling.DescribeScalingPolicies(w.ctx,
		&aas.DescribeScalingPoliciesInput{ServiceNamespace: "sagemaker", ResourceId: &mainVariant.id}))
	same(w, len(page.ScalingPolicies) == 10 && page.NextToken != nil, true)
	same(w, *page.ScalingPolicies[0].Alarms[0].AlarmName, "mine")
	same(w, *page.ScalingPolicies[0].StepScalingPolicyConfiguration.Cooldown, 300)
	actions := func() int {
		return len(must(w.scaling.DescribeScheduledActions(w.ctx,
			&aas.DescribeScheduledActionsInput{ServiceNamespace: "sagemaker"})).ScheduledActions)
	}
	same(w, actions(), 1)

	w.ok(w.deregister(mainVariant))
	same(w, w.state.Alarms(), []string{"mine"})
	w.refused(errOf(w.stepPolicy(mainVariant, "step0")), "ObjectNotFoundException", "No scalable target")
	w.ok(w.register(mainVariant, 1, 4))
	same(w, actions(), 0)
	targets := must(w.scaling.DescribeScalableTargets(w.ctx,
		&aas.DescribeScalableTargetsInput{ServiceNamespace: "sagemaker", ResourceIds: []string{mainVariant.id}}))
	same(w, *targets.ScalableTargets[0].ScalableTargetARN == old.ARN, false)
	same(w, *must(w.stepPolicy(mainVariant, "step0")).PolicyARN == old.Policies["step0"], false)
}

func TestAlarms(t *testing.T) {
	w := start(t, simulator.Options{})
	w.alarm("a", "arn:one")
	w.alarm("b", "arn:two")
	w.ok(w.setAlarm("b", "ALARM"))
	w.alarm("b", "arn:three")
	w.refused(w.setAlarm("c", "OK"), "ResourceNotFound", "does not exist")
	for _, in := range []cloudwatch.DescribeAlarmsInput{{AlarmNames: []string{"b", "c"}}, {AlarmNamePrefix: new("b")},
		{ActionPrefix: new("arn:t")}} {
		found := must(w.alarms.DescribeAlarms(w.ctx, &in)).MetricAlarms
		same(w, len(found), 1)
		same(w, fmt.Sprint(found[0].StateValue, found[0].AlarmActions, *found[0].Threshold, *found[0].Period), "ALARM[arn:three] -2 60")
		same(w, *must(w.alarms.ListTagsForResource(w.ctx, &cloudwatch.ListTagsForResourceInput{ResourceARN: found[0].AlarmArn})).Tags[0].Value,
			"ml")
	}
	must(w.alarms.DeleteAlarms(w.ctx, &cloudwatch.DeleteAlarmsInput{AlarmNames: []string{"a", "c"}}))
	same(w, w.state.Alarms(), []string{"b"})
}

func TestAlarmsOverQuery(t *testing.T) {
	w := start(t, simulator.Options{})
	query := func(form string) string {
		req := httptest.NewRequest(http.MethodPost, "/", strings.NewReader("Version=2010-08-01&"+form))
		reply := httptest.NewRecorder()
		w.ServeHTTP(reply, req)
		return reply.Body.String()
	}
	query("Action=PutMetricAlarm&AlarmName=a&Namespace=n&MetricName=m&Statistic=Sum&Period=60&EvaluationPeriods=1&Threshold=0.5" +
		"&ComparisonOperator=GreaterThanThreshold&OKActions=&Dimensions.member.1.Name=k&Dimensions.member.1.Value=%3Cv")
	got := query("Action=DescribeAlarms&AlarmNames.member.1=a")
	w.contains(got, "<Dimensions><member><Name>k</Name><Value>&lt;v</Value></member></Dimensions>")
	w.contains(got, "<OKActions></OKActions><Period>60</Period>")
}

func TestAlarmRollsBackADeployment(t *testing.T) {
	w := start(t, simulator.Options{})
	w.serving()
	w.alarm("errors")
	watched := func(in *sagemaker.UpdateEndpointInput) {
		in.DeploymentConfig = &types.DeploymentConfig{
			AutoRollbackConfiguration: &types.AutoRollbackConfig{Alarms: []types.Alarm{{AlarmName: new("errors")}}}}
	}
	release := w.Hold()
	w.ok(w.update("two", watched))
	w.ok(w.setAlarm("errors", "ALARM"))
	w.ok(w.setAlarm("errors", "OK"))
	release()
	same(w, w.view().Config, "one")
	w.contains(w.view().FailureReason, "alarm errors")
	w.ok(w.update("two", watched))
	same(w, w.view().Config, "two")
}
