package deployment_test

import (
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
