package model_test

import (
	"regexp"
	"testing"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/acctest"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/stacks"
)

func TestEditedModelOfAServerlessEndpointIsRefusedAtPlan(t *testing.T) {
	e := acctest.New(t, acctest.Options{})
	with := func(model string) string {
		hcl := stacks.Stack{ModelName: stacks.Fixed, Model: model, Variant: stacks.Serverless}.HCL()
		return regexp.MustCompile(`(instance_type|initial_instance_count) .*`).ReplaceAllString(hcl, "")
	}
	e.ApplyOnly(with(""))
	e.PlanFails(with("enable_network_isolation = true")).Says("names a serverless configuration", "network")
}
