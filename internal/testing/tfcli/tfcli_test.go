package tfcli_test

import (
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/tfcli"
)

func TestEnvironDropsWhatLeadsToAnAccount(t *testing.T) {
	for _, name := range []string{"AWS_PROFILE", "AWS_ENDPOINT_URL_STS", "AWS_ACCESS_KEY_ID", "TF_CLI_ARGS", "https_proxy", "ALL_PROXY"} {
		t.Setenv(name, "from-the-parent")
	}
	t.Setenv("UNRELATED", "kept")

	env := tfcli.Environ("http://127.0.0.1:0/simulator")
	for _, entry := range env {
		if strings.HasSuffix(entry, "=from-the-parent") {
			t.Errorf("inherited %s", entry)
		}
	}
	for _, want := range []string{"UNRELATED=kept", "AWS_ENDPOINT_URL=http://127.0.0.1:0/simulator"} {
		if !slices.Contains(env, want) {
			t.Errorf("%s is missing", want)
		}
	}
}

func TestEmptyMirrorIsRefused(t *testing.T) {
	_, err := tfcli.New(tfcli.Options{CLI: "terraform", Dir: t.TempDir(), Mirrors: []string{t.TempDir()}})
	if err == nil || !strings.Contains(err.Error(), "holds no provider") {
		t.Fatalf("got %v, want a refusal", err)
	}
}

func TestAccInitInstallsOnlyFromMirrors(t *testing.T) {
	if os.Getenv("TF_ACC") == "" {
		t.Skip("set TF_ACC=1 to run the CLI")
	}
	cli, err := tfcli.Find(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	// init starts no provider, so any file will do for one.
	mirror := t.TempDir()
	binary := filepath.Join(mirror, "registry.terraform.io/hashicorp/other/1.0.0", runtime.GOOS+"_"+runtime.GOARCH, "terraform-provider-other")
	if err := os.MkdirAll(filepath.Dir(binary), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(binary, nil, 0o755); err != nil {
		t.Fatal(err)
	}

	for resource, wantExit := range map[string]int{"sagemaker_model": 0, "other_thing": 0, "absent_thing": 1} {
		w, err := tfcli.New(tfcli.Options{CLI: cli, Dir: t.TempDir(), ProviderBinary: binary, Mirrors: []string{mirror}})
		if err != nil {
			t.Fatal(err)
		}
		if err := w.Write("main.tf", tfcli.RequiredProviders()+`resource "`+resource+`" "x" {}`); err != nil {
			t.Fatal(err)
		}
		if got, err := w.Run(t.Context(), "init"); err != nil || got.ExitCode != wantExit {
			t.Errorf("init with %s: exit code %d, want %d: %v\n%s", resource, got.ExitCode, wantExit, err, got.Output)
		}
	}
}
