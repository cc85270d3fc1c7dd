package soak

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/sagemaker"

	"github.com/hashicorp/terraform-plugin-go/tfprotov5"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/simulator"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/core"
)

// workspace is one state, and the configuration that was last applied to it. Its name is its access key.
type workspace struct {
	*account
	name   string
	wanted blueprint
	state  []core.Slot
	// unsaved is what killed creates have left outside state, by the name that the configuration gave them.
	unsaved   []unsavedCreate
	wasKilled bool
	// keeps is how many earlier releases a deployment may have.
	keeps int
	// afterPlan, if set, comes between the next plan and its apply, as with a saved plan.
	afterPlan func()
}

func newWorkspace(a *account, name string) *workspace {
	return &workspace{account: a, name: name, state: make([]core.Slot, slots), keeps: keptByDefault}
}

// unsavedCreate is a create that was killed. Only another create of its name can find what it has made.
type unsavedCreate struct {
	// subject has no name if that was generated.
	subject ref
	// objects are the IDs of what it made or took over.
	objects []int
	// finished is set for a fleet that served, and whose create had no write left. That needs an import.
	finished bool
}

// attempt is one run of Terraform.
type attempt struct {
	mishap
	by         *workspace
	destroying bool
	wire       *wire
	cancel     context.CancelFunc
	before     truth

	step   stepTaken
	calls  []madeCall
	counts map[string]int
	polled map[string]string // the busy status that each fleet was last seen in
	// struck are the IAM actions of the call that the mishap has hit.
	struck    []string
	hasStruck bool
	warnings  []string
	idle      bool // its plan was empty
	green     bool
	breach    *core.Violation // found while a call was intercepted
}

// stepTaken is the step in flight.
type stepTaken struct {
	number, slot int
	action       core.Action
	// objects is how many the region had held when it began.
	objects int
	touched map[ref]bool
}

// command starts a run of Terraform.
func (w *workspace) command(title string, m mishap) *core.Command {
	w.logf("%s: %s", w.name, title)
	ctx, cancel := context.WithCancel(context.Background())
	r := &attempt{
		mishap: m, by: w, wire: &wire{sim: w.sim}, cancel: cancel, before: truthOf(w.aws),
		counts: map[string]int{}, polled: map[string]string{}, step: stepTaken{touched: map[ref]bool{}},
	}
	w.run = r
	return &core.Command{
		Ctx: ctx, Resources: graphOf(w.wanted.resources()), State: slices.Clone(w.state), Killed: r.wire.cut.Load,
		Begin: w.begin, Save: func(state []core.Slot) { w.state = state },
	}
}

func (w *workspace) begin(slot int, a core.Action, name string) {
	w.logf("  %s %s %s", a, w.wanted.kind(slot), name)
	w.mu.Lock()
	defer w.mu.Unlock()
	w.run.step = stepTaken{w.run.step.number + 1, slot, a, len(w.aws.History().Objects), map[ref]bool{}}
	if subject := (ref{w.wanted.kind(slot), w.wanted.name(slot)}); a == core.Create && subject.name != "" {
		w.unsaved = slices.DeleteFunc(w.unsaved, func(u unsavedCreate) bool { return u.subject == subject && !u.finished })
	}
}

// provider starts a process of the provider in the present run.
func (w *workspace) provider(c *core.Command) core.Plugin {
	r := w.run
	p := startPlugin(c.Ctx, w.name, r.wire, 25, func(format string, args ...any) {
		// Nobody reads what a killed process says, and a plan's forecast is no event.
		if line := fmt.Sprintf(format, args...); !r.wire.cut.Load() && !strings.Contains(line, "Planned change") {
			w.logf("%s", line)
		}
	})
	log := p.Report
	p.Report = func(d *tfprotov5.Diagnostic) {
		log(d)
		if d.Severity == tfprotov5.DiagnosticSeverityWarning {
			r.warnings = append(r.warnings, d.Summary+": "+d.Detail)
		}
	}
	w.plugins = append(w.plugins, p)
	return p
}

// terraform applies or destroys, and then checks every invariant.
func (w *workspace) terraform(title string, destroy bool, m mishap) error {
	c := w.command(title, m)
	r := w.run
	defer r.cancel()
	r.destroying = destroy
	err := c.Plan(w.provider(c), destroy)
	r.idle = err == nil && c.IsEmpty()
	if meanwhile := w.afterPlan; meanwhile != nil {
		w.afterPlan = nil
		meanwhile()
	}
	if r.idle {
		c.Save(c.State)
	} else if err == nil {
		err = c.Apply(w.provider(c))
	}
	if c.Killed() {
		err, w.wasKilled = core.ErrKilled, true
		w.noteUnsaved()
	}
	w.logf("  => %s", map[bool]string{true: "green", false: "red"}[err == nil])
	r.green = err == nil
	w.checkRun(err)
	return err
}

func (w *workspace) applyWith(b blueprint, m mishap) error {
	w.wanted = b
	return w.terraform(fmt.Sprint("apply ", b), false, m)
}

func (w *workspace) apply(b blueprint) error { return w.applyWith(b, mishap{}) }

func (w *workspace) mustApply(b blueprint) { check(w.apply(b)) }

// mustFail is for a run that the story needs to be red.
func (w *workspace) mustFail(b blueprint, m mishap) {
	if w.applyWith(b, m) == nil {
		check(errors.New("the apply was green"))
	}
	if m.kind != "" && !w.run.hasStruck {
		check(fmt.Errorf("the run never got to %v", m.at))
	}
}

// mustRefuse is for a run that has to be red, and to say why.
func (w *workspace) mustRefuse(b blueprint, saying ...string) {
	err := w.apply(b)
	for _, words := range saying {
		mustFail(err, strings.ToLower(words))
	}
}

// mustHaveWarned requires a warning of the last run, or its absence.
func (w *workspace) mustHaveWarned(saying string, wanted bool) {
	if all := strings.Join(w.run.warnings, "\n"); strings.Contains(all, saying) != wanted {
		violated(fmt.Sprintf("the warning %q is there: %v", saying, wanted), "%s", all)
	}
}

// mustHaveStarted requires how many candidates the last run has started.
func (w *workspace) mustHaveStarted(candidates int) {
	made := truthOf(w.aws).Objects[len(w.run.before.Objects):]
	made = slices.DeleteFunc(made, func(o simulator.Object) bool { return !isFleet(o) || !isCandidate(o.Name) })
	if len(made) != candidates {
		violated(fmt.Sprint("the run starts ", candidates, " candidates"), "%v", made)
	}
}

// mustServe requires what the fleet runs, in the order of its variants, and that it answers.
func (w *workspace) mustServe(images ...string) {
	now := truthOf(w.aws)
	fleet, _ := now.find(w.wanted.fleets()[0])
	if l, _ := now.serving(fleet.ID); l.Fails || !slices.Equal(l.Images, images) {
		violated(fmt.Sprint("it serves ", images), "it serves %v, which fails: %v", l.Images, l.Fails)
	}
}

// mustHaveHad requires the highest share of the fleet's traffic that a model has had.
func (w *workspace) mustHaveHad(model string, percent float64) {
	if shares := w.aws.Shares(w.wanted.name(fleetSlot)); math.Round(shares[model]) != percent {
		violated(fmt.Sprintf("%s has had %v%% of the traffic", model, percent), "%v", shares)
	}
}

// rest lets every transition end.
func (*account) rest() { time.Sleep(time.Hour) }

func (w *workspace) planIsEmpty() bool {
	c := w.command("plan", mishap{})
	defer w.run.cancel()
	return c.Plan(w.provider(c), false) == nil && c.IsEmpty()
}

// converge requires that, with no more faults, two applies give an empty plan and leave nothing over.
func (w *workspace) converge(b blueprint) {
	var err error
	for range 2 {
		err = w.apply(b)
		if err == nil && (w.run.idle || w.planIsEmpty()) {
			w.checkLeftovers()
			return
		}
	}
	violated(noConvergence, "the last apply gave: %.300v", err)
}

// tearDown requires that one destroy leaves nothing.
func (w *workspace) tearDown() {
	if w.wanted.form == "" {
		return
	}
	w.discardUnsavedComponents()
	if err := w.terraform("destroy", true, mishap{}); err != nil {
		violated(destroyFailed, "%.300v", err)
	}
	w.checkLeftovers()
}

// discardUnsavedComponents deletes by hand those that a killed create has left. A destroy cannot find them, and rightly
// refuses to delete their endpoint.
func (w *workspace) discardUnsavedComponents() {
	for _, u := range w.unsaved {
		if _, exists := truthOf(w.aws).find(u.subject); exists && u.subject.kind == componentKind {
			w.logf("by hand: delete %s", u.subject)
			w.rest()
			check(call(w.sageMaker.DeleteInferenceComponent, &sagemaker.DeleteInferenceComponentInput{InferenceComponentName: &u.subject.name}))
			w.rest()
		}
	}
}

// noteUnsaved records what the create in flight has left, if the run was killed in one.
func (w *workspace) noteUnsaved() {
	s, now := w.run.step, truthOf(w.aws)
	if s.action != core.Create {
		return
	}
	u := unsavedCreate{subject: ref{w.wanted.kind(s.slot), w.wanted.name(s.slot)}}
	for _, o := range now.Objects[s.objects:] {
		u.objects = append(u.objects, o.ID)
	}
	if o, ok := now.find(u.subject); ok && s.touched[u.subject] {
		u.objects = append(u.objects, o.ID)
		u.finished = isFleet(o) && w.run.endsCreate && w.statusOf(u.subject) == inService
	}
	w.unsaved = append(w.unsaved, u)
}

// importFinished does what the manual asks for after a create that was killed at its very end: it applies
// again, and takes the import block from the error before any edit.
func (w *workspace) importFinished() {
	i := slices.IndexFunc(w.unsaved, func(u unsavedCreate) bool { return u.finished })
	if i < 0 {
		return
	}
	slot, name := w.run.step.slot, w.unsaved[i].subject.name
	w.unsaved = slices.Delete(w.unsaved, i, i+1)
	m := printedImport.FindStringSubmatch(fmt.Sprint(w.apply(w.wanted)))
	if m == nil || m[1] != name {
		return
	}
	c := w.command("import "+name, mishap{})
	defer w.run.cancel()
	// This takes the place of a tainted instance, as after `terraform state rm`.
	w.state[slot].Current = must(w.provider(c).Import(c.Ctx, c.Resources[slot].Kind, m[1]+m[2]))
}

// nameOf returns the name of the object that an instance in a slot stands for.
func (w *workspace) nameOf(slot int, o *core.Object) ref {
	if slot == scalingSlot || slot == dependentSlot {
		return ref{w.wanted.kind(slot), w.wanted.name(slot)}
	}
	return ref{w.wanted.kind(slot), core.Text(o.Value, "name")}
}

// holds reports whether state has an object of that name, deposed or not.
func (w *workspace) holds(r ref) bool {
	for slot, s := range w.state {
		if slices.ContainsFunc(s.Objects(), func(o *core.Object) bool { return w.nameOf(slot, o) == r }) {
			return true
		}
	}
	return false
}
