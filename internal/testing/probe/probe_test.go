package probe_test

import (
	"cmp"
	"context"
	"net/http"
	"net/http/httptest"
	"os"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/simulator"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/acctest"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/probe"
)

var everything = probe.Settings{
	Role: acctest.Role, Image: "683313688378.dkr.ecr.us-east-1.amazonaws.com/sagemaker-xgboost:1.7-1",
	Artifact: "s3://secret-bucket/model.tar.gz",
	VPC:      "vpc-1", Subnet: "subnet-1", SecondRole: acctest.Role + "-second",
}

type inMemory struct{ *simulator.Simulator }

func (sim inMemory) RoundTrip(req *http.Request) (*http.Response, error) {
	if err := req.Context().Err(); err != nil {
		return nil, err
	}
	if req.Body == nil {
		req.Body = http.NoBody
	}
	reply := httptest.NewRecorder()
	sim.ServeHTTP(reply, req)
	return reply.Result(), nil
}

// trial is one run of the probe on a fake clock.
type trial struct {
	quirks   simulator.Quirks
	settings probe.Settings
	prepare  func(sim *simulator.Simulator, interrupt func())
}

// run requires that the probe leaves nothing, and names nothing of the account's.
func (tr trial) run(t *testing.T) (report probe.Report) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		durations := simulator.Durations{Create: 20 * time.Second, Update: 20 * time.Second, Rollback: 10 * time.Second,
			Scale: 10 * time.Second, Delete: 10 * time.Second, Minute: time.Minute}
		sim := simulator.New(simulator.Options{Quirks: tr.quirks, Durations: durations, DiscardCalls: true})
		region := sim.Region(acctest.Region)
		region.SetQuota("ml.m5.large", 14)
		ctx, interrupt := context.WithCancel(t.Context())
		defer interrupt()
		if tr.prepare != nil {
			tr.prepare(sim, interrupt)
		}
		config := aws.Config{
			Region: acctest.Region, BaseEndpoint: new("http://127.0.0.1:1"), HTTPClient: &http.Client{Transport: inMemory{sim}},
			Credentials: credentials.NewStaticCredentialsProvider("probe", "dummy", ""),
		}
		var err error
		report, err = probe.Run(ctx, config, cmp.Or(tr.settings, everything), func() {})
		if err != nil {
			t.Fatal(err)
		}
		acctest.Equal(t, "what is left", slices.Concat(region.Endpoints(), region.Components(), region.Configs(), region.Models(),
			region.Alarms(), region.ScalableTargets(), region.Domains()), nil)
		acctest.Equal(t, "volumes", region.Volumes(), nil)
		acctest.Equal(t, "what names the account", regexp.MustCompile(`\d{12}|arn:|secret-bucket`).FindAllString(report.String(), -1), nil)
	})
	return report
}

func statements(report probe.Report, pick func(probe.Row) bool) (picked []string) {
	for _, row := range report {
		if pick(row) {
			picked = append(picked, row.Statement)
		}
	}
	return picked
}

func isUnseen(row probe.Row) bool { return !row.Seen }

func TestAssumedBehaviourIsObserved(t *testing.T) {
	report := trial{}.run(t)
	acctest.Equal(t, "differing", statements(report, probe.Row.Differs), nil)
	acctest.Equal(t, "not seen", statements(report, isUnseen),
		[]string{"An endpoint that is `UpdateRollbackFailed` or `OutOfService` can be updated and deleted", "A filtered list has empty pages"})
}

func TestEachSwitchIsToldApart(t *testing.T) {
	for _, field := range reflect.VisibleFields(reflect.TypeFor[simulator.Quirks]()) {
		t.Run(field.Name, func(t *testing.T) {
			t.Parallel()
			var tr trial
			reflect.ValueOf(&tr.quirks).Elem().FieldByName(field.Name).SetBool(true)
			report := tr.run(t)
			own := statements(report, func(row probe.Row) bool {
				return row.Switch == field.Name || (tr.quirks.NoSeriesByConfig && row.Switch == "NoModelErrorsByConfig")
			})
			acctest.Equal(t, "it has a row", len(own) > 0, true)
			acctest.Equal(t, "differing", statements(report, probe.Row.Differs), own)
		})
	}
}

func TestAllSwitchesAtOnce(t *testing.T) {
	report := trial{quirks: simulator.AllQuirks()}.run(t)
	// With no reason after a rollback, there is none to watch being cleared.
	expected := func(row probe.Row) bool { return row.Switch != "" && row.Switch != "LateFailureReasonReset" }
	acctest.Equal(t, "differing", statements(report, probe.Row.Differs), statements(report, expected))
}

func TestWrongAssumptionIsObserved(t *testing.T) {
	for statement, fault := range map[string]func(simulator.Call) *simulator.Fault{
		"can be tagged":         faultOn("AddTags", "", simulator.Refuse("The endpoint is busy.")),
		"Re-creating a deleted": faultOn("UpdateEndpoint", "-next", simulator.Refuse("Could not find endpoint configuration.")),
		"an autoscaled variant": faultOn("UpdateEndpoint", "-larger", &simulator.Fault{Code: "ResourceInUse", Message: "It is scaled."}),
		"lists show":            faultOn("ListEndpoints", "LastModifiedTimeAfter", &simulator.Fault{Reports: map[string]any{"Endpoints": nil}}),
		"A denied": faultOn("InvokeEndpoint", "",
			&simulator.Fault{Code: "ValidationError", Message: "There is no such endpoint."}),
		"wakes on":                faultOn("DescribeAlarms", "-backlog", &simulator.Fault{Reports: map[string]any{"MetricAlarms": []any{}}}),
		"as it was sent":          faultOn("DescribeInferenceComponent", "", &simulator.Fault{Reports: otherModel}),
		"Log streams of a compon": faultOn("DescribeLogStreams", "", &simulator.Fault{Reports: oddStream}),
	} {
		t.Run(statement, func(t *testing.T) {
			t.Parallel()
			report := trial{prepare: func(sim *simulator.Simulator, _ func()) { sim.Intercept(fault) }}.run(t)
			asked := func(row probe.Row) bool { return strings.Contains(row.Statement, statement) }
			acctest.Equal(t, "differing", statements(report, probe.Row.Differs), statements(report, asked))
			acctest.Equal(t, "rows", len(statements(report, asked)), 1)
		})
	}
}

var (
	otherModel = map[string]any{"Specification": map[string]any{"ModelName": "other"}}
	oddStream  = map[string]any{"logStreams": []any{map[string]any{"logStreamName": "container-1"}}}
)

func faultOn(operation, inBody string, fault *simulator.Fault) func(simulator.Call) *simulator.Fault {
	return func(c simulator.Call) *simulator.Fault {
		if c.Operation == operation && strings.Contains(string(c.Body), inBody) {
			return fault
		}
		return nil
	}
}

func TestInterruptionCleansUp(t *testing.T) {
	for n := int64(1); n < 70; n += 6 {
		var writes atomic.Int64
		report := trial{prepare: func(sim *simulator.Simulator, interrupt func()) {
			sim.Intercept(func(c simulator.Call) *simulator.Fault {
				if c.IsWrite() && writes.Add(1) == n {
					return &simulator.Fault{Then: interrupt}
				}
				return nil
			})
		}}.run(t)
		acctest.Equal(t, "the table says why", strings.Contains(report.String(), "context canceled"), true)
	}
}

func TestFailureIsANoteAndCleansUp(t *testing.T) {
	settings := probe.Settings{Role: everything.Role, Image: everything.Image + "-broken", Artifact: everything.Artifact}
	table := trial{settings: settings, prepare: func(sim *simulator.Simulator, _ func()) { sim.Deny("sagemaker:ListTags") }}.run(t).String()
	for _, note := range []string{"did not pass the ping health check", "it needs SAGEMAKER_ACC_VPC_ID", "sagemaker:ListTags"} {
		acctest.Equal(t, "the table has "+note, strings.Contains(table, note), true)
	}
}

func TestEveryAssumptionInTheGuideIsAsked(t *testing.T) {
	guide, err := os.ReadFile("../../tools/templates/guides/assumptions.md.tmpl")
	if err != nil {
		t.Fatal(err)
	}
	_, table, _ := strings.Cut(string(guide), "| Assumption | If it is wrong |\n|---|---|\n")
	table, _, _ = strings.Cut(table, "\n\n")
	var documented, asked []string
	for line := range strings.Lines(table) {
		documented = append(documented, strings.TrimSpace(strings.Split(line, "|")[1]))
	}
	for _, q := range probe.Questions {
		if q.Switch == "" {
			asked = append(asked, q.Statement)
		}
	}
	acctest.Equal(t, "assumptions", asked, documented)
}

func TestComponentThatIsStuckKeepsOnlyItsOwnEndpoint(t *testing.T) {
	var others []string
	trial{prepare: func(sim *simulator.Simulator, interrupt func()) {
		var stuckUntil atomic.Int64
		sim.Intercept(func(c simulator.Call) *simulator.Fault {
			if c.Operation == "CreateInferenceComponent" {
				stuckUntil.Store(time.Now().Add(time.Hour).Unix())
				return &simulator.Fault{Then: interrupt}
			}
			if c.Operation == "DeleteInferenceComponent" && time.Now().Unix() < stuckUntil.Load() {
				others = sim.Region(acctest.Region).Endpoints()
				return simulator.Refuse("Cannot delete inference component while it is in state CREATE_IN_PROGRESS")
			}
			return nil
		})
	}}.run(t)
	acctest.Equal(t, "endpoints that waited for it", len(others), 1)
}
