package shape

import "github.com/hashicorp/go-cty/cty"

// WithZeros returns an object in which null is "", 0, false or empty, as the plugin SDK stores it.
// wanted picks the attributes by their paths, which are names joined by dots.
func (fs Fields) WithZeros(v Value, wanted func(path string) bool) Value {
	if !v.present() {
		return v
	}
	attrs := v.attributes()
	for _, f := range fs {
		switch child := v.lookup(f.name); {
		case f.local || !wanted(f.name):
		case f.IsBlock() && child.IsSet():
			var items []cty.Value
			for _, item := range child.Items() {
				items = append(items, f.children.WithZeros(item, func(path string) bool { return wanted(f.name + "." + path) }).raw)
			}
			attrs[f.name] = f.collect(items)
		case child.IsNull():
			attrs[f.name] = f.zero()
		}
	}
	return Value{raw: cty.ObjectVal(attrs), place: v.place}
}

func (f Field) zero() cty.Value {
	switch f.kind {
	case kindString:
		return cty.StringVal("")
	case kindInt, kindFloat:
		return cty.Zero
	case kindBool:
		return cty.False
	case kindStringMap:
		return MapVal(nil)
	default:
		return f.collect(nil)
	}
}

// WithoutZeros returns a configuration in which an optional number that cannot be 0 is left out instead.
func (fs Fields) WithoutZeros(config Value) Value {
	for _, f := range fs {
		switch v := config.lookup(f.name); {
		case f.kind == kindBlockList:
			config = config.WithEach(f.name, func(_ int, item Value) Value { return f.children.WithoutZeros(item) })
		case f.zeroInvalid && !f.required && v.IsSet() && v.Float() == 0:
			config = config.With(f.name, cty.NullVal(cty.Number))
		}
	}
	return config
}
