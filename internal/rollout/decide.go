package rollout

// Status is what a fleet's own status means for a rollout.
type Status int

// The statuses.
const (
	Absent    Status = iota
	Foreign          // its name belongs to another incarnation
	Busy             // it is on its way to another status
	InService        // it serves one generation
	Impaired         // it serves nothing, or a mix, until an update repairs it
	Dead             // it never serves again
)

// Observation is what is known beside the Record.
type Observation struct {
	Status Status
	// Fits says that the goal needs no other instances than those of the same generation.
	Fits bool
	// Adjusted says that the part of the goal which changes in place is done.
	Adjusted bool
	// Prepared says that this run has made the objects of the target.
	Prepared bool
	// Unproven says that they are to be tried on a candidate, and that this run has not done so.
	Unproven bool
	// Watched says that this run has seen an update to the target under way.
	Watched bool
	// WayBack says that the objects of the fallback are still what they were.
	WayBack bool
}

// Goal is what a run is for.
type Goal struct {
	Generation
	// Failed is set once the run has an error to report. It then only makes things safe.
	Failed bool
}

// Step is what to do next.
type Step string

// The steps. Each can be repeated.
const (
	Wait     Step = "wait"     // until the fleet is at rest
	Prepare  Step = "prepare"  // make the goal the target, and create its objects
	Prove    Step = "prove"    // the target, on a candidate
	Dismiss  Step = "dismiss"  // the candidate
	Create   Step = "create"   // the fleet, on the target
	Switch   Step = "switch"   // the fleet to the target
	Diagnose Step = "diagnose" // an update that has ended elsewhere
	Verify   Step = "verify"   // what serves
	Revert   Step = "revert"   // to the fallback
	Restore  Step = "restore"  // autoscaling, and the capacity of the fallback
	Adjust   Step = "adjust"   // counts and weights
	Sweep    Step = "sweep"    // what is no longer needed

	// These three end a run.
	Done    Step = "done"    // the goal serves, and is verified
	Stop    Step = "stop"    // the run has failed, and nothing more can be made safe
	Replace Step = "replace" // no step can bring this incarnation to the goal
)

// Decide picks the next step. Plan and apply both ask it, and a resumed rollout is no special case.
func Decide(r Record, seen Observation, goal Goal) Step {
	exists := seen.Status != Absent && seen.Status != Foreign && seen.Status != Dead
	switch {
	case r.Candidate: // it is billed
		return Dismiss
	case seen.Status == Busy:
		return Wait
	case goal.Failed && exists:
		return makeSafe(r, seen)
	case goal.Failed:
		return Stop
	case seen.Status == Absent && r.Created.IsZero():
		return approach(r, seen, goal, Create)
	case !exists:
		return Replace
	case seen.Status == Impaired || !r.Serving.Is(goal.Generation) || !seen.Fits:
		return approach(r, seen, goal, Switch)
	case !r.Serving.Verified:
		return Verify
	case r.owes():
		return Restore
	case !seen.Adjusted:
		return Adjust
	case r.Phase != Idle:
		return Sweep
	default:
		return Done
	}
}

// approach is for a fleet that does not serve the goal, and that start would bring there.
func approach(r Record, seen Observation, goal Goal, start Step) Step {
	aimed := r.Target.Is(goal.Generation)
	switch {
	case aimed && seen.Watched:
		return Diagnose
	case !aimed || !seen.Prepared || r.Phase != Preparing:
		return Prepare
	case start == Switch && seen.Unproven:
		return Prove
	default:
		return start
	}
}

// makeSafe is for a run that has failed. What it cannot finish stays in the record, so that the next plan is not empty.
func makeSafe(r Record, seen Observation) Step {
	switch {
	case seen.Status == Impaired:
		return Stop // AWS registers no autoscaling, and both generations are in use
	case r.Phase == Reverting && !r.Serving.Verified && seen.WayBack:
		return Revert
	case r.owes():
		return Restore
	case r.Phase != Idle && r.Serving.Verified:
		return Sweep
	default:
		return Stop
	}
}

// phases says which phase each step belongs to.
var phases = map[Step]Phase{
	Prepare: Preparing, Prove: Proving, Create: Switching, Switch: Switching, Verify: Verifying,
	Revert: Reverting, Restore: Restoring, Adjust: Restoring, Sweep: Sweeping,
}

// doings words each step for those who follow.
var doings = map[Step]string{
	Wait: "waiting for it to come to rest", Prepare: "preparing the rollout", Prove: "testing a candidate", Dismiss: "deleting the candidate",
	Create: "creating it", Switch: "moving the traffic to new instances", Diagnose: "finding out why the update has failed",
	Verify: "checking what serves", Revert: "going back", Restore: "restoring its scaling", Adjust: "setting counts and weights",
	Sweep: "cleaning up",
}
