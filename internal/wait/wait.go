// Package wait holds the one status waiter, and the retry loop that shares its pace.
package wait

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/hashicorp/terraform-plugin-log/tflog"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/apierr"
)

const (
	firstPause   = 100 * time.Millisecond
	longestPause = 4 * time.Second

	// Visibility is how long a new object, or a change, may stay unseen by reads.
	Visibility = 30 * time.Second
	// SecondLook is how long a read that may be stale is repeated, where waiting for Visibility would cost too much.
	SecondLook = time.Second / 2
	// Propagation is how long IAM may take to make a new role or policy work.
	Propagation = 2 * time.Minute
)

// Gone is the status of an object that does not exist.
const Gone = "not found"

// State is what one probe saw.
type State struct{ Status, Reason string }

// Spec describes a wait. A status in neither Done nor Failed is pending, so one
// that AWS adds later is waited out. Gone, unless listed, is pending for as long
// as a new object may be invisible and failed after that.
type Spec[T any] struct {
	What         string // such as `endpoint "demo"`
	Probe        func(context.Context) (T, State, error)
	Done, Failed []string
}

// FailedError reports that the object reached a status in Spec.Failed.
type FailedError struct {
	What string
	State
}

func (e *FailedError) Error() string { return e.What + " is " + e.describe() }

// StoppedError reports that the deadline passed, or the user interrupted, first.
type StoppedError struct {
	What string
	State
	Cause error
}

func (e *StoppedError) Error() string {
	why := "interrupted"
	if errors.Is(e.Cause, context.DeadlineExceeded) {
		why = "timed out"
	}
	if e.Status == "" {
		return fmt.Sprintf("%s while waiting for %s", why, e.What)
	}
	return fmt.Sprintf("%s while waiting for %s, which was last %s", why, e.What, e.describe())
}

func (e *StoppedError) Unwrap() error { return e.Cause }

func (s State) describe() string {
	if s.Reason == "" {
		return s.Status
	}
	return s.Status + ": " + s.Reason
}

// For probes until the status is done or failed, or ctx ends. It returns the
// last object seen in every case.
func For[T any](ctx context.Context, spec Spec[T]) (T, error) {
	var (
		object T
		last   State
		pace   pace
	)
	start := time.Now()
	for {
		seen, state, err := spec.Probe(ctx)
		switch {
		case err == nil:
			if state.Status != last.Status {
				tflog.Debug(ctx, spec.What+" is "+state.Status, map[string]any{"waited": time.Since(start).Round(time.Second).String()})
			}
			object, last = seen, state
			if slices.Contains(spec.Done, state.Status) {
				return object, nil
			}
			if slices.Contains(spec.Failed, state.Status) || (state.Status == Gone && time.Since(start) >= Visibility) {
				return object, &FailedError{What: spec.What, State: state}
			}
		case ctx.Err() == nil && !apierr.Is(err, apierr.Throttled, apierr.Transient):
			return object, err
		}
		if !pace.pause(ctx) {
			return object, &StoppedError{What: spec.What, State: last, Cause: ctx.Err()}
		}
	}
}

// Retry repeats call while again accepts its error, for at most window (0 for
// as long as ctx lasts). It returns the last error that call itself gave.
func Retry(ctx context.Context, window time.Duration, again func(error) bool, call func() error) error {
	var (
		pace pace
		last error
	)
	start := time.Now()
	for {
		err := call()
		if err != nil && ctx.Err() != nil && last != nil {
			return last
		}
		if err == nil || !again(err) || (window > 0 && time.Since(start) >= window) || !pace.pause(ctx) {
			return err
		}
		last = err
	}
}

// On makes Retry's predicate from kinds of error.
func On(kinds ...apierr.Kind) func(error) bool {
	return func(err error) bool { return apierr.Is(err, kinds...) }
}

// pace backs off with jitter, so that parallel waits do not call in step.
type pace struct{ next time.Duration }

func (p *pace) pause(ctx context.Context) bool {
	p.next = min(max(p.next*3/2, firstPause), longestPause)
	return Sleep(ctx, p.next-rand.N(p.next/4))
}

// Sleep reports whether the time has passed before ctx has ended.
func Sleep(ctx context.Context, d time.Duration) bool {
	timer := time.NewTimer(d)
	defer timer.Stop()
	select {
	case <-ctx.Done():
		return false
	case <-timer.C:
		return ctx.Err() == nil
	}
}
