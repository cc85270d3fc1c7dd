package simulator

import (
	"maps"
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
			Image: v.primary().str("Image"), ModelDataURL: artifactOf(v.primary()), Environment: v.primary().strMap("Environment"),
			Count: v.current.count, Weight: v.current.weight,
			MaxConcurrency:         v.current.serverless.integer("MaxConcurrency"),
			ProvisionedConcurrency: v.current.serverless.integer("ProvisionedConcurrency"),
		})
	}
	return view, true
}

// Tags returns a copy of an object's tags, or nil if it does not exist. The kind and the name are
// the two parts of the ARN's resource, such as "endpoint-config" and "blue".
func (r *Region) Tags(kind, name string) map[string]string {
	defer r.enter()()
	return maps.Clone(r.tags[strings.ToLower(r.arn(kind, name))])
}
