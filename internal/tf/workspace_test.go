package tf

import (
	"os"
	"path/filepath"
	"testing"
)

func TestWorkspaceFollowsThePlaceOfTheState(t *testing.T) {
	// Each run is in a folder of its own, as CI jobs are.
	run := func(backend, config, address string) string {
		dir := t.TempDir()
		t.Chdir(dir)
		t.Setenv("TF_DATA_DIR", dir)
		t.Setenv("TF_HTTP_ADDRESS", address)
		text := `{"backend": {"type": "` + backend + `", "config": {` + config + `}}}`
		if err := os.WriteFile(filepath.Join(dir, "terraform.tfstate"), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		return CurrentWorkspace()
	}
	for name, c := range map[string]struct {
		first, second string
		same          bool
	}{
		"another key":      {run("s3", `"bucket": "b", "key": "one"`, ""), run("s3", `"bucket": "b", "key": "two"`, ""), false},
		"another password": {run("http", `"address": "a", "password": "1"`, ""), run("http", `"address": "a", "password": "2"`, ""), true},
		"another password in the address": {
			run("pg", `"conn_str": "postgres://ci:1@db/state"`, ""), run("pg", `"conn_str": "postgres://ci:2@db/state"`, ""), true,
		},
		"another address in the environment":  {run("http", `"address": null`, "one"), run("http", `"address": null`, "two"), false},
		"the same address in the environment": {run("http", "", "one"), run("http", "", "one"), true},
		"nothing that locates the state":      {run("novel", `"where": "a"`, ""), run("novel", `"where": "a"`, ""), false},
		"local state":                         {run("local", `"path": "a"`, ""), run("local", `"path": "a"`, ""), false},
	} {
		if (c.first == c.second) != c.same {
			t.Errorf("%s: the workspaces are %s and %s", name, c.first, c.second)
		}
	}
}
