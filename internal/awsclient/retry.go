package awsclient

import (
	"context"
	"math/rand/v2"
	"strings"
	"sync/atomic"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/smithy-go/middleware"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/apierr"
)

// backoff starts lower than the SDK's own: the pacer already spaces out calls
// that were throttled.
type backoff struct{}

func (backoff) BackoffDelay(attempt int, _ error) (time.Duration, error) {
	ceiling := min(50*time.Millisecond<<min(max(attempt, 0), 10), 20*time.Second)
	return ceiling/2 + rand.N(ceiling/2), nil
}

// quotaIsFinal stops the SDK from retrying Application Auto Scaling's quota
// error, which it mistakes for throttling.
type quotaIsFinal struct{ aws.Retryer }

func (r quotaIsFinal) IsErrorRetryable(err error) bool {
	return !apierr.Is(err, apierr.Quota) && r.Retryer.IsErrorRetryable(err)
}

type doubtKey struct{}

// WatchDoubt returns a context, and a function that reports whether an attempt
// made under it may have taken effect although it failed: the reply was lost,
// or was a server error.
func WatchDoubt(ctx context.Context) (context.Context, func() bool) {
	doubt := new(atomic.Bool)
	return context.WithValue(ctx, doubtKey{}, doubt), doubt.Load
}

func noteAttempt(ctx context.Context, err error) {
	if doubt, ok := ctx.Value(doubtKey{}).(*atomic.Bool); ok && apierr.Is(err, apierr.Other, apierr.Transient) {
		doubt.Store(true)
	}
}

type startKey struct{}

// WatchStart returns a context, and a function that reports when a model was last invoked under it.
// That is after any pause for throttling, and after the attempts that were turned away.
func WatchStart(ctx context.Context) (context.Context, func() time.Time) {
	start := new(atomic.Pointer[time.Time])
	start.Store(new(time.Now()))
	return context.WithValue(ctx, startKey{}, start), func() time.Time { return *start.Load() }
}

func noteStart(ctx context.Context) {
	if start, ok := ctx.Value(startKey{}).(*atomic.Pointer[time.Time]); ok && strings.HasPrefix(middleware.GetOperationName(ctx), "Invoke") {
		start.Store(new(time.Now()))
	}
}
