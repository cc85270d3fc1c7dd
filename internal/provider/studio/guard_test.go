package studio_test

import (
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/sagemaker"
	"github.com/aws/aws-sdk-go-v2/service/sagemaker/types"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/simulator"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/acctest"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/stacks"
)

func TestStudioRefusesReplacement(t *testing.T) {
	acctest.ThroughCLI(t)
	e := acctest.New(t, acctest.Options{})
	e.ApplyOnly(stacks.StudioSite{Profile: "ann"}.HCL())
	volume := *stacks.StudioDomain(e).HomeEfsFileSystemId
	const refused, way = "Replacement refused", "set allow_replacement = true"

	e.PlanFails(stacks.StudioSite{Name: "other", Profile: "ann", Top: `home_efs_file_system_creation = "Disabled"`}.HCL()).
		Says(refused, "domain_name and home_efs_file_system_creation", volume, way)
	e.PlanFails(stacks.StudioSite{Vpc: "terraform_data.vpc.output", Profile: "ann"}.HCL()+
		`resource "terraform_data" "vpc" { input = "vpc-1" }`).
		Says(refused, "vpc_id is not known until apply", volume)
	e.PlanFails(stacks.StudioSite{Profile: "bob"}.HCL()).Says(refused, "user_profile_name", "/200001 of EFS volume "+volume, way)
	e.PlanFails(stacks.StudioSite{Name: "other", Top: studioAllows, Profile: "ann"}.HCL()).Says(refused, "Changing domain_id")

	// A Delete that has not been applied does not reach the old volume.
	site := stacks.StudioSite{Name: "other", Top: studioAllows + studioErases, Profile: "ann", Own: studioAllows + studioForces}
	stacks.StudioStartApp(e, new("ann"), nil)
	e.Apply(site.HCL()).Says(`Replacing domain "team"`, `Replacing user profile "ann"`, "Home volume "+volume+" was retained")
	acctest.Equal(t, "volumes", studioVolumes(e), map[string]bool{volume: true, *stacks.StudioDomain(e).HomeEfsFileSystemId: false})
}

func TestStudioGuardsHoldDuringAnImport(t *testing.T) {
	e := acctest.New(t, acctest.Options{})
	e.ApplyOnly(stacks.StudioSite{Profile: "ann"}.HCL())
	d := stacks.StudioDomain(e)
	e.Exits(0, "state", "rm", stacks.StudioDomainAddress, stacks.StudioProfileAddress)
	domain, profile := stacks.ImportByID(stacks.StudioDomainAddress, *d.DomainId),
		stacks.ImportByID(stacks.StudioProfileAddress, *d.DomainId+"/ann")

	e.Sim.ResetCalls()
	e.ApplyFails(stacks.StudioSite{Name: "other"}.HCL()+domain).Says("Replacement refused", "Changing domain_name", *d.HomeEfsFileSystemId)
	e.ApplyFails(stacks.StudioSite{Profile: "bob"}.HCL()+domain+profile).Says("Replacement refused", "Changing user_profile_name")
	acctest.Equal(t, "writes", e.Writes(), nil)

	// A Delete that has not been applied does not reach the imported volume.
	acctest.Do(e, e.SageMaker().DeleteUserProfile, &sagemaker.DeleteUserProfileInput{DomainId: d.DomainId, UserProfileName: new("ann")})
	e.ApplyOnly(stacks.StudioSite{Name: "other", Top: studioAllows + studioErases}.HCL() + domain).Says("would be retained")
	acctest.Equal(t, "the imported volume is retained", studioVolumes(e)[*d.HomeEfsFileSystemId], true)
}

func TestStudioRetention(t *testing.T) {
	acctest.ThroughCLI(t)
	e := acctest.New(t, acctest.Options{})
	e.ApplyOnly(stacks.StudioSite{}.HCL())
	first := *stacks.StudioDomain(e).HomeEfsFileSystemId

	e.Sim.ResetCalls()
	e.ApplyOnly(stacks.StudioSite{Top: studioErases}.HCL()).Says("0 added, 1 changed")
	acctest.Equal(t, "writes", e.Writes(), nil)
	e.PlanFails(stacks.StudioSite{Name: "other", Top: studioAllows}.HCL()).Says("Apply the new retention_policy by itself first", first)

	e.ApplyOnly(stacks.StudioSite{Top: studioErases}.HCL(), "-replace", stacks.StudioDomainAddress).
		Says("retention_policy was not followed", "Home volume "+first+" was retained")
	second := *stacks.StudioDomain(e).HomeEfsFileSystemId
	acctest.Equal(t, "volumes", studioVolumes(e), map[string]bool{first: true, second: false})

	e.ApplyOnly(stacks.StudioSite{Name: "other", Top: studioErases + studioAllows}.HCL()).Says(second + " would be DELETED")
	e.Destroy().Omits("was retained")
	acctest.Equal(t, "volumes", studioVolumes(e), map[string]bool{first: true})
}

func TestStudioBlockedDelete(t *testing.T) {
	e := acctest.Quirky(t)
	site := stacks.StudioSite{Profile: "ann"}
	e.ApplyOnly(site.HCL())
	d, client := stacks.StudioDomain(e), e.SageMaker()
	acctest.Do(e, client.CreateUserProfile, &sagemaker.CreateUserProfileInput{DomainId: d.DomainId, UserProfileName: new("bob")})
	acctest.Do(e, client.CreateSpace, &sagemaker.CreateSpaceInput{
		DomainId: d.DomainId, SpaceName: new("notes"), OwnershipSettings: &types.OwnershipSettings{OwnerUserProfileName: new("bob")},
	})
	stacks.StudioStartApp(e, new("ann"), nil)
	stacks.StudioStartApp(e, nil, new("notes"))

	e.Exits(1, "destroy", "-auto-approve").
		Says("Deletion is blocked", `JupyterLab app "lab" of user profile "ann"`, "force_delete_apps = true").Omits("notes")

	site.Top, site.Own = studioForces, studioForces
	e.ApplyOnly(site.HCL())
	e.Exits(1, "destroy", "-auto-approve").Says("Deletion is blocked", `space "notes" (InService)`, `user profile "bob"`, "directory /200001")
	acctest.Equal(t, "apps", e.AWS.Apps(), []string{*d.DomainId + "/notes/JupyterLab/lab"})
	acctest.Equal(t, "spaces", e.AWS.Spaces(), []string{*d.DomainId + "/notes"})

	acctest.Do(e, client.DeleteApp,
		&sagemaker.DeleteAppInput{DomainId: d.DomainId, SpaceName: new("notes"), AppType: types.AppTypeJupyterLab, AppName: new("lab")})
	acctest.Do(e, client.DeleteSpace, &sagemaker.DeleteSpaceInput{DomainId: d.DomainId, SpaceName: new("notes")})
	acctest.Do(e, client.DeleteUserProfile, &sagemaker.DeleteUserProfileInput{DomainId: d.DomainId, UserProfileName: new("bob")})
	e.Sim.ResetCalls()
	e.Destroy().Says("Home volume " + *d.HomeEfsFileSystemId + " was retained")
	studioSent(e, "DeleteDomain", `{"RetentionPolicy": {"HomeEfsFileSystem": "Retain"}}`)
}

func TestStudioCreateFailures(t *testing.T) {
	e := acctest.New(t, acctest.Options{})
	release := e.Sim.Hold()
	e.ApplyFails(stacks.StudioSite{Role: studioBadRole, Top: `timeouts { create = "3s" }`}.HCL()).
		Says("Creation has not finished", "Pending", "untaint")
	release()
	stuck := stacks.StudioDomain(e)
	acctest.Equal(t, "id", e.Attr(stacks.StudioDomainAddress, "id"), *stuck.DomainId)

	e.ApplyFails(stacks.StudioSite{Role: studioBadRole}.HCL()).
		Says("Creation failed", "unable to use the execution role", *stuck.HomeEfsFileSystemId+" was retained")
	acctest.Equal(t, "id", e.Attr(stacks.StudioDomainAddress, "id"), *stacks.StudioDomain(e).DomainId)

	e.Inject("CreateDomain", 1, &simulator.Fault{Drop: true, AfterEffect: true})
	e.Inject("CreateUserProfile", 1, &simulator.Fault{Drop: true, AfterEffect: true})
	e.Apply(stacks.StudioSite{Profile: "ann"}.HCL())
	id := *stacks.StudioDomain(e).DomainId
	acctest.Equal(t, "profiles", e.AWS.Profiles(), []string{id + "/ann"})

	e.Neighbour().ApplyFails(stacks.StudioSite{}.HCL()).Says("Domain already exists", `id = "`+id+`@us-east-1"`)
}

func TestStudioOneWayEdits(t *testing.T) {
	e := acctest.New(t, acctest.Options{})
	site := stacks.StudioSite{
		Vpc: "null", Top: `home_efs_file_system_creation = "Disabled"` + "\n" + stacks.StudioBlock("domain_settings.unified_studio_settings",
			`domain_id = "dzd_1"`),
		Subnets: " ",
	}
	e.ApplyOnly(site.HCL())
	id := *stacks.StudioDomain(e).DomainId
	acctest.Equal(t, "volumes", studioVolumes(e), nil)

	site = stacks.StudioSite{Top: `home_efs_file_system_creation = "Enabled"` + "\n" +
		stacks.StudioBlock("domain_settings.unified_studio_settings",
			`domain_id = "dzd_1"`)}
	e.Apply(site.HCL())
	d := stacks.StudioDomain(e)
	acctest.Equal(t, "domain", []string{*d.DomainId, *d.VpcId, *d.HomeEfsFileSystemId},
		[]string{id, "vpc-1", e.Attr(stacks.StudioDomainAddress, "home_efs_file_system_id")})
}

func TestStudioValidation(t *testing.T) {
	e := acctest.New(t, acctest.Options{})
	e.PlanFails(stacks.StudioSite{
		Vpc: "null", Top: `retention_policy { home_efs_file_system = "Keep" }`,
		Users: `auto_mount_home_efs = "DefaultAsDomain"` + "\n" + `studio_web_portal = "DISABLED"` + "\n" + `default_landing_uri = "studio::"` +
			"\n" +
			"custom_file_system_config {}\n" +
			stacks.StudioBlock("space_storage_settings.default_ebs_storage_settings", "default_ebs_volume_size_in_gb = 50",
				"maximum_ebs_volume_size_in_gb = 10"),
	}.HCL()+`
resource "sagemaker_user_profile" "p" {
  domain_id                 = "team"
  user_profile_name         = "ann"
  single_sign_on_user_value = "ann"
}`).Says("vpc_id must be set", "must be one of Retain, Delete", "only on a user profile", "points into Studio", "efs_file_system_config or",
		"must not be more than", "must be a domain ID", "single_sign_on_user_identifier must be set")
}

func TestStudioWithoutOptionalPermissions(t *testing.T) {
	e := acctest.New(t, acctest.Options{})
	for _, action := range []string{"ListDomains", "ListApps", "ListSpaces", "ListUserProfiles"} {
		e.Sim.Deny("sagemaker:" + action)
	}
	e.ApplyOnly(stacks.StudioSite{Profile: "ann"}.HCL()).Says("Missing optional permission sagemaker:ListDomains")
	stacks.StudioStartApp(e, new("ann"), nil)
	e.Exits(1, "destroy", "-auto-approve").Says("Missing optional permission sagemaker:ListApps", "App(s) are associated with it")

	// Once somebody else has deleted it all, state is the last place that knows the volume.
	d, client := stacks.StudioDomain(e), e.SageMaker()
	acctest.Do(e, client.DeleteApp,
		&sagemaker.DeleteAppInput{DomainId: d.DomainId, UserProfileName: new("ann"), AppType: types.AppTypeJupyterLab, AppName: new("lab")})
	acctest.Do(e, client.DeleteUserProfile, &sagemaker.DeleteUserProfileInput{DomainId: d.DomainId, UserProfileName: new("ann")})
	acctest.Do(e, client.DeleteDomain, &sagemaker.DeleteDomainInput{DomainId: d.DomainId})
	e.PlanChanges(stacks.StudioSite{Profile: "ann"}.HCL()).Says("2 to add", "no longer exists", "EFS volume "+*d.HomeEfsFileSystemId)
}
