// Package tf is the protocol layer: it serves resources and data sources that others
// define, and knows none of them.
package tf

import (
	"context"

	"github.com/hashicorp/go-cty/cty"
	"github.com/hashicorp/go-cty/cty/msgpack"
	"github.com/hashicorp/terraform-plugin-go/tfprotov5"
	"github.com/hashicorp/terraform-plugin-sdk/v2/diag"
	"github.com/hashicorp/terraform-plugin-sdk/v2/helper/schema"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/shape"
)

const (
	// TypePrefix starts the name of every type.
	TypePrefix  = "sagemaker_"
	aliasPrefix = "aws_"
)

// Provider defines a provider.
type Provider struct {
	Fields      shape.Fields
	Configure   func(ctx context.Context, config shape.Value, cliVersion string) (*Configured, diag.Diagnostics)
	Resources   []*Resource
	DataSources []*DataSource
	Actions     []*Action
}

// Server wraps the plugin SDK's protocol server to add what the SDK cannot do:
// move state between types, warn in a plan, keep private state, store a value
// exactly, list objects and run actions.
type Server struct {
	*schema.GRPCProviderServer
	SDK *schema.Provider

	resources map[string]*Resource // by each of their type names
	actions   map[string]*Action
}

func init() { schema.DescriptionKind = schema.StringMarkdown }

// NewServer returns a provider's protocol server.
func NewServer(p Provider) *Server {
	sdk := &schema.Provider{
		Schema:         p.Fields.Schema(),
		ResourcesMap:   map[string]*schema.Resource{},
		DataSourcesMap: map[string]*schema.Resource{},
	}
	sdk.ConfigureContextFunc = func(ctx context.Context, d *schema.ResourceData) (any, diag.Diagnostics) {
		return p.Configure(ctx, shape.Wrap(d.GetRawConfig()), sdk.TerraformVersion)
	}
	s := &Server{GRPCProviderServer: schema.NewGRPCProviderServer(sdk), SDK: sdk}
	s.resources, s.actions = map[string]*Resource{}, map[string]*Action{}
	for _, a := range p.Actions {
		s.actions[TypePrefix+a.Name] = a
	}
	for _, r := range p.Resources {
		r.built.Do(r.build)
		for _, name := range r.TypeNames() {
			sdk.ResourcesMap[name], s.resources[name] = r.sdk, r
		}
	}
	for _, d := range p.DataSources {
		d.built.Do(d.build)
		sdk.DataSourcesMap[TypePrefix+d.Name] = d.sdk
		if d.Aliased {
			sdk.DataSourcesMap[aliasPrefix+TypePrefix+d.Name] = d.sdk
		}
	}
	return s
}

func (s *Server) configured() *Configured {
	provider, _ := s.SDK.Meta().(*Configured)
	return provider
}

// exchange passes between the wrapper and a step or an SDK callback, in the context.
// State comes back this way, not through ResourceData.Set, because the SDK would
// turn nested nulls into zeros.
type exchange struct {
	typeName string
	private  *PrivateState
	state    cty.Value // cty.NilVal leaves the SDK's answer as it is
}

type exchangeKey struct{}

func exchangeOf(ctx context.Context) *exchange {
	x, _ := ctx.Value(exchangeKey{}).(*exchange)
	return x
}

// reply is where a response holds the new state and private state. Either may be nil.
type reply struct {
	state   **tfprotov5.DynamicValue
	private *[]byte
}

// relay runs a call with an exchange, and writes what the exchange then holds into the call's reply.
func (s *Server) relay(
	ctx context.Context, typeName string, private []byte, call func(context.Context) (reply, error),
) []*tfprotov5.Diagnostic {
	return protocolDiagnostics(Guard(ctx, "Handling the resource's state failed", func(ctx context.Context) (err error) {
		x := &exchange{typeName: typeName}
		if r, ok := s.resources[typeName]; ok {
			x.private, err = r.decode(private)
		}
		if err != nil {
			return err
		}
		to, err := call(context.WithValue(ctx, exchangeKey{}, x))
		if err == nil && x.state != cty.NilVal {
			*to.state, err = encode(x.state)
		}
		if err == nil && to.private != nil {
			*to.private, err = x.private.into(*to.private)
		}
		return err
	}))
}

func encode(v cty.Value) (*tfprotov5.DynamicValue, error) {
	packed, err := msgpack.Marshal(v, v.Type())
	return &tfprotov5.DynamicValue{MsgPack: packed}, err
}

// packed says where each value of a request goes.
type packed map[*shape.Value]*tfprotov5.DynamicValue

func (r *Resource) unpack(values packed) error {
	for into, from := range values {
		v, err := msgpack.Unmarshal(from.MsgPack, r.valueType())
		if err != nil {
			return err
		}
		*into = shape.Wrap(v)
	}
	return nil
}

// PrepareProviderConfig validates the provider block. It hides the types from the SDK, which would build and check the
// schemas of all of them at every start. A test does that.
func (s *Server) PrepareProviderConfig(
	ctx context.Context, req *tfprotov5.PrepareProviderConfigRequest,
) (*tfprotov5.PrepareProviderConfigResponse, error) {
	return schema.NewGRPCProviderServer(&schema.Provider{Schema: s.SDK.Schema}).PrepareProviderConfig(ctx, req)
}

// ValidateResourceTypeConfig asks the SDK only where that may object, since it builds the type's schema anew for each call.
func (s *Server) ValidateResourceTypeConfig(
	ctx context.Context, req *tfprotov5.ValidateResourceTypeConfigRequest,
) (*tfprotov5.ValidateResourceTypeConfigResponse, error) {
	r, resp := s.resources[req.TypeName], &tfprotov5.ValidateResourceTypeConfigResponse{}
	var config shape.Value
	err := r.unpack(packed{&config: req.Config})
	if err == nil && (!config.Get("id").IsNull() || !r.allFields().SuitsSchema(config)) {
		resp, err = s.GRPCProviderServer.ValidateResourceTypeConfig(ctx, req)
	}
	if err == nil {
		resp.Diagnostics = append(protocolDiagnostics(r.validate(ctx, req.TypeName, config)), resp.Diagnostics...)
	}
	return resp, err
}

// ReadResource reads a resource without the SDK, which would convert the state to its
// own form and back, only for the result to be replaced. A large plan feels that.
func (s *Server) ReadResource(ctx context.Context, req *tfprotov5.ReadResourceRequest) (*tfprotov5.ReadResourceResponse, error) {
	s.noteRefresh(ctx, req)
	resp := &tfprotov5.ReadResourceResponse{NewState: req.CurrentState, Private: req.Private}
	diags := s.relay(ctx, req.TypeName, req.Private, func(ctx context.Context) (reply, error) {
		return reply{&resp.NewState, &resp.Private}, s.refresh(ctx, req, resp)
	})
	resp.Diagnostics = append(resp.Diagnostics, diags...)
	return resp, nil
}

func (s *Server) refresh(ctx context.Context, req *tfprotov5.ReadResourceRequest, resp *tfprotov5.ReadResourceResponse) error {
	r, op := s.resources[req.TypeName], &Operation{}
	err := r.unpack(packed{&op.Prior: req.CurrentState})
	if err != nil {
		return err
	}
	if provider := s.configured(); len(provider.Unknown) > 0 {
		provider.warnOfNoRefresh(ctx)
		op.State = op.Prior
	} else if op.Prior.Get("id").IsSet() {
		resp.Diagnostics = protocolDiagnostics(r.perform(ctx, s.configured(), reading, op))
	}
	resp.NewIdentity, err = r.conclude(ctx, op)
	return err
}

// conclude returns the identity of what a step has left. If that is nothing, it has the resource leave state.
func (r *Resource) conclude(ctx context.Context, op *Operation) (*tfprotov5.ResourceIdentityData, error) {
	if op.ID() == "" {
		exchangeOf(ctx).state = cty.NullVal(r.valueType())
		return nil, nil
	}
	return r.Identity.encode(op.State)
}

// ApplyResourceChange creates, updates or deletes a resource, without the SDK for the same reason.
func (s *Server) ApplyResourceChange(
	ctx context.Context, req *tfprotov5.ApplyResourceChangeRequest,
) (*tfprotov5.ApplyResourceChangeResponse, error) {
	token := s.configured().noteApply()
	resp := &tfprotov5.ApplyResourceChangeResponse{NewState: req.PriorState, Private: req.PlannedPrivate, UnsafeToUseLegacyTypeSystem: true}
	diags := s.relay(ctx, req.TypeName, req.PlannedPrivate, func(ctx context.Context) (reply, error) {
		err := s.apply(ctx, req, resp)
		exchangeOf(ctx).private.AppliedBy = token
		return reply{&resp.NewState, &resp.Private}, err
	})
	resp.Diagnostics = append(resp.Diagnostics, diags...)
	return resp, nil
}

func (s *Server) apply(ctx context.Context, req *tfprotov5.ApplyResourceChangeRequest, resp *tfprotov5.ApplyResourceChangeResponse) error {
	r, op := s.resources[req.TypeName], &Operation{}
	err := r.unpack(packed{&op.Prior: req.PriorState, &op.Planned: req.PlannedState, &op.Config: req.Config})
	if err != nil {
		return err
	}
	exists, step := op.Prior.Get("id").IsSet(), creating
	switch {
	case op.Planned.IsNull():
		step = deleting
	case exists:
		step = updating
	}
	if exists || step == creating {
		resp.Diagnostics = protocolDiagnostics(r.perform(ctx, s.configured(), step, op))
	}
	if step == deleting {
		op.State = shape.Value{} // with an error, Terraform keeps the prior state
	}
	resp.NewIdentity, err = r.conclude(ctx, op)
	return err
}

// ReadDataSource reads a data source.
func (s *Server) ReadDataSource(ctx context.Context, req *tfprotov5.ReadDataSourceRequest) (*tfprotov5.ReadDataSourceResponse, error) {
	resp := &tfprotov5.ReadDataSourceResponse{}
	diags := s.relay(ctx, req.TypeName, nil, func(ctx context.Context) (_ reply, err error) {
		resp, err = s.GRPCProviderServer.ReadDataSource(ctx, req)
		return reply{state: &resp.State}, err
	})
	resp.Diagnostics = append(resp.Diagnostics, diags...)
	return resp, nil
}

// ImportResourceState turns an import ID or an identity into the state that the first read starts from.
func (s *Server) ImportResourceState(
	ctx context.Context, req *tfprotov5.ImportResourceStateRequest,
) (*tfprotov5.ImportResourceStateResponse, error) {
	resp := &tfprotov5.ImportResourceStateResponse{}
	diags := s.relay(ctx, req.TypeName, nil, func(ctx context.Context) (_ reply, err error) {
		resp, err = s.GRPCProviderServer.ImportResourceState(ctx, req)
		if err != nil || len(resp.ImportedResources) == 0 {
			return reply{}, err
		}
		return reply{private: &resp.ImportedResources[0].Private}, nil
	})
	resp.Diagnostics = append(resp.Diagnostics, diags...)
	return resp, nil
}
