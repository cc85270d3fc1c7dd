// Package catalog knows the hosting objects of one region: what models and configurations hold, what
// endpoints and components are doing, who uses what, and what may be deleted. It knows nothing of Terraform.
package catalog

import (
	"context"
	"sync"
	"time"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/apierr"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/awsclient"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/object"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/redact"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/wait"
)

// Catalog works on one region for one run of Terraform, and remembers what it
// has read and written in that run.
type Catalog struct {
	AWS *awsclient.Clients
	// Workspace stands for the state that the run works on.
	Workspace string
	Secrets   redact.Secrets

	rollouts Rollouts
	usage    usage

	specs      syncMap[Ref, *Spec]
	lastReads  syncMap[Ref, *Live]
	absent     syncMap[Ref, bool]      // a read that finds nothing needs no confirming
	modified   syncMap[Ref, time.Time] // of a fleet: a read from before this is stale
	locks      syncMap[Ref, *wait.Turn]
	planned    syncMap[Ref, Planned]
	successors syncMap[Ref, Planned]
	unnamed    unnamed
	arriving   syncMap[apierr.Subject, bool] // this run plans to create one of the kind
	made       syncMap[Ref, bool]            // created in this run
	discarded  syncMap[Ref, bool]            // as good as marked, although the mark could not be written
	swept      syncMap[Ref, *Spec]           // a fleet of this run has left it, and found it so
	pins       syncMap[Ref, []Ref]           // what a fleet's rollout needs, whatever it serves at the moment
}

// Rollouts reads what a fleet's unfinished rollout has written down, given the fleet's tags.
type Rollouts func(context.Context, *Live, object.Tags) (Unfinished, error)

// Unfinished is what a rollout holds on to, and which workspace runs it. It is zero for a fleet at rest.
type Unfinished struct {
	Holds     []Ref
	Workspace string
}

// New returns the Catalog of the clients' region.
func New(clients *awsclient.Clients, workspace string, rollouts Rollouts) *Catalog {
	return &Catalog{AWS: clients, Workspace: workspace, rollouts: rollouts}
}

// lock keeps this process from sweeping an object while it replaces or retires it.
func (c *Catalog) lock(ref Ref) (unlock func()) {
	return c.locks.loadOrStore(ref.folded(), new(wait.Turn)).Take()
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

func (s *syncMap[K, V]) delete(key K) { s.m.Delete(key) }

func (s *syncMap[K, V]) has(key K) bool {
	_, ok := s.m.Load(key)
	return ok
}
