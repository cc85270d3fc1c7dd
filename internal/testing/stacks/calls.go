package stacks

import (
	"slices"
	"strings"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/simulator"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/acctest"
)

// Lookups returns the calls for quotas and prices, sorted, and resets the simulator's calls.
func Lookups(e *acctest.Env) (operations []string) {
	for _, c := range e.Sim.Calls() {
		if c.Service == "servicequotas" || c.Service == "pricing" || c.Operation == "GetMetricStatistics" {
			operations = append(operations, c.Operation)
		}
	}
	e.Sim.ResetCalls()
	slices.Sort(operations)
	return operations
}

// IsCandidate reports whether a call is about a candidate.
func IsCandidate(c simulator.Call) bool { return strings.Contains(c.Name, "-tfcandidate-") }

// OnCandidate accepts the calls of one operation on a candidate.
func OnCandidate(operation string) func(simulator.Call) bool {
	return func(c simulator.Call) bool { return c.Operation == operation && IsCandidate(c) }
}

// NoCandidate requires that nothing of one is left.
func NoCandidate(e *acctest.Env) {
	e.T.Helper()
	all := strings.Join(slices.Concat(e.AWS.Endpoints(), e.AWS.Configs(), e.AWS.Components()), " ")
	acctest.Equal(e.T, "a candidate is among "+all, strings.Contains(all, "tfcandidate"), false)
}

// Updates counts the updates of endpoints and components since the simulator's calls were reset.
func Updates(e *acctest.Env) int {
	return e.Sim.Count("UpdateEndpoint") + e.Sim.Count("UpdateInferenceComponent")
}

// LastBody returns the body of the latest call of an operation.
func LastBody(e *acctest.Env, operation string) string {
	var body []byte
	for _, c := range e.Sim.Calls() {
		if c.Operation == operation {
			body = c.Body
		}
	}
	return string(body)
}

// Sent requires each of the parts in the latest call of an operation.
func Sent(e *acctest.Env, operation string, parts ...string) {
	e.T.Helper()
	for _, part := range parts {
		if body := LastBody(e, operation); !strings.Contains(body, part) {
			e.T.Errorf("%s lacks %s: %s", operation, part, body)
		}
	}
}
