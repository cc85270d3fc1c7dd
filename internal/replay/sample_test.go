package replay

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/smoke"
)

func draw(t *testing.T, content string, size int) (*Sample, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "golden.jsonl")
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return Replay{Requests: path, Sample: size}.Draw(t.Context(), nil, smoke.LargestBody)
}

func records(t *testing.T, content string, size int) (all []record) {
	t.Helper()
	s, err := draw(t, content, size)
	if err != nil {
		t.Fatal(err)
	}
	for _, e := range s.entries {
		r, err := s.record(t.Context(), e)
		if err != nil {
			t.Fatal(err)
		}
		all = append(all, r)
	}
	return all
}

func requests(t *testing.T, content string, size int) (all []string) {
	t.Helper()
	for _, r := range records(t, content, size) {
		all = append(all, string(r.request))
	}
	return all
}

func numbered(n int, padding string) string {
	var lines strings.Builder
	for i := range n {
		fmt.Fprintf(&lines, "{\"request\": \"%04d%s\"}\n", i, padding)
	}
	return lines.String()
}

func TestBothFormatsAreRead(t *testing.T) {
	capture := func(contentType, encoding, in, out string) string {
		return fmt.Sprintf(`{"captureData":{"endpointInput":{"observedContentType":%q,"mode":"INPUT","data":%q,"encoding":%q},`+
			`"endpointOutput":{"observedContentType":null,"mode":"OUTPUT","data":%q,"encoding":%[3]q}},`+
			`"eventMetadata":{"eventId":"e-1","inferenceTime":"2026-01-02T03:04:05Z","customAttributes":["a=1"]},"eventVersion":"0"}`,
			contentType, in, encoding, out)
	}
	for line, want := range map[string]string{
		`{"request": "1,2\n3,4"}`:                            "1,2\n3,4|||text/csv|",
		`{"request": {"a": 1.50}, "answer": [1], "note": 1}`: `{"a": 1.50}|[1]||application/json|`,
		`{"request": "{\"a\": 1}", "answer": "0.5"}`:         `{"a": 1}|0.5||application/json|`,
		`{"request": "é", "content_type": "text/plain"}`:     "é||text/plain|text/csv|",
		capture("text/csv", "CSV", "1,2", "0.5\n"):           "1,2|0.5\n|text/csv|text/csv|a=1",
		capture("application/json", "JSON", `{"a":1}`, "[]"): `{"a":1}|[]|application/json|application/json|a=1`,
		capture("image/png", "BASE64", "iVBORw==", "MQ=="):   "\x89PNG|1|image/png|application/json|a=1",
	} {
		r := records(t, line, 1)[0]
		if got := fmt.Sprintf("%s|%s|%s|%s|%s", r.request, r.answer, r.contentType, r.usualType, r.customAttributes); got != want {
			t.Errorf("%s: got %q, want %q", line, got, want)
		}
	}
}

func TestSampleIsTheSameHoweverTheFileIsSaved(t *testing.T) {
	clean := numbered(1000, "")
	want := requests(t, clean, 100)
	if early, _ := slices.BinarySearch(want, "0500"); len(want) != 100 || early < 35 || early > 65 || !slices.IsSorted(want) {
		t.Fatalf("the sample is not spread over the file, in its order: %v", want)
	}
	for name, content := range map[string]string{
		"again": clean, "byte-order mark": "\ufeff" + clean, "CRLF": strings.ReplaceAll(clean, "\n", "\r\n"),
		"blank lines": "\n" + strings.ReplaceAll(clean, "\n", " \n\t\n"), "no last newline": strings.TrimSpace(clean),
	} {
		if got := requests(t, content, 100); !slices.Equal(got, want) {
			t.Errorf("%s: another sample: %v", name, got)
		}
	}
}

func TestBadLineIsRefusedByNumberAndNotQuoted(t *testing.T) {
	for line, want := range map[string]string{
		`{"request": private}`:   "is not valid JSON",
		`private,1,2`:            "is not valid JSON",
		`["private"]`:            "is no JSON object",
		`{"private": 1}`:         `has no "request"`,
		`{"request": null}`:      `has no "request"`,
		`{"request": ""}`:        "has an empty request",
		"{\"request\":\"\xe9\"}": "is not UTF-8 text",
		"{\x00\"\x00r\x00":       "is not UTF-8 text",

		`{"request": 1, "content_type": 5}`:                                         "has a value of the wrong type in content_type",
		`{"request": 1, "content_type": "private\r\nX: 1"}`:                         "not printable ASCII",
		`{"captureData": {"endpointOutput": {}}}`:                                   "only the output was captured",
		`{"captureData": {"endpointInput": {"encoding": "private"}}}`:               "none of CSV, JSON and BASE64",
		`{"captureData": {"endpointInput": {"encoding": "BASE64", "data": "pr!"}}}`: "is not the base64",
		`{"request": "` + strings.Repeat("x", smoke.LargestBody+1) + `"}`:           "has a request of 6291457 bytes",
		strings.Repeat("x", longestLine+1):                                          "is longer than 20 MiB",
	} {
		_, err := draw(t, "{\"request\": 1}\n\n"+line+"\n", 1)
		if text := fmt.Sprint(err); !strings.HasPrefix(text, "line 3 of ") || !strings.Contains(text, want) || strings.Contains(text, "private") {
			t.Errorf("%.40s: got %.200s, want line 3 and %q", line, text, want)
		}
	}
	if _, err := draw(t, "\n \n", 1); !strings.Contains(fmt.Sprint(err), "there is no request in") {
		t.Errorf("a file with no request: got %v", err)
	}
}

func TestLargeSampleIsReadAgainAndNotHeld(t *testing.T) {
	padding := strings.Repeat("x", 1<<20)
	s, err := draw(t, "\ufeff"+strings.ReplaceAll(numbered(10, padding), "\n", "\r\n\n"), 500)
	if err != nil {
		t.Fatal(err)
	}
	last := s.entries[9]
	if r, err := s.record(t.Context(), last); err != nil || string(r.request) != "0009"+padding || last.text != nil || s.held > mostHeld {
		t.Fatalf("got %.10s and %v, with %d bytes held", r.request, err, s.held)
	}
	if err := os.WriteFile(last.file, []byte(numbered(1, "")), 0o600); err != nil {
		t.Fatal(err)
	}
	if _, err := s.record(t.Context(), last); !strings.Contains(fmt.Sprint(err), "has changed since its sample was drawn") {
		t.Errorf("after an edit of the file: got %v", err)
	}
}
