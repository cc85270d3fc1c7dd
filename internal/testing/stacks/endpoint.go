package stacks

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/sagemaker"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/simulator"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/acctest"
)

const (
	// Prefixed names an object by a prefix.
	Prefixed = `name_prefix = "app-"`
	// Fixed gives an object a fixed name.
	Fixed = `name = "app"`

	// CreateFirst is the lifecycle block with create_before_destroy.
	CreateFirst = "lifecycle { create_before_destroy = true }"

	// EndpointAddress is the address of Stack's endpoint.
	EndpointAddress = "sagemaker_endpoint.e"
)

// BareModel is a model "m" that has only a role and the body.
func BareModel(body string) string {
	return "resource \"sagemaker_model\" \"m\" {\n name = \"m\"\n" + RoleArgument + body + "\n}\n"
}

// HoldsOnlyWhatIsNeeded allows for the copy that an endpoint runs if its configuration has kept its name, or its images are pinned.
func HoldsOnlyWhatIsNeeded(e *acctest.Env) {
	e.T.Helper()
	configs := 1
	if strings.Contains(e.Endpoint("live").Config, "-tf") {
		configs++
	}
	e.Holds(configs, 1)
}

// SmokedFixed has fixed names and a smoke test.
var SmokedFixed = Stack{ModelName: Fixed, ConfigName: Fixed, Endpoint: TestAfter}

// EndpointByHand creates an endpoint outside Terraform.
func EndpointByHand(e *acctest.Env, name, config string) {
	acctest.Do(e, e.SageMaker().CreateEndpoint, &sagemaker.CreateEndpointInput{EndpointName: &name, EndpointConfigName: &config})
}

// LiveCounts returns the instances of each variant of "live", in the order of their names.
func LiveCounts(e *acctest.Env) (counts []int) {
	variants := e.Endpoint("live").Variants
	slices.SortFunc(variants, func(a, b simulator.VariantView) int { return strings.Compare(a.Name, b.Name) })
	for _, v := range variants {
		counts = append(counts, v.Count)
	}
	return counts
}

// WatchServing fails the test if the configuration or the model that "live" serves from is ever missing.
func WatchServing(e *acctest.Env) (stop func()) {
	return e.Sim.Intercept(func(c simulator.Call) *simulator.Fault {
		live, ok := e.AWS.Endpoint("live")
		deletes := (c.Operation == "DeleteEndpointConfig" && c.Name == live.Config) ||
			(c.Operation == "DeleteModel" && len(live.Variants) > 0 && c.Name == live.Variants[0].Model)
		if ok && deletes {
			e.T.Errorf("%s of %q while the endpoint serves from it", c.Operation, c.Name)
		}
		return nil
	})
}

// Stack is a model m, a configuration c and an endpoint e that is named "live".
// The strings are HCL for the blocks of their names.
type Stack struct {
	ModelName, ConfigName, Lifecycle string // by default, prefixed and none
	Image, InstanceType              string
	Count                            int

	Container, Model, Variant, Config, Endpoint, Other string
}

// With returns the stack with another image.
func (s Stack) With(image string) Stack { s.Image = image; return s }

// HCL returns the configuration.
func (s Stack) HCL() string {
	return fmt.Sprintf(`
resource "sagemaker_model" "m" {
  %[1]s
  execution_role_arn = %[4]q
  primary_container {
    image = %[5]q
    %[8]s
  }
  %[9]s
  %[3]s
}
resource "sagemaker_endpoint_configuration" "c" {
  %[2]s
  production_variants {
    variant_name           = "main"
    model_name             = sagemaker_model.m.name
    instance_type          = %[6]q
    initial_instance_count = %[7]d
    %[10]s
  }
  %[11]s
  %[3]s
}
resource "sagemaker_endpoint" "e" {
  name                 = "live"
  endpoint_config_name = sagemaker_endpoint_configuration.c.name
  %[12]s
}
%[13]s
`, cmp.Or(s.ModelName, Prefixed), cmp.Or(s.ConfigName, Prefixed), s.Lifecycle, acctest.Role,
		cmp.Or(s.Image, V1), cmp.Or(s.InstanceType, "ml.m5.large"), max(s.Count, 1),
		s.Container, s.Model, s.Variant, s.Config, s.Endpoint, s.Other)
}
