package simulator

import (
	"maps"
	"slices"
	"strings"
)

// EndpointView is what an endpoint really serves, whatever Describe shows.
type EndpointView struct {
	Status, Config, FailureReason string
	// Rollouts counts the fleets started by UpdateEndpoint, failed ones too.
	Rollouts int
	// Variants are in the configuration's order, and empty until a create has succeeded.
	Variants []VariantView
}

// VariantView is one serving variant. Image, ModelDataURL and Environment are its first container's.
// The first two stand for the bytes that it has pulled, whatever tag or digest has named them.
type VariantView struct {
	Name, Model, Image, ModelDataURL, InstanceType string
	Environment                                    map[string]string
	Count, MaxConcurrency, ProvisionedConcurrency  int
	Weight                                         float64
	Shadow                                         bool
}

// Models returns the names of the models, sorted.
func (r *Region) Models() []string {
	defer r.enter()()
	return r.models.names()
}

// Configs returns the names of the endpoint configurations, sorted.
func (r *Region) Configs() []string {
	defer r.enter()()
	return r.configs.names()
}

// Endpoints returns the names of the endpoints, sorted.
func (r *Region) Endpoints() []string {
	defer r.enter()()
	return r.endpoints.names()
}

// Endpoint returns what an endpoint serves, and whether it exists.
func (r *Region) Endpoint(name string) (EndpointView, bool) {
	defer r.enter()()
	e, ok := r.endpoints.get(name)
	if !ok {
		return EndpointView{}, false
	}
	view := EndpointView{Status: e.status, Config: e.configName, FailureReason: e.reason, Rollouts: e.rollouts}
	for _, v := range e.serving.all() {
		view.Variants = append(view.Variants, VariantView{
			Name: v.name, Model: v.model, InstanceType: v.instanceType, Shadow: v.shadow,
			Image: v.first().image, ModelDataURL: v.first().artifact, Environment: v.primary().strMap("Environment"),
			Count: v.current.count, Weight: v.current.weight,
			MaxConcurrency:         v.current.serverless.integer("MaxConcurrency"),
			ProvisionedConcurrency: v.current.serverless.integer("ProvisionedConcurrency"),
		})
	}
	return view, true
}

// Tags returns a copy of an object's tags, or nil if it does not exist. The kind and the name are
// the two parts of the ARN's resource, such as "endpoint-config" and "blue". The kinds "alarm" and
// "scalable-target" take an alarm's name and a resource ID.
func (r *Region) Tags(kind, name string) map[string]string {
	defer r.enter()()
	if a, ok := r.alarms[name]; ok && kind == kindAlarm {
		return maps.Clone(a.tags)
	}
	if found := r.targetsOf([]string{name}, ""); len(found) > 0 && kind == kindTarget {
		return maps.Clone(found[0].tags)
	}
	return maps.Clone(r.tags[strings.ToLower(r.arn(kind, name))])
}

// ComponentView is what an inference component really serves.
type ComponentView struct {
	Status, Endpoint, Model, Image, ModelDataURL, FailureReason string
	Environment                                                 map[string]string
	// Copies are the running copies; an adapter's are those of its base.
	Copies int
	// Rollouts counts the updates with a specification, failed ones too.
	Rollouts int
}

// Components returns the names of the inference components, sorted.
func (r *Region) Components() []string {
	defer r.enter()()
	return r.components.names()
}

// Component returns what an inference component serves, and whether it exists.
func (r *Region) Component(name string) (ComponentView, bool) {
	defer r.enter()()
	c, ok := r.components.get(name)
	if !ok {
		return ComponentView{}, false
	}
	container := c.release.primary()
	return ComponentView{
		Status: c.status, FailureReason: c.reason, Endpoint: c.endpoint.name, Model: c.release.model,
		Image: c.release.first().image, ModelDataURL: c.release.first().artifact, Environment: container.strMap("Environment"),
		Copies: c.carrier().copies, Rollouts: c.rollouts,
	}, true
}

// Alarms returns the names of the alarms, sorted, those of target-tracking policies included.
func (r *Region) Alarms() []string {
	defer r.enter()()
	return slices.Sorted(maps.Keys(r.alarms))
}

// AlarmActions returns the ARNs that an alarm acts on when it goes off.
func (r *Region) AlarmActions(name string) []string {
	defer r.enter()()
	if a, ok := r.alarms[name]; ok {
		return a.body.strs("AlarmActions")
	}
	return nil
}

// ScalableTargets returns the resource IDs of the scalable targets, sorted.
func (r *Region) ScalableTargets() []string {
	defer r.enter()()
	resources := make([]string, 0, len(r.targets))
	for id := range r.targets {
		resources = append(resources, id.resource)
	}
	slices.Sort(resources)
	return resources
}

// TargetView is a scalable target.
type TargetView struct {
	ARN, Dimension string
	Min, Max       int
	Tags           map[string]string
	// Policies maps the names of its policies to their ARNs.
	Policies map[string]string
	// ScheduledActions are names, sorted.
	ScheduledActions []string
}

// ScalableTarget returns the target with a resource ID such as "endpoint/e/variant/v", and whether it exists.
func (r *Region) ScalableTarget(resourceID string) (TargetView, bool) {
	defer r.enter()()
	found := r.targetsOf([]string{resourceID}, "")
	if len(found) == 0 {
		return TargetView{}, false
	}
	t := found[0]
	view := TargetView{
		ARN: t.body.str("ScalableTargetARN"), Dimension: t.dimension,
		Min: t.body.integer("MinCapacity"), Max: t.body.integer("MaxCapacity"),
		Tags: maps.Clone(t.tags), Policies: map[string]string{}, ScheduledActions: slices.Sorted(maps.Keys(t.actions)),
	}
	for name, policy := range t.policies {
		view.Policies[name] = policy.str("PolicyARN")
	}
	return view, true
}
