// Package rollout brings a fleet, which is an endpoint or an inference component, to a goal. A Record says
// where things stand, Decide picks the next Step, and a Machine does it. It knows nothing of Terraform.
package rollout

import (
	"slices"
	"time"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/catalog"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/scaling"
)

// Phase is how far a rollout has got.
type Phase string

// The phases, in their order.
const (
	Idle      Phase = "idle"
	Preparing Phase = "preparing" // the objects of the target are being made
	Proving   Phase = "proving"   // a candidate runs them, and takes the checks
	Switching Phase = "switching" // SageMaker is moving the traffic
	Verifying Phase = "verifying" // the target serves, and has not passed its checks
	Reverting Phase = "reverting" // it has failed them
	Restoring Phase = "restoring" // autoscaling, counts and weights are being put right
	Sweeping  Phase = "sweeping"  // what is no longer needed is being deleted
)

// Generation is one thing that a fleet can serve. AWS remembers only names, so the rest is kept here.
type Generation struct {
	// Source names the configuration, or a component's models, that was asked for. Config names what is deployed: the same, or a copy.
	Source string `json:"source"`
	Config string `json:"config,omitempty"`
	// Asked is the content of Source, unless its name stands for that. Held is the content of Config.
	Asked catalog.Edition `json:"asked,omitzero"`
	Held  catalog.Edition `json:"held,omitzero"`
	// Triggers stands for values whose change forces a rollout.
	Triggers string `json:"triggers,omitempty"`
	// Revision is what users are shown. Unlike Asked, it stays as it was when AWS begins to report more.
	Revision string `json:"revision,omitempty"`
	// Declared is what Source asked of each variant, to tell an edit from scaling.
	Declared catalog.Capacities `json:"declared,omitempty"`
	// Objects are its configurations and models. One that is replaced under its name no longer leads to the rest.
	Objects []catalog.Ref `json:"objects,omitempty"`
	// Spec stands for the rest of a component's specification. What serves is not judged by it, but by what AWS shows.
	Spec string `json:"spec,omitempty"`
	// Shown stands for a component's specification as AWS showed it when a rollout began. It tells generations with the same models apart.
	Shown string `json:"shown,omitempty"`
	// Essence stands for what it serves, whatever its objects are named: a reverted edit has the one that it had before.
	Essence string `json:"essence,omitempty"`
	// Imported is set while a deployment runs on the objects that it came with, in place of Source.
	Imported bool `json:"imported,omitempty"`
	// Verified is set once its instances have passed their checks.
	Verified bool `json:"verified,omitempty"`
}

// Is reports whether two generations were asked for in the same terms.
func (g Generation) Is(other Generation) bool {
	return g.Source != "" && g.Source == other.Source && g.Triggers == other.Triggers && g.Asked.Is(other.Asked)
}

// Record is all that is stored about a fleet. It is kept in state and, until the rollout is over, in tags,
// because a killed process writes no state. Its JSON must stay readable by later releases.
type Record struct {
	// Seq rises with every step. Of the two copies, the later counts.
	Seq   int64 `json:"seq,omitempty"`
	Phase Phase `json:"phase"`
	// Created tells the fleet from a later one of the same name.
	Created time.Time `json:"created,omitzero"`
	// Owner is the workspace that did the last step. While Unclaimed, the fleet may be in no state, and a create of Owner takes it.
	Owner     string `json:"owner,omitempty"`
	Unclaimed bool   `json:"unclaimed,omitempty"`

	// Serving takes the traffic, Target is what the rollout is for, and Fallback is where a failed check goes back to.
	Serving  Generation `json:"serving,omitzero"`
	Target   Generation `json:"target,omitzero"`
	Fallback Generation `json:"fallback,omitzero"`

	// Previous is the Essence of the verified generation before Serving, unless the way to Serving was a way back.
	Previous string `json:"previous,omitempty"`

	// Candidate is set while one may exist. So may the Alarms, which the provider has made.
	Candidate bool     `json:"candidate,omitempty"`
	Alarms    []string `json:"alarms,omitempty"`

	// Started is the fleet's last change before the update, by AWS's clock. Log streams of the new instances are younger.
	Started time.Time `json:"started,omitzero"`
	// Capacity is what Fallback ran with.
	Capacity catalog.Capacities `json:"capacity,omitempty"`
	// Retreating is set from the start of a revert until Fallback has that capacity again.
	Retreating bool `json:"retreating,omitempty"`
	// Sent lists the members of a component's specification that unfinished rollouts have set.
	Sent []string `json:"sent,omitempty"`
	// Moving is set if the last refresh saw an update under way, whoever began it.
	Moving bool `json:"moving,omitempty"`
	// Scaling has been deregistered, or is about to be.
	Scaling []scaling.Saved `json:"scaling,omitempty"`
	// StandIn names the configuration that fills in for a deleted one.
	StandIn string `json:"stand_in,omitempty"`
	// Trail lists the objects of earlier generations, to sweep after the next success.
	Trail []catalog.Ref `json:"trail,omitempty"`
}

// longestTrail bounds state when others keep redeploying the fleet.
const longestTrail = 64

// Objects returns every configuration and model that the fleet may use or have left behind.
func (r *Record) Objects() []catalog.Ref {
	return catalog.Union(r.Trail, r.Fallback.Objects, r.Serving.Objects, r.Target.Objects)
}

// owes reports whether something that a rollout has disturbed is yet to be put back.
func (r *Record) owes() bool { return len(r.Scaling) > 0 || r.Retreating }

// Remember puts objects on the trail, unless the record knows them.
func (r *Record) Remember(objects ...catalog.Ref) {
	r.Trail = catalog.Union(r.Trail, catalog.Without(objects, r.Objects()))
}

// change makes an edit to the generations without losing sight of any object.
func (r *Record) change(edit func()) {
	before := r.Objects()
	edit()
	trail := catalog.Without(catalog.Union(before, r.Trail), slices.Concat(r.Fallback.Objects, r.Serving.Objects, r.Target.Objects))
	r.Trail = trail[max(0, len(trail)-longestTrail):]
}

// serve notes that another generation has the traffic. Only a verified one becomes the fallback.
func (r *Record) serve(g Generation) {
	r.change(func() {
		if r.Serving.Verified {
			r.Fallback = r.Serving
		}
		r.Serving = g
	})
}

// merge takes the copy from the tags if it is the later one.
func (r *Record) merge(tagged *Record) {
	if tagged == nil || !isLater(tagged, r) {
		return
	}
	r.change(func() {
		created := r.Created
		*r = *tagged
		r.Created = created
	})
}

// rest ends the rollout.
func (r *Record) rest(trail []catalog.Ref) {
	*r = Record{
		Seq: r.Seq, Phase: Idle, Created: r.Created, Owner: r.Owner, Unclaimed: r.Unclaimed,
		Serving: r.Serving, Previous: r.previous(), Trail: catalog.Without(trail, r.Serving.Objects),
	}
	r.Serving.Shown = ""
}

// previous is Previous once the rollout is over.
func (r *Record) previous() string {
	switch {
	case r.Fallback.Source == "" || r.Fallback.Essence == r.Serving.Essence:
		return r.Previous
	case r.Serving.Essence == r.Previous || !r.Fallback.Verified: // what was fled from is no safe place
		return ""
	}
	return r.Fallback.Essence
}

// IsWayBack reports whether a generation is the last verified one before that which serves.
func (r *Record) IsWayBack(g Generation) bool {
	return g.Essence != "" && g.Essence != r.Serving.Essence && g.Essence == r.previous()
}

// HasPrevious reports whether there is such a generation.
func (r *Record) HasPrevious() bool { return r.previous() != "" }
