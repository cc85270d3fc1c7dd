package simulator

import "fmt"

// The methods in this file panic when they name an object that does not exist: a test that went on
// would pass without the event that it is about.

func mustFind[T object](t *table[T], name string) T {
	o, ok := t.get(name)
	if !ok {
		panic(fmt.Sprintf("simulator: region %s has no %s %q", t.region.name, t.kind, name))
	}
	return o
}

// SetStatus puts an endpoint in a status, as AWS might, and cancels any transition under way.
// SystemUpdating ends InService after Durations.Update, and Deleting ends after Durations.Delete;
// any other status stays. It panics if the endpoint does not exist.
func (r *Region) SetStatus(endpoint, status, reason string) {
	defer r.enter()()
	e := mustFind(r.endpoints, endpoint)
	r.endpoints.change(e)
	r.abandon(e, outcome{status, reason})
	switch status {
	case statusSystemUpdating:
		r.endpoints.after(r.durations.Update, e, func() { e.status = statusInService })
	case statusDeleting:
		r.tearDown(e)
	}
}

// Scale sets a variant's instance count, or a serverless variant's provisioned concurrency, at once,
// as an autoscaler would. It panics if no such variant is serving.
func (r *Region) Scale(endpoint, variant string, count int) {
	defer r.enter()()
	e := mustFind(r.endpoints, endpoint)
	v := e.serving.variant(variant)
	if v == nil {
		panic(fmt.Sprintf("simulator: endpoint %q serves no variant %q", endpoint, variant))
	}
	r.endpoints.touch(e)
	v.current, v.desired = v.current.scaledTo(count), v.desired.scaledTo(count)
	r.recount(e)
}

// FailNextUpdate makes the next accepted UpdateEndpoint end in endStatus, with the old fleet in
// place: InService (rolled back), Failed or UpdateRollbackFailed. It panics if the endpoint does not exist.
func (r *Region) FailNextUpdate(endpoint, endStatus, reason string) {
	defer r.enter()()
	mustFind(r.endpoints, endpoint).doom = &outcome{endStatus, reason}
}

// SetQuota applies a limit on the instances of a type over all endpoints, or one of the other quotas, such as AllTypes.
// A negative number removes the limit.
func (r *Region) SetQuota(key string, n int) {
	defer r.enter()()
	r.quotas[key], r.unapplied[key] = n, false
	if n < 0 {
		delete(r.quotas, key)
	}
}

// UseDefaultQuotas puts quotas at a new account's defaults, with no applied value.
func (r *Region) UseDefaultQuotas(keys ...string) {
	defer r.enter()()
	for _, key := range keys {
		r.quotas[key], r.unapplied[key] = defaultQuotas[key], true
	}
}

// SetOutOfCapacity makes new instances of a type fail with InsufficientInstanceCapacity, or work again.
func (r *Region) SetOutOfCapacity(instanceType string, out bool) {
	defer r.enter()()
	r.exhausted[instanceType] = out
}

// ScaleComponent sets an inference component's copies at once, as an autoscaler would. It panics if
// the component does not exist.
func (r *Region) ScaleComponent(name string, copies int) {
	defer r.enter()()
	c := mustFind(r.components, name)
	r.components.touch(c)
	c.copies, c.desired = copies, copies
	r.settleComponent(c)
}

// FailNextComponentUpdate has the next update of a component's specification rolled back. It panics
// if the component does not exist.
func (r *Region) FailNextComponentUpdate(name, reason string) {
	defer r.enter()()
	mustFind(r.components, name).doom = &reason
}

// AgeTarget makes a scalable target like those from before March 2023, which have no ARN and no tags.
// It panics if the target does not exist.
func (r *Region) AgeTarget(resourceID string) {
	defer r.enter()()
	t := r.targetsOf([]string{resourceID}, "")[0]
	delete(r.targetsByARN, t.body.str("ScalableTargetARN"))
	t.body, t.tags = t.body.without("ScalableTargetARN"), tagSet{}
}

// SetAlarmsUnreadable makes the calls about scaling policies fail as they do when the service cannot read their alarms.
func (r *Region) SetAlarmsUnreadable(unreadable bool) {
	defer r.enter()()
	r.alarmsUnreadable = unreadable
}

// SetAlarm puts an alarm in ALARM at once, ahead of any transition that is due. It panics if the alarm does not exist.
func (r *Region) SetAlarm(name string) {
	r.sim.mu.Lock()
	defer r.sim.mu.Unlock()
	a, ok := r.alarms[name]
	if !ok {
		panic(fmt.Sprintf("simulator: region %s has no alarm %q", r.name, name))
	}
	r.moveAlarm(a, stateAlarm, "Set by a test.", nil)
}
