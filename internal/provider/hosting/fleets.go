package hosting

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/hashicorp/go-cty/cty"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/apierr"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/catalog"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/fleet"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/provider/blocks"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/redact"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/rollout"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/shape"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/tf"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/upgrade"
)

// RecordOf returns a fleet's record as state has it. Where there is none, it starts from what state asks for.
//
// The attributes repeat part of the record, because the delete of a tainted resource is given no private state.
func RecordOf(m *tf.PrivateState, state shape.Value, asked fleet.Generation) (*rollout.Record, error) {
	r, err := PrivateOf(m).ReadRecord(asked.Objects)
	if err != nil {
		return nil, fmt.Errorf("the resource's private state is damaged: %w", err)
	}
	if r == nil || state.Get("revision").IsUnset() { // if hashicorp/aws has last written it, any private state is older still
		r = &rollout.Record{Phase: rollout.Idle, Serving: asked}
	}
	if pending := state.Get("pending_rollout"); pending.IsSet() {
		known, history := r.Objects(), r.History
		r, err = upgrade.Formats{}.Record([]byte(pending.Str()))
		if err != nil {
			return nil, fmt.Errorf("pending_rollout in state is damaged: %w", err)
		}
		r.Remember(known...)
		r.History = history
	}
	if created := blocks.Instant(state.Get("creation_time").Str()); !created.IsZero() {
		r.Created = created
	}
	return r, nil
}

// StoredRecord returns the one in private state, or nil. The second plan of a replacement has nothing else of the old fleet.
func StoredRecord(p *tf.Plan) *rollout.Record {
	r, _ := PrivateOf(p.Private).ReadRecord(nil) // RecordOf reports damage
	return r
}

// SaveRecord puts a machine's record in state.
func SaveRecord(op *tf.Operation, m *rollout.Machine) {
	r, own := m.Record, PrivateOf(op.Private)
	*own = Private{Private: upgrade.Private{Record: r.JSON()}, ByHand: own.ByHand, Inherited: own.Inherited, Withheld: own.Withheld}
	SetHolder(op, m.Holder)
	op.SetString("revision", r.Serving.Revision)
	op.SetString("pending_rollout", "")
	if !r.Created.IsZero() {
		op.SetString("creation_time", r.Created.UTC().Format(time.RFC3339Nano))
	}
	if r.Phase != rollout.Idle {
		pending := *r
		pending.History = nil
		op.SetString("pending_rollout", string(pending.JSON()))
	}
	setReleases(op, r)
}

// These statuses are the provider's own.
const (
	// statusDeleted keeps a fleet that was deleted by hand in state while it has leftovers. Its replacement, or destroy, sweeps them.
	statusDeleted = "Deleted"
	// StatusOrphaned is that of a component whose endpoint is gone.
	StatusOrphaned = "Orphaned"
)

// DeadEnds are the statuses from which a fleet never serves again.
var DeadEnds = []string{catalog.Failed, catalog.Deleting, statusDeleted, StatusOrphaned}

// IsProtected does not hold for a dead end, which serves nobody, and stands in the way of the next apply.
func IsProtected(state shape.Value) bool {
	return state.Get("deletion_protection").Bool() && !slices.Contains(DeadEnds, state.Get("status").Str())
}

// SetLaunched records a fleet that a create has made. If that has failed, the next apply must be free to replace it.
func SetLaunched(op *tf.Operation, name string, failure error) {
	op.SetID(name)
	if failure != nil {
		op.Set("deletion_protection", cty.NullVal(cty.Bool))
	}
}

// withheldReason stands in failure_reason for one that cannot be masked.
const withheldReason = "Withheld, since it may quote a secret that this run was not given. Describe it in AWS to read it."

// SetReason keeps masked what the apply that met the failure has masked: a refresh is not given that apply's secrets.
func SetReason(op *tf.Operation, m *rollout.Machine) {
	reason, canMask := m.Reason()
	switch shown := op.State.Get("failure_reason").Str(); {
	case redact.IsMasked(reason, shown):
	case canMask:
		op.SetString("failure_reason", CatalogOf(op.Region).Secrets.Hide(reason))
	default:
		op.SetString("failure_reason", withheldReason)
	}
}

// SetReasonOfOthers is SetReason for an endpoint without a record. Reading its models teaches what to hide.
// The reason of one that is in service is about models that it has not moved to, whose secrets are not known.
func SetReasonOfOthers(ctx context.Context, op *tf.Operation, live *catalog.Live) error {
	objects := CatalogOf(op.Region)
	if live.Reason == "" {
		op.SetString("failure_reason", "")
		return nil
	}
	content, err := objects.Content(ctx, live.Deployed(), catalog.ThisRun)
	if content.HasSecrets() && live.Status == catalog.InService {
		op.SetString("failure_reason", withheldReason)
	} else {
		op.SetString("failure_reason", objects.Secrets.Hide(live.Reason))
	}
	return apierr.IgnoreDenied(err)
}

// SetGone records that a refresh has not found the fleet.
func SetGone(op *tf.Operation, seen rollout.RefreshResult) {
	op.SetString("status", statusDeleted)
	if !seen.Leftovers {
		op.Gone()
	}
}

// RecordPlanned tells what is planned later, such as autoscaling and components, of a fleet's plan.
// For an endpoint, o has the configuration that it is going to run.
func RecordPlanned(p *tf.Plan, refer func(string) catalog.Ref, o catalog.Planned) {
	if name := p.Planned.Get("name"); p.Region != nil && name.IsSet() {
		o.Creates, o.Moves = !p.Updating(), !p.Updating() || p.Planned.Get("revision").IsUnknown()
		CatalogOf(p.Region).RecordPlanned(refer(name.Str()), o)
	}
}

// MachineFor returns that of an operation. Only a create and an update have a plan to take settings from.
func MachineFor(op *tf.Operation, f fleet.Fleet, r *rollout.Record) (*rollout.Machine, error) {
	request := rollout.Request{Holder: HolderOf(op), ARN: op.Prior.Get("arn").Str()}
	var err error
	if !op.Planned.IsNull() {
		request.Tags, request.LogLines = op.WantedTags(), op.Planned.Get("failure_log_lines").IntOr(blocks.DefaultLogLines)
		request.PreserveScaling = op.Fields.Has("preserve_autoscaling") && op.Planned.Get("preserve_autoscaling").BoolOr(true)
		request.KeepReleases = releasesToKeep(op.Fields, op.Planned)
		request.NoAbortAlarm = keepsOwnPolicy(op)
		err = ExpandProof(op.Fields, op.Planned, &request)
	}
	return RolloutsIn(op.Region).Machine(f, request, r), err
}

// keepsOwnPolicy reports whether a deployment_config with no rollout block goes without an abort alarm. AWS goes on showing the alarms
// of the last update, and hashicorp/aws replaces an endpoint to be rid of one. So its own type gets none, nor a policy with no wait.
func keepsOwnPolicy(op *tf.Operation) bool {
	if op.Planned.Get("rollout").IsSet() || !op.Fields.Only("deployment_config")[0].Children().Has("blue_green_update_policy") {
		return false
	}
	policy := op.Planned.Get("deployment_config").Get("blue_green_update_policy")
	routing := policy.Get("traffic_routing_configuration")
	waits := routing.Get("wait_interval_in_seconds").Int() + policy.Get("termination_wait_in_seconds").Int()
	return op.IsAliased || (routing.Get("type").Str() == "ALL_AT_ONCE" && waits == 0)
}

// releasesToKeep takes a number that is not known yet to be 0, so that the apply gets to look.
func releasesToKeep(fields shape.Fields, v shape.Value) int {
	if !fields.Has("keep_releases") || v.Get("keep_releases").IsUnknown() {
		return 0
	}
	return v.Get("keep_releases").IntOr(blocks.DefaultKeepReleases)
}

// ForecastFor says what an apply would do.
func ForecastFor(ctx context.Context, p *tf.Plan, f fleet.Fleet, r *rollout.Record, edit rollout.Edit) (rollout.Forecast, error) {
	request := rollout.Request{KeepReleases: releasesToKeep(p.Fields, p.Planned)}
	request.SmokeTests, _ = ExpandSmokeTests(p.Fields, p.Planned) // validation reports what is wrong with them
	request.Replays, _ = ExpandReplays(p.Fields, p.Planned)
	edit.MayDestroy = p.MayDestroy
	return RolloutsIn(p.Region).Machine(f, request, r).Plan(ctx, edit)
}

// LastApplyOf returns what state says of the last apply.
func LastApplyOf(op *tf.Operation) rollout.LastApply {
	return rollout.LastApply{
		HasTests: blocks.HasTests(op.State), HasRolloutBlock: op.State.Get("rollout").IsSet(),
		HasStages: op.State.Get("rollout").IsSet() || op.State.Get("deployment_config").IsSet(),
		ByOthers:  op.Importing() || (op.State.Get("revision").IsUnset() && op.State.Get("pending_rollout").IsUnset() && HolderOf(op) == ""),
	}
}

// DeleteFleet deletes a fleet, or hands it over to a create under another address.
func DeleteFleet(ctx context.Context, op *tf.Operation, m *rollout.Machine) error {
	how := rollout.Removal{LastApply: LastApplyOf(op), Wanted: op.NameIsWanted()}
	how.WithComponents = op.Fields.Has("force_delete_components") && op.State.Get("force_delete_components").Bool()
	handedOver, err := m.Delete(ctx, how)
	if handedOver {
		op.HandedOver(ctx)
	}
	return err
}

// UpdateFleet changes the tags, and deploys if the plan has asked for that.
func UpdateFleet(ctx context.Context, op *tf.Operation, m *rollout.Machine, deploy func() error) error {
	before, after := op.TagChange()
	retag := func() error {
		if !maps.Equal(before, after) {
			if err := m.Retag(ctx, before, after); err != nil {
				return err
			}
		}
		return tf.UpdateTags(ctx, op)
	}
	own, steps := PrivateOf(op.Private), []func() error{retag, deploy}
	needsDeploy := own.NeedsDeploy
	own.NeedsDeploy = false
	op.Commit("deletion_protection") // also if the rollout fails
	switch {
	case !needsDeploy:
		return retag()
	case op.Prior.Get("pending_rollout").IsSet():
		slices.Reverse(steps) // the record may fill the room that new tags need
	case !maps.Equal(before, after):
		steps = slices.Insert(steps, 0, func() error { return m.Review(ctx) })
	}
	for _, step := range steps {
		if err := step(); err != nil {
			return err
		}
	}
	own.ByHand = nil
	return nil
}
