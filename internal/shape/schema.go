package shape

import (
	"slices"
	"strconv"
	"strings"

	"github.com/hashicorp/go-cty/cty"
	"github.com/hashicorp/terraform-plugin-sdk/v2/helper/schema"
)

// Schema returns the fields as the plugin SDK wants them.
func (fs Fields) Schema() map[string]*schema.Schema {
	out := make(map[string]*schema.Schema, len(fs))
	for _, f := range fs {
		out[f.name] = f.schema()
	}
	return out
}

var sdkTypes = map[kind]schema.ValueType{
	kindString: schema.TypeString, kindInt: schema.TypeInt, kindFloat: schema.TypeFloat, kindBool: schema.TypeBool,
	kindStringList: schema.TypeList, kindStringSet: schema.TypeSet, kindStringMap: schema.TypeMap,
	kindBlockList: schema.TypeList, kindBlockSet: schema.TypeSet,
}

func (f Field) schema() *schema.Schema {
	s := &schema.Schema{
		Type:        sdkTypes[f.kind],
		Description: f.description(),
		Required:    f.required,
		Optional:    !f.required && !f.output,
		Computed:    f.filled || f.output,
		ForceNew:    f.replaces,
		Sensitive:   f.sensitive,
		WriteOnly:   f.writeOnly,
	}
	switch f.kind {
	case kindBlockList, kindBlockSet:
		s.Elem = &schema.Resource{Schema: f.children.Schema()}
		s.MinItems, s.MaxItems = f.minItems, f.maxItems
	case kindStringList, kindStringSet, kindStringMap:
		s.Elem = &schema.Schema{Type: schema.TypeString}
	case kindString:
		if f.same != nil {
			s.DiffSuppressFunc = func(_, before, after string, _ *schema.ResourceData) bool { return f.same(before, after) }
		}
	}
	if f.hasDefault() {
		s.Default = f.sdkDefault()
	}
	return s
}

// SuitsSchema reports whether the SDK can have no objection to a configuration.
func (fs Fields) SuitsSchema(config Value) bool {
	return !slices.ContainsFunc(fs, func(f Field) bool { return !f.suitsSchema(config.lookup(f.name)) })
}

func (f Field) suitsSchema(v Value) bool {
	items := v.Items()
	switch {
	case v.IsNull():
		return !f.required
	case f.output, f.writeOnly:
		return false
	case f.IsBlock(): // Terraform itself counts them
		return !slices.ContainsFunc(items, func(item Value) bool { return !f.children.SuitsSchema(item) })
	case f.kind == kindInt:
		return v.Float() == float64(v.Int())
	}
	return !slices.ContainsFunc(items, Value.IsNull)
}

func (f Field) sdkDefault() any {
	v := Wrap(f.fallback)
	switch f.kind {
	case kindInt:
		return v.Int()
	case kindFloat:
		return v.Float()
	case kindBool:
		return v.Bool()
	default:
		return v.Str()
	}
}

// description is the field's own text followed by all that its declaration
// implies, so that the manual cannot disagree with the checks.
func (f Field) description() string {
	parts := slices.Concat([]string{f.doc}, f.limits)
	switch {
	case f.single:
		parts = append(parts, "At most one.")
	case !f.IsBlock() && f.maxItems > 0:
		parts = append(parts, "Takes "+span(f.minItems, f.maxItems)+" entries.")
	}
	if f.hasDefault() {
		parts = append(parts, "Defaults to `"+literal(f.fallback)+"`.")
	}
	if f.replaces {
		parts = append(parts, "Changing it forces replacement.")
	}
	return strings.Join(parts, " ")
}

func span(least, most int) string {
	if least == 0 {
		return "up to " + strconv.Itoa(most)
	}
	return strconv.Itoa(least) + " to " + strconv.Itoa(most)
}

func literal(v cty.Value) string {
	switch v.Type() {
	case cty.Bool:
		return strconv.FormatBool(v.True())
	case cty.Number:
		return v.AsBigFloat().Text('f', -1)
	default:
		return v.AsString()
	}
}
