package serving

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sagemaker/types"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/catalog"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/fleet"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/guardrail"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/object"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/rollout"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/shape"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/tf"
)

// This file holds what an endpoint and a deployment share.

var liveAttributes = []string{"status", "failure_reason", "production_variants", "shadow_production_variants"}

func editOf(p *tf.Plan) rollout.Edit {
	return rollout.Edit{Status: p.Prior.Get("status").Str(), Unknown: p.MayHaveDrifted(), Checks: !p.Planned.Get("smoke_test").IsUnset()}
}

// planReplacement replaces an endpoint that is at a dead end, and announces any replacement.
func planReplacement(ctx context.Context, p *tf.Plan) {
	p.ReplaceIfStatus(deadEnds...)
	if len(p.Replacing) > 0 {
		announceReplacement(ctx, p, catalog.EndpointRef(p.Prior.Get("id").Str()))
	}
}

// undoing words a rollout that leaves a configuration which somebody else has deployed.
func undoing(p *tf.Plan, r *rollout.Record) []string {
	if !isByHand(p, handContent) {
		return nil
	}
	return []string{fmt.Sprintf("it undoes a change made by hand, the move to configuration %s", r.Serving.Source)}
}

func hashTriggers(v shape.Value) string {
	if triggers := v.Get("triggers").StringMap(); len(triggers) > 0 {
		return object.Hash(triggers)
	}
	return ""
}

// saveEndpoint records how far a machine has got, which it may have done before an error.
func saveEndpoint(op *tf.Operation, m *rollout.Machine) {
	op.SetString("deployed_config_name", m.Record.Serving.Config)
	if m.Live != nil && m.Live.Endpoint != nil && !m.Live.Created.After(m.Record.Created) {
		setLive(op, m.Live)
	}
	saveRecord(op, m)
}

func setLive(op *tf.Operation, live *catalog.Live) {
	op.SetString("arn", live.ARN)
	shown := *live.Endpoint
	shown.ProductionVariants = slices.SortedFunc(slices.Values(shown.ProductionVariants), func(a, b types.ProductionVariantSummary) int {
		return strings.Compare(aws.ToString(a.VariantName), aws.ToString(b.VariantName))
	})
	op.State = op.Fields.Only(liveAttributes...).Without("failure_reason").Flatten(&shown, op.State)
	setReason(op, live)
}

// launchEndpoint creates the endpoint, and keeps in state whatever comes to exist.
func launchEndpoint(ctx context.Context, op *tf.Operation, f fleet.Fleet) error {
	m, err := machineFor(op, f, &rollout.Record{})
	if err != nil {
		return err
	}
	inState, err := m.Create(ctx)
	if inState {
		setLaunched(op, f.Subject().Name, err)
		saveEndpoint(op, m)
	}
	return err
}

// refreshEndpoint reads what an endpoint and a deployment share.
func refreshEndpoint(ctx context.Context, op *tf.Operation, m *rollout.Machine) (rollout.RefreshResult, error) {
	known := m.Record.Serving.Source
	seen, err := m.Refresh(ctx, lastApplyOf(op))
	if err != nil {
		return seen, err
	}
	if seen.Gone {
		setGone(op, seen)
		return seen, nil
	}
	op.SetTags(seen.Tags)
	if op.Importing() { // afterwards the policy is the user's word: AWS holds only the last one used
		op.SetID(m.Live.Ref.Name)
		op.SetName(op.ID())
		last := struct{ DeploymentConfig *types.DeploymentConfig }{m.Live.Endpoint.LastDeploymentConfig}
		if last.DeploymentConfig != nil && guardrail.IsOurs(last.DeploymentConfig.AutoRollbackConfiguration) {
			last.DeploymentConfig = nil
		}
		if op.State.Get("deployment_config").IsUnset() { // a move brings the user's
			op.State = op.Fields.Only("deployment_config").Flatten(last, op.State)
		}
	}
	saveEndpoint(op, m)
	noteRefreshed(op, m.Live.Ref)
	noteHandChange(op, handContent, known != m.Record.Serving.Source)
	return seen, nil
}

func deleteEndpointOf(ctx context.Context, op *tf.Operation, m *rollout.Machine) error {
	m.Record.Remember(catalog.IDs(catalog.ConfigRef(op.State.Get("deployed_config_name").Str()))...)
	return deleteFleet(ctx, op, m)
}
