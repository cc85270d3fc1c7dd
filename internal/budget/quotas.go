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
	"github.com/aws/aws-sdk-go-v2/service/servicequotas"
	"github.com/aws/aws-sdk-go-v2/service/servicequotas/types"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/awsclient"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/catalog"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/notice"
)

const (
	serviceCode = "sagemaker"
	// totalCode is that of the quota on the instances of all endpoints together.
	totalCode = "L-7A3DF611"
)

type quota struct {
	types.ServiceQuota
	// used is 0 if CloudWatch does not say.
	used     int32
	measured bool
}

// list is a list of quotas, read only as far as is needed: SageMaker has ten pages or more.
type list struct {
	source
	token *string
	ended bool
}

type quotas struct {
	mu  sync.Mutex
	aws *awsclient.Clients

	applied, defaults list
	usage             source
	byName            map[string]*quota
	total             *quota
	askedForTotal     bool
	// needs are those of this run so far. Their rollouts may overlap.
	needs map[catalog.Ref]Need
}

func (q *quotas) review(ctx context.Context, need Need) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if !isBeside(q.aws, q.aws.Quotas().Options().BaseEndpoint) {
		return
	}
	q.needs[need.Endpoint] = need
	for _, instanceType := range need.Peak.Beyond(need.Before).Types() {
		if instanceType != "" {
			q.check(ctx, need, q.named(ctx, instanceType+" for endpoint usage"), func(in catalog.Instances) int32 { return in[instanceType] })
		}
	}
	q.check(ctx, need, q.ofAll(ctx), catalog.Instances.Total)
}

// check warns if a quota, which may be nil, has no room. count picks the instances that it limits.
func (q *quotas) check(ctx context.Context, need Need, limit *quota, count func(catalog.Instances) int32) {
	own := count(need.Peak) - count(need.Before)
	if limit == nil || limit.Value == nil || own <= 0 {
		return
	}
	var running, extra int32
	for _, n := range q.needs {
		running, extra = running+count(n.Before), extra+max(count(n.Peak)-count(n.Before), 0)
	}
	used := max(q.usageOf(ctx, limit), running)
	if float64(used+extra) <= *limit.Value {
		return
	}
	others := ""
	if extra > own {
		others = fmt.Sprintf(", and others in this plan need %d", extra-own)
	}
	notice.Warn(ctx, fmt.Sprintf("The quota may have no room for %s", need.Endpoint),
		"The quota %q (%s) in %s is %.0f. At least %d are in use, this change needs %d more at its peak%s. "+
			"Ask Service Quotas for %d before you apply, or SageMaker is likely to refuse.",
		aws.ToString(limit.QuotaName), aws.ToString(limit.QuotaCode), q.aws.Region, *limit.Value, used, own, others, used+extra)
}

func briefly(o *servicequotas.Options) { o.RetryMaxAttempts = attempts }

// named returns nil if there is no such quota, or it cannot be told. A default counts only where the account has no value of its own.
func (q *quotas) named(ctx context.Context, name string) *quota {
	q.readUntil(ctx, name, &q.applied, func(token *string) ([]types.ServiceQuota, *string, error) {
		in := &servicequotas.ListServiceQuotasInput{ServiceCode: new(serviceCode), MaxResults: aws.Int32(100), NextToken: token}
		out, err := q.aws.Quotas().ListServiceQuotas(ctx, in, briefly)
		if err != nil {
			return nil, nil, err
		}
		return out.Quotas, out.NextToken, nil
	})
	if !q.applied.ended {
		return q.byName[name]
	}
	q.readUntil(ctx, name, &q.defaults, func(token *string) ([]types.ServiceQuota, *string, error) {
		in := &servicequotas.ListAWSDefaultServiceQuotasInput{ServiceCode: new(serviceCode), MaxResults: aws.Int32(100), NextToken: token}
		out, err := q.aws.Quotas().ListAWSDefaultServiceQuotas(ctx, in, briefly)
		if err != nil {
			return nil, nil, err
		}
		return out.Quotas, out.NextToken, nil
	})
	return q.byName[name]
}

func (q *quotas) readUntil(ctx context.Context, name string, l *list, next func(token *string) ([]types.ServiceQuota, *string, error)) {
	for q.byName[name] == nil && !l.ended && !l.failed {
		l.ask(ctx, func() error {
			page, token, err := next(l.token)
			for _, found := range page {
				if name := aws.ToString(found.QuotaName); q.byName[name] == nil {
					q.byName[name] = &quota{ServiceQuota: found}
				}
			}
			l.token, l.ended = token, err == nil && aws.ToString(token) == ""
			return err
		})
	}
}

func (q *quotas) ofAll(ctx context.Context) *quota {
	if q.askedForTotal || q.applied.failed {
		return q.total
	}
	q.askedForTotal = true
	in := &servicequotas.GetServiceQuotaInput{ServiceCode: new(serviceCode), QuotaCode: new(totalCode)}
	if out, err := q.aws.Quotas().GetServiceQuota(ctx, in, briefly); err == nil && out.Quota != nil {
		q.total = &quota{ServiceQuota: *out.Quota}
	}
	return q.total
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
