package provider_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sagemaker"
	"github.com/aws/aws-sdk-go-v2/service/sagemaker/types"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/acctest"
)

// An apply prints its plan first, and fails if the plan that it makes again differs.

// planned is a planned_change that follows another.
func planned(text string) string { return `" -> "` + text + `"` }

const canary = "rollout {\n canary_percent = 25\n max_error_percent = 1\n}\n" + smokeTest

func TestPlanTellsANewFleetFromAResize(t *testing.T) {
	e := acctest.New(t, acctest.Options{})
	with := func(image string, count int, more ...string) string {
		return deployment(variant("main", image, fmt.Sprint("instance_count = ", count)), canary, strings.Join(more, "\n"))
	}
	e.ApplyOnly(with(v1, 4)).Says(`planned_change = "new fleet: it is created; 4 ml.m5.large"`)

	out := e.ApplyOnly(with(v2, 4)).IsQuiet().Says(planned("new fleet: the image of main changes; tested on 1 candidate, then a 25% canary " +
		"for 300 s; up to 8 ml.m5.large at once"))
	out.Omits("- variant_name", "~ status", "instance_count", "failure_reason", "pending_rollout")
	acctest.Equal(t, "unknown values", out.Count("(known after apply)"), 4)
	acctest.Equal(t, "image in state", e.Attr(deploymentAddress, "production_variants.0.deployed_images.0.specified_image"), v2)

	e.ApplyOnly(with(v1, 4)).Says("new fleet: the image of main changes; back to the previous revision, all traffic at once")
	out = e.ApplyOnly(with(v1, 6)).Says(planned("in place: the instance_count of main goes from 4 to 6")).Omits("~ revision")
	acctest.Equal(t, "unknown values", out.Count("(known after apply)"), 2)
	acctest.Equal(t, "count in state", e.Attr(deploymentAddress, "production_variants.0.current_instance_count"), "6")

	e.Apply(with(v1, 6, `tags = { team = "a" }`)).Says(planned("in place: what serves is not touched")).Omits("known after apply")
	e.PlanChanges(with(v1, 6)).Says(planned("in place: what serves is not touched (again)"))
	e.PlanChanges(deployment(variant("main", v1, "instance_count = 6"), variant("b", v2), `kms_key_arn = "key"`)).
		Says("new fleet: variant b is added, kms_key_arn changes; all traffic at once; up to 13 ml.m5.large at once")
}

func TestPlannedChangeOfAnEndpoint(t *testing.T) {
	t.Parallel()
	const how = "; any new model is tested on 1 candidate, then a 25% canary for 300 s; beside the 4 ml.m5.large running now"
	for naming, why := range map[string]string{
		prefixed: "endpoint_config_name changes",
		fixed:    "configuration app or one of its models is not what the instances were started from",
	} {
		t.Run(naming, func(t *testing.T) {
			e := acctest.New(t, acctest.Options{})
			s := stack{modelName: naming, configName: naming, count: 4, endpoint: canary}
			e.ApplyOnly(s.hcl())
			e.ApplyOnly(s.with(v2).hcl()).Says(planned("new fleet: " + why + how)).Omits("- variant_name")

			s.count = 2 // the canary is then half the fleet, which the endpoint's own arguments do not show
			e.Apply(s.with(v3).hcl()).Says(`running now" -> (known after apply)`, `Planned change of endpoint "live"`, "a 50% canary")
			acctest.Equal(t, "count in state", e.Attr(endpointAddress, "production_variants.0.current_instance_count"), "2")
		})
	}
}

func TestPlannedChangeOfAComponent(t *testing.T) {
	e := acctest.New(t, acctest.Options{})
	e.ApplyOnly(hosted{}.hcl())
	e.ApplyOnly(hosted{image: v2}.hcl()).Says(planned("new fleet: model_name changes; all traffic at once")).Omits("current_copy_count")
	e.ApplyOnly(hosted{image: v2, copies: 2}.hcl()).Says(planned("in place: copy_count goes from 1 to 2"))
	e.AWS.ScaleComponent("llm", 3)
	e.Apply(hosted{image: v2, copies: 2}.hcl()).Says("in place: copy_count goes from 3 to 2, it undoes a resize made by hand")
	acctest.Equal(t, "copies in state", e.Attr(componentAddress, "runtime_config.0.current_copy_count"), "2")
}

func TestValuesThatBecomeKnownLeaveThePlanConsistent(t *testing.T) {
	e := acctest.New(t, acctest.Options{})
	with := func(image string, count, round int) string {
		late := fmt.Sprintf("resource \"terraform_data\" \"late\" {\n input = { image = %q, count = %d, round = %d }\n}\n", image, count, round)
		plain := strings.Replace(stack{modelName: fixed, configName: fixed, image: "late"}.hcl(), `"live"`, `"plain"`, 1)
		hcl := deployment(variant("main", "late", "instance_count = terraform_data.late.output.count"), canary) + plain
		hcl += "resource \"terraform_data\" \"reader\" {\n" +
			"input = [sagemaker_deployment.d.planned_change, sagemaker_endpoint.e.planned_change]\n}\n"
		return late + strings.ReplaceAll(hcl, `image = "late"`, "image = terraform_data.late.output.image")
	}
	e.ApplyOnly(with(v1, 4, 0))
	e.ApplyOnly(with(v1, 4, 1)).Says("As far as it is known before the apply, new fleet: the image of main changes")
	e.ApplyOnly(with(v1, 8, 1))
	acctest.Equal(t, "rollouts", e.Endpoint("live").Rollouts+e.Endpoint("plain").Rollouts, 0)
	e.Apply(with(v2, 8, 1))
	e.Serves("live", v2)
	e.Serves("plain", v2)
}

func TestPlanSaysResumeAndReplace(t *testing.T) {
	e := acctest.New(t, acctest.Options{})
	e.ApplyOnly(deployment(variant("main", v1), smokeTest))
	_, release := e.Interrupt(deployment(variant("main", v2), smokeTest), acctest.Kill, acctest.On("UpdateEndpoint"))
	release()
	e.ApplyOnly(deployment(variant("main", v2), smokeTest)).Says(planned("resume: an earlier rollout is unfinished; what serves is checked"))

	e.PlanChanges(deployment(variant("main", v2), smokeTest), "-replace="+deploymentAddress).Omits("it is created")
	e.Exits(0, "taint", deploymentAddress)
	e.PlanChanges(deployment(variant("main", v2), smokeTest)).Says("Replace: it is tainted").Omits("it is created")
	e.Exits(0, "untaint", deploymentAddress)

	e.AWS.SetStatus("live", "Failed", "The hardware is gone.")
	e.Apply(deployment(variant("main", v2), smokeTest)).Says("Replace: it is Failed, and never serves again")
	e.Serves("live", v2)
}

func TestPromotingAShadowLeavesThePlanConsistent(t *testing.T) {
	e := acctest.New(t, acctest.Options{})
	const reader = "resource \"terraform_data\" \"names\" {\n input = sagemaker_deployment.d.production_variants[*].variant_name\n}"
	e.ApplyOnly(deployment(variant("a", v1), "shadow_"+variant("b", v2)) + reader)
	e.Apply(deployment(variant("a", v1), variant("b", v2)) + reader)
	acctest.Equal(t, "names", e.Attr("terraform_data.names", "output.value"), `["a","b"]`)

	acctest.Do(e, e.SageMaker().DeleteModel, &sagemaker.DeleteModelInput{ModelName: new(e.Attr(deploymentAddress, "model_names.a"))})
	e.Apply(deployment(variant("a", v1), variant("b", v2))).Says("in place: its configuration or a model has been deleted, and is made again")
	acctest.Equal(t, "rollouts", e.Endpoint("live").Rollouts, 1)
}

func TestPlanSaysWhatItUndoes(t *testing.T) {
	t.Parallel()
	for name, hcl := range map[string]string{"deployment": deployment(variant("main", v1)), "endpoint": stack{}.hcl()} {
		t.Run(name, func(t *testing.T) {
			e := acctest.New(t, acctest.Options{})
			e.ApplyOnly(hcl)
			e.AWS.Scale("live", "main", 3)
			if name == "endpoint" {
				e.PlanIsEmpty(hcl).Says("Endpoint was resized by hand", "runs 3 instances, its configuration asks for 1")
			} else {
				e.PlanChanges(hcl).Says("the instance_count of main goes from 3 to 1, it undoes a resize made by hand")
			}
			makeByHand(e, "hotfix", v2)
			acctest.Do(e, e.SageMaker().UpdateEndpoint, &sagemaker.UpdateEndpointInput{EndpointName: new("live"), EndpointConfigName: new("hotfix")})
			e.Apply(hcl).Says("it undoes a change made by hand, the move to configuration hotfix")
			e.Serves("live", v1)
			next := e.PlanChanges(strings.Replace(hcl, v1, v3, 1))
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
			Containers:                              []types.ModelPackageContainerDefinition{{Image: new(v1)}},
			SupportedRealtimeInferenceInstanceTypes: []types.ProductionVariantInstanceType{"ml.c5.large"},
		},
	})
	const unlisted = "instance_type is not among those that the model package lists, so SageMaker may refuse it: ml.c5.large"
	packaged := strings.NewReplacer(fmt.Sprintf("image = %q", v1), fmt.Sprintf("model_package_name = %q", *out.ModelPackageArn))
	e.PlanChanges(packaged.Replace(deployment(variant("main", v1)))).Says(unlisted)
	e.PlanChanges(packaged.Replace(stack{modelName: fixed}.hcl())).Says(unlisted)
	e.PlanChanges(packaged.Replace(stack{modelName: fixed, instanceType: "ml.c5.large"}.hcl())).IsQuiet()

	needing := func(n string) string {
		return strings.Replace(hosted{}.hcl(), "devices_required = 1", "devices_required = "+n, 1)
	}
	const tooMany = "is more than an ml.g5.12xlarge has, which is 4"
	e.PlanChanges(needing("8")).Says(tooMany)
	e.ApplyOnly(needing("4")).IsQuiet()
	e.PlanChanges(needing("5")).Says(tooMany)
}
