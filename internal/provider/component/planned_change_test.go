package component_test

import (
	"testing"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/acctest"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/stacks"
)

func TestPlannedChangeOfAComponent(t *testing.T) {
	e := acctest.New(t, acctest.Options{})
	e.ApplyOnly(stacks.Hosted{}.HCL())
	e.ApplyOnly(stacks.Hosted{Image: stacks.V2}.HCL()).
		Says(stacks.Planned("new fleet: model_name changes; all traffic at once")).Omits("current_copy_count")
	e.ApplyOnly(stacks.Hosted{Image: stacks.V2, Copies: 2}.HCL()).Says(stacks.Planned("in place: copy_count goes from 1 to 2"))
	e.AWS.ScaleComponent("llm", 3)
	e.Apply(stacks.Hosted{Image: stacks.V2, Copies: 2}.HCL()).Says("in place: copy_count goes from 3 to 2, it undoes a resize made by hand")
	acctest.Equal(t, "copies in state", e.Attr(stacks.ComponentAddress, "runtime_config.0.current_copy_count"), "2")
}
