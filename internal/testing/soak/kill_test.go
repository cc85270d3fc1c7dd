package soak

import (
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/simulator"
)

// brief keeps each transition under way for a few polls, and so for the next run to meet.
var brief = simulator.Durations{Create: time.Second, Update: time.Second, Rollback: time.Second, Scale: time.Second, Delete: time.Second}

func killAt(at position) weather { return weather{Faults: []fault{{Kind: kill, At: at}}} }

func (w *world) mustServe(meddlings ...meddling) {
	check(w.apply(weather{}))
	for _, m := range meddlings {
		w.meddle(m)
	}
}

func TestDeploymentKilledAfterEachCall(t *testing.T) {
	if testing.Short() {
		t.Skip("it runs a hundred sequences")
	}
	t.Parallel()
	l := layout{Deployment: true, SmokeTest: true, Durations: brief}
	applyOnce := func(w *world) { w.convergeIn(1) }
	revertEdit := func(w *world) { w.edit(revert); w.convergeIn(1) }
	for _, test := range []struct {
		name          string
		before, after func(*world)
		destroy       bool
		writesOnly    bool
	}{
		{name: "create", before: func(*world) {}, after: applyOnce},
		{name: "rollout", before: func(w *world) { w.mustServe(autoscale); w.edit(newImage, newType) }, after: applyOnce},
		{name: "rollout, then destroy", before: func(w *world) { w.mustServe(); w.edit(newImage) }, after: func(*world) {}, writesOnly: true},
		{name: "failing rollout", before: func(w *world) { w.mustServe(); w.edit(brokenImage) }, after: revertEdit},
		{name: "failing smoke test", before: func(w *world) { w.mustServe(); w.edit(unansweringImage) }, after: revertEdit, writesOnly: true},
		{name: "destroy", before: func(w *world) { w.mustServe() }, destroy: true, after: func(*world) {}},
	} {
		t.Run(test.name, func(t *testing.T) {
			t.Parallel()
			var calls []position
			play(t, l, func(w *world) {
				test.before(w)
				_ = w.terraform(test.destroy, weather{}) // Some of them fail by design.
				calls = slices.DeleteFunc(w.run.positions, func(at position) bool { return test.writesOnly && at.Call > 0 })
			})
			for i, at := range calls {
				play(t, l, func(w *world) {
					test.before(w)
					if err := w.terraform(test.destroy, killAt(at)); !w.run.wire.cut.Load() {
						check(errors.Join(fmt.Errorf("the run never got to %v", at), err))
					}
					test.after(w)
					// The last call of a create clears the record, by which the endpoint is recognised.
					if w.imports > 0 && (test.name != "create" || i < len(calls)-1) {
						violated("only the last call of a create needs an import", "call %d of %d did", i+1, len(calls))
					}
					w.tearDown()
				})
			}
			t.Logf("killed after each of %d calls", len(calls))
		})
	}
}

func TestBadModelKilledAfterEachCall(t *testing.T) {
	if testing.Short() {
		t.Skip("it runs hundreds of sequences")
	}
	t.Parallel()
	for name, test := range map[string]struct {
		layout layout
		edit   edit
	}{
		"it fails its test":        {layout{Deployment: true}, unansweringImage},
		"it fails under load":      {layout{Names: [3]naming{prefixed, prefixed, fixed}}, flakyImage},
		"a component fails a test": {layout{Deployment: true, Side: true}, unansweringSideImage},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			l := test.layout
			l.SmokeTest, l.Guarded, l.Durations = true, true, brief
			var calls []position
			play(t, l, func(w *world) {
				w.mustServe()
				w.edit(test.edit)
				if w.apply(weather{}) == nil && w.side.err == nil {
					violated("success, but the model is bad", "%+v", w.wish)
				}
				calls = w.run.positions
			})
			for _, at := range calls {
				play(t, l, func(w *world) {
					w.mustServe()
					w.edit(test.edit)
					_ = w.apply(killAt(at)) // It fails either way, and each run checks the shares.
					w.rest()
					w.edit(newImage)
					w.convergeIn(1)
					w.tearDown()
				})
			}
			t.Logf("killed after each of %d calls", len(calls))
		})
	}
}
