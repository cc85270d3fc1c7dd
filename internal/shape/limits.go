package shape

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/agext/levenshtein"
)

// check looks at one known value: a scalar, an element of a list or set of
// strings, or a whole map.
type check func(r *Report, v Value)

// Check adds a rule of the caller's own, and the sentence that documents it.
// The rule sees known scalars, each element of a list or set, or a whole map.
func (f Field) Check(limit string, rule func(r *Report, v Value)) Field {
	f.checks = append(slices.Clip(f.checks), rule)
	if limit != "" {
		f.limits = append(slices.Clip(f.limits), limit)
	}
	return f
}

// Between bounds a number.
func (f Field) Between(least, most float64) Field {
	f.zeroInvalid = least > 0
	bounds := fmt.Sprintf("%.10g to %.10g", least, most)
	return f.Check("From "+bounds+".", func(r *Report, v Value) {
		if n := v.Float(); n < least || n > most {
			r.Fail(v, "must be from %s", bounds)
		}
	})
}

// AtLeast bounds a number from below.
func (f Field) AtLeast(least float64) Field {
	f.zeroInvalid = least > 0
	return f.Check(fmt.Sprintf("At least %.10g.", least), func(r *Report, v Value) {
		if v.Float() < least {
			r.Fail(v, "must be at least %.10g", least)
		}
	})
}

// Among restricts a number to a few values.
func (f Field) Among(values ...int) Field {
	f.zeroInvalid = !slices.Contains(values, 0)
	list := strings.Trim(strings.ReplaceAll(fmt.Sprint(values), " ", ", "), "[]")
	return f.Check("One of "+list+".", func(r *Report, v Value) {
		if !slices.Contains(values, v.Int()) {
			r.Fail(v, "must be one of %s", list)
		}
	})
}

// MaxLength bounds the length of a string.
func (f Field) MaxLength(most int) Field {
	return f.Check(fmt.Sprintf("At most %d characters.", most), func(r *Report, v Value) {
		if n := utf8.RuneCountInString(v.Str()); n > most {
			r.Fail(v, "has %d characters, and at most %d are allowed", n, most)
		}
	})
}

// Matching restricts a string to a pattern; what completes "must be ...".
func (f Field) Matching(pattern *regexp.Regexp, what string) Field {
	return f.Check("Must be "+what+".", func(r *Report, v Value) {
		if !pattern.MatchString(v.Str()) {
			r.Fail(v, "must be %s", what)
		}
	})
}

var arnPattern = regexp.MustCompile(`^arn:[^:]+:[^:]+:[^:]*:[^:]*:.*[^\s\pZ\pC]$`)

// ARN requires an ARN. AWS does not keep the letter case of ARNs, so it is ignored.
func (f Field) ARN() Field {
	f.arn = true
	return f.Matching(arnPattern, "an ARN").SameWhen(strings.EqualFold)
}

var s3Pattern = regexp.MustCompile(`^(https|s3)://[^/]+(/.*)?$`)

// S3URI declares a location in S3.
func S3URI(name, doc string) Field {
	return String(name, doc).MaxLength(1024).Matching(s3Pattern, "an s3:// or https:// URL")
}

// OneOf restricts a string to values that the provider itself defines.
func (f Field) OneOf(values ...string) Field {
	return f.Check("One of "+codeList(values)+".", func(r *Report, v Value) {
		if !slices.Contains(values, v.Str()) {
			r.Fail(v, "must be one of %s", strings.Join(values, ", "))
		}
	})
}

type enum[E any] interface {
	~string
	Values() []E
}

// Enum declares a string that takes the values of an SDK enum. AWS adds values
// faster than providers are released, so an unknown one only draws a warning.
func Enum[E enum[E]](name, doc string) Field { return OfEnum[E](String(name, doc)) }

// OfEnum does for a list or set of strings what Enum does for one string.
func OfEnum[E enum[E]](f Field) Field {
	known := func() []string {
		var values []string
		for _, e := range E("").Values() {
			values = append(values, string(e))
		}
		return values
	}
	const mostListed = 10
	limit := ""
	if len(E("").Values()) <= mostListed {
		limit = "Known values: " + codeList(known()) + "."
	}
	return f.Check(limit, func(r *Report, v Value) {
		if !slices.Contains(E("").Values(), E(v.Str())) {
			r.Warn(v, "has a value that this provider does not know. Did you mean %q? It is sent to AWS as written",
				nearest(v.Str(), known()))
		}
	})
}

func nearest(s string, known []string) string {
	distance := func(k string) int { return levenshtein.Distance(strings.ToLower(s), strings.ToLower(k), nil) }
	return slices.MinFunc(known, func(a, b string) int { return distance(a) - distance(b) })
}

func codeList(values []string) string { return "`" + strings.Join(values, "`, `") + "`" }

// EntryLimits are the rules for the entries of a map.
type EntryLimits struct {
	Most, KeyLength, ValueLength int
	Key, Value                   *regexp.Regexp // nil allows anything
	Characters                   string         // what the patterns allow, in words
}

// Entries bounds a map.
func (f Field) Entries(l EntryLimits) Field {
	limit := fmt.Sprintf("At most %d entries, with keys of up to %d and values of up to %d characters; %s.",
		l.Most, l.KeyLength, l.ValueLength, l.Characters)
	return f.Check(limit, func(r *Report, v Value) {
		entries := v.Entries()
		if len(entries) > l.Most {
			r.Fail(v, "has %d entries, and at most %d are allowed", len(entries), l.Most)
		}
		for _, key := range slices.Sorted(maps.Keys(entries)) {
			e := entries[key]
			switch keyLength, valueLength := utf8.RuneCountInString(key), utf8.RuneCountInString(e.Str()); {
			case keyLength == 0 || keyLength > l.KeyLength:
				r.Fail(e, "has a key of %d characters, and 1 to %d are allowed", keyLength, l.KeyLength)
			case valueLength > l.ValueLength:
				r.Fail(e, "has a value of %d characters, and at most %d are allowed", valueLength, l.ValueLength)
			case l.Key != nil && !l.Key.MatchString(key), l.Value != nil && !l.Value.MatchString(e.Str()):
				r.Fail(e, "has a character that is not allowed: %s", l.Characters)
			}
		}
	})
}
