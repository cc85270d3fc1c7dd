package simulator

import (
	"cmp"
	"fmt"
)

func (r *Region) updateWeightsAndCapacities(q *request) (doc, error) {
	e, err := r.findUpdatable(q.Name)
	if err != nil {
		return nil, err
	}
	wanted := map[*variant]capacity{}
	for _, entry := range q.in.docs("DesiredWeightsAndCapacities") {
		v := e.serving.variant(entry.str("VariantName"))
		if v == nil {
			return nil, invalid(`The endpoint "%s" has no variant "%s".`, e.name, entry.str("VariantName"))
		}
		wanted[v], err = desiredCapacity(e, v, entry)
		if err != nil {
			return nil, err
		}
	}
	more, resized := map[string]int{}, 0
	moreReserved, size, moreConcurrency := map[*reservation]int{}, e.serving.size(), 0
	for v, c := range wanted {
		moreConcurrency += c.serverless.integer("MaxConcurrency") - v.current.serverless.integer("MaxConcurrency")
		if delta := c.count - v.current.count; delta != 0 {
			more[v.instanceType] += delta
			moreReserved[v.reservation] += delta
			size += delta
			resized++
		}
	}
	if resized > 1 {
		return nil, invalid("The instance count of only one variant can be changed at a time.")
	}
	err = cmp.Or(r.checkQuota(more), r.checkEndpointSize(size), r.checkConcurrencyQuota(moreConcurrency), checkReservations(moreReserved))
	if err != nil {
		return nil, err
	}
	r.rescale(e, wanted)
	return doc{"EndpointArn": e.arn}, nil
}

func desiredCapacity(e *endpoint, v *variant, entry doc) (capacity, error) {
	c := v.current
	if entry.has("DesiredWeight") {
		c.weight = entry.num("DesiredWeight")
	}
	if entry.has("DesiredInstanceCount") {
		c.count = entry.integer("DesiredInstanceCount")
		if v.isServerless() {
			return c, invalid(`The serverless variant "%s" has no instance count.`, v.name)
		}
		if c.count == 0 && !e.serving.canIdle(v) {
			return c, invalid(`The variant "%s" needs at least one instance.`, v.name)
		}
	}
	if update := entry.sub("ServerlessUpdateConfig"); update != nil {
		if !v.isServerless() {
			return c, invalid(`The variant "%s" is not serverless.`, v.name)
		}
		c.serverless = c.serverless.with(update)
	}
	return c, checkConcurrency(v.name, c.serverless)
}

// canIdle reports whether a variant may have no instances.
func (f *fleet) canIdle(v *variant) bool {
	return f.config.has("AsyncInferenceConfig") || v.hostsComponents()
}

// rescale starts a change of weights and capacities in place.
func (r *Region) rescale(e *endpoint, wanted map[*variant]capacity) {
	r.endpoints.change(e)
	e.status = statusUpdating
	failure := ""
	for v, c := range wanted {
		v.desired = c
		if c.count > v.current.count {
			failure = r.scaleOutFailure(e, v)
		}
	}
	r.recount(e)
	r.endpoints.after(r.durations.Scale, e, func() {
		if failure != "" {
			e.status = statusRollingBack
			r.endpoints.after(r.durations.Rollback, e, func() { r.abandon(e, outcome{statusInService, failure}) })
			return
		}
		for v := range wanted {
			v.current = v.desired
		}
		e.status, e.reason = statusInService, ""
		r.settleEndpoint(e)
		r.recount(e)
	})
}

// scaleOutFailure says why a variant cannot get more instances, if so.
func (r *Region) scaleOutFailure(e *endpoint, v *variant) string {
	switch {
	case r.exhausted[v.instanceType]:
		return noCapacity
	case r.quirks.ScaleOutSurvivesDeletion:
		return ""
	case !r.configs.has(e.configName) || r.checkModelsExist(v.spec) != nil:
		return fmt.Sprintf("Unable to add instances to variant %s because its endpoint configuration or model was deleted.", v.name)
	}
	return ""
}
