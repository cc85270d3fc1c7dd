package interop

import (
	"encoding/json"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/acctest"
)

// The releases of hashicorp/aws that the fixtures come from.
const (
	AWS5 = "5.100.0"
	AWS6 = "6.46.0"
)

const (
	stateFile = "terraform.tfstate"
	callsFile = "calls.json"
)

// RollbackAlarms are those that the fixtures' configuration names, and does not create.
var RollbackAlarms = []string{"errors", "latency"}

// call is a request that changed something in SageMaker.
type call struct {
	Operation string          `json:"operation"`
	Body      json.RawMessage `json:"body"`
}

// Instance is a resource instance in state.
type Instance struct {
	Type, Provider string
	Attributes     struct {
		ID, ARN string
		Volume  string `json:"home_efs_file_system_id"`
	}
}

// Instances returns the resource instances in the working directory's state.
func Instances(e *acctest.Env) []Instance {
	e.T.Helper()
	return instancesIn(e, read(e, e.Dir, stateFile))
}

func instancesIn(e *acctest.Env, file string) (all []Instance) {
	e.T.Helper()
	var state struct {
		Resources []struct {
			Type, Provider string
			Instances      []Instance
		}
	}
	e.Must(json.Unmarshal([]byte(file), &state))
	for _, r := range state.Resources {
		for _, instance := range r.Instances {
			instance.Type, instance.Provider = r.Type, r.Provider
			all = append(all, instance)
		}
	}
	return all
}

func read(e *acctest.Env, path ...string) string {
	e.T.Helper()
	content, err := os.ReadFile(filepath.Join(path...))
	e.Must(err)
	return string(content)
}

// Record saves the state, and the calls that made its objects, as the fixture of a release.
func Record(e *acctest.Env, release string) {
	e.T.Helper()
	var calls []call
	for _, c := range e.Sim.Calls() {
		if c.IsWrite() && c.Status == http.StatusOK {
			calls = append(calls, call{c.Operation, c.Body})
		}
	}
	recorded, err := json.MarshalIndent(calls, "", "  ")
	e.Must(err)
	dir := filepath.Join(fixtures(e), release)
	e.Must(os.MkdirAll(dir, 0o755))
	e.Must(os.WriteFile(filepath.Join(dir, callsFile), append(recorded, '\n'), 0o644))
	e.Must(os.WriteFile(filepath.Join(dir, stateFile), []byte(read(e, e.Dir, stateFile)), 0o644))
}

// Restore gives an empty Env the objects and the state that a release of
// hashicorp/aws made from the fixtures' configuration.
func Restore(e *acctest.Env, release string) {
	e.T.Helper()
	var calls []call
	e.Must(json.Unmarshal([]byte(read(e, fixtures(e), release, callsFile)), &calls))
	state := read(e, fixtures(e), release, stateFile)
	recorded := instancesIn(e, state)

	// A new domain and its volume get new IDs, which take the place of the recorded ones.
	ids := strings.NewReplacer()
	for _, c := range calls {
		e.Replay("sagemaker", c.Operation, ids.Replace(string(c.Body)))
		if c.Operation == "CreateDomain" {
			was := recorded[slices.IndexFunc(recorded, func(i Instance) bool { return i.Type == "aws_sagemaker_domain" })].Attributes
			id := e.AWS.Domains()[0]
			domain, _ := e.AWS.Domain(id)
			ids = strings.NewReplacer(was.ID, id, was.Volume, domain.Volume)
		}
	}
	e.MakeAlarms(RollbackAlarms...)
	e.File(stateFile, ids.Replace(state))
	e.Sim.ResetCalls()
}

// ManagedBy requires every resource in state to belong to the provider with a source address.
func ManagedBy(e *acctest.Env, source string) {
	e.T.Helper()
	for _, i := range Instances(e) {
		if !strings.Contains(i.Provider, "/"+source+`"]`) {
			e.T.Fatalf("%s %s belongs to %s, want %s", i.Type, i.Attributes.ID, i.Provider, source)
		}
	}
}

// Quietly runs a plan or an apply that must change no resource and write nothing to AWS.
func Quietly(e *acctest.Env, args ...string) acctest.Output {
	e.T.Helper()
	e.Sim.ResetCalls()
	out := e.Exits(0, args...)
	if out.Count("No changes.") == 0 {
		out.Says("Plan: 0 to add, 0 to change, 0 to destroy.")
	}
	acctest.Equal(e.T, "writes", e.Writes(), nil)
	return out
}
