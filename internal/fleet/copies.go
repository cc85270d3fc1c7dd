package fleet

import (
	"context"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/catalog"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/custody"
)

// OrderCopy asks for a copy, which is deployed in place of a source of some revision.
func (s State) OrderCopy(spec *catalog.Spec, source, revision string) custody.Order {
	return custody.Order{Spec: spec, Tags: s.Tags, Mark: custody.Mark{Role: custody.Scratch, CopyOf: source, Content: revision}}
}

// CopyMark returns the mark of a copy. For any other object, it only has that object's own name as CopyOf.
func (r *Region) CopyMark(ctx context.Context, ref catalog.Ref) (custody.Mark, error) {
	own := custody.Mark{CopyOf: ref.Name}
	if !custody.IsCopy(ref) {
		return own, nil
	}
	spec, err := r.Lookup(ctx, ref, catalog.ThisRun)
	if spec == nil || r.MarkOf(spec).CopyOf == "" {
		return own, err
	}
	return r.MarkOf(spec), nil
}
