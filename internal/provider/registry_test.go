package provider_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/sagemaker"
	"github.com/aws/aws-sdk-go-v2/service/sagemaker/types"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/simulator"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/acctest"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/stacks"
)

// register makes a group with an Approved package of each image, and returns their ARNs.
func register(e *acctest.Env, images ...string) (packages []string) {
	acctest.Do(e, e.SageMaker().CreateModelPackageGroup, &sagemaker.CreateModelPackageGroupInput{ModelPackageGroupName: new("churn")})
	for _, image := range images {
		out := acctest.Do(e, e.SageMaker().CreateModelPackage, &sagemaker.CreateModelPackageInput{
			ModelPackageGroupName: new("churn"), ModelApprovalStatus: types.ModelApprovalStatusApproved,
			InferenceSpecification: &types.InferenceSpecification{Containers: []types.ModelPackageContainerDefinition{{Image: &image}}},
		})
		packages = append(packages, *out.ModelPackageArn)
	}
	return packages
}

func judge(e *acctest.Env, name string, status types.ModelApprovalStatus) {
	acctest.Do(e, e.SageMaker().UpdateModelPackage, &sagemaker.UpdateModelPackageInput{ModelPackageArn: &name, ModelApprovalStatus: status})
}

// packaged puts a package in the place of the image.
func packaged(hcl, name string) string {
	return strings.Replace(hcl, fmt.Sprintf("image = %q", stacks.V1), fmt.Sprintf("model_package_name = %q", name), 1)
}

func TestRejectedPackageIsNotDeployed(t *testing.T) {
	acctest.ThroughCLI(t)
	e := acctest.New(t, acctest.Options{})
	packages := register(e, stacks.V1, stacks.V2, stacks.Flaky)
	with := func(i int) string {
		cold := fmt.Sprintf("variant {\n image = %q\n%s}", stacks.V1, stacks.Serverless)
		return packaged(stacks.Deployment(cold, stacks.SmokeTest, stacks.Watched("")), packages[i])
	}
	e.ApplyOnly(with(0))
	e.PlanChanges(with(1), "-out=saved.plan")
	judge(e, packages[1], types.ModelApprovalStatusRejected)
	e.Sim.ResetCalls()
	e.Exits(1, "apply", "saved.plan").Says("Model package is not approved", "is Rejected")
	e.PlanFails(with(1)).Says("Model package is not approved")
	acctest.Equal(t, "writes", e.Writes(), nil)

	// This time it is rejected while its candidate runs.
	judge(e, packages[1], types.ModelApprovalStatusApproved)
	e.Inject("DeleteEndpoint", 1, &simulator.Fault{Then: func() { judge(e, packages[1], types.ModelApprovalStatusRejected) }})
	e.ApplyFails(with(1)).Says("Model package is not approved")
	acctest.Equal(t, "updates", stacks.Updates(e), 0)

	judge(e, packages[0], types.ModelApprovalStatusRejected)
	e.ApplyFails(with(2)).Says("which is serving again")
	e.Serves("live", stacks.V1)
	e.PlanIsEmpty(with(0)).Says("The model package that serves is Rejected")
}

func TestModelOfARejectedPackageIsNotGivenUpForGood(t *testing.T) {
	e := acctest.New(t, acctest.Options{})
	packages := register(e, stacks.V1, stacks.Unanswering)
	s := stacks.Stack{ModelName: stacks.Fixed, Endpoint: stacks.TestAfter}
	e.ApplyOnly(packaged(s.HCL(), packages[0]))
	judge(e, packages[0], types.ModelApprovalStatusRejected)
	e.ApplyFails(packaged(s.HCL(), packages[1])).Says("could not be made again", "No way back to the old model")
	s.ModelName = stacks.Prefixed
	e.ApplyFails(packaged(s.HCL(), packages[1])).Says("which is serving again")
	e.Serves("live", stacks.V1)
}

func TestNewestApprovedIsNarrowed(t *testing.T) {
	e := acctest.New(t, acctest.Options{})
	packages := register(e, stacks.V1, stacks.V2, stacks.V3)
	for i, stage := range []string{"Production", "Staging"} {
		acctest.Do(e, e.SageMaker().UpdateModelPackage, &sagemaker.UpdateModelPackageInput{
			ModelPackageArn: &packages[i], ModelLifeCycle: &types.ModelLifeCycle{Stage: &stage, StageStatus: new("Approved")},
			CustomerMetadataProperties: map[string]string{"market": "eu"},
		})
	}
	lookup := func(name, filter string) string {
		return fmt.Sprintf("data \"sagemaker_model_package\" %q {\n model_package_group_name = \"churn\"\n%s\n}\n", name, filter)
	}
	e.Apply(lookup("stage", "with_stage = \"Production\"\nwith_stage_status = \"Approved\"") +
		lookup("market", `with_metadata = { market = "eu" }`))
	found := []string{e.Attr("data.sagemaker_model_package.stage", "arn"), e.Attr("data.sagemaker_model_package.market", "arn")}
	acctest.Equal(t, "packages", found, packages[:2])
	e.PlanFails(lookup("none", `with_metadata = { market = "us" }`)).Says("no Approved package with that stage and metadata")
}
