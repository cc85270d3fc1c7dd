package smoke

import (
	"fmt"
	"strconv"
	"strings"
)

// csvReader returns one field at a time. That of encoding/csv holds a whole row, which an embedding may be.
type csvReader struct {
	rest        string
	row, column int
}

// cell is a field. Its row is 0 past the end.
type cell struct {
	row, column int
	text        string
}

func (r *csvReader) next() cell {
	rest, inSameRow := strings.CutPrefix(r.rest, ",")
	if !inSameRow || r.row == 0 {
		rest, r.row, r.column = strings.TrimLeft(r.rest, "\r\n"), r.row+1, 0
	}
	if rest == "" && r.column == 0 {
		return cell{}
	}
	end, isQuoted := 0, strings.HasPrefix(rest, `"`)
	for inQuotes := false; end < len(rest) && (inQuotes || (rest[end] != ',' && rest[end] != '\n')); end++ {
		inQuotes = isQuoted && inQuotes != (rest[end] == '"')
	}
	text := strings.TrimSuffix(rest[:end], "\r")
	if isQuoted && len(text) > 1 && strings.HasSuffix(text, `"`) {
		text = strings.ReplaceAll(text[1:len(text)-1], `""`, `"`)
	}
	r.rest, r.column = rest[end:], r.column+1
	return cell{r.row, r.column, text}
}

func (c comparison) compareCSV(live, next []byte) *difference {
	liveCells, nextCells := csvReader{rest: string(live)}, csvReader{rest: string(next)}
	for {
		a, b := liveCells.next(), nextCells.next()
		switch {
		case a.row == 0 && b.row == 0:
			return nil
		case a.row == 0 || (b.row != 0 && b.row < a.row):
			return &difference{b.place(), nothing, b.shown()}
		case a.row != b.row:
			return &difference{a.place(), a.shown(), nothing}
		case a.text != b.text && !c.areNear(strings.TrimSpace(a.text), strings.TrimSpace(b.text)):
			return &difference{a.place(), a.shown(), b.shown()}
		}
	}
}

func (c cell) place() string { return fmt.Sprintf("row %d, column %d", c.row, c.column) }

func (c cell) shown() string {
	if _, err := strconv.ParseFloat(strings.TrimSpace(c.text), 64); err == nil {
		return strings.TrimSpace(c.text)
	}
	return strconv.Quote(c.text)
}
