package shape

import (
	"fmt"
	"reflect"
	"time"
)

// Expand copies a Terraform object into the SDK struct that out points to.
// Fields that the struct lacks are skipped, so one declaration serves create
// and update inputs. Null, unknown and "" are not sent, nor is a block that
// holds nothing else; false and 0 are.
func (fs Fields) Expand(v Value, out any) error {
	return fs.expand(v, reflect.ValueOf(out).Elem())
}

func (fs Fields) expand(v Value, out reflect.Value) error {
	for _, f := range fs {
		sf, ok := f.StructField(out.Type())
		if child := v.lookup(f.name); ok && child.IsSet() {
			if err := f.expand(child, out.Field(sf.Index[0])); err != nil {
				return err
			}
		}
	}
	return nil
}

func (f Field) expand(v Value, out reflect.Value) error {
	switch f.kind {
	case kindStringMap:
		if m := v.StringMap(); len(m) > 0 && out.Type() == reflect.TypeOf(m) {
			out.Set(reflect.ValueOf(m))
		}
		return nil
	case kindStringList, kindStringSet, kindBlockList, kindBlockSet:
		if out.Kind() != reflect.Slice {
			return f.expandOne(v.Items()[0], out)
		}
		items := v.Items()
		out.Set(reflect.MakeSlice(out.Type(), len(items), len(items)))
		for i, item := range items {
			if err := f.expandOne(item, out.Index(i)); err != nil {
				return err
			}
		}
		return nil
	default:
		// State written by the plugin SDK holds 0 for numbers that were left out.
		if f.zeroInvalid && v.Float() == 0 {
			return nil
		}
		return f.expandOne(v, out)
	}
}

func (f Field) expandOne(v Value, out reflect.Value) error {
	if out.Kind() == reflect.Pointer {
		target := reflect.New(out.Type().Elem())
		if err := f.expandOne(v, target.Elem()); err != nil {
			return err
		}
		if !f.IsBlock() || f.required || !target.Elem().IsZero() {
			out.Set(target)
		}
		return nil
	}
	switch {
	case out.Type() == timeType:
		t, err := time.Parse(time.RFC3339, v.Str())
		if err != nil {
			return fmt.Errorf("%s is not an RFC 3339 time: %w", v.Address(), err)
		}
		out.Set(reflect.ValueOf(t))
	case out.Kind() == reflect.Struct:
		return f.children.expand(v, out)
	case out.Kind() == reflect.Interface:
		return f.expandUnion(v, out)
	case out.Kind() == reflect.String:
		out.SetString(v.Str())
	case out.Kind() == reflect.Bool:
		out.SetBool(v.Bool())
	case out.CanFloat():
		out.SetFloat(v.Float())
	case out.CanInt() && !out.OverflowInt(int64(v.Int())):
		out.SetInt(int64(v.Int()))
	default:
		return fmt.Errorf("%s does not fit the API's %s", v.Address(), out.Type())
	}
	return nil
}

func (f Field) expandUnion(v Value, out reflect.Value) error {
	for _, c := range f.children {
		if t, ok := f.Member(c); ok && v.lookup(c.name).IsSet() {
			member := reflect.New(t)
			out.Set(member)
			return c.expand(v.lookup(c.name), member.Elem().FieldByName("Value"))
		}
	}
	return fmt.Errorf("%s is empty: it needs exactly one block inside", v.Address())
}
