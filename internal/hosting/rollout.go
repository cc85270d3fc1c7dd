package hosting

import (
	"cmp"
	"context"
	"errors"
	"fmt"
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

// Rollout says what an endpoint should serve, and how to get there.
type Rollout struct {
	Target
	// Update holds the configuration's name, the deployment policy and the retain flags.
	Update sagemaker.UpdateEndpointInput
	// Generation is what a deployment creates. Its configuration is the one to serve.
	Generation Content
	// Triggers stands for values whose change forces a rollout.
	Triggers        string
	Tags            object.Tags
	PreserveScaling bool
	SmokeTests      []SmokeTest
	LogLines        int
}

// rollout is one attempt to bring an endpoint to its goal.
type rollout struct {
	*Service
	Rollout
	ref      Ref
	content  Content
	goal     Serving
	progress *Progress
	endpoint *Endpoint   // the last read
	tags     object.Tags // the endpoint's, marks included
}

func (s *Service) newRollout(ctx context.Context, request Rollout, p *Progress) (*rollout, error) {
	r := &rollout{Service: s, Rollout: request, ref: endpointRef(request.Name), progress: p, content: request.Generation}
	name := aws.ToString(request.Update.EndpointConfigName)
	r.goal = Serving{Source: name, Config: name, Revision: unreadable, Triggers: request.Triggers}
	if r.Owned {
		name = r.content.Config.Ref().Name
		r.goal = Serving{Source: name, Config: name, Revision: name}
	} else if err := r.readContent(ctx); err != nil {
		return r, s.forgoContent(ctx, err)
	}
	for i, test := range r.SmokeTests {
		if why := r.content.CannotAnswer(aws.ToString(test.Request.TargetVariant), test.Request.TargetModel != nil); why != "" {
			return nil, apierr.Problemf("Invalid smoke test", "smoke_test[%d] cannot work: %s. The endpoint was not changed.", i, why)
		}
	}
	r.goal.Declared, r.goal.Trail = declaredBy(r.content.Config), r.content.refs()
	return r, nil
}

func (r *rollout) readContent(ctx context.Context) error {
	errMissing := errors.New("missing")
	// A moment's patience, for what another provider has only just created.
	err := wait.Retry(ctx, wait.Visibility/15, func(err error) bool { return errors.Is(err, errMissing) }, func() (err error) {
		if r.content, err = r.Service.content(ctx, r.goal.Source, recent); err == nil && len(r.content.Missing) > 0 {
			return errMissing
		}
		return err
	})
	if errors.Is(err, errMissing) {
		return apierr.Problemf("Nothing to deploy", "endpoint_config_name needs %s, which does not exist in %s. The endpoint was not changed.",
			list(r.content.Missing), r.aws.Region)
	}
	if err == nil {
		r.goal.Revision = r.content.Revision()
		r.goal.Fingerprint = r.goal.Revision
	}
	return err
}

// Deploy brings an existing endpoint to what the request says, picking up an
// unfinished rollout first. Without an error, that is what serves. Whatever
// happens, p says what does. The Endpoint is the last read, if there was one.
func (s *Service) Deploy(ctx context.Context, request Rollout, p *Progress) (*Endpoint, error) {
	r, err := s.newRollout(ctx, request, p)
	if err != nil {
		return nil, err
	}
	err = r.deploy(ctx)
	if _, worded := errors.AsType[*apierr.Problem](err); err != nil && !worded && (p.Pending != nil || ctx.Err() != nil) {
		err = apierr.Problemf("Rollout is unfinished", "%w\n\nSageMaker carries on with any update that has started. "+
			"Apply again to pick it up: no second update is started. If it only needs longer, raise timeouts.update.", err)
	}
	return r.endpoint, err
}

func (r *rollout) deploy(ctx context.Context) error {
	awaited, err := r.arrive(ctx)
	if err != nil {
		return err
	}
	healthy := r.endpoint.EndpointStatus == types.EndpointStatusInService
	if j := r.progress.Pending; j != nil && r.isGoal(j.To) {
		if healthy && r.endpoint.isOn(j.To.Config) {
			return r.conclude(ctx)
		}
		if strings.EqualFold(awaited, j.To.Config) {
			return r.abandon(ctx, r.updateFailure(ctx))
		}
	}
	if r.endpoint.EndpointStatus == types.EndpointStatusFailed {
		return apierr.Problemf("Endpoint has failed", "%s is Failed, and SageMaker cannot update it. The next apply replaces it.\n\n%s",
			r.ref, r.diagnosis(ctx, r.endpoint.reason()))
	}
	// AWS registers no variant of an endpoint that is out of order: the repair takes the saved scaling along.
	if healthy {
		if err := r.restoreScaling(ctx); err != nil {
			return err
		}
	}
	if healthy && r.isGoal(r.progress.Serving) {
		if inPlace, err := r.fitsInPlace(ctx); err != nil {
			return err
		} else if inPlace {
			return r.keepFleet(ctx)
		}
	}
	return r.replaceFleet(ctx)
}

// arrive waits out whatever the endpoint is doing and learns where that left it.
func (r *rollout) arrive(ctx context.Context) (awaited string, err error) {
	if j := r.progress.Pending; j != nil {
		r.expectModified(r.Name, j.Started.Add(time.Nanosecond)) // its update may have only just begun
	}
	e, awaited, err := r.Settle(ctx, r.Name)
	if err != nil {
		return "", err
	}
	r.endpoint = e
	if r.tags, err = object.ListTags(ctx, r.aws, aws.ToString(e.EndpointArn)); err != nil {
		return "", err
	}
	p := r.progress
	if !r.isOurs(e, r.tags, p) {
		return "", apierr.Problemf("Endpoint was replaced", "%s is not the one that this deployment created, so it was left alone.", r.ref)
	}
	if p.Pending == nil && journalIn(r.tags) == nil && strings.EqualFold(awaited, r.goal.Config) && !strings.EqualFold(awaited, p.Serving.Config) {
		p.Pending = &Journal{From: p.Serving, To: r.goal} // our update, from a run that could leave no journal
	}
	neverRefreshed := p.Serving.Config == ""
	err = r.catchUp(ctx, r.Target, e, r.tags, p)
	if neverRefreshed && slices.ContainsFunc(r.content.refs(), r.isExpected) {
		p.Serving.Revision = unreadable // what it adopted is this run's new content, not what is deployed
	}
	return awaited, err
}

func (r *rollout) isGoal(s Serving) bool {
	if r.Owned {
		return s.Revision == r.goal.Revision
	}
	return s.Source == r.goal.Source && s.Revision == r.goal.Revision && s.Triggers == r.goal.Triggers && s.Revision != unreadable
}

// keepFleet finishes a change that needs no new instances.
func (r *rollout) keepFleet(ctx context.Context) error {
	p := r.progress
	if r.Owned {
		if err := r.createChildren(ctx); err != nil {
			return err
		}
		if err := r.resizeToGoal(ctx, p.Serving.Declared); err != nil {
			return err
		}
	}
	return r.finish(ctx)
}

// replaceFleet rolls out the goal.
func (r *rollout) replaceFleet(ctx context.Context) error {
	p := r.progress
	targets, err := r.scalableTargets(ctx)
	if err != nil {
		return err
	}
	in := r.Update
	in.EndpointName = &r.Name
	if in.DeploymentConfig != nil {
		in.RetainDeploymentConfig = nil // the policy that is written down wins
	}
	unfinished, scaled := cmp.Or(p.Pending, &Journal{}), slices.Clone(targets)
	for _, saved := range unfinished.Scaling {
		scaled = append(scaled, scalableTarget{ScalableTarget: saved.Target, variant: variantOf(saved.Target)})
	}
	wanted := r.wantedCapacity(p.Serving.Declared, scaled)
	to, needsCopy := r.goal, r.retain(&in, wanted)
	stale, err := r.goalIsStale(ctx)
	if err != nil {
		return err
	}
	if needsCopy || stale || r.endpoint.isOn(to.Config) {
		// SageMaker refuses an update to the name in use, whatever it holds now.
		to.Config = nameForCopy(to.Source, object.Hash(r.Name, r.endpoint.config(), to.Revision, to.Triggers, wanted))
	}
	in.EndpointConfigName = &to.Config

	from := p.Serving
	from.remember(p.trail())
	p.Pending = &Journal{
		From: from, To: to, Started: aws.ToTime(r.endpoint.LastModifiedTime), Capacity: r.endpoint.Capacities(),
		Scaling: unfinished.Scaling, StandIn: unfinished.StandIn,
	}
	if err := r.saveJournal(ctx); err != nil {
		return err
	}
	if err := r.prepare(ctx, wanted, needsCopy, targets); err != nil {
		return r.abandon(ctx, err)
	}
	switch settled, err := r.switchTo(ctx, &in); {
	case err == nil:
		return r.conclude(ctx)
	case !settled:
		return err
	case errors.Is(err, errRolledBack):
		return r.abandon(ctx, r.updateFailure(ctx))
	default:
		return r.abandon(ctx, err)
	}
}

// prepare creates what the update needs, and moves autoscaling out of its way.
func (r *rollout) prepare(ctx context.Context, wanted Capacities, withLiveCounts bool, targets []scalableTarget) error {
	j := r.progress.Pending
	if r.Owned {
		if err := r.createChildren(ctx); err != nil {
			return err
		}
	}
	if j.To.Config != j.To.Source {
		if r.content.Config == nil {
			return fmt.Errorf("deploying %s again takes a copy of it, and that needs sagemaker:DescribeEndpointConfig", ConfigRef(j.To.Source))
		}
		spec := r.content.Config.renamed(j.To.Config)
		if withLiveCounts {
			spec = spec.editVariants(wanted.applyTo)
		}
		if _, err := r.Create(ctx, spec, r.Tags.Marked(markCopy, copyMark(j.To.Source, j.To.Revision))); err != nil {
			return err
		}
	}
	return r.liftScaling(ctx, slices.DeleteFunc(targets, func(t scalableTarget) bool {
		was, known := j.From.Declared[t.variant]
		will, stays := wanted[t.variant]
		return wanted == nil || (stays && (!known || was.InstanceType == will.InstanceType))
	}))
}

// updateFailure words the end of an update that did not reach its goal.
func (r *rollout) updateFailure(ctx context.Context) error {
	e, j := r.endpoint, r.progress.Pending
	summary, outcome := "Rollout was rolled back", fmt.Sprintf("SageMaker went back to %s, which is still serving.", ConfigRef(e.config()))
	switch e.EndpointStatus {
	case types.EndpointStatusInService:
	case types.EndpointStatusFailed:
		summary, outcome = "Rollout failed", "The endpoint is Failed and serves nothing. The next apply replaces it."
	default:
		summary, outcome = "Rollout failed", fmt.Sprintf("The endpoint is %s. The next apply rolls out again to repair it.", e.EndpointStatus)
	}
	reason := cmp.Or(e.reason(), "SageMaker gave no reason. Check the container's logs, and the alarms of deployment_config.")
	return apierr.Problemf(summary, "%s did not move to %s. %s\n\n%s", r.ref, ConfigRef(j.To.Source), outcome, r.diagnosis(ctx, reason))
}
