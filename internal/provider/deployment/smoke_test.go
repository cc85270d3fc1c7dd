package deployment_test

import (
	"testing"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/acctest"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/stacks"
)

func TestSmokeTestWaitsForAModelThatIsLoading(t *testing.T) {
	e := acctest.New(t, acctest.Options{})
	const loading = "registry.example/app:loading"
	e.ApplyOnly(stacks.Deployment(stacks.Variant("a", stacks.V1), stacks.TestAfter))
	e.ApplyOnly(stacks.Deployment(stacks.Variant("a", loading), stacks.TestAfter))
	e.Serves("live", loading)
}
