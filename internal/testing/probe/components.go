package probe

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	cwtypes "github.com/aws/aws-sdk-go-v2/service/cloudwatch/types"
	"github.com/aws/aws-sdk-go-v2/service/cloudwatchlogs"
	"github.com/aws/aws-sdk-go-v2/service/sagemaker"
	"github.com/aws/aws-sdk-go-v2/service/sagemaker/types"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/apierr"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/catalog"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/wait"
)

// hostInput has room for two copies, and a third while they are replaced.
func (p *probe) hostInput(name *string) *sagemaker.CreateEndpointConfigInput {
	in := configInput(name, nil)
	in.ExecutionRoleArn, in.ProductionVariants[0].InstanceType = &p.Role, otherType
	return in
}

func specification(model *string, memory int32) *types.InferenceComponentSpecification {
	needs := &types.InferenceComponentComputeResourceRequirements{MinMemoryRequiredInMb: &memory, NumberOfCpuCoresRequired: aws.Float32(0.5)}
	return &types.InferenceComponentSpecification{ModelName: model, ComputeResourceRequirements: needs}
}

func (p *probe) createComponent(ctx context.Context, name, host *string, spec *types.InferenceComponentSpecification, copies int32) error {
	return errOf(p.sageMaker.CreateInferenceComponent(ctx, &sagemaker.CreateInferenceComponentInput{
		InferenceComponentName: name, EndpointName: host, VariantName: new(mainVariant), Specification: spec,
		RuntimeConfig: &types.InferenceComponentRuntimeConfig{CopyCount: &copies},
	}))
}

// settleComponent waits until a component is at rest, and has been changed since a time.
func (p *probe) settleComponent(ctx context.Context, name *string, since time.Time) (*catalog.Component, error) {
	var read *sagemaker.DescribeInferenceComponentOutput
	err := wait.Retry(ctx, wait.Visibility, wait.On(apierr.NotFound), func() error {
		return poll(ctx, func() (done bool, err error) {
			read, err = p.sageMaker.DescribeInferenceComponent(ctx, &sagemaker.DescribeInferenceComponentInput{InferenceComponentName: name})
			if err == nil && read.InferenceComponentStatus == types.InferenceComponentStatusFailed {
				err = fmt.Errorf("the component has failed: %s", aws.ToString(read.FailureReason))
			}
			return err == nil && read.InferenceComponentStatus == types.InferenceComponentStatusInService && read.LastModifiedTime.After(since), err
		})
	})
	return (*catalog.Component)(read), err
}

func (p *probe) components(ctx context.Context) error {
	name, weighted := p.name("components"), p.hostInput(p.name("weighted"))
	weighted.ProductionVariants[0].InitialVariantWeight = aws.Float32(1)
	if _, err := p.sawRefusal(refusesWeight, p.createConfig(ctx, weighted)); err != nil {
		return err
	}
	if err := p.launch(ctx, p.hostInput(name)); err != nil {
		return err
	}
	for _, step := range []func(context.Context, *string) error{p.rollComponentBack, p.askOfPools, p.askOfOddComponents} {
		if err := step(ctx, name); err != nil {
			return err
		}
	}
	_, err := p.sawRefusal(refusesHostDelete, wait.Retry(ctx, 0, wait.On(apierr.Busy), func() error { return p.drop(ctx, name) }))
	return err
}

func (p *probe) rollComponentBack(ctx context.Context, name *string) error {
	sent := catalog.ComponentSpecs{Specification: specification(name, 1024)}
	if err := errors.Join(p.createComponent(ctx, name, name, sent.Specification, 2), p.putHandAlarm(ctx, name)); err != nil {
		return err
	}
	before, err := p.settleComponent(ctx, name, time.Time{})
	if err != nil {
		return err
	}
	p.saw(componentIsEchoed, before.Specs().WithoutFills(sent).FlatFields().Hash() == sent.FlatFields().Hash())
	p.askOfStreams(ctx, name)

	batch := &types.InferenceComponentCapacitySize{Type: types.InferenceComponentCapacitySizeTypeCopyCount, Value: aws.Int32(1)}
	err = errOf(p.sageMaker.UpdateInferenceComponent(ctx, &sagemaker.UpdateInferenceComponentInput{
		InferenceComponentName: name, Specification: specification(name, 1536), DeploymentConfig: &types.InferenceComponentDeploymentConfig{
			RollingUpdatePolicy:       &types.InferenceComponentRollingUpdatePolicy{MaximumBatchSize: batch, WaitIntervalInSeconds: aws.Int32(300)},
			AutoRollbackConfiguration: watchedBy(name),
		},
	}))
	if err := errors.Join(err, p.setAlarm(ctx, name, cwtypes.StateValueAlarm)); err != nil {
		return err
	}
	after, err := p.settleComponent(ctx, name, *before.LastModifiedTime)
	if err != nil {
		return err
	}
	wentBack := after.Specs().FlatFields().Hash() == before.Specs().FlatFields().Hash()
	p.note(componentGoesBack, Answer{Seen: wentBack || after.FailureReason != nil, Holds: wentBack, Why: aws.ToString(after.FailureReason)})
	return nil
}

func (p *probe) askOfStreams(ctx context.Context, name *string) {
	in := &cloudwatchlogs.DescribeLogStreamsInput{LogGroupName: new("/aws/sagemaker/InferenceComponents/" + *name)}
	out, err := cloudwatchlogs.NewFromConfig(p.config).DescribeLogStreams(ctx, in)
	if err != nil || len(out.LogStreams) == 0 {
		p.note(componentStreamName, Answer{Why: "no stream could be read. " + apierr.Classify(err).Message})
		return
	}
	stream := aws.ToString(out.LogStreams[0].LogStreamName)
	p.note(componentStreamName, Answer{Seen: true, Holds: strings.HasPrefix(stream, mainVariant+"/"), Why: stream})
}

func (p *probe) askOfPools(ctx context.Context, name *string) error {
	pooled := p.hostInput(p.name("pooled"))
	v := &pooled.ProductionVariants[0]
	v.InstanceType, v.InstancePools = "", []types.InstancePool{
		{InstanceType: otherType, Priority: aws.Int32(1)}, {InstanceType: types.ProductionVariantInstanceTypeMlC5Xlarge, Priority: aws.Int32(2)},
	}
	if err := p.createConfig(ctx, pooled); err != nil {
		return err
	}
	update := &sagemaker.UpdateEndpointInput{EndpointName: name, EndpointConfigName: pooled.EndpointConfigName}
	refused, err := p.sawRefusal(refusesPools, errOf(p.sageMaker.UpdateEndpoint(ctx, update)))
	if err != nil || refused {
		return err
	}
	return errOf(p.finish(ctx, name))
}

// askOfOddComponents leaves what is accepted to the clean-up.
func (p *probe) askOfOddComponents(ctx context.Context, name *string) error {
	isolated := p.modelInput(p.name("isolated"))
	isolated.EnableNetworkIsolation = new(true)
	if err := errOf(p.sageMaker.CreateModel(ctx, isolated)); err != nil {
		return err
	}
	const terabyte = 1 << 20
	return errors.Join(
		second(p.sawRefusal(refusesNoCopies, p.createComponent(ctx, p.name("empty"), name, specification(name, 1024), 0))),
		second(p.sawRefusal(refusesIsolation, p.createComponent(ctx, isolated.ModelName, name, specification(isolated.ModelName, 1024), 1))),
		second(p.sawAcceptance(oversizedFailsLater, p.createComponent(ctx, p.name("oversized"), name, specification(name, terabyte), 1))),
	)
}

func second(_ bool, err error) error { return err }
