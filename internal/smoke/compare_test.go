package smoke

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"runtime"
	"strings"
	"testing"
	"unicode/utf8"
)

func TestFirstDifference(t *testing.T) {
	for _, c := range []struct{ live, next, want string }{
		{`{"a": 0.75, "b": "x"}`, `{"b":"x","a":0.8}`, ""},
		{`{"p": [0.1, 0.9]}`, `{"p": [0.12, 0.7]}`, `$["p"][1]: 0.9, 0.7`},
		{`{"p": [1]}`, `{"p": [1, 1]}`, `$["p"]: a list of 1, a list of 2`},
		{`{"label": "cat"}`, `{"label": "dog"}`, `$["label"]: "cat", "dog"`},
		{`{"a": 1}`, `{"a": "1"}`, `$["a"]: 1, "1"`},
		{`{"a": 1}`, `{"a": 1, "b": null}`, `$["b"]: nothing, null`},
		{`{"a": true}`, `{}`, `$["a"]: true, nothing`},
		{`{}`, `[]`, `$: an object, a list of 0`},
		{`1e2`, `100.01`, ""},
		{`1e999`, `2e999`, `$: 1e999, 2e999`},
		{"{\"s\":1}\n{\"s\":2}\n", "{\"s\":1}\n{\"s\":3}", `line 2, $["s"]: 2, 3`},
		{"cat,0.91\r\ndog, 0.09\r\n", "cat,0.9\ndog,0.1", ""},
		{"cat,0.9\ndog,0.1", "cat,0.9\ndog,0.3", "row 2, column 2: 0.1, 0.3"},
		{"0.5,0.5", "0.5,NaN", "row 1, column 2: 0.5, NaN"},
		{"0.5,0.5", "0.5,inf", "row 1, column 2: 0.5, inf"},
		{"0.5", "oops", `row 1, column 1: 0.5, "oops"`},
		{"0.5", "", `$: 0.5, nothing`},
		{`{"id": 9007199254740993000}`, `{"id": 9007199254740994000}`, `$["id"]: 9007199254740993000, 9007199254740994000`},
		{"9223372036854775807,a", "9223372036854775806,a", "row 1, column 1: 9223372036854775807, 9223372036854775806"},
		{`9007199254740993000`, `9007199254740993000.05`, ""},
		{`0.75`, `0.8000000000000000001`, `$: 0.75, 0.8000000000000000001`},
		{`{"p": [-Infinity, NaN, 0.5]}`, `{"p":[-Infinity,NaN,0.51]}`, ""},
		{`[-Infinity]`, `[Infinity]`, `$[0]: -Infinity, Infinity`},
		{`[NaN]`, `[0]`, `$[0]: NaN, 0`},
		{`["NaN"]`, `["0"]`, `$[0]: "NaN", "0"`},
		{"-inf,0.5", "-Infinity,0.51", ""},
		{`{"\u00e9": "a\/b", "": [ ]}`, `{"": [], "é": "a/b"}`, ""},
		{`{"a": "x\"],", "b": 1}`, `{"a": "x\"],", "b": 2}`, `$["b"]: 1, 2`},
		{`{"a": 1, "c": 1}`, `{"a": 1, "b": 2, "c": 1}`, `$["b"]: nothing, 2`},
		{`{"a":1}{"a":2}`, `{"a":1}{"a":3}`, `line 2, $["a"]: 2, 3`},
		{"\"a,b\",1\n\n", "\"a,b\",1.01", ""},
		{"\"a\",1", "a,1", ""},
		{"a,b\nc", "a\nb,c", `row 1, column 2: "b", nothing`},
		{"a,", "a", `row 1, column 2: "", nothing`},
		{",a", "a", `row 1, column 1: "", "a"`},
	} {
		got := ""
		d, err := (comparison{most: 0.05}).firstDifference([]byte(c.live), []byte(c.next))
		if err != nil {
			t.Fatal(err)
		}
		if d != nil {
			got = fmt.Sprintf("%s: %s, %s", d.place, d.live, d.next)
		}
		if got != c.want {
			t.Errorf("%q against %q: got %q, want %q", c.live, c.next, got, c.want)
		}
	}
}

func FuzzDifferenceIsMutual(f *testing.F) {
	f.Add(`{"p":[0.1,"a"]}`, `{"p":[0.2,"a"]}`, 0.1)
	f.Add("a,1\nb,2", "a,1", 0.0)
	f.Fuzz(func(t *testing.T, a, b string, most float64) {
		there, _ := (comparison{most: most}).firstDifference([]byte(a), []byte(b))
		back, _ := (comparison{most: most}).firstDifference([]byte(b), []byte(a))
		if (there == nil) != (back == nil) {
			t.Errorf("one way %v, and the other %v", there, back)
		}
	})
}

// FuzzJSONIsTheSameHoweverItIsWritten holds the comparison against encoding/json, which sorts keys and escapes in its own way.
func FuzzJSONIsTheSameHoweverItIsWritten(f *testing.F) {
	f.Add(`{"b": [1.50, "<\u00e9\"", {}], "a": null}`)
	f.Fuzz(func(t *testing.T, text string) {
		var value any
		decoder := json.NewDecoder(strings.NewReader(text))
		decoder.UseNumber()
		if !json.Valid([]byte(text)) || !utf8.ValidString(text) || decoder.Decode(&value) != nil {
			t.Skip()
		}
		compact, _ := json.Marshal(value)
		indented, _ := json.MarshalIndent(value, "", "\t")
		if d, _ := (comparison{most: 0}).firstDifference(compact, indented); d != nil {
			t.Errorf("%s differs from itself: %v", compact, d)
		}
	})
}

func nested(levels int, core string) []byte {
	return []byte(strings.Repeat("[", levels) + core + strings.Repeat("]", levels))
}

func TestDeepNestingIsRefused(t *testing.T) {
	for levels, want := range map[int]error{DeepestNesting: nil, DeepestNesting + 1: errTooDeep, 205_000: errTooDeep} {
		if d, err := (comparison{most: 0.05}).firstDifference(nested(levels, "1"), nested(levels, "1.01")); d != nil || !errors.Is(err, want) {
			t.Errorf("%d levels: got %v and %v, want %v", levels, d, err, want)
		}
	}
}

// largeAnswers are of nearly 6 MB. Each is written with a digit, in which the live one and the new one differ.
var largeAnswers = map[string]func(digit string) []byte{
	"list":  func(digit string) []byte { return nested(1, strings.Repeat(digit+",", 2_900_000)+digit) },
	"deep":  func(digit string) []byte { return nested(DeepestNesting, strings.Repeat(digit+",", 2_900_000)+digit) },
	"lines": func(digit string) []byte { return bytes.Repeat([]byte(`{"p":`+digit+"}\n"), 725_000) },
	"row":   func(digit string) []byte { return bytes.Repeat([]byte(digit+","), 2_900_000) },
	"object": func(digit string) []byte {
		text := []byte(`{"":0`)
		for i := range 530_000 {
			text = fmt.Appendf(text, `,"%d":%s`, i, digit)
		}
		return append(text, '}')
	},
}

// BenchmarkComparison reports all that is allocated, which is more than is ever held at once, as a multiple of one answer's size.
func BenchmarkComparison(b *testing.B) {
	for name, write := range largeAnswers {
		b.Run(name, func(b *testing.B) {
			live, next := write("1"), write("2")
			var before, after runtime.MemStats
			runtime.ReadMemStats(&before)
			for b.Loop() {
				if d, err := (comparison{most: 1.5}).firstDifference(live, next); d != nil || err != nil {
					b.Fatal(d, err)
				}
			}
			runtime.ReadMemStats(&after)
			b.ReportMetric(float64(after.TotalAlloc-before.TotalAlloc)/float64(b.N*len(live)), "answers/op")
		})
	}
}
