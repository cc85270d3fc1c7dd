package replay

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"
)

// worstShown is how many cases a report names.
const worstShown = 5

type outcomes []outcome

// Summary is what a run has measured.
type Summary struct {
	limits   Replay
	outcomes outcomes
	hasLive  bool
	// failed leaves out the excused. unconfirmed counts those of the failed that the live model was not asked about.
	failed, unconfirmed, excused int
	// uncompared counts the answers that still wait for the live model's.
	compared, differing, uncompared int
	// latencies are those of the answered requests, in order.
	latencies []time.Duration
}

func (r *Run) summary() Summary {
	s := Summary{limits: r.Replay, outcomes: r.outcomes, hasLive: r.Live != nil}
	count := func(n *int, counts bool) {
		if counts {
			*n++
		}
	}
	for _, o := range r.outcomes {
		count(&s.excused, o.isExcused)
		count(&s.failed, o.failure != "" && !o.isExcused)
		count(&s.unconfirmed, o.failure != "" && o.needsLive)
		count(&s.compared, o.compared)
		count(&s.differing, o.gap != nil)
		count(&s.uncompared, o.failure == "" && o.needsLive)
		if o.failure == "" {
			s.latencies = append(s.latencies, o.took)
		}
	}
	slices.Sort(s.latencies)
	return s
}

func percent(part, whole int) float64 { return 100 * float64(part) / float64(max(whole, 1)) }

func (s Summary) errorPercent() float64 { return percent(s.failed, len(s.outcomes)-s.excused) }

func (s Summary) agreementPercent() float64 { return percent(s.compared-s.differing, s.compared) }

// percentile is by nearest rank, and 0 if nothing was answered.
func (s Summary) percentile(p int) time.Duration {
	if len(s.latencies) == 0 {
		return 0
	}
	return s.latencies[(len(s.latencies)*p+99)/100-1]
}

func (s Summary) failsTooOften() bool { return s.errorPercent() > s.limits.MaxErrorPercent }

func (s Summary) disagrees() bool {
	return s.compared > 0 && s.agreementPercent() < s.limits.MinAgreementPercent
}

func (s Summary) isSlow() bool {
	return s.limits.Test.MaxLatency > 0 && s.percentile(95) > s.limits.Test.MaxLatency
}

// isSureToFail reports whether no answer of the live model could change the verdict, and the report has its cases.
func (s Summary) isSureToFail() bool {
	confirmed, answered := s.failed-s.unconfirmed, s.compared+s.uncompared
	return (confirmed >= worstShown && percent(confirmed, len(s.outcomes)) > s.limits.MaxErrorPercent) ||
		(s.differing >= worstShown && percent(answered-s.differing, answered) < s.limits.MinAgreementPercent)
}

// Passed is the verdict.
func (s Summary) Passed() bool { return !s.failsTooOften() && !s.disagrees() && !s.isSlow() }

// Inconclusive says why a pass shows too little, or is nil. A live model that is down excuses anything.
func (s Summary) Inconclusive() error {
	if percent(s.excused, len(s.outcomes)) <= max(50, s.limits.MaxErrorPercent) {
		return nil
	}
	first := s.outcomes[slices.IndexFunc(s.outcomes, func(o outcome) bool { return o.isExcused })]
	return fmt.Errorf("the new model and the live one both fail %d of the %d requests, so the replay shows too little. Check their "+
		"format and their content type. The first is %s: %s", s.excused, len(s.outcomes), first.entry, first.failure)
}

// Excused counts the requests that both models have failed.
func (s Summary) Excused() int { return s.excused }

// HasCompared reports whether any answer had another to be compared with.
func (s Summary) HasCompared() bool { return s.compared > 0 }

// Figures has each under a name that gives its unit.
func (s Summary) Figures() map[string]float64 {
	figures := map[string]float64{"requests": float64(len(s.outcomes)), "error_percent": s.errorPercent()}
	for _, p := range []int{50, 95, 99} {
		figures[fmt.Sprintf("p%d_ms", p)] = float64(s.percentile(p).Milliseconds())
	}
	if s.excused > 0 {
		figures["failed_on_live_too"] = float64(s.excused)
	}
	if s.compared > 0 {
		figures["compared"], figures["agreement_percent"] = float64(s.compared), s.agreementPercent()
	}
	return figures
}

// Report words a failure. It ends a sentence that starts with the replay's name.
func (s Summary) Report() string {
	var broken []string
	if s.failsTooOften() {
		broken = append(broken, fmt.Sprintf("%.4g%% of the requests failed, and max_error_percent is %v", s.errorPercent(),
			s.limits.MaxErrorPercent))
	}
	if s.disagrees() {
		broken = append(broken, fmt.Sprintf("%.6g%% of the answers agree within max_difference (%v), and min_agreement_percent is %v",
			math.Floor(s.agreementPercent()*100)/100, *s.limits.Test.MaxDifference, s.limits.MinAgreementPercent))
	}
	if s.isSlow() {
		broken = append(broken, fmt.Sprintf("the 95th percentile is %d ms, and max_latency_ms is %d", s.percentile(95).Milliseconds(),
			s.limits.Test.MaxLatency.Milliseconds()))
	}
	// Terraform does not wrap indented lines.
	return fmt.Sprintf("failed: %s.\n\n  %s\n\nThe worst cases:\n  %s", strings.Join(broken, "; "), strings.Join(s.counts(), "\n  "),
		strings.Join(s.worstCases(), "\n  "))
}

func (s Summary) counts() []string {
	lines := []string{fmt.Sprintf("requests: %d sent, %d at a time; %d failed", len(s.outcomes), s.limits.Concurrency, s.failed)}
	if s.excused > 0 {
		lines[0] += fmt.Sprintf(", and %d more that the live model fails too", s.excused)
	}
	if s.failed > 0 && !s.hasLive {
		lines[0] += ", with no other model to fail them too"
	}
	if s.compared > 0 {
		lines = append(lines, fmt.Sprintf("answers:  %d compared; %d differ", s.compared, s.differing))
	}
	if len(s.latencies) > 0 {
		lines = append(lines, fmt.Sprintf("latency:  p50 %d ms, p95 %d ms, p99 %d ms", s.percentile(50).Milliseconds(),
			s.percentile(95).Milliseconds(), s.percentile(99).Milliseconds()))
	}
	if spared := s.unconfirmed + s.uncompared; spared > 0 {
		lines = append(lines, fmt.Sprintf("The verdict was sure before the live model had been asked about the last %d.", spared))
	}
	return lines
}

// worstCases has the failed requests first, then the widest gaps, then the slowest. Each limit that is broken gets at least one.
func (s Summary) worstCases() []string {
	var kinds [][]string
	if s.failsTooOften() {
		kinds = append(kinds, s.worst(func(o outcome) (float64, string) {
			if o.isExcused || o.needsLive {
				return 0, ""
			}
			return 0, o.failure
		}))
	}
	if s.disagrees() {
		kinds = append(kinds, s.worst(func(o outcome) (float64, string) {
			if o.gap == nil {
				return 0, ""
			}
			return o.gap.Size, o.gap.String()
		}))
	}
	if s.isSlow() {
		kinds = append(kinds, s.worst(func(o outcome) (float64, string) {
			if o.failure != "" || o.took <= s.limits.Test.MaxLatency {
				return 0, ""
			}
			return o.took.Seconds(), fmt.Sprintf("it took %d ms", o.took.Milliseconds())
		}))
	}
	var shown []string
	for i, cases := range kinds {
		room := worstShown - len(shown) - (len(kinds) - 1 - i)
		shown = append(shown, cases[:min(len(cases), room)]...)
	}
	return shown
}

// worst words the requests that judge has something to say about, by falling weight.
func (s Summary) worst(judge func(outcome) (weight float64, words string)) (lines []string) {
	type weighed struct {
		weight float64
		line   string
	}
	var all []weighed
	for _, o := range s.outcomes {
		if weight, words := judge(o); words != "" {
			all = append(all, weighed{weight, o.entry.String() + ": " + words})
		}
	}
	slices.SortStableFunc(all, func(a, b weighed) int { return cmp.Compare(b.weight, a.weight) })
	for _, one := range all {
		lines = append(lines, one.line)
	}
	return lines
}
