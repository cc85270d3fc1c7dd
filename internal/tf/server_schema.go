package tf

import (
	"context"
	"slices"

	"github.com/hashicorp/go-cty/cty/msgpack"

	"github.com/hashicorp/terraform-plugin-go/tfprotov5"
	"github.com/hashicorp/terraform-plugin-sdk/v2/helper/schema"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/shape"
)

// A CLI that has no list resources or actions ignores those parts of the responses.

// advertise tells the CLI to call the provider for moved blocks and when it plans a destroy.
func advertise(c *tfprotov5.ServerCapabilities) { c.MoveResourceState, c.PlanDestroy = true, true }

// GetMetadata adds the list resources, actions and capabilities to the SDK's response.
func (s *Server) GetMetadata(ctx context.Context, req *tfprotov5.GetMetadataRequest) (*tfprotov5.GetMetadataResponse, error) {
	resp, err := s.GRPCProviderServer.GetMetadata(ctx, req)
	if err != nil {
		return resp, err
	}
	advertise(resp.ServerCapabilities)
	for name, r := range s.resources {
		if r.List != nil {
			resp.ListResources = append(resp.ListResources, tfprotov5.ListResourceMetadata{TypeName: name})
		}
	}
	for name := range s.actions {
		resp.Actions = append(resp.Actions, tfprotov5.ActionMetadata{TypeName: name})
	}
	return resp, nil
}

// GetProviderSchema adds their schemas, and a description of the timeouts block, which the SDK leaves without one.
func (s *Server) GetProviderSchema(
	ctx context.Context, req *tfprotov5.GetProviderSchemaRequest,
) (*tfprotov5.GetProviderSchemaResponse, error) {
	resp, err := s.GRPCProviderServer.GetProviderSchema(ctx, req)
	if err != nil {
		return resp, err
	}
	advertise(resp.ServerCapabilities)
	resp.ListResourceSchemas, resp.ActionSchemas = map[string]*tfprotov5.Schema{}, map[string]*tfprotov5.ActionSchema{}
	for name, r := range s.resources {
		for _, block := range resp.ResourceSchemas[name].Block.BlockTypes {
			if block.TypeName == "timeouts" {
				r.Timeouts.describe(block.Block)
			}
		}
		if r.List != nil {
			resp.ListResourceSchemas[name] = schemaOf(ctx, r.listDoc(), listFields())
		}
	}
	for name, a := range s.actions {
		resp.ActionSchemas[name] = &tfprotov5.ActionSchema{Schema: schemaOf(ctx, a.Doc, a.allFields())}
	}
	return resp, nil
}

// schemaOf returns the schema of a list or action block. Unlike a resource, it has no id.
func schemaOf(ctx context.Context, doc string, fields shape.Fields) *tfprotov5.Schema {
	built := (&schema.Resource{Description: doc, Schema: fields.Schema()}).ProtoSchema(ctx)()
	built.Block.Attributes = slices.DeleteFunc(built.Block.Attributes, func(a *tfprotov5.SchemaAttribute) bool { return a.Name == "id" })
	return built
}

// decode reads the configuration of a list or action block. An empty one may come as null.
func decode(fields shape.Fields, config *tfprotov5.DynamicValue) (shape.Value, error) {
	if config == nil {
		return shape.Value{}, nil
	}
	v, err := msgpack.Unmarshal(config.MsgPack, fields.Type())
	return shape.Wrap(v), err
}

// validateBlock checks the configuration of a list or action block. rules may be nil.
func validateBlock(
	ctx context.Context, fields shape.Fields, rules func(*shape.Report, shape.Value), packed *tfprotov5.DynamicValue,
) []*tfprotov5.Diagnostic {
	var report shape.Report
	crash := Guard(ctx, "Validation failed", func(context.Context) error {
		config, err := decode(fields, packed)
		if err != nil {
			return err
		}
		fields.Validate(&report, config)
		if !report.Diagnostics.HasError() {
			fields.RefuseStrays(&report, config, shape.Value{})
		}
		if rules != nil {
			rules(&report, config)
		}
		return nil
	})
	return protocolDiagnostics(slices.Concat(report.Diagnostics, crash))
}

func regionField(what string) shape.Field {
	return shape.String("region", what+"; by default, the provider's region. "+RegionForms).Unmapped().FreeText()
}
