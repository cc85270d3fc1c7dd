package awsclient

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	awsbase "github.com/hashicorp/aws-sdk-go-base/v2"
)

const (
	// signInDeadline is generous, because a credential_process may wait for a person.
	signInDeadline = 55 * time.Second
	signInAttempts = 3
)

// signingIn bounds and repeats a step whose clients aws-sdk-go-base makes, without deadlines.
func signingIn(ctx context.Context, step func(context.Context) error) (err error) {
	for range signInAttempts {
		err = within(ctx, signInDeadline, step)
		if _, unanswered := errors.AsType[unansweredError](err); !unanswered {
			break
		}
	}
	return err
}

func load(ctx context.Context, base awsbase.Config) (loaded aws.Config, err error) {
	err = signingIn(ctx, func(ctx context.Context) error {
		_, config, diags := awsbase.GetAwsConfig(ctx, &base)
		loaded = config
		return report(ctx, diags)
	})
	return loaded, err
}

// restartable are credentials that are loaded afresh after a renewal that got no
// answer. The SDK's cache would make every later call wait for that same request.
type restartable struct {
	base awsbase.Config

	mu      sync.Mutex
	current aws.CredentialsProvider // nil after such a renewal
}

func (r *restartable) Retrieve(ctx context.Context) (aws.Credentials, error) {
	r.mu.Lock()
	current := r.current
	r.mu.Unlock()
	if current == nil {
		loaded, err := load(ctx, r.base)
		if err != nil {
			return aws.Credentials{}, err
		}
		current = loaded.Credentials
	}
	credentials, err := current.Retrieve(ctx)
	if err != nil && errors.Is(ctx.Err(), context.DeadlineExceeded) {
		current = nil
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.current = current
	return credentials, err
}
