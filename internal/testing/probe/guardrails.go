package probe

import (
	"context"
	"errors"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/cloudwatch"
	cwtypes "github.com/aws/aws-sdk-go-v2/service/cloudwatch/types"
	"github.com/aws/aws-sdk-go-v2/service/sagemaker"
	"github.com/aws/aws-sdk-go-v2/service/sagemakerruntime"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/catalog"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/guardrail"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/images"
)

// This file asks what a rollout's limits and its candidate can rely on.

// baking times two updates that differ only in their wait, and looks for the metrics of the second one's configuration.
func (p *probe) baking(ctx context.Context) error {
	const wait = 15 * time.Minute
	name, baked := p.name("baking"), p.name("baked")
	if err := p.launch(ctx, configInput(name, name)); err != nil {
		return err
	}
	// Whether the model can make sense of the request does not matter: it is counted either way.
	request := &sagemakerruntime.InvokeEndpointInput{EndpointName: name, ContentType: new("application/json"), Body: []byte("{}")}
	send := func() { _, _ = sagemakerruntime.NewFromConfig(p.config).InvokeEndpoint(ctx, request) }
	without, err := p.timeUpdate(ctx, configInput(p.name("unbaked"), name), name, 0, send)
	if err != nil {
		return err
	}
	with, err := p.timeUpdate(ctx, configInput(baked, name), name, wait, send)
	if err != nil {
		return err
	}
	p.note(allAtOnceNoWait, Answer{Seen: true, Holds: with-without < wait/2,
		Why: "it took " + with.String() + ", against " + without.String()})
	for q, metric := range map[*Question]string{noSeriesByConfig: "Invocation5XXErrors", noModelErrors: "InvocationModelErrors"} {
		found, err := p.hasSeries(ctx, metric, name, baked, send)
		if err != nil {
			return err
		}
		p.saw(q, !found)
	}
	return p.drop(ctx, name)
}

// timeUpdate moves all traffic to a new configuration at once, and has requests sent meanwhile.
func (p *probe) timeUpdate(
	ctx context.Context, config *sagemaker.CreateEndpointConfigInput, name *string, wait time.Duration, send func(),
) (time.Duration, error) {
	if err := p.createConfig(ctx, config); err != nil {
		return 0, err
	}
	start := time.Now()
	update := &sagemaker.UpdateEndpointInput{EndpointName: name, EndpointConfigName: config.EndpointConfigName,
		DeploymentConfig: baking(int32(wait.Seconds()))}
	if err := errOf(p.sageMaker.UpdateEndpoint(ctx, update)); err != nil {
		return 0, err
	}
	if _, err := p.awaitStart(ctx, name); err != nil {
		return 0, err
	}
	_, err := p.settle(ctx, name, func(*endpointRead) { send() })
	return time.Since(start).Round(time.Second), err
}

// hasSeries reports whether a metric comes to have data for one configuration, while requests are sent.
func (p *probe) hasSeries(ctx context.Context, metric string, endpoint, config *string, send func()) (bool, error) {
	in := &cloudwatch.GetMetricStatisticsInput{
		Namespace: new("AWS/SageMaker"), MetricName: &metric, Statistics: []cwtypes.Statistic{cwtypes.StatisticSampleCount},
		Period: aws.Int32(60), StartTime: new(time.Now().Add(-time.Hour)), EndTime: new(time.Now().Add(time.Hour)),
		Dimensions: []cwtypes.Dimension{
			{Name: new("EndpointName"), Value: endpoint}, {Name: new("VariantName"), Value: new(mainVariant)},
			{Name: new("EndpointConfigName"), Value: config},
		},
	}
	return within(ctx, metricDelay, func() (bool, error) {
		send()
		out, err := p.cloudWatch.GetMetricStatistics(ctx, in)
		return err == nil && len(out.Datapoints) > 0, err
	})
}

// abort sets an abort alarm off as the manual says, once the update that it watches has begun.
func (p *probe) abort(ctx context.Context) error {
	name, next := p.name("abort"), p.name("abort-next")
	putAlarm := func(isSetOff bool) error {
		alarm := guardrail.AbortAlarm(catalog.EndpointRef(*name), isSetOff)
		alarm.AlarmName = name // under the probe's prefix, so that it is swept
		return errOf(p.cloudWatch.PutMetricAlarm(ctx, &alarm))
	}
	if err := p.launch(ctx, configInput(name, name)); err != nil {
		return err
	}
	update := &sagemaker.UpdateEndpointInput{EndpointName: name, EndpointConfigName: next, DeploymentConfig: baking(600)}
	update.DeploymentConfig.AutoRollbackConfiguration = watchedBy(name)
	update.DeploymentConfig.BlueGreenUpdatePolicy.TerminationWaitInSeconds = aws.Int32(600)
	if err := errors.Join(p.createConfig(ctx, configInput(next, name)), putAlarm(false)); err != nil {
		return err
	}
	if err := errOf(p.sageMaker.UpdateEndpoint(ctx, update)); err != nil {
		return err
	}
	if err := errors.Join(errOf(p.awaitStart(ctx, name)), putAlarm(true)); err != nil {
		return err
	}
	after, err := p.settle(ctx, name, nil)
	if err != nil {
		return err
	}
	p.note(ignoresAbort, Answer{Seen: true, Holds: aws.ToString(after.EndpointConfigName) == *next, Why: aws.ToString(after.FailureReason)})
	return p.drop(ctx, name)
}

func (p *probe) asyncMetrics(ctx context.Context) error {
	name, next := p.name("queue"), p.name("queue-next")
	if err := p.launch(ctx, p.asyncInput(name, name)); err != nil {
		return err
	}
	request := &sagemakerruntime.InvokeEndpointAsyncInput{EndpointName: name, ContentType: new("application/json"), Body: []byte("{}")}
	send := func() { _, _ = sagemakerruntime.NewFromConfig(p.config).InvokeEndpointAsync(ctx, request) }
	if _, err := p.timeUpdate(ctx, p.asyncInput(next, name), name, 2*time.Minute, send); err != nil {
		return err
	}
	found, err := p.hasSeries(ctx, "ModelLatency", name, next, send)
	if err == nil {
		p.saw(asyncByConfig, found)
	}
	return errors.Join(err, p.drop(ctx, name))
}

// digests starts an image by its tag, and then by the digest that this has resolved to.
func (p *probe) digests(ctx context.Context) error {
	if !images.BuiltIn().IsAWS(p.Image) {
		return errors.New("it needs SAGEMAKER_ACC_IMAGE to be one of AWS's own images")
	}
	name, pinned := p.name("tagged"), p.modelInput(p.name("pinned"))
	if err := p.launch(ctx, configInput(name, name)); err != nil {
		return err
	}
	before, err := p.describe(ctx, name)
	if err != nil {
		return err
	}
	pinned.PrimaryContainer.Image = before.ProductionVariants[0].DeployedImages[0].ResolvedImage
	if err = errOf(p.sageMaker.CreateModel(ctx, pinned)); err == nil {
		_, err = p.timeUpdate(ctx, configInput(pinned.ModelName, pinned.ModelName), name, 0, func() {})
	}
	if err != nil {
		return errors.Join(second(p.sawRefusal(refusesOwnDigest, err)), p.drop(ctx, name))
	}
	after, err := p.describe(ctx, name)
	if err != nil {
		return err
	}
	wentBack := aws.ToString(after.EndpointConfigName) == *name
	p.note(refusesOwnDigest, Answer{Seen: true, Holds: wentBack, Why: aws.ToString(after.FailureReason)})
	return p.drop(ctx, name)
}
