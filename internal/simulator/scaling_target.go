package simulator

import (
	"cmp"
	"maps"
	"slices"
	"strings"
)

const (
	instanceDimension    = "sagemaker:variant:DesiredInstanceCount"
	concurrencyDimension = "sagemaker:variant:DesiredProvisionedConcurrency"
	copyDimension        = "sagemaker:inference-component:DesiredCopyCount"
)

var dimensions = []string{instanceDimension, concurrencyDimension, copyDimension}

type targetID struct{ resource, dimension string }

func targetIDOf(in doc) targetID { return targetID{in.str("ResourceId"), in.str("ScalableDimension")} }

func variantResource(endpoint, variant string) string {
	return "endpoint/" + endpoint + "/variant/" + variant
}

func componentResource(name string) string { return "inference-component/" + name }

// target is a scalable target with all that hangs on it.
type target struct {
	targetID
	body              doc
	tags              tagSet
	policies, actions map[string]doc
	// id is its ID in the History.
	id int
}

// scalable is the variant or component behind a target, ready to be scaled.
type scalable struct {
	capacity int
	canIdle  bool
	scale    func(to int)
}

func notScalable(what, status string) error {
	return invalid("The status of %s is '%s'. The status should be in 'InService' to register it as a scalable target.", what, status)
}

func (r *Region) findScalable(id targetID) (scalable, error) {
	parts := strings.Split(id.resource, "/")
	switch {
	case id.dimension == copyDimension && id.resource == componentResource(parts[len(parts)-1]):
		c, err := r.components.find(parts[1])
		if err != nil {
			return scalable{}, err
		}
		if c.status != statusInService {
			return scalable{}, notScalable("inference component "+c.name, c.status)
		}
		return scalable{c.desired, true, func(to int) { r.rescaleComponent(c, to) }}, nil
	case id.dimension != copyDimension && len(parts) == 4 && id.resource == variantResource(parts[1], parts[3]):
		return r.findScalableVariant(parts[1], parts[3], id.dimension)
	}
	return scalable{}, invalid("Unsupported service namespace, resource type or scalable dimension")
}

func (r *Region) findScalableVariant(endpointName, variantName, dimension string) (scalable, error) {
	e, err := r.endpoints.find(endpointName)
	if err != nil {
		return scalable{}, err
	}
	v := e.serving.variant(variantName)
	switch {
	case e.status != statusInService:
		return scalable{}, notScalable("endpoint "+e.name, e.status)
	case v == nil || e.name != endpointName:
		return scalable{}, invalid(`The endpoint "%s" has no variant "%s".`, endpointName, variantName)
	case v.isServerless() != (dimension == concurrencyDimension):
		return scalable{}, invalid(`The variant "%s" has no scalable dimension %s.`, v.name, dimension)
	case strings.HasPrefix(v.instanceType, "ml.t") && !strings.HasPrefix(v.instanceType, "ml.trn"):
		return scalable{}, invalid("A variant with the burstable instance type %s cannot be registered as a scalable target.", v.instanceType)
	}
	return scalable{
		capacity: cmp.Or(v.current.count, v.current.serverless.integer("ProvisionedConcurrency")),
		canIdle:  e.serving.canIdle(v) || (v.isServerless() && !r.quirks.RefuseZeroConcurrency),
		scale:    func(to int) { r.rescale(e, map[*variant]capacity{v: v.current.scaledTo(to)}) },
	}, nil
}

// moveTo scales to the wanted capacity, or as near as the target's range allows.
func (t *target) moveTo(s scalable, wanted int) {
	if to := min(max(wanted, t.body.integer("MinCapacity")), t.body.integer("MaxCapacity")); to != s.capacity {
		s.scale(to)
	}
}

func (r *Region) registerTarget(q *request) (doc, error) {
	id := targetIDOf(q.in)
	s, err := r.findScalable(id)
	if err != nil {
		return nil, err
	}
	t, exists := r.targets[id]
	if !exists {
		t = r.newTarget(id, q.in.strMap("Tags"))
	}
	// SageMaker is always scaled through the service-linked role, whatever role is sent.
	body := t.body.with(q.in.without("Tags", "RoleARN"))
	body["SuspendedState"] = t.body.sub("SuspendedState").with(q.in.sub("SuspendedState"))
	switch {
	case exists && len(q.in.sub("Tags")) > 0:
		return nil, invalid("The scalable target that you tried to tag already exists. To update its tags, use TagResource.")
	case !body.has("MinCapacity") || !body.has("MaxCapacity"):
		return nil, invalid("A new scalable target needs both a minimum and a maximum capacity.")
	case body.num("MinCapacity") > body.num("MaxCapacity"):
		return nil, invalid("Maximum capacity cannot be less than minimum capacity")
	case body.num("MinCapacity") == 0 && !s.canIdle:
		return nil, invalid("Minimum capacity cannot be less than 1")
	}
	if !exists {
		t.id = r.history.created(kindTarget, id.resource)
	}
	t.body = body
	r.targets[id] = t
	if body.has("ScalableTargetARN") {
		r.targetsByARN[body.str("ScalableTargetARN")] = t
	}
	t.moveTo(s, s.capacity)
	return body.pick("ScalableTargetARN"), nil
}

func (r *Region) newTarget(id targetID, tags tagSet) *target {
	return &target{
		targetID: id, tags: tags, policies: map[string]doc{}, actions: map[string]doc{},
		body: doc{
			"CreationTime":      r.now(),
			"ScalableTargetARN": r.serviceARN("application-autoscaling", "scalable-target/"+newHex(36)),
			"RoleARN": "arn:" + partitionOf(r.name) + ":iam::" + Account + ":role/aws-service-role/" +
				"sagemaker.application-autoscaling.amazonaws.com/AWSServiceRoleForApplicationAutoScaling_SageMakerEndpoint",
			"SuspendedState": doc{"DynamicScalingInSuspended": false, "DynamicScalingOutSuspended": false, "ScheduledScalingSuspended": false},
		},
	}
}

func (r *Region) findTarget(in doc) (*target, error) {
	id := targetIDOf(in)
	t, ok := r.targets[id]
	if !ok {
		return nil, badRequest("ObjectNotFoundException",
			"No scalable target registered for service namespace: sagemaker, resource ID: %s, scalable dimension: %s", id.resource, id.dimension)
	}
	return t, nil
}

func (r *Region) deregisterTarget(q *request) (doc, error) {
	t, err := r.findTarget(q.in)
	if err != nil {
		return nil, err
	}
	r.removeTarget(t)
	return doc{}, nil
}

func (r *Region) removeTarget(t *target) {
	for _, policy := range t.policies {
		r.removeTrackingAlarms(policy)
		r.dropAction(policy.str("PolicyARN"))
	}
	r.history.deleted(t.id)
	delete(r.targets, t.targetID)
	delete(r.targetsByARN, t.body.str("ScalableTargetARN"))
}

// forgetTargets deregisters the targets of something that is being deleted, if the caller may.
func (r *Region) forgetTargets(resource string) {
	if r.sim.denies("application-autoscaling:DeregisterScalableTarget", "") {
		return
	}
	for _, t := range r.targetsOf([]string{resource}, "") {
		r.removeTarget(t)
	}
}

// targetsOf returns the targets of the given resources, or of all if none is given.
func (r *Region) targetsOf(resources []string, dimension string) []*target {
	var found []*target
	if len(resources) == 0 {
		found = slices.Collect(maps.Values(r.targets))
	}
	for _, resource := range slices.Compact(slices.Sorted(slices.Values(resources))) {
		for _, d := range dimensions {
			if t, ok := r.targets[targetID{resource, d}]; ok {
				found = append(found, t)
			}
		}
	}
	return slices.DeleteFunc(found, func(t *target) bool { return !equalsIfSet(t.dimension, dimension) })
}

// checkScalingBlock refuses an update that removes a registered variant or changes its instance type.
func (r *Region) checkScalingBlock(e *endpoint, next *fleet) error {
	var blocked []string
	for _, old := range e.serving.variants {
		v := next.variant(old.name)
		if (v == nil || v.instanceType != old.instanceType) && len(r.targetsOf([]string{variantResource(e.name, old.name)}, "")) > 0 {
			blocked = append(blocked, old.name)
		}
	}
	if blocked == nil {
		return nil
	}
	return invalid(`The variant(s) "[%s]" must be deregistered as scalable targets with Application Auto Scaling `+
		"before they can be removed or have their instance type updated.", strings.Join(blocked, ", "))
}

// scalingPage answers one of Application Auto Scaling's Describe calls, oldest first.
func scalingPage(in doc, member string, limit int, items []doc) (doc, error) {
	p := pager{token: in.str("NextToken"), size: limit}
	if asked := in.integer("MaxResults"); asked > 0 {
		p.size = min(asked, limit)
	}
	return pageReply(p, member, items,
		func(item doc) string {
			created, _ := item["CreationTime"].(stamp)
			return created.sortKey()
		},
		func(item doc) doc { return item })
}

func (r *Region) describeTargets(q *request) (doc, error) {
	var items []doc
	for _, t := range r.targetsOf(q.in.strs("ResourceIds"), q.in.str("ScalableDimension")) {
		items = append(items, t.body)
	}
	return scalingPage(q.in, "ScalableTargets", 50, items)
}

func (r *Region) findTargetTags(arn string) (tagSet, error) {
	t, ok := r.targetsByARN[arn]
	if !ok {
		return nil, badRequest("ResourceNotFoundException", "The scalable target %s does not exist.", arn)
	}
	return t.tags, nil
}

func (r *Region) tagTarget(q *request) (doc, error) {
	tags, err := r.findTargetTags(q.Name)
	if err != nil {
		return nil, err
	}
	if !tags.add(q.in.strMap("Tags")) {
		return nil, badRequest("TooManyTagsException", "A scalable target cannot have more than %d tags.", maxTags)
	}
	return doc{}, nil
}

func (r *Region) untagTarget(q *request) (doc, error) {
	tags, err := r.findTargetTags(q.Name)
	if err != nil {
		return nil, err
	}
	tags.drop(q.in.strs("TagKeys"))
	return doc{}, nil
}

func (r *Region) listTargetTags(q *request) (doc, error) {
	tags, err := r.findTargetTags(q.Name)
	if err != nil {
		return nil, err
	}
	return doc{"Tags": maps.Clone(tags)}, nil
}
