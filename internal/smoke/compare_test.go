package smoke

import (
	"fmt"
	"testing"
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
	} {
		got := ""
		if d := firstDifference([]byte(c.live), []byte(c.next), 0.05); d != nil {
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
		there, back := firstDifference([]byte(a), []byte(b), most), firstDifference([]byte(b), []byte(a), most)
		if (there == nil) != (back == nil) {
			t.Errorf("one way %v, and the other %v", there, back)
		}
	})
}
