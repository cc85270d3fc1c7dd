package core

import (
	"fmt"

	"github.com/hashicorp/terraform-plugin-go/tfprotov5"
	"github.com/hashicorp/terraform-plugin-go/tftypes"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/msgpack"
)

// This file holds Terraform core's rules for values.

func ctyType(t tftypes.Type) cty.Type {
	switch t := t.(type) {
	case tftypes.List:
		return cty.List(ctyType(t.ElementType))
	case tftypes.Set:
		return cty.Set(ctyType(t.ElementType))
	case tftypes.Map:
		return cty.Map(ctyType(t.ElementType))
	case tftypes.Object:
		types := map[string]cty.Type{}
		for name, attr := range t.AttributeTypes {
			types[name] = ctyType(attr)
		}
		return cty.Object(types)
	}
	switch {
	case t.Is(tftypes.Number):
		return cty.Number
	case t.Is(tftypes.Bool):
		return cty.Bool
	}
	return cty.String
}

// decodeBlock turns what is written into a value of the block's type.
func decodeBlock(schema *tfprotov5.SchemaBlock, t cty.Type, written map[string]cty.Value) cty.Value {
	all := map[string]cty.Value{}
	for name, attr := range t.AttributeTypes() {
		all[name] = cty.NullVal(attr)
	}
	for name, v := range written {
		all[name] = v
	}
	for _, nested := range schema.BlockTypes {
		name := nested.TypeName
		if nested.Nesting == tfprotov5.SchemaNestedBlockNestingModeSingle {
			continue
		}
		element := t.AttributeType(name).ElementType()
		var items []cty.Value
		if v, ok := written[name]; ok {
			for _, item := range v.AsValueSlice() {
				items = append(items, decodeBlock(nested.Block, element, item.AsValueMap()))
			}
		}
		switch isSet := t.AttributeType(name).IsSetType(); {
		case isSet && items == nil:
			all[name] = cty.SetValEmpty(element)
		case isSet:
			all[name] = cty.SetVal(items)
		case items == nil:
			all[name] = cty.ListValEmpty(element)
		default:
			all[name] = cty.ListVal(items)
		}
	}
	return cty.ObjectVal(all)
}

// proposeNew is the configuration, with computed attributes that it leaves out
// taken from the prior state. List blocks are paired by index.
func proposeNew(schema *tfprotov5.SchemaBlock, prior, config cty.Value) cty.Value {
	if prior.IsNull() || config.IsNull() {
		return config
	}
	all := config.AsValueMap()
	for _, a := range schema.Attributes {
		if a.Computed && all[a.Name].IsNull() {
			all[a.Name] = prior.GetAttr(a.Name)
		}
	}
	for _, nested := range schema.BlockTypes {
		written, before := all[nested.TypeName], prior.GetAttr(nested.TypeName)
		if !written.Type().IsListType() || written.LengthInt() == 0 || before.IsNull() {
			continue
		}
		items, old := written.AsValueSlice(), before.AsValueSlice()
		for i := range min(len(items), len(old)) {
			items[i] = proposeNew(nested.Block, old[i], items[i])
		}
		all[nested.TypeName] = cty.ListVal(items)
	}
	return cty.ObjectVal(all)
}

// keepsKnown requires all that is known in planned to be the same in actual.
func keepsKnown(path string, planned, actual cty.Value) error {
	switch {
	case !planned.IsKnown():
		return nil
	case planned.IsWhollyKnown() || !actual.IsKnown() || actual.IsNull():
		if !planned.RawEquals(actual) {
			return fmt.Errorf("%s was %#v, but is now %#v", path, planned, actual)
		}
	case planned.Type().IsObjectType():
		for name, v := range planned.AsValueMap() {
			if err := keepsKnown(path+"."+name, v, actual.GetAttr(name)); err != nil {
				return err
			}
		}
	case planned.LengthInt() != actual.LengthInt():
		return fmt.Errorf("%s had %d elements, but now has %d", path, planned.LengthInt(), actual.LengthInt())
	default:
		items := actual.AsValueSlice()
		for i, v := range planned.AsValueSlice() {
			if err := keepsKnown(fmt.Sprintf("%s[%d]", path, i), v, items[i]); err != nil {
				return err
			}
		}
	}
	return nil
}

// forcesReplacement reports whether any of the paths leads to a value that changes.
func forcesReplacement(paths []*tftypes.AttributePath, prior, planned cty.Value) bool {
	for _, path := range paths {
		var at cty.Path
		for _, step := range path.Steps() {
			switch step := step.(type) {
			case tftypes.AttributeName:
				at = at.GetAttr(string(step))
			case tftypes.ElementKeyInt:
				at = at.IndexInt(int(step))
			case tftypes.ElementKeyString:
				at = at.IndexString(string(step))
			}
		}
		before, errBefore := at.Apply(prior)
		after, errAfter := at.Apply(planned)
		if (errBefore == nil) != (errAfter == nil) || (errBefore == nil && !before.RawEquals(after)) {
			return true
		}
	}
	return false
}

func pack(v cty.Value) *tfprotov5.DynamicValue {
	return &tfprotov5.DynamicValue{MsgPack: must(msgpack.Marshal(v, v.Type()))}
}

func unpack(v *tfprotov5.DynamicValue, t cty.Type) cty.Value {
	if v == nil {
		return cty.NullVal(t)
	}
	return must(msgpack.Unmarshal(v.MsgPack, t))
}
