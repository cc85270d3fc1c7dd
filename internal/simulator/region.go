package simulator

import (
	"time"
)

// Region is the state of one AWS region. Its exported methods look behind the API and make the
// changes that AWS, an autoscaler or a colleague would.
type Region struct {
	// baking are the deployments that are in one of their stages.
	baking []*shifting
	// written is when each object in S3 was.
	written map[string]time.Time

	sim       *Simulator
	name      string
	quirks    Quirks
	durations Durations
	lastStamp stamp
	// stoppedAt is the time that StopClock has set, or 0.
	stoppedAt stamp
	history   recorder

	// tags has an entry for each SageMaker object that exists, under its lower-cased ARN.
	tags map[string]tagSet

	models     *table[*definition]
	configs    *table[*definition]
	endpoints  *table[*endpoint]
	components *table[*component]
	groups     *table[*packageGroup]
	packages   *table[*definition]

	domains, profiles, spaces, apps *table[*studioObject]
	// volumes maps the home EFS volumes to their domains' IDs.
	volumes map[string]string
	// homes counts the home directories handed out.
	homes int

	targets      map[targetID]*target
	targetsByARN map[string]*target
	alarms       map[string]*alarm
	// alarmsByAction holds, for each action's ARN, the alarms that have it.
	alarmsByAction map[string]map[string]*alarm
	// alarmsUnreadable keeps Application Auto Scaling from reading them.
	alarmsUnreadable bool
	alarmHistory     []doc

	logGroups map[string]logGroup
	// objects are those in S3, by URL.
	objects map[string][]byte
	// encrypted are the IDs of the asynchronous requests whose answers need a KMS key.
	encrypted []string
	// images has the bytes of the tags that have been moved, and of the digests that have been pulled.
	images map[string]string
	// traffic has each endpoint's past and present, with that of its components, by lower-cased name. idle are those without customers.
	traffic map[string][]*period
	idle    map[string]bool
	// captureCredit is the percentage of a request that each folder of data capture is still owed.
	captureCredit map[string]float64
	// shares is what Shares returns, by lower-cased name.
	shares map[string]map[string]float64

	// These are keyed by instance type.
	prices        map[string]float64
	quotas, usage map[string]int
	exhausted     map[string]bool
	// unapplied marks the quotas that have only a default.
	unapplied map[string]bool
	// reservations are keyed by ARN.
	reservations map[string]*reservation
}

func newRegion(s *Simulator, name string) *Region {
	r := &Region{
		sim: s, name: name, quirks: s.options.Quirks, durations: s.options.Durations,
		history:        recorder{clock: &s.schedule, launchesOf: map[int][]int{}},
		tags:           map[string]tagSet{},
		volumes:        map[string]string{},
		targets:        map[targetID]*target{},
		targetsByARN:   map[string]*target{},
		alarms:         map[string]*alarm{},
		alarmsByAction: map[string]map[string]*alarm{},
		logGroups:      map[string]logGroup{},
		objects:        map[string][]byte{},
		written:        map[string]time.Time{},
		images:         map[string]string{},
		traffic:        map[string][]*period{},
		idle:           map[string]bool{},
		captureCredit:  map[string]float64{},
		shares:         map[string]map[string]float64{},
		prices:         knownPrices(name),
		quotas:         map[string]int{},
		usage:          map[string]int{},
		exhausted:      map[string]bool{},
		unapplied:      map[string]bool{},
		reservations:   map[string]*reservation{},
	}
	r.models = newTable[*definition](r, kindModel)
	r.configs = newTable[*definition](r, kindConfig)
	r.endpoints = newTable[*endpoint](r, kindEndpoint)
	r.components = newTable[*component](r, kindComponent)
	r.groups = newTable[*packageGroup](r, kindGroup)
	r.packages = newTable[*definition](r, kindPackage)
	r.domains = newTable[*studioObject](r, kindDomain)
	r.profiles = newTable[*studioObject](r, kindProfile)
	r.spaces = newTable[*studioObject](r, kindSpace)
	r.apps = newTable[*studioObject](r, kindApp)
	return r
}

// now never returns the same time twice, so that every change moves LastModifiedTime and objects
// sort in the order of their creation, unless the clock is stopped.
func (r *Region) now() stamp {
	if r.stoppedAt != 0 {
		return r.stoppedAt
	}
	r.lastStamp = max(r.lastStamp+1, stamp(time.Now().UnixMilli()))
	return r.lastStamp
}

// Now ends the transitions that are due and returns the region's time. After a burst of changes it is ahead of the machine's.
func (r *Region) Now() time.Time {
	defer r.enter()()
	return time.UnixMilli(int64(r.now()))
}

// StopClock dates everything that happens in the region at one time, until resume is called. It is for replaying
// recorded calls, whose objects must get the creation times that they had. It does not hold up transitions.
func (r *Region) StopClock(at time.Time) (resume func()) {
	set := func(to stamp) {
		r.sim.mu.Lock()
		defer r.sim.mu.Unlock()
		r.stoppedAt, r.lastStamp = to, max(r.lastStamp, to)
	}
	set(stamp(at.UnixMilli()))
	return func() { set(0) }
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
