package simulator

import (
	"slices"
	"sort"
	"sync"
	"time"
)

// schedule holds the transitions that have yet to end. Nothing runs in the background: each call
// first ends the transitions whose time has come.
type schedule struct {
	events []event // by due time
	holds  int
	// released is when the last hold ended.
	released time.Time
	// running is when the event that is being run took place. A transition that it starts counts
	// from there, however late somebody came to look.
	running time.Time
}

type event struct {
	due time.Time
	run func()
}

func (s *schedule) after(d time.Duration, run func()) {
	start := s.running
	if start.IsZero() {
		start = time.Now()
	}
	due := start.Add(d)
	at := sort.Search(len(s.events), func(i int) bool { return s.events[i].due.After(due) })
	s.events = slices.Insert(s.events, at, event{due, run})
}

func (s *schedule) advance() {
	now := time.Now()
	for s.holds == 0 && len(s.events) > 0 && !s.events[0].due.After(now) {
		next := s.events[0]
		s.events[0] = event{}
		s.events = s.events[1:]
		s.running = next.due
		if s.released.After(next.due) {
			s.running = s.released
		}
		next.run()
	}
	s.running = time.Time{}
}

// Hold keeps every asynchronous transition from ending until release is called. That includes one
// whose time is up but whose end no call has seen yet. Holds nest, and release can be repeated.
func (s *Simulator) Hold() (release func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.schedule.holds++
	return sync.OnceFunc(func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.schedule.holds--
		s.schedule.released = time.Now()
	})
}
