package model_test

import (
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/sagemaker"
	"github.com/aws/aws-sdk-go-v2/service/sagemaker/types"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/acctest"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/stacks"
)

func TestRefusedFixedNameEditLeavesTheOldObject(t *testing.T) {
	t.Parallel()
	for name, denied := range map[string][]string{"marked": nil, "without leave to tag": {"sagemaker:AddTags"}} {
		t.Run(name, func(t *testing.T) {
			e := acctest.New(t, acctest.Options{})
			e.Sim.Deny(denied...)
			e.ApplyOnly(stacks.SmokedFixed.HCL())
			refused := stacks.SmokedFixed
			refused.Container = `model_data_url = "s3://models/missing.tar.gz"`
			e.ApplyFails(refused.HCL()).Says("Could not find model data")
			e.PlanIsEmpty(stacks.SmokedFixed.HCL())
			e.ApplyFails(stacks.SmokedFixed.With(stacks.Unanswering).HCL()).Says("was rolled back")
			e.Apply(stacks.SmokedFixed.With(stacks.V2).HCL())
			e.Serves("live", stacks.V2)
			e.Destroy()
		})
	}
}

func TestRebuildKeepsTagsAndDropsWhatAWSFilledIn(t *testing.T) {
	e := acctest.Quirky(t)
	with := func(artifact string) string {
		return stacks.ProviderBlock(`ignore_tags { keys = ["ops"] }`) +
			stacks.Stack{ModelName: stacks.Fixed, Container: `model_data_url = "s3://models/` + artifact + `"`,
				Model: `tags = { team = "ml" }`}.HCL()
	}
	e.ApplyOnly(with("one"))
	acctest.Do(e, e.SageMaker().AddTags, &sagemaker.AddTagsInput{
		ResourceArn: new(e.Attr("sagemaker_model.m", "arn")), Tags: []types.Tag{{Key: new("ops"), Value: new("night")}},
	})
	e.Apply(with("two"))
	acctest.Equal(t, "artifact", e.Endpoint("live").Variants[0].ModelDataURL, "s3://models/two")
	acctest.Equal(t, "mirror", e.Attr("sagemaker_model.m", "primary_container.0.model_data_source.0.s3_data_source.0.s3_uri"),
		"s3://models/two")
	tags := e.AWS.Tags("model", "app")
	acctest.Equal(t, "tags", []string{tags["team"], tags["ops"]}, []string{"ml", "night"})
}

func TestUnknownValueThatTurnsOutTheSameRebuildsNothing(t *testing.T) {
	e := acctest.Quirky(t)
	with := func(round string) string {
		s := stacks.Stack{ModelName: stacks.Fixed, ConfigName: stacks.Fixed, Container: `model_data_url = terraform_data.late.output.artifact`,
			Other: `resource "terraform_data" "late" { input = { artifact = "s3://models/one", round = ` + round + ` } }`}
		return strings.ReplaceAll(s.HCL(), "sagemaker_model.m.name", "sagemaker_model.m.id")
	}
	e.ApplyOnly(with("1"))
	e.Sim.ResetCalls()
	e.Apply(with("2"))
	acctest.Equal(t, "writes", e.Writes(), nil)
}
