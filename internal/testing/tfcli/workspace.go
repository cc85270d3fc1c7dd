package tfcli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// Options describes a Workspace.
type Options struct {
	// CLI is the path of terraform or tofu.
	CLI string
	// Dir is the working directory. It is created if need be; the caller removes it.
	Dir string
	// ProviderBinary is the provider to offer under Source. It may be empty.
	ProviderBinary string
	// EndpointURL receives every AWS call.
	EndpointURL string
	// Mirrors are further filesystem mirrors, such as one with hashicorp/aws.
	// Their providers are offered under both CLIs' default registry hosts.
	Mirrors []string
	// DevOverride makes the provider usable without init, at the price of a
	// warning in the output of plan and apply.
	DevOverride bool
	// Overrides, with DevOverride, makes further providers usable without init or
	// checksums. It maps a source address to the folder that holds the binary.
	Overrides map[string]string
	// Env holds NAME=value entries that override the workspace's environment.
	Env []string
}

// Workspace is a folder in which the CLI can install only local providers and
// call only one endpoint. Commands never prompt and print no colours.
type Workspace struct {
	// Dir is the absolute path of the working directory.
	Dir string

	cli string
	env []string
}

// Result is the outcome of a command that ran to its end.
type Result struct {
	// Output holds standard output and standard error, interleaved.
	Output   string
	ExitCode int
}

// New prepares a workspace. Its own files go into a .tfcli folder in Dir, so
// calling New again on the same Dir keeps configuration and state.
func New(o Options) (*Workspace, error) {
	if o.CLI == "" || o.Dir == "" {
		return nil, errors.New("a workspace needs a CLI and a Dir")
	}
	dir, err := filepath.Abs(o.Dir)
	if err != nil {
		return nil, err
	}
	config, err := configureCLI(filepath.Join(dir, ".tfcli"), o)
	if err != nil {
		return nil, fmt.Errorf("configuring the CLI: %w", err)
	}
	own := []string{"TF_CLI_CONFIG_FILE=" + config, "TF_CLI_ARGS=-no-color", "TF_INPUT=0", "XDG_CACHE_HOME=" + filepath.Join(dir, ".tfcli")}
	return &Workspace{Dir: dir, cli: o.CLI, env: slices.Concat(Environ(o.EndpointURL), own, o.Env)}, nil
}

// With returns the same workspace with one more NAME=value in its environment.
func (w *Workspace) With(variable string) *Workspace {
	return &Workspace{Dir: w.Dir, cli: w.cli, env: append(slices.Clone(w.env), variable)}
}

// Write creates or replaces a file in the workspace, and any folder above it.
func (w *Workspace) Write(name, content string) error {
	path := filepath.Join(w.Dir, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return os.WriteFile(path, []byte(content), 0o644)
}

// Command prepares a run of the CLI in a process group of its own, whose ID is
// the CLI's process ID. The end of ctx kills the group, providers included.
func (w *Workspace) Command(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, w.cli, args...)
	cmd.Dir = w.Dir
	cmd.Env = slices.Clone(w.env)
	cmd.WaitDelay = 5 * time.Second
	isolate(cmd)
	return cmd
}

// Run runs the CLI. A non-zero exit code is a result, not an error: the error
// is for a command that could not start or that ctx cut short.
func (w *Workspace) Run(ctx context.Context, args ...string) (Result, error) {
	cmd := w.Command(ctx, args...)
	out, err := cmd.CombinedOutput()
	result := Result{Output: string(out), ExitCode: cmd.ProcessState.ExitCode()}
	if err != nil && ctx.Err() != nil {
		return result, fmt.Errorf("%s: %w", w.describe(args), ctx.Err())
	}
	if _, exited := errors.AsType[*exec.ExitError](err); err != nil && !exited {
		return result, fmt.Errorf("%s: %w", w.describe(args), err)
	}
	return result, nil
}

// Succeed is Run for a command that must exit with 0. It returns the output,
// which an error includes too.
func (w *Workspace) Succeed(ctx context.Context, args ...string) (string, error) {
	result, err := w.Run(ctx, args...)
	if err == nil && result.ExitCode != 0 {
		err = fmt.Errorf("%s exited with %d:\n%s", w.describe(args), result.ExitCode, result.Output)
	}
	return result.Output, err
}

func (w *Workspace) describe(args []string) string {
	return filepath.Base(w.cli) + " " + strings.Join(args, " ")
}
