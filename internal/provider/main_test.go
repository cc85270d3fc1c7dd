package provider_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/hashicorp/terraform-plugin-testing/helper/resource"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/simulator"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/acctest"
)

func onRealAWS() bool { return os.Getenv("SAGEMAKER_ACC_REAL_AWS") == "1" }

// TestMain runs the sweepers instead of the tests when it is given -sweep.
func TestMain(m *testing.M) { resource.TestMain(suite{m}) }

type suite struct{ *testing.M }

// Run points this process at a simulator, unless real AWS was asked for. The
// TestAcc tests serve the provider in this process; the others start their own.
func (s suite) Run() int {
	defer acctest.Cleanup()
	if onRealAWS() {
		return s.M.Run()
	}
	sim, err := simulator.Start("", simulator.Options{})
	if err != nil {
		fmt.Println(err)
		return 1
	}
	defer sim.Close()
	dir, err := os.MkdirTemp("", "cli")
	if err != nil {
		fmt.Println(err)
		return 1
	}
	defer os.RemoveAll(dir)
	if err := isolate(sim.URL, filepath.Join(dir, "empty.tfrc")); err != nil {
		fmt.Println(err)
		return 1
	}
	return s.M.Run()
}

func isolate(url, cliConfig string) error {
	return errors.Join(os.WriteFile(cliConfig, nil, 0o600), acctest.Isolate(url), os.Setenv("TF_CLI_CONFIG_FILE", cliConfig))
}
