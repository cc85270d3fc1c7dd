package endpoint

import (
	"slices"

	"github.com/aws/aws-sdk-go-v2/service/sagemaker/types"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/provider/blocks"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/shape"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/tf"
)

func endpointFields() shape.Fields {
	return slices.Concat(tf.NamingFields("endpoint"), shape.Fields{
		tf.NameField("endpoint_config_name",
			"The configuration to serve. A new name, or new content under the same name, is rolled out in place.").Required(),
		shape.Bool("retain_all_variant_properties", "Whether a rollout keeps the live counts and weights of all variants. "+
			"Left out, it keeps just the counts that an autoscaler owns and you have not edited.").Local(),
		shape.Blocks("exclude_retained_variant_properties",
			"With `retain_all_variant_properties`, a property to take from the new configuration after all.",
			shape.Enum[types.VariantPropertyType]("variant_property_type", "The property.").Required(),
		).Items(0, 3).Local(),
		shape.Bool("retain_deployment_config", "Without a `deployment_config`, use the policy of the endpoint's last rollout again.").Local(),
		shape.String("left_behind", "After a failed rollout or a change by hand: earlier models and configurations, as JSON. "+
			"Those that are retired go with the next rollout, or with the endpoint.").Output().Unmapped(),
	}, blocks.RolloutFields(), blocks.LiveFields(), blocks.ProgressFields())
}

func endpointRules(r *shape.Report, config shape.Value) {
	tf.NamingRules(r, config)
	blocks.RolloutRules(r, config)
	if retain := config.Get("retain_deployment_config"); retain.Bool() {
		for _, name := range slices.Concat(blocks.StagingArguments, blocks.WatchingArguments) {
			r.Exclusive(config.Get("rollout").Get(name), retain)
		}
	}
	if exclude, retain := config.Get("exclude_retained_variant_properties"), config.Get("retain_all_variant_properties"); exclude.IsSet() &&
		!retain.IsUnknown() && !retain.Bool() {
		r.Fail(exclude, "needs retain_all_variant_properties = true")
	}
}
