package awsclient

import (
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/applicationautoscaling"
	"github.com/aws/aws-sdk-go-v2/service/cloudwatch"
	"github.com/aws/aws-sdk-go-v2/service/cloudwatchlogs"
	"github.com/aws/aws-sdk-go-v2/service/pricing"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/sagemaker"
	"github.com/aws/aws-sdk-go-v2/service/sagemakerruntime"
	"github.com/aws/aws-sdk-go-v2/service/servicequotas"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/apierr"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/notice"
)

// Clients are the AWS clients of one region. Each is made on first use.
type Clients struct {
	Region string
	// Offline says that every call fails with ErrOffline.
	Offline    bool
	SageMaker  func() *sagemaker.Client
	Runtime    func() *sagemakerruntime.Client
	Scaling    func() *applicationautoscaling.Client
	Logs       func() *cloudwatchlogs.Client
	CloudWatch func() *cloudwatch.Client
	S3         func() *s3.Client
	Quotas     func() *servicequotas.Client
	Pricing    func() *pricing.Client

	denied *sync.Map
}

// Clients returns the clients of a resolved region.
func (s *Session) Clients(region string) *Clients {
	cached, ok := s.regions.Load(region)
	if !ok {
		cached, _ = s.regions.LoadOrStore(region, s.newClients(region))
	}
	clients, _ := cached.(*Clients)
	return clients
}

func (s *Session) newClients(region string) *Clients {
	cfg, urls := s.aws.Copy(), s.config.Endpoints
	cfg.Region = region
	cfg.APIOptions = append(slices.Clip(cfg.APIOptions), new(pacers).install, installDeadline, dropMetadata)
	return &Clients{
		Region: region, Offline: s.offline,
		denied: &s.denied,
		SageMaker: sync.OnceValue(func() *sagemaker.Client {
			return sagemaker.NewFromConfig(cfg, func(o *sagemaker.Options) { override(&o.BaseEndpoint, urls.SageMaker) })
		}),
		Runtime: sync.OnceValue(func() *sagemakerruntime.Client {
			return sagemakerruntime.NewFromConfig(cfg, func(o *sagemakerruntime.Options) {
				override(&o.BaseEndpoint, urls.Runtime)
				o.RetryMaxAttempts = 3 // a smoke test counts its own attempts
			})
		}),
		Scaling: sync.OnceValue(func() *applicationautoscaling.Client {
			return applicationautoscaling.NewFromConfig(cfg, func(o *applicationautoscaling.Options) {
				override(&o.BaseEndpoint, urls.Scaling)
				o.Retryer = quotaIsFinal{o.Retryer}
			})
		}),
		Logs: sync.OnceValue(func() *cloudwatchlogs.Client {
			return cloudwatchlogs.NewFromConfig(cfg, func(o *cloudwatchlogs.Options) { override(&o.BaseEndpoint, urls.Logs) })
		}),
		CloudWatch: sync.OnceValue(func() *cloudwatch.Client {
			return cloudwatch.NewFromConfig(cfg, func(o *cloudwatch.Options) { override(&o.BaseEndpoint, urls.CloudWatch) })
		}),
		S3: sync.OnceValue(func() *s3.Client {
			return s3.NewFromConfig(cfg, func(o *s3.Options) {
				override(&o.BaseEndpoint, urls.S3)
				o.UsePathStyle, o.DisableLogOutputChecksumValidationSkipped = o.BaseEndpoint != nil, true
			})
		}),
		Quotas: sync.OnceValue(func() *servicequotas.Client {
			return servicequotas.NewFromConfig(cfg, func(o *servicequotas.Options) { override(&o.BaseEndpoint, urls.Quotas) })
		}),
		Pricing: sync.OnceValue(func() *pricing.Client {
			return pricing.NewFromConfig(cfg, func(o *pricing.Options) { override(&o.BaseEndpoint, urls.Pricing) })
		}),
	}
}

func override(endpoint **string, url string) {
	if url != "" {
		*endpoint = aws.String(url)
	}
}

// WarnIfDenied reports whether err denies a call that was only a safeguard, so that the
// caller can go on without it. It warns once per IAM action and run, saying
// what is lost.
func (c *Clients) WarnIfDenied(ctx context.Context, err error, loss string) bool {
	if errors.Is(err, ErrOffline) {
		return true
	}
	class := apierr.Classify(err)
	if class.Kind != apierr.Denied {
		return false
	}
	if _, warned := c.denied.LoadOrStore(class.Action, true); !warned {
		notice.Warn(ctx, "Missing optional permission "+class.Action, "The provider went on without it, so %s.", loss)
	}
	return true
}
