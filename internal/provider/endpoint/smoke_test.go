package endpoint_test

import (
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/sagemaker"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/simulator"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/acctest"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/stacks"
)

func TestFailedSmokeTestRollsBack(t *testing.T) {
	acctest.ThroughCLI(t)
	t.Parallel()
	for name, lifecycle := range map[string]string{"plain": "", "create first": stacks.CreateFirst} {
		t.Run(name, func(t *testing.T) {
			e := acctest.New(t, acctest.Options{})
			s := stacks.Stack{Lifecycle: lifecycle, Endpoint: `
smoke_test {
  content_type     = "text/csv"
  body             = "1,2,3"
  response_pattern = "app:v[13]"
  target_variant   = "main"
  attempts         = 2
}` + stacks.WithoutCandidate}
			e.Inject("InvokeEndpoint", 2, &simulator.Fault{Status: 424, Code: "ModelError", Message: "warming up"})
			e.ApplyOnly(s.HCL())
			acctest.Equal(t, "request", stacks.LastBody(e, "InvokeEndpoint"), "1,2,3")
			intact := stacks.ScaleByHand(e, "main")

			e.ApplyFails(s.With(stacks.V2).HCL()).
				Says("Smoke test failed", "was rolled back", "does not match response_pattern", stacks.V2, "Log group")
			e.Serves("live", stacks.V1)
			s.InstanceType = "ml.c5.xlarge"
			e.ApplyFails(s.With(stacks.Unanswering).HCL()).Says("the container answered with status", "attempt 2 of 2")
			e.Serves("live", stacks.V1)
			acctest.Equal(t, "count", stacks.LiveCounts(e), []int{6})
			intact()

			e.Apply(s.With(stacks.V3).HCL())
			e.Serves("live", stacks.V3)
			e.Holds(1, 1)
		})
	}
}

func TestFailedSmokeTestWithNothingToGoBackTo(t *testing.T) {
	e := acctest.New(t, acctest.Options{})
	s := stacks.Stack{ModelName: stacks.Fixed, ConfigName: stacks.Fixed, Endpoint: stacks.TestAfter}
	e.ApplyFails(s.With(stacks.Unanswering).HCL()).Says("It is new, so there is nothing to go back to")
	e.ApplyOnly(s.HCL())

	acctest.Do(e, e.SageMaker().DeleteModel, &sagemaker.DeleteModelInput{ModelName: new("app")})
	e.ApplyFails(s.With(stacks.Unanswering).HCL()).Says("nothing left to go back to", "The model that failed is serving")
	e.ApplyFails(s.With(stacks.Unanswering).HCL()).Says("Smoke test failed")
	acctest.Equal(t, "rollouts", e.Endpoint("live").Rollouts, 1)
	e.Apply(s.HCL())
	e.Serves("live", stacks.V1)
	e.Destroy()
}

func TestSmokeTestThatCannotWorkIsRefused(t *testing.T) {
	e := acctest.New(t, acctest.Options{})
	multi := stacks.Stack{Container: "mode = \"MultiModel\"\nmodel_data_url = \"s3://b/models/\""}
	multi.Endpoint = "smoke_test {\n body = \"{}\"\n target_model = \"a.tar.gz\"\n}"
	e.ApplyOnly(multi.HCL())
	multi.Endpoint = stacks.TestAfter
	e.PlanFails(multi.HCL()).Says("smoke_test[0] cannot work", "needs target_model")
	multi.Endpoint = "smoke_test {\n body = \"{}\"\n target_variant = \"nope\"\n}"
	e.PlanFails(multi.HCL()).Says(`target_variant is "nope"`, "main")

	async := stacks.Stack{ModelName: stacks.Fixed, ConfigName: stacks.Fixed, Endpoint: stacks.SmokeWith("stream = true"),
		Config: "async_inference_config {\n output_config { s3_output_path = \"s3://b/out\" }\n}"}
	e.PlanFails(async.HCL()).Says("an asynchronous endpoint")

	// A configuration whose name is not known at plan is checked before the endpoint is touched.
	async.ConfigName = stacks.Prefixed
	e.ApplyFails(async.HCL()).Says("an asynchronous endpoint")
	acctest.Equal(t, "rollouts", e.Endpoint("live").Rollouts, 0)
}
