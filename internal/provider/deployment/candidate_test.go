package deployment_test

import (
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/sagemaker"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/simulator"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/acctest"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/stacks"
)

func candidateBody(e *acctest.Env, operation string) (body string) {
	for _, c := range e.Sim.Calls() {
		if stacks.OnCandidate(operation)(c) {
			body = string(c.Body)
		}
	}
	return body
}

func TestCandidateIsTheLeastThatShowsTheChange(t *testing.T) {
	e := acctest.Quirky(t)
	const capture = `data_capture_config {
  enable_capture              = true
  initial_sampling_percentage = 10
  destination_s3_uri          = "s3://b/capture"
  capture_options { capture_mode = "Input" }
}`
	with := func(image string, more ...string) string {
		return stacks.Deployment(stacks.Variant("same", stacks.V1, "instance_count = 3"), stacks.Variant("edited", image, "instance_count = 4"),
			stacks.Variant("idle", image, "weight = 0"), stacks.TestFirst, `tags = { team = "a" }`, strings.Join(more, "\n"))
	}
	e.ApplyOnly(with(stacks.V1, capture))
	e.ApplyOnly(with(stacks.V2, capture)).IsQuiet()
	config := candidateBody(e, "CreateEndpointConfig")
	acctest.Equal(t, "in "+config, []int{
		strings.Count(config, "VariantName"), strings.Count(config, `"edited"`), strings.Count(config, `"InitialInstanceCount":1`),
		strings.Count(config, "DataCapture"), strings.Count(config, `"team"`),
	}, []int{1, 1, 1, 0, 1})

	e.Sim.ResetCalls()
	e.Apply(with(stacks.V2))
	acctest.Equal(t, "fleets and candidates for an edit of capture", []int{stacks.Updates(e), e.Sim.Count("CreateEndpoint")}, []int{1, 0})
	e.ApplyOnly(with(stacks.V2, `triggers = { again = 1 }`))
	acctest.Equal(t, "variants for new triggers", strings.Count(candidateBody(e, "CreateEndpointConfig"), "VariantName"), 2)
}

func TestCandidateGoesAfterCtrlCAndAfterATimeout(t *testing.T) {
	e := acctest.New(t, acctest.Options{})
	with := func(image, more string) string {
		return stacks.Deployment(stacks.Variant("a", image), stacks.TestFirst, more)
	}
	e.ApplyOnly(with(stacks.V1, ""))
	out, _ := e.Interrupt(with(stacks.V2, ""), acctest.PatientCtrlC, stacks.OnCandidate("CreateEndpoint"))
	out.Says("is unchanged")
	stacks.NoCandidate(e)

	e.Inject("CreateEndpoint", 1, &simulator.Fault{Then: func() { time.AfterFunc(5*time.Second, e.Sim.Hold()) }})
	e.ApplyFails(with(stacks.V2, `timeouts { update = "4s" }`)).Says("is unchanged", "raise timeouts.update")
	stacks.NoCandidate(e)
	acctest.Equal(t, "updates", stacks.Updates(e), 0)
	e.Apply(with(stacks.V2, ""))
	e.Serves("live", stacks.V2)
}

func TestCandidateGoesAfterAKill(t *testing.T) {
	t.Parallel()
	with := func(image string) string {
		return stacks.Deployment(stacks.Variant("a", image, "instance_count = 2"), stacks.SmokeTest, stacks.Watched(""))
	}
	for name, next := range map[string]func(*acctest.Env){
		"the edit is reverted, and the block with it": func(e *acctest.Env) {
			e.Apply(stacks.Deployment(stacks.Variant("a", stacks.V1, "instance_count = 2")))
			acctest.Equal(e.T, "updates and alarms", []int{stacks.Updates(e), len(e.AWS.Alarms())}, []int{0, 0})
		},
		"destroy": func(e *acctest.Env) { e.Destroy() },
		"the endpoint is deleted by hand, and its record with it": func(e *acctest.Env) {
			acctest.Do(e, e.SageMaker().DeleteEndpoint, &sagemaker.DeleteEndpointInput{EndpointName: new("live")})
			e.Destroy()
		},
	} {
		t.Run(name, func(t *testing.T) {
			e := acctest.New(t, acctest.Options{})
			e.ApplyOnly(with(stacks.V1))
			_, release := e.Interrupt(with(stacks.V2), acctest.Kill, stacks.OnCandidate("CreateEndpoint"))
			release()
			next(e)
			stacks.NoCandidate(e)
		})
	}
}
