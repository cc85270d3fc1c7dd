package probe

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	cwtypes "github.com/aws/aws-sdk-go-v2/service/cloudwatch/types"
	"github.com/aws/aws-sdk-go-v2/service/sagemaker"
	"github.com/aws/aws-sdk-go-v2/service/sagemaker/types"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/apierr"
)

// updates takes one endpoint through a rollback, an update and its deletion.
func (p *probe) updates(ctx context.Context) error {
	name := p.name("updates")
	if err := p.launch(ctx, configInput(name, name)); err != nil {
		return err
	}
	for _, step := range []func(context.Context, *string) error{p.rollBack, p.rename, p.askOfQuota, p.deleteTwice} {
		if err := step(ctx, name); err != nil {
			return err
		}
	}
	return nil
}

// askOfQuota asks for more instances than any account may have, and reads how many the refusal has counted.
func (p *probe) askOfQuota(ctx context.Context, name *string) error {
	const impossible = 1_000_000
	in := configInput(p.name("impossible"), name)
	in.ProductionVariants[0].InitialInstanceCount = aws.Int32(impossible)
	err := p.createConfig(ctx, in)
	if err == nil {
		err = errOf(p.sageMaker.UpdateEndpoint(ctx, &sagemaker.UpdateEndpointInput{EndpointName: name,
			EndpointConfigName: in.EndpointConfigName}))
	}
	if err == nil {
		p.note(quotaIgnoresOld, Answer{Why: "the update was accepted: there is no quota"})
		return errOf(p.finish(ctx, name))
	}
	message := apierr.Classify(err).Message
	counted := func(n int) bool { return strings.Contains(message, fmt.Sprintf("request delta of %d ", n)) }
	p.note(quotaIgnoresOld, Answer{Seen: counted(impossible) || counted(impossible-1), Holds: counted(impossible - 1), Why: message})
	return nil
}

// rollBack has an alarm end an update.
func (p *probe) rollBack(ctx context.Context, name *string) error {
	update := &sagemaker.UpdateEndpointInput{EndpointName: name, EndpointConfigName: p.name("guarded"), DeploymentConfig: baking(600)}
	update.DeploymentConfig.AutoRollbackConfiguration = watchedBy(name)
	time.Sleep(2 * time.Second) // lists may not tell times apart that are closer
	before, err := p.describe(ctx, name)
	err = errors.Join(err, p.createConfig(ctx, configInput(update.EndpointConfigName, name)), p.putHandAlarm(ctx, name))
	if err := errors.Join(err, p.setAlarm(ctx, name, cwtypes.StateValueAlarm)); err != nil {
		return err
	}
	accepted, err := p.sawAcceptance(badAlarmRollsBack, errOf(p.sageMaker.UpdateEndpoint(ctx, update)))
	if err == nil && !accepted {
		err = errors.Join(p.setAlarm(ctx, name, cwtypes.StateValueOk), errOf(p.sageMaker.UpdateEndpoint(ctx, update)))
	}
	if err != nil {
		return err
	}
	if err := errors.Join(p.askInMidUpdate(ctx, before), p.setAlarm(ctx, name, cwtypes.StateValueAlarm)); err != nil {
		return err
	}
	rolledBack := false
	after, err := p.settle(ctx, name, func(read *endpointRead) {
		rolledBack = rolledBack || read.EndpointStatus == types.EndpointStatusRollingBack
	})
	if err != nil {
		return err
	}
	if aws.ToString(after.EndpointConfigName) != *name {
		return errors.New("the alarm did not roll the update back")
	}
	p.saw(rollingBackStatus, rolledBack)
	p.note(emptyReason, Answer{Seen: true, Holds: after.FailureReason == nil, Why: aws.ToString(after.FailureReason)})
	return nil
}

// askInMidUpdate is called as soon as an update has been accepted.
func (p *probe) askInMidUpdate(ctx context.Context, before *endpointRead) error {
	start := time.Now()
	in := &sagemaker.ListEndpointsInput{NameContains: before.EndpointName,
		LastModifiedTimeAfter: new(before.LastModifiedTime.Add(time.Second))}
	listed, err := within(ctx, 10*time.Second, func() (bool, error) {
		for pages := sagemaker.NewListEndpointsPaginator(p.sageMaker, in); pages.HasMorePages(); {
			page, err := pages.NextPage(ctx)
			if err != nil || len(page.Endpoints) > 0 {
				return err == nil, err
			}
		}
		return false, nil
	})
	if err != nil {
		return err
	}
	p.saw(listsShowUpdate, listed)
	read, err := p.awaitStart(ctx, before.EndpointName)
	if err != nil {
		return err
	}
	p.saw(readsShowUpdate, time.Since(start) <= 30*time.Second)
	p.saw(newNameEarly, aws.ToString(read.EndpointConfigName) != aws.ToString(before.EndpointConfigName))
	tags := &sagemaker.AddTagsInput{ResourceArn: read.EndpointArn, Tags: []types.Tag{{Key: new("probe"), Value: new("in mid-update")}}}
	_, err = p.sawAcceptance(tagsInMidUpdate, errOf(p.sageMaker.AddTags(ctx, tags)))
	return err
}

// rename updates the endpoint to a variant of another name, with no policy.
func (p *probe) rename(ctx context.Context, name *string) error {
	config := configInput(p.name("renamed"), name)
	config.ProductionVariants[0].VariantName = new("renamed")
	before, err := p.describe(ctx, name)
	if err := errors.Join(err, p.createConfig(ctx, config)); err != nil {
		return err
	}
	update := &sagemaker.UpdateEndpointInput{EndpointName: name, EndpointConfigName: config.EndpointConfigName,
		RetainAllVariantProperties: new(true)}
	refused, err := p.sawRefusal(refusesRetain, errOf(p.sageMaker.UpdateEndpoint(ctx, update)))
	if refused {
		update.RetainAllVariantProperties = nil
		err = errOf(p.sageMaker.UpdateEndpoint(ctx, update))
	}
	if err != nil {
		return err
	}
	during, err := p.awaitStart(ctx, name)
	if err != nil {
		return err
	}
	if before.FailureReason == nil {
		p.note(lateReasonReset, Answer{Why: "the rollback before it left no reason"})
	}
	p.saw(lateReasonReset, during.FailureReason != nil)
	after, err := p.settle(ctx, name, nil)
	if err == nil {
		p.saw(forgetsPolicy, after.LastDeploymentConfig == nil)
	}
	return err
}

func (p *probe) deleteTwice(ctx context.Context, name *string) error {
	in := &sagemaker.DeleteEndpointInput{EndpointName: name}
	if err := errOf(p.sageMaker.DeleteEndpoint(ctx, in)); err != nil {
		return err
	}
	err := errOf(p.sageMaker.DeleteEndpoint(ctx, in))
	if apierr.Missing(err, apierr.Endpoint) {
		return errors.New("the endpoint was gone at once")
	}
	_, err = p.sawRefusal(refusesSecondDrop, err)
	return err
}
