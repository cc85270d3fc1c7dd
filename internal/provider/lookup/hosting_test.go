package lookup_test

import (
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sagemaker"
	"github.com/aws/aws-sdk-go-v2/service/sagemaker/types"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/simulator"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/acctest"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/stacks"
)

func TestLookups(t *testing.T) {
	e := acctest.New(t, acctest.Options{OwnProcess: true, Simulator: simulator.Options{Quirks: simulator.AllQuirks()}})
	e.ApplyOnly(stacks.Stack{ModelName: stacks.Fixed, ConfigName: stacks.Fixed, Count: 2, Model: `tags = { team = "ml" }`,
		Variant: "initial_variant_weight = 0.8"}.HCL())

	reader := e.Neighbour()
	reader.Apply(`
data "sagemaker_endpoint" "e" {
  name   = "live"
  region = "us-east"
}
data "sagemaker_endpoint_configuration" "c" { name = data.sagemaker_endpoint.e.endpoint_config_name }
data "sagemaker_model" "m" { name = data.sagemaker_endpoint_configuration.c.production_variants[0].model_name }`)
	for _, c := range [][3]string{
		{"endpoint.e", "status", "InService"},
		{"endpoint.e", "region", "us-east-1"},
		{"endpoint.e", "production_variants.0.current_instance_count", "2"},
		{"endpoint.e", "invocation_url", e.Sim.URL + "/endpoints/live/invocations"},
		{"endpoint_configuration.c", "production_variants.0.initial_variant_weight", "0.8"},
		{"model.m", "primary_container.0.image", stacks.V1},
		{"model.m", "tags.team", "ml"},
		{"model.m", "arn", e.Attr("sagemaker_model.m", "arn")},
	} {
		acctest.Equal(t, c[0]+"."+c[1], reader.Attr("data.sagemaker_"+c[0], c[1]), c[2])
	}

	reader.PlanFails(`
data "sagemaker_endpoint" "e" { name = "nope" }
data "sagemaker_endpoint_configuration" "c" { name = "nope" }
data "sagemaker_model_package" "group" { model_package_group_name = "nope" }
data "sagemaker_model_package" "arn" { arn = "arn:aws:sagemaker:us-east-1:123456789012:model-package/nope/1" }
data "sagemaker_model_package" "neither" {}`).Says(`There is no endpoint "nope" in us-east-1`, `There is no endpoint configuration "nope"`,
		"has no Approved package", "There is no model package", "arn or model_package_group_name must be set")
}

func TestApprovingAModelRollsItOut(t *testing.T) {
	e := acctest.Quirky(t) // its lists begin with an empty page
	group := aws.String("churn")
	acctest.Do(e, e.SageMaker().CreateModelPackageGroup, &sagemaker.CreateModelPackageGroupInput{ModelPackageGroupName: group})
	register := func(image string, approval types.ModelApprovalStatus) *string {
		return acctest.Do(e, e.SageMaker().CreateModelPackage, &sagemaker.CreateModelPackageInput{
			ModelPackageGroupName: group, ModelApprovalStatus: approval,
			InferenceSpecification: &types.InferenceSpecification{Containers: []types.ModelPackageContainerDefinition{{Image: &image}}},
		}).ModelPackageArn
	}
	first := register(stacks.V1, types.ModelApprovalStatusApproved)
	second := register(stacks.V2, types.ModelApprovalStatusPendingManualApproval)
	register(stacks.V3, types.ModelApprovalStatusRejected)

	hcl := stacks.Deployment("variant {\n model_package_name = data.sagemaker_model_package.newest.arn\n instance_type = \"ml.m5.large\"\n}") +
		`
data "sagemaker_model_package" "newest" { model_package_group_name = "churn" }
data "sagemaker_model_package" "first" { arn = "` + *first + `" }`
	e.ApplyOnly(hcl)
	e.Serves("live", stacks.V1)

	acctest.Do(e, e.SageMaker().UpdateModelPackage,
		&sagemaker.UpdateModelPackageInput{ModelPackageArn: second, ModelApprovalStatus: types.ModelApprovalStatusApproved})
	e.Apply(hcl)
	e.Serves("live", stacks.V2)
	acctest.Equal(t, "newest version", e.Attr("data.sagemaker_model_package.newest", "model_package_version"), "2")
	acctest.Equal(t, "first image", e.Attr("data.sagemaker_model_package.first", "inference_specification.0.containers.0.image"), stacks.V1)
}
