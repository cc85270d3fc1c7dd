package serving

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/aws/aws-sdk-go-v2/service/sagemaker/types"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/apierr"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/catalog"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/fleet"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/fleet/endpoint"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/rollout"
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
	}, rolloutFields(), liveFields(), progressFields())
}

func endpointResource() *tf.Resource {
	return &tf.Resource{
		Name: "endpoint",
		Doc: "An endpoint. An apply succeeds only once it serves its configuration's present content; a rollback fails the apply and " +
			"says why.",
		Aliased:   true,
		Fields:    endpointFields,
		Timeouts:  fleetTimeouts,
		Identity:  tf.ByName("endpoint"),
		NamedBy:   []string{"name"},
		Private:   newPrivate,
		Protected: isProtected,
		List:      listOf(apierr.Endpoint),
		Rules:     endpointRules,
		Plan:      planEndpoint,
		Create:    createEndpoint,
		Read:      readEndpoint,
		Update:    updateEndpoint,
		Delete:    deleteEndpoint,
	}
}

func endpointRules(r *shape.Report, config shape.Value) {
	tf.NamingRules(r, config)
	rolloutRules(r, config)
	if retain := config.Get("retain_deployment_config"); retain.Bool() {
		for _, name := range slices.Concat(stagingArguments, watchingArguments) {
			r.Exclusive(config.Get("rollout").Get(name), retain)
		}
	}
	if exclude, retain := config.Get("exclude_retained_variant_properties"), config.Get("retain_all_variant_properties"); exclude.IsSet() &&
		!retain.IsUnknown() && !retain.Bool() {
		r.Fail(exclude, "needs retain_all_variant_properties = true")
	}
}

// endpointFleet returns the endpoint that some arguments ask for.
func endpointFleet(region *tf.Region, fields shape.Fields, name string, v shape.Value) (*endpoint.Endpoint, error) {
	e := &endpoint.Endpoint{Region: rolloutsIn(region).Region, Name: name, Config: v.Get("endpoint_config_name").Str(), Triggers: hashTriggers(v)}
	return e, fields.Only(updateOptions...).Expand(v, &e.Options)
}

var updateOptions = []string{"deployment_config", "retain_all_variant_properties", "exclude_retained_variant_properties", "retain_deployment_config"}

func endpointRecord(m *tf.PrivateState, state shape.Value) (*rollout.Record, error) {
	r, err := recordOf(m, state, fleet.Generation{Source: state.Get("endpoint_config_name").Str(), Triggers: hashTriggers(state)})
	if behind := state.Get("left_behind"); err == nil && behind.IsSet() && privateOf(m).Record == nil {
		var objects []catalog.ID
		if err := json.Unmarshal([]byte(behind.Str()), &objects); err != nil {
			return nil, fmt.Errorf("left_behind in state is damaged: %w", err)
		}
		r.Remember(objects...)
	}
	return r, err
}

// endpointMachine is for an endpoint that state knows.
func endpointMachine(op *tf.Operation) (*rollout.Machine, error) {
	r, err := endpointRecord(op.Private, op.Prior)
	if err != nil {
		return nil, err
	}
	f, err := endpointFleet(op.Region, op.Fields, op.ID(), op.Planned)
	if err != nil {
		return nil, err
	}
	return machineFor(op, f, r)
}

func createEndpoint(ctx context.Context, op *tf.Operation) error {
	f, err := endpointFleet(op.Region, op.Fields, op.ChooseName(), op.Planned)
	if err != nil {
		return err
	}
	return launchEndpoint(ctx, op, f)
}

func readEndpoint(ctx context.Context, op *tf.Operation) error {
	m, err := endpointMachine(op)
	if err != nil {
		return err
	}
	seen, err := refreshEndpoint(ctx, op, m)
	if err != nil {
		return err
	}
	if seen.Gone {
		return setLeftBehind(op, m.Record.Objects())
	}
	op.SetName(op.State.Get("name").Str())
	op.SetString("endpoint_config_name", m.Record.Serving.Source)
	return errors.Join(setLeftBehind(op, catalog.Without(m.Record.Objects(), seen.Current)), warnOfResize(ctx, op, m))
}

func setLeftBehind(op *tf.Operation, objects []catalog.ID) error {
	text, err := json.Marshal(objects)
	if len(objects) == 0 {
		text = nil
	}
	op.SetString("left_behind", string(text))
	return err
}

func updateEndpoint(ctx context.Context, op *tf.Operation) error {
	m, err := endpointMachine(op)
	if err != nil {
		return err
	}
	return updateFleet(ctx, op, m, func() error {
		err := m.Update(ctx)
		saveEndpoint(op, m)
		op.SetString("endpoint_config_name", m.Record.Serving.Source)
		if err == nil {
			op.SetString("left_behind", "")
			op.Keep(liveVariants...) // the plan at apply holds on to the old ones
		}
		return err
	})
}

func deleteEndpoint(ctx context.Context, op *tf.Operation) error {
	m, err := endpointMachine(op)
	if err != nil {
		return err
	}
	return deleteEndpointOf(ctx, op, m)
}
