package probe

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/cloudwatch"
	cwtypes "github.com/aws/aws-sdk-go-v2/service/cloudwatch/types"
	"github.com/aws/aws-sdk-go-v2/service/sagemaker"
	"github.com/aws/aws-sdk-go-v2/service/sagemaker/types"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/apierr"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/wait"
)

const (
	// smallType is the cheapest that can be autoscaled and runs most images.
	smallType   = types.ProductionVariantInstanceTypeMlM5Large
	otherType   = types.ProductionVariantInstanceTypeMlM5Xlarge
	mainVariant = "main"
)

func (p *probe) name(suffix string) *string { return new(p.prefix + suffix) }

func (p *probe) bucket() string {
	bucket, _, _ := strings.Cut(strings.TrimPrefix(p.Artifact, "s3://"), "/")
	return bucket
}

func (p *probe) modelInput(name *string) *sagemaker.CreateModelInput {
	return &sagemaker.CreateModelInput{
		ModelName: name, ExecutionRoleArn: &p.Role, PrimaryContainer: &types.ContainerDefinition{Image: &p.Image, ModelDataUrl: &p.Artifact},
	}
}

// configInput is a configuration with one small instance. model may be nil.
func configInput(name, model *string) *sagemaker.CreateEndpointConfigInput {
	return &sagemaker.CreateEndpointConfigInput{EndpointConfigName: name, ProductionVariants: []types.ProductionVariant{{
		VariantName: new(mainVariant), ModelName: model, InstanceType: smallType, InitialInstanceCount: aws.Int32(1),
	}}}
}

// createConfig returns once reads show the configuration.
func (p *probe) createConfig(ctx context.Context, in *sagemaker.CreateEndpointConfigInput) error {
	if err := errOf(p.sageMaker.CreateEndpointConfig(ctx, in)); err != nil {
		return err
	}
	return wait.Retry(ctx, wait.Visibility, wait.On(apierr.NotFound), func() error {
		return errOf(p.sageMaker.DescribeEndpointConfig(ctx, &sagemaker.DescribeEndpointConfigInput{EndpointConfigName: in.EndpointConfigName}))
	})
}

// launch brings an endpoint into service, with a model and a configuration of the same name.
func (p *probe) launch(ctx context.Context, config *sagemaker.CreateEndpointConfigInput) error {
	name := config.EndpointConfigName
	if err := errOf(p.sageMaker.CreateModel(ctx, p.modelInput(name))); err != nil {
		return err
	}
	if err := p.createConfig(ctx, config); err != nil {
		return err
	}
	in := &sagemaker.CreateEndpointInput{EndpointName: name, EndpointConfigName: name}
	if err := errOf(p.sageMaker.CreateEndpoint(ctx, in)); err != nil {
		return err
	}
	_, err := p.settle(ctx, name, nil)
	return err
}

type endpointRead = sagemaker.DescribeEndpointOutput

func (p *probe) describe(ctx context.Context, name *string) (read *endpointRead, err error) {
	err = wait.Retry(ctx, wait.Visibility, wait.On(apierr.NotFound), func() (err error) {
		read, err = p.sageMaker.DescribeEndpoint(ctx, &sagemaker.DescribeEndpointInput{EndpointName: name})
		return err
	})
	return read, err
}

// settle waits until an endpoint is in service. watch, if it is set, sees each read.
func (p *probe) settle(ctx context.Context, name *string, watch func(*endpointRead)) (read *endpointRead, _ error) {
	err := poll(ctx, func() (done bool, err error) {
		read, err = p.describe(ctx, name)
		if err != nil {
			return false, err
		}
		if watch != nil {
			watch(read)
		}
		if read.EndpointStatus == types.EndpointStatusFailed {
			return false, fmt.Errorf("the endpoint has failed: %s", aws.ToString(read.FailureReason))
		}
		return read.EndpointStatus == types.EndpointStatusInService, nil
	})
	return read, err
}

// awaitStart waits until reads show that an endpoint is changing.
func (p *probe) awaitStart(ctx context.Context, name *string) (read *endpointRead, _ error) {
	err := poll(ctx, func() (done bool, err error) {
		read, err = p.describe(ctx, name)
		return err == nil && read.EndpointStatus != types.EndpointStatusInService, err
	})
	return read, err
}

// finish waits out a change that has been accepted.
func (p *probe) finish(ctx context.Context, name *string) (*endpointRead, error) {
	if _, err := p.awaitStart(ctx, name); err != nil {
		return nil, err
	}
	return p.settle(ctx, name, nil)
}

// alarmInput is an alarm that goes off on any value above 0. Without data, it stays as it is set.
func alarmInput(name *string, metric string, dimensions map[string]*string) *cloudwatch.PutMetricAlarmInput {
	in := &cloudwatch.PutMetricAlarmInput{
		AlarmName: name, Namespace: new("AWS/SageMaker"), MetricName: &metric, Statistic: cwtypes.StatisticMaximum,
		Period: aws.Int32(60), EvaluationPeriods: aws.Int32(1), TreatMissingData: new("ignore"),
		ComparisonOperator: cwtypes.ComparisonOperatorGreaterThanThreshold, Threshold: aws.Float64(0),
	}
	for dimension, value := range dimensions {
		in.Dimensions = append(in.Dimensions, cwtypes.Dimension{Name: &dimension, Value: value})
	}
	return in
}

// putHandAlarm makes an alarm that no metric moves.
func (p *probe) putHandAlarm(ctx context.Context, name *string, actions ...string) error {
	in := alarmInput(name, "Probe", map[string]*string{"Probe": name})
	in.AlarmActions = actions
	return errOf(p.cloudWatch.PutMetricAlarm(ctx, in))
}

func (p *probe) setAlarm(ctx context.Context, name *string, state cwtypes.StateValue) error {
	// A step policy takes the size of its step from this.
	const evidence = `{"version":"1.0","statistic":"Maximum","period":60,"recentDatapoints":[1],"threshold":0}`
	in := &cloudwatch.SetAlarmStateInput{AlarmName: name, StateValue: state, StateReason: new("Probe"), StateReasonData: new(evidence)}
	return errOf(p.cloudWatch.SetAlarmState(ctx, in))
}

// alarmGoesOff reports whether an alarm does so in time.
func (p *probe) alarmGoesOff(ctx context.Context, name *string, limit time.Duration) (bool, error) {
	return within(ctx, limit, func() (bool, error) {
		in := &cloudwatch.DescribeAlarmsInput{AlarmNames: []string{*name}, StateValue: cwtypes.StateValueAlarm}
		out, err := p.cloudWatch.DescribeAlarms(ctx, in)
		return err == nil && len(out.MetricAlarms) > 0, err
	})
}

func watchedBy(alarm *string) *types.AutoRollbackConfig {
	return &types.AutoRollbackConfig{Alarms: []types.Alarm{{AlarmName: alarm}}}
}

// baking is a policy that moves all traffic at once, and then waits.
func baking(seconds int32) *types.DeploymentConfig {
	routing := &types.TrafficRoutingConfig{Type: types.TrafficRoutingConfigTypeAllAtOnce, WaitIntervalInSeconds: &seconds}
	return &types.DeploymentConfig{BlueGreenUpdatePolicy: &types.BlueGreenUpdatePolicy{TrafficRoutingConfiguration: routing}}
}
