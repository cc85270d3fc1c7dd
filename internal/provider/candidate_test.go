package provider_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/acctest"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/stacks"
)

func TestBadModelAnswersNoCustomer(t *testing.T) {
	acctest.ThroughCLI(t)
	t.Parallel()
	for name, c := range map[string]struct {
		fleet string
		with  func(image string) string
	}{
		"deployment": {"live", func(image string) string { return stacks.Deployment(stacks.Variant("a", image), stacks.SmokeTest) }},
		"endpoint":   {"live", func(image string) string { return stacks.Stack{Image: image, Endpoint: stacks.SmokeTest}.HCL() }},
		"fixed names": {"live", func(image string) string {
			return stacks.Stack{Image: image, ModelName: stacks.Fixed, ConfigName: stacks.Fixed, Lifecycle: stacks.CreateFirst,
				Endpoint: stacks.SmokeTest}.HCL()
		}},
		"component": {"llm", func(image string) string { return stacks.Hosted{Image: image, Component: stacks.SmokeTest}.HCL() }},
	} {
		t.Run(name, func(t *testing.T) {
			e := acctest.Quirky(t)
			e.ApplyOnly(c.with(stacks.V1)).IsQuiet()
			acctest.Equal(t, "a create has a candidate", slices.ContainsFunc(e.Sim.Calls(), stacks.IsCandidate), false)

			e.ApplyFails(c.with(stacks.Broken)).Says("Candidate failed to start", "is unchanged", "ModuleNotFoundError", "-tfcandidate-")
			e.ApplyFails(c.with(stacks.Unanswering)).Says("Smoke test failed", "answered no customer", "no predict function")
			acctest.Equal(t, "updates", stacks.Updates(e), 0)
			stacks.NoCandidate(e)

			e.Apply(c.with(stacks.V2))
			acctest.Equal(t, "shares", e.AWS.Shares(c.fleet), map[string]float64{stacks.V1: 100, stacks.V2: 100})
			stacks.NoCandidate(e)
			e.Destroy()
		})
	}
}

func TestNoRoomForACandidateChangesNothing(t *testing.T) {
	acctest.EitherWay(t, func(e *acctest.Env) {
		with := func(image, memory string) string {
			return strings.Replace(stacks.Hosted{Image: image, Component: stacks.TestFirst}.HCL(), "1024", memory, 1) + "\n" +
				strings.NewReplacer(`"d"`, `"plain"`, `"live"`, `"plain"`).Replace(stacks.Deployment(stacks.Variant("a", image), stacks.TestFirst))
		}
		e.ApplyOnly(with(stacks.V1, "1024"))
		e.AWS.SetQuota("ml.m5.large", 1)
		out := e.ApplyFails(with(stacks.V2, "9000000")).Says("ml.m5.large for endpoint usage", "not enough hardware")
		acctest.Equal(e.T, "advice", out.Count("needs quota or room beside it"), 2)
		acctest.Equal(e.T, "updates", stacks.Updates(e), 0)
		stacks.NoCandidate(e)

		// The candidate has gone by the time that the new fleet needs its quota.
		e.AWS.SetQuota("ml.m5.large", 2)
		e.Apply(with(stacks.V2, "1024"))
		e.Serves("plain", stacks.V2)
	})
}
