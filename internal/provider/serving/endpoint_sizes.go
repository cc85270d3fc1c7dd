package serving

import (
	"context"
	"maps"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sagemaker/types"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/budget"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/catalog"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/guardrail"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/rollout"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/shape"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/tf"
)

// This file works out at plan how large an endpoint or a deployment is, and is going to be.

var liveVariants = []string{"production_variants", "shadow_production_variants"}

// sizes holds those of the variants: as they run, as the goal declares them, and as they are going to run. The last two are nil if unknown.
type sizes struct {
	live, declared, wanted catalog.Capacities
	shadows                []string
	// sameRoles says that the goal has the variants that run, and the same of them as shadows.
	sameRoles bool
}

// sizesOf takes the goal's configuration, or nil.
func sizesOf(p *tf.Plan, r *rollout.Record, next *catalog.Spec) sizes {
	declared := next.Capacities()
	s := sizes{live: catalog.Capacities{}, declared: declared, wanted: maps.Clone(declared)}
	if !p.Updating() {
		s.live = s.wanted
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
		s.live[name] = now
		// A count that has not been edited, and has moved, is an autoscaler's.
		if c, stays := s.wanted[name]; stays && (retainsCounts(p) || (c.Count == was.Count && !isByHand(p, handSize))) {
			c.Count = now.Count
			s.wanted[name] = c
		}
	}
	if next != nil {
		var shadows []string
		for _, v := range next.Config.ShadowProductionVariants {
			shadows = append(shadows, aws.ToString(v.VariantName))
		}
		s.sameRoles = slices.Equal(shadows, s.shadows) && slices.Equal(slices.Sorted(maps.Keys(s.live)), slices.Sorted(maps.Keys(declared)))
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

// unchanged returns the sizes of a goal that keeps them as they run.
func (s sizes) unchanged() sizes {
	s.declared, s.wanted, s.sameRoles = s.live, s.live, len(s.live) > 0
	return s
}

// fleet describes the rollout. An endpoint whose next sizes are unknown is taken to keep them.
func (s sizes) fleet() guardrail.Fleet {
	if s.wanted == nil {
		return guardrail.OfEndpoint(s.live, s.live, s.shadows)
	}
	return guardrail.OfEndpoint(s.live, s.wanted, s.shadows)
}

// peak returns the most instances that run at once. A candidate is no larger than the new fleet, and is gone before that starts.
func (s sizes) peak(p *tf.Plan, step rollout.Step) catalog.Instances {
	before, after := s.live.Instances(), s.wanted.Instances()
	if !startsFleet(step) {
		grown := catalog.Instances{}
		for name, c := range s.wanted { // some grow before others shrink
			grown = grown.Plus(catalog.Capacities{name: c}.Instances().Beyond(catalog.Capacities{name: s.live[name]}.Instances()))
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

// reviewBudget has the quotas and the prices looked up, if the sizes are known and a step changes the instances.
func reviewBudget(ctx context.Context, p *tf.Plan, s sizes, step rollout.Step) {
	if s.wanted == nil || !p.IsOnline() || p.SkipLookups || p.IsApplying() {
		return
	}
	need := budget.Need{Endpoint: catalog.EndpointRef(plannedName(p)), After: s.wanted.Instances()}
	switch old := storedRecord(p); {
	case p.Updating():
		need.Before, need.Peak = s.live.Instances(), s.peak(p, step)
	case old != nil: // a replacement, which deletes first
		need.Before = old.Serving.Declared.Instances()
		need.Peak = need.Before.Plus(need.After.Beyond(need.Before))
	default:
		need.Peak = need.After
	}
	budgetOf(p.Region).Review(ctx, need)
}

// planLiveVariants leaves open only what a visit can change in them. What is known here must also be known when Terraform plans again.
// next holds the models, if they are known.
func planLiveVariants(p *tf.Plan, s sizes, next catalog.Content, first rollout.Step) {
	if first != rollout.Adjust {
		p.Unknown("deployed_config_name")
	}
	if !s.sameRoles || p.Prior.Get("status").Str() != catalog.InService {
		p.Unknown(liveVariants...)
		return
	}
	for _, block := range liveVariants {
		p.Planned = p.Planned.WithEach(block, func(_ int, v shape.Value) shape.Value {
			name := v.Get("variant_name").Str()
			if v = planLiveSize(v, s.declared[name]); first == rollout.Adjust {
				return v
			}
			return planLiveImages(v, next.ContainersOf(name))
		})
	}
}

func planLiveSize(v shape.Value, next catalog.Capacity) shape.Value {
	if int(next.Count) != v.Get("current_instance_count").Int() {
		v = blurred(v, "current_instance_count", "desired_instance_count")
	}
	if next.Weight != float32(v.Get("current_weight").Float()) {
		v = blurred(v, "current_weight", "desired_weight")
	}
	if next.MaxConcurrency > 0 || v.Get("current_serverless_config").IsSet() {
		v = blurred(v, "current_serverless_config")
	}
	return v
}

func planLiveImages(v shape.Value, containers int) shape.Value {
	if containers == 0 || containers != len(v.Get("deployed_images").Items()) {
		return blurred(v, "deployed_images")
	}
	return v.WithEach("deployed_images", func(_ int, image shape.Value) shape.Value {
		return blurred(image, "specified_image", "resolved_image")
	})
}

// knowsSizes reports whether the names, types, counts and weights of some variant blocks are known. own are the block's names for them.
func knowsSizes(config shape.Value, blocks []string, own ...string) bool {
	arguments := append([]string{"instance_type", "instance_pools", "serverless_config"}, own...)
	return !slices.ContainsFunc(blocks, func(block string) bool {
		return config.Get(block).IsUnknown() || slices.ContainsFunc(config.Get(block).Items(), func(v shape.Value) bool {
			return slices.ContainsFunc(arguments, func(name string) bool { return !v.Get(name).IsWhollyKnown() })
		})
	})
}
