package soak

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/hashicorp/go-cty/cty"
)

// This file models Terraform core, for a graph of resources. It works on one at a time, as with -parallelism=1.

// resource is one block of the configuration. It comes after all that it depends on.
type resource struct {
	kind        string
	createFirst bool
	// config gets the name of its first dependency, which may be unknown. It is nil if the block is not written.
	config func(previous cty.Value) attrs
	// after are the indexes of its dependencies.
	after []int
}

// chain makes each resource depend on the one before.
func chain(resources ...resource) []resource {
	for i := 1; i < len(resources); i++ {
		resources[i].after = []int{i - 1}
	}
	return resources
}

// inheritCreateFirst passes create_before_destroy on to all that a resource depends on.
func inheritCreateFirst(resources []resource) []resource {
	for _, r := range slices.Backward(resources) {
		for _, i := range r.after {
			resources[i].createFirst = resources[i].createFirst || (r.createFirst && r.config != nil)
		}
	}
	return resources
}

// object is one remote object in state. It is never changed, only replaced.
type object struct {
	value   cty.Value
	private []byte
	tainted bool
}

// slot is the state of one resource.
type slot struct {
	current *object
	deposed []*object
}

func (s slot) objects() []*object {
	if s.current == nil {
		return s.deposed
	}
	return append(slices.Clone(s.deposed), s.current)
}

type action string

const (
	keep    action = "keep"
	create  action = "create"
	update  action = "update"
	replace action = "replace"
	remove  action = "destroy"
	// removeDeposed is only ever a step, and no resource's planned change.
	removeDeposed action = "destroy the deposed"
)

type change struct {
	action  action
	after   cty.Value
	private []byte
	// shown is after as the first plan had it, if this is the second.
	shown cty.Value
}

// promised is what the result is held to. Of an endpoint's live variants, the second plan must know all that the first one may
// have, and cannot tell what that was. Only the first is given to other resources.
func (c change) promised() cty.Value {
	if c.after.IsNull() || !c.after.Type().HasAttribute("releases") {
		return c.after
	}
	attrs := c.after.AsValueMap()
	attrs["releases"] = cty.UnknownVal(attrs["releases"].Type()) // a plan leaves it as it is, to stay short
	if c.shown == cty.NilVal || !c.shown.Type().HasAttribute("left_behind") {
		return cty.ObjectVal(attrs)
	}
	for _, name := range []string{"production_variants", "shadow_production_variants"} {
		attrs[name] = c.shown.GetAttr(name)
	}
	return cty.ObjectVal(attrs)
}

var errKilled = errors.New("the process was killed")

// command is one graph's part in a run of Terraform.
type command struct {
	ctx       context.Context
	resources []resource
	killed    func() bool
	// begin is told of each step of an apply, and save gets the state after it.
	begin func(index int, a action, name string)
	save  func([]slot)

	state   []slot
	changes []change
}

// configOf takes the value of each resource that has one by now.
func (c *command) configOf(i int, valueOf func(int) cty.Value) cty.Value {
	r, name := c.resources[i], cty.NilVal
	if len(r.after) > 0 && c.resources[r.after[0]].config != nil {
		name = valueOf(r.after[0]).GetAttr("name")
	}
	return schemas()[r.kind].decode(r.config(name))
}

func (c *command) dependsOn(i, j int) bool {
	return i == j || slices.ContainsFunc(c.resources[i].after, func(k int) bool { return c.dependsOn(k, j) })
}

// plan refreshes and plans each resource in turn. It saves nothing.
func (c *command) plan(p plugin, destroy bool) (err error) {
	c.changes = make([]change, len(c.resources))
	planned := func(i int) cty.Value { return c.changes[i].after }
	for i, r := range c.resources {
		var s slot
		s.current, err = providerOf(r.kind, p).refresh(c.ctx, r.kind, c.state[i].current)
		if err != nil {
			return err
		}
		for _, old := range c.state[i].deposed {
			old, err = providerOf(r.kind, p).refresh(c.ctx, r.kind, old)
			if err != nil {
				return err
			} else if old != nil {
				s.deposed = append(s.deposed, old)
			}
		}
		c.state[i], c.changes[i].action = s, keep
		if !destroy && r.config != nil {
			c.changes[i], err = providerOf(r.kind, p).plan(c.ctx, r.kind, s.current, c.configOf(i, planned))
			if err != nil {
				return err
			}
		} else if s.current != nil {
			c.changes[i] = change{action: remove, private: s.current.private}
		}
	}
	return c.ctx.Err()
}

func (c *command) isEmpty() bool {
	return !slices.ContainsFunc(c.changes, func(ch change) bool { return ch.action != keep }) &&
		!slices.ContainsFunc(c.state, func(s slot) bool { return len(s.deposed) > 0 })
}

// step is one operation on one resource.
type step struct {
	index int
	run   func(plugin, int) error
}

// steps puts the plan in an order that Terraform's graph allows.
func (c *command) steps() []step {
	var first, middle, last []step
	for i, r := range slices.Backward(c.resources) {
		deposed := len(c.state[i].deposed)
		switch a := c.changes[i].action; {
		case a == replace && r.createFirst:
			deposed++
		case a == replace, a == remove && r.config == nil && !r.createFirst && !c.hasDeposedDependent(i):
			first = append(first, step{i, c.destroyCurrent})
		case a == remove:
			last = append(last, step{i, c.destroyCurrent})
		}
		for range deposed {
			last = append(last, step{i, c.destroyDeposed})
		}
	}
	for i, ch := range c.changes {
		if ch.action != keep && ch.action != remove {
			middle = append(middle, step{i, c.createOrUpdate})
		}
	}
	return slices.Concat(first, middle, last)
}

func (c *command) hasDeposedDependent(i int) bool {
	for j, s := range c.state {
		if len(s.deposed) > 0 && c.dependsOn(j, i) {
			return true
		}
	}
	return false
}

// apply carries out the plan. An error holds back the later steps of the resource, of its dependencies and of its dependents.
func (c *command) apply(p plugin) error {
	if c.isEmpty() {
		c.save(c.state)
		return nil
	}
	var errs []error
	var stopped []int
	for _, s := range c.steps() {
		if slices.ContainsFunc(stopped, func(i int) bool { return c.dependsOn(i, s.index) || c.dependsOn(s.index, i) }) {
			stopped = append(stopped, s.index)
			continue
		}
		err := s.run(p, s.index)
		if c.killed() {
			return errKilled
		}
		c.save(slices.Clone(c.state))
		if err != nil {
			errs, stopped = append(errs, err), append(stopped, s.index)
		}
		if c.ctx.Err() != nil {
			return errors.Join(append(errs, c.ctx.Err())...)
		}
	}
	return errors.Join(errs...)
}

func (c *command) destroy(p plugin, i int, a action, o *object, private []byte) (*object, error) {
	kind := c.resources[i].kind
	c.begin(i, a, text(o.value, "id"))
	return providerOf(kind, p).apply(c.ctx, kind, o, schemas()[kind].null(), change{after: schemas()[kind].null(), private: private})
}

func (c *command) destroyCurrent(p plugin, i int) (err error) {
	c.state[i].current, err = c.destroy(p, i, remove, c.state[i].current, c.changes[i].private)
	return err
}

func (c *command) destroyDeposed(p plugin, i int) error {
	old := c.state[i].deposed[0]
	_, err := c.destroy(p, i, removeDeposed, old, old.private)
	if err == nil {
		c.state[i].deposed = c.state[i].deposed[1:]
	}
	return err
}

// createOrUpdate plans again, now that all it depends on is known, and applies that.
func (c *command) createOrUpdate(p plugin, i int) error {
	kind, planned, s := c.resources[i].kind, c.changes[i], c.state[i]
	config, prior := c.configOf(i, func(j int) cty.Value { return c.state[j].current.value }), s.current
	if planned.action == replace {
		planned.action, prior = create, nil
	}
	c.begin(i, planned.action, nameIn(config))
	final, err := providerOf(kind, p).plan(c.ctx, kind, prior, config)
	if err != nil {
		return err
	}
	if final.action != planned.action && final.action != keep {
		violated("the final plan is inconsistent", "%s: %s became %s", kind, planned.action, final.action)
	}
	if err := keepsKnown(kind, planned.after, final.after); err != nil {
		violated("the final plan is inconsistent", "%v", err)
	}
	if final.action == keep {
		return nil
	}
	final.shown = planned.after
	result, err := providerOf(kind, p).apply(c.ctx, kind, prior, config, final)
	if result != nil {
		if prior == nil && s.current != nil {
			s.deposed = s.objects()
		}
		c.state[i] = slot{current: result, deposed: s.deposed}
	}
	return err
}

// nameIn returns "" for a type without a name.
func nameIn(config cty.Value) string {
	if !config.Type().HasAttribute("name") {
		return ""
	}
	return text(config, "name")
}

// together runs each function in a goroutine, as Terraform does with resources that do not depend on each other.
func together(steps ...func() error) []error {
	errs, thrown := make([]error, len(steps)), make([]*violation, len(steps))
	var group sync.WaitGroup
	for i, step := range steps {
		group.Go(func() {
			defer func() {
				r := recover()
				thrown[i], _ = r.(*violation)
				if thrown[i] == nil && r != nil {
					panic(r)
				}
			}()
			errs[i] = step()
		})
	}
	group.Wait()
	if first := cmp.Or(thrown...); first != nil {
		panic(first)
	}
	return errs
}
