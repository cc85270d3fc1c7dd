package provider

import (
	"context"
	"slices"

	"github.com/aws/aws-sdk-go-v2/service/sagemaker/types"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/hosting"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/shape"
)

func endpointFields() shape.Fields {
	return slices.Concat(namingFields("endpoint"), shape.Fields{
		nameField("endpoint_config_name", "The configuration to serve. A new name, or new content under the same name, is rolled out in place.").Required(),
		shape.Bool("retain_all_variant_properties", "Whether a rollout keeps the live counts and weights of all variants. Left out, it keeps just the counts that an autoscaler owns and you have not edited.").Local(),
		shape.Blocks("exclude_retained_variant_properties", "With `retain_all_variant_properties`, a property to take from the new configuration after all.",
			shape.Enum[types.VariantPropertyType]("variant_property_type", "The property.").Required(),
		).Items(0, 3).Local(),
		shape.Bool("retain_deployment_config", "Without a `deployment_config`, use the policy of the endpoint's last rollout again.").Local(),
		shape.String("left_behind", "After a failed rollout or a change by hand: earlier models and configurations, as JSON. Those that are retired go with the next rollout, or with the endpoint.").Output().Unmapped(),
	}, rolloutFields(), liveFields(), progressFields())
}

func endpointResource() *resource {
	return &resource{
		name:     "endpoint",
		doc:      "An endpoint. An apply succeeds only once it serves its configuration's present content; a rollback fails the apply and says why.",
		aliased:  true,
		fields:   endpointFields,
		timeouts: fleetTimeouts,
		identity: byName("endpoint"),
		rules:    endpointRules,
		plan:     planEndpoint,
		create:   createEndpoint,
		read:     readEndpoint,
		update:   updateEndpoint,
		delete: func(ctx context.Context, op *operation) error {
			return op.removeEndpoint(ctx, endpointTarget(op))
		},
	}
}

func endpointTarget(op *operation) hosting.Target {
	return hosting.Target{Name: op.id(), Gone: op.prior.Get("status").Str() == statusDeleted}
}

func endpointRules(r *shape.Report, config shape.Value) {
	namingRules(r, config)
	rolloutRules(r, config)
	if exclude, retain := config.Get("exclude_retained_variant_properties"), config.Get("retain_all_variant_properties"); exclude.IsSet() && !retain.IsUnknown() && !retain.Bool() {
		r.Fail(exclude, "needs retain_all_variant_properties = true")
	}
}

func planEndpoint(ctx context.Context, p *plan) error {
	defer p.foreseeEndpoint(nil)
	p.planReplacement(ctx)
	config := p.planned.Get("endpoint_config_name")
	if tests := p.planned.Get("smoke_test"); tests.IsSet() && config.IsSet() && p.hosting != nil {
		content, err := p.hosting.Upcoming(ctx, config.Str())
		if err != nil {
			return err
		}
		if err := checkSmokeTests(tests, content); err != nil {
			return err
		}
	}
	if !p.updating() {
		return nil
	}
	deployedTriggers := hashTriggers(p.prior)
	if p.memory.Serving.Config != "" {
		deployedTriggers = p.memory.Serving.Triggers
	}
	if p.changes("endpoint_config_name", "triggers") || hashTriggers(p.planned) != deployedTriggers || p.isUnfinished() {
		p.planRollout()
		return nil
	}
	outdated, err := p.hosting.Outdated(ctx, config.Str(), p.prior.Get("revision").Str())
	if outdated {
		p.planRollout()
	}
	return err
}

func createEndpoint(ctx context.Context, op *operation) error {
	r, err := op.rollout(hosting.Target{Name: op.chooseName()})
	if err != nil {
		return err
	}
	return op.launchEndpoint(ctx, r)
}

func readEndpoint(ctx context.Context, op *operation) error {
	e, err := op.observeEndpoint(ctx, endpointTarget(op))
	if err == nil && e != nil {
		op.setName(op.state.Get("name").Str())
		op.setString("endpoint_config_name", op.memory.Serving.Source)
	}
	return err
}

func updateEndpoint(ctx context.Context, op *operation) error {
	if err := updateTags(ctx, op); err != nil || !op.rollsOut() {
		return err
	}
	r, err := op.rollout(hosting.Target{Name: op.id()})
	if err != nil {
		return err
	}
	if err = op.deployEndpoint(ctx, r); err == nil {
		op.setString("left_behind", "")
	}
	if source := op.memory.Serving.Source; source != "" {
		op.setString("endpoint_config_name", source)
	}
	return err
}
