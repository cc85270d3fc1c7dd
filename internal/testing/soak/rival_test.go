package soak

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/simulator"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/core"
)

const (
	// rivalWorkspace is another state, with a copy of the configuration.
	rivalWorkspace = "rival"
	// lenderWorkspace is a third, which keeps what it has applied.
	lenderWorkspace = "lender"
	rivalImage      = "registry.example/rival:v1"
)

// compete has another workspace apply the same names.
func (w *world) compete(image string) {
	name := w.name(w.wish, 2)
	if view, exists := w.aws.Endpoint(name); !exists || view.Status == "Deleting" {
		return // the name is there for the taking
	}
	w.logf("another workspace applies %s", image)
	wish := w.wish
	wish.image = image
	if w.applyAsRival(w.resources(wish)) == nil {
		violated(foreignTouched, "the other workspace has taken %s", name)
	}
}

// competeForNames has another workspace ask for the names of the model and the configuration that serve.
// After a failed rollout these are retired, and no state holds them.
func (w *world) competeForNames() {
	for _, used := range w.usedBy(w.endpointName()) {
		if !w.exists(used) {
			continue
		}
		w.logf("another workspace asks for %s", used)
		kind, config := "sagemaker_model", modelOf(rivalImage)
		if used.kind == configKind {
			kind, config = "sagemaker_endpoint_configuration", layout{}.configuration(firstWish(), cty.StringVal(stranger))
		}
		config["name"] = cty.StringVal(used.name)
		// It may have a name that nothing is known to use. checkRivalCall is the judge.
		_ = w.applyAsRival([]resource{{kind: kind, config: func(cty.Value) attrs { return config }}})
	}
}

// lend has another workspace make a configuration for the endpoint to be pointed at. Its model
// has the name that a rename of ours asks for, if that is known and free.
func (w *world) lend() (config string) {
	const lent = "lent"
	if w.hasLent {
		return lent
	}
	next := w.wish
	next.renames[0] ^= 1
	name := w.name(next, 0)
	if name == "" || w.Deployment || w.exists(ref{modelKind, name}) || w.inState()[ref{modelKind, name}] {
		name = lent
	}
	named := func(name string, a attrs) attrs { a["name"] = cty.StringVal(name); return a }
	c := quietCommand(chain(
		resource{kind: "sagemaker_model", config: func(cty.Value) attrs { return named(name, modelOf(rivalImage)) }},
		resource{kind: "sagemaker_endpoint_configuration", config: func(model cty.Value) attrs {
			return named(lent, layout{}.configuration(firstWish(), model))
		}},
	))
	p := w.start(c.Ctx, lenderWorkspace, &wire{sim: w.sim})
	check(c.Plan(p, false))
	check(c.Apply(p))
	w.hasLent, w.foreign[ref{modelKind, name}], w.foreign[ref{configKind, lent}] = true, true, true
	return lent
}

// quietCommand starts from no state, and meets no fault.
func quietCommand(resources []resource) *core.Command {
	return &core.Command{
		Ctx: context.Background(), Resources: graphOf(resources), State: make([]core.Slot, len(resources)),
		Killed: func() bool { return false }, Begin: func(int, core.Action, string) {}, Save: func([]core.Slot) {},
	}
}

// applyAsRival applies the resources in another workspace, and then destroys whatever it got. It returns the error of the apply.
func (w *world) applyAsRival(resources []resource) error {
	c := quietCommand(resources)
	run := func(destroy bool) error {
		through := &wire{sim: w.sim}
		check(c.Plan(w.start(c.Ctx, rivalWorkspace, through), destroy))
		err := c.Apply(w.start(c.Ctx, rivalWorkspace, through))
		if w.breach != nil {
			panic(w.breach)
		}
		return err
	}
	err := run(false)
	check(run(true))
	time.Sleep(staleFor)
	return err
}

// checkRivalCall requires that the other workspace touches no endpoint, nothing in our state, and nothing that serves.
func (w *world) checkRivalCall(c simulator.Call, of ref) {
	if !c.IsWrite() || strings.HasPrefix(c.Operation, "Create") {
		return
	}
	now := truthOf(w.aws)
	o, exists := now.find(of)
	if exists && o.Creator != rivalWorkspace && (isFleet(o) || w.foreign[of] || w.inState()[of] || isSourceOf(w.needed(now), o)) {
		w.breach = &core.Violation{Invariant: foreignTouched, Detail: fmt.Sprint("the other workspace's ", c.Operation, " of ", of)}
	}
}
