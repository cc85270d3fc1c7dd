package tf

import (
	"context"

	"github.com/hashicorp/terraform-plugin-go/tfprotov5"
)

// GetMetadata advertises moves.
func (s *Server) GetMetadata(ctx context.Context, req *tfprotov5.GetMetadataRequest) (*tfprotov5.GetMetadataResponse, error) {
	resp, err := s.ProviderServer.GetMetadata(ctx, req)
	if err == nil {
		resp.ServerCapabilities.MoveResourceState = true
	}
	return resp, err
}

// GetProviderSchema advertises moves, and describes the timeouts block, which the SDK leaves bare.
func (s *Server) GetProviderSchema(
	ctx context.Context, req *tfprotov5.GetProviderSchemaRequest,
) (*tfprotov5.GetProviderSchemaResponse, error) {
	resp, err := s.ProviderServer.GetProviderSchema(ctx, req)
	if err != nil {
		return resp, err
	}
	resp.ServerCapabilities.MoveResourceState = true
	for name, r := range s.resources {
		for _, block := range resp.ResourceSchemas[name].Block.BlockTypes {
			if block.TypeName == "timeouts" {
				r.Timeouts.describe(block.Block)
			}
		}
	}
	return resp, nil
}
