package serving

import (
	"fmt"
	"slices"

	"github.com/aws/aws-sdk-go-v2/service/sagemaker"
	"github.com/hashicorp/go-cty/cty"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/catalog"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/shape"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/tf"
)

const weightDoc = "The variant's share of the traffic, relative to the other weights."

func endpointConfigurationFields() shape.Fields {
	variant := append(shape.Fields{
		tf.NameField("variant_name", "The variant's name. Without it, variants are numbered: `variant-1`, `variant-2`, and so on.").Filled(),
		tf.NameField("model_name", "The model to serve. Without one, the variant hosts inference components."),
		shape.Int("initial_instance_count", "The instances to start with; one if it is left out.").AtLeast(1).Filled(),
		shape.Float("initial_variant_weight", weightDoc).AtLeast(0).Default(cty.NumberIntVal(1)),
	}, fleetFields()...)
	return slices.Concat(shape.Fields{
		shape.Blocks("production_variants", "A model and what it runs on.", variant...).Required().Items(1, 10).KeyedBy("variant_name"),
		shape.Blocks("shadow_production_variants", "A variant that gets a copy of the traffic; callers never see its replies.", variant...).
			Items(0, 10).KeyedBy("variant_name"),
	}, inferenceFields(), accessFields("The role for variants that host inference components."))
}

func endpointConfigurationResource() *tf.Resource {
	return immutable{
		ref: catalog.ConfigRef, expand: expandEndpointConfiguration, check: checkConfiguration,
		flatten: func(op *tf.Operation, spec *catalog.Spec) {
			op.State = op.Fields.Flatten(spec.Config, nameVariants(op.State))
		},
	}.into(&tf.Resource{
		Name: "endpoint_configuration",
		Doc: "An endpoint configuration: which models an endpoint serves, and on what. " +
			"An edit makes it anew and reaches the endpoints that use it. " + rebuildDoc,
		Identity: tf.ByName("endpoint-config"),
		Fields: func() shape.Fields {
			return slices.Concat(tf.NamingFields("configuration"), endpointConfigurationFields().Each(shape.Field.Replaces),
				shape.Fields{forceDeleteField(), holderField()})
		},
		Rules: endpointConfigurationRules,
	})
}

func endpointConfigurationRules(r *shape.Report, config shape.Value) {
	tf.NamingRules(r, config)
	inferenceRules(r, config)
	production, shadow := config.Get("production_variants"), config.Get("shadow_production_variants")
	variantRules(r, production, shadow, "initial_instance_count")
	if name := shadow.Get("variant_name"); name.IsSet() && name.Str() == production.Get("variant_name").Str() {
		r.Fail(name, "is a duplicate: the production variant has the same name")
	}
	for _, v := range append(production.Items(), shadow.Items()...) {
		if v.Get("model_name").IsUnset() && config.Get("execution_role_arn").IsUnset() {
			r.Fail(v.Get("model_name"), "must be set, unless the variant hosts inference components, which needs execution_role_arn")
		}
	}
}

func expandEndpointConfiguration(fields shape.Fields, planned shape.Value, name string) (*catalog.Spec, error) {
	in := &sagemaker.CreateEndpointConfigInput{EndpointConfigName: &name}
	err := fields.Expand(nameVariants(planned), in)
	return (&catalog.Spec{Config: in}).Sendable(), err
}

// nameVariants numbers the unnamed variants. Names that stay the same from one
// configuration to the next keep autoscaling and deployment guardrails working.
func nameVariants(config shape.Value) shape.Value {
	blocks := []string{"production_variants", "shadow_production_variants"}
	taken := map[string]bool{}
	for _, block := range blocks {
		for _, v := range config.Get(block).Items() {
			taken[v.Get("variant_name").Str()] = true
		}
	}
	for _, block := range blocks {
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
