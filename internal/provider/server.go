package provider

import (
	"context"

	"github.com/hashicorp/go-cty/cty"
	"github.com/hashicorp/go-cty/cty/msgpack"
	"github.com/hashicorp/terraform-plugin-go/tfprotov5"
	"github.com/hashicorp/terraform-plugin-sdk/v2/helper/schema"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/shape"
)

// server wraps the plugin SDK's protocol server to add what the SDK cannot do:
// move state between types, warn in a plan, keep private state, and store a
// value exactly.
type server struct {
	tfprotov5.ProviderServer
	provider  *schema.Provider
	resources map[string]*resource // by each of their type names
}

// exchange passes between the wrapper and a resource's callback, in the context.
// State comes back this way, not through ResourceData.Set, because the SDK would
// turn nested nulls into zeros and, after a failure, store the planned sets.
type exchange struct {
	typeName string
	memory   memory
	state    cty.Value // cty.NilVal leaves the SDK's answer as it is
}

type exchangeKey struct{}

func exchangeOf(ctx context.Context) *exchange {
	if x, ok := ctx.Value(exchangeKey{}).(*exchange); ok {
		return x
	}
	return &exchange{}
}

// relay runs one call of the SDK's server with an exchange. The call returns
// where its response holds the new state and private state, or nil for neither.
func relay(ctx context.Context, typeName string, private []byte, call func(context.Context) (**tfprotov5.DynamicValue, *[]byte, error)) []*tfprotov5.Diagnostic {
	return protocolDiagnostics(guard(ctx, "Handling the resource's state failed", func(ctx context.Context) (err error) {
		x := &exchange{typeName: typeName}
		if x.memory, err = recall(private); err != nil {
			return err
		}
		state, newPrivate, err := call(context.WithValue(ctx, exchangeKey{}, x))
		if err != nil {
			return err
		}
		if x.state != cty.NilVal {
			if *state, err = encode(x.state); err != nil {
				return err
			}
		}
		if newPrivate != nil {
			*newPrivate, err = x.memory.into(*newPrivate)
		}
		return err
	}))
}

func encode(v cty.Value) (*tfprotov5.DynamicValue, error) {
	packed, err := msgpack.Marshal(v, v.Type())
	return &tfprotov5.DynamicValue{MsgPack: packed}, err
}

func (s *server) ReadResource(ctx context.Context, req *tfprotov5.ReadResourceRequest) (resp *tfprotov5.ReadResourceResponse, _ error) {
	resp = &tfprotov5.ReadResourceResponse{NewState: req.CurrentState, Private: req.Private}
	diags := relay(ctx, req.TypeName, req.Private, func(ctx context.Context) (_ **tfprotov5.DynamicValue, _ *[]byte, err error) {
		if exchangeOf(ctx).memory.Import != nil { // the SDK has its own note of the import to clear
			resp, err = s.ProviderServer.ReadResource(ctx, req)
		} else {
			err = s.refresh(ctx, req, resp)
		}
		return &resp.NewState, &resp.Private, err
	})
	resp.Diagnostics = append(resp.Diagnostics, diags...)
	return resp, nil
}

// refresh reads a resource without the SDK, which would convert the state to its
// own form and back, only for the result to be replaced. A large plan feels that.
func (s *server) refresh(ctx context.Context, req *tfprotov5.ReadResourceRequest, resp *tfprotov5.ReadResourceResponse) error {
	r := s.resources[req.TypeName]
	prior, err := msgpack.Unmarshal(req.CurrentState.MsgPack, r.valueType())
	if err != nil {
		return err
	}
	provider, _ := s.provider.Meta().(*configured)
	op := &operation{prior: shape.Wrap(prior)}
	if op.prior.Get("id").IsSet() {
		resp.Diagnostics = protocolDiagnostics(r.perform(ctx, provider, reading, op))
	}
	if op.id() == "" {
		exchangeOf(ctx).state = cty.NullVal(r.valueType())
		return nil
	}
	identity, err := encode(cty.ObjectVal(r.identity.of(op.state)))
	resp.NewIdentity = &tfprotov5.ResourceIdentityData{IdentityData: identity}
	return err
}

func (s *server) ApplyResourceChange(ctx context.Context, req *tfprotov5.ApplyResourceChangeRequest) (resp *tfprotov5.ApplyResourceChangeResponse, _ error) {
	resp = &tfprotov5.ApplyResourceChangeResponse{NewState: req.PriorState, Private: req.PlannedPrivate}
	diags := relay(ctx, req.TypeName, req.PlannedPrivate, func(ctx context.Context) (_ **tfprotov5.DynamicValue, _ *[]byte, err error) {
		resp, err = s.ProviderServer.ApplyResourceChange(ctx, req)
		return &resp.NewState, &resp.Private, err
	})
	resp.Diagnostics = append(resp.Diagnostics, diags...)
	return resp, nil
}

func (s *server) ReadDataSource(ctx context.Context, req *tfprotov5.ReadDataSourceRequest) (resp *tfprotov5.ReadDataSourceResponse, _ error) {
	resp = &tfprotov5.ReadDataSourceResponse{}
	diags := relay(ctx, req.TypeName, nil, func(ctx context.Context) (_ **tfprotov5.DynamicValue, _ *[]byte, err error) {
		resp, err = s.ProviderServer.ReadDataSource(ctx, req)
		return &resp.State, nil, err
	})
	resp.Diagnostics = append(resp.Diagnostics, diags...)
	return resp, nil
}

func (s *server) ImportResourceState(ctx context.Context, req *tfprotov5.ImportResourceStateRequest) (resp *tfprotov5.ImportResourceStateResponse, _ error) {
	resp = &tfprotov5.ImportResourceStateResponse{}
	diags := relay(ctx, req.TypeName, nil, func(ctx context.Context) (_ **tfprotov5.DynamicValue, _ *[]byte, err error) {
		if resp, err = s.ProviderServer.ImportResourceState(ctx, req); err != nil || len(resp.ImportedResources) == 0 {
			return nil, nil, err
		}
		return nil, &resp.ImportedResources[0].Private, nil
	})
	resp.Diagnostics = append(resp.Diagnostics, diags...)
	return resp, nil
}
