package hosting

import (
	"context"
	"maps"
	"slices"

	"github.com/aws/aws-sdk-go-v2/service/sagemaker/types"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/budget"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/catalog"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/guardrail"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/rollout"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/shape"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/tf"
)

// This file works out at plan how large an endpoint or a deployment is, and is going to be.

// LiveVariants are the outputs that show the variants.
var LiveVariants = []string{"production_variants", "shadow_production_variants"}

// Sizes holds those of the variants: as they run, as the goal declares them, and as they are going to run. The last two are nil if unknown.
type Sizes struct {
	Live, Declared, Wanted catalog.Capacities
	shadows                []string
	// sameRoles says that the goal has the variants that run, and the same of them as shadows.
	sameRoles bool
}

// SizesOf takes the goal's configuration, or nil.
func SizesOf(p *tf.Plan, r *rollout.Record, next *catalog.Spec) Sizes {
	declared := next.Capacities()
	s := Sizes{Live: catalog.Capacities{}, Declared: declared, Wanted: maps.Clone(declared)}
	if !p.Updating() {
		s.Live = s.Wanted
		return s
	}
	for _, v := range p.Prior.Get("shadow_production_variants").Items() {
		s.shadows = append(s.shadows, v.Get("variant_name").Str())
	}
	for _, v := range slices.Concat(p.Prior.Get("production_variants").Items(), p.Prior.Get("shadow_production_variants").Items()) {
		name := v.Get("variant_name").Str()
		was := r.Serving.Declared[name]
		now := was
		now.Count, now.Weight = int32(v.Get("desired_instance_count").Int()), float32(v.Get("desired_weight").Float())
		s.Live[name] = now
		// A count that has not been edited, and has moved, is an autoscaler's.
		if c, stays := s.Wanted[name]; stays && (retainsCounts(p) || (c.Count == was.Count && !IsByHand(p, HandSize))) {
			c.Count = now.Count
			s.Wanted[name] = c
		}
	}
	if next != nil {
		sameNames := slices.Equal(slices.Sorted(maps.Keys(s.Live)), slices.Sorted(maps.Keys(declared)))
		s.sameRoles = sameNames && slices.Equal(next.Shadows(), s.shadows)
	}
	return s
}

func retainsCounts(p *tf.Plan) bool {
	if !p.Fields.Has("retain_all_variant_properties") || !p.Planned.Get("retain_all_variant_properties").Bool() {
		return false
	}
	return !slices.ContainsFunc(p.Planned.Get("exclude_retained_variant_properties").Items(), func(v shape.Value) bool {
		return v.Get("variant_property_type").Str() == string(types.VariantPropertyTypeDesiredInstanceCount)
	})
}

// Unchanged returns the sizes of a goal that keeps them as they run.
func (s Sizes) Unchanged() Sizes {
	s.Declared, s.Wanted, s.sameRoles = s.Live, s.Live, len(s.Live) > 0
	return s
}

// Fleet describes the rollout. An endpoint whose next sizes are unknown is taken to keep them.
func (s Sizes) Fleet() guardrail.Fleet {
	if s.Wanted == nil {
		return guardrail.OfEndpoint(s.Live, s.Live, s.shadows)
	}
	return guardrail.OfEndpoint(s.Live, s.Wanted, s.shadows)
}

// ShiftWords says how the traffic moves between the variants in a change in place, or is "" if there is nothing to say.
func (s Sizes) ShiftWords(p *tf.Plan, forecast rollout.Forecast) string {
	policy := PolicyOf(p)
	if forecast.WayBack && p.Planned.Get("rollout").Get("fast_revert").BoolOr(true) {
		policy = policy.ForFastRevert()
	}
	return policy.ShiftWords(s.Live.Answering(s.shadows), s.Wanted.Answering(s.shadows))
}

// Peak returns the most instances that run at once. A candidate is no larger than the new fleet, and is gone before that starts.
func (s Sizes) Peak(p *tf.Plan, step rollout.Step) catalog.Instances {
	before, after := s.Live.Instances(), s.Wanted.Instances()
	if !StartsFleet(step) {
		grown := catalog.Instances{}
		for name, c := range s.Wanted { // some grow before others shrink
			grown = grown.Plus(catalog.Capacities{name: c}.Instances().Beyond(catalog.Capacities{name: s.Live[name]}.Instances()))
		}
		return before.Plus(grown)
	}
	batch := p.Planned.Get("deployment_config").Get("rolling_update_policy").Get("maximum_batch_size")
	if !batch.IsSet() {
		return before.Plus(after)
	}
	extra := after.Beyond(before)
	for instanceType, n := range after {
		size := int32(batch.Get("value").Int())
		if batch.Get("type").Str() == "CAPACITY_PERCENT" {
			size = (n*size + 99) / 100
		}
		extra[instanceType] = min(extra[instanceType]+size, n)
	}
	return before.Plus(extra)
}

// ReviewBudget has the quotas and the prices looked up, if the sizes are known and a step changes the instances.
func ReviewBudget(ctx context.Context, p *tf.Plan, s Sizes, step rollout.Step) {
	if s.Wanted == nil || !p.IsOnline() || p.SkipLookups || p.IsApplying() {
		return
	}
	need := budget.Need{Endpoint: catalog.EndpointRef(plannedName(p)), After: s.Wanted.Instances(), ConcurrencyAfter: s.Wanted.Concurrency()}
	switch old := StoredRecord(p); {
	case p.Updating():
		need.Before, need.Peak, need.ConcurrencyBefore = s.Live.Instances(), s.Peak(p, step), s.Live.Concurrency()
	case old != nil: // a replacement, which deletes first
		need.Before, need.ConcurrencyBefore = old.Serving.Declared.Instances(), old.Serving.Declared.Concurrency()
		need.Peak = need.Before.Plus(need.After.Beyond(need.Before))
	default:
		need.Peak = need.After
	}
	budgetOf(p.Region).Review(ctx, need)
}

// PlanLiveVariants leaves open only what a visit can change in them. What is known here must also be known when Terraform plans again.
// next holds the models, if they are known.
func PlanLiveVariants(p *tf.Plan, s Sizes, next catalog.Content, first rollout.Step) {
	if first != rollout.Adjust {
		p.Unknown("deployed_config_name")
	}
	if !s.sameRoles || p.Prior.Get("status").Str() != catalog.InService {
		p.Unknown(LiveVariants...)
		return
	}
	for _, block := range LiveVariants {
		p.Planned = p.Planned.WithEach(block, func(_ int, v shape.Value) shape.Value {
			name := v.Get("variant_name").Str()
			if v = planLiveSize(v, s.Declared[name]); first == rollout.Adjust {
				return v
			}
			return planLiveImages(v, next.ContainersOf(name))
		})
	}
}

func planLiveSize(v shape.Value, next catalog.Capacity) shape.Value {
	if int(next.Count) != v.Get("current_instance_count").Int() {
		v = Blurred(v, "current_instance_count", "desired_instance_count")
	}
	if next.Weight != float32(v.Get("current_weight").Float()) {
		v = Blurred(v, "current_weight", "desired_weight")
	}
	if next.MaxConcurrency > 0 || v.Get("current_serverless_config").IsSet() {
		v = Blurred(v, "current_serverless_config")
	}
	return v
}

func planLiveImages(v shape.Value, containers int) shape.Value {
	if containers == 0 || containers != len(v.Get("deployed_images").Items()) {
		return Blurred(v, "deployed_images")
	}
	return v.WithEach("deployed_images", func(_ int, image shape.Value) shape.Value {
		return Blurred(image, "specified_image", "resolved_image")
	})
}

// KnowsSizes reports whether the names, types, counts and weights of some variant blocks are known. own are the block's names for them.
func KnowsSizes(config shape.Value, blocks []string, own ...string) bool {
	arguments := append([]string{"instance_type", "instance_pools", "serverless_config"}, own...)
	return !slices.ContainsFunc(blocks, func(block string) bool {
		return config.Get(block).IsUnknown() || slices.ContainsFunc(config.Get(block).Items(), func(v shape.Value) bool {
			return slices.ContainsFunc(arguments, func(name string) bool { return !v.Get(name).IsWhollyKnown() })
		})
	})
}
