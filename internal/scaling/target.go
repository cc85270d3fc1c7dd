// Package scaling holds the rules of Application Auto Scaling: those of the autoscaling resource, and
// saving and restoring targets around a rollout. It knows nothing of Terraform.
package scaling

import (
	"context"
	"maps"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	aas "github.com/aws/aws-sdk-go-v2/service/applicationautoscaling"
	aastypes "github.com/aws/aws-sdk-go-v2/service/applicationautoscaling/types"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/apierr"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/awsclient"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/catalog"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/custody"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/object"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/wait"
)

const namespace = aastypes.ServiceNamespaceSagemaker

// Service works on one region.
type Service struct {
	catalog *catalog.Catalog
	gate    *custody.Gate
	aws     *awsclient.Clients
	// setAside reads what an endpoint's unfinished rollout has saved.
	setAside func(ctx context.Context, endpoint string) ([]Saved, error)
}

// New returns the Service of a gate's region.
func New(gate *custody.Gate, setAside func(ctx context.Context, endpoint string) ([]Saved, error)) *Service {
	return &Service{catalog: gate.Catalog, gate: gate, aws: gate.AWS, setAside: setAside}
}

func (s *Service) describeTargets(ctx context.Context, resourceIDs ...string) ([]aastypes.ScalableTarget, error) {
	var all []aastypes.ScalableTarget
	pages := aas.NewDescribeScalableTargetsPaginator(s.aws.Scaling(),
		&aas.DescribeScalableTargetsInput{ServiceNamespace: namespace, ResourceIds: resourceIDs})
	for len(resourceIDs) > 0 && pages.HasMorePages() {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return nil, err
		}
		all = append(all, page.ScalableTargets...)
	}
	return all, nil
}

// readTags reads a target without its policies and schedules. One from before March 2023 may have no ARN, and so no tags.
func (s *Service) readTags(ctx context.Context, t aastypes.ScalableTarget) (Saved, error) {
	if t.ScalableTargetARN == nil {
		return Saved{Target: t}, nil
	}
	tags, err := s.aws.Scaling().ListTagsForResource(ctx, &aas.ListTagsForResourceInput{ResourceARN: t.ScalableTargetARN})
	if err != nil {
		return Saved{}, err
	}
	return Saved{Target: t, Tags: tags.Tags}, nil
}

// readScaling reads everything that belongs to a target.
func (s *Service) readScaling(ctx context.Context, t aastypes.ScalableTarget) (Saved, error) {
	saved, err := s.readTags(ctx, t)
	if err != nil {
		return saved, err
	}
	policies := aas.NewDescribeScalingPoliciesPaginator(s.aws.Scaling(), object.Convert[aas.DescribeScalingPoliciesInput](&t))
	for policies.HasMorePages() {
		page, err := policies.NextPage(ctx)
		if err != nil {
			return saved, err
		}
		saved.Policies = append(saved.Policies, page.ScalingPolicies...)
	}
	actions := aas.NewDescribeScheduledActionsPaginator(s.aws.Scaling(), object.Convert[aas.DescribeScheduledActionsInput](&t))
	for actions.HasMorePages() {
		page, err := actions.NextPage(ctx)
		if err != nil {
			return saved, err
		}
		saved.Actions = append(saved.Actions, page.ScheduledActions...)
	}
	return saved, nil
}

// ensureDeleted makes a delete call of Application Auto Scaling once the target
// allows it. What is gone already counts as deleted.
func ensureDeleted(ctx context.Context, call func() error) error {
	return apierr.IgnoreMissing(wait.Retry(ctx, 0, wait.On(apierr.Busy), call), apierr.ScalingObject)
}

func (s *Service) deregister(ctx context.Context, t aastypes.ScalableTarget) error {
	return ensureDeleted(ctx, func() error {
		_, err := s.aws.Scaling().DeregisterScalableTarget(ctx, object.Convert[aas.DeregisterScalableTargetInput](&t))
		return err
	})
}

// register registers a target or changes its range. AWS takes tags only with a new target,
// and so refuses the SDK's retry of a call whose reply was lost.
func (s *Service) register(ctx context.Context, in *aas.RegisterScalableTargetInput, tags object.Tags) error {
	watched, inDoubt := awsclient.WatchDoubt(ctx)
	start := time.Now()
	again := func(err error) bool {
		retried := inDoubt() && in.Tags != nil && apierr.Is(err, apierr.Invalid, apierr.AlreadyExists) && time.Since(start) < wait.Propagation
		return retried || apierr.Is(err, apierr.Busy)
	}
	return wait.Retry(ctx, 0, again, func() error {
		existing, err := s.describeTargets(ctx, aws.ToString(in.ResourceId))
		if err != nil {
			return err
		}
		in.Tags = nil
		if len(existing) == 0 && len(tags) > 0 {
			in.Tags = maps.Clone(tags)
			maps.DeleteFunc(in.Tags, func(key, _ string) bool { return strings.HasPrefix(key, "aws:") })
		}
		_, err = s.aws.Scaling().RegisterScalableTarget(watched, in)
		return err
	})
}

// onNewTarget accepts the errors of a target that is not yet visible or busy, or whose service-linked role is as new.
func onNewTarget(err error) bool {
	return apierr.Missing(err, apierr.ScalingObject) || apierr.Is(err, apierr.Busy, apierr.AlarmsUnreadable)
}

func (s *Service) putPolicy(ctx context.Context, in *aas.PutScalingPolicyInput) (arn string, err error) {
	err = wait.Retry(ctx, wait.Visibility, onNewTarget, func() error {
		out, err := s.aws.Scaling().PutScalingPolicy(ctx, in)
		if err == nil {
			arn = aws.ToString(out.PolicyARN)
		}
		return err
	})
	return arn, err
}

func (s *Service) putAction(ctx context.Context, in *aas.PutScheduledActionInput) error {
	return wait.Retry(ctx, wait.Visibility, onNewTarget, func() error {
		_, err := s.aws.Scaling().PutScheduledAction(ctx, in)
		return err
	})
}
