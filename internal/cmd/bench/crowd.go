package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/sagemaker"
	"github.com/aws/aws-sdk-go-v2/service/sagemaker/types"
)

const olderEndpoints = 2000

// editInACrowd counts the calls of one model edit in an account that is full of other people's endpoints.
func editInACrowd(ctx context.Context, b bench, r *report) error {
	work := fmt.Sprintf("one model edit beside %d older endpoints", olderEndpoints)
	crowd, limit := func(s *site) error { return createOlderStacks(ctx, s) }, atMost(200, "calls")
	ours, err := b.rollout(ctx, b.ours, stacksOf(1), crowd)
	if err != nil {
		return fmt.Errorf("%s: %w", b.ours.name, err)
	}
	if b.awsMirror == "" {
		alone, err := b.rollout(ctx, b.ours, stacksOf(1), nil)
		if err == nil {
			r.count(work+", against one alone", apiCalls, ours, alone, limit)
		}
		return err
	}
	theirs, err := b.rollout(ctx, b.theirs, stacksOf(1), crowd)
	if err != nil {
		return fmt.Errorf("%s: %w", b.theirs.name, err)
	}
	r.compare(work, apiCalls, []sample{ours}, []sample{theirs}, limit)
	return nil
}

func createOlderStacks(ctx context.Context, s *site) error {
	client := sagemaker.NewFromConfig(aws.Config{
		Region: region, BaseEndpoint: &s.sim.URL, Credentials: credentials.NewStaticCredentialsProvider("others", "dummy", ""),
	})
	for i := range olderEndpoints {
		if err := createStack(ctx, client, fmt.Sprint("older-", i)); err != nil {
			return err
		}
	}
	return nil
}

func createStack(ctx context.Context, client *sagemaker.Client, name string) error {
	_, modelErr := client.CreateModel(ctx, &sagemaker.CreateModelInput{
		ModelName: &name, ExecutionRoleArn: new("arn:aws:iam::123456789012:role/sagemaker"),
		PrimaryContainer: &types.ContainerDefinition{Image: new("registry.example/other:v1")},
	})
	variant := types.ProductionVariant{VariantName: &name, ModelName: &name, InstanceType: "ml.m5.large", InitialInstanceCount: aws.Int32(1)}
	_, configErr := client.CreateEndpointConfig(ctx, &sagemaker.CreateEndpointConfigInput{
		EndpointConfigName: &name, ProductionVariants: []types.ProductionVariant{variant},
	})
	_, err := client.CreateEndpoint(ctx, &sagemaker.CreateEndpointInput{EndpointName: &name, EndpointConfigName: &name})
	return errors.Join(modelErr, configErr, err)
}
