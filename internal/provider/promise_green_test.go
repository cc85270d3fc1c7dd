package provider_test

import (
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/sagemaker"
	"github.com/aws/aws-sdk-go-v2/service/sagemakerruntime"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/simulator"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/acctest"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/stacks"
)

// Green means that this generation serves and has passed its checks.

// bothKinds runs a test on the three plain resources and on a deployment. with gets an image, and more HCL for the endpoint.
func bothKinds(t *testing.T, test func(e *acctest.Env, with func(image string, more ...string) string)) {
	t.Parallel()
	t.Run("endpoint", func(t *testing.T) {
		test(acctest.New(t, acctest.Options{}), func(image string, more ...string) string {
			return stacks.Stack{Image: image, Endpoint: strings.Join(more, "\n")}.HCL()
		})
	})
	t.Run("deployment", func(t *testing.T) {
		test(acctest.Quirky(t), func(image string, more ...string) string {
			return stacks.Deployment(stacks.Variant("main", image), strings.Join(more, "\n"))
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
	with := func(image string) string { return stacks.Hosted{ModelName: stacks.Fixed, Image: image}.HCL() }
	e.ApplyOnly(with(stacks.V1))
	e.ApplyOnly(with(stacks.V2))
	finishUnwatched(e, with(stacks.V3), "UpdateInferenceComponent")
	e.Apply(with(stacks.V1))
	stacks.ComponentServes(e, stacks.V1, 1)
	e.Destroy()
}

func TestUnwatchedGenerationIsVerifiedAfterAnotherEditFails(t *testing.T) {
	bothKinds(t, func(e *acctest.Env, with func(string, ...string) string) {
		e.ApplyOnly(with(stacks.V1, stacks.TestAfter))
		finishUnwatched(e, with(stacks.Unanswering, stacks.TestAfter), "UpdateEndpoint")
		e.ApplyFails(with(stacks.Broken, stacks.TestAfter)).Says("Rollout was rolled back")
		e.ApplyFails(with(stacks.Unanswering, stacks.TestAfter)).Says("Smoke test failed", "was rolled back")
		e.Serves("live", stacks.V1)
		e.Apply(with(stacks.V1, stacks.TestAfter))
		stacks.HoldsOnlyWhatIsNeeded(e)
	})
}

func TestFailedSmokeTestGoesBackToWhatWasVerified(t *testing.T) {
	bothKinds(t, func(e *acctest.Env, with func(string, ...string) string) {
		e.ApplyOnly(with(stacks.V1, stacks.TestAfter))
		finishUnwatched(e, with(stacks.V2, stacks.TestAfter), "UpdateEndpoint")
		e.ApplyFails(with(stacks.Unanswering, stacks.TestAfter)).Says("Smoke test failed", "was rolled back")
		e.Serves("live", stacks.V1)
		e.Apply(with(stacks.V2, stacks.TestAfter))
		e.Serves("live", stacks.V2)
		e.Holds(1, 1)
	})
}

func TestComponentFollowsItsEndpoint(t *testing.T) {
	acctest.EitherWay(t, func(e *acctest.Env) {
		hcl := stacks.Hosted{}.HCL()
		answers := func() {
			e.T.Helper()
			acctest.Do(e, e.Runtime().InvokeEndpoint, &sagemakerruntime.InvokeEndpointInput{
				EndpointName: new("live"), InferenceComponentName: new("llm"), Body: []byte("{}"),
			})
		}
		e.ApplyOnly(hcl)
		e.Apply(hcl, "-replace="+stacks.DeploymentAddress).Says(stacks.ComponentAddress + " must be replaced")
		answers()

		e.AWS.SetStatus("live", "Failed", "patching failed")
		e.Apply(hcl)
		answers()

		// The endpoint comes back by itself, and the component still says InService.
		e.AWS.SetStatus("live", "Deleting", "")
		e.ApplyOnly(hcl, "-target="+stacks.DeploymentAddress)
		e.Apply(hcl).Says(`"Orphaned"`)
		answers()
		e.Destroy()
	})
}

func TestSmokeTestAsksEveryVariantThatTakesTraffic(t *testing.T) {
	e := acctest.New(t, acctest.Options{})
	pair := func(image, weight string) string {
		return stacks.Deployment(stacks.Variant("a", stacks.V1, "weight = 99"), stacks.Variant("b", image, "weight = "+weight), stacks.TestAfter)
	}
	e.ApplyOnly(pair(stacks.V1, "1"))
	e.ApplyFails(pair(stacks.Unanswering, "1")).Says("smoke_test[0] on variant b failed", "was rolled back")
	e.Serves("live", stacks.V1, stacks.V1)

	e.Apply(pair(stacks.Unanswering, "0"))
	e.Sim.ResetCalls()
	e.ApplyFails(pair(stacks.Unanswering, "1")).Says("keeps its weights", "on variant b failed")
	acctest.Equal(t, "writes", e.Writes(), nil)

	e.ApplyOnly(pair(stacks.V2, "0"))
	e.Sim.ResetCalls()
	e.Apply(pair(stacks.V2, "1"))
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
		"endpoint":   func(image string) string { return stacks.SmokedFixed.With(image).HCL() },
		"deployment": func(image string) string { return stacks.Deployment(stacks.Variant("a", image)) },
		"component":  func(image string) string { return stacks.Hosted{ModelName: stacks.Fixed, Image: image}.HCL() },
	} {
		t.Run(name, func(t *testing.T) {
			e := acctest.New(t, acctest.Options{})
			e.ApplyOnly(with(stacks.V1))
			reportDefaults(e)
			e.PlanIsEmpty(with(stacks.V1), "-refresh=false")
			e.Sim.ResetCalls()
			e.ApplyOnly(with(stacks.V1))
			acctest.Equal(t, "writes", e.Writes(), nil)
			e.Apply(with(stacks.V2))
		})
	}
}

func TestNewDefaultLeavesAWayBack(t *testing.T) {
	bothKinds(t, func(e *acctest.Env, with func(string, ...string) string) {
		e.ApplyOnly(with(stacks.V1, stacks.TestAfter))
		reportDefaults(e)
		e.ApplyFails(with(stacks.Unanswering, stacks.TestAfter)).Says("was rolled back")
		e.Serves("live", stacks.V1)
	})
}

func TestOrdinaryAppliesAreQuiet(t *testing.T) {
	bothKinds(t, func(e *acctest.Env, with func(string, ...string) string) {
		e.ApplyOnly(with(stacks.V1, stacks.TestAfter)).IsQuiet()
		e.ApplyOnly(with(stacks.V2, stacks.TestAfter)).IsQuiet()
		acctest.Do(e, e.SageMaker().DeleteModel, &sagemaker.DeleteModelInput{ModelName: &e.Endpoint("live").Variants[0].Model})
		e.Apply(with(stacks.V2, stacks.TestAfter)).IsQuiet()
		e.Holds(1, 1)
		e.Destroy().IsQuiet()
	})
}
