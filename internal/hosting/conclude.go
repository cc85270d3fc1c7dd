package hosting

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/aws/aws-sdk-go-v2/service/sagemaker"
	"github.com/aws/aws-sdk-go-v2/service/sagemaker/types"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/apierr"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/notice"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/object"
)

// conclude takes over once the new fleet is in service: it verifies it, and then
// winds the rollout up or takes it back.
func (r *rollout) conclude(ctx context.Context) error {
	p, j := r.progress, r.progress.Pending
	trail := p.trail()
	p.Serving = j.To
	p.Serving.remember(trail)

	if failure := r.runSmokeTests(ctx); ctx.Err() != nil {
		return fmt.Errorf("stopped before the new fleet was verified: %w", ctx.Err())
	} else if failure != nil {
		return r.goBack(ctx, failure)
	}
	if err := r.restoreScaling(ctx); err != nil {
		return apierr.Problemf("Autoscaling was not restored", "%s serves the new configuration, but its autoscaling is still deregistered: %w\n\n"+
			"The settings are saved in pending_rollout, and the next apply restores them.", r.ref, err)
	}
	if r.Owned {
		// An earlier run may have started this fleet, with other counts and weights.
		if err := r.createChildren(ctx); err != nil {
			return err
		}
		if err := r.resizeToGoal(ctx, j.To.Declared); err != nil {
			return err
		}
	}
	return r.finish(ctx)
}

// finish sweeps what the endpoint has left and closes the journal. The goal is
// serving, so a failure here is only a warning, and the next apply tries again.
func (r *rollout) finish(ctx context.Context) error {
	p := r.progress
	p.Serving.Declared = r.goal.Declared
	if err := r.tidy(ctx); err != nil {
		if p.Pending == nil {
			p.Pending = &Journal{From: p.Serving, To: p.Serving}
		}
		notice.Warn(ctx, "Clean-up is unfinished", "%s serves what it should, and the next apply finishes cleaning up: %s", r.ref, apierr.Explain(err))
	}
	return nil
}

func (r *rollout) tidy(ctx context.Context) error {
	p := r.progress
	if err := r.removeStandIn(ctx); err != nil {
		return err
	}
	deployed, err := r.Service.content(ctx, p.Serving.Config, recent)
	if r.forgoContent(ctx, err) != nil {
		return err
	}
	keep := union(deployed.refs(), r.content.refs())
	candidates := p.trail()
	if r.Owned {
		children, err := r.childrenOf(ctx, r.Name)
		if err != nil {
			return err
		}
		candidates = union(candidates, children)
	}
	if err := r.sweep(ctx, candidates, keep, r.owner()); err != nil {
		return err
	}
	if err := r.dropMarks(ctx, markJournal, markLeaving); err != nil {
		return err
	}
	p.Pending, p.Serving.Trail, p.Serving.Fingerprint = nil, keep, deployed.Revision()
	return nil
}

// abandon winds up a rollout that is over without success, and returns its cause.
func (r *rollout) abandon(ctx context.Context, cause error) error {
	if ctx.Err() != nil {
		return cause
	}
	if _, worded := errors.AsType[*apierr.Problem](cause); !worded {
		cause = apierr.Problemf("Rollout did not start", "%s is unchanged, and still serves %s.\n\n%w", r.ref, ConfigRef(r.endpoint.config()), cause)
	}
	p, j := r.progress, r.progress.Pending
	trail := p.trail()
	p.Serving = j.From
	p.Serving.remember(trail)
	if err := r.undo(ctx); err != nil {
		notice.Warn(ctx, "Clean-up is unfinished", "The next apply finishes cleaning up after the failed rollout of %s: %s", r.ref, apierr.Explain(err))
	}
	return cause
}

func (r *rollout) undo(ctx context.Context) error {
	p, j := r.progress, r.progress.Pending
	if r.endpoint.EndpointStatus != types.EndpointStatusInService {
		return nil // the journal makes the next plan offer a repair
	}
	r.noteEndpoint(r.endpoint)
	if err := errors.Join(r.restoreScaling(ctx), r.removeStandIn(ctx)); err != nil {
		return err
	}
	// The trail also holds what an unfinished rollout made before this one took its place.
	candidates := slices.DeleteFunc(p.trail(), func(ref Ref) bool { return !r.Owned && !isCopy(ref) })
	keep := union(slices.DeleteFunc(slices.Clone(j.From.Trail), isCopy), []Ref{ConfigRef(j.From.Config)})
	if r.Owned {
		// Of a deployment's children, only the generation that serves stays.
		old, err := r.Service.content(ctx, j.From.Source, recent)
		if err != nil {
			return err
		}
		if old.Config != nil {
			keep = append(old.refs(), ConfigRef(j.From.Config))
		}
	} else {
		keep = union(keep, j.To.Trail)
	}
	if err := r.sweep(ctx, candidates, keep, r.owner()); err != nil {
		return err
	}
	leaving := slices.DeleteFunc(p.trail(), func(ref Ref) bool { return isCopy(ref) || slices.Contains(r.content.refs(), ref) })
	if !r.Owned && len(leaving) > 0 && len(r.tags) < object.MaxTags {
		if err := r.retag(ctx, r.tags.Marked(markLeaving, leavingMark(leaving))); err != nil && !apierr.Is(err, apierr.Denied) {
			return err
		}
	}
	if err := r.dropMarks(ctx, markJournal); err != nil {
		return err
	}
	p.Pending = nil
	return nil
}

// goBack returns the endpoint to its previous configuration after a failed smoke test.
func (r *rollout) goBack(ctx context.Context, failure error) error {
	const summary = "Smoke test failed"
	j := r.progress.Pending
	report := r.diagnosis(ctx, failure.Error())
	if j.From.Config == "" {
		return apierr.Problemf(summary, "%s is in service, but failed its smoke test. It is new, so there is nothing to go back to. "+
			"Fix the cause and apply again: the endpoint is replaced.\n\n%s", r.ref, report)
	}
	old, err := r.Service.content(ctx, j.From.Config, fresh)
	if err != nil {
		return fmt.Errorf("%s\n\nreading the previous configuration: %w", report, err)
	}
	if j.From.Config == j.To.Config || j.StandIn || len(old.Missing) > 0 || old.Revision() != j.From.Fingerprint {
		// The journal stays, so that every apply fails until the test passes.
		return errors.Join(apierr.Problemf(summary, "%s failed its smoke test, and there is nothing left to go back to: %s or its model has been "+
			"deleted, or replaced under the same name. The new model is serving. With name_prefix, the old objects stay until the test has passed.\n\n%s",
			r.ref, ConfigRef(j.From.Config), report), r.restoreScaling(ctx))
	}

	// No deployment policy: going back should be quick, and its alarms may be firing.
	in := &sagemaker.UpdateEndpointInput{EndpointName: &r.Name, EndpointConfigName: &j.From.Config}
	if slices.Equal(slices.Sorted(maps.Keys(j.Capacity)), slices.Sorted(maps.Keys(r.endpoint.Capacities()))) && !j.Capacity.anyServerless() {
		in.RetainAllVariantProperties = new(true)
	}
	if _, err := r.switchTo(ctx, in); err != nil {
		return apierr.Problemf(summary, "%s failed its smoke test, and going back to %s did not finish, so the new model may still be serving: %w\n\n%s",
			r.ref, ConfigRef(j.From.Config), err, report)
	}
	if err := r.resize(ctx, j.Capacity); err != nil {
		notice.Warn(ctx, "Counts or weights were not restored", "%s is back on its old configuration, but not at its old capacity: %s", r.ref, apierr.Explain(err))
	}
	return r.abandon(ctx, apierr.Problemf(summary, "%s failed its smoke test, and was rolled back to %s, which is serving again.\n\n%s",
		r.ref, ConfigRef(j.From.Config), report))
}
