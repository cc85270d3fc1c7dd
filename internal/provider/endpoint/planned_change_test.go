package endpoint_test

import (
	"testing"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/acctest"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/stacks"
)

func TestPlannedChangeOfAnEndpoint(t *testing.T) {
	t.Parallel()
	const how = "; any new model is tested on 1 candidate, then a 25% canary for 300 s, watched by SageMaker"
	for naming, why := range map[string]string{
		stacks.Prefixed: "endpoint_config_name changes",
		stacks.Fixed:    "configuration app or one of its models is not what the instances were started from",
	} {
		t.Run(naming, func(t *testing.T) {
			e := acctest.New(t, acctest.Options{})
			s := stacks.Stack{ModelName: naming, ConfigName: naming, Count: 4, Endpoint: stacks.Canary}
			e.ApplyOnly(s.HCL())
			e.ApplyOnly(s.With(stacks.V2).HCL()).Says(stacks.Planned("new fleet: " + why + how)).Omits("- variant_name")

			s.Count = 2 // the canary is then half the fleet, which the endpoint's own arguments do not show
			e.Apply(s.With(stacks.V3).HCL()).Says(`by SageMaker" -> (known after apply)`, `Planned change of endpoint "live"`, "a 50% canary")
			acctest.Equal(t, "count in state", e.Attr(stacks.EndpointAddress, "production_variants.0.current_instance_count"), "2")
		})
	}
}
