package smoke

import "testing"

func TestFailedChunk(t *testing.T) {
	const token = `{"token": {"text": "Hi"}, "details": null}` + "\n"
	for reply, fails := range map[string]bool{
		token + `{"token": {"id": -1}, "details": {"finish_reason": "error"}}`:                 true,
		"data: {\"choices\": [{\"finish_reason\": \"error\"}]}\r\n\r\ndata: [DONE]\r\n":        true,
		"data: {\"error\": {\"message\": \"engine died\", \"code\": 500}}\n\ndata: [DONE]\n\n": true,
		`data:{"error":"Request failed during generation","error_type":"generation"}`:          true,
		`{"details": 7, "error": "out of memory", "code": 424}`:                                true,

		token + `{"details": {"finish_reason": "length"}}`:                             false,
		`data: {"choices": [{"finish_reason": null, "delta": {"content": "error"}}]}`:  false,
		`{"generated_text": "{\"error\": \"x\", \"finish_reason\": \"error\"}"}`:       false,
		`{"error": null}` + "\n" + `{"error": 0.02}` + "\n" + `{"error": ""}` + "\n[]": false,
		"error: plain text": false,
	} {
		if got := failedChunk([]byte(reply)) != nil; got != fails {
			t.Errorf("%s fails: %v, want %v", reply, got, fails)
		}
	}
}
