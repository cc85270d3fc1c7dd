package hosting

import (
	"context"
	"errors"
	"maps"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sagemaker"
	"github.com/aws/aws-sdk-go-v2/service/sagemaker/types"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/apierr"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/object"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/wait"
)

// Launch creates an endpoint, waits until it serves, and runs its smoke tests.
// Once p.Serving.Config is set something exists, and p must be kept in state even
// with an error. The Endpoint is the last read, if there was one.
func (s *Service) Launch(ctx context.Context, request Rollout, p *Progress) (*Endpoint, error) {
	r, err := s.newRollout(ctx, request, p)
	if err != nil {
		return nil, err
	}
	if err = r.launch(ctx); err != nil && r.Owned && r.endpoint != nil && p.Pending != nil {
		// The failure puts the endpoint in state, so no other run may resume it.
		ctx, cancel := object.Detach(ctx)
		defer cancel()
		p.Pending.Creating = r.dropMarks(ctx, markJournal) != nil
	}
	return r.endpoint, err
}

func (r *rollout) launch(ctx context.Context) error {
	resumed, err := r.clearName(ctx)
	if err != nil {
		return err
	}
	if resumed {
		r.adopted.store(r.ref, true)
	} else if err := r.createEndpoint(ctx); err != nil {
		return err
	}

	e, _, err := r.Settle(ctx, r.Name)
	if e != nil {
		r.endpoint, r.progress.Created = e, aws.ToTime(e.CreationTime)
	}
	if err != nil {
		return apierr.Problemf("Endpoint creation is unfinished", "%w.\n\nSageMaker carries on, and the endpoint is in state as tainted. "+
			"The next apply replaces it; to keep it, run `terraform untaint` on it first. If it only needs longer, raise timeouts.create.", err)
	}
	if e.EndpointStatus != types.EndpointStatusInService {
		return apierr.Problemf("Endpoint creation failed", "%s is %s.\n\n%s\n\nFix the cause and apply again: the endpoint is replaced.",
			r.ref, e.EndpointStatus, r.diagnosis(ctx, e.reason()))
	}
	return r.conclude(ctx)
}

// clearName makes sure that the name is free, or finds that an earlier, killed
// run of this deployment was creating the same endpoint.
func (r *rollout) clearName(ctx context.Context) (resumed bool, err error) {
	e, tags, err := r.lookupEndpoint(ctx, r.Name, time.Time{})
	if err != nil || e == nil {
		return false, err
	}
	if e.EndpointStatus == types.EndpointStatusDeleting {
		return false, r.awaitGone(ctx, r.Name)
	}
	j := journalIn(tags)
	if !r.Owned || j == nil || !j.Creating {
		return false, &object.ExistsError{Subject: apierr.Endpoint, Name: r.Name}
	}
	r.endpoint, r.tags = e, tags
	*r.progress = Progress{Serving: j.To, Pending: j, Created: aws.ToTime(e.CreationTime)}
	if e.isOn(r.goal.Config) && e.EndpointStatus != types.EndpointStatusFailed {
		r.progress.Serving, j.To = r.goal, r.goal
		if err := r.createChildren(ctx); err != nil {
			return false, err
		}
		return true, r.retag(ctx, r.withMarks(r.Tags))
	}
	return false, r.Remove(ctx, Removal{Target: r.Target}, r.progress)
}

// withMarks returns the user's tags plus the endpoint's present marks and AWS's own tags.
func (r *rollout) withMarks(plain object.Tags) object.Tags {
	all := maps.Clone(r.tags)
	maps.DeleteFunc(all, func(key, _ string) bool { return r.tags.Plain().Has(key) })
	maps.Copy(all, plain)
	return all
}

func (r *rollout) createEndpoint(ctx context.Context) error {
	j := &Journal{To: r.goal, Creating: r.Owned}
	r.endpoint, r.tags = nil, object.Tags{}
	maps.Copy(r.tags, r.Tags)
	if r.Owned {
		*r.progress = Progress{Serving: r.goal, Pending: j}
		if err := r.createChildren(ctx); err != nil {
			return err
		}
		chunks, err := j.tags()
		if err != nil {
			return err
		}
		if len(r.tags)+len(chunks) <= object.MaxTags {
			maps.Copy(r.tags, chunks)
		}
	}
	in := &sagemaker.CreateEndpointInput{
		EndpointName: &r.Name, EndpointConfigName: &r.goal.Config, DeploymentConfig: r.Update.DeploymentConfig, Tags: r.tags.SDK(),
	}
	err := object.Create(ctx, object.Creation{
		Subject: apierr.Endpoint, Name: r.Name, Needs: apierr.EndpointConfig,
		Call: func(ctx context.Context) error {
			_, err := r.aws.SageMaker().CreateEndpoint(ctx, in)
			return err
		},
		Matches: func(ctx context.Context) (bool, error) {
			e, err := r.DescribeEndpoint(ctx, r.Name)
			if err != nil {
				return false, err
			}
			tags, err := object.ListTags(ctx, r.aws, aws.ToString(e.EndpointArn))
			return err == nil && e.isOn(r.goal.Config) && maps.Equal(tags.Plain(), r.tags.Plain()), err
		},
	})
	if isTaken(err) && r.Owned {
		// Someone else's endpoint: state must not come to stand for it.
		trail := r.progress.trail()
		*r.progress = Progress{}
		return errors.Join(err, r.sweep(ctx, trail, nil, r.Name))
	}
	if err == nil {
		*r.progress = Progress{Serving: r.goal, Pending: j}
		r.usage.record(r.ref, []Ref{ConfigRef(r.goal.Config)}, time.Time{})
	}
	return err
}

func (s *Service) awaitGone(ctx context.Context, name string) error {
	deleting := false
	_, err := wait.For(ctx, wait.Spec[*Endpoint]{
		What: endpointRef(name).String(), Done: []string{wait.Gone}, Failed: []string{statusFailed},
		Probe: func(ctx context.Context) (*Endpoint, wait.State, error) {
			e, state, err := s.probeEndpoint(ctx, name)
			deleting = deleting || state.Status == string(types.EndpointStatusDeleting)
			if state.Status == statusFailed && !deleting {
				state.Status = "about to be deleted" // it was Failed before
			}
			return e, state, err
		},
	})
	return err
}
