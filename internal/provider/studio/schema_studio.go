package studio

import (
	"regexp"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/sagemaker/types"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/shape"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/studio/settings"
)

var (
	domainIDPattern     = regexp.MustCompile(`^d-(-*[a-z0-9]){1,61}$`)
	fileSystemPattern   = regexp.MustCompile(`^fs-[0-9a-f]{8,18}$`)
	absolutePathPattern = regexp.MustCompile(`^/\S*$`)
	studioAccountID     = regexp.MustCompile(`^[0-9]{12}$`)
)

func fileSystemsField() shape.Field {
	mount := func(name, doc string) shape.Field {
		return shape.Block(name, doc,
			shape.String("file_system_id", "The file system.").Required().Matching(fileSystemPattern, "an ID such as fs-0123456789abcdef0"),
			shape.String("file_system_path", "The directory that users see, with all below it.").MaxLength(256).
				Matching(absolutePathPattern, "a path that starts with / and has no spaces"),
		)
	}
	return shape.Blocks("custom_file_system_config",
		"File systems that JupyterLab and Code Editor spaces can attach: up to 10 blocks, each with exactly one block inside.",
		mount("efs_file_system_config",
			"An EFS volume, such as the home volume of an earlier domain. It needs a mount target in each of the domain's subnets.").Single(),
		mount("fsx_lustre_file_system_config", "An FSx for Lustre file system."),
		shape.Block("s3_file_system_config", "An S3 location.",
			shape.S3URI("s3_uri", "The location.").Required(),
			shape.String("mount_path", "Where it is mounted.").MaxLength(1024),
		),
	).Union(
		types.CustomFileSystemConfigMemberEFSFileSystemConfig{},
		types.CustomFileSystemConfigMemberFSxLustreFileSystemConfig{},
		types.CustomFileSystemConfigMemberS3FileSystemConfig{},
	)
}

// userSettingsFields are a profile's settings.Settings, and a domain's defaults for them.
func userSettingsFields() shape.Fields {
	return slices.Concat(appSettingsFields(), shape.Fields{
		shape.String("execution_role", "The role that apps run with.").ARN(),
		shape.Set("security_groups", "The security groups of apps. A profile's add to the domain's. "+
			"With `VpcOnly`, SageMaker takes one place for its own.").Items(0, 5),
		shape.Enum[types.AutoMountHomeEFS]("auto_mount_home_efs",
			"Whether private spaces mount the home directory. `DefaultAsDomain` is for profiles only.").Filled(),
		shape.Enum[types.StudioWebPortal]("studio_web_portal", "Whether users get Studio, or only Studio Classic.").Filled(),
		shape.String("default_landing_uri",
			"Where users land, such as `studio::` or `app:JupyterServer:`. Left out, it follows `studio_web_portal`.").MaxLength(1023).Filled(),
		fileSystemsField(),
		shape.Block("custom_posix_user_config", "The identity with which users reach custom file systems.",
			shape.Int("uid", "The POSIX user.").Required().Between(10000, 4000000),
			shape.Int("gid", "The POSIX group.").Required().Between(1001, 4000000),
		),
		shape.Block("sharing_settings", "Sharing of Studio Classic notebooks.",
			shape.Enum[types.NotebookOutputOption]("notebook_output_option", "Whether cell output is shared too.").
				Default(shape.EnumVal(types.NotebookOutputOptionDisabled)),
			shape.S3URI("s3_output_path", "Where shared notebooks are kept."),
			shape.String("s3_kms_key_id", "The KMS key that encrypts them.").MaxLength(2048),
		),
		shape.Block("space_storage_settings", "The storage of spaces.",
			shape.Block("default_ebs_storage_settings", "Their EBS volumes.",
				shape.Int("default_ebs_volume_size_in_gb", "The size of a new one.").Required().Between(5, 16384),
				shape.Int("maximum_ebs_volume_size_in_gb", "The largest size that a user may choose.").Required().Between(5, 16384),
			),
		).Filled(),
		shape.Block("studio_web_portal_settings", "What Studio shows.",
			shape.Enum[types.ExecutionRoleSessionNameMode]("execution_role_session_name_mode",
				"Whether the role's sessions are named after the user."),
			shape.OfEnum[types.AppType](shape.Set("hidden_app_types", "App types to hide.")),
			shape.OfEnum[types.AppInstanceType](shape.Set("hidden_instance_types", "Instance types to hide.")),
			shape.OfEnum[types.MlTools](shape.Set("hidden_ml_tools", "Tools to hide.")),
			shape.OfEnum[types.SpaceFeature](shape.Set("hidden_space_features", "Features of spaces to hide. Their API calls still work.")),
			shape.Blocks("hidden_sagemaker_image_version_aliases", "Image versions to hide.",
				shape.Enum[types.SageMakerImageName]("sagemaker_image_name", "The image."),
				shape.Set("version_aliases", "Its versions, such as `1.9`.").Items(0, 20),
			).Items(0, 5),
		),
	})
}

func spaceSettingsFields() shape.Fields {
	return userSettingsFields().Only("execution_role", "security_groups", "custom_file_system_config", "custom_posix_user_config",
		"jupyter_lab_app_settings", "jupyter_server_app_settings", "kernel_gateway_app_settings", "space_storage_settings")
}

func domainSettingsField() shape.Field {
	accountID := func(f shape.Field) shape.Field { return f.Matching(studioAccountID, "an account ID of 12 digits") }
	return shape.Block("domain_settings", "Settings of the domain as a whole.",
		shape.Set("security_group_ids", "Security groups for the traffic between the domain's apps and users' apps.").Items(0, 3),
		shape.Enum[types.ExecutionRoleIdentityConfig]("execution_role_identity_config",
			"Whether the profile's name becomes the role's source identity. A change needs all apps stopped."),
		shape.Enum[types.IPAddressType]("ip_address_type", "The IP versions that the domain uses."),
		shape.Block("amazon_q_settings", "Amazon Q.", featureStatusField("status"),
			shape.String("q_profile_arn", "The Amazon Q profile.").ARN(),
		),
		shape.Block("docker_settings", "Docker in apps.", featureStatusField("enable_docker_access"),
			shape.Enum[types.FeatureStatus]("rootless_docker", "Whether Docker runs without root."),
			accountID(shape.Set("vpc_only_trusted_accounts", "Accounts whose images may be pulled with `VpcOnly`.")).Items(0, 20),
		),
		shape.Block("r_studio_server_pro_domain_settings", "RStudio. It can be added but not removed, and a change needs all apps stopped.",
			shape.String("domain_execution_role_arn", "The role of the RStudio server.").Required().ARN(),
			shape.String("r_studio_connect_url", "The URL of RStudio Connect."),
			shape.String("r_studio_package_manager_url", "The URL of RStudio Package Manager."),
			resourceSpecField(),
		).API("RStudioServerProDomainSettingsForUpdate"),
		shape.Block("trusted_identity_propagation_settings", "Passing users' Identity Center identities on to other services.",
			featureStatusField("status").Required()),
		shape.Block("unified_studio_settings", "The link to SageMaker Unified Studio.",
			shape.Enum[types.FeatureStatus]("studio_web_portal_access", "Whether the domain can still be opened in Studio."),
			shape.String("domain_id", "The Unified Studio domain."),
			accountID(shape.String("domain_account_id", "Its account; by default, this one.")),
			shape.String("domain_region", "Its region; by default, this one."),
			shape.String("project_id", "The project."),
			shape.String("environment_id", "The project's environment."),
			shape.S3URI("project_s3_path", "Where the project keeps its artifacts."),
			shape.String("single_sign_on_application_arn", "Unified Studio's application in Identity Center.").ARN(),
		),
	).API("DomainSettingsForUpdate")
}

// studioFields are what a domain and a profile both add to the API's fields.
func studioFields(what string) shape.Fields {
	return shape.Fields{
		shape.Bool("allow_replacement", "Let an edit replace the "+what+
			". Without it, such an edit is refused at plan, because users would start with an empty home directory.").Local(),
		shape.Bool("force_delete_apps",
			"Stop the "+what+"'s apps in order to delete it. Spaces are never deleted. Before a destroy, it must have been applied.").Local(),
		shape.String("status", "The status, such as `InService`.").Output(),
		shape.String("failure_reason", "SageMaker's reason for a failed status.").Output(),
	}
}

func userSettingsRules(r *shape.Report, user shape.Value) {
	fileSystemRules(r, user)
	landing := user.Get("default_landing_uri")
	if strings.HasPrefix(landing.Str(), settings.LandingStudio) && settings.IsOff(user.Get("studio_web_portal")) {
		r.Fail(landing, "points into Studio, which studio_web_portal turns off: leave it out, or use %q", settings.LandingClassic)
	}
	storageRules(r, user)
	idleRules(r, user.Get("code_editor_app_settings"))
	idleRules(r, user.Get("jupyter_lab_app_settings"))
}

func spaceSettingsRules(r *shape.Report, space shape.Value) {
	fileSystemRules(r, space)
	storageRules(r, space)
	idleRules(r, space.Get("jupyter_lab_app_settings"))
}

func fileSystemRules(r *shape.Report, group shape.Value) {
	const mostFileSystems = 10
	if systems := group.Get("custom_file_system_config"); len(systems.Items()) > mostFileSystems {
		r.Fail(systems, "appears %d times, and at most %d are allowed", len(systems.Items()), mostFileSystems)
	}
}

func storageRules(r *shape.Report, group shape.Value) {
	ebs := group.Get("space_storage_settings").Get("default_ebs_storage_settings")
	r.NotAbove(ebs.Get("default_ebs_volume_size_in_gb"), ebs.Get("maximum_ebs_volume_size_in_gb"))
}

func idleRules(r *shape.Report, app shape.Value) {
	idle := app.Get("app_lifecycle_management").Get("idle_settings")
	r.NotAbove(idle.Get("min_idle_timeout_in_minutes"), idle.Get("max_idle_timeout_in_minutes"))
}
