package custody

import (
	"cmp"
	"context"
	"sync"
	"time"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/apierr"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/catalog"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/object"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/wait"
)

// Gate creates, replaces and deletes the models and configurations of one region, for one run of Terraform.
type Gate struct {
	*catalog.Catalog
	// Workspace stands for the state that the run works on.
	Workspace string
	// HoldsOf reads what a fleet's unfinished rollout holds on to, given the fleet's tags.
	HoldsOf func(context.Context, *catalog.Live, object.Tags) ([]catalog.ID, error)
	Old     OldMarks

	locks    object.SyncMap[catalog.Ref, *wait.Turn]
	known    object.SyncMap[catalog.ID, Mark]     // marks that are known without a tag
	inState  object.SyncMap[catalog.ID, Declared] // what this run has seen in its own state under a fixed name
	children object.SyncMap[catalog.ID, string]   // the deployment, if any, of each object that is named like a child
	movedOff object.SyncMap[catalog.Ref, bool]    // a fleet of this run has left it, and so will not collect it again
	holders  object.SyncMap[string, bool]         // the resource instances that this run has created
	uses     object.SyncMap[catalog.Ref, uses]    // by fleet
	usesMu   sync.Mutex                           // held while an entry of uses is rewritten
	scans    struct{ endpoints, components scan }
}

// OldMarks reads what earlier releases have left in tags.
type OldMarks interface {
	// Mark returns the zero Mark if the tags have none.
	Mark(tags object.Tags, workspace string) Mark
	// IsDeposed reports whether a fleet's tags say that a workspace has failed to move it away from an object.
	IsDeposed(fleet object.Tags, ref catalog.Ref, workspace string) bool
}

// Instance is a resource instance as its state has it. Either field may be zero.
type Instance struct {
	Holder  string
	Created time.Time
}

// MarkIn returns the zero Mark if the tags have none.
func (g *Gate) MarkIn(tags object.Tags) Mark {
	if text, ok := tags[object.OwnerKey]; ok {
		return parseMark(text)
	}
	return g.Old.Mark(tags, g.Workspace)
}

// MarkOf returns the mark of an object that was read with its tags.
func (g *Gate) MarkOf(spec *catalog.Spec) Mark {
	mark, known := g.MarkIn(spec.Tags), cmp.Or(g.known.Get(spec.ID()), g.known.Get(catalog.ID{Ref: spec.Ref()}))
	if known.Role == Retired || mark.Role == "" { // a retirement that could not be written outranks the tag
		return known
	}
	return mark
}

// Know gives an object a mark for this run, should it have none: the role may not tag, or another tool has removed the tag.
func (g *Gate) Know(id catalog.ID, mark Mark) {
	mark.Workspace = g.Workspace
	g.known.LoadOrStore(id, mark)
}

// IsBefore reports whether the instance's own object is older than one with the given creation time.
func (in Instance) IsBefore(created time.Time) bool {
	return !in.Created.IsZero() && created.After(in.Created)
}

// Whose says whose an object is, to a holder that has its name in state. isLater says that it is not the one which state knows.
func (g *Gate) Whose(holder string, mark Mark, isLater bool) Whose {
	switch {
	case mark.Role == "" && isLater:
		return Stranger
	case mark.Role == "":
		return Caller
	case mark.Holder == holder && (!isLater || holder != "" || mark.Workspace == g.Workspace):
		return Caller // if it is later, a run that was killed has made it again
	}
	return g.WhoseName(mark)
}

// WhoseName says whose an object is, to a create that wants its name.
func (g *Gate) WhoseName(mark Mark) Whose {
	if mark.Workspace == g.Workspace && !g.holders.Get(mark.Holder) {
		return Sibling
	}
	return Stranger
}

// Remark writes an object's mark, and no other tag, unless one has to make room.
func (g *Gate) Remark(ctx context.Context, arn string, tags object.Tags, mark Mark) error {
	mark.Workspace = g.Workspace
	return object.Retag(ctx, g.AWS, arn, tags, mark.On(tags))
}

// Declared is a model or configuration that a resource has in state under a fixed name.
type Declared struct {
	catalog.ID
	Holder string `json:"holder,omitempty"`
	// Content is for an object whose mark lacks it: it was imported, or is from before there were marks.
	Content string `json:"content,omitempty"`
}

// ContentHash returns Mark.Content for a Managed object that is made from a spec.
func ContentHash(spec *catalog.Spec) string { return spec.Sendable().FlatFields().Hash() }

// NoteDeclared is told of each one that is refreshed or applied.
func (g *Gate) NoteDeclared(d Declared) { g.inState.Store(d.ID, d) }

// DeclaredAmong returns those of the objects that NoteDeclared was told of.
func (g *Gate) DeclaredAmong(ids []catalog.ID) (found []Declared) {
	for _, id := range ids {
		if d, ok := g.inState.Load(id); ok {
			found = append(found, d)
		}
	}
	return found
}

// Unclaim is for an object that a fleet is about to move off. If create_before_destroy has deposed its instance and the rollout fails,
// a create has to take it back, and Terraform tells a create nothing about deposed instances.
func (g *Gate) Unclaim(ctx context.Context, d Declared) error {
	defer g.lock(d.Ref)()
	g.MayBeAbsent(d.Ref)
	spec, err := g.Lookup(ctx, d.Ref, catalog.Recent)
	if spec == nil || spec.ID() != d.ID {
		return apierr.IgnoreDenied(err)
	}
	mark := g.MarkOf(spec)
	if mark.Role != "" && (mark.Holder != d.Holder || mark.IsDiscarded()) {
		return nil
	}
	mark.Role, mark.Holder, mark.Content = Unclaimed, d.Holder, cmp.Or(mark.Content, d.Content)
	return apierr.IgnoreDenied(g.Remark(ctx, spec.ARN, spec.Tags, mark))
}

// lock keeps this process from collecting an object while it replaces or retires it.
func (g *Gate) lock(ref catalog.Ref) (unlock func()) {
	return g.locks.LoadOrStore(ref.Folded(), new(wait.Turn)).Take()
}
