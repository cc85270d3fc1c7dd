package provider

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

func tagsField(name, doc string) shape.Field {
	return shape.Map(name, doc).Unmapped().Entries(shape.EntryLimits{
		Most: object.MaxTags, KeyLength: 128, ValueLength: 256, Key: tagCharacters, Value: tagCharacters,
		Characters: "use letters, digits, spaces and `_.:/=+-@`",
	}).Check("", func(r *shape.Report, v shape.Value) {
		for key, entry := range v.Entries() {
			if strings.HasPrefix(strings.ToLower(key), "aws:") || strings.HasPrefix(key, object.MarkPrefix) {
				r.Fail(entry, "has a reserved key: those that start with aws: are AWS's, and those that start with %s are the provider's", object.MarkPrefix)
			}
		}
	})
}

// tagPolicy is the provider block's default_tags and ignore_tags.
type tagPolicy struct {
	defaults       object.Tags
	keys, prefixes []string
	unknown        bool
}

func newTagPolicy(config shape.Value) tagPolicy {
	defaults, ignore := config.Get("default_tags"), config.Get("ignore_tags")
	fromEnv := func(name string) []string {
		return strings.FieldsFunc(os.Getenv(name), func(r rune) bool { return r == ',' })
	}
	t := tagPolicy{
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

func (t tagPolicy) ignores(key string) bool {
	return slices.Contains(t.keys, key) || slices.ContainsFunc(t.prefixes, func(p string) bool { return strings.HasPrefix(key, p) })
}

// managed returns the tags that the provider reads and changes.
func (t tagPolicy) managed(tags object.Tags) object.Tags {
	kept := tags.Plain()
	maps.DeleteFunc(kept, func(key, _ string) bool { return t.ignores(key) })
	return kept
}

func (t tagPolicy) withDefaults(tags shape.Value) object.Tags {
	all := maps.Clone(t.defaults)
	maps.Copy(all, tags.StringMap())
	return all
}

func (t tagPolicy) plan(p *plan) error {
	if t.unknown || !p.planned.Get("tags").IsWhollyKnown() {
		p.unknown("tags_all")
		return nil
	}
	all := t.withDefaults(p.planned.Get("tags"))
	if len(all) > object.MaxTags {
		return attributeErrorf("tags", "Invalid tags", "tags and the provider's default_tags come to %d, and at most %d are allowed.", len(all), object.MaxTags)
	}
	p.set("tags_all", shape.MapVal(t.managed(all)))
	if !p.creating() && !p.changes("tags_all") {
		p.set("tags_all", p.prior.Get("tags_all").Raw())
	}
	return nil
}

// wantedTags returns the tags for a new object.
func (op *operation) wantedTags() object.Tags { return op.tags.withDefaults(op.planned.Get("tags")) }

// tagChange returns the managed tags before and after an update.
func (op *operation) tagChange() (before, after object.Tags) {
	return op.tags.managed(op.prior.Get("tags_all").StringMap()), op.tags.managed(op.wantedTags())
}

// setTags records the tags that AWS holds. A default tag is left out of tags,
// unless the user has written it there too.
func (op *operation) setTags(live object.Tags) {
	all, written := op.tags.managed(live), object.Tags(op.state.Get("tags").StringMap())
	own := object.Tags{}
	for key, value := range all {
		if byDefault, ok := op.tags.defaults[key]; !ok || byDefault != value || written.Has(key) {
			own[key] = value
		}
	}
	for key, value := range written {
		if op.tags.ignores(key) {
			own[key] = value
		}
	}
	if !maps.Equal(own, written) {
		op.set("tags", shape.MapVal(own))
	}
	if before := op.state.Get("tags_all"); before.IsNull() || !maps.Equal(all, before.StringMap()) {
		op.set("tags_all", shape.MapVal(all))
	}
}

// updateTags applies a change of tags to a SageMaker object.
func updateTags(ctx context.Context, op *operation) error {
	before, after := op.tagChange()
	if err := object.Retag(ctx, op.aws, op.state.Get("arn").Str(), before, after); err != nil {
		return err
	}
	op.commit("tags", "tags_all")
	return nil
}
