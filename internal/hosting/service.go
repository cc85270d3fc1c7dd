// Package hosting holds the rules of a rollout, on the AWS SDK's types: deploy,
// verify, keep scaling, retire and sweep. It knows nothing of Terraform.
package hosting

import (
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/apierr"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/awsclient"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/object"
)

// The marks. An object without markRetired, markCopy, markStandIn or markOwner
// is never swept. They are written to AWS, so they must never change.
const (
	markRetired = object.MarkPrefix + "retired"     // Terraform has let go of it, but it still serves
	markCopy    = object.MarkPrefix + "copy-of"     // deployed in place of a name that was in use
	markStandIn = object.MarkPrefix + "stand-in"    // fills in for a deleted configuration during an update
	markOwner   = object.MarkPrefix + "deployment"  // a child of the deployment that it names
	markLeaving = object.MarkPrefix + "leaving"     // on an endpoint: the objects that it failed to move away from
	markJournal = object.MarkPrefix + "rollout-log" // on an endpoint, numbered: its unfinished rollout
)

// Ref names a hosting object in a region.
type Ref struct {
	Kind apierr.Subject `json:"kind"`
	Name string         `json:"name"`
}

// ModelRef names a model.
func ModelRef(name string) Ref { return Ref{apierr.Model, name} }

// ConfigRef names an endpoint configuration.
func ConfigRef(name string) Ref { return Ref{apierr.EndpointConfig, name} }

func endpointRef(name string) Ref  { return Ref{apierr.Endpoint, name} }
func componentRef(name string) Ref { return Ref{apierr.Component, name} }

func (r Ref) String() string { return fmt.Sprintf("%s %q", r.Kind, r.Name) }

// folded ignores case, as SageMaker does for endpoints and may do for the rest.
func (r Ref) folded() Ref { return Ref{r.Kind, strings.ToLower(r.Name)} }

// Service works on one region for one run of Terraform, and remembers what it
// has read and written in that run.
type Service struct {
	aws   *awsclient.Clients
	usage usage

	specs    syncMap[Ref, *Spec]
	absent   syncMap[Ref, bool]      // a read that finds nothing needs no confirming
	modified syncMap[Ref, time.Time] // of an endpoint: a read from before this is stale
	locks    syncMap[Ref, *sync.Mutex]
	expected syncMap[Ref, *Spec] // planned for creation
	outlooks syncMap[Ref, Outlook]
	adopted  syncMap[Ref, bool] // taken back by a create, with an older state object still to be destroyed
}

// New returns the Service of the clients' region.
func New(clients *awsclient.Clients) *Service { return &Service{aws: clients} }

// Expect notes that this run is going to create an object. What depends on it,
// and is planned later, can then plan a rollout although no name changes. The
// Spec is nil if its content is not known yet.
func (s *Service) Expect(ref Ref, planned *Spec) { s.expected.store(ref, planned) }

func (s *Service) isExpected(ref Ref) bool {
	_, ok := s.expected.load(ref)
	return ok
}

// lock keeps this process from sweeping an object while it replaces or retires it.
func (s *Service) lock(ref Ref) (unlock func()) {
	mu := s.locks.loadOrStore(ref.folded(), new(sync.Mutex))
	mu.Lock()
	return mu.Unlock
}

func list(refs []Ref) string {
	names := make([]string, len(refs))
	for i, r := range refs {
		names[i] = r.String()
	}
	return strings.Join(names, ", ")
}

// syncMap is a sync.Map with types.
type syncMap[K comparable, V any] struct{ m sync.Map }

func (s *syncMap[K, V]) load(key K) (V, bool) {
	stored, ok := s.m.Load(key)
	v, _ := stored.(V)
	return v, ok
}

func (s *syncMap[K, V]) loadOrStore(key K, fresh V) V {
	stored, _ := s.m.LoadOrStore(key, fresh)
	v, _ := stored.(V)
	return v
}

func (s *syncMap[K, V]) store(key K, v V) { s.m.Store(key, v) }

// take removes a key and reports whether it was there.
func (s *syncMap[K, V]) take(key K) bool {
	_, ok := s.m.LoadAndDelete(key)
	return ok
}
