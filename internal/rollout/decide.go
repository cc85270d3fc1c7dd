package rollout

import "github.com/tfsagemaker/terraform-provider-sagemaker/internal/fleet"

// Status is what a fleet's own status, and its mark, mean for a rollout.
type Status int

// The statuses.
const (
	Absent    Status = iota
	Foreign          // its name belongs to another incarnation, or a create may not have it
	TakenOver        // another resource instance has it now
	Busy             // it is on its way to another status
	InService        // it serves one generation
	Impaired         // it serves nothing, or a mix, until an update repairs it
	Dead             // it never serves again, or is a component on another endpoint than its create asks for
)

// Observation is what is known beside the Record.
type Observation struct {
	Status Status
	// Inherited says that a create has found the fleet there already, left by an earlier one or handed over.
	Inherited bool
	// Unclaimed says that its mark does not yet say that this run's create is done.
	Unclaimed bool
	// Fits says that the goal needs no other instances than those of the same generation.
	Fits bool
	// Adjusted says that the part of the goal which changes in place is done.
	Adjusted bool
	// Prepared says that this run has made the objects of the target.
	Prepared bool
	// Unguarded says that the alarms for its update are yet to be made, and Unproven that it is yet to be tried on a candidate.
	Unguarded, Unproven bool
	// Unabortable says that it is to have an abort alarm, which is yet to be made.
	Unabortable bool
	// Moving says that it is getting new instances, and AbortSent that this run has set the abort alarm off.
	Moving, AbortSent bool
	// Stopped says that this run has seen an operator abort the rollout of its goal.
	Stopped bool
	// TurnedBack says that this run has looked for the way back from what serves in spite of an abort.
	TurnedBack bool
	// ScalingInTheWay and ConfigMissing are what SageMaker refuses an update for.
	ScalingInTheWay, ConfigMissing bool
	// Underway says that this run has seen an update to the target under way.
	Underway bool
	// Checked says that this run has tried the checks on the instances that serve, and Tested that only the watch is left of them.
	Checked, Tested bool
	// WayBack says that the content of the fallback is still there, and NeedsCopies that it has to be put together from
	// backups, or pinned to digests.
	WayBack, NeedsCopies bool
	// CandidateHidden says that the role may neither read nor delete the candidate.
	CandidateHidden bool
	// Untidy says that cleaning up has failed in this run, and is left to the next.
	Untidy bool
}

// Operation is what Terraform asks for.
type Operation int

// The operations.
const (
	Applying    Operation = iota // a create or an update
	Destroying                   // a delete
	HandingOver                  // a delete, where a create under another address wants the same name
)

// Goal is what a run is for.
type Goal struct {
	fleet.Generation
	Operation Operation
	// Failed is set once the run has an error to report. It then only makes things safe.
	Failed bool
	// ByAction says that only this is asked for, by an action. It leaves cleaning up after a resource's rollout to that resource.
	ByAction bool
	// Keep is how many earlier releases are to be kept.
	Keep int
}

// Step is what to do next.
type Step string

// The steps. Each can be repeated.
const (
	Wait             Step = "wait"      // until the fleet is at rest
	TakeOver         Step = "take over" // a fleet that a create has inherited
	Prepare          Step = "prepare"   // make the goal the target, and create its objects
	CreateAlarms     Step = "create alarms"
	CreateAbortAlarm Step = "create the abort alarm"
	Abort            Step = "abort"     // an update that is no longer wanted
	TurnBack         Step = "turn back" // from what has got all the traffic in spite of that
	Refuse           Step = "refuse"    // a goal that an operator has withdrawn
	Prove            Step = "prove"     // the target, on a candidate
	DeleteCandidate  Step = "delete the candidate"
	Create           Step = "create" // the fleet, on the target
	MoveScaling      Step = "move autoscaling aside"
	PlaceStandIn     Step = "place a stand-in" // for the configuration that the endpoint runs on, which has been deleted
	Switch           Step = "switch"           // the fleet to the target
	Diagnose         Step = "diagnose"         // an update that has ended elsewhere
	Verify           Step = "verify"           // what serves
	Watch            Step = "watch"            // what serves, under the limits
	Reassemble       Step = "reassemble"       // the fallback, from copies
	Revert           Step = "revert"           // to the fallback
	Restore          Step = "restore"          // autoscaling, and the capacity of the fallback
	Adjust           Step = "adjust"           // counts and weights
	DeleteAlarms     Step = "delete alarms"
	Keep             Step = "keep"  // copies of the release that has been replaced
	Sweep            Step = "sweep" // what is no longer needed
	Claim            Step = "claim" // mark the fleet as this instance's
	HandOver         Step = "hand over"
	Delete           Step = "delete" // the fleet

	// These three end a run.
	Done    Step = "done"    // the goal serves and is verified, or the instance has no fleet any more
	Stop    Step = "stop"    // the run has failed, and nothing more can be made safe
	Replace Step = "replace" // no step can bring this incarnation to the goal
)

// Decide picks the next step. Plan and apply both ask it, and a resumed rollout is no special case.
func Decide(r Record, seen Observation, goal Goal) Step {
	exists := seen.Status >= Busy && seen.Status != Dead
	switch {
	case seen.Status == TakenOver && goal.Operation != Applying:
		return Done
	case seen.Status == TakenOver:
		return Replace
	case r.Candidate && !seen.CandidateHidden && !goal.ByAction: // it is billed
		return DeleteCandidate
	case goal.Operation != Applying:
		return remove(r, seen, goal, exists)
	case seen.Status == Busy && isUnwanted(r, seen, goal) && r.isAbortable() && !seen.AbortSent:
		return Abort
	case seen.Status == Busy:
		return Wait
	case seen.Status == InService && r.Serving.Aborted && !seen.TurnedBack:
		return TurnBack
	case seen.Status == InService && r.Serving.Aborted && seen.WayBack:
		return goBack(seen)
	case goal.Failed:
		return makeSafe(r, seen, goal)
	case seen.Inherited && seen.Status == Dead:
		return Delete
	case seen.Status == Absent && r.Created.IsZero():
		return approach(r, seen, goal, Create)
	case !exists:
		return Replace
	case seen.Stopped || r.withdrawalOf(goal.Generation) != nil:
		return Refuse
	case seen.Inherited:
		return TakeOver
	case seen.Status == Impaired || r.Serving.IsDamaged() || !r.Serving.Is(goal.Generation) || !seen.Fits:
		return approach(r, seen, goal, Switch)
	case !r.Serving.Verified:
		return check(seen)
	case r.owes():
		return Restore
	case !seen.Adjusted:
		return Adjust
	case (r.Phase != Idle || r.keepsTooMany(goal.Keep)) && !seen.Untidy:
		return cleanUp(r, goal)
	case seen.Unclaimed:
		return Claim
	default:
		return Done
	}
}

// isUnwanted reports whether an update is under way that the goal has no use for.
func isUnwanted(r Record, seen Observation, goal Goal) bool {
	return seen.Moving && r.Phase == Switching && !goal.Failed && (r.Target.Aborted || !r.Target.IsRelease(goal.Generation))
}

func check(seen Observation) Step {
	if seen.Tested {
		return Watch
	}
	return Verify
}

// approach is for a fleet that does not serve the goal, and that start would bring there.
func approach(r Record, seen Observation, goal Goal, start Step) Step {
	aimed := r.Target.Is(goal.Generation)
	switch {
	case aimed && seen.Underway && !r.Target.Aborted:
		return Diagnose
	case !aimed || !seen.Prepared:
		return Prepare
	case start == Create:
		return Create
	case seen.Unguarded:
		return CreateAlarms
	case seen.Unabortable:
		return CreateAbortAlarm
	case seen.Unproven:
		return Prove
	default:
		return clearTheWay(seen, Switch)
	}
}

// clearTheWay comes before an update.
func clearTheWay(seen Observation, update Step) Step {
	switch {
	case seen.ScalingInTheWay:
		return MoveScaling
	case seen.ConfigMissing:
		return PlaceStandIn
	default:
		return update
	}
}

func goBack(seen Observation) Step {
	if seen.NeedsCopies {
		return Reassemble
	}
	return clearTheWay(seen, Revert)
}

// makeSafe is for a run that has failed. What it cannot finish stays in the record, so that the next plan is not empty.
func makeSafe(r Record, seen Observation, goal Goal) Step {
	serves := seen.Status == InService // an impaired fleet takes no autoscaling, and uses both generations
	isBad := serves && r.Phase == Reverting && !r.Serving.Verified
	// This is the way back, or what an earlier run has rolled out and left unchecked.
	isUnchecked := !r.Serving.Verified && (r.WentBack || r.Serving.OnTrial) && !r.Serving.Aborted && (!seen.Checked || seen.Tested)
	switch {
	case isBad && seen.WayBack:
		return goBack(seen)
	case serves && isUnchecked && !r.Retreating:
		return check(seen)
	case serves && r.owes():
		return Restore
	case seen.Untidy, goal.ByAction && !r.RollingBack:
		return Stop
	case len(r.Alarms) > 0, serves && r.Phase != Idle && r.Serving.Verified:
		return cleanUp(r, goal)
	default:
		return Stop
	}
}

func cleanUp(r Record, goal Goal) Step {
	switch {
	case len(r.Alarms) > 0:
		return DeleteAlarms
	case r.toKeep(goal.Keep) != nil:
		return Keep
	}
	return Sweep
}

func remove(r Record, seen Observation, goal Goal, exists bool) Step {
	switch {
	case exists && goal.Operation == HandingOver:
		return HandOver
	case exists || seen.Status == Dead:
		return Delete
	case r.Phase != Idle:
		return cleanUp(r, goal)
	default:
		return Done
	}
}

// keepsFallback says whether a new rollout keeps the fallback that the record has, or takes what serves.
// What serves unverified is a fallback only for want of a better one, or because an operator has chosen it.
func keepsFallback(r Record, seen Observation) bool {
	return !r.Serving.Verified && !r.Serving.ByHand && seen.WayBack
}
