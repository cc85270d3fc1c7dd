package main

import (
	"fmt"
	"io"
	"slices"
)

// metric is one figure of a sample.
type metric struct {
	name, format string
	of           func(sample) float64
}

var (
	elapsed        = metric{"time", "%.2f s", func(s sample) float64 { return s.elapsed.Seconds() }}
	apiCalls       = metric{"API calls", "%.0f", func(s sample) float64 { return float64(s.calls) }}
	describes      = metric{"Describe calls", "%.0f", func(s sample) float64 { return float64(s.describes) }}
	throttledCalls = metric{"throttled calls", "%.0f", func(s sample) float64 { return float64(s.throttled) }}
	largestProcess = metric{"largest process", "%.0f MB", func(s sample) float64 { return float64(s.largest) / 1e6 }}
	providerCPU    = metric{"provider's CPU time", "%.2f s", func(s sample) float64 { return s.provider.cpu.Seconds() }}
	providerMemory = metric{"provider's peak memory", "%.0f MB", func(s sample) float64 { return float64(s.provider.memory) / 1e6 }}
)

func (m metric) median(samples []sample) float64 {
	values := make([]float64, len(samples))
	for i, s := range samples {
		values[i] = m.of(s)
	}
	slices.Sort(values)
	return (values[(len(values)-1)/2] + values[len(values)/2]) / 2
}

// target judges a figure against its baseline. The zero target judges nothing.
type target struct {
	text string
	met  func(value, baseline float64) bool
}

func timesFaster(factor float64) target {
	t := ratioAtMost(1 / factor)
	t.text += fmt.Sprintf(" (%g times faster)", factor)
	return t
}

func ratioAtMost(limit float64) target {
	return target{fmt.Sprintf("ratio ≤ %g", limit), func(value, baseline float64) bool { return value/baseline <= limit }}
}

func atMost(limit float64, unit string) target {
	return target{fmt.Sprintf("≤ %g %s", limit, unit), func(value, _ float64) bool { return value <= limit }}
}

type line struct {
	work, figure, format string
	value, baseline      float64
	target               target
}

func newLine(work string, m metric, samples, baseline []sample, t target) line {
	return line{work, m.name, m.format, m.median(samples), m.median(baseline), t}
}

// String returns the line as a row of a Markdown table.
func (l line) String() string {
	verdict := ""
	if l.target.met != nil {
		verdict = "MISSED"
		if l.target.met(l.value, l.baseline) {
			verdict = "met"
		}
	}
	return fmt.Sprintf("| %s | %s | %s | %s | %.3f | %s | %s |", l.work, l.figure,
		fmt.Sprintf(l.format, l.value), fmt.Sprintf(l.format, l.baseline), l.value/l.baseline, l.target.text, verdict)
}

// report has three tables: ours against theirs, ours in a hard case against an easy one, and ours on a large
// configuration against a small one.
type report struct {
	comparisons, counts, growth []line
}

func (r *report) compare(work string, m metric, ours, theirs []sample, t target) {
	r.comparisons = append(r.comparisons, newLine(work, m, ours, theirs, t))
}

func (r *report) count(work string, m metric, hard, easy sample, t target) {
	r.counts = append(r.counts, newLine(work, m, []sample{hard}, []sample{easy}, t))
}

func (r *report) grow(work string, large, small []sample) {
	for _, m := range []metric{apiCalls, providerCPU, providerMemory} {
		r.growth = append(r.growth, newLine(work, m, large, small, ratioAtMost(11)))
	}
	r.growth = append(r.growth, newLine(work, elapsed, large, small, target{}))
}

func (r *report) print(w io.Writer, b bench) {
	printTable(w, b.ours.name, b.theirs.name, r.comparisons)
	printTable(w, b.ours.name, "Against", r.counts)
	printTable(w, fmt.Sprintf("%d stacks", 10*b.stacks), fmt.Sprintf("%d stacks", b.stacks), r.growth)
}

func printTable(w io.Writer, value, baseline string, lines []line) {
	if len(lines) == 0 {
		return
	}
	fmt.Fprintf(w, "\n| Work | Figure | %s | %s | Ratio | Target | Result |\n|---|---|--:|--:|--:|---|---|\n", value, baseline)
	for _, l := range lines {
		fmt.Fprintln(w, l)
	}
}
