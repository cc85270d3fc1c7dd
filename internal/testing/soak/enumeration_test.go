package soak

import (
	"flag"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/simulator"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/core"
)

var (
	onlyStory = flag.String("soak.story", "", "enumerate only the stories that match this regular expression")
	onlyCase  = flag.String("soak.case", "", "run the cases that match this regular expression, such as kill/UpdateEndpoint#1/revert")
	showReads = flag.Bool("soak.reads", false, "put the reads in each trace too, and log the traces of cases that pass")
	repeats   = flag.Bool("soak.repeats", false, "play a sequel also where the main run has ended as that of an earlier case did")
	// The default is prime, so that the slice has each fault with each sequel.
	every = flag.Int("soak.every", 499, "run every nth case of the enumeration; 1 runs all")
)

// sequel is what follows the main run.
type sequel string

const (
	thenRevert  sequel = "revert"
	thenEdit    sequel = "edit"
	thenDestroy sequel = "destroy"
	// thenRetry applies the same again, and reverts if that cannot be green.
	thenRetry sequel = "retry"
)

// variation is one case of a story.
type variation struct {
	mishap mishap
	sequel sequel
}

func (v variation) String() string {
	if v.mishap.kind == "" {
		return "none/" + string(v.sequel)
	}
	return fmt.Sprintf("%s/%s/%s", strings.ReplaceAll(string(v.mishap.kind), " ", "-"), v.mishap.at, v.sequel)
}

// open sets the scene and does the main run. It gives that to note, also if it has broken an invariant.
func (s story) open(a *account, m mishap, note func(*attempt)) {
	if s.before != nil {
		s.before(a)
	} else {
		a.ours.mustApply(s.good)
	}
	defer func() { note(a.run) }()
	a.ours.wanted = s.main
	if s.invokes != "" {
		_ = a.ours.invoke(s.invokes, m, nil) // The sequel says what it must have left.
		return
	}
	title := map[bool]string{false: fmt.Sprint("apply ", s.main), true: "destroy"}[s.destroys]
	_ = a.ours.terraform(title+" (the main run)", s.destroys, m) // The invariants say what red and green must mean.
}

// conclude plays all that follows the main run. succeeds says that this is a green apply if it meets no fault.
func (s story) conclude(a *account, next sequel, succeeds bool) {
	if next != thenDestroy {
		a.ours.importFinished()
	}
	if s.meanwhile != nil {
		s.meanwhile(a)
	}
	switch next {
	case thenRetry:
		switch {
		case s.invokes != "":
			_ = a.ours.invoke(s.invokes, mishap{}, nil) // There may be nothing left to do.
			a.ours.converge(s.good)
		case succeeds:
			a.ours.converge(s.main)
		default:
			_ = a.ours.apply(s.main) // The invariants say where a red run must end.
			a.ours.converge(s.good)
		}
	case thenRevert:
		a.ours.converge(s.good)
	case thenEdit:
		a.ours.converge(s.good.with(v3))
	}
	a.tearDownBoth()
}

// variations returns the cases of a story whose main run makes these calls if nothing goes wrong.
func variations(calls []madeCall) []variation {
	var all []variation
	add := func(m mishap, sequels ...sequel) {
		for _, next := range sequels {
			all = append(all, variation{m, next})
		}
	}
	add(mishap{}, thenRevert, thenEdit, thenDestroy, thenRetry)
	for i, c := range calls {
		endsCreate := !slices.ContainsFunc(calls[i+1:], func(later madeCall) bool { return later.step == c.step && later.isWrite })
		add(mishap{kind: kill, at: c.callID, endsCreate: endsCreate}, thenRevert, thenEdit, thenDestroy, thenRetry)
		add(mishap{kind: denial, at: c.callID}, thenRevert, thenEdit, thenDestroy, thenRetry)
		add(mishap{kind: lostReply, at: c.callID}, thenRevert, thenEdit, thenDestroy)
	}
	return all
}

// ending describes where the main run has left things, if its fault was a kill or a lost reply at a read. Such a fault changes
// nothing by itself, so two runs that made the same writes and stopped in the same step go on alike. It is "" for any other fault.
func (a *account) ending() string {
	r := a.run
	var writes, statuses []string
	for _, c := range r.calls {
		if c.callID == r.at && (c.isWrite || r.kind == denial) {
			return ""
		} else if c.isWrite {
			writes = append(writes, c.operation)
		}
	}
	for _, o := range truthOf(a.aws).Objects {
		statuses = append(statuses, a.statusOf(refOf(o)))
	}
	return fmt.Sprint(r.wire.cut.Load(), r.green, r.step.number, len(r.warnings), writes, statuses, a.ours.unsaved)
}

// finding is the cases of one story that break one invariant.
type finding struct {
	cases    []string
	shortest string
	detail   string
	trace    []string
}

type findings map[string]*finding

func (all findings) add(v variation, failure *core.Violation, trace []string) {
	f := all[failure.Invariant]
	if f == nil {
		f = &finding{}
		all[failure.Invariant] = f
	}
	f.cases = append(f.cases, v.String())
	if f.trace == nil || len(trace) < len(f.trace) {
		f.shortest, f.detail, f.trace = v.String(), failure.Detail, trace
	}
}

func (all findings) report(t *testing.T, story string) {
	t.Helper()
	const mostNamed = 8
	for _, invariant := range slices.Sorted(maps.Keys(all)) {
		f := all[invariant]
		t.Errorf("invariant broken: %s, in %d cases such as %v\n%s\n-soak.story='^%s$' -soak.case='%s'\n%s", invariant, len(f.cases),
			f.cases[:min(len(f.cases), mostNamed)], f.detail, story, f.shortest, strings.Join(f.trace, "\n"))
	}
}

// tally counts cases over all stories.
type tally struct{ stories, cases, run, repeated, missed atomic.Int64 }

// enumerate runs the cases of a story that the flags pick. offset keeps the slices of similar stories apart.
func (s story) enumerate(t *testing.T, offset int, count *tally) {
	found := findings{}
	defer found.report(t, s.name)
	var main *attempt
	note := func(r *attempt) { main = r }
	failure, trace := inAccount(t, simulator.Options{}, func(a *account) { s.open(a, mishap{}, note) })
	if main == nil {
		found.add(variation{sequel: thenRevert}, failure, trace)
		return
	}
	all := variations(main.calls)
	count.stories.Add(1)
	count.cases.Add(int64(len(all)))
	picks, succeeds := regexp.MustCompile(*onlyCase), main.green && !s.destroys
	endings, played := map[mishap]string{}, map[string]bool{}
	for i, v := range all {
		picked := picks.MatchString(v.String())
		if *onlyCase == "" {
			picked = i == 0 || (!testing.Short() && (i+offset)%*every == 0)
		}
		if !picked {
			continue
		}
		isRepeat := func() bool { return !*repeats && endings[v.mishap] != "" && played[endings[v.mishap]+string(v.sequel)] }
		if isRepeat() {
			count.repeated.Add(1)
			continue
		}
		counter := &count.run
		failure, trace := inAccount(t, simulator.Options{}, func(a *account) {
			s.open(a, v.mishap, note)
			endings[v.mishap] = a.ending()
			if isRepeat() {
				counter = &count.repeated
				return
			}
			played[endings[v.mishap]+string(v.sequel)] = true
			s.conclude(a, v.sequel, succeeds)
		})
		counter.Add(1)
		if v.mishap.kind != "" && !main.hasStruck {
			count.missed.Add(1)
		}
		if failure != nil {
			found.add(v, failure, trace)
		} else if *showReads {
			t.Log(strings.Join(trace, "\n"))
		}
	}
}

// TestEnumeration gives each story a kill, a denial and a lost reply at every call of its main run, and then each sequel.
func TestEnumeration(t *testing.T) {
	t.Parallel()
	var count tally
	t.Cleanup(func() {
		t.Logf("%d stories have %d cases: %d were played to the end, and %d more only until they met an earlier one; "+
			"in %d, jitter left out the call that was to fail",
			count.stories.Load(), count.cases.Load(), count.run.Load(), count.repeated.Load(), count.missed.Load())
		if count.run.Load() == 0 {
			t.Error("no case was run")
		}
	})
	picks := regexp.MustCompile(*onlyStory)
	for i, s := range stories() {
		if picks.MatchString(s.name) {
			t.Run(s.name, func(t *testing.T) {
				t.Parallel()
				s.enumerate(t, i*7, &count)
			})
		}
	}
}

// TestRareCases runs those that have found a fault, and that the default slice of the enumeration leaves out.
func TestRareCases(t *testing.T) {
	t.Parallel()
	rare := map[string]variation{
		"roll-back":                  {mishap{kind: denial, at: callID{"DeleteTags", 1}}, thenRetry},
		"way-back-under-a-moved-tag": {mishap{kind: denial, at: callID{"DescribeModel", 8}}, thenRetry},
		"component-fixed-fails-test": {mishap{kind: kill, at: callID{"DeleteTags", 1}}, thenRetry},
		"oldest-release-is-let-go":   {mishap{kind: kill, at: callID{"DeleteEndpointConfig", 4}}, thenEdit},
	}
	for name, v := range rare {
		t.Run(name, func(t *testing.T) {
			all := stories()
			s := all[slices.IndexFunc(all, func(s story) bool { return s.name == name })]
			var main *attempt
			failure, trace := inAccount(t, simulator.Options{}, func(a *account) {
				s.open(a, v.mishap, func(r *attempt) { main = r })
				s.conclude(a, v.sequel, false)
			})
			if failure != nil || !main.hasStruck {
				t.Errorf("the fault has struck: %v; %+v\n%s", main.hasStruck, failure, strings.Join(trace, "\n"))
			}
		})
	}
}
