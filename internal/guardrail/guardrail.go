// Package guardrail turns a rollout's policy into SageMaker's deployment guardrails, and the alarms that watch them.
// It makes no call, so a plan and an apply come to the same.
package guardrail

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/catalog"
)

// DefaultBake is in seconds.
const DefaultBake = 300

// Policy says how traffic moves to a new fleet, and what stops it. The zero value asks for nothing.
type Policy struct {
	CanaryPercent, StepPercent int32
	BakeSeconds                *int32

	MaxErrorPercent *float64
	MaxLatencyMs    int32
	// Alarms are the user's own.
	Alarms []string
}

// Watches reports whether anything can stop the traffic from moving.
func (p Policy) Watches() bool { return p.HasLimits() || len(p.Alarms) > 0 }

// HasLimits reports whether it judges the metrics itself.
func (p Policy) HasLimits() bool { return p.MaxErrorPercent != nil || p.MaxLatencyMs > 0 }

// Bake returns how many seconds each share of the traffic is watched for.
func (p Policy) Bake() int32 { return *cmp.Or(p.BakeSeconds, aws.Int32(DefaultBake)) }

// ForFastRevert keeps only the limits. The user's alarms may be going off because of what is being left.
func (p Policy) ForFastRevert() Policy {
	if !p.HasLimits() {
		return Policy{}
	}
	return Policy{BakeSeconds: p.BakeSeconds, MaxErrorPercent: p.MaxErrorPercent, MaxLatencyMs: p.MaxLatencyMs}
}

func (p Policy) percent() int32 { return max(p.CanaryPercent, p.StepPercent) }

func (p Policy) isZero() bool { return !p.Watches() && p.percent() == 0 && p.BakeSeconds == nil }

// Fleet is what decides the guardrails that an update can have.
type Fleet struct {
	// Counts are the instances of each variant, or a component's copies.
	Counts    []int32
	Component bool
	// Watched are the variants whose models answer customers.
	Watched []string
	// Obstacle says why SageMaker has no guardrails for this update, if it has none.
	Obstacle string
	// OwnPolicy says that a deployment_config decides how the traffic moves.
	OwnPolicy bool
	// OldIsBad says that what serves breaks a limit, or is being fled from. A series of both fleets together then says nothing of the new one.
	OldIsBad bool
}

// OfEndpoint describes an update between two sets of variants. shadows names those that answer nobody.
func OfEndpoint(live, wanted catalog.Capacities, shadows []string) Fleet {
	var f Fleet
	names := slices.Sorted(maps.Keys(wanted))
	for _, name := range names {
		c := wanted[name]
		f.Counts = append(f.Counts, c.Count)
		if c.Weight > 0 && !c.NoModel && !slices.Contains(shadows, name) {
			f.Watched = append(f.Watched, name)
		}
		if strings.HasPrefix(c.InstanceType, "ml.inf1.") {
			f.Obstacle = "SageMaker has no guardrails for Inf1 instances"
		}
	}
	switch {
	case wanted.AnyServerless() || live.AnyServerless():
		f.Obstacle = "SageMaker has no guardrails for a serverless endpoint"
	case !slices.Equal(names, slices.Sorted(maps.Keys(live))):
		f.Obstacle = "SageMaker has no guardrails for an update that adds, removes or renames a variant"
	}
	return f
}

// OfComponent describes an update of a component.
func OfComponent(copies int32, isAdapter bool) Fleet {
	f := Fleet{Counts: []int32{copies}, Component: true}
	switch {
	case isAdapter:
		f.Obstacle = "An adapter has no copies of its own to replace in steps"
	case copies < 2:
		f.Obstacle = "SageMaker has no guardrails for a component with fewer than 2 copies"
	}
	return f
}
