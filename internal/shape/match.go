package shape

import (
	"reflect"
	"strings"
	"sync"
	"time"
)

var (
	timeType      = reflect.TypeFor[time.Time]()
	structIndexes sync.Map // reflect.Type to map[string]int
)

func fold(name string) string { return strings.ToLower(strings.ReplaceAll(name, "_", "")) }

// StructField returns the field of an SDK struct type that f maps to.
func (f Field) StructField(t reflect.Type) (reflect.StructField, bool) {
	if f.unmapped {
		return reflect.StructField{}, false
	}
	cached, ok := structIndexes.Load(t)
	if !ok {
		index := map[string]int{}
		for i := range t.NumField() {
			if sf := t.Field(i); sf.IsExported() {
				index[fold(sf.Name)] = i
			}
		}
		cached, _ = structIndexes.LoadOrStore(t, index)
	}
	index, _ := cached.(map[string]int)
	for _, name := range []string{fold(f.api), fold(f.name), fold(f.name) + "s"} {
		if i, ok := index[name]; ok {
			return t.Field(i), true
		}
	}
	return reflect.StructField{}, false
}

// Member returns the struct type that stands for a child in a union block.
func (f Field) Member(child Field) (reflect.Type, bool) {
	for _, m := range f.members {
		_, name, _ := strings.Cut(m.Name(), "Member")
		if fold(name) == fold(child.name) || fold(name) == fold(child.api) {
			return m, true
		}
	}
	return nil, false
}
