package fleet

import (
	"context"
	"slices"
	"strings"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/catalog"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/custody"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/object"
)

// OrderCopy asks for a copy, which is deployed in place of a source of some revision.
func (s State) OrderCopy(spec *catalog.Spec, source, revision string) custody.Order {
	return custody.Order{Spec: spec, Tags: s.Tags, Mark: custody.Mark{Role: custody.Scratch, CopyOf: source, Content: revision}}
}

// tagsPrefix is written to AWS, so it must never change.
const tagsPrefix = "tags-"

// TagsOf is the Content in the mark of a pinned copy. It stands for the images that its source names.
func TagsOf(model *catalog.Spec) string { return tagsPrefix + object.Hash(model.Images()) }

// IsPinned reports whether a mark is that of a pinned copy.
func IsPinned(mark custody.Mark) bool { return strings.HasPrefix(mark.Content, tagsPrefix) }

// OrderPinned asks for a copy of each model that names an image by one of the tags. The copy names it by digest.
// names leads from the name of such a model to that of its copy, which the fleet does not run yet.
func (r *Region) OrderPinned(
	ctx context.Context, s State, models []*catalog.Spec, digests catalog.Digests,
) (names map[string]string, orders []custody.Order, _ error) {
	names = map[string]string{}
	for _, model := range models {
		ref, pinned := model.Ref(), model.Pinned(digests)
		if slices.Equal(pinned.Images(), model.Images()) {
			continue
		}
		source, err := r.CopyMark(ctx, ref)
		if err != nil {
			return nil, nil, err
		}
		names[ref.Name] = custody.CopyName(source.CopyOf, object.Hash(s.Live.Ref.Name, s.Live.Deployed(), ref.Name, pinned.Images()))
		orders = append(orders, s.OrderCopy(pinned.Renamed(names[ref.Name]), source.CopyOf, TagsOf(model)))
	}
	return names, orders, nil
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
