package simulator

import (
	"cmp"
	"math"
	"slices"
)

// acceptDeployment returns what is stored of a call's DeploymentConfig, or nil.
func (r *Region) acceptDeployment(in doc) doc {
	deployment := r.accept(in.pick("DeploymentConfig")).sub("DeploymentConfig")
	deployment.sub("BlueGreenUpdatePolicy").fill("TerminationWaitInSeconds", 0.0)
	return deployment
}

// step is one of the sizes in a deployment policy, with the percentages that it may have.
type step struct {
	name      string
	size      doc
	low, high int
}

func stepsOf(deployment doc) []step {
	routing, rolling := deployment.sub("BlueGreenUpdatePolicy", "TrafficRoutingConfiguration"), deployment.sub("RollingUpdatePolicy")
	return slices.DeleteFunc([]step{
		{"CanarySize", routing.sub("CanarySize"), 1, 50},
		{"LinearStepSize", routing.sub("LinearStepSize"), 10, 50},
		{"MaximumBatchSize", rolling.sub("MaximumBatchSize"), 5, 50},
		{"RollbackMaximumBatchSize", rolling.sub("RollbackMaximumBatchSize"), 1, 100},
	}, func(s step) bool { return s.size == nil })
}

// checkDeploymentConfig applies the rules that hold whatever the endpoint runs.
func checkDeploymentConfig(deployment doc) error {
	return checkPolicy(deployment, "INSTANCE_COUNT")
}

// checkPolicy checks a deployment policy whose absolute sizes are counted in unit.
func checkPolicy(deployment doc, unit string) error {
	blueGreen, rolling := deployment.sub("BlueGreenUpdatePolicy"), deployment.sub("RollingUpdatePolicy")
	routing := blueGreen.sub("TrafficRoutingConfiguration")
	waits := routing.num("WaitIntervalInSeconds") + blueGreen.num("TerminationWaitInSeconds") + rolling.num("WaitIntervalInSeconds")
	timeout := cmp.Or(blueGreen.num("MaximumExecutionTimeoutInSeconds"), rolling.num("MaximumExecutionTimeoutInSeconds"))
	switch {
	case blueGreen != nil && rolling != nil:
		return invalid("Specify either BlueGreenUpdatePolicy or RollingUpdatePolicy, not both.")
	case routing.str("Type") == "CANARY" && !routing.has("CanarySize"):
		return invalid("CANARY traffic routing needs a CanarySize.")
	case routing.str("Type") == "LINEAR" && !routing.has("LinearStepSize"):
		return invalid("LINEAR traffic routing needs a LinearStepSize.")
	case timeout != 0 && timeout <= waits:
		return invalid("MaximumExecutionTimeoutInSeconds must be longer than the waiting times together.")
	}
	for _, s := range stepsOf(deployment) {
		switch value := s.size.integer("Value"); s.size.str("Type") {
		case unit:
		case "CAPACITY_PERCENT":
			if value < s.low || value > s.high {
				return invalid("%s must be between %d%% and %d%% of the capacity.", s.name, s.low, s.high)
			}
		default:
			return invalid("The Type of %s must be %s or CAPACITY_PERCENT.", s.name, unit)
		}
	}
	return nil
}

// checkGuardrails refuses a deployment policy that cannot take an endpoint from one fleet to the next.
func checkGuardrails(deployment doc, serving, next *fleet) error {
	rolling := deployment.has("RollingUpdatePolicy")
	if !rolling && !deployment.has("BlueGreenUpdatePolicy") {
		return nil
	}
	steps := stepsOf(deployment)
	switch {
	case len(steps) > 0 && (serving.isServerless() || next.isServerless()):
		return invalid("Canary, linear and rolling deployments are not supported for serverless endpoints.")
	case rolling && (len(serving.variants) > 1 || len(next.variants) > 1):
		return invalid("Rolling deployments are not supported for endpoints with several variants.")
	}
	for _, old := range serving.variants {
		v := next.variant(old.name)
		if v == nil {
			return invalid(`A deployment policy needs the same variant names in both endpoint configurations, but the new one lacks "%s".`, old.name)
		}
		for _, s := range steps {
			if s.size.str("Type") == "INSTANCE_COUNT" && s.size.integer("Value")*100 > v.desired.count*s.high {
				return invalid(`%s must be at most %d%% of the %d instances of variant "%s".`, s.name, s.high, v.desired.count, v.name)
			}
		}
	}
	return nil
}

// batchSize turns a capacity size into instances.
func batchSize(size doc, total int) int {
	if size.str("Type") == "CAPACITY_PERCENT" {
		return int(math.Ceil(size.num("Value") * float64(total) / 100))
	}
	return size.integer("Value")
}
