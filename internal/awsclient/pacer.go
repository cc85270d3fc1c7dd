package awsclient

import (
	"context"
	"sync"
	"time"

	"github.com/aws/smithy-go/middleware"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/apierr"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/wait"
)

// AWS limits the rate of each operation. An account's limits may be above the published ones, may allow a burst, and are
// shared with its other callers. So each operation finds its own. It is not paced until a call is throttled. It then goes
// at the rate that has got through, and speeds up the more boldly the longer that goes well.
const (
	slowestRate = 0.5 // calls a second
	firstRate   = 5   // the least that pacing begins with
	slowDown    = 0.92
	speedUp     = 0.002 // times the calls that were held back, and have got through in a row
	// retryAfter is the part of an interval that passes before a throttled call's turn is given again.
	retryAfter = 0.25
	// idleIntervals without a call end the pacing, since a burst may be allowed again.
	idleIntervals = 5
	idleAtLeast   = 2 * time.Second
)

type pacer struct {
	// turn is held by the call that is next. The others work out their delay only then, at the rate of that time.
	turn chan struct{}

	mu       sync.Mutex
	rate     float64 // 0 while unpaced
	next     time.Time
	slowedAt time.Time
	streak   int         // the calls that have got through since slowedAt
	held     int         // those of them that had to wait: only they show that more is wanted
	hasHeld  bool        // a call has had to wait since the last answer
	recent   []time.Time // when the latest of them were sent
}

func newPacer() *pacer { return &pacer{turn: make(chan struct{}, 1)} }

func (p *pacer) interval() time.Duration { return time.Duration(float64(time.Second) / p.rate) }

// await returns when a call may be sent, or false if ctx has ended first.
func (p *pacer) await(ctx context.Context) bool {
	select {
	case p.turn <- struct{}{}:
		defer func() { <-p.turn }()
	case <-ctx.Done():
		return false
	}
	for delay := p.claim(time.Now()); delay > 0; delay = p.claim(time.Now()) {
		if !wait.Sleep(ctx, delay) {
			return false
		}
	}
	return true
}

// claim takes the next call's place if its time has come. Otherwise it returns when to ask again, since a throttled call brings it nearer.
func (p *pacer) claim(now time.Time) time.Duration {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.rate != 0 && now.Sub(p.next) > max(idleIntervals*p.interval(), idleAtLeast) {
		p.rate = 0
	}
	switch {
	case p.rate == 0:
	case now.Before(p.next):
		p.hasHeld = true
		return min(p.next.Sub(now), time.Duration(retryAfter*float64(p.interval())))
	default:
		p.next = now.Add(p.interval())
	}
	return 0
}

// observe learns from the answer to a call.
func (p *pacer) observe(sent, now time.Time, throttled bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for len(p.recent) > 0 && now.Sub(p.recent[0]) > time.Second {
		p.recent = p.recent[1:]
	}
	switch isNews := sent.After(p.slowedAt); {
	case !throttled:
		p.recent = append(p.recent, sent)
		if isNews {
			p.streak++
		}
		if isNews && p.hasHeld {
			p.held, p.hasHeld = p.held+1, false
			p.rate *= 1 + speedUp*float64(p.held)
		}
	case isNews:
		p.slow(now)
	}
}

func (p *pacer) slow(now time.Time) {
	if p.rate == 0 {
		p.rate = max(float64(len(p.recent)), firstRate)
	} else {
		// There was no room at slowedAt and there is none now, so the time between has not made room for one call more.
		atMost := float64(p.streak+1) / now.Sub(p.slowedAt).Seconds()
		p.rate = max(min(p.rate*slowDown, atMost), p.rate/2, slowestRate)
	}
	p.slowedAt, p.streak, p.held = now, 0, 0
	p.next = now.Add(time.Duration(retryAfter * float64(p.interval())))
}

// pacers holds the pacers of one region.
type pacers struct{ byOperation sync.Map }

func (ps *pacers) install(stack *middleware.Stack) error {
	stored, _ := ps.byOperation.LoadOrStore(stack.ID(), newPacer())
	p, _ := stored.(*pacer)
	// After the retry loop, to see each attempt; before signing, which dates it.
	return stack.Finalize.Insert(middleware.FinalizeMiddlewareFunc("Pace", p.attempt), "Retry", middleware.After)
}

func (p *pacer) attempt(
	ctx context.Context, in middleware.FinalizeInput, next middleware.FinalizeHandler,
) (middleware.FinalizeOutput, middleware.Metadata, error) {
	if !p.await(ctx) {
		return middleware.FinalizeOutput{}, middleware.Metadata{}, ctx.Err()
	}
	sent := time.Now()
	noteStart(ctx)
	out, metadata, err := next.HandleFinalize(ctx, in)
	p.observe(sent, time.Now(), apierr.Is(err, apierr.Throttled))
	noteAttempt(ctx, err)
	return out, metadata, err
}
