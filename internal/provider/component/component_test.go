package component_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	aas "github.com/aws/aws-sdk-go-v2/service/applicationautoscaling"
	"github.com/aws/aws-sdk-go-v2/service/sagemaker"
	"github.com/aws/aws-sdk-go-v2/service/sagemaker/types"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/simulator"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/acctest"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/stacks"
)

func TestChangedModelReachesItsComponent(t *testing.T) {
	acctest.ThroughCLI(t)
	t.Parallel()
	for name, naming := range map[string]string{"prefixed": stacks.Prefixed, "fixed": stacks.Fixed} {
		t.Run(name, func(t *testing.T) {
			e := acctest.New(t, acctest.Options{Simulator: simulator.Options{Quirks: simulator.Quirks{FillUnconfirmed: naming == stacks.Fixed}}})
			with := func(image string) string { return stacks.Hosted{ModelName: naming, Image: image}.HCL() }
			e.ApplyOnly(with(stacks.V1))

			e.ApplyFails(with(stacks.Broken)).Says("Rollout was rolled back", "/aws/sagemaker/InferenceComponents/llm", "ModuleNotFoundError")
			stacks.ComponentServes(e, stacks.V1, 1)
			if naming == stacks.Prefixed {
				e.Holds(1, 2)
			}
			// FailureReason is stale from here on.
			e.Apply(with(stacks.V2))
			stacks.ComponentServes(e, stacks.V2, 1)
			e.Apply(with(stacks.V3))
			stacks.ComponentServes(e, stacks.V3, 1)
			e.Holds(1, 1)
			e.Destroy()
		})
	}
}

func TestComponentCopyCount(t *testing.T) {
	e := acctest.Quirky(t)
	e.ApplyOnly(stacks.Hosted{}.HCL())
	e.Sim.ResetCalls()
	const policy = `
deployment_config {
  rolling_update_policy {
    wait_interval_in_seconds = 0
    maximum_batch_size {
      type  = "CAPACITY_PERCENT"
      value = 50
    }
  }
}`
	h := stacks.Hosted{Copies: 2, Component: policy}
	e.Apply(h.HCL())
	acctest.Equal(t, "writes", e.Writes(), []string{"AddTags", "UpdateInferenceComponentRuntimeConfig", "DeleteTags"})

	e.AWS.ScaleComponent("llm", 4)
	e.PlanChanges(h.HCL()).Says("copy_count = 4 -> 2")
	acctest.Do(e, e.Scaling().RegisterScalableTarget, &aas.RegisterScalableTargetInput{
		ServiceNamespace: "sagemaker", ResourceId: aws.String("inference-component/llm"),
		ScalableDimension: "sagemaker:inference-component:DesiredCopyCount",
		MinCapacity:       aws.Int32(1), MaxCapacity: aws.Int32(8),
	})
	h.Spec = "startup_parameters { model_data_download_timeout_in_seconds = 600 }"
	e.Apply(h.HCL())
	stacks.ComponentServes(e, stacks.V1, 4)
	stacks.Sent(e, "UpdateInferenceComponent", "RollingUpdatePolicy", `"ModelDataDownloadTimeoutInSeconds":600`)

	// An edit that only removes something is judged too.
	h.Spec = ""
	e.AWS.FailNextComponentUpdate("llm", "an alarm fired")
	e.ApplyFails(h.HCL()).Says("Rollout was rolled back", "an alarm fired")
	e.Apply(h.HCL())
}

func TestComponentsWithContainersAndAdapters(t *testing.T) {
	acctest.EitherWay(t, func(e *acctest.Env) {
		both := func(image, artifact string) string {
			return stacks.ComponentHost("") + fmt.Sprintf(`
resource "sagemaker_inference_component" "llm" {
  name          = "llm"
  endpoint_name = sagemaker_deployment.d.name
  variant_name  = "AllTraffic"
  specification {
    container {
      image       = %q
      environment = {}
    }
    compute_resource_requirements { min_memory_required_in_mb = 1024 }
  }
  runtime_config { copy_count = 1 }
}
resource "sagemaker_inference_component" "adapter" {
  name          = "adapter"
  endpoint_name = sagemaker_deployment.d.name
  specification {
    base_inference_component_name = sagemaker_inference_component.llm.name
    container { artifact_url = %q }
  }
}`, image, artifact)
		}
		e.ApplyFails(both(stacks.Broken, "s3://b/one.tar.gz")).Says("Inference component creation failed", "ModuleNotFoundError")
		e.ApplyOnly(both(stacks.V1, "s3://b/one.tar.gz"))
		e.Apply(both(stacks.V2, "s3://b/two.tar.gz")).Says("0 to add, 2 to change, 0 to destroy")
		stacks.ComponentServes(e, stacks.V2, 1)
		adapter, _ := e.AWS.Component("adapter")
		acctest.Equal(e.T, "artifact", adapter.ModelDataURL, "s3://b/two.tar.gz")

		e.Inject("DeleteInferenceComponent", 1, simulator.Refuse("Cannot delete inference component while it is in state UPDATE_RC_IN_PROGRESS"))
		e.Destroy()
	})
}

func TestEndpointWithComponentsIsNotDeleted(t *testing.T) {
	acctest.EitherWay(t, func(e *acctest.Env) {
		e.ApplyOnly(stacks.ComponentHost(""))
		acctest.Do(e, e.SageMaker().CreateInferenceComponent, &sagemaker.CreateInferenceComponentInput{
			InferenceComponentName: aws.String("theirs"), EndpointName: aws.String("live"), VariantName: aws.String("AllTraffic"),
			RuntimeConfig: &types.InferenceComponentRuntimeConfig{CopyCount: aws.Int32(1)},
			Specification: &types.InferenceComponentSpecification{
				Container:                   &types.InferenceComponentContainerSpecification{Image: aws.String(stacks.V1)},
				ComputeResourceRequirements: &types.InferenceComponentComputeResourceRequirements{MinMemoryRequiredInMb: aws.Int32(1024)},
			},
		})
		e.Exits(1, "destroy", "-auto-approve").Says(`it hosts inference component "theirs"`, "force_delete_components")
		acctest.Equal(e.T, "endpoints", e.AWS.Endpoints(), []string{"live"})
		e.ApplyOnly(stacks.ComponentHost("force_delete_components = true"))
		e.Destroy().Says(`inference component "theirs" will be deleted`)
	})
}

func TestInterruptedComponentUpdateIsPickedUp(t *testing.T) {
	t.Parallel()
	for name, ending := range map[string]acctest.Ending{"Ctrl-C": acctest.CtrlC, "killed": acctest.Kill} {
		t.Run(name, func(t *testing.T) {
			if ending == acctest.Kill {
				stacks.NeedsPromptState(t)
			}
			e := acctest.New(t, acctest.Options{})
			e.ApplyOnly(stacks.Hosted{}.HCL())
			_, release := e.Interrupt(stacks.Hosted{Image: stacks.V2}.HCL(), ending, acctest.On("UpdateInferenceComponent"))
			release()
			e.Apply(stacks.Hosted{Image: stacks.V2}.HCL())
			stacks.ComponentServes(e, stacks.V2, 1)
			acctest.Equal(t, "updates", e.Sim.Count("UpdateInferenceComponent"), 1)
			acctest.Equal(t, "models", e.AWS.Models(), []string{e.Attr(stacks.ComponentAddress, "deployed_model_names.0")})
		})
	}
}

func TestComponentEditsThatLookLikeNone(t *testing.T) {
	e := acctest.Quirky(t)
	with := func(environment, more string) string {
		return stacks.Hosted{Spec: "container { environment = " + environment + " }\n" + more}.HCL()
	}
	const caching = "data_cache_config { enable_caching = true }"
	environment := func() map[string]string { c, _ := e.AWS.Component("llm"); return c.Environment }
	e.ApplyOnly(with(`{ A = "1" }`, caching))

	const zeros = `{ A = "1", LORA = "false", GPU = "0", NOTE = "" }`
	e.AWS.FailNextComponentUpdate("llm", "an alarm fired")
	e.ApplyFails(with(zeros, caching)).Says("Rollout was rolled back")
	e.ApplyOnly(with(zeros, caching))
	wanted := map[string]string{"A": "1", "LORA": "false", "GPU": "0", "NOTE": ""}
	acctest.Equal(t, "environment", environment(), wanted)

	// The default comes back by itself, and FailureReason is stale.
	e.Apply(with(zeros, ""))

	// An addition is reverted while its update, from a run that was killed, is still going on.
	_, release := e.Interrupt(with(strings.Replace(zeros, "}", `, B = "2" }`, 1), ""), acctest.Kill, acctest.On("UpdateInferenceComponent"))
	e.ReleaseAfter("DescribeInferenceComponent", 3, release)
	e.Apply(with(zeros, ""))
	acctest.Equal(t, "environment", environment(), wanted)
}

func TestSwappedModelsReachTheirSpecifications(t *testing.T) {
	acctest.ThroughCLI(t)
	e := acctest.New(t, acctest.Options{})
	with := func(small, large string) string {
		return stacks.Deployment(`
variant {
  inference_components = true
  instance_pools {
    instance_type = "ml.g5.xlarge"
    priority      = 1
  }
  instance_pools {
    instance_type = "ml.g5.2xlarge"
    priority      = 2
  }
}`) + fmt.Sprintf(`
resource "sagemaker_model" "m" {
  for_each = { xlarge = %q, "2xlarge" = %q }
  name     = each.key
  %s
  primary_container { image = each.value }
}
resource "sagemaker_inference_component" "llm" {
  name          = "llm"
  endpoint_name = sagemaker_deployment.d.name
  variant_name  = "AllTraffic"
  dynamic "specifications" {
    for_each = ["xlarge", "2xlarge"]
    content {
      instance_type = "ml.g5.${specifications.value}"
      model_name    = sagemaker_model.m[specifications.value].name
      compute_resource_requirements { min_memory_required_in_mb = 1024 }
    }
  }
  runtime_config { copy_count = 1 }
}`, small, large, stacks.RoleArgument)
	}
	e.ApplyOnly(with(stacks.V1, stacks.V2))
	stacks.ComponentServes(e, stacks.V1, 1)
	e.Apply(with(stacks.V2, stacks.V1))
	stacks.ComponentServes(e, stacks.V2, 1)
	e.Destroy()
}

func TestRecreationUnderCreateBeforeDestroyStays(t *testing.T) {
	acctest.ThroughCLI(t)
	e := acctest.New(t, acctest.Options{})
	// Each comes to run a copy, so each stays in state when it is deleted by hand.
	with := func(image string) string {
		return stacks.Hosted{ModelName: stacks.Fixed, Image: image}.HCL() + `
resource "sagemaker_model" "plain" {
  ` + stacks.RoleArgument + `
  primary_container { image = "` + stacks.V1 + `" }
}
resource "sagemaker_endpoint_configuration" "c" {
  production_variants {
    model_name    = sagemaker_model.plain.name
    instance_type = "ml.m5.large"
  }
}
resource "sagemaker_endpoint" "e" {
  name                 = "plain"
  endpoint_config_name = sagemaker_endpoint_configuration.c.name
  triggers             = { image = "` + image + `" }
  ` + stacks.CreateFirst + "\n}"
	}
	e.ApplyOnly(with(stacks.V1))
	e.ApplyOnly(with(stacks.V2))
	acctest.Do(e, e.SageMaker().DeleteEndpoint, &sagemaker.DeleteEndpointInput{EndpointName: aws.String("plain")})
	acctest.Do(e, e.SageMaker().DeleteInferenceComponent, &sagemaker.DeleteInferenceComponentInput{InferenceComponentName: aws.String("llm")})
	e.Apply(strings.Replace(with(stacks.V2), "runtime_config", stacks.CreateFirst+"\nruntime_config", 1)).
		Says("+/- create replacement and then destroy")
	e.Serves("plain", stacks.V1)
	stacks.ComponentServes(e, stacks.V2, 1)
	e.Holds(2, 2)
}

func TestComponentGoesBackToWhatWasDeployedByHand(t *testing.T) {
	t.Parallel()
	with := func(image string) string {
		return stacks.Hosted{Image: image, Component: `smoke_test { body = "{}" }` + stacks.WithoutCandidate}.HCL()
	}
	for name, isInterrupted := range map[string]bool{"in the same apply": false, "after Ctrl-C": true} {
		t.Run(name, func(t *testing.T) {
			e := acctest.New(t, acctest.Options{})
			e.ApplyOnly(with(stacks.V1))
			acctest.Do(e, e.SageMaker().CreateModel, &sagemaker.CreateModelInput{
				ModelName: new("hotfix"), ExecutionRoleArn: new(acctest.Role), PrimaryContainer: &types.ContainerDefinition{Image: new(stacks.V2)},
			})
			needs := &types.InferenceComponentComputeResourceRequirements{MinMemoryRequiredInMb: aws.Int32(1024)}
			acctest.Do(e, e.SageMaker().UpdateInferenceComponent, &sagemaker.UpdateInferenceComponentInput{
				InferenceComponentName: new("llm"),
				Specification:          &types.InferenceComponentSpecification{ModelName: new("hotfix"), ComputeResourceRequirements: needs},
			})
			if isInterrupted {
				_, release := e.Interrupt(with(stacks.Unanswering), acctest.CtrlC, acctest.On("UpdateInferenceComponent"))
				release()
			}
			e.ApplyFails(with(stacks.Unanswering)).Says("Smoke test failed", "was rolled back")
			stacks.ComponentServes(e, stacks.V2, 1)
		})
	}
}
