package smoke

import "testing"

func TestWidestGap(t *testing.T) {
	const chat = `data: {"id":"a","choices":[{"delta":{"content":"Hel"}}]}` + "\n\n" +
		`data: {"id":"a","choices":[{"delta":{"content":"lo"}}]}` + "\n\ndata: [DONE]\n"
	calling := func(tool string) string {
		return `{"choices": [{"delta": {"content": "Wait.", "tool_calls": [{"function": {"name": "` + tool + `"}}]}}]}`
	}
	for name, c := range map[string]struct {
		request, live, next string
		stream              bool
		want                string
	}{
		"near":                   {live: `{"p": 0.50}`, next: `{"p": 0.55}`},
		"the widest, not first":  {live: `{"p": [0, 0, 0]}`, next: `{"p": [0.1, 0.7, 0.2]}`, want: "$.p[1] differs by 0.7"},
		"text is worse":          {live: `{"a": 0, "label": "cat"}`, next: `{"a": 9, "label": "dog"}`, want: "$.label has another value"},
		"a field is gone":        {live: `{"a": 0, "b": 0}`, next: `{"a": 0}`, want: "$.b is in only one of the answers"},
		"CSV":                    {live: "1,2\n3,4", next: "1.1,2\n3,6", want: "row 2, column 2 differs by 2"},
		"ignored at any depth":   {live: `{"id": 1, "all": [{"id": "x", "p": 1}]}`, next: `{"all": [{"p": 1, "id": "y"}]}`},
		"a key that is data":     {live: `{"ann@example.com": 0}`, next: `{"ann@example.com": 1}`, want: "$[...] differs by 1"},
		"a key from the request": {request: `{"text": "Call Miriam"}`, live: `{"miriam": 0}`, next: `{"miriam": 1}`, want: "$[...] differs by 1"},
		"a key of the request":   {request: `{"score": 1}`, live: `{"score": 0}`, next: `{"score": 1}`, want: "$.score differs by 1"},
		"cut otherwise":          {stream: true, live: chat, next: `{"token": {"id": 4, "text": "Hello"}}`},
		"recorded as text":       {stream: true, live: "Hello", next: chat},
		"other words":            {stream: true, live: "Help", next: chat, want: "row 1, column 1 has another value"},
		"another tool":           {stream: true, live: calling("balance"), next: calling("close"), want: "row 1, column 1 has another value"},
		"events with no tokens": {stream: true, live: "data: {\"id\": 1, \"p\": 1}\n\n", next: "data: {\"id\": 2, \"p\": 3}",
			want: "$.p differs by 2"},
	} {
		test := Test{MaxDifference: new(0.05), IgnoreFields: []string{"id"}, Stream: c.stream}
		test.Request.Body = []byte(c.request)
		gap, err := test.WidestGap([]byte(c.live), []byte(c.next))
		got := ""
		if gap != nil {
			got = gap.String()
		}
		if got != c.want || err != nil {
			t.Errorf("%s: got %q and %v, want %q", name, got, err, c.want)
		}
	}
}
