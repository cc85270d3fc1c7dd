package studio

import (
	"regexp"

	"github.com/aws/aws-sdk-go-v2/service/sagemaker/types"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/shape"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/tf"
)

var repositoryPattern = regexp.MustCompile(`^https://[^/\s]+(/\S*)?$`)

func resourceSpecField() shape.Field {
	return shape.Block("default_resource_spec", "The instance and the image that the app starts with.",
		shape.Enum[types.AppInstanceType]("instance_type", "The instance type. A Jupyter Server app takes only `system`."),
		shape.String("lifecycle_config_arn", "The lifecycle configuration that runs at the start.").ARN(),
		shape.String("sagemaker_image_arn", "The SageMaker image.").ARN(),
		shape.String("sagemaker_image_version_alias", "The image's version, by alias.").MaxLength(128),
		shape.String("sagemaker_image_version_arn", "The image's version. While it is set, it overrides `sagemaker_image_arn`.").ARN(),
		shape.String("training_plan_arn", "The training plan whose reserved capacity the app uses.").ARN(),
	)
}

func lifecycleConfigsField() shape.Field {
	return shape.Set("lifecycle_config_arns", "The lifecycle configurations that users may choose from.").ARN()
}

func builtInLifecycleField() shape.Field {
	return shape.String("built_in_lifecycle_config_arn", "A lifecycle configuration that runs before the default one.").ARN()
}

func customImagesField() shape.Field {
	return shape.Blocks("custom_image", "Images of your own that users may choose.",
		tf.NameField("app_image_config_name", "The app image configuration.").Required(),
		shape.String("image_name", "The SageMaker image.").Required().MaxLength(tf.LongestName),
		shape.Int("image_version_number", "The image's version; by default, the latest.").AtLeast(0),
	).Items(0, 200)
}

func codeRepositoriesField() shape.Field {
	return shape.BlockSet("code_repository", "Git repositories that are offered for cloning.",
		shape.String("repository_url", "The repository.").Required().MaxLength(1024).Matching(repositoryPattern, "an https:// URL"),
	).Items(0, 10).API("CodeRepositories")
}

func idleShutdownField() shape.Field {
	minutes := func(name, doc string) shape.Field { return shape.Int(name, doc).Between(60, 525600) }
	return shape.Block("app_lifecycle_management", "When apps are shut down.",
		shape.Block("idle_settings", "The shutdown of idle apps.",
			shape.Enum[types.LifecycleManagement]("lifecycle_management", "Whether idle apps are shut down."),
			minutes("idle_timeout_in_minutes", "How long an app may be idle."),
			minutes("min_idle_timeout_in_minutes", "The shortest timeout that a user may choose."),
			minutes("max_idle_timeout_in_minutes", "The longest timeout that a user may choose."),
		),
	)
}

func featureStatusField(name string) shape.Field {
	return shape.Enum[types.FeatureStatus](name, "Whether it is on.")
}

func canvasField() shape.Field {
	return shape.Block("canvas_app_settings", "Settings of Canvas.",
		shape.Block("direct_deploy_settings", "Deploying models from Canvas.", featureStatusField("status")),
		shape.Block("emr_serverless_settings", "Running jobs on EMR Serverless.", featureStatusField("status"),
			shape.String("execution_role_arn", "The role of those jobs.").ARN(),
		),
		shape.Block("generative_ai_settings", "Using foundation models.",
			shape.String("amazon_bedrock_role_arn", "The role with which Bedrock fine-tunes them.").ARN(),
		),
		shape.Blocks("identity_provider_oauth_settings", "OAuth connections to data sources.", featureStatusField("status"),
			shape.Enum[types.DataSourceName]("data_source_name", "The data source."),
			shape.String("secret_arn", "The Secrets Manager secret with the client's credentials.").Required().ARN(),
		).Items(0, 20),
		shape.Block("kendra_settings", "Querying documents with Kendra.", featureStatusField("status")),
		shape.Block("model_register_settings", "Registering models in the model registry.", featureStatusField("status"),
			shape.String("cross_account_model_register_role_arn", "The role for a registry in another account.").ARN(),
		),
		shape.Block("time_series_forecasting_settings", "Forecasting time series.", featureStatusField("status"),
			shape.String("amazon_forecast_role_arn", "The role that Canvas passes to Forecast.").ARN(),
		),
		shape.Block("workspace_settings", "Where Canvas keeps its artifacts.",
			shape.S3URI("s3_artifact_path", "The location."),
			shape.String("s3_kms_key_id", "The KMS key that encrypts them.").MaxLength(2048),
		),
	)
}

func appSettingsFields() shape.Fields {
	return shape.Fields{
		canvasField(),
		shape.Block("code_editor_app_settings", "Settings of Code Editor.",
			idleShutdownField(), builtInLifecycleField(), customImagesField(), resourceSpecField(), lifecycleConfigsField()),
		shape.Block("jupyter_lab_app_settings", "Settings of JupyterLab.",
			idleShutdownField(), builtInLifecycleField(), codeRepositoriesField(), customImagesField(), resourceSpecField(), lifecycleConfigsField(),
			shape.Block("emr_settings", "Access to EMR clusters.",
				shape.Set("assumable_role_arns", "Roles for clusters in other accounts.").Items(0, 5).ARN(),
				shape.Set("execution_role_arns", "Runtime roles of the clusters' jobs.").Items(0, 5).ARN(),
			),
		),
		shape.Block("jupyter_server_app_settings", "Settings of Studio Classic's Jupyter Server.",
			codeRepositoriesField(), resourceSpecField(), lifecycleConfigsField()),
		shape.Block("kernel_gateway_app_settings", "Settings of Studio Classic's kernels.",
			customImagesField(), resourceSpecField(), lifecycleConfigsField()),
		shape.Block("r_session_app_settings", "Settings of R sessions.", customImagesField(), resourceSpecField()),
		shape.Block("r_studio_server_pro_app_settings", "Access to RStudio.",
			shape.Enum[types.RStudioServerProAccessStatus]("access_status", "Whether users have it."),
			shape.Enum[types.RStudioServerProUserGroup]("user_group", "Their rights in it.").
				Default(shape.EnumVal(types.RStudioServerProUserGroupUser)),
		),
		shape.Block("tensor_board_app_settings", "Settings of TensorBoard.", resourceSpecField()),
	}
}
