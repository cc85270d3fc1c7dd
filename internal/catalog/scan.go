package catalog

import (
	"context"
	"maps"
	"sync"
	"sync/atomic"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sagemaker"
	"golang.org/x/sync/errgroup"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/apierr"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/wait"
)

// No call lists the users of an object, and describing every fleet would cost as much as the account is large.
// But only a fleet that was modified after an object got its name can have been pointed at it.

const (
	scanWorkers = 8
	pageSize    = 100
	// newestFleets are read however long ago they were modified. That finds the
	// users of a name that was deleted and made again, where no mark says so.
	newestFleets = 25
	// listLag is how late a change may show in a list.
	listLag = 10 * time.Second
)

// listing says when each fleet was last modified.
type listing map[Ref]time.Time

// scan is how far the fleets of one kind have been read.
type scan struct {
	turn  wait.Turn
	began time.Time // by this machine's clock
	// All that was modified from this time on has been read, the last of it at newest.
	from, newest time.Time
	read         listing
	unreadable   listing
	denial       error
	// needed is set for components once an endpoint may host some.
	needed atomic.Bool
}

// scanFor fills the graph with all that may use an object. denied is the refusal of a read that is part of that.
func (c *Catalog) scanFor(ctx context.Context, spec *Spec, asOf time.Time) (denied, err error) {
	u := &c.usage
	denied, err = c.scan(ctx, &u.endpoints, c.endpointsModified, spec.namedSince(), asOf)
	if denied != nil || err != nil || spec.Model == nil {
		return denied, err
	}
	if !u.components.needed.Load() {
		asOf = asOf.Add(-Recent) // where there is no sign of any, a first one is no reason to ask before each deletion
	}
	denied, err = c.scan(ctx, &u.components, c.componentsModified, spec.namedSince(), asOf)
	if !u.components.needed.Load() {
		return nil, err
	}
	return denied, err
}

// period is a stretch of AWS's time. The zero period stands for the newest few fleets, whenever they were modified.
type period struct{ after, before *time.Time }

// since leaves a second to spare, which is as fine as AWS's filters may be.
func since(t time.Time) period { return period{after: new(t.Add(-time.Second))} }

func (p period) pageSize() *int32 {
	if p.after == nil {
		return aws.Int32(newestFleets) // the lists put the newest first
	}
	return aws.Int32(pageSize)
}

func (p period) isFull(l listing) bool { return p.after == nil && len(l) >= newestFleets }

// lister lists the fleets that were modified in a period.
type lister func(context.Context, period) (listing, error)

func (c *Catalog) scan(ctx context.Context, s *scan, list lister, from, asOf time.Time) (denied, err error) {
	defer s.turn.Take()()
	err = c.extend(ctx, s, list, from, asOf)
	if apierr.Is(err, apierr.Denied) {
		return err, nil
	}
	for _, modified := range s.unreadable {
		if !modified.Before(from) {
			return s.denial, err
		}
	}
	return nil, err
}

// extend reads what the last scan did not reach back to, and what has changed since if that was before asOf.
func (c *Catalog) extend(ctx context.Context, s *scan, list lister, from, asOf time.Time) error {
	began, first := s.began, s.began.IsZero()
	var missing []period
	if first {
		s.read, s.unreadable = listing{}, listing{}
		missing, began = []period{{}, since(from)}, time.Now()
	} else if !s.began.After(asOf) {
		missing, began = []period{since(latest(s.from, s.newest.Add(-listLag)))}, time.Now()
	}
	if !first && from.Before(s.from) {
		missing = append(missing, period{after: since(from).after, before: &s.from})
	}
	listed := listing{}
	for _, p := range missing {
		more, err := list(ctx, p)
		if err != nil {
			return err
		}
		maps.Copy(listed, more)
	}
	if err := c.readListed(ctx, s, listed); err != nil {
		return err
	}
	s.began = began
	if first || from.Before(s.from) {
		s.from = from
	}
	return nil
}

func (c *Catalog) readListed(ctx context.Context, s *scan, listed listing) error {
	// What a fleet that is pinned uses is known.
	maps.DeleteFunc(listed, func(ref Ref, modified time.Time) bool { return s.read[ref].Equal(modified) || c.pins.has(ref) })
	var mu sync.Mutex
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(scanWorkers)
	for ref, modified := range listed {
		group.Go(func() error {
			err := c.readOne(ctx, ref, modified)
			mu.Lock()
			defer mu.Unlock()
			if apierr.Is(err, apierr.Denied) {
				s.unreadable[ref], s.denial, err = modified, err, nil
			}
			if err == nil {
				s.read[ref], s.newest = modified, latest(s.newest, modified)
			}
			return err
		})
	}
	return group.Wait()
}

func (c *Catalog) readOne(ctx context.Context, ref Ref, modified time.Time) error {
	if live, ok := c.lastReads.load(ref); ok && !live.Modified.Before(modified) {
		return c.trace(ctx, live)
	}
	c.ExpectModified(ref, modified)
	return c.reread(ctx, ref)
}

func latest(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}

func (c *Catalog) endpointsModified(ctx context.Context, p period) (listing, error) {
	in := &sagemaker.ListEndpointsInput{LastModifiedTimeAfter: p.after, LastModifiedTimeBefore: p.before, MaxResults: p.pageSize()}
	listed := listing{}
	for pages := sagemaker.NewListEndpointsPaginator(c.AWS.SageMaker(), in); pages.HasMorePages(); {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return nil, err
		}
		for _, e := range page.Endpoints {
			listed[EndpointRef(aws.ToString(e.EndpointName))] = aws.ToTime(e.LastModifiedTime)
		}
		if p.isFull(listed) {
			break
		}
	}
	return listed, nil
}

// componentsModified takes a service that cannot list components, as moto cannot, to have none, unless there is a sign of one.
func (c *Catalog) componentsModified(ctx context.Context, p period) (listing, error) {
	if !c.usage.components.needed.Load() {
		listed, err := c.listComponents(ctx, nil, p, func(o *sagemaker.Options) { o.RetryMaxAttempts = 4 })
		if apierr.IsGarbled(err) {
			return listing{}, nil
		}
		if !apierr.Is(err, apierr.Transient, apierr.Throttled, apierr.Other) {
			return listed, err
		}
	}
	return c.listComponents(ctx, nil, p)
}

func (c *Catalog) listComponents(ctx context.Context, endpoint *string, p period, options ...func(*sagemaker.Options)) (listing, error) {
	in := sagemaker.ListInferenceComponentsInput{
		EndpointNameEquals: endpoint, LastModifiedTimeAfter: p.after, LastModifiedTimeBefore: p.before, MaxResults: p.pageSize(),
	}
	listed := listing{}
	for pages := sagemaker.NewListInferenceComponentsPaginator(c.AWS.SageMaker(), &in); pages.HasMorePages(); {
		page, err := pages.NextPage(ctx, options...)
		if err != nil {
			return nil, err
		}
		for _, component := range page.InferenceComponents {
			listed[ComponentRef(aws.ToString(component.InferenceComponentName))] = aws.ToTime(component.LastModifiedTime)
			c.usage.components.needed.Store(true)
		}
		if endpoint == nil && p.isFull(listed) {
			break
		}
	}
	return listed, nil
}
