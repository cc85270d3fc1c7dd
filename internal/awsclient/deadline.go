package awsclient

import (
	"context"
	"fmt"
	"time"

	"github.com/aws/smithy-go/middleware"
)

const (
	// attemptDeadline leaves room for the longest backoff within a minute.
	attemptDeadline = 40 * time.Second
	// invokeDeadline is longer than the 60 seconds that a container has.
	invokeDeadline = 70 * time.Second
)

// unansweredError says that an attempt got no reply in time. It does not wrap
// the context's error, which would pass for the end of the whole operation.
type unansweredError struct{ after time.Duration }

func (e unansweredError) Error() string { return fmt.Sprintf("AWS did not answer within %s", e.after) }

// RetryableError is what the SDK's retryer asks.
func (unansweredError) RetryableError() bool { return true }

// within runs one attempt under a deadline of its own.
func within(ctx context.Context, limit time.Duration, attempt func(context.Context) error) error {
	bounded, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	err := attempt(bounded)
	if err != nil && bounded.Err() != nil && ctx.Err() == nil {
		return unansweredError{limit}
	}
	return err
}

// beginsWithin is within for a reply that its caller goes on reading, under a deadline of its own.
func beginsWithin(ctx context.Context, limit time.Duration, attempt func(context.Context) error) error {
	bounded, cancel := context.WithCancel(ctx)
	timer := time.AfterFunc(limit, cancel)
	err := attempt(bounded)
	if inTime := timer.Stop(); !inTime && ctx.Err() == nil {
		return unansweredError{limit}
	}
	return err
}

// installDeadline bounds each attempt, from after the pacer's delay until its reply has been read.
func installDeadline(stack *middleware.Stack) error {
	limit, bounded := attemptDeadline, within
	switch stack.ID() {
	case "InvokeEndpoint":
		limit = invokeDeadline
	case "InvokeEndpointWithResponseStream":
		limit, bounded = invokeDeadline, beginsWithin
	case "GetObject":
		bounded = beginsWithin
	}
	bound := func(ctx context.Context, in middleware.FinalizeInput, next middleware.FinalizeHandler) (
		out middleware.FinalizeOutput, metadata middleware.Metadata, err error,
	) {
		err = bounded(ctx, limit, func(ctx context.Context) (err error) {
			out, metadata, err = next.HandleFinalize(ctx, in)
			return err
		})
		return out, metadata, err
	}
	return stack.Finalize.Insert(middleware.FinalizeMiddlewareFunc("Deadline", bound), "Pace", middleware.After)
}
