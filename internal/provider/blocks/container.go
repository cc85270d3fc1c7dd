package blocks

import (
	"regexp"

	"github.com/aws/aws-sdk-go-v2/service/sagemaker/types"
	"github.com/hashicorp/go-cty/cty"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/shape"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/tf"
)

// ModelRoleDoc describes the execution role of a model.
const ModelRoleDoc = "The role with which SageMaker pulls the image and the artifact, and runs the container."

var (
	environmentKey = regexp.MustCompile(`^[a-zA-Z_][a-zA-Z0-9_]*$`)
	// imageReference is [registry/]repository[:tag][@digest].
	imageReference = regexp.MustCompile(
		`^([a-zA-Z0-9.-]+(:\d+)?/)?[a-z0-9]+([._-]+[a-z0-9]+)*(/[a-z0-9]+([._-]+[a-z0-9]+)*)*(:\w[\w.-]{0,127})?(@sha256:[0-9a-f]{64})?$`)
)

const (
	mostVariables, longestVariable = 100, 1024
	environmentBudget              = 32 << 10 // bytes, over all containers of a model
	keyRule                        = "keys are letters, digits and underscores, with no digit first"
)

// ImageField declares a container's image.
func ImageField(doc string) shape.Field {
	return shape.String("image", doc).MaxLength(255).
		Matching(imageReference, "an image reference, `registry/repository:tag` or `registry/repository@sha256:digest`, with no `https://`")
}

func publishFrequencyField() shape.Field {
	return shape.Int("metric_publish_frequency_in_seconds", "How often metrics go to CloudWatch; AWS's default is 60.").
		Among(10, 30, 60, 120, 180, 240, 300)
}

// ContainerMetricsField declares where a container offers its metrics.
func ContainerMetricsField(more ...shape.Field) shape.Field {
	return shape.Block("container_metrics_config", "Where the container offers Prometheus metrics.",
		append(more, MetricsEndpointField("metrics_endpoints", "A path to scrape."))...)
}

// MetricsEndpointField declares one such place.
func MetricsEndpointField(name, doc string) shape.Field {
	return shape.Blocks(name, doc,
		shape.String("metrics_endpoint_path", "The path, such as `/metrics`.").Required().MaxLength(256),
		publishFrequencyField().Filled(),
	)
}

func s3DataSourceField() shape.Field {
	return shape.Blocks("s3_data_source", "The data's place in S3.",
		shape.S3URI("s3_uri", "The object, or the prefix.").Required(),
		shape.Enum[types.S3ModelDataType]("s3_data_type", "Whether `s3_uri` is one object or a prefix.").Required(),
		shape.Enum[types.ModelCompressionType]("compression_type", "Whether the data is a gzipped archive.").Required(),
		shape.String("etag", "The ETag that the object must have.").Filled(),
		shape.S3URI("manifest_s3_uri", "A manifest that lists the files."),
		shape.String("manifest_etag", "The ETag that the manifest must have.").Filled(),
		shape.Block("model_access_config", "Access to a gated model.",
			shape.Bool("accept_eula", "Whether you accept the model's licence.").Required(),
		),
		shape.Block("hub_access_config", "Access to a model in a private hub.",
			shape.String("hub_content_arn", "The hub's reference to the model.").Required().ARN(),
		),
	).Required().Single()
}

// ContainerFields are those of one container of a model.
func ContainerFields() shape.Fields {
	return append(EnvironmentFields(),
		ImageField("The inference image."),
		shape.S3URI("model_data_url", "The model's `.tar.gz` archive or, in `MultiModel` mode, the prefix of many."),
		shape.String("model_package_name", "A model package, by name or ARN, that supplies the image and the artifact.").MaxLength(176),
		tf.NameField("inference_specification_name", "Which of the model package's inference specifications to use."),
		tf.NameField("container_hostname", "The container's name in a pipeline, and in logs and metrics.").Filled(),
		shape.Enum[types.ContainerMode]("mode", "Whether the container serves one model or loads many on demand.").
			Default(cty.StringVal("SingleModel")),
		shape.Block("multi_model_config", "Settings for `MultiModel` mode.",
			shape.Enum[types.ModelCacheSetting]("model_cache_setting", "Whether loaded models stay in memory.").Filled(),
		),
		shape.Block("model_data_source", "The model's data, in place of `model_data_url`; it may be uncompressed.", s3DataSourceField()).Filled(),
		shape.Blocks("additional_model_data_source", "More data, mounted under `/opt/ml/additional-model-data-sources`.",
			shape.String("channel_name", "The folder that it is mounted as.").Required().MaxLength(64),
			s3DataSourceField(),
		).KeyedBy("channel_name").Filled(),
		shape.Block("image_config", "Where the image is pulled from.",
			shape.Enum[types.RepositoryAccessMode]("repository_access_mode", "`Platform` for ECR, `Vpc` for a private registry.").Required(),
			shape.Block("repository_auth_config", "How to sign in to a private registry.",
				shape.String("repository_credentials_provider_arn", "A Lambda function that returns the credentials.").Required().ARN(),
			),
		),
		ContainerMetricsField(),
	)
}

// PipelineFields declare a model of several containers.
func PipelineFields() shape.Fields {
	return shape.Fields{
		shape.Blocks("container", "The containers of a pipeline or a multi-container model, in order; at most 15.", ContainerFields()...),
		shape.Block("inference_execution_config", "How several containers are called.",
			shape.Enum[types.InferenceExecutionMode]("mode", "`Serial` passes each request through all of them; `Direct` lets the caller pick one.").
				Required(),
		).Filled(),
	}
}

// AccessFields say what containers may reach.
func AccessFields(roleDoc string) shape.Fields {
	return shape.Fields{
		shape.String("execution_role_arn", roleDoc).ARN(),
		shape.Bool("enable_network_isolation", "Cut the containers off from the network."),
		shape.Block("vpc_config", "The VPC that the containers run in.",
			shape.Set("security_group_ids", "Their security groups.").Required().Items(1, 5),
			shape.Set("subnets", "Their subnets.").Required().Items(1, 16),
		),
	}
}

// ContainerRules checks the containers of one model.
func ContainerRules(r *shape.Report, containers []shape.Value) {
	const mostContainers, mostSources = 15, 5
	size := 0
	for i, c := range containers {
		if i == mostContainers {
			r.Fail(c, "is one too many: a model has at most %d containers", mostContainers)
		}
		if sources := c.Get("additional_model_data_source"); len(sources.Items()) > mostSources {
			r.Fail(sources, "appears %d times, and at most %d are allowed", len(sources.Items()), mostSources)
		}
		// AWS itself returns both for one archive, so generated configuration has both.
		url, source := c.Get("model_data_url"), c.Get("model_data_source")
		if uri := source.Get("s3_data_source").Get("s3_uri"); !uri.IsUnknown() && uri.Str() != url.Str() {
			r.Exclusive(url, source)
		}
		before := size
		for key, value := range SecretRules(r, c) {
			size += len(key) + len(value)
		}
		if before <= environmentBudget && size > environmentBudget {
			r.Fail(c.Get("environment"), "brings the model's environment to %d bytes, and at most %d are allowed over all its containers", size,
				environmentBudget)
		}
	}
}
