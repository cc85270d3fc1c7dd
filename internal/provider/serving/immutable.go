package serving

import (
	"cmp"
	"context"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/apierr"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/catalog"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/notice"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/shape"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/tf"
)

// immutable is the life of a model or an endpoint configuration: neither can be
// updated, and neither may be deleted from under a live endpoint.
type immutable struct {
	ref     func(name string) catalog.Ref
	expand  func(fields shape.Fields, planned shape.Value, name string) (*catalog.Spec, error)
	flatten func(op *tf.Operation, spec *catalog.Spec)
	// foretell says at plan what AWS is known to refuse, of an object that is about to be made.
	foretell func(ctx context.Context, p *tf.Plan, sketch *catalog.Spec) error
}

const rebuildDoc = "While its `name` is set and stays the same, the plan shows that as an update, and not as a replacement."

func forceDeleteField() shape.Field {
	return shape.Bool("force_delete", "Delete it even while an endpoint or inference component uses it, instead of keeping it until they "+
		"have moved on. It must be applied before the deletion.").Local()
}

func (m immutable) into(r *tf.Resource) *tf.Resource {
	r.NamedBy, r.Private = []string{"name"}, newMemory
	r.List = listOf(m.ref("").Kind)
	r.Aliased, r.Rebuilds, r.Timeouts = true, true, tf.QuickTimeouts
	r.Plan, r.Create, r.Read, r.Update, r.Delete = m.plan, m.create, m.read, m.update, m.delete
	return r
}

func (m immutable) plan(ctx context.Context, p *tf.Plan) error {
	memoryOf(p.Private).Replaced = p.Creating()
	if !p.Building() {
		return nil
	}
	name := p.Config.Get("name")
	sketch, err := m.expand(p.Fields, p.Fields.Fresh(p.Config), name.Str())
	if err != nil {
		return err
	}
	if err := m.foretell(ctx, p, sketch); err != nil || p.Region == nil {
		return err
	}
	objects, ref := catalogOf(p.Region), m.ref(name.Str())
	planned := catalog.Planned{Creates: true, Unnamed: name.IsUnset(), Sketch: sketch}
	if sketch.Config != nil && !knowsSizes(p.Config, liveVariants, "variant_name", "initial_instance_count", "initial_variant_weight") {
		planned.Sketch = nil
	}
	if p.Config.IsWhollyKnown() {
		planned.Spec = sketch
	}
	objects.ExpectNew(ref.Kind)
	if !p.Creating() {
		objects.RecordSuccessor(m.ref(p.Prior.Get("id").Str()), planned)
	}
	if name.IsSet() {
		objects.RecordPlanned(ref, planned)
	} else if sketch.Config != nil {
		objects.RecordUnnamed(planned.Sketch)
	}
	return nil
}

func (m immutable) create(ctx context.Context, op *tf.Operation) error {
	name := op.ChooseName()
	spec, err := m.expand(op.Fields, op.Revealed(), name)
	if err != nil {
		return err
	}
	create := catalogOf(op.Region).Create
	if !op.Planned.Get("name").IsSet() {
		create = catalogOf(op.Region).CreateUnique
	}
	spec, err = create(ctx, spec, op.WantedTags())
	if spec != nil {
		op.SetID(name)
		m.record(op, spec)
	}
	return err
}

func (m immutable) read(ctx context.Context, op *tf.Operation) error {
	objects, ref, created := catalogOf(op.Region), m.ref(op.ID()), memoryOf(op.Private).Created
	spec, err := objects.Refresh(ctx, ref, created)
	switch {
	case err != nil:
		return err
	case spec != nil && spec.Tags.Has(catalog.MarkCopy) && op.Importing():
		return catalog.CopyError(spec)
	case spec != nil && catalog.Discarded(spec.Tags) && op.Importing():
		return apierr.Problemf("Cannot import a retired object", "%s is marked to be deleted once nothing uses it. "+
			"Declare it without an import, and the provider creates it in its place.", ref)
	case spec == nil, catalog.Discarded(spec.Tags):
		op.Gone()
		return nil
	case objects.IsSomeoneElses(spec, created):
		notice.Warn(ctx, tf.Sentence(string(ref.Kind))+" was replaced",
			"%s is not the one that Terraform created, so it is left alone. To manage it, import it.", ref)
		op.Gone()
		return nil
	}
	// Unless it has been replaced it is as it was written, whatever AWS has filled in since.
	if spec.Created.After(created) {
		m.record(op, spec)
	}
	op.SetTags(spec.Tags)
	return nil
}

func (m immutable) update(ctx context.Context, op *tf.Operation) error {
	if !op.Rebuilding() {
		return tf.UpdateTags(ctx, op)
	}
	spec, err := m.expand(op.Fields, op.Revealed(), op.ID())
	if err != nil {
		return err
	}
	own := memoryOf(op.Private)
	managed, _ := op.TagChange()
	request := catalog.Rebuild{Spec: spec, Tags: op.WantedTags(), Managed: managed, Created: own.Created, Keepsakes: own.Keepsakes}
	spec, err = catalogOf(op.Region).Rebuild(ctx, &request)
	own.Created, own.Keepsakes = request.Created, request.Keepsakes
	if spec != nil {
		op.Rebuilt()
		m.record(op, spec)
	}
	return err
}

func (m immutable) record(op *tf.Operation, spec *catalog.Spec) {
	memoryOf(op.Private).Created = spec.Created
	op.SetString("arn", cmp.Or(spec.ARN, op.State.Get("arn").Str()))
	op.SetName(spec.Ref().Name)
	m.flatten(op, spec)
}

func (m immutable) delete(ctx context.Context, op *tf.Operation) error {
	if op.Successor == tf.Holding {
		return nil
	}
	own := memoryOf(op.Private)
	return catalogOf(op.Region).Retire(ctx, catalog.Retirement{
		Ref: m.ref(op.ID()), Created: own.Created, Force: op.State.Get("force_delete").Bool(),
		Keepsakes: own.Keepsakes, Replaced: own.Replaced || op.Successor == tf.Waiting,
	})
}
