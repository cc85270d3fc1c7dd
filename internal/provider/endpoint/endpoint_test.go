package endpoint_test

import (
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sagemaker"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/simulator"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/acctest"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/stacks"
)

func TestFailedCreateExplainsItselfAndIsReplaced(t *testing.T) {
	acctest.ThroughCLI(t)
	e := acctest.New(t, acctest.Options{})
	s := stacks.Stack{Image: stacks.Broken,
		Container: `environment = { API_TOKEN = "hunter2-secret", DB = "pg://u:sesame@db/x", WORKERS = "4" }`,
		Endpoint:  "failure_log_lines = 100"}
	out := e.ApplyFails(s.HCL()).Says("Endpoint creation failed", "did not pass the ping health check",
		"/aws/sagemaker/Endpoints/live", "ModuleNotFoundError", "API_TOKEN=***", "pg://u:***@db", "WORKERS=4")
	_, failure, _ := strings.Cut(out.Text, "Error:") // the plan above it shows the environment
	for _, hidden := range []string{"hunter2", "sesame", "\x1b"} {
		if strings.Contains(failure, hidden) {
			t.Errorf("the error shows %q:\n%s", hidden, failure)
		}
	}
	acctest.Equal(t, "status", e.Attr(stacks.EndpointAddress, "status"), "Failed")

	s.Endpoint = ""
	e.ApplyFails(s.HCL()).Says("is tainted", "Last 30 lines")
	s.Endpoint = "failure_log_lines = 0"
	e.Sim.ResetCalls()
	e.ApplyFails(s.HCL()).Says("/aws/sagemaker/Endpoints/live").Omits("ModuleNotFoundError")
	acctest.Equal(t, "log reads", e.Sim.Count("DescribeLogStreams"), 0)

	e.Apply(s.With(stacks.V1).HCL())
	e.Serves("live", stacks.V1)
	e.Holds(1, 1)
	acctest.Equal(t, "live count", e.Attr(stacks.EndpointAddress, "production_variants.0.current_instance_count"), "1")
	if image := e.Attr(stacks.EndpointAddress, "production_variants.0.deployed_images.0.resolved_image"); !strings.Contains(image,
		"@sha256:") {
		t.Errorf("resolved_image is %q", image)
	}
}

func TestEndpointChangedBehindOurBack(t *testing.T) {
	e := acctest.New(t, acctest.Options{})
	hcl := stacks.Stack{}.HCL()
	e.ApplyOnly(hcl)

	for _, status := range []string{"OutOfService", "UpdateRollbackFailed"} {
		e.AWS.SetStatus("live", status, "because")
		e.Apply(hcl).Says("Warning: Endpoint is " + status)
		e.Serves("live", stacks.V1)
	}
	e.AWS.SetStatus("live", "Failed", "patching failed")
	e.ApplyOnly(hcl).Says("sagemaker_endpoint.e must be replaced")
	e.Serves("live", stacks.V1)

	acctest.Do(e, e.SageMaker().DeleteEndpoint, &sagemaker.DeleteEndpointInput{EndpointName: aws.String("live")})
	e.ApplyOnly(hcl).Says("sagemaker_endpoint.e will be created")

	// With retired objects still waiting for it, even an endpoint that is gone is destroyed.
	e.ApplyFails(stacks.Stack{Image: stacks.Broken}.HCL())
	acctest.Do(e, e.SageMaker().DeleteEndpoint, &sagemaker.DeleteEndpointInput{EndpointName: aws.String("live")})
	e.Destroy()
}

func TestFailedRollbackIsRepairedEvenAfterARevert(t *testing.T) {
	e := acctest.New(t, acctest.Options{})
	s := stacks.Stack{Endpoint: `triggers = { n = 1 }`}
	e.ApplyOnly(s.HCL())
	e.AWS.FailNextUpdate("live", "UpdateRollbackFailed", "no capacity either way")
	e.ApplyFails(stacks.Stack{Endpoint: `triggers = { n = 2 }`}.HCL()).
		Says("UpdateRollbackFailed, and may serve a mix", "no capacity either way")
	e.Apply(s.HCL())
	e.Serves("live", stacks.V1)
	e.Destroy()
}

func TestEndpointThatIsOutOfServiceIsNotSaidToServe(t *testing.T) {
	e := acctest.New(t, acctest.Options{})
	s := stacks.Stack{Endpoint: stacks.TestFirst}
	e.ApplyOnly(s.HCL())
	e.AWS.SetStatus("live", "OutOfService", "because")
	e.ApplyFails(s.With(stacks.Unanswering).HCL()).Says("is unchanged: it is still OutOfService, and serves nothing").Omits("still serves")
}

func TestBusyEndpointIsWaitedOut(t *testing.T) {
	const busy = `Cannot update in-progress endpoint "live".`
	const phase = 150 * time.Millisecond
	e := acctest.New(t, acctest.Options{Simulator: simulator.Options{
		Quirks: simulator.AllQuirks(), Durations: simulator.Durations{Create: phase, Update: phase, Delete: phase},
	}})
	e.ApplyOnly(stacks.Stack{}.HCL())

	maintain := func() {
		release := e.Sim.Hold()
		e.AWS.SetStatus("live", "SystemUpdating", "")
		e.ReleaseAfter("DescribeEndpoint", 7, release)
	}
	maintain()
	e.Inject("UpdateEndpoint", 1, simulator.Refuse(busy))
	e.ApplyOnly(stacks.Stack{Image: stacks.V2}.HCL())
	e.Serves("live", stacks.V2)
	acctest.Equal(t, "UpdateEndpoint calls", e.Sim.Count("UpdateEndpoint"), 2)

	maintain()
	e.Inject("DeleteEndpoint", 1, simulator.Refuse(busy))
	e.Apply(stacks.Stack{Image: stacks.V2}.HCL(), "-replace="+stacks.EndpointAddress)
	acctest.Equal(t, "DeleteEndpoint and CreateEndpoint calls", []int{e.Sim.Count("DeleteEndpoint"), e.Sim.Count("CreateEndpoint")},
		[]int{2, 2})
}

func TestStaleReadAfterAnUpdateIsNoRollback(t *testing.T) {
	e := acctest.New(t, acctest.Options{Simulator: simulator.Options{Durations: simulator.Durations{Update: 400 * time.Millisecond}}})
	e.ApplyOnly(stacks.Stack{}.HCL())
	e.Inject("UpdateEndpoint", 1, &simulator.Fault{Then: func() { e.Inject("DescribeEndpoint", 2, &simulator.Fault{Stale: true}) }})
	e.ApplyOnly(stacks.Stack{Image: stacks.V2}.HCL())
	e.Serves("live", stacks.V2)
}

func TestTagsAndPolicyEditsStartNoRollout(t *testing.T) {
	e := acctest.Quirky(t)
	e.ApplyOnly(stacks.Stack{}.HCL())
	e.MakeAlarms("errors")
	e.Sim.ResetCalls()
	s := stacks.Stack{Endpoint: stacks.CanaryWithAlarm + "\ntags = { team = \"a\" }\ntimeouts { delete = \"1h\" }",
		Model: `tags = { team = "a" }`}
	e.Apply(s.HCL()).Says("0 to add, 2 to change, 0 to destroy").Omits("known after apply")
	acctest.Equal(t, "writes", e.Writes(), []string{"AddTags", "AddTags"})

	e.Apply(s.With(stacks.V2).HCL())
	stacks.Sent(e, "UpdateEndpoint", `"CANARY"`, `"AlarmName":"errors"`)
	acctest.Equal(t, "tags", e.Tags("endpoint", "live"), map[string]string{"team": "a"})

	e.ApplyFails(s.With(stacks.Broken).HCL()).Says("Rollout was rolled back", "SageMaker gave no reason", "ModuleNotFoundError")
}

func TestTimeoutsKeepTheEndpointInState(t *testing.T) {
	e := acctest.New(t, acctest.Options{})
	release := e.Sim.Hold()
	e.ApplyFails(stacks.Stack{Endpoint: `timeouts { create = "2s" }`}.HCL()).
		Says("Timed out", "last Creating", "terraform untaint", "timeouts.create")
	acctest.Equal(t, "id", e.Attr(stacks.EndpointAddress, "id"), "live")
	release()
	e.Exits(0, "untaint", stacks.EndpointAddress)
	e.Apply(stacks.Stack{Endpoint: stacks.TestAfter + "\ntimeouts { delete = \"2s\" }"}.HCL())
	acctest.Equal(t, "creates and smoke tests", []int{e.Sim.Count("CreateEndpoint"), e.Sim.Count("InvokeEndpoint")}, []int{1, 1})

	release = e.Sim.Hold()
	e.Exits(1, "destroy", "-auto-approve").Says("last Deleting", "timeouts.delete")
	acctest.Equal(t, "id", e.Attr(stacks.EndpointAddress, "id"), "live")
	release()
	e.Destroy()
}

func TestExistingEndpointIsOfferedForImport(t *testing.T) {
	e := acctest.New(t, acctest.Options{})
	e.ApplyOnly(stacks.Stack{}.HCL())
	other := e.Neighbour()
	other.ApplyFails(stacks.Stack{}.HCL()).Says("Endpoint already exists", "import {", "to = sagemaker_endpoint.", `id = "live@us-east-1"`)
	other.Exits(0, "destroy", "-auto-approve")
	e.Serves("live", stacks.V1)
	e.Holds(1, 1)
}

func TestPassingRefusalsAreRetried(t *testing.T) {
	const propagation = `The execution role ARN "x" is invalid. Please ensure that the role exists and that its trust relationship ` +
		`policy allows the action "sts:AssumeRole" for the service principal "sagemaker.amazonaws.com".`
	e := acctest.New(t, acctest.Options{})
	e.Inject("CreateModel", 2, simulator.Refuse(propagation))
	e.Inject("CreateEndpointConfig", 2, simulator.Throttle())
	e.Inject("CreateEndpoint", 1, simulator.Refuse(`Could not find endpoint configuration "app".`))
	e.ApplyOnly(stacks.Stack{}.HCL())
	e.Serves("live", stacks.V1)

	e.Inject("CreateModel", 1000, simulator.Refuse(propagation))
	e.ApplyFails(stacks.Stack{Image: stacks.V2, Model: `timeouts { create = "2s" }`}.HCL()).
		Says("sts:AssumeRole", "Check the role's trust policy")
	e.Serves("live", stacks.V1)
}

func TestRefusedUpdateSaysWhy(t *testing.T) {
	e := acctest.New(t, acctest.Options{})
	e.ApplyOnly(stacks.Stack{}.HCL())
	e.AWS.SetQuota("ml.m5.large", 1)
	e.ApplyFails(stacks.Stack{Image: stacks.V2}.HCL()).Says("Rollout did not start", "ResourceLimitExceeded", "Service Quotas")
	e.Serves("live", stacks.V1)
	acctest.Equal(t, "pending_rollout", e.Attr(stacks.EndpointAddress, "pending_rollout"), "")
}
