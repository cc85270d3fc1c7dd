package endpoint_test

import (
	"testing"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/acctest"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/stacks"
)

func TestRolloutKeepsAnAutoscaledCount(t *testing.T) {
	e := acctest.New(t, acctest.Options{})
	s := stacks.Stack{ModelName: stacks.Fixed, ConfigName: stacks.Fixed}
	e.ApplyOnly(s.HCL())
	intact := stacks.ScaleByHand(e, "main")

	s.Image, s.Variant = stacks.V2, "initial_variant_weight = 0.5"
	e.Apply(s.HCL())
	acctest.Equal(t, "count", stacks.LiveCounts(e), []int{6})
	acctest.Equal(t, "weight", e.Endpoint("live").Variants[0].Weight, 0.5)

	s.Count = 2
	e.ApplyOnly(s.HCL())
	acctest.Equal(t, "edited count", stacks.LiveCounts(e), []int{2})

	e.AWS.Scale("live", "main", 6)
	s.Image, s.Endpoint = stacks.V3, "retain_all_variant_properties = false"
	e.ApplyOnly(s.HCL())
	acctest.Equal(t, "count without retaining", stacks.LiveCounts(e), []int{2})

	s.Count, s.Variant = 4, "initial_variant_weight = 0.7"
	s.Endpoint = "retain_all_variant_properties = true\nexclude_retained_variant_properties { variant_property_type = \"DesiredWeight\" }"
	e.Apply(s.HCL())
	acctest.Equal(t, "retained count", stacks.LiveCounts(e), []int{2})
	stacks.Sent(e, "UpdateEndpoint", `"DesiredWeight"`)
	intact()
	acctest.Equal(t, "deregistrations", e.Sim.Count("DeregisterScalableTarget"), 0)
}

func secondVariant(count string) string {
	return `
production_variants {
  variant_name           = "other"
  model_name             = sagemaker_model.m.name
  instance_type          = "ml.m5.large"
  initial_instance_count = ` + count + "\n}"
}

func TestAutoscaledVariantBesideAnEditedOne(t *testing.T) {
	e := acctest.Quirky(t)
	e.ApplyOnly(stacks.Stack{Config: secondVariant("1")}.HCL())
	stacks.ScaleByHand(e, "other")
	e.Apply(stacks.Stack{Count: 3, Config: secondVariant("1")}.HCL())
	acctest.Equal(t, "counts", stacks.LiveCounts(e), []int{3, 6})

	e.Apply(stacks.Stack{Count: 3}.HCL()).Says("Autoscaling was dropped", `Variant "other"`)
	acctest.Equal(t, "targets", e.AWS.ScalableTargets(), nil)
	e.Holds(1, 1)
}

func TestInstanceTypeChangeKeepsAutoscaling(t *testing.T) {
	acctest.ThroughCLI(t)
	t.Parallel()
	for name, lifecycle := range map[string]string{"plain": "", "create first": stacks.CreateFirst} {
		t.Run(name, func(t *testing.T) {
			e := acctest.New(t, acctest.Options{})
			e.ApplyOnly(stacks.Stack{Lifecycle: lifecycle}.HCL())
			intact := stacks.ScaleByHand(e, "main")
			s := stacks.Stack{Lifecycle: lifecycle, InstanceType: "ml.c5.xlarge", Endpoint: "preserve_autoscaling = false"}
			e.ApplyFails(s.HCL()).Says("must be deregistered as scalable targets", "preserve_autoscaling")
			acctest.Equal(t, "deregistrations", e.Sim.Count("DeregisterScalableTarget"), 0)

			s.Endpoint = ""
			e.ApplyFails(s.With(stacks.Broken).HCL()).Says("Rollout was rolled back")
			intact()
			e.Apply(s.HCL())
			intact()
			acctest.Equal(t, "instance type", e.Endpoint("live").Variants[0].InstanceType, "ml.c5.xlarge")
			acctest.Equal(t, "count", stacks.LiveCounts(e), []int{6})
			e.Holds(1, 1)
		})
	}
}
