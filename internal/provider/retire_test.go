package provider_test

import (
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sagemaker"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/acctest"
)

func endpointByHand(e *acctest.Env, name, config string) {
	acctest.Do(e, e.SageMaker().CreateEndpoint, &sagemaker.CreateEndpointInput{EndpointName: &name, EndpointConfigName: &config})
}

func TestTwoEndpointsOnOneConfiguration(t *testing.T) {
	e := acctest.New(t, acctest.Options{})
	s := stack{other: `
resource "sagemaker_endpoint" "second" {
  name                 = "second"
  endpoint_config_name = sagemaker_endpoint_configuration.c.name
}`}
	e.ApplyOnly(s.hcl())
	e.AWS.FailNextUpdate("second", "InService", "no capacity")
	e.ApplyFails(s.with(v2).hcl()).Omits("Kept")
	e.Serves("live", v2)
	e.Serves("second", v1)
	e.Holds(2, 2)

	e.Apply(s.with(v2).hcl())
	e.Serves("second", v2)
	e.Holds(1, 1)
	e.ApplyOnly(s.with(v3).hcl())
	e.Holds(1, 1)
	e.Destroy()
}

func TestObjectsUsedOutsideTerraformAreKept(t *testing.T) {
	e := acctest.New(t, acctest.Options{})
	e.ApplyOnly(stack{}.hcl())
	oldModel := e.AWS.Models()[0]
	config := acctest.Do(e, e.SageMaker().DescribeEndpointConfig,
		&sagemaker.DescribeEndpointConfigInput{EndpointConfigName: &e.AWS.Configs()[0]})
	acctest.Do(e, e.SageMaker().CreateEndpointConfig,
		&sagemaker.CreateEndpointConfigInput{EndpointConfigName: aws.String("theirs"), ProductionVariants: config.ProductionVariants})
	endpointByHand(e, "outsider", "theirs")

	e.Apply(stack{image: v2}.hcl()).Says(`Kept model "`+oldModel, `endpoint "outsider"`)
	e.Holds(2, 2)

	// Leaving a configuration without the provider's mark does not sweep it.
	acctest.Do(e, e.SageMaker().UpdateEndpoint,
		&sagemaker.UpdateEndpointInput{EndpointName: aws.String("live"), EndpointConfigName: aws.String("theirs")})
	acctest.Do(e, e.SageMaker().DeleteEndpoint, &sagemaker.DeleteEndpointInput{EndpointName: aws.String("outsider")})
	forced := stack{image: v2, model: "force_delete = true", config: "force_delete = true"}
	e.Apply(forced.hcl()).Says(`endpoint_config_name = "theirs" ->`)
	e.Holds(2, 1)

	endpointByHand(e, "outsider", e.Endpoint("live").Config)
	e.Exits(0, "destroy", "-auto-approve").Omits("Warning: Kept")
	acctest.Equal(t, "what is left", append(e.AWS.Configs(), e.AWS.Models()...), []string{"theirs"})
}

func TestDeniedExtrasOnlyWarn(t *testing.T) {
	e := acctest.New(t, acctest.Options{})
	e.Sim.Deny("sagemaker:ListInferenceComponents", "logs:*", "application-autoscaling:*", "cloudwatch:*")
	s := stack{lifecycle: createFirst}
	e.ApplyOnly(s.hcl()).Omits("Missing optional permission")

	out := e.Apply(s.with(v2).hcl()).Says("Missing optional permission application-autoscaling:DescribeScalableTargets")
	acctest.Equal(t, "warnings", out.Count("Missing optional permission"), 1)
	e.Serves("live", v2)
	e.Holds(1, 1)

	e.ApplyFails(s.with(broken).hcl()).Says("Missing optional permission logs:DescribeLogStreams", "did not pass the ping health check")
	e.Sim.Deny("sagemaker:AddTags", "sagemaker:DeleteTags")
	e.Apply(s.with(v3).hcl()).Says("Missing optional permission sagemaker:AddTags")
	e.Serves("live", v3)
	e.Destroy()
}
