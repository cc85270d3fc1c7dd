package simulator

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strings"
	"time"
)

// Every endpoint and component has customers. They are no real requests, but a share that is noted
// for each image, and the metrics of a hundred requests a minute while a deployment bakes.
const (
	requestsAMinute = 100
	usualLatency    = 20 * time.Millisecond
	// Under load, a flaky model fails so many of them, and a sluggish one takes so long.
	flakyPercent    = 20
	sluggishLatency = 2 * time.Second
)

// stages are the shares of the traffic, from 0 to 1, that a deployment gives to the new fleet, and the seconds that each lasts.
type stages struct {
	shares  []float64
	seconds int
}

// stagesOf returns those for a fleet of so many instances or copies. Traffic moves by whole ones.
func stagesOf(deployment doc, count int) stages {
	routing, rolling := deployment.sub("BlueGreenUpdatePolicy", "TrafficRoutingConfiguration"), deployment.sub("RollingUpdatePolicy")
	s := stages{seconds: routing.integer("WaitIntervalInSeconds") + rolling.integer("WaitIntervalInSeconds")}
	size := rolling.sub("MaximumBatchSize")
	switch routing.str("Type") {
	case "CANARY":
		size = routing.sub("CanarySize")
	case "LINEAR":
		size = routing.sub("LinearStepSize")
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
	started    stamp
	// after schedules for the endpoint or component. expose gives the new fleet a share for some seconds.
	after  func(time.Duration, func())
	expose func(share float64, seconds int)
	// end gets the reason for a rollback, or "".
	end func(tripped string)
}

// shift plays the stages that remain.
func (r *Region) shift(s shifting) {
	if tripped := r.trippedAlarm(s.deployment, s.started); tripped != "" || len(s.shares) == 0 {
		s.end(tripped)
		return
	}
	s.expose(s.shares[0], s.seconds)
	s.shares = s.shares[1:]
	s.after(r.durations.Bake, func() { r.shift(s) })
}

// exposeFleet gives a share of an endpoint's traffic to its pending fleet.
func (r *Region) exposeFleet(e *endpoint, share float64, seconds int) {
	r.noteShares(e, e.pending, share)
	for _, v := range e.pending.variants {
		old := e.serving.variant(v.name)
		if v.shadow || v.hostsComponents() || v.desired.weight == 0 || old == nil {
			continue
		}
		both := metricDimensions{"EndpointName": e.name, "VariantName": v.name}
		on := func(f *fleet) metricDimensions {
			return metricDimensions{"EndpointName": e.name, "VariantName": v.name, "EndpointConfigName": f.configName}
		}
		newer, older := v.underLoad(share), old.underLoad(1-share)
		r.publishRequests(on(e.pending), newer, seconds)
		r.publishRequests(on(e.serving), older, seconds)
		r.publishRequests(both, slices.Concat(newer, older), seconds)
	}
}

// exposeRelease does the same for a component, whose metrics do not tell old copies from new.
func (r *Region) exposeRelease(c *component, next *release, share float64, seconds int) {
	r.noteShare(c.name, next.workload, share)
	requests := slices.Concat(next.underLoad(share), c.release.underLoad(1-share))
	r.publishRequests(metricDimensions{"InferenceComponentName": c.name}, requests, seconds)
}

// served is how one request went.
type served struct {
	failed  bool
	latency time.Duration
}

// underLoad returns how a share of a minute's requests goes.
func (w workload) underLoad(share float64) []served {
	requests := make([]served, int(math.Round(share*requestsAMinute)))
	for i := range requests {
		requests[i].latency = cmp.Or(w.milliseconds(variableLatency), usualLatency)
		if w.hasImage(wordSluggish) {
			requests[i].latency = sluggishLatency
		}
		requests[i].failed = w.hasImage(wordUnanswering) || (w.hasImage(wordFlaky) && i%(100/flakyPercent) == 0)
	}
	return requests
}

func (r *Region) publishRequests(dimensions metricDimensions, requests []served, seconds int) {
	if len(requests) == 0 {
		return
	}
	var counts, errors, latencies []float64
	for _, request := range requests {
		counts, errors, latencies = append(counts, 1), append(errors, 0), append(latencies, float64(request.latency.Microseconds()))
		if request.failed {
			errors[len(errors)-1] = 1
		}
	}
	r.publish(sample{metric: "Invocations", dimensions: dimensions, values: counts, seconds: seconds})
	r.publish(sample{metric: "Invocation5XXErrors", dimensions: dimensions, values: errors, seconds: seconds})
	r.publish(sample{metric: "ModelLatency", dimensions: dimensions, unit: "Microseconds", values: latencies, seconds: seconds})
	if dimensions["EndpointConfigName"] == "" || !r.quirks.NoModelErrorsByConfig {
		r.publish(sample{metric: "InvocationModelErrors", dimensions: dimensions, values: errors, seconds: seconds})
	}
}

// noteShares splits a fleet's share of the traffic by the weights of its variants.
func (r *Region) noteShares(e *endpoint, f *fleet, share float64) {
	production := slices.DeleteFunc(slices.Clone(f.variants), func(v *variant) bool { return v.shadow })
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

// label tells one generation from another: the image, and the artifact if there is one.
func (w workload) label() string {
	return strings.TrimSpace(w.primary().str("Image") + " " + artifactOf(w.primary()))
}

// Shares returns the highest percentage of its customers' traffic that an endpoint or an inference component has
// given to each model since ResetShares. A model is its image and, after a space, its model data URL if it has one.
func (r *Region) Shares(name string) map[string]float64 {
	defer r.enter()()
	return maps.Clone(r.shares[strings.ToLower(name)])
}

// ResetShares forgets the traffic so far.
func (r *Region) ResetShares() {
	defer r.enter()()
	clear(r.shares)
}
