package simulator

import (
	"cmp"
	"slices"
	"strings"
	"sync"
	"time"
)

// instantMinutes is how many minutes of metrics a fleet has at once if Durations.Minute is zero.
const instantMinutes = 90

// period is a time in which the traffic of an endpoint or a component stays the same.
type period struct {
	fleet int
	// to is 0 while it lasts.
	from, to stamp
	// minutes is set for a stage of a deployment that takes less time than its policy says. It has that many all the same.
	minutes []stamp
	// samples are those of each of its minutes.
	samples func() []sample
}

// begin ends a fleet's present period, and starts the next. host is its endpoint.
func (r *Region) begin(host *endpoint, fleet int, samples func() []sample) *period {
	key, now := strings.ToLower(host.name), r.now()
	for _, p := range r.traffic[key] {
		if p.fleet == fleet && p.to == 0 {
			p.to = now
		}
	}
	p := &period{fleet: fleet, from: now, samples: sync.OnceValue(samples)}
	r.traffic[key] = append(r.traffic[key], p)
	return p
}

// beginSteady starts a period that lasts until something changes. Alarms see it after its first minute.
func (r *Region) beginSteady(host *endpoint, fleet int, samples func() []sample) {
	p := r.begin(host, fleet, samples)
	r.sim.schedule.after(r.durations.Minute, func() {
		if p.to == 0 {
			r.publishAll(p, instantMinutes*60)
		}
	})
}

// beginStage starts a period that a deployment's policy gives so many seconds.
func (r *Region) beginStage(host *endpoint, fleet, seconds int, samples func() []sample) {
	p := r.begin(host, fleet, samples)
	if r.durations.Minute == 0 || r.durations.Bake > 0 {
		p.minutes = []stamp{}
		for range seconds / 60 {
			p.minutes = append(p.minutes, r.now())
		}
	}
	r.publishAll(p, seconds)
}

// stageTime is how long a stage takes.
func (r *Region) stageTime(seconds int) time.Duration {
	return cmp.Or(r.durations.Bake, r.durations.Minute*time.Duration(seconds)/60)
}

func (r *Region) publishAll(p *period, seconds int) {
	if len(r.alarms) == 0 {
		return
	}
	for _, s := range p.samples() {
		r.publish(s, seconds)
	}
}

// minutesOf returns the starts of a period's minutes between two times. A minute shows once it is over, and
// one in which the traffic has changed belongs to both periods.
func (r *Region) minutesOf(p *period, from, to stamp) []stamp {
	minutes, length := slices.Clone(p.minutes), stamp(r.durations.Minute.Milliseconds())
	first := max(p.from, from)
	switch {
	case p.minutes != nil:
	case length > 0:
		now := max(r.lastStamp, stamp(time.Now().UnixMilli()))
		for at := first - first%length; at < min(cmp.Or(p.to, now), to) && at+length <= now; at += length {
			minutes = append(minutes, at)
		}
	case p.to == 0:
		for i := range stamp(instantMinutes) {
			minutes = append(minutes, first+i)
		}
	case first < p.to:
		minutes = []stamp{first}
	}
	return slices.DeleteFunc(minutes, func(at stamp) bool { return at+max(length, 1) <= from || at >= to })
}
