package hosting

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sagemaker"
	"github.com/aws/aws-sdk-go-v2/service/sagemaker/types"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/apierr"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/notice"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/object"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/wait"
)

// modelRevision is a hash of the content of models that no configuration ties together.
func (c Content) modelRevision() string {
	if len(c.Missing) > 0 {
		return unreadable
	}
	var hashes []string
	for _, m := range c.Models {
		hashes = append(hashes, m.leaves().Hash())
	}
	return object.Hash(hashes)
}

// ComponentOutdated is Outdated for the models of an inference component.
func (s *Service) ComponentOutdated(ctx context.Context, models []Ref, p ComponentProgress) (bool, error) {
	if p.Unfinished || slices.ContainsFunc(models, s.isExpected) {
		return true, nil
	}
	c, err := s.modelContent(ctx, models, thisRun)
	return err == nil && len(c.Missing) == 0 && c.modelRevision() != p.Revision, err
}

// ObserveComponent brings p up to date with a component, and returns its
// specifications with the models that were asked for in place of their copies.
// It reports false in mid-update, when they may be neither the old nor the new.
func (s *Service) ObserveComponent(ctx context.Context, c *Component, p *ComponentProgress) (ComponentSpecs, bool, error) {
	if c.InferenceComponentStatus == types.InferenceComponentStatusUpdating && p.Revision != "" {
		// Unless an autoscaler is at work, this may be a killed run's update: an apply must see how it ends.
		var (
			scaling bool
			err     error
		)
		if desired, current := c.Copies(); desired != current {
			scaling, err = s.ComponentIsScaled(ctx, aws.ToString(c.InferenceComponentName))
		}
		p.Unfinished = p.Unfinished || !scaling
		return ComponentSpecs{}, false, err
	}
	deployed := c.Specs()
	content, err := s.modelContent(ctx, deployed.Models(), thisRun)
	if err != nil {
		return deployed, false, err
	}
	if p.Revision == "" || !sameRefs(p.Models, deployed.Models()) {
		// A run that was killed after its update has not swept the models before it.
		left, err := s.hasLeftovers(ctx, p.Models, "")
		if err != nil {
			return deployed, false, err
		}
		p.Unfinished = p.Unfinished || left
		p.Revision, p.Trail = content.modelRevision(), union(p.Trail, p.Models)
	}
	p.Models, p.Created = deployed.Models(), aws.ToTime(c.CreationTime)
	for _, missing := range content.Missing {
		notice.Warn(ctx, "Inference component's model is missing", "%s runs %s, which has been deleted. It goes on serving, but may be unable to scale.",
			componentRef(aws.ToString(c.InferenceComponentName)), missing)
	}
	specs := deployed.edit(func(spec *types.InferenceComponentSpecification) {
		if spec.ModelName != nil && err == nil {
			var source string
			source, _, err = s.sourceOf(ctx, ModelRef(*spec.ModelName))
			spec.ModelName = &source
		}
	})
	p.Trail = union(p.Trail, p.Models)
	return specs, true, err
}

func sameRefs(a, b []Ref) bool { return len(a) == len(b) && len(union(a, b)) == len(a) }

// ComponentLeftovers reports whether a component that is gone has left models to sweep.
func (s *Service) ComponentLeftovers(ctx context.Context, p ComponentProgress) (bool, error) {
	return s.hasLeftovers(ctx, union(p.Models, p.Trail), "")
}

// ComponentIsScaled reports whether an autoscaler owns a component's copy count.
func (s *Service) ComponentIsScaled(ctx context.Context, name string) (bool, error) {
	targets, err := s.describeTargets(ctx, componentResourceID(name))
	if s.aws.Forgo(ctx, err, scalingUnknown) {
		return false, nil
	}
	return len(targets) > 0, err
}

func componentResourceID(name string) string { return "inference-component/" + name }

// ComponentRollout says what a component should serve.
type ComponentRollout struct {
	Name          string
	Before, After ComponentSpecs // as the user declared them
	Policy        *types.InferenceComponentDeploymentConfig
	Copies        *int32 // nil leaves the count alone
	Tags          object.Tags
	LogLines      int
}

// DeployComponent brings a component to what the request says. It reports
// whether the specifications are served, which they can be although a later
// step failed. The Component is the last read, if there was one.
func (s *Service) DeployComponent(ctx context.Context, r ComponentRollout, p *ComponentProgress) (c *Component, served bool, err error) {
	if c, err = s.awaitComponent(ctx, r.Name, restingComponent...); err != nil {
		return c, false, unfinishedComponent(err)
	}
	if c.InferenceComponentStatus == types.InferenceComponentStatusFailed {
		return c, false, apierr.Problemf("Inference component has failed", "%s is Failed, and SageMaker cannot update it. The next apply replaces it.", componentRef(r.Name))
	}
	c, err = s.deploySpecs(ctx, r, c, p)
	if p.Unfinished = err != nil && ctx.Err() != nil; err != nil {
		return c, false, unfinishedComponent(err)
	}
	if err := s.sweep(ctx, p.Trail, union(p.Models, r.After.Models()), ""); err != nil {
		notice.Warn(ctx, "Clean-up is unfinished", "The next apply finishes cleaning up after %s: %s", componentRef(r.Name), apierr.Explain(err))
		p.Unfinished = true
	} else {
		p.Trail = union(p.Models, r.After.Models())
	}
	if desired, _ := c.Copies(); r.Copies != nil && *r.Copies != desired {
		c, err = s.scaleComponent(ctx, c, *r.Copies)
	}
	return c, true, unfinishedComponent(err)
}

func unfinishedComponent(err error) error {
	if _, stopped := errors.AsType[*wait.StoppedError](err); stopped {
		return apierr.Problemf("Rollout is unfinished", "%w.\n\nSageMaker carries on with any update that has started. "+
			"Apply again to pick it up. If it only needs longer, raise timeouts.update.", err)
	}
	return err
}

func (s *Service) deploySpecs(ctx context.Context, r ComponentRollout, c *Component, p *ComponentProgress) (*Component, error) {
	p.Trail = union(p.Trail, p.Models, c.Specs().Models(), r.After.Models())
	live, _, err := s.ObserveComponent(ctx, c, p)
	if err != nil {
		return c, err
	}
	models, err := s.modelContent(ctx, r.After.Models(), recent)
	if err != nil {
		return c, err
	}
	modelsChanged := len(models.Missing) == 0 && models.modelRevision() != p.Revision
	if !modelsChanged && live.amountTo(r.After, r.Before) {
		return c, nil
	}

	send := r.After
	if modelsChanged {
		if send, err = s.copyModelsInUse(ctx, r, c, models, p); err != nil {
			return c, err
		}
	}
	// An update is judged by the specification that results: FailureReason stays after a later success.
	before := c
	reached := func(c *Component) bool {
		got := c.Specs().leaves()
		return got.Covers(send.leaves()) && !maps.Equal(got, before.Specs().leaves())
	}
	in := object.Convert[sagemaker.UpdateInferenceComponentInput](&send)
	in.InferenceComponentName, in.DeploymentConfig = &r.Name, r.Policy
	c, err = s.changeComponent(ctx, c, reached, func() error {
		s.usage.record(componentRef(r.Name), union(p.Models, send.Models()), time.Time{})
		_, err := s.aws.SageMaker().UpdateInferenceComponent(ctx, in)
		return err
	})
	if err == nil {
		p.Models, p.Revision = send.Models(), models.modelRevision()
		return c, nil
	}
	if errors.Is(err, errRolledBack) {
		outcome := "SageMaker rolled it back, and the old specification is still serving."
		if c.InferenceComponentStatus == types.InferenceComponentStatusFailed {
			outcome = "The component is Failed, and the next apply replaces it."
		}
		err = apierr.Problemf("Rollout was rolled back", "%s was not updated. %s\n\n%s", componentRef(r.Name), outcome,
			s.diagnose(ctx, c.inquest(aws.ToTime(before.LastModifiedTime), r.LogLines, send, models)))
		// A copy that cannot be swept now stays on the trail.
		if s.sweep(ctx, send.Models(), union(p.Models, r.After.Models()), "") == nil {
			p.Trail = slices.DeleteFunc(p.Trail, func(m Ref) bool { return slices.Contains(send.Models(), m) && !slices.Contains(p.Models, m) })
		}
	}
	return c, err
}

// copyModelsInUse swaps each model that the component already runs by name for a
// marked copy. Otherwise a rollback could not be told from success.
func (s *Service) copyModelsInUse(ctx context.Context, r ComponentRollout, c *Component, models Content, p *ComponentProgress) (ComponentSpecs, error) {
	copies := map[string]string{}
	for _, model := range models.Models {
		if source := model.Ref(); slices.Contains(c.Specs().Models(), source) {
			name := nameForCopy(source.Name, object.Hash(r.Name, models.modelRevision()))
			copies[source.Name], p.Trail = name, union(p.Trail, []Ref{ModelRef(name)})
			if _, err := s.Create(ctx, model.renamed(name), r.Tags.Marked(markCopy, copyMark(source.Name, model.leaves().Hash()))); err != nil {
				return r.After, err
			}
		}
	}
	return r.After.edit(func(spec *types.InferenceComponentSpecification) {
		if name, ok := copies[aws.ToString(spec.ModelName)]; ok {
			spec.ModelName = &name
		}
	}), nil
}

func (s *Service) scaleComponent(ctx context.Context, c *Component, copies int32) (*Component, error) {
	c, err := s.changeComponent(ctx, c, func(c *Component) bool {
		desired, current := c.Copies()
		return desired == copies && current == copies
	}, func() error {
		_, err := s.aws.SageMaker().UpdateInferenceComponentRuntimeConfig(ctx, &sagemaker.UpdateInferenceComponentRuntimeConfigInput{
			InferenceComponentName: c.InferenceComponentName, DesiredRuntimeConfig: &types.InferenceComponentRuntimeConfig{CopyCount: &copies},
		})
		return err
	})
	if errors.Is(err, errRolledBack) {
		_, current := c.Copies()
		err = apierr.Problemf("Copy count was not reached", "%s runs %d copies instead of %d.\n\nReason: %s",
			componentRef(aws.ToString(c.InferenceComponentName)), current, copies, clean(aws.ToString(c.FailureReason)))
	}
	return c, err
}

// changeComponent makes a call once the component allows it, and waits for the
// outcome: errRolledBack unless reached holds. The Component is never nil.
func (s *Service) changeComponent(ctx context.Context, c *Component, reached func(*Component) bool, call func() error) (*Component, error) {
	name, attempted := aws.ToString(c.InferenceComponentName), false
	err := wait.Retry(ctx, 0, wait.On(apierr.Busy), func() error {
		if attempted {
			now, err := s.awaitComponent(ctx, name, restingComponent...)
			if err != nil {
				return err
			}
			if c = now; reached(c) {
				return nil // the attempt that kept it busy was ours, with its reply lost
			}
		}
		attempted = true
		return call()
	})
	if err != nil {
		return c, err
	}
	verdict := newVerdict(aws.ToTime(c.LastModifiedTime))
	last, err := wait.For(ctx, wait.Spec[*Component]{
		What: componentRef(name).String(), Done: restingComponent,
		Probe: func(ctx context.Context) (*Component, wait.State, error) {
			c, state, err := s.probeComponent(ctx, name)
			if c != nil && verdict.isEarly(c.busy(), state.Status == statusInService && reached(c), aws.ToTime(c.LastModifiedTime)) {
				state.Status = notStarted
			}
			return c, state, err
		},
	})
	if last != nil {
		c = last
	}
	if err == nil && (c.InferenceComponentStatus != types.InferenceComponentStatusInService || !reached(c)) {
		err = errRolledBack
	}
	return c, err
}
