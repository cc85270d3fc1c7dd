package scaling

import (
	"context"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	aastypes "github.com/aws/aws-sdk-go-v2/service/applicationautoscaling/types"
	"github.com/aws/aws-sdk-go-v2/service/cloudwatch"
	cwtypes "github.com/aws/aws-sdk-go-v2/service/cloudwatch/types"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/object"
)

// Link says that an alarm runs a step policy when it enters a state.
type Link struct {
	Policy string             `json:"policy"`
	Alarm  string             `json:"alarm"`
	State  cwtypes.StateValue `json:"state"`
}

func actionsOn(state cwtypes.StateValue, alarm *cwtypes.MetricAlarm) *[]string {
	switch state {
	case cwtypes.StateValueOk:
		return &alarm.OKActions
	case cwtypes.StateValueInsufficientData:
		return &alarm.InsufficientDataActions
	default:
		return &alarm.AlarmActions
	}
}

func (s *Service) describeAlarms(ctx context.Context, in *cloudwatch.DescribeAlarmsInput) ([]cwtypes.MetricAlarm, error) {
	var alarms []cwtypes.MetricAlarm
	for pages := cloudwatch.NewDescribeAlarmsPaginator(s.aws.CloudWatch(), in); pages.HasMorePages(); {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return nil, err
		}
		alarms = append(alarms, page.MetricAlarms...)
	}
	return alarms, nil
}

func (s *Service) findLinks(ctx context.Context, policies []aastypes.ScalingPolicy) ([]Link, error) {
	var links []Link
	for _, policy := range policies {
		if policy.PolicyType != aastypes.PolicyTypeStepScaling {
			continue
		}
		alarms, err := s.describeAlarms(ctx, &cloudwatch.DescribeAlarmsInput{ActionPrefix: policy.PolicyARN})
		if err != nil {
			return nil, err
		}
		for _, alarm := range alarms {
			for _, state := range alarm.StateValue.Values() {
				if slices.Contains(*actionsOn(state, &alarm), aws.ToString(policy.PolicyARN)) {
					links = append(links, Link{Policy: aws.ToString(policy.PolicyName), Alarm: aws.ToString(alarm.AlarmName), State: state})
				}
			}
		}
	}
	return links, nil
}

// relink puts a restored step policy, whose ARN is new, back into its alarms.
func (s *Service) relink(ctx context.Context, saved Saved, policy aastypes.ScalingPolicy, arn string) error {
	links, err := s.linksOf(ctx, saved, policy)
	if err != nil {
		return err
	}
	for _, link := range links {
		if err := s.link(ctx, link, aws.ToString(policy.PolicyARN), arn); err != nil {
			return err
		}
	}
	return nil
}

func (s *Service) linksOf(ctx context.Context, saved Saved, policy aastypes.ScalingPolicy) ([]Link, error) {
	name := aws.ToString(policy.PolicyName)
	if len(saved.Links) > 0 {
		return slices.DeleteFunc(slices.Clone(saved.Links), func(l Link) bool { return l.Policy != name }), nil
	}
	// A target may have been saved without links. The alarm that wakes it is known by its name.
	if what, ok := ParseScalable(aws.ToString(saved.Target.ResourceId)); ok && name == wakeName {
		return []Link{{Policy: name, Alarm: what.WakeAlarm(), State: cwtypes.StateValueAlarm}}, nil
	}
	return s.findLinks(ctx, []aastypes.ScalingPolicy{policy})
}

// link passes over an alarm that has been deleted since.
func (s *Service) link(ctx context.Context, link Link, oldARN, newARN string) error {
	alarms, err := s.describeAlarms(ctx, &cloudwatch.DescribeAlarmsInput{AlarmNames: []string{link.Alarm}})
	if err != nil || len(alarms) == 0 {
		return err
	}
	actions := actionsOn(link.State, &alarms[0])
	if slices.Contains(*actions, newARN) {
		return nil
	}
	*actions = append(slices.DeleteFunc(*actions, func(action string) bool { return action == oldARN }), newARN)
	in := object.Convert[cloudwatch.PutMetricAlarmInput](&alarms[0])
	if len(in.Dimensions) == 0 {
		in.Dimensions = nil // an alarm on metric math is refused even with an empty list
	}
	_, err = s.aws.CloudWatch().PutMetricAlarm(ctx, in)
	return err
}
