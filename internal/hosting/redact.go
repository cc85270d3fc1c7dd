package hosting

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

var (
	escapeSequence = regexp.MustCompile(`\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b]*(?:\x07|\x1b\\)?)`)
	secretKey      = regexp.MustCompile(`(?i)secret|token|passw|passphrase|pwd|credential|auth|private|signature|license|cookie|dsn|key|(^|_)(pass|pat)($|_)`)
	urlPassword    = regexp.MustCompile(`://[^/@\s]*:([^/@\s]+)@`)
)

// clean makes a container's text safe for a terminal: no escape sequences, and
// no control characters but line breaks.
func clean(text string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r == '\n':
			return r
		case r == '\t':
			return ' '
		case unicode.IsControl(r), unicode.Is(unicode.Cf, r):
			return -1
		}
		return r
	}, escapeSequence.ReplaceAllString(text, ""))
}

// newMasker hides, in cleaned text, the values of secret-looking environment
// keys and the passwords in URLs.
func newMasker(environments []map[string]string) *strings.Replacer {
	const mask, shortest = "***", 4
	var pairs [][2]string
	for _, environment := range environments {
		for key, value := range environment {
			if m := urlPassword.FindStringSubmatch(value); m != nil {
				pairs = append(pairs, [2]string{":" + m[1] + "@", ":" + mask + "@"})
			}
			if !secretKey.MatchString(key) {
				continue
			}
			// A value of several lines reaches the log as several events.
			for line := range strings.SplitSeq(clean(value), "\n") {
				if line = strings.TrimSpace(line); len(line) >= shortest {
					pairs = append(pairs, [2]string{line, mask})
				} else if line != "" { // masking every "1" would ruin the log
					pairs = append(pairs, [2]string{key + "=" + line, key + "=" + mask})
				}
			}
		}
	}
	slices.SortFunc(pairs, func(a, b [2]string) int { return cmp.Compare(len(b[0]), len(a[0])) })
	var flat []string
	for _, pair := range pairs {
		flat = append(flat, pair[0], pair[1])
	}
	return strings.NewReplacer(flat...)
}

func truncate(text string, most int) string {
	if runes := []rune(text); len(runes) > most {
		return string(runes[:most]) + "..."
	}
	return text
}
