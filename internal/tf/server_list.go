package tf

import (
	"context"
	"regexp"
	"strings"

	"github.com/hashicorp/go-cty/cty"
	"github.com/hashicorp/terraform-plugin-go/tfprotov5"
	"github.com/hashicorp/terraform-plugin-sdk/v2/diag"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/notice"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/shape"
)

// Listed is an object that a list has found.
type Listed struct{ Name, ARN string }

var namePart = regexp.MustCompile(`^[a-zA-Z0-9-]+$`)

func listFields() shape.Fields {
	return shape.Fields{
		shape.String("name_contains", "List only those whose names contain this.").MaxLength(63).
			Matching(namePart, "letters, digits and hyphens"),
		regionField("Where to look"),
	}
}

func (r *Resource) listDoc() string {
	return "Finds the objects that can be imported as a `" + TypePrefix + r.Name + "`. What the provider has made for its own use is left out."
}

// ValidateListResourceConfig checks a list block.
func (s *Server) ValidateListResourceConfig(
	ctx context.Context, req *tfprotov5.ValidateListResourceConfigRequest,
) (*tfprotov5.ValidateListResourceConfigResponse, error) {
	return &tfprotov5.ValidateListResourceConfigResponse{Diagnostics: validateBlock(ctx, listFields(), nil, req.Config)}, nil
}

// ListResource serves terraform query. Terraform stops listening at its limit, and at a result that has no identity.
// So each result waits until the next is known, and the last one carries the diagnostics.
func (s *Server) ListResource(ctx context.Context, req *tfprotov5.ListResourceRequest) (*tfprotov5.ListResourceServerStream, error) {
	results := func(yield func(tfprotov5.ListResourceResult) bool) {
		var last tfprotov5.ListResourceResult
		wanted := true
		diags := Guard(s.StopContext(ctx), "Listing failed", func(ctx context.Context) error {
			return s.list(ctx, req, func(result tfprotov5.ListResourceResult) bool {
				wanted, last = last.Identity == nil || yield(last), result
				return wanted
			})
		})
		last.Diagnostics = protocolDiagnostics(diags)
		if wanted && (last.Identity != nil || len(diags) > 0) {
			yield(last)
		}
	}
	return &tfprotov5.ListResourceServerStream{Results: results}, nil
}

func (s *Server) list(ctx context.Context, req *tfprotov5.ListResourceRequest, yield func(tfprotov5.ListResourceResult) bool) error {
	config, err := decode(listFields(), req.Config)
	if err != nil {
		return err
	}
	region, err := s.configured().online(config.Get("region").Str())
	if err != nil {
		return err
	}
	var count int64
	for found, err := range s.resources[req.TypeName].List(ctx, region, config.Get("name_contains").Str()) {
		if err != nil {
			return err
		}
		if req.Limit > 0 && count == req.Limit {
			notice.Warn(ctx, "The list is cut short", "There are more than %d of %s. Raise limit in the list block.", count, req.TypeName)
			return nil
		}
		result, err := s.resultOf(ctx, req, region, found)
		if err != nil {
			return err
		}
		if result.Identity == nil {
			continue
		}
		if count++; !yield(result) {
			return nil
		}
	}
	return nil
}

// resultOf reads an object as an import would, if Terraform asks for more than its identity.
// The result has no identity if the object cannot be imported.
func (s *Server) resultOf(
	ctx context.Context, req *tfprotov5.ListResourceRequest, region *Region, found Listed,
) (result tfprotov5.ListResourceResult, err error) {
	r := s.resources[req.TypeName]
	state := r.stub(map[string]string{"id": found.Name, "name": found.Name, "arn": found.ARN, "region": region.AWS.Region})
	if req.IncludeResource {
		x, op := &exchange{typeName: req.TypeName, private: r.NewPrivateState()}, &Operation{Prior: state}
		x.private.Import = &importRequest{}
		for _, d := range r.perform(context.WithValue(ctx, exchangeKey{}, x), s.configured(), reading, op) {
			if d.Severity == diag.Error {
				notice.Warn(ctx, "Left out of the list", "%s %q: %s", strings.ReplaceAll(r.Name, "_", " "), found.Name, d.Detail)
				return result, ctx.Err()
			}
		}
		if op.ID() == "" {
			return result, nil
		}
		if result.Resource, err = encode(x.state); err != nil {
			return result, err
		}
	}
	identity, err := r.Identity.encode(state)
	result.DisplayName, result.Identity = found.Name, identity
	return result, err
}

// stub returns a state in which only the given string attributes are set.
func (r *Resource) stub(known map[string]string) shape.Value {
	attrs := map[string]cty.Value{}
	for name, t := range r.valueType().AttributeTypes() {
		attrs[name] = cty.NullVal(t)
	}
	for name, value := range known {
		attrs[name] = cty.StringVal(value)
	}
	return r.allFields().WithEmptyBlocks(shape.Wrap(cty.ObjectVal(attrs)))
}
