package deployment_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sagemaker"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/acctest"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/stacks"
)

func TestDeploymentRollsOut(t *testing.T) {
	acctest.ThroughCLI(t)
	acctest.EitherWay(t, func(e *acctest.Env) {
		pair := func(image string, more ...string) string {
			return stacks.Deployment(stacks.Variant("a", stacks.V1), stacks.Variant("b", image), strings.Join(more, "\n"))
		}
		e.ApplyOnly(pair(stacks.V2, stacks.TestAfter))
		kept := e.Attr(stacks.DeploymentAddress, "model_names.a")
		stop := stacks.WatchServing(e)

		e.Apply(pair(stacks.V3, `tags = { team = "a" }`))
		e.Serves("live", stacks.V1, stacks.V3)
		e.Holds(1, 2)
		acctest.Equal(e.T, "unchanged variant's model", e.Endpoint("live").Variants[0].Model, kept)
		acctest.Equal(e.T, "its tag", e.AWS.Tags("model", kept)["team"], "a")

		children := append(e.AWS.Configs(), e.AWS.Models()...)
		const vpc = "vpc_config {\n subnets = [\"subnet-1\"]\n security_group_ids = [\"sg-1\"]\n}"
		e.ApplyFails(pair(stacks.Broken, `tags = { team = "a" }`, vpc)).Says("Rollout was rolled back", "ModuleNotFoundError")
		acctest.Equal(e.T, "children", append(e.AWS.Configs(), e.AWS.Models()...), children)
		e.ApplyFails(pair(stacks.Unanswering, `tags = { team = "a" }`,
			"smoke_test {\n body = \"{}\"\n target_variant = \"b\"\n attempts = 1\n}", stacks.WithoutCandidate)).
			Says("Smoke test failed", "was rolled back")
		e.Serves("live", stacks.V1, stacks.V3)
		e.Holds(2, 2) // it has gone back to a copy, which names the digests
		e.PlanIsEmpty(pair(stacks.V3, `tags = { team = "a" }`))

		rollouts := e.Endpoint("live").Rollouts
		e.Apply(pair(stacks.V3, `triggers = { etag = "2" }`))
		acctest.Equal(e.T, "rollouts", e.Endpoint("live").Rollouts, rollouts+1)
		stop()
		e.Destroy()
	})
}

func TestDeploymentResizesInPlace(t *testing.T) {
	acctest.ThroughCLI(t)
	e := acctest.New(t, acctest.Options{})
	split := func(image string, weight float64, count int) string {
		return stacks.Deployment(stacks.Variant("a", stacks.V1, fmt.Sprintf("weight = %v", weight)),
			stacks.Variant("b", image, fmt.Sprintf("weight = 0.2\ninstance_count = %d", count)))
	}
	e.ApplyOnly(split(stacks.V2, 1, 1))
	e.Sim.ResetCalls()
	e.Apply(split(stacks.V2, 0, 3)).Omits("~ revision")
	acctest.Equal(t, "writes", slices.Compact(e.Writes()), []string{"AddTags", "UpdateEndpointWeightsAndCapacities", "DeleteTags"})

	e.ApplyOnly(split(stacks.V3, 0, 3))
	acctest.Equal(t, "counts after a rollout", stacks.LiveCounts(e), []int{1, 3})
	acctest.Equal(t, "weight after a rollout", e.Endpoint("live").Variants[0].Weight, 0)

	e.AWS.Scale("live", "a", 4)
	e.ApplyOnly(split(stacks.V3, 0, 3)).Says("instance_count = 4 -> 1")
	acctest.Equal(t, "counts after drift", stacks.LiveCounts(e), []int{1, 3})

	intact := stacks.ScaleByHand(e, "a")
	e.PlanIsEmpty(split(stacks.V3, 0, 3))
	e.Apply(split(stacks.V2, 0.8, 2))
	acctest.Equal(t, "counts with an autoscaler", stacks.LiveCounts(e), []int{6, 2})
	e.Apply(split(stacks.V2, 0.5, 1))
	acctest.Equal(t, "counts resized beside an autoscaler", stacks.LiveCounts(e), []int{6, 1})
	acctest.Equal(t, "rollouts", e.Endpoint("live").Rollouts, 2)
	intact()

	e.AWS.SetOutOfCapacity("ml.m5.large", true)
	e.ApplyFails(split(stacks.V2, 0.5, 5)).Says("Capacity change was rolled back", "InsufficientInstanceCapacity")
	e.PlanIsEmpty(split(stacks.V2, 0.5, 1))
}

func TestServerlessDeployment(t *testing.T) {
	acctest.ThroughCLI(t)
	e := acctest.Quirky(t)
	serverless := func(settings string) string {
		return stacks.Deployment(fmt.Sprintf("variant {\n image = %q\n serverless_config {\n memory_size_in_mb = 2048\n%s\n}\n}", stacks.V1,
			settings))
	}
	concurrency := func() []int {
		live := e.Endpoint("live")
		return []int{live.Variants[0].MaxConcurrency, live.Variants[0].ProvisionedConcurrency, live.Rollouts}
	}
	e.ApplyOnly(serverless("max_concurrency = 5"))
	e.Apply(serverless("max_concurrency = 20\nprovisioned_concurrency = 2"))
	acctest.Equal(t, "concurrency and rollouts", concurrency(), []int{20, 2, 0})
	e.Apply(serverless("max_concurrency = 20"))
	acctest.Equal(t, "concurrency and rollouts", concurrency(), []int{20, 0, 1})

	e.ApplyOnly(stacks.Deployment(stacks.Variant("a", stacks.V1)))
	e.PlanChanges(serverless("max_concurrency = 5")).Says("from instances to serverless")
	e.PlanChanges(strings.Replace(stacks.Deployment(stacks.Variant("a", stacks.V1)), "live", "renamed", 1)).
		Says("Replacing an endpoint is not a rollout")
	e.Destroy()
}

func TestDeploymentRepairsChangesByHand(t *testing.T) {
	e := acctest.New(t, acctest.Options{})
	hcl, sm, live := stacks.Deployment(stacks.Variant("a", stacks.V1)), e.SageMaker(), aws.String("live")
	e.ApplyOnly(hcl)
	config := acctest.Do(e, sm.DescribeEndpointConfig, &sagemaker.DescribeEndpointConfigInput{EndpointConfigName: &e.AWS.Configs()[0]})

	acctest.Do(e, sm.DeleteModel, &sagemaker.DeleteModelInput{ModelName: &e.AWS.Models()[0]})
	acctest.Do(e, sm.DeleteEndpointConfig, &sagemaker.DeleteEndpointConfigInput{EndpointConfigName: config.EndpointConfigName})
	e.Apply(hcl)
	e.Holds(1, 1)
	acctest.Equal(t, "rollouts", e.Endpoint("live").Rollouts, 0)

	acctest.Do(e, sm.CreateEndpointConfig,
		&sagemaker.CreateEndpointConfigInput{EndpointConfigName: aws.String("theirs"), ProductionVariants: config.ProductionVariants})
	acctest.Do(e, sm.UpdateEndpoint, &sagemaker.UpdateEndpointInput{EndpointName: live, EndpointConfigName: aws.String("theirs")})
	e.Apply(hcl).Says(`deployed_config_name = "theirs" ->`)
	acctest.Equal(t, "configuration", e.Endpoint("live").Config, *config.EndpointConfigName)

	e.AWS.SetStatus("live", "Failed", "patching failed")
	e.ApplyOnly(hcl).Says("must be replaced")
	e.Serves("live", stacks.V1)

	// Someone else's endpoint of the same name is neither adopted nor deleted.
	e.Neighbour().ApplyFails(hcl).Says("Endpoint already exists", "to = sagemaker_deployment.")
	acctest.Do(e, sm.DeleteEndpoint, &sagemaker.DeleteEndpointInput{EndpointName: live})
	stacks.EndpointByHand(e, "live", "theirs")
	e.Exits(0, "destroy", "-auto-approve").Says(`used by endpoint "live"`)
	e.Serves("live", stacks.V1)
	acctest.Equal(t, "configurations", e.AWS.Configs(), []string{"theirs"})
}

func TestFailedDeploymentIsReplaced(t *testing.T) {
	e := acctest.New(t, acctest.Options{})
	e.ApplyFails(stacks.Deployment(stacks.Variant("a", stacks.V1),
		stacks.Variant("b", stacks.V2, `model_data_url = "s3://b/missing.tar.gz"`))).Says("Could not find model data")
	e.ApplyFails(stacks.Deployment(stacks.Variant("a", stacks.Broken))).Says("Endpoint creation failed", "ModuleNotFoundError")
	e.Neighbour().ApplyFails(stacks.Deployment(stacks.Variant("a", stacks.V1))).Says("Endpoint already exists")
	e.Apply(stacks.Deployment(stacks.Variant("a", stacks.V1)))
	e.Holds(1, 1)
	e.Destroy()
}

func TestKilledDeploymentConverges(t *testing.T) {
	acctest.ThroughCLI(t)
	e := acctest.New(t, acctest.Options{})
	_, release := e.Interrupt(stacks.Deployment(stacks.Variant("a", stacks.V1)), acctest.Kill, acctest.On("CreateEndpoint"))
	release()
	e.Apply(stacks.Deployment(stacks.Variant("a", stacks.V1)))
	acctest.Equal(t, "creates", e.Sim.Count("CreateEndpoint"), 1)

	_, release = e.Interrupt(stacks.Deployment(stacks.Variant("a", stacks.V2)), acctest.Kill, acctest.On("CreateModel"))
	release()
	e.Apply(stacks.Deployment(stacks.Variant("a", stacks.V1)))
	e.Holds(1, 1)
	acctest.Equal(t, "rollouts", e.Endpoint("live").Rollouts, 0)
	e.Destroy()
}

func TestDeploymentPassesEverythingOn(t *testing.T) {
	e := acctest.Quirky(t)
	e.Apply(stacks.Deployment(fmt.Sprintf(`
variant {
  instance_type = "ml.m5.large"
  container { image = %q }
  container {
    image       = %q
    environment = { STAGE = "2", UNSET = null }
  }
}
shadow_variant {
  image         = %q
  instance_type = "ml.c5.large"
}
vpc_config {
  subnets            = ["subnet-1", "subnet-2"]
  security_group_ids = ["sg-1"]
}
data_capture_config {
  enable_capture              = true
  initial_sampling_percentage = 0
  destination_s3_uri          = "s3://b/capture"
  capture_options { capture_mode = "Input" }
}`, stacks.V1, stacks.V2, stacks.V3), stacks.CanaryWithAlarm))
	e.Serves("live", stacks.V1, stacks.V3)
	stacks.Sent(e, "CreateModel", "subnet-2")
	stacks.Sent(e, "CreateEndpointConfig", `"InitialSamplingPercentage":0`, `"VariantName":"Shadow"`, `"VariantName":"AllTraffic"`)
	stacks.Sent(e, "CreateEndpoint", "CANARY")
}
