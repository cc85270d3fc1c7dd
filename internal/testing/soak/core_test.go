package soak

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/hashicorp/go-cty/cty"
)

// This file models Terraform core, for a chain of resources in which each
// depends on the one before.

// resource is one block of the configuration.
type resource struct {
	kind        string
	createFirst bool
	// config gets the name of the resource before it, which may be unknown.
	config func(previous cty.Value) attrs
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
	if c.shown == cty.NilVal || !c.shown.Type().HasAttribute("left_behind") {
		return c.after
	}
	attrs := c.after.AsValueMap()
	for _, name := range []string{"production_variants", "shadow_production_variants"} {
		attrs[name] = c.shown.GetAttr(name)
	}
	return cty.ObjectVal(attrs)
}

var errKilled = errors.New("the process was killed")

// command is one chain's part in a run of Terraform.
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

func (c *command) configOf(i int, previous cty.Value) cty.Value {
	name := cty.NilVal
	if i > 0 {
		name = previous.GetAttr("name")
	}
	return schemas()[c.resources[i].kind].decode(c.resources[i].config(name))
}

// plan refreshes and plans each resource in turn. It saves nothing.
func (c *command) plan(p plugin, destroy bool) (err error) {
	c.changes = make([]change, len(c.resources))
	previous := cty.NilVal
	for i, r := range c.resources {
		var s slot
		s.current, err = p.refresh(c.ctx, r.kind, c.state[i].current)
		if err != nil {
			return err
		}
		for _, old := range c.state[i].deposed {
			old, err = p.refresh(c.ctx, r.kind, old)
			if err != nil {
				return err
			} else if old != nil {
				s.deposed = append(s.deposed, old)
			}
		}
		c.state[i], c.changes[i].action = s, keep
		if !destroy {
			c.changes[i], err = p.plan(c.ctx, r.kind, s.current, c.configOf(i, previous))
			if err != nil {
				return err
			}
			previous = c.changes[i].after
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

// apply carries out the plan. In a chain every step depends
// on those before it, so the first error ends the run.
func (c *command) apply(p plugin) error {
	if c.isEmpty() {
		c.save(c.state)
		return nil
	}
	var steps []func() error
	for i, r := range slices.Backward(c.resources) {
		if ch := c.changes[i]; ch.action == replace && !r.createFirst {
			steps = append(steps, func() error { return c.destroyCurrent(p, i) })
		}
	}
	for i, ch := range c.changes {
		if ch.action != keep && ch.action != remove {
			steps = append(steps, func() error { return c.createOrUpdate(p, i) })
		}
	}
	for i, r := range slices.Backward(c.resources) {
		deposed := len(c.state[i].deposed)
		if a := c.changes[i].action; a == remove {
			steps = append(steps, func() error { return c.destroyCurrent(p, i) })
		} else if a == replace && r.createFirst {
			deposed++
		}
		for range deposed {
			steps = append(steps, func() error { return c.destroyDeposed(p, i) })
		}
	}
	for _, step := range steps {
		err := step()
		if c.killed() {
			return errKilled
		}
		c.save(slices.Clone(c.state))
		err = errors.Join(err, c.ctx.Err())
		if err != nil {
			return err
		}
	}
	return nil
}

func (c *command) destroy(p plugin, i int, o *object, private []byte) (*object, error) {
	kind := c.resources[i].kind
	c.begin(i, remove, text(o.value, "id"))
	return p.apply(c.ctx, kind, o, schemas()[kind].null(), change{after: schemas()[kind].null(), private: private})
}

func (c *command) destroyCurrent(p plugin, i int) (err error) {
	c.state[i].current, err = c.destroy(p, i, c.state[i].current, c.changes[i].private)
	return err
}

func (c *command) destroyDeposed(p plugin, i int) error {
	old := c.state[i].deposed[0]
	_, err := c.destroy(p, i, old, old.private)
	if err == nil {
		c.state[i].deposed = c.state[i].deposed[1:]
	}
	return err
}

// createOrUpdate plans again, now that all it depends on is known, and applies that.
func (c *command) createOrUpdate(p plugin, i int) error {
	kind, planned, s := c.resources[i].kind, c.changes[i], c.state[i]
	previous := cty.NilVal
	if i > 0 {
		previous = c.state[i-1].current.value
	}
	config, prior := c.configOf(i, previous), s.current
	if planned.action == replace {
		planned.action, prior = create, nil
	}
	c.begin(i, planned.action, nameIn(config))
	final, err := p.plan(c.ctx, kind, prior, config)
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
	result, err := p.apply(c.ctx, kind, prior, config, final)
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
