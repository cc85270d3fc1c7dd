package awsclient

import (
	"context"
	"math/rand/v2"
	"sync/atomic"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"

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
