package provider_test

import (
	"flag"
	"os"
	"path/filepath"
	"testing"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/acctest"
)

const releasedDir = "../../test-fixtures/released"

var recordRelease = flag.String("record-release", "", "save the state that this build writes, as that of the named release")

// The plan compares revisions and the names of children with what this build
// computes, so it also fails if a hash has changed.
func TestStateOfEveryReleaseOpens(t *testing.T) {
	acctest.ThroughCLI(t)
	e := acctest.New(t, acctest.Options{})
	hcl, err := os.ReadFile(filepath.Join(releasedDir, "main.tf"))
	e.Must(err)
	e.ApplyOnly(string(hcl))
	if *recordRelease != "" {
		state, err := os.ReadFile(filepath.Join(e.Dir, "terraform.tfstate"))
		e.Must(err)
		e.Must(os.WriteFile(filepath.Join(releasedDir, *recordRelease+".tfstate"), state, 0o644))
	}

	states, err := filepath.Glob(filepath.Join(releasedDir, "*.tfstate"))
	if err != nil || len(states) == 0 {
		t.Fatalf("no released state: %v", err)
	}
	for _, path := range states {
		state, err := os.ReadFile(path)
		e.Must(err)
		later := e.Neighbour()
		later.File("terraform.tfstate", string(state))
		// No refresh: these are the same objects, but their IDs and times are new.
		later.PlanIsEmpty(string(hcl), "-refresh=false")
	}
}
