package provider_test

import (
	"slices"
	"strings"
	"testing"

	aas "github.com/aws/aws-sdk-go-v2/service/applicationautoscaling"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/simulator"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/acctest"
)

func TestAutoscalingThatCouldNotBeRestoredIsNotDeregistered(t *testing.T) {
	e := acctest.New(t, acctest.Options{})
	e.ApplyOnly(stack{}.hcl())
	intact := scaleByHand(e, "main")
	e.Sim.Deny("cloudwatch:DeleteAlarms")
	e.ApplyFails(stack{instanceType: "ml.c5.xlarge"}.hcl()).Says("Rollout did not start", "Allow cloudwatch:DeleteAlarms")
	acctest.Equal(t, "deregistrations", e.Sim.Count("DeregisterScalableTarget"), 0)
	intact()
}

func TestSavedAutoscalingOutlastsARefusal(t *testing.T) {
	e := acctest.New(t, acctest.Options{})
	e.ApplyOnly(stack{}.hcl())
	intact := scaleByHand(e, "main")
	larger := stack{instanceType: "ml.c5.xlarge"}.hcl()
	allow := make(chan func(), 1)
	e.Inject("UpdateEndpoint", 1, &simulator.Fault{Then: func() { allow <- e.Sim.Deny("cloudwatch:PutMetricAlarm") }})
	e.ApplyFails(larger).Says("Autoscaling was not restored", "Allow cloudwatch:PutMetricAlarm")
	(<-allow)()
	e.Inject("RegisterScalableTarget", 1, simulator.Refuse("Unable to assume the role."))
	e.ApplyFails(larger).Says("Autoscaling was not restored", "preserve_autoscaling = false")
	e.Apply(larger)
	intact()

	e.Apply(stack{instanceType: "ml.t2.medium"}.hcl()).Says("Autoscaling was dropped", "burstable")
}

func TestTargetWithoutAnARN(t *testing.T) {
	e := acctest.New(t, acctest.Options{})
	with := func(instanceType string, most int) string {
		return autoscaledDeployment(instanceType, "") + autoscalingOf("sagemaker_deployment.d.name", 1, most, trackDefault+`tags = { a = "b" }`)
	}
	e.ApplyOnly(autoscaledDeployment("ml.m5.large", ""))
	autoscaleByHand(e, 1, 3)
	e.AWS.AgeTarget(autoscaledID)
	e.Apply(with("ml.m5.large", 5) + importByID("sagemaker_autoscaling.a", autoscaledID)).Says("Scalable target cannot be tagged")
	autoscaledTarget(e, autoscaledID, 1, 5)
	e.Apply(with("ml.c5.large", 5))
	acctest.Equal(t, "tag of the restored target", autoscaledTarget(e, autoscaledID, 1, 5).Tags["a"], "b")
	e.Destroy()
}

func TestUnreadableAlarmsAreExplained(t *testing.T) {
	e := acctest.New(t, acctest.Options{})
	e.Inject("PutScalingPolicy", 2, &simulator.Fault{Code: "FailedResourceAccessException"})
	e.ApplyOnly(scaledDeployment("ml.m5.large"))
	e.AWS.SetAlarmsUnreadable(true)
	e.PlanIsEmpty(scaledDeployment("ml.m5.large")).Says("Autoscaling was not refreshed", "service-linked role needs cloudwatch:DescribeAlarms")
	e.ApplyFails(scaledDeployment("ml.c5.large")).Says("Rollout did not start", "could not read the alarms")
	autoscaledTarget(e, autoscaledID, 1, 4)
	e.Destroy()
}

func TestProvisionedConcurrencyDownToZero(t *testing.T) {
	warm := deployment("variant {\n name = \"main\"\n image = \"" + v1 + "\"\n" +
		strings.Replace(serverless, "}", "provisioned_concurrency = 2\n}", 1) + "}")
	with := func(most int) string {
		return warm + autoscalingOf("sagemaker_deployment.d.name", 0, most, "target_tracking { target_value = 0.6 }")
	}
	t.Parallel()
	t.Run("accepted", func(t *testing.T) {
		e := acctest.New(t, acctest.Options{})
		e.Apply(with(2)).Says("AWS may refuse a min_capacity of 0")
		e.AWS.Scale("live", "main", 0)
		e.Apply(with(1))
		acctest.Equal(t, "policies", len(autoscaledTarget(e, autoscaledID, 0, 1).Policies), 1)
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
	e.ApplyOnly(stack{}.hcl())
	e.ApplyOnly(stack{image: v2}.hcl())
	lift()
	intact := scaleByHand(e, "main")
	scaling := slices.Concat(hosting, []string{"OptionalSafeguards", "OptionalKeepAutoscaling", "ForTheFirstAutoscalingInAnAccount"})
	lift = e.AllowOnly(scaling...)
	e.ApplyOnly(stack{instanceType: "ml.c5.large"}.hcl()).IsQuiet()
	intact()
	acctest.Do(e, e.Scaling().DeregisterScalableTarget, &aas.DeregisterScalableTargetInput{
		ServiceNamespace: "sagemaker", ResourceId: new(autoscaledID), ScalableDimension: "sagemaker:variant:DesiredInstanceCount",
	})
	e.AWS.Scale("live", "main", 1)
	lift()
	e.AllowOnly(append(scaling, "ForAutoscaling")...)
	e.Apply(stack{instanceType: "ml.c5.large", other: autoscalingOf("sagemaker_endpoint.e.name", 1, 4, trackDefault)}.hcl()).IsQuiet()
	e.Exits(0, "destroy", "-auto-approve").IsQuiet()
}
