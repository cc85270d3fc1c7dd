package provider_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/acctest"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/stacks"
)

// With this in a test file, Terraform has one provider process serve all of its run blocks.
const providerInTestFile = "provider \"sagemaker\" {\n region = \"us-east-1\"\n}\n"

// imageOfTheRun stands for an image in a configuration that runTests is given.
const imageOfTheRun = "${var.image}"

// runBlock has further lines in more.
func runBlock(name, image string, more ...string) string {
	return fmt.Sprintf("run %q {\n variables { image = %q }\n%s\n}\n", name, image, strings.Join(more, "\n"))
}

func asserting(condition string) string {
	return fmt.Sprintf("assert {\n condition = %s\n error_message = \"It does not hold.\"\n}", condition)
}

func runTests(e *acctest.Env, exitCode int, hcl string, blocks ...string) acctest.Output {
	e.T.Helper()
	e.File("main.tf", hcl)
	e.File("variables.tf", fmt.Sprintf("variable \"image\" { default = %q }", stacks.V1))
	e.File("main.tftest.hcl", strings.Join(blocks, "\n"))
	return e.Exits(exitCode, "test")
}

func nothingIsLeft(e *acctest.Env) {
	e.T.Helper()
	a := e.AWS
	acctest.Equal(e.T, "what is left", slices.Concat(a.Endpoints(), a.Configs(), a.Models(), a.Components(), a.Alarms()), nil)
}

func TestTerraformTestDestroysWhatItCreated(t *testing.T) {
	e := acctest.New(t, acctest.Options{})
	runTests(e, 0, stacks.Deployment(stacks.Variant("main", stacks.V1)), providerInTestFile, `run "up" {}`).Says("1 passed")
	acctest.Equal(t, "endpoints that were created", e.Sim.Count("CreateEndpoint"), 1)
	nothingIsLeft(e)
}

func TestTerraformTestDestroysWhatFailed(t *testing.T) {
	e := acctest.New(t, acctest.Options{})
	runTests(e, 1, stacks.Deployment(stacks.Variant("main", stacks.Unanswering), stacks.TestAfter), providerInTestFile, `run "up" {}`).
		Says("Smoke test failed")
	nothingIsLeft(e)
}

func TestTerraformTestStartsEachRunAfresh(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ address, hcl string }{
		"deployment": {stacks.DeploymentAddress, stacks.Deployment(stacks.Variant("main", imageOfTheRun), stacks.TestAfter)},
		"generated names": {stacks.EndpointAddress,
			stacks.Stack{Image: imageOfTheRun, Lifecycle: stacks.CreateFirst, Endpoint: stacks.TestAfter}.HCL()},
		"fixed names": {stacks.EndpointAddress, stacks.SmokedFixed.With(imageOfTheRun).HCL()},
		"component":   {stacks.ComponentAddress, stacks.Hosted{ModelName: stacks.Fixed, Image: imageOfTheRun}.HCL()},
	} {
		t.Run(name, func(t *testing.T) {
			e := acctest.New(t, acctest.Options{})
			const planOnly = "command = plan"
			// The revision is unknown in a plan that rolls out, which fails an assertion.
			unchanged := asserting(c.address + `.revision != ""`)
			runTests(e, 0, c.hcl, providerInTestFile,
				runBlock("first", stacks.V1), runBlock("second", stacks.V2), runBlock("same", stacks.V2, planOnly, unchanged),
				runBlock("never_applied", stacks.V3, planOnly), runBlock("same_again", stacks.V2, unchanged),
				runBlock("unrefreshed", stacks.V1, "plan_options { refresh = false }"),
			).Says("6 passed")
			fleet := map[bool]string{true: "llm", false: "live"}[c.address == stacks.ComponentAddress]
			acctest.Equal(t, "what has had traffic", e.AWS.Shares(fleet), map[string]float64{stacks.V1: 100, stacks.V2: 100})
			acctest.Equal(t, "rollouts", stacks.Updates(e), 2)
			nothingIsLeft(e)
		})
	}
}

// The new objects are planned before the first refresh shows that another run has begun.
func TestTerraformTestMovesAnEndpointToNewResources(t *testing.T) {
	e := acctest.New(t, acctest.Options{})
	hcl := fmt.Sprintf(`
locals { versions = toset(["v1", substr(var.image, -2, 2)]) }
resource "sagemaker_model" "m" {
  for_each           = local.versions
  name               = each.key
  execution_role_arn = %q
  primary_container { image = "registry.example/app:${each.key}" }
}
resource "sagemaker_endpoint_configuration" "c" {
  for_each = local.versions
  name     = each.key
  production_variants {
    variant_name           = "main"
    model_name             = sagemaker_model.m[each.key].name
    instance_type          = "ml.m5.large"
    initial_instance_count = 1
  }
}
resource "sagemaker_endpoint" "e" {
  name                 = "live"
  endpoint_config_name = sagemaker_endpoint_configuration.c[substr(var.image, -2, 2)].name
}`, acctest.Role)
	runTests(e, 0, hcl, providerInTestFile, runBlock("first", stacks.V1), runBlock("second", stacks.V2), runBlock("back", stacks.V1)).
		Says("3 passed")
	acctest.Equal(t, "rollouts", stacks.Updates(e), 2)
	nothingIsLeft(e)
}

func TestTerraformTestLeavesTheFoldersOwnObjectsAlone(t *testing.T) {
	t.Parallel()
	for name, header := range map[string]string{"with a provider block": providerInTestFile, "without": ""} {
		t.Run("a retired model, "+name, func(t *testing.T) {
			e := acctest.New(t, acctest.Options{})
			e.ApplyOnly(stacks.Stack{ModelName: stacks.Fixed}.HCL())
			e.ApplyFails(stacks.Stack{ModelName: `name = "next"`, Image: stacks.Broken}.HCL())
			e.Sim.ResetCalls()
			runTests(e, 1, namesakeModel, header, `run "up" {}`).Says("another workspace")
			acctest.Equal(t, "writes", e.Writes(), nil)
		})
		t.Run("a killed create, "+name, func(t *testing.T) {
			e := acctest.New(t, acctest.Options{})
			hcl := stacks.Deployment(stacks.Variant("main", stacks.V1))
			_, release := e.Interrupt(hcl, acctest.Kill, acctest.On("CreateEndpoint"))
			release()
			e.Sim.ResetCalls()
			runTests(e, 1, hcl, header, `run "up" {}`).Says("already exists")
			acctest.Equal(t, "writes", e.Writes(), nil)
			e.Apply(hcl)
			acctest.Equal(t, "endpoints that were created", e.Sim.Count("CreateEndpoint"), 0)
		})
	}
}

func TestAnotherStateFileIsAnotherWorkspace(t *testing.T) {
	e := acctest.New(t, acctest.Options{})
	hcl := stacks.Deployment(stacks.Variant("main", stacks.V1))
	_, release := e.Interrupt(hcl, acctest.Kill, acctest.On("CreateEndpoint"), "-state=one.tfstate")
	release()
	e.ApplyFails(hcl, "-state=two.tfstate").Says("already exists")
	e.ApplyFails(hcl).Says("already exists")
	e.ApplyOnly(hcl, "-state=one.tfstate")
	acctest.Equal(t, "endpoints that were created", e.Sim.Count("CreateEndpoint"), 1)
}
