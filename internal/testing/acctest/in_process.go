package acctest

import (
	"errors"
	"os"
	"strings"
	"testing"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/object"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/provider"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/core"
)

// A command of the CLI takes several times as long as the provider's part in it. So only the main test of each feature
// has the CLI run all its commands. The others have package core run those that it can.

// allThroughCLI is how that package is held against the CLI, and how other CLIs get every test.
var allThroughCLI = os.Getenv("SAGEMAKER_TEST_CLI") == "1"

// featureTests are the names of the tests that have called ThroughCLI.
var featureTests object.SyncMap[string, bool]

// ThroughCLI has the CLI run every command of a test, and of its subtests.
func ThroughCLI(t *testing.T) { featureTests.Store(t.Name(), true) }

func (e *Env) isThroughCLI() bool {
	test, _, _ := strings.Cut(e.T.Name(), "/")
	return allThroughCLI || (featureTests.Get(test) && !e.isVariation)
}

// runInProcess reports false if the command needs the CLI.
func (e *Env) runInProcess(args []string) (output string, exitCode int, hasRun bool) {
	e.T.Helper()
	if e.isThroughCLI() || !e.mayAttach(args) {
		return "", 0, false
	}
	options, disconnect := e.providerOptions(args)
	defer disconnect()
	output, exitCode, err := core.Folder{Dir: e.Dir, Source: provider.Address, Options: options}.Run(e.T.Context(), args)
	if errors.Is(err, core.ErrNeedsCLI) {
		e.T.Logf("%v: %v", args, err)
		return "", 0, false
	}
	if err != nil {
		e.T.Fatalf("%v: %v\n%s", args, err, output)
	}
	return output, exitCode, true
}
