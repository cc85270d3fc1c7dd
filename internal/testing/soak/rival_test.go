package soak

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/simulator"
)

// rivalWorkspace is another state, with a copy of the configuration.
const rivalWorkspace = "rival"

// compete has another workspace apply the same names, and then destroy whatever it got.
func (w *world) compete(image string) {
	name := w.name(w.wish, 2)
	if view, exists := w.aws.Endpoint(name); !exists || view.Status == "Deleting" {
		return // the name is there for the taking
	}
	w.logf("another workspace applies %s", image)
	wish := w.wish
	wish.image = image
	resources := w.resources(wish)
	c := &command{
		ctx: context.Background(), resources: resources, state: make([]slot, len(resources)),
		killed: func() bool { return false }, begin: func(int, action, string) {}, save: func([]slot) {},
	}
	for _, destroy := range []bool{false, true} {
		through := &wire{sim: w.sim}
		check(c.plan(w.start(c.ctx, rivalWorkspace, through), destroy))
		err := c.apply(w.start(c.ctx, rivalWorkspace, through))
		if w.breach != nil {
			panic(w.breach)
		}
		if destroy {
			check(err)
		} else if err == nil {
			violated("something foreign was touched", "the other workspace has taken %s", name)
		}
	}
	time.Sleep(staleFor)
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
