package guardrail

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sagemaker/types"
)

// SageMaker's limits, the last two in seconds.
const (
	largestStepPercent   = 50
	smallestStepPercent  = 10
	smallestBatchPercent = 5
	longestDeployment    = 28800
	// startingTime is left for instances to start, beside the waits.
	startingTime = 7200
)

// Stages is how one update moves the traffic. With the zero value, it has no guardrails but the user's own.
type Stages struct {
	Routing types.TrafficRoutingConfigType
	// Size is that of the canary or of a step: Percent of the fleet, or else so many instances or copies.
	Size    int32
	Percent bool
	Bake    int32
	// Watched says that alarms can roll the update back.
	Watched bool
	// Instead says what happens where the policy cannot be followed.
	Instead string

	steps, share int32
}

// StagesFor returns the nearest to the policy that SageMaker can do.
func (p Policy) StagesFor(f Fleet) Stages {
	switch {
	case f.OwnPolicy && f.Obstacle == "":
		return Stages{Watched: true}
	case p.isZero():
		return Stages{}
	case f.Obstacle != "" && p.Watches():
		return Stages{Instead: fmt.Sprintf("%s, so all traffic moves at once. The provider then watches it for %d s, and goes back "+
			"if a limit is broken or an alarm goes off.", f.Obstacle, p.Bake())}
	case f.Obstacle != "":
		return Stages{Instead: f.Obstacle + ", so all traffic moves at once."}
	}
	s := Stages{Routing: types.TrafficRoutingConfigTypeAllAtOnce, Bake: p.Bake(), Watched: true, steps: 1}
	fewest := slices.Min(f.Counts)
	switch {
	case f.Component:
		s.inSteps(cmp.Or(p.percent(), largestStepPercent), smallestBatchPercent, f)
		if p.CanaryPercent > 0 {
			s.Instead = cmp.Or(s.Instead, fmt.Sprintf("SageMaker has no canary for a component, so it moves in steps of %d%%, as with "+
				"step_percent.", s.share))
		}
	case p.percent() == 0:
	case fewest < 2:
		s.Instead = fmt.Sprintf("Traffic moves by whole instances, and a variant has %d. So all of it moves at once, and the old fleet "+
			"stays for %d s in case an alarm goes off.", fewest, s.Bake)
	case p.StepPercent > 0:
		s.inSteps(p.StepPercent, smallestStepPercent, f)
	default:
		s.inSteps(p.CanaryPercent, 0, f)
		s.Routing, s.steps = types.TrafficRoutingConfigTypeCanary, 2
	}
	if most := (longestDeployment - startingTime) / s.steps; s.Bake > most {
		s.Bake, s.Instead = most, fmt.Sprintf("A deployment may last 8 hours, so each of its %d steps bakes for %d s.", s.steps, most)
	}
	return s
}

// inSteps counts in whole instances where it can, and rounds down: how SageMaker rounds a percentage is not known.
func (s *Stages) inSteps(percent, leastPercent int32, f Fleet) {
	count := slices.Min(f.Counts)
	s.Routing, s.Size = types.TrafficRoutingConfigTypeLinear, max(count*percent/100, ceiling(count*leastPercent, 100), 1)
	whole := s.Size
	if count != slices.Max(f.Counts) {
		s.Size, s.Percent, whole = percent, true, ceiling(count*percent, 100)
	}
	s.steps, s.share = ceiling(count, whole), ceiling(100*whole, count)
	if s.Percent {
		s.steps = ceiling(100, percent)
	}
	if s.share > percent {
		unit := map[bool]string{false: "instances", true: "copies"}[f.Component]
		s.Instead = fmt.Sprintf("Traffic moves by whole %s, so the first step is %d of %d: %d%%, and not %d%%.", unit, whole, count, s.share,
			percent)
	}
}

func ceiling(n, divisor int32) int32 { return (n + divisor - 1) / divisor }

// Share is the percentage of the traffic that a new fleet gets first.
func (s Stages) Share() int32 { return cmp.Or(s.share, 100) }

// Words says for a plan how much of the traffic a new fleet gets, and who watches it.
func (p Policy) Words(f Fleet) string {
	s, how := p.StagesFor(f), "all traffic at once"
	switch {
	case f.OwnPolicy:
		how = "the traffic moves as deployment_config says"
	case s.Routing == types.TrafficRoutingConfigTypeCanary:
		how = fmt.Sprintf("a %d%% canary for %d s", s.share, s.Bake)
	case s.Routing == types.TrafficRoutingConfigTypeLinear:
		how = fmt.Sprintf("steps of %d%% for %d s each", s.share, s.Bake)
	}
	switch {
	case !p.Watches():
		return how
	case !s.Watched:
		return fmt.Sprintf("%s, watched by the provider for %d s", how, p.Bake())
	case f.Component:
		return fmt.Sprintf("%s, watched by SageMaker, and then by the provider for %d s", how, p.Bake())
	case f.OwnPolicy:
		return fmt.Sprintf("%s, watched by SageMaker, or else by the provider for %d s", how, p.Bake())
	case s.Share() == 100:
		return fmt.Sprintf("%s, watched by SageMaker for %d s", how, s.Bake)
	}
	return how + ", watched by SageMaker"
}

func (s Stages) timeout() *int32 { return new(min(s.steps*s.Bake+2*startingTime, longestDeployment)) }

// ForEndpoint returns the deployment config of an update: the user's own, which may be nil, with the stages and the alarms.
func (s Stages) ForEndpoint(own *types.DeploymentConfig, alarms []string) *types.DeploymentConfig {
	if !s.Watched {
		return own
	}
	config := *cmp.Or(own, &types.DeploymentConfig{})
	config.AutoRollbackConfiguration = withAlarms(config.AutoRollbackConfiguration, alarms)
	if s.Routing == "" {
		return &config
	}
	size := &types.CapacitySize{Type: types.CapacitySizeTypeInstanceCount, Value: &s.Size}
	if s.Percent {
		size.Type = types.CapacitySizeTypeCapacityPercent
	}
	routing := &types.TrafficRoutingConfig{Type: s.Routing, WaitIntervalInSeconds: &s.Bake}
	switch s.Routing {
	case types.TrafficRoutingConfigTypeCanary:
		routing.CanarySize = size
	case types.TrafficRoutingConfigTypeLinear:
		routing.LinearStepSize = size
	}
	config.BlueGreenUpdatePolicy = &types.BlueGreenUpdatePolicy{TrafficRoutingConfiguration: routing,
		MaximumExecutionTimeoutInSeconds: s.timeout()}
	if s.Routing == types.TrafficRoutingConfigTypeAllAtOnce { // AWS does not say which of the two waits bakes it
		config.BlueGreenUpdatePolicy.TerminationWaitInSeconds = &s.Bake
	}
	return &config
}

// ForComponent is ForEndpoint for a component.
func (s Stages) ForComponent(own *types.InferenceComponentDeploymentConfig, alarms []string) *types.InferenceComponentDeploymentConfig {
	if !s.Watched {
		return own
	}
	config := *cmp.Or(own, &types.InferenceComponentDeploymentConfig{})
	config.AutoRollbackConfiguration = withAlarms(config.AutoRollbackConfiguration, alarms)
	if s.Routing != "" {
		config.RollingUpdatePolicy = &types.InferenceComponentRollingUpdatePolicy{
			MaximumBatchSize:      &types.InferenceComponentCapacitySize{Type: types.InferenceComponentCapacitySizeTypeCopyCount, Value: &s.Size},
			WaitIntervalInSeconds: &s.Bake, MaximumExecutionTimeoutInSeconds: s.timeout(),
		}
	}
	return &config
}

func withAlarms(own *types.AutoRollbackConfig, more []string) *types.AutoRollbackConfig {
	names := slices.Compact(slices.Sorted(slices.Values(slices.Concat(Names(own), more))))
	if len(names) == 0 {
		return nil
	}
	config := &types.AutoRollbackConfig{}
	for _, name := range names {
		config.Alarms = append(config.Alarms, types.Alarm{AlarmName: &name})
	}
	return config
}

// Names returns those of a rollback configuration's alarms. It may be nil.
func Names(config *types.AutoRollbackConfig) (names []string) {
	for _, alarm := range cmp.Or(config, &types.AutoRollbackConfig{}).Alarms {
		names = append(names, aws.ToString(alarm.AlarmName))
	}
	return names
}
