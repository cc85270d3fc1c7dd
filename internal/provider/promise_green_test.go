package provider_test

import (
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/sagemaker"
	"github.com/aws/aws-sdk-go-v2/service/sagemakerruntime"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/simulator"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/acctest"
)

// Green means that this generation serves and has passed its checks.

// bothKinds runs a test on the three plain resources and on a deployment. with gets an image, and more HCL for the endpoint.
func bothKinds(t *testing.T, test func(e *acctest.Env, with func(image string, more ...string) string)) {
	t.Parallel()
	t.Run("endpoint", func(t *testing.T) {
		test(acctest.New(t, acctest.Options{}), func(image string, more ...string) string {
			return stack{image: image, endpoint: strings.Join(more, "\n")}.hcl()
		})
	})
	t.Run("deployment", func(t *testing.T) {
		test(acctest.Quirky(t), func(image string, more ...string) string {
			return deployment(variant("main", image), strings.Join(more, "\n"))
		})
	})
}

// finishUnwatched interrupts an apply once its update has begun, and lets SageMaker finish that.
func finishUnwatched(e *acctest.Env, hcl, operation string) {
	e.T.Helper()
	_, release := e.Interrupt(hcl, acctest.CtrlC, acctest.On(operation))
	release()
}

func TestEditAfterAnInterruptedComponentUpdateIsServed(t *testing.T) {
	e := acctest.New(t, acctest.Options{})
	with := func(image string) string { return hosted{modelName: fixed, image: image}.hcl() }
	e.ApplyOnly(with(v1))
	e.ApplyOnly(with(v2))
	finishUnwatched(e, with(v3), "UpdateInferenceComponent")
	e.Apply(with(v1))
	componentServes(e, v1, 1)
	e.Destroy()
}

func TestUnwatchedGenerationIsVerifiedAfterAnotherEditFails(t *testing.T) {
	bothKinds(t, func(e *acctest.Env, with func(string, ...string) string) {
		e.ApplyOnly(with(v1, smokeTest))
		finishUnwatched(e, with(unanswering, smokeTest), "UpdateEndpoint")
		e.ApplyFails(with(broken, smokeTest)).Says("Rollout was rolled back")
		e.ApplyFails(with(unanswering, smokeTest)).Says("Smoke test failed", "was rolled back")
		e.Serves("live", v1)
		e.Apply(with(v1, smokeTest))
		e.Holds(1, 1)
	})
}

func TestFailedSmokeTestGoesBackToWhatWasVerified(t *testing.T) {
	bothKinds(t, func(e *acctest.Env, with func(string, ...string) string) {
		e.ApplyOnly(with(v1, smokeTest))
		finishUnwatched(e, with(v2, smokeTest), "UpdateEndpoint")
		e.ApplyFails(with(unanswering, smokeTest)).Says("Smoke test failed", "was rolled back")
		e.Serves("live", v1)
		e.Apply(with(v2, smokeTest))
		e.Serves("live", v2)
		e.Holds(1, 1)
	})
}

func TestComponentFollowsItsEndpoint(t *testing.T) {
	acctest.EitherWay(t, func(e *acctest.Env) {
		hcl := hosted{}.hcl()
		answers := func() {
			e.T.Helper()
			acctest.Do(e, e.Runtime().InvokeEndpoint, &sagemakerruntime.InvokeEndpointInput{
				EndpointName: new("live"), InferenceComponentName: new("llm"), Body: []byte("{}"),
			})
		}
		e.ApplyOnly(hcl)
		e.Apply(hcl, "-replace="+deploymentAddress).Says(componentAddress + " must be replaced")
		answers()

		e.AWS.SetStatus("live", "Failed", "patching failed")
		e.Apply(hcl)
		answers()

		// The endpoint comes back by itself, and the component still says InService.
		e.AWS.SetStatus("live", "Deleting", "")
		e.ApplyOnly(hcl, "-target="+deploymentAddress)
		e.Apply(hcl).Says(`"Orphaned"`)
		answers()
		e.Destroy()
	})
}

func TestSmokeTestAsksEveryVariantThatTakesTraffic(t *testing.T) {
	e := acctest.New(t, acctest.Options{})
	pair := func(image, weight string) string {
		return deployment(variant("a", v1, "weight = 99"), variant("b", image, "weight = "+weight), smokeTest)
	}
	e.ApplyOnly(pair(v1, "1"))
	e.ApplyFails(pair(unanswering, "1")).Says("smoke_test[0] on variant b failed", "was rolled back")
	e.Serves("live", v1, v1)

	e.Apply(pair(unanswering, "0"))
	e.Sim.ResetCalls()
	e.ApplyFails(pair(unanswering, "1")).Says("keeps its weights", "on variant b failed")
	acctest.Equal(t, "writes", e.Writes(), nil)

	e.ApplyOnly(pair(v2, "0"))
	e.Sim.ResetCalls()
	e.Apply(pair(v2, "1"))
	acctest.Equal(t, "smoke tests and updates", []int{e.Sim.Count("InvokeEndpoint"), e.Sim.Count("UpdateEndpoint")}, []int{1, 0})
}

// reportDefaults makes Describe report members that it has left out so far.
func reportDefaults(e *acctest.Env) {
	type members = map[string]any
	defaults := map[string]members{
		"DescribeModel":          {"PrimaryContainer": members{"ContainerHostname": "container-1"}},
		"DescribeEndpointConfig": {"MetricsConfig": members{"MetricPublishFrequencyInSeconds": 30}},
		"DescribeInferenceComponent": {
			"Specification": members{"StartupParameters": members{"ModelDataDownloadTimeoutInSeconds": 900}},
		},
	}
	e.Sim.Intercept(func(c simulator.Call) *simulator.Fault {
		if more, ok := defaults[c.Operation]; ok {
			return &simulator.Fault{Reports: more}
		}
		return nil
	})
}

func TestNewDefaultStartsNoFleet(t *testing.T) {
	t.Parallel()
	for name, with := range map[string]func(image string) string{
		"endpoint":   func(image string) string { return smokedFixed.with(image).hcl() },
		"deployment": func(image string) string { return deployment(variant("a", image)) },
		"component":  func(image string) string { return hosted{modelName: fixed, image: image}.hcl() },
	} {
		t.Run(name, func(t *testing.T) {
			e := acctest.New(t, acctest.Options{})
			e.ApplyOnly(with(v1))
			reportDefaults(e)
			e.PlanIsEmpty(with(v1), "-refresh=false")
			e.Sim.ResetCalls()
			e.ApplyOnly(with(v1))
			acctest.Equal(t, "writes", e.Writes(), nil)
			e.Apply(with(v2))
		})
	}
}

func TestNewDefaultLeavesAWayBack(t *testing.T) {
	bothKinds(t, func(e *acctest.Env, with func(string, ...string) string) {
		e.ApplyOnly(with(v1, smokeTest))
		reportDefaults(e)
		e.ApplyFails(with(unanswering, smokeTest)).Says("was rolled back")
		e.Serves("live", v1)
	})
}

func TestOrdinaryAppliesAreQuiet(t *testing.T) {
	bothKinds(t, func(e *acctest.Env, with func(string, ...string) string) {
		e.ApplyOnly(with(v1, smokeTest)).IsQuiet()
		e.ApplyOnly(with(v2, smokeTest)).IsQuiet()
		acctest.Do(e, e.SageMaker().DeleteModel, &sagemaker.DeleteModelInput{ModelName: &e.AWS.Models()[0]})
		e.Apply(with(v2, smokeTest)).IsQuiet()
		e.Holds(1, 1)
		e.Destroy().IsQuiet()
	})
}
