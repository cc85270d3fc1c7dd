package stacks

import (
	"fmt"
	"strings"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/acctest"
)

// OnLive points an action at the endpoint "live".
const OnLive = `endpoint_name = "live"`

// TestFirst has a candidate take a smoke test before any traffic moves.
const TestFirst = SmokeTest + "\nrollout {}\n"

// WithoutCandidate is a rollout block under which a model takes its smoke tests only once it serves, and a revert is like any other edit.
const WithoutCandidate = "\nrollout {\n test_before_traffic = false\n fast_revert = false\n}\n"

// TestAfter is a smoke test that a model takes only once it serves.
const TestAfter = SmokeTest + WithoutCandidate

// CanaryWithAlarm is a deployment_config that rolls back on the user's alarm "errors".
const CanaryWithAlarm = `
deployment_config {
  blue_green_update_policy {
    traffic_routing_configuration {
      type                     = "CANARY"
      wait_interval_in_seconds = 0
      canary_size {
        type  = "CAPACITY_PERCENT"
        value = 25
      }
    }
  }
  auto_rollback_configuration {
    alarms { alarm_name = "errors" }
  }
}`

// Canary is a rollout block with a canary and a limit on errors, and a smoke test.
const Canary = "rollout {\n canary_percent = 25\n max_error_percent = 1\n}\n" + SmokeTest

// SmokeTest is a smoke test that any model passes if it answers.
const SmokeTest = "smoke_test {\n body = \"{}\"\n attempts = 2\n }"

const (
	// RoleArgument sets the execution role.
	RoleArgument = `execution_role_arn = "` + acctest.Role + `"` + "\n"
	// Serverless makes a variant serverless.
	Serverless = "serverless_config {\n memory_size_in_mb = 1024\n max_concurrency = 2\n}\n"
)

// Action declares an action that is named "now".
func Action(name string, config ...string) string {
	return fmt.Sprintf("action \"sagemaker_%s\" \"now\" {\n config {\n%s\n}\n}\n", name, strings.Join(config, "\n"))
}

// Invoke returns the flag that runs an Action.
func Invoke(name string) string { return "-invoke=action.sagemaker_" + name + ".now" }

// ProviderBlock configures the provider.
func ProviderBlock(body string) string { return "provider \"sagemaker\" {\n" + body + "\n}\n" }

// ImportByID is an import block.
func ImportByID(to, id string) string {
	return fmt.Sprintf("import {\n to = %s\n id = %q\n}\n", to, id)
}

// SmokeWith is a smoke test of one attempt, with more arguments.
func SmokeWith(more string) string {
	return "smoke_test {\n body = \"{}\"\n attempts = 1\n" + more + "\n}\n"
}

// Planned is a planned_change that follows another.
func Planned(text string) string { return `" -> "` + text + `"` }

// ManyTags sets n tags.
func ManyTags(n int) string { return fmt.Sprintf(`tags = { for i in range(%d) : "k${i}" => "v" }`, n) }

// Watched is a rollout block with limits on errors and latency.
func Watched(more string) string {
	return "rollout {\n max_error_percent = 1\n max_latency_ms = 800\n" + more + "\n}\n"
}
