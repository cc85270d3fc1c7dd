package provider

import (
	"context"

	"github.com/hashicorp/terraform-plugin-go/tfprotov5"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/shape"
)

func (s *server) GetMetadata(ctx context.Context, req *tfprotov5.GetMetadataRequest) (*tfprotov5.GetMetadataResponse, error) {
	resp, err := s.ProviderServer.GetMetadata(ctx, req)
	if err == nil {
		resp.ServerCapabilities.MoveResourceState = true
	}
	return resp, err
}

// GetProviderSchema advertises moves, and describes the timeouts block, which the SDK leaves bare.
func (s *server) GetProviderSchema(ctx context.Context, req *tfprotov5.GetProviderSchemaRequest) (*tfprotov5.GetProviderSchemaResponse, error) {
	resp, err := s.ProviderServer.GetProviderSchema(ctx, req)
	if err != nil {
		return resp, err
	}
	resp.ServerCapabilities.MoveResourceState = true
	for name, r := range s.resources {
		for _, block := range resp.ResourceSchemas[name].Block.BlockTypes {
			if block.TypeName == "timeouts" {
				r.timeouts.describe(block.Block)
			}
		}
	}
	return resp, nil
}

// Declarations returns the fields of each resource and data source, by type
// name. The manual needs them: the protocol carries no descriptions for the
// inside of a read-only block.
func Declarations() (ofResources, ofDataSources map[string]shape.Fields) {
	ofResources, ofDataSources = map[string]shape.Fields{}, map[string]shape.Fields{}
	for _, r := range resources() {
		ofResources[typePrefix+r.name] = r.fields()
	}
	for _, d := range dataSources() {
		ofDataSources[typePrefix+d.name] = d.fields()
	}
	return ofResources, ofDataSources
}
