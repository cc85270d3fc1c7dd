package endpoint_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sagemaker"
	"github.com/aws/aws-sdk-go-v2/service/sagemaker/types"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/simulator"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/acctest"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/stacks"
)

// Each way of naming goes through an edit, a failed edit that is fixed, and one that is reverted.
func TestRolloutByNaming(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		stacks.Stack
		quirky, keepsOld bool
	}{
		"prefixed":                     {stacks.Stack{}, false, true},
		"prefixed, create first":       {stacks.Stack{Lifecycle: stacks.CreateFirst}, true, true},
		"generated":                    {stacks.Stack{ModelName: generated, ConfigName: generated}, true, true},
		"generated, create first":      {stacks.Stack{ModelName: generated, ConfigName: generated, Lifecycle: stacks.CreateFirst}, false, true},
		"fixed":                        {stacks.Stack{ModelName: stacks.Fixed, ConfigName: stacks.Fixed}, true, false},
		"fixed model":                  {stacks.Stack{ModelName: stacks.Fixed}, false, false},
		"fixed config, prefixed model": {stacks.Stack{ConfigName: stacks.Fixed}, false, false},
	} {
		t.Run(name, func(t *testing.T) {
			var o acctest.Options
			if c.quirky {
				o.Simulator.Quirks = simulator.AllQuirks()
			}
			e := acctest.New(t, o)
			e.ApplyOnly(c.HCL())
			stop := func() {}
			if c.keepsOld {
				stop = stacks.WatchServing(e)
			}
			clean := func(image string, rollouts int) {
				t.Helper()
				e.Serves("live", image)
				acctest.Equal(t, "rollouts", e.Endpoint("live").Rollouts, rollouts)
				configs := 1
				if e.Attr(stacks.EndpointAddress, "deployed_config_name") != e.Attr(stacks.EndpointAddress, "endpoint_config_name") {
					configs++ // the copy that is deployed
				}
				e.Holds(configs, 1)
			}

			e.Apply(c.With(stacks.V2).HCL()).Says("sagemaker_endpoint.e will be updated in-place")
			clean(stacks.V2, 1)

			before := e.Attr(stacks.EndpointAddress, "endpoint_config_name")
			e.ApplyFails(c.With(stacks.Broken).HCL()).Says("Rollout was rolled back", "ModuleNotFoundError", "/aws/sagemaker/Endpoints/live")
			e.Serves("live", stacks.V2)
			acctest.Equal(t, "endpoint_config_name", e.Attr(stacks.EndpointAddress, "endpoint_config_name"), before)
			if c.keepsOld {
				e.Holds(2, 2)
			}
			e.Apply(c.With(stacks.V3).HCL())
			clean(stacks.V3, 3)

			e.ApplyFails(c.With(stacks.Broken).HCL())
			e.Apply(c.With(stacks.V3).HCL())
			e.Serves("live", stacks.V3)
			if c.keepsOld {
				clean(stacks.V3, 5)
			}
			stop()
			e.Destroy()
		})
	}
}

func TestEveryEditUnderFixedNamesIsServed(t *testing.T) {
	e := acctest.New(t, acctest.Options{})
	s := stacks.Stack{ModelName: stacks.Fixed, ConfigName: stacks.Fixed, Container: `model_data_url = "s3://b/one.tar.gz"`}
	e.ApplyOnly(s.HCL())

	s.Container = `model_data_url = "s3://b/two.tar.gz"`
	e.ApplyOnly(s.HCL()).Says("sagemaker_model.m will be updated in-place", "sagemaker_endpoint.e will be updated in-place")
	acctest.Equal(t, "artifact", e.Endpoint("live").Variants[0].ModelDataURL, "s3://b/two.tar.gz")
	acctest.Equal(t, "endpoint_config_name", e.Attr(stacks.EndpointAddress, "endpoint_config_name"), "app")
	acctest.Equal(t, "deployed_config_name", e.Attr(stacks.EndpointAddress, "deployed_config_name"), e.Endpoint("live").Config)

	s.Container += "\nenvironment = { EMPTY = \"\" }"
	e.ApplyOnly(s.HCL())
	acctest.Equal(t, "environment", e.Endpoint("live").Variants[0].Environment, map[string]string{"EMPTY": ""})
	e.Holds(1, 1)

	s.InstanceType = "ml.c5.xlarge"
	e.Apply(s.HCL())
	acctest.Equal(t, "instance type", e.Endpoint("live").Variants[0].InstanceType, "ml.c5.xlarge")

	// A refused replacement puts the old model back.
	s.Container = `model_data_url = "s3://b/missing.tar.gz"`
	e.ApplyFails(s.HCL()).Says("Could not find model data")
	acctest.Equal(t, "the old model is back", slices.Contains(e.AWS.Models(), "app"), true)
	e.Destroy()
}

func TestForcedReplacementOfAFixedNameUnderCreateBeforeDestroy(t *testing.T) {
	e := acctest.New(t, acctest.Options{})
	s := stacks.Stack{ModelName: stacks.Fixed, Lifecycle: stacks.CreateFirst}
	e.ApplyOnly(s.HCL())
	e.Apply(s.HCL(), "-replace=sagemaker_model.m")
	e.Serves("live", stacks.V1)
	e.Holds(1, 1)
	e.Apply(s.With(stacks.V2).HCL(), "-replace=sagemaker_model.m")
	e.Serves("live", stacks.V2)
	e.Destroy()
}

func replaceModel(e *acctest.Env, name, image string) {
	acctest.Do(e, e.SageMaker().DeleteModel, &sagemaker.DeleteModelInput{ModelName: &name})
	acctest.Do(e, e.SageMaker().CreateModel, &sagemaker.CreateModelInput{
		ModelName: &name, ExecutionRoleArn: aws.String(acctest.Role), PrimaryContainer: &types.ContainerDefinition{Image: &image},
	})
}

func TestReplacementUnderTheSameName(t *testing.T) {
	e := acctest.New(t, acctest.Options{})
	s := stacks.Stack{ModelName: stacks.Fixed, ConfigName: stacks.Fixed}
	e.ApplyOnly(s.HCL())
	e.Apply(s.HCL(), "-replace=sagemaker_model.m", "-replace=sagemaker_endpoint_configuration.c")
	acctest.Equal(t, "rollouts after identical replacements", e.Endpoint("live").Rollouts, 0)

	// An endpoint that only refers to the objects follows them.
	follower := e.Neighbour()
	const hcl = "resource \"sagemaker_endpoint\" \"e\" {\n name = \"follower\"\n endpoint_config_name = \"app\"\n}"
	follower.ApplyOnly(hcl)
	replaceModel(e, "app", stacks.V1)
	follower.PlanIsEmpty(hcl)
	replaceModel(e, "app", stacks.V3)
	follower.Apply(hcl).Says("will be updated in-place")
	e.Serves("follower", stacks.V3)

	acctest.Do(e, e.SageMaker().DeleteModel, &sagemaker.DeleteModelInput{ModelName: new("app")})
	follower.PlanIsEmpty(hcl).Says("Endpoint's model is missing")
}

func TestTriggersForceARollout(t *testing.T) {
	acctest.ThroughCLI(t)
	e := acctest.New(t, acctest.Options{})
	etag := func(value string) string {
		return stacks.Stack{Endpoint: fmt.Sprintf("triggers = { etag = %q }", value)}.HCL()
	}
	e.ApplyOnly(etag("a"))
	e.Apply(etag("b"))
	e.AWS.FailNextUpdate("live", "InService", "no capacity")
	e.ApplyFails(etag("c"))
	e.Apply(etag("c"))
	acctest.Equal(t, "rollouts", e.Endpoint("live").Rollouts, 3)
	e.Holds(1, 1)
	e.Destroy()
}

func TestEndpointWhoseObjectsWereDeleted(t *testing.T) {
	acctest.EitherWay(t, func(e *acctest.Env) {
		e.ApplyOnly(stacks.Stack{}.HCL())
		acctest.Do(e, e.SageMaker().DeleteModel, &sagemaker.DeleteModelInput{ModelName: &e.AWS.Models()[0]})
		e.PlanChanges(stacks.Stack{}.HCL()).Omits("is missing")
		acctest.Do(e, e.SageMaker().DeleteEndpointConfig, &sagemaker.DeleteEndpointConfigInput{EndpointConfigName: &e.AWS.Configs()[0]})

		e.ApplyFails(stacks.Stack{Image: stacks.Broken}.HCL()).Says("Rollout was rolled back")
		e.Holds(1, 1) // the stand-in is gone
		e.Apply(stacks.Stack{Image: stacks.V2}.HCL())
		e.Serves("live", stacks.V2)
		e.Holds(1, 1)
	})
}

func TestFixedNameEditWhileTheRegionIsUnknown(t *testing.T) {
	e := acctest.New(t, acctest.Options{})
	with := func(image string) string {
		late := fmt.Sprintf("resource \"terraform_data\" \"late\" { input = { region = \"us-east\", image = %q } }\n", image)
		return late + stacks.ProviderBlock("region = terraform_data.late.output.region") +
			stacks.Stack{ModelName: stacks.Fixed, ConfigName: stacks.Fixed, Image: image}.HCL()
	}
	e.ApplyOnly(with(stacks.V1))
	e.Apply(with(stacks.V2))
	e.Serves("live", stacks.V2)
}

func TestLogsOfNewInstancesAreFoundAmongManyOldOnes(t *testing.T) {
	e := acctest.New(t, acctest.Options{})
	e.ApplyOnly(stacks.Stack{Count: 60}.HCL())
	e.ApplyFails(stacks.Stack{Image: stacks.Broken}.HCL()).Says("ModuleNotFoundError")
}

const generated = `# no name`
