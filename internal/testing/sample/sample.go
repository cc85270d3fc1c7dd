// Package sample fills SDK structs for tests of the mapping.
package sample

import (
	"fmt"
	"reflect"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/shape"
)

// Sampler gives every mapped field of a struct a value of its own.
type Sampler struct{ n int }

// Of returns a T that is filled.
func Of[T any](fields shape.Fields) *T {
	out := new(T)
	new(Sampler).Fill(fields, reflect.ValueOf(out).Elem())
	return out
}

// Fill fills a struct.
func (s *Sampler) Fill(fields shape.Fields, out reflect.Value) {
	for _, f := range fields {
		if sf, ok := f.StructField(out.Type()); ok && !f.IsLocal() && !f.IsOutput() {
			s.value(f, out.FieldByIndex(sf.Index), 0)
		}
	}
}

func (s *Sampler) value(f shape.Field, out reflect.Value, index int) {
	s.n++
	switch out.Kind() {
	case reflect.Pointer:
		out.Set(reflect.New(out.Type().Elem()))
		s.value(f, out.Elem(), index)
	case reflect.Slice:
		out.Set(reflect.MakeSlice(out.Type(), 3, 3))
		for i := range out.Len() {
			s.value(f, out.Index(i), i)
		}
	case reflect.Interface:
		child := f.Children()[index%len(f.Children())]
		t, _ := f.Member(child)
		member := reflect.New(t)
		s.value(child, member.Elem().Field(0), 0)
		out.Set(member)
	case reflect.Struct:
		s.Fill(f.Children(), out)
	case reflect.Map:
		out.Set(reflect.ValueOf(map[string]string{"KEY": fmt.Sprint(s.n)}))
	case reflect.String:
		out.SetString(fmt.Sprintf("text-%05d", s.n))
	case reflect.Bool:
		out.SetBool(true)
	case reflect.Float32, reflect.Float64:
		out.SetFloat(float64(s.n) + 0.1)
	default:
		out.SetInt(int64(s.n))
	}
}
