package upgrade

import (
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/sagemaker"
	"github.com/aws/aws-sdk-go-v2/service/sagemaker/types"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/fleet/endpoint"
)

func TestFleetThatServesIsNotRolledForAMachineImage(t *testing.T) {
	d := endpoint.Declaration{
		Deployment: "live",
		Config: &sagemaker.CreateEndpointConfigInput{
			ProductionVariants: []types.ProductionVariant{{VariantName: new("main"), InstanceType: "ml.g6.xlarge"}},
		},
		Models: map[string]*sagemaker.CreateModelInput{"main": {PrimaryContainer: &types.ContainerDefinition{Image: new("r/vllm:1-cu129")}}},
	}
	former, _ := d.Children(false)
	deployed := former.Config.Ref().Name
	if got := Children(d, deployed); got.Config.Ref().Name != deployed || len(got.MachineImages) > 0 {
		t.Errorf("it moves to %s, with %v", got.Config.Ref(), got.MachineImages)
	}
	d.Triggers = "edited"
	if got := Children(d, deployed); got.Config.Variants()[0].InferenceAmiVersion == "" {
		t.Error("its next rollout gets no machine image")
	}
}
