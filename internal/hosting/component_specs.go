package hosting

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

// edit returns a copy with each specification edited.
func (c ComponentSpecs) edit(change func(*types.InferenceComponentSpecification)) ComponentSpecs {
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

// all returns the specifications in the order of their instance types.
func (c ComponentSpecs) all() []types.InferenceComponentSpecification {
	if c.Specification != nil {
		return []types.InferenceComponentSpecification{*c.Specification}
	}
	return slices.SortedFunc(slices.Values(c.Specifications), func(a, b types.InferenceComponentSpecification) int {
		return cmp.Compare(a.InstanceType, b.InstanceType)
	})
}

// Models returns the models that the specifications name.
func (c ComponentSpecs) Models() []Ref {
	var refs []Ref
	for _, spec := range c.all() {
		refs = appendNamed(refs, spec.ModelName)
	}
	return refs
}

// leaves ignores the order of specifications.
func (c ComponentSpecs) leaves() object.Leaves {
	byType := map[string]types.InferenceComponentSpecification{}
	for _, spec := range c.Specifications {
		byType[string(spec.InstanceType)] = spec
	}
	return object.LeavesOf([]any{c.Specification, byType})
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
	return c.edit(func(spec *types.InferenceComponentSpecification) {
		var was types.InferenceComponentSpecification
		for _, w := range written.all() {
			if written.Specification != nil || w.InstanceType == spec.InstanceType {
				was = w
			}
		}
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
		importing := len(written.all()) == 0
		if was.DataCacheConfig == nil && (!importing || caches(spec)) {
			spec.DataCacheConfig = nil
		}
	})
}

func caches(spec *types.InferenceComponentSpecification) bool {
	return spec.DataCacheConfig == nil || aws.ToBool(spec.DataCacheConfig.EnableCaching)
}

// amountTo reports whether specifications from Describe are the wanted ones, with
// nothing else but fills, and nothing that was written before and has been removed.
func (c ComponentSpecs) amountTo(wanted, before ComponentSpecs) bool {
	live, kept := c.leaves(), wanted.leaves()
	for path, value := range before.edit(func(spec *types.InferenceComponentSpecification) {
		if caches(spec) {
			spec.DataCacheConfig = nil // the default comes back by itself
		}
	}).leaves() {
		if _, stays := kept[path]; !stays && live[path] == value {
			return false
		}
	}
	return live.Covers(kept) && kept.Covers(c.WithoutFills(wanted).leaves())
}
