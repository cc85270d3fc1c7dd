package object

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/secretenv"
)

// FlatFields is an SDK struct reduced to the values that it holds, by path. What is
// left out does not appear, so fields that a later SDK adds change nothing.
// Nor do write-only secrets: no hash depends on them.
type FlatFields map[string]string

// unordered names the lists of strings that AWS treats as sets.
var unordered = []string{
	"SecurityGroupIds", "SecurityGroups", "Subnets", "SubnetIds",
	"CsvContentTypes", "JsonContentTypes", "IncludeInferenceResponseIn",
}

// FlatFieldsOf reduces an SDK struct, or a map or slice of them.
func FlatFieldsOf(v any) FlatFields {
	fields := FlatFields{}
	fields.add("", reflect.ValueOf(v), false)
	return fields
}

func (l FlatFields) add(path string, v reflect.Value, explicit bool) {
	switch v.Kind() {
	case reflect.Invalid:
	case reflect.Pointer, reflect.Interface:
		l.add(path, v.Elem(), true)
	case reflect.Struct:
		if t, ok := reflect.TypeAssert[time.Time](v); ok {
			l[path] = t.UTC().Format(time.RFC3339)
			return
		}
		for i := range v.NumField() {
			if f := v.Type().Field(i); f.IsExported() {
				l.add(path+"."+f.Name, v.Field(i), false)
			}
		}
	case reflect.Map:
		if environment, ok := reflect.TypeAssert[map[string]string](v); ok {
			v = reflect.ValueOf(secretenv.Public(environment))
		}
		for _, key := range v.MapKeys() {
			l.add(path+"["+strconv.Quote(key.String())+"]", v.MapIndex(key), true)
		}
	case reflect.Slice:
		for i := range v.Len() {
			l.add(path+"["+elementKey(path, v.Index(i), i)+"]", v.Index(i), true)
		}
	case reflect.String:
		if explicit || !v.IsZero() {
			l[path] = strconv.Quote(foldARN(v.String())) // so that "0" is not 0
		}
	default:
		if explicit || !v.IsZero() {
			l[path] = fmt.Sprint(v.Interface())
		}
	}
}

func elementKey(path string, e reflect.Value, i int) string {
	if e.Kind() == reflect.String && slices.Contains(unordered, path[strings.LastIndex(path, ".")+1:]) {
		return e.String()
	}
	if e.Kind() == reflect.Struct {
		if name := reflect.Indirect(e.FieldByName("VariantName")); name.IsValid() {
			return name.String()
		}
	}
	return strconv.Itoa(i)
}

// foldARN ignores the case of SageMaker's and IAM's ARNs, which AWS does not keep.
func foldARN(s string) string {
	if strings.HasPrefix(s, "arn:") && (strings.Contains(s, ":sagemaker:") || strings.Contains(s, ":iam:")) {
		return strings.ToLower(s)
	}
	return s
}

// Covers reports whether l, read from AWS, holds all that was sent. AWS may add
// values of its own, and may leave out a false or a 0.
func (l FlatFields) Covers(sent FlatFields) bool {
	for path, want := range sent {
		got, ok := l[path]
		if got != want && (ok || (want != "false" && want != "0")) {
			return false
		}
	}
	return true
}

// Hash returns 16 hexadecimal digits that stand for the content. Hashes are kept
// in state and in the names of objects, so the method must never change.
func (l FlatFields) Hash() string {
	h := sha256.New()
	for _, path := range slices.Sorted(maps.Keys(l)) {
		fmt.Fprintf(h, "%q=%q\n", path, l[path])
	}
	return hex.EncodeToString(h.Sum(nil)[:8])
}

// Hash hashes the flat fields of several values.
func Hash(values ...any) string { return FlatFieldsOf(values).Hash() }

// Convert makes a T from the fields of the same name and type in the struct that
// from points to. It turns Describe's answer into Create's input, new fields included.
func Convert[T any](from any) *T {
	out := new(T)
	src, dst := reflect.ValueOf(from).Elem(), reflect.ValueOf(out).Elem()
	for i := range dst.NumField() {
		f := dst.Type().Field(i)
		if v := src.FieldByName(f.Name); f.IsExported() && v.IsValid() && v.Type() == f.Type {
			dst.Field(i).Set(v)
		}
	}
	return out
}

// Prune returns a copy of an SDK struct without the members, at any depth, that written leaves out.
// Maps stay whole: AWS adds members as its API grows, but no entries.
func Prune[T any](described, written T) T {
	prune(reflect.ValueOf(&described).Elem(), reflect.ValueOf(written))
	return described
}

func prune(v, written reflect.Value) {
	switch {
	case v.Kind() == reflect.Map, v.IsZero():
	case v.Kind() == reflect.Struct:
		for i := range v.NumField() {
			if v.Type().Field(i).IsExported() {
				prune(v.Field(i), written.Field(i))
			}
		}
	case written.IsZero():
		v.SetZero()
	case v.Kind() == reflect.Pointer:
		inside := reflect.New(v.Type().Elem())
		inside.Elem().Set(v.Elem())
		prune(inside.Elem(), written.Elem())
		v.Set(inside)
	}
}
