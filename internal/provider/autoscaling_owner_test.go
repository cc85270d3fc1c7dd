package provider_test

import (
	"slices"
	"testing"

	aas "github.com/aws/aws-sdk-go-v2/service/applicationautoscaling"
	aastypes "github.com/aws/aws-sdk-go-v2/service/applicationautoscaling/types"
	"github.com/aws/aws-sdk-go-v2/service/sagemaker"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/simulator"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/acctest"
)

func TestAutoscalingAfterKills(t *testing.T) {
	e := acctest.Quirky(t)
	e.ApplyOnly(autoscaledDeployment("ml.m5.large", autoscaledQueue))
	_, release := e.Interrupt(autoscaledAsync("ml.m5.large", 0, ""), acctest.Kill, acctest.On("PutMetricAlarm"))
	release()
	e.ApplyOnly(autoscaledAsync("ml.m5.large", 1, ""))
	autoscaledTarget(e, autoscaledID, 1, 4)
	acctest.Equal(t, "alarm is left", slices.Contains(e.AWS.Alarms(), autoscaledAlarm), false)

	// The rollout dies with the target deregistered, and restores it before the edit is applied.
	config := autoscaledAsync("ml.c5.large", 2, "")
	_, release = e.Interrupt(config, acctest.Kill, acctest.On("UpdateEndpoint"))
	acctest.Equal(t, "targets in mid-rollout", e.AWS.ScalableTargets(), nil)
	release()
	e.Apply(config)
	acctest.Equal(t, "policies", len(autoscaledTarget(e, autoscaledID, 2, 4).Policies), 1)
	acctest.Equal(t, "rollouts", e.Endpoint("live").Rollouts, 1)
}

func TestAutoscalingReplacements(t *testing.T) {
	e := acctest.New(t, acctest.Options{})
	e.Inject("DescribeAlarms", 1, simulator.Refuse("The alarm cannot be read."))
	e.ApplyFails(autoscaledAsync("ml.m5.large", 0, createFirst)).Says("Could not set up waking from zero", "The alarm cannot be read.")
	acctest.Equal(t, "policies that could scale in", len(autoscaledTarget(e, autoscaledID, 0, 4).Policies), 0)

	// The new resource takes the tainted one's target, which must survive that one's delete.
	e.ApplyOnly(autoscaledAsync("ml.m5.large", 0, createFirst)).Says("is tainted")
	requireVariantWakes(e)

	e.Exits(0, "taint", "sagemaker_autoscaling.a")
	acctest.Do(e, e.SageMaker().DeleteEndpoint, &sagemaker.DeleteEndpointInput{EndpointName: new("live")})
	e.ApplyOnly(autoscaledAsync("ml.m5.large", 1, ""))
	autoscaledTarget(e, autoscaledID, 1, 4)
	acctest.Equal(t, "alarm is left", slices.Contains(e.AWS.Alarms(), autoscaledAlarm), false)
}

func TestAutoscalingLeavesOthersTargetsAlone(t *testing.T) {
	e := acctest.New(t, acctest.Options{})
	deployment := autoscaledDeployment("ml.m5.large", autoscaledQueue)
	e.ApplyOnly(autoscaledAsync("ml.m5.large", 0, ""))

	other := e.Neighbour()
	other.ApplyFails(autoscalingOf(`"live"`, 1, 9, "")).Says("Scalable target already exists", `id = "`+autoscaledID+`@us-east-1"`)
	autoscaledTarget(e, autoscaledID, 0, 4)
	adopt := func(id string) string { return "import {\n to = sagemaker_autoscaling.a\n id = \"" + id + "\"\n }" }
	other.PlanChanges(autoscalingOf(`"live"`, 0, 4, trackDefault) + adopt(autoscaledID+"@us-east-1")).
		Says("1 to import, 0 to add, 0 to change, 0 to destroy")
	other.PlanFails(autoscalingOf(`"live"`, 0, 4, "") + adopt("live/main")).Says("it must be endpoint/<endpoint>/variant/<variant>")

	// What was registered in place of its own target is not its to change or to remove.
	acctest.Do(e, e.Scaling().DeregisterScalableTarget, &aas.DeregisterScalableTargetInput{
		ServiceNamespace: "sagemaker", ResourceId: new(autoscaledID),
		ScalableDimension: aastypes.ScalableDimensionSageMakerVariantDesiredInstanceCount,
	})
	autoscaleByHand(e, 1, 3)
	e.ApplyFails(autoscaledAsync("ml.m5.large", 0, "")).Says("Scalable target already exists")
	e.ApplyOnly(deployment)
	autoscaledTarget(e, autoscaledID, 1, 3)
	acctest.Equal(t, "alarms", e.AWS.Alarms(), nil)
}

func TestAutoscalingImportByIdentity(t *testing.T) {
	acctest.Needs(t, "1.12.0", "")
	e := acctest.New(t, acctest.Options{})
	deployment := autoscaledDeployment("ml.m5.large", "")
	e.ApplyOnly(deployment)
	autoscaleByHand(e, 1, 3)
	e.ApplyOnly(deployment + autoscalingOf(`"live"`, 1, 5, "") + "import {\n to = sagemaker_autoscaling.a\n identity = { id = \"" +
		autoscaledID + "\" }\n }").
		Says("1 imported, 0 added, 1 changed")
	autoscaledTarget(e, autoscaledID, 1, 5)
}
