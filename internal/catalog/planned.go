package catalog

import (
	"maps"
	"slices"
	"sync"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/apierr"
)

// Planned is what this run plans for an object. Terraform plans what depends on it later.
type Planned struct {
	// Creates is set for a replacement too. Unnamed says that the new object gets a name which is made up at apply.
	Creates, Unnamed bool
	// Moves is set for the creation or the rollout of a fleet.
	Moves bool
	// Spec is the object itself, or an endpoint's configuration; nil if it is not known yet.
	Spec *Spec
	// Sketch is Spec without the values that are not known yet. For a configuration it is nil unless the sizes are known.
	Sketch *Spec
}

// RecordPlanned notes a plan for what depends on the object, which can then act although no name changes.
func (c *Catalog) RecordPlanned(ref Ref, o Planned) { c.planned.Store(ref.Folded(), o) }

// Planned returns what RecordPlanned has noted.
func (c *Catalog) Planned(ref Ref) Planned { return c.planned.Get(ref.Folded()) }

// RecordSuccessor notes what is planned in place of an object, whose name may not be known yet.
func (c *Catalog) RecordSuccessor(ref Ref, successor Planned) {
	c.successors.Store(ref.Folded(), successor)
}

// SuccessorOf returns what RecordSuccessor has noted.
func (c *Catalog) SuccessorOf(ref Ref) Planned { return c.successors.Get(ref.Folded()) }

// ExpectNew notes that this run plans to create a model or a configuration, whatever its name.
func (c *Catalog) ExpectNew(kind apierr.Subject) { c.arriving.Store(kind, true) }

// ExpectsNew reports what ExpectNew has noted.
func (c *Catalog) ExpectsNew(kind apierr.Subject) bool { return c.arriving.Get(kind) }

// unnamed stands for the objects of one kind that are planned without a name.
type unnamed struct {
	mu     sync.Mutex
	sketch *Spec
	vary   bool
}

func (c *Catalog) unnamedOf(kind apierr.Subject) *unnamed {
	return c.unnamed.LoadOrStore(kind, new(unnamed))
}

// RecordUnnamed notes the Planned.Sketch of one.
func (c *Catalog) RecordUnnamed(kind apierr.Subject, sketch *Spec) {
	u := c.unnamedOf(kind)
	u.mu.Lock()
	defer u.mu.Unlock()
	u.vary = u.vary || sketch == nil || (u.sketch != nil && !u.sketch.looksLike(sketch))
	u.sketch = sketch
}

// looksLike compares what a plan asks of an object whose name it does not know.
func (s *Spec) looksLike(other *Spec) bool {
	return maps.Equal(s.Capacities(), other.Capacities()) && slices.Equal(s.Images(), other.Images()) &&
		slices.Equal(s.Packages(), other.Packages())
}

// AnyUnnamed returns one of them if all have the same sizes, images and packages, so that it does not matter which one is meant.
// Otherwise it is nil.
func (c *Catalog) AnyUnnamed(kind apierr.Subject) *Spec {
	u := c.unnamedOf(kind)
	u.mu.Lock()
	defer u.mu.Unlock()
	if u.vary {
		return nil
	}
	return u.sketch
}
