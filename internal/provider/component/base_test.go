package component_test

import (
	"strings"
	"testing"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/simulator"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/acctest"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/stacks"
)

// adapted is a base and an adapter, whose own test passes only on the images v1 and v2.
func adapted(image, adapter string) string {
	hcl := stacks.Inline(image, adapter, stacks.SmokeWith(""))
	last := strings.LastIndex(hcl, "attempts")
	return hcl[:last] + "response_pattern = \"app:v[12]\"\n" + hcl[last:]
}

func TestRolloutOfABaseTestsItsAdapters(t *testing.T) {
	acctest.ThroughCLI(t)
	acctest.EitherWay(t, func(e *acctest.Env) {
		e.ApplyOnly(adapted(stacks.V1, "a"))
		e.ApplyFails(adapted("registry.example/app:unadaptable", "a")).
			Says("Adapters move with their base", `inference component "adapter"`, "failed on a candidate", `On adapter "adapter"`)
		acctest.Equal(e.T, "updates", stacks.Updates(e), 0)

		e.ApplyFails(adapted(stacks.V3, "a")).Says("its base has a rollout", "on the new copies of its base")
		e.ApplyFails(adapted(stacks.V3, "a")).Says("on the new copies of its base")
		e.Apply(adapted(stacks.V2, "a"))
		stacks.ComponentServes(e, stacks.V2, 1)
		stacks.NoCandidate(e)
	})
}

func TestAdaptersOfAKilledCandidateGo(t *testing.T) {
	stacks.NeedsPromptState(t)
	e := acctest.New(t, acctest.Options{})
	e.ApplyOnly(adapted(stacks.V1, "a"))
	_, release := e.Interrupt(adapted(stacks.V2, "a"), acctest.Kill, func(c simulator.Call) bool {
		return c.Operation == "CreateInferenceComponent" && strings.HasPrefix(c.Name, "adapter-")
	})
	release()
	e.Destroy()
}

func TestAdapterIsTestedWhileItsBaseIsAtZero(t *testing.T) {
	acctest.EitherWay(t, func(e *acctest.Env) {
		atZero := strings.NewReplacer("copy_count = 1", "copy_count = 0")
		with := func(image, adapter string) string { return atZero.Replace(adapted(image, adapter)) }
		e.ApplyOnly(adapted(stacks.V1, "a"))
		e.ApplyOnly(with(stacks.V1, "a"))
		e.ApplyFails(with(stacks.V1, "unanswering")).Says("failed on a candidate")
		e.Apply(with(stacks.V1, "b")).IsQuiet()
		adapter, _ := e.AWS.Component("adapter")
		acctest.Equal(e.T, "artifact", adapter.ModelDataURL, "s3://b/b.tar.gz")

		e.ApplyFails(with(stacks.V3, "b")).Says("does not match response_pattern", "the base keeps those")
		e.Apply(with(stacks.V2, "b"))
		stacks.ComponentServes(e, stacks.V2, 0)
		stacks.NoCandidate(e)
	})
}

func TestNewAdapterIsTestedWhileItsBaseIsAtZero(t *testing.T) {
	e := acctest.New(t, acctest.Options{})
	with := func(adapter string) string {
		return strings.Replace(adapted(stacks.V1, adapter), "copy_count = 1", "copy_count = 0", 1)
	}
	e.ApplyFails(with("unanswering")).Says("failed on a candidate")
	e.Apply(with("a")).Omits("Smoke test was not run")
	stacks.NoCandidate(e)
}

func TestAdapterThatNamesItsBaseByHandIsNeverPassedOver(t *testing.T) {
	e := acctest.New(t, acctest.Options{})
	e.ApplyOnly(adapted(stacks.V1, "a"))
	hcl := strings.Replace(adapted(stacks.V3, "a"), "sagemaker_inference_component.llm.name", `"llm"`, 1)
	adapterFirst := strings.Replace(hcl, "runtime_config", "depends_on = [sagemaker_inference_component.adapter]\nruntime_config", 1)
	e.PlanFails(adapterFirst).Says("An adapter would go untested")
	e.ApplyFails(hcl) // whichever Terraform takes first
}
