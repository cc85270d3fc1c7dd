package simulator

import (
	"slices"
	"strings"
	"time"
)

// The resource types of SageMaker ARNs.
const (
	kindModel     = "model"
	kindConfig    = "endpoint-config"
	kindEndpoint  = "endpoint"
	kindComponent = "inference-component"
	kindPackage   = "model-package"
	kindGroup     = "model-package-group"
	kindDomain    = "domain"
	kindProfile   = "user-profile"
	kindSpace     = "space"
	kindApp       = "app"
)

// The statuses that several kinds of object share.
const (
	statusCreating  = "Creating"
	statusInService = "InService"
	statusUpdating  = "Updating"
	statusDeleting  = "Deleting"
	statusFailed    = "Failed"
)

// header is what every SageMaker object has.
type header struct {
	// name is the tail of the ARN, in the case it was created with.
	name, arn         string
	status, reason    string
	created, modified stamp
	// changes counts changes, so that a transition can tell that it was overtaken.
	changes int
	// id is its ID in the History.
	id int
}

func (h *header) head() *header { return h }

type object interface {
	head() *header
	// describe returns a reply that later changes of the object leave as it is.
	describe(Quirks) doc
}

// table holds the objects of one kind. Names are compared ignoring case.
type table[T object] struct {
	region  *Region
	kind    string
	objects map[string]T
	past    map[string]*past
}

// past is what a stale read of one name sees. It outlives the object.
type past struct {
	// before is the description before the latest change; nil if the object did not exist.
	before doc
	// ending is the description before the end of a transition that no read has seen yet.
	ending doc
}

func newTable[T object](r *Region, kind string) *table[T] {
	return &table[T]{region: r, kind: kind, objects: map[string]T{}, past: map[string]*past{}}
}

func (t *table[T]) get(name string) (T, bool) {
	o, ok := t.objects[strings.ToLower(name)]
	return o, ok
}

func (t *table[T]) has(name string) bool {
	_, ok := t.get(name)
	return ok
}

// find is get with the service's error for a missing object.
func (t *table[T]) find(name string) (T, error) {
	o, ok := t.get(name)
	if !ok {
		return o, t.region.notFound(t.kind, name)
	}
	return o, nil
}

// add stores a new object with the tags of its create call.
func (t *table[T]) add(name string, o T, tags tagSet) {
	h, key := o.head(), strings.ToLower(name)
	h.name, h.arn, h.created = name, t.region.arn(t.kind, name), t.region.now()
	h.modified, h.id = h.created, t.region.history.created(t.kind, name)
	if d, ok := any(o).(*definition); ok {
		t.region.history.defined(h.id, d.body)
	}
	t.objects[key] = o
	t.past[key] = &past{}
	t.region.tags[strings.ToLower(h.arn)] = tags
}

// touch must be called before a call, or somebody behind the API, alters an object.
func (t *table[T]) touch(o T) {
	h := o.head()
	t.past[strings.ToLower(h.name)] = &past{before: o.describe(t.region.quirks)}
	h.modified = t.region.now()
}

// change is touch for an alteration that cancels the transition under way.
func (t *table[T]) change(o T) {
	t.touch(o)
	o.head().changes++
}

// after ends the object's transition with end, unless the object is changed before that.
func (t *table[T]) after(d time.Duration, o T, end func()) {
	h := o.head()
	changes := h.changes
	t.region.sim.schedule.after(d, func() {
		if h.changes != changes {
			return
		}
		t.past[strings.ToLower(h.name)].ending = o.describe(t.region.quirks)
		h.modified = t.region.now()
		end()
	})
}

func (t *table[T]) remove(o T) {
	t.region.history.deleted(o.head().id)
	delete(t.objects, strings.ToLower(o.head().name))
	delete(t.region.tags, strings.ToLower(o.head().arn))
}

// describe answers a Describe call.
func (t *table[T]) describe(name string, stale bool) (doc, error) {
	if p, ok := t.past[strings.ToLower(name)]; ok {
		switch {
		case stale && p.before == nil:
			return nil, t.region.notFound(t.kind, name)
		case stale:
			return p.before, nil
		case p.ending != nil:
			p.before, p.ending = p.ending, nil
		}
	}
	o, err := t.find(name)
	if err != nil {
		return nil, err
	}
	return o.describe(t.region.quirks), nil
}

// delete answers a Delete call that takes effect at once.
func (t *table[T]) delete(name string) (doc, error) {
	o, err := t.find(name)
	if err != nil {
		return nil, err
	}
	t.change(o)
	t.remove(o)
	return doc{}, nil
}

func (t *table[T]) names() []string {
	names := make([]string, 0, len(t.objects))
	for _, o := range t.objects {
		names = append(names, o.head().name)
	}
	slices.Sort(names)
	return names
}

// definition is an object that is no more than the document it was created from.
type definition struct {
	header
	body doc
}

func (d *definition) describe(q Quirks) doc {
	out := d.body.with(doc{"CreationTime": d.created})
	if variants := out.docs("ProductionVariants"); q.ReverseVariants && len(variants) > 1 {
		slices.Reverse(variants)
		out["ProductionVariants"] = listOf(variants)
	}
	return out
}
