package probe

import (
	"context"
	"errors"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/sagemaker"
	"github.com/aws/aws-sdk-go-v2/service/sagemaker/types"
	"github.com/aws/aws-sdk-go-v2/service/sagemakerruntime"
	"github.com/aws/aws-sdk-go-v2/service/sts"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/apierr"
)

// The stories in this file start no instance.

func (p *probe) definitions(ctx context.Context) error {
	model := p.name("Capitals")
	created, err := p.sageMaker.CreateModel(ctx, p.modelInput(model))
	if err != nil {
		return err
	}
	arn := aws.ToString(created.ModelArn)
	p.saw(lowerCaseARNs, !strings.HasSuffix(arn, *model))

	err = errOf(p.sageMaker.DescribeModel(ctx, &sagemaker.DescribeModelInput{ModelName: p.name("absent")}))
	if !apierr.Missing(err, apierr.Model) {
		return err
	}
	p.saw(namesInErrors, !strings.Contains(err.Error(), "arn:"))

	err = errOf(p.sageMaker.ListTags(ctx, &sagemaker.ListTagsInput{ResourceArn: new(arn + "-absent")}))
	if _, err := p.sawAcceptance(tagsOfMissing, err); err != nil {
		return err
	}
	if err := errors.Join(p.askOfVariants(ctx, model), p.askOfEmptyBlocks(ctx, model)); err != nil {
		return err
	}
	return p.askOfPages(ctx, model)
}

// askOfPages can only ever see a yes: AWS has empty pages where a filter passes over much.
func (p *probe) askOfPages(ctx context.Context, model *string) error {
	for pages := sagemaker.NewListModelsPaginator(p.sageMaker, &sagemaker.ListModelsInput{NameContains: model}); pages.HasMorePages(); {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return err
		}
		if len(page.Models) == 0 && page.NextToken != nil {
			p.saw(emptyPages, true)
		}
	}
	p.note(emptyPages, Answer{Why: "there was none, which proves nothing in an account with few models"})
	return nil
}

func (p *probe) describeNew(ctx context.Context, in *sagemaker.CreateEndpointConfigInput) (*sagemaker.DescribeEndpointConfigOutput, error) {
	if err := p.createConfig(ctx, in); err != nil {
		return nil, err
	}
	return p.sageMaker.DescribeEndpointConfig(ctx, &sagemaker.DescribeEndpointConfigInput{EndpointConfigName: in.EndpointConfigName})
}

func (p *probe) askOfVariants(ctx context.Context, model *string) error {
	in := configInput(p.name("pair"), model)
	second := in.ProductionVariants[0]
	second.VariantName = new("added") // it sorts first
	in.ProductionVariants = append(in.ProductionVariants, second)
	got, err := p.describeNew(ctx, in)
	if err != nil {
		return err
	}
	first := got.ProductionVariants[0]
	p.saw(reverseVariants, aws.ToString(first.VariantName) != mainVariant)
	p.saw(fillsValues, first.VolumeSizeInGB != nil || got.MetricsConfig != nil)
	return nil
}

func (p *probe) asyncInput(name, model *string) *sagemaker.CreateEndpointConfigInput {
	in := configInput(name, model)
	output := &types.AsyncInferenceOutputConfig{S3OutputPath: new("s3://" + p.bucket() + "/" + p.prefix + "output")}
	in.AsyncInferenceConfig = &types.AsyncInferenceConfig{OutputConfig: output}
	return in
}

func (p *probe) askOfEmptyBlocks(ctx context.Context, model *string) error {
	in := p.asyncInput(p.name("hollow"), model)
	in.AsyncInferenceConfig.ClientConfig = &types.AsyncInferenceClientConfig{}
	got, err := p.describeNew(ctx, in)
	if err == nil {
		p.saw(dropsEmptyBlocks, got.AsyncInferenceConfig.ClientConfig == nil)
	}
	return err
}

// denial invokes an endpoint that does not exist, and creates a model that does, in a session that may do neither.
func (p *probe) denial(ctx context.Context) error {
	if p.SecondRole == "" {
		return errors.New("it needs SAGEMAKER_ACC_SECOND_ROLE_ARN")
	}
	const policy = `{"Version":"2012-10-17","Statement":[{"Effect":"Allow","Action":"sts:GetCallerIdentity","Resource":"*"}]}`
	in := &sts.AssumeRoleInput{RoleArn: &p.SecondRole, RoleSessionName: p.name("denied"), Policy: new(policy)}
	session, err := sts.NewFromConfig(p.config).AssumeRole(ctx, in)
	if err != nil {
		return err
	}
	config, keys := p.config.Copy(), session.Credentials
	config.Credentials = credentials.NewStaticCredentialsProvider(*keys.AccessKeyId, *keys.SecretAccessKey, *keys.SessionToken)
	request := &sagemakerruntime.InvokeEndpointInput{EndpointName: p.name("absent"), Body: []byte("{}")}
	err = errOf(sagemakerruntime.NewFromConfig(config).InvokeEndpoint(ctx, request))
	if !apierr.Is(err, apierr.Denied, apierr.NotFound, apierr.Invalid) {
		return err
	}
	p.saw(denialComesFirst, apierr.Is(err, apierr.Denied))

	model := p.modelInput(p.name("taken"))
	if _, err := p.sageMaker.CreateModel(ctx, model); err != nil {
		return err
	}
	err = errOf(sagemaker.NewFromConfig(config).CreateModel(ctx, model))
	if !apierr.Is(err, apierr.Denied, apierr.AlreadyExists) {
		return err
	}
	p.saw(denialBeforeName, apierr.Is(err, apierr.Denied))
	return nil
}
