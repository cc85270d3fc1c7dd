package replay

import (
	"bytes"
	"regexp"
	"slices"
	"sync"
)

// mostFields bounds the keys that are followed through the answers.
const mostFields = 200

var (
	keyInAnswer = regexp.MustCompile(`"[A-Za-z_][\w-]{0,42}"\s*:`)
	keyInPlace  = regexp.MustCompile(`\.[\w-]+`)
)

// fields tells the names of an answer's fields from keys that are data, such as a customer's name.
// A field is in the answers to every request, and there have been at least two.
type fields struct {
	mu sync.Mutex
	// quoted are the keys that all answers have had so far.
	quoted []string
	// first is the first request, and isVaried says that there has been another.
	first    []byte
	isVaried bool
}

// note takes the two answers to a request.
func (f *fields) note(request []byte, answers ...[]byte) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.first == nil {
		f.first = request
		for _, answer := range answers {
			for _, key := range keyInAnswer.FindAll(answer, mostFields) {
				f.quoted = append(f.quoted, string(bytes.TrimRight(key, ": \t\r\n")))
			}
		}
		f.quoted = slices.Compact(slices.Sorted(slices.Values(f.quoted)))
	}
	f.isVaried = f.isVaried || !bytes.Equal(request, f.first)
	f.quoted = slices.DeleteFunc(f.quoted, func(key string) bool {
		return !slices.ContainsFunc(answers, func(answer []byte) bool { return bytes.Contains(answer, []byte(key)) })
	})
}

// masked returns a place in an answer without the keys that are no field's.
func (f *fields) masked(place string) string {
	return keyInPlace.ReplaceAllStringFunc(place, func(key string) string {
		if f.isVaried && slices.Contains(f.quoted, `"`+key[1:]+`"`) {
			return key
		}
		return "[...]"
	})
}
