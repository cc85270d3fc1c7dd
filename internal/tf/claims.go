package tf

import (
	"context"
	"errors"
	"strings"
	"sync"
	"time"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/notice"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/object"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/shape"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/wait"
)

// When a resource gets another address without a moved block, Terraform creates the new one and deletes
// the old one in any order, although both stand for one name in AWS. This file brings the two together.

// Successor is how far a create of this run has got with the name that a delete is about.
type Successor int

// The stages of a successor.
const (
	NoSuccessor Successor = iota
	// Waiting has found the name taken, and tries again after the delete.
	Waiting
	// GaveUp has failed, so nothing in this run would bring the object back.
	GaveUp
	// Holding has the name in state. The object is no longer the delete's.
	Holding
)

// deletePatience is how long a create whose name is taken waits for a delete to begin.
const deletePatience = 3 * time.Second

// claims are the names that this run creates or deletes.
type claims struct {
	mu         sync.Mutex
	byName     map[string]*claim
	deleting   int
	lastDelete time.Time
}

type claim struct {
	turn wait.Turn // held by the one operation that is at work on the name

	// claims.mu guards these.
	successor Successor
	deletes   int
}

// claimName returns "" for a name that is yet to be generated.
func (r *Resource) claimName(region string, v shape.Value) string {
	var parts []string
	for _, name := range r.NamedBy {
		parts = append(parts, v.Get(name).Str())
	}
	if strings.Join(parts, "") == "" {
		return ""
	}
	return strings.ToLower(strings.Join(append(parts, region, r.Identity.ARNType), "/"))
}

func (cs *claims) of(name string) *claim {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	if cs.byName == nil {
		cs.byName = map[string]*claim{}
	}
	if name == "" || cs.byName[name] == nil {
		cs.byName[name] = &claim{}
	}
	return cs.byName[name]
}

// create runs a create, and again if a delete of this run has let go of its name since.
func (cs *claims) create(ctx context.Context, name string, op *Operation, run func() error) error {
	c := cs.of(name)
	for {
		deletes, err := cs.attempt(c, op, run)
		if !object.IsTaken(err) {
			return err
		}
		freed := cs.awaitDelete(ctx, c, deletes)
		if !freed {
			return err
		}
	}
}

// attempt also returns how many deletes the name had seen by then.
func (cs *claims) attempt(c *claim, op *Operation, run func() error) (deletes int, err error) {
	defer c.turn.Take()()
	err = run()

	cs.mu.Lock()
	defer cs.mu.Unlock()
	switch {
	case op.ID() != "":
		c.successor = Holding
	case c.successor == Holding: // two resources have one name
	case object.IsTaken(err):
		c.successor = Waiting
	default:
		c.successor = GaveUp
	}
	return c.deletes, err
}

// awaitDelete reports whether the name was deleted once more. It waits for as long as
// any delete runs, because the one that it needs may depend on that.
func (cs *claims) awaitDelete(ctx context.Context, c *claim, deletes int) bool {
	errNotYet := errors.New("not yet")
	start, freed := time.Now(), false
	_ = wait.Retry(ctx, 0, func(error) bool { return true }, func() error {
		cs.mu.Lock()
		defer cs.mu.Unlock()
		freed = c.deletes > deletes
		busy := cs.deleting > 0 || time.Since(cs.lastDelete) < deletePatience || time.Since(start) < deletePatience
		if !freed && busy {
			return errNotYet
		}
		if !freed && c.successor == Waiting {
			c.successor = GaveUp
		}
		return nil
	})
	return freed
}

// delete runs a delete, and tells it of its successor.
func (cs *claims) delete(name string, op *Operation, run func() error) error {
	c := cs.of(name)
	defer c.turn.Take()()
	cs.mu.Lock()
	cs.deleting++
	op.Successor = c.successor
	cs.mu.Unlock()

	defer func() {
		cs.mu.Lock()
		defer cs.mu.Unlock()
		cs.deleting--
		cs.lastDelete = time.Now()
		c.deletes++
	}()
	return run()
}

// NameIsWanted reports whether a create of this run has failed to get the name that a delete is about.
func (op *Operation) NameIsWanted() bool { return op.Successor == Waiting || op.Successor == GaveUp }

// HandedOver is for a delete that has left an object for its successor. Keeping it in state
// instead would let the next apply delete it before the create has taken it.
func (op *Operation) HandedOver(ctx context.Context) {
	if op.Successor == GaveUp {
		notice.Warn(ctx, "Apply again to finish the change of address", "%q has left state, and was not deleted: its create under another "+
			"address has failed. It runs as before, and the next apply takes it over with no import. Until then, a destroy leaves it running.",
			op.ID())
	}
}
