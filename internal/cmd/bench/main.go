// Command bench runs the same configurations on this provider and on
// hashicorp/aws, against the simulator, and compares medians with the targets.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/tfcli"
)

// settings are the flags. The targets are meant for the defaults.
type settings struct {
	rows      []string
	runs      int
	stacks    int
	wait      time.Duration
	awsMirror string
}

// bench holds what every row needs.
type bench struct {
	settings
	cli, dir     string
	ours, theirs contender
}

func main() {
	log.SetFlags(0)
	if provider := os.Getenv(meteredVariable); provider != "" {
		if err := meter(provider); err != nil {
			log.Fatal(err)
		}
		return
	}
	s, err := parseFlags()
	if err == nil {
		err = run(s)
	}
	if err != nil {
		log.Fatal(err)
	}
}

func parseFlags() (settings, error) {
	var names []string
	for _, r := range rows {
		names = append(names, r.name)
	}
	var s settings
	usual := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return name == "scale" })
	chosen := flag.String("rows", strings.Join(usual, ","), "the rows to measure; scale is a further one, best run with TERRAFORM=tofu")
	flag.IntVar(&s.runs, "runs", 3, "the runs of which each figure is the median")
	flag.IntVar(&s.stacks, "stacks", 100, "the stacks in many, throttled, similar-rollout and shared-model; "+
		"similar-edit and scale have ten times as many")
	flag.DurationVar(&s.wait, "wait", 35*time.Second, "the time that an endpoint takes to create in the row wait")
	flag.StringVar(&s.awsMirror, "aws-mirror", "", "a filesystem mirror with one version of hashicorp/aws")
	flag.Parse()

	s.rows = strings.Split(*chosen, ",")
	for _, name := range s.rows {
		if !slices.Contains(names, name) {
			return s, fmt.Errorf("-rows: %q is not one of %s", name, strings.Join(names, ", "))
		}
	}
	if s.runs < 1 || s.stacks < 1 || s.wait < 0 {
		return s, errors.New("-runs and -stacks must be at least 1, and -wait not negative")
	}
	for _, r := range rows {
		if r.needsAWS && s.awsMirror == "" && slices.Contains(s.rows, r.name) {
			return s, fmt.Errorf("the row %s needs -aws-mirror: `make bench` sets it", r.name)
		}
	}
	return s, nil
}

func run(s settings) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	dir, err := os.MkdirTemp("", "bench")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)

	b := bench{settings: s, dir: dir}
	b.cli, err = tfcli.Find(ctx)
	if err != nil {
		return err
	}
	cliName, cliVersion, err := tfcli.Version(ctx, b.cli)
	if err != nil {
		return err
	}
	b.ours, err = ourProvider(ctx, dir)
	if err != nil {
		return err
	}
	if s.awsMirror != "" {
		b.theirs, err = awsProvider(ctx, dir, s.awsMirror)
		if err != nil {
			return err
		}
	}

	fmt.Printf("%s %s on %s/%s with %d cores; medians of %d runs.\n", cliName, cliVersion, runtime.GOOS, runtime.GOARCH, runtime.NumCPU(),
		s.runs)
	var report report
	var failures error
	for _, r := range rows {
		if !slices.Contains(s.rows, r.name) || ctx.Err() != nil {
			continue
		}
		log.Printf("Measuring %s", r.name)
		if err := r.measure(ctx, b, &report); err != nil {
			failures = errors.Join(failures, fmt.Errorf("%s: %w", r.name, err))
		}
	}
	report.print(os.Stdout, b)
	return failures
}
