// Package tfcli runs the real terraform or tofu in an isolated folder, for the
// tests, the demo and the benchmark.
package tfcli

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/hashicorp/go-version"
	"github.com/hashicorp/hc-install/product"
	"github.com/hashicorp/hc-install/releases"
)

// PinnedTerraform is the version that Find installs when it finds no CLI.
const PinnedTerraform = "1.15.5"

// The names that Version reports.
const (
	Terraform = "Terraform"
	OpenTofu  = "OpenTofu"
)

// Find returns the absolute path of a CLI: TF_ACC_TERRAFORM_PATH, else
// terraform or tofu on PATH, else the pinned Terraform, which it installs.
func Find(ctx context.Context) (string, error) {
	if name := os.Getenv("TF_ACC_TERRAFORM_PATH"); name != "" {
		path, err := exec.LookPath(name)
		if err != nil {
			return "", fmt.Errorf("TF_ACC_TERRAFORM_PATH: %w", err)
		}
		return filepath.Abs(path)
	}
	for _, name := range []string{"terraform", "tofu"} {
		if path, err := exec.LookPath(name); err == nil {
			return filepath.Abs(path)
		}
	}
	path, err := Install(ctx, PinnedTerraform)
	if err != nil {
		return "", fmt.Errorf("neither terraform nor tofu is on PATH: %w", err)
	}
	return path, nil
}

// Install downloads and verifies a release of Terraform into the checkout's
// .build folder, unless it is there already, and returns its path.
func Install(ctx context.Context, release string) (string, error) {
	v, err := version.NewVersion(release)
	if err != nil {
		return "", err
	}
	root, err := ModuleRoot(ctx)
	if err != nil {
		return "", err
	}
	dir := filepath.Join(root, ".build", "tools", "terraform-"+release, "bin")
	path := filepath.Join(dir, product.Terraform.BinaryName())
	if _, err := os.Stat(path); err == nil {
		return path, nil
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return "", err
	}

	// Test packages run side by side: none may see a half-written binary.
	staging, err := os.MkdirTemp(dir, "download")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(staging)
	installer := releases.ExactVersion{Product: product.Terraform, Version: v, InstallDir: staging}
	downloaded, err := installer.Install(ctx)
	if err != nil {
		return "", fmt.Errorf("installing Terraform %s: %w", release, err)
	}
	return path, os.Rename(downloaded, path)
}

// Version reports whether cli is Terraform or OpenTofu, and which version.
func Version(ctx context.Context, cli string) (name string, v *version.Version, err error) {
	cmd := exec.CommandContext(ctx, cli, "version")
	cmd.Env = Environ("")
	out, err := cmd.Output()
	if err != nil {
		return "", nil, fmt.Errorf("%s version: %w", cli, err)
	}
	words := strings.Fields(string(out))
	if len(words) < 2 || (words[0] != Terraform && words[0] != OpenTofu) {
		return "", nil, fmt.Errorf("%s is neither Terraform nor OpenTofu: its version is %q", cli, out)
	}
	v, err = version.NewVersion(words[1])
	return words[0], v, err
}
