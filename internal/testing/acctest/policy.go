package acctest

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/simulator"
)

const policyFile = "examples/guides/iam/policy.json"

var documentedActions = sync.OnceValues(func() (map[string]bool, error) {
	root, err := moduleRoot()
	if err != nil {
		return nil, err
	}
	text, err := os.ReadFile(filepath.Join(root, policyFile))
	if err != nil {
		return nil, err
	}
	var policy struct{ Statement []struct{ Action []string } }
	err = json.Unmarshal(text, &policy)
	actions := map[string]bool{}
	for _, statement := range policy.Statement {
		for _, action := range statement.Action {
			actions[action] = true
		}
	}
	return actions, err
})

// holdToPolicy fails the test if the provider makes a call that the IAM guide's policy does not allow.
func holdToPolicy(t *testing.T, sim *simulator.Server) {
	t.Helper()
	allowed, err := documentedActions()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(sim.Intercept(func(c simulator.Call) *simulator.Fault {
		ours := strings.Contains(c.UserAgent, "terraform-provider-sagemaker/")
		if action := c.Service + ":" + c.Operation; ours && c.Service != "sts" && !allowed[action] {
			t.Errorf("%s lacks %s", policyFile, action)
		}
		return nil
	}))
}
