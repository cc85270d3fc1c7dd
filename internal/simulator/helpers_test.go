package simulator_test

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/applicationautoscaling"
	"github.com/aws/aws-sdk-go-v2/service/cloudwatch"
	"github.com/aws/aws-sdk-go-v2/service/cloudwatchlogs"
	logtypes "github.com/aws/aws-sdk-go-v2/service/cloudwatchlogs/types"
	"github.com/aws/aws-sdk-go-v2/service/sagemaker"
	"github.com/aws/aws-sdk-go-v2/service/sagemaker/types"
	"github.com/aws/aws-sdk-go-v2/service/sagemakerruntime"
	"github.com/aws/smithy-go"
	"github.com/google/go-cmp/cmp"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/simulator"
)

const (
	region     = "eu-west-1"
	role       = "arn:aws:iam::123456789012:role/sagemaker"
	arnPrefix  = "arn:aws:sagemaker:eu-west-1:123456789012:"
	validation = "ValidationException"
)

// world is a simulator with real SDK clients, which never retry.
type world struct {
	*simulator.Server
	t       *testing.T
	ctx     context.Context
	state   *simulator.Region
	config  aws.Config
	sm      *sagemaker.Client
	runtime *sagemakerruntime.Client
	scaling *applicationautoscaling.Client
	alarms  *cloudwatch.Client
	logs    *cloudwatchlogs.Client
}

func start(t *testing.T, o simulator.Options) *world {
	t.Helper()
	t.Parallel()
	server, err := simulator.Start("", o)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(server.Close)
	config := aws.Config{
		Region: region, BaseEndpoint: &server.URL, Credentials: accessKey("AKIATEST"),
		Retryer: func() aws.Retryer { return aws.NopRetryer{} },
	}
	return &world{
		Server: server, t: t, ctx: t.Context(), state: server.Region(region), config: config,
		sm: sagemaker.NewFromConfig(config), runtime: sagemakerruntime.NewFromConfig(config),
		scaling: applicationautoscaling.NewFromConfig(config), alarms: cloudwatch.NewFromConfig(config),
		logs: cloudwatchlogs.NewFromConfig(config),
	}
}

// underBoth runs a test with no quirks and with all of them.
func underBoth(t *testing.T, test func(w *world, quirky bool)) {
	t.Helper()
	t.Parallel()
	t.Run("likely", func(t *testing.T) { test(start(t, simulator.Options{}), false) })
	t.Run("quirky", func(t *testing.T) { test(start(t, simulator.Options{Quirks: simulator.AllQuirks()}), true) })
}

func accessKey(id string) aws.CredentialsProvider {
	return aws.CredentialsProviderFunc(func(context.Context) (aws.Credentials, error) {
		return aws.Credentials{AccessKeyID: id, SecretAccessKey: "secret"}, nil
	})
}

// must returns the result of a call that has no reason to fail.
func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func errOf[T any](_ T, err error) error { return err }

func either[T any](condition bool, yes, no T) T {
	if condition {
		return yes
	}
	return no
}

func (w *world) ok(err error) {
	w.t.Helper()
	if err != nil {
		w.t.Fatal(err)
	}
}

func (w *world) refused(err error, code, text string) {
	w.t.Helper()
	var api smithy.APIError
	if !errors.As(err, &api) || api.ErrorCode() != code || !strings.Contains(api.ErrorMessage(), text) {
		w.t.Fatalf("got %v, want %s with %q", err, code, text)
	}
}

func (w *world) refusedIf(condition bool, err error, code, text string) {
	w.t.Helper()
	if condition {
		w.refused(err, code, text)
	} else {
		w.ok(err)
	}
}

func same[T any](w *world, got, want T) {
	w.t.Helper()
	sdkInternals := cmp.FilterPath(func(p cmp.Path) bool { return p.Last().String() == ".noSmithyDocumentSerde" }, cmp.Ignore())
	if diff := cmp.Diff(want, got, sdkInternals); diff != "" {
		w.t.Fatalf("(-want +got):\n%s", diff)
	}
}

func (w *world) contains(got, want string) {
	w.t.Helper()
	if !strings.Contains(got, want) {
		w.t.Fatalf("%q lacks %q", got, want)
	}
}

func (w *world) createModel(name string, container types.ContainerDefinition) error {
	return errOf(w.sm.CreateModel(w.ctx,
		&sagemaker.CreateModelInput{ModelName: &name, ExecutionRoleArn: new(role), PrimaryContainer: &container}))
}

func (w *world) model(name, image string) {
	w.t.Helper()
	w.ok(w.createModel(name, types.ContainerDefinition{Image: &image, Environment: map[string]string{"TOKEN": "hunter2"}}))
}

func variant(name, model string) types.ProductionVariant {
	return types.ProductionVariant{VariantName: &name, ModelName: &model, InstanceType: "ml.m5.large", InitialInstanceCount: new(int32(1))}
}

func serverless(name, model string) types.ProductionVariant {
	return types.ProductionVariant{VariantName: &name, ModelName: &model, ServerlessConfig: &types.ProductionVariantServerlessConfig{
		MemorySizeInMB: new(int32(2048)), MaxConcurrency: new(int32(5)),
	}}
}

func (w *world) createConfig(name string, variants ...types.ProductionVariant) error {
	return errOf(w.sm.CreateEndpointConfig(w.ctx,
		&sagemaker.CreateEndpointConfigInput{EndpointConfigName: &name, ProductionVariants: variants}))
}

// generation creates a model and a configuration of one name, with the variant "main".
func (w *world) generation(name, image string) {
	w.t.Helper()
	w.model(name, image)
	w.ok(w.createConfig(name, variant("main", name)))
}

func (w *world) createEndpoint(name, config string) error {
	return errOf(w.sm.CreateEndpoint(w.ctx, &sagemaker.CreateEndpointInput{EndpointName: &name, EndpointConfigName: &config}))
}

// serving creates the generations "one" and "two", and the endpoint "e" on the first.
func (w *world) serving() {
	w.t.Helper()
	w.generation("one", "repo:1")
	w.generation("two", "repo:2")
	w.ok(w.createEndpoint("e", "one"))
	same(w, w.view().Status, "InService")
}

func (w *world) update(config string, edits ...func(*sagemaker.UpdateEndpointInput)) error {
	in := &sagemaker.UpdateEndpointInput{EndpointName: new("e"), EndpointConfigName: &config}
	for _, edit := range edits {
		edit(in)
	}
	return errOf(w.sm.UpdateEndpoint(w.ctx, in))
}

func (w *world) resize(changes ...types.DesiredWeightAndCapacity) error {
	return errOf(w.sm.UpdateEndpointWeightsAndCapacities(w.ctx, &sagemaker.UpdateEndpointWeightsAndCapacitiesInput{
		EndpointName: new("e"), DesiredWeightsAndCapacities: changes,
	}))
}

func (w *world) deleteEndpoint() error {
	return errOf(w.sm.DeleteEndpoint(w.ctx, &sagemaker.DeleteEndpointInput{EndpointName: new("e")}))
}

func (w *world) describe() (*sagemaker.DescribeEndpointOutput, error) {
	return w.sm.DescribeEndpoint(w.ctx, &sagemaker.DescribeEndpointInput{EndpointName: new("e")})
}

func (w *world) view() simulator.EndpointView {
	w.t.Helper()
	view, ok := w.state.Endpoint("e")
	same(w, ok, true)
	return view
}

func (w *world) invoke(in sagemakerruntime.InvokeEndpointInput) (string, error) {
	in.EndpointName, in.Body = new("e"), []byte("ping")
	out, err := w.runtime.InvokeEndpoint(w.ctx, &in)
	if err != nil {
		return "", err
	}
	return string(out.Body), nil
}

// tail returns the last lines of a group's newest stream.
func (w *world) tail(group string, lines int32) string {
	streams := must(w.logs.DescribeLogStreams(w.ctx, &cloudwatchlogs.DescribeLogStreamsInput{
		LogGroupName: &group, OrderBy: "LastEventTime", Descending: new(true),
	}))
	newest := slices.MaxFunc(streams.LogStreams, func(a, b logtypes.LogStream) int { return int(*a.CreationTime - *b.CreationTime) })
	var text []string
	for _, e := range must(w.logs.GetLogEvents(w.ctx, &cloudwatchlogs.GetLogEventsInput{
		LogGroupName: &group, LogStreamName: newest.LogStreamName, Limit: &lines,
	})).Events {
		text = append(text, *e.Message)
	}
	return strings.Join(text, "\n")
}
