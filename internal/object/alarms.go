package object

import (
	"context"

	"github.com/aws/aws-sdk-go-v2/service/cloudwatch"
	"github.com/aws/aws-sdk-go-v2/service/cloudwatch/types"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/apierr"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/awsclient"
)

const untaggedAlarms = "the alarms that it makes do not get the resource's tags"

// PutAlarm makes an alarm with tags, or without if the role may not tag. One that exists keeps the tags that it has.
func PutAlarm(ctx context.Context, c *awsclient.Clients, alarm cloudwatch.PutMetricAlarmInput, tags Tags) error {
	alarm.Tags = tags.forCloudWatch()
	_, err := c.CloudWatch().PutMetricAlarm(ctx, &alarm)
	if apierr.Classify(err).Action == "cloudwatch:TagResource" && c.WarnIfDenied(ctx, err, untaggedAlarms) {
		return PutAlarm(ctx, c, alarm, nil)
	}
	return err
}

// RetagAlarm is Retag for an alarm. It sets all of after, since the alarm may be from before alarms got tags.
func RetagAlarm(ctx context.Context, c *awsclient.Clients, arn *string, before, after Tags) (err error) {
	if _, remove := before.Changes(after); len(remove) > 0 {
		_, err = c.CloudWatch().UntagResource(ctx, &cloudwatch.UntagResourceInput{ResourceARN: arn, TagKeys: remove})
	}
	if err == nil && len(after) > 0 {
		_, err = c.CloudWatch().TagResource(ctx, &cloudwatch.TagResourceInput{ResourceARN: arn, Tags: after.forCloudWatch()})
	}
	if c.WarnIfDenied(ctx, err, untaggedAlarms) {
		return nil
	}
	return err
}

func (t Tags) forCloudWatch() (list []types.Tag) {
	for _, tag := range t.SDK() {
		list = append(list, types.Tag{Key: tag.Key, Value: tag.Value})
	}
	return list
}
