package core

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/terraform-plugin-go/tfprotov5"
	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"
)

// transcript is what a command prints, in the CLI's words but not its layout. It hides no sensitive value.
type transcript struct {
	lines []string
	steps map[Action]int
}

func (t *transcript) String() string { return strings.Join(t.lines, "\n") }

func (t *transcript) printf(format string, args ...any) {
	t.lines = append(t.lines, fmt.Sprintf(format, args...))
}

// noteDiagnostic prints each only once, although each phase of a command may report it.
func (t *transcript) noteDiagnostic(d *tfprotov5.Diagnostic) {
	severity := "Warning"
	if d.Severity == tfprotov5.DiagnosticSeverityError {
		severity = "Error"
	}
	if text := fmt.Sprintf("\n%s: %s\n\n%s\n", severity, d.Summary, d.Detail); !slices.Contains(t.lines, text) {
		t.lines = append(t.lines, text)
	}
}

func (t *transcript) noteStep(_ int, a Action, _ string) {
	if t.steps == nil {
		t.steps = map[Action]int{}
	}
	t.steps[a]++
}

func (t *transcript) noteEnd() {
	t.printf("Resources: %d added, %d changed, %d destroyed.", t.steps[Create], t.steps[Update], t.steps[Remove]+t.steps[RemoveDeposed])
}

var headings = map[Action]string{
	Create: "will be created", Update: "will be updated in-place", Replace: "must be replaced", Remove: "will be destroyed",
}

func (t *transcript) notePlan(g graph, c *Command) {
	if c.IsEmpty() {
		t.printf("No changes.")
		return
	}
	counts := map[Action]int{}
	for i, change := range c.Changes {
		counts[change.Action]++
		counts[Remove] += len(c.State[i].Deposed)
		if change.Action == Keep {
			continue
		}
		before, after := cty.NullVal(cty.DynamicPseudoType), cty.NullVal(cty.DynamicPseudoType)
		if change.Action != Create {
			before = c.State[i].Current.Value
		}
		if change.Action != Remove {
			after = change.After
		}
		t.printf("# %s %s", g[i].address, headings[change.Action])
		t.noteParts(before, after)
	}
	t.printf("Plan: %d to add, %d to change, %d to destroy.", counts[Create]+counts[Replace], counts[Update], counts[Remove]+counts[Replace])
}

// noteParts prints what differs between two objects or collections.
func (t *transcript) noteParts(before, after cty.Value) {
	old, next := partsOf(before), partsOf(after)
	all := maps.Clone(old)
	maps.Copy(all, next)
	for _, name := range slices.Sorted(maps.Keys(all)) {
		null := cty.NullVal(all[name].Type())
		from, to := orElse(old, name, null), orElse(next, name, null)
		sign, change := "~", shown(from)+" -> "+shown(to)
		switch {
		case from.RawEquals(to):
			continue
		case from.IsNull():
			sign, change = "+", shown(to)
		case to.IsNull():
			sign = "-"
		}
		t.printf("%s %s = %s", sign, name, change)
		t.noteParts(from, to)
	}
}

func orElse(parts map[string]cty.Value, name string, absent cty.Value) cty.Value {
	if v, ok := parts[name]; ok {
		return v
	}
	return absent
}

// partsOf returns the attributes or the elements of a value, if it has any.
func partsOf(v cty.Value) map[string]cty.Value {
	parts := map[string]cty.Value{}
	if v.IsNull() || !v.IsKnown() || v.Type().IsPrimitiveType() {
		return parts
	}
	if v.Type().IsObjectType() || v.Type().IsMapType() {
		maps.Copy(parts, v.AsValueMap())
		return parts
	}
	for i, element := range v.AsValueSlice() {
		parts[fmt.Sprint(i)] = element
	}
	return parts
}

func shown(v cty.Value) string {
	switch {
	case !v.IsKnown():
		return "(known after apply)"
	case v.IsNull():
		return "null"
	case v.Type() == cty.String:
		return fmt.Sprintf("%q", v.AsString())
	case v.Type().IsPrimitiveType():
		return string(must(ctyjson.Marshal(v, v.Type())))
	}
	return "..."
}
