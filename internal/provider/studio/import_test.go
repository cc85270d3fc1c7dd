package studio_test

import (
	"fmt"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/sagemaker"
	"github.com/aws/aws-sdk-go-v2/service/sagemaker/types"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/acctest"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/stacks"
)

// studioByHand makes the domain and the profile of a plain studioSite, with settings that it lacks.
func studioByHand(e *acctest.Env) (domain *sagemaker.CreateDomainOutput, profileARN string) {
	domain = acctest.Do(e, e.SageMaker().CreateDomain, &sagemaker.CreateDomainInput{
		DomainName: new("team"), AuthMode: types.AuthModeIam, VpcId: new("vpc-1"), SubnetIds: []string{"subnet-1"},
		DefaultUserSettings: &types.UserSettings{
			ExecutionRole: new(acctest.Role), SecurityGroups: []string{"sg-1"},
			CustomFileSystemConfigs: []types.CustomFileSystemConfig{
				&types.CustomFileSystemConfigMemberEFSFileSystemConfig{Value: types.EFSFileSystemConfig{FileSystemId: new("fs-0123456789abcdef0")}},
			},
			KernelGatewayAppSettings: &types.KernelGatewayAppSettings{CustomImages: []types.CustomImage{{ImageName: new("lab"),
				AppImageConfigName: new("lab")}}},
		},
	})
	return domain, *acctest.Do(e, e.SageMaker().CreateUserProfile,
		&sagemaker.CreateUserProfileInput{DomainId: domain.DomainId, UserProfileName: new("ann")}).UserProfileArn
}

func studioImports(domain, profile string) string {
	return fmt.Sprintf("import {\nto = %s\n%s\n}\nimport {\nto = %s\n%s\n}\n", stacks.StudioDomainAddress, domain, stacks.StudioProfileAddress,
		profile)
}

func TestStudioImportClearsNothing(t *testing.T) {
	acctest.ThroughCLI(t)
	e := acctest.Quirky(t)
	d, _ := studioByHand(e)
	site := stacks.StudioSite{Profile: "ann"}
	e.ApplyOnly(site.HCL()+studioImports(`id = "`+*d.DomainArn+`"`, `id = "`+*d.DomainId+`/ann@us-east-1"`)).
		Says("2 imported, 0 added, 0 changed", "Settings outside the configuration", "default_user_settings.security_groups")
	acctest.Equal(t, "ids", []string{e.Attr(stacks.StudioDomainAddress, "id"), e.Attr(stacks.StudioProfileAddress, "id")},
		[]string{*d.DomainId, *d.DomainId + "/ann"})

	site.Role = stacks.StudioOtherRole
	e.Sim.ResetCalls()
	e.Apply(site.HCL())
	studioSent(e, "UpdateDomain", `{"DefaultUserSettings": {"ExecutionRole": "`+stacks.StudioOtherRole+`"}}`)

	site.Users = "security_groups = []"
	e.PlanChanges(site.HCL()).Says(`- "sg-1"`)
}

func TestStudioGeneratedConfigurationPlansNothing(t *testing.T) {
	e := acctest.Quirky(t)
	d, profileARN := studioByHand(e)
	e.File("main.tf", studioImports(`id = "`+*d.DomainId+`@us-east-1"`, `id = "`+profileARN+`"`))
	e.Exits(0, "plan", "-generate-config-out=generated.tf").Says("2 to import, 0 to add, 0 to change")
	e.Exits(0, "plan").Says("2 to import, 0 to add, 0 to change").Omits("Settings outside")
}

func TestStudioImportByIdentity(t *testing.T) {
	acctest.Needs(t, "1.12", "")
	e := acctest.New(t, acctest.Options{})
	d, _ := studioByHand(e)
	e.Apply(stacks.StudioSite{Profile: "ann"}.HCL() + studioImports(
		`identity = { id = "`+*d.DomainId+`" }`,
		`identity = { domain_id = "`+*d.DomainId+`", user_profile_name = "ann" }`,
	)).Says("2 imported, 0 added, 0 changed")
}
