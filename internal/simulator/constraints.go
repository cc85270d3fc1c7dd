package simulator

import (
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

const unbounded = math.MaxInt32

// rules are an API's constraints, keyed by "Parent.Member" or, where the parent makes no
// difference, by "Member".
type rules map[string]rule

// rule constrains one member. Its bounds apply to a number's value and to anything else's length.
type rule struct {
	min, max float64
	pattern  *regexp.Regexp
	enum     []string
	// required are the members that a structure, or each structure of a list, must have.
	required []string
	// keys and values constrain the entries of a map; values also the strings of a list.
	keys, values *rule
}

func between(low, high float64) rule { return rule{min: low, max: high} }

func atLeast(low float64) rule { return between(low, unbounded) }

func text(low, high float64, pattern string) rule {
	return rule{min: low, max: high, pattern: regexp.MustCompile(`^(?:` + pattern + `)$`)}
}

func oneOf(values ...string) rule { return rule{max: unbounded, enum: values} }

func needs(members ...string) rule { return atLeast(0).needing(members...) }

func (r rule) needing(members ...string) rule {
	r.required = members
	return r
}

func (r rule) of(values rule) rule {
	r.values = &values
	return r
}

func (r rule) keyedBy(keys rule) rule {
	r.keys = &keys
	return r
}

// check reports all the violations in a request at once, as AWS does.
func (s *service) check(in doc, required []string) error {
	c := checker{rules: s.rules}
	c.structure("", "", in, required)
	switch n := len(c.violations); n {
	case 0:
		return nil
	case 1:
		return badRequest(s.invalid, "1 validation error detected: %s", c.violations[0])
	default:
		return badRequest(s.invalid, "%d validation errors detected: %s", n, strings.Join(c.violations, "; "))
	}
}

type checker struct {
	rules      rules
	violations []string
}

func (c *checker) report(value, path, constraint string) {
	c.violations = append(c.violations, fmt.Sprintf("Value %s at '%s' failed to satisfy constraint: %s", value, path, constraint))
}

func (c *checker) structure(prefix, name string, d doc, required []string) {
	for _, member := range required {
		if !d.has(member) {
			c.report("null", prefix+lowerFirst(member), "Member must not be null")
		}
	}
	for _, member := range slices.Sorted(maps.Keys(d)) {
		r, ok := c.rules[name+"."+member]
		if !ok {
			r, ok = c.rules[member]
		}
		if !ok {
			r = between(math.Inf(-1), math.Inf(1))
		}
		c.member(prefix+lowerFirst(member), member, d[member], r)
	}
}

func (c *checker) member(path, name string, v any, r rule) {
	for _, constraint := range r.broken(v) {
		c.report("'"+fmt.Sprint(v)+"'", path, constraint)
	}
	switch v := v.(type) {
	case []any:
		for i, item := range v {
			at := path + "." + strconv.Itoa(i+1) + ".member"
			if d, ok := item.(doc); ok {
				c.structure(at+".", name, d, r.required)
			} else if r.values != nil {
				c.member(at, name, item, *r.values)
			}
		}
	case doc:
		if r.keys == nil {
			c.structure(path+".", name, v, r.required)
			return
		}
		for _, key := range slices.Sorted(maps.Keys(v)) {
			if broken := r.keys.broken(key); broken != nil {
				c.report("'"+key+"'", path, "Map keys must satisfy constraint: ["+strings.Join(broken, ", ")+"]")
			}
			if broken := r.values.broken(v[key]); broken != nil {
				c.report("'"+key+"'", path, "Map value must satisfy constraint: ["+strings.Join(broken, ", ")+"]")
			}
		}
	}
}

// broken returns the constraints that a value fails, not looking inside it.
func (r rule) broken(v any) []string {
	var out []string
	size, measure := 0.0, "length"
	text, isText := v.(string)
	switch v := v.(type) {
	case float64:
		size, measure = v, "value"
	case string:
		size = float64(utf8.RuneCountInString(v))
	case []any:
		size = float64(len(v))
	case doc:
		size = float64(len(v))
	}
	if size < r.min {
		out = append(out, "Member must have "+measure+" greater than or equal to "+strconv.FormatFloat(r.min, 'f', -1, 64))
	}
	if size > r.max {
		out = append(out, "Member must have "+measure+" less than or equal to "+strconv.FormatFloat(r.max, 'f', -1, 64))
	}
	if r.pattern != nil && (!isText || !r.pattern.MatchString(text)) {
		source := strings.TrimSuffix(strings.TrimPrefix(r.pattern.String(), "^(?:"), ")$")
		out = append(out, "Member must satisfy regular expression pattern: "+source)
	}
	if r.enum != nil && !slices.Contains(r.enum, text) {
		out = append(out, "Member must satisfy enum value set: ["+strings.Join(r.enum, ", ")+"]")
	}
	return out
}

func lowerFirst(s string) string {
	if s == "" {
		return s
	}
	return strings.ToLower(s[:1]) + s[1:]
}
