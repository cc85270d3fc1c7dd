package object

import (
	"context"
	"time"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/apierr"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/wait"
)

// Find reads an object that state knows, and returns nil if it is gone. Dropping
// it from state cannot be undone, and one created moments ago may be invisible
// to a read, so the absence of a young object is confirmed a few times.
func Find[T any](ctx context.Context, subject apierr.Subject, created time.Time, read func() (*T, error)) (*T, error) {
	young := time.Since(created) < wait.Propagation
	var found *T
	err := wait.Retry(ctx, wait.SecondLook, func(err error) bool { return young && apierr.Missing(err, subject) }, func() (err error) {
		found, err = read()
		return err
	})
	if apierr.Missing(err, subject) && ctx.Err() != nil {
		return nil, ctx.Err() // the absence is unconfirmed
	}
	return found, apierr.IgnoreMissing(err, subject)
}
