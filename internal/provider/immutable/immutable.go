// Package immutable holds the life of a model or an endpoint configuration.
package immutable

import (
	"cmp"
	"context"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/apierr"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/catalog"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/custody"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/notice"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/provider/hosting"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/shape"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/tf"
)

// Type is the life of a model or an endpoint configuration: neither can be
// updated, and neither may be deleted from under a live endpoint.
type Type struct {
	Ref     func(name string) catalog.Ref
	Expand  func(fields shape.Fields, planned shape.Value, name string) (*catalog.Spec, error)
	Flatten func(op *tf.Operation, spec *catalog.Spec)
	// Check says at plan what AWS is known to refuse, of an object that is about to be made.
	Check func(ctx context.Context, p *tf.Plan, sketch *catalog.Spec) error
}

// RebuildDoc describes an edit under a fixed name.
const RebuildDoc = "While its `name` is set and stays the same, the plan shows that as an update, and not as a replacement."

// ForceDeleteField declares force_delete.
func ForceDeleteField() shape.Field {
	return shape.Bool("force_delete", "Delete it even while an endpoint or inference component uses it, instead of keeping it until they "+
		"have moved on. It must be applied before the deletion.").Local()
}

// Into completes a resource type with the operations.
func (m Type) Into(r *tf.Resource) *tf.Resource {
	r.NamedBy, r.Private = []string{"name"}, hosting.NewPrivate
	r.List = hosting.ListOf(m.Ref("").Kind)
	r.Aliased, r.Rebuilds, r.Timeouts = true, true, tf.QuickTimeouts
	r.Plan, r.Create, r.Read, r.Update, r.Delete = m.plan, m.create, m.read, m.update, m.delete
	return r
}

func (m Type) plan(ctx context.Context, p *tf.Plan) error {
	hosting.PrivateOf(p.Private).Replaced = p.Creating()
	if err := m.checkNameIsUnique(p); err != nil {
		return err
	}
	if p.Updating() && p.Region != nil {
		if err := hosting.NoteRebuild(p, m.Ref(p.Prior.Get("id").Str())); err != nil {
			return err
		}
	}
	if !p.Building() {
		return m.warnOfOtherSecrets(ctx, p)
	}
	if err := hosting.AskForWithheld(p); err != nil {
		return err
	}
	name := p.Config.Get("name")
	sketch, err := m.Expand(p.Fields, p.Fields.Fresh(p.Config), name.Str())
	if err != nil {
		return err
	}
	if err := m.Check(ctx, p, sketch); err != nil || p.Region == nil {
		return err
	}
	objects, ref := hosting.CatalogOf(p.Region), m.Ref(name.Str())
	planned := catalog.Planned{Creates: true, Unnamed: name.IsUnset(), Sketch: sketch}
	if sketch.Config != nil && !hosting.KnowsSizes(p.Config, hosting.LiveVariants, "variant_name", "initial_instance_count",
		"initial_variant_weight") {
		planned.Sketch = nil
	}
	if p.Config.IsWhollyKnown() {
		planned.Spec = sketch
	}
	objects.ExpectNew(ref.Kind)
	if !p.Creating() {
		objects.RecordSuccessor(m.Ref(p.Prior.Get("id").Str()), planned)
	}
	if name.IsSet() {
		objects.RecordPlanned(ref, planned)
	} else {
		objects.RecordUnnamed(ref.Kind, planned.Sketch)
	}
	return nil
}

func (m Type) warnOfOtherSecrets(ctx context.Context, p *tf.Plan) error {
	if !p.IsOnline() || !hosting.HasSecrets(p) {
		return nil
	}
	wanted, err := m.Expand(p.Fields, p.Revealed(), p.Prior.Get("id").Str())
	if err == nil {
		hosting.WarnOfOtherSecrets(ctx, p, wanted.Ref(), wanted)
	}
	return err
}

func (m Type) checkNameIsUnique(p *tf.Plan) error {
	name := p.Planned.Get("name")
	if !name.IsSet() || !hosting.IsPlannedTwice(p, m.Ref(name.Str()).Folded().String(), hosting.PrivateOf(p.Private).Created.String()) {
		return nil
	}
	return tf.AttributeErrorf("name", "Two resources have one name", "name is also that of another %s in this configuration, and only one "+
		"can be %q. Choose another name, or use name_prefix.", m.Ref("").Kind, name.Str())
}

func (m Type) create(ctx context.Context, op *tf.Operation) error {
	name := op.ChooseName()
	spec, err := m.Expand(op.Fields, op.Revealed(), name)
	if err != nil {
		return err
	}
	gate := hosting.RolloutsIn(op.Region).Gate
	order := custody.Order{Spec: spec, Tags: op.WantedTags(), Mark: custody.Mark{Role: custody.Managed, Holder: custody.NewHolder()},
		IsUnique: !op.Planned.Get("name").IsSet()}
	spec, done, err := gate.Put(ctx, &order)
	if done {
		op.SetID(name)
		hosting.SetHolder(op, gate.MarkIn(spec.Tags).Holder)
		hosting.PrivateOf(op.Private).Backups = order.Backups
		m.record(op, spec)
		m.noteDeclared(op, spec)
	}
	return err
}

func instanceOf(op *tf.Operation) custody.Instance {
	return custody.Instance{Holder: hosting.HolderOf(op), Created: hosting.PrivateOf(op.Private).Created}
}

func (m Type) read(ctx context.Context, op *tf.Operation) error {
	gate, ref, instance := hosting.RolloutsIn(op.Region).Gate, m.Ref(op.ID()), instanceOf(op)
	spec, err := gate.Refresh(ctx, ref, op.State.Get("arn").Str(), instance.Created)
	if err != nil {
		return err
	}
	if spec == nil {
		op.Gone()
		return nil
	}
	mark := gate.MarkOf(spec)
	// An import has no holder. Nor has state that another provider, or an earlier release, has written since.
	if instance == (custody.Instance{}) || (instance.Holder == "" && mark.Role == custody.Managed && spec.Created.Equal(instance.Created)) {
		instance.Holder = mark.Holder
	}
	switch whose := gate.Whose(instance.Holder, mark, instance.IsBefore(spec.Created)); {
	case mark.CopyOf != "" && op.Importing():
		return custody.CopyError(ref, mark)
	case mark.IsDiscarded() && op.Importing():
		return apierr.Problemf("Cannot import a retired object", "%s was destroyed in Terraform, or made for the duration of a rollout, and "+
			"the provider deletes it once nothing uses it. Declare it without an import, and the provider creates it in its place.", ref)
	case mark.IsDiscarded(), whose == custody.Sibling:
		op.Gone()
		return nil
	case whose == custody.Stranger:
		notice.Warn(ctx, tf.Sentence(string(ref.Kind))+" was replaced",
			"%s is not the one that Terraform created, so it is left alone. To manage it, import it.", ref)
		op.Gone()
		return nil
	}
	// Unless it has been replaced it is as it was written, whatever AWS has filled in since.
	if spec.Created.After(instance.Created) {
		m.record(op, spec)
		hosting.Withhold(ctx, op, ref)
	}
	hosting.SetHolder(op, instance.Holder)
	op.SetTags(spec.Tags)
	m.noteDeclared(op, spec)
	return nil
}

func hasFixedName(op *tf.Operation) bool { return op.State.Get("name_prefix").Str() == "" }

// noteDeclared tells the fleets that are refreshed or applied later in this run that the object is in their own state.
func (m Type) noteDeclared(op *tf.Operation, spec *catalog.Spec) {
	if !hasFixedName(op) {
		return
	}
	gate := hosting.RolloutsIn(op.Region).Gate
	declared := custody.Declared{ID: spec.ID(), Holder: op.State.Get("holder").Str()}
	if written, err := m.Expand(op.Fields, op.State, op.ID()); err == nil && gate.MarkOf(spec).Content == "" {
		declared.Content = custody.ContentHash(written)
	}
	gate.NoteDeclared(declared)
}

func (m Type) update(ctx context.Context, op *tf.Operation) error {
	if !op.Rebuilding() {
		return tf.UpdateTags(ctx, op)
	}
	spec, err := m.Expand(op.Fields, op.Revealed(), op.ID())
	if err != nil {
		return err
	}
	own, instance := hosting.PrivateOf(op.Private), instanceOf(op)
	order := custody.Order{Spec: spec, Tags: op.WantedTags(), Mark: custody.Mark{Role: custody.Managed, Holder: instance.Holder},
		Edits: &instance, Backups: own.Backups}
	order.OldTags, _ = op.TagChange()
	spec, done, err := hosting.RolloutsIn(op.Region).Put(ctx, &order)
	own.Backups = order.Backups
	if done {
		op.Rebuilt()
		own.Withheld = nil
		m.record(op, spec)
		m.noteDeclared(op, spec)
	} else if spec != nil { // the old one has been put back
		own.Created = spec.Created
	}
	return err
}

func (m Type) record(op *tf.Operation, spec *catalog.Spec) {
	hosting.PrivateOf(op.Private).Created = spec.Created
	op.SetString("arn", cmp.Or(spec.ARN, op.State.Get("arn").Str()))
	op.SetName(spec.Ref().Name)
	m.Flatten(op, spec)
}

func (m Type) delete(ctx context.Context, op *tf.Operation) error {
	own := hosting.PrivateOf(op.Private)
	return hosting.RolloutsIn(op.Region).Release(ctx, custody.Disposal{
		Ref: m.Ref(op.ID()), Instance: instanceOf(op), Force: op.State.Get("force_delete").Bool(),
		HasFixedName: hasFixedName(op), Backups: own.Backups, Replaced: own.Replaced || op.Successor == tf.Waiting,
	})
}
