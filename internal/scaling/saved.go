package scaling

import (
	"context"
	"errors"
	"maps"
	"path"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	aas "github.com/aws/aws-sdk-go-v2/service/applicationautoscaling"
	aastypes "github.com/aws/aws-sdk-go-v2/service/applicationautoscaling/types"
	"github.com/aws/aws-sdk-go-v2/service/cloudwatch"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/apierr"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/catalog"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/notice"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/object"
)

// Saved is all that Application Auto Scaling holds about one target, and
// forgets when the target is deregistered.
type Saved struct {
	Target   aastypes.ScalableTarget    `json:"target"`
	Tags     map[string]string          `json:"tags,omitempty"`
	Policies []aastypes.ScalingPolicy   `json:"policies,omitempty"`
	Actions  []aastypes.ScheduledAction `json:"actions,omitempty"`
}

// Variant returns the name of what the target scales.
func (live *Saved) Variant() string { return path.Base(aws.ToString(live.Target.ResourceId)) }

// Targets are the registered variants of an endpoint, or a registered component, by name.
type Targets map[string]aastypes.ScalableTarget

// Has reports whether an autoscaler owns the count of a variant or component.
func (t Targets) Has(name string) bool {
	_, ok := t[name]
	return ok
}

// TargetsOf finds the targets of a fleet.
func (s *Service) TargetsOf(ctx context.Context, fleet *catalog.Live) (Targets, error) {
	var ids []string
	if fleet.Component != nil {
		ids = append(ids, Scalable{Component: fleet.Ref.Name}.ID())
	} else {
		for _, variant := range slices.Sorted(maps.Keys(fleet.Capacities())) {
			ids = append(ids, Scalable{Endpoint: fleet.Ref.Name, Variant: variant}.ID())
		}
	}
	found, err := s.describeTargets(ctx, ids...)
	if s.aws.Forgo(ctx, err, "it cannot tell which counts an autoscaler owns, and treats each as set by the configuration") {
		err = nil
	}
	targets := Targets{}
	for _, t := range found {
		targets[path.Base(aws.ToString(t.ResourceId))] = t
	}
	return targets, err
}

// Save reads all that belongs to the targets.
func (s *Service) Save(ctx context.Context, targets Targets) ([]Saved, error) {
	var all []Saved
	for _, name := range slices.Sorted(maps.Keys(targets)) {
		saved, err := s.readScaling(ctx, targets[name])
		if err != nil {
			return nil, err
		}
		for i := range saved.Policies {
			saved.Policies[i].Alarms = nil // AWS makes its own again; the rest are found by their actions
		}
		all = append(all, saved)
	}
	return all, nil
}

// Deregister removes a target that has been saved.
func (s *Service) Deregister(ctx context.Context, saved Saved) error {
	return s.deregister(ctx, saved.Target)
}

// Restore registers saved targets again, as far as the endpoint still has their variants. It can be repeated.
func (s *Service) Restore(ctx context.Context, endpoint *catalog.Live, all []Saved) error {
	const dropped = "Autoscaling was dropped"
	for _, saved := range all {
		now, running := endpoint.Capacities()[saved.Variant()]
		if serverless := saved.Target.ScalableDimension == byConcurrency; !running || serverless != (now.MaxConcurrency > 0) {
			notice.Warn(ctx, dropped, "Variant %q of %s is gone, and with it its scalable target, %d policies and %d scheduled actions.",
				saved.Variant(), endpoint.Ref, len(saved.Policies), len(saved.Actions))
			continue
		}
		in := object.Convert[aas.RegisterScalableTargetInput](&saved.Target)
		in.RoleARN = nil // SageMaker's targets always use the service-linked role
		err := s.register(ctx, in, saved.Tags)
		if apierr.Is(err, apierr.Invalid) {
			notice.Warn(ctx, dropped, "Variant %q of %s can no longer be autoscaled: %s", saved.Variant(), endpoint.Ref, apierr.Explain(err))
			continue
		}
		if err == nil {
			err = s.restorePolicies(ctx, saved)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *Service) restorePolicies(ctx context.Context, saved Saved) error {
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
		_, err := s.aws.CloudWatch().PutMetricAlarm(ctx, in)
		if err != nil && !s.aws.Forgo(ctx, err, loss) {
			return err
		}
	}
	return nil
}
