package provider_test

import (
	"testing"

	"github.com/hashicorp/terraform-plugin-testing/helper/resource"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/acctest"
)

type suite struct{ *testing.M }

func (s suite) Run() int {
	defer acctest.Cleanup()
	return s.M.Run()
}

// TestMain runs the sweepers instead of the tests when it is given -sweep.
func TestMain(m *testing.M) { resource.TestMain(suite{m}) }
