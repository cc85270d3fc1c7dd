package main

import (
	"context"
	"fmt"
	"os"
	"time"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/simulator"
)

const latency = 20 * time.Millisecond

// rows run in this order. "one" is first because Linux counts this process's
// own peak memory, which grows with the simulator's, toward a child's.
var rows = []struct {
	name    string
	measure func(context.Context, bench, *report) error
	// needsAWS is set if the row cannot do without hashicorp/aws.
	needsAWS bool
}{
	{"one", planOne, true},
	{"many", planMany, true},
	{"throttled", planThrottled, true},
	{"wait", waitForEndpoint, true},
	{"limited-rollout", rollOutUnderLimits, true},
	{"proven-release", provenRelease, false},
	{"size", binarySize, true},
	{"replay-speed", replaySpeed, false},
	{"replay-memory", replayMemory, false},
	{"crowd", editInACrowd, false},
	{"similar-edit", editBesideSimilarNames, false},
	{"similar-rollout", rollOutSimilarNames, false},
	{"shared-model", rollOutComponents, false},
	{"scale", scale, false},
}

func planOne(ctx context.Context, b bench, r *report) error {
	ours, theirs, err := b.plans(ctx, 1, simulator.Options{})
	if err != nil {
		return err
	}
	r.compare("plan, 1 stack", elapsed, ours, theirs, timesFaster(10))
	r.compare("plan, 1 stack", largestProcess, ours, theirs, ratioAtMost(0.15))
	return nil
}

func planMany(ctx context.Context, b bench, r *report) error {
	ours, theirs, err := b.plans(ctx, b.stacks, simulator.Options{Latency: latency})
	if err != nil {
		return err
	}
	work := fmt.Sprintf("plan, %d stacks, %s a call", b.stacks, latency)
	r.compare(work, elapsed, ours, theirs, ratioAtMost(0.35))
	r.compare(work, apiCalls, ours, theirs, ratioAtMost(1))
	return nil
}

func planThrottled(ctx context.Context, b bench, r *report) error {
	ours, theirs, err := b.plans(ctx, b.stacks, published(0))
	if err != nil {
		return err
	}
	work := fmt.Sprintf("plan, %d stacks, published limits", b.stacks)
	r.compare(work, elapsed, ours, theirs, ratioAtMost(0.85))
	r.compare(work, apiCalls, ours, theirs, target{})
	r.counts = append(r.counts, newLine(work+"; its floor", elapsed, ours, []sample{{elapsed: refreshFloor(b.stacks)}}, target{}))
	return nil
}

// plans applies stacks with each contender, then has them plan in turns, so
// that a change in the machine's load hits both.
func (b bench) plans(ctx context.Context, stacks int, service simulator.Options) (ours, theirs []sample, err error) {
	var sites [2]*site
	for i, c := range []contender{b.ours, b.theirs} {
		sites[i], err = b.open(ctx, c, stacksOf(stacks), service)
		if err != nil {
			return nil, nil, fmt.Errorf("%s: %w", c.name, err)
		}
		defer sites[i].close()
		if _, err := sites[i].apply(ctx, "v1"); err != nil {
			return nil, nil, fmt.Errorf("%s: %w", c.name, err)
		}
	}
	var samples [2][]sample
	for range b.runs {
		for i, c := range []contender{b.ours, b.theirs} {
			m, err := sites[i].plan(ctx)
			if err != nil {
				return nil, nil, fmt.Errorf("%s: %w", c.name, err)
			}
			samples[i] = append(samples[i], m)
		}
	}
	return samples[0], samples[1], nil
}

func waitForEndpoint(ctx context.Context, b bench, r *report) error {
	var samples [2][]sample
	for range b.runs {
		for i, c := range []contender{b.ours, b.theirs} {
			s, err := b.open(ctx, c, stacksOf(1), simulator.Options{Durations: simulator.Durations{Create: b.wait}})
			if err != nil {
				return fmt.Errorf("%s: %w", c.name, err)
			}
			m, err := s.apply(ctx, "v1")
			s.close()
			if err != nil {
				return fmt.Errorf("%s: %w", c.name, err)
			}
			m.elapsed = time.Since(s.created.Load().Add(b.wait))
			samples[i] = append(samples[i], m)
		}
	}
	r.compare(fmt.Sprintf("from InService to the end of apply, after %s", b.wait), elapsed, samples[0], samples[1], atMost(5, "s"))
	return nil
}

func binarySize(_ context.Context, b bench, r *report) error {
	var megabytes [2]float64
	for i, c := range []contender{b.ours, b.theirs} {
		info, err := os.Stat(c.binary)
		if err != nil {
			return err
		}
		megabytes[i] = float64(info.Size()) / 1e6
	}
	r.comparisons = append(r.comparisons, line{"stripped binary", "size", "%.0f MB", megabytes[0], megabytes[1], atMost(65, "MB")})
	return nil
}

func scale(ctx context.Context, b bench, r *report) error {
	smallPlans, smallRollouts, err := b.plansAndRollouts(ctx, b.stacks)
	if err != nil {
		return err
	}
	largePlans, largeRollouts, err := b.plansAndRollouts(ctx, 10*b.stacks)
	if err != nil {
		return err
	}
	r.grow("plan", largePlans, smallPlans)
	r.grow("rollout of all", largeRollouts, smallRollouts)
	return nil
}

func (b bench) plansAndRollouts(ctx context.Context, stacks int) (plans, rollouts []sample, err error) {
	c, err := metered(b.ours)
	if err != nil {
		return nil, nil, err
	}
	s, err := b.open(ctx, c, stacksOf(stacks), simulator.Options{Latency: latency})
	if err != nil {
		return nil, nil, err
	}
	defer s.close()
	if _, err := s.apply(ctx, "v1"); err != nil {
		return nil, nil, err
	}
	for run := range b.runs {
		plan, err := s.plan(ctx)
		if err != nil {
			return nil, nil, err
		}
		rollout, err := s.apply(ctx, fmt.Sprintf("v%d", run+2))
		if err != nil {
			return nil, nil, err
		}
		plans, rollouts = append(plans, plan), append(rollouts, rollout)
	}
	return plans, rollouts, nil
}
