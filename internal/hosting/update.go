package hosting

import (
	"context"
	"errors"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/sagemaker"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/apierr"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/awsclient"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/wait"
)

// switchTo updates the endpoint to another configuration and waits for the
// outcome. With an error, settled says whether the update is known to be over
// or never to have begun; errRolledBack is any end but the wanted one.
func (r *rollout) switchTo(ctx context.Context, in *sagemaker.UpdateEndpointInput) (settled bool, err error) {
	target := *in.EndpointConfigName
	watched, inDoubt := awsclient.WatchDoubt(ctx)
	start, lifted := time.Now(), false
	var refusal error
	// Each refusal that can be remedied is remedied before the next attempt.
	err = wait.Retry(ctx, 0, func(err error) bool {
		return errors.Is(err, refusal) && (apierr.Is(err, apierr.Busy) ||
			(apierr.Is(err, apierr.ScalingBlock) && r.PreserveScaling && !lifted) ||
			(apierr.Missing(err, apierr.EndpointConfig) && time.Since(start) < wait.Visibility))
	}, func() error {
		lifted = lifted || apierr.Is(refusal, apierr.ScalingBlock)
		if err := r.remedy(ctx, refusal, target); err != nil {
			return err
		}
		r.usage.record(r.ref, union(r.usage.of(r.ref).to, []Ref{ConfigRef(target)}), time.Time{})
		_, refusal = r.aws.SageMaker().UpdateEndpoint(watched, in)
		if apierr.Is(refusal, apierr.Busy) {
			start = time.Now()
		}
		if apierr.Is(refusal, apierr.ConfigInUse) || (inDoubt() && apierr.Is(refusal, apierr.Busy)) {
			return nil // an attempt whose reply was lost, or a race, has got there first
		}
		return refusal
	})
	if err != nil {
		return !inDoubt() && ctx.Err() == nil, err
	}

	e, err := r.awaitChange(ctx, r.endpoint, func(e *Endpoint) bool { return e.isOn(target) })
	if e != nil {
		r.endpoint = e
	}
	if _, failed := errors.AsType[*wait.FailedError](err); failed && e != nil {
		err = errRolledBack
	}
	return err == nil || errors.Is(err, errRolledBack), err
}

func (r *rollout) remedy(ctx context.Context, refusal error, target string) error {
	switch {
	case apierr.Is(refusal, apierr.Busy):
		e, _, err := r.Settle(ctx, r.Name)
		if err == nil {
			r.endpoint = e
		}
		return err
	case apierr.Is(refusal, apierr.ScalingBlock):
		targets, err := r.scalableTargets(ctx)
		if err != nil {
			return err
		}
		return r.liftScaling(ctx, targets)
	case apierr.Missing(refusal, apierr.EndpointConfig):
		return r.placeStandIn(ctx, target)
	}
	return nil
}

// placeStandIn puts a configuration under the name that the endpoint runs on, if
// that has been deleted: SageMaker refuses to update an endpoint without one.
func (r *rollout) placeStandIn(ctx context.Context, target string) error {
	old := ConfigRef(r.endpoint.config())
	if _, err := r.spec(ctx, old, fresh); !apierr.Missing(err, old.Kind) {
		return err
	}
	model, err := r.spec(ctx, ConfigRef(target), recent)
	if err != nil {
		return err
	}
	r.progress.Pending.StandIn = true
	if err := r.saveJournal(ctx); err != nil {
		return err
	}
	_, err = r.Create(ctx, model.renamed(old.Name), r.Tags.Marked(markStandIn, "true"))
	return err
}

// removeStandIn deletes the stand-in even if the endpoint is still on its name,
// where it would claim that the endpoint serves what it does not.
func (r *rollout) removeStandIn(ctx context.Context) error {
	j := r.progress.Pending
	if j == nil || !j.StandIn {
		return nil
	}
	ref := ConfigRef(j.From.Config)
	defer r.lock(ref)()
	spec, tags, err := r.lookup(ctx, ref, recent)
	if err != nil || spec == nil || !tags.Has(markStandIn) {
		return err
	}
	r.usage.record(ref, nil, time.Time{})
	return r.delete(ctx, ref)
}
