// Package lookup defines the data sources.
package lookup

import (
	"context"
	"net/url"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sagemakerruntime"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/apierr"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/catalog"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/provider/blocks"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/provider/endpointconfig"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/provider/hosting"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/provider/model"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/shape"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/tf"
)

// Model returns the data source of a model.
func Model() *tf.DataSource {
	return &tf.DataSource{
		Name:   "model",
		Doc:    "Looks up a model. Its attributes are the arguments of the `sagemaker_model` resource.",
		Fields: func() shape.Fields { return tf.LookupFields("model", model.Fields()) },
		Read:   func(ctx context.Context, op *tf.Operation) error { return readSpec(ctx, op, catalog.ModelRef) },
	}
}

// EndpointConfiguration returns the data source of an endpoint configuration.
func EndpointConfiguration() *tf.DataSource {
	return &tf.DataSource{
		Name:   "endpoint_configuration",
		Doc:    "Looks up an endpoint configuration. Its attributes are the arguments of the `sagemaker_endpoint_configuration` resource.",
		Fields: func() shape.Fields { return tf.LookupFields("configuration", endpointconfig.Fields()) },
		Read:   func(ctx context.Context, op *tf.Operation) error { return readSpec(ctx, op, catalog.ConfigRef) },
	}
}

func readSpec(ctx context.Context, op *tf.Operation, refer func(string) catalog.Ref) error {
	ref := refer(op.Config.Get("name").Str())
	spec, err := hosting.CatalogOf(op.Region).Spec(ctx, ref, catalog.ThisRun)
	if err != nil {
		return op.NoMatch(err, ref.Kind, "name")
	}
	if spec.Model != nil {
		op.Flatten(spec.Model)
		op.State = blocks.WithoutSecrets(op.Fields, op.State)
	} else {
		op.Flatten(spec.Config)
	}
	return op.Found(ctx, spec.ARN)
}

// Endpoint returns the data source of an endpoint.
func Endpoint() *tf.DataSource {
	return &tf.DataSource{
		Name: "endpoint",
		Doc:  "Looks up an endpoint: its status, what it runs, and where to call it.",
		Fields: func() shape.Fields {
			return tf.LookupFields("endpoint", append(blocks.LiveFields(),
				shape.String("endpoint_config_name", "The configuration that it runs."),
				shape.String("invocation_url", "The URL that takes signed `InvokeEndpoint` requests."),
			))
		},
		Read: readEndpointData,
	}
}

func readEndpointData(ctx context.Context, op *tf.Operation) error {
	e, err := hosting.CatalogOf(op.Region).Describe(ctx, catalog.EndpointRef(op.Config.Get("name").Str()))
	if err != nil {
		return op.NoMatch(err, apierr.Endpoint, "name")
	}
	hosting.SetLive(op, e)
	if err := hosting.SetReasonOfOthers(ctx, op, e); err != nil {
		return err
	}
	op.SetString("endpoint_config_name", e.Config)

	options := op.AWS.Runtime().Options()
	service, err := options.EndpointResolverV2.ResolveEndpoint(ctx, sagemakerruntime.EndpointParameters{
		Region: &options.Region, Endpoint: options.BaseEndpoint,
		UseFIPS:      new(options.EndpointOptions.UseFIPSEndpoint == aws.FIPSEndpointStateEnabled),
		UseDualStack: new(options.EndpointOptions.UseDualStackEndpoint == aws.DualStackEndpointStateEnabled),
	})
	if err != nil {
		return err
	}
	address, err := url.JoinPath(service.URI.String(), "endpoints", e.Ref.Name, "invocations")
	if err != nil {
		return err
	}
	op.SetString("invocation_url", address)
	return op.Found(ctx, e.ARN)
}
