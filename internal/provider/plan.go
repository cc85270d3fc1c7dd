package provider

import (
	"context"
	"slices"

	"github.com/hashicorp/go-cty/cty"
	"github.com/hashicorp/go-cty/cty/msgpack"
	"github.com/hashicorp/terraform-plugin-go/tfprotov5"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/shape"
)

// plan is the SDK's plan for one resource, open for amendment. It takes the
// place of CustomizeDiff, which can neither warn nor reach into a block, and
// copies the whole schema on each call.
//
// Terraform plans a replacement twice, the second time as a creation, and plans
// every change again at apply. What was known the first time must stay as it was.
type plan struct {
	regional // of the prior object if there is one; zero while a new one's region is unknown
	fields   shape.Fields
	memory   memory

	prior, config shape.Value
	// exact is the whole configuration with defaults. In planned, an argument
	// whose meaning is unchanged keeps the spelling of state.
	exact, planned shape.Value
	replacing      []string // the top-level attributes that force replacement
}

func (p *plan) creating() bool { return p.prior.IsNull() }

// updating reports whether the object exists and stays.
func (p *plan) updating() bool { return !p.creating() && len(p.replacing) == 0 }

func (p *plan) changes(names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return !shape.Equivalent(p.prior.Get(name), p.planned.Get(name)) })
}

func (p *plan) set(name string, v cty.Value) { p.planned = p.planned.With(name, v) }

func (p *plan) unknown(names ...string) {
	for _, name := range names {
		p.set(name, cty.UnknownVal(p.planned.Get(name).Raw().Type()))
	}
}

// replace forces replacement. Terraform obeys only if the attribute changes.
func (p *plan) replace(name string) {
	if !slices.Contains(p.replacing, name) {
		p.replacing = append(p.replacing, name)
	}
}

// replaceIfStatus replaces an object whose status is a dead end.
func (p *plan) replaceIfStatus(statuses ...string) {
	if slices.Contains(statuses, p.prior.Get("status").Str()) {
		p.unknown("status")
		p.replace("status")
	}
}

func (s *server) PlanResourceChange(ctx context.Context, req *tfprotov5.PlanResourceChangeRequest) (resp *tfprotov5.PlanResourceChangeResponse, _ error) {
	resp = &tfprotov5.PlanResourceChangeResponse{}
	diags := guard(ctx, "Planning failed", func(ctx context.Context) (err error) {
		if resp, err = s.ProviderServer.PlanResourceChange(ctx, req); err != nil || failed(resp.Diagnostics) {
			return err
		}
		provider, _ := s.provider.Meta().(*configured)
		return s.resources[req.TypeName].amend(ctx, provider, req, resp)
	})
	resp.Diagnostics = append(resp.Diagnostics, protocolDiagnostics(diags)...)
	return resp, nil
}

func (r *resource) amend(ctx context.Context, provider *configured, req *tfprotov5.PlanResourceChangeRequest, resp *tfprotov5.PlanResourceChangeResponse) (err error) {
	p := &plan{fields: r.allFields()}
	for into, from := range map[*shape.Value]*tfprotov5.DynamicValue{&p.planned: resp.PlannedState, &p.prior: req.PriorState, &p.config: req.Config} {
		v, err := msgpack.Unmarshal(from.MsgPack, r.valueType())
		if err != nil {
			return err
		}
		*into = shape.Wrap(v)
	}
	if p.planned.IsNull() {
		return nil
	}
	// In a replacement, the delete is given the private state of the creation's plan.
	if p.memory, err = recall(req.PriorPrivate); err != nil {
		return err
	}
	if !p.creating() {
		for _, path := range resp.RequiresReplace {
			if name, _ := path.Steps()[0].(tftypes.AttributeName); name != "id" {
				p.replace(string(name))
			}
		}
	}

	p.sharpen()
	if err := p.planRegion(ctx, provider); err != nil {
		return err
	}
	if err := provider.tags.plan(p); err != nil {
		return err
	}
	if r.plan != nil {
		if err := r.plan(ctx, p); err != nil {
			return err
		}
	}

	if err := p.checkStraying(ctx, provider); err != nil {
		return err
	}

	for _, name := range p.replacing {
		path := tftypes.NewAttributePath().WithAttributeName(name)
		if !slices.ContainsFunc(resp.RequiresReplace, func(known *tftypes.AttributePath) bool { return known.Steps()[0].Equal(path.LastStep()) }) {
			resp.RequiresReplace = append(resp.RequiresReplace, path)
		}
	}
	if resp.PlannedState, err = encode(p.planned.Raw()); err != nil {
		return err
	}
	resp.PlannedPrivate, err = p.memory.into(resp.PlannedPrivate)
	return err
}

// sharpen plans the edits that the SDK cannot see, and no edit that only it sees.
func (p *plan) sharpen() {
	p.exact = p.fields.Exact(p.planned, p.config).With("timeouts", p.config.Get("timeouts").Raw())
	p.planned = p.exact
	if p.creating() {
		return
	}
	attrs := p.exact.Raw().AsValueMap()
	for _, f := range p.fields {
		name := f.Name()
		switch before, configured := p.prior.Get(name), p.config.Get(name); {
		case f.IsLocal() && (before.IsSet() || !configured.IsUnset()):
			attrs[name] = configured.Raw()
		case f.IsOutput(), !p.changes(name):
			attrs[name] = before.Raw()
		case f.IsReplacing():
			p.replace(name)
		}
	}
	p.planned = shape.Wrap(cty.ObjectVal(attrs))
	if p.memory.Written == nil {
		return
	}
	for _, v := range p.fields.Rewritten(p.memory.Written, p.config) {
		top, _ := v.Path()[0].(cty.GetAttrStep)
		p.set(top.Name, p.config.Get(top.Name).Raw())
		p.replace(top.Name)
	}
}
