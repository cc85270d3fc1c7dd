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

// Candidate implements fleet.Fleet.
func (e *Endpoint) Candidate(ctx context.Context, s fleet.State, name string, tried catalog.Content) (*fleet.Candidate, error) {
	return e.candidate(ctx, s, name, tried, false)
}

// candidate runs the variants that customers or a test are going to reach, and that do not answer customers as they are already.
func (e *Endpoint) candidate(
	ctx context.Context, s fleet.State, name string, tried catalog.Content, byName bool,
) (*fleet.Candidate, error) {
	ref := catalog.ConfigRef(s.Target.Config)
	target, err := e.Region.ContentIfAllowed(ctx, []catalog.Ref{ref}, catalog.Recent)
	if err != nil {
		return nil, err
	}
	if target.Config == nil {
		return nil, fmt.Errorf("a candidate is made from %s, which cannot be read", ref)
	}
	isDue, hasTraffic := proof.TakingTraffic(e.starting), proof.TakingTraffic(s.Live.Capacities())
	var untried []string
	for _, v := range target.Config.Config.ProductionVariants {
		variant := aws.ToString(v.VariantName)
		named := slices.Contains(s.TestedVariants, variant)
		if v.ModelName != nil && isDue(variant, named) && (!hasTraffic(variant, named) || !runsTheSame(tried, target, variant, byName)) {
			untried = append(untried, variant)
		}
	}
	if len(untried) == 0 {
		return nil, nil
	}
	create := func(ctx context.Context, tags object.Tags) error {
		return e.create(ctx, &sagemaker.CreateEndpointInput{EndpointName: &name, EndpointConfigName: &name}, tags)
	}
	return &fleet.Candidate{Create: create, Config: target.Config.AsCandidate(untried...).Renamed(name), Due: isDue}, nil
}

// Untried reports whether a deployment that moves from other children has any variant to try on a candidate.
func (c Children) Untried(last Children) bool {
	isDue, hadTraffic := proof.TakingTraffic(c.Config.Capacities()), proof.TakingTraffic(last.Config.Capacities())
	return slices.ContainsFunc(c.Config.Config.ProductionVariants, func(v types.ProductionVariant) bool {
		name := aws.ToString(v.VariantName)
		return v.ModelName != nil && isDue(name, false) && (!hadTraffic(name, false) || !runsTheSame(last.Content, c.Content, name, true))
	})
}

// runsTheSame goes byName for a deployment, whose triggers show only in the names of its models.
func runsTheSame(old, next catalog.Content, variant string, byName bool) bool {
	if old.Config == nil || (byName && old.ModelNames()[variant] != next.ModelNames()[variant]) {
		return false
	}
	old.Config, next.Config = old.Config.AsCandidate(variant), next.Config.AsCandidate(variant)
	return old.Essence() != "" && old.Essence() == next.Essence()
}
