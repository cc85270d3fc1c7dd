package soak

import (
	"bytes"
	"compress/flate"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/catalog"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/simulator"
)

const (
	retiredMark = "terraform-provider-sagemaker:retired"
	copyMark    = "terraform-provider-sagemaker:copy-of"
	standInMark = "terraform-provider-sagemaker:stand-in"
	recordMark  = "terraform-provider-sagemaker:rollout-log"
	inService   = "InService"
	// rollbackFailed serves a mix of the old configuration and the new.
	rollbackFailed = "UpdateRollbackFailed"
)

// facts are what the test knows from watching the calls, whatever the provider believes.
type facts struct {
	step stepInFlight
	// mayOrphan is set once a run could not mark what it had to keep.
	mayOrphan bool
	breach    *violation // found while a call was intercepted

	known    map[ref]bool // has been in state since it was created
	lost     map[ref]bool // made by a create whose process was killed
	foreign  map[ref]bool
	rivals   map[ref]bool    // made by the other workspace
	borrowed map[ref]bool    // has been used by a foreign endpoint
	excused  map[string]bool // see noteExposure
	stranded map[ref]bool    // see noteStrandedKeepsakes
	models   map[string][]string
	fleets   map[string]*fleet
}

type stepInFlight struct {
	index   int
	action  action
	subject ref
	// created is what it has made since state was saved, and saved what it had made by then.
	created, saved []ref
}

// fleet is the history of one endpoint.
type fleet struct {
	pending  string         // the configuration of the update under way, or of the last
	triggers map[string]int // at the last launch of each configuration
	// severed holds the configurations that were deleted under it, by hand or, if it is
	// foreign, in a fixed-name replacement. AWS then has no record of which models it runs.
	severed map[string]bool
	// unverified is set by an import, which runs no smoke test.
	unverified bool
	// scaled is set while the main variant has autoscaling, and count while that has the last word.
	scaled bool
	count  int
}

func newFacts() facts {
	return facts{
		known: map[ref]bool{}, lost: map[ref]bool{}, foreign: map[ref]bool{}, borrowed: map[ref]bool{},
		rivals: map[ref]bool{}, excused: map[string]bool{}, stranded: map[ref]bool{},
		models: map[string][]string{}, fleets: map[string]*fleet{},
	}
}

func (w *world) exists(r ref) bool { return w.aws.Tags(r.kind, r.name) != nil }

func (w *world) isMarked(r ref, mark string) bool { return w.aws.Tags(r.kind, r.name)[mark] != "" }

// isUnclaimed reports whether an endpoint's record offers it to the next create.
func (w *world) isUnclaimed(r ref) bool {
	tags, packed := w.aws.Tags(r.kind, r.name), ""
	for i := range len(tags) {
		packed += tags[recordMark+strconv.Itoa(i)]
	}
	record, _ := io.ReadAll(flate.NewReader(base64.NewDecoder(base64.StdEncoding, strings.NewReader(packed))))
	return bytes.Contains(record, []byte(`"unclaimed":true`))
}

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
		delete(w.lost, of)
		w.rivals[of] = c.AccessKey == rivalWorkspace
		w.step.created = append(w.step.created, of)
	}
	switch {
	case created && of.kind == configKind:
		w.models[of.name] = nil
		for _, v := range in.ProductionVariants {
			w.models[of.name] = append(w.models[of.name], v.ModelName)
		}
	case created && of.kind == endpointKind:
		w.fleets[of.name] = &fleet{triggers: map[string]int{}, severed: map[string]bool{}}
		fallthrough
	case after.Rollouts > before.Rollouts:
		f := w.fleets[of.name]
		f.pending, f.triggers[in.EndpointConfigName] = in.EndpointConfigName, w.wish.triggers
		delete(f.severed, in.EndpointConfigName)
	case c.Operation == "DeleteEndpointConfig":
		for name, f := range w.fleets {
			f.severed[of.name] = f.severed[of.name] || c.AccessKey == colleague || name == borrower
		}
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

// checkCall requires that the provider touches nothing foreign, and deletes nothing in use.
func (w *world) checkCall(c simulator.Call, of ref) {
	if w.breach != nil || !c.IsWrite() || !w.exists(of) {
		return
	}
	if isOfSide(c) {
		w.checkSideCall(c)
		return
	}
	if w.foreign[of] && !strings.HasPrefix(c.Operation, "Create") {
		w.breach = &violation{"something foreign was touched", fmt.Sprint(c.Operation, " of ", of)}
	}
	replacesFixedName := (w.step.action == create || w.step.action == update) && w.step.subject == of
	// A stand-in only holds the name of a configuration that was gone already.
	if (c.Operation != "DeleteModel" && c.Operation != "DeleteEndpointConfig") || replacesFixedName || w.isMarked(of, standInMark) {
		return
	}
	for endpoint := range w.fleets {
		used := w.usedBy(endpoint)
		if slices.Contains(used, of) && (of.kind == configKind || !w.fleets[endpoint].severed[used[0].name]) {
			w.breach = &violation{"something in use was deleted", fmt.Sprint(of, ", which ", endpoint, " uses")}
		}
	}
}

func (w *world) inState() map[ref]bool {
	all := map[ref]bool{}
	for i, s := range w.state {
		for _, o := range s.objects() {
			all[ref{w.kind(i), text(o.value, "name")}] = true
		}
	}
	return all
}

func (w *world) saveState(state []slot) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.state, w.step.created, w.step.saved = state, nil, w.step.created
	for r := range w.inState() {
		w.known[r] = !w.foreign[r]
	}
}

// isInDoubt reports whether a create has ended without word of its outcome, which is as bad as a kill.
func isInDoubt(err error) bool { return strings.Contains(fmt.Sprint(err), "was created all the same") }

// noteLoss records what a killed create leaves that only an import can bring into
// state: a plain resource's object, or a deployment that was complete.
func (w *world) noteLoss() {
	if w.step.action != create {
		return
	}
	made := w.step.created
	if w.Deployment {
		made = []ref{w.step.subject}
	}
	for _, r := range made {
		if r.kind == w.step.subject.kind && w.exists(r) && !w.foreign[r] && !w.isUnclaimed(r) && !w.isMarked(r, retiredMark) {
			w.lost[r] = true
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

// checkMemory requires that state forgets no object that exists, unless it is retired.
func (w *world) checkMemory() {
	held := w.inState()
	for r, ours := range w.known {
		if view, _ := w.aws.Endpoint(r.name); ours && !held[r] && w.exists(r) && view.Status != "Deleting" &&
			(r.kind == endpointKind || !w.mayOrphan) &&
			!w.isMarked(r, retiredMark) && !w.isMarked(r, standInMark) {
			violated("state forgot an object", "%s", r)
		}
	}
}

// checkServing requires what a successful apply promises.
func (w *world) checkServing() {
	const invariant = "success, but the wanted content is not served"
	name := w.endpointName()
	view, _ := w.aws.Endpoint(name)
	if view.Status != inService && view.Status != "SystemUpdating" {
		violated(invariant, "endpoint %q is %q", name, view.Status)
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
		violated(invariant, "got %+v, want %+v", view.Variants, want)
	}
	if f.triggers[view.Config] < w.wish.triggers {
		violated(invariant, "the fleet is older than the triggers")
	}
	if w.SmokeTest && w.wish.image == unanswering && !f.unverified {
		violated("success, but the smoke test cannot have passed", "endpoint %q", name)
	}
}

// checkLeftovers requires that each object is in state, serves, or is not the provider's to delete.
func (w *world) checkLeftovers() {
	w.checkNoProofIsLeft()
	allowed := w.inState()
	maps.Copy(allowed, w.foreign)
	maps.Copy(allowed, w.borrowed)
	maps.Copy(allowed, w.stranded)
	maps.Copy(allowed, w.borrowersKeepsakes())
	maps.Copy(allowed, w.sideObjects())
	if name := w.endpointName(); name != "" {
		for _, r := range w.usedBy(name) {
			allowed[r] = true
		}
		// A deployment that runs a copy keeps the original, and either may be older than the fleet.
		allowed[ref{configKind, text(w.state[len(w.state)-1].current.value, "revision")}] = true
	}
	for kind, names := range map[string][]string{modelKind: w.aws.Models(), configKind: w.aws.Configs(), endpointKind: w.aws.Endpoints()} {
		for _, name := range names {
			view, _ := w.aws.Endpoint(name)
			excused := (w.mayOrphan && kind != endpointKind) || view.Status == "Deleting"
			if !allowed[ref{kind, name}] && !excused {
				violated("something was left over", "%s/%s with tags %v", kind, name, w.aws.Tags(kind, name))
			}
		}
	}
}

// borrowersKeepsakes are the copies that a rebuild leaves for the foreign endpoint, which never moves.
func (w *world) borrowersKeepsakes() map[ref]bool {
	all := map[ref]bool{}
	view, _ := w.aws.Endpoint(borrower)
	for used := range w.borrowed {
		of := map[string]catalog.Ref{modelKind: catalog.ModelRef(used.name), configKind: catalog.ConfigRef(used.name)}[used.kind]
		all[ref{used.kind, catalog.Keepsake(of, catalog.EndpointRef(borrower), view.Config).Name}] = true
	}
	return all
}

// noteStrandedKeepsakes records the copies of a rebuild that has stopped short. If the edit is then reverted, nothing may look for them.
func (w *world) noteStrandedKeepsakes() {
	for _, r := range slices.Concat(w.step.created, w.step.saved) {
		if w.step.action == update && w.step.subject.kind != endpointKind && catalog.IsKeepsake(catalog.Ref{Name: r.name}) {
			w.stranded[r] = true
		}
	}
}
