package simulator

import (
	"encoding/json"
	"maps"
	"strconv"
	"time"
)

// doc is a request, a reply or a stored object. Keeping what was sent as a document, not as a
// struct, means that no field is lost, whichever SDK sent it.
//
// A decoded document holds doc, []any, string, float64 and bool. Once stored it is never written
// to again, so fleets and stale reads can share it.
type doc map[string]any

func decodeJSON(body []byte) (doc, error) {
	raw := map[string]any{}
	if len(body) > 0 {
		if err := json.Unmarshal(body, &raw); err != nil {
			return nil, err
		}
	}
	d, _ := normalize(raw).(doc)
	return d, nil
}

// normalize turns decoded JSON objects into docs, and drops null members as AWS does.
func normalize(v any) any {
	switch v := v.(type) {
	case map[string]any:
		d := make(doc, len(v))
		for key, member := range v {
			if member != nil {
				d[key] = normalize(member)
			}
		}
		return d
	case []any:
		for i := range v {
			v[i] = normalize(v[i])
		}
	}
	return v
}

func (d doc) has(key string) bool {
	_, ok := d[key]
	return ok
}

func (d doc) str(key string) string {
	s, _ := d[key].(string)
	return s
}

func (d doc) num(key string) float64 {
	n, _ := d[key].(float64)
	return n
}

func (d doc) integer(key string) int { return int(d.num(key)) }

func (d doc) flag(key string) bool {
	b, _ := d[key].(bool)
	return b
}

// sub follows a path of structures. A missing one yields nil, which reads as empty.
func (d doc) sub(path ...string) doc {
	for _, key := range path {
		d, _ = d[key].(doc)
	}
	return d
}

func (d doc) docs(key string) []doc { return members[doc](d, key) }

func (d doc) strs(key string) []string { return members[string](d, key) }

func members[T any](d doc, key string) []T {
	list, _ := d[key].([]any)
	out := make([]T, 0, len(list))
	for _, v := range list {
		if member, ok := v.(T); ok {
			out = append(out, member)
		}
	}
	return out
}

// listOf converts to the one list type that documents hold.
func listOf[T any](items []T) []any {
	out := make([]any, len(items))
	for i, item := range items {
		out[i] = item
	}
	return out
}

func (d doc) strMap(key string) map[string]string {
	out := map[string]string{}
	for k, v := range d.sub(key) {
		out[k], _ = v.(string)
	}
	return out
}

// with returns a shallow copy that also has the members of more.
func (d doc) with(more doc) doc {
	out := make(doc, len(d)+len(more))
	maps.Copy(out, d)
	maps.Copy(out, more)
	return out
}

// without returns a shallow copy that lacks the given members.
func (d doc) without(keys ...string) doc {
	out := d.with(nil)
	for _, key := range keys {
		delete(out, key)
	}
	return out
}

// pick returns those of the given members that are present.
func (d doc) pick(keys ...string) doc {
	out := doc{}
	for _, key := range keys {
		if v, ok := d[key]; ok {
			out[key] = v
		}
	}
	return out
}

// fill sets a member that was not sent. It does nothing on a structure that was not sent either.
func (d doc) fill(key string, value any) {
	if d != nil && !d.has(key) {
		d[key] = value
	}
}

// setText sets a member unless the text is empty.
func (d doc) setText(key, text string) {
	if text != "" {
		d[key] = text
	}
}

// dropEmpty removes, in place and bottom up, the structures that have no members.
func (d doc) dropEmpty() {
	for key, v := range d {
		for _, member := range d.docs(key) {
			member.dropEmpty()
		}
		if child, ok := v.(doc); ok {
			child.dropEmpty()
			if len(child) == 0 {
				delete(d, key)
			}
		}
	}
}

// stamp is a time in epoch milliseconds. Each protocol has its own way to write it.
type stamp int64

func (s stamp) seconds() float64 { return float64(s) / 1000 }

func (s stamp) iso() string {
	return time.UnixMilli(int64(s)).UTC().Format("2006-01-02T15:04:05.000Z")
}

// MarshalJSON writes epoch seconds.
func (s stamp) MarshalJSON() ([]byte, error) {
	return strconv.AppendFloat(nil, s.seconds(), 'f', 3, 64), nil
}
