package soak

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/simulator"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/core"
)

const (
	inService = "InService"
	// rollbackFailed serves a mix of the old configuration and the new.
	rollbackFailed = "UpdateRollbackFailed"
)

// facts are what the test knows from watching the calls, whatever the provider believes.
type facts struct {
	step stepInFlight
	// mayOrphan is set once a run could not mark what it had to keep.
	mayOrphan bool
	breach    *core.Violation // found while a call was intercepted

	// destroying is set while a destroy runs, and imports counts those that were needed.
	destroying bool
	imports    int
	// movedTag stands for bytes that fail, for one turn. beganFlaky is set once an endpoint has been created on such a model.
	movedTag   string
	beganFlaky bool

	known   map[ref]bool // has been in state since it was created
	letGo   map[ref]bool // Terraform has asked for its deletion since it was created
	standIn map[ref]bool // made by the step of another resource, and so not the object that state has under that name
	// lost is what a killed create has made. Its value says whether that was an endpoint in service, which may need an import.
	lost     map[ref]bool
	foreign  map[ref]bool
	borrowed map[ref]bool    // has been used by a foreign endpoint
	excused  map[string]bool // see noteExposure
	models   map[string][]string
	fleets   map[string]*fleet
}

type stepInFlight struct {
	index   int
	action  core.Action
	subject ref
	// created is what it has made since state was saved, and saved what it had made by then.
	created, saved []ref
}

// fleet is the history of one endpoint.
type fleet struct {
	pending  string         // the configuration of the update under way, or of the last
	triggers map[string]int // at the last launch of each configuration
	// unverified is set by an import, which runs no smoke test.
	unverified bool
	// scaled is set while the main variant has autoscaling, and count while that has the last word.
	scaled bool
	count  int
}

func newFacts() facts {
	return facts{
		known: map[ref]bool{}, lost: map[ref]bool{}, foreign: map[ref]bool{}, borrowed: map[ref]bool{},
		letGo: map[ref]bool{}, standIn: map[ref]bool{}, excused: map[string]bool{},
		models: map[string][]string{}, fleets: map[string]*fleet{},
	}
}

func (w *world) exists(r ref) bool { return w.aws.Tags(r.kind, r.name) != nil }

func (w *world) isRollingOut(name string, view simulator.EndpointView) bool {
	return view.Status == "Updating" && w.fleets[name].pending != view.Config
}

// noteEffect learns from a call that has been carried out.
func (w *world) noteEffect(c simulator.Call, of ref, existed bool, before, after simulator.EndpointView) {
	w.noteExposure(c, before)
	if !c.IsWrite() || isOfSide(c) {
		return
	}
	var in struct {
		EndpointConfigName string
		ProductionVariants []struct{ ModelName string }
	}
	_ = json.Unmarshal(c.Body, &in) // Only SageMaker's calls matter, and they are JSON.
	created := !existed && w.exists(of)
	if created {
		delete(w.known, of)
		delete(w.letGo, of)
		delete(w.lost, of)
		w.standIn[of] = w.step.subject.kind != of.kind
		w.step.created = append(w.step.created, of)
	}
	switch {
	case created && of.kind == configKind:
		w.models[of.name] = nil
		for _, v := range in.ProductionVariants {
			w.models[of.name] = append(w.models[of.name], v.ModelName)
		}
	case created && of.kind == endpointKind:
		w.fleets[of.name] = &fleet{triggers: map[string]int{}}
		fallthrough
	case after.Rollouts > before.Rollouts:
		f := w.fleets[of.name]
		f.pending, f.triggers[in.EndpointConfigName] = in.EndpointConfigName, w.wish.triggers
	case c.Operation == "UpdateEndpointWeightsAndCapacities" && before.Status == inService:
		w.fleets[of.name].pending = after.Config
	}
	for _, used := range w.usedBy(borrower) {
		w.borrowed[used] = true
	}
	if w.exists(ref{endpointKind, borrower}) {
		for _, model := range w.models[w.fleets[borrower].pending] {
			w.borrowed[ref{modelKind, model}] = true
		}
	}
}

// usedBy returns what a live endpoint serves from, its configuration first, and what it is moving to.
func (w *world) usedBy(endpoint string) []ref {
	view, ok := w.aws.Endpoint(endpoint)
	if !ok || view.Status == "Failed" || view.Status == "Deleting" {
		return nil
	}
	used := []ref{{configKind, view.Config}}
	for _, v := range view.Variants {
		used = append(used, ref{modelKind, v.Model})
	}
	if pending := w.fleets[endpoint].pending; view.Status == "Creating" || view.Status == rollbackFailed || w.isRollingOut(endpoint, view) {
		used = append(used, ref{configKind, pending})
		for _, model := range w.models[pending] {
			used = append(used, ref{modelKind, model})
		}
	}
	return used
}

// mustGoBack reports whether a fleet has a smoke test, and nothing outside the provider has taken away its way back.
func (w *world) mustGoBack(now truth, fleet simulator.Object) bool {
	back, _ := now.wayBack(fleet.ID)
	byHand := slices.ContainsFunc(back.Sources, func(id int) bool { return now.Object(id).Deleter == colleague })
	imported := w.fleets[fleet.Name] != nil && w.fleets[fleet.Name].unverified
	held := w.inState()[refOf(fleet)] || (fleet.Name == sideComponent && w.side.state[2].Current != nil)
	return w.SmokeTest && held && !w.destroying && !byHand && !imported && !w.mayOrphan
}

// needed is what runs or must be gone back to. AWS has no record of which models an endpoint runs once its
// configuration is gone. That leaves them out if it was deleted by hand, or if the endpoint was made by hand.
func (w *world) needed(now truth) []simulator.Launch {
	return slices.DeleteFunc(now.needed(func(fleet simulator.Object) bool { return w.mustGoBack(now, fleet) }), func(l simulator.Launch) bool {
		return slices.ContainsFunc(l.Sources, func(id int) bool {
			o := now.Object(id)
			return o.Kind == configKind && !o.Lives() && (o.Deleter == colleague || now.Object(l.Fleet).Creator == colleague)
		})
	})
}

// checkCall requires that the provider touches nothing foreign, and deletes nothing that is needed without keeping its content.
func (w *world) checkCall(c simulator.Call, of ref) {
	if w.breach != nil || !c.IsWrite() || strings.HasPrefix(c.Operation, "Create") {
		return
	}
	now := truthOf(w.aws)
	o, exists := now.find(of)
	if exists && w.foreign[of] {
		w.breach = &core.Violation{Invariant: foreignTouched, Detail: fmt.Sprint(c.Operation, " of ", of)}
	} else if exists && (c.Operation == "DeleteModel" || c.Operation == "DeleteEndpointConfig") {
		if loss := now.lossOf(o, w.needed(now)); loss != "" {
			w.breach = &core.Violation{Invariant: neededDeleted, Detail: loss}
		}
	}
}

// checkRedRun requires what a failed run promises if it has met no fault.
func (w *world) checkRedRun(before truth, err error, wx weather) {
	if len(wx.Faults) > 0 || len(wx.Denied) > 0 || wx.NoCapacity || wx.Breakdown != "" || errors.Join(err, w.side.err) == nil {
		return
	}
	now := truthOf(w.aws)
	// A fleet's own step is the only one that can take it back.
	for name, failed := range map[ref]bool{
		{endpointKind, w.endpointName()}: err != nil && w.step.subject.kind == endpointKind,
		{componentKind, sideComponent}:   w.side.err != nil && w.side.last == 2,
	} {
		fleet, _ := now.find(name)
		// What went live unwatched is tested once an apply asks for it. One that fails to move on from it leaves it as it was.
		was, _ := before.serving(fleet.ID)
		asked := map[string]string{endpointKind: w.wish.image, componentKind: w.side.wish.image}[name.kind]
		if back, ok := now.wayBack(fleet.ID); ok && failed && w.mustGoBack(now, fleet) && (asked == unanswering || !was.Fails) {
			violated(badModelLive, "%s has not gone back to %v", name, back.Images)
		}
	}
	for _, o := range now.emptyNames(w.needed(now)) {
		if o.Deleter == ourWorkspace && !before.hasDeleted(o) {
			violated(nameLeftEmpty, "%s", refOf(o))
		}
	}
}

func (w *world) inState() map[ref]bool {
	all := map[ref]bool{}
	for i, s := range w.state {
		for _, o := range s.Objects() {
			all[ref{w.kind(i), core.Text(o.Value, "name")}] = true
		}
	}
	return all
}

func (w *world) saveState(state []core.Slot) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.state, w.step.created, w.step.saved = state, nil, w.step.created
	for r := range w.inState() {
		w.known[r] = !w.foreign[r] && !w.standIn[r]
		delete(w.lost, r)
	}
}

// isInDoubt reports whether a create has ended without word of its outcome, which is as bad as a kill.
func isInDoubt(err error) bool { return strings.Contains(fmt.Sprint(err), "was created all the same") }

// noteLoss records what a killed create leaves outside state. Only a create of the same name can find it.
func (w *world) noteLoss() {
	if w.step.action != core.Create {
		return
	}
	made := w.step.created
	if w.Deployment {
		made = []ref{w.step.subject}
	}
	for _, r := range made {
		if r.kind == w.step.subject.kind && w.exists(r) && !w.foreign[r] && !backupName.MatchString(r.name) {
			view, _ := w.aws.Endpoint(r.name)
			w.lost[r] = r.kind == endpointKind && view.Status == inService
		}
	}
	w.discardUnnamed()
}

// discardUnnamed deletes by hand the one kind of leftover that is allowed: what a
// killed create made under a name that the configuration does not hold.
func (w *world) discardUnnamed() {
	for i := range w.state {
		for r := range w.lost {
			if r.kind == w.kind(i) && r.name != w.name(w.wish, i) {
				w.discard(r)
			}
		}
	}
}

// checkMemory requires that state forgets no object that exists, unless Terraform has asked for its deletion.
func (w *world) checkMemory() {
	held := w.inState()
	for r, ours := range w.known {
		if view, _ := w.aws.Endpoint(r.name); ours && !held[r] && w.exists(r) && view.Status != "Deleting" &&
			(r.kind == endpointKind || (!w.mayOrphan && !w.letGo[r])) {
			violated("state forgot an object", "%s", r)
		}
	}
}

// checkServing requires what a successful apply promises.
func (w *world) checkServing() {
	name := w.endpointName()
	view, _ := w.aws.Endpoint(name)
	if view.Status != inService && view.Status != "SystemUpdating" {
		violated(notServed, "endpoint %q is %q", name, view.Status)
	}
	slices.SortFunc(view.Variants, func(a, b simulator.VariantView) int { return strings.Compare(a.Name, b.Name) })
	f, want := w.fleets[name], w.variants(w.wish)
	if f.scaled && len(view.Variants) > 0 {
		target, ok := w.aws.ScalableTarget(scalingID(name))
		if !ok || len(target.Policies) != 1 {
			violated("autoscaling was lost", "the target is %+v", target)
		}
		want[0].Count = f.count
		if f.count == 0 {
			want[0].Count = view.Variants[0].Count
		}
	}
	if !slices.EqualFunc(view.Variants, want, func(a, b simulator.VariantView) bool {
		return a.Name == b.Name && a.Image == b.Image && a.InstanceType == b.InstanceType && a.Count == b.Count && a.Weight == b.Weight &&
			a.MaxConcurrency == b.MaxConcurrency && a.Shadow == b.Shadow
	}) {
		violated(notServed, "got %+v, want %+v", view.Variants, want)
	}
	if f.triggers[view.Config] < w.wish.triggers {
		violated(notServed, "the fleet is older than the triggers")
	}
	if w.SmokeTest && w.wish.image == unanswering && !f.unverified {
		violated(notTested, "endpoint %q", name)
	}
	if w.Guarded && w.wish.image == flaky && !w.beganFlaky {
		violated("success, but a limit is broken", "endpoint %q", name)
	}
}

// checkLeftovers requires that each object is in state, serves, or is not the provider's to delete.
func (w *world) checkLeftovers() {
	w.checkNoProofIsLeft()
	allowed := w.inState()
	maps.Copy(allowed, w.foreign)
	maps.Copy(allowed, w.borrowed)
	maps.Copy(allowed, truthOf(w.aws).inUse())
	maps.Copy(allowed, w.sideObjects())
	if w.Deployment {
		maps.Copy(allowed, truthOf(w.aws).kept(keptByDefault))
	}
	now := truthOf(w.aws)
	for _, o := range now.living() {
		if w.wasKilled && now.isSpareBackup(o, func(r ref) bool { return allowed[r] }) {
			allowed[refOf(o)] = true
		}
	}
	if name := w.endpointName(); name != "" {
		// A deployment that runs a copy keeps the original, and either may be older than the fleet.
		allowed[ref{configKind, core.Text(w.state[len(w.state)-1].Current.Value, "revision")}] = true
	}
	for kind, names := range map[string][]string{modelKind: w.aws.Models(), configKind: w.aws.Configs(), endpointKind: w.aws.Endpoints()} {
		for _, name := range names {
			view, _ := w.aws.Endpoint(name)
			excused := (w.mayOrphan && kind != endpointKind) || view.Status == "Deleting"
			if !allowed[ref{kind, name}] && !excused {
				violated(leftOver, "%s/%s with tags %v", kind, name, w.aws.Tags(kind, name))
			}
		}
	}
}
