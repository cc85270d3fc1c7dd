package tf

import (
	"context"

	"github.com/hashicorp/go-cty/cty"
	"github.com/hashicorp/go-cty/cty/msgpack"
	"github.com/hashicorp/terraform-plugin-go/tfprotov5"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/shape"
)

// GenerateResourceConfig serves plan -generate-config-out. The SDK's own answer
// overlooks schemas that are built on first use, and so keeps every output.
func (s *Server) GenerateResourceConfig(
	ctx context.Context, req *tfprotov5.GenerateResourceConfigRequest,
) (*tfprotov5.GenerateResourceConfigResponse, error) {
	resp := &tfprotov5.GenerateResourceConfigResponse{}
	resp.Diagnostics = protocolDiagnostics(Guard(ctx, "Generating configuration failed", func(context.Context) error {
		r := s.resources[req.TypeName]
		state, err := msgpack.Unmarshal(req.State.MsgPack, r.valueType())
		if err != nil {
			return err
		}
		// name_prefix follows from name, and tags_all from tags.
		config := nulled(argumentsOf(r.allFields(), shape.Wrap(state)), "id", "timeouts", "name_prefix", "tags_all")
		resp.Config, err = encode(config.Raw())
		return err
	}))
	return resp, nil
}

// argumentsOf returns an object without its outputs, at any depth.
func argumentsOf(fields shape.Fields, v shape.Value) shape.Value {
	for _, f := range fields {
		switch {
		case f.IsOutput():
			v = nulled(v, f.Name())
		case f.IsBlock() && v.Get(f.Name()).Raw().Type().IsListType():
			v = v.WithEach(f.Name(), func(_ int, item shape.Value) shape.Value { return argumentsOf(f.Children(), item) })
		}
	}
	return v
}

// nulled returns an object in which those of the attributes that it has are null.
func nulled(v shape.Value, names ...string) shape.Value {
	for _, name := range names {
		if t := v.Raw().Type(); t.HasAttribute(name) {
			v = v.With(name, cty.NullVal(t.AttributeType(name)))
		}
	}
	return v
}
