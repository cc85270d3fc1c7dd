package rollout

import (
	"slices"
	"testing"
	"time"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/scaling"
)

var (
	wanted = Generation{Source: "wanted"}
	other  = Generation{Source: "other"}
)

// situation is all that Decide is given.
type situation struct {
	Record
	Observation
	Goal Goal
}

func (s situation) step() Step { return Decide(s.Record, s.Observation, s.Goal) }

func everySituation(visit func(situation)) {
	generations := []Generation{{}, wanted, other}
	for _, phase := range []Phase{Idle, Preparing, Proving, Switching, Verifying, Reverting, Restoring, Sweeping} {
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

func everySwitch(s situation, visit func(situation)) {
	var created, aside bool
	switches := []*bool{
		&s.Fits, &s.Adjusted, &s.Prepared, &s.Watched, &s.WayBack, &s.Goal.Failed, &s.Serving.Verified, &s.Retreating, &created, &aside,
		&s.Unproven, &s.Candidate,
	}
	for bits := range 1 << len(switches) {
		for i, on := range switches {
			*on = bits>>i&1 == 1
		}
		s.Created, s.Scaling = time.Time{}, nil
		if created {
			s.Created = time.Unix(1, 0)
		}
		if aside {
			s.Scaling = []scaling.Saved{{}}
		}
		visit(s)
	}
}

// promises hold for every situation and the step that Decide picks for it.
var promises = map[string]func(s situation, step Step) bool{
	"it is done exactly if the goal serves, has passed its checks, and nothing is left to do": func(s situation, step Step) bool {
		live := s.Status == InService && s.Serving.Is(wanted) && s.Fits && s.Serving.Verified
		return (step == Done) == (live && s.Adjusted && len(s.Scaling) == 0 && !s.Retreating && s.Phase == Idle && !s.Goal.Failed && !s.Candidate)
	},
	"nothing is done to a fleet that is someone else's, or dead": func(s situation, step Step) bool {
		return (s.Status != Foreign && s.Status != Dead) || step == Replace || step == Stop || step == Dismiss
	},
	"a busy fleet is waited for, and no other": func(s situation, step Step) bool {
		return (s.Status == Busy && !s.Candidate) == (step == Wait)
	},
	"a candidate goes before anything else happens": func(s situation, step Step) bool { return s.Candidate == (step == Dismiss) },
	"no update starts for what is yet to be proven": func(s situation, step Step) bool { return step != Switch || !s.Unproven },
	"a candidate runs only the goal, and never for a create": func(s situation, step Step) bool {
		return step != Prove || (s.Target.Is(wanted) && s.Prepared && s.Unproven && s.Status != Absent)
	},
	"only a fleet that never existed is created": func(s situation, step Step) bool {
		return step != Create || (s.Status == Absent && s.Created.IsZero())
	},
	"instances start only on the goal, once its objects are made": func(s situation, step Step) bool {
		return (step != Create && step != Switch) || (s.Target.Is(wanted) && s.Prepared)
	},
	"no instances start for what already serves": func(s situation, step Step) bool {
		serves := s.Status == InService && s.Serving.Is(wanted) && s.Fits
		return !serves || (step != Prepare && step != Prove && step != Switch)
	},
	"an update that was seen to end elsewhere is not repeated": func(s situation, step Step) bool {
		return !s.Watched || !s.Target.Is(wanted) || (step != Prepare && step != Prove && step != Switch)
	},
	"a run that has failed only makes things safe": func(s situation, step Step) bool {
		return !s.Goal.Failed || slices.Contains([]Step{Dismiss, Wait, Revert, Restore, Sweep, Stop}, step)
	},
	"only a run that has failed stops": func(s situation, step Step) bool { return step != Stop || s.Goal.Failed },
	"a model that has failed its check is taken out if it can be, and no other": func(s situation, step Step) bool {
		bad := s.Goal.Failed && s.Status == InService && s.Phase == Reverting && !s.Serving.Verified
		return (step == Revert) == (bad && s.WayBack && !s.Candidate)
	},
	"autoscaling and the old capacity are put back if AWS would take them": func(s situation, step Step) bool {
		return s.Status != InService || (len(s.Scaling) == 0 && !s.Retreating) || (step != Stop && step != Sweep)
	},
	"nothing is swept, and no weight moves, before what serves is verified": func(s situation, step Step) bool {
		return (step != Sweep && step != Adjust) || (s.Status == InService && s.Serving.Verified)
	},
}

func TestDecideKeepsThePromiseInEverySituation(t *testing.T) {
	picked := map[Step]bool{}
	everySituation(func(s situation) {
		step := s.step()
		picked[step] = true
		for promise, holds := range promises {
			if !holds(s, step) {
				t.Fatalf("broken by %q: %s\n%+v", step, promise, s)
			}
		}
	})
	if len(picked) != 15 {
		t.Errorf("the steps that are ever picked: %v", picked)
	}
}

// succeed changes a situation as a step does when nothing goes wrong.
func (s *situation) succeed(step Step) {
	if phase, ok := phases[step]; ok {
		s.Phase = phase
	}
	switch step {
	case Wait:
		s.Status = InService
	case Prepare:
		s.Target, s.Prepared, s.Watched = wanted, true, false
	case Prove:
		s.Candidate, s.Unproven = true, false
	case Dismiss:
		s.Candidate = false
	case Create, Switch:
		s.Status, s.Serving, s.Fits, s.Watched = InService, s.Target, true, true
	case Diagnose:
		s.Goal.Failed = true
	case Verify:
		s.Serving.Verified = true
	case Revert:
		s.Serving, s.WayBack, s.Retreating = other, false, true
	case Restore:
		s.Scaling, s.Retreating = nil, false
	case Adjust:
		s.Adjusted = true
	case Sweep:
		s.Phase = Idle
	}
}

// run returns the step that ends a run, or "" if none does.
func (s *situation) run() Step {
	const mostSteps = 12
	for range mostSteps {
		step := s.step()
		if step == Done || step == Stop || step == Replace {
			return step
		}
		s.succeed(step)
	}
	return ""
}

func TestEveryRunEndsAndTheNextConverges(t *testing.T) {
	everySituation(func(first situation) {
		s := first
		if s.run() == "" {
			t.Fatalf("no end from %+v", first)
		}
		s.Prepared, s.Watched, s.WayBack, s.Adjusted, s.Goal.Failed = false, false, false, false, false
		want := Done
		if s.Status == Foreign || s.Status == Dead || (s.Status == Absent && !s.Created.IsZero()) {
			want = Replace
		}
		if got := s.run(); got != want {
			t.Fatalf("the next run ends with %q, want %q, from %+v", got, want, first)
		}
	})
}
