package simulator

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"time"
)

// Every endpoint and component has customers. They are no real requests, but the metrics of a hundred a minute for each
// variant that takes traffic.
const (
	requestsAMinute = 100
	usualLatency    = 20 * time.Millisecond
	// Under load, a flaky or stuttering model fails so many of them, and a sluggish one takes so long.
	flakyPercent    = 20
	sluggishLatency = 2 * time.Second
)

// wordCandidate is in the name of a component that no customer knows of.
const wordCandidate = "candidate"

// served is how one request went.
type served struct {
	failed, brokeOff bool
	latency          time.Duration
}

// underLoad returns how a share of a minute's requests goes.
func (w workload) underLoad(share float64) []served {
	usual := served{failed: w.failsEveryRequest(), latency: cmp.Or(w.milliseconds(variableLatency), usualLatency)}
	if w.is(wordSluggish) {
		usual.latency = sluggishLatency
	}
	unlucky := served{failed: usual.failed || w.is(wordFlaky), brokeOff: w.is(wordStuttering), latency: usual.latency}
	requests := slices.Repeat([]served{usual}, int(math.Round(share*requestsAMinute)))
	for i := 0; i < len(requests); i += 100 / flakyPercent {
		requests[i] = unlucky
	}
	return requests
}

// SetIdle takes an endpoint's customers away, and those of its components, or gives them back. It counts from the next change of traffic.
func (r *Region) SetIdle(endpoint string, idle bool) {
	defer r.enter()()
	r.idle[strings.ToLower(endpoint)] = idle
}

// busy is 1 for an endpoint with customers, and otherwise 0.
func (r *Region) busy(e *endpoint) float64 {
	if r.idle[strings.ToLower(e.name)] {
		return 0
	}
	return 1
}

// load is the share of an endpoint's customers that one variant of one fleet has.
type load struct {
	workload
	variant, config string
	share           float64
}

// loadsOf returns those of the variants that answer customers.
func loadsOf(f *fleet, share float64) (loads []load) {
	for _, v := range f.all() {
		if !v.shadow && !v.hostsComponents() && v.desired.weight > 0 && (v.isServerless() || v.desired.count > 0) {
			loads = append(loads, load{v.workload, v.name, f.configName, share})
		}
	}
	return loads
}

// endpointSamples returns a minute of an endpoint on which a fleet, which may be nil, has a share of the traffic. The serving one has
// the rest.
func (r *Region) endpointSamples(e *endpoint, next *fleet, share float64) func() []sample {
	loads := slices.Concat(loadsOf(next, share*r.busy(e)), loadsOf(e.serving, (1-share)*r.busy(e)))
	isAsync := e.serving != nil && e.serving.isAsync()
	return func() (samples []sample) {
		byVariant := map[string][]served{}
		for _, l := range loads {
			requests := l.underLoad(l.share)
			byVariant[l.variant] = append(byVariant[l.variant], requests...)
			on := metricDimensions{"EndpointName": e.name, "VariantName": l.variant, "EndpointConfigName": l.config}
			if len(requests) > 0 {
				samples = append(samples, slices.DeleteFunc(samplesOf(on, requests, isAsync), func(s sample) bool {
					return !r.isKeptByConfig(s.metric, isAsync)
				})...)
			}
		}
		for name, requests := range byVariant {
			samples = append(samples, samplesOf(metricDimensions{"EndpointName": e.name, "VariantName": name}, requests, isAsync)...)
		}
		return samples
	}
}

// isKeptByConfig reports whether a metric has a series for each configuration.
func (r *Region) isKeptByConfig(metric string, isAsync bool) bool {
	switch {
	case metric == "MidStreamErrors", metric == "InvocationFailures", metric == "InvocationsProcessed":
		return false
	case isAsync:
		return r.quirks.AsyncSeriesByConfig
	}
	return !r.quirks.NoSeriesByConfig && (metric != "InvocationModelErrors" || !r.quirks.NoModelErrorsByConfig)
}

// componentSamples is endpointSamples for a component. Its metrics do not tell old copies from new, and the errors in
// mid-stream are its variant's, which it shares with its neighbours.
func (r *Region) componentSamples(c *component, next workload, share float64) func() []sample {
	old, busy := c.release.workload, r.busy(c.endpoint)
	if c.carrier().desired == 0 || strings.Contains(c.name, wordCandidate) {
		busy = 0
	}
	return func() []sample {
		requests := slices.Concat(next.underLoad(share*busy), old.underLoad((1-share)*busy))
		samples := samplesOf(metricDimensions{"InferenceComponentName": c.name}, requests, false)
		for i, s := range samples {
			if s.metric == "MidStreamErrors" {
				samples[i].dimensions = metricDimensions{"EndpointName": c.endpoint.name, "VariantName": c.variant}
			}
		}
		return samples
	}
}

// samplesOf returns the metrics of some requests. With none, a real-time endpoint still reports a count of 0.
func samplesOf(on metricDimensions, requests []served, isAsync bool) []sample {
	var counts, errors, breaks, latencies []float64
	for _, request := range requests {
		counts, latencies = append(counts, 1), append(latencies, float64(request.latency.Microseconds()))
		errors = append(errors, map[bool]float64{true: 1}[request.failed])
		if request.brokeOff {
			breaks = append(breaks, 1)
		}
	}
	samples := []sample{
		{metric: "Invocation5XXErrors", dimensions: on, values: errors},
		{metric: "ModelLatency", dimensions: on, values: latencies, unit: "Microseconds", noPercentiles: isAsync},
	}
	if isAsync { // A request that is given up is a failure, but no 5XX.
		samples = append(samples, sample{metric: "InvocationsProcessed", dimensions: on, values: counts, unit: "Count"},
			sample{metric: "InvocationFailures", dimensions: on, values: slices.Concat(errors, breaks), unit: "Count"})
	} else {
		if len(counts) == 0 {
			counts = []float64{0}
		}
		samples = append(samples, sample{metric: "Invocations", dimensions: on, values: counts},
			sample{metric: "InvocationModelErrors", dimensions: on, values: errors}, sample{metric: "MidStreamErrors", dimensions: on,
				values: breaks})
	}
	return slices.DeleteFunc(samples, func(s sample) bool { return len(s.values) == 0 })
}

// settleEndpoint gives all of an endpoint's customers to what serves.
func (r *Region) settleEndpoint(e *endpoint) {
	r.noteShares(e, e.serving, 1)
	r.captureCustomers(e)
	r.beginSteady(e, e.id, r.endpointSamples(e, nil, 0))
}

// settleComponent does the same for a component.
func (r *Region) settleComponent(c *component) {
	r.noteShare(c.name, c.release.workload, 1)
	r.beginSteady(c.endpoint, c.id, r.componentSamples(c, workload{}, 0))
}
