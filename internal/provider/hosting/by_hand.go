package hosting

import (
	"context"
	"maps"
	"slices"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/catalog"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/notice"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/rollout"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/tf"
)

// A refresh writes a change by hand over the arguments in state, so a plan cannot tell it from an edit. Private state remembers.

// handChange is stored, so its values must stay as they are.
type handChange string

// The kinds of change by hand.
const (
	HandSize          handChange = "size"
	HandSpecification handChange = "specification"
	HandCopies        handChange = "copies"
)

// IsByHand reports whether a refresh has found a change of a kind that was made outside Terraform.
func IsByHand(p *tf.Plan, change handChange) bool {
	return slices.Contains(PrivateOf(p.Private).ByHand, change)
}

// NoteHandChange is called once a refresh has saved the record. What changes during a rollout may be the rollout's doing.
func NoteHandChange(op *tf.Operation, change handChange, found bool) {
	own := PrivateOf(op.Private)
	atRest := op.Prior.Get("revision").IsSet() && op.Prior.Get("pending_rollout").IsUnset() && op.State.Get("pending_rollout").IsUnset()
	if found && atRest && !slices.Contains(own.ByHand, change) {
		own.ByHand = append(own.ByHand, change)
	}
}

// NoteResize is for a change that shows for as long as it lasts.
func NoteResize(op *tf.Operation, found bool) {
	own := PrivateOf(op.Private)
	own.ByHand = slices.DeleteFunc(own.ByHand, func(change handChange) bool { return change == HandSize })
	NoteHandChange(op, HandSize, found)
}

// WarnOfResize is for a plain endpoint, which has no argument to show the drift in.
func WarnOfResize(ctx context.Context, op *tf.Operation, m *rollout.Machine) error {
	declared := m.Record.Serving.Declared
	if m.Record.Phase != rollout.Idle || m.Live.Status != catalog.InService || op.State.Get("retain_all_variant_properties").Bool() {
		return nil
	}
	live, err := RolloutsIn(op.Region).Scaling.Managed(ctx, m.Live, declared)
	resized := false
	for _, name := range slices.Sorted(maps.Keys(live)) {
		if was, known := declared[name]; err == nil && known && was.MaxConcurrency == 0 && was.Count != live[name].Count {
			resized = true
			notice.Warn(ctx, "Endpoint was resized by hand", "Variant %s of %s runs %d instances, its configuration asks for %d, and no "+
				"autoscaler was found. The next rollout goes back to %[4]d. To keep the size, put it in the configuration, or set "+
				"retain_all_variant_properties = true.", name, m.Live.Ref, live[name].Count, was.Count)
		}
	}
	NoteResize(op, resized)
	return err
}
