package acctest

import (
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/simulator"
)

const policyFile = "examples/guides/iam/policy.json"

// documentedActions are the policy's, by statement.
var documentedActions = sync.OnceValues(func() (map[string][]string, error) {
	root, err := moduleRoot()
	if err != nil {
		return nil, err
	}
	text, err := os.ReadFile(filepath.Join(root, policyFile))
	if err != nil {
		return nil, err
	}
	var policy struct {
		Statement []struct {
			Sid    string
			Action []string
		}
	}
	err = json.Unmarshal(text, &policy)
	actions := map[string][]string{}
	for _, statement := range policy.Statement {
		actions[statement.Sid] = statement.Action
	}
	return actions, err
})

// AllowOnly has the simulator refuse all that the named statements of the IAM guide's policy do not allow.
func (e *Env) AllowOnly(statements ...string) (lift func()) {
	e.T.Helper()
	documented, err := documentedActions()
	e.Must(err)
	var actions []string
	for _, name := range statements {
		if documented[name] == nil {
			e.T.Fatalf("%s has no statement %s", policyFile, name)
		}
		actions = append(actions, documented[name]...)
	}
	return e.Sim.AllowOnly(actions...)
}

// holdToPolicy fails the test if the provider makes a call that the IAM guide's policy does not allow.
func holdToPolicy(t *testing.T, sim *simulator.Server) {
	t.Helper()
	documented, err := documentedActions()
	if err != nil {
		t.Fatal(err)
	}
	allowed := slices.Concat(slices.Collect(maps.Values(documented))...)
	t.Cleanup(sim.Intercept(func(c simulator.Call) *simulator.Fault {
		ours := strings.Contains(c.UserAgent, "terraform-provider-sagemaker/")
		for _, action := range c.Actions {
			if ours && c.Service != "sts" && !slices.Contains(allowed, action) {
				t.Errorf("%s lacks %s, which %s needs", policyFile, action, c.Operation)
			}
		}
		return nil
	}))
}
