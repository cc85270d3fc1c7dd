package provider_test

import (
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/sagemaker"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/acctest"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/stacks"
)

func TestSavedPlanDoesOnlyWhatWasReviewed(t *testing.T) {
	e := acctest.New(t, acctest.Options{})
	const scaling = `
resource "sagemaker_autoscaling" "a" {
  endpoint_name = sagemaker_deployment.d.name
  variant_name  = "main"
  min_capacity  = 1
  max_capacity  = 20
  target_tracking { target_value = 600 }
}`
	with := func(image, count string) string {
		return stacks.Deployment(stacks.Variant("main", image, "instance_count = "+count), stacks.Canary) + scaling
	}
	e.ApplyOnly(with(stacks.V1, "4"))

	e.PlanChanges(with(stacks.V1, "5"), "-out=saved.plan").Says("goes from 4 to 5")
	e.AWS.Scale("live", "main", 18)
	e.Exits(0, "apply", "saved.plan")
	acctest.Equal(t, "instances", stacks.LiveCounts(e), []int{18})

	refused := func(why string) {
		t.Helper()
		e.Sim.ResetCalls()
		e.Exits(1, "apply", "saved.plan").Says("The plan is out of date", why, "Plan again")
		acctest.Equal(t, "writes", e.Writes(), nil)
	}
	e.PlanChanges(with(stacks.V2, "5"), "-out=saved.plan").Says("canary")
	e.AWS.Scale("live", "main", 1)
	refused("all traffic would move at once")

	e.PlanChanges(with(stacks.V2, "5"), "-out=saved.plan")
	e.Neighbour().ApplyOnly(strings.Replace(stacks.Stack{ConfigName: stacks.Fixed, Image: stacks.V3}.HCL(), `"live"`, `"spare"`, 1))
	acctest.Do(e, e.SageMaker().UpdateEndpoint, &sagemaker.UpdateEndpointInput{EndpointName: new("live"), EndpointConfigName: new("app")})
	refused(`moved to endpoint configuration "app"`)
	e.Serves("live", stacks.V3)

	e.Apply(with(stacks.V2, "5")).Says("by hand")
	e.Serves("live", stacks.V2)
}
