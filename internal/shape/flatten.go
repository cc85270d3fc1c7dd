package shape

import (
	"math"
	"reflect"
	"slices"
	"strconv"
	"time"

	"github.com/hashicorp/go-cty/cty"
)

// Flatten lays an SDK struct over prior, the object's earlier value. Where AWS
// says the same thing differently (order, letter case of ARNs, float32 rounding,
// an empty block, false for nothing) the earlier spelling stays, and so does
// every field that the struct lacks. Prior is null on import.
func (fs Fields) Flatten(in any, prior Value) Value {
	return Value{raw: fs.flatten(reflect.ValueOf(in), prior), place: prior.place}
}

func (fs Fields) flatten(in reflect.Value, prior Value) cty.Value {
	in = reflect.Indirect(in)
	attrs := prior.attributes()
	for _, f := range fs {
		if in.IsValid() && !f.local && fs.isSpelling(f, prior) {
			if sf, ok := f.StructField(in.Type()); ok {
				attrs[f.name] = f.flatten(in.Field(sf.Index[0]), prior.lookup(f.name))
				continue
			}
		}
		if _, ok := attrs[f.name]; !ok {
			attrs[f.name] = f.absent()
		}
	}
	return cty.ObjectVal(attrs)
}

// isSpelling reports whether a field is, of two that mean the same, the one that an object uses.
func (fs Fields) isSpelling(f Field, v Value) bool {
	if f.respells != "" {
		return v.lookup(f.name).IsSet()
	}
	return !f.IsBlock() || !slices.ContainsFunc(fs, func(other Field) bool { return other.respells == f.name && v.lookup(other.name).IsSet() })
}

func (f Field) flatten(in reflect.Value, prior Value) cty.Value {
	if f.IsBlock() {
		return f.flattenBlocks(in, prior)
	}
	got := Wrap(f.read(in))
	switch {
	case got.IsNull() && (f.hasDefault() || !prior.present()):
		return f.absent()
	case prior.present() && f.says(got, prior):
		return prior.raw
	case got.IsNull():
		return f.absent()
	case isBlank(got) && prior.IsNull() && !f.keepsZero(prior):
		return f.absent()
	}
	return got.raw
}

// keepsZero reports whether a 0 or false from AWS is recorded although the
// earlier value has none. On import, an explicit 0 must not be lost.
func (f Field) keepsZero(prior Value) bool {
	importing := prior.raw == cty.NilVal
	return f.required || f.output || f.filled || f.hasDefault() || (importing && f.kind != kindBool && !f.zeroInvalid)
}

// says reports whether a value from AWS means what the earlier one does.
func (f Field) says(got, prior Value) bool {
	switch {
	case f.kind == kindFloat && got.present():
		return got.Float() == prior.Float() || got.Float() == shortest(float32(prior.Float()))
	case f.kind == kindString && f.same != nil:
		return f.same(got.Str(), prior.Str())
	case f.arn:
		return slices.EqualFunc(got.Strings(), prior.Strings(), f.same)
	}
	return Equivalent(got, prior)
}

// read converts a scalar, list, set or map; cty.NilVal stands for nothing.
func (f Field) read(in reflect.Value) cty.Value {
	if in.IsZero() && in.Kind() != reflect.Bool {
		return cty.NilVal
	}
	in = reflect.Indirect(in)
	switch {
	case in.Type() == timeType:
		t, _ := reflect.TypeAssert[time.Time](in)
		return cty.StringVal(t.UTC().Format(time.RFC3339))
	case in.Kind() == reflect.String:
		return cty.StringVal(in.String())
	case in.Kind() == reflect.Bool:
		return cty.BoolVal(in.Bool())
	case in.CanInt():
		return cty.NumberIntVal(in.Int())
	case in.CanFloat() && (math.IsNaN(in.Float()) || math.IsInf(in.Float(), 0)):
		return cty.NilVal
	case in.CanFloat():
		return cty.MustParseNumberVal(strconv.FormatFloat(in.Float(), 'g', -1, in.Type().Bits()))
	case in.Len() == 0:
		return cty.NilVal
	case in.Kind() == reflect.Map:
		m, _ := reflect.TypeAssert[map[string]string](in)
		return MapVal(m)
	}
	items := make([]cty.Value, in.Len())
	for i := range items {
		items[i] = cty.StringVal(in.Index(i).String())
	}
	return f.collect(items)
}

// shortest returns the shortest decimal that rounds to x, so 0.8 stays 0.8.
func shortest(x float32) float64 {
	f, _ := strconv.ParseFloat(strconv.FormatFloat(float64(x), 'g', -1, 32), 64)
	return f
}

func (f Field) flattenBlocks(in reflect.Value, prior Value) cty.Value {
	var elements []reflect.Value
	if in.Kind() == reflect.Slice {
		for i := range in.Len() {
			elements = append(elements, in.Index(i))
		}
	} else if !in.IsZero() {
		elements = append(elements, in)
	}
	before := prior.Items()
	if f.key != "" {
		elements, before = f.pairByKey(elements, before)
	}
	var items []cty.Value
	for i, e := range elements {
		var earlier Value
		if i < len(before) && f.kind == kindBlockList {
			earlier = before[i]
		}
		if item, ok := f.flattenElement(e, earlier); ok {
			items = append(items, item)
		}
	}
	blank := func(v cty.Value) bool { return f.children.blank(Wrap(v)) }
	switch {
	case len(items) == 0 && len(before) == 1 && blank(before[0].raw):
		return prior.raw
	case len(items) == 1 && len(before) == 0 && in.Kind() != reflect.Slice && !f.required && f.children.sayNothing(Wrap(items[0])):
		return f.absent()
	}
	return f.collect(items)
}

// flattenElement reports false for a union member newer than the provider.
func (f Field) flattenElement(in reflect.Value, prior Value) (cty.Value, bool) {
	if in.Kind() != reflect.Interface {
		return f.children.flatten(in, prior), true
	}
	member := reflect.Indirect(in.Elem())
	attrs, found := map[string]cty.Value{}, false
	for _, c := range f.children {
		attrs[c.name] = c.absent()
		if t, ok := f.Member(c); ok && member.IsValid() && member.Type() == t {
			attrs[c.name], found = c.flatten(member.FieldByName("Value"), prior.lookup(c.name)), true
		}
	}
	return cty.ObjectVal(attrs), found
}

// pairByKey puts the elements in the order of their earlier selves, new ones
// last, and returns the earlier self of each.
func (f Field) pairByKey(elements []reflect.Value, before []Value) ([]reflect.Value, []Value) {
	key := f.children.Only(f.key)
	position := func(e reflect.Value) int {
		name := key.Flatten(e.Interface(), Value{}).lookup(f.key).Str()
		if i := slices.IndexFunc(before, func(b Value) bool { return b.lookup(f.key).Str() == name }); i >= 0 {
			return i
		}
		return len(before)
	}
	slices.SortStableFunc(elements, func(a, b reflect.Value) int { return position(a) - position(b) })
	paired := make([]Value, len(elements))
	for i, e := range elements {
		if at := position(e); at < len(before) {
			paired[i] = before[at]
		}
	}
	return elements, paired
}

// blank reports whether an object holds only what an empty block holds.
func (fs Fields) blank(v Value) bool {
	return !slices.ContainsFunc(fs, func(f Field) bool {
		child := v.lookup(f.name)
		if f.IsBlock() {
			return slices.ContainsFunc(child.Items(), func(item Value) bool { return !f.children.blank(item) })
		}
		return !child.IsUnknown() && !Equivalent(child, Wrap(f.absent()))
	})
}

// sayNothing reports whether an object is blank, and none of its zeros is one that somebody must have sent.
func (fs Fields) sayNothing(v Value) bool {
	return isBlank(v) && !slices.ContainsFunc(fs, func(f Field) bool {
		return v.lookup(f.name).IsSet() && !f.filled && !f.output && !f.hasDefault()
	})
}
