package provider_test

import (
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/sagemaker"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/simulator"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/acctest"
)

func TestFailedSmokeTestRollsBack(t *testing.T) {
	t.Parallel()
	for name, lifecycle := range map[string]string{"plain": "", "create first": createFirst} {
		t.Run(name, func(t *testing.T) {
			e := acctest.New(t, acctest.Options{})
			s := stack{lifecycle: lifecycle, endpoint: `
smoke_test {
  content_type     = "text/csv"
  body             = "1,2,3"
  response_pattern = "app:v[13]"
  target_variant   = "main"
  attempts         = 2
}`}
			e.Inject("InvokeEndpoint", 2, &simulator.Fault{Status: 424, Code: "ModelError", Message: "warming up"})
			e.ApplyOnly(s.hcl())
			acctest.Equal(t, "request", lastBody(e, "InvokeEndpoint"), "1,2,3")
			intact := scaleByHand(e, "main")

			e.ApplyFails(s.with(v2).hcl()).Says("Smoke test failed", "was rolled back", "does not match response_pattern", v2, "Log group")
			e.Serves("live", v1)
			s.instanceType = "ml.c5.xlarge"
			e.ApplyFails(s.with(unanswering).hcl()).Says("the container answered with status", "attempt 2 of 2")
			e.Serves("live", v1)
			acctest.Equal(t, "count", liveCounts(e), []int{6})
			intact()

			e.Apply(s.with(v3).hcl())
			e.Serves("live", v3)
			e.Holds(1, 1)
		})
	}
}

func TestFailedSmokeTestWithNothingToGoBackTo(t *testing.T) {
	e := acctest.New(t, acctest.Options{})
	s := stack{modelName: fixed, configName: fixed, endpoint: smokeTest}
	e.ApplyFails(s.with(unanswering).hcl()).Says("It is new, so there is nothing to go back to")
	e.ApplyOnly(s.hcl())

	acctest.Do(e, e.SageMaker().DeleteModel, &sagemaker.DeleteModelInput{ModelName: new("app")})
	e.ApplyFails(s.with(unanswering).hcl()).Says("nothing left to go back to", "The new model is serving")
	e.ApplyFails(s.with(unanswering).hcl()).Says("Smoke test failed")
	acctest.Equal(t, "rollouts", e.Endpoint("live").Rollouts, 1)
	e.Apply(s.hcl())
	e.Serves("live", v1)
	e.Destroy()
}

func TestSmokeTestThatCannotWorkIsRefused(t *testing.T) {
	e := acctest.New(t, acctest.Options{})
	multi := stack{container: "mode = \"MultiModel\"\nmodel_data_url = \"s3://b/models/\""}
	multi.endpoint = "smoke_test {\n body = \"{}\"\n target_model = \"a.tar.gz\"\n}"
	e.ApplyOnly(multi.hcl())
	multi.endpoint = smokeTest
	e.PlanFails(multi.hcl()).Says("smoke_test[0] cannot work", "needs target_model")
	multi.endpoint = "smoke_test {\n body = \"{}\"\n target_variant = \"nope\"\n}"
	e.PlanFails(multi.hcl()).Says(`target_variant is "nope"`, "main")

	async := stack{modelName: fixed, configName: fixed, endpoint: smokeWith("stream = true"),
		config: "async_inference_config {\n output_config { s3_output_path = \"s3://b/out\" }\n}"}
	e.PlanFails(async.hcl()).Says("an asynchronous endpoint")

	// A configuration whose name is not known at plan is checked before the endpoint is touched.
	async.configName = prefixed
	e.ApplyFails(async.hcl()).Says("an asynchronous endpoint")
	acctest.Equal(t, "rollouts", e.Endpoint("live").Rollouts, 0)
}

func TestSmokeTestWaitsForAModelThatIsLoading(t *testing.T) {
	e := acctest.New(t, acctest.Options{})
	const loading = "registry.example/app:loading"
	e.ApplyOnly(deployment(variant("a", v1), smokeTest))
	e.ApplyOnly(deployment(variant("a", loading), smokeTest))
	e.Serves("live", loading)
}
