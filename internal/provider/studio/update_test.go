package studio_test

import (
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/sagemaker"
	"github.com/aws/aws-sdk-go-v2/service/sagemaker/types"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/simulator"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/acctest"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/stacks"
)

func TestStudioUpdatesInPlace(t *testing.T) {
	acctest.ThroughCLI(t)
	acctest.EitherWay(t, func(e *acctest.Env) {
		site := stacks.StudioSite{Profile: "ann", Users: `security_groups = ["sg-1"]`,
			Top: stacks.StudioBlock("domain_settings", `security_group_ids = ["sg-1"]`)}
		e.Apply(site.HCL())
		before, ann := stacks.StudioDomain(e), studioProfile(e, "ann")
		acctest.Equal(e.T, "ids", []string{e.Attr(stacks.StudioDomainAddress, "id"), e.Attr(stacks.StudioProfileAddress, "id")},
			[]string{*before.DomainId, *before.DomainId + "/ann"})

		site.Subnets, site.Role = `"subnet-1", "subnet-2"`, stacks.StudioOtherRole
		site.Top = `app_network_access_type = "VpcOnly"` + "\n" + stacks.StudioBlock("domain_settings", `security_group_ids = ["sg-2"]`)
		site.Users = `security_groups = ["sg-2"]` + "\n" + stacks.StudioBlock("jupyter_server_app_settings.default_resource_spec",
			`sagemaker_image_arn = "`+studioImage+`"`)
		e.Sim.ResetCalls()
		e.ApplyOnly(site.HCL()).Says("0 added, 1 changed, 0 destroyed")
		studioSent(e, "UpdateDomain", `{"AppNetworkAccessType": "VpcOnly", "VpcId": "vpc-1", "SubnetIds": ["subnet-1", "subnet-2"],
			"DomainSettingsForUpdate": {"SecurityGroupIds": ["sg-2"]},
			"DefaultUserSettings": {"ExecutionRole": "`+stacks.StudioOtherRole+`", "SecurityGroups": ["sg-2"],
				"JupyterServerAppSettings": {"DefaultResourceSpec": {"SageMakerImageArn": "`+studioImage+`"}}}}`)

		// Studio pins a version, which is no drift but must not outlast the image.
		pinned := &types.UserSettings{JupyterServerAppSettings: &types.JupyterServerAppSettings{
			DefaultResourceSpec: &types.ResourceSpec{SageMakerImageVersionArn: new(studioVersion)}}}
		acctest.Do(e, e.SageMaker().UpdateDomain, &sagemaker.UpdateDomainInput{DomainId: before.DomainId, DefaultUserSettings: pinned})
		acctest.Do(e, e.SageMaker().UpdateUserProfile,
			&sagemaker.UpdateUserProfileInput{DomainId: before.DomainId, UserProfileName: new("ann"), UserSettings: pinned})
		e.PlanIsEmpty(site.HCL()).Omits("Settings outside")

		site.Users = `security_groups = ["sg-2"]` + "\n" + `studio_web_portal = "DISABLED"` + "\n" +
			stacks.StudioBlock("jupyter_server_app_settings.default_resource_spec", `sagemaker_image_arn = "`+studioImage+`2"`)
		site.Own = stacks.StudioBlock("user_settings.custom_file_system_config.efs_file_system_config", `file_system_id = "fs-0123456789abcdef0"`)
		e.Sim.ResetCalls()
		e.Apply(site.HCL())
		studioSent(e, "UpdateDomain", `{"DefaultUserSettings": {"StudioWebPortal": "DISABLED", "DefaultLandingUri": "app:JupyterServer:",
			"JupyterServerAppSettings": {"DefaultResourceSpec": {"SageMakerImageArn": "`+studioImage+`2", "SageMakerImageVersionArn": "None"}}}}`)
		now := studioProfile(e, "ann")
		acctest.Equal(e.T, "file systems", len(now.UserSettings.CustomFileSystemConfigs), 1)
		acctest.Equal(e.T, "home", *now.HomeEfsFileSystemUid, *ann.HomeEfsFileSystemUid)
		acctest.Equal(e.T, "volumes", studioVolumes(e), map[string]bool{*before.HomeEfsFileSystemId: false})
	})
}

func TestStudioClearsRemovedSettings(t *testing.T) {
	e := acctest.New(t, acctest.Options{})
	site := stacks.StudioSite{
		Top: stacks.StudioBlock("domain_settings.docker_settings", `enable_docker_access = "ENABLED"`),
		Users: `security_groups = ["sg-1"]` + "\n" + `studio_web_portal = "DISABLED"` + "\n" +
			stacks.StudioBlock("custom_file_system_config.s3_file_system_config", `s3_uri = "s3://data/team"`) +
			stacks.StudioBlock("sharing_settings", `notebook_output_option = "Allowed"`, `s3_output_path = "s3://data/shared"`) +
			stacks.StudioBlock("jupyter_lab_app_settings",
				stacks.StudioBlock("code_repository", `repository_url = "https://example.com/team.git"`),
				stacks.StudioBlock("default_resource_spec", `lifecycle_config_arn = "`+studioLifecycle+`"`)),
	}
	e.ApplyOnly(site.HCL())
	e.Sim.ResetCalls()
	e.Apply(stacks.StudioSite{}.HCL())
	studioSent(e, "UpdateDomain", `{"DomainSettingsForUpdate": {"DockerSettings": {"EnableDockerAccess": "DISABLED"}},
		"DefaultUserSettings": {"SecurityGroups": [], "CustomFileSystemConfigs": [], "StudioWebPortal": "ENABLED",
		"DefaultLandingUri": "studio::",
			"SharingSettings": {"NotebookOutputOption": "Disabled"},
			"JupyterLabAppSettings": {"CodeRepositories": [], "DefaultResourceSpec": {"LifecycleConfigArn": "None"}}}}`)

	// A list that somebody fills by hand is drift.
	acctest.Do(e, e.SageMaker().UpdateDomain, &sagemaker.UpdateDomainInput{DomainId: stacks.StudioDomain(e).DomainId,
		DefaultUserSettings: &types.UserSettings{SecurityGroups: []string{"sg-9"}}})
	e.ApplyOnly(stacks.StudioSite{}.HCL()).Says("sg-9")
	acctest.Equal(t, "security groups", stacks.StudioDomain(e).DefaultUserSettings.SecurityGroups, nil)
}

func TestStudioAdmitsWhatItCannotClear(t *testing.T) {
	e := acctest.Quirky(t)
	posix := stacks.StudioBlock("custom_posix_user_config", "uid = 10001", "gid = 1001")
	site := stacks.StudioSite{Users: `security_groups = ["sg-1"]` + "\n" + posix}
	e.ApplyOnly(site.HCL())

	bare := stacks.StudioSite{Role: stacks.StudioOtherRole}
	out := e.Apply(bare.HCL()).Says(
		`default_user_settings.security_groups = ["sg-1"]`, "default_user_settings.custom_posix_user_config.uid = 10001")
	acctest.Equal(t, "warnings", out.Count("Warning: SageMaker kept removed settings"), 1)
	live := stacks.StudioDomain(e)
	acctest.Equal(t, "role", *live.DefaultUserSettings.ExecutionRole, stacks.StudioOtherRole)
	bare.Role = ""
	e.Apply(bare.HCL()).IsQuiet()

	// What was kept is no drift, but an entry that is added by hand is.
	acctest.Do(e, e.SageMaker().UpdateDomain, &sagemaker.UpdateDomainInput{DomainId: live.DomainId,
		DefaultUserSettings: &types.UserSettings{SecurityGroups: []string{"sg-1", "sg-9"}}})
	e.PlanChanges(bare.HCL()).Says("sg-9")
	e.Apply(site.HCL()).IsQuiet()
	acctest.Equal(t, "security groups", stacks.StudioDomain(e).DefaultUserSettings.SecurityGroups, []string{"sg-1"})
}

func TestStudioBlocksCanBeSwitchedOff(t *testing.T) {
	acctest.EitherWay(t, func(e *acctest.Env) {
		role := `"` + acctest.Role + `"`
		apps := stacks.StudioBlock("kernel_gateway_app_settings", `default_resource_spec { instance_type = "system" }`,
			stacks.StudioBlock("custom_image", `image_name = "lab"`, `app_image_config_name = "lab"`)) +
			stacks.StudioBlock("jupyter_lab_app_settings.app_lifecycle_management.idle_settings", `lifecycle_management = "ENABLED"`,
				"idle_timeout_in_minutes = 120") +
			stacks.StudioBlock("space_storage_settings.default_ebs_storage_settings", "default_ebs_volume_size_in_gb = 10",
				"maximum_ebs_volume_size_in_gb = 20")
		users := apps + stacks.StudioBlock("r_studio_server_pro_app_settings", `access_status = "ENABLED"`) +
			stacks.StudioBlock("canvas_app_settings.workspace_settings", `s3_artifact_path = "s3://data/canvas"`)
		e.ApplyOnly(stacks.StudioSite{
			Users: users, Profile: "ann", Own: stacks.StudioBlock("user_settings", "execution_role = "+role, users),
			Top: `app_security_group_management = "Service"` + "\n" + stacks.StudioBlock("default_space_settings", "execution_role = "+role, apps) +
				stacks.StudioBlock("domain_settings.r_studio_server_pro_domain_settings", "domain_execution_role_arn = "+role),
		}.HCL())
		bare := stacks.StudioSite{Profile: "ann"}.HCL()
		e.ApplyOnly(bare, "-json").Says("default_space_settings.execution_role = ", " user_settings.execution_role = ",
			"default_user_settings.kernel_gateway_app_settings.default_resource_spec.instance_type = ")
		e.PlanIsEmpty(bare).IsQuiet()
		kernels := stacks.StudioDomain(e).DefaultUserSettings.KernelGatewayAppSettings
		acctest.Equal(e.T, "what is kept", kernels.DefaultResourceSpec.InstanceType, types.AppInstanceTypeSystem)
	})
}

func TestStudioDisabledFeaturesCauseNoDiff(t *testing.T) {
	e := acctest.Quirky(t)
	site := stacks.StudioSite{
		Top:   `app_security_group_management = "Service"`,
		Users: stacks.StudioBlock("r_studio_server_pro_app_settings", `access_status = "DISABLED"`) + "canvas_app_settings {}",
	}
	e.ApplyOnly(site.HCL()).Says("has no effect without")
	acctest.Do(e, e.SageMaker().UpdateDomain,
		&sagemaker.UpdateDomainInput{DomainId: stacks.StudioDomain(e).DomainId, DefaultUserSettings: &types.UserSettings{
			RStudioServerProAppSettings: &types.RStudioServerProAppSettings{UserGroup: types.RStudioServerProUserGroupAdmin},
		}})
	e.PlanIsEmpty(site.HCL())

	// Turning RStudio on sends what was dormant, after the network change that it would forbid.
	site.Top += "\n" + `app_network_access_type = "VpcOnly"` + "\n" +
		stacks.StudioBlock("domain_settings.r_studio_server_pro_domain_settings", `domain_execution_role_arn = "`+acctest.Role+`"`)
	site.Users = stacks.StudioBlock("r_studio_server_pro_app_settings", `access_status = "ENABLED"`)
	e.Sim.ResetCalls()
	e.Apply(site.HCL())
	studioSent(e, "UpdateDomain", `{"AppNetworkAccessType": "VpcOnly", "VpcId": "vpc-1", "SubnetIds": ["subnet-1"]}`,
		`{"AppSecurityGroupManagement": "Service",
		"DomainSettingsForUpdate": {"RStudioServerProDomainSettingsForUpdate": {"DomainExecutionRoleArn": "`+acctest.Role+`"}},
		"DefaultUserSettings": {"RStudioServerProAppSettings": {"AccessStatus": "ENABLED", "UserGroup": "R_STUDIO_USER"}}}`)
}

func TestStudioUpdateFailures(t *testing.T) {
	e := acctest.Quirky(t)
	site := stacks.StudioSite{Subnets: `"subnet-1", "subnet-2"`, Profile: "ann"}
	e.ApplyOnly(site.HCL())
	stacks.StudioStartApp(e, new("ann"), nil)

	edited := site
	edited.Subnets = `"subnet-1"`
	e.ApplyFails(edited.HCL()).Says("Running apps block the update", `JupyterLab app "lab" of user profile "ann" (InService)`)
	acctest.Equal(t, "subnets in state", e.Attr(stacks.StudioDomainAddress, "subnet_ids"), `["subnet-1","subnet-2"]`)

	edited = site
	edited.Own = stacks.StudioBlock("user_settings", `execution_role = "`+stacks.StudioOtherRole+`"`)
	e.ApplyFails(edited.HCL()).Says("Running apps block the update", `JupyterLab app "lab"`)

	// The first read after the call still shows InService.
	edited = site
	edited.Role = studioBadRole
	e.Inject("UpdateDomain", 1, &simulator.Fault{Then: func() { e.Inject("DescribeDomain", 1, &simulator.Fault{Stale: true}) }})
	e.ApplyFails(edited.HCL()).Says("Update failed", "unable to use the execution role")
	acctest.Equal(t, "role in state", e.Attr(stacks.StudioDomainAddress, "default_user_settings.0.execution_role"), acctest.Role)
	e.Apply(site.HCL())
	acctest.Equal(t, "status", stacks.StudioDomain(e).Status, types.DomainStatusInService)
}

func TestJupyterServerLifecyclesComeWithTheirResources(t *testing.T) {
	e := acctest.New(t, acctest.Options{})
	with := func(arns, spec string) string {
		app := stacks.StudioBlock("jupyter_server_app_settings", "lifecycle_config_arns = ["+arns+"]", spec)
		return stacks.StudioSite{Users: app, Top: stacks.StudioBlock("default_space_settings", app), Profile: "ann",
			Own: stacks.StudioBlock("user_settings", app)}.HCL()
	}
	one, image := `"`+studioLifecycle+`"`, `default_resource_spec { sagemaker_image_arn = "`+studioImage+`" }`
	e.Apply(with(one, "")).IsQuiet()
	e.ApplyOnly(with(one, image))
	e.Apply(with(one+`, "`+studioLifecycle+`2"`, image))
	app := studioProfile(e, "ann").UserSettings.JupyterServerAppSettings
	acctest.Equal(t, "image", *app.DefaultResourceSpec.SageMakerImageArn, studioImage)
	acctest.Equal(t, "lifecycles", len(app.LifecycleConfigArns), 2)
	e.Apply(with("", image))
	acctest.Equal(t, "lifecycles", stacks.StudioDomain(e).DefaultSpaceSettings.JupyterServerAppSettings.LifecycleConfigArns, nil)
}

func TestSageMakersOwnTagsAreNoDrift(t *testing.T) {
	e := acctest.Quirky(t)
	const key = "sagemaker:domain-arn"
	e.Apply(stacks.StudioSite{Profile: "ann"}.HCL() + stacks.BareModel(`tags = { "`+key+`" = "one" }`))
	e.Apply(stacks.StudioSite{Profile: "ann", Top: `tags = { a = "b" }`}.HCL() + stacks.BareModel(`tags = { "`+key+`" = "two" }`))
	domain := stacks.StudioDomain(e)
	acctest.Equal(t, "the domain's tags", e.AWS.Tags("domain", *domain.DomainId), map[string]string{"a": "b", key: *domain.DomainArn})
	acctest.Equal(t, "a tag that is written", e.AWS.Tags("model", e.AWS.Models()[0])[key], "two")
}
