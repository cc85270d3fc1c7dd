package endpoint

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sagemaker"
	"github.com/aws/aws-sdk-go-v2/service/sagemaker/types"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/apierr"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/catalog"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/custody"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/fleet"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/guardrail"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/object"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/scaling"
)

// Update implements fleet.Fleet.
func (e *Endpoint) Update(ctx context.Context, s fleet.State) (fleet.Update, error) {
	return e.update(ctx, s, nil, false)
}

// update makes some objects first. needsCopy says that the goal's own configuration will not do.
func (e *Endpoint) update(ctx context.Context, s fleet.State, orders []custody.Order, needsCopy bool) (fleet.Update, error) {
	u := fleet.Update{Config: s.Goal.Source, Orders: orders}
	if s.Live == nil {
		return u, nil
	}
	targets, err := e.targetsThatCount(ctx, s)
	if err != nil {
		return u, err
	}
	in, wanted := e.input(s), wantedCapacity(s, targets)
	e.starting = e.startingWith(s.Live, wanted)
	if err := s.Reviewed.CheckSizes(s.Live, e.starting, scaledBy(s, targets)); err != nil {
		return u, err
	}
	pinned, copies, err := e.Region.OrderPinned(ctx, s, testedModels(s), s.Digests)
	if err != nil {
		return u, err
	}
	withCounts := retain(&in, s, wanted)
	// SageMaker refuses an update to the name in use, whatever it holds now.
	if needsCopy || withCounts || len(pinned) > 0 || strings.EqualFold(s.Live.Config, s.Goal.Source) {
		if s.Content.Config == nil {
			return u, fmt.Errorf("deploying %s again takes a copy of it, and that needs sagemaker:DescribeEndpointConfig",
				catalog.ConfigRef(s.Goal.Source))
		}
		u.Config = custody.CopyName(s.Goal.Source, object.Hash(e.Name, s.Live.Config, s.Goal.Revision, s.Goal.Triggers, wanted, pinned))
		spec := s.Content.Config.WithModels(func(name string) string { return cmp.Or(pinned[name], name) }).Renamed(u.Config)
		if withCounts {
			spec = spec.EditVariants(wanted.ApplyTo)
		}
		u.Orders = slices.Concat(u.Orders, copies, []custody.Order{s.OrderCopy(spec, s.Goal.Source, s.Goal.Revision)})
	}
	in.EndpointConfigName, u.InTheWay = &u.Config, inTheWay(targets, s.Serving.Declared, wanted)
	u.Guarded, u.Alarms = guarded(s.Live, e.starting, in)
	u.Planned, _ = guarded(s.Live, asPlanned(s, e.starting), in)
	u.Send = func(stages guardrail.Stages, alarms []string) fleet.Change {
		staged := in
		if stages.Watched && len(alarms) > 0 { // a policy that is retained takes no more alarms
			staged.DeploymentConfig, staged.RetainDeploymentConfig = policyOf(s.Live, in), nil
		}
		staged.DeploymentConfig = stages.ForEndpoint(staged.DeploymentConfig, alarms)
		return e.change(s, staged)
	}
	if s.Fast {
		u.InBatches = e.inBatches(s, in)
	}
	return u, nil
}

// targetsThatCount reads the endpoint's scalable targets, unless the goal has the variants just as they run.
func (e *Endpoint) targetsThatCount(ctx context.Context, s fleet.State) (scaling.Targets, error) {
	live := s.Live.Capacities()
	isResized := len(resizeSteps(live, s.Goal.Declared)) > 0
	for variant := range live {
		if next, stays := s.Goal.Declared[variant]; isResized || !stays || next.InstanceType != s.Serving.Declared[variant].InstanceType {
			return e.Region.Scaling.TargetsOf(ctx, s.Live)
		}
	}
	return nil, nil
}

// testedModels returns the goal's models as the candidate ran them. One that exists may have other secrets than its arguments.
func testedModels(s fleet.State) (models []*catalog.Spec) {
	for _, model := range s.Content.Models {
		models = append(models, cmp.Or(s.Tested.Model(model.Ref().Name), model))
	}
	return models
}

// asPlanned takes the counts that follow the live ones back to those that the plan has seen.
func asPlanned(s fleet.State, starting catalog.Capacities) catalog.Capacities {
	planned, live := maps.Clone(starting), s.Live.Capacities()
	for name, c := range planned {
		if reviewed, known := reviewedCapacities(s)[name]; known && c.Count == live[name].Count {
			c.Count = reviewed.Count
			planned[name] = c
		}
	}
	return planned
}

func (e *Endpoint) input(s fleet.State) sagemaker.UpdateEndpointInput {
	in := e.Options
	in.EndpointName = &e.Name
	if in.DeploymentConfig != nil {
		in.RetainDeploymentConfig = nil // the policy that is written down wins
	}
	// The alarms that a rollout made for itself went with it, and SageMaker would look for them.
	if last := s.Live.Endpoint.LastDeploymentConfig; aws.ToBool(in.RetainDeploymentConfig) && last != nil &&
		guardrail.IsOurs(last.AutoRollbackConfiguration) {
		in.DeploymentConfig, in.RetainDeploymentConfig = guardrail.WithoutOurs(*last), nil
	}
	if s.Fast {
		in.DeploymentConfig, in.RetainDeploymentConfig = nil, nil
	}
	return in
}

func (e *Endpoint) change(s fleet.State, in sagemaker.UpdateEndpointInput) fleet.Change {
	return fleet.Change{Reached: isOn(*in.EndpointConfigName), Call: func(ctx context.Context) error {
		_, err := e.Region.AWS.SageMaker().UpdateEndpoint(ctx, &in)
		if apierr.Is(err, apierr.Invalid) {
			serving, _ := e.Region.Spec(ctx, catalog.ConfigRef(s.Live.Config), catalog.ThisRun) // it only adds to the message
			if refusal := catalog.RefusalOf(serving, s.Content.Config); refusal != nil {
				return fmt.Errorf("%w\n\n%s", err, refusal)
			}
		}
		return err
	}}
}

// inBatches returns the update with the batches of the endpoint's rolling policy, but with no pauses and no alarms; nil if it has none.
func (e *Endpoint) inBatches(s fleet.State, in sagemaker.UpdateEndpointInput) *fleet.Change {
	for _, policy := range []*types.DeploymentConfig{e.Options.DeploymentConfig, s.Live.Endpoint.LastDeploymentConfig} {
		if policy != nil && policy.RollingUpdatePolicy != nil {
			rolling := *policy.RollingUpdatePolicy
			rolling.WaitIntervalInSeconds = aws.Int32(0)
			in.DeploymentConfig = &types.DeploymentConfig{RollingUpdatePolicy: &rolling}
			return new(e.change(s, in))
		}
	}
	return nil
}

// inTheWay picks the targets of the variants that go, or get another instance type. SageMaker refuses both.
func inTheWay(targets scaling.Targets, before, after catalog.Capacities) scaling.Targets {
	picked := scaling.Targets{}
	for variant, target := range targets {
		was, known := before[variant]
		if will, stays := after[variant]; after != nil && (!stays || (known && was.InstanceType != will.InstanceType)) {
			picked[variant] = target
		}
	}
	return picked
}

// startingWith is what the new fleet starts with: the wanted capacities, unless the user has the live ones retained.
func (e *Endpoint) startingWith(live *catalog.Live, wanted catalog.Capacities) catalog.Capacities {
	if wanted == nil {
		return live.Capacities()
	}
	retains := func(property types.VariantPropertyType) bool {
		excluded := func(p types.VariantProperty) bool { return p.VariantPropertyType == property }
		return aws.ToBool(e.Options.RetainAllVariantProperties) && !slices.ContainsFunc(e.Options.ExcludeRetainedVariantProperties, excluded)
	}
	starting := maps.Clone(wanted)
	for name, c := range starting {
		now, running := live.Capacities()[name]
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

// policyOf returns the deployment config that an update is going to have, or nil.
func policyOf(live *catalog.Live, in sagemaker.UpdateEndpointInput) *types.DeploymentConfig {
	if aws.ToBool(in.RetainDeploymentConfig) {
		return live.Endpoint.LastDeploymentConfig
	}
	return in.DeploymentConfig
}

func guarded(live *catalog.Live, starting catalog.Capacities, in sagemaker.UpdateEndpointInput) (_ guardrail.Fleet, alarms []string) {
	guarded, policy := guardrail.OfEndpoint(live.Capacities(), starting, live.Shadows()), policyOf(live, in)
	guarded.OwnPolicy = policy != nil && (policy.BlueGreenUpdatePolicy != nil || policy.RollingUpdatePolicy != nil)
	return guarded, guardrail.Names(cmp.Or(policy, &types.DeploymentConfig{}).AutoRollbackConfiguration)
}

// Revert implements fleet.Fleet. It has no deployment policy: going back should be quick, and its alarms may be going off.
func (e *Endpoint) Revert(ctx context.Context, s fleet.State, way fleet.WayBack) (*fleet.Update, error) {
	pinned, copies, err := e.Region.OrderPinned(ctx, s, way.Models, s.Digests)
	u := &fleet.Update{Config: s.Fallback.Config}
	if len(way.Backups)+len(pinned) > 0 {
		config := way.Config.WithModels(func(name string) string { return cmp.Or(pinned[name], way.Backups[catalog.ModelRef(name)].Name, name) })
		u.Config = custody.CopyName(s.Fallback.Source, object.Hash("back", e.Name, s.Live.Config, config.FlatFields()))
		u.Orders = slices.Concat(copies, []custody.Order{s.OrderCopy(config.Renamed(u.Config), s.Fallback.Source, s.Fallback.Revision)})
	}
	if err != nil || u.Config == s.Serving.Config {
		return nil, err
	}
	in := sagemaker.UpdateEndpointInput{EndpointName: &e.Name, EndpointConfigName: &u.Config}
	sameVariants := slices.Equal(slices.Sorted(maps.Keys(s.Capacity)), slices.Sorted(maps.Keys(s.Live.Capacities())))
	if sameVariants && !s.Capacity.AnyServerless() {
		in.RetainAllVariantProperties = new(true)
	}
	s.Content = way.Content
	u.Send, u.InBatches = func(guardrail.Stages, []string) fleet.Change { return e.change(s, in) }, e.inBatches(s, in)
	return u, nil
}
