package endpoint_test

import (
	"testing"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/acctest"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/stacks"
)

func TestNoCandidateThatCouldBeLostSightOf(t *testing.T) {
	e := acctest.New(t, acctest.Options{})
	e.ApplyOnly(stacks.Stack{Endpoint: stacks.TestFirst}.HCL())
	allow := e.Sim.Deny("sagemaker:AddTags")
	e.ApplyFails(stacks.Stack{Image: stacks.V2, Endpoint: stacks.TestFirst}.HCL()).
		Says("its candidate could not be recorded", "sagemaker:AddTags")
	acctest.Equal(t, "endpoints that were created", e.Sim.Count("CreateEndpoint"), 1)
	allow()

	allow = e.Sim.Deny("sagemaker:DeleteEndpoint")
	e.ApplyFails(stacks.Stack{Image: stacks.V2, Endpoint: stacks.TestFirst}.HCL()).
		Says("A candidate is still billed", "sagemaker:DeleteEndpoint")
	allow()
	e.Apply(stacks.Stack{Image: stacks.V2, Endpoint: stacks.TestFirst}.HCL())
	stacks.NoCandidate(e)
}
