package provider

import (
	"context"
	"slices"

	"github.com/hashicorp/go-cty/cty"
	"github.com/hashicorp/go-cty/cty/msgpack"
	"github.com/hashicorp/terraform-plugin-go/tfprotov5"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/notice"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/shape"
)

// plan is the SDK's plan for one resource, open for amendment. It takes the
// place of CustomizeDiff, which can neither warn nor reach into a block, and
// copies the whole schema on each call.
//
// Terraform plans a replacement twice, the second time as a creation, and plans
// every change again at apply. What was known the first time must stay as it was.
type plan struct {
	regional // zero while the region is unknown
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
	for _, f := range p.fields {
		name := f.Name()
		switch before, configured := p.prior.Get(name), p.config.Get(name); {
		case f.IsLocal() && (before.IsSet() || !configured.IsUnset()):
			p.set(name, configured.Raw())
		case f.IsOutput(), !p.changes(name):
			p.set(name, before.Raw())
		case f.IsReplacing():
			p.replace(name)
		}
	}
	if p.memory.Written == nil {
		return
	}
	for _, v := range p.fields.Rewritten(p.memory.Written, p.config) {
		top, _ := v.Path()[0].(cty.GetAttrStep)
		p.set(top.Name, p.config.Get(top.Name).Raw())
		p.replace(top.Name)
	}
}

// planRegion records the real region of a new object. An existing one stays where it is.
func (p *plan) planRegion(ctx context.Context, provider *configured) (err error) {
	configured := p.config.Get("region")
	switch {
	case p.updating():
		if p.regional, err = provider.in(ctx, p.prior.Get("region").Str()); err != nil || configured.IsSet() || provider.regionUnknown {
			return err
		}
		home, err := provider.in(ctx, "")
		if err == nil && home.aws.Region != p.aws.Region {
			notice.Warn(ctx, "Resource is outside the provider's region", "It stays in %[1]s, but a replacement would be created in %[2]s. "+
				"Set region = %[1]q on it to keep it there, or region = %[2]q to move it.", p.aws.Region, home.aws.Region)
		}
		return err
	case configured.IsUnknown(), provider.regionUnknown:
		p.unknown("region")
		return nil
	}
	if p.regional, err = provider.in(ctx, configured.Str()); err == nil && (p.creating() || configured.IsSet()) {
		p.set("region", cty.StringVal(p.aws.Region))
	}
	return err
}
