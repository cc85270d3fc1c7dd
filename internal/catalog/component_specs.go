package catalog

import (
	"cmp"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sagemaker/types"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/object"
)

// ComponentSpecs is a component's one specification, or its one per instance type.
type ComponentSpecs struct {
	Specification  *types.InferenceComponentSpecification
	Specifications []types.InferenceComponentSpecification
}

// Edit returns a copy with each specification edited.
func (c ComponentSpecs) Edit(change func(*types.InferenceComponentSpecification)) ComponentSpecs {
	if c.Specification != nil {
		c.Specification = new(*c.Specification)
		change(c.Specification)
	}
	c.Specifications = slices.Clone(c.Specifications)
	for i := range c.Specifications {
		change(&c.Specifications[i])
	}
	return c
}

// All returns the specifications in the order of their instance types.
func (c ComponentSpecs) All() []types.InferenceComponentSpecification {
	if c.Specification != nil {
		return []types.InferenceComponentSpecification{*c.Specification}
	}
	return slices.SortedFunc(slices.Values(c.Specifications), func(a, b types.InferenceComponentSpecification) int {
		return cmp.Compare(a.InstanceType, b.InstanceType)
	})
}

// IsAdapter reports whether they are those of a component that another one loads.
func (c ComponentSpecs) IsAdapter() bool {
	return slices.ContainsFunc(c.All(), func(s types.InferenceComponentSpecification) bool { return s.BaseInferenceComponentName != nil })
}

// Models returns the models that the specifications name.
func (c ComponentSpecs) Models() []Ref {
	var refs []Ref
	for _, spec := range c.All() {
		refs = appendNamed(refs, spec.ModelName)
	}
	return refs
}

// FlatFields ignores the order of specifications.
func (c ComponentSpecs) FlatFields() object.FlatFields {
	byType := map[string]types.InferenceComponentSpecification{}
	for _, spec := range c.Specifications {
		byType[string(spec.InstanceType)] = spec
	}
	return object.FlatFieldsOf([]any{c.Specification, byType})
}

// Specs turns what Describe summarises back into what Create takes.
func (c *Component) Specs() ComponentSpecs {
	convert := func(summary *types.InferenceComponentSpecificationSummary) *types.InferenceComponentSpecification {
		spec := object.Convert[types.InferenceComponentSpecification](summary)
		if summary.DataCacheConfig != nil {
			spec.DataCacheConfig = object.Convert[types.InferenceComponentDataCacheConfig](summary.DataCacheConfig)
		}
		if summary.Container != nil {
			spec.Container = object.Convert[types.InferenceComponentContainerSpecification](summary.Container)
			if image := summary.Container.DeployedImage; image != nil {
				spec.Container.Image = image.SpecifiedImage
			}
		}
		return spec
	}
	var specs ComponentSpecs
	for i := range c.Specifications {
		specs.Specifications = append(specs.Specifications, *convert(&c.Specifications[i]))
	}
	if c.Specification != nil && len(c.Specifications) == 0 {
		specs.Specification = convert(c.Specification)
	}
	return specs
}

// WithoutFills takes out of specifications from Describe what it adds to those
// that were written: a model's container, a base's compute needs, and the default for caching.
func (c ComponentSpecs) WithoutFills(written ComponentSpecs) ComponentSpecs {
	return c.Edit(func(spec *types.InferenceComponentSpecification) {
		was, _ := written.Counterpart(spec)
		adapter := spec.BaseInferenceComponentName != nil
		if adapter {
			spec.ComputeResourceRequirements = nil
		}
		switch {
		case spec.ModelName != nil && was.Container == nil:
			spec.Container = nil
		case spec.Container != nil && (spec.ModelName != nil || adapter) && (was.Container == nil || was.Container.Image == nil):
			spec.Container = new(*spec.Container)
			spec.Container.Image = nil
		}
		importing := len(written.All()) == 0
		if was.DataCacheConfig == nil && (!importing || caches(spec)) {
			spec.DataCacheConfig = nil
		}
	})
}

func caches(spec *types.InferenceComponentSpecification) bool {
	return spec.DataCacheConfig == nil || aws.ToBool(spec.DataCacheConfig.EnableCaching)
}

// Pruned leaves out of specifications from Describe every member that was not written,
// since one that AWS has begun to report cannot be told from one that was added by hand.
func (c ComponentSpecs) Pruned(written ComponentSpecs) ComponentSpecs {
	return c.Edit(func(spec *types.InferenceComponentSpecification) {
		if was, ok := written.Counterpart(spec); ok {
			*spec = object.Prune(*spec, was)
		}
	})
}

// Counterpart returns the specification that is for the same instance type as another.
func (c ComponentSpecs) Counterpart(spec *types.InferenceComponentSpecification) (types.InferenceComponentSpecification, bool) {
	for _, own := range c.All() {
		if c.Specification != nil || own.InstanceType == spec.InstanceType {
			return own, true
		}
	}
	return types.InferenceComponentSpecification{}, false
}

// StillHold reports whether specifications from Describe hold something that was written before, and is no longer wanted.
func (c ComponentSpecs) StillHold(before, wanted ComponentSpecs) bool {
	before = before.Edit(func(spec *types.InferenceComponentSpecification) {
		if caches(spec) {
			spec.DataCacheConfig = nil // the default comes back by itself
		}
	})
	live, kept := c.FlatFields(), wanted.FlatFields()
	for path, value := range before.FlatFields() {
		if _, stays := kept[path]; !stays && live[path] == value {
			return true
		}
	}
	return false
}
