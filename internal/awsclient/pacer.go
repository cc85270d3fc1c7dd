package awsclient

import (
	"context"
	"sync"
	"time"

	"github.com/aws/smithy-go/middleware"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/apierr"
)

// SageMaker's rate limits are per operation and unpublished, so each operation
// learns its own: unpaced until first throttled, it then drops to the rate that
// got through and creeps back up.
const (
	slowestRate = 0.5 // calls a second
	slowDown    = 0.9
	speedUp     = 1.005
)

type pacer struct {
	mu       sync.Mutex
	rate     float64 // 0 while unpaced
	next     time.Time
	slowedAt time.Time
	recent   []time.Time // the calls that got through in the last second
}

// reserve returns how long to wait before the next attempt.
func (p *pacer) reserve(now time.Time) time.Duration {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.rate == 0 {
		return 0
	}
	if p.next.Before(now) {
		p.next = now
	}
	delay := p.next.Sub(now)
	p.next = p.next.Add(time.Duration(float64(time.Second) / p.rate))
	return delay
}

// observe learns from an attempt that was reserved at the given time.
func (p *pacer) observe(reserved, now time.Time, throttled bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for len(p.recent) > 0 && now.Sub(p.recent[0]) > time.Second {
		p.recent = p.recent[1:]
	}
	switch {
	case !throttled:
		p.recent = append(p.recent, now)
		p.rate *= speedUp
	case reserved.Before(p.slowedAt):
		// Reserved at the old rate: it says nothing about the new one.
	case p.rate == 0:
		p.rate, p.slowedAt = max(float64(len(p.recent)), 5), now
	default:
		p.rate, p.slowedAt = max(min(p.rate*slowDown, float64(len(p.recent)+1)), p.rate/2, slowestRate), now
	}
}

// pacers holds the pacers of one region.
type pacers struct{ byOperation sync.Map }

func (ps *pacers) install(stack *middleware.Stack) error {
	stored, _ := ps.byOperation.LoadOrStore(stack.ID(), new(pacer))
	p, _ := stored.(*pacer)
	// After the retry loop, to see each attempt; before signing, which dates it.
	return stack.Finalize.Insert(middleware.FinalizeMiddlewareFunc("Pace", p.attempt), "Retry", middleware.After)
}

func (p *pacer) attempt(
	ctx context.Context, in middleware.FinalizeInput, next middleware.FinalizeHandler,
) (middleware.FinalizeOutput, middleware.Metadata, error) {
	reserved := time.Now()
	if delay := p.reserve(reserved); delay > 0 {
		select {
		case <-ctx.Done():
			return middleware.FinalizeOutput{}, middleware.Metadata{}, ctx.Err()
		case <-time.After(delay):
		}
	}
	noteStart(ctx)
	out, metadata, err := next.HandleFinalize(ctx, in)
	p.observe(reserved, time.Now(), apierr.Is(err, apierr.Throttled))
	noteAttempt(ctx, err)
	return out, metadata, err
}
