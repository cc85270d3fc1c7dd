package hosting

import (
	"strings"
	"testing"
	"unicode"
)

func TestMasking(t *testing.T) {
	masker := newMasker([]map[string]string{{
		"HF_TOKEN": "hf_abcdef", "HF_TOKEN_PART": "hf_abc", "PRIVATE_KEY": "line-one\nline-two", "USE_AUTH": "1",
		"DATABASE": "pg://app:sesame@db", "WORKERS": "1000",
	}})
	for line, want := range map[string]string{
		"\x1b[31mhf_abc\x1b[0mdef refused\r": "*** refused",
		"got line-two":                       "got ***",
		"USE_AUTH=1 in 1 s, WORKERS=1000":    "USE_AUTH=*** in 1 s, WORKERS=1000",
		"dial pg://app:sesame@db":            "dial pg://app:***@db",
	} {
		if got := masker.Replace(clean(line)); got != want {
			t.Errorf("%q is shown as %q, want %q", line, got, want)
		}
	}
}

func FuzzClean(f *testing.F) {
	f.Add("\x1b]0;title\x07a\x00b\u202e\xff\tc\n")
	f.Fuzz(func(t *testing.T, text string) {
		if got := clean(text); strings.ContainsFunc(got, func(r rune) bool { return unicode.IsControl(r) && r != '\n' }) {
			t.Errorf("%q is shown as %q", text, got)
		}
	})
}
