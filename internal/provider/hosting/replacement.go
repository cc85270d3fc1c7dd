package hosting

import (
	"context"
	"slices"
	"sync"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/apierr"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/catalog"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/notice"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/tf"
)

// Terraform takes the values of a replacement from the plan of its creation, which at apply cannot be told from any other.
// So planned_change is unknown in a replacement, and a warning says what happens. It has to come from the first plan:
// Terraform drops those of the second.

// refreshed has the fleets that this run has found in state. The plan of a tainted one is given nothing of its state.
type refreshed struct{ all, protected sync.Map }

// NoteRefreshed tells the plan of a tainted fleet that state has it.
func NoteRefreshed(op *tf.Operation, ref catalog.Ref) {
	refreshedIn(op.Region).all.Store(ref, true)
	if IsProtected(op.State) {
		refreshedIn(op.Region).protected.Store(ref, true)
	}
}

func refreshedIn(region *tf.Region) *refreshed {
	return tf.Shared(region, func() *refreshed { return new(refreshed) })
}

// AnnounceReplacement is for one that an edit or a status forces.
func AnnounceReplacement(ctx context.Context, p *tf.Plan, subject catalog.Ref) {
	why := Changing(slices.DeleteFunc(slices.Clone(p.Replacing), func(name string) bool { return name == "status" }), "")
	switch status := p.Prior.Get("status").Str(); {
	case slices.Contains(DeadEnds, status):
		c := Change{Kind: Replace, Why: append(why, "it is "+status+", and never serves again")}
		notice.Warn(ctx, "Planned change of "+subject.String(), "%s.", c)
	case len(why) == 0:
		warnOfGap(ctx, subject, "its endpoint or its base is replaced")
	default:
		warnOfGap(ctx, subject, why...)
	}
}

func warnOfGap(ctx context.Context, subject catalog.Ref, why ...string) {
	summary := "Planned change of " + subject.String()
	if subject.Kind == apierr.Endpoint {
		summary = "Replacing an endpoint is not a rollout"
	}
	notice.Warn(ctx, summary, "%s; unless it has create_before_destroy, %s is deleted first, and nothing serves until the new one does.",
		Change{Kind: Replace, Why: why}, subject)
}

// AnnounceCreation also meets the replacement of a tainted fleet. how is what it runs on, and known says that this is certain.
func AnnounceCreation(ctx context.Context, p *tf.Plan, refer func(string) catalog.Ref, known bool, how ...string) {
	if !p.Creating() {
		return
	}
	subject, replaces := refer(plannedName(p)), StoredRecord(p) != nil
	if !replaces && p.Region != nil {
		if _, replaces = refreshedIn(p.Region).all.Load(subject); replaces {
			warnOfGap(ctx, subject, "it is tainted, or has another address with no moved block")
		}
		if _, protected := refreshedIn(p.Region).protected.Load(subject); protected {
			p.Private.Protected = subject.Name
		}
	}
	replays, knowsReplays := replayWords(ctx, p)
	if replays != "" {
		how = append(how, "tested with "+replays)
	}
	Announce(ctx, p, subject, Change{Kind: newFleet, Why: []string{"it is created"}, How: how, Open: replaces || !known || !knowsReplays})
}

// plannedName stands for a fleet in a message, also before it has a name.
func plannedName(p *tf.Plan) string {
	if name := p.Planned.Get("name"); name.IsSet() || !p.Fields.Has("name_prefix") {
		return name.Str()
	}
	return p.Planned.Get("name_prefix").Str() + "..."
}
