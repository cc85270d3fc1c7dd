package endpoint

import (
	"context"
	"fmt"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sagemaker"
	"github.com/aws/aws-sdk-go-v2/service/sagemaker/types"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/catalog"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/fleet"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/object"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/proof"
)

// Candidate implements fleet.Fleet. It runs the variants that customers or a test are going to reach, and the shadows.
// It leaves out those that can go on with the very bytes that answer customers now.
func (e *Endpoint) Candidate(ctx context.Context, s fleet.State, name string, served catalog.Content) (*fleet.Candidate, error) {
	ref := catalog.ConfigRef(s.Target.Config)
	target, err := e.Region.ContentIfAllowed(ctx, []catalog.Ref{ref}, catalog.Recent)
	if err != nil {
		return nil, err
	}
	if target.Config == nil {
		return nil, fmt.Errorf("the candidate that tests the new model is made from %s, which cannot be read. Check that it exists, and "+
			"allow sagemaker:DescribeEndpointConfig on it", ref)
	}
	takesTraffic, shadows := proof.TakingTraffic(e.starting), target.Config.Shadows()
	isDue := func(variant string, named bool) bool {
		return takesTraffic(variant, named) || slices.Contains(shadows, variant)
	}
	var due, kept []string
	for _, v := range target.Config.Variants() {
		variant := aws.ToString(v.VariantName)
		if v.ModelName == nil || !isDue(variant, slices.Contains(s.TestedVariants, variant)) {
			continue
		}
		if staysTheSame(s, served, target, variant) {
			kept = append(kept, variant)
		} else {
			due = append(due, variant)
		}
	}
	due, images := withSharers(target, due, kept)
	candidate := &fleet.Candidate{Due: isDue, Kept: s.Serving.Digests.Only(images)}
	if len(due) > 0 {
		candidate.Config = target.Config.AsCandidate(s.Concurrency, due...).Renamed(name)
		candidate.OnlyTakesQuota = !slices.ContainsFunc(target.Config.Variants(), func(v types.ProductionVariant) bool {
			return v.CapacityReservationConfig != nil || len(v.InstancePools) > 0 // a pool with no quota left may be passed over
		})
		candidate.Create = func(ctx context.Context, tags object.Tags) error {
			return e.create(ctx, &sagemaker.CreateEndpointInput{EndpointName: &name, EndpointConfigName: &name}, tags)
		}
	}
	return candidate, nil
}

// staysTheSame reports whether a variant that has passed its tests keeps its models, its instances, its artifacts and its secrets.
func staysTheSame(s fleet.State, served, target catalog.Content, variant string) bool {
	wasTested := proof.TakingTraffic(s.Live.Capacities())(variant, slices.Contains(s.TestedVariants, variant))
	if served.Config == nil || !wasTested || slices.Contains(s.Live.Shadows(), variant) {
		return false
	}
	old, next := served.Variant(variant), target.Variant(variant)
	if len(catalog.Without(next.Config.Models(), catalog.Refs(s.Serving.Objects))) > 0 { // a new model asks for its tags afresh
		return false
	}
	essence := next.Pinned(s.Serving.Digests).Essence()
	return s.Serving.Knows(next, s.Target.Artifacts) && essence == old.Pinned(s.Serving.Digests).Essence() && next.Secrets() == old.Secrets()
}

// withSharers adds to the variants that are due those that share a tag with one, since a tag has one digest in a whole fleet.
// It also returns the images of the rest.
func withSharers(target catalog.Content, due, kept []string) (_, keptImages []string) {
	var pulled []string
	for _, variant := range due {
		pulled = append(pulled, slices.DeleteFunc(target.Variant(variant).Images(), catalog.IsByDigest)...)
	}
	for i, variant := range kept {
		images := target.Variant(variant).Images()
		if slices.ContainsFunc(images, func(image string) bool { return slices.Contains(pulled, image) }) {
			return withSharers(target, append(due, variant), slices.Delete(kept, i, i+1))
		}
		keptImages = append(keptImages, images...)
	}
	return due, keptImages
}
