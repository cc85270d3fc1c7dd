package serving

import (
	"context"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/apierr"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/hosting"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/notice"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/shape"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/tf"
)

// immutable is the life of a model or an endpoint configuration: neither can be
// updated, and neither may be deleted from under a live endpoint.
type immutable struct {
	ref     func(name string) hosting.Ref
	expand  func(fields shape.Fields, planned shape.Value, name string) (*hosting.Spec, error)
	flatten func(op *tf.Operation, spec *hosting.Spec)
}

func forceDeleteField() shape.Field {
	return shape.Bool("force_delete", "Delete it even while an endpoint or inference component uses it, instead of keeping it until they have moved on. It must be applied before the deletion.").Local()
}

func (m immutable) into(r *tf.Resource) *tf.Resource {
	r.NamedBy, r.Memory = []string{"name"}, newMemory
	r.Aliased, r.Timeouts = true, tf.QuickTimeouts
	r.Plan, r.Create, r.Read, r.Update, r.Delete = m.plan, m.create, m.read, tf.UpdateTags, m.delete
	return r
}

func (m immutable) plan(ctx context.Context, p *tf.Plan) (err error) {
	name := p.Config.Get("name")
	if p.Updating() || !name.IsSet() || p.Region == nil {
		return nil
	}
	ref := m.ref(name.Str())
	var spec *hosting.Spec
	if p.Config.IsWhollyKnown() {
		if spec, err = m.expand(p.Fields, p.Planned, ref.Name); err != nil {
			return err
		}
	}
	hostingIn(p.Region).Expect(ref, spec)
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
	if spec, err = hostingIn(op.Region).Create(ctx, spec, op.WantedTags()); spec != nil {
		op.SetID(name)
		m.record(op, spec)
	}
	return err
}

func (m immutable) read(ctx context.Context, op *tf.Operation) error {
	ref := m.ref(op.ID())
	spec, tags, err := hostingIn(op.Region).Refresh(ctx, ref, memoryOf(op.Memory).Created)
	switch {
	case err != nil:
		return err
	case hosting.Discarded(tags) && op.Importing():
		return apierr.Problemf("Cannot import a retired object", "%s is marked to be deleted once nothing uses it. "+
			"Declare it without an import, and the provider creates it in its place.", ref)
	case spec == nil, hosting.Discarded(tags):
		op.Gone()
		return nil
	}
	// Unless it has been replaced it is as it was written, whatever AWS has filled in since.
	if !spec.Created.Equal(memoryOf(op.Memory).Created) {
		m.record(op, spec)
	}
	op.SetTags(tags)
	return nil
}

func (m immutable) record(op *tf.Operation, spec *hosting.Spec) {
	memoryOf(op.Memory).Created = spec.Created
	op.SetString("arn", spec.ARN)
	op.SetName(spec.Ref().Name)
	m.flatten(op, spec)
}

func (m immutable) delete(ctx context.Context, op *tf.Operation) error {
	return hostingIn(op.Region).Retire(ctx, m.ref(op.ID()), op.State.Get("force_delete").Bool())
}
