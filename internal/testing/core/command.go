// Package core models Terraform core in the test's own process, where a command takes a fraction of the CLI's time.
// It works on one resource at a time, as with -parallelism=1.
package core

import (
	"context"
	"errors"
	"slices"

	"github.com/zclconf/go-cty/cty"
)

// Provider is what Terraform asks of any provider.
type Provider interface {
	// Refresh returns nil if the object is gone.
	Refresh(ctx context.Context, kind string, o *Object) (*Object, error)
	// Plan is given a null configuration for an object that is to be destroyed.
	Plan(ctx context.Context, r Resource, o *Object, config cty.Value) (Change, error)
	// Apply returns the object to save, which may be there despite an error.
	Apply(ctx context.Context, kind string, o *Object, config cty.Value, c Change) (*Object, error)
}

// Resource is one block of the configuration. It comes after all that it depends on.
type Resource struct {
	Kind        string
	CreateFirst bool
	// Replace is -replace.
	Replace bool
	// Config is given the value of any resource that it depends on, by index. It is nil if the block is not written.
	Config func(valueOf func(int) cty.Value) cty.Value
	// After are the indexes of its dependencies.
	After []int
	// Provider, if set, serves it in place of this one.
	Provider Provider
}

// InheritCreateFirst passes create_before_destroy on to all that a resource depends on.
func InheritCreateFirst(resources []Resource) []Resource {
	for _, r := range slices.Backward(resources) {
		for _, i := range r.After {
			resources[i].CreateFirst = resources[i].CreateFirst || (r.CreateFirst && r.Config != nil)
		}
	}
	return resources
}

// Object is one remote object in state. It is never changed, only replaced.
type Object struct {
	Value   cty.Value
	Private []byte
	Tainted bool
}

// Slot is the state of one resource.
type Slot struct {
	Current *Object
	Deposed []*Object
}

// Objects returns all that it has.
func (s Slot) Objects() []*Object {
	if s.Current == nil {
		return s.Deposed
	}
	return append(slices.Clone(s.Deposed), s.Current)
}

// Action is what is planned for a resource.
type Action string

// The actions.
const (
	Keep    Action = "keep"
	Create  Action = "create"
	Update  Action = "update"
	Replace Action = "replace"
	Remove  Action = "destroy"
	// RemoveDeposed is only ever a step, and no resource's planned change.
	RemoveDeposed Action = "destroy the deposed"
)

// Change is the plan for one resource.
type Change struct {
	Action  Action
	After   cty.Value
	Private []byte
	// shown is After as the first plan had it, if this is the second.
	shown cty.Value
}

// promised is what the result is held to. Of an endpoint's live variants, the second plan must know all that the first one may
// have, and cannot tell what that was. Only the first is given to other resources.
func (c Change) promised() cty.Value {
	if c.After.IsNull() || !c.After.Type().HasAttribute("releases") {
		return c.After
	}
	attrs := c.After.AsValueMap()
	attrs["releases"] = cty.UnknownVal(attrs["releases"].Type()) // a plan leaves it as it is, to stay short
	if c.shown == cty.NilVal || !c.shown.Type().HasAttribute("left_behind") {
		return cty.ObjectVal(attrs)
	}
	for _, name := range []string{"production_variants", "shadow_production_variants"} {
		attrs[name] = c.shown.GetAttr(name)
	}
	return cty.ObjectVal(attrs)
}

// ErrKilled ends an apply once Command.Killed says so.
var ErrKilled = errors.New("the process was killed")

// Command is one graph's part in a run of Terraform.
type Command struct {
	Ctx       context.Context
	Resources []Resource
	NoRefresh bool
	Killed    func() bool
	// Begin is told of each step of an apply, and Save gets the state after it.
	Begin func(index int, a Action, name string)
	Save  func([]Slot)

	State   []Slot
	Changes []Change
}

func (c *Command) providerOf(i int, ours Plugin) Provider {
	if other := c.Resources[i].Provider; other != nil {
		return other
	}
	return ours
}

func (c *Command) dependsOn(i, j int) bool {
	return i == j || slices.ContainsFunc(c.Resources[i].After, func(k int) bool { return c.dependsOn(k, j) })
}

// Plan refreshes and plans each resource in turn. It saves nothing.
func (c *Command) Plan(p Plugin, destroy bool) (err error) {
	c.Changes = make([]Change, len(c.Resources))
	planned := func(i int) cty.Value { return c.Changes[i].After }
	for i, r := range c.Resources {
		if err := c.refresh(c.providerOf(i, p), i); err != nil {
			return err
		}
		switch current := c.State[i].Current; {
		case !destroy && r.Config != nil:
			c.Changes[i], err = c.providerOf(i, p).Plan(c.Ctx, r, current, r.Config(planned))
		case current != nil:
			c.Changes[i], err = c.providerOf(i, p).Plan(c.Ctx, r, current, cty.NullVal(current.Value.Type()))
		default:
			c.Changes[i].Action = Keep
		}
		if err != nil {
			return err
		}
	}
	return c.Ctx.Err()
}

func (c *Command) refresh(p Provider, i int) (err error) {
	if c.NoRefresh {
		return nil
	}
	var s Slot
	if s.Current, err = p.Refresh(c.Ctx, c.Resources[i].Kind, c.State[i].Current); err != nil {
		return err
	}
	for _, old := range c.State[i].Deposed {
		if old, err = p.Refresh(c.Ctx, c.Resources[i].Kind, old); err != nil {
			return err
		}
		if old != nil {
			s.Deposed = append(s.Deposed, old)
		}
	}
	c.State[i] = s
	return nil
}

// IsEmpty reports whether the plan has no change.
func (c *Command) IsEmpty() bool {
	return !slices.ContainsFunc(c.Changes, func(ch Change) bool { return ch.Action != Keep }) &&
		!slices.ContainsFunc(c.State, func(s Slot) bool { return len(s.Deposed) > 0 })
}

// step is one operation on one resource.
type step struct {
	index int
	run   func(Plugin, int) error
}

// steps puts the plan in an order that Terraform's graph allows.
func (c *Command) steps() []step {
	var first, middle, last []step
	for i, r := range slices.Backward(c.Resources) {
		deposed := len(c.State[i].Deposed)
		switch a := c.Changes[i].Action; {
		case a == Replace && r.CreateFirst:
			deposed++
		case a == Replace, a == Remove && r.Config == nil && !r.CreateFirst && !c.hasDeposedDependent(i):
			first = append(first, step{i, c.destroyCurrent})
		case a == Remove:
			last = append(last, step{i, c.destroyCurrent})
		}
		for range deposed {
			last = append(last, step{i, c.destroyDeposed})
		}
	}
	for i, ch := range c.Changes {
		if ch.Action != Keep && ch.Action != Remove {
			middle = append(middle, step{i, c.createOrUpdate})
		}
	}
	return slices.Concat(first, middle, last)
}

func (c *Command) hasDeposedDependent(i int) bool {
	for j, s := range c.State {
		if len(s.Deposed) > 0 && c.dependsOn(j, i) {
			return true
		}
	}
	return false
}

// Apply carries out the plan. An error holds back the later steps of the resource, of its dependencies and of its dependents.
func (c *Command) Apply(p Plugin) error {
	if c.IsEmpty() {
		c.Save(c.State)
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
		if c.Killed() {
			return ErrKilled
		}
		c.Save(slices.Clone(c.State))
		if err != nil {
			errs, stopped = append(errs, err), append(stopped, s.index)
		}
		if c.Ctx.Err() != nil {
			return errors.Join(append(errs, c.Ctx.Err())...)
		}
	}
	return errors.Join(errs...)
}

func (c *Command) destroy(p Plugin, i int, a Action, o *Object, private []byte) (*Object, error) {
	c.Begin(i, a, Text(o.Value, "id"))
	null := cty.NullVal(o.Value.Type())
	return c.providerOf(i, p).Apply(c.Ctx, c.Resources[i].Kind, o, null, Change{After: null, Private: private})
}

func (c *Command) destroyCurrent(p Plugin, i int) (err error) {
	c.State[i].Current, err = c.destroy(p, i, Remove, c.State[i].Current, c.Changes[i].Private)
	return err
}

func (c *Command) destroyDeposed(p Plugin, i int) error {
	old := c.State[i].Deposed[0]
	_, err := c.destroy(p, i, RemoveDeposed, old, old.Private)
	if err == nil {
		c.State[i].Deposed = c.State[i].Deposed[1:]
	}
	return err
}

// createOrUpdate plans again, now that all it depends on is known, and applies that.
func (c *Command) createOrUpdate(p Plugin, i int) error {
	kind, planned, s := c.Resources[i].Kind, c.Changes[i], c.State[i]
	config, prior := c.Resources[i].Config(func(j int) cty.Value { return c.State[j].Current.Value }), s.Current
	if planned.Action == Replace {
		planned.Action, prior = Create, nil
	}
	c.Begin(i, planned.Action, Text(config, "name"))
	final, err := c.providerOf(i, p).Plan(c.Ctx, Resource{Kind: kind}, prior, config)
	if err != nil {
		return err
	}
	if final.Action != planned.Action && final.Action != Keep {
		Violated("the final plan is inconsistent", "%s: %s became %s", kind, planned.Action, final.Action)
	}
	if err := keepsKnown(kind, planned.After, final.After); err != nil {
		Violated("the final plan is inconsistent", "%v", err)
	}
	if final.Action == Keep {
		return nil
	}
	final.shown = planned.After
	result, err := c.providerOf(i, p).Apply(c.Ctx, kind, prior, config, final)
	if result != nil {
		if prior == nil && s.Current != nil {
			s.Deposed = s.Objects()
		}
		c.State[i] = Slot{Current: result, Deposed: s.Deposed}
	}
	return err
}

// Text returns an attribute that is a string, or "" if it is null or absent.
func Text(v cty.Value, name string) string {
	if v.IsNull() || !v.Type().HasAttribute(name) || v.GetAttr(name).IsNull() {
		return ""
	}
	return v.GetAttr(name).AsString()
}
