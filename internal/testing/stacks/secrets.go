package stacks

import (
	"fmt"
	"testing"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/acctest"
)

// Hush starts every secret. The keys of the secrets do not look like those of secrets.
const Hush = "hush-hush"

// EphemeralWord declares the ephemeral variable "word", from which SecretOf takes its secret.
const EphemeralWord = "variable \"word\" {\n ephemeral = true\n default = \"\"\n}\n"

// WithWord returns an Env that has EphemeralWord. It skips the test on a CLI without write-only arguments.
func WithWord(t *testing.T) *acctest.Env {
	t.Helper()
	NeedsWriteOnly(t)
	e := acctest.New(t, acctest.Options{})
	e.File("variables.tf", EphemeralWord)
	return e
}

// SecretOf is a container's plain variable and a secret one, at a version.
func SecretOf(version int) string {
	return fmt.Sprintf(`
environment                   = { PLAIN = "yes" }
secret_environment_wo         = jsonencode({ GREETING = var.word })
secret_environment_wo_version = %d`, version)
}
