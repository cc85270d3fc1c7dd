package catalog

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sagemaker/types"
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

// Capacities returns what a configuration declares, and nil for none.
func (s *Spec) Capacities() Capacities {
	if s == nil {
		return nil
	}
	all := Capacities{}
	for _, v := range s.Variants() {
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

// Capacities returns what each variant of an endpoint is meant to run now, and nil for a component.
func (l *Live) Capacities() Capacities {
	if l.Endpoint == nil {
		return nil
	}
	all := Capacities{}
	for _, v := range slices.Concat(l.Endpoint.ProductionVariants, l.Endpoint.ShadowProductionVariants) {
		c := Capacity{
			Count:  aws.ToInt32(cmp.Or(v.DesiredInstanceCount, v.CurrentInstanceCount)),
			Weight: aws.ToFloat32(cmp.Or(v.DesiredWeight, v.CurrentWeight)),
		}
		all[aws.ToString(v.VariantName)] = c.with(cmp.Or(v.DesiredServerlessConfig, v.CurrentServerlessConfig))
	}
	return all
}

// AnyServerless reports whether any variant is.
func (cs Capacities) AnyServerless() bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(cs)), func(c Capacity) bool { return c.MaxConcurrency > 0 })
}

// Concurrency adds up the maximum of the serverless variants.
func (cs Capacities) Concurrency() (total int32) {
	for _, c := range cs {
		total += c.MaxConcurrency
	}
	return total
}

// ApplyTo writes a variant's counts into its declaration.
func (cs Capacities) ApplyTo(v *types.ProductionVariant) {
	switch c := cs[aws.ToString(v.VariantName)]; {
	case v.ServerlessConfig == nil:
		v.InitialInstanceCount = new(max(c.Count, 1))
	case c.Provisioned > 0:
		v.ServerlessConfig.ProvisionedConcurrency = new(min(c.Provisioned, c.MaxConcurrency))
	}
}

// Restore writes all of a variant's capacity into its declaration: its weight and its concurrency too.
func (cs Capacities) Restore(v *types.ProductionVariant) {
	c, known := cs[aws.ToString(v.VariantName)]
	if !known {
		return
	}
	if v.ModelName != nil {
		v.InitialVariantWeight = &c.Weight
	}
	if v.ServerlessConfig != nil {
		v.ServerlessConfig.MaxConcurrency = &c.MaxConcurrency
	}
	cs.ApplyTo(v)
}

// Weights holds the weight of each variant, by name.
type Weights map[string]float32

func (w Weights) String() string {
	var words []string
	for _, name := range slices.Sorted(maps.Keys(w)) {
		words = append(words, fmt.Sprintf("%v for %s", w[name], name))
	}
	return strings.Join(words, " and ")
}

// Weights returns those of the variants.
func (cs Capacities) Weights() Weights {
	weights := Weights{}
	for name, c := range cs {
		weights[name] = c.Weight
	}
	return weights
}

// Answering returns the weights of the variants whose models answer customers.
func (cs Capacities) Answering(shadows []string) Weights {
	weights := cs.Weights()
	maps.DeleteFunc(weights, func(name string, _ float32) bool { return cs[name].NoModel || slices.Contains(shadows, name) })
	return weights
}

// WithWeights returns a copy in which the variants that have one among some weights take that.
func (cs Capacities) WithWeights(weights Weights) Capacities {
	all := maps.Clone(cs)
	for name, c := range cs {
		if weight, ok := weights[name]; ok {
			c.Weight = weight
			all[name] = c
		}
	}
	return all
}
