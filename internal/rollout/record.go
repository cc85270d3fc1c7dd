// Package rollout brings a fleet, which is an endpoint or an inference component, to a goal. A Record says
// where things stand, Decide picks the next Step, and a Machine does it. It knows nothing of Terraform.
package rollout

import (
	"slices"
	"strings"
	"time"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/catalog"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/custody"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/fleet"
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
	Watching  Phase = "watching"  // it has passed its smoke tests, and the provider holds it against the limits
	Reverting Phase = "reverting" // it has failed a check
	Restoring Phase = "restoring" // autoscaling, counts and weights are being put right
	Sweeping  Phase = "sweeping"  // what is no longer needed is being deleted
)

// Format is that of the records which this release writes.
const Format = 2

// Record is all that is stored about a fleet. It is kept in state and, until the rollout is over, in tags,
// because a killed process writes no state. Its JSON must stay readable by later releases.
type Record struct {
	Format int `json:"format,omitempty"`
	// Seq rises with every step. Of the two copies, the later counts.
	Seq   int64 `json:"seq,omitempty"`
	Phase Phase `json:"phase"`
	// Created tells the fleet from a later one of the same name. While Unborn, only its mark does: the create may never have happened.
	Created time.Time `json:"created,omitzero"`
	Unborn  bool      `json:"unborn,omitempty"`

	// Serving takes the traffic, Target is what the rollout is for, and Fallback is where a failed check goes back to.
	Serving  fleet.Generation `json:"serving,omitzero"`
	Target   fleet.Generation `json:"target,omitzero"`
	Fallback fleet.Generation `json:"fallback,omitzero"`

	// Previous served before, and are good to go back to. Withdrawn are those that an operator has left, newest first.
	Previous  Releases     `json:"previous_releases,omitempty"`
	Withdrawn []Withdrawal `json:"withdrawn,omitempty"`
	// Base stands for what an adapter's base was last seen to run.
	Base string `json:"base,omitempty"`
	// Reviewed and History, which is newest first, are kept only in state.
	Reviewed *fleet.Reviewed `json:"reviewed,omitempty"`
	History  []Attempt       `json:"history,omitempty"`

	// Candidate is set while one may exist. So may the Alarms, which the provider has made.
	Candidate bool       `json:"candidate,omitempty"`
	Alarms    []string   `json:"alarms,omitempty"`
	Abort     AbortAlarm `json:"abort,omitzero"`
	// Unreadable stands for a release whose update may have failed because SageMaker could not read the abort alarm.
	Unreadable string `json:"unreadable,omitempty"`
	// CandidateLeaving is set from a deletion of the candidate that is not waited for, until a read finds it gone.
	CandidateLeaving bool `json:"candidate_leaving,omitempty"`
	// RollingBack says that the record is that of an action which goes back to a kept release. It has seen no state.
	RollingBack bool `json:"rolling_back,omitempty"`

	// Started is the fleet's last change before the update, by AWS's clock. Log streams of the new instances are younger.
	Started time.Time `json:"started,omitzero"`
	// Began is when the update was sent, by either clock.
	Began time.Time `json:"began,omitzero"`
	// Capacity is what Fallback ran with.
	Capacity catalog.Capacities `json:"capacity,omitempty"`
	// Retreating is set from the start of a revert until Fallback has that capacity again.
	Retreating bool `json:"retreating,omitempty"`
	// WentBack says that Serving is Fallback, on new instances.
	WentBack bool `json:"went_back,omitempty"`
	// Weights are those to go back to, while others are being watched.
	Weights catalog.Weights `json:"weights,omitempty"`
	// SentSecrets is set from an update with secrets until AWS shows no failure. Only the run that has sent them can mask them.
	SentSecrets bool `json:"sent_secrets,omitempty"`
	// Sent lists the members of a component's specification that unfinished rollouts have set.
	Sent []string `json:"sent,omitempty"`
	// Moving is set if the last refresh saw an update under way, whoever began it.
	Moving bool `json:"moving,omitempty"`
	// Scaling has been deregistered, or is about to be.
	Scaling []scaling.Saved `json:"scaling,omitempty"`
	// StandIn names the configuration that fills in for a deleted one.
	StandIn string `json:"stand_in,omitempty"`

	// Leftovers are the objects of earlier generations, for the next sweep.
	Leftovers []catalog.ID `json:"leftovers,omitempty"`
	// Made are those of all its objects that were made for this fleet, so that they are known without their marks.
	Made []catalog.ID `json:"made,omitempty"`
	// Unswept is set from an import until the first sweep. Another state may have kept releases, of any age.
	Unswept bool `json:"unswept,omitempty"`
	// Declared are those of them that resources of this state have under fixed names.
	Declared []custody.Declared `json:"declared,omitempty"`
}

// mostLeftovers bounds state when others keep redeploying the fleet, or the role may never delete.
const mostLeftovers = 64

// Objects returns every configuration and model that the fleet may use or have left behind.
func (r *Record) Objects() []catalog.ID { return catalog.Union(r.Leftovers, r.generations()) }

func (r *Record) generations() []catalog.ID {
	return catalog.Union(r.Fallback.Objects, r.Serving.Objects, r.Target.Objects)
}

// holds returns what nobody may delete. A fleet ends its holds before it sweeps, or two fleets would spare each other's objects.
func (r *Record) holds() []catalog.ID {
	if r.Phase == Idle || r.Phase == Sweeping {
		return r.Serving.Objects
	}
	return r.generations()
}

// isFailedCreate reports whether nothing has ever served under the record. Another create may have taken its fleet over since.
func (r *Record) isFailedCreate() bool {
	return !r.Unborn && r.Phase != Idle && r.Fallback.Source == "" && !r.Serving.Verified
}

// isRedeploy reports whether an action has written the record. It has seen no state.
func (r *Record) isRedeploy() bool { return strings.HasPrefix(r.Target.Triggers, fleet.OnDemand) }

// explains reports whether a fleet runs one of the record's generations.
func (r *Record) explains(live *catalog.Live) bool {
	return r.Serving.Shows(live) || r.Target.Shows(live) || r.Fallback.Shows(live)
}

// owes reports whether something that a rollout has disturbed is yet to be put back.
func (r *Record) owes() bool { return len(r.Scaling) > 0 || r.Retreating || r.Weights != nil }

// Remember adds objects to the leftovers, unless the record knows them.
func (r *Record) Remember(objects ...catalog.ID) {
	r.change(func() { r.Leftovers = catalog.Union(r.Leftovers, objects) })
}

// noteAlarms adds some that may be about to exist.
func (r *Record) noteAlarms(names ...string) {
	r.Alarms = slices.Compact(slices.Sorted(slices.Values(slices.Concat(r.Alarms, names))))
}

// noteDeclared adds to Declared, and drops what the fleet has left behind.
func (r *Record) noteDeclared(more []custody.Declared) {
	isGone := func(d custody.Declared) bool { return !slices.Contains(r.Objects(), d.ID) }
	r.Declared = catalog.Union(slices.DeleteFunc(slices.Clone(r.Declared), isGone), more)
}

// change makes an edit to the generations without losing sight of any object.
func (r *Record) change(edit func()) {
	before := r.Objects()
	edit()
	all := catalog.Union(before, r.Objects())
	leftovers := slices.DeleteFunc(catalog.Without(all, r.generations()), func(id catalog.ID) bool {
		return id.Created == 0 && slices.ContainsFunc(all, func(other catalog.ID) bool { return other != id && other.Ref == id.Ref })
	})
	r.Leftovers = leftovers[max(0, len(leftovers)-mostLeftovers):]
}

// serve notes that another generation has the traffic. Only a verified one becomes the fallback.
func (r *Record) serve(g fleet.Generation) {
	r.change(func() {
		if r.Serving.Verified {
			r.Fallback = r.Serving
		}
		r.Serving, r.WentBack, r.Weights = g, false, nil
	})
}

// merge takes the copy from the tags if it is the later one. Records from before there was a Seq went to the tags first.
func (r *Record) merge(tagged *Record) {
	if tagged == nil || (tagged.Seq <= r.Seq && (r.Seq > 0 || len(tagged.Scaling) < len(r.Scaling))) {
		return
	}
	if tagged.RollingBack && r.Serving.Source != "" { // where it has led, AWS shows. Only what it has disturbed is news.
		r.Seq, r.Phase, r.Scaling, r.StandIn = tagged.Seq, Restoring, slices.Concat(tagged.Scaling, r.Scaling), tagged.StandIn
		return
	}
	r.change(func() {
		own := *r
		*r = *tagged
		r.Created, r.Made, r.Declared, r.Reviewed = own.Created, catalog.Union(own.Made, tagged.Made), own.Declared, own.Reviewed
		r.History, r.Withdrawn, r.Unswept = own.History, own.Withdrawn, own.Unswept
		r.RollingBack = tagged.RollingBack && tagged.Phase != Idle
		if tagged.isRedeploy() {
			r.Serving, r.Target, r.Fallback = r.Serving.AskedAs(own.Serving), r.Target.AskedAs(own.Serving), r.Fallback.AskedAs(own.Serving)
			r.Previous = own.Previous
		}
	})
	for _, w := range slices.Backward(tagged.Withdrawn) {
		r.withdraw(w.Generation, w.At)
	}
	if r.WentBack && !r.Serving.Aborted {
		r.reinstate(r.Serving)
	}
}

// rest ends the rollout, and keeps so many releases. Of what a sweep has had to spare, the fleet's own stays in sight.
func (r *Record) rest(keep int, spared []catalog.Ref) {
	previous := r.previousAtRest(keep)
	stays := catalog.Refs(catalog.Union(r.Serving.Objects, previous.objects()))
	made := slices.DeleteFunc(slices.Clone(r.Made), func(id catalog.ID) bool {
		return !slices.Contains(spared, id.Ref) && !slices.Contains(stays, id.Ref)
	})
	made = made[max(0, len(made)-mostLeftovers-len(stays)):]
	*r = Record{
		Seq: r.Seq, Phase: Idle, Created: r.Created, Serving: r.Serving, Candidate: r.Candidate, CandidateLeaving: r.CandidateLeaving,
		Previous: previous, Withdrawn: r.Withdrawn, History: r.History,
		Made: made, Declared: r.Declared, SentSecrets: r.SentSecrets, Base: r.Base, Unreadable: r.Unreadable,
		Leftovers: slices.DeleteFunc(slices.Clone(made), func(id catalog.ID) bool { return !slices.Contains(spared, id.Ref) }),
	}
	r.Serving.Shown, r.Serving.NewSecrets, r.Serving.Failing, r.Serving.NewBase = "", false, false, false
}
