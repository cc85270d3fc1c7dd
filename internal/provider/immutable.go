package provider

import (
	"context"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/apierr"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/hosting"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/notice"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/shape"
)

// immutable is the life of a model or an endpoint configuration: neither can be
// updated, and neither may be deleted from under a live endpoint.
type immutable struct {
	ref     func(name string) hosting.Ref
	expand  func(fields shape.Fields, planned shape.Value, name string) (*hosting.Spec, error)
	flatten func(op *operation, spec *hosting.Spec)
}

func forceDeleteField() shape.Field {
	return shape.Bool("force_delete", "Delete it even while an endpoint or inference component uses it, instead of keeping it until they have moved on. It must be applied before the deletion.").Local()
}

func (m immutable) into(r *resource) *resource {
	r.aliased, r.timeouts = true, quickTimeouts
	r.plan, r.create, r.read, r.update, r.delete = m.plan, m.create, m.read, updateTags, m.delete
	return r
}

func (m immutable) plan(ctx context.Context, p *plan) (err error) {
	name := p.config.Get("name")
	if p.updating() || !name.IsSet() || p.hosting == nil {
		return nil
	}
	ref := m.ref(name.Str())
	var spec *hosting.Spec
	if p.config.IsWhollyKnown() {
		if spec, err = m.expand(p.fields, p.planned, ref.Name); err != nil {
			return err
		}
	}
	p.hosting.Expect(ref, spec)
	if name.Str() == p.prior.Get("name").Str() && (!p.changes("region") || p.config.Get("region").IsUnknown()) {
		notice.Warn(ctx, "Replacing an object with a fixed name", "%s keeps its name, so the old one is deleted before any rollout. "+
			"Endpoints go on serving, but if the rollout fails they cannot scale out from the old one or be sent back to it by a smoke test. "+
			"Use name_prefix instead of name, and it stays until they have moved.", ref)
	}
	return nil
}

func (m immutable) create(ctx context.Context, op *operation) error {
	name := op.chooseName()
	spec, err := m.expand(op.fields, op.planned, name)
	if err != nil {
		return err
	}
	if spec, err = op.hosting.Create(ctx, spec, op.wantedTags()); spec != nil {
		op.setID(name)
		m.record(op, spec)
	}
	return err
}

func (m immutable) read(ctx context.Context, op *operation) error {
	ref := m.ref(op.id())
	spec, tags, err := op.hosting.Refresh(ctx, ref, op.memory.Created)
	switch {
	case err != nil:
		return err
	case hosting.Discarded(tags) && op.importing():
		return apierr.Problemf("Cannot import a retired object", "%s is marked to be deleted once nothing uses it. "+
			"Declare it without an import, and the provider creates it in its place.", ref)
	case spec == nil, hosting.Discarded(tags):
		op.gone()
		return nil
	}
	// Unless it has been replaced it is as it was written, whatever AWS has filled in since.
	if !spec.Created.Equal(op.memory.Created) {
		m.record(op, spec)
	}
	op.setTags(tags)
	return nil
}

func (m immutable) record(op *operation, spec *hosting.Spec) {
	op.memory.Created = spec.Created
	op.setString("arn", spec.ARN)
	op.setName(spec.Ref().Name)
	m.flatten(op, spec)
}

func (m immutable) delete(ctx context.Context, op *operation) error {
	return op.hosting.Retire(ctx, m.ref(op.id()), op.state.Get("force_delete").Bool())
}
