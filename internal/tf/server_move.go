package tf

import (
	"cmp"
	"context"
	"encoding/json"
	"path"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws/arn"
	ctyjson "github.com/hashicorp/go-cty/cty/json"
	"github.com/hashicorp/terraform-plugin-go/tfprotov5"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/apierr"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/shape"
)

// Absorption says how a type takes over the objects of another. It is an import that starts with some of the state.
type Absorption struct {
	// From is the other's Resource.Name.
	From string
	// Kept are the attributes that mean the same in both.
	Kept []string
	// Check, if it returns an error, refuses the move. It is given the attributes of the other's state that this type has too.
	Check func(shape.Value) error
}

// MoveResourceState serves moved blocks. A move is an upgrade, which drops the attributes that the target lacks.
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
		if err != nil {
			return err
		}
		resp.TargetState, resp.Diagnostics = upgraded.UpgradedState, upgraded.Diagnostics
		if target := s.resources[req.TargetTypeName]; !failed(resp.Diagnostics) && s.resources[req.SourceTypeName] != target {
			return target.absorb(resp)
		}
		return nil
	})
	resp.Diagnostics = append(resp.Diagnostics, protocolDiagnostics(diags)...)
	return resp, nil
}

// absorb keeps the attributes that both types share. The next read fills in the rest, since the provider is not configured yet.
func (r *Resource) absorb(resp *tfprotov5.MoveResourceStateResponse) error {
	var state shape.Value
	err := r.unpack(packed{&state: resp.TargetState})
	if err != nil {
		return err
	}
	if err := r.Absorbs.Check(state); err != nil {
		return err
	}
	state = r.allFields().WithEmptyBlocks(nulled(state, r.Fields().Without(r.Absorbs.Kept...).Names()...))
	resp.TargetState, err = encode(state.Raw())
	if err != nil {
		return err
	}
	private := r.NewPrivateState()
	private.Import = &importRequest{}
	resp.TargetPrivate, err = private.into(nil)
	return err
}

// sourcesOf returns the names of the types whose state can be moved to a type.
func (s *Server) sourcesOf(target *Resource) []string {
	if target.Absorbs == nil {
		return target.TypeNames()
	}
	return append(target.TypeNames(), s.resources[TypePrefix+target.Absorbs.From].TypeNames()...)
}

func (s *Server) checkMove(req *tfprotov5.MoveResourceStateRequest) error {
	const summary, advice = "Unsupported move", "Use a removed block and an import block instead."
	target, ok := s.resources[req.TargetTypeName]
	if !ok || req.SourceState == nil {
		return apierr.Problemf(summary, "nothing can be moved to %s", req.TargetTypeName)
	}
	source, sources := req.SourceProviderAddress, s.sourcesOf(target)
	// Terraform sends the provider's whole address; OpenTofu, only its last part.
	known := source == "aws" || strings.HasSuffix(source, "/hashicorp/aws") || path.Base(source) == "sagemaker"
	if !known || !slices.Contains(sources, req.SourceTypeName) {
		return apierr.Problemf(summary, "%s of %s cannot be moved to %s, which takes only the state of %s. %s",
			req.SourceTypeName, source, req.TargetTypeName, strings.Join(sources, " or "), advice)
	}
	if req.SourceSchemaVersion != 0 {
		return apierr.Problemf(summary, "%s is stored in schema version %d, which is newer than this provider knows. %s",
			req.SourceTypeName, req.SourceSchemaVersion, advice)
	}
	return nil
}

// UpgradeResourceState gives state from hashicorp/aws what it lacks, so that even a plan without
// a refresh finds it unchanged: 5.x stores no region, and an inference component has no id.
func (s *Server) UpgradeResourceState(
	ctx context.Context, req *tfprotov5.UpgradeResourceStateRequest,
) (*tfprotov5.UpgradeResourceStateResponse, error) {
	if req.RawState != nil {
		patched := *req
		patched.RawState = &tfprotov5.RawState{JSON: completed(req.RawState.JSON), Flatmap: req.RawState.Flatmap}
		req = &patched
		// Most state has no attribute to drop, which the SDK takes long to find out.
		if state, err := s.resources[req.TypeName].parse(req.RawState.JSON); err == nil {
			return &tfprotov5.UpgradeResourceStateResponse{UpgradedState: state}, nil
		}
	}
	return s.GRPCProviderServer.UpgradeResourceState(ctx, req)
}

// parse fails on state that has an attribute which the type lacks.
func (r *Resource) parse(text []byte) (*tfprotov5.DynamicValue, error) {
	state, err := ctyjson.Unmarshal(text, r.valueType())
	if err != nil {
		return nil, err
	}
	return encode(r.allFields().WithEmptyBlocks(shape.Wrap(state)).Raw())
}

// completed adds a missing region and id to raw state. It returns unreadable state as it is, for the SDK to report.
func completed(state []byte) []byte {
	var head struct{ ID, Name, Region, ARN string }
	if json.Unmarshal(state, &head) != nil || (head.Region != "" && head.ID != "") {
		return state
	}
	var attrs map[string]json.RawMessage
	parsed, err := arn.Parse(head.ARN)
	if err != nil || json.Unmarshal(state, &attrs) != nil {
		return state
	}
	attrs["region"], _ = json.Marshal(cmp.Or(head.Region, parsed.Region))
	attrs["id"], _ = json.Marshal(cmp.Or(head.ID, head.Name))
	patched, err := json.Marshal(attrs)
	if err != nil {
		return state
	}
	return patched
}
