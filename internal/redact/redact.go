// Package redact makes text from containers and from AWS safe to show.
package redact

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"strings"
	"sync"
	"unicode"
	"unicode/utf16"

	"github.com/aws/smithy-go"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/secretenv"
)

const (
	mask = "***"
	// shortest is the least that is hidden wherever it stands. Masking every "1" would ruin a log.
	shortest    = 4
	secretWords = `secret|token|passw|passphrase|pwd|credential|auth|private|signature|license|cookie|dsn|key`
)

var (
	escapeSequence = regexp.MustCompile(`\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b]*(?:\x07|\x1b\\)?)`)
	secretKey      = regexp.MustCompile(`(?i)` + secretWords + `|(^|_)(pass|pat|sig)($|_)`)
	everyday       = regexp.MustCompile(`(?i)^(true|false|none|null)$`)
	// These find secrets inside a value: the password of a URL, a token in place of
	// its user, and the fields of a query, a connection string, JSON or a command line.
	urlPassword = regexp.MustCompile(`:\\*/\\*/[^/:@\s]*:([^/\s]+)@`)
	urlToken    = regexp.MustCompile(`://([^/:@\s]{16,})[:@]`)
	// part finds the pieces of a secret such as "Bearer T", "user:T" or JSON, which a log may show alone. A label is none.
	part       = regexp.MustCompile(`"(?:[^"\\]|\\.)*"\s*:|[\w.-]+=\b|(?i:\b(?:bearer|basic)\s)|([^\s,;:"'{}[\]&@|]+)`)
	innerField = regexp.MustCompile(`([\w.-]+)["']?\s*[=:]\s*(?:"((?:[^"\\]|\\.)*)"|'([^']*)'|([^\s&;,"'{}/][^\s&;,"'{}]*))`)
)

// Clean makes a container's text safe for a terminal: no escape sequences, and
// no control characters but line breaks.
func Clean(text string) string {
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

// Truncate cuts text to so many characters. Hide first, so that no half of a secret is left.
func Truncate(text string, most int) string {
	if runes := []rune(text); len(runes) > most {
		return string(runes[:most]) + "..."
	}
	return text
}

// Secrets are those of the container environments that a run has seen. The zero value is ready.
type Secrets struct {
	mu       sync.Mutex
	patterns map[string]*regexp.Regexp // by source; nil until it is needed
}

// Learn notes the secrets in an environment.
func (s *Secrets) Learn(environment map[string]string) {
	_, _, secrets := secretenv.Split(environment)
	for key, value := range secrets {
		s.learnSecret(key, value)
		for _, m := range innerField.FindAllStringSubmatch(value, -1) { // each field is secret, whatever it is called
			s.learnSecret(m[1], fieldValue(m))
		}
	}
	for key, value := range environment {
		if key == secretenv.Marker {
			continue
		}
		s.learn(key, value)
		for _, m := range innerField.FindAllStringSubmatch(value, -1) {
			s.learn(m[1], fieldValue(m))
		}
		for _, m := range append(urlPassword.FindAllStringSubmatch(value, -1), urlToken.FindAllStringSubmatch(value, -1)...) {
			s.learn("password", m[1])
		}
	}
}

// fieldValue returns that of a match of innerField, without the escapes of JSON.
func fieldValue(match []string) string {
	quoted := match[2]
	_ = json.Unmarshal([]byte(`"`+quoted+`"`), &quoted) // what is not JSON stays as it is
	return quoted + match[3] + match[4]
}

func (s *Secrets) learn(key, value string) {
	if secretKey.MatchString(key) {
		s.learnSecret(key, value)
	}
}

func (s *Secrets) learnSecret(key, value string) {
	decoded, _ := url.PathUnescape(value)
	encoded := base64.RawStdEncoding.EncodeToString([]byte(value))
	for _, m := range part.FindAllStringSubmatch(Clean(value), -1) {
		if len(m[1]) >= shortest && !everyday.MatchString(m[1]) {
			s.add("(" + anySpelling(m[1]) + ")")
		}
	}
	// A value of several lines reaches the log as several events.
	for line := range strings.SplitSeq(Clean(value+"\n"+decoded), "\n") {
		line = strings.TrimSpace(line)
		switch {
		case len(line) >= shortest && !everyday.MatchString(line):
			s.add("(" + anySpelling(line) + ")")
			s.add("(" + anySpelling(encoded) + ")")
		case line != "":
			s.add(regexp.QuoteMeta(key) + `[\\"']*\s*[=:]\s*[\\"']*(` + anySpelling(line) + ")")
		}
	}
}

func (s *Secrets) add(pattern string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.patterns == nil {
		s.patterns = map[string]*regexp.Regexp{}
	}
	if _, known := s.patterns[pattern]; !known {
		s.patterns[pattern] = nil
	}
}

// anySpelling returns a pattern for text as it is, and as JSON, Python, a shell, a URL or HTML escape it, once or more.
func anySpelling(text string) string {
	var pattern strings.Builder
	for _, r := range text {
		if r < unicode.MaxASCII && (unicode.IsLetter(r) || unicode.IsDigit(r)) {
			pattern.WriteRune(r)
			continue
		}
		var inURL, inBytes, inJSON string
		for _, b := range []byte(string(r)) {
			inURL += fmt.Sprintf(`%%(?:25)*%02x`, b)
			inBytes += fmt.Sprintf(`\\+x%02x`, b)
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			inJSON += fmt.Sprintf(`\\+u%04x`, unit)
		}
		spellings := []string{inURL, inBytes, inJSON, fmt.Sprintf(`\\+x%02x`, r), `&#?\w+;`, `\\*` + regexp.QuoteMeta(string(r))}
		if r == ' ' {
			spellings = append(spellings, `\+`, `%(?:25)*2b`, `\\+t`)
		}
		pattern.WriteString("(?i:" + strings.Join(spellings, "|") + ")")
	}
	return pattern.String()
}

// Hide cleans text, and masks the secrets in it and the password of any URL.
func (s *Secrets) Hide(text string) string {
	if text == "" {
		return ""
	}
	text = Clean(text)
	// All are found before any is masked, because they may overlap.
	hidden := make([]bool, len(text))
	for _, pattern := range s.compiled() {
		for _, at := range pattern.FindAllStringSubmatchIndex(text, -1) {
			for i := at[2]; i < at[3]; i++ {
				hidden[i] = true
			}
		}
	}
	var shown strings.Builder
	for i := range len(text) {
		if !hidden[i] {
			shown.WriteByte(text[i])
		} else if i == 0 || !hidden[i-1] {
			shown.WriteString(mask)
		}
	}
	return shown.String()
}

// IsMasked reports whether shown is a text as an earlier run has hidden it, which may have known other secrets than this one.
func IsMasked(text, shown string) bool {
	pattern := `(?s)^` + strings.ReplaceAll(regexp.QuoteMeta(shown), regexp.QuoteMeta(mask), ".+") + `$`
	same, _ := regexp.MatchString(pattern, Clean(text)) // all of it is quoted
	return same
}

func (s *Secrets) compiled() []*regexp.Regexp {
	s.mu.Lock()
	defer s.mu.Unlock()
	all := []*regexp.Regexp{urlPassword}
	for source, pattern := range s.patterns {
		if pattern == nil {
			pattern = regexp.MustCompile(source)
			s.patterns[source] = pattern
		}
		all = append(all, pattern)
	}
	return all
}

// HideIn masks the secrets in AWS's refusal of a request that held an environment.
func (s *Secrets) HideIn(err error) error {
	if refusal, ok := errors.AsType[*smithy.GenericAPIError](err); ok {
		refusal.Message = s.Hide(refusal.Message)
	}
	return err
}
