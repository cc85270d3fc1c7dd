package hosting

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sagemaker"
	"github.com/aws/aws-sdk-go-v2/service/sagemaker/types"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/apierr"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/wait"
)

// Capacity is the size of one variant, declared or live.
type Capacity struct {
	Count          int32   `json:"count,omitempty"`
	Weight         float32 `json:"weight,omitempty"`
	MaxConcurrency int32   `json:"max_concurrency,omitempty"` // serverless only
	Provisioned    int32   `json:"provisioned,omitempty"`
	// These are known only where it is declared.
	InstanceType string `json:"instance_type,omitempty"`
	Managed      bool   `json:"managed,omitempty"` // SageMaker itself scales the instances
	NoModel      bool   `json:"no_model,omitempty"`
}

// Capacities holds the Capacity of each variant, by name.
type Capacities map[string]Capacity

func declaredBy(config *Spec) Capacities {
	if config == nil {
		return nil
	}
	all := Capacities{}
	for _, v := range config.variants() {
		c := Capacity{
			Count: aws.ToInt32(v.InitialInstanceCount), Weight: aws.ToFloat32(cmp.Or(v.InitialVariantWeight, aws.Float32(1))),
			InstanceType: string(v.InstanceType), NoModel: v.ModelName == nil,
			Managed: v.ManagedInstanceScaling != nil && v.ManagedInstanceScaling.Status == types.ManagedInstanceScalingStatusEnabled,
		}
		all[aws.ToString(v.VariantName)] = c.with(v.ServerlessConfig)
	}
	return all
}

func (c Capacity) with(serverless *types.ProductionVariantServerlessConfig) Capacity {
	if serverless != nil {
		c.MaxConcurrency, c.Provisioned = aws.ToInt32(serverless.MaxConcurrency), aws.ToInt32(serverless.ProvisionedConcurrency)
	}
	return c
}

// Capacities returns what each variant is meant to run now.
func (e *Endpoint) Capacities() Capacities {
	all := Capacities{}
	for _, v := range slices.Concat(e.ProductionVariants, e.ShadowProductionVariants) {
		c := Capacity{
			Count:  aws.ToInt32(cmp.Or(v.DesiredInstanceCount, v.CurrentInstanceCount)),
			Weight: aws.ToFloat32(cmp.Or(v.DesiredWeight, v.CurrentWeight)),
		}
		all[aws.ToString(v.VariantName)] = c.with(cmp.Or(v.DesiredServerlessConfig, v.CurrentServerlessConfig))
	}
	return all
}

func (cs Capacities) anyServerless() bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(cs)), func(c Capacity) bool { return c.MaxConcurrency > 0 })
}

// applyTo writes a variant's counts into its declaration.
func (cs Capacities) applyTo(v *types.ProductionVariant) {
	switch c := cs[aws.ToString(v.VariantName)]; {
	case v.ServerlessConfig == nil:
		v.InitialInstanceCount = new(max(c.Count, 1))
	case c.Provisioned > 0:
		v.ServerlessConfig.ProvisionedConcurrency = new(min(c.Provisioned, c.MaxConcurrency))
	}
}

// wantedCapacity is what the goal declares, except that a count which something
// else scales stays as it is unless the user has edited it.
func (r *rollout) wantedCapacity(before Capacities, targets []scalableTarget) Capacities {
	wanted, live := maps.Clone(r.goal.Declared), r.endpoint.Capacities()
	for name, c := range wanted {
		now, running := live[name]
		was, known := before[name]
		if !running || (!c.Managed && !isScaled(targets, name)) {
			continue
		}
		if c.MaxConcurrency == 0 && now.MaxConcurrency == 0 && (!known || was.Count == c.Count) {
			c.Count = now.Count
		}
		if c.Provisioned > 0 && now.Provisioned > 0 && (!known || was.Provisioned == c.Provisioned) {
			c.Provisioned = min(now.Provisioned, c.MaxConcurrency)
		}
		wanted[name] = c
	}
	return wanted
}

// retain makes an update start with the wanted counts. SageMaker's flags keep
// the counts of all variants or of none; where that will not do, it reports that
// a copy of the configuration must hold them.
func (r *rollout) retain(in *sagemaker.UpdateEndpointInput, wanted Capacities) (needsCopy bool) {
	if in.RetainAllVariantProperties != nil || maps.Equal(wanted, r.goal.Declared) {
		return false
	}
	for name, now := range r.endpoint.Capacities() {
		if c, stays := wanted[name]; !stays || c.Count != now.Count || wanted.anyServerless() {
			return true
		}
	}
	in.RetainAllVariantProperties = new(true)
	in.ExcludeRetainedVariantProperties = []types.VariantProperty{{VariantPropertyType: types.VariantPropertyTypeDesiredWeight}}
	return false
}

// Managed returns the live capacities of an endpoint as a deployment should
// record them: a count that an autoscaler owns stays as it was declared.
func (s *Service) Managed(ctx context.Context, e *Endpoint, generation Content) (Capacities, error) {
	live, declared := e.Capacities(), declaredBy(generation.Config)
	var targets []scalableTarget
	asked := false
	for name, now := range live {
		was := declared[name]
		if was.NoModel {
			now.Weight = was.Weight
		}
		if now.Count != was.Count || now.Provisioned != was.Provisioned {
			if !asked && !was.Managed {
				var err error
				if targets, err = s.variantTargets(ctx, e); err != nil {
					return nil, err
				}
				asked = true
			}
			if was.Managed || isScaled(targets, name) {
				now.Count, now.Provisioned = was.Count, was.Provisioned
			}
		}
		live[name] = now
	}
	return live, nil
}

// isResizing reports whether a weight, or a count that no autoscaler owns, is on its way to another value.
func (s *Service) isResizing(ctx context.Context, e *Endpoint, declared Capacities) (bool, error) {
	if e.EndpointStatus != types.EndpointStatusUpdating && e.EndpointStatus != types.EndpointStatusRollingBack {
		return false, nil
	}
	targets, err := s.variantTargets(ctx, e)
	desired := e.Capacities()
	return slices.ContainsFunc(slices.Concat(e.ProductionVariants, e.ShadowProductionVariants), func(v types.ProductionVariantSummary) bool {
		name := aws.ToString(v.VariantName)
		now := Capacity{Count: aws.ToInt32(v.CurrentInstanceCount), Weight: aws.ToFloat32(v.CurrentWeight)}.with(v.CurrentServerlessConfig)
		if declared[name].Managed || isScaled(targets, name) {
			now.Count, now.Provisioned = desired[name].Count, desired[name].Provisioned
		}
		return now != desired[name]
	}), err
}

// resizeToGoal changes counts and weights in place, given what was declared before.
func (r *rollout) resizeToGoal(ctx context.Context, before Capacities) error {
	if len(resizeSteps(r.endpoint.Capacities(), r.goal.Declared)) == 0 {
		return nil
	}
	targets, err := r.scalableTargets(ctx)
	if err != nil {
		return err
	}
	return r.resize(ctx, r.wantedCapacity(before, targets))
}

// resizeSteps splits a change into calls, each of which takes the capacity of
// one variant or the weights of several. Capacity grows before traffic arrives,
// and shrinks after it has left.
func resizeSteps(live, wanted Capacities) [][]types.DesiredWeightAndCapacity {
	var grow, shrink [][]types.DesiredWeightAndCapacity
	var weights []types.DesiredWeightAndCapacity
	for _, name := range slices.Sorted(maps.Keys(wanted)) {
		c := wanted[name]
		now, running := live[name]
		if !running {
			continue
		}
		if c.Weight != now.Weight && !c.NoModel {
			weights = append(weights, types.DesiredWeightAndCapacity{VariantName: &name, DesiredWeight: &c.Weight})
		}
		step := types.DesiredWeightAndCapacity{VariantName: &name}
		switch {
		case c.MaxConcurrency == 0 && c.Count != now.Count:
			step.DesiredInstanceCount = &c.Count
		case c.MaxConcurrency != now.MaxConcurrency || (c.Provisioned > 0 && c.Provisioned != now.Provisioned):
			step.ServerlessUpdateConfig = &types.ProductionVariantServerlessUpdateConfig{MaxConcurrency: &c.MaxConcurrency}
			if c.Provisioned > 0 {
				step.ServerlessUpdateConfig.ProvisionedConcurrency = &c.Provisioned
			}
		default:
			continue
		}
		if c.Count < now.Count {
			shrink = append(shrink, []types.DesiredWeightAndCapacity{step})
		} else {
			grow = append(grow, []types.DesiredWeightAndCapacity{step})
		}
	}
	if len(weights) > 0 {
		grow = append(grow, weights)
	}
	return append(grow, shrink...)
}

func (r *rollout) resize(ctx context.Context, wanted Capacities) error {
	for _, step := range resizeSteps(r.endpoint.Capacities(), wanted) {
		err := wait.Retry(ctx, 0, wait.On(apierr.Busy), func() error {
			e, _, err := r.Settle(ctx, r.Name)
			if err != nil {
				return err
			}
			if r.endpoint = e; e.shows(step) {
				return nil // an attempt whose reply was lost has done it
			}
			_, err = r.aws.SageMaker().UpdateEndpointWeightsAndCapacities(ctx, &sagemaker.UpdateEndpointWeightsAndCapacitiesInput{
				EndpointName: &r.Name, DesiredWeightsAndCapacities: step,
			})
			return err
		})
		if err != nil {
			return err
		}
		e, err := r.awaitChange(ctx, r.endpoint, func(e *Endpoint) bool { return e.shows(step) })
		if e != nil {
			r.endpoint = e
		}
		if errors.Is(err, errRolledBack) {
			return apierr.Problemf("Capacity change was rolled back", "%s still serves with its earlier count or weight for variant %q.\n\nReason: %s",
				r.ref, aws.ToString(step[0].VariantName), cmp.Or(clean(e.reason()), "SageMaker gave none."))
		} else if err != nil {
			return err
		}
	}
	return nil
}

// shows reports whether the variants run what a step asked for.
func (e *Endpoint) shows(step []types.DesiredWeightAndCapacity) bool {
	differs := func(want, got *int32) bool { return want != nil && *want != aws.ToInt32(got) }
	for _, v := range slices.Concat(e.ProductionVariants, e.ShadowProductionVariants) {
		for _, want := range step {
			if aws.ToString(want.VariantName) != aws.ToString(v.VariantName) {
				continue
			}
			if differs(want.DesiredInstanceCount, v.CurrentInstanceCount) || (want.DesiredWeight != nil && *want.DesiredWeight != aws.ToFloat32(v.CurrentWeight)) {
				return false
			}
			if s, got := want.ServerlessUpdateConfig, v.CurrentServerlessConfig; s != nil &&
				(got == nil || differs(s.MaxConcurrency, got.MaxConcurrency) || differs(s.ProvisionedConcurrency, got.ProvisionedConcurrency)) {
				return false
			}
		}
	}
	return true
}
