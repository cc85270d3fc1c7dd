package catalog

import (
	"cmp"
	"context"
	"regexp"
	"strings"
	"time"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/object"
)

// The marks. An object without markRetired, MarkCopy, MarkStandIn or MarkChild
// is never swept. They are written to AWS, so their meaning must never change.
const (
	// MarkCopy is on what is deployed in place of a name that was in use. It holds that name and the revision.
	MarkCopy = object.MarkPrefix + "copy-of"
	// MarkStandIn is on what fills in for a deleted configuration during an update. It holds the workspace, or anyWorkspace.
	MarkStandIn = object.MarkPrefix + "stand-in"
	// MarkChild is on a model or configuration of the deployment that it names.
	MarkChild = object.MarkPrefix + "deployment"
	// MarkVerified is on a copy whose instances have passed the smoke tests of a redeploy, which has no state to say so in.
	MarkVerified = object.MarkPrefix + "verified"
	// MarkLeaving is on a fleet, and lists the objects that it failed to move away from.
	MarkLeaving = object.MarkPrefix + "leaving"

	// markRetired is on what a workspace has let go of, but still serves. It holds the workspace, or anyWorkspace.
	markRetired  = object.MarkPrefix + "retired"
	anyWorkspace = "true"
	// markReplaces is on what took the name of an object in use. It holds since when the name exists, and the workspace.
	markReplaces = object.MarkPrefix + "replaces"
)

// Discarded reports whether the tags are those of an object that no resource owns: it waits to be swept.
func Discarded(tags object.Tags) bool { return tags.Has(markRetired, MarkCopy, MarkStandIn) }

// Discard makes this run treat an object as if it were marked as discarded.
func (c *Catalog) Discard(ref Ref) { c.discarded.store(ref, true) }

func (c *Catalog) isDiscarded(spec *Spec) bool {
	return Discarded(spec.Tags) || c.discarded.has(spec.Ref())
}

// IsSomeoneElses reports whether an object has taken the name of the one that state knows to be created at a time,
// which may be zero. It may be this workspace's own replacement, from a run that was killed before it saved state.
func (c *Catalog) IsSomeoneElses(spec *Spec, known time.Time) bool {
	_, workspace, _ := strings.Cut(spec.Tags[markReplaces], " ")
	return !known.IsZero() && spec.Created.After(known) && workspace != c.Workspace
}

// namedSince returns the earliest time at which a fleet can have been pointed at the object's name.
func (s *Spec) namedSince() time.Time {
	first, _, _ := strings.Cut(s.Tags[markReplaces], " ")
	since, _ := time.Parse(time.RFC3339, first)
	return cmp.Or(since, s.Created)
}

var copyName = regexp.MustCompile(`-tf[0-9a-f]{8}$`)

// IsCopy reports whether an object is named like a copy. Only its mark proves that it is one.
func IsCopy(ref Ref) bool { return copyName.MatchString(ref.Name) }

// CopyName derives the name of a marked copy from its source's.
func CopyName(source, hash string) string {
	return strings.TrimRight(source[:min(len(source), 52)], "-") + "-tf" + hash[:8]
}

// IsCopyOf reports whether an object is named like a copy of another.
func IsCopyOf(ref, source Ref) bool {
	return IsCopy(ref) && ref == Ref{source.Kind, CopyName(source.Name, ref.Name[len(ref.Name)-8:])}
}

// SourceOf returns what a marked copy stands for, or the object's own name.
func (c *Catalog) SourceOf(ctx context.Context, ref Ref) (source, revision string, err error) {
	if !IsCopy(ref) {
		return ref.Name, "", nil
	}
	spec, err := c.Lookup(ctx, ref, ThisRun)
	if spec == nil || !spec.Tags.Has(MarkCopy) {
		return ref.Name, "", err
	}
	source, revision = spec.copied()
	return source, revision, nil
}

// copied reads MarkCopy.
func (s *Spec) copied() (source, revision string) {
	source, revision, _ = strings.Cut(s.Tags[MarkCopy], " ")
	return source, revision
}

// LeavingMark is the value of MarkLeaving: a short hash of each object, as many as fit.
func (c *Catalog) LeavingMark(refs []Ref) string {
	var hashes []string
	for _, ref := range refs[max(0, len(refs)-object.LongestTagValue/(leavingDigits+1)):] {
		hashes = append(hashes, object.Hash(ref.folded(), c.Workspace)[:leavingDigits])
	}
	return strings.Join(hashes, " ")
}

const leavingDigits = 8

// isLeaving reports whether a fleet's marks show that this workspace tried to move it away from an object.
// The first release named no workspace, in either kind of mark.
func (c *Catalog) isLeaving(fleet fleetMarks, ref Ref) bool {
	return c.isMarkedLeaving(fleet, ref) ||
		strings.Contains(fleet.leaving, object.Hash(ref.folded())[:leavingDigits]) ||
		(fleet.holds(ref) && cmp.Or(fleet.rollout.Workspace, c.Workspace) == c.Workspace)
}

func (c *Catalog) isMarkedLeaving(fleet fleetMarks, ref Ref) bool {
	return strings.Contains(fleet.leaving, c.LeavingMark([]Ref{ref}))
}
