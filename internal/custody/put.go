package custody

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/apierr"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/catalog"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/notice"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/object"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/wait"
)

// Order asks for a model or configuration to exist.
type Order struct {
	Spec *catalog.Spec
	Tags object.Tags
	// Mark needs no Workspace, and no Content for a Managed object.
	Mark Mark
	// IsUnique says that the name was generated, so that nothing else can have it.
	IsUnique bool
	// IsSame, if set, says whether an object of the caller's under that name will do.
	IsSame func(old *catalog.Spec) bool

	// Edits is the resource instance whose object is to be made anew, if it is no create. Of that object's
	// tags, those that are not among OldTags stay.
	Edits   *Instance
	OldTags object.Tags
	// Backups are those that were made under the name. Put brings them up to date, also with an error.
	Backups []catalog.Ref
}

// Put makes an object exist. It returns what has the name afterwards, if that is the caller's, with its tags. With an error,
// that may be the new object or the old one that was put back: done says which.
func (g *Gate) Put(ctx context.Context, o *Order) (spec *catalog.Spec, done bool, err error) {
	ref := o.Spec.Ref()
	defer g.lock(ref)()
	o.Spec, o.Mark.Workspace = o.Spec.Sendable(), g.Workspace
	if o.Mark.Role == Managed {
		o.Mark.Content = ContentHash(o.Spec)
	}
	if !o.IsUnique {
		spec, err = g.findInTheWay(ctx, o)
	}
	if spec == nil && err == nil {
		spec, err = g.create(ctx, o.Spec, o.Tags, o.Mark, time.Time{})
		if !object.IsTaken(err) {
			return g.noteHolder(o, spec), spec != nil, err
		}
		g.ExpectPresent(ref)
		if spec, _ = g.Lookup(ctx, ref, catalog.Fresh); spec != nil { // the first read was stale
			err = nil
		}
	}
	if err != nil {
		return nil, false, err
	}
	spec, done, err = g.putOver(ctx, o, spec)
	if done {
		g.noteHolder(o, spec)
	}
	return spec, done, err
}

// findInTheWay reads what has an order's name. What a create finds without tags may have been deleted just now, so it looks again.
func (g *Gate) findInTheWay(ctx context.Context, o *Order) (spec *catalog.Spec, err error) {
	errUnsure := errors.New("it may be gone")
	_ = wait.Retry(ctx, wait.SecondLook, func(error) bool { return true }, func() error { // the last read counts
		g.MayBeAbsent(o.Spec.Ref())
		spec, err = g.Lookup(ctx, o.Spec.Ref(), catalog.Fresh)
		if o.Edits == nil && ((spec != nil && len(spec.Tags) == 0) || apierr.Is(err, apierr.Invalid, apierr.NotFound)) {
			return errUnsure
		}
		return nil
	})
	return spec, err
}

// noteHolder keeps a second resource with the same name from taking the object for that of a deposed instance.
func (g *Gate) noteHolder(o *Order, spec *catalog.Spec) *catalog.Spec {
	if spec != nil && o.Mark.Role == Managed && o.Mark.Holder != "" {
		g.holders.Store(o.Mark.Holder, true)
	}
	return spec
}

func (g *Gate) putOver(ctx context.Context, o *Order, old *catalog.Spec) (_ *catalog.Spec, done bool, err error) {
	mark := g.MarkOf(old)
	facts, err := g.factsFor(ctx, o, old, mark)
	if err != nil {
		return nil, false, err
	}
	if o.Edits != nil && facts.Whose == Caller {
		o.Tags = old.Tags.Plain().Without(o.OldTags).With(o.Tags)
	}
	if Judge(Put, facts) == Adopt {
		adopted, err := g.adopt(ctx, o, old, mark)
		if !apierr.Is(err, apierr.Denied) || mark.Role != Retired {
			return adopted, err == nil, err
		}
		facts.SameContent = false // the role may not change its mark, but may make another without one
	}
	var need Need
	if Judge(Put, facts) == Replace {
		need, err = g.allWhoNeed(ctx, old)
		facts.Needed, facts.Runs = need.Any(), g.mayRun(need, old, old.Created)
	}
	switch verdict := Judge(Put, facts); {
	case err != nil:
	case verdict == Refuse:
		err = refusal(o, old, mark, need)
	case verdict == BackUpThenReplace:
		err = g.backUp(ctx, o, old, need)
	case o.Edits != nil: // a run that was killed may have backed it up, for a fleet that has gone since
		g.dropSpareBackup(ctx, o, old)
	}
	if err != nil {
		return nil, false, err
	}
	if facts.Needed && o.Mark.Role != Scratch {
		o.Mark.Since = cmp.Or(mark.Since, old.ID().Created)
	}
	return g.replace(ctx, o, old, mark, facts.Needed)
}

// factsFor leaves out the need, which costs calls and seldom decides.
func (g *Gate) factsFor(ctx context.Context, o *Order, old *catalog.Spec, mark Mark) (f Facts, err error) {
	f = Facts{Exists: true, Role: mark.Role, SameContent: old.Covers(o.Spec) && old.HasSecretsOf(o.Spec)}
	switch {
	case o.Mark.Role != Managed:
		// The provider has made up this name, so what has it, and the same content, has lost its mark or never got it.
		isSameRole := mark.Role == o.Mark.Role && (mark.Role == Scratch || mark.Holder == o.Mark.Holder)
		if isSameRole || (mark.Role == "" && old.Covers(o.Spec)) {
			f.Whose = Caller
		} else if mark.Role == Scratch { // a stand-in
			f.Whose, f.SameContent = g.WhoseName(mark), false
		}
	case o.Edits != nil && mark.Role != Scratch:
		f.Whose = g.Whose(o.Edits.Holder, mark, o.Edits.IsBefore(old.Created))
	case mark.Role == Child || mark.CopyOf != "":
	case len(o.Tags) >= object.MaxTags && !mark.IsDiscarded(): // with no room for a mark, its former holder would delete it
	case mark.Role == "" && f.SameContent:
		f.Whose, err = g.whoseUnmarked(ctx, old)
		return f, err
	default:
		f.Whose = g.WhoseName(mark)
	}
	if o.Mark.Role == Managed { // Describe does not say what AWS has filled in, and a new model may pin another artifact
		f.SameContent = f.SameContent && mark.Content == o.Mark.Content && !old.HasETags()
	}
	if o.IsSame != nil && f.Whose == Caller {
		f.SameContent = o.IsSame(old)
	}
	return f, nil
}

// whoseUnmarked asks the marks that earlier releases have left on the object's users.
func (g *Gate) whoseUnmarked(ctx context.Context, old *catalog.Spec) (Whose, error) {
	need, err := g.allWhoNeed(ctx, old)
	for _, fleet := range slices.Concat(need.Users, need.Rollouts) {
		_, tags, err := g.FindTagged(ctx, fleet, time.Time{})
		if apierr.IgnoreDenied(err) != nil {
			return Stranger, err
		}
		if g.Old.IsDeposed(tags, old.Ref(), g.Workspace) {
			return Sibling, nil
		}
	}
	return Stranger, err
}

func (g *Gate) allWhoNeed(ctx context.Context, spec *catalog.Spec) (Need, error) {
	start := time.Now()
	if _, err := g.scanFor(ctx, g.questionOf(spec), start); err != nil {
		return Need{}, err
	}
	return g.Needs(ctx, spec, start)
}

func refusal(o *Order, old *catalog.Spec, mark Mark, need Need) error {
	switch {
	case o.Mark.Role == Child:
		return apierr.Problemf("A child's name is taken", "%s exists, but does not belong to this deployment, so it was left alone. "+
			"Delete it, or change triggers to give the deployment's models and endpoint configuration other names.", old.Ref())
	case mark.CopyOf != "":
		return CopyError(old.Ref(), mark)
	case mark.Role == Managed && mark.Workspace == o.Mark.Workspace && need.Any():
		return apierr.Problemf("The name is another resource's", "%s already exists, and %s. Another resource of this workspace has "+
			"made it, so it was left alone.\n\nChoose another name. If that resource is a deposed instance of this one, apply with the "+
			"content that it had, and make the edit afterwards.", old.Ref(), need)
	case !mark.IsDiscarded():
		return &object.ExistsError{Subject: old.Ref().Kind, Name: old.Ref().Name}
	}
	how := map[Role]string{Retired: "destroyed in Terraform", Scratch: "made for the duration of a rollout"}[mark.Role]
	return apierr.Problemf("The name is still in use", "%s was %s by another workspace, and is kept because %s. It was left alone.\n\n"+
		"Choose another name, or apply again once it is no longer used. If it is this workspace's own, from before the state or "+
		"the folder moved, delete it by hand: what serves goes on serving.", old.Ref(), how, need)
}

// CopyError says why no resource can have a rollout's copy, or its name.
func CopyError(ref catalog.Ref, mark Mark) error {
	return apierr.Problemf("The name is a copy's", "%s is a copy that a rollout has made of %q, and is deleted when it is no longer needed. "+
		"It was left alone.\n\nImport or refer to %[2]q instead, or choose another name.", ref, mark.CopyOf)
}

// adopt writes the caller's mark. A resource cannot do without that, since it is what keeps the former holder from deleting the object.
func (g *Gate) adopt(ctx context.Context, o *Order, old *catalog.Spec, mark Mark) (*catalog.Spec, error) {
	if o.Mark.Role != Managed {
		g.Know(old.ID(), o.Mark)
		if g.MarkIn(old.Tags).Role != "" {
			return old, nil
		}
		return old, apierr.IgnoreDenied(g.Remark(ctx, old.ARN, old.Tags, o.Mark))
	}
	adopted, own := *old, o.Mark
	if own.Since = mark.Since; o.Edits == nil { // should this run be killed, it is in use and in no state
		own.Role = Unclaimed
	}
	adopted.Tags = own.On(o.Tags)
	if err := object.Retag(ctx, g.AWS, old.ARN, old.Tags.Plain().With(old.Tags.Marks()), adopted.Tags); err != nil {
		return nil, err
	}
	g.known.Delete(old.ID())
	g.dropSpareBackup(ctx, o, old)
	return &adopted, nil
}

// replace puts a new object under an old one's name. One that is needed is put back, should AWS refuse the new one.
func (g *Gate) replace(ctx context.Context, o *Order, old *catalog.Spec, mark Mark, isNeeded bool) (*catalog.Spec, bool, error) {
	var created *catalog.Spec
	err := g.delete(ctx, old.Ref())
	if err == nil {
		created, err = g.create(ctx, o.Spec, o.Tags, o.Mark, old.Created)
	}
	if created != nil || !isNeeded {
		return created, created != nil, err
	}
	// Even a delete that has failed may have taken effect.
	ctx, cancel := object.Detach(ctx)
	defer cancel()
	if mark.Role == "" {
		mark, mark.Content = o.Mark, ""
	}
	mark.Since = o.Mark.Since
	back, failure := g.create(ctx, old.Sendable(), old.Tags.Plain(), mark, time.Time{})
	if object.IsTaken(failure) {
		g.dropSpareBackup(ctx, o, old)
	} else if failure != nil {
		notice.Warn(ctx, "The old "+string(old.Ref().Kind)+" is gone",
			"%s was deleted to make way for its replacement, which failed, and could not be put back. What runs on it goes on serving, but "+
				"may be unable to scale. Fix or revert the edit, and apply again.\n\nReason: %s", old.Ref(), apierr.Explain(failure))
	}
	return back, false, err
}
