package simulator

import (
	"cmp"
	"math"
	"strings"
)

// The statuses that only endpoints have.
const (
	statusSystemUpdating = "SystemUpdating"
	statusRollingBack    = "RollingBack"
	statusRollbackFailed = "UpdateRollbackFailed"
	statusOutOfService   = "OutOfService"
)

type endpoint struct {
	header
	configName string
	// serving is nil until a create succeeds; pending is nil unless a fleet is starting.
	serving, pending *fleet
	deployment       doc
	rollouts         int
	// doom is how the next update is going to fail, if somebody asked for that.
	doom *outcome
	// charged is this endpoint's part of the region's usage.
	charged    map[string]int
	components map[*component]bool
	// waiting starts the components that were created before the endpoint was ready.
	waiting []func()
}

// outcome is the end of a failed update.
type outcome struct{ status, reason string }

func (e *endpoint) logGroup() string { return "/aws/sagemaker/Endpoints/" + e.name }

func (r *Region) createEndpoint(q *request) (doc, error) {
	if r.endpoints.has(q.Name) {
		return nil, r.alreadyExists(kindEndpoint, q.Name)
	}
	if err := checkDeploymentConfig(q.in.sub("DeploymentConfig")); err != nil {
		return nil, err
	}
	f, err := r.newFleet(q.in.str("EndpointConfigName"))
	if err != nil {
		return nil, err
	}
	err = cmp.Or(r.checkQuota(instances(f)), r.checkEndpointSize(f.size()), r.checkConcurrencyQuota(f.concurrency()),
		checkReservations(reserved(f)))
	if err != nil {
		return nil, err
	}
	e := &endpoint{
		header: header{status: statusCreating}, configName: f.configName,
		deployment: r.acceptDeployment(q.in), components: map[*component]bool{},
	}
	r.endpoints.add(q.Name, e, tagsOf(q.in))
	failure := r.launch(e, f)
	r.endpoints.after(r.durations.Create, e, func() {
		if failure != "" {
			r.abandon(e, outcome{statusFailed, failure})
		} else {
			r.promote(e)
		}
	})
	return doc{"EndpointArn": e.arn}, nil
}

// promote moves the traffic to the pending fleet.
func (r *Region) promote(e *endpoint) {
	r.history.promoted(e.id)
	e.serving, e.pending = e.pending, nil
	e.configName, e.status, e.reason = e.serving.configName, statusInService, ""
	for _, v := range e.serving.variants {
		v.current = v.desired
	}
	r.settleEndpoint(e)
	r.recount(e)
	e.startWaiting()
}

// abandon gives up the pending fleet and any change of capacity under way.
func (r *Region) abandon(e *endpoint, end outcome) {
	e.pending, e.status, e.reason = nil, end.status, end.reason
	r.history.abandoned(e.id)
	if end.status == statusFailed {
		r.history.stopped(e.id)
	}
	for _, v := range e.serving.all() {
		v.desired = v.current
	}
	r.settleEndpoint(e)
	r.recount(e)
	e.startWaiting()
}

func (e *endpoint) startWaiting() {
	for _, start := range e.waiting {
		start()
	}
	e.waiting = nil
}

func (e *endpoint) isBusy() bool {
	switch e.status {
	case statusCreating, statusUpdating, statusSystemUpdating, statusRollingBack, statusDeleting:
		return true
	}
	return false
}

func (e *endpoint) inProgress() error {
	return invalid(`Cannot update in-progress endpoint "%s".`, e.arn)
}

// findUpdatable returns an endpoint whose status allows a change.
func (r *Region) findUpdatable(name string) (*endpoint, error) {
	e, err := r.endpoints.find(name)
	switch {
	case err != nil:
		return nil, err
	case e.isBusy():
		return nil, e.inProgress()
	case e.status == statusFailed || e.serving == nil:
		return nil, invalid(`Cannot update failed endpoint "%s". Please delete the endpoint and create a new endpoint.`, e.arn)
	}
	return e, nil
}

func (r *Region) deleteEndpoint(q *request) (doc, error) {
	e, err := r.endpoints.find(q.Name)
	switch {
	case err != nil:
		return nil, err
	case e.status == statusDeleting && !r.quirks.RefuseRepeatedDelete:
		return doc{}, nil
	case e.isBusy():
		return nil, e.inProgress()
	}
	if err := r.checkNoComponents(e); err != nil {
		return nil, err
	}
	r.endpoints.change(e)
	r.tearDown(e)
	return doc{}, nil
}

func (r *Region) tearDown(e *endpoint) {
	e.status = statusDeleting
	r.history.deleted(e.id)
	for _, v := range e.serving.all() {
		r.forgetTargets(variantResource(e.name, v.name))
	}
	r.endpoints.after(r.durations.Delete, e, func() {
		e.serving, e.pending = nil, nil
		delete(r.traffic, strings.ToLower(e.name))
		r.recount(e)
		r.endpoints.remove(e)
	})
}

func (r *Region) describeEndpoint(q *request) (doc, error) {
	return r.endpoints.describe(q.Name, q.stale)
}

func (r *Region) listEndpoints(q *request) (doc, error) {
	return r.endpoints.list(q.in, listing[*endpoint]{
		member: "Endpoints", order: "Descending",
		fields: []string{"EndpointName", "EndpointArn", "EndpointStatus", "CreationTime", "LastModifiedTime"},
	})
}

func (e *endpoint) describe(q Quirks) doc {
	out := doc{
		"EndpointName": e.name, "EndpointArn": e.arn, "EndpointStatus": e.status, "EndpointConfigName": e.configName,
		"CreationTime": e.created, "LastModifiedTime": e.modified,
	}
	out.setText("FailureReason", e.reason)
	if e.deployment != nil {
		out["LastDeploymentConfig"] = e.deployment
	}
	if f := e.serving; f != nil {
		out = out.with(f.config.pick("AsyncInferenceConfig", "ExplainerConfig", "MetricsConfig", "CrossRegionTrafficConfig"))
		if capture := f.config.sub("DataCaptureConfig"); capture != nil {
			out["DataCaptureConfig"] = captureSummary(capture)
		}
		f.describe(out, q, func(v *variant) doc {
			return v.summary(f.started).with(v.reservationSummary(e))
		})
	}
	if f := e.pending; f != nil {
		pending := doc{"EndpointConfigName": f.configName, "StartTime": f.started}
		f.describe(pending, q, func(v *variant) doc {
			summary, status := v.summary(f.started).with(v.spec.pick("InstanceType", "AcceleratorType")), statusCreating
			if f.share > 0 && !v.isServerless() {
				summary["CurrentInstanceCount"], status = int(math.Ceil(f.share*float64(v.desired.count))), "Baking"
			}
			return summary.with(doc{"VariantStatus": []any{doc{"Status": status, "StartTime": f.started}}})
		})
		out["PendingDeploymentSummary"] = pending
		if q.NewNameWhileUpdating {
			out["EndpointConfigName"] = f.configName
		}
	}
	return out
}

func captureSummary(capture doc) doc {
	out := doc{"EnableCapture": true, "CaptureStatus": "Started", "CurrentSamplingPercentage": capture.num("InitialSamplingPercentage")}.
		with(capture.pick("EnableCapture", "DestinationS3Uri", "KmsKeyId"))
	if !out.flag("EnableCapture") {
		out["CaptureStatus"] = "Stopped"
	}
	return out
}
