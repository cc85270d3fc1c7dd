package deployment_test

import (
	"strings"
	"testing"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/acctest"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/stacks"
)

func TestServerlessToInstancesNeedsANewVariantName(t *testing.T) {
	e := acctest.New(t, acctest.Options{})
	e.ApplyOnly(stacks.Deployment("variant {\n name = \"a\"\n image = \"" + stacks.V1 + "\"\n" + stacks.Serverless + "}"))
	out := e.ApplyFails(stacks.Deployment(stacks.Variant("a", stacks.V1))).Says("Check variant[0].instance_type", "Rollout did not start")
	acctest.Equal(t, "advice at plan and at apply", out.Count("Rename the variant") >= 2, true)
	e.Apply(stacks.Deployment(stacks.Variant("b", stacks.V1))).IsQuiet()
	e.PlanChanges(stacks.Deployment("variant {\n name = \"b\"\n image = \"" + stacks.V1 + "\"\n" + stacks.Serverless + "}")).
		Says("from instances to serverless")
}

func TestAnEndpointCannotLoseItsQueue(t *testing.T) {
	e := acctest.New(t, acctest.Options{})
	both := func(queue string) string {
		whole := strings.Replace(stacks.Deployment(stacks.Variant("a", stacks.V1), queue), `"live"`, `"whole"`, 1)
		return stacks.Stack{Config: queue}.HCL() + whole
	}
	e.ApplyOnly(both(stacks.AutoscaledQueue))
	const advice = "async_inference_config is removed, and AWS is reported to refuse that"
	acctest.Equal(t, "warnings", e.PlanChanges(both(""), "-json").Count(advice), 2)
	e.ApplyFails(both("")).Says("Rollout did not start", "without AsyncInferenceConfig. "+advice)
	acctest.Equal(t, "rollouts", e.Endpoint("live").Rollouts+e.Endpoint("whole").Rollouts, 0)
	e.Apply(both(stacks.AutoscaledQueue)).Omits(advice)
}
