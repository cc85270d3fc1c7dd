package endpoint_test

import (
	"strings"
	"testing"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/acctest"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/stacks"
)

func TestRetainedCountsChangeThePriceOnlyInAReplacement(t *testing.T) {
	e := acctest.New(t, acctest.Options{})
	s := stacks.Stack{InstanceType: "ml.g5.xlarge", Count: 4, Endpoint: "retain_all_variant_properties = true"}
	e.ApplyOnly(s.HCL())
	s.Count = 1
	e.PlanChanges(s.HCL()).IsQuiet()
	e.PlanChanges(strings.Replace(s.HCL(), `"live"`, `"other"`, 1)).Says("Replace: name changes", "-4.224 USD an hour")
}
