package serving

import (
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
}

func forceDeleteField() shape.Field {
	return shape.Bool("force_delete", "Delete it even while an endpoint or inference component uses it, instead of keeping it until they "+
		"have moved on. It must be applied before the deletion.").Local()
}

func (m immutable) into(r *tf.Resource) *tf.Resource {
	r.NamedBy, r.Memory = []string{"name"}, newMemory
	r.Aliased, r.Timeouts = true, tf.QuickTimeouts
	r.Plan, r.Create, r.Read, r.Update, r.Delete = m.plan, m.create, m.read, tf.UpdateTags, m.delete
	return r
}

func (m immutable) plan(ctx context.Context, p *tf.Plan) (err error) {
	memoryOf(p.Memory).Replaced = p.Creating()
	if p.Creating() && p.Region != nil {
		catalogOf(p.Region).ExpectNew(m.ref("").Kind)
	}
	name := p.Config.Get("name")
	if p.Updating() || !name.IsSet() || p.Region == nil {
		return nil
	}
	ref := m.ref(name.Str())
	var spec *catalog.Spec
	if p.Config.IsWhollyKnown() {
		spec, err = m.expand(p.Fields, p.Planned, ref.Name)
		if err != nil {
			return err
		}
	}
	catalogOf(p.Region).Foresee(ref, catalog.Outlook{Creates: true, Spec: spec})
	if name.Str() == p.Prior.Get("name").Str() && (!p.Changes("region") || p.Config.Get("region").IsUnknown()) {
		notice.Warn(ctx, "Replacing an object with a fixed name", "%s keeps its name, so the old one is deleted before any rollout. "+
			"Endpoints go on serving, but if the rollout fails they cannot scale out from the old one or be sent back to it by a smoke test. "+
			"Use name_prefix instead of name, and it stays until they have moved.", ref)
	}
	return nil
}

func (m immutable) create(ctx context.Context, op *tf.Operation) error {
	name := op.ChooseName()
	spec, err := m.expand(op.Fields, op.Planned, name)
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
	objects, ref, created := catalogOf(op.Region), m.ref(op.ID()), memoryOf(op.Memory).Created
	spec, err := objects.Refresh(ctx, ref, created)
	switch {
	case err != nil:
		return err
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

func (m immutable) record(op *tf.Operation, spec *catalog.Spec) {
	memoryOf(op.Memory).Created = spec.Created
	op.SetString("arn", spec.ARN)
	op.SetName(spec.Ref().Name)
	m.flatten(op, spec)
}

func (m immutable) delete(ctx context.Context, op *tf.Operation) error {
	if op.Successor == tf.Holding {
		return nil
	}
	own := memoryOf(op.Memory)
	return catalogOf(op.Region).Retire(ctx, catalog.Retirement{
		Ref: m.ref(op.ID()), Created: own.Created, Force: op.State.Get("force_delete").Bool(),
		Replaced: own.Replaced || op.Successor == tf.Waiting,
	})
}
