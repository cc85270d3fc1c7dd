package provider_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/sagemaker"
	"github.com/aws/aws-sdk-go-v2/service/sagemaker/types"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/simulator"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/acctest"
)

const (
	studioDomainAddress  = "sagemaker_domain.d"
	studioProfileAddress = "sagemaker_user_profile.p"

	studioOtherRole = "arn:aws:iam::" + simulator.Account + ":role/other"
	studioBadRole   = "arn:aws:iam::" + simulator.Account + ":role/failing"
	studioImage     = "arn:aws:sagemaker:us-east-1:" + simulator.Account + ":image/lab"
	studioVersion   = "arn:aws:sagemaker:us-east-1:" + simulator.Account + ":image-version/lab/1"
	studioLifecycle = "arn:aws:sagemaker:us-east-1:" + simulator.Account + ":studio-lifecycle-config/start"

	studioErases = `retention_policy { home_efs_file_system = "Delete" }` + "\n"
	studioAllows = "allow_replacement = true\n"
	studioForces = "force_delete_apps = true\n"
)

// studioSite is a domain and, if profile is set, a profile of that name.
// top, users and own are more HCL for the domain, its user settings and the profile.
type studioSite struct {
	name, vpc, subnets, role string
	top, users               string
	profile, own             string
}

func (s studioSite) hcl() string {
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
`, cmp.Or(s.name, "team"), cmp.Or(s.vpc, `"vpc-1"`), cmp.Or(s.subnets, `"subnet-1"`), s.top, cmp.Or(s.role, acctest.Role), s.users)
	if s.profile != "" {
		hcl += fmt.Sprintf(`
resource "sagemaker_user_profile" "p" {
  domain_id         = sagemaker_domain.d.id
  user_profile_name = %q
  %s
}
`, s.profile, s.own)
	}
	return hcl
}

// studioBlock nests HCL in the blocks of a dotted path.
func studioBlock(path string, lines ...string) string {
	return strings.ReplaceAll(path, ".", " {\n") + " {\n" + strings.Join(lines, "\n") + strings.Repeat("\n}", strings.Count(path, ".")+1) +
		"\n"
}

// studioDomain describes the only domain.
func studioDomain(e *acctest.Env) *sagemaker.DescribeDomainOutput {
	e.T.Helper()
	ids := e.AWS.Domains()
	if len(ids) != 1 {
		e.T.Fatalf("the region holds domains %v, want one", ids)
	}
	return acctest.Do(e, e.SageMaker().DescribeDomain, &sagemaker.DescribeDomainInput{DomainId: &ids[0]})
}

func studioProfile(e *acctest.Env, name string) *sagemaker.DescribeUserProfileOutput {
	e.T.Helper()
	return acctest.Do(e, e.SageMaker().DescribeUserProfile,
		&sagemaker.DescribeUserProfileInput{DomainId: studioDomain(e).DomainId, UserProfileName: &name})
}

func studioStartApp(e *acctest.Env, profile, space *string) {
	e.T.Helper()
	acctest.Do(e, e.SageMaker().CreateApp, &sagemaker.CreateAppInput{
		DomainId: studioDomain(e).DomainId, UserProfileName: profile, SpaceName: space, AppType: types.AppTypeJupyterLab, AppName: new("lab"),
	})
}

// studioVolumes maps each volume to whether it has outlived its domain.
func studioVolumes(e *acctest.Env) map[string]bool {
	volumes := map[string]bool{}
	for _, v := range e.AWS.Volumes() {
		volumes[v.ID] = v.Retained
	}
	return volumes
}

// studioSent requires the bodies of an operation's calls since the last check, without the object's name.
func studioSent(e *acctest.Env, operation string, want ...string) {
	e.T.Helper()
	decode := func(body []byte) (members map[string]any) {
		e.Must(json.Unmarshal(body, &members))
		delete(members, "DomainId")
		delete(members, "UserProfileName")
		return members
	}
	var got, wanted []map[string]any
	for _, c := range e.Sim.Calls() {
		if c.Operation == operation {
			got = append(got, decode(c.Body))
		}
	}
	for _, body := range want {
		wanted = append(wanted, decode([]byte(body)))
	}
	acctest.Equal(e.T, operation, got, wanted)
	e.Sim.ResetCalls()
}
