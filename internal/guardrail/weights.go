package guardrail

import (
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/catalog"
)

// Shift is how traffic moves between the variants of one fleet. SageMaker has no guardrails for that.
type Shift struct {
	// Steps are the weights on the way, without the last.
	Steps []catalog.Weights
	// Gaining are the variants whose share grows. It is empty if nothing is to be watched or waited for.
	Gaining []string
}

// ShiftFor takes the weights of the production variants.
func (p Policy) ShiftFor(from, to catalog.Weights) (s Shift) {
	const tiny = 1e-6
	before, after := sharesOf(from), sharesOf(to)
	moved := 0.0
	for _, name := range slices.Sorted(maps.Keys(to)) {
		if gain := after[name] - before[name]; gain > tiny && (p.Watches() || p.percent() > 0) {
			s.Gaining, moved = append(s.Gaining, name), moved+gain
		}
	}
	step := float64(p.percent()) / 100
	for done := step; step > 0 && done < moved-tiny; done += step {
		weights := catalog.Weights{}
		for name := range to { // in percent, to two places
			weights[name] = float32(math.Round((before[name]+(after[name]-before[name])*done/moved)*1e4) / 100)
		}
		if s.Steps = append(s.Steps, weights); p.CanaryPercent > 0 {
			break
		}
	}
	return s
}

func sharesOf(weights catalog.Weights) map[string]float64 {
	total, shares := 0.0, map[string]float64{}
	for _, weight := range weights {
		total += float64(weight)
	}
	for name, weight := range weights {
		if total > 0 {
			shares[name] = float64(weight) / total
		}
	}
	return shares
}

// ShiftWords says for a plan how the weights move, or is "" if they are simply set.
func (p Policy) ShiftWords(from, to catalog.Weights) string {
	s, how := p.ShiftFor(from, to), "the traffic moves at once"
	switch {
	case len(s.Gaining) == 0:
		return ""
	case len(s.Steps) > 0 && p.CanaryPercent > 0:
		how = fmt.Sprintf("%d%% of the traffic moves first", p.CanaryPercent)
	case len(s.Steps) > 0:
		how = fmt.Sprintf("the traffic moves in steps of %d%%", p.StepPercent)
	}
	if !p.Watches() {
		return how
	}
	return fmt.Sprintf("%s, watched by the provider for %d s each time", how, p.Bake())
}
