package component_test

import (
	"testing"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/acctest"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/stacks"
)

func TestRevertingAFailedRenameOfAComponentsModelTakesTheOldOneBack(t *testing.T) {
	e := acctest.New(t, acctest.Options{})
	first := stacks.Hosted{ModelName: stacks.Fixed + "\n" + stacks.CreateFirst}
	e.ApplyOnly(first.HCL())
	e.ApplyFails(stacks.Hosted{ModelName: "name = \"next\"\n" + stacks.CreateFirst, Image: stacks.Broken}.HCL()).Says("was rolled back")
	e.Apply(first.HCL())
	stacks.ComponentServes(e, stacks.V1, 1)
	e.Holds(1, 1)
	acctest.Equal(t, "marks", e.RecordTags("inference-component", "llm"), nil)
	e.Destroy()
}
