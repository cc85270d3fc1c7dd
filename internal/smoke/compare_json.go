package smoke

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
)

// isSeparator reports whether a byte lies between the values of JSON that is known to be valid.
func isSeparator(c byte) bool {
	return c == ',' || c == ':' || c == ' ' || c == '\t' || c == '\r' || c == '\n'
}

// cutValue returns the first value in a text, how deep it is nested, and what follows it. The value is empty at the end.
func cutValue(text []byte) (value []byte, deepest int, rest []byte) {
	for len(text) > 0 && isSeparator(text[0]) {
		text = text[1:]
	}
	depth, inString := 0, false
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case inString && c == '\\':
			i++
		case c == '"':
			inString = !inString
		case inString:
		case c == '[' || c == '{':
			depth++
			deepest = max(deepest, depth)
		case c == ']' || c == '}':
			if depth--; depth <= 0 {
				return text[:i+1], deepest, text[i+1:]
			}
		case depth == 0 && isSeparator(c):
			return text[:i], deepest, text[i:]
		}
	}
	return text, deepest, nil
}

// surveyJSON reports whether an answer is a series of JSON values, as Python writes them, and how deep they are nested.
func surveyJSON(answer []byte) (deepest int, isJSON bool) {
	for _, word := range []string{"Infinity", "NaN"} {
		answer = bytes.ReplaceAll(answer, []byte(word), []byte("0"))
	}
	for rest := bytes.TrimSpace(answer); len(rest) > 0; rest = bytes.TrimSpace(rest) {
		if rest[0] == ',' || rest[0] == ':' {
			return 0, false
		}
		value, depth, after := cutValue(rest)
		if depth <= DeepestNesting && !json.Valid(value) {
			return 0, false
		}
		deepest, rest = max(deepest, depth), after
	}
	return deepest, true
}

func (c comparison) compareJSONLines(live, next []byte) *difference {
	line, d := c.compareSeries(live, next)
	switch {
	case d == nil:
	case line == 0:
		d.place = "$" + d.place
	default:
		d.place = fmt.Sprintf("line %d, $%s", line+1, d.place)
	}
	return d
}

// compareSeries also returns the index of the values that differ.
func (c comparison) compareSeries(live, next []byte) (int, *difference) {
	for i := 0; ; i++ {
		var a, b []byte
		a, _, live = cutValue(live)
		b, _, next = cutValue(next)
		if len(a)+len(b) == 0 {
			return i, nil
		}
		if d := c.compareValues(a, b); d != nil {
			return i, d
		}
	}
}

func (c comparison) compareValues(live, next []byte) *difference {
	bothStart := func(with byte) bool { return len(live) > 0 && len(next) > 0 && live[0] == with && next[0] == with }
	switch {
	case bytes.Equal(live, next):
		return nil
	case bothStart('{'):
		return c.compareObjects(inside(live), inside(next))
	case bothStart('['):
		i, d := c.compareSeries(inside(live), inside(next))
		if d == nil {
			return nil
		}
		if count(inside(live)) == count(inside(next)) {
			return &difference{"[" + strconv.Itoa(i) + "]" + d.place, d.live, d.next}
		}
	case bothStart('"') && bytes.Equal(unquoted(live), unquoted(next)):
		return nil
	case c.areNear(string(live), string(next)):
		return nil
	}
	return &difference{"", shown(live), shown(next)}
}

func (c comparison) compareObjects(live, next []byte) *difference {
	liveStarts, nextStarts := c.membersByKey(live), c.membersByKey(next)
	for len(liveStarts)+len(nextStarts) > 0 {
		key, a := firstMember(live, liveStarts)
		otherKey, b := firstMember(next, nextStarts)
		switch order := bytes.Compare(key, otherKey); {
		case a == nil || (b != nil && order > 0):
			key, a = otherKey, nil
		case order != 0:
			b = nil
		}
		if d := c.compareValues(a, b); d != nil {
			d.place = "[" + strconv.Quote(string(key)) + "]" + d.place
			return d
		}
		liveStarts, nextStarts = liveStarts[1:], nextStarts[1:]
	}
	return nil
}

// membersByKey returns where each member of an object starts, in the order of their keys. It leaves out the ignored.
func (c comparison) membersByKey(members []byte) (starts []int32) {
	for rest := members; len(bytes.TrimSpace(rest)) > 0; {
		key, _, value := cutValue(rest)
		if len(c.ignored) == 0 || !slices.Contains(c.ignored, string(unquoted(key))) {
			starts = append(starts, int32(len(members)-len(rest)))
		}
		_, _, rest = cutValue(value)
	}
	keyAt := func(start int32) []byte {
		key, _, _ := cutValue(members[start:])
		return unquoted(key)
	}
	slices.SortFunc(starts, func(a, b int32) int { return cmp.Or(bytes.Compare(keyAt(a), keyAt(b)), cmp.Compare(a, b)) })
	return starts
}

// firstMember returns nil if there is none.
func firstMember(members []byte, starts []int32) (key, value []byte) {
	if len(starts) == 0 {
		return nil, nil
	}
	key, _, rest := cutValue(members[starts[0]:])
	value, _, _ = cutValue(rest)
	return unquoted(key), value
}

// inside takes off brackets, braces or quotes.
func inside(value []byte) []byte { return value[1 : len(value)-1] }

func count(series []byte) (n int) {
	for value, _, rest := cutValue(series); len(value) > 0; value, _, rest = cutValue(rest) {
		n++
	}
	return n
}

func unquoted(text []byte) []byte {
	if bytes.IndexByte(text, '\\') < 0 {
		return inside(text)
	}
	var decoded string
	_ = json.Unmarshal(text, &decoded) // surveyJSON has found it valid
	return []byte(decoded)
}

func shown(value []byte) string {
	switch {
	case len(value) == 0:
		return nothing
	case value[0] == '{':
		return "an object"
	case value[0] == '[':
		return fmt.Sprintf("a list of %d", count(inside(value)))
	}
	return string(value)
}
