package shape

import (
	"maps"
	"slices"

	"github.com/hashicorp/go-cty/cty"
)

// isBlank reports whether a value is null, its type's zero, or made of such values.
func isBlank(v Value) bool {
	switch {
	case v.IsUnknown():
		return false
	case !v.IsSet():
		return true
	case v.is(cty.Number):
		return v.Float() == 0
	case v.is(cty.Bool):
		return !v.Bool()
	case v.raw.Type().IsMapType():
		return len(v.Entries()) == 0
	case v.raw.Type().IsObjectType():
		for _, attr := range v.raw.AsValueMap() {
			if !isBlank(Wrap(attr)) {
				return false
			}
		}
		return true
	}
	return false
}

// Equivalent reports whether two values are the same to the plugin SDK, which
// cannot tell null from a zero. An unknown value is equivalent to nothing.
func Equivalent(a, b Value) bool {
	switch {
	case a.IsUnknown() || b.IsUnknown():
		return false
	case !a.IsSet() || !b.IsSet():
		return isBlank(a) && isBlank(b)
	}
	switch t := a.raw.Type(); {
	case t.IsObjectType():
		return maps.EqualFunc(a.attributes(), b.attributes(), func(x, y cty.Value) bool {
			return Equivalent(Wrap(x), Wrap(y))
		})
	case t.IsMapType():
		return maps.EqualFunc(a.Entries(), b.Entries(), Equivalent)
	case t.IsListType():
		return slices.EqualFunc(a.Items(), b.Items(), Equivalent)
	case t.IsSetType():
		return subset(a.Items(), b.Items()) && subset(b.Items(), a.Items())
	case t == cty.Number:
		return a.Float() == b.Float()
	}
	return a.raw.RawEquals(b.raw)
}

func subset(some, all []Value) bool {
	return !slices.ContainsFunc(some, func(x Value) bool {
		return !slices.ContainsFunc(all, func(y Value) bool { return Equivalent(x, y) })
	})
}

// Exact restores in a planned object what the plugin SDK blurred: a value that
// is equivalent to its configuration takes the configuration's spelling, so
// that null means left out and 0 means 0.
func (fs Fields) Exact(planned, config Value) Value {
	if !planned.present() || !config.present() {
		return planned
	}
	attrs := planned.attributes()
	for _, f := range fs {
		attrs[f.name] = f.exact(planned.lookup(f.name), config.lookup(f.name))
	}
	return Value{raw: cty.ObjectVal(attrs), place: planned.place}
}

func (f Field) exact(planned, config Value) cty.Value {
	switch {
	case f.output, f.filled && config.IsUnset():
		return planned.raw
	case config.IsUnknown(), f.kind == kindStringMap:
		return config.raw // the SDK drops null entries, and overlooks new ones that are ""
	case f.kind == kindBlockList && planned.IsSet() && len(planned.Items()) == len(config.Items()):
		items, configured := []cty.Value{}, config.Items()
		for i, item := range planned.Items() {
			items = append(items, f.children.Exact(item, configured[i]).raw)
		}
		return f.collect(items)
	case config.IsNull():
		config = Wrap(f.absent())
	}
	if Equivalent(planned, config) {
		return config.raw
	}
	return planned.raw
}

// Settle returns the planned value with each unknown taken from actual, or null.
// Terraform expects all that was known at plan to come true unchanged.
func Settle(planned, actual Value) cty.Value {
	switch {
	case planned.IsWhollyKnown():
		return planned.raw
	case planned.IsUnknown() && actual.IsNull():
		return cty.NullVal(planned.raw.Type())
	case planned.raw.Type().IsObjectType() && !planned.IsUnknown():
		attrs := planned.attributes()
		for name := range attrs {
			attrs[name] = Settle(planned.lookup(name), actual.lookup(name))
		}
		return cty.ObjectVal(attrs)
	case planned.raw.Type().IsListType() && planned.IsSet() && len(planned.Items()) == len(actual.Items()):
		items, got := []cty.Value{}, actual.Items()
		for i, item := range planned.Items() {
			items = append(items, Settle(item, got[i]))
		}
		return cty.ListVal(items)
	case actual.IsNull():
		return cty.UnknownAsNull(planned.raw)
	}
	return cty.UnknownAsNull(actual.raw)
}

// WithEmptyBlocks returns an object in which each null block, at any depth, is an empty one.
// Terraform does the same to every read, and older releases count that as a change.
func (fs Fields) WithEmptyBlocks(v Value) Value {
	for _, f := range fs {
		switch {
		case !f.IsBlock() || f.output:
		case v.lookup(f.name).IsNull():
			v = v.With(f.name, f.absent())
		case f.kind == kindBlockList:
			v = v.WithEach(f.name, func(_ int, item Value) Value { return f.children.WithEmptyBlocks(item) })
		}
	}
	return v
}
