package simulator

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"
)

// This file moves the traffic from one fleet to the next, and notes the share that each model has had.

// stages are the shares of the traffic, from 0 to 1, that a deployment gives to the new fleet, and the seconds that each lasts.
type stages struct {
	shares  []float64
	seconds int
}

// stagesOf returns those for a fleet of so many instances or copies. Traffic moves by whole ones.
func (r *Region) stagesOf(deployment doc, count int) stages {
	routing, rolling := deployment.sub("BlueGreenUpdatePolicy", "TrafficRoutingConfiguration"), deployment.sub("RollingUpdatePolicy")
	s := stages{seconds: routing.integer("WaitIntervalInSeconds") + rolling.integer("WaitIntervalInSeconds")}
	size := rolling.sub("MaximumBatchSize")
	switch routing.str("Type") {
	case "CANARY":
		size = routing.sub("CanarySize")
	case "LINEAR":
		size = routing.sub("LinearStepSize")
	case "ALL_AT_ONCE":
		if r.quirks.AllAtOnceIgnoresWait {
			s.seconds = 0
		}
		s.seconds += deployment.sub("BlueGreenUpdatePolicy").integer("TerminationWaitInSeconds")
	}
	for step, n := batchSize(size, count), batchSize(size, count); n > 0 && n < count; n += step {
		s.shares = append(s.shares, float64(n)/float64(count))
		if routing.str("Type") == "CANARY" {
			break
		}
	}
	s.shares = append(s.shares, 1)
	return s
}

// shifting is traffic on its way to a new fleet.
type shifting struct {
	stages
	deployment doc
	role       string
	started    stamp
	// after schedules for the endpoint or component. expose gives the new fleet a share for some seconds.
	after  func(time.Duration, func())
	expose func(share float64, seconds int)
	// end gets the reason for a rollback, or "".
	end func(tripped string)
}

// shift plays the stages that remain.
func (r *Region) shift(s *shifting) {
	if tripped := r.trippedAlarm(s.deployment, s.role, s.started); tripped != "" || len(s.shares) == 0 {
		s.end(tripped)
		return
	}
	s.expose(s.shares[0], s.seconds)
	s.shares, r.baking = s.shares[1:], append(r.baking, s)
	s.after(r.stageTime(s.seconds), func() {
		if r.stopBaking(s) {
			r.shift(s)
		}
	})
}

// stopBaking reports whether the traffic was in one of its stages.
func (r *Region) stopBaking(s *shifting) bool {
	wasBaking := slices.Contains(r.baking, s)
	r.baking = slices.DeleteFunc(r.baking, func(other *shifting) bool { return other == s })
	return wasBaking
}

// stopShifts rolls back, in mid-stage, the deployments whose alarms a caller has set off.
func (r *Region) stopShifts() {
	for _, s := range slices.Clone(r.baking) {
		if tripped := r.trippedAlarm(s.deployment, s.role, s.started); tripped != "" {
			s.after(0, func() {
				if r.stopBaking(s) {
					s.end(tripped)
				}
			})
		}
	}
}

// exposeFleet gives a share of an endpoint's traffic to its pending fleet.
func (r *Region) exposeFleet(e *endpoint, share float64, seconds int) {
	e.pending.share = share
	r.noteShares(e, e.pending, share)
	r.beginStage(e, e.id, seconds, r.endpointSamples(e, e.pending, share))
}

// exposeRelease does the same for a component.
func (r *Region) exposeRelease(c *component, next *release, share float64, seconds int) {
	r.noteShare(c.name, next.workload, share)
	r.beginStage(c.endpoint, c.id, seconds, r.componentSamples(c, next.workload, share))
}

// noteShares splits a fleet's share of the traffic by the weights of its variants.
func (r *Region) noteShares(e *endpoint, f *fleet, share float64) {
	production := slices.DeleteFunc(slices.Clone(f.all()), func(v *variant) bool { return v.shadow })
	total, weights := 0.0, map[string]float64{}
	for _, v := range production {
		total += v.desired.weight
		weights[v.label()] += v.desired.weight
	}
	for _, v := range production {
		if total > 0 {
			r.noteShare(e.name, v.workload, share*weights[v.label()]/total)
		}
	}
}

func (r *Region) noteShare(name string, w workload, share float64) {
	key := strings.ToLower(name)
	if r.shares[key] == nil {
		r.shares[key] = map[string]float64{}
	}
	if label := w.label(); label != "" && share > 0 {
		r.shares[key][label] = max(r.shares[key][label], share*100)
	}
}

// label tells one generation from another: the image or the package, and the artifact if there is one.
func (w workload) label() string {
	return strings.TrimSpace(cmp.Or(w.first().image, w.primary().str("ModelPackageName")) + " " + w.first().artifact)
}

// Shares returns the highest percentage of its customers' traffic that an endpoint or an inference component has
// given to each model since ResetShares. A model is the image that it has pulled and, after a space, any artifact.
func (r *Region) Shares(name string) map[string]float64 {
	defer r.enter()()
	return maps.Clone(r.shares[strings.ToLower(name)])
}

// ResetShares forgets the traffic so far.
func (r *Region) ResetShares() {
	defer r.enter()()
	clear(r.shares)
}
