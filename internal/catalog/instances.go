package catalog

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Instances counts instances by type. The type of those from pools is "", since SageMaker picks it.
type Instances map[string]int32

// Instances returns those that the variants run on.
func (cs Capacities) Instances() Instances {
	all := Instances{}
	for _, c := range cs {
		if c.MaxConcurrency == 0 && c.Count > 0 {
			all[c.InstanceType] += c.Count
		}
	}
	return all
}

// Plus returns the sum.
func (in Instances) Plus(more Instances) Instances {
	sum := Instances{}
	for _, part := range []Instances{in, more} {
		for instanceType, n := range part {
			sum[instanceType] += n
		}
	}
	return sum
}

// Beyond returns those that others do not cover.
func (in Instances) Beyond(others Instances) Instances {
	extra := Instances{}
	for instanceType, n := range in {
		if n > others[instanceType] {
			extra[instanceType] = n - others[instanceType]
		}
	}
	return extra
}

// Total counts them all.
func (in Instances) Total() (total int32) {
	for _, n := range in {
		total += n
	}
	return total
}

// Types returns the types, sorted.
func (in Instances) Types() []string { return slices.Sorted(maps.Keys(in)) }

func (in Instances) String() string {
	var parts []string
	for _, instanceType := range in.Types() {
		parts = append(parts, fmt.Sprint(in[instanceType], " ", cmp.Or(instanceType, "from pools")))
	}
	return strings.Join(parts, " and ")
}
