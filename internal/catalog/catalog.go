// Package catalog knows the hosting objects of one region: what models and configurations hold, what
// endpoints and components are doing, who uses what, and what may be deleted. It knows nothing of Terraform.
package catalog

import (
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

	specs     syncMap[Ref, *Spec]
	lastReads syncMap[Ref, *Live]
	absent    syncMap[Ref, bool]      // a read that finds nothing needs no confirming
	modified  syncMap[Ref, time.Time] // of a fleet: a read from before this is stale
	locks     syncMap[Ref, *wait.Turn]
	outlooks  syncMap[Ref, Outlook]
	heirs     syncMap[Ref, *Spec]
	arriving  syncMap[apierr.Subject, bool] // this run plans to create one of the kind
	made      syncMap[Ref, bool]            // created in this run
	discarded syncMap[Ref, bool]            // as good as marked, although the mark could not be written
	swept     syncMap[Ref, *Spec]           // a fleet of this run has left it, and found it so
	pins      syncMap[Ref, []Ref]           // what a fleet's rollout needs, whatever it serves at the moment
}

// Rollouts reads from a fleet's tags what its unfinished rollout holds on to, and which workspace runs it.
type Rollouts func(object.Tags) (holds []Ref, workspace string)

// New returns the Catalog of the clients' region.
func New(clients *awsclient.Clients, workspace string, rollouts Rollouts) *Catalog {
	return &Catalog{AWS: clients, Workspace: workspace, rollouts: rollouts}
}

// Outlook is what this run plans for an object.
type Outlook struct {
	// Creates is set for a replacement too.
	Creates bool
	// Moves is set for the creation or the rollout of a fleet.
	Moves bool
	// Spec is the object itself, or an endpoint's configuration; nil if it is not known yet.
	Spec *Spec
}

// ForeseeSuccessor notes what is planned in place of an object, whose name may not be known yet. Unknown values are left out of it.
func (c *Catalog) ForeseeSuccessor(ref Ref, successor *Spec) { c.heirs.store(ref.folded(), successor) }

// SuccessorOf returns what ForeseeSuccessor was given, or nil.
func (c *Catalog) SuccessorOf(ref Ref) *Spec {
	successor, _ := c.heirs.load(ref.folded())
	return successor
}

// Foresee notes a plan for what depends on the object and is planned later, which
// can then act although no name changes.
func (c *Catalog) Foresee(ref Ref, o Outlook) { c.outlooks.store(ref.folded(), o) }

// ExpectNew notes that this run plans to create a model or a configuration, whatever its name.
func (c *Catalog) ExpectNew(kind apierr.Subject) { c.arriving.store(kind, true) }

// Outlook returns what Foresee has noted.
func (c *Catalog) Outlook(ref Ref) Outlook {
	o, _ := c.outlooks.load(ref.folded())
	return o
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
