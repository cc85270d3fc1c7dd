package soak

import (
	"flag"
	"fmt"
	"io"
	"log"
	"os"
	"reflect"
	"runtime/debug"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/simulator"
)

func TestMain(m *testing.M) {
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "AWS_") || strings.HasPrefix(name, "TF_") {
			check(os.Unsetenv(name))
		}
	}
	for name, value := range map[string]string{"AWS_CONFIG_FILE": os.DevNull, "AWS_SHARED_CREDENTIALS_FILE": os.DevNull,
		"AWS_EC2_METADATA_DISABLED": "true"} {
		check(os.Setenv(name, value))
	}
	// These are defaults: the command line is parsed next, and -rapid.seed=0 picks a random seed.
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "25", "rapid.nofailfile": "true"} {
		check(flag.Set(name, value))
	}
	flag.Parse()
	if testing.Short() { // as under the race detector
		check(flag.Set("rapid.checks", "10"))
	}
	log.SetOutput(io.Discard) // the plugin SDK debugs there
	debug.SetGCPercent(-1)    // the heap is small, and nearly all garbage
	debug.SetMemoryLimit(400 << 20)
	m.Run()
}

func TestSequences(t *testing.T) {
	t.Parallel()
	// The last failure is the shortest. It is kept here because rapid shows only one
	// that it can repeat, and the provider's jitter may decide that.
	var last string
	t.Cleanup(func() {
		if t.Failed() {
			t.Log(last)
		}
	})
	rapid.Check(t, func(rt *rapid.T) {
		s := sequences.Draw(rt, "sequence")
		if failure, trace := inWorld(t, s.Layout, s.play); failure != nil {
			last = fmt.Sprintf("%s: %s\n%+v\n%s", failure.Invariant, failure.Detail, s, trace)
			rt.Fatalf("invariant broken: %s", failure.Invariant)
		}
	})
}

// sequence is one test case.
type sequence struct {
	Layout layout
	// Fresh starts from nothing, not from a stack that serves.
	Fresh bool
	Turns []turn
	// Revert makes a bad image give way to the last good wish, not to a new image.
	Revert bool
}

// turn is one run of Terraform, and what happens before it.
type turn struct {
	Pause   time.Duration
	Meddle  meddling
	Edits   []edit
	Destroy bool
	Weather weather
}

func (s sequence) play(w *world) {
	if !s.Fresh {
		check(w.apply(weather{}))
	}
	for _, t := range s.Turns {
		time.Sleep(t.Pause)
		w.meddle(t.Meddle)
		w.edit(t.Edits...)
		// A destroy knows nothing of what a killed create has made.
		allKnown := len(w.lost) == 0 && (!w.Deployment || w.endpointName() != "")
		err := w.terraform(t.Destroy, t.Weather)
		if t.Destroy && err == nil && w.side.err == nil && allKnown {
			w.checkLeftovers()
		}
		if t.Destroy && err != nil { // a refresh can only be asked to notice a deletion that reads show
			time.Sleep(staleFor)
		}
		w.mendTag()
		w.followAdvice(err)
		// An import takes the configuration's present content for what is deployed, so it comes before any edit.
		if _, isLost := w.lost[ref{endpointKind, w.name(w.wish, 2)}]; isLost && !w.Deployment {
			w.followAdvice(w.apply(weather{}))
		}
	}
	if isBad(w.wish.image) {
		if s.Revert && !isBad(w.lastGood.image) {
			w.edit(revert)
		} else {
			w.edit(newImage)
		}
	}
	if isBad(w.side.wish.image) {
		w.edit(newSideImage)
	}
	w.converge()
	w.tearDown()
}

type edit string

const (
	newImage             edit = "new image"
	brokenImage          edit = "broken image"
	unansweringImage     edit = "unanswering image"
	flakyImage           edit = "flaky image"
	revert               edit = "revert"
	staleCommit          edit = "an older commit"
	newType              edit = "instance type"
	newCount             edit = "count"
	newWeight            edit = "weight"
	toggleVariant        edit = "add or remove a variant"
	newTriggers          edit = "triggers"
	renameModel          edit = "rename the model"
	renameConfig         edit = "rename the configuration"
	renameEndpoint       edit = "rename the endpoint"
	newSideImage         edit = "new image for the component"
	brokenSideImage      edit = "broken image for the component"
	unansweringSideImage edit = "unanswering image for the component"
	newSideMemory        edit = "memory of the component"
)

var nextImage = map[string]string{v1: v2, v2: v3, v3: v1, broken: v2, unanswering: v3, flaky: v1}

func isBad(image string) bool { return image == broken || image == unanswering || image == flaky }

func (w *world) edit(edits ...edit) {
	for _, e := range edits {
		before := w.wish
		switch wish := &w.wish; e {
		case newImage:
			wish.image, w.side.wish.image = nextImage[wish.image], nextImage[w.side.wish.image]
		case newSideImage:
			w.side.wish.image = nextImage[w.side.wish.image]
		case brokenSideImage:
			w.side.wish.image = broken
		case newSideMemory:
			w.side.wish.memory = w.side.wish.memory%3072 + 1024
		case brokenImage:
			wish.image = broken
		case unansweringImage:
			wish.image = unanswering
		case flakyImage:
			wish.image = flaky
		case unansweringSideImage:
			w.side.wish.image = unanswering
		case revert:
			*wish = w.lastGood
		case staleCommit:
			if older := len(w.commits) - 2; older >= 0 {
				*wish = w.commits[older]
			}
		case newType:
			wish.instanceType = map[string]string{small: large, large: small}[wish.instanceType]
		case newCount:
			wish.count = wish.count%3 + 1
		case newWeight:
			wish.weight = wish.weight%3 + 1
		case toggleVariant:
			wish.second = !wish.second && !w.Serverless
		case newTriggers:
			wish.triggers++
		case renameModel:
			wish.renames[0] ^= 1
		case renameConfig:
			wish.renames[1] ^= 1
		case renameEndpoint:
			wish.renames[2] ^= 1
		}
		if w.Deployment && w.endpointName() == "" {
			w.wish.renames = before.renames // what a killed create has made is found by the name alone
		}
		if w.wish.count != before.count {
			for _, f := range w.fleets {
				f.count = 0
			}
		}
	}
	w.discardUnnamed()
}

func oneOf[T any](t *rapid.T, label string, values ...T) T {
	return rapid.SampledFrom(values).Draw(t, label)
}

// sometimes is true about once in n times, and shrinks to false.
func sometimes(t *rapid.T, label string, n int) bool {
	for ; n > 1; n /= 2 {
		if !rapid.Bool().Draw(t, label) {
			return false
		}
	}
	return true
}

var realistic = simulator.Durations{Create: 50 * time.Second, Update: 70 * time.Second, Rollback: 40 * time.Second, Scale: 20 * time.Second,
	Delete: 15 * time.Second, Minute: 5 * time.Second}

var layouts = rapid.Custom(func(t *rapid.T) layout {
	l := layout{
		Deployment: sometimes(t, "deployment", 2), SmokeTest: sometimes(t, "smoke test", 2), Impatient: sometimes(t, "impatient", 2),
		Durations: realistic, Serverless: sometimes(t, "serverless", 4), Side: sometimes(t, "side", 2),
	}
	l.Guarded = sometimes(t, "guarded", 2)
	l.Shadow, l.SideFixed = !l.Serverless && sometimes(t, "shadow", 4), l.Side && sometimes(t, "side fixed", 2)
	if sometimes(t, "instant", 4) {
		l.Durations = simulator.Durations{}
	}
	for _, quirk := range reflect.ValueOf(&l.Quirks).Elem().Fields() {
		quirk.SetBool(sometimes(t, "quirk", 2))
	}
	if l.Deployment {
		return l
	}
	l.CreateFirst = oneOf(t, "create first", 0, 2, 0, 1, 3)
	for i := range l.Names {
		switch {
		case i >= l.CreateFirst:
			l.Names[i] = oneOf(t, "naming", fixed, prefixed, generated)
		case i == 0, i == 1 && l.Names[0] == derived:
			l.Names[i] = oneOf(t, "naming", prefixed, derived, generated, fixed)
		case i == 1:
			l.Names[i] = oneOf(t, "naming", prefixed, generated, fixed)
		default:
			l.Names[i] = oneOf(t, "naming", prefixed, generated)
		}
	}
	return l
})

var faults = rapid.Custom(func(t *rapid.T) fault {
	f := fault{Kind: oneOf(t, "kind", kill, lostReply, interrupt, serverError, lateError, throttle, interruptNow, silence),
		Repeats: rapid.IntRange(0, 2).Draw(t, "repeats")}
	// Some of the calls that matter most are too rare to be found by position.
	if sometimes(t, "by name", 2) {
		f.Operation = oneOf(t, "operation", "UpdateEndpoint", "CreateEndpointConfig", "DeleteEndpointConfig", "DeleteModel", "InvokeEndpoint",
			"CreateEndpoint",
			"DeleteTags", "AddTags", "CreateModel", "DeleteEndpoint", "UpdateEndpointWeightsAndCapacities", "DeregisterScalableTarget",
			"RegisterScalableTarget",
			"UpdateInferenceComponent", "CreateInferenceComponent", "PutMetricAlarm", "DeleteAlarms", "DeleteInferenceComponent")
		return f
	}
	for bit := range 3 {
		if sometimes(t, "write", 2) {
			f.At.Write += 1 << bit
		}
	}
	f.At.Write += oneOf(t, "later", 1, 0, 4)
	if sometimes(t, "on a read", 2) {
		f.At.Call = rapid.IntRange(1, 12).Draw(t, "call")
	}
	return f
})

var turns = rapid.Custom(func(t *rapid.T) turn {
	edits := rapid.SampledFrom([]edit{
		newImage, brokenImage, revert, newType, unansweringImage, newCount, newTriggers, toggleVariant, newWeight, renameConfig, renameModel,
		renameEndpoint,
		newSideImage, brokenSideImage, newSideMemory, flakyImage, unansweringSideImage, staleCommit, newImage,
	})
	n := turn{
		Pause: oneOf(t, "pause", 0, time.Hour, 20*time.Second), Destroy: sometimes(t, "destroy", 8),
		Weather: weather{Faults: rapid.SliceOfN(faults, 0, 3).Draw(t, "faults"), NoCapacity: sometimes(t, "no capacity", 8)},
	}
	if !sometimes(t, "same again", 4) {
		n.Edits = rapid.SliceOfN(edits, 1, 2).Draw(t, "edits")
	}
	if sometimes(t, "meddle", 2) {
		n.Meddle = oneOf(t, "meddling", autoscale, namesakeRival, otherRival, sameRival, loseHost, failHost,
			deleteConfig, deleteModel, repoint, borrow, deleteEndpoint, reweigh, failEndpoint, patchEndpoint, taint, lendConfig, moveTag, moveTag)
	}
	if sometimes(t, "incident", 8) {
		n.Meddle = oneOf(t, "response", rollBackByAction, rollBackByCommand, abortByAction, abortByCommand)
	}
	if sometimes(t, "denied", 4) {
		actions := rapid.SampledFrom([]string{addTags, "sagemaker:DeleteTags", "sagemaker:InvokeEndpoint", listEndpoints, "logs:*",
			"cloudwatch:DeleteAlarms"})
		n.Weather.Denied = rapid.SliceOfN(actions, 1, 2).Draw(t, "actions")
	}
	if sometimes(t, "stale", 2) {
		n.Weather.Stale = ^rapid.Uint8().Draw(t, "fresh reads")
	}
	if sometimes(t, "breakdown", 16) {
		n.Weather.Breakdown = oneOf(t, "status", rollbackFailed, "Failed")
	}
	return n
})

var sequences = rapid.Custom(func(t *rapid.T) sequence {
	return sequence{
		Layout: layouts.Draw(t, "layout"), Fresh: sometimes(t, "fresh", 4),
		Turns: rapid.SliceOfN(turns, 2, 6).Draw(t, "turns"), Revert: sometimes(t, "revert", 2),
	}
})
