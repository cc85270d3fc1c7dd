package probe

import (
	"context"
	"errors"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	aas "github.com/aws/aws-sdk-go-v2/service/applicationautoscaling"
	aastypes "github.com/aws/aws-sdk-go-v2/service/applicationautoscaling/types"
	cwtypes "github.com/aws/aws-sdk-go-v2/service/cloudwatch/types"
	"github.com/aws/aws-sdk-go-v2/service/sagemaker"
	"github.com/aws/aws-sdk-go-v2/service/sagemaker/types"
	"github.com/aws/aws-sdk-go-v2/service/sagemakerruntime"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/apierr"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/wait"
)

const (
	instanceCount = aastypes.ScalableDimensionSageMakerVariantDesiredInstanceCount
	// metricDelay is how long a metric may take to reach an alarm.
	metricDelay = 6 * time.Minute
)

func variantID(endpoint *string) *string {
	return new("endpoint/" + *endpoint + "/variant/" + mainVariant)
}

func (p *probe) register(ctx context.Context, endpoint *string, dimension aastypes.ScalableDimension, least int32) error {
	return errOf(p.scaling.RegisterScalableTarget(ctx, &aas.RegisterScalableTargetInput{
		ServiceNamespace: "sagemaker", ResourceId: variantID(endpoint), ScalableDimension: dimension, MinCapacity: &least,
		MaxCapacity: aws.Int32(2),
	}))
}

func (p *probe) deregister(ctx context.Context, endpoint *string) error {
	return errOf(p.scaling.DeregisterScalableTarget(ctx, &aas.DeregisterScalableTargetInput{
		ServiceNamespace: "sagemaker", ResourceId: variantID(endpoint), ScalableDimension: instanceCount,
	}))
}

// scaleOnAlarm registers an endpoint's variant, and has the alarm of the same name add an instance.
func (p *probe) scaleOnAlarm(ctx context.Context, name *string) error {
	if err := p.register(ctx, name, instanceCount, 1); err != nil {
		return err
	}
	in := &aas.PutScalingPolicyInput{
		ServiceNamespace: "sagemaker", ResourceId: variantID(name), ScalableDimension: instanceCount, PolicyName: name,
		PolicyType: aastypes.PolicyTypeStepScaling, StepScalingPolicyConfiguration: &aastypes.StepScalingPolicyConfiguration{
			AdjustmentType:  aastypes.AdjustmentTypeChangeInCapacity,
			StepAdjustments: []aastypes.StepAdjustment{{MetricIntervalLowerBound: aws.Float64(0), ScalingAdjustment: aws.Int32(1)}},
		},
	}
	return wait.Retry(ctx, wait.Visibility, wait.On(apierr.NotFound), func() error {
		policy, err := p.scaling.PutScalingPolicy(ctx, in)
		if err != nil {
			return err
		}
		return p.putHandAlarm(ctx, name, aws.ToString(policy.PolicyARN))
	})
}

// autoscaling scales an endpoint whose configuration is gone, and then moves it on.
func (p *probe) autoscaling(ctx context.Context) error {
	name, larger := p.name("scaling"), configInput(p.name("larger"), p.name("scaling"))
	larger.ProductionVariants[0].InstanceType = otherType
	if err := p.launch(ctx, configInput(name, name)); err != nil {
		return err
	}
	if err := errors.Join(p.createConfig(ctx, larger), p.scaleOnAlarm(ctx, name)); err != nil {
		return err
	}
	err := errOf(p.sageMaker.UpdateEndpoint(ctx, &sagemaker.UpdateEndpointInput{EndpointName: name,
		EndpointConfigName: larger.EndpointConfigName}))
	if err == nil {
		return errors.New("an autoscaled variant was given another instance type")
	}
	p.note(scalingBlockCode, Answer{Seen: true, Holds: apierr.Is(err, apierr.ScalingBlock), Why: apierr.Explain(err)})

	if err := errors.Join(p.deregister(ctx, name), p.scaleOnAlarm(ctx, name)); err != nil {
		return err
	}
	if err := p.scaleWithoutConfig(ctx, name); err != nil {
		return err
	}
	return p.moveOn(ctx, name)
}

func (p *probe) scaleWithoutConfig(ctx context.Context, name *string) error {
	err := errOf(p.sageMaker.DeleteEndpointConfig(ctx, &sagemaker.DeleteEndpointConfigInput{EndpointConfigName: name}))
	if err := errors.Join(err, p.setAlarm(ctx, name, cwtypes.StateValueAlarm)); err != nil {
		return err
	}
	started, err := within(ctx, 3*time.Minute, func() (bool, error) {
		read, err := p.describe(ctx, name)
		return err == nil && read.EndpointStatus != types.EndpointStatusInService, err
	})
	if err != nil {
		return err
	}
	if !started {
		const why = "the endpoint did not begin to scale, for either of these two reasons"
		p.note(newPolicyARNWorks, Answer{Why: why})
		p.note(scaleOutSurvives, Answer{Why: why})
		return nil
	}
	p.saw(newPolicyARNWorks, true)
	after, err := p.settle(ctx, name, nil)
	if err == nil {
		grown := aws.ToInt32(after.ProductionVariants[0].CurrentInstanceCount) > 1
		p.note(scaleOutSurvives, Answer{Seen: true, Holds: grown, Why: aws.ToString(after.FailureReason)})
	}
	return err
}

// moveOn updates the endpoint from a stand-in.
func (p *probe) moveOn(ctx context.Context, name *string) error {
	next := p.name("next")
	err := errors.Join(p.deregister(ctx, name), p.createConfig(ctx, configInput(name, name)), p.createConfig(ctx, configInput(next, name)))
	if err != nil {
		return err
	}
	update := &sagemaker.UpdateEndpointInput{EndpointName: name, EndpointConfigName: next}
	accepted, err := p.sawAcceptance(standInWorks, errOf(p.sageMaker.UpdateEndpoint(ctx, update)))
	if !accepted {
		return err
	}
	if _, err := p.finish(ctx, name); err != nil {
		return err
	}
	return p.drop(ctx, name)
}

// drop stops paying for an endpoint while other stories go on.
func (p *probe) drop(ctx context.Context, name *string) error {
	return errOf(p.sageMaker.DeleteEndpoint(ctx, &sagemaker.DeleteEndpointInput{EndpointName: name}))
}

func (p *probe) serverless(ctx context.Context) error {
	name := p.name("serverless")
	config := configInput(name, name)
	config.ProductionVariants = []types.ProductionVariant{{VariantName: new(mainVariant), ModelName: name,
		ServerlessConfig: &types.ProductionVariantServerlessConfig{
			MemorySizeInMB: aws.Int32(3072), MaxConcurrency: aws.Int32(2), ProvisionedConcurrency: aws.Int32(1),
		}}}
	if err := p.launch(ctx, config); err != nil {
		return err
	}
	_, err := p.sawRefusal(refusesZeroPC, p.register(ctx, name, aastypes.ScalableDimensionSageMakerVariantDesiredProvisionedConcurrency, 0))
	return errors.Join(err, p.drop(ctx, name))
}

// backlog queues a request for an asynchronous endpoint that has no instance. Nothing ever answers it.
func (p *probe) backlog(ctx context.Context) error {
	name := p.name("backlog")
	if err := p.launch(ctx, p.asyncInput(name, name)); err != nil {
		return err
	}
	none := []types.DesiredWeightAndCapacity{{VariantName: new(mainVariant), DesiredInstanceCount: aws.Int32(0)}}
	in := &sagemaker.UpdateEndpointWeightsAndCapacitiesInput{EndpointName: name, DesiredWeightsAndCapacities: none}
	if err := errOf(p.sageMaker.UpdateEndpointWeightsAndCapacities(ctx, in)); err != nil {
		return err
	}
	_, err := p.finish(ctx, name)
	alarm := alarmInput(name, "HasBacklogWithoutCapacity", map[string]*string{"EndpointName": name})
	request := &sagemakerruntime.InvokeEndpointAsyncInput{EndpointName: name, InputLocation: &p.Artifact}
	err = errors.Join(err, errOf(p.cloudWatch.PutMetricAlarm(ctx, alarm)))
	if err := errors.Join(err, errOf(sagemakerruntime.NewFromConfig(p.config).InvokeEndpointAsync(ctx, request))); err != nil {
		return err
	}
	woken, err := p.alarmGoesOff(ctx, name, metricDelay)
	if err == nil {
		p.saw(backlogWakes, woken)
	}
	return err
}
