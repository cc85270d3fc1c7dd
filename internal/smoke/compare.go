package smoke

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
)

// difference is a place at which two answers part, and what each has there.
type difference struct{ place, live, next string }

// cell is one value of an answer. text is as it would be shown.
type cell struct {
	place, text string
	isNumber    bool
}

// firstDifference compares two answers as JSON or JSON Lines if both are that, and as CSV otherwise.
// Numbers may differ by most; all else must be equal.
func firstDifference(live, next []byte, most float64) *difference {
	if bytes.Equal(live, next) {
		return nil
	}
	for _, read := range []func([]byte) ([]cell, error){jsonCells, csvCells} {
		liveCells, liveErr := read(live)
		nextCells, nextErr := read(next)
		if liveErr == nil && nextErr == nil {
			return compareCells(liveCells, nextCells, most)
		}
	}
	return &difference{"the top", "one text", "another"}
}

func compareCells(live, next []cell, most float64) *difference {
	const nothing = "nothing"
	unmatched := map[string]cell{}
	for _, c := range next {
		unmatched[c.place] = c
	}
	for _, old := range live {
		c, found := unmatched[old.place]
		if !found {
			return &difference{old.place, old.text, nothing}
		}
		if !old.isNear(c, most) {
			return &difference{old.place, old.text, c.text}
		}
		delete(unmatched, old.place)
	}
	for _, c := range next {
		if _, added := unmatched[c.place]; added {
			return &difference{c.place, nothing, c.text}
		}
	}
	return nil
}

func (c cell) isNear(other cell, most float64) bool {
	if c.text == other.text || !c.isNumber || !other.isNumber {
		return c.text == other.text
	}
	a, errA := strconv.ParseFloat(c.text, 64)
	b, errB := strconv.ParseFloat(other.text, 64)
	// In binary, 0.8 - 0.75 is a little more than 0.05.
	rounding := 1e-15 * max(math.Abs(a), math.Abs(b))
	return errA == nil && errB == nil && !math.IsInf(rounding, 0) && math.Abs(a-b) <= most+rounding
}

func jsonCells(answer []byte) ([]cell, error) {
	decoder := json.NewDecoder(bytes.NewReader(answer))
	decoder.UseNumber()
	var cells []cell
	for line := 1; ; line++ {
		var value any
		if err := decoder.Decode(&value); errors.Is(err, io.EOF) {
			return cells, nil
		} else if err != nil {
			return nil, err
		}
		root := "$"
		if line > 1 {
			root = fmt.Sprintf("line %d, $", line)
		}
		cells = appendJSON(cells, root, value)
	}
}

func appendJSON(cells []cell, place string, value any) []cell {
	switch value := value.(type) {
	case map[string]any:
		cells = append(cells, cell{place: place, text: "an object"})
		for _, key := range slices.Sorted(maps.Keys(value)) {
			cells = appendJSON(cells, place+"["+strconv.Quote(key)+"]", value[key])
		}
		return cells
	case []any:
		cells = append(cells, cell{place: place, text: fmt.Sprintf("a list of %d", len(value))})
		for i, item := range value {
			cells = appendJSON(cells, place+"["+strconv.Itoa(i)+"]", item)
		}
		return cells
	case json.Number:
		return append(cells, cell{place, value.String(), true})
	case string:
		return append(cells, cell{place: place, text: strconv.Quote(value)})
	case nil:
		return append(cells, cell{place: place, text: "null"})
	}
	return append(cells, cell{place: place, text: fmt.Sprint(value)})
}

func csvCells(answer []byte) ([]cell, error) {
	reader := csv.NewReader(bytes.NewReader(answer))
	reader.FieldsPerRecord, reader.LazyQuotes = -1, true
	rows, err := reader.ReadAll()
	var cells []cell
	for i, row := range rows {
		for j, field := range row {
			c := cell{place: fmt.Sprintf("row %d, column %d", i+1, j+1), text: strconv.Quote(field)}
			if _, err := strconv.ParseFloat(strings.TrimSpace(field), 64); err == nil {
				c.text, c.isNumber = strings.TrimSpace(field), true
			}
			cells = append(cells, c)
		}
	}
	return cells, err
}
