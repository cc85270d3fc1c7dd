package soak

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/simulator"
)

// noAnswer is the status of a reply that the wire never delivers.
const noAnswer = 599

// wire carries requests to the simulator in memory, until it is cut.
type wire struct {
	sim *simulator.Simulator
	cut atomic.Bool
}

func (w *wire) RoundTrip(req *http.Request) (resp *http.Response, err error) {
	reset := &net.OpError{Op: "read", Net: "tcp", Err: syscall.ECONNRESET}
	if strings.HasSuffix(req.Header.Get("X-Amz-Target"), ".ListTags") {
		time.Sleep(time.Nanosecond) // it may be sent beside a Describe call, and a seed has to give the same order each time
	}
	if err := req.Context().Err(); err != nil {
		return nil, err
	}
	if w.cut.Load() {
		return nil, reset
	}
	defer func() {
		if r := recover(); r == http.ErrAbortHandler { //nolint:errorlint // a panic value, compared as net/http does
			resp, err = nil, cmp.Or[error](req.Context().Err(), reset)
		} else if r != nil {
			panic(r)
		}
	}()
	recorder := httptest.NewRecorder()
	req.Body = cmp.Or[io.ReadCloser](req.Body, http.NoBody)
	w.sim.ServeHTTP(recorder, req)
	if recorder.Code == noAnswer {
		<-req.Context().Done()
		return nil, req.Context().Err()
	}
	return recorder.Result(), nil
}

// position is a place in a run: so many calls after its nth write. Polls that
// find nothing new do not count, since their number depends on jitter.
type position struct{ Write, Call int }

func (p position) reached(at position) bool {
	return cmp.Or(cmp.Compare(p.Write, at.Write), cmp.Compare(p.Call, at.Call)) >= 0
}

type faultKind string

const (
	throttle     faultKind = "throttle"
	serverError  faultKind = "server error"
	lostReply    faultKind = "lost reply"
	silence      faultKind = "silence"
	lateError    faultKind = "server error after the effect"
	interrupt    faultKind = "interrupt"
	interruptNow faultKind = "interrupt before the effect"
	kill         faultKind = "kill"
	denial       faultKind = "denial"
)

// fault hits the first call from a position on, and Repeats more after it.
type fault struct {
	Kind faultKind
	At   position
	// Operation, if set, makes it wait for a call of that name.
	Operation string
	Repeats   int
}

// weather is all that goes wrong in one run.
type weather struct {
	Faults []fault
	// Stale has a bit for each read that could be stale, used in rotation.
	Stale uint8
	// NoCapacity fails each new instance, so that a sound update is rolled back.
	NoCapacity bool
	// Breakdown is the status in which an update ends, if it does not end well.
	Breakdown string
	// Denied are IAM actions.
	Denied []string
}

const (
	addTags       = "sagemaker:AddTags"
	listEndpoints = "sagemaker:ListEndpoints"
)

const (
	// A read can be stale for so long after a change, and so many times in a row.
	staleFor   = 10 * time.Second
	staleInRow = 2
)

// run is the faults' side of one command.
type run struct {
	weather
	wire   *wire
	cancel context.CancelFunc

	at        position
	positions []position
	lastPoll  string
	polls     int // of the same busy endpoint
	reads     int
	staleRun  map[ref]int
}

// advance moves the run's position past a call.
func (r *run) advance(c simulator.Call, status string) {
	poll := ""
	if c.Operation == "DescribeEndpoint" && strings.Contains(status, "ing") {
		poll = c.Name + status
	}
	switch {
	case c.IsWrite():
		r.at = position{Write: r.at.Write + 1}
	case poll != "" && poll == r.lastPoll:
		r.polls++
		return
	default:
		r.at.Call++
	}
	r.lastPoll, r.polls, r.positions = poll, 0, append(r.positions, r.at)
}

// strike returns the fault that is due, and its name.
func (r *run) strike(operation string) (simulator.Fault, faultKind) {
	i := slices.IndexFunc(r.Faults, func(f fault) bool {
		return f.Repeats >= 0 && r.at.reached(f.At) && cmp.Or(f.Operation, operation) == operation
	})
	if i < 0 {
		return simulator.Fault{}, ""
	}
	r.Faults[i].Repeats--
	f := simulator.Fault{Drop: true, AfterEffect: true}
	switch r.Faults[i].Kind {
	case throttle:
		f = *simulator.Throttle()
	case serverError:
		f = *simulator.ServerError()
	case silence:
		f.Drop, f.Status = false, noAnswer
	case lateError:
		f = *simulator.ServerError()
		f.AfterEffect = true
	case interrupt, interruptNow:
		f.AfterEffect, r.Faults[i].Repeats = r.Faults[i].Kind == interrupt, -1
		r.cancel()
	case kill:
		r.wire.cut.Store(true)
		r.cancel()
	}
	return f, r.Faults[i].Kind
}

func (r *run) isStale(of ref, changed time.Time) bool {
	if time.Since(changed) >= staleFor {
		return false
	}
	r.reads++
	if r.Stale>>(r.reads%8)&1 == 0 || r.staleRun[of] >= staleInRow {
		r.staleRun[of] = 0
		return false
	}
	r.staleRun[of]++
	return true
}

// intercept sees each call before it takes effect: it checks it, and picks its fault.
func (w *world) intercept(c simulator.Call) *simulator.Fault {
	if w.beforeCall != nil {
		w.beforeCall(c.Operation, subjectOf(c))
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	of, r := subjectOf(c), w.run
	before, _ := w.aws.Endpoint(of.name)
	var f simulator.Fault
	var kind faultKind
	describes := strings.HasPrefix(c.Operation, "Describe") && c.Service == "sagemaker"
	if c.AccessKey == rivalWorkspace {
		w.checkRivalCall(c, of)
	}
	if c.AccessKey == ourWorkspace {
		r.advance(c, before.Status)
		f, kind = r.strike(c.Operation)
		if kind == "" && describes && r.isStale(of, w.changed[of]) {
			f.Stale, kind = true, "stale"
		}
		if r.polls == 0 || kind != "" {
			w.logf("    %v %s %s %s", r.at, c.Operation, of.name, strings.TrimSpace(fmt.Sprint(before.Status, " ", strings.ToUpper(string(kind)))))
		}
		if r.polls == 3 && r.Breakdown != "" && !isOfSide(c) && w.isRollingOut(of.name, before) {
			w.logf("    the update ends %s", r.Breakdown)
			w.aws.SetStatus(of.name, r.Breakdown, "An internal error occurred.")
		}
		w.checkCall(c, of)
	}
	if f.Status != 0 && !f.AfterEffect || f.Drop && !f.AfterEffect {
		return &f
	}
	existed := w.exists(of)
	f.Then = func() {
		w.mu.Lock()
		defer w.mu.Unlock()
		after, _ := w.aws.Endpoint(of.name)
		w.noteEffect(c, of, existed, before, after)
		// To a stale read, the end of a transition is a change once a read has seen it.
		seesChange := describes && !f.Stale && of.kind == endpointKind && after.Status != w.statuses[of.name]
		if seesChange || existed != w.exists(of) || (c.IsWrite() && before.Status != after.Status) {
			w.changed[of], w.statuses[of.name] = time.Now(), after.Status
		}
	}
	return &f
}
