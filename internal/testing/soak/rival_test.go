package soak

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/hashicorp/go-cty/cty"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/simulator"
)

const (
	// rivalWorkspace is another state, with a copy of the configuration.
	rivalWorkspace = "rival"
	rivalImage     = "registry.example/rival:v1"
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
		violated("something foreign was touched", "the other workspace has taken %s", name)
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

// applyAsRival applies the resources in another workspace, and then destroys whatever it got. It returns the error of the apply.
func (w *world) applyAsRival(resources []resource) error {
	c := &command{
		ctx: context.Background(), resources: resources, state: make([]slot, len(resources)),
		killed: func() bool { return false }, begin: func(int, action, string) {}, save: func([]slot) {},
	}
	run := func(destroy bool) error {
		through := &wire{sim: w.sim}
		check(c.plan(w.start(c.ctx, rivalWorkspace, through), destroy))
		err := c.apply(w.start(c.ctx, rivalWorkspace, through))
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
	if !c.IsWrite() || strings.HasPrefix(c.Operation, "Create") || !w.exists(of) {
		return
	}
	ours := of.kind == endpointKind || (w.inState()[of] && w.known[of] && !w.isMarked(of, retiredMark))
	for endpoint, f := range w.fleets {
		used := w.usedBy(endpoint)
		ours = ours || (slices.Contains(used, of) && (of.kind == configKind || !f.severed[used[0].name]))
	}
	// Its own object may bear the name of one that was deleted from under the endpoint.
	if ours && !w.rivals[of] {
		w.breach = &violation{"something foreign was touched", fmt.Sprint("the other workspace's ", c.Operation, " of ", of)}
	}
}
