package provider_test

import (
	"encoding/base64"
	"fmt"
	"regexp"
	"strings"
	"testing"

	aas "github.com/aws/aws-sdk-go-v2/service/applicationautoscaling"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/simulator"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/acctest"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/stacks"
)

// A delete removes what its instance owns and nothing else, and having used an object is not owning it.

// withDependent is a deployment that inherits create_before_destroy from a resource whose create ends with an exit code.
func withDependent(image string, exitCode int) string {
	return liveDeployment{image: image, more: oneSmokeTest}.hcl() + fmt.Sprintf(`
resource "terraform_data" "dependent" {
  input = sagemaker_deployment.d.arn
  provisioner "local-exec" { command = "exit %d" }
  %s
}`, exitCode, stacks.CreateFirst)
}

func TestCustodyDeposedDeploymentSparesTheLiveEndpoint(t *testing.T) {
	for name, meanwhile := range map[string]func(*acctest.Env){"marked": func(*acctest.Env) {}, "stripped": stripAllTags} {
		t.Run(name, func(t *testing.T) {
			e := acctest.New(t, acctest.Options{})
			e.ApplyFails(withDependent(stacks.Unanswering, 0))
			e.ApplyFails(withDependent(stacks.V1, 1))
			live := livingObject(e, "endpoint", "live")
			meanwhile(e)

			e.ApplyOnly(withDependent(stacks.V1, 0))
			acctest.Equal(t, "the endpoint", livingObject(e, "endpoint", "live"), live)
			e.Serves("live", stacks.V1)
			e.PlanIsEmpty(withDependent(stacks.V1, 0))
			e.Destroy()
		})
	}
}

func TestCustodySecondResourceCannotTakeAServingModel(t *testing.T) {
	e := acctest.New(t, acctest.Options{})
	e.ApplyOnly(testedHCL("app", stacks.V1))
	model := livingObject(e, "model", "app")
	second := strings.Replace(modelHCL("app", stacks.V2, ""), `"m"`, `"second"`, 1)
	e.ApplyFails(testedHCL("app", stacks.V1) + second).Says("Two resources have one name")
	e.ApplyFails(testedHCL("app", stacks.V1)+second, "-target=sagemaker_model.second").Says("The name is another resource's")
	acctest.Equal(t, "the model", livingObject(e, "model", "app"), model)
}

func TestCustodySecondResourceCannotTakeAScalableTarget(t *testing.T) {
	e := acctest.New(t, acctest.Options{})
	first := scalingHCL(1, 4, "endpoint_name = sagemaker_deployment.d.name\n variant_name = \"main\"")
	e.ApplyOnly(liveDeployment{}.hcl() + first)
	e.ApplyFails(liveDeployment{}.hcl() + first + strings.Replace(first, `"a"`, `"b"`, 1)).Says("Two resources scale one target")
}

func TestCustodyDeposedModelSparesItsSuccessorWithManyTags(t *testing.T) {
	e := acctest.New(t, acctest.Options{})
	with := func(tags int) string {
		return modelHCL("app", stacks.V1, stacks.CreateFirst+"\n"+stacks.ManyTags(tags))
	}
	e.ApplyOnly(with(1))
	e.ApplyFails(with(50), "-replace=sagemaker_model.m").Says("already exists")
	e.ApplyOnly(with(49), "-replace=sagemaker_model.m")
	acctest.Equal(t, "models", e.AWS.Models(), []string{"app"})
	e.PlanIsEmpty(with(49))
}

// An earlier release, run by a colleague, drops the attribute and the private state that it does not know.
func TestCustodyStateThatHasLostItsHoldersStillOwns(t *testing.T) {
	e := acctest.New(t, acctest.Options{})
	hcl := testedHCL("app", stacks.V1) + scalingHCL(1, 4, "endpoint_name = sagemaker_endpoint.live.name\n variant_name = \"main\"")
	e.ApplyOnly(hcl)
	unknown := regexp.MustCompile(`"holder": ?"\w+"|"marked":true`)
	forget := func(text string) string { return unknown.ReplaceAllString(text, `"holder":null`) }
	state := regexp.MustCompile(`"private": ?"[^"]+"`).ReplaceAllStringFunc(forget(e.Read("terraform.tfstate")), func(field string) string {
		private, err := base64.StdEncoding.DecodeString(strings.Split(field, `"`)[3])
		e.Must(err)
		return fmt.Sprintf(`"private":%q`, base64.StdEncoding.EncodeToString([]byte(forget(string(private)))))
	})
	e.File("terraform.tfstate", state)
	e.PlanIsEmpty(hcl)
	e.Destroy()
}

func TestCustodyCreateThatCannotRemoveItsRecordIsGreen(t *testing.T) {
	e := acctest.New(t, acctest.Options{})
	e.Inject("DeleteTags", 1, simulator.Refuse("Try later."))
	e.ApplyOnly(liveDeployment{}.hcl()).Says("Clean-up is unfinished")
	live := livingObject(e, "endpoint", "live")
	e.Apply(liveDeployment{}.hcl())
	acctest.Equal(t, "the endpoint", livingObject(e, "endpoint", "live"), live)
	noRecord(e)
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
	acctest.ThroughCLI(t)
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
