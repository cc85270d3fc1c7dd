package simulator_test

import (
	"errors"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/cloudwatchlogs"
	"github.com/aws/aws-sdk-go-v2/service/sagemaker"
	"github.com/aws/aws-sdk-go-v2/service/sagemaker/types"
	"github.com/aws/aws-sdk-go-v2/service/sagemakerruntime"
	runtimetypes "github.com/aws/aws-sdk-go-v2/service/sagemakerruntime/types"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/simulator"
)

const (
	busy        = "Cannot update in-progress endpoint"
	endpointLog = "/aws/sagemaker/Endpoints/e"
)

type invocation = sagemakerruntime.InvokeEndpointInput

func TestEndpointLife(t *testing.T) {
	underBoth(t, func(w *world, quirky bool) {
		w.generation("one", "repo:1")
		w.generation("two", "repo:2")
		release := w.Hold()
		w.ok(w.createEndpoint("e", "one"))
		got := must(w.describe())
		same(w, got.EndpointStatus, "Creating")
		same(w, got.ProductionVariants, nil)
		w.refused(w.createEndpoint("E", "one"), validation, "Cannot create already existing endpoint")
		w.refused(w.update("two"), validation, busy)
		w.refused(w.deleteEndpoint(), validation, busy)
		release()

		w.refused(w.update("one"), validation, "currently in use endpoint configuration")
		w.refused(w.update("three"), validation, "Could not find endpoint configuration")
		before := must(w.describe())
		release = w.Hold()
		w.ok(w.update("two"))
		got = must(w.describe())
		same(w, got.EndpointStatus, "Updating")
		same(w, *got.EndpointConfigName, either(quirky, "two", "one"))
		same(w, *got.PendingDeploymentSummary.EndpointConfigName, "two")
		same(w, *got.ProductionVariants[0].DeployedImages[0].SpecifiedImage, "repo:1")
		same(w, got.LastModifiedTime.After(*before.LastModifiedTime), true)
		w.contains(must(w.invoke(invocation{})), `"image":"repo:1"`)
		release()
		same(w, must(w.invoke(invocation{})),
			`{"endpoint":"e","image":"repo:2","input":"ping","model":"two","model_data_url":"","variant":"main"}`)
		same(w, must(w.describe()).PendingDeploymentSummary, nil)

		release = w.Hold()
		w.ok(w.deleteEndpoint())
		w.refusedIf(quirky, w.deleteEndpoint(), validation, busy)
		release()
		w.refused(errOf(w.describe()), validation, `Could not find endpoint "`)
		w.refused(errOf(w.invoke(invocation{})), "ValidationError", "Endpoint e of account 123456789012 not found.")
	})
}

func TestBrokenImageFailsCreate(t *testing.T) {
	w := start(t, simulator.Options{})
	w.generation("bad", "repo:broken")
	w.generation("two", "repo:2")
	w.ok(w.createEndpoint("e", "bad"))
	got := must(w.describe())
	same(w, got.EndpointStatus, "Failed")
	w.contains(*got.FailureReason, "variant main did not pass the ping health check")
	for _, part := range []string{"\nTOKEN=hunter2\n", "\x1b[", "ModuleNotFoundError"} {
		w.contains(w.tail(endpointLog, 10), part)
	}
	w.refused(w.update("two"), validation, "Cannot update failed endpoint")
	w.ok(w.deleteEndpoint())

	stream := must(w.logs.DescribeLogStreams(w.ctx, &cloudwatchlogs.DescribeLogStreamsInput{
		LogGroupName: new(endpointLog), LogStreamNamePrefix: new("main/i-"),
	})).LogStreams[0]
	in := &cloudwatchlogs.GetLogEventsInput{LogGroupName: new(endpointLog), LogStreamName: stream.LogStreamName, StartFromHead: new(true),
		Limit: new(int32(7))}
	lines := 0
	for {
		page := must(w.logs.GetLogEvents(w.ctx, in))
		lines += len(page.Events)
		if in.NextToken != nil && *in.NextToken == *page.NextForwardToken {
			break
		}
		in.NextToken = page.NextForwardToken
	}
	same(w, lines, 40)
	in.NextToken, in.StartTime = nil, new(*stream.LastEventTimestamp+1)
	same(w, len(must(w.logs.GetLogEvents(w.ctx, in)).Events), 0)
}

func TestContainerThatNeverStartsLeavesNoLog(t *testing.T) {
	w := start(t, simulator.Options{})
	w.ok(w.createModel("m", types.ContainerDefinition{Image: new("repo:1"), ModelDataUrl: new("s3://b/vanishing")}))
	w.ok(w.createConfig("c", variant("main", "m")))
	w.ok(w.createEndpoint("e", "c"))
	w.contains(w.view().FailureReason, "Failed to download model data(bucket: b, key: vanishing)")
	_, err := w.logs.DescribeLogStreams(w.ctx, &cloudwatchlogs.DescribeLogStreamsInput{LogGroupName: new(endpointLog)})
	w.refused(err, "ResourceNotFoundException", "log group")
}

func TestBrokenImageRollsBack(t *testing.T) {
	underBoth(t, func(w *world, quirky bool) {
		w.serving()
		w.generation("bad", "repo:broken")
		w.ok(w.update("bad"))
		got := must(w.describe())
		same(w, got.EndpointStatus, "InService")
		same(w, *got.EndpointConfigName, "one")
		same(w, got.FailureReason == nil, quirky)
		w.contains(w.tail(endpointLog, 1), "ModuleNotFoundError")

		w.ok(w.update("two"))
		same(w, w.view(), simulator.EndpointView{Status: "InService", Config: "two", Rollouts: 2, Variants: []simulator.VariantView{{
			Name: "main", Model: "two", Image: "repo:2", InstanceType: "ml.m5.large", Count: 1, Weight: 1,
			Environment: map[string]string{"TOKEN": "hunter2"},
		}}})
	})
}

func TestInjectedStatuses(t *testing.T) {
	w := start(t, simulator.Options{})
	w.serving()
	w.state.SetStatus("e", "SystemUpdating", "")
	release := w.Hold()
	w.refused(w.update("two"), validation, busy)
	release()
	w.state.FailNextUpdate("e", "UpdateRollbackFailed", "stuck")
	w.ok(w.update("two"))
	same(w, w.view().Status+" "+w.view().FailureReason, "UpdateRollbackFailed stuck")
	w.ok(w.update("two"))
	same(w, w.view().Status+" "+w.view().Config, "InService two")
}

func TestFleetIsASnapshot(t *testing.T) {
	underBoth(t, func(w *world, quirky bool) {
		w.serving()
		must(w.sm.DeleteEndpointConfig(w.ctx, &sagemaker.DeleteEndpointConfigInput{EndpointConfigName: new("one")}))
		must(w.sm.DeleteModel(w.ctx, &sagemaker.DeleteModelInput{ModelName: new("one")}))
		w.refused(w.update("two"), validation, `one".`)
		w.ok(w.resize(types.DesiredWeightAndCapacity{VariantName: new("main"), DesiredInstanceCount: new(int32(3))}))
		same(w, w.view().Variants[0].Count, either(quirky, 3, 1))
		same(w, w.view().FailureReason == "", quirky)

		w.generation("one", "repo:other")
		same(w, w.view().Variants[0].Image, "repo:1")
		w.ok(w.update("two"))
	})
}

func TestRetainedProperties(t *testing.T) {
	underBoth(t, func(w *world, quirky bool) {
		w.serving()
		retain := func(in *sagemaker.UpdateEndpointInput) { in.RetainAllVariantProperties = new(true) }
		exclude := func(in *sagemaker.UpdateEndpointInput) {
			in.ExcludeRetainedVariantProperties = []types.VariantProperty{{VariantPropertyType: "DesiredWeight"}}
		}
		want := func(count int, weight float64) {
			w.t.Helper()
			same(w, w.view().Variants[0].Count, count)
			same(w, w.view().Variants[0].Weight, weight)
		}
		w.state.Scale("e", "main", 6)
		w.ok(w.resize(types.DesiredWeightAndCapacity{VariantName: new("main"), DesiredWeight: new(float32(0.8))}))
		w.refused(w.update("two", exclude), validation, "needs RetainAllVariantProperties")
		w.ok(w.update("two", retain))
		want(6, 0.8)
		w.ok(w.update("one", retain, exclude))
		want(6, 1)
		w.ok(w.update("two"))
		want(1, 1)

		w.ok(w.createConfig("renamed", variant("other", "two")))
		w.refusedIf(quirky, w.update("renamed", retain), validation, "Cannot retain")
	})
}

func TestGuardrails(t *testing.T) {
	underBoth(t, func(w *world, quirky bool) {
		w.serving()
		canary := func(kind types.CapacitySizeType, value int32) func(*sagemaker.UpdateEndpointInput) {
			return func(in *sagemaker.UpdateEndpointInput) {
				in.DeploymentConfig = &types.DeploymentConfig{BlueGreenUpdatePolicy: &types.BlueGreenUpdatePolicy{
					TrafficRoutingConfiguration: &types.TrafficRoutingConfig{
						Type: "CANARY", WaitIntervalInSeconds: new(int32(600)), CanarySize: &types.CapacitySize{Type: kind, Value: &value},
					},
				}}
			}
		}
		tenth := canary("CAPACITY_PERCENT", 10)
		hurried := func(in *sagemaker.UpdateEndpointInput) {
			in.DeploymentConfig.BlueGreenUpdatePolicy.MaximumExecutionTimeoutInSeconds = new(int32(600))
		}
		w.ok(w.createConfig("renamed", variant("other", "two")))
		w.refused(w.update("two", canary("CAPACITY_PERCENT", 51)), validation, "CanarySize")
		w.refused(w.update("two", canary("INSTANCE_COUNT", 1)), validation, "at most 50%")
		w.refused(w.update("two", tenth, hurried), validation, "longer than")
		w.refused(w.update("renamed", tenth), validation, "same variant names")

		w.ok(w.update("two", tenth))
		same(w, *must(w.describe()).LastDeploymentConfig.BlueGreenUpdatePolicy.TerminationWaitInSeconds, 0)
		w.refused(w.update("renamed", func(in *sagemaker.UpdateEndpointInput) { in.RetainDeploymentConfig = new(true) }), validation,
			"same variant names")
		w.ok(w.update("renamed"))
		same(w, must(w.describe()).LastDeploymentConfig == nil, quirky)
	})
}

func TestServerless(t *testing.T) {
	w := start(t, simulator.Options{})
	w.generation("one", "repo:1")
	w.ok(w.createConfig("s", serverless("main", "one")))
	w.ok(w.createEndpoint("e", "s"))
	w.ok(w.resize(types.DesiredWeightAndCapacity{
		VariantName: new("main"), ServerlessUpdateConfig: &types.ProductionVariantServerlessUpdateConfig{MaxConcurrency: new(int32(9))},
	}))
	same(w, must(w.describe()).ProductionVariants[0].CurrentServerlessConfig,
		&types.ProductionVariantServerlessConfig{MemorySizeInMB: new(int32(2048)), MaxConcurrency: new(int32(9))})
	w.refused(w.update("one"), validation, "cannot become an instance-based one")
	w.ok(w.createConfig("renamed", variant("other", "one")))
	w.ok(w.update("renamed"))
	w.refused(w.update("s"), validation, "serverless")
}

func TestQuotaAndCapacity(t *testing.T) {
	underBoth(t, func(w *world, quirky bool) {
		w.state.SetQuota("ml.m5.large", 1)
		w.serving()
		const text = "is 1 Instances, with current utilization of 1 Instances and a request delta of 1 Instances"
		w.refused(w.createEndpoint("second", "one"), "ResourceLimitExceeded", text)
		w.refusedIf(!quirky, w.update("two"), "ResourceLimitExceeded", text)
		w.ok(w.deleteEndpoint())
		w.state.SetOutOfCapacity("ml.m5.large", true)
		w.ok(w.createEndpoint("e", "one"))
		w.contains(w.view().FailureReason, "InsufficientInstanceCapacity")
	})
}

func TestInvocation(t *testing.T) {
	w := start(t, simulator.Options{})
	w.model("good", "repo:1")
	w.model("mute", "repo:unanswering")
	w.ok(w.createModel("many", types.ContainerDefinition{Image: new("repo:1"), Mode: "MultiModel", ModelDataUrl: new("s3://b/models/")}))
	variants := []types.ProductionVariant{variant("mute", "mute"), variant("many", "many"), variant("a", "good"), variant("b", "good")}
	for i, weight := range []float32{0, 0, 3, 1} {
		variants[i].InitialVariantWeight = &weight
	}
	w.ok(w.createConfig("c", variants...))
	w.ok(w.createEndpoint("e", "c"))

	served := map[string]int{}
	for range 8 {
		served[*must(w.runtime.InvokeEndpoint(w.ctx, &invocation{EndpointName: new("e"), Body: []byte("x")})).InvokedProductionVariant]++
	}
	same(w, served, map[string]int{"a": 6, "b": 2})
	w.refused(errOf(w.invoke(invocation{TargetVariant: new("many")})), "ValidationError", "TargetModel")
	w.contains(must(w.invoke(invocation{TargetVariant: new("many"), TargetModel: new("x.tar.gz")})), "x.tar.gz")
	var failure *runtimetypes.ModelError
	same(w, errors.As(errOf(w.invoke(invocation{TargetVariant: new("mute")})), &failure), true)
	same(w, *failure.OriginalStatusCode, 500)
	w.contains(w.tail(endpointLog, 1), *failure.OriginalMessage)

	must(w.sm.CreateEndpointConfig(w.ctx, &sagemaker.CreateEndpointConfigInput{
		EndpointConfigName: new("async"), ProductionVariants: variants[2:3],
		AsyncInferenceConfig: &types.AsyncInferenceConfig{OutputConfig: &types.AsyncInferenceOutputConfig{S3OutputPath: new("s3://b/out")}},
	}))
	w.ok(w.update("async"))
	w.refused(errOf(w.invoke(invocation{})), "ValidationError", "inference type")
}
