package soak

import (
	"fmt"
	"testing"
	"time"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/core"
)

// readdress gives the last resource another address without a moved block. The
// create of the new one begins so long after the delete of the old one, or before it.
func (w *world) readdress(c *core.Command, createAfter time.Duration) error {
	last := len(c.State) - 1
	old := c.State[last].Current
	c.State[last] = core.Slot{}
	clear(w.known) // for a while, no state holds it
	check(c.Plan(w.provider(c), false))
	p := w.provider(c)
	errs := together(
		func() error {
			time.Sleep(createAfter)
			return c.Apply(p)
		},
		func() error {
			time.Sleep(-createAfter)
			null := cty.NullVal(old.Value.Type())
			_, err := p.Apply(c.Ctx, c.Resources[last].Kind, old, null, core.Change{After: null, Private: old.Private})
			return err
		},
	)
	check(errs[1])
	return errs[0]
}

// The CLI cannot be made to keep an order, so the orders are played here.
func TestChangeOfAddressInEveryOrder(t *testing.T) {
	t.Parallel()
	plain := layout{Names: [3]naming{prefixed, prefixed, fixed}, SmokeTest: true, Durations: realistic}
	whole := layout{Deployment: true, SmokeTest: true, Durations: realistic}
	for name, l := range map[string]layout{"endpoint": plain, "deployment": whole} {
		for _, createAfter := range []time.Duration{time.Hour, time.Second, -time.Second, -time.Hour} {
			t.Run(fmt.Sprint(name, ", create after ", createAfter), func(t *testing.T) {
				regress(t, l, func(w *world) {
					w.mustServe()
					c, end := w.command("apply", weather{})
					defer end()
					err := w.readdress(c, createAfter)
					if createAfter != -time.Hour { // a create cannot wait for ever for a delete that may not come
						check(err)
					}
					w.mustRun(v1)
					w.convergeIn(1)
					if n := w.sim.Count("DeleteEndpoint"); createAfter < 0 && n > 0 {
						violated("the endpoint is handed over without a gap", "it was deleted")
					}
				})
			})
		}
	}
}

func TestFailedEditAlongWithAChangeOfAddressLeavesTheOldServing(t *testing.T) {
	regress(t, layout{Deployment: true, Durations: realistic}, func(w *world) {
		w.mustServe()
		w.edit(brokenImage)
		c, end := w.command("apply", weather{})
		defer end()
		mustFail(w.readdress(c, -time.Second), "rolled back")
		w.edit(newImage)
		w.convergeIn(1)
		if n := w.sim.Count("DeleteEndpoint"); n > 0 {
			violated("the endpoint is handed over without a gap", "it was deleted")
		}
	})
}
