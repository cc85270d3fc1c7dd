package component

import (
	"context"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sagemaker"
	"github.com/aws/aws-sdk-go-v2/service/sagemaker/types"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/catalog"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/custody"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/fleet"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/object"
)

// Candidate implements fleet.Fleet. It puts one copy beside the component, with the adapters that the component has.
// An adapter's is loaded into the same base or, while that is scaled to zero, into a copy of it.
func (c *Component) Candidate(ctx context.Context, s fleet.State, name string, _ catalog.Content) (*fleet.Candidate, error) {
	specs := c.swapModels(c.specs(), s.Target.Source, s.Target.Config).Pinned(s.Digests)
	switch {
	case !specs.IsAdapter():
		adapters, err := c.adaptersFor(ctx, s.Live, name)
		return &fleet.Candidate{Create: c.beside(s.Live, name, specs), Adapters: adapters}, err
	case !s.Live.IsAtZero():
		return &fleet.Candidate{Create: c.beside(s.Live, name, specs)}, nil
	}
	base, err := c.Region.Describe(ctx, catalog.ComponentRef(s.Live.Component.Base()))
	if err == nil { // the copy's adapter has to be found again
		_, err = c.Region.AdaptersOf(ctx, aws.ToString(base.Component.EndpointName), name, catalog.Fresh)
	}
	if err != nil {
		return nil, err
	}
	host := c.beside(base, name, base.Component.Specs().Pinned(base.Digests()))
	return &fleet.Candidate{Create: host, OnlyHosts: true, Adapters: []fleet.Adapter{c.adapterOn(name, s.Live, specs)}}, nil
}

// adaptersFor returns a candidate of each of a base's adapters, whoever manages it.
func (c *Component) adaptersFor(ctx context.Context, base *catalog.Live, candidate string) (adapters []fleet.Adapter, _ error) {
	refs, err := c.Region.AdaptersOf(ctx, aws.ToString(base.Component.EndpointName), base.Ref.Name, catalog.Fresh)
	if c.Region.AWS.WarnIfDenied(ctx, err, "a base's adapters are not tried on its candidate") {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	for _, ref := range slices.DeleteFunc(refs, custody.IsCandidate) {
		live, err := c.Region.Find(ctx, ref, time.Time{})
		if err != nil {
			return nil, err
		}
		if live != nil && live.Status == catalog.InService {
			adapters = append(adapters, c.adapterOn(candidate, live, live.Component.Specs()))
		}
	}
	return adapters, nil
}

func (c *Component) adapterOn(base string, of *catalog.Live, specs catalog.ComponentSpecs) fleet.Adapter {
	specs = specs.Edit(func(spec *types.InferenceComponentSpecification) {
		spec.BaseInferenceComponentName, spec.ComputeResourceRequirements = &base, nil // Describe may show those of the base
	})
	ref := custody.CandidateOf(of.Ref, object.Hash(base, of.Ref.Name)[:8])
	return fleet.Adapter{Ref: ref, Of: of, Create: c.beside(of, ref.Name, specs)}
}

// beside returns the create of one copy, where another component runs.
func (c *Component) beside(other *catalog.Live, name string, specs catalog.ComponentSpecs) func(context.Context, object.Tags) error {
	in := *object.Convert[sagemaker.CreateInferenceComponentInput](&specs)
	in.InferenceComponentName, in.EndpointName = &name, other.Component.EndpointName
	if !specs.IsAdapter() {
		in.VariantName, in.RuntimeConfig = other.Component.VariantName, &types.InferenceComponentRuntimeConfig{CopyCount: aws.Int32(1)}
	}
	return func(ctx context.Context, tags object.Tags) error { return c.create(ctx, in, tags) }
}
