package provider_test

import (
	"strings"
	"testing"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/acctest"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/stacks"
)

// The SDK is asked only about a configuration that it may refuse.
func TestWhatTheSchemaForbidsIsRefused(t *testing.T) {
	e, variant := acctest.New(t, acctest.Options{}), stacks.Variant("a", stacks.V1)
	for says, hcl := range map[string]string{
		"must be a whole number":    stacks.Deployment(stacks.Variant("a", stacks.V1, "instance_count = 1.5")),
		"unconfigurable attribute":  stacks.Deployment(variant, `status = "InService"`),
		"Too many variant blocks":   stacks.Deployment(strings.Repeat(variant+"\n", 11)),
		"Invalid or unknown key":    stacks.Deployment(variant, `id = "live"`),
		"Missing required argument": stacks.Deployment(variant, "vpc_config {\n subnets = null\n security_group_ids = [\"sg-1\"]\n}"),
	} {
		e.PlanFails(hcl).Says(says)
	}
}
