package hosting

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	aas "github.com/aws/aws-sdk-go-v2/service/applicationautoscaling"
	aastypes "github.com/aws/aws-sdk-go-v2/service/applicationautoscaling/types"
	"github.com/aws/aws-sdk-go-v2/service/cloudwatch"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/apierr"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/notice"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/object"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/wait"
)

const scalingNamespace = aastypes.ServiceNamespaceSagemaker

// SavedScaling is all that Application Auto Scaling holds about one target, and
// forgets when the target is deregistered.
type SavedScaling struct {
	Target   aastypes.ScalableTarget    `json:"target"`
	Tags     map[string]string          `json:"tags,omitempty"`
	Policies []aastypes.ScalingPolicy   `json:"policies,omitempty"`
	Actions  []aastypes.ScheduledAction `json:"actions,omitempty"`
}

// scalableTarget is a registered variant.
type scalableTarget struct {
	aastypes.ScalableTarget
	variant string
}

func variantResourceID(endpoint, variant string) string {
	return "endpoint/" + endpoint + "/variant/" + variant
}

func variantOf(t aastypes.ScalableTarget) string {
	id := aws.ToString(t.ResourceId)
	return id[strings.LastIndex(id, "/")+1:]
}

func isScaled(targets []scalableTarget, variant string) bool {
	return slices.ContainsFunc(targets, func(t scalableTarget) bool { return t.variant == variant })
}

func (s *Service) describeTargets(ctx context.Context, resourceIDs ...string) ([]aastypes.ScalableTarget, error) {
	var all []aastypes.ScalableTarget
	pages := aas.NewDescribeScalableTargetsPaginator(s.aws.Scaling(), &aas.DescribeScalableTargetsInput{ServiceNamespace: scalingNamespace, ResourceIds: resourceIDs})
	for len(resourceIDs) > 0 && pages.HasMorePages() {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return nil, err
		}
		all = append(all, page.ScalableTargets...)
	}
	return all, nil
}

const scalingUnknown = "it cannot tell which counts an autoscaler owns, and treats each as set by the configuration"

func (s *Service) variantTargets(ctx context.Context, e *Endpoint) ([]scalableTarget, error) {
	var ids []string
	for _, variant := range slices.Sorted(maps.Keys(e.Capacities())) {
		ids = append(ids, variantResourceID(aws.ToString(e.EndpointName), variant))
	}
	found, err := s.describeTargets(ctx, ids...)
	if s.aws.Forgo(ctx, err, scalingUnknown) {
		return nil, nil
	}
	var targets []scalableTarget
	for _, t := range found {
		targets = append(targets, scalableTarget{ScalableTarget: t, variant: variantOf(t)})
	}
	return targets, err
}

func (r *rollout) scalableTargets(ctx context.Context) ([]scalableTarget, error) {
	return r.variantTargets(ctx, r.endpoint)
}

// readScaling reads everything that belongs to a target.
func (s *Service) readScaling(ctx context.Context, t aastypes.ScalableTarget) (SavedScaling, error) {
	saved := SavedScaling{Target: t}
	tags, err := s.aws.Scaling().ListTagsForResource(ctx, &aas.ListTagsForResourceInput{ResourceARN: t.ScalableTargetARN})
	if err != nil {
		return saved, err
	}
	saved.Tags = tags.Tags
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

// liftScaling saves and deregisters targets, because SageMaker refuses to change
// the instance type of a registered variant, or to remove one. A target that
// cannot be saved whole stays, and SageMaker then refuses the update.
func (r *rollout) liftScaling(ctx context.Context, targets []scalableTarget) error {
	const loss = "a variant with autoscaling cannot be removed or given another instance type"
	if !r.PreserveScaling || len(targets) == 0 {
		return nil
	}
	j := r.progress.Pending
	var sets []SavedScaling
	for _, t := range targets {
		saved, err := r.readScaling(ctx, t.ScalableTarget)
		if r.aws.Forgo(ctx, err, loss) {
			return nil
		} else if err != nil {
			return err
		}
		for i := range saved.Policies {
			saved.Policies[i].Alarms = nil // AWS makes its own again; the rest are found by their actions
		}
		sets = append(sets, saved)
	}
	j.Scaling = append(j.Scaling, sets...)
	if err := r.saveJournal(ctx); err != nil {
		return err
	}
	for i, t := range targets {
		if err := r.deregister(ctx, t.ScalableTarget); r.aws.Forgo(ctx, err, loss) {
			j.Scaling = j.Scaling[:len(j.Scaling)-len(sets)+i]
			return nil
		} else if err != nil {
			return err
		}
	}
	return nil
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

// restoreScaling registers again what the journal holds. It can be repeated.
func (r *rollout) restoreScaling(ctx context.Context) error {
	j := r.progress.Pending
	if j == nil || len(j.Scaling) == 0 {
		return nil
	}
	live := r.endpoint.Capacities()
	for _, saved := range j.Scaling {
		now, running := live[variantOf(saved.Target)]
		serverless := saved.Target.ScalableDimension == aastypes.ScalableDimensionSageMakerVariantDesiredProvisionedConcurrency
		if !running || serverless != (now.MaxConcurrency > 0) {
			notice.Warn(ctx, "Autoscaling was dropped", "Variant %q of %s is gone, and with it its scalable target, %d policies and %d scheduled actions.",
				variantOf(saved.Target), r.ref, len(saved.Policies), len(saved.Actions))
			continue
		}
		if err := r.restore(ctx, saved); apierr.Is(err, apierr.Invalid) && !r.isRegistered(ctx, saved.Target) {
			notice.Warn(ctx, "Autoscaling was dropped", "Variant %q of %s can no longer be autoscaled: %s", variantOf(saved.Target), r.ref, apierr.Explain(err))
		} else if err != nil {
			return err
		}
	}
	// Registering pulls the count into range, which keeps the endpoint busy.
	e, _, err := r.Settle(ctx, r.Name)
	if err != nil {
		return err
	}
	r.endpoint, j.Scaling = e, nil
	return r.saveJournal(ctx)
}

func (s *Service) isRegistered(ctx context.Context, t aastypes.ScalableTarget) bool {
	found, err := s.describeTargets(ctx, aws.ToString(t.ResourceId))
	return err != nil || len(found) > 0
}

func (s *Service) restore(ctx context.Context, saved SavedScaling) error {
	in := object.Convert[aas.RegisterScalableTargetInput](&saved.Target)
	in.RoleARN = nil // SageMaker's targets always use the service-linked role
	if err := s.register(ctx, in, saved.Tags); err != nil {
		return err
	}
	var errs []error
	for _, policy := range saved.Policies {
		arn, err := s.putPolicy(ctx, object.Convert[aas.PutScalingPolicyInput](&policy))
		if err == nil && policy.PolicyType == aastypes.PolicyTypeStepScaling {
			err = s.repointAlarms(ctx, aws.ToString(policy.PolicyARN), arn)
		}
		errs = append(errs, err)
	}
	for _, action := range saved.Actions {
		errs = append(errs, s.putAction(ctx, object.Convert[aas.PutScheduledActionInput](&action)))
	}
	return errors.Join(errs...)
}

// register registers a target or changes its range. AWS takes tags only with a new target.
func (s *Service) register(ctx context.Context, in *aas.RegisterScalableTargetInput, tags object.Tags) error {
	return wait.Retry(ctx, 0, wait.On(apierr.Busy), func() error {
		existing, err := s.describeTargets(ctx, aws.ToString(in.ResourceId))
		if err != nil {
			return err
		}
		if in.Tags = nil; len(existing) == 0 && len(tags) > 0 {
			in.Tags = maps.Clone(tags)
			maps.DeleteFunc(in.Tags, func(key, _ string) bool { return strings.HasPrefix(key, "aws:") })
		}
		_, err = s.aws.Scaling().RegisterScalableTarget(ctx, in)
		return err
	})
}

// onNewTarget accepts the errors of a target that is not yet visible, or busy.
func onNewTarget(err error) bool {
	return apierr.Missing(err, apierr.ScalingObject) || apierr.Is(err, apierr.Busy)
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

// repointAlarms moves alarms from a step policy to its restored self, whose ARN is new.
func (s *Service) repointAlarms(ctx context.Context, oldARN, newARN string) error {
	const loss = "alarms may still point at a step policy's old ARN, and so no longer scale the variant"
	var alarms []*cloudwatch.PutMetricAlarmInput
	pages := cloudwatch.NewDescribeAlarmsPaginator(s.aws.CloudWatch(), &cloudwatch.DescribeAlarmsInput{ActionPrefix: &oldARN})
	for oldARN != newARN && pages.HasMorePages() {
		page, err := pages.NextPage(ctx)
		if s.aws.Forgo(ctx, err, loss) {
			return nil
		} else if err != nil {
			return err
		}
		for _, alarm := range page.MetricAlarms {
			alarms = append(alarms, object.Convert[cloudwatch.PutMetricAlarmInput](&alarm))
		}
	}
	for _, in := range alarms {
		for _, actions := range [][]string{in.AlarmActions, in.OKActions, in.InsufficientDataActions} {
			if i := slices.Index(actions, oldARN); i >= 0 {
				actions[i] = newARN
			}
		}
		if len(in.Dimensions) == 0 {
			in.Dimensions = nil // an alarm on metric math is refused even with an empty list
		}
		if _, err := s.aws.CloudWatch().PutMetricAlarm(ctx, in); err != nil && !s.aws.Forgo(ctx, err, loss) {
			return err
		}
	}
	return nil
}
