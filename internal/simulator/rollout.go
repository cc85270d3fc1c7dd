package simulator

import (
	"cmp"
	"slices"
	"strings"
	"time"
)

func (r *Region) updateEndpoint(q *request) (doc, error) {
	e, err := r.findUpdatable(q.Name)
	if err != nil {
		return nil, err
	}
	f, err := r.newFleet(q.in.str("EndpointConfigName"))
	if err != nil {
		return nil, err
	}
	if err := checkDeploymentConfig(q.in.sub("DeploymentConfig")); err != nil {
		return nil, err
	}
	deployment := r.acceptDeployment(q.in)
	if deployment == nil && q.in.flag("RetainDeploymentConfig") {
		deployment = e.deployment
	}
	if err := r.checkSuccession(e, f); err != nil {
		return nil, err
	}
	if err := r.retainProperties(q.in, e.serving, f); err != nil {
		return nil, err
	}
	if err := checkGuardrails(deployment, e.serving, f); err != nil {
		return nil, err
	}
	if err := r.checkAlarms(deployment, f.role()); err != nil {
		return nil, err
	}
	err = cmp.Or(r.checkQuota(r.surge(deployment, e.serving, f)), r.checkEndpointSize(f.size()),
		r.checkConcurrencyQuota(f.concurrency()-e.serving.concurrency()))
	if err != nil {
		return nil, err
	}
	r.rollOut(e, f, deployment)
	return doc{"EndpointArn": e.arn}, nil
}

// checkSuccession refuses a fleet that cannot follow the serving one.
func (r *Region) checkSuccession(e *endpoint, next *fleet) error {
	switch {
	// After a failed rollback the endpoint serves a mix, so either configuration may repair it.
	case strings.EqualFold(next.configName, e.configName) && e.status != statusRollbackFailed:
		return invalid(`Cannot update endpoint "%s" with the currently in use endpoint configuration "%s".`, e.name, e.configName)
	case !r.configs.has(e.configName):
		return r.notFound(kindConfig, e.configName)
	case next.isServerless() && !e.serving.isServerless():
		return invalid(`Cannot update the instance-based endpoint "%s" to a serverless endpoint configuration.`, e.name)
	case e.serving.isAsync() && !next.isAsync():
		return invalid(`Cannot update the asynchronous endpoint "%s" to a configuration without AsyncInferenceConfig.`, e.name)
	}
	for _, old := range e.serving.variants {
		if err := r.checkVariantSuccession(old, next.variant(old.name)); err != nil {
			return err
		}
	}
	if old, v := e.serving.variants[0], next.variants[0]; next.variant(old.name) == nil && old.hostsComponents() {
		if err := r.checkVariantSuccession(old, v); err != nil {
			return err
		}
	}
	return r.checkScalingBlock(e, next)
}

func (r *Region) checkVariantSuccession(old, next *variant) error {
	if next == nil {
		return nil
	}
	gainsPools := !old.spec.has("InstancePools") && next.instanceType == old.instanceType && !r.quirks.StrictComponents
	switch {
	case old.isServerless() && !next.isServerless():
		return invalid(`The serverless variant "%s" cannot become an instance-based one.`, old.name)
	case old.hostsComponents() && !gainsPools && !slices.Equal(instanceTypesOf(old.spec), instanceTypesOf(next.spec)):
		return invalid("Cannot update endpoint with a different instance type for endpoints to which you plan to deploy Inference Components.")
	}
	return nil
}

// retainProperties carries live counts and weights over to the next fleet, as far as the call asks for it.
func (r *Region) retainProperties(in doc, serving, next *fleet) error {
	var excluded []string
	for _, property := range in.docs("ExcludeRetainedVariantProperties") {
		excluded = append(excluded, property.str("VariantPropertyType"))
	}
	if !in.flag("RetainAllVariantProperties") {
		if len(excluded) > 0 {
			return invalid("ExcludeRetainedVariantProperties needs RetainAllVariantProperties.")
		}
		idle := func(v *variant) bool { return v.hostsComponents() && v.current.count == 0 }
		if r.quirks.StrictComponents && slices.ContainsFunc(serving.variants, idle) {
			return invalid("An endpoint with no instances can only be updated with RetainAllVariantProperties.")
		}
		return nil
	}
	if slices.Contains(excluded, "DataCaptureConfig") {
		return invalid("The variant property DataCaptureConfig is not supported.")
	}
	for _, old := range serving.variants {
		v := next.variant(old.name)
		if v == nil {
			if r.quirks.RefuseRetainWithDroppedVariant {
				return invalid(`Cannot retain the properties of variant "%s", which the new endpoint configuration lacks.`, old.name)
			}
			continue
		}
		if !slices.Contains(excluded, "DesiredWeight") {
			v.desired.weight = old.current.weight
		}
		if !slices.Contains(excluded, "DesiredInstanceCount") && !old.isServerless() {
			v.desired.count = old.current.count
		}
	}
	return nil
}

// surge returns the instances that an update needs on top of those that run.
func (r *Region) surge(deployment doc, serving, next *fleet) map[string]int {
	more := instances(next)
	rolling := deployment.sub("RollingUpdatePolicy")
	if rolling == nil && !r.quirks.QuotaIgnoresOldFleet {
		return more
	}
	for instanceType, old := range instances(serving) {
		wanted := more[instanceType]
		more[instanceType] = min(wanted, wanted-old+batchSize(rolling.sub("MaximumBatchSize"), wanted))
	}
	return more
}

func (r *Region) rollOut(e *endpoint, f *fleet, deployment doc) {
	r.endpoints.change(e)
	e.status = statusUpdating
	e.rollouts++
	if !r.quirks.LateFailureReasonReset {
		e.reason = ""
	}
	previous := e.deployment
	if deployment != nil || r.quirks.ForgetDeploymentConfig {
		e.deployment = deployment
	}
	doom := e.doom
	e.doom = nil
	if failure := r.launch(e, f); failure != "" && doom == nil {
		doom = &outcome{statusInService, failure}
	}
	after := func(d time.Duration, then func()) { r.endpoints.after(d, e, then) }
	planned := r.stagesOf(deployment, f.smallestCount())
	if slices.ContainsFunc(f.variants, (*variant).isFromMarketplace) { // It moves all at once, with no baking.
		planned = r.stagesOf(nil, 1)
	}
	after(r.durations.Update, func() {
		if doom != nil {
			r.rollBack(e, *doom, previous)
			return
		}
		r.shift(&shifting{
			stages: planned, deployment: deployment, role: f.role(), started: f.started, after: after,
			expose: func(share float64, seconds int) { r.exposeFleet(e, share, seconds) },
			end: func(tripped string) {
				switch {
				case e.pending != f: // SetStatus has ended it
				case tripped != "":
					r.rollBack(e, outcome{statusInService, tripped}, previous)
				default:
					r.promote(e)
				}
			},
		})
	})
}

func (r *Region) rollBack(e *endpoint, end outcome, previousDeployment doc) {
	e.pending.share = 0
	for _, v := range e.serving.variants {
		for _, log := range v.logs {
			log.write(r.now(), pingLine) // the old instances have outlived the new ones
		}
	}
	if r.quirks.RollingBackStatus {
		e.status = statusRollingBack
	}
	if r.quirks.EmptyFailureReason && end.status == statusInService {
		end.reason = ""
	}
	r.endpoints.after(r.durations.Rollback, e, func() {
		if r.quirks.ForgetDeploymentConfig {
			e.deployment = previousDeployment
		}
		r.abandon(e, end)
	})
}
