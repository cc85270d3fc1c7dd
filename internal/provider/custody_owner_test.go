package provider_test

import (
	"fmt"
	"testing"

	aas "github.com/aws/aws-sdk-go-v2/service/applicationautoscaling"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/acctest"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/stacks"
)

// A delete removes what its instance owns and nothing else, and having used an object is not owning it.

func TestCustodyDeposedDeploymentSparesTheLiveEndpoint(t *testing.T) {
	e := acctest.New(t, acctest.Options{})
	config := func(image string, exitCode int) string {
		return liveDeployment{image: image, more: oneSmokeTest}.hcl() + fmt.Sprintf(`
resource "terraform_data" "dependent" {
  input = sagemaker_deployment.d.arn
  provisioner "local-exec" { command = "exit %d" }
  %s
}`, exitCode, stacks.CreateFirst)
	}
	e.ApplyFails(config(stacks.Unanswering, 0))
	e.ApplyFails(config(stacks.V1, 1))
	live := livingObject(e, "endpoint", "live")

	e.ApplyOnly(config(stacks.V1, 0))
	acctest.Equal(t, "the endpoint", livingObject(e, "endpoint", "live"), live)
	e.Serves("live", stacks.V1)
	e.PlanIsEmpty(config(stacks.V1, 0))
	e.Destroy()
}

func TestCustodyDestroySparesAnothersWakeUpAlarm(t *testing.T) {
	const target = "inference-component/llm"
	e := acctest.New(t, acctest.Options{})
	e.ApplyOnly(componentHCL(stacks.V1, "") + scalingHCL(0, 4, "inference_component_name = sagemaker_inference_component.llm.name"))
	alarm := e.Attr("sagemaker_autoscaling.a", "wake_alarm_name")
	acctest.Do(e, e.Scaling().DeregisterScalableTarget, &aas.DeregisterScalableTargetInput{
		ServiceNamespace: "sagemaker", ResourceId: new(target), ScalableDimension: "sagemaker:inference-component:DesiredCopyCount",
	})
	other, theirs := e.Neighbour(), scalingHCL(0, 9, `inference_component_name = "llm"`)
	other.ApplyOnly(theirs)

	e.Exits(0, "destroy", "-auto-approve", "-target=sagemaker_autoscaling.a")
	acctest.Equal(t, "targets", e.AWS.ScalableTargets(), []string{target})
	acctest.Equal(t, "actions of their alarm", len(e.AWS.AlarmActions(alarm)), 1)
	other.PlanIsEmpty(theirs)
}

func TestCustodyResumedRolloutKeepsAnothersNewerMaximum(t *testing.T) {
	const variant = "endpoint_name = \"live\"\n variant_name = \"main\""
	e := acctest.New(t, acctest.Options{})
	e.ApplyOnly(liveDeployment{}.hcl())
	other := e.Neighbour()
	other.ApplyOnly(scalingHCL(1, 4, variant))
	moved := liveDeployment{instanceType: "ml.c5.large"}.hcl()
	killApply(e, moved, acctest.On("UpdateEndpoint"))
	other.ApplyOnly(scalingHCL(1, 20, variant))

	e.Apply(moved)
	target, _ := e.AWS.ScalableTarget("endpoint/live/variant/main")
	acctest.Equal(t, "the maximum", target.Max, 20)
	other.PlanIsEmpty(scalingHCL(1, 20, variant))
}

func TestCustodyUsingAModelIsNotOwningIt(t *testing.T) {
	e := acctest.New(t, acctest.Options{})
	other, theirs := e.Neighbour(), modelHCL("shared", stacks.V3, "")+configHCL("", "")+endpointHCL("theirs", "")
	other.ApplyOnly(theirs)
	shared := livingObject(e, "model", "shared")
	e.ApplyOnly(configHCL(`"shared"`, "") + endpointHCL("live", oneSmokeTest))
	e.ApplyFails(testedHCL("", stacks.Broken))

	applyAnyway(e, testedHCL("shared", stacks.V1))
	acctest.Equal(t, "their model", livingObject(e, "model", "shared"), shared)
	e.ApplyFails(testedHCL("shared", stacks.V1))
	other.PlanIsEmpty(theirs)
	e.Apply(testedHCL("own", stacks.V1))
	e.Serves("live", stacks.V1)
}

func TestCustodyUnreadableRecordStillHoldsItsWayBack(t *testing.T) {
	e := acctest.New(t, acctest.Options{})
	e.ApplyOnly(testedHCL("first", stacks.V1))
	wayBack := livingObject(e, "model", "first")
	killApply(e, testedHCL("second", stacks.Unanswering), acctest.On("UpdateEndpoint"))

	allow := e.Sim.DenyOn("endpoint/*", "sagemaker:ListTags")
	applyAnyway(e.Neighbour(), modelHCL("first", stacks.V3, ""))
	allow()
	acctest.Equal(t, "the way back", livingObject(e, "model", "first"), wayBack)
	e.ApplyFails(testedHCL("second", stacks.Unanswering))
	e.Serves("live", stacks.V1)
	e.Apply(testedHCL("first", stacks.V1))
}
