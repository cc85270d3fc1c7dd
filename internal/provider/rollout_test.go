package provider_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sagemaker"
	"github.com/aws/aws-sdk-go-v2/service/sagemaker/types"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/simulator"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/acctest"
)

// watchServing fails the test if the configuration or the model that "live" serves from is ever missing.
func watchServing(e *acctest.Env) (stop func()) {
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

// Each way of naming goes through an edit, a failed edit that is fixed, and one that is reverted.
func TestRolloutByNaming(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		stack
		quirky, keepsOld bool
	}{
		"prefixed":                     {stack{}, false, true},
		"prefixed, create first":       {stack{lifecycle: createFirst}, true, true},
		"generated":                    {stack{modelName: generated, configName: generated}, true, true},
		"generated, create first":      {stack{modelName: generated, configName: generated, lifecycle: createFirst}, false, true},
		"fixed":                        {stack{modelName: fixed, configName: fixed}, true, false},
		"fixed model":                  {stack{modelName: fixed}, false, false},
		"fixed config, prefixed model": {stack{configName: fixed}, false, false},
	} {
		t.Run(name, func(t *testing.T) {
			var o acctest.Options
			if c.quirky {
				o.Simulator.Quirks = simulator.AllQuirks()
			}
			e := acctest.New(t, o)
			e.ApplyOnly(c.hcl())
			stop := func() {}
			if c.keepsOld {
				stop = watchServing(e)
			}
			clean := func(image string, rollouts int) {
				t.Helper()
				e.Serves("live", image)
				acctest.Equal(t, "rollouts", e.Endpoint("live").Rollouts, rollouts)
				configs := 1
				if e.Attr(endpointAddress, "deployed_config_name") != e.Attr(endpointAddress, "endpoint_config_name") {
					configs++ // the copy that is deployed
				}
				e.Holds(configs, 1)
			}

			e.Apply(c.with(v2).hcl()).Says("sagemaker_endpoint.e will be updated in-place")
			clean(v2, 1)

			before := e.Attr(endpointAddress, "endpoint_config_name")
			e.ApplyFails(c.with(broken).hcl()).Says("Rollout was rolled back", "ModuleNotFoundError", "/aws/sagemaker/Endpoints/live")
			e.Serves("live", v2)
			acctest.Equal(t, "endpoint_config_name", e.Attr(endpointAddress, "endpoint_config_name"), before)
			if c.keepsOld {
				e.Holds(2, 2)
			}
			e.Apply(c.with(v3).hcl())
			clean(v3, 3)

			e.ApplyFails(c.with(broken).hcl())
			e.Apply(c.with(v3).hcl())
			e.Serves("live", v3)
			if c.keepsOld {
				clean(v3, 5)
			}
			stop()
			e.Destroy()
		})
	}
}

func TestRenamingAConfiguration(t *testing.T) {
	t.Parallel()
	for name, lifecycle := range map[string]string{"plain": "", "create first": createFirst} {
		t.Run(name, func(t *testing.T) {
			e := acctest.New(t, acctest.Options{})
			named := func(name string) string {
				return stack{modelName: fixed, configName: fmt.Sprintf("name = %q", name), lifecycle: lifecycle}.hcl()
			}
			e.ApplyOnly(named("one"))
			stop := watchServing(e)
			e.Apply(named("two"))
			stop()
			acctest.Equal(t, "configurations", e.AWS.Configs(), []string{"two"})
			acctest.Equal(t, "served", e.Endpoint("live").Config, "two")

			e.AWS.FailNextUpdate("live", "InService", "an alarm fired")
			e.ApplyFails(named("three")).Says("an alarm fired")
			acctest.Equal(t, "configurations", e.AWS.Configs(), []string{"three", "two"})
			e.PlanChanges(named("three")).Says(`"two" -> "three"`)

			e.Apply(named("two"))
			acctest.Equal(t, "configurations", e.AWS.Configs(), []string{"two"})
			acctest.Equal(t, "rollouts", e.Endpoint("live").Rollouts, 2)
			acctest.Equal(t, "marks", e.RecordTags("endpoint", "live"), nil)
			e.Destroy()
		})
	}
}

func TestEveryEditUnderFixedNamesIsServed(t *testing.T) {
	e := acctest.New(t, acctest.Options{})
	s := stack{modelName: fixed, configName: fixed, container: `model_data_url = "s3://b/one.tar.gz"`}
	e.ApplyOnly(s.hcl())

	s.container = `model_data_url = "s3://b/two.tar.gz"`
	e.ApplyOnly(s.hcl()).Says("sagemaker_model.m will be updated in-place", "sagemaker_endpoint.e will be updated in-place")
	acctest.Equal(t, "artifact", e.Endpoint("live").Variants[0].ModelDataURL, "s3://b/two.tar.gz")
	acctest.Equal(t, "endpoint_config_name", e.Attr(endpointAddress, "endpoint_config_name"), "app")
	acctest.Equal(t, "deployed_config_name", e.Attr(endpointAddress, "deployed_config_name"), e.Endpoint("live").Config)

	s.container += "\nenvironment = { EMPTY = \"\" }"
	e.ApplyOnly(s.hcl())
	acctest.Equal(t, "environment", e.Endpoint("live").Variants[0].Environment, map[string]string{"EMPTY": ""})
	e.Holds(1, 1)

	s.instanceType = "ml.c5.xlarge"
	e.Apply(s.hcl())
	acctest.Equal(t, "instance type", e.Endpoint("live").Variants[0].InstanceType, "ml.c5.xlarge")

	// A refused replacement puts the old model back.
	s.container = `model_data_url = "s3://b/missing.tar.gz"`
	e.ApplyFails(s.hcl()).Says("Could not find model data")
	acctest.Equal(t, "the old model is back", slices.Contains(e.AWS.Models(), "app"), true)
	e.Destroy()
}

func TestFixedNameWithCreateBeforeDestroyIsExplained(t *testing.T) {
	e := acctest.New(t, acctest.Options{})
	s := stack{modelName: fixed, lifecycle: createFirst}
	e.ApplyOnly(s.hcl())
	e.ApplyFails(s.hcl(), "-replace=sagemaker_model.m").Says("Model already exists", "create_before_destroy",
		"Use name_prefix instead of name")
	e.Serves("live", v1)
	e.Holds(1, 1)
}

func replaceModel(e *acctest.Env, name, image string) {
	acctest.Do(e, e.SageMaker().DeleteModel, &sagemaker.DeleteModelInput{ModelName: &name})
	acctest.Do(e, e.SageMaker().CreateModel, &sagemaker.CreateModelInput{
		ModelName: &name, ExecutionRoleArn: aws.String(acctest.Role), PrimaryContainer: &types.ContainerDefinition{Image: &image},
	})
}

func TestReplacementUnderTheSameName(t *testing.T) {
	e := acctest.New(t, acctest.Options{})
	s := stack{modelName: fixed, configName: fixed}
	e.ApplyOnly(s.hcl())
	e.Apply(s.hcl(), "-replace=sagemaker_model.m", "-replace=sagemaker_endpoint_configuration.c")
	acctest.Equal(t, "rollouts after identical replacements", e.Endpoint("live").Rollouts, 0)

	// An endpoint that only refers to the objects follows them.
	follower := e.Neighbour()
	const hcl = "resource \"sagemaker_endpoint\" \"e\" {\n name = \"follower\"\n endpoint_config_name = \"app\"\n}"
	follower.ApplyOnly(hcl)
	replaceModel(e, "app", v1)
	follower.PlanIsEmpty(hcl)
	replaceModel(e, "app", v3)
	follower.Apply(hcl).Says("will be updated in-place")
	e.Serves("follower", v3)

	acctest.Do(e, e.SageMaker().DeleteModel, &sagemaker.DeleteModelInput{ModelName: new("app")})
	follower.PlanIsEmpty(hcl).Says("Endpoint's model is missing")
}

func TestTriggersForceARollout(t *testing.T) {
	e := acctest.New(t, acctest.Options{})
	etag := func(value string) string {
		return stack{endpoint: fmt.Sprintf("triggers = { etag = %q }", value)}.hcl()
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
		e.ApplyOnly(stack{}.hcl())
		acctest.Do(e, e.SageMaker().DeleteModel, &sagemaker.DeleteModelInput{ModelName: &e.AWS.Models()[0]})
		e.PlanChanges(stack{}.hcl()).Omits("is missing")
		acctest.Do(e, e.SageMaker().DeleteEndpointConfig, &sagemaker.DeleteEndpointConfigInput{EndpointConfigName: &e.AWS.Configs()[0]})

		e.ApplyFails(stack{image: broken}.hcl()).Says("Rollout was rolled back")
		e.Holds(1, 1) // the stand-in is gone
		e.Apply(stack{image: v2}.hcl())
		e.Serves("live", v2)
		e.Holds(1, 1)
	})
}

func TestFixedNameEditWhileTheRegionIsUnknown(t *testing.T) {
	e := acctest.New(t, acctest.Options{})
	with := func(image string) string {
		late := fmt.Sprintf("resource \"terraform_data\" \"late\" { input = { region = \"us-east\", image = %q } }\n", image)
		return late + providerBlock("region = terraform_data.late.output.region") + stack{modelName: fixed, configName: fixed, image: image}.hcl()
	}
	e.ApplyOnly(with(v1))
	e.Apply(with(v2))
	e.Serves("live", v2)
}

func TestLogsOfNewInstancesAreFoundAmongManyOldOnes(t *testing.T) {
	e := acctest.New(t, acctest.Options{})
	e.ApplyOnly(stack{count: 60}.hcl())
	e.ApplyFails(stack{image: broken}.hcl()).Says("ModuleNotFoundError")
}
