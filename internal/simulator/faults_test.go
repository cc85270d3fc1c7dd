package simulator_test

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/cloudwatch"
	"github.com/aws/aws-sdk-go-v2/service/cloudwatchlogs"
	"github.com/aws/aws-sdk-go-v2/service/sagemaker"
	"github.com/aws/aws-sdk-go-v2/service/sts"
	"github.com/aws/smithy-go"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/simulator"
)

// faulty runs a call under a fault.
func faulty[T any](w *world, fault *simulator.Fault, call func() T) T {
	defer w.Intercept(func(simulator.Call) *simulator.Fault { return fault })()
	return call()
}

func TestFaults(t *testing.T) {
	w := start(t, simulator.Options{})
	w.serving()
	w.ResetCalls()
	update := func() error { return w.update("two") }
	w.refused(faulty(w, simulator.Throttle(), update), "ThrottlingException", "Rate exceeded")
	w.refused(faulty(w, simulator.ServerError(), update), "InternalFailure", "")
	w.refused(faulty(w, simulator.Refuse("no"), update), validation, "no")
	same(w, w.view().Rollouts, 0)

	seen := make(chan int, 1)
	err := faulty(w, &simulator.Fault{Drop: true, AfterEffect: true, Then: func() {
		view, _ := w.state.Endpoint("e")
		seen <- view.Rollouts
	}}, update)
	var api smithy.APIError
	same(w, err != nil && !errors.As(err, &api), true)
	same(w, <-seen, 1)

	must(w.describe())
	var log []string
	for _, c := range w.Calls() {
		log = append(log, fmt.Sprintln(c.Service, c.Operation, c.Region, c.Name, c.AccessKey, c.Status, c.IsWrite()))
	}
	same(w, strings.Join(log, ""), `sagemaker UpdateEndpoint eu-west-1 e AKIATEST 400 true
sagemaker UpdateEndpoint eu-west-1 e AKIATEST 500 true
sagemaker UpdateEndpoint eu-west-1 e AKIATEST 400 true
sagemaker UpdateEndpoint eu-west-1 e AKIATEST 0 true
sagemaker DescribeEndpoint eu-west-1 e AKIATEST 200 false
`)
}

func TestStaleReads(t *testing.T) {
	w := start(t, simulator.Options{})
	stale := func() string {
		return faulty(w, &simulator.Fault{Stale: true}, func() string {
			got, err := w.describe()
			if err != nil {
				return err.Error()
			}
			return string(got.EndpointStatus) + " " + *got.EndpointConfigName
		})
	}
	w.serving()
	w.contains(stale(), "Could not find endpoint")
	w.ok(w.update("two"))
	same(w, stale(), "InService one")
	must(w.describe())
	same(w, stale(), "Updating one")
	w.ok(w.deleteEndpoint())
	same(w, stale(), "InService two")
}

func TestDeny(t *testing.T) {
	w := start(t, simulator.Options{})
	allow := w.Deny("sagemaker:ListEndpoints", "logs:*", "cloudwatch:Describe*")
	list := func() error { return errOf(w.sm.ListEndpoints(w.ctx, &sagemaker.ListEndpointsInput{})) }
	w.refused(list(), "AccessDeniedException", "is not authorized to perform: sagemaker:ListEndpoints")
	w.refused(errOf(w.logs.DescribeLogStreams(w.ctx, &cloudwatchlogs.DescribeLogStreamsInput{LogGroupName: new("g")})),
		"AccessDeniedException", "logs:")
	w.refused(errOf(w.alarms.DescribeAlarms(w.ctx, &cloudwatch.DescribeAlarmsInput{})), "AccessDenied", "cloudwatch:DescribeAlarms")
	w.model("m", "repo:1")
	allow()
	w.ok(list())
}

func TestIdentityFollowsTheAssumedRole(t *testing.T) {
	w := start(t, simulator.Options{})
	client := sts.NewFromConfig(w.config)
	same(w, *must(client.GetCallerIdentity(w.ctx, nil)).Account, simulator.Account)
	arn, session := new("arn:aws:iam::210987654321:role/path/deploy"), new("run")
	for _, key := range []*string{
		must(client.AssumeRole(w.ctx, &sts.AssumeRoleInput{RoleArn: arn, RoleSessionName: session})).Credentials.AccessKeyId,
		must(client.AssumeRoleWithWebIdentity(w.ctx, &sts.AssumeRoleWithWebIdentityInput{
			RoleArn: arn, RoleSessionName: session, WebIdentityToken: new("token"),
		})).Credentials.AccessKeyId,
	} {
		got := must(client.GetCallerIdentity(w.ctx, nil, func(o *sts.Options) { o.Credentials = accessKey(*key) }))
		same(w, *got.Account+" "+*got.Arn, "210987654321 arn:aws:sts::210987654321:assumed-role/deploy/run")
	}
}

func TestConcurrentRollouts(t *testing.T) {
	w := start(t, simulator.Options{})
	w.serving()
	w.Hold()
	var group sync.WaitGroup
	for range 16 {
		group.Go(func() {
			_ = w.update("two") // All but one are refused.
			must(w.describe())
		})
	}
	group.Wait()
	same(w, w.view().Rollouts, 1)
}

func TestStartWantsLoopback(t *testing.T) {
	t.Parallel()
	for _, addr := range []string{":0", "127.0.0.1", "127.0.0.1:port"} {
		if server, err := simulator.Start(addr, simulator.Options{}); err == nil {
			server.Close()
			t.Errorf("%q was accepted", addr)
		}
	}
}

// post calls a simulator with no network, which a fake clock requires.
func post(s *simulator.Simulator, operation, body string) *httptest.ResponseRecorder {
	req := httptest.NewRequest(http.MethodPost, "/", strings.NewReader(body))
	req.Header.Set("X-Amz-Target", "SageMaker."+operation)
	reply := httptest.NewRecorder()
	s.ServeHTTP(reply, req)
	return reply
}

func TestTransitionsFollowTheClock(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := simulator.New(simulator.Options{
			Durations: simulator.Durations{Create: time.Minute, Update: time.Hour, Rollback: time.Minute},
			Quirks:    simulator.Quirks{RollingBackStatus: true},
		})
		after := func(d time.Duration, want string) {
			t.Helper()
			time.Sleep(d)
			if got, _ := s.Region("us-east-1").Endpoint("e"); got.Status != want {
				t.Fatalf("got %q, want %s", got.Status, want)
			}
		}
		for _, name := range []string{"good", "broken"} {
			post(s, "CreateModel", fmt.Sprintf(`{"ModelName":%q,"PrimaryContainer":{"Image":%[1]q}}`, name))
			post(s, "CreateEndpointConfig", fmt.Sprintf(`{"EndpointConfigName":%q,"ProductionVariants":[
				{"VariantName":"v","ModelName":%[1]q,"InstanceType":"ml.m5.large","InitialInstanceCount":1}]}`, name))
		}
		post(s, "CreateEndpoint", `{"EndpointName":"e","EndpointConfigName":"good"}`)
		after(59*time.Second, "Creating")
		after(time.Second, "InService")
		post(s, "UpdateEndpoint", `{"EndpointName":"e","EndpointConfigName":"broken"}`)
		after(59*time.Minute, "Updating")
		after(90*time.Second, "RollingBack")
		after(30*time.Second, "InService")
	})
}

func TestRateLimit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := simulator.New(simulator.Options{RateLimit: 2, Burst: 3, RateLimits: map[string]float64{"ListEndpoints": 0}})
		admits := func(operation string, want int) {
			t.Helper()
			got := 0
			for range 10 {
				if post(s, operation, "{}").Code == http.StatusOK {
					got++
				}
			}
			if got != want {
				t.Fatalf("%d of 10 %s calls passed, want %d", got, operation, want)
			}
		}
		admits("ListModels", 3)
		admits("ListEndpointConfigs", 3)
		admits("ListEndpoints", 10)
		time.Sleep(time.Second)
		admits("ListModels", 2)
	})
}

func TestMalformedRequestsAreRefused(t *testing.T) {
	t.Parallel()
	s := simulator.New(simulator.Options{})
	for _, c := range []struct{ operation, body, want string }{
		{"CreateModel", `{`, "SerializationException"},
		{"CreateModel", `null`, "Member must not be null"},
		{"CreateModel", `{"ModelName":7}`, "regular expression"},
		{"CreateEndpointConfig", `{"EndpointConfigName":"c","ProductionVariants":["v"]}`, "list of variants"},
		{"CreateTrainingJob", `{}`, "does not implement sagemaker:CreateTrainingJob"},
	} {
		if got := post(s, c.operation, c.body); got.Code != http.StatusBadRequest || !strings.Contains(got.Body.String(), c.want) {
			t.Errorf("%s %s: got %d %s, want %s", c.operation, c.body, got.Code, got.Body, c.want)
		}
	}
}
