package replay

import (
	"bufio"
	"bytes"
	"cmp"
	"container/heap"
	"context"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"
)

const (
	// longestLine leaves room for the largest request and its answer, both in base64.
	longestLine = 20 << 20
	// mostHeld is how many bytes of the chosen lines stay in memory. The others are read again when they are sent.
	mostHeld = 8 << 20
)

// Sample is the requests that a replay sends. They are those with the lowest ranks, so it is drawn in one pass.
type Sample struct {
	// HasAnswers says that a line has an "answer".
	HasAnswers bool
	// PassedOver counts the capture records that could not be read.
	PassedOver int

	files             files
	size, largestBody int
	// answeredSince is set for captured requests. The answers from before then may be another release's.
	answeredSince *time.Time
	entries       entries
	seen, held    int
}

// entry is one chosen line.
type entry struct {
	file           string
	number, length int
	offset         int64
	eventID        string
	// order is its place among all lines that were read.
	order int
	rank  int64
	// sum shows whether a line that is read again is the same.
	sum  int64
	text []byte
}

func (e entry) String() string {
	if e.eventID != "" {
		return "event " + e.eventID
	}
	return fmt.Sprintf("%s, line %d", e.file, e.number)
}

// entries are a heap with the highest rank on top.
type entries []entry

func (h *entries) Len() int      { return len(*h) }
func (h *entries) Swap(i, j int) { (*h)[i], (*h)[j] = (*h)[j], (*h)[i] }
func (h *entries) Push(e any)    { *h = append(*h, e.(entry)) } //nolint:forcetypeassert // only entries are pushed

func (h *entries) Less(i, j int) bool {
	return cmp.Or(cmp.Compare((*h)[i].rank, (*h)[j].rank), cmp.Compare((*h)[i].order, (*h)[j].order)) > 0
}

func (h *entries) Pop() any {
	last := (*h)[len(*h)-1]
	*h = slices.Delete(*h, len(*h)-1, len(*h))
	return last
}

// Len returns how many requests it has.
func (s *Sample) Len() int { return len(s.entries) }

// Sums stand for its lines.
func (s *Sample) Sums() (sums []int64) {
	for _, e := range s.entries {
		sums = append(sums, e.sum)
	}
	return sums
}

func (s *Sample) isFull() bool { return s.Len() == s.size }

var byteOrderMark = []byte("\ufeff")

// read checks every line of one file, and offers it to the sample.
func (s *Sample) read(ctx context.Context, file string) error {
	content, err := s.files.open(ctx, file)
	if err != nil {
		return err
	}
	defer content.Close()
	e, next := entry{file: file}, int64(0)
	lines := bufio.NewScanner(content)
	lines.Buffer(make([]byte, 64<<10), longestLine)
	lines.Split(func(data []byte, atEnd bool) (int, []byte, error) {
		advance, line, err := bufio.ScanLines(data, atEnd)
		e.offset, next = next, next+int64(advance)
		return advance, line, err
	})
	// After a download has broken off, the scanner still returns the start of a line.
	for lines.Scan() && lines.Err() == nil && ctx.Err() == nil {
		e.number++
		switch err := s.offer(e, lines.Bytes()); {
		case err != nil && s.answeredSince != nil: // SageMaker has written it, so nobody can mend it
			s.PassedOver++
		case err != nil:
			return fmt.Errorf("line %d of %s %w", e.number, file, err)
		}
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		return fmt.Errorf("line %d of %s is longer than %d MiB, and SageMaker takes a request of at most %d bytes",
			e.number+1, file, longestLine>>20, s.largestBody)
	}
	if err := cmp.Or(ctx.Err(), lines.Err()); err != nil {
		return fmt.Errorf("reading %s: %w", file, err)
	}
	return nil
}

// trimmed takes off what editors add. Files that were joined may have a byte-order mark on any line.
func trimmed(text []byte) []byte { return bytes.TrimSpace(bytes.TrimPrefix(text, byteOrderMark)) }

// sumOf is the same however a file was saved. order tells equal lines apart.
func sumOf(order int, text []byte) int64 {
	h := sha256.New()
	fmt.Fprintln(h, order)
	h.Write(text)
	return int64(binary.BigEndian.Uint64(h.Sum(nil)) >> 1)
}

func (s *Sample) offer(e entry, whole []byte) error {
	text := trimmed(whole)
	if len(text) == 0 {
		return nil
	}
	r, err := parse(text)
	if err != nil {
		return err
	}
	if len(r.request) > s.largestBody {
		return fmt.Errorf("has a request of %d bytes, and SageMaker takes at most %d there", len(r.request), s.largestBody)
	}
	s.seen++
	s.HasAnswers = s.HasAnswers || (r.answer != nil && r.time.IsZero())
	e.order, e.length, e.eventID, e.sum = s.seen, len(whole), r.eventID, sumOf(s.seen, text)
	if e.rank = e.sum; s.answeredSince != nil {
		e.rank = -r.time.UnixMilli()
	}
	if s.isFull() {
		if e.rank >= s.entries[0].rank {
			return nil
		}
		s.held -= len(s.entries[0].text)
		heap.Pop(&s.entries)
	}
	if s.held+len(text) <= mostHeld {
		e.text, s.held = bytes.Clone(text), s.held+len(text)
	}
	heap.Push(&s.entries, e)
	return nil
}

// close puts the requests in the order in which they were read.
func (s *Sample) close() {
	slices.SortFunc(s.entries, func(a, b entry) int { return cmp.Compare(a.order, b.order) })
}

// record returns one of the chosen.
func (s *Sample) record(ctx context.Context, e entry) (record, error) {
	if e.text == nil {
		whole := make([]byte, e.length)
		err := s.files.readAt(ctx, e.file, whole, e.offset)
		if err != nil && !errors.Is(err, io.EOF) && !errors.Is(err, io.ErrUnexpectedEOF) {
			return record{}, fmt.Errorf("reading %s again: %w", e.file, err)
		}
		if e.text = trimmed(whole); sumOf(e.order, e.text) != e.sum {
			return record{}, fmt.Errorf("%s has changed since its sample was drawn. Apply again", e.file)
		}
	}
	r, err := parse(e.text)
	if s.answeredSince != nil && r.time.Before(*s.answeredSince) {
		r.answer = nil
	}
	return r, err
}
