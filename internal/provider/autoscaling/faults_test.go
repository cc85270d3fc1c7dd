package autoscaling_test

import (
	"slices"
	"strings"
	"testing"

	aas "github.com/aws/aws-sdk-go-v2/service/applicationautoscaling"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/simulator"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/acctest"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/stacks"
)

func TestAutoscalingThatCouldNotBeRestoredIsNotDeregistered(t *testing.T) {
	e := acctest.New(t, acctest.Options{})
	e.ApplyOnly(stacks.Stack{}.HCL())
	intact := stacks.ScaleByHand(e, "main")
	e.Sim.Deny("cloudwatch:DeleteAlarms")
	e.ApplyFails(stacks.Stack{InstanceType: "ml.c5.xlarge"}.HCL()).Says("Rollout did not start", "Allow cloudwatch:DeleteAlarms")
	acctest.Equal(t, "deregistrations", e.Sim.Count("DeregisterScalableTarget"), 0)
	intact()
}

func TestSavedAutoscalingOutlastsARefusal(t *testing.T) {
	e := acctest.New(t, acctest.Options{})
	e.ApplyOnly(stacks.Stack{}.HCL())
	intact := stacks.ScaleByHand(e, "main")
	larger := stacks.Stack{InstanceType: "ml.c5.xlarge"}.HCL()
	allow := make(chan func(), 1)
	e.Inject("UpdateEndpoint", 1, &simulator.Fault{Then: func() { allow <- e.Sim.Deny("cloudwatch:PutMetricAlarm") }})
	e.ApplyFails(larger).Says("Autoscaling was not restored", "Allow cloudwatch:PutMetricAlarm")
	(<-allow)()
	e.Inject("RegisterScalableTarget", 1, simulator.Refuse("Unable to assume the role."))
	e.ApplyFails(larger).Says("Autoscaling was not restored", "preserve_autoscaling = false")
	e.Apply(larger)
	intact()

	e.Apply(stacks.Stack{InstanceType: "ml.t2.medium"}.HCL()).Says("Autoscaling was dropped", "burstable")
}

func TestTargetWithoutAnARN(t *testing.T) {
	e := acctest.New(t, acctest.Options{})
	with := func(instanceType string, most int) string {
		return stacks.AutoscaledDeployment(instanceType, "") + stacks.AutoscalingOf("sagemaker_deployment.d.name", 1, most, stacks.TrackDefault+
			`tags = { a = "b" }`)
	}
	e.ApplyOnly(stacks.AutoscaledDeployment("ml.m5.large", ""))
	autoscaleByHand(e, 1, 3)
	e.AWS.AgeTarget(stacks.AutoscaledID)
	e.Apply(with("ml.m5.large", 5) + stacks.ImportByID("sagemaker_autoscaling.a", stacks.AutoscaledID)).
		Says("Scalable target cannot be tagged")
	stacks.AutoscaledTarget(e, stacks.AutoscaledID, 1, 5)
	e.Apply(with("ml.c5.large", 5))
	acctest.Equal(t, "tag of the restored target", stacks.AutoscaledTarget(e, stacks.AutoscaledID, 1, 5).Tags["a"], "b")
	e.Destroy()
}

func TestUnreadableAlarmsAreExplained(t *testing.T) {
	e := acctest.New(t, acctest.Options{})
	e.Inject("PutScalingPolicy", 2, &simulator.Fault{Code: "FailedResourceAccessException"})
	e.ApplyOnly(stacks.ScaledDeployment("ml.m5.large"))
	e.AWS.SetAlarmsUnreadable(true)
	e.PlanIsEmpty(stacks.ScaledDeployment("ml.m5.large")).
		Says("Autoscaling was not refreshed", "service-linked role needs cloudwatch:DescribeAlarms")
	e.ApplyFails(stacks.ScaledDeployment("ml.c5.large")).Says("Rollout did not start", "could not read the alarms")
	stacks.AutoscaledTarget(e, stacks.AutoscaledID, 1, 4)
	e.Destroy()
}

func TestProvisionedConcurrencyDownToZero(t *testing.T) {
	warm := stacks.Deployment("variant {\n name = \"main\"\n image = \"" + stacks.V1 + "\"\n" +
		strings.Replace(stacks.Serverless, "}", "provisioned_concurrency = 2\n}", 1) + "}")
	with := func(most int) string {
		return warm + stacks.AutoscalingOf("sagemaker_deployment.d.name", 0, most, "target_tracking { target_value = 0.6 }")
	}
	t.Parallel()
	t.Run("accepted", func(t *testing.T) {
		e := acctest.New(t, acctest.Options{})
		e.Apply(with(2)).Says("AWS may refuse a min_capacity of 0")
		e.AWS.Scale("live", "main", 0)
		e.Apply(with(1))
		acctest.Equal(t, "policies", len(stacks.AutoscaledTarget(e, stacks.AutoscaledID, 0, 1).Policies), 1)
		e.Destroy()
	})
	t.Run("refused", func(t *testing.T) {
		acctest.Quirky(t).ApplyFails(with(2)).Says("Minimum capacity cannot be less than 1")
	})
}

// Each part of the IAM guide's policy is enough for what the guide says that it is for.
func TestPolicyStatementsAreEnough(t *testing.T) {
	e := acctest.New(t, acctest.Options{})
	hosting := []string{"Hosting", "PassTheExecutionRole"}
	lift := e.AllowOnly(hosting...)
	e.ApplyOnly(stacks.Stack{}.HCL())
	e.ApplyOnly(stacks.Stack{Image: stacks.V2}.HCL())
	lift()
	intact := stacks.ScaleByHand(e, "main")
	scaling := slices.Concat(hosting, []string{"OptionalSafeguards", "OptionalKeepAutoscaling", "ForTheFirstAutoscalingInAnAccount"})
	lift = e.AllowOnly(scaling...)
	e.ApplyOnly(stacks.Stack{InstanceType: "ml.c5.large"}.HCL()).IsQuiet()
	intact()
	acctest.Do(e, e.Scaling().DeregisterScalableTarget, &aas.DeregisterScalableTargetInput{
		ServiceNamespace: "sagemaker", ResourceId: new(stacks.AutoscaledID), ScalableDimension: "sagemaker:variant:DesiredInstanceCount",
	})
	e.AWS.Scale("live", "main", 1)
	lift()
	e.AllowOnly(append(scaling, "ForAutoscaling")...)
	e.Apply(stacks.Stack{InstanceType: "ml.c5.large",
		Other: stacks.AutoscalingOf("sagemaker_endpoint.e.name", 1, 4, stacks.TrackDefault)}.HCL()).IsQuiet()
	e.Exits(0, "destroy", "-auto-approve").IsQuiet()
}
