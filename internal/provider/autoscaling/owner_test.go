package autoscaling_test

import (
	"slices"
	"testing"

	aas "github.com/aws/aws-sdk-go-v2/service/applicationautoscaling"
	aastypes "github.com/aws/aws-sdk-go-v2/service/applicationautoscaling/types"
	"github.com/aws/aws-sdk-go-v2/service/sagemaker"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/simulator"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/acctest"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/stacks"
)

func TestAutoscalingAfterKills(t *testing.T) {
	e := acctest.Quirky(t)
	e.ApplyOnly(stacks.AutoscaledDeployment("ml.m5.large", stacks.AutoscaledQueue))
	_, release := e.Interrupt(stacks.AutoscaledAsync("ml.m5.large", 0, ""), acctest.Kill, acctest.On("PutMetricAlarm"))
	release()
	e.ApplyOnly(stacks.AutoscaledAsync("ml.m5.large", 1, ""))
	stacks.AutoscaledTarget(e, stacks.AutoscaledID, 1, 4)
	acctest.Equal(t, "alarm is left", slices.Contains(e.AWS.Alarms(), autoscaledAlarm), false)

	// The rollout dies with the target deregistered, and restores it before the edit is applied.
	config := stacks.AutoscaledAsync("ml.c5.large", 2, "")
	_, release = e.Interrupt(config, acctest.Kill, acctest.On("UpdateEndpoint"))
	acctest.Equal(t, "targets in mid-rollout", e.AWS.ScalableTargets(), nil)
	release()
	e.Apply(config)
	acctest.Equal(t, "policies", len(stacks.AutoscaledTarget(e, stacks.AutoscaledID, 2, 4).Policies), 1)
	acctest.Equal(t, "rollouts", e.Endpoint("live").Rollouts, 1)
}

func TestAutoscalingReplacements(t *testing.T) {
	e := acctest.New(t, acctest.Options{})
	e.Inject("DescribeAlarms", 1, simulator.Refuse("The alarm cannot be read."))
	e.ApplyFails(stacks.AutoscaledAsync("ml.m5.large", 0, stacks.CreateFirst)).
		Says("Could not set up waking from zero", "The alarm cannot be read.")
	acctest.Equal(t, "policies that could scale in", len(stacks.AutoscaledTarget(e, stacks.AutoscaledID, 0, 4).Policies), 0)

	// The new resource takes the tainted one's target, which must survive that one's delete.
	e.ApplyOnly(stacks.AutoscaledAsync("ml.m5.large", 0, stacks.CreateFirst)).Says("is tainted")
	requireVariantWakes(e)

	e.Exits(0, "taint", "sagemaker_autoscaling.a")
	acctest.Do(e, e.SageMaker().DeleteEndpoint, &sagemaker.DeleteEndpointInput{EndpointName: new("live")})
	e.ApplyOnly(stacks.AutoscaledAsync("ml.m5.large", 1, ""))
	stacks.AutoscaledTarget(e, stacks.AutoscaledID, 1, 4)
	acctest.Equal(t, "alarm is left", slices.Contains(e.AWS.Alarms(), autoscaledAlarm), false)
}

func TestAutoscalingLeavesOthersTargetsAlone(t *testing.T) {
	e := acctest.New(t, acctest.Options{})
	deployment := stacks.AutoscaledDeployment("ml.m5.large", stacks.AutoscaledQueue)
	e.ApplyOnly(stacks.AutoscaledAsync("ml.m5.large", 0, ""))

	other := e.Neighbour()
	other.ApplyFails(stacks.AutoscalingOf(`"live"`, 1, 9, "")).
		Says("Scalable target already exists", `id = "`+stacks.AutoscaledID+`@us-east-1"`)
	stacks.AutoscaledTarget(e, stacks.AutoscaledID, 0, 4)
	adopt := func(id string) string { return "import {\n to = sagemaker_autoscaling.a\n id = \"" + id + "\"\n }" }
	other.PlanChanges(stacks.AutoscalingOf(`"live"`, 0, 4, stacks.TrackDefault) + adopt(stacks.AutoscaledID+"@us-east-1")).
		Says("1 to import, 0 to add, 0 to change, 0 to destroy")
	other.PlanFails(stacks.AutoscalingOf(`"live"`, 0, 4, "") + adopt("live/main")).Says("it must be endpoint/<endpoint>/variant/<variant>")

	// What was registered in place of its own target is not its to change or to remove.
	acctest.Do(e, e.Scaling().DeregisterScalableTarget, &aas.DeregisterScalableTargetInput{
		ServiceNamespace: "sagemaker", ResourceId: new(stacks.AutoscaledID),
		ScalableDimension: aastypes.ScalableDimensionSageMakerVariantDesiredInstanceCount,
	})
	autoscaleByHand(e, 1, 3)
	e.ApplyFails(stacks.AutoscaledAsync("ml.m5.large", 0, "")).Says("Scalable target already exists")
	e.ApplyOnly(deployment)
	stacks.AutoscaledTarget(e, stacks.AutoscaledID, 1, 3)
	acctest.Equal(t, "alarms", e.AWS.Alarms(), nil)
}

func TestAutoscalingImportByIdentity(t *testing.T) {
	acctest.Needs(t, "1.12.0", "")
	e := acctest.New(t, acctest.Options{})
	deployment := stacks.AutoscaledDeployment("ml.m5.large", "")
	e.ApplyOnly(deployment)
	autoscaleByHand(e, 1, 3)
	e.ApplyOnly(deployment + stacks.AutoscalingOf(`"live"`, 1, 5, "") + "import {\n to = sagemaker_autoscaling.a\n identity = { id = \"" +
		stacks.AutoscaledID + "\" }\n }").
		Says("1 imported, 0 added, 1 changed")
	stacks.AutoscaledTarget(e, stacks.AutoscaledID, 1, 5)
}
