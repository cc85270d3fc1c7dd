package simulator

import (
	"time"
)

// Region is the state of one AWS region. Its exported methods look behind the API and make the
// changes that AWS, an autoscaler or a colleague would.
type Region struct {
	sim       *Simulator
	name      string
	quirks    Quirks
	durations Durations
	lastStamp stamp

	// tags has an entry for each SageMaker object that exists, under its lower-cased ARN.
	tags map[string]tagSet

	models    *table[*definition]
	configs   *table[*definition]
	endpoints *table[*endpoint]

	logGroups map[string]logGroup

	// quotas, usage and exhausted are keyed by instance type.
	quotas, usage map[string]int
	exhausted     map[string]bool
}

func newRegion(s *Simulator, name string) *Region {
	r := &Region{
		sim: s, name: name, quirks: s.options.Quirks, durations: s.options.Durations,
		tags:      map[string]tagSet{},
		logGroups: map[string]logGroup{},
		quotas:    map[string]int{},
		usage:     map[string]int{},
		exhausted: map[string]bool{},
	}
	r.models = newTable[*definition](r, kindModel)
	r.configs = newTable[*definition](r, kindConfig)
	r.endpoints = newTable[*endpoint](r, kindEndpoint)
	return r
}

// now never returns the same time twice, so that every change moves LastModifiedTime and objects
// sort in the order of their creation.
func (r *Region) now() stamp {
	r.lastStamp = max(r.lastStamp+1, stamp(time.Now().UnixMilli()))
	return r.lastStamp
}

// enter takes the lock for an exported method and ends the transitions that are due.
func (r *Region) enter() (leave func()) {
	r.sim.mu.Lock()
	r.sim.schedule.advance()
	return r.sim.mu.Unlock
}

// accept returns what is stored of a create or update call.
func (r *Region) accept(in doc) doc {
	stored := in.without("Tags")
	if r.quirks.DropEmptyBlocks {
		stored.dropEmpty()
	}
	return stored
}
