package interop_test

import (
	"fmt"
	"maps"
	"slices"
	"testing"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/images"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/acctest"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/interop"
)

// places has each repository, and each region for one repository of each set of accounts.
func places(table *images.Table) (all []interop.Place) {
	regions, seen := map[string]string{}, map[string]bool{}
	for _, accounts := range table.Prebuilt {
		maps.Copy(regions, accounts)
	}
	for _, repository := range table.Repositories() {
		accounts := fmt.Sprint(table.Prebuilt[repository])
		for region := range regions {
			if !seen[accounts] || region == "us-east-1" {
				all = append(all, interop.Place{Repository: repository, Region: region})
			}
		}
		seen[accounts] = true
	}
	return all
}

func TestPrebuiltImagesAreThoseOfHashicorpAWS(t *testing.T) {
	e, table := withAWS(t, interop.AWS6), images.BuiltIn()
	repositories, err := interop.PrebuiltRepositories(t.Context(), e.Workspace)
	e.Must(err)
	acctest.Equal(t, "repositories", table.Repositories(), slices.Sorted(slices.Values(repositories)))

	asked := places(table)
	theirs, err := interop.PrebuiltAccounts(t.Context(), e.Workspace, "aws", asked)
	e.Must(err)
	ours, err := interop.PrebuiltAccounts(t.Context(), e.Workspace, "sagemaker", asked)
	e.Must(err)
	acctest.Equal(t, "accounts", ours, theirs)

	hcl := "provider \"aws\" {}\n"
	for _, provider := range []string{"aws", "sagemaker"} {
		hcl += fmt.Sprintf(`
data "aws_sagemaker_prebuilt_ecr_image" %[1]q {
  provider        = %[1]s
  count           = 2
  repository_name = "pytorch-inference"
  image_tag       = [null, "2.6.0-cpu-py312"][count.index]
  region          = [null, "af-south-1"][count.index]
  dns_suffix      = [null, "example.org"][count.index]
}`, provider)
	}
	const lookup = "data.aws_sagemaker_prebuilt_ecr_image."
	e.ApplyOnly(hcl + "\noutput \"same\" { value = " + lookup + "aws == " + lookup + "sagemaker }").
		Says("same = true")
}
