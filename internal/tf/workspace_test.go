package tf

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/object"
)

func commandLine(line string, pid int) Command {
	return Command{args: strings.Fields(line), pid: pid}
}

func TestWorkspaceFollowsTheCommand(t *testing.T) {
	dir := t.TempDir()
	t.Chdir(dir)
	host, _ := os.Hostname()
	of := func(line string, pid int) string { return commandLine(line, pid).Workspace() }
	usual, other := object.Hash("default", host, dir, map[string]string{}), of("terraform apply -state=other", 1)
	for name, c := range map[string]struct {
		first, second string
		same          bool
	}{
		"an apply, as released":        {of("terraform apply", 1), usual, true},
		"a plan that is named test":    {of("terraform apply test", 2), usual, true},
		"a folder that is named test":  {of("terraform -chdir=test plan", 2), usual, true},
		"the usual state, by its name": {of("terraform plan -state=./terraform.tfstate", 2), usual, true},
		"another state":                {other, usual, false},
		"that state, spelt otherwise":  {of("tofu plan --state "+filepath.Join(dir, "other"), 2), other, true},
		"a test":                       {of("tofu -chdir=a test -verbose", 1), usual, false},
		"the same test":                {of("terraform test", 1), of("terraform test", 1), true},
		"the next test":                {of("terraform test", 1), of("terraform test", 2), false},
		"an unknown command":           {of("", 1), usual, false},
		"the next unknown command":     {of("", 1), of("", 2), false},
	} {
		if (c.first == c.second) != c.same {
			t.Errorf("%s: the workspaces are %s and %s", name, c.first, c.second)
		}
	}
	t.Setenv("TF_CLI_ARGS_apply", "-lock=false -state=other")
	if got := of("terraform apply", 1); got != other {
		t.Errorf("with -state in the environment the workspace is %s, want %s", got, other)
	}
}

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
		return commandLine("terraform apply", 1).Workspace()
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

func TestMayDestroy(t *testing.T) {
	for line, want := range map[string]bool{
		"terraform destroy": true, "tofu -chdir=a apply -destroy": true, "terraform plan --destroy=true": true, "terraform test": true, "": true,
		"terraform apply destroy": false, "terraform plan -destroy=false": false, "terraform -chdir=destroy plan": false,
	} {
		if got := commandLine(line, 1).MayDestroy(); got != want {
			t.Errorf("%q may destroy: %v", line, got)
		}
	}
}
