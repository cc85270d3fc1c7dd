package soak

import (
	"context"
	"net/http"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	aas "github.com/aws/aws-sdk-go-v2/service/applicationautoscaling"
	aastypes "github.com/aws/aws-sdk-go-v2/service/applicationautoscaling/types"
	"github.com/aws/aws-sdk-go-v2/service/cloudwatch"
	"github.com/aws/aws-sdk-go-v2/service/sagemaker"
	"github.com/aws/aws-sdk-go-v2/service/sagemaker/types"
	"github.com/aws/aws-sdk-go-v2/service/sagemakerruntime"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/simulator"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/core"
)

const (
	// colleague is the access key of calls by hand, which meet no faults.
	colleague = "colleague"
	// stranger names a foreign model and configuration, just as a deployment names its children.
	stranger = "live0-0123456789abcdef"
	// borrower is a foreign endpoint on one of the stack's configurations.
	borrower = "borrower"
)

// hands are a colleague's clients.
type hands struct {
	sageMaker  *sagemaker.Client
	scaling    *aas.Client
	runtime    *sagemakerruntime.Client
	cloudWatch *cloudwatch.Client
}

func newHands(sim *simulator.Simulator) hands {
	config := aws.Config{
		Region: region, BaseEndpoint: aws.String(nowhere), HTTPClient: &http.Client{Transport: &wire{sim: sim}},
		Credentials: credentials.NewStaticCredentialsProvider(colleague, "dummy", ""),
	}
	return hands{sagemaker.NewFromConfig(config), aas.NewFromConfig(config), sagemakerruntime.NewFromConfig(config),
		cloudwatch.NewFromConfig(config)}
}

func call[In, Out, Option any](operation func(context.Context, *In, ...Option) (*Out, error), in *In) error {
	_, err := operation(context.Background(), in)
	return err
}

func (w *world) addStrangers() {
	w.addForeign(ref{modelKind, stranger})
	w.addForeign(ref{configKind, stranger})
}

// addForeign creates an object that is someone else's, and holds what no wish asks for.
func (w *world) addForeign(r ref) {
	w.foreign[r] = true
	switch r.kind {
	case modelKind:
		check(call(w.sageMaker.CreateModel, &sagemaker.CreateModelInput{
			ModelName: &r.name, ExecutionRoleArn: aws.String(role),
			PrimaryContainer: &types.ContainerDefinition{Image: aws.String("registry.example/other:v1")},
		}))
	case configKind:
		check(call(w.sageMaker.CreateEndpointConfig, &sagemaker.CreateEndpointConfigInput{
			EndpointConfigName: &r.name, ProductionVariants: []types.ProductionVariant{{
				VariantName: aws.String(mainVariant), ModelName: aws.String(stranger), InstanceType: small, InitialInstanceCount: aws.Int32(1),
			}},
		}))
	default:
		check(call(w.sageMaker.CreateEndpoint, &sagemaker.CreateEndpointInput{EndpointName: &r.name, EndpointConfigName: aws.String(stranger)}))
	}
}

// rest lets every transition end.
func (w *world) rest() { time.Sleep(time.Hour) }

func (h hands) deleteByHand(r ref) error {
	switch r.kind {
	case modelKind:
		return call(h.sageMaker.DeleteModel, &sagemaker.DeleteModelInput{ModelName: &r.name})
	case configKind:
		return call(h.sageMaker.DeleteEndpointConfig, &sagemaker.DeleteEndpointConfigInput{EndpointConfigName: &r.name})
	}
	return call(h.sageMaker.DeleteEndpoint, &sagemaker.DeleteEndpointInput{EndpointName: &r.name})
}

// discard deletes what a killed create has left.
func (w *world) discard(r ref) {
	w.logf("by hand: discard %s", r)
	delete(w.lost, r)
	w.rest()
	doomed := []ref{r}
	if w.Deployment {
		doomed = append(doomed, w.usedBy(r.name)...)
	}
	for _, r := range doomed {
		if w.exists(r) {
			check(w.deleteByHand(r))
		}
	}
	w.rest()
}

type meddling string

const (
	deleteModel       meddling = "delete the model"
	deleteConfig      meddling = "delete the configuration"
	deleteEndpoint    meddling = "delete the endpoint"
	repoint           meddling = "point the endpoint elsewhere"
	lendConfig        meddling = "point the endpoint at another workspace's configuration"
	reweigh           meddling = "change a weight"
	autoscale         meddling = "autoscale"
	borrow            meddling = "run another endpoint on the configuration"
	failEndpoint      meddling = "the endpoint fails"
	patchEndpoint     meddling = "AWS patches the endpoint"
	taint             meddling = "taint the endpoint"
	sameRival         meddling = "another workspace applies the same"
	otherRival        meddling = "another workspace applies another image"
	namesakeRival     meddling = "another workspace asks for the names of what serves"
	moveTag           meddling = "the image's tag is moved to bytes that fail"
	rollBackByAction  meddling = "roll back with the action"
	rollBackByCommand meddling = "roll back to the oldest kept configuration"
	abortByAction     meddling = "abort with the action"
	abortByCommand    meddling = "set the abort alarm off"
	loseHost          meddling = "the component's endpoint is deleted"
	failHost          meddling = "the component's endpoint fails"
)

func scalingID(endpoint string) string { return "endpoint/" + endpoint + "/variant/" + mainVariant }

// meddle makes a change behind Terraform's back, if the endpoint is in service and AWS accepts it.
func (w *world) meddle(m meddling) {
	defer func() { w.isCalm = w.isCalm && m == "" }()
	switch m {
	case rollBackByAction, rollBackByCommand, abortByAction, abortByCommand:
		w.meddleInIncident(m)
	case sameRival:
		w.compete(w.wish.image)
	case otherRival:
		w.compete(rivalImage)
	case namesakeRival:
		w.competeForNames()
	case moveTag:
		if w.SmokeTest && w.Guarded && !isBad(w.wish.image) { // only a candidate can keep them out
			w.logf("by hand: %s", m)
			w.movedTag = w.wish.image
			w.aws.MoveTag(w.movedTag, unanswering)
		}
	case loseHost, failHost:
		w.meddleWithSide(m)
	default:
		w.meddleWithMain(m)
	}
}

func (w *world) mendTag() {
	w.aws.MoveTag(w.movedTag, w.movedTag)
	w.movedTag = ""
}

func (w *world) meddleWithMain(m meddling) {
	name := w.endpointName()
	view, _ := w.aws.Endpoint(name)
	if view.Status != inService || m == "" {
		return
	}
	w.logf("by hand: %s", m)
	f := w.fleets[name]
	var refusal error
	switch m {
	case deleteModel, deleteConfig:
		if !w.foreign[ref{configKind, view.Config}] && !w.foreign[ref{modelKind, view.Variants[0].Model}] {
			refusal = w.deleteByHand(map[meddling]ref{deleteModel: {modelKind, view.Variants[0].Model}, deleteConfig: {configKind, view.Config}}[m])
		}
	case deleteEndpoint:
		refusal = w.deleteByHand(ref{endpointKind, name})
	case repoint, lendConfig:
		if w.Serverless { // there would be no way back from instances
			return
		}
		config := stranger
		if m == lendConfig {
			config = w.lend()
		}
		refusal = call(w.sageMaker.UpdateEndpoint, &sagemaker.UpdateEndpointInput{EndpointName: &name, EndpointConfigName: &config})
		f.count = 0
		w.rest()
	case reweigh:
		if w.Deployment { // A plain endpoint has no argument for it.
			refusal = call(w.sageMaker.UpdateEndpointWeightsAndCapacities, &sagemaker.UpdateEndpointWeightsAndCapacitiesInput{
				EndpointName:                &name,
				DesiredWeightsAndCapacities: []types.DesiredWeightAndCapacity{{VariantName: aws.String(mainVariant), DesiredWeight: aws.Float32(9)}},
			})
			w.rest()
		}
	case autoscale:
		w.autoscale(name, view)
	case borrow:
		w.foreign[ref{endpointKind, borrower}] = true
		refusal = call(w.sageMaker.CreateEndpoint,
			&sagemaker.CreateEndpointInput{EndpointName: aws.String(borrower), EndpointConfigName: &view.Config})
		w.rest()
	case failEndpoint:
		w.aws.SetStatus(name, "Failed", "The endpoint's KMS key was disabled.")
	case patchEndpoint:
		w.aws.SetStatus(name, "SystemUpdating", "")
	case taint:
		last := &w.state[len(w.state)-1]
		last.Current = &core.Object{Value: last.Current.Value, Private: last.Current.Private, Tainted: true}
	}
	if refusal != nil {
		w.logf("  refused: %v", refusal)
	}
	// A refresh can only be asked to notice a change that reads show.
	time.Sleep(staleFor)
	view, _ = w.aws.Endpoint(name)
	w.statuses[name] = view.Status
}

func (w *world) autoscale(name string, view simulator.EndpointView) {
	const dimension, namespace, count = aastypes.ScalableDimensionSageMakerVariantDesiredInstanceCount, aastypes.ServiceNamespaceSagemaker, 6
	f := w.fleets[name]
	if f.scaled || w.Serverless {
		return
	}
	check(call(w.scaling.RegisterScalableTarget, &aas.RegisterScalableTargetInput{
		ServiceNamespace: namespace, ResourceId: new(scalingID(name)), ScalableDimension: dimension, MinCapacity: aws.Int32(1),
		MaxCapacity: aws.Int32(10),
	}))
	check(call(w.scaling.PutScalingPolicy, &aas.PutScalingPolicyInput{
		ServiceNamespace: namespace, ResourceId: new(scalingID(name)), ScalableDimension: dimension,
		PolicyName: aws.String("load"), PolicyType: aastypes.PolicyTypeTargetTrackingScaling,
		TargetTrackingScalingPolicyConfiguration: &aastypes.TargetTrackingScalingPolicyConfiguration{
			TargetValue: aws.Float64(100),
			PredefinedMetricSpecification: &aastypes.PredefinedMetricSpecification{
				PredefinedMetricType: aastypes.MetricTypeSageMakerVariantInvocationsPerInstance},
		},
	}))
	w.aws.Scale(name, mainVariant, count)
	// An edit of the count that is yet to be applied wins over the autoscaler's.
	f.scaled = true
	if view.Variants[0].Count == w.variants(w.wish)[0].Count && w.wish == w.lastGood {
		f.count = count
	}
}
