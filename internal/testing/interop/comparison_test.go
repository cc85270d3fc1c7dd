package interop_test

import (
	"fmt"
	"testing"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/acctest"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/interop"
)

// These tests show that the simulator lets hashicorp/aws fail as it is reported
// to on AWS. They are the evidence for what the README says about it.

// stack is a model, a configuration and an endpoint of hashicorp/aws, all three called name.
func stack(name, modelName, configName, image string) string {
	return fmt.Sprintf(`
resource "aws_sagemaker_model" %[1]q {
  name               = %[2]q
  execution_role_arn = %[5]q
  primary_container { image = %[4]q }
}
resource "aws_sagemaker_endpoint_configuration" %[1]q {
  name = %[3]q
  production_variants {
    variant_name           = "main"
    model_name             = aws_sagemaker_model.%[1]s.name
    instance_type          = "ml.m5.large"
    initial_instance_count = 1
  }
}
resource "aws_sagemaker_endpoint" %[1]q {
  name                 = %[1]q
  endpoint_config_name = aws_sagemaker_endpoint_configuration.%[1]s.name
}
`, name, modelName, configName, image, acctest.Role)
}

// createdFirst is a stack that does all that hashicorp/aws needs to roll out an image.
func createdFirst(name, image string) string {
	return fmt.Sprintf(`
resource "aws_sagemaker_model" %[1]q {
  execution_role_arn = %[3]q
  primary_container { image = %[2]q }
  lifecycle { create_before_destroy = true }
}
resource "aws_sagemaker_endpoint_configuration" %[1]q {
  production_variants {
    variant_name           = "main"
    model_name             = aws_sagemaker_model.%[1]s.name
    instance_type          = "ml.m5.large"
    initial_instance_count = 1
  }
  lifecycle { create_before_destroy = true }
}
resource "aws_sagemaker_endpoint" %[1]q {
  name                 = %[1]q
  endpoint_config_name = aws_sagemaker_endpoint_configuration.%[1]s.name
}
`, name, image, acctest.Role)
}

func TestHashicorpAWSFailsOnEndpointsAsOnAWS(t *testing.T) {
	e := withAWS(t, interop.AWS6)
	e.ApplyOnly(createdFirst("rolled-back", v1) + stack("stale", "stale", "stale", v1) + stack("renamed", "renamed", "one", v1))
	serving := e.Endpoint("rolled-back").Config

	// The apply is green, and neither edit is served.
	edited := createdFirst("rolled-back", "registry.example/app:broken") + stack("stale", "stale", "stale", v2)
	e.ApplyOnly(edited + stack("renamed", "renamed", "one", v1)).Says("aws_sagemaker_model.stale must be replaced")

	e.Serves("rolled-back", v1)
	acctest.Equal(t, "rollouts that were rolled back", e.Endpoint("rolled-back").Rollouts, 1)
	acctest.Equal(t, "tags of the serving configuration, which is deleted", e.AWS.Tags("endpoint-config", serving) == nil, true)

	e.Serves("stale", v1)
	acctest.Equal(t, "rollouts of the changed model", e.Endpoint("stale").Rollouts, 0)

	e.ApplyFails(edited+stack("renamed", "renamed", "two", v1)).
		Says("updating SageMaker AI Endpoint (renamed)", "Could not find endpoint configuration", "endpoint-config/one").
		Omits("aws_sagemaker_endpoint.stale will be")
	acctest.Equal(t, "the renamed endpoint's configuration", e.Endpoint("renamed").Config, "one")
}

func domain(name, subnets, groups string) string {
	return fmt.Sprintf(`
resource "aws_sagemaker_domain" %[1]q {
  domain_name = %[1]q
  auth_mode   = "IAM"
  vpc_id      = "vpc-1"
  subnet_ids  = [%[2]s]
  default_user_settings { execution_role = %[4]q }
  domain_settings { security_group_ids = [%[3]s] }
}
`, name, subnets, groups, acctest.Role)
}

func TestHashicorpAWSReplacesADomainForAnEditThatAWSAllows(t *testing.T) {
	e := withAWS(t, interop.AWS6)
	e.ApplyOnly(domain("subnets", `"subnet-1"`, `"sg-1"`) + domain("groups", `"subnet-1"`, `"sg-1"`))
	e.PlanChanges(domain("subnets", `"subnet-1", "subnet-2"`, `"sg-1"`)+domain("groups", `"subnet-1"`, `"sg-2"`)).
		Says("aws_sagemaker_domain.subnets must be replaced", "aws_sagemaker_domain.groups must be replaced")
}
