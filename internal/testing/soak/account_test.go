package soak

import (
	"cmp"
	"fmt"
	"strings"
	"sync"
	"testing"
	"testing/synctest"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/simulator"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/core"
)

// account is one simulated region and two workspaces, each with a lasting state. They take turns.
type account struct {
	sim *simulator.Simulator
	aws *simulator.Region
	hands
	ours, theirs *workspace
	plugins      []core.Plugin

	mu    sync.Mutex // held while a call is intercepted
	run   *attempt
	trace []string
	// tolerated are the IDs of the objects that a denial has left, with a warning.
	tolerated map[int]bool
	// aborted are the indexes of the launches that must never get all the traffic, unless SageMaker ignoresAbort.
	aborted      []int
	ignoresAbort bool
}

// inAccount plays a story on a fake clock. It returns the invariant that broke, if one did, and what happened.
func inAccount(t *testing.T, o simulator.Options, story func(*account)) (failure *core.Violation, trace []string) {
	t.Helper()
	synctest.Test(t, func(*testing.T) {
		o.Durations, o.DiscardCalls = cmp.Or(o.Durations, brief), true
		a := &account{sim: simulator.New(o), tolerated: map[int]bool{}, ignoresAbort: o.Quirks.IgnoreAlarmsWithoutData}
		a.aws, a.hands = a.sim.Region(region), newHands(a.sim)
		a.ours, a.theirs = newWorkspace(a, ourWorkspace), newWorkspace(a, rivalWorkspace)
		a.sim.Intercept(a.intercept)
		defer func() {
			r := recover()
			for _, p := range a.plugins {
				p.Stop()
			}
			failure, _ = r.(*core.Violation)
			if failure == nil && r != nil {
				panic(r)
			}
			trace = a.trace
		}()
		story(a)
	})
	return failure, trace
}

// eitherWay plays a story that must end well, under both readings of AWS's unconfirmed behaviours. A destroy must then leave nothing.
func eitherWay(t *testing.T, story func(*account)) {
	t.Helper()
	for _, quirks := range []simulator.Quirks{{}, simulator.AllQuirks()} {
		mustEndWell(t, simulator.Options{Quirks: quirks}, story)
	}
}

func mustEndWell(t *testing.T, o simulator.Options, story func(*account)) {
	t.Helper()
	failure, trace := inAccount(t, o, func(a *account) {
		story(a)
		a.tearDownBoth()
	})
	if failure != nil {
		t.Fatalf("with quirks %v, %s: %s\n%s", o.Quirks != simulator.Quirks{}, failure.Invariant, failure.Detail, strings.Join(trace, "\n"))
	}
}

// once does something just before the next call that a test picks.
func (a *account) once(picks func(simulator.Call) bool, do func()) {
	var once sync.Once
	a.sim.Intercept(func(c simulator.Call) *simulator.Fault {
		if picks(c) {
			once.Do(do)
		}
		return nil
	})
}

func (a *account) logf(format string, args ...any) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.trace = append(a.trace, fmt.Sprintf(format, args...))
}

// failOn refuses the calls that a test picks, with an error that no retry mends, until stop is called.
func (a *account) failOn(picks func(simulator.Call) bool) (stop func()) {
	return a.sim.Intercept(func(c simulator.Call) *simulator.Fault {
		if !picks(c) {
			return nil
		}
		a.logf("    %s %s REFUSED", c.Operation, c.Name)
		a.mu.Lock()
		defer a.mu.Unlock()
		a.run.hasStruck = true
		return simulator.Refuse("The request could not be processed.")
	})
}

func (a *account) workspaceOf(caller string) *workspace {
	return map[string]*workspace{ourWorkspace: a.ours, rivalWorkspace: a.theirs}[caller]
}

// callID is the nth call of an operation in a run, from 1. Polls that find nothing new do not count,
// since their number depends on jitter.
type callID struct {
	operation string
	nth       int
}

func (c callID) String() string { return strings.TrimSuffix(fmt.Sprint(c.operation, "#", c.nth), "#0") }

// mishap is what goes wrong in a run. The zero value is nothing.
type mishap struct {
	kind faultKind
	// at is the call that it hits. With nth 0, it hits all of the operation.
	at callID
	// since, if set, is an operation that the run must have called before any call counts.
	since string
	// endsCreate says that the create in flight has no write left after the call.
	endsCreate bool
}

func killedAt(operation string, nth int) mishap {
	return mishap{kind: kill, at: callID{operation, nth}}
}

// madeCall is a call of a run.
type madeCall struct {
	callID
	// step counts the run's steps, and is 0 in the plan.
	step    int
	isWrite bool
}

// count notes a call, and reports false for a poll that finds nothing new.
func (r *attempt) count(c simulator.Call, status string) (callID, bool) {
	if strings.HasPrefix(c.Operation, "Describe") && strings.HasSuffix(status, "ing") {
		if r.polled[c.Name] == status {
			return callID{}, false
		}
		r.polled[c.Name] = status
	} else if c.IsWrite() {
		clear(r.polled)
	}
	if r.since != "" {
		if c.Operation == r.since {
			r.since = ""
		}
		return callID{operation: c.Operation}, false
	}
	r.counts[c.Operation]++
	id := callID{c.Operation, r.counts[c.Operation]}
	r.calls = append(r.calls, madeCall{id, r.step.number, c.IsWrite()})
	return id, true
}

func (a *account) statusOf(r ref) string {
	if r.kind == componentKind {
		view, _ := a.aws.Component(r.name)
		return view.Status
	}
	if view, _ := a.aws.Endpoint(r.name); r.kind == endpointKind {
		return view.Status
	}
	return ""
}

// intercept sees each call before it takes effect: it picks its fault, and checks it.
func (a *account) intercept(c simulator.Call) *simulator.Fault {
	a.mu.Lock()
	defer a.mu.Unlock()
	r := a.run
	if c.AccessKey == colleague || r.wire.cut.Load() {
		return nil
	}
	id, counts := r.count(c, a.statusOf(subjectOf(c)))
	var kind faultKind
	if counts && (id == r.at || r.at == callID{operation: c.Operation}) {
		kind, r.struck, r.hasStruck = r.kind, c.Actions, true
	}
	if c.IsWrite() || kind != "" || (*showReads && counts) {
		name := c.Name[strings.LastIndex(c.Name, ":")+1:]
		a.trace = append(a.trace, strings.TrimRight(fmt.Sprint("    ", id, " ", name, " ", strings.ToUpper(string(kind))), " "))
	}
	if kind == denial {
		return simulator.AccessDenied()
	}
	a.noteAbort(c)
	if c.IsWrite() {
		r.step.touched[subjectOf(c)] = true
		if r.breach == nil {
			r.breach = r.by.judgeWrite(c)
		}
	}
	if kind == kill {
		r.wire.cut.Store(true)
		r.cancel()
	}
	if kind == "" {
		return nil
	}
	return &simulator.Fault{Drop: true, AfterEffect: true}
}
