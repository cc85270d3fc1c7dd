package replay

import (
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sagemakerruntime"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/awsclient"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/redact"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/smoke"
)

// model answers the request with a number, for the nth time. It refuses with "fail", and is throttled with "throttle".
type model func(request, nth int) string

func constant(answer string) model { return func(int, int) string { return answer } }

func except(answer string, requests ...int) model {
	return func(request, _ int) string {
		if slices.Contains(requests, request) {
			return answer
		}
		return "0.5"
	}
}

// runtimeOf serves models by the names of their endpoints. It counts what each is asked.
func runtimeOf(t *testing.T, models map[string]model) (_ smoke.Runner, asked func(endpoint string) int) {
	t.Helper()
	var mu sync.Mutex
	counts := map[string]int{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		body, _ := io.ReadAll(req.Body)
		name := strings.Split(req.URL.Path, "/")[2]
		request, _ := strconv.Atoi(strings.TrimSuffix(string(body), " private"))
		mu.Lock()
		counts[name]++
		counts[name+string(body)]++
		nth := counts[name+string(body)]
		mu.Unlock()
		switch answer := models[name](request, nth); answer {
		case "fail":
			w.Header().Set("X-Amzn-Errortype", "ModelError")
			http.Error(w, `{"Message": "private", "OriginalStatusCode": 500, "OriginalMessage": "private"}`, http.StatusFailedDependency)
		case "throttle":
			w.Header().Set("X-Amzn-Errortype", "ThrottlingException")
			http.Error(w, `{}`, http.StatusBadRequest)
		default:
			_, _ = io.WriteString(w, answer)
		}
	}))
	t.Cleanup(server.Close)
	client := sagemakerruntime.New(sagemakerruntime.Options{Region: "us-east-1", BaseEndpoint: &server.URL, Retryer: aws.NopRetryer{}})
	clients := &awsclient.Clients{Runtime: func() *sagemakerruntime.Client { return client }}
	return smoke.Runner{AWS: clients, Secrets: &redact.Secrets{}}, func(name string) int {
		mu.Lock()
		defer mu.Unlock()
		return counts[name]
	}
}

func TestVerdicts(t *testing.T) {
	compare := func(r *Run) { r.Test.MaxDifference = new(0.05) }
	once := func(answer string) model {
		return func(_, nth int) string { return map[bool]string{true: answer, false: "0.5"}[nth == 1] }
	}
	for name, c := range map[string]struct {
		next, live model
		recorded   string
		edit       func(*Run)
		// want is in the report or the error, and "" for a pass.
		want      string
		liveAsked int
	}{
		"all answered": {next: constant("9"), live: constant("0.5")},
		"a rare row": {next: except("fail", 6), live: constant("0.5"), liveAsked: 1,
			want: "line 7: the container answered with status 500"},
		"with no live model": {next: except("fail", 6), want: "10% of the requests failed, and max_error_percent is 0"},
		"within the limit":   {next: except("fail", 6), edit: func(r *Run) { r.MaxErrorPercent = 10 }},
		"live fails it too":  {next: except("fail", 6), live: except("fail", 6), liveAsked: 1},
		"only some excused":  {next: except("fail", 1, 6), live: except("fail", 6), liveAsked: 2, want: "1 failed, and 1 more that the live"},
		"all excused":        {next: constant("fail"), live: constant("fail"), liveAsked: 10, want: "both fail 10 of the 10"},
		"live is down":       {next: except("fail", 0, 1, 2, 3, 4, 5), live: constant("fail"), liveAsked: 6, want: "both fail 6 of the 10"},
		"a field":            {next: constant(`{"p": 2}`), recorded: `{"p": 1}`, edit: compare, want: "$.p differs by 1"},
		"a key that is data": {
			next: func(request, _ int) string {
				return map[bool]string{true: `{"of": {"private": 1}}`, false: `{"of": {}}`}[request == 4]
			},
			recorded: `{"of": {}}`, edit: compare, want: "line 5: $.of[...] is in only one",
		},
		"production spared": {next: constant("fail"), live: constant("0.5"), liveAsked: 5, want: "asked about the last 5"},
		"throttled":         {next: once("throttle"), live: constant("0.5")},
		"drift does not creep": {
			next: constant("0.58"), live: constant("0.54"), recorded: "0.5", edit: compare, want: "line 1: $ differs by 0.08",
		},
		"against live":       {next: except("0.9", 2), live: constant("0.5"), edit: compare, liveAsked: 10, want: "10 compared; 1 differ"},
		"live has no answer": {next: except("0.9", 2), live: except("fail", 2), edit: compare, liveAsked: 10},
		"live is fled from":  {next: constant("0.5"), live: constant("9"), edit: func(r *Run) { compare(r); r.DistrustsLive = true }},
		"enough of them agree": {
			next: except("0.9", 2), recorded: "0.5", edit: func(r *Run) { compare(r); r.MinAgreementPercent = 90 },
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			lines := numbered(10, " private")
			if c.recorded != "" {
				lines = strings.ReplaceAll(lines, "}", `, "answer": `+c.recorded+"}")
			}
			sample, err := draw(t, lines, 10)
			if err != nil {
				t.Fatal(err)
			}
			runner, asked := runtimeOf(t, map[string]model{"next": c.next, "live": c.live})
			run := Run{Replay: Replay{Concurrency: 4, MinAgreementPercent: 100}, Runner: runner, Drawn: sample, To: smoke.Target{Endpoint: "next"}}
			if c.live != nil {
				run.Live = &smoke.Target{Endpoint: "live"}
			}
			if c.edit != nil {
				c.edit(&run)
			}
			summary, err := run.Do(t.Context())
			if err != nil {
				t.Fatal(err)
			}
			got := ""
			if !summary.Passed() {
				got = summary.Report()
			} else if err := summary.Inconclusive(); err != nil {
				got = err.Error()
			}
			if !strings.Contains(got, c.want) || (got == "") != (c.want == "") || strings.Contains(got, "private") {
				t.Errorf("got %q, want %q", got, c.want)
			}
			if asked("live") != c.liveAsked {
				t.Errorf("the live model was asked %d times, want %d", asked("live"), c.liveAsked)
			}
		})
	}
}

func TestReportHasTheWorstOfEachBrokenLimit(t *testing.T) {
	run := Run{Replay: Replay{Concurrency: 8, MinAgreementPercent: 100}}
	run.Test.MaxLatency, run.Test.MaxDifference = 50*time.Millisecond, new(0.05)
	for i := 1; i <= 110; i++ {
		o := outcome{entry: &entry{file: "f", number: i}, took: time.Duration(i) * time.Millisecond, compared: i <= 100}
		if i > 100 {
			o.failure = "it broke"
		} else if i <= 2 {
			o.gap = &smoke.Gap{Place: "$.p", Size: float64(i)}
		}
		run.outcomes = append(run.outcomes, o)
	}
	const want = `failed: 9.091% of the requests failed, and max_error_percent is 0; 98% of the answers agree within max_difference (0.05), ` +
		`and min_agreement_percent is 100; the 95th percentile is 95 ms, and max_latency_ms is 50.

  requests: 110 sent, 8 at a time; 10 failed, with no other model to fail them too
  answers:  100 compared; 2 differ
  latency:  p50 50 ms, p95 95 ms, p99 99 ms

The worst cases:
  f, line 101: it broke
  f, line 102: it broke
  f, line 103: it broke
  f, line 2: $.p differs by 2
  f, line 100: it took 100 ms`
	if got := run.summary().Report(); got != want {
		t.Errorf("got:\n%s", got)
	}
}
