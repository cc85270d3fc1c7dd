package shape

import (
	"strconv"
	"strings"

	"github.com/hashicorp/go-cty/cty"
)

// Value is a Terraform value that remembers where it stands in its resource.
// Its methods are safe on null, unknown and missing values: they return zeros.
type Value struct {
	raw cty.Value
	place
	// declared is the type of a value whose raw cannot say, because what holds it is absent or unknown.
	declared cty.Type
	// isUnedited is set on an element that WithEach hands out. An edit returns a Value without it.
	isUnedited bool
}

// place is where a value stands. An attribute's path is put together only when it is needed, since most never are.
type place struct {
	within    cty.Path
	attribute string
}

// Wrap makes a Value of the root of a resource.
func Wrap(v cty.Value) Value { return Value{raw: v} }

// Raw returns the underlying value, or cty.NilVal for a missing one.
func (v Value) Raw() cty.Value { return v.raw }

// Path returns where the value stands.
func (p place) Path() cty.Path {
	if p.attribute == "" {
		return p.within
	}
	return p.within.GetAttr(p.attribute)
}

// Address spells the value's path as it is written in HCL.
func (v Value) Address() string {
	var b strings.Builder
	for _, step := range v.Path() {
		switch s := step.(type) {
		case cty.GetAttrStep:
			b.WriteString("." + s.Name)
		case cty.IndexStep:
			if s.Key.Type() == cty.String {
				b.WriteString("[" + strconv.Quote(s.Key.AsString()) + "]")
			} else {
				b.WriteString("[" + literal(s.Key) + "]")
			}
		}
	}
	return strings.TrimPrefix(b.String(), ".")
}

// IsUnknown reports whether the value will only be known at apply.
func (v Value) IsUnknown() bool { return v.raw != cty.NilVal && !v.raw.IsKnown() }

// IsWhollyKnown reports whether nothing in the value is unknown.
func (v Value) IsWhollyKnown() bool { return v.raw == cty.NilVal || v.raw.IsWhollyKnown() }

// IsNull reports whether the value is null or missing.
func (v Value) IsNull() bool { return v.raw == cty.NilVal || v.raw.IsNull() }

func (v Value) present() bool { return !v.IsNull() && !v.IsUnknown() }

// IsSet reports whether the value is known and neither null, "" nor an empty collection.
func (v Value) IsSet() bool {
	switch {
	case !v.present():
		return false
	case v.raw.Type() == cty.String:
		return v.raw.AsString() != ""
	case v.raw.Type().IsCollectionType():
		return v.raw.LengthInt() > 0
	default:
		return true
	}
}

// IsUnset reports whether the value is known not to be set. An unknown value is
// neither set nor unset, so rules written with the two skip it.
func (v Value) IsUnset() bool { return !v.IsUnknown() && !v.IsSet() }

// Get returns an attribute. On a block it looks inside the first element.
// A name that the type lacks is a bug, which must not pass for a null.
func (v Value) Get(name string) Value {
	v.mustHave(name)
	return v.lookup(name)
}

func (v Value) mustHave(name string) {
	if t := v.objectType(); t.IsObjectType() && t.AttributeTypes()[name] == cty.NilType {
		panic("there is no attribute " + Value{place: place{v.Path(), name}}.Address())
	}
}

// objectType returns the type of an object, or of a block's elements.
func (v Value) objectType() cty.Type {
	t := v.declared
	if t == cty.NilType && v.raw != cty.NilVal {
		t = v.raw.Type()
	}
	if t.IsListType() {
		return t.ElementType()
	}
	return t
}

// lookup is Get for names from declarations, which a partial object may lack.
func (v Value) lookup(name string) Value {
	if v.present() && v.raw.Type().IsListType() && v.raw.LengthInt() > 0 {
		v = Value{raw: v.raw.Index(cty.Zero), place: place{within: v.Path().Index(cty.Zero)}}
	}
	child := Value{place: place{v.Path(), name}}
	t := v.objectType()
	if t.IsObjectType() {
		child.declared = t.AttributeTypes()[name] // AttributeType would normalise the name first
	}
	switch {
	case v.IsUnknown():
		child.raw = cty.DynamicVal
	case v.present() && v.raw.Type().IsObjectType() && child.declared != cty.NilType:
		child.raw = v.raw.GetAttr(name)
	}
	return child
}

// Items returns the elements of a list or set. Those of a set share its path.
func (v Value) Items() []Value {
	if !v.present() || (!v.raw.Type().IsListType() && !v.raw.Type().IsSetType()) {
		return nil
	}
	var items []Value
	for i, raw := range v.raw.AsValueSlice() {
		item := Value{raw: raw, place: v.place}
		if v.raw.Type().IsListType() {
			item.place = place{within: v.Path().Index(cty.NumberIntVal(int64(i)))}
		}
		items = append(items, item)
	}
	return items
}

// Entries returns the elements of a map that are not null.
func (v Value) Entries() map[string]Value {
	if !v.present() || !v.raw.Type().IsMapType() {
		return nil
	}
	entries := map[string]Value{}
	for k, raw := range v.raw.AsValueMap() {
		if !raw.IsNull() {
			entries[k] = Value{raw: raw, place: place{within: v.Path().Index(cty.StringVal(k))}}
		}
	}
	return entries
}

func (v Value) is(t cty.Type) bool { return v.present() && v.raw.Type() == t }

// Str returns a string.
func (v Value) Str() string {
	if !v.is(cty.String) {
		return ""
	}
	return v.raw.AsString()
}

// Float returns a number.
func (v Value) Float() float64 {
	if !v.is(cty.Number) {
		return 0
	}
	f, _ := v.raw.AsBigFloat().Float64()
	return f
}

// Int returns a whole number.
func (v Value) Int() int { return int(v.Float()) }

// IntOr returns a whole number, or fallback where there is none.
func (v Value) IntOr(fallback int) int {
	if !v.IsSet() {
		return fallback
	}
	return v.Int()
}

// Bool returns a boolean.
func (v Value) Bool() bool { return v.is(cty.Bool) && v.raw.True() }

// BoolOr returns a boolean, or fallback where there is none.
func (v Value) BoolOr(fallback bool) bool {
	if !v.IsSet() {
		return fallback
	}
	return v.Bool()
}

// Strings returns the elements of a list or set of strings.
func (v Value) Strings() []string {
	var out []string
	for _, item := range v.Items() {
		if item.present() {
			out = append(out, item.Str())
		}
	}
	return out
}

// StringMap returns the known, non-null elements of a map of strings.
func (v Value) StringMap() map[string]string {
	out := map[string]string{}
	for k, e := range v.Entries() {
		if e.present() {
			out[k] = e.Str()
		}
	}
	return out
}

// With returns an object with one attribute changed. A missing object gains it.
func (v Value) With(name string, to cty.Value) Value {
	if old := v.Get(name).raw; old != cty.NilVal && isQuickToCompare(old.Type()) && old.RawEquals(to) {
		return v
	}
	attrs := v.attributes()
	attrs[name] = to
	return Value{raw: cty.ObjectVal(attrs), place: v.place}
}

func isQuickToCompare(t cty.Type) bool { return t.IsPrimitiveType() || t.IsMapType() }

// WithEach returns an object with change applied to each element of one of its list blocks.
func (v Value) WithEach(block string, change func(i int, item Value) Value) Value {
	var items []cty.Value
	isEdited := false
	for i, item := range v.Get(block).Items() {
		item.isUnedited = true
		changed := change(i, item)
		items, isEdited = append(items, changed.raw), isEdited || !changed.isUnedited
	}
	if !isEdited {
		return v
	}
	return v.With(block, cty.ListVal(items))
}

func (v Value) attributes() map[string]cty.Value {
	if !v.present() {
		return map[string]cty.Value{}
	}
	// AsValueMap would make a value of each name, only to turn it back.
	types := v.raw.Type().AttributeTypes()
	attrs := make(map[string]cty.Value, len(types)+1)
	for name := range types {
		attrs[name] = v.raw.GetAttr(name)
	}
	return attrs
}

// MapVal converts a Go map to a Terraform map of strings.
func MapVal(m map[string]string) cty.Value {
	if len(m) == 0 {
		return cty.MapValEmpty(cty.String)
	}
	values := make(map[string]cty.Value, len(m))
	for k, s := range m {
		values[k] = cty.StringVal(s)
	}
	return cty.MapVal(values)
}

// ListVal converts a Go slice to a Terraform list of strings.
func ListVal(list []string) cty.Value {
	values := make([]cty.Value, len(list))
	for i, s := range list {
		values[i] = cty.StringVal(s)
	}
	return List("", "").collect(values)
}

// EnumVal converts a value of an SDK enum.
func EnumVal[E ~string](e E) cty.Value { return cty.StringVal(string(e)) }
