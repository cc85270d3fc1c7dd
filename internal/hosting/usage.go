package hosting

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sagemaker"
	"github.com/aws/aws-sdk-go-v2/service/sagemaker/types"
	"golang.org/x/sync/errgroup"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/apierr"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/object"
)

const (
	// rescanAfter lets a long apply notice what others deployed meanwhile.
	rescanAfter = 5 * time.Minute
	scanWorkers = 8

	unprotected = "it cannot tell whether something outside this run still uses a model or configuration that it deletes"
)

// usage is a graph of who uses what: endpoints use configurations, and
// configurations and inference components use models. Every read and write of
// this process keeps it current.
type usage struct {
	mu    sync.Mutex
	uses  map[Ref]edges
	users map[Ref]map[Ref]bool // folded name of the used to its users

	scanning sync.Mutex
	scanned  map[apierr.Subject]time.Time
	hosts    bool // some endpoint may hold inference components
}

type edges struct {
	to   []Ref
	asOf time.Time // by AWS's clock
}

// record replaces a user's edges, unless they are older than the ones known.
func (u *usage) record(user Ref, to []Ref, asOf time.Time) {
	u.mu.Lock()
	defer u.mu.Unlock()
	if u.uses == nil {
		u.uses, u.users = map[Ref]edges{}, map[Ref]map[Ref]bool{}
	}
	old := u.uses[user]
	if asOf.IsZero() {
		asOf = old.asOf
	} else if asOf.Before(old.asOf) {
		return
	}
	for _, used := range old.to {
		delete(u.users[used.folded()], user)
	}
	u.uses[user] = edges{to: to, asOf: asOf}
	for _, used := range to {
		if u.users[used.folded()] == nil {
			u.users[used.folded()] = map[Ref]bool{}
		}
		u.users[used.folded()][user] = true
	}
}

func (u *usage) of(user Ref) edges {
	u.mu.Lock()
	defer u.mu.Unlock()
	return u.uses[user]
}

// liveUsers returns the endpoints and components that use an object, directly or not.
func (u *usage) liveUsers(ref Ref) []Ref {
	u.mu.Lock()
	defer u.mu.Unlock()
	var live []Ref
	for user := range u.users[ref.folded()] {
		if user.Kind != apierr.EndpointConfig {
			live = append(live, user)
			continue
		}
		for endpoint := range u.users[user.folded()] {
			live = append(live, endpoint)
		}
	}
	slices.SortFunc(live, func(a, b Ref) int { return cmp.Compare(a.String(), b.String()) })
	return slices.Compact(live)
}

// noteEndpoint records what a read of an endpoint says about its configurations.
func (s *Service) noteEndpoint(e *Endpoint) {
	user := endpointRef(aws.ToString(e.EndpointName))
	var to []Ref
	if e.EndpointStatus != types.EndpointStatusFailed && e.EndpointStatus != types.EndpointStatusDeleting {
		to = union([]Ref{ConfigRef(e.config()), ConfigRef(e.pendingConfig())})
	}
	if e.pendingConfig() != "" || e.EndpointStatus == types.EndpointStatusRollingBack || e.EndpointStatus == types.EndpointStatusUpdateRollbackFailed {
		// In mid-update AWS may show only the new name, while the old fleet still serves.
		to = union(to, s.usage.of(user).to)
	}
	s.usage.record(user, to, aws.ToTime(e.LastModifiedTime))
}

// usersOf returns the live endpoints and components that use an object. Each one
// is confirmed with a fresh read.
func (s *Service) usersOf(ctx context.Context, ref Ref) ([]Ref, error) {
	if err := s.scan(ctx, ref.Kind); err != nil {
		return nil, err
	}
	for _, user := range s.usage.liveUsers(ref) {
		if err := s.reread(ctx, user); err != nil {
			return nil, err
		}
	}
	return s.usage.liveUsers(ref), nil
}

// scan fills the graph, as far as it is needed to know the users of one kind of object.
func (s *Service) scan(ctx context.Context, kind apierr.Subject) error {
	u := &s.usage
	u.scanning.Lock()
	defer u.scanning.Unlock()
	if u.scanned == nil {
		u.scanned = map[apierr.Subject]time.Time{}
	}
	once := func(users apierr.Subject, changed func(context.Context) ([]Ref, error)) error {
		if time.Since(u.scanned[users]) < rescanAfter {
			return nil
		}
		refs, err := changed(ctx)
		if err != nil && !s.aws.Forgo(ctx, err, unprotected) {
			return err
		}
		group, ctx := errgroup.WithContext(ctx)
		group.SetLimit(scanWorkers)
		for _, ref := range refs {
			group.Go(func() error { return s.reread(ctx, ref) })
		}
		if err := group.Wait(); err != nil {
			return err
		}
		u.scanned[users] = time.Now()
		return nil
	}
	if err := once(apierr.Endpoint, s.listEndpoints); err != nil || kind != apierr.Model || !u.mayHostComponents() {
		return err
	}
	return once(apierr.Component, func(ctx context.Context) ([]Ref, error) { return s.listComponents(ctx, nil) })
}

func (u *usage) mayHostComponents() bool {
	u.mu.Lock()
	defer u.mu.Unlock()
	return u.hosts
}

func (s *Service) listEndpoints(ctx context.Context) ([]Ref, error) {
	var refs []Ref
	pages := sagemaker.NewListEndpointsPaginator(s.aws.SageMaker(), &sagemaker.ListEndpointsInput{MaxResults: aws.Int32(100)})
	for pages.HasMorePages() {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return nil, err
		}
		for _, e := range page.Endpoints {
			refs = append(refs, endpointRef(aws.ToString(e.EndpointName)))
			s.expectModified(aws.ToString(e.EndpointName), aws.ToTime(e.LastModifiedTime))
		}
	}
	return refs, nil
}

// reread brings one user's edges up to date. A user that may not be read keeps those it has.
func (s *Service) reread(ctx context.Context, user Ref) error {
	var err error
	if user.Kind == apierr.Component {
		_, err = s.DescribeComponent(ctx, user.Name)
	} else {
		err = s.rereadEndpoint(ctx, user)
	}
	if s.aws.Forgo(ctx, err, unprotected) {
		return nil
	}
	return apierr.IgnoreMissing(err, user.Kind)
}

func (s *Service) rereadEndpoint(ctx context.Context, user Ref) error {
	modified, _ := s.modified.load(user)
	e, err := object.Find(ctx, apierr.Endpoint, modified, func() (*Endpoint, error) { return s.DescribeEndpoint(ctx, user.Name) })
	if e == nil {
		return err
	}
	// Only the journal names both configurations if AWS shows just the new one, or a failed rollback has left a mix.
	hidesOld := strings.EqualFold(e.config(), e.pendingConfig()) && e.EndpointStatus != types.EndpointStatusCreating
	if hidesOld || e.EndpointStatus == types.EndpointStatusUpdateRollbackFailed {
		tags, err := object.ListTags(ctx, s.aws, aws.ToString(e.EndpointArn))
		if err != nil {
			return err
		}
		if j := journalIn(tags); j != nil {
			s.usage.record(user, union(s.usage.of(user).to, []Ref{ConfigRef(j.From.Config), ConfigRef(j.To.Config)}), aws.ToTime(e.LastModifiedTime))
		}
	}
	for _, config := range s.usage.of(user).to {
		spec, err := s.spec(ctx, config, rescanAfter)
		if apierr.IgnoreMissing(err, apierr.EndpointConfig) != nil {
			return err
		}
		if spec == nil || spec.hostsComponents() {
			s.usage.mu.Lock()
			s.usage.hosts = true
			s.usage.mu.Unlock()
		}
	}
	return nil
}
