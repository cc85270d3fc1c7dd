package provider_test

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/simulator"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/acctest"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/stacks"
)

// This file writes the configurations of the custody tests. Their variations are played in process, in internal/testing/soak.

const (
	oneAttempt   = "smoke_test {\n body = \"{}\"\n attempts = 1\n}\n"
	oneSmokeTest = oneAttempt + stacks.WithoutCandidate
	withLimits   = oneAttempt + "rollout {\n max_error_percent = 1\n}\n"
)

// modelHCL is sagemaker_model.m. An empty name is generated.
func modelHCL(name, image, more string) string {
	naming := `name_prefix = "model-"`
	if name != "" {
		naming = fmt.Sprintf("name = %q", name)
	}
	return fmt.Sprintf(`
resource "sagemaker_model" "m" {
  %s
  execution_role_arn = %q
  primary_container {
    image = %q
  }
  %s
}`, naming, acctest.Role, image, more)
}

// configHCL is sagemaker_endpoint_configuration.c. The model is an expression, by default the name of sagemaker_model.m.
func configHCL(model, more string) string {
	return fmt.Sprintf(`
resource "sagemaker_endpoint_configuration" "c" {
  name_prefix = "config-"
  production_variants {
    variant_name           = "main"
    model_name             = %s
    instance_type          = "ml.m5.large"
    initial_instance_count = 2
  }
  %s
}`, cmp.Or(model, "sagemaker_model.m.name"), more)
}

func endpointHCL(name, more string) string {
	return fmt.Sprintf(`
resource "sagemaker_endpoint" %[1]q {
  name                 = %[1]q
  endpoint_config_name = sagemaker_endpoint_configuration.c.name
  %[2]s
}
`, name, more)
}

// testedHCL is a model, a configuration, and the endpoint "live" with a smoke test.
func testedHCL(modelName, image string) string {
	return modelHCL(modelName, image, "") + configHCL("", "") + endpointHCL("live", oneSmokeTest)
}

// liveDeployment is sagemaker_deployment.d, which is named "live".
type liveDeployment struct {
	image, instanceType string
	count               int
	more                string
}

func (d liveDeployment) hcl() string {
	return fmt.Sprintf(`
resource "sagemaker_deployment" "d" {
  name               = "live"
  execution_role_arn = %q
  variant {
    name           = "main"
    image          = %q
    instance_type  = %q
    instance_count = %d
  }
  %s
}
`, acctest.Role, cmp.Or(d.image, stacks.V1), cmp.Or(d.instanceType, "ml.m5.large"), cmp.Or(d.count, 2), d.more)
}

// componentHCL is the component "llm", with its model and its endpoint.
func componentHCL(image, more string) string {
	return modelHCL("", image, "") + fmt.Sprintf(`
resource "sagemaker_deployment" "host" {
  name               = "host"
  execution_role_arn = %q
  variant {
    inference_components = true
    instance_type        = "ml.m5.4xlarge"
  }
}
resource "sagemaker_inference_component" "llm" {
  name          = "llm"
  endpoint_name = sagemaker_deployment.host.name
  variant_name  = "AllTraffic"
  specification {
    model_name = sagemaker_model.m.name
    compute_resource_requirements {
      min_memory_required_in_mb = 1024
    }
  }
  runtime_config {
    copy_count = 1
  }
  %s
}
`, acctest.Role, more)
}

// scalingHCL is sagemaker_autoscaling.a. Its arguments have to say what scales.
func scalingHCL(least, most int, arguments string) string {
	return fmt.Sprintf(`
resource "sagemaker_autoscaling" "a" {
  min_capacity = %d
  max_capacity = %d
  %s
}
`, least, most, arguments)
}

// livingObject returns the incarnation that has a name now, which must exist.
func livingObject(e *acctest.Env, kind, name string) simulator.Object {
	e.T.Helper()
	o, ok := e.AWS.History().Living(kind, name)
	if !ok {
		e.T.Fatalf("there is no %s %q", kind, name)
	}
	return o
}

func namesWith(part string, names []string) []string {
	return slices.DeleteFunc(names, func(name string) bool { return !strings.Contains(name, part) })
}

// callsOn accepts the calls of an operation about names that hold a text.
func callsOn(operation, part string) func(simulator.Call) bool {
	return func(c simulator.Call) bool { return c.Operation == operation && strings.Contains(c.Name, part) }
}

// faultOn gives a fault to the calls that it accepts, until stop is called.
func faultOn(e *acctest.Env, fault *simulator.Fault, accepts func(simulator.Call) bool) (stop func()) {
	return e.Sim.Intercept(func(c simulator.Call) *simulator.Fault {
		if accepts(c) {
			return fault
		}
		return nil
	})
}

// invokesImage accepts the requests to the endpoint "live" that reach an image.
func invokesImage(e *acctest.Env, image string) func(simulator.Call) bool {
	return func(c simulator.Call) bool {
		view, _ := e.AWS.Endpoint("live")
		return c.Operation == "InvokeEndpoint" && c.Name == "live" && len(view.Variants) > 0 && view.Variants[0].Image == image
	}
}

// killApply kills an apply once a call has taken effect, and lets SageMaker go on.
func killApply(e *acctest.Env, hcl string, at func(simulator.Call) bool) {
	e.T.Helper()
	_, release := e.Interrupt(hcl, acctest.Kill, at)
	release()
}

// applyAnyway is for an apply that may end with an error or with a warning.
func applyAnyway(e *acctest.Env, hcl string) {
	e.T.Helper()
	e.File("main.tf", hcl)
	_, err := e.Run(e.T.Context(), "apply", "-auto-approve")
	e.Must(err)
}
