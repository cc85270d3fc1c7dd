package main

import (
	"context"
	"fmt"
	"time"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/simulator"
)

// published is a service with AWS's published rate limits, in which every transition takes as long.
func published(transition time.Duration) simulator.Options {
	durations := simulator.Durations{Create: transition, Update: transition, Delete: transition}
	return simulator.Options{Latency: latency, RateLimits: simulator.PublishedRateLimits(), Durations: durations}
}

// newImage times the apply of a new image. It does so once, since nearly all of the time is waiting.
func (b bench) newImage(ctx context.Context, c contender, config configuration, service simulator.Options) (sample, error) {
	s, err := b.open(ctx, c, config, service)
	if err != nil {
		return sample{}, fmt.Errorf("%s: %w", c.name, err)
	}
	defer s.close()
	if _, err := s.apply(ctx, "v1"); err != nil {
		return sample{}, fmt.Errorf("%s: %w", c.name, err)
	}
	return s.apply(ctx, "v2")
}

// rollOutUnderLimits gives 30 stacks a new image. Each needs five writes, and each kind of write is limited to one a second.
// The floor is for one kind after the other, which is roughly Terraform's order, after a refresh and with one transition.
func rollOutUnderLimits(ctx context.Context, b bench, r *report) error {
	const stacks, writes, transition = 30, 5, 10 * time.Second
	var samples [2][]sample
	for i, c := range []contender{b.ours, b.theirs} {
		m, err := b.newImage(ctx, c, stacksOf(stacks), published(transition))
		if err != nil {
			return err
		}
		samples[i] = []sample{m}
	}
	work := fmt.Sprintf("new image for %d stacks, published limits, %s a transition", stacks, transition)
	for _, m := range []metric{elapsed, apiCalls, throttledCalls} {
		r.compare(work, m, samples[0], samples[1], target{})
	}
	floor := refreshFloor(stacks) + stacks*writes*time.Second + transition
	r.count(work+"; its floor", elapsed, samples[0][0], sample{elapsed: floor}, ratioAtMost(1.15))
	return nil
}

// refreshFloor is how long it takes to describe so many objects of one kind under the published limit, with a second's worth at once.
func refreshFloor(objects int) time.Duration {
	rate := simulator.PublishedRateLimits()["DescribeEndpoint"]
	return time.Duration(max(0, float64(objects)-rate) / rate * float64(time.Second))
}

const proven = `
resource "sagemaker_deployment" "proven" {
  provider           = aws
  name               = "proven"
  execution_role_arn = "arn:aws:iam::123456789012:role/sagemaker"
  variant {
    image         = var.image
    instance_type = "ml.m5.large"
  }
  smoke_test {
    body = "{}"
  }
}
`

// provenRelease has two transitions that nothing can save: the candidate's start, and the update.
func provenRelease(ctx context.Context, b bench, r *report) error {
	const transition = 30 * time.Second
	m, err := b.newImage(ctx, b.ours, configuration{hcl: proven, endpoints: []string{"proven"}}, published(transition))
	if err != nil {
		return err
	}
	work := fmt.Sprintf("release with a smoke test, published limits, %s a transition; its floor", transition)
	r.count(work, elapsed, m, sample{elapsed: 2 * transition}, ratioAtMost(1.15))
	return nil
}
