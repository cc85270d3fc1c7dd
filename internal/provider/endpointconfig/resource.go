// Package endpointconfig defines sagemaker_endpoint_configuration.
package endpointconfig

import (
	"fmt"
	"slices"

	"github.com/aws/aws-sdk-go-v2/service/sagemaker"
	"github.com/hashicorp/go-cty/cty"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/catalog"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/provider/blocks"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/provider/immutable"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/shape"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/tf"
)

// Resource returns the resource type.
func Resource() *tf.Resource {
	return immutable.Type{
		Ref: catalog.ConfigRef, Expand: expandEndpointConfiguration, Check: checkConfiguration,
		Flatten: func(op *tf.Operation, spec *catalog.Spec) {
			op.State = op.Fields.Flatten(spec.Config, nameVariants(op.State))
		},
	}.Into(&tf.Resource{
		Name: "endpoint_configuration",
		Doc: "An endpoint configuration: which models an endpoint serves, and on what. " +
			"An edit makes it anew and reaches the endpoints that use it. " + immutable.RebuildDoc,
		Identity: tf.ByName("endpoint-config"),
		Fields: func() shape.Fields {
			return slices.Concat(tf.NamingFields("configuration"), Fields().Each(shape.Field.Replaces),
				shape.Fields{immutable.ForceDeleteField(), blocks.HolderField()})
		},
		Rules: endpointConfigurationRules,
	})
}

func expandEndpointConfiguration(fields shape.Fields, planned shape.Value, name string) (*catalog.Spec, error) {
	in := &sagemaker.CreateEndpointConfigInput{EndpointConfigName: &name}
	err := fields.Expand(nameVariants(planned), in)
	return (&catalog.Spec{Config: in}).Sendable(), err
}

// nameVariants numbers the unnamed variants. Names that stay the same from one
// configuration to the next keep autoscaling and deployment guardrails working.
func nameVariants(config shape.Value) shape.Value {
	kinds := []string{"production_variants", "shadow_production_variants"}
	taken := map[string]bool{}
	for _, block := range kinds {
		for _, v := range config.Get(block).Items() {
			taken[v.Get("variant_name").Str()] = true
		}
	}
	for _, block := range kinds {
		config = config.WithEach(block, func(_ int, v shape.Value) shape.Value {
			for n := 1; !v.Get("variant_name").IsSet(); n++ {
				if name := fmt.Sprintf("variant-%d", n); !taken[name] {
					taken[name], v = true, v.With("variant_name", cty.StringVal(name))
				}
			}
			return v
		})
	}
	return config
}
