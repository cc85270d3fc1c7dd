package shape

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
)

// strayIn words the first character that came along unseen when a value was pasted, or returns "".
func strayIn(text string) string {
	runes, end := []rune(text), len([]rune(strings.TrimRightFunc(text, isUnseen)))
	for i, c := range runes {
		first, last := i == 0, i >= end
		if !isUnseen(c) || (c == ' ' && !first && !last) {
			continue
		}
		switch {
		case first:
			return "begins with " + nameOf(c)
		case last:
			return "ends in " + nameOf(c)
		default:
			return fmt.Sprintf("has %s as its character %d", nameOf(c), i+1)
		}
	}
	return ""
}

func isUnseen(c rune) bool { return unicode.IsSpace(c) || unicode.In(c, unicode.Cc, unicode.Cf) }

func nameOf(c rune) string {
	switch c {
	case ' ':
		return "a space"
	case '\n', '\r':
		return "a line break"
	case '\t':
		return "a tab"
	case '\u00a0', '\u202f':
		return fmt.Sprintf("a no-break space (%U)", c)
	default:
		return fmt.Sprintf("an invisible character (%U)", c)
	}
}

// refuseStray reports whether it has.
func (f Field) refuseStray(r *Report, v Value) bool {
	if f.freeText {
		return false
	}
	stray := strayIn(v.Str())
	if stray == "" {
		return false
	}
	r.Fail(v, "%s. Remove it; trimspace() does so at either end", stray)
	return true
}

// RefuseStrays refuses stray spaces and invisible characters, except in values that state has too: AWS has accepted those.
func (fs Fields) RefuseStrays(r *Report, config, state Value) {
	for _, f := range fs {
		written, held := config.lookup(f.name), state.lookup(f.name)
		switch {
		case !written.IsSet() || f.freeText:
		case f.IsBlock():
			for _, item := range written.Items() {
				f.children.refuseStraysBeside(r, item, held.Items())
			}
		default:
			for _, v := range append(written.Items(), written) {
				if v.Str() != held.Str() && !slices.Contains(held.Strings(), v.Str()) {
					f.refuseStray(r, v)
				}
			}
		}
	}
}

// refuseStraysBeside passes a block if any of those in state excuses it.
func (fs Fields) refuseStraysBeside(r *Report, item Value, held []Value) {
	var found Report
	for _, was := range append(held, Value{}) {
		found = Report{}
		fs.RefuseStrays(&found, item, was)
		if !found.Diagnostics.HasError() {
			return
		}
	}
	r.Diagnostics = append(r.Diagnostics, found.Diagnostics...)
}
