package provider_test

import (
	"strings"
	"sync/atomic"
	"testing"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/simulator"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/acctest"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/stacks"
)

// The way back is there when it is needed.

func TestCustodyOneEndpointDoesNotSweepAnothersWayBack(t *testing.T) {
	e := acctest.New(t, acctest.Options{})
	config := func(image string) string { return testedHCL("", image) + endpointHCL("twin", "") }
	e.ApplyOnly(config(stacks.V1))
	stop := faultOn(e, simulator.AccessDenied(), invokesImage(e, stacks.Unanswering))
	e.ApplyFails(config(stacks.Unanswering), "-target=sagemaker_endpoint.live")
	stop()
	e.Serves("live", stacks.Unanswering)
	e.ApplyOnly(config(stacks.Unanswering), "-target=sagemaker_endpoint.twin")

	e.ApplyFails(config(stacks.Unanswering))
	e.Serves("live", stacks.V1)
	e.Apply(config(stacks.V2))
	e.Holds(1, 1)
}

func TestCustodyOldNameIsBackedUpBeforeItIsUsedAgain(t *testing.T) {
	e := acctest.New(t, acctest.Options{})
	e.ApplyOnly(testedHCL("first", stacks.V1))
	e.ApplyFails(testedHCL("second", stacks.Broken))

	e.ApplyFails(testedHCL("first", stacks.Unanswering))
	e.Serves("live", stacks.V1)
	e.Apply(testedHCL("first", stacks.V2))
	e.Destroy()
}

func TestCustodyStaleBackupIsNotTheWayBack(t *testing.T) {
	e := acctest.New(t, acctest.Options{})
	config := func(image string) string {
		return strings.Replace(testedHCL("app", image), `name_prefix = "config-"`, `name = "app"`, 1)
	}
	e.ApplyOnly(config(stacks.V1))
	stop := faultOn(e, simulator.Refuse("The model cannot be deleted now."), callsOn("DeleteModel", "-tfk"))
	applyAnyway(e, config(stacks.V2))
	stop()
	acctest.Equal(t, "stale backups", len(namesWith("-tfk", e.AWS.Models())), 1)

	e.ApplyFails(config(stacks.Unanswering))
	e.Serves("live", stacks.V2)
	e.Apply(config(stacks.V3))
	e.Holds(1, 1)
}

func TestCustodyRevertAfterAFailedReadOfTheWayBack(t *testing.T) {
	e := acctest.New(t, acctest.Options{})
	config := func(image string) string {
		return strings.Replace(testedHCL("app", image), `name_prefix = "config-"`, `name = "app"`, 1)
	}
	e.ApplyOnly(config(stacks.V1))
	var tested, failed atomic.Bool
	stop := faultOn(e, simulator.Refuse("It cannot be read now."), func(c simulator.Call) bool {
		if invokesImage(e, stacks.Unanswering)(c) {
			tested.Store(true)
		}
		return tested.Load() && (c.Operation == "DescribeEndpointConfig" || c.Operation == "DescribeModel") && !failed.Swap(true)
	})
	e.ApplyFails(config(stacks.Unanswering))
	stop()

	e.ApplyOnly(config(stacks.V1))
	e.Serves("live", stacks.V1)
	e.PlanIsEmpty(config(stacks.V1))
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

	e.ApplyFails(liveDeployment{image: stacks.Unanswering, more: rolling}.hcl())
	e.Serves("live", stacks.V1)
	e.Apply(liveDeployment{more: rolling}.hcl())
}

func TestCustodyRefusedRevertPutsTheServingModelBack(t *testing.T) {
	e := acctest.New(t, acctest.Options{})
	config := func(name, image string) string {
		return modelHCL(name, image, stacks.CreateFirst) + configHCL("", stacks.CreateFirst) + endpointHCL("live", "")
	}
	e.ApplyOnly(config("first", stacks.V1))
	e.ApplyFails(config("second", stacks.Broken))

	e.ApplyFails(config("first", "registry.example/app:multiarch"))
	acctest.Equal(t, "the image under the serving name", livingObject(e, "model", "first").Image, stacks.V1)
	e.Apply(config("first", stacks.V1))
	e.Serves("live", stacks.V1)
	e.Destroy()
}
