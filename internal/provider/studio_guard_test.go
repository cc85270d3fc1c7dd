package provider_test

import (
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/sagemaker"
	"github.com/aws/aws-sdk-go-v2/service/sagemaker/types"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/simulator"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/acctest"
)

func TestStudioRefusesReplacement(t *testing.T) {
	e := acctest.New(t, acctest.Options{})
	e.ApplyOnly(studioSite{profile: "ann"}.hcl())
	volume := *studioDomain(e).HomeEfsFileSystemId
	const refused, way = "Replacement refused", "set allow_replacement = true"

	e.PlanFails(studioSite{name: "other", profile: "ann", top: `home_efs_file_system_creation = "Disabled"`}.hcl()).
		Says(refused, "domain_name and home_efs_file_system_creation", volume, way)
	e.PlanFails(studioSite{vpc: "terraform_data.vpc.output", profile: "ann"}.hcl()+`resource "terraform_data" "vpc" { input = "vpc-1" }`).
		Says(refused, "vpc_id is not known until apply", volume)
	e.PlanFails(studioSite{profile: "bob"}.hcl()).Says(refused, "user_profile_name", "/200001 of EFS volume "+volume, way)
	e.PlanFails(studioSite{name: "other", top: studioAllows, profile: "ann"}.hcl()).Says(refused, "Changing domain_id")

	// A Delete that has not been applied does not reach the old volume.
	site := studioSite{name: "other", top: studioAllows + studioErases, profile: "ann", own: studioAllows + studioForces}
	studioStartApp(e, new("ann"), nil)
	e.Apply(site.hcl()).Says(`Replacing domain "team"`, `Replacing user profile "ann"`, "Home volume "+volume+" was retained")
	acctest.Equal(t, "volumes", studioVolumes(e), map[string]bool{volume: true, *studioDomain(e).HomeEfsFileSystemId: false})
}

func TestStudioGuardsHoldDuringAnImport(t *testing.T) {
	e := acctest.New(t, acctest.Options{})
	e.ApplyOnly(studioSite{profile: "ann"}.hcl())
	d := studioDomain(e)
	e.Exits(0, "state", "rm", studioDomainAddress, studioProfileAddress)
	domain, profile := importByID(studioDomainAddress, *d.DomainId), importByID(studioProfileAddress, *d.DomainId+"/ann")

	e.Sim.ResetCalls()
	e.ApplyFails(studioSite{name: "other"}.hcl()+domain).Says("Replacement refused", "Changing domain_name", *d.HomeEfsFileSystemId)
	e.ApplyFails(studioSite{profile: "bob"}.hcl()+domain+profile).Says("Replacement refused", "Changing user_profile_name")
	acctest.Equal(t, "writes", e.Writes(), nil)

	// A Delete that has not been applied does not reach the imported volume.
	acctest.Do(e, e.SageMaker().DeleteUserProfile, &sagemaker.DeleteUserProfileInput{DomainId: d.DomainId, UserProfileName: new("ann")})
	e.ApplyOnly(studioSite{name: "other", top: studioAllows + studioErases}.hcl() + domain).Says("would be retained")
	acctest.Equal(t, "the imported volume is retained", studioVolumes(e)[*d.HomeEfsFileSystemId], true)
}

func TestStudioRetention(t *testing.T) {
	e := acctest.New(t, acctest.Options{})
	e.ApplyOnly(studioSite{}.hcl())
	first := *studioDomain(e).HomeEfsFileSystemId

	e.Sim.ResetCalls()
	e.ApplyOnly(studioSite{top: studioErases}.hcl()).Says("0 added, 1 changed")
	acctest.Equal(t, "writes", e.Writes(), nil)
	e.PlanFails(studioSite{name: "other", top: studioAllows}.hcl()).Says("Apply the new retention_policy by itself first", first)

	e.ApplyOnly(studioSite{top: studioErases}.hcl(), "-replace", studioDomainAddress).
		Says("retention_policy was not followed", "Home volume "+first+" was retained")
	second := *studioDomain(e).HomeEfsFileSystemId
	acctest.Equal(t, "volumes", studioVolumes(e), map[string]bool{first: true, second: false})

	e.ApplyOnly(studioSite{name: "other", top: studioErases + studioAllows}.hcl()).Says(second + " would be DELETED")
	e.Destroy().Omits("was retained")
	acctest.Equal(t, "volumes", studioVolumes(e), map[string]bool{first: true})
}

func TestStudioBlockedDelete(t *testing.T) {
	e := acctest.Quirky(t)
	site := studioSite{profile: "ann"}
	e.ApplyOnly(site.hcl())
	d, client := studioDomain(e), e.SageMaker()
	acctest.Do(e, client.CreateUserProfile, &sagemaker.CreateUserProfileInput{DomainId: d.DomainId, UserProfileName: new("bob")})
	acctest.Do(e, client.CreateSpace, &sagemaker.CreateSpaceInput{
		DomainId: d.DomainId, SpaceName: new("notes"), OwnershipSettings: &types.OwnershipSettings{OwnerUserProfileName: new("bob")},
	})
	studioStartApp(e, new("ann"), nil)
	studioStartApp(e, nil, new("notes"))

	e.Exits(1, "destroy", "-auto-approve").
		Says("Deletion is blocked", `JupyterLab app "lab" of user profile "ann"`, "force_delete_apps = true").Omits("notes")

	site.top, site.own = studioForces, studioForces
	e.ApplyOnly(site.hcl())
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
	e.ApplyFails(studioSite{role: studioBadRole, top: `timeouts { create = "3s" }`}.hcl()).
		Says("Creation has not finished", "Pending", "untaint")
	release()
	stuck := studioDomain(e)
	acctest.Equal(t, "id", e.Attr(studioDomainAddress, "id"), *stuck.DomainId)

	e.ApplyFails(studioSite{role: studioBadRole}.hcl()).
		Says("Creation failed", "unable to use the execution role", *stuck.HomeEfsFileSystemId+" was retained")
	acctest.Equal(t, "id", e.Attr(studioDomainAddress, "id"), *studioDomain(e).DomainId)

	e.Inject("CreateDomain", 1, &simulator.Fault{Drop: true, AfterEffect: true})
	e.Inject("CreateUserProfile", 1, &simulator.Fault{Drop: true, AfterEffect: true})
	e.Apply(studioSite{profile: "ann"}.hcl())
	id := *studioDomain(e).DomainId
	acctest.Equal(t, "profiles", e.AWS.Profiles(), []string{id + "/ann"})

	e.Neighbour().ApplyFails(studioSite{}.hcl()).Says("Domain already exists", `id = "`+id+`@us-east-1"`)
}

func TestStudioOneWayEdits(t *testing.T) {
	e := acctest.New(t, acctest.Options{})
	site := studioSite{
		vpc: "null", top: `home_efs_file_system_creation = "Disabled"` + "\n" + studioBlock("domain_settings.unified_studio_settings",
			`domain_id = "dzd_1"`),
		subnets: " ",
	}
	e.ApplyOnly(site.hcl())
	id := *studioDomain(e).DomainId
	acctest.Equal(t, "volumes", studioVolumes(e), nil)

	site = studioSite{top: `home_efs_file_system_creation = "Enabled"` + "\n" + studioBlock("domain_settings.unified_studio_settings",
		`domain_id = "dzd_1"`)}
	e.Apply(site.hcl())
	d := studioDomain(e)
	acctest.Equal(t, "domain", []string{*d.DomainId, *d.VpcId, *d.HomeEfsFileSystemId},
		[]string{id, "vpc-1", e.Attr(studioDomainAddress, "home_efs_file_system_id")})
}

func TestStudioValidation(t *testing.T) {
	e := acctest.New(t, acctest.Options{})
	e.PlanFails(studioSite{
		vpc: "null", top: `retention_policy { home_efs_file_system = "Keep" }`,
		users: `auto_mount_home_efs = "DefaultAsDomain"` + "\n" + `studio_web_portal = "DISABLED"` + "\n" + `default_landing_uri = "studio::"` +
			"\n" +
			"custom_file_system_config {}\n" +
			studioBlock("space_storage_settings.default_ebs_storage_settings", "default_ebs_volume_size_in_gb = 50",
				"maximum_ebs_volume_size_in_gb = 10"),
	}.hcl()+`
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
	e.ApplyOnly(studioSite{profile: "ann"}.hcl()).Says("Missing optional permission sagemaker:ListDomains")
	studioStartApp(e, new("ann"), nil)
	e.Exits(1, "destroy", "-auto-approve").Says("Missing optional permission sagemaker:ListApps", "App(s) are associated with it")

	// Once somebody else has deleted it all, state is the last place that knows the volume.
	d, client := studioDomain(e), e.SageMaker()
	acctest.Do(e, client.DeleteApp,
		&sagemaker.DeleteAppInput{DomainId: d.DomainId, UserProfileName: new("ann"), AppType: types.AppTypeJupyterLab, AppName: new("lab")})
	acctest.Do(e, client.DeleteUserProfile, &sagemaker.DeleteUserProfileInput{DomainId: d.DomainId, UserProfileName: new("ann")})
	acctest.Do(e, client.DeleteDomain, &sagemaker.DeleteDomainInput{DomainId: d.DomainId})
	e.PlanChanges(studioSite{profile: "ann"}.hcl()).Says("2 to add", "no longer exists", "EFS volume "+*d.HomeEfsFileSystemId)
}
