package core

import (
	"maps"
	"slices"

	"github.com/zclconf/go-cty/cty"
)

// node is a resource that the configuration has, or state, or both.
type node struct {
	address string
	// written is nil for a resource that only state has.
	written *block
	stored  stateResource
	// references are the addresses that it is written to depend on, and former those that state has.
	references, former []string
	// unknown is its configuration while nothing is known of other resources.
	unknown cty.Value
}

// graph has each node after those that it depends on.
type graph []*node

func newGraph(config map[string]*block, state *stateFile) (graph, error) {
	nodes := map[string]*node{}
	for address, b := range config {
		nodes[address] = &node{address: address, written: b, references: b.references(), stored: stateResource{Kind: b.Kind, Name: b.Name}}
	}
	for _, r := range state.Resources {
		address := r.Kind + "." + r.Name
		if nodes[address] == nil {
			nodes[address] = &node{address: address}
		}
		nodes[address].stored = r
		for _, instance := range r.Instances {
			nodes[address].former = append(nodes[address].former, instance.Dependencies...)
		}
	}
	var g graph
	for len(nodes) > 0 {
		isWaiting := func(address string) bool { return nodes[address] != nil }
		ready := slices.DeleteFunc(slices.Sorted(maps.Keys(nodes)), func(address string) bool {
			return slices.ContainsFunc(slices.Concat(nodes[address].references, nodes[address].former), isWaiting)
		})
		if len(ready) == 0 {
			return nil, needsCLI("a cycle")
		}
		for _, address := range ready {
			g = append(g, nodes[address])
			delete(nodes, address)
		}
	}
	return g, g.evaluateUnknown(config)
}

// evaluateUnknown leaves it to the CLI to say what is wrong with a configuration.
func (g graph) evaluateUnknown(config map[string]*block) error {
	for _, n := range g {
		if n.written == nil {
			continue
		}
		values := map[*block]cty.Value{}
		for _, address := range n.references {
			if config[address] == nil {
				return needsCLI(address)
			}
			values[config[address]] = cty.UnknownVal(schemas()[config[address].Kind].typ)
		}
		unknown, diags := n.written.evaluate(values)
		if diags.HasErrors() {
			return needsCLI(diags)
		}
		n.unknown = unknown
	}
	return nil
}

func (g graph) indexesOf(addresses []string) (indexes []int) {
	for i, n := range g {
		if slices.Contains(addresses, n.address) {
			indexes = append(indexes, i)
		}
	}
	return indexes
}

// resources returns the graph for a Command, in which some addresses are to be replaced.
func (g graph) resources(replaced []string) []Resource {
	resources := make([]Resource, len(g))
	for i, n := range g {
		r := Resource{Kind: n.stored.Kind, Replace: slices.Contains(replaced, n.address)}
		r.After = g.indexesOf(slices.Concat(n.references, n.former))
		if n.written == nil {
			r.CreateFirst = slices.ContainsFunc(n.stored.Instances, func(instance stateInstance) bool { return instance.CreateFirst })
		} else {
			r.CreateFirst = n.written.Lifecycle != nil && n.written.Lifecycle.CreateFirst
			r.Config = func(valueOf func(int) cty.Value) cty.Value { return g.configOf(n, valueOf) }
		}
		resources[i] = r
	}
	return InheritCreateFirst(resources)
}

func (g graph) configOf(n *node, valueOf func(int) cty.Value) cty.Value {
	if len(n.references) == 0 {
		return n.unknown
	}
	values := map[*block]cty.Value{}
	for _, i := range g.indexesOf(n.references) {
		values[g[i].written] = valueOf(i)
	}
	config, diags := n.written.evaluate(values)
	if diags.HasErrors() {
		Violated("a reference cannot be followed", "%v", diags)
	}
	return config
}

// dependenciesOf returns all that a resource depends on, also through others, as state keeps them.
func (g graph) dependenciesOf(n *node) []string {
	if n.written == nil {
		return n.former
	}
	all := slices.Clone(n.references)
	for _, i := range g.indexesOf(n.references) {
		all = append(all, g.dependenciesOf(g[i])...)
	}
	slices.Sort(all)
	return slices.Compact(all)
}
