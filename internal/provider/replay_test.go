package provider_test

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/sagemakerruntime"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/simulator"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/acctest"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/stacks"
)

const (
	// picky fails a request with 13 in it, and quotes that in its reply and its log.
	picky = "registry.example/app:picky"
	// private is in every request.
	private = "customer-data"

	capturing = `data_capture_config {
  destination_s3_uri          = "s3://capture/all"
  enable_capture              = true
  initial_sampling_percentage = 100
  capture_options { capture_mode = "InputAndOutput" }
}`
)

// rows has n requests, each with more members.
func rows(n int, more string) (lines string) {
	for i := 1; i <= n; i++ {
		lines += fmt.Sprintf("{\"request\": \"%s,%d\"%s}\n", private, i, more)
	}
	return lines
}

func replayOf(requests string, more ...string) string {
	return fmt.Sprintf("\nreplay {\n requests = %q\n%s\n}\n", requests, strings.Join(more, "\n"))
}

// golden writes a file of requests, and returns a replay of it.
func golden(e *acctest.Env, lines string, more ...string) string {
	e.File("golden.jsonl", lines)
	return replayOf(filepath.Join(e.Dir, "golden.jsonl"), more...)
}

func scoring(score string, more ...string) string {
	reply := fmt.Sprintf(`environment = { SIMULATOR_REPLY = jsonencode({ id = "of-%s", score = %[1]s }) }`, score)
	return stacks.Deployment(stacks.Variant("main", stacks.V1, reply), strings.Join(more, "\n"))
}

// replayed counts the requests of a replay since the last count: on a candidate, and on what serves.
func replayed(e *acctest.Env) (counts [2]int) {
	for _, c := range e.Sim.Calls() {
		if strings.HasPrefix(c.Operation, "InvokeEndpoint") && strings.Contains(string(c.Body), "customer") {
			counts[map[bool]int{false: 1}[stacks.IsCandidate(c)]]++
		}
	}
	e.Sim.ResetCalls()
	return counts
}

func TestReplayStopsAModelThatFailsOnARareRow(t *testing.T) {
	t.Parallel()
	for name, hcl := range map[string]func(image, checks string) string{
		"deployment": func(image, checks string) string { return stacks.Deployment(stacks.Variant("main", image), checks) },
		"endpoint":   func(image, checks string) string { return stacks.Stack{Image: image, Endpoint: checks}.HCL() },
		"component":  func(image, checks string) string { return stacks.Hosted{Image: image, Component: checks}.HCL() },
	} {
		t.Run(name, func(t *testing.T) {
			e := acctest.New(t, acctest.Options{Env: []string{"TF_LOG_PROVIDER=TRACE", "TF_LOG_CORE=WARN", "TF_LOG_PATH=trace.log"}})
			e.File("golden.jsonl", rows(40, ""))
			checks, fleet := replayOf("golden.jsonl"), cmp.Or(map[string]string{"component": "llm"}[name], "live")
			e.ApplyOnly(hcl(stacks.V1, checks)).Says("tested with a replay of 40 requests").IsQuiet()
			e.ApplyFails(hcl(picky, checks)).Omits(private, "ValueError").Says("1 candidate with a replay of 40 requests", "Replay failed",
				"answered no customer", "40 sent, 4 at a time; 1 failed", "golden.jsonl, line 13: the container answered with status 500")
			acctest.Equal(t, "who has had traffic", e.AWS.Shares(fleet)[picky], 0)

			e.Apply(hcl(stacks.V2, checks))
			acctest.Equal(t, "the traffic of the fix", e.AWS.Shares(fleet)[stacks.V2], 100)
			stacks.NoCandidate(e)
			state := e.Read("terraform.tfstate")
			acctest.Equal(t, "figures in releases", strings.Contains(state, `"requests": "40"`), true)
			acctest.Equal(t, "requests in state or the log", strings.Contains(state+e.Read("trace.log"), private), false)
			for _, c := range e.Sim.Calls() {
				if c.Operation != "InvokeEndpoint" && strings.Contains(string(c.Body), private) {
					t.Errorf("%s was sent a request", c.Operation)
				}
			}
		})
	}
}

func TestReplayKeepsDriftFromCreeping(t *testing.T) {
	e := acctest.New(t, acctest.Options{})
	checks := golden(e, rows(30, `, "answer": {"id": "x", "score": 0.50}`), "sample = 10", "max_difference = 0.05", `ignore_fields = ["id"]`)
	e.ApplyOnly(scoring("0.50", checks))
	acctest.Equal(t, "requests of a create", replayed(e), [2]int{0, 10})
	e.ApplyOnly(scoring("0.54", checks))
	acctest.Equal(t, "requests of a release", replayed(e), [2]int{10, 0})
	e.ApplyFails(scoring("0.58", checks)).Says("10 compared; 10 differ", "$.score differs by 0.08")
	replayed(e)

	e.Apply(scoring("0.50", checks)).Says("back to an earlier release")
	acctest.Equal(t, "requests of a fast revert", replayed(e), [2]int{})
	e.Apply(scoring("0.50", strings.Replace(checks, "0.05", "0", 1), replayOf("s3://golden/")))
	acctest.Equal(t, "writes for an edit of the replays", e.Writes(), nil)
}

func TestReplayComparesWithTheLiveModelWhereNoAnswerIsRecorded(t *testing.T) {
	e := acctest.New(t, acctest.Options{})
	const ignoring = `ignore_fields = ["id"]`
	checks := golden(e, rows(6, ""), "max_difference = 0.05", ignoring, "stream = true")
	checks += stacks.SmokeWith("max_difference_from_live = 1\n" + ignoring)
	e.ApplyOnly(scoring("0.50", checks)).IsQuiet()
	e.ApplyFails(scoring("0.90", checks)).Says("Replay failed", "$.score differs by 0.4")
	replayed(e)
	e.Apply(scoring("0.52", checks)).IsQuiet()
	acctest.Equal(t, "requests", replayed(e), [2]int{6, 6})
}

func TestReplayOfCapturedRequests(t *testing.T) {
	acctest.ThroughCLI(t)
	e := acctest.Quirky(t)
	checks := replayOf("captured", "sample = 15", "max_difference = 0.05", `ignore_fields = ["id"]`)
	e.PlanFails(scoring("0.50", checks)).Says("does not capture its requests")
	e.PlanFails(scoring("0.50", checks, strings.Replace(capturing, "InputAndOutput", "Output", 1))).Says("does not capture its requests")
	e.PlanFails(stacks.Hosted{Component: checks}.HCL()).Says(`cannot be "captured" for an inference component`)
	e.ApplyOnly(scoring("0.50", checks, capturing)).Says("has captured no requests yet")
	e.ApplyFails(scoring("0.90", checks, capturing)).Says("up to 15 captured requests", "15 compared; 15 differ", "event ").Omits(`"customer"`)
	acctest.Equal(t, "requests, whose answers were captured too", replayed(e), [2]int{15, 0})

	e.ApplyOnly(scoring("0.54", checks, capturing))
	acctest.Do(e, e.Runtime().InvokeEndpoint, &sagemakerruntime.InvokeEndpointInput{EndpointName: new("live"), Body: []byte("the newest")})
	// Of 41 captured requests, 20 were answered by the release before, whose answers are no measure.
	e.Sim.ResetCalls()
	e.Apply(scoring("0.58", strings.Replace(checks, "15", "24", 1), capturing)).IsQuiet()
	isNewest := func(c simulator.Call) bool { return string(c.Body) == "the newest" && stacks.IsCandidate(c) }
	acctest.Equal(t, "the newest was sent", slices.ContainsFunc(e.Sim.Calls(), isNewest), true)
	acctest.Equal(t, "requests", replayed(e), [2]int{23, 3})
}

func TestReplayThatCannotBeReadCostsNoCandidate(t *testing.T) {
	e := acctest.New(t, acctest.Options{})
	v2 := func(checks ...string) string {
		return stacks.Deployment(stacks.Variant("main", stacks.V2), strings.Join(checks, "\n"))
	}
	e.ApplyOnly(stacks.Deployment(stacks.Variant("main", stacks.V1)))
	e.Sim.ResetCalls()
	e.PlanFails(v2(replayOf("absent.jsonl"))).Says("replay[0].requests", "no such file")
	e.PlanFails(v2(golden(e, rows(2, "")+private))).Says("line 3 of", "is not valid JSON").Omits(private)
	e.PlanFails(v2(replayOf("https://example.com/x", "min_agreement_percent = 9"), stacks.WithoutCandidate)).
		Says("must be a path", "needs max_difference", "cannot be false beside a replay")
	e.PlanChanges(v2(golden(e, rows(2, `, "answer": 1`)))).Says("compares no answers")
	e.ApplyFails(v2(replayOf("s3://golden/rows"))).Says("Replay could not be run", "there is no request in s3://golden/rows")
	e.AWS.Overwrite("s3://golden/rows/a.jsonl", rows(2, ""))
	e.AWS.Overwrite("s3://golden/rows/b.jsonl", rows(3, ""))
	for _, action := range []string{"s3:GetObject", "s3:ListBucket", "sagemaker:InvokeEndpoint"} {
		allow := e.Sim.Deny(action)
		e.ApplyFails(v2(replayOf("s3://golden/rows/"))).Says("Replay could not be run", "was not changed", action)
		allow()
	}
	acctest.Equal(t, "writes", e.Writes(), nil)
	e.Apply(v2(replayOf("s3://golden/rows"), replayOf("s3://golden/rows/a.jsonl"))).Says("a replay of up to 500 requests and of up to 500")
	acctest.Equal(t, "requests", replayed(e), [2]int{5 + 2, 0})
}

func TestReplayIsNeitherSkippedNorRepeatedAfterAKill(t *testing.T) {
	e := acctest.New(t, acctest.Options{OwnProcess: true})
	checks := golden(e, rows(20, ""))
	with := func(image string) string { return stacks.Deployment(stacks.Variant("main", image), checks) }
	e.ApplyOnly(with(stacks.V1))
	_, release := e.Interrupt(with(picky), acctest.Kill, func(c simulator.Call) bool { return strings.Contains(string(c.Body), private) })
	release()
	e.ApplyFails(with(picky)).Says("Replay failed")
	replayed(e)
	_, release = e.Interrupt(with(stacks.V2), acctest.Kill, acctest.On("UpdateEndpoint"))
	release()
	e.Apply(with(stacks.V2))
	acctest.Equal(t, "requests", replayed(e), [2]int{20, 0})
	acctest.Equal(t, "the traffic of the picky model", e.AWS.Shares("live")[picky], 0)
}

func TestReplayOnEveryKindOfVariant(t *testing.T) {
	t.Parallel()
	const async = "async_inference_config {\n output_config {\n s3_output_path = \"s3://b/out\"\n s3_failure_path = \"s3://b/failed\"\n}\n}"
	for name, body := range map[string]func(image string) string{
		"serverless":   func(image string) string { return fmt.Sprintf("variant {\n image = %q\n%s}", image, stacks.Serverless) },
		"asynchronous": func(image string) string { return stacks.Variant("main", image) + "\n" + async },
		"second":       func(image string) string { return stacks.Variant("a", stacks.V1) + "\n" + stacks.Variant("b", image) },
	} {
		t.Run(name, func(t *testing.T) {
			e := acctest.New(t, acctest.Options{})
			checks := golden(e, rows(15, ""))
			e.ApplyOnly(stacks.Deployment(body(stacks.V1), checks))
			e.ApplyFails(stacks.Deployment(body(picky), checks)).Says("Replay failed", "golden.jsonl, line 13").Omits(private)
			if name == "serverless" {
				stacks.Sent(e, "CreateEndpointConfig", "-tfcandidate-", `"MaxConcurrency":2`)
			}
		})
	}
}

func TestReplayComesBeforeAVariantsFirstTraffic(t *testing.T) {
	e := acctest.New(t, acctest.Options{})
	weighted := func(weight string) string {
		return stacks.Deployment(stacks.Variant("a", stacks.V1), stacks.Variant("b", picky, "weight = "+weight), golden(e, rows(15, "")))
	}
	e.ApplyOnly(weighted("0"))
	e.ApplyFails(weighted("1")).Says("keeps its weights", "replay[0] on variant b").Omits(private)
	acctest.Equal(t, "its traffic", e.AWS.Shares("live")[picky], 0)
}

func TestReplayOfAnAdapterFollowsItsBase(t *testing.T) {
	e := acctest.New(t, acctest.Options{})
	checks := golden(e, rows(15, ""))
	with := func(image string) string {
		return strings.TrimSuffix(stacks.Inline(image, "a", ""), "}") + checks + "}"
	}
	e.ApplyOnly(with(stacks.V1))
	e.ApplyFails(with(picky)).Says("Replay failed", `Adapter "adapter" failed its replay`).Omits(private)
	e.Apply(with(stacks.V2))
}

func TestReplayOfABaseGoesToItsAdapters(t *testing.T) {
	e := acctest.New(t, acctest.Options{})
	const unadaptable = "registry.example/app:unadaptable"
	checks := golden(e, rows(3, ""))
	e.ApplyOnly(stacks.Inline(stacks.V1, "a", checks))
	e.ApplyFails(stacks.Inline(unadaptable, "a", checks)).Says("Replay failed", `On adapter "adapter", replay[0] failed`)
	acctest.Equal(t, "its traffic", e.AWS.Shares("llm")[unadaptable], 0)
}

func TestRevertIsReplayedIfTheRequestsHaveChanged(t *testing.T) {
	e := acctest.New(t, acctest.Options{})
	with := func(image string, n int) string {
		return stacks.Deployment(stacks.Variant("main", image), golden(e, rows(n, "")))
	}
	e.ApplyOnly(with(picky, 10))
	e.ApplyOnly(with(stacks.V2, 10))
	e.ApplyFails(with(picky, 20)).Says("unless its bytes or the requests to replay may have changed", "Replay failed")
}

func TestReplayJudgesLatency(t *testing.T) {
	e := acctest.New(t, acctest.Options{})
	taking := func(variable, limit string) string {
		variant := stacks.Variant("main", stacks.V1, "environment = { "+variable+" }")
		return stacks.Deployment(variant, golden(e, rows(4, ""), "max_latency_ms = "+limit))
	}
	e.ApplyOnly(taking("SIMULATOR_COLD_START_MS = 3100", "3000"))
	e.ApplyFails(taking("SIMULATOR_LATENCY_MS = 60", "50")).Says("and max_latency_ms is 50", "it took")
}

func TestRollBackIsNotHeldToTheReplayAgain(t *testing.T) {
	stacks.NeedsQueriesAndActions(t)
	e := acctest.New(t, acctest.Options{})
	checks := golden(e, rows(15, ""))
	with := func(image string) string {
		return stacks.Deployment(stacks.Variant("main", image), checks) + stacks.Action("roll_back", stacks.OnLive)
	}
	e.ApplyOnly(with(stacks.V1))
	e.ApplyOnly(with(stacks.V2))
	replayed(e)
	e.ApplyOnly(with(stacks.V2), stacks.Invoke("roll_back"))
	e.Apply(with(stacks.V1))
	acctest.Equal(t, "requests", replayed(e), [2]int{})
}

func TestReplayAction(t *testing.T) {
	stacks.NeedsQueriesAndActions(t)
	e := acctest.New(t, acctest.Options{})
	hcl := stacks.Deployment(stacks.Variant("main", picky), capturing)
	e.ApplyOnly(hcl)
	e.Sim.ResetCalls()
	action := func(checks string) string { return hcl + stacks.Action("replay", stacks.OnLive, checks) }
	e.ApplyFails(action(replayOf("captured")), stacks.Invoke("replay")).Says("Replay failed", "20 sent", "event ").Omits(`"customer"`)
	e.ApplyOnly(action(golden(e, rows(100, ""), "max_error_percent = 1")), stacks.Invoke("replay")).Omits(private).
		Says("sending 100 requests, 4 at a time", "50 of 100 requests sent", "passed (error percent 1,")
	e.ApplyFails(hcl+stacks.Action("smoke_test", stacks.OnLive, `smoke_test { body = "13" }`), stacks.Invoke("smoke_test")).
		Says("Last 3 lines").Omits(private)
	acctest.Equal(t, "writes", e.Writes(), nil)
	e.ApplyFails(hcl+stacks.Action("redeploy", stacks.OnLive, golden(e, rows(15, ""), `target_variant = "x"`)),
		stacks.Invoke("redeploy")).Says("Invalid replay")
	e.Apply(hcl+stacks.Action("redeploy", stacks.OnLive, golden(e, rows(15, ""))), stacks.Invoke("redeploy")).Says("new instances serve")
}
