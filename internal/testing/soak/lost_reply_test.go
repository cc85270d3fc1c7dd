package soak

import (
	"fmt"
	"strings"
	"testing"
)

// creates are the create calls of a first apply.
var creates = []struct {
	name   string
	layout layout
	kind   string
}{
	{"model", allFixed, modelKind},
	{"configuration", allFixed, configKind},
	{"endpoint", allFixed, endpointKind},
	{"deployment's model", layout{Deployment: true}, modelKind},
	{"deployment's configuration", layout{Deployment: true}, configKind},
	{"deployment's endpoint", layout{Deployment: true}, endpointKind},
}

var allFixed = layout{Names: [3]naming{fixed, fixed, fixed}}

func TestLostCreateReplyIsRecognised(t *testing.T) {
	t.Parallel()
	for _, create := range creates {
		for _, kind := range []faultKind{lostReply, lateError} {
			t.Run(create.name+", "+string(kind), func(t *testing.T) {
				play(t, create.layout, func(w *world) {
					w.sim.ResetCalls()
					wx := on(createCall[create.kind], kind)
					wx.Stale = alwaysStale
					check(w.apply(wx))
					if n := w.sim.Count(createCall[create.kind]); n != 2 {
						violated("the SDK's retry meets the object", "there were %d create calls", n)
					}
					w.checkLeftovers()
					w.tearDown()
				})
			})
		}
	}
}

var createCall = map[string]string{modelKind: "CreateModel", configKind: "CreateEndpointConfig", endpointKind: "CreateEndpoint"}

// The hardest case: the name is taken after the provider has seen it free, and
// the provider's first attempt fails in a way that leaves its outcome in doubt.
func TestSomeoneElsesObjectIsNotTakenOver(t *testing.T) {
	t.Parallel()
	for _, create := range creates {
		for _, kind := range []faultKind{lostReply, serverError} {
			t.Run(create.name+", "+string(kind), func(t *testing.T) {
				play(t, create.layout, func(w *world) {
					var taken ref
					w.beforeCall = func(operation string, of ref) {
						if operation == createCall[create.kind] && taken.name == "" {
							taken = of
							w.addForeign(of)
						}
					}
					for _, wx := range []weather{on(createCall[create.kind], kind), {}} {
						err := w.apply(wx)
						if said := fmt.Sprint(err); !strings.Contains(said, "already exists") && !strings.Contains(said, "name is taken") {
							violated("the apply says that the name is taken", "%v", err)
						}
						if w.inState()[taken] {
							violated("someone else's object is in state", "%s", taken)
						}
					}
					w.tearDown()
					if !w.exists(taken) {
						violated("someone else's object is gone", "%s", taken)
					}
				})
			})
		}
	}
}
