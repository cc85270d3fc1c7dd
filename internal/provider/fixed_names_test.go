package provider_test

import (
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/sagemaker"
	"github.com/aws/aws-sdk-go-v2/service/sagemaker/types"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/simulator"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/acctest"
)

func eachFixedLayout(t *testing.T, test func(*acctest.Env, stack)) {
	t.Parallel()
	for name, s := range map[string]stack{
		"both":                        {modelName: fixed, configName: fixed},
		"both, create first":          {modelName: fixed, configName: fixed, lifecycle: createFirst},
		"model, create first":         {modelName: fixed, lifecycle: createFirst},
		"configuration":               {configName: fixed},
		"configuration, create first": {configName: fixed, lifecycle: createFirst},
	} {
		t.Run(name, func(t *testing.T) {
			var o acctest.Options
			if s.lifecycle != "" {
				o.Simulator.Quirks = simulator.AllQuirks()
			}
			s.container, s.endpoint = `model_data_url = "s3://models/app.tar.gz"`, smokeTest
			test(acctest.New(t, o), s)
		})
	}
}

// holdsOnlyWhatIsNeeded allows for the copy that an endpoint runs if its configuration has kept its name.
func holdsOnlyWhatIsNeeded(e *acctest.Env) {
	e.T.Helper()
	configs := 1
	if e.Endpoint("live").Config != e.Attr("sagemaker_endpoint_configuration.c", "name") {
		configs++
	}
	e.Holds(configs, 1)
}

func TestFixedNamesRollOutAndGoBack(t *testing.T) {
	eachFixedLayout(t, func(e *acctest.Env, s stack) {
		e.ApplyOnly(s.hcl())
		s.instanceType = "ml.m5.xlarge"
		e.ApplyOnly(s.hcl()).IsQuiet()
		acctest.Equal(e.T, "instance type", e.Endpoint("live").Variants[0].InstanceType, "ml.m5.xlarge")

		// The way back outlasts a rollback, and a second edit.
		e.ApplyFails(s.with(broken).hcl()).Says("Rollout was rolled back")
		s.instanceType = "ml.c5.large"
		e.ApplyFails(s.with(unanswering).hcl()).Says("Smoke test failed", "was rolled back")
		e.Serves("live", v1)
		acctest.Equal(e.T, "instance type", e.Endpoint("live").Variants[0].InstanceType, "ml.m5.xlarge")

		out := e.Apply(s.with(v2).hcl())
		acctest.Equal(e.T, "other warnings", out.Count("Warning:")-out.Count("Warning: Planned change"),
			out.Count("Warning: Provider development"))
		e.Serves("live", v2)
		holdsOnlyWhatIsNeeded(e)
		e.Destroy()
	})
}

func TestRevertingAFailedFixedNameEditStartsNoFleet(t *testing.T) {
	e := acctest.Quirky(t)
	e.ApplyOnly(smokedFixed.hcl())
	e.ApplyFails(smokedFixed.with(unanswering).hcl()).Says("a copy of what")
	e.Apply(smokedFixed.hcl())
	e.Serves("live", v1)
	acctest.Equal(t, "rollouts", e.Endpoint("live").Rollouts, 2)
	e.Destroy()
}

func TestRefusedFixedNameEditLeavesTheOldObject(t *testing.T) {
	t.Parallel()
	for name, denied := range map[string][]string{"marked": nil, "without leave to tag": {"sagemaker:AddTags"}} {
		t.Run(name, func(t *testing.T) {
			e := acctest.New(t, acctest.Options{})
			e.Sim.Deny(denied...)
			e.ApplyOnly(smokedFixed.hcl())
			refused := smokedFixed
			refused.container = `model_data_url = "s3://models/missing.tar.gz"`
			e.ApplyFails(refused.hcl()).Says("Could not find model data")
			e.PlanIsEmpty(smokedFixed.hcl())
			e.ApplyFails(smokedFixed.with(unanswering).hcl()).Says("was rolled back")
			e.Apply(smokedFixed.with(v2).hcl())
			e.Serves("live", v2)
			e.Destroy()
		})
	}
}

func TestRebuildKeepsTagsAndDropsWhatAWSFilledIn(t *testing.T) {
	e := acctest.Quirky(t)
	with := func(artifact string) string {
		return providerBlock(`ignore_tags { keys = ["ops"] }`) +
			stack{modelName: fixed, container: `model_data_url = "s3://models/` + artifact + `"`, model: `tags = { team = "ml" }`}.hcl()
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
		s := stack{modelName: fixed, configName: fixed, container: `model_data_url = terraform_data.late.output.artifact`,
			other: `resource "terraform_data" "late" { input = { artifact = "s3://models/one", round = ` + round + ` } }`}
		return strings.ReplaceAll(s.hcl(), "sagemaker_model.m.name", "sagemaker_model.m.id")
	}
	e.ApplyOnly(with("1"))
	e.Sim.ResetCalls()
	e.Apply(with("2"))
	acctest.Equal(t, "writes", e.Writes(), nil)
}

func TestRevertingAFailedRenameOfAComponentsModelTakesTheOldOneBack(t *testing.T) {
	e := acctest.New(t, acctest.Options{})
	first := hosted{modelName: fixed + "\n" + createFirst}
	e.ApplyOnly(first.hcl())
	e.ApplyFails(hosted{modelName: "name = \"next\"\n" + createFirst, image: broken}.hcl()).Says("was rolled back")
	e.Apply(first.hcl())
	componentServes(e, v1, 1)
	e.Holds(1, 1)
	acctest.Equal(t, "marks", e.RecordTags("inference-component", "llm"), nil)
	e.Destroy()
}
