package shape

import (
	"fmt"
	"math"
	"strings"

	"github.com/hashicorp/terraform-plugin-sdk/v2/diag"
)

// Report collects what is wrong with a configuration.
type Report struct{ Diagnostics diag.Diagnostics }

// Fail reports an error. The message continues a sentence that starts with the value's address.
// It never quotes a value: Terraform does not tell a provider which ones are sensitive.
func (r *Report) Fail(v Value, format string, args ...any) {
	r.add(diag.Error, "Invalid ", v, fmt.Sprintf(format, args...))
}

// FailBeside is Fail for a secret. It points at another value, because Terraform prints the line that it is pointed at.
func (r *Report) FailBeside(v, other Value, format string, args ...any) {
	r.Fail(v, format, args...)
	r.Diagnostics[len(r.Diagnostics)-1].AttributePath = other.Path()
}

// Warn reports a warning, worded as for Fail.
func (r *Report) Warn(v Value, format string, args ...any) {
	r.add(diag.Warning, "Check ", v, fmt.Sprintf(format, args...))
}

func (r *Report) add(severity diag.Severity, lead string, v Value, message string) {
	r.Diagnostics = append(r.Diagnostics, diag.Diagnostic{
		Severity:      severity,
		Summary:       lead + v.Address(),
		Detail:        v.Address() + " " + message + ".",
		AttributePath: v.Path(),
	})
}

// Exclusive reports an error if more than one of the values is set.
func (r *Report) Exclusive(values ...Value) {
	var first *Value
	for _, v := range values {
		switch {
		case !v.IsSet():
		case first == nil:
			first = &v
		default:
			r.Fail(v, "cannot be combined with %s: set only one of them", first.Address())
		}
	}
}

// ExactlyOne reports an error unless one of the values is set or may yet be.
func (r *Report) ExactlyOne(first Value, others ...Value) {
	r.Exclusive(append([]Value{first}, others...)...)
	if !first.IsUnset() {
		return
	}
	var names []string
	for _, v := range others {
		if !v.IsUnset() {
			return
		}
		names = append(names, v.Address())
	}
	r.Fail(first, "or %s must be set", strings.Join(names, " or "))
}

// NotAbove reports an error if one number is greater than another.
func (r *Report) NotAbove(low, high Value) {
	if low.IsSet() && high.IsSet() && low.Float() > high.Float() {
		r.Fail(low, "must not be more than %s", high.Address())
	}
}

// Validate checks a configuration against the limits declared on the fields.
// Unknown values are skipped: Terraform validates again once they are known.
func (fs Fields) Validate(r *Report, config Value) {
	for _, f := range fs {
		if v := config.lookup(f.name); v.present() {
			f.validate(r, v)
		}
	}
}

func (f Field) validate(r *Report, v Value) {
	switch f.kind {
	case kindBlockList, kindBlockSet:
		f.validateBlocks(r, v)
		return
	case kindStringList, kindStringSet:
		f.validateStrings(r, v)
		return
	case kindString:
		if v.Str() == "" {
			if f.required {
				r.Fail(v, "must not be empty")
			}
			return
		}
	case kindInt:
		if math.Abs(v.Float()) > math.MaxInt32 {
			r.Fail(v, "is too large: the API takes at most %d", math.MaxInt32)
			return
		}
	case kindFloat:
		if math.Abs(v.Float()) > math.MaxFloat32 {
			r.Fail(v, "is too large")
			return
		}
	}
	f.runChecks(r, v)
}

// runChecks names a stray character in place of what it has caused.
func (f Field) runChecks(r *Report, v Value) {
	var found Report
	for _, c := range f.checks {
		c(&found, v)
	}
	if len(found.Diagnostics) == 0 || !f.refuseStray(r, v) {
		r.Diagnostics = append(r.Diagnostics, found.Diagnostics...)
	}
}

func (f Field) validateStrings(r *Report, v Value) {
	items := v.Items()
	if n := len(items); v.IsWhollyKnown() && (n < f.minItems || (f.maxItems > 0 && n > f.maxItems)) {
		r.Fail(v, "has %d entries, and takes %s", n, span(f.minItems, f.maxItems))
	}
	for _, item := range items {
		if item.present() {
			f.runChecks(r, item)
		}
	}
}

func (f Field) validateBlocks(r *Report, v Value) {
	items := v.Items()
	if f.single && len(items) > 1 {
		r.Fail(v, "appears %d times, and the API takes only one", len(items))
	}
	seen := map[string]Value{}
	for _, item := range items {
		f.children.Validate(r, item)
		if len(f.members) > 0 {
			var choices []Value
			for _, c := range f.children {
				choices = append(choices, item.lookup(c.name))
			}
			r.ExactlyOne(choices[0], choices[1:]...)
		}
		if key := item.lookup(f.key); key.IsSet() {
			if earlier, ok := seen[key.Str()]; ok {
				r.Fail(key, "is a duplicate: %s is the same", earlier.Address())
			}
			seen[key.Str()] = key
		}
	}
}
