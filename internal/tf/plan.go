package tf

import (
	"context"
	"slices"

	"github.com/hashicorp/go-cty/cty"
	"github.com/hashicorp/terraform-plugin-go/tfprotov5"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/apierr"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/shape"
)

// Plan is the SDK's plan for one resource, open for amendment. It takes the
// place of CustomizeDiff, which can neither warn nor reach into a block, and
// copies the whole schema on each call.
//
// Terraform plans a replacement twice, the second time as a creation, and plans
// every change again at apply. What was known the first time must stay as it was.
type Plan struct {
	*Region // of the prior object if there is one; nil while a new one's region is unknown
	Fields  shape.Fields
	Private *PrivateState

	Prior, Config shape.Value
	// Exact is the whole configuration with defaults. In Planned, an argument
	// whose meaning is unchanged keeps the spelling of state.
	Exact, Planned shape.Value
	Replacing      []string // the top-level attributes that force replacement
	// Report takes what is to be said about single attributes.
	Report shape.Report

	sent     shape.Value // the configuration with its write-only values
	edited   []string    // the top-level attributes that force a rebuild
	applying bool
}

// IsApplying reports whether this is known to be the plan at apply. That is known only once this run has changed a resource.
func (p *Plan) IsApplying() bool { return p.applying }

// Creating reports whether there is no object yet, or this is the second plan of a replacement.
func (p *Plan) Creating() bool { return p.Prior.IsNull() }

// Updating reports whether the object exists and stays.
func (p *Plan) Updating() bool { return !p.Creating() && len(p.Replacing) == 0 }

// Building reports whether the apply creates the object: as a new one, as a replacement, or again under the same name.
func (p *Plan) Building() bool { return !p.Updating() || p.Private.Rebuilding }

// Changes reports whether any of the attributes changes.
func (p *Plan) Changes(names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return !shape.Equivalent(p.Prior.Get(name), p.Planned.Get(name)) })
}

// Knows reports whether the attributes are wholly known.
func (p *Plan) Knows(names ...string) bool {
	return !slices.ContainsFunc(names, func(name string) bool { return !p.Planned.Get(name).IsWhollyKnown() })
}

// Revealed returns Exact with the write-only values that are known. It must never become part of the plan.
func (p *Plan) Revealed() shape.Value { return p.Fields.WithWriteOnly(p.Exact, p.sent) }

// Set plans a value.
func (p *Plan) Set(name string, v cty.Value) { p.Planned = p.Planned.With(name, v) }

// Unknown plans attributes as known after apply.
func (p *Plan) Unknown(names ...string) {
	for _, name := range names {
		p.Set(name, cty.UnknownVal(p.Planned.Get(name).Raw().Type()))
	}
}

// Replace forces replacement. Terraform obeys only if the attribute changes.
func (p *Plan) Replace(name string) {
	if !slices.Contains(p.Replacing, name) {
		p.Replacing = append(p.Replacing, name)
	}
}

// ReplaceIfStatus replaces an object that has one of the statuses.
func (p *Plan) ReplaceIfStatus(statuses ...string) {
	if slices.Contains(statuses, p.Prior.Get("status").Str()) {
		p.Unknown("status")
		p.Replace("status")
	}
}

// PlanResourceChange amends the SDK's plan.
func (s *Server) PlanResourceChange(
	ctx context.Context, req *tfprotov5.PlanResourceChangeRequest,
) (*tfprotov5.PlanResourceChangeResponse, error) {
	s.notePlan(ctx, req)
	return s.planChange(ctx, req), nil
}

func (s *Server) planChange(ctx context.Context, req *tfprotov5.PlanResourceChangeRequest) *tfprotov5.PlanResourceChangeResponse {
	resp := &tfprotov5.PlanResourceChangeResponse{
		PlannedState: req.PriorState, PlannedPrivate: req.PriorPrivate, PlannedIdentity: req.PriorIdentity, UnsafeToUseLegacyTypeSystem: true,
	}
	diags := Guard(ctx, "Planning failed", func(ctx context.Context) (err error) {
		r := s.resources[req.TypeName]
		p := &Plan{Fields: r.allFields(), applying: s.configured().currentRun().applied.Load()}
		var proposed shape.Value
		if err := r.unpack(packed{&p.Prior: req.PriorState, &p.Config: req.Config, &proposed: req.ProposedNewState}); err != nil {
			return err
		}
		// Most resources of a large plan have no edit, which the SDK takes long to find out.
		p.Planned = p.Prior
		if p.Creating() || !shape.Equivalent(p.Prior, p.Fields.WithDefaults(proposed)) {
			resp, err = s.GRPCProviderServer.PlanResourceChange(ctx, req)
			if err != nil || failed(resp.Diagnostics) {
				return err
			}
			if err := r.unpack(packed{&p.Planned: resp.PlannedState}); err != nil {
				return err
			}
		}
		return r.amend(ctx, s.configured(), p, req, resp)
	})
	resp.Diagnostics = append(resp.Diagnostics, protocolDiagnostics(diags)...)
	return resp
}

func (r *Resource) amend(
	ctx context.Context, provider *Configured, p *Plan, req *tfprotov5.PlanResourceChangeRequest, resp *tfprotov5.PlanResourceChangeResponse,
) (err error) {
	if p.Planned.IsNull() {
		return r.checkDeletion(r.protects(p.Prior), "destroyed")
	}
	// In a replacement, the delete is given the private state of the creation's plan.
	p.Private, err = r.decode(req.PriorPrivate)
	if err != nil {
		return err
	}
	if p.Private.Import != nil && !p.Creating() {
		return apierr.Problemf("The move needs a refresh", "%q is read from AWS as it moves to %s. Plan without -refresh=false, and "+
			"with the provider's settings known.", p.Prior.Get("id").Str(), req.TypeName)
	}
	if !p.Creating() {
		for _, path := range resp.RequiresReplace {
			if name, _ := path.Steps()[0].(tftypes.AttributeName); name != "id" {
				p.Replace(string(name))
			}
		}
	}

	spelling := r.spelledBy(req.TypeName)
	p.sent = p.Config
	p.Config = spelling.config(p.Fields.WithWriteOnly(p.Config, shape.Value{}))
	err = r.plan(ctx, provider, p)
	resp.Diagnostics = append(resp.Diagnostics, protocolDiagnostics(p.Report.Diagnostics)...)
	if err != nil {
		return err
	}
	p.Planned = spelling.plan(p.Planned, p.Prior)
	p.leaveOpen()

	resp.RequiresReplace = p.replacingPaths(resp.RequiresReplace)
	resp.PlannedState, err = encode(p.Planned.Raw())
	if err != nil {
		return err
	}
	resp.PlannedPrivate, err = p.Private.into(resp.PlannedPrivate)
	return err
}

func (r *Resource) plan(ctx context.Context, provider *Configured, p *Plan) error {
	p.Fields.RefuseStrays(&p.Report, p.Config, p.Prior)
	if p.Report.Diagnostics.HasError() {
		return nil
	}
	p.CorrectSDKDiff()
	p.Private.Rebuilding = false
	if r.Rebuilds {
		p.rebuild()
	}
	if err := p.planRegion(provider); err != nil {
		return err
	}
	if err := provider.Tags.plan(p); err != nil {
		return err
	}
	if err := r.Plan(ctx, p); err != nil {
		return err
	}
	if err := r.checkReplacement(p); err != nil {
		return err
	}
	return p.checkStraying(ctx, provider)
}

// replacingPaths returns the paths that force replacement. It prefers the SDK's, which name the attribute inside a block.
func (p *Plan) replacingPaths(ofSDK []*tftypes.AttributePath) (paths []*tftypes.AttributePath) {
	for _, name := range p.Replacing {
		inside := slices.DeleteFunc(slices.Clone(ofSDK), func(path *tftypes.AttributePath) bool {
			return !path.Steps()[0].Equal(tftypes.AttributeName(name))
		})
		if len(inside) == 0 {
			inside = append(inside, tftypes.NewAttributePath().WithAttributeName(name))
		}
		paths = append(paths, inside...)
	}
	return paths
}
