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

var errTooDeep = fmt.Errorf("max_difference_from_live compares JSON that is nested up to %d levels deep, and an answer has more",
	DeepestNesting)

// firstDifference compares two answers as JSON or JSON Lines if both are that, and as CSV otherwise.
// Numbers may differ by most; all else must be equal.
func firstDifference(live, next []byte, most float64) (*difference, error) {
	if bytes.Equal(live, next) {
		return nil, nil
	}
	liveDepth, liveIsJSON := surveyJSON(live)
	nextDepth, nextIsJSON := surveyJSON(next)
	switch {
	case !liveIsJSON || !nextIsJSON:
		return compareCSV(live, next, most), nil
	case max(liveDepth, nextDepth) > DeepestNesting:
		return nil, errTooDeep
	}
	return compareJSONLines(live, next, most), nil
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
