package catalog

import (
	"fmt"
	"slices"
	"strings"
	"time"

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

// Folded ignores case, as SageMaker does for endpoints and may do for the rest.
func (r Ref) Folded() Ref { return Ref{r.Kind, strings.ToLower(r.Name)} }

// ID tells a model or configuration from a later one of the same name.
type ID struct {
	Ref
	// Created is in Unix milliseconds, and 0 if it is not known.
	Created int64 `json:"created,omitempty"`
}

// IDOf returns the ID of an object that was created at a time, which may be zero.
func IDOf(ref Ref, created time.Time) ID {
	if created.IsZero() {
		return ID{Ref: ref}
	}
	return ID{ref, created.UnixMilli()}
}

// IDs returns those of objects whose creation times are not known.
func IDs(refs ...Ref) (ids []ID) {
	for _, ref := range Union(refs) {
		ids = append(ids, ID{Ref: ref})
	}
	return ids
}

// Refs returns the names of the objects, each once.
func Refs(ids []ID) (refs []Ref) {
	for _, id := range ids {
		refs = Union(refs, []Ref{id.Ref})
	}
	return refs
}

// named is a Ref or an ID.
type named interface {
	comparable
	Folded() Ref
}

// Union returns each object that the lists name, once.
func Union[T named](lists ...[]T) []T {
	var all []T
	for _, one := range slices.Concat(lists...) {
		if one.Folded().Name != "" && !slices.Contains(all, one) {
			all = append(all, one)
		}
	}
	return all
}

// Without returns the objects that others lacks.
func Without[T comparable](all, others []T) []T {
	return slices.DeleteFunc(slices.Clone(all), func(one T) bool { return slices.Contains(others, one) })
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
