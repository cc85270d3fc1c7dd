package autoscaling_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/acctest"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/stacks"
)

func TestAutoscalingRefusals(t *testing.T) {
	e := acctest.New(t, acctest.Options{})
	scale := func(cases map[string]string) (hcl string, messages []string) {
		for i, message := range slices.Sorted(maps.Keys(cases)) {
			hcl += fmt.Sprintf("resource \"sagemaker_autoscaling\" \"a%d\" {\n max_capacity = 4\n %s\n }\n", i,
				strings.ReplaceAll(cases[message], ";", "\n"))
			messages = append(messages, message)
		}
		return hcl, messages
	}
	const valid = `inference_component_name = "c"; min_capacity = 1;`
	hcl, messages := scale(map[string]string{
		"endpoint_name or inference_component_name must be set": `min_capacity = 1`,
		"variant_name must be set with endpoint_name":           `endpoint_name = "e"; min_capacity = 1`,
		"min_capacity must not be more than max_capacity":       `inference_component_name = "c"; min_capacity = 5`,
		"target_tracking[0].target_value must be above 0":       valid + `target_tracking { target_value = 0 }`,
		"schedule[0].expression must be like": valid +
			`schedule {; name = "s"; expression = "0 8 * * *"; min_capacity = 1; }`,
		"schedule[0].min_capacity or max_capacity must be set": valid + `schedule {; name = "s"; expression = "rate(1 day)"; }`,
		`schedule[0].end_time must be a time such as`: valid +
			`schedule {; name = "s"; expression = "rate(1 day)"; min_capacity = 1; end_time = "May"; }`,
		"predefined_metric must be a name that starts with SageMaker": valid +
			`target_tracking {; target_value = 1; predefined_metric = "RDSReaderAverageCPUUtilization"; }`,
	})
	e.PlanFails(hcl).Says(messages...)

	// These are known at plan although the endpoint does not exist yet.
	deployments := fmt.Sprintf(`
resource "sagemaker_deployment" "d" {
  for_each           = { plain = "ml.m5.large", burstable = "ml.t2.medium", warm = null, cold = null }
  name               = each.key
  execution_role_arn = %q
  variant {
    image         = %q
    instance_type = each.value
    dynamic "serverless_config" {
      for_each = each.value == null ? [1] : []
      content {
        memory_size_in_mb       = 2048
        max_concurrency         = 10
        provisioned_concurrency = each.key == "warm" ? 2 : null
      }
    }
  }
}
`, acctest.Role, stacks.V1)
	on := func(key string) string {
		return `endpoint_name = sagemaker_deployment.d["` + key + `"].name; variant_name = "AllTraffic";`
	}
	hcl, messages = scale(map[string]string{
		"a real-time variant has no queue":               on("plain") + `min_capacity = 0`,
		"Only provisioned_concurrency can be autoscaled": on("cold") + `min_capacity = 1`,
		"does not scale burstable instances":             on("burstable") + `min_capacity = 1`,
		"has only: AllTraffic":                           strings.Replace(on("plain"), "AllTraffic", "main", 1) + `min_capacity = 1`,
		"follows the same metric as target_tracking[0]":  on("plain") + `min_capacity = 1;` + stacks.TrackDefault + stacks.TrackDefault,
		"It has [SageMakerVariantProvisionedConcurrencyUtilization]": on("warm") +
			`min_capacity = 1; target_tracking {; target_value = 1; predefined_metric = "SageMakerVariantInvocationsPerInstance"; }`,
	})
	e.PlanFails(deployments + hcl).Says(messages...)

	// Here the variant is known only once the endpoint exists: at the first apply, and at the plans after it.
	zero := stacks.Stack{Other: stacks.AutoscalingOf("sagemaker_endpoint.e.name", 0, 4, "")}.HCL()
	hcl, messages = scale(map[string]string{`Inference component "c" does not exist in us-east-1`: valid})
	e.ApplyFails(zero + hcl).Says("Cannot scale to zero").Says(messages...)
	e.PlanFails(zero).Says("Cannot scale to zero")
	e.AWS.SetStatus("live", "OutOfService", "maintenance")
	e.Neighbour().ApplyFails(stacks.AutoscalingOf(`"live"`, 1, 4, "")).Says("Not in service", "is OutOfService", "Reason: maintenance")
	acctest.Equal(t, "targets", e.AWS.ScalableTargets(), nil)
}

func TestAsynchronousVariantOnAMetricThatItLacks(t *testing.T) {
	e := acctest.New(t, acctest.Options{})
	hcl := stacks.AutoscaledAsync("ml.m5.large", 0, `
target_tracking {
  predefined_metric = "SageMakerVariantInvocationsPerInstance"
  target_value      = 50
}
target_tracking {
  target_value = 50
  custom_metric {
    namespace  = "AWS/SageMaker"
    name       = "Invocations"
    statistic  = "Sum"
    dimensions = { EndpointName = "live", VariantName = "main" }
  }
}`)
	e.PlanChanges(hcl, "-json").Omits("target_tracking[0] follows").
		Says("target_tracking[1] follows SageMakerVariantInvocationsPerInstance", "target_tracking[2] follows Invocations")
	e.Apply(hcl)
	stacks.AutoscaledTarget(e, "endpoint/live/variant/main", 0, 4)
}
