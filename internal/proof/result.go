package proof

import (
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
)

// Result is what one check has measured. It holds no request and no answer, so it can be stored and logged.
type Result struct {
	Check  string `json:"check"`
	Passed bool   `json:"passed"`
	// Measured has each figure under a name that gives its unit.
	Measured map[string]float64 `json:"measured,omitempty"`
}

// Figures returns the measurements as text.
func (r Result) Figures() map[string]string {
	figures := map[string]string{}
	for name, value := range r.Measured {
		figures[name] = strconv.FormatFloat(math.Round(value*1000)/1000, 'f', -1, 64)
	}
	return figures
}

func (r Result) String() string {
	text, figures := r.Check+": failed", r.Figures()
	if r.Passed {
		text = r.Check + ": passed"
	}
	var words []string
	for _, name := range slices.Sorted(maps.Keys(figures)) {
		words = append(words, strings.ReplaceAll(name, "_", " ")+" "+figures[name])
	}
	if len(words) == 0 {
		return text
	}
	return text + " (" + strings.Join(words, ", ") + ")"
}
