package tfcli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"runtime"
	"strings"
)

// Source returns the provider's source address without a host, as a
// required_providers block has it. The namespace is the module's owner.
func Source() string {
	return strings.Split(reflect.TypeFor[Options]().PkgPath(), "/")[1] + "/sagemaker"
}

// RequiredProviders returns a terraform block that requires the provider.
func RequiredProviders() string {
	return fmt.Sprintf(`terraform {
  required_providers {
    sagemaker = {
      source = %q
    }
  }
}
`, Source())
}

// ModuleRoot returns the root of the checkout that holds the working directory.
func ModuleRoot(ctx context.Context) (string, error) {
	out, err := exec.CommandContext(ctx, "go", "env", "GOMOD").Output()
	if err != nil {
		return "", fmt.Errorf("go env GOMOD: %w", err)
	}
	goMod := strings.TrimSpace(string(out))
	if filepath.Base(goMod) != "go.mod" {
		return "", errors.New("the working directory is outside the provider's checkout")
	}
	return filepath.Dir(goMod), nil
}

// BuildProvider builds the provider into dir and returns the binary's absolute
// path. If SAGEMAKER_PROVIDER_BINARY is set, it returns that binary instead.
func BuildProvider(ctx context.Context, dir string) (binary string, err error) {
	if built := os.Getenv("SAGEMAKER_PROVIDER_BINARY"); built != "" {
		if _, err := os.Stat(built); err != nil {
			return "", fmt.Errorf("SAGEMAKER_PROVIDER_BINARY: %w", err)
		}
		return filepath.Abs(built)
	}
	root, err := ModuleRoot(ctx)
	if err != nil {
		return "", err
	}
	binary, err = filepath.Abs(filepath.Join(dir, binaryName()))
	if err != nil {
		return "", err
	}
	cmd := exec.CommandContext(ctx, "go", "build", "-trimpath", "-ldflags=-s -w", "-o", binary, ".")
	cmd.Dir = root
	cmd.Env = append(os.Environ(), "CGO_ENABLED=0")
	if out, err := cmd.CombinedOutput(); err != nil {
		return "", fmt.Errorf("building the provider: %w\n%s", err, out)
	}
	return binary, nil
}

func binaryName() string {
	if runtime.GOOS == "windows" {
		return "terraform-provider-sagemaker.exe"
	}
	return "terraform-provider-sagemaker"
}
