package simulator

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"
)

// The service's own names for what a busy component is doing; its refusals quote them.
const (
	createInProgress  = "CREATE_IN_PROGRESS"
	updateInProgress  = "UPDATE_IN_PROGRESS"
	rescaleInProgress = "UPDATE_RC_IN_PROGRESS"
	deleteInProgress  = "DELETE_IN_PROGRESS"
)

type component struct {
	header
	// endpoint stays the same object after its deletion, so a new one of that name adopts no orphan.
	endpoint *endpoint
	variant  string
	// activity is empty unless the component is busy.
	activity        string
	release         *release
	copies, desired int
	deployment      doc
	rollouts        int
	// doom is the reason why the next update is going to be rolled back, if somebody asked for that.
	doom *string
}

func (c *component) logGroup() string {
	return "/aws/sagemaker/InferenceComponents/" + c.carrier().name
}

func (r *Region) createComponent(q *request) (doc, error) {
	if r.components.has(q.Name) {
		return nil, r.alreadyExists(kindComponent, q.Name)
	}
	e, err := r.endpoints.find(q.in.str("EndpointName"))
	if err != nil {
		return nil, err
	}
	c := &component{
		header: header{status: statusCreating}, activity: createInProgress,
		endpoint: e, variant: q.in.str("VariantName"), desired: 1,
	}
	if runtime := q.in.sub("RuntimeConfig"); runtime != nil {
		c.desired = runtime.integer("CopyCount")
	}
	if c.desired == 0 && r.quirks.StrictComponents {
		return nil, invalid("An inference component must be created with at least one copy.")
	}
	c.release, err = r.newRelease(c, q.in)
	if err != nil {
		return nil, err
	}
	if isAdapter := c.release.base != nil; isAdapter == q.in.has("VariantName") {
		return nil, invalid("VariantName is required, except on an adapter, where it is not allowed.")
	}
	c.variant = c.release.variant
	r.components.add(q.Name, c, tagsOf(q.in))
	r.history.launched(c.id, 0, c.release.workload)
	e.components[c] = true
	if e.status == statusCreating {
		e.waiting = append(e.waiting, func() { r.startComponent(c) })
	} else {
		r.startComponent(c)
	}
	return doc{"InferenceComponentArn": c.arn}, nil
}

func (r *Region) startComponent(c *component) {
	failure := "The endpoint failed before the inference component could be placed on it."
	if c.endpoint.serving != nil {
		failure = r.launchRelease(c, c.release)
	}
	r.components.after(r.durations.Create, c, func() {
		c.activity, c.status, c.reason = "", statusFailed, failure
		if failure == "" {
			c.status, c.copies = statusInService, c.desired
			r.settleComponent(c)
			r.history.promoted(c.id)
		} else {
			r.history.abandoned(c.id)
		}
	})
}

func (r *Region) findUpdatableComponent(name string) (*component, error) {
	c, err := r.components.find(name)
	switch {
	case err != nil:
		return nil, err
	case c.status != statusInService:
		return nil, invalid(`Cannot update inference component "%s" while it is in state %s.`, c.arn, cmp.Or(c.activity, "CREATE_FAILED"))
	case c.endpoint.serving == nil:
		return nil, r.notFound(kindEndpoint, c.endpoint.name)
	}
	return c, nil
}

func (r *Region) updateComponent(q *request) (doc, error) {
	c, err := r.findUpdatableComponent(q.Name)
	if err != nil {
		return nil, err
	}
	deployment := r.accept(q.in.pick("DeploymentConfig")).sub("DeploymentConfig")
	if q.in.has("DeploymentConfig") && !deployment.has("RollingUpdatePolicy") {
		return nil, invalid("The DeploymentConfig of an inference component needs a RollingUpdatePolicy.")
	}
	if err := checkPolicy(deployment, "COPY_COUNT"); err != nil {
		return nil, err
	}
	if err := r.checkAlarms(deployment, c.endpoint.serving.role()); err != nil {
		return nil, err
	}
	copies := c.desired
	if runtime := q.in.sub("RuntimeConfig"); runtime != nil {
		copies = runtime.integer("CopyCount")
	}
	size := deployment.sub("RollingUpdatePolicy", "MaximumBatchSize")
	if size.str("Type") == "COPY_COUNT" && size.integer("Value")*2 > copies {
		return nil, invalid("MaximumBatchSize must be at most 50%% of the %d copies.", copies)
	}
	switch {
	case q.in.has("Specification") || q.in.has("Specifications"):
		next, err := r.newRelease(c, q.in)
		if err != nil {
			return nil, err
		}
		r.rollOutComponent(c, next, copies, deployment)
	case q.in.has("RuntimeConfig"):
		r.rescaleComponent(c, copies)
	default:
		return nil, invalid("The update needs a Specification, Specifications or a RuntimeConfig.")
	}
	if deployment != nil || r.quirks.ForgetDeploymentConfig {
		c.deployment = deployment
	}
	return doc{"InferenceComponentArn": c.arn}, nil
}

// rollOutComponent replaces a component's copies. Success leaves an old FailureReason in place.
func (r *Region) rollOutComponent(c *component, next *release, copies int, deployment doc) {
	r.components.change(c)
	c.status, c.activity, c.desired = statusUpdating, updateInProgress, copies
	c.rollouts++
	r.history.launched(c.id, 0, next.workload)
	doom, started, role := c.doom, c.modified, c.endpoint.serving.role()
	c.doom = nil
	if failure := r.launchRelease(c, next); failure != "" && doom == nil {
		doom = &failure
	}
	after := func(d time.Duration, then func()) { r.components.after(d, c, then) }
	rollBack := func(reason string) {
		after(r.durations.Rollback, func() {
			c.status, c.activity, c.reason, c.desired = statusInService, "", reason, c.copies
			r.settleComponent(c)
			r.history.abandoned(c.id)
		})
	}
	after(r.durations.Update, func() {
		if doom != nil {
			rollBack(*doom)
			return
		}
		r.shift(&shifting{
			stages: r.stagesOf(deployment, c.desired), deployment: deployment, role: role, started: started, after: after,
			expose: func(share float64, seconds int) { r.exposeRelease(c, next, share, seconds) },
			end: func(tripped string) {
				if tripped != "" {
					rollBack(tripped)
					return
				}
				c.status, c.activity, c.release, c.copies = statusInService, "", next, c.desired
				r.settleComponent(c)
				r.history.promoted(c.id)
			},
		})
	})
}

func (r *Region) updateComponentRuntimeConfig(q *request) (doc, error) {
	c, err := r.findUpdatableComponent(q.Name)
	if err != nil {
		return nil, err
	}
	r.rescaleComponent(c, q.in.sub("DesiredRuntimeConfig").integer("CopyCount"))
	return doc{"InferenceComponentArn": c.arn}, nil
}

func (r *Region) rescaleComponent(c *component, copies int) {
	r.components.change(c)
	c.status, c.activity, c.desired = statusUpdating, rescaleInProgress, copies
	r.components.after(r.durations.Scale, c, func() {
		c.status, c.activity, c.copies = statusInService, "", c.desired
		r.settleComponent(c)
	})
}

func (r *Region) deleteComponent(q *request) (doc, error) {
	c, err := r.components.find(q.Name)
	if err != nil {
		return nil, err
	}
	if c.activity != "" {
		return nil, invalid(`Cannot delete inference component "%s" while it is in state %s.`, c.arn, c.activity)
	}
	for other := range c.endpoint.components {
		if other.release.base == c {
			return nil, invalid(`Cannot delete inference component "%s" because it is a base inference component of others.`, c.arn)
		}
	}
	r.components.change(c)
	c.status, c.activity = statusDeleting, deleteInProgress
	r.history.deleted(c.id)
	r.components.after(r.durations.Delete, c, func() {
		delete(c.endpoint.components, c)
		r.begin(c.endpoint, c.id, func() []sample { return nil })
		r.components.remove(c)
		r.forgetTargets(componentResource(c.name))
	})
	return doc{}, nil
}

// checkNoComponents refuses to delete an endpoint that hosts components, where the quirk says so.
func (r *Region) checkNoComponents(e *endpoint) error {
	if !r.quirks.RefuseDeleteWithComponents || len(e.components) == 0 {
		return nil
	}
	first := slices.MinFunc(slices.Collect(maps.Keys(e.components)), func(a, b *component) int { return strings.Compare(a.name, b.name) })
	return invalid(`Cannot delete endpoint "%s" while it hosts inference components such as "%s".`, e.arn, first.name)
}

func (r *Region) describeComponent(q *request) (doc, error) {
	return r.components.describe(q.Name, q.stale)
}

func (r *Region) listComponents(q *request) (doc, error) {
	return r.components.list(q.in, listing[*component]{
		member: "InferenceComponents", order: "Descending",
		fields: []string{
			"InferenceComponentName", "InferenceComponentArn", "InferenceComponentStatus",
			"EndpointName", "EndpointArn", "VariantName", "CreationTime", "LastModifiedTime",
		},
		keep: func(c *component) bool {
			return equalsIfSet(c.endpoint.name, q.in.str("EndpointNameEquals")) && equalsIfSet(c.variant, q.in.str("VariantNameEquals"))
		},
	})
}

// carrier returns the component whose copies run this one: an adapter's base, or else itself.
func (c *component) carrier() *component { return cmp.Or(c.release.base, c) }

func (c *component) describe(Quirks) doc {
	out := c.release.summary.with(doc{
		"InferenceComponentName": c.name, "InferenceComponentArn": c.arn, "InferenceComponentStatus": c.status,
		"EndpointName": c.endpoint.name, "EndpointArn": c.endpoint.arn, "VariantName": c.variant,
		"CreationTime": c.created, "LastModifiedTime": c.modified,
		"RuntimeConfig": doc{"DesiredCopyCount": c.carrier().desired, "CurrentCopyCount": c.carrier().copies},
	})
	out.setText("FailureReason", c.reason)
	if c.deployment != nil {
		out["LastDeploymentConfig"] = c.deployment
	}
	return out
}
