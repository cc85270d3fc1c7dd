package core

import (
	"context"
	"errors"
	"strings"
	"sync"

	"github.com/hashicorp/terraform-plugin-go/tfprotov5"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/provider"
)

type schema struct {
	block *tfprotov5.SchemaBlock
	typ   cty.Type
}

func (s schema) null() cty.Value { return cty.NullVal(s.typ) }

// ProviderSchema is the provider's answer to GetProviderSchema, which must not be changed.
var ProviderSchema = sync.OnceValue(func() *tfprotov5.GetProviderSchemaResponse {
	return must(provider.New(provider.Options{}).GetProviderSchema(context.Background(), &tfprotov5.GetProviderSchemaRequest{}))
})

// schemas holds those of the resource types and actions, and the provider's own under "".
var schemas = sync.OnceValue(func() map[string]schema {
	resp := ProviderSchema()
	all := map[string]schema{"": {resp.Provider.Block, ctyType(resp.Provider.ValueType())}}
	for name, s := range resp.ResourceSchemas {
		all[name] = schema{s.Block, ctyType(s.ValueType())}
	}
	for name, s := range resp.ActionSchemas {
		all[name] = schema{s.Schema.Block, ctyType(s.Schema.ValueType())}
	}
	return all
})

// Decode turns the arguments that are written for a resource type or an action into its configuration. Nested blocks are tuples.
func Decode(kind string, written map[string]cty.Value) cty.Value {
	return decodeBlock(schemas()[kind].block, schemas()[kind].typ, written)
}

// Plugin is one process of the provider.
type Plugin struct {
	server tfprotov5.ProviderServer
	// Report is told of each error and warning.
	Report func(*tfprotov5.Diagnostic)
	// Validates has each configuration validated before it is planned.
	Validates bool
}

// Start starts a provider, which is yet to be configured.
func Start(o provider.Options, report func(*tfprotov5.Diagnostic)) Plugin {
	return Plugin{server: provider.New(o), Report: report}
}

// Configure gives it the arguments of a provider block.
func (p Plugin) Configure(ctx context.Context, written map[string]cty.Value) error {
	return p.failure(must(p.server.ConfigureProvider(ctx, &tfprotov5.ConfigureProviderRequest{Config: pack(Decode("", written))})).Diagnostics)
}

// Stop ends the goroutine that the plugin SDK keeps for each configured provider.
func (p Plugin) Stop() {
	must(p.server.StopProvider(context.Background(), &tfprotov5.StopProviderRequest{}))
}

func (p Plugin) failure(diags []*tfprotov5.Diagnostic) error {
	var errs []error
	for _, d := range diags {
		p.Report(d)
		if strings.Contains(d.Detail, "goroutine ") {
			Violated("the provider crashed", "%s", d.Detail)
		}
		if d.Severity == tfprotov5.DiagnosticSeverityError {
			errs = append(errs, errors.New(d.Summary+": "+d.Detail))
		}
	}
	return errors.Join(errs...)
}

func (p Plugin) validate(ctx context.Context, kind string, config cty.Value) error {
	return p.failure(must(p.server.ValidateResourceTypeConfig(ctx, &tfprotov5.ValidateResourceTypeConfigRequest{
		TypeName: kind, Config: pack(config),
		ClientCapabilities: &tfprotov5.ValidateResourceTypeConfigClientCapabilities{WriteOnlyAttributesAllowed: true},
	})).Diagnostics)
}

// upgrade reads the attributes of an object in a state file.
func (p Plugin) upgrade(ctx context.Context, kind string, attributes []byte) (cty.Value, error) {
	request := &tfprotov5.UpgradeResourceStateRequest{TypeName: kind, RawState: &tfprotov5.RawState{JSON: attributes}}
	resp := must(p.server.UpgradeResourceState(ctx, request))
	return unpack(resp.UpgradedState, schemas()[kind].typ), p.failure(resp.Diagnostics)
}

// Refresh implements Provider.
func (p Plugin) Refresh(ctx context.Context, kind string, o *Object) (*Object, error) {
	if o == nil {
		return nil, nil
	}
	resp := must(p.server.ReadResource(ctx, &tfprotov5.ReadResourceRequest{TypeName: kind, CurrentState: pack(o.Value), Private: o.Private}))
	if err := p.failure(resp.Diagnostics); err != nil {
		return o, err
	}
	if v := unpack(resp.NewState, o.Value.Type()); !v.IsNull() {
		return &Object{Value: v, Private: resp.Private, Tainted: o.Tainted}, nil
	}
	return nil, nil
}

// Plan implements Provider. A tainted object is planned as if
// it were absent, and so without its private state. A replacement is planned a
// second time as a creation, and it is that plan's private state that the
// destruction of the old object gets.
func (p Plugin) Plan(ctx context.Context, r Resource, o *Object, config cty.Value) (Change, error) {
	kind, s := r.Kind, schemas()[r.Kind]
	ask := func(prior cty.Value, private []byte) (*tfprotov5.PlanResourceChangeResponse, error) {
		resp := must(p.server.PlanResourceChange(ctx, &tfprotov5.PlanResourceChangeRequest{
			TypeName: kind, PriorState: pack(prior), PriorPrivate: private, Config: pack(config),
			ProposedNewState: pack(proposeNew(s.block, prior, config)),
		}))
		return resp, p.failure(resp.Diagnostics)
	}
	if config.IsNull() {
		_, err := ask(o.Value, o.Private)
		return Change{Action: Remove, Private: o.Private}, err
	}
	if p.Validates {
		if err := p.validate(ctx, kind, config); err != nil {
			return Change{}, err
		}
	}
	c, private := Change{Action: Create}, []byte(nil)
	if o != nil {
		c.Action = Replace
	}
	if o != nil && !o.Tainted {
		resp, err := ask(o.Value, o.Private)
		if err != nil {
			return c, err
		}
		switch after := unpack(resp.PlannedState, s.typ); {
		case r.Replace:
		case after.RawEquals(o.Value):
			return Change{Action: Keep, After: after}, nil
		case !forcesReplacement(resp.RequiresReplace, o.Value, after):
			return Change{Action: Update, After: after, Private: resp.PlannedPrivate}, nil
		}
		private = resp.PlannedPrivate
	}
	resp, err := ask(s.null(), private)
	c.After, c.Private = unpack(resp.PlannedState, s.typ), resp.PlannedPrivate
	return c, err
}

// Apply implements Provider.
func (p Plugin) Apply(ctx context.Context, kind string, o *Object, config cty.Value, c Change) (*Object, error) {
	s := schemas()[kind]
	prior := s.null()
	if o != nil {
		prior = o.Value
	}
	resp := must(p.server.ApplyResourceChange(ctx, &tfprotov5.ApplyResourceChangeRequest{
		TypeName: kind, PriorState: pack(prior), Config: pack(config), PlannedState: pack(c.After), PlannedPrivate: c.Private,
	}))
	v, err := unpack(resp.NewState, s.typ), p.failure(resp.Diagnostics)
	switch {
	case v.IsNull() && err != nil:
		return o, err
	case v.IsNull():
		return nil, nil
	case !v.IsWhollyKnown():
		Violated("a value is unknown after apply", "%#v", v)
	case err == nil && !strings.HasSuffix(kind, "_domain") && !strings.HasSuffix(kind, "_user_profile"):
		// Terraform only logs this for the plugin SDK. Studio's types make use of that, for the blocks that SageMaker fills in.
		if broken := keepsKnown(kind, c.promised(), v); broken != nil {
			Violated("the result differs from the plan", "%v", broken)
		}
	}
	return &Object{Value: v, Private: resp.Private, Tainted: err != nil && (o == nil || o.Tainted)}, err
}

// Import imports an object, and reads it.
func (p Plugin) Import(ctx context.Context, kind, id string) (*Object, error) {
	resp := must(p.server.ImportResourceState(ctx, &tfprotov5.ImportResourceStateRequest{TypeName: kind, ID: id}))
	if err := p.failure(resp.Diagnostics); err != nil {
		return nil, err
	}
	found := resp.ImportedResources[0]
	return p.Refresh(ctx, kind, &Object{Value: unpack(found.State, schemas()[kind].typ), Private: found.Private})
}

// Invoke runs an action with the arguments that are written.
func (p Plugin) Invoke(ctx context.Context, action string, written map[string]cty.Value) (err error) {
	request := &tfprotov5.InvokeActionRequest{ActionType: action, Config: pack(Decode(action, written))}
	for event := range must(p.server.(tfprotov5.ActionServer).InvokeAction(ctx, request)).Events {
		if end, ok := event.Type.(tfprotov5.CompletedInvokeActionEventType); ok {
			err = p.failure(end.Diagnostics)
		}
	}
	return err
}
