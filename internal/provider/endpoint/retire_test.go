package endpoint_test

import (
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sagemaker"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/acctest"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/stacks"
)

func TestObjectsUsedOutsideTerraformAreKept(t *testing.T) {
	e := acctest.New(t, acctest.Options{})
	e.ApplyOnly(stacks.Stack{}.HCL())
	oldModel := e.AWS.Models()[0]
	config := acctest.Do(e, e.SageMaker().DescribeEndpointConfig,
		&sagemaker.DescribeEndpointConfigInput{EndpointConfigName: &e.AWS.Configs()[0]})
	acctest.Do(e, e.SageMaker().CreateEndpointConfig,
		&sagemaker.CreateEndpointConfigInput{EndpointConfigName: aws.String("theirs"), ProductionVariants: config.ProductionVariants})
	stacks.EndpointByHand(e, "outsider", "theirs")

	e.Apply(stacks.Stack{Image: stacks.V2}.HCL()).Says(`Kept model "`+oldModel, `endpoint "outsider"`)
	e.Holds(2, 2)

	// Leaving a configuration without the provider's mark does not sweep it.
	acctest.Do(e, e.SageMaker().UpdateEndpoint,
		&sagemaker.UpdateEndpointInput{EndpointName: aws.String("live"), EndpointConfigName: aws.String("theirs")})
	acctest.Do(e, e.SageMaker().DeleteEndpoint, &sagemaker.DeleteEndpointInput{EndpointName: aws.String("outsider")})
	forced := stacks.Stack{Image: stacks.V2, Model: "force_delete = true", Config: "force_delete = true"}
	e.Apply(forced.HCL()).Says(`endpoint_config_name = "theirs" ->`)
	e.Holds(2, 1)

	stacks.EndpointByHand(e, "outsider", e.Endpoint("live").Config)
	e.Exits(0, "destroy", "-auto-approve").Omits("Warning: Kept")
	acctest.Equal(t, "what is left", append(e.AWS.Configs(), e.AWS.Models()...), []string{"theirs"})
}

func TestDeniedExtrasOnlyWarn(t *testing.T) {
	e := acctest.New(t, acctest.Options{})
	e.Sim.Deny("sagemaker:ListInferenceComponents", "logs:*", "application-autoscaling:*", "cloudwatch:*")
	s := stacks.Stack{Lifecycle: stacks.CreateFirst}
	e.ApplyOnly(s.HCL()).Omits("Missing optional permission")

	s.Count = 2 // an autoscaler may own the count that this changes
	out := e.Apply(s.With(stacks.V2).HCL()).Says("Missing optional permission application-autoscaling:DescribeScalableTargets")
	acctest.Equal(t, "warnings", out.Count("Missing optional permission"), 1)
	e.Serves("live", stacks.V2)
	e.Holds(1, 1)

	e.ApplyFails(s.With(stacks.Broken).HCL()).Says("Missing optional permission logs:DescribeLogStreams", "did not pass the ping health check")
	e.Sim.Deny("sagemaker:AddTags", "sagemaker:DeleteTags")
	e.Apply(s.With(stacks.V3).HCL()).Says("Missing optional permission sagemaker:AddTags")
	e.Serves("live", stacks.V3)
	e.Destroy()
}
