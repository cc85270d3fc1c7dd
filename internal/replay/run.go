package replay

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/smoke"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/wait"
)

const (
	// livePause is the least time between the starts of two requests to the live model, which gets one at a time.
	livePause = 100 * time.Millisecond
	// mostKept is how many bytes of the new model's answers wait for those of the live one. Beyond that, it is asked again.
	mostKept = 8 << 20
)

// Run is one replay on one model.
type Run struct {
	Replay
	Runner smoke.Runner
	Drawn  *Sample
	To     smoke.Target
	// Live, if set, is the model that serves. A request that it fails too is excused.
	Live *smoke.Target
	// DistrustsLive says that the live model is being fled from, so that its answers, captured or fresh, are no measure.
	DistrustsLive bool
	// Progress is told how far the run has got, by one goroutine at a time.
	Progress func(string)

	outcomes outcomes
	kept     atomic.Int64
	fields   fields
}

// outcome is how one request has gone.
type outcome struct {
	entry *entry
	took  time.Duration
	// failure says how it has failed, if it has.
	failure             string
	isExcused, compared bool
	gap                 *smoke.Gap
	// needsLive says that the live model has yet to be asked. answer is the new one's, if it waits for that.
	needsLive bool
	answer    []byte
}

// Do sends the sample. An error means that the replay could not be run: what the model has done is in the Summary.
func (r *Run) Do(ctx context.Context) (Summary, error) {
	r.outcomes = make(outcomes, r.Drawn.Len())
	if err := r.sendAll(ctx, len(r.outcomes), r.send); err != nil {
		return Summary{}, err
	}
	if r.summary().isSlow() { // the first requests have met a cold model, over new connections
		if err := r.sendAll(ctx, min(r.Concurrency, len(r.outcomes)), r.timeAgain); err != nil {
			return Summary{}, err
		}
	}
	if err := r.askLive(ctx); err != nil {
		return Summary{}, err
	}
	for _, o := range r.outcomes {
		if o.gap != nil {
			o.gap.Place = r.fields.masked(o.gap.Place)
		}
	}
	return r.summary(), nil
}

// sendAll does something for the first n requests, at the replay's concurrency. It stops at the first error.
func (r *Run) sendAll(ctx context.Context, n int, do func(context.Context, int) error) error {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	var workers sync.WaitGroup
	var next atomic.Int64
	finished := make(chan struct{}, n)
	for range min(r.Concurrency, n) {
		workers.Go(func() {
			for i := int(next.Add(1)) - 1; i < n && ctx.Err() == nil; i = int(next.Add(1)) - 1 {
				if err := do(ctx, i); err != nil {
					stop(err)
					return
				}
				finished <- struct{}{}
			}
		})
	}
	for done := 1; done <= n && ctx.Err() == nil; done++ {
		select {
		case <-ctx.Done():
		case <-finished:
			r.tell(done, n, "requests sent")
		}
	}
	workers.Wait()
	return context.Cause(ctx)
}

// tell reports every tenth of the way, but no fewer requests than 50 at a time.
func (r *Run) tell(done, n int, what string) {
	if done%max(n/10, 50) == 0 {
		r.Progress(fmt.Sprintf("%d of %d %s", done, n, what))
	}
}

// testOf returns one request as a test, and the answer that was recorded for it, or nil.
func (r *Run) testOf(ctx context.Context, e *entry) (_ smoke.Test, recorded []byte, _ error) {
	line, err := r.Drawn.record(ctx, *e)
	test := r.Test
	test.Attempts, test.Request.Body = 1, line.request
	test.Request.ContentType = new(cmp.Or(line.contentType, aws.ToString(test.Request.ContentType), line.usualType))
	if line.customAttributes != "" {
		test.Request.CustomAttributes = &line.customAttributes
	}
	if r.DistrustsLive && r.Requests == Captured {
		return test, nil, err
	}
	return test, line.answer, err
}

// fetch returns an answer, or how the model has failed. It drops whatever the model has said about that.
func (r *Run) fetch(ctx context.Context, test smoke.Test, from smoke.Target) (_ smoke.Answer, failure string, _ error) {
	answer, err := r.Runner.Fetch(ctx, test, from)
	if blame, isBlamed := errors.AsType[*smoke.Failure](err); isBlamed {
		return answer, blame.Kind, ctx.Err()
	}
	return answer, "", err
}

func (r *Run) send(ctx context.Context, i int) error {
	o := &r.outcomes[i]
	o.entry = &r.Drawn.entries[i]
	test, recorded, err := r.testOf(ctx, o.entry)
	if err != nil {
		return err
	}
	answer, failure, err := r.fetch(ctx, test, r.To)
	o.took, o.failure = answer.Took, failure
	switch {
	case err != nil:
		return err
	case failure != "":
		o.needsLive = r.Live != nil
	case test.MaxDifference == nil:
	case recorded != nil:
		return r.compare(o, test, recorded, answer.Body)
	case r.Live != nil && !r.DistrustsLive:
		if o.needsLive = true; r.kept.Add(int64(len(answer.Body))) <= mostKept {
			o.answer = answer.Body
		}
	}
	return nil
}

func (r *Run) timeAgain(ctx context.Context, i int) error {
	o := &r.outcomes[i]
	test, _, err := r.testOf(ctx, o.entry)
	if err != nil {
		return err
	}
	answer, failure, err := r.fetch(ctx, test, r.To)
	if failure == "" {
		o.took = answer.Took
	}
	return err
}

func (r *Run) compare(o *outcome, test smoke.Test, want, got []byte) (err error) {
	r.fields.note(test.Request.Body, want, got)
	o.compared = true
	if o.gap, err = test.WidestGap(want, got); err != nil {
		return fmt.Errorf("%s: %w", o.entry, err)
	}
	return nil
}

// askLive sends the live model the requests that the new one has failed, and those that have no recorded answer.
// Once the verdict is sure, and there are enough cases to show, it spares production the rest.
func (r *Run) askLive(ctx context.Context) error {
	var due []*outcome
	for i := range r.outcomes {
		if r.outcomes[i].needsLive {
			due = append(due, &r.outcomes[i])
		}
	}
	var next time.Time
	for i, o := range due {
		if i%worstShown == 0 && r.summary().isSureToFail() {
			return nil
		}
		if !wait.Sleep(ctx, time.Until(next)) {
			return ctx.Err()
		}
		next = time.Now().Add(livePause)
		if err := r.holdAgainstLive(ctx, o); err != nil {
			return err
		}
		r.tell(i+1, len(due), "requests sent to the live model")
	}
	return nil
}

func (r *Run) holdAgainstLive(ctx context.Context, o *outcome) error {
	test, _, err := r.testOf(ctx, o.entry)
	if err != nil {
		return err
	}
	live, liveFailure, err := r.fetch(ctx, test, *r.Live)
	if err != nil {
		return fmt.Errorf("the live model could not be asked: %w", err)
	}
	answer := smoke.Answer{Body: o.answer}
	if o.failure == "" && liveFailure == "" && o.answer == nil {
		answer, o.failure, err = r.fetch(ctx, test, r.To)
	}
	o.needsLive, o.answer, o.isExcused = false, nil, o.failure != "" && liveFailure != ""
	if err != nil || o.failure != "" || liveFailure != "" {
		return err
	}
	return r.compare(o, test, live.Body, answer.Body)
}
