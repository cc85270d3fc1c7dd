package tf

import (
	"cmp"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/object"
)

// CurrentWorkspace returns a hash that stands for the state that Terraform works on. The protocol does not
// say which that is, so it is read from where Terraform runs: the workspace's name and the backend's
// settings or, for local state, the machine and the folder. If it changes, the provider only becomes more
// careful: it no longer resumes or replaces what an earlier run has left outside state.
func CurrentWorkspace() string {
	dataDir := cmp.Or(os.Getenv("TF_DATA_DIR"), ".terraform")
	// Either file is absent where there is nothing to say.
	selected, _ := os.ReadFile(filepath.Join(dataDir, "environment"))
	initialised, _ := os.ReadFile(filepath.Join(dataDir, "terraform.tfstate"))
	name := cmp.Or(os.Getenv("TF_WORKSPACE"), strings.TrimSpace(string(selected)), "default")

	var settings struct {
		Backend struct {
			Type   string
			Config json.RawMessage
		}
	}
	_ = json.Unmarshal(initialised, &settings)
	backend := settings.Backend
	if backend.Type != "" && backend.Type != "local" {
		return object.Hash(name, backend.Type, string(backend.Config))
	}
	host, _ := os.Hostname()
	dir, _ := os.Getwd()
	return object.Hash(name, host, dir, string(backend.Config))
}
