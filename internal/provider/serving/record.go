package serving

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/hashicorp/go-cty/cty"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/catalog"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/fleet"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/rollout"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/shape"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/tf"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/upgrade"
)

// recordOf returns a fleet's record as state has it. Where there is none, it starts from what state asks for.
//
// The attributes repeat part of the record, because the delete of a tainted resource is given no private state.
func recordOf(m *tf.PrivateState, state shape.Value, asked fleet.Generation) (*rollout.Record, error) {
	r, err := privateOf(m).ReadRecord(asked.Objects)
	if err != nil {
		return nil, fmt.Errorf("the resource's private state is damaged: %w", err)
	}
	if r == nil || state.Get("revision").IsUnset() { // if hashicorp/aws has last written it, any private state is older still
		r = &rollout.Record{Phase: rollout.Idle, Serving: asked}
	}
	if pending := state.Get("pending_rollout"); pending.IsSet() {
		known := r.Objects()
		r, err = upgrade.Formats{}.Record([]byte(pending.Str()))
		if err != nil {
			return nil, fmt.Errorf("pending_rollout in state is damaged: %w", err)
		}
		r.Remember(known...)
	}
	if created := instant(state.Get("creation_time").Str()); !created.IsZero() {
		r.Created = created
	}
	return r, nil
}

// storedRecord returns the one in private state, or nil. The second plan of a replacement has nothing else of the old fleet.
func storedRecord(p *tf.Plan) *rollout.Record {
	r, _ := privateOf(p.Private).ReadRecord(nil) // recordOf reports damage
	return r
}

// saveRecord puts a machine's record in state.
func saveRecord(op *tf.Operation, m *rollout.Machine) {
	r, own := m.Record, privateOf(op.Private)
	*own = private{Private: upgrade.Private{Record: r.JSON()}, ByHand: own.ByHand, Inherited: own.Inherited}
	setHolder(op, m.Holder)
	op.SetString("revision", r.Serving.Revision)
	op.SetString("pending_rollout", "")
	if !r.Created.IsZero() {
		op.SetString("creation_time", r.Created.UTC().Format(time.RFC3339Nano))
	}
	if r.Phase != rollout.Idle {
		op.SetString("pending_rollout", string(r.JSON()))
	}
}

// These statuses are the provider's own.
const (
	// statusDeleted keeps a fleet that was deleted by hand in state while it has leftovers. Its replacement, or destroy, sweeps them.
	statusDeleted = "Deleted"
	// statusOrphaned is that of a component whose endpoint is gone.
	statusOrphaned = "Orphaned"
)

// deadEnds are the statuses from which a fleet never serves again.
var deadEnds = []string{catalog.Failed, catalog.Deleting, statusDeleted, statusOrphaned}

// isProtected does not hold for a dead end, which serves nobody, and stands in the way of the next apply.
func isProtected(state shape.Value) bool {
	return state.Get("deletion_protection").Bool() && !slices.Contains(deadEnds, state.Get("status").Str())
}

// setLaunched records a fleet that a create has made. If that has failed, the next apply must be free to replace it.
func setLaunched(op *tf.Operation, name string, failure error) {
	op.SetID(name)
	if failure != nil {
		op.Set("deletion_protection", cty.NullVal(cty.Bool))
	}
}

// setReason keeps masked what the apply that met the failure has masked: a refresh is not given that apply's secrets.
func setReason(op *tf.Operation, live *catalog.Live) {
	op.SetString("failure_reason", catalogOf(op.Region).Secrets.HideAgain(live.Reason, op.State.Get("failure_reason").Str()))
}

// setGone records that a refresh has not found the fleet.
func setGone(op *tf.Operation, seen rollout.RefreshResult) {
	op.SetString("status", statusDeleted)
	if !seen.Leftovers {
		op.Gone()
	}
}

// recordPlanned tells what is planned later, such as autoscaling and components, of a fleet's plan.
// The planned brings an endpoint's configuration.
func recordPlanned(p *tf.Plan, refer func(string) catalog.Ref, o catalog.Planned) {
	if name := p.Planned.Get("name"); p.Region != nil && name.IsSet() {
		o.Creates, o.Moves = !p.Updating(), !p.Updating() || p.Planned.Get("revision").IsUnknown()
		catalogOf(p.Region).RecordPlanned(refer(name.Str()), o)
	}
}

// machineFor returns that of an operation. Only a create and an update have a plan to take settings from.
func machineFor(op *tf.Operation, f fleet.Fleet, r *rollout.Record) (*rollout.Machine, error) {
	request := rollout.Request{Holder: holderOf(op), ARN: op.Prior.Get("arn").Str()}
	var err error
	if !op.Planned.IsNull() {
		request.Tags, request.LogLines = op.WantedTags(), op.Planned.Get("failure_log_lines").IntOr(defaultLogLines)
		request.PreserveScaling = op.Fields.Has("preserve_autoscaling") && op.Planned.Get("preserve_autoscaling").BoolOr(true)
		err = expandProof(op.Fields, op.Planned, &request)
	}
	return rolloutsIn(op.Region).Machine(f, request, r), err
}

// forecastFor says what an apply would do.
func forecastFor(ctx context.Context, p *tf.Plan, f fleet.Fleet, r *rollout.Record, edit rollout.Edit) (rollout.Forecast, error) {
	return rolloutsIn(p.Region).Machine(f, rollout.Request{}, r).Plan(ctx, edit)
}

func lastApplyOf(op *tf.Operation) rollout.LastApply {
	return rollout.LastApply{
		HasSmokeTests: op.State.Get("smoke_test").IsSet(), HasRolloutBlock: op.State.Get("rollout").IsSet(),
		ByOthers: op.Importing() || (op.State.Get("revision").IsUnset() && op.State.Get("pending_rollout").IsUnset() && holderOf(op) == ""),
	}
}

func deleteFleet(ctx context.Context, op *tf.Operation, m *rollout.Machine) error {
	how := rollout.Removal{LastApply: lastApplyOf(op), Wanted: op.NameIsWanted()}
	how.WithComponents = op.Fields.Has("force_delete_components") && op.State.Get("force_delete_components").Bool()
	handedOver, err := m.Delete(ctx, how)
	if handedOver {
		op.HandedOver(ctx)
	}
	return err
}

// updateFleet changes the tags, and deploys if the plan has asked for that.
func updateFleet(ctx context.Context, op *tf.Operation, m *rollout.Machine, deploy func() error) error {
	retag := func() error {
		if before, after := op.TagChange(); !maps.Equal(before, after) {
			if err := m.Retag(ctx, before, after); err != nil {
				return err
			}
		}
		return tf.UpdateTags(ctx, op)
	}
	own, steps := privateOf(op.Private), []func() error{retag, deploy}
	needsDeploy := own.NeedsDeploy
	own.NeedsDeploy = false
	op.Commit("deletion_protection") // also if the rollout fails
	switch {
	case !needsDeploy:
		return retag()
	case op.Prior.Get("pending_rollout").IsSet():
		slices.Reverse(steps) // the record may fill the room that new tags need
	}
	for _, step := range steps {
		if err := step(); err != nil {
			return err
		}
	}
	own.ByHand = nil
	return nil
}
