// Package endpoint defines sagemaker_endpoint.
package endpoint

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/apierr"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/catalog"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/fleet"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/fleet/endpoint"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/provider/hosting"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/rollout"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/shape"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/tf"
)

// Resource returns the resource type.
func Resource() *tf.Resource {
	return &tf.Resource{
		Name: "endpoint",
		Doc: "An endpoint. An apply succeeds only once it serves its configuration's present content; a rollback fails the apply and " +
			"says why.",
		Aliased:   true,
		Fields:    endpointFields,
		Timeouts:  hosting.FleetTimeouts,
		Identity:  tf.ByName("endpoint"),
		NamedBy:   []string{"name"},
		Private:   hosting.NewPrivate,
		Protected: hosting.IsProtected,
		List:      hosting.ListOf(apierr.Endpoint),
		Rules:     endpointRules,
		Plan:      planEndpoint,
		Create:    createEndpoint,
		Read:      readEndpoint,
		Update:    updateEndpoint,
		Delete:    deleteEndpoint,
	}
}

// endpointFleet returns the endpoint that some arguments ask for.
func endpointFleet(region *tf.Region, fields shape.Fields, name string, v shape.Value) (*endpoint.Endpoint, error) {
	e := &endpoint.Endpoint{Region: hosting.RolloutsIn(region).Region, Name: name, Config: v.Get("endpoint_config_name").Str(),
		Triggers: hosting.HashTriggers(v)}
	return e, fields.Only(updateOptions...).Expand(v, &e.Options)
}

var updateOptions = []string{"deployment_config", "retain_all_variant_properties", "exclude_retained_variant_properties",
	"retain_deployment_config"}

func endpointRecord(m *tf.PrivateState, state shape.Value) (*rollout.Record, error) {
	r, err := hosting.RecordOf(m, state, fleet.Generation{Source: state.Get("endpoint_config_name").Str(),
		Triggers: hosting.HashTriggers(state)})
	if behind := state.Get("left_behind"); err == nil && behind.IsSet() && hosting.PrivateOf(m).Record == nil {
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
	return hosting.MachineFor(op, f, r)
}

func createEndpoint(ctx context.Context, op *tf.Operation) error {
	f, err := endpointFleet(op.Region, op.Fields, op.ChooseName(), op.Planned)
	if err != nil {
		return err
	}
	return hosting.LaunchEndpoint(ctx, op, f)
}

func readEndpoint(ctx context.Context, op *tf.Operation) error {
	m, err := endpointMachine(op)
	if err != nil {
		return err
	}
	seen, err := hosting.RefreshEndpoint(ctx, op, m)
	if err != nil {
		return err
	}
	if seen.Gone {
		return setLeftBehind(op, m.Record.Objects())
	}
	op.SetName(op.State.Get("name").Str())
	op.SetString("endpoint_config_name", m.Record.Serving.Source)
	return errors.Join(setLeftBehind(op, catalog.Without(m.Record.Objects(), seen.Current)), hosting.WarnOfResize(ctx, op, m))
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
	return hosting.UpdateFleet(ctx, op, m, func() error {
		config := catalog.ConfigRef(op.Planned.Get("endpoint_config_name").Str())
		if err := hosting.AwaitRebuilds(ctx, op, catalog.EndpointRef(op.ID()), []catalog.Ref{config}); err != nil {
			return err
		}
		err := m.Update(ctx)
		hosting.SaveEndpoint(op, m)
		op.SetString("endpoint_config_name", m.Record.Serving.Source)
		if err == nil {
			op.SetString("left_behind", "")
			op.Keep(hosting.LiveVariants...) // the plan at apply holds on to the old ones
		}
		return err
	})
}

func deleteEndpoint(ctx context.Context, op *tf.Operation) error {
	m, err := endpointMachine(op)
	if err != nil {
		return err
	}
	return hosting.DeleteEndpoint(ctx, op, m)
}
