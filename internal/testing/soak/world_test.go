package soak

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/simulator"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/core"
)

// world is one simulated region, one configuration and its state file.
type world struct {
	layout
	sim *simulator.Simulator
	aws *simulator.Region
	hands

	wish, lastGood wish
	state          []core.Slot
	idle           bool // the last run's plan was empty
	wasKilled      bool
	// commits are the wishes that have been green. isCalm says that the last run was, and that nothing has happened since.
	commits []wish
	isCalm  bool
	// isConverging has the advice followed to ship a withdrawn release after all.
	isConverging bool
	plugins      []core.Plugin
	// beforeCall, if set, lets a colleague get in just ahead of a call.
	beforeCall func(operation string, of ref)

	side side
	// hasLent is set once the lender has applied.
	hasLent bool

	traceMu sync.Mutex
	trace   []string

	mu  sync.Mutex // held while a call is intercepted
	run *run
	facts
	changed  map[ref]time.Time
	statuses map[string]string
}

var violated = core.Violated

func check(err error) {
	if err != nil {
		violated("the test's own step failed", "%v", err)
	}
}

func must[T any](v T, err error) T {
	check(err)
	return v
}

// inWorld plays a story on a fake clock. It returns the invariant that broke, if
// one did, and all that happened.
func inWorld(t *testing.T, l layout, story func(*world)) (failure *core.Violation, trace string) {
	t.Helper()
	synctest.Test(t, func(*testing.T) {
		w := &world{
			layout: l, sim: simulator.New(simulator.Options{Durations: l.Durations, Quirks: l.Quirks, DiscardCalls: true}),
			wish: firstWish(), lastGood: firstWish(), facts: newFacts(), changed: map[ref]time.Time{}, statuses: map[string]string{},
		}
		defer func() {
			r := recover()
			for _, p := range w.plugins {
				p.Stop()
			}
			failure, _ = r.(*core.Violation)
			if failure == nil && r != nil {
				panic(r)
			} else if r != nil {
				trace = strings.Join(w.trace, "\n")
			}
		}()
		w.aws, w.hands, w.state = w.sim.Region(region), newHands(w.sim), make([]core.Slot, len(l.resources(w.wish)))
		w.side = newSide(l)
		w.sim.Intercept(w.intercept)
		w.addStrangers()
		story(w)
	})
	return failure, trace
}

// play is inWorld for a story that must end well.
func play(t *testing.T, l layout, story func(*world)) {
	t.Helper()
	if failure, trace := inWorld(t, l, story); failure != nil {
		t.Fatalf("%s: %s\n%s", failure.Invariant, failure.Detail, trace)
	}
}

func (w *world) logf(format string, args ...any) {
	w.traceMu.Lock()
	defer w.traceMu.Unlock()
	w.trace = append(w.trace, time.Now().Format("15:04:05.0 ")+fmt.Sprintf(format, args...))
}

// ourWorkspace is the one that the story is about.
const ourWorkspace = "ours"

func (w *world) start(ctx context.Context, workspace string, through *wire) core.Plugin {
	attempts := 25
	if w.Impatient {
		attempts = 2
	}
	p := startPlugin(ctx, workspace, through, attempts, w.logf)
	w.plugins = append(w.plugins, p)
	return p
}

// provider starts a process of the provider in the present run.
func (w *world) provider(c *core.Command) core.Plugin {
	return w.start(c.Ctx, ourWorkspace, w.run.wire)
}

// command starts a run of Terraform in the given weather, and returns the main chain's part in it.
func (w *world) command(name string, wx weather) (c *core.Command, end func()) {
	w.logf("terraform %s %+v %+v, denied %v", name, w.wish, w.side.wish, wx.Denied)
	ctx, cancel := context.WithCancel(context.Background())
	wx.Faults = slices.Clone(wx.Faults)
	r := &run{weather: wx, wire: &wire{sim: w.sim}, cancel: cancel, staleRun: map[ref]int{}}
	w.run, w.step = r, stepInFlight{}
	setCapacity := func(out bool) {
		w.aws.SetOutOfCapacity(small, out)
		w.aws.SetOutOfCapacity(large, out)
	}
	setCapacity(wx.NoCapacity)
	allow := w.sim.Deny(wx.Denied...)
	w.mayOrphan = w.mayOrphan || slices.Contains(wx.Denied, addTags) || slices.Contains(wx.Denied, listEndpoints)
	c = &core.Command{
		Ctx: ctx, Resources: graphOf(w.resources(w.wish)), State: slices.Clone(w.state), Killed: r.wire.cut.Load,
		Begin: func(i int, a core.Action, name string) {
			w.logf("  %s %s %s", a, w.kind(i), name)
			w.mu.Lock()
			defer w.mu.Unlock()
			w.step = stepInFlight{index: i, action: a, subject: ref{w.kind(i), name}}
			if a == core.Remove || a == core.RemoveDeposed {
				w.letGo[w.step.subject] = true
			}
		},
		Save: w.saveState,
	}
	return c, func() {
		cancel()
		allow()
		setCapacity(false)
	}
}

// plan plans both chains in one process of the provider.
func (w *world) plan(main, side *core.Command, destroy bool) (empty bool, err error) {
	p := w.provider(main)
	err = errors.Join(together(func() error { return main.Plan(p, destroy) }, func() error { return side.Plan(p, destroy) })...)
	return err == nil && main.IsEmpty() && side.IsEmpty(), err
}

// terraform applies or destroys, and then checks every invariant. It returns the main chain's error.
func (w *world) terraform(destroy bool, wx weather) (err error) {
	main, end := w.command(map[bool]string{false: "apply", true: "destroy"}[destroy], wx)
	side, candidates, before := w.sideCommand(main), w.candidates(), truthOf(w.aws)
	w.destroying = destroy
	w.idle, err = w.plan(main, side, destroy)
	w.side.err = err
	if err == nil {
		p := w.provider(main)
		errs := together(func() error { return main.Apply(p) }, func() error { return side.Apply(p) })
		err, w.side.err = errs[0], errs[1]
	}
	end()
	w.wasKilled = w.wasKilled || main.Killed()
	if w.breach != nil {
		panic(w.breach)
	}
	if isInDoubt(err) {
		w.step.created = w.step.saved
	}
	if errors.Is(err, core.ErrKilled) || isInDoubt(err) {
		w.noteLoss()
	}
	w.checkMemory()
	w.checkRedRun(before, err, wx)
	w.checkShares()
	w.checkCandidates(candidates, wx)
	if w.isCalm = err == nil && !destroy; w.isCalm {
		w.checkServing()
		w.lastGood, w.commits = w.wish, append(w.commits, w.wish)
	}
	w.concludeSide(destroy)
	return err
}

func (w *world) apply(wx weather) error   { return w.terraform(false, wx) }
func (w *world) destroy(wx weather) error { return w.terraform(true, wx) }

var printedImport = regexp.MustCompile(`id\s*= "([^"@]+)(@[^"]*)"`)

// followAdvice does what an "already exists" error says, in the cases where
// the provider cannot know that the object is its own. It reports whether it did.
func (w *world) followAdvice(failure error) bool {
	if failure == nil {
		return false
	}
	if isWithdrawal(failure) && w.isConverging {
		w.wish.triggers++
		return true
	}
	m, i := printedImport.FindStringSubmatch(failure.Error()), w.step.index
	// Another workspace may have taken a name while it was free.
	taken, _ := truthOf(w.aws).find(w.step.subject)
	if taken.Creator == rivalWorkspace || taken.Creator == lenderWorkspace {
		w.wish.renames[i] += 2
		return true
	}
	if m == nil {
		return false
	}
	found := ref{w.kind(i), m[1]}
	mayNeedImport, isLost := w.lost[found]
	// Without AddTags an object has no tag that says whose it is.
	if w.mayOrphan && found.kind != endpointKind && !w.foreign[found] {
		if w.inState()[found] {
			w.wish.renames[i] += 2
		} else {
			w.discard(found)
		}
		return true
	}
	if !mayNeedImport && (!isLost || !w.mayOrphan) {
		return false
	}
	w.imports++
	if w.state[i].Current != nil {
		// Under create_before_destroy the address is still taken, and Terraform refuses an import.
		w.discard(found)
		return true
	}
	w.importAs(i, m[1]+m[2])
	if f := w.fleets[found.name]; found.kind == endpointKind {
		f.unverified = true
	}
	return true
}

// importAs imports an object as the resource with the given index.
func (w *world) importAs(i int, id string) {
	c, end := w.command("import "+id, weather{})
	defer end()
	c.State[i].Current = must(w.provider(c).Import(c.Ctx, c.Resources[i].Kind, id))
	w.saveState(c.State)
}

// converge requires that, with no more faults, two applies give an empty plan and leave nothing over.
func (w *world) converge() { w.convergeIn(2) }

func (w *world) convergeIn(applies int) {
	var err error
	w.isConverging = true
	for applies > 0 {
		err = w.apply(weather{})
		followed := w.followAdvice(err)
		if followed {
			continue
		}
		applies--
		err = errors.Join(err, w.side.err)
		if err == nil && (w.idle || w.planIsEmpty()) {
			w.checkLeftovers()
			return
		}
	}
	violated(noConvergence, "the last apply gave: %v", err)
}

func (w *world) planIsEmpty() bool {
	c, end := w.command("plan", weather{})
	defer end()
	empty, _ := w.plan(c, w.sideCommand(c), false)
	return empty
}

// tearDown requires that one destroy leaves nothing.
func (w *world) tearDown() {
	if err := w.destroy(weather{}); err != nil || w.side.err != nil {
		violated(destroyFailed, "%v", errors.Join(err, w.side.err))
	}
	w.checkLeftovers()
}

// endpointName is that of the endpoint in state, or "".
func (w *world) endpointName() string {
	if o := w.state[len(w.state)-1].Current; o != nil {
		return core.Text(o.Value, "name")
	}
	return ""
}
