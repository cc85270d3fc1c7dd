package provider_test

import (
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/sagemaker"
	"github.com/aws/aws-sdk-go-v2/service/sagemaker/types"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/simulator"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/acctest"
)

func TestStudioUpdatesInPlace(t *testing.T) {
	acctest.EitherWay(t, func(e *acctest.Env) {
		site := studioSite{profile: "ann", users: `security_groups = ["sg-1"]`,
			top: studioBlock("domain_settings", `security_group_ids = ["sg-1"]`)}
		e.Apply(site.hcl())
		before, ann := studioDomain(e), studioProfile(e, "ann")
		acctest.Equal(e.T, "ids", []string{e.Attr(studioDomainAddress, "id"), e.Attr(studioProfileAddress, "id")},
			[]string{*before.DomainId, *before.DomainId + "/ann"})

		site.subnets, site.role = `"subnet-1", "subnet-2"`, studioOtherRole
		site.top = `app_network_access_type = "VpcOnly"` + "\n" + studioBlock("domain_settings", `security_group_ids = ["sg-2"]`)
		site.users = `security_groups = ["sg-2"]` + "\n" + studioBlock("jupyter_server_app_settings.default_resource_spec",
			`sagemaker_image_arn = "`+studioImage+`"`)
		e.Sim.ResetCalls()
		e.ApplyOnly(site.hcl()).Says("0 added, 1 changed, 0 destroyed")
		studioSent(e, "UpdateDomain", `{"AppNetworkAccessType": "VpcOnly", "VpcId": "vpc-1", "SubnetIds": ["subnet-1", "subnet-2"],
			"DomainSettingsForUpdate": {"SecurityGroupIds": ["sg-2"]},
			"DefaultUserSettings": {"ExecutionRole": "`+studioOtherRole+`", "SecurityGroups": ["sg-2"],
				"JupyterServerAppSettings": {"DefaultResourceSpec": {"SageMakerImageArn": "`+studioImage+`"}}}}`)

		// Studio pins a version, which is no drift but must not outlast the image.
		pinned := &types.UserSettings{JupyterServerAppSettings: &types.JupyterServerAppSettings{
			DefaultResourceSpec: &types.ResourceSpec{SageMakerImageVersionArn: new(studioVersion)}}}
		acctest.Do(e, e.SageMaker().UpdateDomain, &sagemaker.UpdateDomainInput{DomainId: before.DomainId, DefaultUserSettings: pinned})
		acctest.Do(e, e.SageMaker().UpdateUserProfile,
			&sagemaker.UpdateUserProfileInput{DomainId: before.DomainId, UserProfileName: new("ann"), UserSettings: pinned})
		e.PlanIsEmpty(site.hcl()).Omits("Settings outside")

		site.users = `security_groups = ["sg-2"]` + "\n" + `studio_web_portal = "DISABLED"` + "\n" +
			studioBlock("jupyter_server_app_settings.default_resource_spec", `sagemaker_image_arn = "`+studioImage+`2"`)
		site.own = studioBlock("user_settings.custom_file_system_config.efs_file_system_config", `file_system_id = "fs-0123456789abcdef0"`)
		e.Sim.ResetCalls()
		e.Apply(site.hcl())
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
	site := studioSite{
		top: studioBlock("domain_settings.docker_settings", `enable_docker_access = "ENABLED"`),
		users: `security_groups = ["sg-1"]` + "\n" + `studio_web_portal = "DISABLED"` + "\n" +
			studioBlock("custom_file_system_config.s3_file_system_config", `s3_uri = "s3://data/team"`) +
			studioBlock("sharing_settings", `notebook_output_option = "Allowed"`, `s3_output_path = "s3://data/shared"`) +
			studioBlock("jupyter_lab_app_settings",
				studioBlock("code_repository", `repository_url = "https://example.com/team.git"`),
				studioBlock("default_resource_spec", `lifecycle_config_arn = "`+studioLifecycle+`"`)),
	}
	e.ApplyOnly(site.hcl())
	e.Sim.ResetCalls()
	e.Apply(studioSite{}.hcl())
	studioSent(e, "UpdateDomain", `{"DomainSettingsForUpdate": {"DockerSettings": {"EnableDockerAccess": "DISABLED"}},
		"DefaultUserSettings": {"SecurityGroups": [], "CustomFileSystemConfigs": [], "StudioWebPortal": "ENABLED",
		"DefaultLandingUri": "studio::",
			"SharingSettings": {"NotebookOutputOption": "Disabled"},
			"JupyterLabAppSettings": {"CodeRepositories": [], "DefaultResourceSpec": {"LifecycleConfigArn": "None"}}}}`)

	// A list that somebody fills by hand is drift.
	acctest.Do(e, e.SageMaker().UpdateDomain, &sagemaker.UpdateDomainInput{DomainId: studioDomain(e).DomainId,
		DefaultUserSettings: &types.UserSettings{SecurityGroups: []string{"sg-9"}}})
	e.ApplyOnly(studioSite{}.hcl()).Says("sg-9")
	acctest.Equal(t, "security groups", studioDomain(e).DefaultUserSettings.SecurityGroups, nil)
}

func TestStudioAdmitsWhatItCannotClear(t *testing.T) {
	e := acctest.Quirky(t)
	posix := studioBlock("custom_posix_user_config", "uid = 10001", "gid = 1001")
	site := studioSite{users: `security_groups = ["sg-1"]` + "\n" + posix}
	e.ApplyOnly(site.hcl())

	bare := studioSite{role: studioOtherRole}
	e.ApplyFails(bare.hcl()).Says("SageMaker kept removed settings",
		`default_user_settings.security_groups = ["sg-1"]`, "default_user_settings.custom_posix_user_config.uid = 10001")
	acctest.Equal(t, "state", []string{
		e.Attr(studioDomainAddress, "default_user_settings.0.security_groups.0"),
		e.Attr(studioDomainAddress, "default_user_settings.0.execution_role"),
	}, []string{"sg-1", studioOtherRole})
	e.PlanChanges(bare.hcl()).Says("custom_posix_user_config")

	bare.users, bare.top = posix, "lifecycle { ignore_changes = [default_user_settings[0].security_groups] }"
	e.PlanIsEmpty(bare.hcl())
}

func TestStudioDisabledFeaturesCauseNoDiff(t *testing.T) {
	e := acctest.Quirky(t)
	site := studioSite{
		top:   `app_security_group_management = "Service"`,
		users: studioBlock("r_studio_server_pro_app_settings", `access_status = "DISABLED"`) + "canvas_app_settings {}",
	}
	e.ApplyOnly(site.hcl()).Says("has no effect without")
	acctest.Do(e, e.SageMaker().UpdateDomain,
		&sagemaker.UpdateDomainInput{DomainId: studioDomain(e).DomainId, DefaultUserSettings: &types.UserSettings{
			RStudioServerProAppSettings: &types.RStudioServerProAppSettings{UserGroup: types.RStudioServerProUserGroupAdmin},
		}})
	e.PlanIsEmpty(site.hcl())

	// Turning RStudio on sends what was dormant, after the network change that it would forbid.
	site.top += "\n" + `app_network_access_type = "VpcOnly"` + "\n" +
		studioBlock("domain_settings.r_studio_server_pro_domain_settings", `domain_execution_role_arn = "`+acctest.Role+`"`)
	site.users = studioBlock("r_studio_server_pro_app_settings", `access_status = "ENABLED"`)
	e.Sim.ResetCalls()
	e.Apply(site.hcl())
	studioSent(e, "UpdateDomain", `{"AppNetworkAccessType": "VpcOnly", "VpcId": "vpc-1", "SubnetIds": ["subnet-1"]}`,
		`{"AppSecurityGroupManagement": "Service",
		"DomainSettingsForUpdate": {"RStudioServerProDomainSettingsForUpdate": {"DomainExecutionRoleArn": "`+acctest.Role+`"}},
		"DefaultUserSettings": {"RStudioServerProAppSettings": {"AccessStatus": "ENABLED", "UserGroup": "R_STUDIO_USER"}}}`)
}

func TestStudioUpdateFailures(t *testing.T) {
	e := acctest.Quirky(t)
	site := studioSite{subnets: `"subnet-1", "subnet-2"`, profile: "ann"}
	e.ApplyOnly(site.hcl())
	studioStartApp(e, new("ann"), nil)

	edited := site
	edited.subnets = `"subnet-1"`
	e.ApplyFails(edited.hcl()).Says("Running apps block the update", `JupyterLab app "lab" of user profile "ann" (InService)`)
	acctest.Equal(t, "subnets in state", e.Attr(studioDomainAddress, "subnet_ids"), `["subnet-1","subnet-2"]`)

	edited = site
	edited.own = studioBlock("user_settings", `execution_role = "`+studioOtherRole+`"`)
	e.ApplyFails(edited.hcl()).Says("Running apps block the update", `JupyterLab app "lab"`)

	// The first read after the call still shows InService.
	edited = site
	edited.role = studioBadRole
	e.Inject("UpdateDomain", 1, &simulator.Fault{Then: func() { e.Inject("DescribeDomain", 1, &simulator.Fault{Stale: true}) }})
	e.ApplyFails(edited.hcl()).Says("Update failed", "unable to use the execution role")
	acctest.Equal(t, "role in state", e.Attr(studioDomainAddress, "default_user_settings.0.execution_role"), acctest.Role)
	e.Apply(site.hcl())
	acctest.Equal(t, "status", studioDomain(e).Status, types.DomainStatusInService)
}

func TestJupyterServerLifecyclesComeWithTheirResources(t *testing.T) {
	e := acctest.New(t, acctest.Options{})
	with := func(arns, spec string) string {
		app := studioBlock("jupyter_server_app_settings", "lifecycle_config_arns = ["+arns+"]", spec)
		return studioSite{users: app, top: studioBlock("default_space_settings", app), profile: "ann",
			own: studioBlock("user_settings", app)}.hcl()
	}
	one, image := `"`+studioLifecycle+`"`, `default_resource_spec { sagemaker_image_arn = "`+studioImage+`" }`
	e.Apply(with(one, "")).IsQuiet()
	e.ApplyOnly(with(one, image))
	e.Apply(with(one+`, "`+studioLifecycle+`2"`, image))
	app := studioProfile(e, "ann").UserSettings.JupyterServerAppSettings
	acctest.Equal(t, "image", *app.DefaultResourceSpec.SageMakerImageArn, studioImage)
	acctest.Equal(t, "lifecycles", len(app.LifecycleConfigArns), 2)
	e.Apply(with("", image))
	acctest.Equal(t, "lifecycles", studioDomain(e).DefaultSpaceSettings.JupyterServerAppSettings.LifecycleConfigArns, nil)
}

func TestSageMakersOwnTagsAreNoDrift(t *testing.T) {
	e := acctest.Quirky(t)
	const key = "sagemaker:domain-arn"
	e.Apply(studioSite{profile: "ann"}.hcl() + bareModel(`tags = { "`+key+`" = "one" }`))
	e.Apply(studioSite{profile: "ann", top: `tags = { a = "b" }`}.hcl() + bareModel(`tags = { "`+key+`" = "two" }`))
	domain := studioDomain(e)
	acctest.Equal(t, "the domain's tags", e.AWS.Tags("domain", *domain.DomainId), map[string]string{"a": "b", key: *domain.DomainArn})
	acctest.Equal(t, "a tag that is written", e.AWS.Tags("model", e.AWS.Models()[0])[key], "two")
}
