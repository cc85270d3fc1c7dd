package tf

import (
	"cmp"
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/object"
)

var (
	// locatingSettings say where a backend keeps the state. The others, credentials among them, may differ from run to run.
	locatingSettings = []string{
		"address", "bucket", "conn_str", "container_name", "hostname", "key", "namespace", "organization", "path", "prefix",
		"schema_name", "secret_suffix", "storage_account_name", "workspace_key_prefix", "workspaces",
	}
	// locatingVariables stand in for such settings, by type of backend.
	locatingVariables = map[string][]string{
		"cloud":      {"TF_CLOUD_HOSTNAME", "TF_CLOUD_ORGANIZATION"},
		"consul":     {"CONSUL_HTTP_ADDR"},
		"http":       {"TF_HTTP_ADDRESS"},
		"kubernetes": {"KUBE_NAMESPACE"},
		"pg":         {"PG_CONN_STR", "PG_SCHEMA_NAME", "PGHOST", "PGDATABASE"},
	}
	credentialsInAddress = regexp.MustCompile(`//[^/@]*@|password=[^\s&"]*`)
)

// Workspace returns a hash that stands for the state that Terraform works on. The protocol does not
// say which that is, so it is read from where Terraform runs: the workspace's name and the place of remote
// state or, failing that, the machine and the folder. If it changes, the provider only becomes more
// careful: it no longer resumes or replaces what an earlier run has left outside state.
//
// A test keeps its state in memory, so it has a workspace of its own, which lasts as long as the CLI's process.
func (c Command) Workspace() string {
	host, _ := os.Hostname()
	dir, _ := filepath.Abs(c.dir)
	if c.MayBeTest() {
		return object.Hash("process", host, dir, c.pid)
	}
	if remoteRun := os.Getenv("TFC_WORKSPACE_SLUG"); remoteRun != "" {
		return object.Hash(remoteRun)
	}
	dataDir := cmp.Or(os.Getenv("TF_DATA_DIR"), filepath.Join(dir, ".terraform"))
	// Either file is absent where there is nothing to say.
	selected, _ := os.ReadFile(filepath.Join(dataDir, "environment"))
	initialised, _ := os.ReadFile(filepath.Join(dataDir, "terraform.tfstate"))
	name := cmp.Or(os.Getenv("TF_WORKSPACE"), strings.TrimSpace(string(selected)), "default")

	var file struct{ Backend backend }
	_ = json.Unmarshal(initialised, &file)
	place := file.Backend.place()
	if file.Backend.Type != "local" && len(place) > 0 {
		return object.Hash(name, file.Backend.Type, place)
	}
	// The flag overrides the local backend's path. Remote backends ignore it.
	if path := c.stateFlag(); path != "" {
		if relative, err := filepath.Rel(dir, path); err == nil {
			path = relative
		}
		path = filepath.Clean(path)
		if isDefault := name == "default" && len(place) == 0 && path == "terraform.tfstate"; !isDefault {
			place["path"] = strconv.Quote(path)
		}
	}
	return object.Hash(name, host, dir, place)
}

type backend struct {
	Type   string
	Config jsonObject
}

func (b backend) place() map[string]string {
	place := map[string]string{}
	add := func(name, value string) {
		if value != "" && value != "null" {
			place[name] = credentialsInAddress.ReplaceAllString(value, "")
		}
	}
	for _, name := range locatingSettings {
		add(name, string(b.Config[name]))
	}
	for _, name := range locatingVariables[b.Type] {
		add(name, os.Getenv(name))
	}
	return place
}
