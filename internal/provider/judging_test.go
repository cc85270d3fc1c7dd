package provider_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/simulator"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/acctest"
)

func smokeWith(more string) string {
	return "smoke_test {\n body = \"{}\"\n attempts = 1\n" + more + "\n}\n"
}

func TestAnswersAreComparedWithTheLiveModel(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		block, says string
		updates     int
	}{
		"on a candidate": {"rollout {}", "answered no customer", 0},
		"once it serves": {"", "was rolled back", 2},
	} {
		t.Run(name, func(t *testing.T) {
			e := acctest.New(t, acctest.Options{})
			with := func(image string, score float64) string {
				reply := fmt.Sprintf(`environment = { SIMULATOR_REPLY = jsonencode({ label = "cat", scores = [0.1, %v] }) }`, score)
				return deployment(variant("a", image, reply), smokeWith("max_difference_from_live = 0.05"), c.block)
			}
			e.ApplyOnly(deployment(variant("a", unanswering)))
			e.ApplyOnly(with(v1, 0.75)).Says("Nothing to compare with")
			e.ApplyOnly(with(v2, 0.8)).IsQuiet()
			e.Sim.ResetCalls()
			e.ApplyFails(with(v3, 0.4)).Says(c.says, `At $["scores"][1], the live model has 0.8 and the new one 0.4`,
				`live: {"label":"cat","scores":[0.1,0.8]}`, `new: {"label":"cat","scores":[0.1,0.4]}`, "If the change is intended")
			e.Serves("live", v2)
			acctest.Equal(t, "updates", updates(e), c.updates)
		})
	}
}

func TestLatencyIgnoresAColdFirstCall(t *testing.T) {
	e := acctest.New(t, acctest.Options{})
	with := func(variable string) string {
		return deployment(variant("a", v1, "environment = { "+variable+" = 2500 }"), smokeWith("max_latency_ms = 2400"), "rollout {}")
	}
	e.ApplyOnly(with("SIMULATOR_COLD_START_MS"))
	e.ApplyFails(with("SIMULATOR_LATENCY_MS")).Says("max_latency_ms is 2400", "answered no customer")
}

func TestErrorAfterThe200OfAStreamFailsTheTest(t *testing.T) {
	e := acctest.New(t, acctest.Options{})
	with := func(image string) string {
		// The pattern spans several parts of the reply.
		return hosted{image: image, component: smokeWith("stream = true\nresponse_pattern = \"registry.example/app:[a-z0-9]+\"")}.hcl()
	}
	e.ApplyOnly(with(v1))
	e.ApplyFails(with("registry.example/app:truncating")).Says("the reply broke off with StreamBroken", "was rolled back")
	componentServes(e, v1, 1)
	e.Apply(with(v2))
	e.Destroy()
}

func TestAsynchronousEndpointIsTested(t *testing.T) {
	e := acctest.Quirky(t)
	const queue = `async_inference_config {
  output_config {
    s3_output_path = "s3://b/out/"
    notification_config { success_topic = "arn:aws:sns:us-east-1:123456789012:done" }
  }
}`
	with := func(image, test string) string { return deployment(variant("a", image), queue, test, "rollout {}") }
	test := smokeWith(`response_pattern = "app:v[12]"`)
	e.Sim.Deny("s3:ListBucket")
	e.Inject("GetObject", 3, &simulator.Fault{Status: 404, Code: "NoSuchKey"})
	e.ApplyOnly(with(v1, test))
	e.ApplyFails(with(unanswering, test)).Says("SageMaker wrote a failure to s3://b/out/terraform-candidate/", "no predict function")
	e.ApplyFails(with(v3, test)).Says("does not match response_pattern")
	acctest.Equal(t, "the candidate notifies", strings.Contains(candidateBody(e, "CreateEndpointConfig"), "sns"), false)

	allow := e.Sim.Deny("s3:GetObject")
	e.ApplyFails(with(v2, test)).Says("Smoke test cannot be run", "s3:GetObject")
	allow()
	acctest.Equal(t, "updates", updates(e), 0)
	e.Apply(with(v2, `smoke_test { input_location = "s3://b/request.json" }`))
	e.PlanFails(with(v2, smokeWith("stream = true"))).Says("does not stream")
}

// inline is a component that names its container itself, with an adapter.
func inline(image, adapter, more string) string {
	return componentHost("") + fmt.Sprintf(`
resource "sagemaker_inference_component" "llm" {
  name          = "llm"
  endpoint_name = sagemaker_deployment.d.name
  variant_name  = "AllTraffic"
  specification {
    container { image = %q }
    compute_resource_requirements { min_memory_required_in_mb = 1024 }
  }
  runtime_config { copy_count = 1 }
  %[3]s
}
resource "sagemaker_inference_component" "adapter" {
  name          = "adapter"
  endpoint_name = sagemaker_deployment.d.name
  specification {
    base_inference_component_name = sagemaker_inference_component.llm.name
    container { artifact_url = "s3://b/%[2]s.tar.gz" }
  }
  %[3]s
}`, image, adapter, more)
}

func TestComponentAndAdapterThatCannotAnswerGoBack(t *testing.T) {
	acctest.EitherWay(t, func(e *acctest.Env) {
		adapterRuns := func(name string) {
			adapter, _ := e.AWS.Component("adapter")
			acctest.Equal(e.T, "adapter", adapter.ModelDataURL, "s3://b/"+name+".tar.gz")
		}
		test := smokeWith("")
		e.ApplyOnly(inline(v1, "one", test))
		e.ApplyFails(inline(unanswering, "one", test)).Says("failed its smoke test, and was rolled back")
		componentServes(e, v1, 1)
		e.PlanIsEmpty(inline(v1, "one", test))
		e.ApplyFails(inline(v1, "unanswering", test)).Says("failed its smoke test, and was rolled back")
		adapterRuns("one")

		// What goes live unwatched is tested by the next apply, which still knows the way back.
		_, release := e.Interrupt(inline(unanswering, "one", test), acctest.Kill, acctest.On("UpdateInferenceComponent"))
		release()
		e.Exits(0, "apply", "-refresh-only", "-auto-approve")
		e.ApplyFails(inline(unanswering, "one", test)).Says("was rolled back")
		componentServes(e, v1, 1)

		e.Sim.ResetCalls()
		e.ApplyFails(inline(v1, "unanswering", test+"rollout {}")).Says("answered no customer")
		acctest.Equal(e.T, "updates", updates(e), 0)
		e.Apply(inline(v2, "two", test+"rollout {}"))
		adapterRuns("two")
		e.Destroy()
	})
}

func TestComponentWithAFixedModelNameGoesBack(t *testing.T) {
	e := acctest.New(t, acctest.Options{})
	with := func(image string) string {
		return hosted{modelName: fixed, image: image, component: smokeWith("")}.hcl()
	}
	e.ApplyOnly(with(v1))
	for range 2 {
		e.ApplyFails(with(unanswering)).Says("was rolled back")
		componentServes(e, v1, 1)
	}
	e.AWS.ScaleComponent("llm", 0)
	e.ApplyOnly(with(v2)).Says("Smoke test was not run")
	e.Apply(with(v3))
	componentServes(e, v3, 1)
	e.Destroy()
}

func TestComponentWithNoCopiesIsTestedAllTheSame(t *testing.T) {
	e := acctest.New(t, acctest.Options{})
	with := func(image, copies string) string {
		return strings.Replace(hosted{image: image, component: smokeWith("")}.hcl(), "copy_count = 1", "copy_count = "+copies, 1)
	}
	e.ApplyFails(with(unanswering, "0")).Says("failed its smoke test")
	e.ApplyOnly(with(v1, "0"))
	componentServes(e, v1, 0)
	e.ApplyOnly(with(unanswering, "0")).Says("Smoke test was not run")
	e.ApplyFails(with(unanswering, "2")).Says("failed its smoke test")
	e.Apply(with(v2, "2"))
}

func TestModelThatWentLiveUnwatchedIsComparedWith(t *testing.T) {
	e := acctest.New(t, acctest.Options{})
	with := func(image, reply string) string {
		return deployment(variant("a", image, "environment = { SIMULATOR_REPLY = "+reply+" }"), smokeWith("max_difference_from_live = 0.05"))
	}
	e.ApplyOnly(with(v1, "0.1"))
	_, release := e.Interrupt(with(v2, "0.1"), acctest.CtrlC, acctest.On("UpdateEndpoint"))
	release()
	e.ApplyFails(with(v3, "0.99")).Says("the live model has 0.1 and the new one 0.99")
}
