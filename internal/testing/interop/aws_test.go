package interop_test

import (
	"archive/zip"
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/acctest"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/interop"
)

const (
	v1 = "registry.example/app:v1"
	v2 = "registry.example/app:v2"
)

var mirrorVariables = map[string]string{interop.AWS5: "INTEROP_AWS5_MIRROR", interop.AWS6: "INTEROP_AWS_MIRROR"}

func TestMain(m *testing.M) {
	defer acctest.Cleanup()
	m.Run()
}

func needs(t *testing.T, variable string) string {
	t.Helper()
	value := os.Getenv(variable)
	if value == "" {
		t.Skipf("%s is not set: see make interop and make fixtures", variable)
	}
	return value
}

// withAWS returns an Env that also has the real hashicorp/aws. It is an
// override, because Terraform would checksum an installed one on every run.
func withAWS(t *testing.T, release string) *acctest.Env {
	t.Helper()
	mirror, err := filepath.Abs(needs(t, mirrorVariables[release]))
	if err != nil {
		t.Fatal(err)
	}
	root, platform := filepath.Join(mirror, "registry.terraform.io", interop.AWSSource), runtime.GOOS+"_"+runtime.GOARCH
	dir := filepath.Join(root, release, platform)
	if _, err := os.Stat(dir); err != nil {
		dir = unpack(t, filepath.Join(root, "terraform-provider-aws_"+release+"_"+platform+".zip"))
	}
	return acctest.New(t, acctest.Options{Overrides: map[string]string{interop.AWSSource: dir}})
}

func unpack(t *testing.T, archive string) (dir string) {
	t.Helper()
	files, err := zip.OpenReader(archive)
	if err != nil {
		t.Fatalf("the mirror holds the release neither unpacked nor packed: %v", err)
	}
	defer files.Close()
	dir = t.TempDir()
	if err := os.CopyFS(dir, files); err != nil {
		t.Fatal(err)
	}
	return dir
}

// TestRecordFixtures rewrites test-fixtures/hashicorp-aws.
func TestRecordFixtures(t *testing.T) {
	needs(t, mirrorVariables[interop.AWS5])
	t.Parallel()
	for release := range mirrorVariables {
		t.Run(release, func(t *testing.T) {
			e := withAWS(t, release)
			interop.Configure(e, interop.Original)
			e.Exits(0, "apply", "-auto-approve", "-parallelism=30")
			// State that its own provider finds out of date would prove nothing about ours.
			e.Exits(0, "plan", "-detailed-exitcode")
			interop.Record(e, release)
		})
	}
}
