package main

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/simulator"
)

const replaying = `
resource "sagemaker_deployment" "replayed" {
  provider           = aws
  name               = "replayed"
  execution_role_arn = "arn:aws:iam::123456789012:role/sagemaker"
  variant {
    image         = var.image
    instance_type = "ml.m5.large"
    environment   = { SIMULATOR_LATENCY_MS = %d }
  }
  replay {
    requests    = "requests.jsonl"
    sample      = %d
    concurrency = %d
  }
}
`

// replaySpeed times a replay from the arrival of its first request to the answer to its last.
func replaySpeed(ctx context.Context, b bench, r *report) error {
	const requests, concurrency = 10_000, 32
	var samples []sample
	for range b.runs {
		m, err := b.replay(ctx, requests, 100, requests, concurrency)
		if err != nil {
			return err
		}
		samples = append(samples, m)
	}
	work, floor := fmt.Sprintf("replay of %d requests of %s, %d at a time; its floor", requests, latency,
		concurrency), latency*requests/concurrency
	r.counts = append(r.counts, newLine(work, elapsed, samples, []sample{{elapsed: floor}}, ratioAtMost(1.2)))
	return nil
}

// replayMemory draws the default sample from 1 GB, in short lines and in long ones.
func replayMemory(ctx context.Context, b bench, r *report) error {
	small, err := b.replay(ctx, 500, 1000, 500, 4)
	if err != nil {
		return err
	}
	for _, length := range []int{1000, 1_000_000} {
		large, err := b.replay(ctx, 1e9/length, length, 500, 4)
		if err != nil {
			return err
		}
		r.count(fmt.Sprintf("replay from 1 GB, %d bytes a request; from 0.5 MB", length), providerMemory, large, small, atMost(200, "MB"))
	}
	return nil
}

// replay measures a create that replays a sample of a file with so many lines. Its elapsed time is the replay's alone.
func (b bench) replay(ctx context.Context, lines, length, size, concurrency int) (sample, error) {
	ours, err := metered(b.ours)
	if err != nil {
		return sample{}, err
	}
	config := configuration{hcl: fmt.Sprintf(replaying, latency.Milliseconds(), size, concurrency), endpoints: []string{"replayed"}}
	s, err := b.open(ctx, ours, config, simulator.Options{})
	if err != nil {
		return sample{}, err
	}
	defer s.close()
	path := filepath.Join(s.workspace.Dir, "requests.jsonl")
	defer os.Remove(path)
	if err := writeRequests(path, lines, length); err != nil {
		return sample{}, err
	}
	var mu sync.Mutex
	var arrivals []time.Time
	s.sim.Intercept(func(call simulator.Call) *simulator.Fault {
		mu.Lock()
		defer mu.Unlock()
		if call.Operation == "InvokeEndpoint" && len(call.Body) == length {
			arrivals = append(arrivals, call.Time)
		}
		return nil
	})
	m, err := s.apply(ctx, "v1")
	mu.Lock()
	defer mu.Unlock()
	if err != nil || len(arrivals) != size {
		return m, cmp.Or(err, fmt.Errorf("%d requests have arrived, of %d", len(arrivals), size))
	}
	m.elapsed = arrivals[size-1].Sub(arrivals[0]) + latency
	return m, nil
}

func writeRequests(path string, lines, length int) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	defer file.Close()
	buffered, padding := bufio.NewWriter(file), strings.Repeat("0", length-10)
	for i := range lines {
		fmt.Fprintf(buffered, "{\"request\": \"%09d,%s\"}\n", i, padding)
	}
	return buffered.Flush()
}
