package tf

import (
	"context"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/object"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/shape"
)

var tagCharacters = regexp.MustCompile(`^[\pL\pZ\pN_.:/=+\-@]*$`)

// TagsField declares a map of tags.
func TagsField(name, doc string) shape.Field {
	return shape.Map(name, doc).Unmapped().Entries(shape.EntryLimits{
		Most: object.MaxTags, KeyLength: 128, ValueLength: 256, Key: tagCharacters, Value: tagCharacters,
		Characters: "use letters, digits, spaces and `_.:/=+-@`",
	}).Check("", func(r *shape.Report, v shape.Value) {
		for key, entry := range v.Entries() {
			if strings.HasPrefix(strings.ToLower(key), "aws:") || strings.HasPrefix(key, object.MarkPrefix) {
				r.Fail(entry, "has a reserved key: those that start with aws: are AWS's, and those that start with %s are the provider's",
					object.MarkPrefix)
			}
		}
	})
}

// TagPolicy is the provider block's default_tags and ignore_tags.
type TagPolicy struct {
	defaults       object.Tags
	keys, prefixes []string
	unknown        bool
}

// NewTagPolicy reads the provider block.
func NewTagPolicy(config shape.Value) TagPolicy {
	defaults, ignore := config.Get("default_tags"), config.Get("ignore_tags")
	fromEnv := func(name string) []string {
		return strings.FieldsFunc(os.Getenv(name), func(r rune) bool { return r == ',' })
	}
	t := TagPolicy{
		defaults: object.Tags{},
		keys:     append(ignore.Get("keys").Strings(), fromEnv("TF_AWS_IGNORE_TAGS_KEYS")...),
		prefixes: append(ignore.Get("key_prefixes").Strings(), fromEnv("TF_AWS_IGNORE_TAGS_KEY_PREFIXES")...),
		unknown:  !defaults.IsWhollyKnown() || !ignore.IsWhollyKnown(),
	}
	for _, variable := range os.Environ() {
		if entry, ok := strings.CutPrefix(variable, "TF_AWS_DEFAULT_TAGS_"); ok {
			key, value, _ := strings.Cut(entry, "=")
			t.defaults[key] = value
		}
	}
	maps.Copy(t.defaults, defaults.Get("tags").StringMap())
	return t
}

func (t TagPolicy) ignores(key string) bool {
	return slices.Contains(t.keys, key) || slices.ContainsFunc(t.prefixes, func(p string) bool { return strings.HasPrefix(key, p) })
}

// Managed returns the tags that the provider reads and changes.
func (t TagPolicy) Managed(tags object.Tags) object.Tags {
	kept := tags.Plain()
	maps.DeleteFunc(kept, func(key, _ string) bool { return t.ignores(key) })
	return kept
}

func (t TagPolicy) withDefaults(tags shape.Value) object.Tags {
	all := maps.Clone(t.defaults)
	maps.Copy(all, tags.StringMap())
	return all
}

func (t TagPolicy) plan(p *Plan) error {
	if t.unknown || !p.Planned.Get("tags").IsWhollyKnown() {
		p.Unknown("tags_all")
		return nil
	}
	all := t.withDefaults(p.Planned.Get("tags"))
	if len(all) > object.MaxTags {
		return AttributeErrorf("tags", "Invalid tags", "tags and the provider's default_tags come to %d, and at most %d are allowed.", len(all),
			object.MaxTags)
	}
	p.Set("tags_all", shape.MapVal(t.Managed(all)))
	if !p.Creating() && !p.Changes("tags_all") {
		p.Set("tags_all", p.Prior.Get("tags_all").Raw())
	}
	return nil
}

// WantedTags returns the tags for a new object.
func (op *Operation) WantedTags() object.Tags { return op.Tags.withDefaults(op.Planned.Get("tags")) }

// TagChange returns the managed tags before and after an update.
func (op *Operation) TagChange() (before, after object.Tags) {
	return op.Tags.Managed(op.Prior.Get("tags_all").StringMap()), op.Tags.Managed(op.WantedTags())
}

// SetTags records the tags that AWS holds. A default tag is left out of tags,
// unless the user has written it there too.
func (op *Operation) SetTags(live object.Tags) {
	written := object.Tags(op.State.Get("tags").StringMap())
	all := op.Tags.Managed(live.Beside(written.With(op.Tags.defaults)))
	own := object.Tags{}
	for key, value := range all {
		if byDefault, ok := op.Tags.defaults[key]; !ok || byDefault != value || written.Has(key) {
			own[key] = value
		}
	}
	for key, value := range written {
		if op.Tags.ignores(key) {
			own[key] = value
		}
	}
	if !maps.Equal(own, written) {
		op.Set("tags", shape.MapVal(own))
	}
	if before := op.State.Get("tags_all"); before.IsNull() || !maps.Equal(all, before.StringMap()) {
		op.Set("tags_all", shape.MapVal(all))
	}
}

// UpdateTags applies a change of tags to a SageMaker object.
func UpdateTags(ctx context.Context, op *Operation) error {
	before, after := op.TagChange()
	if len(after) >= object.MaxTags && len(before) < object.MaxTags { // the mark makes room
		before[object.OwnerKey] = ""
	}
	if err := object.Retag(ctx, op.AWS, op.State.Get("arn").Str(), before, after); err != nil {
		return err
	}
	op.Commit("tags", "tags_all")
	return nil
}
