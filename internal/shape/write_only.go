package shape

import (
	"slices"

	"github.com/hashicorp/go-cty/cty"
)

// WithWriteOnly returns an object whose write-only values, at any depth, are those of a configuration. A null one takes them out.
func (fs Fields) WithWriteOnly(v, config Value) Value {
	for _, f := range fs {
		own, written := v.lookup(f.name), config.lookup(f.name)
		switch {
		case f.writeOnly && written.IsSet():
			v = v.With(f.name, written.raw)
		case f.writeOnly && !own.IsNull():
			v = v.With(f.name, cty.NullVal(cty.String))
		case f.kind == kindBlockList && own.IsSet() && f.holdsWriteOnly():
			paired := append(f.inOrderOf(written.Items(), own.Items()), make([]Value, len(own.Items()))...)
			v = v.WithEach(f.name, func(i int, item Value) Value { return f.children.WithWriteOnly(item, paired[i]) })
		}
	}
	return v
}

func (f Field) holdsWriteOnly() bool {
	return f.writeOnly || slices.ContainsFunc(f.children, Field.holdsWriteOnly)
}

// EditHolders returns an object in which edit has been given each block, at any depth, that has a field of a name.
func (fs Fields) EditHolders(v Value, name string, edit func(Value) Value) Value {
	for _, f := range fs {
		if f.kind == kindBlockList && v.lookup(f.name).IsSet() {
			v = v.WithEach(f.name, func(_ int, item Value) Value { return f.children.EditHolders(item, name, edit) })
		}
	}
	if fs.Has(name) && v.present() {
		return edit(v)
	}
	return v
}
