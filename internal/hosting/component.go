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
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/object"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/wait"
)

// Component is one read of an inference component.
type Component sagemaker.DescribeInferenceComponentOutput

// ComponentProgress is what must be kept in state about a component.
type ComponentProgress struct {
	// Models are those that the component runs: the ones asked for, or copies of them.
	Models []Ref `json:"models,omitempty"`
	// Revision stands for the content of the models that were asked for.
	Revision string    `json:"revision,omitempty"`
	Trail    []Ref     `json:"trail,omitempty"` // to sweep after the next success
	Created  time.Time `json:"created,omitzero"`
	// Unfinished is set while an update has not been seen through, clean-up included.
	Unfinished bool `json:"unfinished,omitempty"`
}

func (c *Component) base() string {
	if c.Specification == nil {
		return ""
	}
	return aws.ToString(c.Specification.BaseInferenceComponentName)
}

var restingComponent = []string{statusInService, statusFailed}

func (c *Component) busy() bool {
	return !slices.Contains(restingComponent, string(c.InferenceComponentStatus))
}

// Copies returns how many copies the component is meant to run, and how many it does.
func (c *Component) Copies() (desired, current int32) {
	if c.RuntimeConfig == nil {
		return 0, 0
	}
	return aws.ToInt32(c.RuntimeConfig.DesiredCopyCount), aws.ToInt32(c.RuntimeConfig.CurrentCopyCount)
}

// DescribeComponent reads an inference component.
func (s *Service) DescribeComponent(ctx context.Context, name string) (*Component, error) {
	user := componentRef(name)
	out, err := s.aws.SageMaker().DescribeInferenceComponent(ctx, &sagemaker.DescribeInferenceComponentInput{InferenceComponentName: &name})
	if apierr.Missing(err, apierr.Component) {
		s.usage.record(user, nil, time.Time{})
	}
	if err != nil {
		return nil, err
	}
	c := (*Component)(out)
	var models []Ref
	switch c.InferenceComponentStatus {
	case types.InferenceComponentStatusFailed, types.InferenceComponentStatusDeleting:
	case types.InferenceComponentStatusUpdating:
		models = union(c.Specs().Models(), s.usage.of(user).to)
	default:
		models = c.Specs().Models()
	}
	s.usage.record(user, models, aws.ToTime(c.LastModifiedTime))
	return c, nil
}

func (s *Service) listComponents(ctx context.Context, endpoint *string) ([]Ref, error) {
	var refs []Ref
	pages := sagemaker.NewListInferenceComponentsPaginator(s.aws.SageMaker(), &sagemaker.ListInferenceComponentsInput{
		EndpointNameEquals: endpoint, MaxResults: aws.Int32(100),
	})
	for pages.HasMorePages() {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return nil, err
		}
		for _, c := range page.InferenceComponents {
			refs = append(refs, componentRef(aws.ToString(c.InferenceComponentName)))
		}
	}
	return refs, nil
}

func (s *Service) probeComponent(ctx context.Context, name string) (*Component, wait.State, error) {
	c, err := s.DescribeComponent(ctx, name)
	if err != nil {
		return nil, wait.State{Status: wait.Gone}, apierr.IgnoreMissing(err, apierr.Component)
	}
	state := wait.State{Status: string(c.InferenceComponentStatus)}
	if state.Status == statusFailed { // in any other status the reason may be stale
		state.Reason = clean(aws.ToString(c.FailureReason))
	}
	return c, state, nil
}

// awaitComponent waits until a component has one of the statuses.
func (s *Service) awaitComponent(ctx context.Context, name string, done ...string) (*Component, error) {
	return wait.For(ctx, wait.Spec[*Component]{
		What: componentRef(name).String(), Done: done,
		Probe: func(ctx context.Context) (*Component, wait.State, error) { return s.probeComponent(ctx, name) },
	})
}

// LaunchComponent creates a component and waits until it serves. If the
// Component is not nil it exists, error or not.
func (s *Service) LaunchComponent(ctx context.Context, in *sagemaker.CreateInferenceComponentInput, tags object.Tags, logLines int, p *ComponentProgress) (*Component, error) {
	name, specs := aws.ToString(in.InferenceComponentName), *object.Convert[ComponentSpecs](in)
	switch old, err := s.DescribeComponent(ctx, name); {
	case apierr.Missing(err, apierr.Component):
	case err != nil:
		return nil, err
	case old.InferenceComponentStatus != types.InferenceComponentStatusDeleting:
		return nil, &object.ExistsError{Subject: apierr.Component, Name: name}
	default:
		if _, err := s.awaitComponent(ctx, name, wait.Gone); err != nil {
			return nil, err
		}
	}
	models, err := s.modelContent(ctx, specs.Models(), recent)
	if err != nil {
		return nil, err
	}
	in.Tags = tags.SDK()
	err = object.Create(ctx, object.Creation{
		Subject: apierr.Component, Name: name, Needs: apierr.Model,
		Call: func(ctx context.Context) error {
			_, err := s.aws.SageMaker().CreateInferenceComponent(ctx, in)
			return err
		},
		Matches: func(ctx context.Context) (bool, error) {
			c, err := s.DescribeComponent(ctx, name)
			if err != nil {
				return false, err
			}
			got, err := object.ListTags(ctx, s.aws, aws.ToString(c.InferenceComponentArn))
			return err == nil && aws.ToString(c.EndpointName) == aws.ToString(in.EndpointName) &&
				c.Specs().leaves().Covers(specs.leaves()) && maps.Equal(got.Plain(), tags.Plain()), err
		},
	})
	if err != nil {
		return nil, err
	}
	*p = ComponentProgress{Models: specs.Models(), Revision: models.modelRevision(), Trail: specs.Models()}

	c, err := s.awaitComponent(ctx, name, restingComponent...)
	if c == nil {
		c = &Component{InferenceComponentName: &name}
	}
	p.Created = aws.ToTime(c.CreationTime)
	if err != nil {
		return c, apierr.Problemf("Inference component creation is unfinished", "%w.\n\nSageMaker carries on, and the component is in state as tainted. "+
			"The next apply replaces it; to keep it, run `terraform untaint` on it first. If it only needs longer, raise timeouts.create.", err)
	}
	if c.InferenceComponentStatus == types.InferenceComponentStatusFailed {
		return c, apierr.Problemf("Inference component creation failed", "%s is Failed.\n\n%s\n\nFix the cause and apply again: the component is replaced.",
			componentRef(name), s.diagnose(ctx, c.inquest(p.Created, logLines, specs, models)))
	}
	return c, nil
}

func (c *Component) inquest(since time.Time, lines int, specs ComponentSpecs, models Content) inquest {
	q := inquest{
		reason: aws.ToString(c.FailureReason), group: "/aws/sagemaker/InferenceComponents/" + aws.ToString(c.InferenceComponentName),
		since: since, lines: lines, environments: models.environments(),
	}
	for _, spec := range specs.all() {
		if spec.Container != nil {
			q.environments = append(q.environments, spec.Container.Environment)
		}
	}
	return q
}

// RemoveComponent deletes a component, waits until it is gone, and sweeps the
// models that it leaves. It can be repeated.
func (s *Service) RemoveComponent(ctx context.Context, name string, p *ComponentProgress) error {
	trail := union(p.Models, p.Trail)
	var endpoint *string
	start, replaced := time.Now(), false
	err := wait.Retry(ctx, 0, func(err error) bool {
		// The deletion of a base's last adapter may take a moment to show.
		return apierr.Is(err, apierr.Busy) || (apierr.Is(err, apierr.InUse) && time.Since(start) < wait.Visibility/6)
	}, func() error {
		c, err := s.awaitComponent(ctx, name, statusInService, statusFailed, wait.Gone)
		if err != nil {
			return err
		}
		if c != nil {
			if replaced = isSuccessor(p.Created, c.CreationTime); replaced {
				return nil
			}
			trail, endpoint = union(trail, c.Specs().Models()), c.EndpointName
		}
		_, err = s.aws.SageMaker().DeleteInferenceComponent(ctx, &sagemaker.DeleteInferenceComponentInput{InferenceComponentName: &name})
		return apierr.IgnoreMissing(err, apierr.Component)
	})
	if apierr.Is(err, apierr.InUse) {
		return s.blameAdapters(ctx, name, endpoint, err)
	}
	if err == nil && !replaced {
		_, err = s.awaitComponent(ctx, name, wait.Gone)
	}
	if _, stopped := errors.AsType[*wait.StoppedError](err); stopped {
		return apierr.Problemf("Inference component deletion is unfinished", "%w.\n\nThe component stays in state. Run the same command again, "+
			"after raising timeouts.delete if it only needs longer.", err)
	} else if err != nil {
		return err
	}
	return s.sweep(ctx, trail, nil, "")
}

// blameAdapters names the adapters that keep a base from being deleted, if it can.
func (s *Service) blameAdapters(ctx context.Context, base string, endpoint *string, refusal error) error {
	neighbours, _ := s.listComponents(ctx, endpoint)
	adapters := slices.DeleteFunc(neighbours, func(ref Ref) bool {
		c, err := s.DescribeComponent(ctx, ref.Name)
		return err != nil || c.base() != base
	})
	if len(adapters) == 0 {
		return refusal
	}
	return apierr.Problemf("Inference component still has adapters", "%s was not deleted, because it is the base of %s.\n\n"+
		"Delete them first. To have them replaced along with it, name its arn in their lifecycle.replace_triggered_by.", componentRef(base), list(adapters))
}
