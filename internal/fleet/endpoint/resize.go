package endpoint

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sagemaker"
	"github.com/aws/aws-sdk-go-v2/service/sagemaker/types"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/apierr"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/catalog"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/fleet"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/guardrail"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/scaling"
)

// scaledBy returns the test of whether something else scales a variant.
func scaledBy(s fleet.State, targets scaling.Targets) func(variant string) bool {
	return func(variant string) bool {
		isAside := slices.ContainsFunc(s.Aside, func(saved scaling.Saved) bool { return saved.Variant() == variant })
		return s.Goal.Declared[variant].Managed || targets.Has(variant) || isAside
	}
}

// wantedCapacity is what the goal declares, except that a count which something
// else scales stays as it is unless the user has edited it.
func wantedCapacity(s fleet.State, targets scaling.Targets) catalog.Capacities {
	wanted, live, isScaled := maps.Clone(s.Goal.Declared), s.Live.Capacities(), scaledBy(s, targets)
	for name, c := range wanted {
		now, running := live[name]
		if !running || !isScaled(name) {
			continue
		}
		was, known := s.Serving.Declared[name]
		reviewed := reviewedCapacities(s)[name]
		pick := func(next, declared, reviewed, now int32) int32 {
			if !known || next == declared {
				return now
			}
			return fleet.AtLeast(next, reviewed, now)
		}
		if c.MaxConcurrency == 0 && now.MaxConcurrency == 0 {
			c.Count = pick(c.Count, was.Count, reviewed.Count, now.Count)
		}
		if c.Provisioned > 0 && now.Provisioned > 0 {
			c.Provisioned = min(pick(c.Provisioned, was.Provisioned, reviewed.Provisioned, now.Provisioned), c.MaxConcurrency)
		}
		wanted[name] = c
	}
	return wanted
}

// reviewedCapacities are those that the plan has seen, or else the live ones.
func reviewedCapacities(s fleet.State) catalog.Capacities {
	if s.Reviewed == nil {
		return s.Live.Capacities()
	}
	return s.Reviewed.Capacities
}

// retain makes the update start with the wanted counts. SageMaker's flags keep
// the counts of all variants or of none; where that will not do, it reports that
// a copy of the configuration must hold them.
func retain(in *sagemaker.UpdateEndpointInput, s fleet.State, wanted catalog.Capacities) (needsCopy bool) {
	if in.RetainAllVariantProperties != nil || maps.Equal(wanted, s.Goal.Declared) {
		return false
	}
	for name, now := range s.Live.Capacities() {
		if c, stays := wanted[name]; !stays || c.Count != now.Count || wanted.AnyServerless() {
			return true
		}
	}
	in.RetainAllVariantProperties = new(true)
	in.ExcludeRetainedVariantProperties = []types.VariantProperty{{VariantPropertyType: types.VariantPropertyTypeDesiredWeight}}
	return false
}

// resizeSteps splits a change into calls, each of which takes the capacity of
// one variant or the weights of several. Capacity grows before traffic arrives,
// and shrinks after it has left.
func resizeSteps(live, wanted catalog.Capacities) [][]types.DesiredWeightAndCapacity {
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

// Resize implements fleet.Fleet. Counts and weights of the user's configuration change only with a rollout.
func (e *Endpoint) Resize(_ context.Context, s fleet.State, to catalog.Capacities, policy guardrail.Policy) (fleet.Resize, error) {
	resize, live := fleet.Resize{Wanted: to}, s.Live.Capacities()
	shift := policy.ShiftFor(live.Answering(s.Live.Shadows()), to.Answering(s.Live.Shadows()))
	for _, step := range resizeSteps(live, to) {
		if step[0].DesiredWeight == nil {
			resize.Grows = resize.Grows || aws.ToInt32(step[0].DesiredInstanceCount) > live[*step[0].VariantName].Count
			resize.Changes = append(resize.Changes, e.resizeBy(step, nil))
			continue
		}
		// The steps are on another scale, so each call names every weight.
		for _, weights := range append(shift.Steps, to.Weights()) {
			if len(shift.Steps) > 0 {
				step = settingAll(weights)
			}
			resize.Changes = append(resize.Changes, e.resizeBy(step, shift.Gaining))
		}
	}
	return resize, nil
}

func settingAll(weights catalog.Weights) (step []types.DesiredWeightAndCapacity) {
	for _, name := range slices.Sorted(maps.Keys(weights)) {
		step = append(step, types.DesiredWeightAndCapacity{VariantName: &name, DesiredWeight: new(weights[name])})
	}
	return step
}

func (e *Endpoint) resizeBy(step []types.DesiredWeightAndCapacity, watched []string) fleet.Change {
	return fleet.Change{
		Watched: watched,
		Reached: func(live *catalog.Live) bool { return shows(live.Endpoint, step) },
		Call: func(ctx context.Context) error {
			in := &sagemaker.UpdateEndpointWeightsAndCapacitiesInput{EndpointName: &e.Name, DesiredWeightsAndCapacities: step}
			_, err := e.Region.AWS.SageMaker().UpdateEndpointWeightsAndCapacities(ctx, in)
			return err
		},
		Missed: func(live *catalog.Live) error {
			return apierr.Problemf("Capacity change was rolled back",
				"%s still serves with its earlier count or weight for variant %q. Apply again later, or ask for less.\n\nReason: %s",
				live.Ref, aws.ToString(step[0].VariantName), cmp.Or(e.Region.Secrets.Hide(live.Reason), "SageMaker gave none."))
		},
	}
}

// shows reports whether the variants run what a step asked for.
func shows(e *sagemaker.DescribeEndpointOutput, step []types.DesiredWeightAndCapacity) bool {
	differs := func(want, got *int32) bool { return want != nil && *want != aws.ToInt32(got) }
	for _, v := range slices.Concat(e.ProductionVariants, e.ShadowProductionVariants) {
		for _, want := range step {
			if aws.ToString(want.VariantName) != aws.ToString(v.VariantName) {
				continue
			}
			if differs(want.DesiredInstanceCount, v.CurrentInstanceCount) ||
				(want.DesiredWeight != nil && *want.DesiredWeight != aws.ToFloat32(v.CurrentWeight)) {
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
