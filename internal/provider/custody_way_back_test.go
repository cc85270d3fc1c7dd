package provider_test

import (
	"strings"
	"sync/atomic"
	"testing"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/simulator"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/acctest"
)

// The way back is there when it is needed.

func TestCustodyOneEndpointDoesNotSweepAnothersWayBack(t *testing.T) {
	e := acctest.New(t, acctest.Options{})
	config := func(image string) string { return testedHCL("", image) + endpointHCL("twin", "") }
	e.ApplyOnly(config(firstImage))
	stop := faultOn(e, simulator.AccessDenied(), invokesImage(e, failingImage))
	e.ApplyFails(config(failingImage), "-target=sagemaker_endpoint.live")
	stop()
	e.Serves("live", failingImage)
	e.ApplyOnly(config(failingImage), "-target=sagemaker_endpoint.twin")

	e.ApplyFails(config(failingImage))
	e.Serves("live", firstImage)
	e.Apply(config(secondImage))
	e.Holds(1, 1)
}

func TestCustodyOldNameIsBackedUpBeforeItIsUsedAgain(t *testing.T) {
	e := acctest.New(t, acctest.Options{})
	e.ApplyOnly(testedHCL("first", firstImage))
	e.ApplyFails(testedHCL("second", rolledBackImage))

	e.ApplyFails(testedHCL("first", failingImage))
	e.Serves("live", firstImage)
	e.Apply(testedHCL("first", secondImage))
	e.Destroy()
}

func TestCustodyStaleBackupIsNotTheWayBack(t *testing.T) {
	e := acctest.New(t, acctest.Options{})
	config := func(image string) string {
		return strings.Replace(testedHCL("app", image), `name_prefix = "config-"`, `name = "app"`, 1)
	}
	e.ApplyOnly(config(firstImage))
	stop := faultOn(e, simulator.Refuse("The model cannot be deleted now."), callsOn("DeleteModel", "-tfk"))
	applyAnyway(e, config(secondImage))
	stop()
	acctest.Equal(t, "stale backups", len(namesWith("-tfk", e.AWS.Models())), 1)

	e.ApplyFails(config(failingImage))
	e.Serves("live", secondImage)
	e.Apply(config(thirdImage))
	e.Holds(1, 1)
}

func TestCustodyRevertAfterAFailedReadOfTheWayBack(t *testing.T) {
	e := acctest.New(t, acctest.Options{})
	config := func(image string) string {
		return strings.Replace(testedHCL("app", image), `name_prefix = "config-"`, `name = "app"`, 1)
	}
	e.ApplyOnly(config(firstImage))
	var tested, failed atomic.Bool
	stop := faultOn(e, simulator.Refuse("It cannot be read now."), func(c simulator.Call) bool {
		if invokesImage(e, failingImage)(c) {
			tested.Store(true)
		}
		return tested.Load() && (c.Operation == "DescribeEndpointConfig" || c.Operation == "DescribeModel") && !failed.Swap(true)
	})
	e.ApplyFails(config(failingImage))
	stop()

	e.ApplyOnly(config(firstImage))
	e.Serves("live", firstImage)
	e.PlanIsEmpty(config(firstImage))
}

func TestCustodyRollingUpdateGoesBackWithinTheQuota(t *testing.T) {
	const rolling = oneSmokeTest + `
deployment_config {
  rolling_update_policy {
    wait_interval_in_seconds = 0
    maximum_batch_size {
      type  = "INSTANCE_COUNT"
      value = 1
    }
  }
}`
	e := acctest.New(t, acctest.Options{})
	e.AWS.SetQuota("ml.m5.large", 3)
	e.ApplyOnly(liveDeployment{more: rolling}.hcl())

	e.ApplyFails(liveDeployment{image: failingImage, more: rolling}.hcl())
	e.Serves("live", firstImage)
	e.Apply(liveDeployment{more: rolling}.hcl())
}

func TestCustodyRefusedRevertPutsTheServingModelBack(t *testing.T) {
	e := acctest.New(t, acctest.Options{})
	config := func(name, image string) string {
		return modelHCL(name, image, createsFirst) + configHCL("", createsFirst) + endpointHCL("live", "")
	}
	e.ApplyOnly(config("first", firstImage))
	e.ApplyFails(config("second", rolledBackImage))

	e.ApplyFails(config("first", "registry.example/app:multiarch"))
	acctest.Equal(t, "the image under the serving name", livingObject(e, "model", "first").Image, firstImage)
	e.Apply(config("first", firstImage))
	e.Serves("live", firstImage)
	e.Destroy()
}
