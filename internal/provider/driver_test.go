package provider_test

import (
	"strings"
	"testing"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/acctest"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/stacks"
)

const (
	cuda13    = "registry.example/vllm:0.27.1-gpu-py312-cu130"
	forCUDA13 = "al2023-ami-sagemaker-inference-gpu-4-1"
	tooOld    = "GPU driver that is too old"
)

func TestDeploymentPicksTheMachineImage(t *testing.T) {
	acctest.ThroughCLI(t)
	e := acctest.New(t, acctest.Options{})
	hcl := stacks.OnGPUs("live", cuda13, 1)
	e.Apply(hcl).Says("main gets " + forCUDA13)
	e.Serves("live", cuda13)

	chosen := strings.Replace(hcl, "instance_count", "inference_ami_version = \"al2-ami-sagemaker-inference-gpu-2\"\ninstance_count", 1)
	e.ApplyFails(chosen).Says(tooOld, "CannotStartContainerError", "the usual cause is a driver")
	e.PlanIsEmpty(hcl)
}

func TestPlanWarnsOfADriverThatIsTooOld(t *testing.T) {
	e := acctest.New(t, acctest.Options{})
	s := stacks.Stack{Image: cuda13, InstanceType: "ml.g6.xlarge"}
	e.PlanChanges(s.HCL()).Says(tooOld, forCUDA13)
	e.PlanChanges(stacks.Hosted{Image: cuda13}.HCL()).Says(tooOld, forCUDA13)
	s.Variant = `inference_ami_version = "` + forCUDA13 + `"`
	e.Apply(s.HCL()).IsQuiet()
}

func TestPlanWarnsOfTheDriverForANewImageAndForAPackage(t *testing.T) {
	e := acctest.New(t, acctest.Options{})
	s := stacks.Stack{ModelName: stacks.Fixed, InstanceType: "ml.g6.xlarge"}
	e.PlanChanges(packaged(s.HCL(), register(e, cuda13)[0])).Says(tooOld, forCUDA13)
	e.ApplyOnly(s.HCL())
	e.PlanChanges(s.With(cuda13).HCL()).Says(tooOld, forCUDA13)
}

func TestHostKeepsTheDriverThatItsComponentsNeed(t *testing.T) {
	e := acctest.New(t, acctest.Options{})
	hcl := stacks.Hosted{Image: cuda13}.HCL()
	e.ApplyOnly(strings.Replace(hcl, "inference_components", `inference_ami_version = "`+forCUDA13+"\"\ninference_components", 1))
	e.PlanFails(hcl).Says("The GPU driver would be too old", `component "llm"`, forCUDA13)
}
