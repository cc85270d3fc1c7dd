package stacks

import (
	"testing"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/acctest"
)

// NeedsPromptState skips OpenTofu, which saves local state only every 20 seconds,
// and so forgets the generated names of a run that is killed.
func NeedsPromptState(t *testing.T) { acctest.Needs(t, "1.7.0", "") }

// NeedsWriteOnly skips the test on a CLI without write-only arguments.
func NeedsWriteOnly(t *testing.T) {
	t.Helper()
	acctest.Needs(t, "1.11.0", "1.11.0")
}

// NeedsQueriesAndActions skips the test on a CLI without queries and actions.
func NeedsQueriesAndActions(t *testing.T) {
	t.Helper()
	acctest.Needs(t, "1.14.0", "")
}
