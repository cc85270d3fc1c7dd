package object

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/apierr"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/awsclient"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/wait"
)

// lastLook bounds the reads that go on after a timeout or Ctrl-C.
const lastLook = 10 * time.Second

// ExistsError reports that a name is taken by an object that is not ours to use.
type ExistsError struct {
	Subject apierr.Subject
	Name    string // as import takes it
}

func (e *ExistsError) Error() string { return fmt.Sprintf("%s %q already exists", e.Subject, e.Name) }

// IsTaken reports whether err is an ExistsError.
func IsTaken(err error) bool {
	_, taken := errors.AsType[*ExistsError](err)
	return taken
}

// Creation is one create call, for a name that the caller has seen to be free.
type Creation struct {
	Subject apierr.Subject
	Name    string
	Call    func(context.Context) error
	// Needs is a type of object that the call refers to. As that may be too new
	// to be visible, its absence is retried briefly.
	Needs apierr.Subject
	// Matches reports whether the object of that name is what Call sends.
	Matches func(context.Context) (bool, error)
}

// Create makes the call, riding out IAM propagation. SageMaker's create calls
// take no idempotency token, so after a lost reply the SDK's retry meets
// "already exists". The object counts as ours only if an attempt's outcome is
// in doubt and it matches what was sent.
func Create(ctx context.Context, c Creation) error {
	watched, inDoubt := awsclient.WatchDoubt(ctx)
	start := time.Now()
	err := wait.Retry(ctx, wait.Propagation, func(err error) bool {
		invisible := c.Needs != "" && apierr.Missing(err, c.Needs) && time.Since(start) < lastLook
		return invisible || apierr.Is(err, apierr.Propagation, apierr.Busy)
	}, func() error { return c.Call(watched) })

	if err != nil && inDoubt() {
		there, lookErr := c.tookEffect(ctx, apierr.Is(err, apierr.AlreadyExists))
		if there {
			return nil
		}
		if isUnanswered(lookErr) {
			return fmt.Errorf("%w\n\nAWS did not say whether %s %q was created all the same. If it was, import it or delete it",
				err, c.Subject, c.Name)
		}
	}
	if apierr.Is(err, apierr.AlreadyExists) {
		return &ExistsError{Subject: c.Subject, Name: c.Name}
	}
	return err
}

func isUnanswered(err error) bool {
	return apierr.Is(err, apierr.Other, apierr.Transient, apierr.Throttled)
}

// tookEffect is given longer than one request that goes unanswered, and a last look after a timeout or Ctrl-C.
func (c Creation) tookEffect(ctx context.Context, exists bool) (bool, error) {
	patient, cancel := context.WithTimeout(ctx, wait.Propagation)
	defer cancel()
	there, err := c.isThere(patient, exists)
	if there || ctx.Err() == nil {
		return there, err
	}
	last, cancel := Detach(ctx)
	defer cancel()
	return c.isThere(last, exists)
}

func (c Creation) isThere(ctx context.Context, exists bool) (matches bool, _ error) {
	start := time.Now()
	again := func(err error) bool {
		return isUnanswered(err) || time.Since(start) < time.Second || (exists && time.Since(start) < lastLook)
	}
	err := wait.Retry(ctx, 0, again, func() (err error) {
		matches, err = c.Matches(ctx)
		return err
	})
	return matches, err
}

// Detach returns a context that outlives a timeout or Ctrl-C by a few seconds,
// to find out what must be recorded in state.
func Detach(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeout(context.WithoutCancel(ctx), lastLook)
}
