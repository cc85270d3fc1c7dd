package smoke

import (
	"bytes"
	"fmt"
	"math"
	"math/big"
	"regexp"
	"strconv"
)

// An answer can be 6 MB of one-digit numbers, and decoding it would take a hundred times that.
// So answers are compared where they lie, and a place is named only once they have parted.

// difference is a place at which two answers part, and what each has there.
type difference struct{ place, live, next string }

// nothing is shown for a place that one answer lacks.
const nothing = "nothing"

// DeepestNesting bounds the stack, and how often a byte of JSON is read.
const DeepestNesting = 64

var errTooDeep = fmt.Errorf("JSON is compared only if it is nested up to %d levels deep, and an answer has more", DeepestNesting)

// comparison says when two answers agree: numbers may differ by most, members with an ignored key by anything, and all else not at all.
type comparison struct {
	most    float64
	ignored []string
	// widest, if set, gets the largest gap between two numbers that were found near.
	widest *float64
}

// comparisonOf returns the test's, and two answers in the form in which they are compared.
func (t Test) comparisonOf(live, next []byte) (_ comparison, _, _ []byte) {
	if t.Stream {
		live, next = joined(live), joined(next)
	}
	return comparison{most: *t.MaxDifference, ignored: t.IgnoreFields}, live, next
}

// firstDifference compares two answers as JSON or JSON Lines if both are that, and as CSV otherwise.
func (c comparison) firstDifference(live, next []byte) (*difference, error) {
	if bytes.Equal(live, next) {
		return nil, nil
	}
	liveDepth, liveIsJSON := surveyJSON(live)
	nextDepth, nextIsJSON := surveyJSON(next)
	switch {
	case !liveIsJSON || !nextIsJSON:
		return c.compareCSV(live, next), nil
	case max(liveDepth, nextDepth) > DeepestNesting:
		return nil, errTooDeep
	}
	return c.compareJSONLines(live, next), nil
}

func (c comparison) areNear(live, next string) bool {
	near := areNear(live, next, c.most)
	if near && c.widest != nil {
		if gap := gapBetween(live, next); !math.IsInf(gap, 0) {
			*c.widest = max(*c.widest, gap)
		}
	}
	return near
}

// gapBetween is infinite unless both texts are finite numbers.
func gapBetween(live, next string) float64 {
	a, errA := strconv.ParseFloat(live, 64)
	b, errB := strconv.ParseFloat(next, 64)
	if errA != nil || errB != nil || math.IsNaN(a-b) {
		return math.Inf(1)
	}
	return math.Abs(a - b)
}

// decimal matches a number that is quick to take exactly.
var decimal = regexp.MustCompile(`^[-+]?[0-9]{0,400}\.?[0-9]{0,400}([eE][-+]?[0-9]{1,3})?$`)

// areNear reports whether two texts are numbers that differ by no more than most. An infinity is near only itself.
func areNear(live, next string, most float64) bool {
	a, errA := strconv.ParseFloat(live, 64)
	b, errB := strconv.ParseFloat(next, 64)
	switch {
	case errA != nil || errB != nil:
		return false
	case math.IsNaN(a) || math.IsNaN(b):
		return math.IsNaN(a) && math.IsNaN(b)
	case math.IsInf(a, 0) || math.IsInf(b, 0):
		return a == b
	}
	// Floats cannot tell 0.8 - 0.75 from the limit of 0.05, nor 64-bit integers from each other.
	gap, rounding := math.Abs(a-b), 1e-15*max(math.Abs(a), math.Abs(b))
	if math.Abs(gap-most) > rounding || !decimal.MatchString(live) || !decimal.MatchString(next) {
		return gap <= most
	}
	exactGap := new(big.Rat).Sub(exactly(live), exactly(next))
	return exactGap.Abs(exactGap).Cmp(exactly(strconv.FormatFloat(most, 'g', -1, 64))) <= 0
}

func exactly(number string) *big.Rat {
	var r big.Rat
	r.SetString(number) // it has been parsed as a finite float already
	return &r
}
