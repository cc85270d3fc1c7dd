package shape

import (
	"maps"
	"slices"

	"github.com/hashicorp/go-cty/cty"
)

// MayDescribe reports whether a configuration says what state holds, or will if its unknown values turn out so.
// Unlike Equivalent, it looks past the order of keyed blocks, blocks that hold nothing, and what AWS has filled in.
func (f Field) MayDescribe(config, state Value) bool {
	switch {
	case f.output, config.IsUnknown(), f.filled && config.IsUnset():
		return true
	case f.kind == kindBlockList:
		return f.blocksMayDescribe(config, state)
	case config.IsUnset():
		return Equivalent(Wrap(f.absent()), state)
	case f.kind == kindStringMap:
		return entriesMayDescribe(config.Entries(), state.Entries())
	}
	return !config.IsWhollyKnown() || Equivalent(config, state) || (state.present() && f.says(config, state))
}

func entriesMayDescribe(config, state map[string]Value) bool {
	known, held := maps.Clone(config), maps.Clone(state)
	for key, entry := range config {
		if entry.IsUnknown() {
			delete(known, key)
			delete(held, key)
		}
	}
	return maps.EqualFunc(known, held, Equivalent)
}

func (f Field) blocksMayDescribe(config, state Value) bool {
	written, held := f.inOrderOf(config.Items(), state.Items()), state.Items()
	if len(written) != len(held) {
		return f.mayBeHollow(config) && f.mayBeHollow(state)
	}
	if len(written) > 1 && f.orderKey != "" && slices.ContainsFunc(written, func(v Value) bool { return v.lookup(f.orderKey).IsUnknown() }) {
		return true
	}
	return slices.EqualFunc(written, held, func(item, was Value) bool {
		return !slices.ContainsFunc(f.children, func(c Field) bool { return !c.MayDescribe(item.lookup(c.name), was.lookup(c.name)) })
	})
}

// mayBeHollow reports whether a field is left out, or is a block from which nothing is sent, unless its unknown values say otherwise.
func (f Field) mayBeHollow(v Value) bool {
	if f.required || f.hasDefault() {
		return false
	}
	return !v.IsSet() || (f.IsGroup() && !slices.ContainsFunc(f.children, func(c Field) bool { return !c.mayBeHollow(v.lookup(c.name)) }))
}

// WithoutHollowBlocks returns an object without the blocks from which nothing is sent, as an import would find it.
func (fs Fields) WithoutHollowBlocks(v Value) Value {
	for _, f := range fs {
		switch child := v.lookup(f.name); {
		case f.kind != kindBlockList || f.output || f.local || !child.IsSet():
		case f.mayBeHollow(child):
			v = v.With(f.name, f.absent())
		default:
			v = v.WithEach(f.name, func(_ int, item Value) Value { return f.children.WithoutHollowBlocks(item) })
		}
	}
	return v
}

// inOrderOf puts keyed blocks in the order of others that have the same keys.
func (f Field) inOrderOf(items, others []Value) []Value {
	if f.orderKey == "" || len(items) != len(others) {
		return items
	}
	keyOf := func(item Value) Value {
		if key := item.lookup(f.orderKey); !key.IsUnset() {
			return key
		}
		return Wrap(f.children.Only(f.orderKey)[0].absent())
	}
	rest := slices.Clone(items)
	var sorted []Value
	for _, other := range others {
		i := slices.IndexFunc(rest, func(item Value) bool { return Equivalent(keyOf(item), keyOf(other)) })
		if i < 0 {
			return items
		}
		sorted, rest = append(sorted, rest[i]), slices.Delete(rest, i, i+1)
	}
	return sorted
}

// InOrderOf returns a configuration with its keyed blocks, at any depth, in the order of state.
func (fs Fields) InOrderOf(config, state Value) Value {
	for _, f := range fs {
		written, held := config.lookup(f.name).Items(), state.lookup(f.name).Items()
		if f.kind == kindBlockList && len(written) == len(held) {
			sorted := f.inOrderOf(written, held)
			config = config.WithEach(f.name, func(i int, _ Value) Value { return f.children.InOrderOf(sorted[i], held[i]) })
		}
	}
	return config
}

// Fresh returns the plan of an object that is made from a configuration: defaults apply, and what AWS decides is unknown.
func (fs Fields) Fresh(config Value) Value {
	for _, f := range fs {
		switch v := config.lookup(f.name); {
		case f.output, f.filled && (v.IsNull() || f.IsBlock()) && v.IsUnset():
			config = config.With(f.name, cty.UnknownVal(f.valueType()))
		case v.IsNull():
			config = config.With(f.name, f.absent())
		case f.kind == kindBlockList:
			config = config.WithEach(f.name, func(_ int, item Value) Value { return f.children.Fresh(item) })
		}
	}
	return config
}

// WithDefaults returns an object in which each argument that is left out has its default, if there is one.
func (fs Fields) WithDefaults(v Value) Value {
	for _, f := range fs {
		switch {
		case !v.present():
		case f.hasDefault() && v.lookup(f.name).IsNull():
			v = v.With(f.name, f.fallback)
		case f.kind == kindBlockList && v.lookup(f.name).IsSet():
			v = v.WithEach(f.name, func(_ int, item Value) Value { return f.children.WithDefaults(item) })
		}
	}
	return v
}

// Filling returns an object in which what AWS may fill in, and is left out, is as in another.
func (fs Fields) Filling(v, from Value) Value {
	for _, f := range fs {
		own, theirs := v.lookup(f.name), from.lookup(f.name)
		switch {
		case f.filled && own.IsUnset() && theirs.IsSet():
			v = v.With(f.name, theirs.raw)
		case f.kind == kindBlockList && len(own.Items()) == len(theirs.Items()):
			paired := f.inOrderOf(theirs.Items(), own.Items())
			v = v.WithEach(f.name, func(i int, item Value) Value { return f.children.Filling(item, paired[i]) })
		}
	}
	return v
}

// WithoutFills returns an object without the single values that AWS may have filled in.
func (fs Fields) WithoutFills(v Value) Value {
	for _, f := range fs {
		switch {
		case f.kind == kindBlockList:
			v = v.WithEach(f.name, func(_ int, item Value) Value { return f.children.WithoutFills(item) })
		case f.filled:
			v = v.With(f.name, f.absent())
		}
	}
	return v
}

// Blur returns a planned value with all that differs from another unknown, so that either may come true.
func Blur(planned, other Value) cty.Value {
	t := planned.raw.Type()
	switch {
	case planned.IsUnknown() || planned.raw.RawEquals(other.raw):
		return planned.raw
	case !planned.present() || !other.present():
	case t.IsObjectType():
		attrs := planned.attributes()
		for name := range attrs {
			attrs[name] = Blur(planned.lookup(name), other.lookup(name))
		}
		return cty.ObjectVal(attrs)
	case t.IsListType() && len(planned.Items()) == len(other.Items()):
		items, others := []cty.Value{}, other.Items()
		for i, item := range planned.Items() {
			items = append(items, Blur(item, others[i]))
		}
		return cty.ListVal(items)
	case !planned.IsWhollyKnown() && (t.IsSetType() || (t.IsMapType() && planned.raw.LengthInt() == other.raw.LengthInt())):
		return planned.raw
	}
	return cty.UnknownVal(t)
}

// WithOutputsOf returns an object in which the outputs inside its blocks are those of another, or null.
func (fs Fields) WithOutputsOf(v, other Value) Value {
	for _, f := range fs {
		if f.kind != kindBlockList || f.output || !f.holdsOutput() {
			continue
		}
		theirs := other.lookup(f.name).Items()
		v = v.WithEach(f.name, func(i int, item Value) Value {
			var twin Value
			if i < len(theirs) {
				twin = theirs[i]
			}
			for _, c := range f.children {
				if held := twin.lookup(c.name); c.output && held.IsNull() {
					item = item.With(c.name, cty.NullVal(c.valueType()))
				} else if c.output {
					item = item.With(c.name, held.raw)
				}
			}
			return f.children.WithOutputsOf(item, twin)
		})
	}
	return v
}

func (f Field) holdsOutput() bool {
	return f.output || slices.ContainsFunc(f.children, Field.holdsOutput)
}
