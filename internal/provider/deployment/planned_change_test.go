package deployment_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/sagemaker"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/acctest"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/stacks"
)

func TestPlanTellsANewFleetFromAResize(t *testing.T) {
	acctest.ThroughCLI(t)
	e := acctest.New(t, acctest.Options{})
	with := func(image string, count int, more ...string) string {
		return stacks.Deployment(stacks.Variant("main", image, fmt.Sprint("instance_count = ", count)), stacks.Canary, strings.Join(more, "\n"))
	}
	e.ApplyOnly(with(stacks.V1, 4)).Says(`planned_change = "new fleet: it is created; 4 ml.m5.large"`)

	out := e.ApplyOnly(with(stacks.V2, 4)).IsQuiet().
		Says(stacks.Planned("new fleet: the image of main changes; tested on 1 candidate, then a 25% canary " +
			"for 300 s, watched by SageMaker; needs room for 8 ml.m5.large"))
	out.Omits("- variant_name", "~ status", "instance_count", "failure_reason", "pending_rollout")
	acctest.Equal(t, "unknown values", out.Count("(known after apply)"), 4)
	image := e.Attr(stacks.DeploymentAddress, "production_variants.0.deployed_images.0.specified_image")
	acctest.Equal(t, "the image in state is by digest", strings.HasPrefix(image, "registry.example/app@sha256:"), true)

	e.ApplyOnly(with(stacks.V1, 4)).Says("new fleet: the image of main changes; back to an earlier release, all traffic at once")
	out = e.ApplyOnly(with(stacks.V1, 6)).Says(stacks.Planned("in place: the instance_count of main goes from 4 to 6")).Omits("~ revision")
	acctest.Equal(t, "unknown values", out.Count("(known after apply)"), 2)
	acctest.Equal(t, "count in state", e.Attr(stacks.DeploymentAddress, "production_variants.0.current_instance_count"), "6")

	e.Apply(with(stacks.V1, 6, `tags = { team = "a" }`)).
		Says(stacks.Planned("in place: what serves is not touched")).Omits("known after apply")
	e.PlanChanges(with(stacks.V1, 6)).Says(stacks.Planned("in place: what serves is not touched."))
	e.PlanChanges(stacks.Deployment(stacks.Variant("main", stacks.V1, "instance_count = 6"), stacks.Variant("b", stacks.V2),
		`kms_key_arn = "key"`)).
		Says("new fleet: variant b is added, kms_key_arn changes; all traffic at once; needs room for 13 ml.m5.large")
}

func TestPlanSaysResumeAndReplace(t *testing.T) {
	e := acctest.New(t, acctest.Options{})
	e.ApplyOnly(stacks.Deployment(stacks.Variant("main", stacks.V1), stacks.TestAfter))
	_, release := e.Interrupt(stacks.Deployment(stacks.Variant("main", stacks.V2), stacks.TestAfter), acctest.Kill,
		acctest.On("UpdateEndpoint"))
	release()
	e.ApplyOnly(stacks.Deployment(stacks.Variant("main", stacks.V2), stacks.TestAfter)).
		Says(stacks.Planned("resume: an earlier rollout is unfinished; what serves is checked"))

	e.PlanChanges(stacks.Deployment(stacks.Variant("main", stacks.V2), stacks.TestAfter),
		"-replace="+stacks.DeploymentAddress).Omits("it is created")
	e.Exits(0, "taint", stacks.DeploymentAddress)
	e.PlanChanges(stacks.Deployment(stacks.Variant("main", stacks.V2), stacks.TestAfter)).Says("Replace: it is tainted").Omits("it is created")
	e.Exits(0, "untaint", stacks.DeploymentAddress)

	e.AWS.SetStatus("live", "Failed", "The hardware is gone.")
	e.Apply(stacks.Deployment(stacks.Variant("main", stacks.V2), stacks.TestAfter)).Says("Replace: it is Failed, and never serves again")
	e.Serves("live", stacks.V2)
}

func TestPromotingAShadowLeavesThePlanConsistent(t *testing.T) {
	e := acctest.New(t, acctest.Options{})
	const reader = "resource \"terraform_data\" \"names\" {\n input = sagemaker_deployment.d.production_variants[*].variant_name\n}"
	e.ApplyOnly(stacks.Deployment(stacks.Variant("a", stacks.V1), "shadow_"+stacks.Variant("b", stacks.V2)) + reader)
	e.Apply(stacks.Deployment(stacks.Variant("a", stacks.V1), stacks.Variant("b", stacks.V2)) + reader)
	acctest.Equal(t, "names", e.Attr("terraform_data.names", "output.value"), `["a","b"]`)

	acctest.Do(e, e.SageMaker().DeleteModel, &sagemaker.DeleteModelInput{ModelName: new(e.Attr(stacks.DeploymentAddress, "model_names.a"))})
	e.Apply(stacks.Deployment(stacks.Variant("a", stacks.V1), stacks.Variant("b", stacks.V2))).
		Says("in place: its configuration or a model has been deleted, and is made again")
	acctest.Equal(t, "rollouts", e.Endpoint("live").Rollouts, 1)
}
