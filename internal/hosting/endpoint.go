package hosting

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sagemaker"
	"github.com/aws/aws-sdk-go-v2/service/sagemaker/types"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/apierr"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/object"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/wait"
)

// Endpoint is one read of an endpoint.
type Endpoint sagemaker.DescribeEndpointOutput

const (
	statusInService = string(types.EndpointStatusInService)
	statusFailed    = string(types.EndpointStatusFailed)
)

// restingStatuses are those that an endpoint does not leave by itself.
var restingStatuses = []string{
	statusInService, statusFailed,
	string(types.EndpointStatusOutOfService), string(types.EndpointStatusUpdateRollbackFailed),
}

func (e *Endpoint) config() string { return aws.ToString(e.EndpointConfigName) }
func (e *Endpoint) reason() string { return aws.ToString(e.FailureReason) }
func (e *Endpoint) busy() bool     { return !slices.Contains(restingStatuses, string(e.EndpointStatus)) }

func (e *Endpoint) isOn(config string) bool { return strings.EqualFold(e.config(), config) }

func (e *Endpoint) pendingConfig() string {
	if e.PendingDeploymentSummary == nil {
		return ""
	}
	return aws.ToString(e.PendingDeploymentSummary.EndpointConfigName)
}

var errStale = errors.New("the read is stale")

// expectModified notes that an endpoint was, or may have been, modified at a time by AWS's clock.
func (s *Service) expectModified(name string, at time.Time) {
	if known, _ := s.modified.load(endpointRef(name)); at.After(known) {
		s.modified.store(endpointRef(name), at)
	}
}

// DescribeEndpoint reads an endpoint. Reads can go back in time, so one that is
// older than what this run knows is repeated for a moment.
func (s *Service) DescribeEndpoint(ctx context.Context, name string) (*Endpoint, error) {
	known, _ := s.modified.load(endpointRef(name))
	var out *sagemaker.DescribeEndpointOutput
	err := wait.Retry(ctx, wait.SecondLook, func(err error) bool { return errors.Is(err, errStale) }, func() (err error) {
		out, err = s.aws.SageMaker().DescribeEndpoint(ctx, &sagemaker.DescribeEndpointInput{EndpointName: &name})
		if err == nil && aws.ToTime(out.LastModifiedTime).Before(known) {
			return errStale
		}
		return err
	})
	if errors.Is(err, errStale) {
		err = ctx.Err()
	}
	if apierr.Missing(err, apierr.Endpoint) {
		s.usage.record(endpointRef(name), nil, time.Time{})
	}
	if err != nil {
		return nil, err
	}
	s.modified.store(endpointRef(name), aws.ToTime(out.LastModifiedTime))
	s.noteEndpoint((*Endpoint)(out))
	return (*Endpoint)(out), nil
}

// lookupEndpoint reads an endpoint and its tags; the Endpoint is nil if there is none.
func (s *Service) lookupEndpoint(ctx context.Context, name string, created time.Time) (*Endpoint, object.Tags, error) {
	e, err := object.Find(ctx, apierr.Endpoint, created, func() (*Endpoint, error) { return s.DescribeEndpoint(ctx, name) })
	if err != nil || e == nil {
		return nil, nil, err
	}
	tags, err := object.ListTags(ctx, s.aws, aws.ToString(e.EndpointArn))
	if apierr.Is(err, apierr.Invalid, apierr.NotFound) && e.EndpointStatus == types.EndpointStatusDeleting {
		return nil, nil, nil
	}
	return e, tags, err
}

func (s *Service) probeEndpoint(ctx context.Context, name string) (*Endpoint, wait.State, error) {
	e, err := s.DescribeEndpoint(ctx, name)
	if err != nil {
		return nil, wait.State{Status: wait.Gone}, apierr.IgnoreMissing(err, apierr.Endpoint)
	}
	return e, wait.State{Status: string(e.EndpointStatus), Reason: clean(e.reason())}, nil
}

// Settle waits until an endpoint is at rest. It also returns the configuration
// of any update that it waited out.
func (s *Service) Settle(ctx context.Context, name string) (e *Endpoint, awaited string, err error) {
	e, err = wait.For(ctx, wait.Spec[*Endpoint]{
		What: endpointRef(name).String(), Done: restingStatuses,
		Probe: func(ctx context.Context) (*Endpoint, wait.State, error) {
			e, state, err := s.probeEndpoint(ctx, name)
			if e != nil && e.pendingConfig() != "" {
				awaited = e.pendingConfig()
			}
			return e, state, err
		},
	})
	return e, awaited, err
}

// errRolledBack says that an endpoint is back in service without the change.
var errRolledBack = errors.New("rolled back")

// awaitChange waits for the outcome of a change that AWS has accepted. Being
// InService proves nothing, since that is how a rollback ends too: only reached
// does. The error is errRolledBack, or the waiter's.
func (s *Service) awaitChange(ctx context.Context, before *Endpoint, reached func(*Endpoint) bool) (*Endpoint, error) {
	name := aws.ToString(before.EndpointName)
	verdict := newVerdict(aws.ToTime(before.LastModifiedTime))
	e, err := wait.For(ctx, wait.Spec[*Endpoint]{
		What: endpointRef(name).String(), Done: []string{statusInService}, Failed: restingStatuses[1:],
		Probe: func(ctx context.Context) (*Endpoint, wait.State, error) {
			e, state, err := s.probeEndpoint(ctx, name)
			if e != nil && verdict.isEarly(e.busy(), state.Status == statusInService && reached(e), aws.ToTime(e.LastModifiedTime)) {
				state.Status = notStarted
			}
			return e, state, err
		},
	})
	if err == nil && !reached(e) {
		return e, errRolledBack
	}
	return e, err
}

// notStarted is the status of a read that still shows the time before a change.
const notStarted = "about to update"

// verdict decides when a resting object that lacks a change has really been
// through it. Just after the call, a read can still show the time before.
type verdict struct {
	before     time.Time
	quietSince time.Time
	started    bool
}

func newVerdict(lastModified time.Time) *verdict {
	return &verdict{before: lastModified, quietSince: time.Now()}
}

// isEarly reports whether a read shows rest, but may be from before the change.
func (v *verdict) isEarly(busy, reached bool, lastModified time.Time) bool {
	switch {
	case reached:
		return false
	case busy:
		v.started, v.quietSince = true, time.Now()
		return false
	case lastModified.After(v.before):
		// If the change was never seen running, before may itself have been stale: look once more.
		early := !v.started
		v.started = true
		return early
	}
	return time.Since(v.quietSince) < wait.Visibility
}
