package serving

import (
	"context"
	"slices"

	"github.com/aws/aws-sdk-go-v2/service/sagemaker/types"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/hosting"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/shape"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/tf"
)

func endpointFields() shape.Fields {
	return slices.Concat(tf.NamingFields("endpoint"), shape.Fields{
		tf.NameField("endpoint_config_name", "The configuration to serve. A new name, or new content under the same name, is rolled out in place.").Required(),
		shape.Bool("retain_all_variant_properties", "Whether a rollout keeps the live counts and weights of all variants. Left out, it keeps just the counts that an autoscaler owns and you have not edited.").Local(),
		shape.Blocks("exclude_retained_variant_properties", "With `retain_all_variant_properties`, a property to take from the new configuration after all.",
			shape.Enum[types.VariantPropertyType]("variant_property_type", "The property.").Required(),
		).Items(0, 3).Local(),
		shape.Bool("retain_deployment_config", "Without a `deployment_config`, use the policy of the endpoint's last rollout again.").Local(),
		shape.String("left_behind", "After a failed rollout or a change by hand: earlier models and configurations, as JSON. Those that are retired go with the next rollout, or with the endpoint.").Output().Unmapped(),
	}, rolloutFields(), liveFields(), progressFields())
}

func endpointResource() *tf.Resource {
	return &tf.Resource{
		Name:     "endpoint",
		Doc:      "An endpoint. An apply succeeds only once it serves its configuration's present content; a rollback fails the apply and says why.",
		Aliased:  true,
		Fields:   endpointFields,
		Timeouts: fleetTimeouts,
		Identity: tf.ByName("endpoint"),
		NamedBy:  []string{"name"},
		Memory:   newMemory,
		Rules:    endpointRules,
		Plan:     planEndpoint,
		Create:   createEndpoint,
		Read:     readEndpoint,
		Update:   updateEndpoint,
		Delete: func(ctx context.Context, op *tf.Operation) error {
			return removeEndpoint(ctx, op, endpointTarget(op))
		},
	}
}

func endpointTarget(op *tf.Operation) hosting.Target {
	return hosting.Target{Name: op.ID(), Gone: op.Prior.Get("status").Str() == statusDeleted}
}

func endpointRules(r *shape.Report, config shape.Value) {
	tf.NamingRules(r, config)
	rolloutRules(r, config)
	if exclude, retain := config.Get("exclude_retained_variant_properties"), config.Get("retain_all_variant_properties"); exclude.IsSet() && !retain.IsUnknown() && !retain.Bool() {
		r.Fail(exclude, "needs retain_all_variant_properties = true")
	}
}

func planEndpoint(ctx context.Context, p *tf.Plan) error {
	defer foreseeEndpoint(p, nil)
	planReplacement(ctx, p)
	config := p.Planned.Get("endpoint_config_name")
	if tests := p.Planned.Get("smoke_test"); tests.IsSet() && config.IsSet() && p.Region != nil {
		content, err := hostingIn(p.Region).Upcoming(ctx, config.Str())
		if err != nil {
			return err
		}
		if err := checkSmokeTests(tests, content); err != nil {
			return err
		}
	}
	if !p.Updating() {
		return nil
	}
	deployedTriggers := hashTriggers(p.Prior)
	if memoryOf(p.Memory).Serving.Config != "" {
		deployedTriggers = memoryOf(p.Memory).Serving.Triggers
	}
	if p.Changes("endpoint_config_name", "triggers") || hashTriggers(p.Planned) != deployedTriggers || isUnfinished(p) {
		planRollout(p)
		return nil
	}
	outdated, err := hostingIn(p.Region).Outdated(ctx, config.Str(), p.Prior.Get("revision").Str())
	if outdated {
		planRollout(p)
	}
	return err
}

func createEndpoint(ctx context.Context, op *tf.Operation) error {
	r, err := rolloutOf(op, hosting.Target{Name: op.ChooseName()})
	if err != nil {
		return err
	}
	return launchEndpoint(ctx, op, r)
}

func readEndpoint(ctx context.Context, op *tf.Operation) error {
	e, err := observeEndpoint(ctx, op, endpointTarget(op))
	if err == nil && e != nil {
		op.SetName(op.State.Get("name").Str())
		op.SetString("endpoint_config_name", memoryOf(op.Memory).Serving.Source)
	}
	return err
}

func updateEndpoint(ctx context.Context, op *tf.Operation) error {
	if err := tf.UpdateTags(ctx, op); err != nil || !rollsOut(op) {
		return err
	}
	r, err := rolloutOf(op, hosting.Target{Name: op.ID()})
	if err != nil {
		return err
	}
	if err = deployEndpoint(ctx, op, r); err == nil {
		op.SetString("left_behind", "")
	}
	if source := memoryOf(op.Memory).Serving.Source; source != "" {
		op.SetString("endpoint_config_name", source)
	}
	return err
}
