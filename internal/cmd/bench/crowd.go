package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/sagemaker"
	"github.com/aws/aws-sdk-go-v2/service/sagemaker/types"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/simulator"
)

const olderEndpoints = 2000

// editInACrowd counts the calls of one model edit in an account that is full of other people's endpoints.
func editInACrowd(ctx context.Context, b bench, r *report) error {
	var samples [2][]sample
	for i, c := range []contender{b.ours, b.theirs} {
		m, err := b.crowdedEdit(ctx, c)
		if err != nil {
			return fmt.Errorf("%s: %w", c.name, err)
		}
		samples[i] = []sample{m}
	}
	r.compare(fmt.Sprintf("one model edit beside %d older endpoints", olderEndpoints), apiCalls, samples[0], samples[1], atMost(200, "calls"))
	return nil
}

func (b bench) crowdedEdit(ctx context.Context, c contender) (sample, error) {
	s, err := b.open(ctx, c, 1, simulator.Options{})
	if err != nil {
		return sample{}, err
	}
	defer s.close()
	client := sagemaker.NewFromConfig(aws.Config{
		Region: "us-east-1", BaseEndpoint: &s.sim.URL, Credentials: credentials.NewStaticCredentialsProvider("others", "dummy", ""),
	})
	for i := range olderEndpoints {
		if err := createStack(ctx, client, fmt.Sprint("older-", i)); err != nil {
			return sample{}, err
		}
	}
	// They must be older by AWS's clock, whose lists filter by the second.
	time.Sleep(time.Until(s.sim.Region("us-east-1").Now().Add(2 * time.Second)))
	if _, err := s.apply(ctx, "v1"); err != nil {
		return sample{}, err
	}
	return s.apply(ctx, "v2")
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
