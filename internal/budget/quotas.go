package budget

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/cloudwatch"
	metrics "github.com/aws/aws-sdk-go-v2/service/cloudwatch/types"
	"github.com/aws/aws-sdk-go-v2/service/servicequotas/types"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/catalog"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/notice"
)

type quota struct {
	types.ServiceQuota
	// used is 0 if CloudWatch does not say.
	used     int32
	measured bool
}

type quotas struct {
	mu sync.Mutex
	directory

	usage source
	// needs are those of this run so far. Their rollouts may overlap.
	needs map[catalog.Ref]Need
}

// measure picks from a need what one quota limits.
type measure func(Need) (before, peak int32)

func (q *quotas) review(ctx context.Context, need Need) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if !isBeside(q.aws, q.aws.Quotas().Options().BaseEndpoint) {
		return
	}
	q.needs[need.Endpoint] = need
	if need.ConcurrencyAfter > need.ConcurrencyBefore {
		q.check(ctx, need, q.get(ctx, concurrencyCode), func(n Need) (int32, int32) { return n.ConcurrencyBefore, n.ConcurrencyAfter })
	}
	if need.After.Total() > need.Before.Total() {
		q.checkSize(ctx, need, q.get(ctx, perEndpointCode))
	}
	if need.Peak.Total() > need.Before.Total() {
		q.check(ctx, need, q.get(ctx, totalCode), func(n Need) (int32, int32) { return n.Before.Total(), n.Peak.Total() })
	}
	// These come last, since a type without a known code can use up the time.
	for _, instanceType := range need.Peak.Beyond(need.Before).Types() {
		if instanceType != "" {
			q.check(ctx, need, q.ofType(ctx, instanceType), func(n Need) (int32, int32) { return n.Before[instanceType], n.Peak[instanceType] })
		}
	}
}

// check warns if a quota of the whole account, which may be nil, has no room.
func (q *quotas) check(ctx context.Context, need Need, limit *quota, count measure) {
	if limit == nil || limit.Value == nil {
		return
	}
	var running, extra int32
	for _, n := range q.needs {
		before, peak := count(n)
		running, extra = running+before, extra+max(peak-before, 0)
	}
	used := max(q.usageOf(ctx, limit), running)
	if float64(used+extra) <= *limit.Value {
		return
	}
	before, peak := count(need)
	why := fmt.Sprintf(". At least %d are in use, this change needs %d more at its peak", used, peak-before)
	if others := extra - (peak - before); others > 0 {
		why += fmt.Sprintf(", and others in this plan need %d", others)
	}
	q.warn(ctx, need, limit, why, used+extra)
}

// checkSize does the same for the quota on one endpoint. That it counts the old fleet of a rollout is not known, so that is left out.
func (q *quotas) checkSize(ctx context.Context, need Need, limit *quota) {
	if size := need.After.Total(); limit != nil && limit.Value != nil && float64(size) > *limit.Value {
		q.warn(ctx, need, limit, fmt.Sprintf(", and this endpoint is to have %d", size), size)
	}
}

func (q *quotas) warn(ctx context.Context, need Need, limit *quota, why string, enough int32) {
	notice.Warn(ctx, fmt.Sprintf("The quota may have no room for %s", need.Endpoint),
		"The quota %q (%s) in %s is %.0f%s. Ask Service Quotas for %d before you apply, or SageMaker is likely to refuse.",
		aws.ToString(limit.QuotaName), aws.ToString(limit.QuotaCode), q.aws.Region, *limit.Value, why, enough)
}

// usageOf returns the last that CloudWatch has heard within a quarter of an hour.
func (q *quotas) usageOf(ctx context.Context, limit *quota) int32 {
	metric := limit.UsageMetric
	if limit.measured || metric == nil || !isBeside(q.aws, q.aws.CloudWatch().Options().BaseEndpoint) {
		return limit.used
	}
	in := &cloudwatch.GetMetricStatisticsInput{
		Namespace: metric.MetricNamespace, MetricName: metric.MetricName, Statistics: []metrics.Statistic{metrics.StatisticMaximum},
		StartTime: new(time.Now().Add(-15 * time.Minute)), EndTime: new(time.Now()), Period: aws.Int32(60),
	}
	for name, value := range metric.MetricDimensions {
		in.Dimensions = append(in.Dimensions, metrics.Dimension{Name: &name, Value: &value})
	}
	limit.measured = q.usage.ask(ctx, func() error {
		out, err := q.aws.CloudWatch().GetMetricStatistics(ctx, in, func(o *cloudwatch.Options) { o.RetryMaxAttempts = attempts })
		if err == nil && len(out.Datapoints) > 0 {
			last := slices.MaxFunc(out.Datapoints, func(a, b metrics.Datapoint) int {
				return aws.ToTime(a.Timestamp).Compare(aws.ToTime(b.Timestamp))
			})
			limit.used = int32(aws.ToFloat64(last.Maximum))
		}
		return err
	})
	return limit.used
}
