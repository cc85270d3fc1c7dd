package tf

import (
	"strings"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/shape"
)

// spelling says how state stores an argument that is not set. Under hashicorp/aws's type names it is "", 0 or false, as
// existing modules expect. Resources always see it as null.
type spelling struct {
	fields shape.Fields
	zeroed func(path string) bool // nil under the provider's own names
}

func (r *Resource) spelledBy(typeName string) spelling {
	if !strings.HasPrefix(typeName, aliasPrefix) {
		return spelling{}
	}
	return spelling{fields: r.allFields(), zeroed: r.Zeroed}
}

// config removes the zeros that were copied from state into a configuration, by hand or by -generate-config-out.
func (s spelling) config(v shape.Value) shape.Value {
	if s.zeroed == nil {
		return v
	}
	return s.fields.WithoutZeros(v)
}

// state adds the zeros to a state that is to be saved.
func (s spelling) state(v shape.Value) shape.Value {
	if s.zeroed == nil {
		return v
	}
	return s.fields.WithZeros(v, s.zeroed)
}

// plan adds the zeros to the attributes that change.
func (s spelling) plan(planned, prior shape.Value) shape.Value {
	for _, f := range s.fields {
		if s.zeroed != nil && (prior.IsNull() || !planned.Get(f.Name()).Raw().RawEquals(prior.Get(f.Name()).Raw())) {
			planned = shape.Fields{f}.WithZeros(planned, s.zeroed)
		}
	}
	return planned
}

// unplan removes the zeros from a plan that is to be applied.
func (s spelling) unplan(planned, config shape.Value) shape.Value {
	if s.zeroed == nil {
		return planned
	}
	return s.fields.Exact(planned, config)
}
