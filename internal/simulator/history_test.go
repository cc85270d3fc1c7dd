package simulator_test

import (
	"fmt"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/cloudwatch"
	cwtypes "github.com/aws/aws-sdk-go-v2/service/cloudwatch/types"
	"github.com/aws/aws-sdk-go-v2/service/sagemaker"
	"github.com/aws/aws-sdk-go-v2/service/sagemaker/types"
	"github.com/google/go-cmp/cmp"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/simulator"
)

// defineAs creates a model and a configuration of one name.
func (w *world) defineAs(caller, name, image string) {
	w.t.Helper()
	as := func(o *sagemaker.Options) { o.Credentials = accessKey(caller) }
	w.ok(errOf(w.sm.CreateModel(w.ctx, &sagemaker.CreateModelInput{
		ModelName: &name, ExecutionRoleArn: aws.String(role), PrimaryContainer: &types.ContainerDefinition{Image: &image},
	}, as)))
	w.ok(errOf(w.sm.CreateEndpointConfig(w.ctx, &sagemaker.CreateEndpointConfigInput{
		EndpointConfigName: &name, ProductionVariants: []types.ProductionVariant{{
			VariantName: new("main"), ModelName: &name, InstanceType: "ml.m5.large", InitialInstanceCount: aws.Int32(1),
		}},
	}, as)))
}

func TestHistoryKnowsCallersAndLaunches(t *testing.T) {
	w := start(t, simulator.Options{})
	w.defineAs("ann", "a", "app:v1")
	w.defineAs("bob", "b", "app:broken")
	w.defineAs("bob", "c", "app:v1")
	w.ok(errOf(w.sm.CreateEndpoint(w.ctx, &sagemaker.CreateEndpointInput{EndpointName: new("live"), EndpointConfigName: new("a")})))
	for _, config := range []string{"b", "c"} {
		w.ok(errOf(w.sm.UpdateEndpoint(w.ctx, &sagemaker.UpdateEndpointInput{EndpointName: new("live"), EndpointConfigName: &config})))
	}
	w.ok(errOf(w.sm.DeleteModel(w.ctx, &sagemaker.DeleteModelInput{ModelName: new("a")})))

	h := w.state.History()
	var got []string
	for _, o := range h.Objects {
		got = append(got, fmt.Sprintf("%s/%s +%s -%s", o.Kind, o.Name, o.Creator, o.Deleter))
	}
	for _, l := range h.Launches {
		got = append(got, fmt.Sprint(l.Fleet, l.Sources, l.Images, " served ", !l.Promoted.IsZero(), ", serves ", l.Serves()))
	}
	want := []string{
		"model/a +ann -AKIATEST", "endpoint-config/a +ann -", "model/b +bob -", "endpoint-config/b +bob -",
		"model/c +bob -", "endpoint-config/c +bob -", "endpoint/live +AKIATEST -",
		"7 [2 1] [app:v1] served true, serves false", "7 [4 3] [app:broken] served false, serves false",
		"7 [6 5] [app:v1] served true, serves true",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
	if a, b, c := h.Object(1).Content, h.Object(3).Content, h.Object(5).Content; a != c || a == b {
		t.Errorf("the contents are %s, %s and %s; want only the first and the last to be the same", a, b, c)
	}

	w.ok(errOf(w.sm.DeleteEndpoint(w.ctx, &sagemaker.DeleteEndpointInput{EndpointName: new("live")})))
	if h = w.state.History(); h.Object(7).Deleter != "AKIATEST" || h.Launches[2].Serves() {
		t.Errorf("the deleted endpoint is %+v, and runs %+v", h.Object(7), h.Launches[2])
	}
}

func TestDenialsOfOneResourceOrOneCall(t *testing.T) {
	w := start(t, simulator.Options{})
	w.defineAs("ann", "a", "app:v1")
	describe := func(name string) error {
		return errOf(w.sm.DescribeModel(w.ctx, &sagemaker.DescribeModelInput{ModelName: &name}))
	}
	listTags := func() error {
		return errOf(w.sm.ListTags(w.ctx, &sagemaker.ListTagsInput{ResourceArn: aws.String(arnPrefix + "endpoint-config/a")}))
	}

	lift := w.AllowOnlyOn("model/a")
	w.ok(describe("a"))
	w.ok(errOf(w.sm.ListModels(w.ctx, &sagemaker.ListModelsInput{})))
	w.refused(describe("absent"), "AccessDeniedException", "sagemaker:DescribeModel")
	w.refused(listTags(), "AccessDeniedException", "sagemaker:ListTags")
	lift()

	allow := w.DenyOn("endpoint-config/*", "sagemaker:ListTags", "sagemaker:DescribeModel")
	w.ok(describe("a"))
	w.refused(listTags(), "AccessDeniedException", "sagemaker:ListTags")
	allow()

	remove := w.Intercept(func(simulator.Call) *simulator.Fault { return simulator.AccessDenied() })
	w.refused(errOf(w.sm.DeleteModel(w.ctx, &sagemaker.DeleteModelInput{ModelName: new("a")})), "AccessDeniedException", "DeleteModel")
	w.refused(errOf(w.alarms.DescribeAlarms(w.ctx, &cloudwatch.DescribeAlarmsInput{})), "AccessDenied", "cloudwatch:DescribeAlarms")
	remove()
	w.ok(describe("a"))
}

func TestAlarmWithTagsNeedsTagResource(t *testing.T) {
	w := start(t, simulator.Options{})
	w.Deny("cloudwatch:TagResource")
	in := &cloudwatch.PutMetricAlarmInput{
		AlarmName: new("a"), Namespace: new("Shop"), MetricName: new("Errors"), Statistic: "Sum", Period: aws.Int32(60),
		EvaluationPeriods: aws.Int32(1), ComparisonOperator: "GreaterThanThreshold", Threshold: aws.Float64(0),
	}
	w.ok(errOf(w.alarms.PutMetricAlarm(w.ctx, in)))
	in.Tags = []cwtypes.Tag{{Key: new("team"), Value: new("ml")}}
	w.refused(errOf(w.alarms.PutMetricAlarm(w.ctx, in)), "AccessDenied", "cloudwatch:TagResource")
}
