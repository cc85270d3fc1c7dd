package catalog

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/apierr"
)

// Ref names a hosting object in a region.
type Ref struct {
	Kind apierr.Subject `json:"kind"`
	Name string         `json:"name"`
}

// ModelRef names a model.
func ModelRef(name string) Ref { return Ref{apierr.Model, name} }

// ConfigRef names an endpoint configuration.
func ConfigRef(name string) Ref { return Ref{apierr.EndpointConfig, name} }

// EndpointRef names an endpoint.
func EndpointRef(name string) Ref { return Ref{apierr.Endpoint, name} }

// ComponentRef names an inference component.
func ComponentRef(name string) Ref { return Ref{apierr.Component, name} }

func (r Ref) String() string { return fmt.Sprintf("%s %q", r.Kind, r.Name) }

// folded ignores case, as SageMaker does for endpoints and may do for the rest.
func (r Ref) folded() Ref { return Ref{r.Kind, strings.ToLower(r.Name)} }

// Union returns each object that the lists name, once.
func Union(lists ...[]Ref) []Ref {
	var all []Ref
	for _, ref := range slices.Concat(lists...) {
		if ref.Name != "" && !slices.Contains(all, ref) {
			all = append(all, ref)
		}
	}
	return all
}

// Without returns the objects that others lacks.
func Without(refs, others []Ref) []Ref {
	return slices.DeleteFunc(slices.Clone(refs), func(ref Ref) bool { return slices.Contains(others, ref) })
}

// List words objects for a message.
func List(refs []Ref) string {
	names := make([]string, len(refs))
	for i, r := range refs {
		names[i] = r.String()
	}
	return strings.Join(names, ", ")
}

// Names joins the names of objects with spaces.
func Names(refs []Ref) string {
	names := make([]string, len(refs))
	for i, r := range refs {
		names[i] = r.Name
	}
	return strings.Join(names, " ")
}
