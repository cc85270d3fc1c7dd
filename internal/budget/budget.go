// Package budget tells a plan whether the account's quotas have room for its instances, and what they cost.
// It only advises: a lookup that fails or takes too long is passed over in silence, and not tried again.
package budget

import (
	"context"
	"maps"
	"sync"
	"time"

	"github.com/hashicorp/terraform-plugin-log/tflog"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/awsclient"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/catalog"
)

const (
	// patience is how long one review waits for its lookups.
	patience = 10 * time.Second
	attempts = 4
)

// Need is what an endpoint runs on before an apply, at most during it, and afterwards.
type Need struct {
	Endpoint            catalog.Ref
	Before, Peak, After catalog.Instances
	// These add up the maximum concurrency of its serverless variants.
	ConcurrencyBefore, ConcurrencyAfter int32
}

// Service works on one region for one run of Terraform, and remembers what it has looked up.
type Service struct {
	quotas quotas
	prices prices
}

// New returns the Service of the clients' region.
func New(clients *awsclient.Clients) *Service {
	return &Service{
		quotas: quotas{
			directory: directory{aws: clients, byCode: map[string]*quota{}, byName: map[string]*quota{}},
			needs:     map[catalog.Ref]Need{},
		},
		prices: prices{aws: clients, byType: map[string]price{}},
	}
}

// Review warns of a quota that the peak exceeds, and of a change in price.
func (s *Service) Review(ctx context.Context, need Need) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	var reviews sync.WaitGroup
	if len(need.Peak.Beyond(need.Before)) > 0 || need.ConcurrencyAfter > need.ConcurrencyBefore {
		reviews.Go(func() { s.quotas.review(ctx, need) })
	}
	if !maps.Equal(need.Before, need.After) {
		reviews.Go(func() { s.prices.review(ctx, need) })
	}
	reviews.Wait()
}

// source is a service that is asked until it fails once.
type source struct{ failed bool }

// ask reports whether the lookup has succeeded.
func (s *source) ask(ctx context.Context, lookup func() error) bool {
	if s.failed {
		return false
	}
	if err := lookup(); err != nil {
		tflog.Debug(ctx, "A lookup for the plan is passed over: "+err.Error())
		s.failed = true
	}
	return !s.failed
}

// isBeside reports whether a service with this URL, or none, is where SageMaker is. A stand-in for SageMaker has no quotas at AWS.
func isBeside(clients *awsclient.Clients, url *string) bool {
	return url != nil || clients.SageMaker().Options().BaseEndpoint == nil
}
