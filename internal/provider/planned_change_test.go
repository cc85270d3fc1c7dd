package provider_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sagemaker"
	"github.com/aws/aws-sdk-go-v2/service/sagemaker/types"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/acctest"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/stacks"
)

// An apply prints its plan first, and fails if the plan that it makes again differs.

func TestValuesThatBecomeKnownLeaveThePlanConsistent(t *testing.T) {
	e := acctest.New(t, acctest.Options{})
	with := func(image string, count, round int) string {
		late := fmt.Sprintf("resource \"terraform_data\" \"late\" {\n input = { image = %q, count = %d, round = %d }\n}\n", image, count, round)
		plain := strings.Replace(stacks.Stack{ModelName: stacks.Fixed, ConfigName: stacks.Fixed, Image: "late"}.HCL(), `"live"`, `"plain"`, 1)
		hcl := stacks.Deployment(stacks.Variant("main", "late", "instance_count = terraform_data.late.output.count"), stacks.Canary) + plain
		hcl += "resource \"terraform_data\" \"reader\" {\n" +
			"input = [sagemaker_deployment.d.planned_change, sagemaker_endpoint.e.planned_change]\n}\n"
		return late + strings.ReplaceAll(hcl, `image = "late"`, "image = terraform_data.late.output.image")
	}
	e.ApplyOnly(with(stacks.V1, 4, 0))
	e.ApplyOnly(with(stacks.V1, 4, 1)).Says("As far as it is known before the apply, new fleet: the image of main changes")
	e.ApplyOnly(with(stacks.V1, 8, 1))
	acctest.Equal(t, "rollouts", e.Endpoint("live").Rollouts+e.Endpoint("plain").Rollouts, 0)
	e.Apply(with(stacks.V2, 8, 1))
	e.Serves("live", stacks.V2)
	e.Serves("plain", stacks.V2)
}

func TestPlanSaysWhatItUndoes(t *testing.T) {
	t.Parallel()
	for name, hcl := range map[string]string{"deployment": stacks.Deployment(stacks.Variant("main", stacks.V1)),
		"endpoint": stacks.Stack{}.HCL()} {
		t.Run(name, func(t *testing.T) {
			e := acctest.New(t, acctest.Options{})
			e.ApplyOnly(hcl)
			e.AWS.Scale("live", "main", 3)
			if name == "endpoint" {
				e.PlanIsEmpty(hcl).Says("Endpoint was resized by hand", "runs 3 instances, its configuration asks for 1")
			} else {
				e.PlanChanges(hcl).Says("the instance_count of main goes from 3 to 1, it undoes a resize made by hand")
			}
			makeByHand(e, "hotfix", stacks.V2)
			acctest.Do(e, e.SageMaker().UpdateEndpoint, &sagemaker.UpdateEndpointInput{EndpointName: new("live"), EndpointConfigName: new("hotfix")})
			e.Apply(hcl).Says("it undoes a change made by hand, the move to configuration hotfix")
			e.Serves("live", stacks.V1)
			next := e.PlanChanges(strings.Replace(hcl, stacks.V1, stacks.V3, 1))
			acctest.Equal(t, "mentions, of which one is the last change's", next.Count("a change made by hand"), 1)
		})
	}
}

// makeByHand creates a model and a configuration of one name, as a notebook would.
func makeByHand(e *acctest.Env, name, image string) {
	e.T.Helper()
	acctest.Do(e, e.SageMaker().CreateModel, &sagemaker.CreateModelInput{
		ModelName: &name, ExecutionRoleArn: new(acctest.Role),
		PrimaryContainer: &types.ContainerDefinition{Image: &image, ModelDataUrl: new("s3://models/model.tar.gz")},
	})
	acctest.Do(e, e.SageMaker().CreateEndpointConfig, &sagemaker.CreateEndpointConfigInput{
		EndpointConfigName: &name, ProductionVariants: []types.ProductionVariant{
			{VariantName: new("main"), ModelName: &name, InstanceType: "ml.m5.large", InitialInstanceCount: aws.Int32(1)},
		},
	})
}

func TestPlanWarnsOfAModelThatDoesNotFit(t *testing.T) {
	e := acctest.New(t, acctest.Options{})
	out := acctest.Do(e, e.SageMaker().CreateModelPackage, &sagemaker.CreateModelPackageInput{
		ModelPackageName: new("churn"), InferenceSpecification: &types.InferenceSpecification{
			Containers:                              []types.ModelPackageContainerDefinition{{Image: new(stacks.V1)}},
			SupportedRealtimeInferenceInstanceTypes: []types.ProductionVariantInstanceType{"ml.c5.large"},
		},
	})
	const unlisted = "instance_type is not among those that the model package lists, so SageMaker may refuse it: ml.c5.large"
	packaged := strings.NewReplacer(fmt.Sprintf("image = %q", stacks.V1), fmt.Sprintf("model_package_name = %q", *out.ModelPackageArn))
	e.PlanChanges(packaged.Replace(stacks.Deployment(stacks.Variant("main", stacks.V1)))).Says(unlisted)
	e.PlanChanges(packaged.Replace(stacks.Stack{ModelName: stacks.Fixed}.HCL())).Says(unlisted)
	e.PlanChanges(packaged.Replace(stacks.Stack{ModelName: stacks.Fixed, InstanceType: "ml.c5.large"}.HCL())).IsQuiet()

	needing := func(n string) string {
		return strings.Replace(stacks.Hosted{}.HCL(), "devices_required = 1", "devices_required = "+n, 1)
	}
	const tooMany = "is more than an ml.g5.12xlarge has, which is 4"
	e.PlanChanges(needing("8")).Says(tooMany)
	e.ApplyOnly(needing("4")).IsQuiet()
	e.PlanChanges(needing("5")).Says(tooMany)
}
