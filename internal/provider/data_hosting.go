package provider

import (
	"context"
	"net/url"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sagemakerruntime"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/apierr"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/hosting"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/shape"
)

func modelData() *dataSource {
	return &dataSource{
		name:   "model",
		doc:    "Looks up a model. Its attributes are the arguments of the `sagemaker_model` resource.",
		fields: func() shape.Fields { return lookupFields("model", modelFields()) },
		read:   func(ctx context.Context, op *operation) error { return readSpec(ctx, op, hosting.ModelRef) },
	}
}

func endpointConfigurationData() *dataSource {
	return &dataSource{
		name:   "endpoint_configuration",
		doc:    "Looks up an endpoint configuration. Its attributes are the arguments of the `sagemaker_endpoint_configuration` resource.",
		fields: func() shape.Fields { return lookupFields("configuration", endpointConfigurationFields()) },
		read:   func(ctx context.Context, op *operation) error { return readSpec(ctx, op, hosting.ConfigRef) },
	}
}

func readSpec(ctx context.Context, op *operation, refer func(string) hosting.Ref) error {
	ref := refer(op.config.Get("name").Str())
	spec, err := op.hosting.Spec(ctx, ref)
	if err != nil {
		return op.noMatch(err, ref.Kind, "name")
	}
	if spec.Model != nil {
		op.flatten(spec.Model)
	} else {
		op.flatten(spec.Config)
	}
	return op.found(ctx, spec.ARN)
}

func endpointData() *dataSource {
	return &dataSource{
		name: "endpoint",
		doc:  "Looks up an endpoint: its status, what it runs, and where to call it.",
		fields: func() shape.Fields {
			return lookupFields("endpoint", append(liveFields(),
				shape.String("endpoint_config_name", "The configuration that it runs."),
				shape.String("invocation_url", "The URL that takes signed `InvokeEndpoint` requests."),
			))
		},
		read: readEndpointData,
	}
}

func readEndpointData(ctx context.Context, op *operation) error {
	e, err := op.hosting.DescribeEndpoint(ctx, op.config.Get("name").Str())
	if err != nil {
		return op.noMatch(err, apierr.Endpoint, "name")
	}
	op.setLive(e)
	op.setString("endpoint_config_name", aws.ToString(e.EndpointConfigName))

	options := op.aws.Runtime().Options()
	service, err := options.EndpointResolverV2.ResolveEndpoint(ctx, sagemakerruntime.EndpointParameters{
		Region: &options.Region, Endpoint: options.BaseEndpoint,
		UseFIPS:      new(options.EndpointOptions.UseFIPSEndpoint == aws.FIPSEndpointStateEnabled),
		UseDualStack: new(options.EndpointOptions.UseDualStackEndpoint == aws.DualStackEndpointStateEnabled),
	})
	if err != nil {
		return err
	}
	address, err := url.JoinPath(service.URI.String(), "endpoints", aws.ToString(e.EndpointName), "invocations")
	if err != nil {
		return err
	}
	op.setString("invocation_url", address)
	return op.found(ctx, aws.ToString(e.EndpointArn))
}
