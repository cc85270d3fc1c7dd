package catalog

import (
	"context"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/apierr"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/object"
)

// Content is all that decides what a fleet serves: an endpoint's configuration and its models, or a component's models.
type Content struct {
	Config  *Spec // nil if it is missing, and for a component
	Models  []*Spec
	Missing []Ref
	// Inline has the containers that a component names itself. No Edition covers it.
	Inline ComponentSpecs
	// Denied says that all of it is missing only because the role may not read it.
	Denied bool
}

// Content reads objects, and the models of a configuration among them.
func (c *Catalog) Content(ctx context.Context, refs []Ref, maxAge time.Duration) (Content, error) {
	return Gather(refs, func(ref Ref) (*Spec, error) { return c.Spec(ctx, ref, maxAge) })
}

// ContentIfAllowed is Content for a caller who can do without.
func (c *Catalog) ContentIfAllowed(ctx context.Context, refs []Ref, maxAge time.Duration) (Content, error) {
	content, err := c.Content(ctx, refs, maxAge)
	if c.AWS.WarnIfDenied(ctx, err, "a model or configuration that is replaced under the same name may not be rolled out") {
		return Content{Missing: refs, Denied: true}, nil
	}
	return content, err
}

// Upcoming is Content as it will be when this run gets to the fleets, less the parts that are not known yet.
func (c *Catalog) Upcoming(ctx context.Context, refs []Ref) (Content, error) {
	return Gather(refs, func(ref Ref) (*Spec, error) {
		if planned := c.Planned(ref); planned.Creates {
			return planned.Spec, nil
		}
		return c.Spec(ctx, ref, ThisRun)
	})
}

// Gather is Content with another way to read each part. A part that is nil is missing.
func Gather(refs []Ref, read func(Ref) (*Spec, error)) (Content, error) {
	var content Content
	for i := 0; i < len(refs); i++ {
		spec, err := read(refs[i])
		switch {
		case apierr.IgnoreMissing(err, refs[i].Kind) != nil:
			return Content{}, err
		case spec == nil:
			content.Missing = append(content.Missing, refs[i])
		case spec.Config != nil:
			content.Config, refs = spec, Union(refs, spec.Models())
		default:
			content.Models = append(content.Models, spec)
		}
	}
	return content, nil
}

// Specs returns the parts that exist, models first.
func (c Content) Specs() []*Spec {
	if c.Config == nil {
		return c.Models
	}
	return append(slices.Clone(c.Models), c.Config)
}

// Refs names every part, the missing ones too.
func (c Content) Refs() []Ref {
	refs := slices.Clone(c.Missing)
	for _, spec := range c.Specs() {
		refs = append(refs, spec.Ref())
	}
	return refs
}

// IDs is Refs with the creation times of the parts that exist.
func (c Content) IDs() (ids []ID) {
	for _, ref := range c.Missing {
		ids = append(ids, ID{Ref: ref})
	}
	for _, spec := range c.Specs() {
		ids = append(ids, spec.ID())
	}
	return ids
}

// Model returns the model of that name, or nil.
func (c Content) Model(name string) *Spec {
	if i := slices.IndexFunc(c.Models, func(m *Spec) bool { return m.Ref().Folded() == ModelRef(name).Folded() }); i >= 0 {
		return c.Models[i]
	}
	return nil
}

// ModelNames returns the model of each variant that has one, by variant name.
func (c Content) ModelNames() map[string]string {
	names := map[string]string{}
	for _, v := range c.Config.Variants() {
		if v.ModelName != nil {
			names[aws.ToString(v.VariantName)] = *v.ModelName
		}
	}
	return names
}

// ContainersOf returns how many a variant runs, and 0 if that does not show.
func (c Content) ContainersOf(variant string) int {
	if c.Config == nil {
		return 0
	}
	model := c.Model(c.ModelNames()[variant])
	if model == nil || len(model.Packages()) > 0 {
		return 0
	}
	return len(model.containers())
}

// IsOlder reports whether every part was created by the given time.
func (c Content) IsOlder(than time.Time) bool {
	return !slices.ContainsFunc(c.Specs(), func(s *Spec) bool { return s.Created.After(than) })
}

// IsExpected reports whether this run plans to create any of the objects.
func (c *Catalog) IsExpected(refs []Ref) bool {
	return slices.ContainsFunc(refs, func(ref Ref) bool { return c.Planned(ref).Creates })
}

// IsNew reports whether this run has created any of the objects.
func (c *Catalog) IsNew(refs []Ref) bool { return slices.ContainsFunc(refs, c.created.Get) }

// Edition stands for content in two ways. Hash covers what Describe says, so that a copy or an identical
// replacement has the same one. Stamp covers which objects they are. Those cannot change, so it holds
// although Describe begins to report more.
type Edition struct {
	Hash  string `json:"hash,omitempty"`
	Stamp string `json:"stamp,omitempty"`
}

// Unreadable is the Edition of content of which a part cannot be read.
var Unreadable = Edition{Hash: "unreadable"}

// Damaged is the Edition of content of which somebody has replaced a part, or deleted one that is not made again.
// With its stamp, no later read is taken for it.
var Damaged = Edition{Hash: "damaged", Stamp: "damaged"}

// Is reports whether two editions are of the same content.
func (e Edition) Is(other Edition) bool {
	return e.Hash == other.Hash || (e.Stamp != "" && e.Stamp == other.Stamp)
}

// Edition returns that of the content. Hashes are kept in state, so the method must never change.
func (c Content) Edition() Edition {
	if len(c.Missing) > 0 {
		return Unreadable
	}
	created := map[string]int64{}
	for _, spec := range c.Specs() {
		created[spec.Ref().Folded().String()] = spec.Created.UnixMilli()
	}
	byName, inOrder := map[string]string{}, []string{}
	for _, model := range c.Models {
		hash := model.FlatFields().Hash()
		byName[model.Ref().Folded().Name], inOrder = hash, append(inOrder, hash)
	}
	if c.Config == nil {
		return Edition{Hash: object.Hash(inOrder), Stamp: object.Hash(created)}
	}
	// The models' names count, since a fleet scales out from them.
	return Edition{Hash: object.Hash(c.Config.FlatFields(), byName), Stamp: object.Hash(created)}
}

// Renewed returns the content's present Edition if it is the same content, and e otherwise.
// An Edition without a stamp is of content that has not been replaced since its fleet started.
func (e Edition) Renewed(c Content, fleetStarted time.Time) Edition {
	if now := c.Edition(); now != Unreadable && (e.Is(now) || (e.Stamp == "" && c.IsOlder(fleetStarted))) {
		return now
	}
	return e
}
