package rollout

import (
	"slices"
	"testing"
	"time"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/fleet"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/scaling"
)

var (
	wanted = fleet.Generation{Source: "wanted"}
	other  = fleet.Generation{Source: "other"}
)

// situation is all that Decide is given.
type situation struct {
	Record
	Observation
	Goal Goal
}

func (s *situation) step() Step { return Decide(s.Record, s.Observation, s.Goal) }

func (s *situation) isApplying() bool { return s.Goal.Operation == Applying }

// hasCandidate reports whether there may be one that this run can delete.
func (s *situation) hasCandidate() bool {
	return s.Candidate && !s.CandidateHidden && s.Status != TakenOver
}

// isRefused reports whether an operator has stopped the goal.
func (s *situation) isRefused() bool { return s.Stopped || len(s.Withdrawn) > 0 }

// everySituation visits every phase, status and pair of generations.
func everySituation(visit func(*situation)) {
	generations := []fleet.Generation{{}, wanted, other}
	for _, phase := range []Phase{Idle, Preparing, Proving, Switching, Verifying, Watching, Reverting, Restoring, Sweeping} {
		for status := Absent; status <= Dead; status++ {
			for pair := range len(generations) * len(generations) {
				s := situation{Goal: Goal{Generation: wanted}}
				s.Phase, s.Status = phase, status
				s.Serving, s.Target = generations[pair/len(generations)], generations[pair%len(generations)]
				everySwitch(s, visit)
			}
		}
	}
}

// everySwitch takes the switches that meet in a decision through all their values, in groups. The others stay on,
// unless they are rare, and then off.
func everySwitch(s situation, visit func(*situation)) {
	var created, aside, alarms, fallback, destroying, handingOver, abortable, withdrawn, keeps bool
	groups := [][]*bool{
		{&s.Fits, &s.Adjusted, &s.Goal.Failed, &s.Serving.Verified, &s.Retreating, &aside, &alarms, &s.Untidy, &keeps, &s.Inherited},
		{&s.Unclaimed, &s.Inherited, &s.Untidy, &s.Goal.Failed, &alarms, &aside, &s.Retreating},
		{&s.Unabortable, &s.Underway, &s.Unguarded, &s.Unproven, &s.Fits},
		{&s.Fits, &s.Prepared, &s.Underway, &s.Unguarded, &s.Unproven, &s.ScalingInTheWay, &s.ConfigMissing, &created, &s.Goal.Failed},
		{&s.Goal.Failed, &s.Serving.Verified, &fallback, &s.WayBack, &s.NeedsCopies, &s.ScalingInTheWay, &s.ConfigMissing, &aside, &alarms},
		{&s.Goal.Failed, &s.Serving.Verified, &s.Serving.OnTrial, &s.WentBack, &s.Checked, &s.Tested, &s.Retreating, &s.Serving.ByHand},
		{&destroying, &handingOver, &s.Candidate, &s.CandidateHidden, &alarms, &created, &s.Inherited, &s.Goal.Failed},
		{&abortable, &s.Observation.Moving, &s.AbortSent, &s.Target.Aborted, &withdrawn, &s.Stopped},
		{&s.Serving.Aborted, &s.TurnedBack, &s.WayBack, &s.NeedsCopies, &s.Goal.Failed, &s.Goal.ByAction, &s.RollingBack, &withdrawn},
	}
	rare := []*bool{
		&s.Goal.Failed, &s.Inherited, &s.Serving.ByHand, &destroying, &handingOver, &s.Candidate, &s.CandidateHidden, &abortable,
		&s.Observation.Moving, &s.AbortSent, &s.Target.Aborted, &s.Unabortable, &withdrawn, &s.Stopped, &keeps, &s.Serving.Aborted,
		&s.TurnedBack, &s.Goal.ByAction, &s.RollingBack,
	}
	all := slices.Concat(groups...)
	for _, group := range groups {
		for bits := range 2 << len(group) {
			for _, on := range all {
				*on = bits>>len(group) == 1
			}
			for _, on := range rare {
				*on = false
			}
			for i, on := range group {
				*on = bits>>i&1 == 1
			}
			next := s
			next.Goal.Operation = map[[2]bool]Operation{{true, false}: Destroying, {true, true}: HandingOver}[[2]bool{destroying, handingOver}]
			next.Goal.Failed, next.WayBack = s.Goal.Failed && !destroying, s.WayBack && fallback
			if created || (s.Status != Absent && s.Status != Foreign) {
				next.Created = time.Unix(1, 0)
			}
			next.Goal.Failed = next.Goal.Failed || next.Goal.ByAction
			next.Serving.Verified = next.Serving.Verified && !next.Serving.Aborted
			if abortable {
				next.Target.Attempt, next.Abort.For = time.Unix(2, 0), time.Unix(2, 0)
			}
			if withdrawn {
				next.withdraw(wanted, time.Unix(3, 0))
			}
			if keeps {
				next.Goal.Keep, next.Previous = 1, Releases{{Generation: fleet.Generation{Source: "older", Essence: "older"}}}
			}
			if aside {
				next.Scaling = []scaling.Saved{{}}
			}
			if alarms {
				next.Alarms = []string{"errors"}
			}
			if fallback {
				next.Fallback = fleet.Generation{Source: "fallback", Verified: true}
			}
			visit(&next)
		}
	}
}

func isAmong(step Step, steps ...Step) bool { return slices.Contains(steps, step) }

// promises hold for every situation and the step that Decide picks for it.
var promises = map[string]func(s *situation, step Step) bool{
	"an apply is done exactly if the goal serves, has passed its checks, and nothing is left to do": func(s *situation, step Step) bool {
		live := s.Status == InService && s.Serving.Is(wanted) && s.Fits && s.Serving.Verified && s.Adjusted && !s.owes()
		isOurs := !s.Inherited && !s.Unclaimed && !s.isRefused()
		return !s.isApplying() || (step == Done) == (live && isOurs && (s.Phase == Idle || s.Untidy) && !s.Goal.Failed && !s.hasCandidate())
	},
	"a destroy is done only once the instance has no fleet": func(s *situation, step Step) bool {
		return s.isApplying() || step != Done || s.Status == TakenOver || (s.Status < Busy && s.Phase == Idle && !s.hasCandidate())
	},
	"nothing at all is done for an instance whose fleet another has taken over": func(s *situation, step Step) bool {
		return s.Status != TakenOver || isAmong(step, Done, Replace)
	},
	"nothing is done to a fleet that is someone else's": func(s *situation, step Step) bool {
		return s.Status != Foreign || isAmong(step, Replace, Stop, Done, DeleteCandidate, DeleteAlarms, Sweep)
	},
	"only a destroy deletes a fleet that can serve, and not if its name is wanted": func(s *situation, step Step) bool {
		return step != Delete || s.Goal.Operation == Destroying || (s.Status == Dead && (s.Inherited || !s.isApplying()))
	},
	"an apply waits for a busy fleet, and for no other": func(s *situation, step Step) bool {
		return (s.Status == Busy && s.isApplying() && !s.hasCandidate()) == isAmong(step, Wait, Abort)
	},
	"an update is aborted exactly if it can be, and the goal is another or it was being aborted already": func(s *situation, step Step) bool {
		canBe := s.Status == Busy && s.Observation.Moving && s.Phase == Switching && s.isAbortable() && !s.AbortSent && !s.Goal.Failed
		return (step == Abort) == (canBe && (!s.Target.Is(wanted) || s.Target.Aborted))
	},
	"nothing is started, checked or swept for a goal that an operator has stopped": func(s *situation, step Step) bool {
		return !s.isRefused() || s.Goal.Failed || s.Status < Busy || !isAmong(step, Prepare, Prove, Create, Switch, Verify, Adjust, Sweep)
	},
	"an aborted model that has the traffic is left before anything else happens": func(s *situation, step Step) bool {
		canLeave := s.Status == InService && s.Serving.Aborted && (!s.TurnedBack || s.WayBack)
		return !canLeave || isAmong(step, TurnBack, Reassemble, MoveScaling, PlaceStandIn, Revert)
	},
	"an action leaves a resource's rollout in the tags, with its alarms": func(s *situation, step Step) bool {
		return !s.Goal.ByAction || s.RollingBack || !isAmong(step, DeleteAlarms, Keep, Sweep)
	},
	"nothing is swept before it is kept": func(s *situation, step Step) bool {
		return step != Sweep || s.toKeep(s.Goal.Keep) == nil
	},
	"a candidate goes before anything else happens": func(s *situation, step Step) bool {
		return s.hasCandidate() == (step == DeleteCandidate)
	},
	"no update starts for what is yet to be proven, or without its alarms": func(s *situation, step Step) bool {
		return step != Switch || (!s.Unproven && !s.Unguarded && !s.Unabortable)
	},
	"autoscaling is moved aside only when nothing but the update is left to do": func(s *situation, step Step) bool {
		return step != MoveScaling || ((s.Goal.Failed || s.Serving.Aborted) && s.WayBack) || (s.Prepared && !s.Unproven && !s.Unguarded)
	},
	"a candidate runs only the goal, and never for a create": func(s *situation, step Step) bool {
		return step != Prove || (s.Target.Is(wanted) && s.Prepared && s.Unproven && s.Status != Absent)
	},
	"only a fleet that never existed is created": func(s *situation, step Step) bool {
		return step != Create || (s.Status == Absent && s.Created.IsZero())
	},
	"instances start only on the goal, once its objects are made": func(s *situation, step Step) bool {
		return !isAmong(step, Create, Switch) || (s.Target.Is(wanted) && s.Prepared && s.isApplying())
	},
	"no instances start for what already serves": func(s *situation, step Step) bool {
		return s.Status != InService || !s.Serving.Is(wanted) || !s.Fits || !isAmong(step, Prepare, Prove, Switch)
	},
	"an update that was seen to end elsewhere is not repeated": func(s *situation, step Step) bool {
		return !s.Underway || !s.Target.Is(wanted) || s.Target.Aborted || !isAmong(step, Prepare, Prove, Switch)
	},
	"a run that has failed only makes things safe": func(s *situation, step Step) bool {
		return !s.Goal.Failed || !isAmong(step, TakeOver, Prepare, CreateAlarms, Prove, Create, Switch, Adjust, Claim, Delete, Done)
	},
	"a run that has failed checks only what a rollout has left unverified, and does not stop before it has": func(s *situation,
		step Step) bool {
		isOwn := s.Status == InService && !s.Serving.Verified && (s.Serving.OnTrial || s.WentBack) && !s.Serving.Aborted
		return !s.Goal.Failed || ((isOwn || !isAmong(step, Verify, Watch)) && (!isOwn || s.Checked || step != Stop))
	},
	"the limits are watched only after the smoke tests": func(s *situation, step Step) bool {
		return step != Watch || (s.Tested && !s.Serving.Verified)
	},
	"only a run that has failed stops, and it leaves no alarm": func(s *situation, step Step) bool {
		return step != Stop || (s.Goal.Failed && (len(s.Alarms) == 0 || s.Goal.ByAction || s.Untidy))
	},
	"cleaning up that has failed is left to the next run": func(s *situation, step Step) bool {
		return !s.isApplying() || !s.Untidy || !isAmong(step, DeleteAlarms, Keep, Sweep)
	},
	"a model that has failed its check is taken out if it can be, and no other": func(s *situation, step Step) bool {
		bad := s.Goal.Failed && s.Status == InService && s.Phase == Reverting && !s.Serving.Verified && s.WayBack && !s.hasCandidate()
		return s.Serving.Aborted || (!s.Goal.Failed && step != Revert) || bad == isAmong(step, Reassemble, MoveScaling, PlaceStandIn, Revert)
	},
	"it never goes back to a name whose content is only in a backup": func(s *situation, step Step) bool {
		return step != Revert || !s.NeedsCopies
	},
	"autoscaling and the old capacity are put back if AWS would take them": func(s *situation, step Step) bool {
		return s.Status != InService || !s.owes() || !isAmong(step, Stop, Sweep)
	},
	"nothing is swept, and no weight moves, while what serves is unverified": func(s *situation, step Step) bool {
		return !isAmong(step, Sweep, Adjust, Claim) || (s.Status == InService && s.Serving.Verified) || (!s.isApplying() && s.Status < Busy)
	},
	"a verified fallback is given up only for what has been verified since, or chosen by hand": func(s *situation, _ Step) bool {
		return keepsFallback(s.Record, s.Observation) == (s.Fallback.Verified && s.WayBack && !s.Serving.Verified && !s.Serving.ByHand)
	},
}

func TestDecideKeepsThePromiseInEverySituation(t *testing.T) {
	picked := map[Step]bool{}
	everySituation(func(s *situation) {
		step := s.step()
		picked[step] = true
		for promise, holds := range promises {
			if !holds(s, step) {
				t.Fatalf("broken by %q: %s\n%+v", step, promise, s)
			}
		}
	})
	for step := range new(Machine).steppers() {
		if !picked[step] {
			t.Errorf("%q is never picked", step)
		}
	}
}

// succeed changes a situation as a step does when nothing goes wrong.
func (s *situation) succeed(step Step) {
	switch step {
	case Wait:
		s.Status = InService
	case TakeOver:
		s.Inherited = false
	case Prepare:
		if !keepsFallback(s.Record, s.Observation) {
			s.Fallback, s.WayBack = s.Serving, s.Serving.Source != ""
		}
		s.Target, s.Prepared, s.Underway = wanted, true, false
	case CreateAlarms:
		s.Alarms, s.Unguarded = []string{"errors"}, false
	case CreateAbortAlarm:
		s.Unabortable = false
	case Abort:
		s.AbortSent, s.Target.Aborted = true, true
	case TurnBack:
		s.TurnedBack, s.WayBack = true, s.Fallback.Source != ""
	case Keep:
		s.Previous = Releases{s.toKeep(s.Goal.Keep).withoutObjects()}
	case Prove:
		s.Candidate, s.Unproven = true, false
	case DeleteCandidate:
		s.Candidate = false
	case MoveScaling:
		s.Scaling, s.ScalingInTheWay = []scaling.Saved{{}}, false
	case PlaceStandIn:
		s.ConfigMissing = false
	case Create, Switch:
		s.serve(s.Target)
		s.Status, s.Created, s.Fits, s.Underway, s.Inherited = InService, time.Unix(1, 0), true, true, false
	case Diagnose, Refuse:
		s.Goal.Failed = true
	case Verify:
		s.Checked, s.Tested, s.Serving.Verified = true, s.Serving.OnTrial, !s.Serving.OnTrial
	case Watch:
		s.Tested, s.Serving.Verified, s.Serving.Aborted = false, true, false
	case Reassemble:
		s.NeedsCopies = false
	case Revert:
		s.serve(s.Fallback)
		s.WayBack, s.Retreating, s.WentBack, s.Serving.Verified, s.Checked, s.Tested = false, true, true, false, false, false
	case Restore:
		s.Scaling, s.Retreating = nil, false
	case Adjust:
		s.Adjusted = true
	case DeleteAlarms:
		s.Alarms = nil
	case Sweep:
		s.rest(s.Goal.Keep, nil)
	case Claim:
		s.Unclaimed = false
	case HandOver:
		s.Status = TakenOver
	case Delete:
		s.Status, s.Inherited = Absent, false
		if s.isApplying() {
			s.Record = Record{Phase: Idle}
		}
	}
}

// run returns the step that ends a run, or "" if none does. The step with the number failAt fails, and ends as the loop has it end.
func (s *situation) run(failAt int) (_ Step, hasFailed bool) {
	const mostSteps = 20
	for n := range mostSteps {
		step := s.step()
		if isAmong(step, Done, Stop, Replace) {
			return step, hasFailed
		}
		if phase, ok := phases[step]; ok {
			s.Phase = phase
		}
		if n != failAt {
			s.succeed(step)
			continue
		}
		switch hasFailed = true; {
		case s.Goal.Failed || !s.isApplying() || step == Delete || step == Wait:
			return Stop, true
		case isAmong(step, Sweep, Keep, DeleteAlarms):
			s.Untidy = true
		case step == Verify || step == Watch:
			s.Phase, s.Goal.Failed, s.Checked, s.Tested = Reverting, true, true, false
		default:
			s.Goal.Failed = true
		}
	}
	return "", hasFailed
}

func TestEveryRunEndsWhicheverStepFailsAndTheNextConverges(t *testing.T) {
	const every = 7 // shares no factor with the number of a group's values, so that each switch meets each other
	visited := 0
	everySituation(func(first *situation) {
		if first.Prepared || first.Underway || first.Adjusted || first.Untidy || first.Checked || first.Tested || first.Goal.Failed ||
			first.Stopped || first.TurnedBack || first.AbortSent {
			return // no apply begins like this
		}
		if visited++; visited%every != 0 {
			return
		}
		for failAt, hasFailed := 0, true; hasFailed; failAt++ {
			s := *first
			var end Step
			if end, hasFailed = s.run(failAt); end == "" {
				t.Fatalf("no end if step %d fails, from %+v", failAt, first)
			}
			if s.Goal.Failed && s.WayBack && !first.Serving.Aborted && !first.Goal.Failed && s.Phase == Reverting && !s.Serving.Verified &&
				first.Phase != Reverting {
				t.Fatalf("a bad model stays live if step %d fails, from %+v", failAt, first)
			}
			s.Observation, s.Goal.Failed = Observation{Status: s.Status, Fits: s.Fits, Inherited: s.Inherited, Unclaimed: s.Unclaimed}, false
			want := Done
			isGone := (s.Status == Dead && !s.Inherited) || (s.Status == Absent && !s.Created.IsZero())
			if s.isApplying() && (isGone || s.Status == Foreign || s.Status == TakenOver) {
				want = Replace
			}
			if s.isRefused() && want == Done {
				want = Stop
			}
			if got, _ := s.run(-1); got != want {
				t.Fatalf("the next run ends with %q, want %q, if step %d fails, from %+v", got, want, failAt, first)
			}
		}
	})
}
