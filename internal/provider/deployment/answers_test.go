package deployment_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/simulator"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/acctest"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/stacks"
)

func TestAnswersAreComparedWithTheLiveModel(t *testing.T) {
	acctest.ThroughCLI(t)
	t.Parallel()
	for name, c := range map[string]struct {
		block, says string
		updates     int
	}{
		"on a candidate": {"rollout {}", "answered no customer", 0},
		"once it serves": {stacks.WithoutCandidate, "was rolled back", 2},
	} {
		t.Run(name, func(t *testing.T) {
			e := acctest.New(t, acctest.Options{})
			with := func(image string, score float64) string {
				reply := fmt.Sprintf(`environment = { SIMULATOR_REPLY = jsonencode({ label = "cat", scores = [0.1, %v] }) }`, score)
				return stacks.Deployment(stacks.Variant("a", image, reply), stacks.SmokeWith("max_difference_from_live = 0.05"), c.block)
			}
			e.ApplyOnly(stacks.Deployment(stacks.Variant("a", stacks.Unanswering)))
			e.ApplyOnly(with(stacks.V1, 0.75)).Says("Nothing to compare with")
			e.ApplyOnly(with(stacks.V2, 0.8)).IsQuiet()
			e.Sim.ResetCalls()
			e.ApplyFails(with(stacks.V3, 0.4)).Says(c.says, `At $["scores"][1], the live model has 0.8 and the new one 0.4`,
				`live: {"label":"cat","scores":[0.1,0.8]}`, `new: {"label":"cat","scores":[0.1,0.4]}`, "If the change is intended")
			e.Serves("live", stacks.V2)
			acctest.Equal(t, "updates", stacks.Updates(e), c.updates)
		})
	}
}

func TestLatencyIgnoresAColdFirstCall(t *testing.T) {
	e := acctest.New(t, acctest.Options{})
	with := func(variable string) string {
		return stacks.Deployment(stacks.Variant("a", stacks.V1, "environment = { "+variable+" = 2500 }"),
			stacks.SmokeWith("max_latency_ms = 2400"), "rollout {}")
	}
	e.ApplyOnly(with("SIMULATOR_COLD_START_MS"))
	e.ApplyFails(with("SIMULATOR_LATENCY_MS")).Says("max_latency_ms is 2400", "answered no customer")
}

func TestAsynchronousEndpointIsTested(t *testing.T) {
	e := acctest.Quirky(t)
	const queue = `async_inference_config {
  output_config {
    s3_output_path = "s3://b/out/"
    notification_config { success_topic = "arn:aws:sns:us-east-1:123456789012:done" }
  }
}`
	with := func(image, test string) string {
		return stacks.Deployment(stacks.Variant("a", image), queue, test, "rollout {}")
	}
	test := stacks.SmokeWith(`response_pattern = "app:v[12]"`)
	e.Sim.Deny("s3:ListBucket")
	e.Inject("GetObject", 3, &simulator.Fault{Status: 404, Code: "NoSuchKey"})
	e.ApplyOnly(with(stacks.V1, test))
	e.ApplyFails(with(stacks.Unanswering, test)).Says("SageMaker wrote a failure to s3://b/out/terraform-candidate/", "no predict function")
	e.ApplyFails(with(stacks.V3, test)).Says("does not match response_pattern")
	acctest.Equal(t, "the candidate notifies", strings.Contains(candidateBody(e, "CreateEndpointConfig"), "sns"), false)

	allow := e.Sim.Deny("s3:GetObject")
	e.ApplyFails(with(stacks.V2, test)).Says("Smoke test could not be run", "s3:GetObject")
	allow()
	acctest.Equal(t, "updates", stacks.Updates(e), 0)
	e.Apply(with(stacks.V2, `smoke_test { input_location = "s3://b/request.json" }`))
	e.PlanFails(with(stacks.V2, stacks.SmokeWith("stream = true"))).Says("does not stream")
}

func TestModelThatWentLiveUnwatchedIsComparedWith(t *testing.T) {
	e := acctest.New(t, acctest.Options{})
	with := func(image, reply string) string {
		return stacks.Deployment(stacks.Variant("a", image, "environment = { SIMULATOR_REPLY = "+reply+" }"),
			stacks.SmokeWith("max_difference_from_live = 0.05"))
	}
	e.ApplyOnly(with(stacks.V1, "0.1"))
	_, release := e.Interrupt(with(stacks.V2, "0.1"), acctest.CtrlC, acctest.On("UpdateEndpoint"))
	release()
	e.ApplyFails(with(stacks.V3, "0.99")).Says("the live model has 0.1 and the new one 0.99")
}

func TestStreamIsJudgedByItsChunks(t *testing.T) {
	acctest.ThroughCLI(t)
	e := acctest.New(t, acctest.Options{})
	with := func(image, environment string) string {
		test := stacks.SmokeWith("stream = true\nmax_first_chunk_ms = 1000\ncustom_attributes = \"tier=gold\"\nresponse_pattern = \"tier=gold\"")
		return stacks.Deployment(stacks.Variant("a", image, "environment = {"+environment+"}"), test)
	}
	e.Apply(with(stacks.V1, ""))
	e.ApplyFails(with("registry.example/app:faltering", "")).Says("reported a failure in mid-stream", `"finish_reason": "error"`)
	e.ApplyFails(with(stacks.V2, "SIMULATOR_LATENCY_MS = 1100")).Says("max_first_chunk_ms is 1000")
	e.Serves("live", stacks.V1)
	e.PlanFails(stacks.Deployment(stacks.Variant("a", stacks.V1), stacks.SmokeWith("max_first_chunk_ms = 1"))).Says("needs stream = true")
	e.PlanFails(stacks.Deployment(stacks.Variant("a", stacks.V1), stacks.SmokeWith("stream = true\ntarget_model = \"m\""))).
		Says("a streamed request cannot name a target_model")
}

func TestEncryptedAnswerNamesItsPermission(t *testing.T) {
	e := acctest.New(t, acctest.Options{})
	const encrypted = "async_inference_config {\n output_config {\n s3_output_path = \"s3://results/\"\n kms_key_id = \"key\"\n}\n}"
	e.Sim.Deny("kms:Decrypt")
	e.ApplyFails(stacks.Deployment(stacks.Variant("a", stacks.V1), encrypted, stacks.SmokeTest)).Says("Allow kms:Decrypt")
}
