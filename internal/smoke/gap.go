package smoke

import (
	"bytes"
	"fmt"
	"math"
	"regexp"
	"strconv"
)

// Gap says where two answers are furthest apart, and quotes neither them nor the request.
type Gap struct {
	Place string
	// Size is infinite where anything but two numbers differs.
	Size      float64
	isLacking bool
}

func (g Gap) String() string {
	switch {
	case g.isLacking:
		return g.Place + " is in only one of the answers"
	case math.IsInf(g.Size, 0):
		return g.Place + " has another value"
	}
	return fmt.Sprintf("%s differs by %.4g", g.Place, g.Size)
}

// WidestGap compares two answers to the test's request, under its MaxDifference. It returns nil if they agree.
func (t Test) WidestGap(live, next []byte) (*Gap, error) {
	c, live, next := t.comparisonOf(live, next)
	d, err := c.firstDifference(live, next)
	if d == nil {
		return nil, err
	}
	// With no limit on numbers, what still differs is worse than any of them. If nothing does, the widest gap is known.
	unlimited := comparison{most: math.Inf(1), ignored: c.ignored, widest: new(0.0)}
	worst, _ := unlimited.firstDifference(live, next)
	if worst == nil {
		c.most = max(c.most, *unlimited.widest*(1-1e-9))
		worst, _ = c.firstDifference(live, next)
	}
	if worst != nil {
		d = worst
	}
	return &Gap{withoutData(d.place, t.Request.Body), gapBetween(d.live, d.next), d.live == nothing || d.next == nothing}, nil
}

var (
	memberInPlace = regexp.MustCompile(`\["(?:[^"\\]|\\.)*"\]`)
	fieldName     = regexp.MustCompile(`^[A-Za-z_][A-Za-z_-]{0,39}[0-9]{0,3}$`)
)

// withoutData masks the keys in a place that may be data: those that look like no field's name, or that the request has as text.
func withoutData(place string, request []byte) string {
	return memberInPlace.ReplaceAllStringFunc(place, func(member string) string {
		key, _ := strconv.Unquote(member[1 : len(member)-1]) // it was made by strconv.Quote
		if !fieldName.MatchString(key) {
			return "[...]"
		}
		text := bytes.ReplaceAll(request, []byte(`"`+key+`":`), nil)
		if regexp.MustCompile(`(?i)(^|[^a-z]|\\[nrt])` + key + `($|[^a-z])`).Match(text) {
			return "[...]"
		}
		return "." + key
	})
}
