package stacks

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/sagemaker"
	"github.com/aws/aws-sdk-go-v2/service/sagemaker/types"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/simulator"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/acctest"
)

const (
	// StudioDomainAddress is the address of StudioSite's domain.
	StudioDomainAddress = "sagemaker_domain.d"
	// StudioProfileAddress is the address of StudioSite's profile.
	StudioProfileAddress = "sagemaker_user_profile.p"

	// StudioOtherRole is a second role that the simulator accepts.
	StudioOtherRole = "arn:aws:iam::" + simulator.Account + ":role/other"
)

// StudioSite is a domain and, if profile is set, a profile of that name.
// top, users and own are more HCL for the domain, its user settings and the profile.
type StudioSite struct {
	Name, Vpc, Subnets, Role string
	Top, Users               string
	Profile, Own             string
}

// HCL returns the configuration.
func (s StudioSite) HCL() string {
	hcl := fmt.Sprintf(`
resource "sagemaker_domain" "d" {
  domain_name = %q
  auth_mode   = "IAM"
  vpc_id      = %s
  subnet_ids  = [%s]
  %s
  default_user_settings {
    execution_role = %q
    %s
  }
}
`, cmp.Or(s.Name, "team"), cmp.Or(s.Vpc, `"vpc-1"`), cmp.Or(s.Subnets, `"subnet-1"`), s.Top, cmp.Or(s.Role, acctest.Role), s.Users)
	if s.Profile != "" {
		hcl += fmt.Sprintf(`
resource "sagemaker_user_profile" "p" {
  domain_id         = sagemaker_domain.d.id
  user_profile_name = %q
  %s
}
`, s.Profile, s.Own)
	}
	return hcl
}

// StudioBlock nests HCL in the blocks of a dotted path.
func StudioBlock(path string, lines ...string) string {
	return strings.ReplaceAll(path, ".", " {\n") + " {\n" + strings.Join(lines, "\n") + strings.Repeat("\n}", strings.Count(path, ".")+1) +
		"\n"
}

// StudioDomain describes the only domain.
func StudioDomain(e *acctest.Env) *sagemaker.DescribeDomainOutput {
	e.T.Helper()
	ids := e.AWS.Domains()
	if len(ids) != 1 {
		e.T.Fatalf("the region holds domains %v, want one", ids)
	}
	return acctest.Do(e, e.SageMaker().DescribeDomain, &sagemaker.DescribeDomainInput{DomainId: &ids[0]})
}

// StudioStartApp starts an app of a profile or of a space, in the only domain.
func StudioStartApp(e *acctest.Env, profile, space *string) {
	e.T.Helper()
	acctest.Do(e, e.SageMaker().CreateApp, &sagemaker.CreateAppInput{
		DomainId: StudioDomain(e).DomainId, UserProfileName: profile, SpaceName: space, AppType: types.AppTypeJupyterLab, AppName: new("lab"),
	})
}
