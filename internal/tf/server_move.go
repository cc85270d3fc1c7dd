package tf

import (
	"context"
	"encoding/json"
	"path"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws/arn"
	"github.com/hashicorp/terraform-plugin-go/tfprotov5"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/apierr"
)

// MoveResourceState serves moved blocks. The types that may be moved have the
// same attributes, so a move is an upgrade, which drops those we do not know.
func (s *Server) MoveResourceState(
	ctx context.Context, req *tfprotov5.MoveResourceStateRequest,
) (*tfprotov5.MoveResourceStateResponse, error) {
	resp := &tfprotov5.MoveResourceStateResponse{TargetPrivate: req.SourcePrivate}
	diags := Guard(ctx, "Moving the resource failed", func(ctx context.Context) error {
		if err := s.checkMove(req); err != nil {
			return err
		}
		upgraded, err := s.UpgradeResourceState(ctx,
			&tfprotov5.UpgradeResourceStateRequest{TypeName: req.TargetTypeName, RawState: req.SourceState})
		if err == nil {
			resp.TargetState, resp.Diagnostics = upgraded.UpgradedState, upgraded.Diagnostics
		}
		return err
	})
	resp.Diagnostics = append(resp.Diagnostics, protocolDiagnostics(diags)...)
	return resp, nil
}

func (s *Server) checkMove(req *tfprotov5.MoveResourceStateRequest) error {
	const summary = "Unsupported move"
	target, ok := s.resources[req.TargetTypeName]
	if !ok || req.SourceState == nil {
		return apierr.Problemf(summary, "nothing can be moved to %s", req.TargetTypeName)
	}
	source := req.SourceProviderAddress
	// Terraform sends the provider's whole address; OpenTofu, only its last part.
	known := source == "aws" || strings.HasSuffix(source, "/hashicorp/aws") || path.Base(source) == "sagemaker"
	if !known || !slices.Contains(target.TypeNames(), req.SourceTypeName) {
		return apierr.Problemf(summary, "%s of %s cannot be moved to %s, which takes only %s of hashicorp/aws or of this provider. "+
			"Use a removed block and an import block instead.", req.SourceTypeName, source, req.TargetTypeName, strings.Join(target.TypeNames(),
			" or "))
	}
	if req.SourceSchemaVersion != 0 {
		return apierr.Problemf(summary, "%s is stored in schema version %d, which is newer than this provider knows. "+
			"Use a removed block and an import block instead.", req.SourceTypeName, req.SourceSchemaVersion)
	}
	return nil
}

// UpgradeResourceState gives state from hashicorp/aws 5.x the region that it
// lacks, so that even a plan without a refresh finds it unchanged.
func (s *Server) UpgradeResourceState(
	ctx context.Context, req *tfprotov5.UpgradeResourceStateRequest,
) (*tfprotov5.UpgradeResourceStateResponse, error) {
	if req.RawState != nil {
		patched := *req
		patched.RawState = &tfprotov5.RawState{JSON: withRegion(req.RawState.JSON), Flatmap: req.RawState.Flatmap}
		req = &patched
	}
	return s.ProviderServer.UpgradeResourceState(ctx, req)
}

// withRegion leaves state that it cannot read to the SDK, which reports it.
func withRegion(state []byte) []byte {
	var head struct{ Region, ARN string }
	if json.Unmarshal(state, &head) != nil || head.Region != "" {
		return state
	}
	var attrs map[string]json.RawMessage
	parsed, err := arn.Parse(head.ARN)
	if err != nil || json.Unmarshal(state, &attrs) != nil {
		return state
	}
	attrs["region"], _ = json.Marshal(parsed.Region)
	patched, err := json.Marshal(attrs)
	if err != nil {
		return state
	}
	return patched
}
