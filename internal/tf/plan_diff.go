package tf

import (
	"slices"

	"github.com/hashicorp/go-cty/cty"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/shape"
)

// CorrectSDKDiff corrects the SDK's plan. It adds the edits that the SDK misses, and drops those that change no meaning.
func (p *Plan) CorrectSDKDiff() {
	if p.Creating() {
		p.Exact = p.Fields.Fresh(p.Config).With("id", cty.UnknownVal(cty.String))
		p.Planned = p.Exact
		return
	}
	p.Exact = p.Fields.Exact(p.Fields.WithOutputsOf(p.Planned, p.Prior), p.Config).With("timeouts", p.Config.Get("timeouts").Raw())
	p.Planned = p.Exact
	attrs := p.Exact.Raw().AsValueMap()
	for _, f := range p.Fields {
		name := f.Name()
		switch before, configured := p.Prior.Get(name), p.Config.Get(name); {
		case f.IsLocal() && (before.IsSet() || !configured.IsUnset()):
			attrs[name] = configured.Raw()
		case f.IsOutput(), !p.Changes(name):
			attrs[name] = before.Raw()
		case f.IsBlock() && configured.IsWhollyKnown() && f.MayDescribe(configured, before):
			attrs[name], p.Exact = before.Raw(), p.Exact.With(name, before.Raw())
			p.Replacing = slices.DeleteFunc(p.Replacing, func(other string) bool { return other == name })
		case f.IsReplacing():
			p.Replace(name)
		}
	}
	p.Planned = shape.Wrap(cty.ObjectVal(attrs))
	if p.Private.Written == nil {
		return
	}
	for _, v := range p.Fields.Rewritten(p.Private.Written, p.Fields.InOrderOf(p.Config, p.Prior)) {
		top, _ := v.Path()[0].(cty.GetAttrStep)
		p.Set(top.Name, p.Config.Get(top.Name).Raw())
		p.Replace(top.Name)
	}
}

// rebuild turns a replacement that keeps a configured name into an update.
func (p *Plan) rebuild() {
	name, identifying := p.Config.Get("name"), []string{"name", "name_prefix", "region"}
	renames := slices.ContainsFunc(p.Replacing, func(attribute string) bool { return slices.Contains(identifying, attribute) })
	if len(p.Replacing) == 0 || renames || !name.IsSet() {
		return
	}
	content := p.Fields.Without(identifying...)
	fresh := content.Fresh(p.Config)
	for _, f := range content {
		if f.IsReplacing() {
			p.Set(f.Name(), fresh.Get(f.Name()).Raw())
		}
	}
	p.edited, p.Replacing, p.Private.Rebuilding = p.Replacing, nil, true
}

// leaveOpen plans as unknown what depends on an unknown value that may turn out to change nothing.
// The apply can then keep the spelling of state without contradicting the plan.
func (p *Plan) leaveOpen() {
	if !p.Updating() || p.Config.IsWhollyKnown() {
		return
	}
	mayStay := func(f shape.Field) bool {
		configured := p.Config.Get(f.Name())
		return !configured.IsWhollyKnown() && f.MayDescribe(configured, p.Prior.Get(f.Name()))
	}
	surelyRebuilt := slices.ContainsFunc(p.Fields.Only(p.edited...), func(f shape.Field) bool { return !mayStay(f) })
	for _, f := range p.Fields {
		rebuilt := p.Private.Rebuilding && f.IsReplacing()
		if (rebuilt && !surelyRebuilt) || (!rebuilt && f.IsBlock() && !f.IsLocal() && mayStay(f)) {
			p.Set(f.Name(), shape.Blur(p.Planned.Get(f.Name()), p.Prior.Get(f.Name())))
		}
	}
}
