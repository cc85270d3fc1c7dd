package soak

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/simulator"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/core"
)

// This file holds the invariants of an account. They are stated on the simulator's history and on the two states.

// isTested reports whether a fleet's configuration has a smoke test. What is being destroyed needs no way back.
func (a *account) isTested(fleet simulator.Object) bool {
	w := a.workspaceOf(fleet.Creator)
	if w == nil || (a.run.by == w && a.run.destroying) {
		return false
	}
	return w.wanted.tests(fleet.Name) && slices.Contains(w.wanted.fleets(), refOf(fleet))
}

// judgeWrite returns the invariant that a call is about to break, or nil.
func (w *workspace) judgeWrite(c simulator.Call) *core.Violation {
	now, of := truthOf(w.aws), subjectOf(c)
	if c.Operation == "DeregisterScalableTarget" {
		of = ref{targetKind, c.Name}
	} else if c.Service != "sagemaker" || strings.HasPrefix(c.Operation, "Create") {
		return nil
	}
	o, exists := now.find(of)
	if !exists {
		return nil
	}
	needed := now.needed(w.isTested)
	if creator := w.workspaceOf(o.Creator); creator != w && o.Kind != targetKind &&
		(creator == nil || creator.holds(of) || isFleet(o) || isSourceOf(needed, o)) {
		return &core.Violation{Invariant: foreignTouched,
			Detail: fmt.Sprintf("%s's %s of %s, which %s created", w.name, c.Operation, of, o.Creator)}
	}
	if !strings.HasPrefix(c.Operation, "De") || c.Operation == "DeleteTags" {
		return nil
	}
	if s := w.run.step; s.action == core.RemoveDeposed && !w.run.destroying {
		if current := w.state[s.slot].Current; current != nil && w.nameOf(s.slot, current) == of {
			return &core.Violation{Invariant: wantedDeleted, Detail: of.String()}
		}
	}
	if loss := now.lossOf(o, needed); loss != "" {
		return &core.Violation{Invariant: neededDeleted, Detail: loss}
	}
	return nil
}

// checkRun requires what every run promises, however it has ended.
func (w *workspace) checkRun(err error) {
	r, now := w.run, truthOf(w.aws)
	if r.breach != nil {
		panic(r.breach)
	}
	w.checkProven(now)
	w.checkAborted(now)
	if errors.Is(err, core.ErrKilled) {
		return
	}
	green := err == nil && !r.destroying
	for _, o := range now.emptyNames(now.running()) {
		if o.Deleter == w.name && (green || !r.before.hasDeleted(o)) {
			violated(nameLeftEmpty, "%s", refOf(o))
		}
	}
	if r.hasStruck && r.kind == denial {
		w.tolerateWarnedOf(now, green)
	}
	if green {
		w.checkServing(now)
	} else if err != nil && !r.hasStruck {
		w.checkWentBack(now)
	}
}

// checkProven requires that a run starts no bytes which fail a test on a fleet that has a candidate. A create has nothing else to serve.
func (w *workspace) checkProven(now truth) {
	for _, l := range now.Launches[len(w.run.before.Launches):] {
		fleet := now.Object(l.Fleet)
		_, served := w.run.before.serving(l.Fleet)
		if l.Fails && served && w.wanted.guarded && w.isTested(fleet) {
			violated(badBytesServed, "%s has started %v", refOf(fleet), l.Images)
		}
	}
}

// checkServing requires what a green apply promises.
func (w *workspace) checkServing(now truth) {
	b := w.wanted
	for _, name := range b.fleets() {
		fleet, _ := now.find(name)
		l, _ := now.serving(fleet.ID)
		if b.tests(name.name) && l.Fails {
			violated(notTested, "%s serves %v", name, l.Images)
		}
		if status, image := w.statusOf(name), w.wantedImage(now); status != inService || !slices.Contains(l.Images, image) {
			violated(notServed, "%s is %q with %v, want %s", name, status, l.Images, image)
		}
		view, _ := w.aws.Endpoint(name.name)
		if name.kind == endpointKind && view.Variants[0].MaxConcurrency == 0 && view.Variants[0].InstanceType != cmp.Or(b.instanceType, small) {
			violated(notServed, "%s runs on %s", name, view.Variants[0].InstanceType)
		}
	}
	target, _ := w.aws.ScalableTarget(b.name(scalingSlot))
	if b.maxCapacity > 0 && (target.Max != b.maxCapacity || len(target.Policies) == 0) {
		violated("autoscaling was lost", "the target is %+v", target)
	}
}

// wantedImage is, for a borrower, what the lender's model holds now.
func (w *workspace) wantedImage(now truth) string {
	model := w.wanted.borrowedModel
	if config, ok := now.find(ref{configKind, w.wanted.borrowedConfig}); ok {
		model = config.Models[0]
	}
	lent, _ := now.find(ref{modelKind, model})
	return cmp.Or(lent.Image, w.wanted.image)
}

// checkWentBack requires what a red run promises if it has met no fault.
func (w *workspace) checkWentBack(now truth) {
	for _, name := range w.wanted.fleets() {
		fleet, _ := now.find(name)
		if back, ok := now.wayBack(fleet.ID); ok && w.wanted.tests(name.name) {
			violated(badModelLive, "%s has not gone back to %v", name, back.Images)
		}
	}
}

// tolerateWarnedOf notes what may stay after a denial: an object that a warning names and, if a warning
// names the permission, any free one that the workspace has let go of by then.
func (w *workspace) tolerateWarnedOf(now truth, green bool) {
	warnings := strings.Join(w.run.warnings, "\n")
	namesPermission := slices.ContainsFunc(w.run.struck, func(action string) bool { return strings.Contains(warnings, action) })
	for _, o := range now.living() {
		if w.holds(refOf(o)) || (green && isSourceOf(now.running(), o) && now.runsOnlyFor(w.name, o)) {
			continue
		}
		if strings.Contains(warnings, o.Name) || (namesPermission && isFree(o)) {
			w.tolerated[o.ID] = true
			for _, name := range o.Models { // They stay for the sake of their configuration.
				model, _ := now.find(ref{modelKind, name})
				w.tolerated[model.ID] = true
			}
		}
	}
}

// runsOnlyFor reports whether all fleets that run an object are one caller's.
func (t truth) runsOnlyFor(caller string, o simulator.Object) bool {
	return !slices.ContainsFunc(t.running(), func(l simulator.Launch) bool {
		return slices.Contains(l.Sources, o.ID) && t.Object(l.Fleet).Creator != caller
	})
}

// isUnsaved reports whether a killed create has made an object, or a fleet that has run it.
func (w *workspace) isUnsaved(now truth, o simulator.Object) bool {
	return slices.ContainsFunc(w.unsaved, func(u unsavedCreate) bool {
		return slices.Contains(u.objects, o.ID) || slices.ContainsFunc(now.Launches, func(l simulator.Launch) bool {
			return slices.Contains(u.objects, l.Fleet) && now.Object(l.Fleet).Lives() && slices.Contains(l.Sources, o.ID)
		})
	})
}

// checkLeftovers requires that all which the workspace has created is in a state, or is there for a fleet.
func (w *workspace) checkLeftovers() {
	now := truthOf(w.aws)
	used := now.inUse()
	if w.wanted.form == asDeployment {
		maps.Copy(used, now.kept(w.keeps))
	}
	var left []string
	for _, o := range now.living() {
		r := refOf(o)
		// An alarm that is not a rollout's belongs to a scalable target.
		ofTarget := o.Kind == alarmKind && !isRolloutAlarm(o.Name) && slices.ContainsFunc(w.aws.ScalableTargets(), func(id string) bool {
			return strings.Contains(o.Name, id)
		})
		held := w.ours.holds(r) || w.theirs.holds(r) || (w.wasKilled && now.isSpareBackup(o, w.holds))
		if o.Creator == w.name && !held && !used[r] && !ofTarget && !w.tolerated[o.ID] && !w.isUnsaved(now, o) {
			left = append(left, r.String())
		}
	}
	if len(left) > 0 {
		violated(leftOver, "%v", left)
	}
}

// tearDownBoth destroys both workspaces, after which nothing of either may be left.
func (a *account) tearDownBoth() {
	a.ours.tearDown()
	a.theirs.tearDown()
	a.ours.checkLeftovers()
}
