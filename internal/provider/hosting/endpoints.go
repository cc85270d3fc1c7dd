package hosting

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
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/provider/blocks"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/rollout"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/shape"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/tf"
)

// This file holds what an endpoint and a deployment share.

// LiveAttributes are what DescribeEndpoint says right now.
var LiveAttributes = []string{"status", "failure_reason", "production_variants", "shadow_production_variants"}

// EditOf returns what any plan knows beside the goal.
func EditOf(p *tf.Plan) rollout.Edit {
	return rollout.Edit{Status: p.Prior.Get("status").Str(), Unknown: p.MayHaveDrifted(), Checks: blocks.MayHaveTests(p.Planned)}
}

// PlanReplacement replaces an endpoint that is at a dead end, and announces any replacement.
func PlanReplacement(ctx context.Context, p *tf.Plan) {
	p.ReplaceIfStatus(DeadEnds...)
	if len(p.Replacing) > 0 {
		AnnounceReplacement(ctx, p, catalog.EndpointRef(p.Prior.Get("id").Str()))
	}
}

// Undoing words a rollout that leaves a configuration which somebody else has deployed.
func Undoing(r *rollout.Record) []string {
	if !r.Serving.ByHand || r.IsRolledBack() {
		return nil
	}
	return []string{fmt.Sprintf("it undoes a change made by hand, the move to configuration %s", r.Serving.Source)}
}

// HashTriggers stands for the triggers in some arguments, and is "" for none.
func HashTriggers(v shape.Value) string {
	if triggers := v.Get("triggers").StringMap(); len(triggers) > 0 {
		return object.Hash(triggers)
	}
	return ""
}

// SaveEndpoint records how far a machine has got, which it may have done before an error.
func SaveEndpoint(op *tf.Operation, m *rollout.Machine) {
	op.SetString("deployed_config_name", m.Record.Serving.Config)
	if m.Live != nil && m.Live.Endpoint != nil && !m.Live.Created.After(m.Record.Created) {
		SetLive(op, m.Live)
		SetReason(op, m)
	}
	SaveRecord(op, m)
}

// SetLive records a read of an endpoint, but for its failure reason.
func SetLive(op *tf.Operation, live *catalog.Live) {
	op.SetString("arn", live.ARN)
	shown := *live.Endpoint
	shown.ProductionVariants = slices.SortedFunc(slices.Values(shown.ProductionVariants), func(a, b types.ProductionVariantSummary) int {
		return strings.Compare(aws.ToString(a.VariantName), aws.ToString(b.VariantName))
	})
	op.State = op.Fields.Only(LiveAttributes...).Without("failure_reason").Flatten(&shown, op.State)
}

// LaunchEndpoint creates the endpoint, and keeps in state whatever comes to exist.
func LaunchEndpoint(ctx context.Context, op *tf.Operation, f fleet.Fleet) error {
	m, err := MachineFor(op, f, &rollout.Record{})
	if err != nil {
		return err
	}
	inState, err := m.Create(ctx)
	if inState {
		SetLaunched(op, f.Subject().Name, err)
		SaveEndpoint(op, m)
	}
	return err
}

// RefreshEndpoint reads what an endpoint and a deployment share.
func RefreshEndpoint(ctx context.Context, op *tf.Operation, m *rollout.Machine) (rollout.RefreshResult, error) {
	seen, err := m.Refresh(ctx, LastApplyOf(op))
	if err != nil {
		return seen, err
	}
	if seen.Gone {
		SetGone(op, seen)
		return seen, nil
	}
	op.SetTags(seen.Tags)
	if op.Importing() { // afterwards the policy is the user's word: AWS holds only the last one used
		op.SetID(m.Live.Ref.Name)
		op.SetName(op.ID())
		last := struct{ DeploymentConfig *types.DeploymentConfig }{m.Live.Endpoint.LastDeploymentConfig}
		if config := last.DeploymentConfig; config != nil {
			last.DeploymentConfig = guardrail.WithoutOurs(*config)
			if guardrail.HasLimitAlarms(config.AutoRollbackConfiguration) {
				last.DeploymentConfig = nil
			}
		}
		if op.State.Get("deployment_config").IsUnset() { // a move brings the user's
			op.State = op.Fields.Only("deployment_config").Flatten(last, op.State)
		}
	}
	SaveEndpoint(op, m)
	NoteRefreshed(op, m.Live.Ref)
	return seen, nil
}

// DeleteEndpoint is DeleteFleet for an endpoint or a deployment.
func DeleteEndpoint(ctx context.Context, op *tf.Operation, m *rollout.Machine) error {
	m.Record.Remember(catalog.IDs(catalog.ConfigRef(op.State.Get("deployed_config_name").Str()))...)
	return DeleteFleet(ctx, op, m)
}
