package provider_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/sagemaker"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/simulator"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/acctest"
)

const testFirst = smokeTest + "\nrollout {}\n"

func isCandidate(c simulator.Call) bool { return strings.Contains(c.Name, "-tfcandidate-") }

func onCandidate(operation string) func(simulator.Call) bool {
	return func(c simulator.Call) bool { return c.Operation == operation && isCandidate(c) }
}

func candidateBody(e *acctest.Env, operation string) (body string) {
	for _, c := range e.Sim.Calls() {
		if onCandidate(operation)(c) {
			body = string(c.Body)
		}
	}
	return body
}

// noCandidate requires that nothing of one is left.
func noCandidate(e *acctest.Env) {
	e.T.Helper()
	all := strings.Join(slices.Concat(e.AWS.Endpoints(), e.AWS.Configs(), e.AWS.Components()), " ")
	acctest.Equal(e.T, "a candidate is among "+all, strings.Contains(all, "tfcandidate"), false)
}

func updates(e *acctest.Env) int {
	return e.Sim.Count("UpdateEndpoint") + e.Sim.Count("UpdateInferenceComponent")
}

func TestBadModelAnswersNoCustomer(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		fleet string
		with  func(image string) string
	}{
		"deployment": {"live", func(image string) string { return deployment(variant("a", image), testFirst) }},
		"endpoint":   {"live", func(image string) string { return stack{image: image, endpoint: testFirst}.hcl() }},
		"fixed names": {"live", func(image string) string {
			return stack{image: image, modelName: fixed, configName: fixed, lifecycle: createFirst, endpoint: testFirst}.hcl()
		}},
		"component": {"llm", func(image string) string { return hosted{image: image, component: testFirst}.hcl() }},
	} {
		t.Run(name, func(t *testing.T) {
			e := acctest.Quirky(t)
			e.ApplyOnly(c.with(v1)).IsQuiet()
			acctest.Equal(t, "a create has a candidate", slices.ContainsFunc(e.Sim.Calls(), isCandidate), false)

			e.ApplyFails(c.with(broken)).Says("Candidate failed to start", "is unchanged", "ModuleNotFoundError", "-tfcandidate-")
			e.ApplyFails(c.with(unanswering)).Says("Smoke test failed", "answered no customer", "no predict function")
			acctest.Equal(t, "updates", updates(e), 0)
			noCandidate(e)

			e.Apply(c.with(v2))
			acctest.Equal(t, "shares", e.AWS.Shares(c.fleet), map[string]float64{v1: 100, v2: 100})
			noCandidate(e)
			e.Destroy()
		})
	}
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
		return deployment(variant("same", v1, "instance_count = 3"), variant("edited", image, "instance_count = 4"),
			variant("idle", image, "weight = 0"), testFirst, `tags = { team = "a" }`, strings.Join(more, "\n"))
	}
	e.ApplyOnly(with(v1, capture))
	e.ApplyOnly(with(v2, capture)).IsQuiet()
	config := candidateBody(e, "CreateEndpointConfig")
	acctest.Equal(t, "in "+config, []int{
		strings.Count(config, "VariantName"), strings.Count(config, `"edited"`), strings.Count(config, `"InitialInstanceCount":1`),
		strings.Count(config, "DataCapture"), strings.Count(config, `"team"`),
	}, []int{1, 1, 1, 0, 1})

	e.Sim.ResetCalls()
	e.Apply(with(v2))
	acctest.Equal(t, "fleets and candidates for an edit of capture", []int{updates(e), e.Sim.Count("CreateEndpoint")}, []int{1, 0})
	e.ApplyOnly(with(v2, `triggers = { again = 1 }`))
	acctest.Equal(t, "variants for new triggers", strings.Count(candidateBody(e, "CreateEndpointConfig"), "VariantName"), 2)
}

func TestNoRoomForACandidateChangesNothing(t *testing.T) {
	acctest.EitherWay(t, func(e *acctest.Env) {
		with := func(image, memory string) string {
			return strings.Replace(hosted{image: image, component: testFirst}.hcl(), "1024", memory, 1) + "\n" +
				strings.NewReplacer(`"d"`, `"plain"`, `"live"`, `"plain"`).Replace(deployment(variant("a", image), testFirst))
		}
		e.ApplyOnly(with(v1, "1024"))
		e.AWS.SetQuota("ml.m5.large", 1)
		out := e.ApplyFails(with(v2, "9000000")).Says("ml.m5.large for endpoint usage", "not enough hardware")
		acctest.Equal(e.T, "advice", out.Count("A candidate needs room beside it"), 2)
		acctest.Equal(e.T, "updates", updates(e), 0)
		noCandidate(e)

		// The candidate has gone by the time that the new fleet needs its quota.
		e.AWS.SetQuota("ml.m5.large", 2)
		e.Apply(with(v2, "1024"))
		e.Serves("plain", v2)
	})
}

func TestCandidateGoesAfterCtrlCAndAfterATimeout(t *testing.T) {
	e := acctest.New(t, acctest.Options{})
	with := func(image, more string) string { return deployment(variant("a", image), testFirst, more) }
	e.ApplyOnly(with(v1, ""))
	out, _ := e.Interrupt(with(v2, ""), acctest.PatientCtrlC, onCandidate("CreateEndpoint"))
	out.Says("is unchanged")
	noCandidate(e)

	e.Inject("CreateEndpoint", 1, &simulator.Fault{Then: func() { time.AfterFunc(2*time.Second, e.Sim.Hold()) }})
	e.ApplyFails(with(v2, `timeouts { update = "1s" }`)).Says("is unchanged", "raise timeouts.update")
	noCandidate(e)
	acctest.Equal(t, "updates", updates(e), 0)
	e.Apply(with(v2, ""))
	e.Serves("live", v2)
}

func TestCandidateGoesAfterAKill(t *testing.T) {
	t.Parallel()
	with := func(image string) string {
		return deployment(variant("a", image, "instance_count = 2"), smokeTest, watched(""))
	}
	for name, next := range map[string]func(*acctest.Env){
		"the edit is reverted, and the block with it": func(e *acctest.Env) {
			e.Apply(deployment(variant("a", v1, "instance_count = 2")))
			acctest.Equal(e.T, "updates and alarms", []int{updates(e), len(e.AWS.Alarms())}, []int{0, 0})
		},
		"destroy": func(e *acctest.Env) { e.Destroy() },
		"the endpoint is deleted by hand, and its record with it": func(e *acctest.Env) {
			acctest.Do(e, e.SageMaker().DeleteEndpoint, &sagemaker.DeleteEndpointInput{EndpointName: new("live")})
			e.Destroy()
		},
	} {
		t.Run(name, func(t *testing.T) {
			e := acctest.New(t, acctest.Options{})
			e.ApplyOnly(with(v1))
			_, release := e.Interrupt(with(v2), acctest.Kill, onCandidate("CreateEndpoint"))
			release()
			next(e)
			noCandidate(e)
		})
	}
}

func TestNoCandidateThatCouldBeLostSightOf(t *testing.T) {
	e := acctest.New(t, acctest.Options{})
	e.ApplyOnly(stack{endpoint: testFirst}.hcl())
	allow := e.Sim.Deny("sagemaker:AddTags")
	e.ApplyFails(stack{image: v2, endpoint: testFirst}.hcl()).Says("its candidate could not be recorded", "sagemaker:AddTags")
	acctest.Equal(t, "endpoints that were created", e.Sim.Count("CreateEndpoint"), 1)
	allow()

	allow = e.Sim.Deny("sagemaker:DeleteEndpoint")
	e.ApplyFails(stack{image: v2, endpoint: testFirst}.hcl()).Says("A candidate is still billed", "sagemaker:DeleteEndpoint")
	allow()
	e.Apply(stack{image: v2, endpoint: testFirst}.hcl())
	noCandidate(e)
}
