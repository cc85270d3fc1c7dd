// Command demo shows a rollout that succeeds, two that are stopped and an incident, with the real
// CLI and the provider against the simulator. It checks what it narrates.
package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"
	"time"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/simulator"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/tfcli"
)

func main() {
	log.SetFlags(0)
	if err := run(); err != nil {
		log.Fatalf("\nThe demo stopped: %v", err)
	}
}

func run() error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	// `make demo | head` must not end the demo before it has cleaned up.
	signal.Ignore(syscall.SIGPIPE)

	dir, err := os.MkdirTemp("", "demo")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)

	sim, err := simulator.Start("127.0.0.1:0", simulator.Options{
		Durations: simulator.Durations{Create: time.Second, Update: time.Second, Rollback: time.Second, Delete: time.Second},
	})
	if err != nil {
		return err
	}
	defer sim.Close()

	w, cli, err := prepare(ctx, dir, sim.URL)
	if err != nil {
		return err
	}
	fmt.Printf("Running examples/demo with %s against a SageMaker simulator at %s.\n", cli, sim.URL)
	fmt.Println("Nothing reaches AWS. The CLI's plans are left out.")
	return newStory(w, filepath.Base(cli), sim).tell(ctx)
}

// prepare copies the example into dir and initialises it.
func prepare(ctx context.Context, dir, endpointURL string) (w *tfcli.Workspace, cli string, err error) {
	root, err := tfcli.ModuleRoot(ctx)
	if err != nil {
		return nil, "", err
	}
	example, err := os.ReadFile(filepath.Join(root, "examples", "demo", "main.tf"))
	if err != nil {
		return nil, "", err
	}
	cli, err = tfcli.Find(ctx)
	if err != nil {
		return nil, "", err
	}
	binary, err := tfcli.BuildProvider(ctx, dir)
	if err != nil {
		return nil, "", err
	}
	// A killed provider leaves its socket in TMPDIR.
	w, err = tfcli.New(tfcli.Options{CLI: cli, Dir: dir, ProviderBinary: binary, EndpointURL: endpointURL, Env: []string{"TMPDIR=" + dir}})
	if err != nil {
		return nil, "", err
	}
	if err := w.Write("main.tf", string(example)); err != nil {
		return nil, "", err
	}
	_, err = w.Succeed(ctx, "init")
	return w, cli, err
}
