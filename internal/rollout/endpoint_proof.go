package rollout

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sagemaker"
	"github.com/aws/aws-sdk-go-v2/service/sagemaker/types"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/catalog"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/guardrail"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/object"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/smoke"
)

func alarmsOf(policy *types.DeploymentConfig) []string {
	return guardrail.Names(cmp.Or(policy, &types.DeploymentConfig{}).AutoRollbackConfiguration)
}

// startingWith is what the new fleet starts with: the wanted capacities, unless the user has the live ones retained.
func (e *endpoint) startingWith() catalog.Capacities {
	live := e.Live.Capacities()
	if e.wanted == nil {
		return live
	}
	if !aws.ToBool(e.Update.RetainAllVariantProperties) {
		return e.wanted
	}
	retains := func(property types.VariantPropertyType) bool {
		return !slices.ContainsFunc(e.Update.ExcludeRetainedVariantProperties, func(p types.VariantProperty) bool {
			return p.VariantPropertyType == property
		})
	}
	starting := maps.Clone(e.wanted)
	for name, c := range starting {
		now, running := live[name]
		if running && retains(types.VariantPropertyTypeDesiredInstanceCount) {
			c.Count = now.Count
		}
		if running && retains(types.VariantPropertyTypeDesiredWeight) {
			c.Weight = now.Weight
		}
		starting[name] = c
	}
	return starting
}

func (e *endpoint) guarded() (guardrail.Fleet, guardrail.Series, []string) {
	var shadows []string
	for _, v := range e.Live.Endpoint.ShadowProductionVariants {
		shadows = append(shadows, aws.ToString(v.VariantName))
	}
	fleet, own := guardrail.OfEndpoint(e.Live.Capacities(), e.startingWith(), shadows), e.input.DeploymentConfig
	fleet.OwnPolicy = own != nil && (own.BlueGreenUpdatePolicy != nil || own.RollingUpdatePolicy != nil)
	return fleet, guardrail.Series{Endpoint: e.Live.Ref.Name, Config: e.Record.Target.Config}, alarmsOf(own)
}

func (e *endpoint) planCandidate(ctx context.Context) (*candidate, error) {
	target, err := e.content(ctx, e.Record.Target.Config, catalog.Recent)
	if err != nil {
		return nil, err
	}
	if target.Config == nil {
		return nil, fmt.Errorf("a candidate is made from %s, which cannot be read", e.named(e.Record.Target.Config))
	}
	isDue := takingTraffic(e.startingWith())
	variants, err := e.untriedVariants(ctx, target, isDue)
	if err != nil || len(variants) == 0 {
		return nil, err
	}
	name := e.candidateRef().Name
	create := func(ctx context.Context, tags object.Tags) error {
		in := &sagemaker.CreateEndpointInput{EndpointName: &name, EndpointConfigName: &name, Tags: tags.SDK()}
		_, err := e.Catalog.AWS.SageMaker().CreateEndpoint(ctx, in)
		return err
	}
	return &candidate{create: create, config: target.Config.AsCandidate(variants...).Renamed(name), isDue: isDue,
		to: smoke.Target{Endpoint: name}}, nil
}

// untriedVariants are those that customers or a test are going to reach, and that do not answer customers as they are already.
func (e *endpoint) untriedVariants(ctx context.Context, target catalog.Content, isDue due) (untried []string, err error) {
	r := e.Record
	var tried *wayBack
	if r.Serving.Verified && r.Serving.Triggers == r.Target.Triggers {
		tried, err = e.findWayBack(ctx) // which leads to what serves, as it was before any rebuild
	}
	hasTraffic := takingTraffic(e.Live.Capacities())
	for _, v := range target.Config.Config.ProductionVariants {
		name := aws.ToString(v.VariantName)
		named := slices.ContainsFunc(e.SmokeTests, func(test smoke.Test) bool { return aws.ToString(test.Request.TargetVariant) == name })
		isTried := tried != nil && hasTraffic(name, named) && runsTheSame(tried.Content, target, name, e.parent() != "")
		if v.ModelName != nil && isDue(name, named) && !isTried {
			untried = append(untried, name)
		}
	}
	return untried, err
}

// Untried reports whether a deployment that leaves other children has any variant to try on a candidate.
func (c Children) Untried(last Children) bool {
	isDue, hadTraffic := takingTraffic(c.Config.Capacities()), takingTraffic(last.Config.Capacities())
	return slices.ContainsFunc(c.Config.Config.ProductionVariants, func(v types.ProductionVariant) bool {
		name := aws.ToString(v.VariantName)
		return v.ModelName != nil && isDue(name, false) && (!hadTraffic(name, false) || !runsTheSame(last.Content, c.Content, name, true))
	})
}

func runsTheSame(old, next catalog.Content, variant string, areChildren bool) bool {
	// A deployment's triggers show only in the names of its models.
	if old.Config == nil || (areChildren && old.ModelNames()[variant] != next.ModelNames()[variant]) {
		return false
	}
	old.Config, next.Config = old.Config.AsCandidate(variant), next.Config.AsCandidate(variant)
	return old.Essence() != "" && old.Essence() == next.Essence()
}
