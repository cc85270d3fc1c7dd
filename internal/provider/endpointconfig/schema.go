package endpointconfig

import (
	"slices"

	"github.com/hashicorp/go-cty/cty"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/provider/blocks"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/shape"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/tf"
)

// Fields are the arguments that the object is made from.
func Fields() shape.Fields {
	variant := append(shape.Fields{
		tf.NameField("variant_name", "The variant's name. Without it, variants are numbered: `variant-1`, `variant-2`, and so on.").Filled(),
		tf.NameField("model_name", "The model to serve. Without one, the variant hosts inference components."),
		shape.Int("initial_instance_count", "The instances to start with; one if it is left out.").AtLeast(1).Filled(),
		shape.Float("initial_variant_weight", blocks.WeightDoc).AtLeast(0).Default(cty.NumberIntVal(1)),
	}, blocks.FleetFields()...)
	return slices.Concat(shape.Fields{
		shape.Blocks("production_variants", "A model and what it runs on.", variant...).Required().Items(1, 10).KeyedBy("variant_name"),
		shape.Blocks("shadow_production_variants", "A variant that gets a copy of the traffic; callers never see its replies.", variant...).
			Items(0, 10).KeyedBy("variant_name"),
	}, blocks.InferenceFields(), blocks.AccessFields("The role for variants that host inference components."))
}

func endpointConfigurationRules(r *shape.Report, config shape.Value) {
	tf.NamingRules(r, config)
	blocks.InferenceRules(r, config)
	production, shadow := config.Get("production_variants"), config.Get("shadow_production_variants")
	blocks.VariantRules(r, production, shadow, "initial_instance_count",
		func(shape.Value) bool { return false })
	if name := shadow.Get("variant_name"); name.IsSet() && name.Str() == production.Get("variant_name").Str() {
		r.Fail(name, "is a duplicate: the production variant has the same name")
	}
	for _, v := range append(production.Items(), shadow.Items()...) {
		if v.Get("model_name").IsUnset() && config.Get("execution_role_arn").IsUnset() {
			r.Fail(v.Get("model_name"), "must be set, unless the variant hosts inference components, which needs execution_role_arn")
		}
	}
}
