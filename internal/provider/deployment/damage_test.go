package deployment_test

import (
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/sagemaker"
	"github.com/aws/aws-sdk-go-v2/service/sagemaker/types"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/object"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/acctest"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/stacks"
)

// replaceServingModel gives its name to one with another image.
func replaceServingModel(e *acctest.Env, keepsTags bool) {
	name := e.Endpoint("live").Variants[0].Model
	in := &sagemaker.CreateModelInput{
		ModelName: &name, ExecutionRoleArn: new(acctest.Role), PrimaryContainer: &types.ContainerDefinition{Image: new(stacks.V3)},
	}
	if keepsTags {
		in.Tags = object.Tags(e.AWS.Tags("model", name)).SDK()
	}
	acctest.Do(e, e.SageMaker().DeleteModel, &sagemaker.DeleteModelInput{ModelName: &name})
	acctest.Do(e, e.SageMaker().CreateModel, in)
}

func TestChildThatWasReplacedByHandIsMadeAgain(t *testing.T) {
	acctest.ThroughCLI(t)
	e, hcl := acctest.New(t, acctest.Options{}), stacks.Deployment(stacks.Variant("a", stacks.V1))
	e.ApplyOnly(hcl)
	replaceServingModel(e, true)
	e.Apply(hcl).Says("What serves has been changed by hand", "new fleet: an object that it runs on has been replaced by hand")
	e.Serves("live", stacks.V1)
	acctest.Equal(t, "rollouts", stacks.Updates(e), 1)
	e.Destroy()
}

func TestStrangersModelUnderAChildsNameIsLeftAlone(t *testing.T) {
	e, variant := acctest.New(t, acctest.Options{}), stacks.Variant("a", stacks.V1)
	e.ApplyOnly(stacks.Deployment(variant))
	replaceServingModel(e, false)
	e.ApplyFails(stacks.Deployment(variant)).Says("A child's name is taken", "change triggers")
	e.Apply(stacks.Deployment(variant, `triggers = { again = 1 }`))
	e.Serves("live", stacks.V1)
	e.Exits(0, "destroy", "-auto-approve")
	acctest.Equal(t, "models that are left", len(e.AWS.Models()), 1)
}
