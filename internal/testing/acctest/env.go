// Package acctest runs Terraform's commands against a simulator of the test's own, through the real CLI or in process.
// Unlike terraform-plugin-testing it can read warnings, interrupt an apply and kill it.
package acctest

import (
	"context"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/hashicorp/go-version"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/simulator"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/tfcli"
)

// Region is the provider's region unless a test configures another.
const Region = "us-east-1"

// Role is an execution role that the simulator accepts.
const Role = "arn:aws:iam::" + simulator.Account + ":role/serving"

// Options describe an Env. The zero value is an instant simulator and only this provider.
type Options struct {
	Simulator simulator.Options
	// Mirrors offer other providers; the test then declares its providers and runs init itself.
	Mirrors []string
	// Overrides offer other providers without init, as in tfcli.Options.
	Overrides map[string]string
	Env       []string
	// OwnProcess has every command start the built provider.
	OwnProcess bool
}

// Env is one working directory with one simulator. Its methods fail the test.
type Env struct {
	T   *testing.T
	Sim *simulator.Server
	// AWS is the simulator's state in Region.
	AWS *simulator.Region
	*tfcli.Workspace

	usersAlarms []string
	// needsProcess keeps its commands from being attached.
	needsProcess bool
	// workspaceID, if set, is what the built provider makes of its environment, in place of the folder.
	workspaceID string
	// isVariation is set for the second run of a test, which need not go through the CLI.
	isVariation bool
}

type toolset struct {
	cli, provider, name string
	version             *version.Version
}

var (
	buildDir string
	tools    = sync.OnceValues(func() (t toolset, err error) {
		ctx := context.Background()
		t.cli, err = tfcli.Find(ctx)
		if err != nil {
			return t, err
		}
		t.name, t.version, err = tfcli.Version(ctx, t.cli)
		if err != nil {
			return t, err
		}
		buildDir, err = os.MkdirTemp("", "provider")
		if err != nil {
			return t, err
		}
		t.provider, err = tfcli.BuildProvider(ctx, buildDir)
		return t, err
	})
)

// Cleanup removes the provider that was built. Call it at the end of TestMain.
func Cleanup() { os.RemoveAll(buildDir) }

func findTools(t *testing.T) toolset {
	t.Helper()
	if os.Getenv("TF_ACC") == "" {
		t.Skip("set TF_ACC=1, or run make test")
	}
	found, err := tools()
	if err != nil {
		t.Fatal(err)
	}
	return found
}

// Needs skips the test on a CLI older than the given version; "" skips it on that CLI altogether.
func Needs(t *testing.T, terraform, openTofu string) {
	t.Helper()
	found, least := findTools(t), terraform
	if strings.Contains(strings.ToLower(found.name), "tofu") {
		least = openTofu
	}
	if least == "" || found.version.LessThan(version.Must(version.NewVersion(least))) {
		t.Skipf("%s %s lacks the feature under test", found.name, found.version)
	}
}

// New makes the test parallel and gives it an Env. It skips the test without TF_ACC.
func New(t *testing.T, o Options) *Env {
	t.Helper()
	findTools(t)
	t.Parallel()
	sim, err := simulator.Start("", o.Simulator)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(sim.Close)
	holdToPolicy(t, sim)
	return newEnv(t, sim, o)
}

// Quirky is New with every unconfirmed behaviour of AWS read the other way.
func Quirky(t *testing.T) *Env {
	t.Helper()
	return New(t, Options{Simulator: simulator.Options{Quirks: simulator.AllQuirks()}})
}

// EitherWay runs a test under both readings of AWS's unconfirmed behaviours.
func EitherWay(t *testing.T, test func(*Env)) {
	t.Parallel()
	t.Run("likely", func(t *testing.T) { test(New(t, Options{})) })
	t.Run("quirky", func(t *testing.T) {
		e := Quirky(t)
		e.isVariation = true
		test(e)
	})
}

// Neighbour returns another working directory, with its own state, in the same account.
func (e *Env) Neighbour() *Env {
	other := newEnv(e.T, e.Sim, Options{OwnProcess: e.needsProcess})
	other.isVariation = e.isVariation
	return other
}

func newEnv(t *testing.T, sim *simulator.Server, o Options) *Env {
	t.Helper()
	found := findTools(t)
	workspace, err := tfcli.New(tfcli.Options{
		CLI: found.cli, Dir: t.TempDir(), ProviderBinary: found.provider, EndpointURL: sim.URL,
		Mirrors: o.Mirrors, DevOverride: len(o.Mirrors) == 0, Overrides: o.Overrides,
		// This saves making a key for each start of the provider, and collecting garbage in processes that end within a second.
		Env: append([]string{"TF_DISABLE_PLUGIN_TLS=1", "GOGC=off", "GOMEMLIMIT=400MiB"}, o.Env...),
	})
	if err != nil {
		t.Fatal(err)
	}
	e := &Env{T: t, Sim: sim, AWS: sim.Region(Region), Workspace: workspace}
	e.needsProcess = o.OwnProcess || len(o.Mirrors)+len(o.Overrides)+len(o.Env) > 0
	if len(o.Mirrors) == 0 {
		e.File("versions.tf", tfcli.RequiredProviders())
	}
	return e
}

// File writes a file in the working directory.
func (e *Env) File(name, content string) {
	e.T.Helper()
	e.Must(e.Write(name, content))
}

// Read returns a file of the working directory.
func (e *Env) Read(name string) string {
	e.T.Helper()
	content, err := os.ReadFile(filepath.Join(e.Dir, name))
	e.Must(err)
	return string(content)
}

// Must fails the test at once on an error.
func (e *Env) Must(err error) {
	e.T.Helper()
	if err != nil {
		e.T.Fatal(err)
	}
}

// Fixture returns a path inside test-fixtures.
func (e *Env) Fixture(path ...string) string {
	e.T.Helper()
	root, err := moduleRoot()
	e.Must(err)
	return filepath.Join(root, "test-fixtures", filepath.Join(path...))
}

var moduleRoot = sync.OnceValues(func() (string, error) { return tfcli.ModuleRoot(context.Background()) })

// Output is what a command printed.
type Output struct {
	t    *testing.T
	Text string
}

var whitespace = regexp.MustCompile(`\s+`)

// Count counts a text in the output, however Terraform has wrapped or aligned it.
func (o Output) Count(text string) int {
	return strings.Count(whitespace.ReplaceAllString(o.Text, " "), whitespace.ReplaceAllString(text, " "))
}

// Says requires each of the texts.
func (o Output) Says(texts ...string) Output {
	o.t.Helper()
	for _, text := range texts {
		if o.Count(text) == 0 {
			o.t.Fatalf("the output lacks %q:\n%s", text, o.Text)
		}
	}
	return o
}

// IsQuiet forbids every warning but the CLI's own about the provider being a local build.
func (o Output) IsQuiet() Output {
	o.t.Helper()
	if o.Count("Warning:") > o.Count("Warning: Provider development overrides") {
		o.t.Fatalf("the output has a warning:\n%s", o.Text)
	}
	return o
}

// Omits forbids each of the texts.
func (o Output) Omits(texts ...string) Output {
	o.t.Helper()
	for _, text := range texts {
		if o.Count(text) > 0 {
			o.t.Fatalf("the output has %q:\n%s", text, o.Text)
		}
	}
	return o
}
