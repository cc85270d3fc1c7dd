package serving

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/hashicorp/go-cty/cty"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/catalog"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/rollout"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/shape"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/tf"
)

// recordOf returns a fleet's record as state has it. Where there is none, it starts from what state asks for.
//
// The attributes repeat part of the record, because the delete of a tainted resource is given no private state.
func recordOf(m *tf.PrivateState, state shape.Value, asked rollout.Generation) (*rollout.Record, error) {
	own, r := memoryOf(m), &rollout.Record{Phase: rollout.Idle, Serving: asked}
	switch {
	case state.Get("revision").IsUnset(): // it was last written by hashicorp/aws, and any memory is older still
	case own.Record != nil:
		r = new(*own.Record)
	case own.Serving != nil:
		r = own.Serving.Record()
	case own.Component != nil:
		r = own.Component.Record(asked.Objects)
	}
	if pending := state.Get("pending_rollout"); pending.IsSet() {
		known := r.Objects()
		var err error
		r, err = rollout.ParseRecord([]byte(pending.Str()))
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

// saveRecord puts a record in state.
func saveRecord(op *tf.Operation, r *rollout.Record) error {
	own := memoryOf(op.Private)
	*own = memory{Record: r, ByHand: own.ByHand, Inherited: own.Inherited}
	op.SetString("revision", r.Serving.Revision)
	op.SetString("pending_rollout", "")
	if !r.Created.IsZero() {
		op.SetString("creation_time", r.Created.UTC().Format(time.RFC3339Nano))
	}
	if r.Phase == rollout.Idle {
		return nil
	}
	text, err := json.Marshal(r)
	op.SetString("pending_rollout", string(text))
	return err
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
func setGone(op *tf.Operation, seen rollout.Sighting) {
	op.SetString("status", statusDeleted)
	if !seen.Leftovers {
		op.Gone()
	}
}

// foresee tells what is planned later, such as autoscaling and components, of a fleet's plan.
// The planned brings an endpoint's configuration.
func foresee(p *tf.Plan, refer func(string) catalog.Ref, o catalog.Planned) {
	if name := p.Planned.Get("name"); p.Region != nil && name.IsSet() {
		o.Creates, o.Moves = !p.Updating(), !p.Updating() || p.Planned.Get("revision").IsUnknown()
		catalogOf(p.Region).RecordPlanned(refer(name.Str()), o)
	}
}

func requestOf(op *tf.Operation, name string) (rollout.Request, error) {
	r := rollout.Request{Name: name, Tags: op.WantedTags(), LogLines: op.Planned.Get("failure_log_lines").IntOr(defaultLogLines)}
	err := expandProof(op.Fields, op.Planned, &r)
	return r, err
}

func refreshFleet(ctx context.Context, op *tf.Operation, m *rollout.Machine) (rollout.Sighting, error) {
	m.HasAlarms = op.State.Get("rollout").IsSet()
	return m.Refresh(ctx, op.State.Get("smoke_test").IsSet())
}

func removeFleet(ctx context.Context, op *tf.Operation, m *rollout.Machine, how rollout.Removal) error {
	how.Wanted, how.Taken = op.Successor != tf.NoSuccessor, op.Successor == tf.Holding
	m.HasAlarms = op.State.Get("rollout").IsSet()
	err := m.Remove(ctx, how)
	if err == nil && m.HandedOver {
		op.HandedOver(ctx)
	}
	return err
}

// updateFleet changes the tags, and deploys if the plan has asked for that.
func updateFleet(ctx context.Context, op *tf.Operation, deploy func() error) error {
	retag := func() error { return tf.UpdateTags(ctx, op) }
	own, steps := memoryOf(op.Private), []func() error{retag, deploy}
	visit := own.Visit
	own.Visit = false
	op.Commit("deletion_protection") // also if the rollout fails
	switch {
	case !visit:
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
