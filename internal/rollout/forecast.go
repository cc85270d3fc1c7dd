package rollout

import (
	"context"
	"slices"
	"time"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/catalog"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/fleet"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/notice"
)

// Edit is what a plan knows beside the goal.
type Edit struct {
	// Status is the fleet's at the last refresh.
	Status string
	// Unknown says that the goal is not known yet.
	Unknown bool
	// Checks says that the goal has checks to pass.
	Checks bool
	// Replaces and Adjusts say that, even for the same generation, it needs new instances or a change in place.
	Replaces, Adjusts bool
	// BaseMoves says that this run may roll an adapter's base out.
	BaseMoves bool
	// MayDestroy says that the plan must not fail for a withdrawn release. An apply still refuses that.
	MayDestroy bool
}

// Forecast is what Decide says of an apply before it begins.
type Forecast struct {
	// First is the step that it begins with, and Next the one that it takes once the fleet is at rest and has no candidate.
	First, Next Step
	// Resumes says that an unfinished rollout is for the same goal, or has only to be cleared away.
	Resumes bool
	// Aborts says that an update under way is stopped first. Overruns says that one which is not wanted cannot be.
	Aborts, Overruns bool
	// TurnsBack says that an aborted model has all the traffic, and is left first.
	TurnsBack bool
	// HasPrevious says that there is a release for a fast revert, and WayBack that the goal asks for it.
	// Fetches says that only the apply can tell whether that would get the same bytes.
	HasPrevious, WayBack, Fetches bool
	// Open says that objects which this run makes under their old names decide, and that it cannot be told how.
	Open bool
}

// Plan says what an apply would do, and writes nothing.
func (m *Machine) Plan(ctx context.Context, e Edit) (f Forecast, err error) {
	r := m.Record
	seen := Observation{Status: StatusOf(e.Status), Fits: !e.Replaces, Adjusted: !e.Adjusts, Moving: r.Moving}
	if r.Phase == Idle && seen.Status == Busy && !r.Moving { // scaling and maintenance are not this plan's business
		seen.Status = InService
	}
	assumed := *r
	unseen := r.Serving.Revision == "" && e.Status != catalog.Creating // by any refresh
	if unseen || (r.Phase == Idle && !e.Checks) {
		assumed.Serving.Verified = true
	}
	if e.BaseMoves && e.Checks {
		assumed.Serving.Verified = false
	}
	goal := Goal{Keep: m.KeepReleases}
	var content catalog.Content
	if !e.Unknown {
		goal.Generation, content, err = m.fleet.Goal(ctx, m.state(), true)
		goal.Essence, m.blind = m.fleet.Essence(goal.Generation, content), content.Denied
	}
	if r.Candidate && r.Phase == Idle { // an apply has not been allowed to look for it
		_, lookErr := m.region.Find(ctx, m.candidateRef(), time.Time{})
		seen.CandidateHidden = lookErr != nil
	}
	if err != nil {
		return f, err
	}
	f = foresee(assumed, seen, goal)
	f.Resumes = r.Phase != Idle && (f.Next != Prepare || (r.Target.IsRelease(goal.Generation) && !r.Target.Aborted))
	if err := m.checkWithdrawn(f, goal); err != nil && !e.MayDestroy {
		return f, err
	}
	tests := m.checker.Fingerprints()
	f.HasPrevious, f.WayBack = r.mayFastRevert(tests), r.isFastRevert(goal.Generation, tests)
	f.Fetches = f.WayBack && (content.HasSecrets() || !r.earlier(goal.Generation).Knows(content, nil))
	if goal.Asked == fleet.NotMadeYet {
		f.Open = r.Phase != Idle || (goal.Source == r.Serving.Source && goal.Triggers == r.Serving.Triggers && !m.isSureToChange(ctx))
	}
	if f.Next == Prepare && goal.Asked != fleet.NotMadeYet && !m.region.AWS.Offline {
		err = m.region.RequireApproved(ctx, content.Models...)
	}
	if f.Next != Prepare {
		m.warnOfRejection(ctx, content)
	}
	if f.First == Done && r.Serving.Config != "" {
		m.warnOfOldSecrets(ctx, content)
		err = m.warnOfMissing(ctx)
	}
	return f, err
}

// foresee asks Decide twice: as things stand, and as they will once the fleet is at rest and on a model that is not aborted.
func foresee(r Record, seen Observation, goal Goal) (f Forecast) {
	f.First = Decide(r, seen, goal)
	isUnwanted := seen.Status == Busy && isUnwanted(r, seen, goal)
	f.Aborts, f.TurnsBack = isUnwanted && r.isAbortable() && r.Abort.Staged, r.Serving.Aborted
	switch f.Overruns = isUnwanted && !f.Aborts; {
	case f.TurnsBack:
		r.serve(r.Fallback)
		r.Serving.Verified = false
	case f.Overruns && !r.isAbortable():
		r.serve(r.Target)
	}
	if f.First == Abort || f.First == TurnBack { // either may leave anything changed
		f.First = Wait
	}
	if r.Candidate = false; seen.Status == Busy {
		seen.Status = InService
	}
	f.Next = Decide(r, seen, goal)
	return f
}

// checkWithdrawn fails a plan whose goal an operator has left, or is leaving just now.
func (m *Machine) checkWithdrawn(f Forecast, goal Goal) error {
	r := *m.Record
	if f.Next == Refuse {
		return m.explainWithdrawal(r.withdrawalOf(goal.Generation), r.Serving)
	}
	live, isRead := m.region.LastSeen(m.subject.Ref)
	if !isRead || r.Previous.keptAs(live.Pending) == nil {
		return nil
	}
	r.goBackByHand(*r.Previous.keptAs(live.Pending), live.Modified)
	if w := r.withdrawalOf(goal.Generation); w != nil {
		r.Serving.Revision += " once its update is over"
		return m.explainWithdrawal(w, r.Serving)
	}
	return nil
}

func (m *Machine) warnOfRejection(ctx context.Context, serving catalog.Content) {
	name, status, _ := m.region.Unapproved(ctx, serving.Models...) // if it cannot be read, nothing can be said
	if name != "" {
		notice.Warn(ctx, "The model package that serves is "+string(status), "%s serves %s, which is no longer Approved. It goes on "+
			"serving, but the provider refuses any rollout that would deploy it again. Approve it, or deploy another version.", m.subject.Ref, name)
	}
}

// isSureToChange reports whether the objects that were asked for are as they were deployed, and are going to be otherwise.
func (m *Machine) isSureToChange(ctx context.Context) bool {
	serving := m.Record.Serving
	now, err := m.contentOf(ctx, serving.Source, catalog.ThisRun)
	return err == nil && serving.Asked.Is(now.Edition()) && slices.ContainsFunc(now.Specs(), func(spec *catalog.Spec) bool {
		next := m.region.Planned(spec.Ref()).Spec
		return m.region.SuccessorOf(spec.Ref()).Unnamed || (next != nil && spec.SurelyDiffers(next))
	})
}

// warnOfOldSecrets is for a model that has been made anew with other secrets under the same version, which starts no rollout.
func (m *Machine) warnOfOldSecrets(ctx context.Context, goal catalog.Content) {
	m.Live, _ = m.region.LastSeen(m.subject.Ref)
	if goal.Inline = (catalog.ComponentSpecs{}); m.Live == nil || goal.Secrets() == "" || goal.IsOlder(m.started()) {
		return
	}
	served, _ := m.served(ctx) // if it cannot be read, nothing can be said
	if served.Inline = goal.Inline; len(served.Models) > 0 && served.Secrets() != goal.Secrets() {
		notice.Warn(ctx, "A secret differs from the live one", "%s was started with other secrets than its model holds now, under the same "+
			"version. Raise secret_environment_wo_version to roll out the new ones.", m.subject.Ref)
	}
}

func (m *Machine) warnOfMissing(ctx context.Context) error {
	deployed, err := m.contentOf(ctx, m.Record.Serving.Config, catalog.ThisRun)
	for _, missing := range deployed.Missing {
		if !m.blind {
			notice.Warn(ctx, m.title()+"'s "+string(missing.Kind)+" is missing", "%s runs on %s, which has been deleted. It goes on serving, "+
				"but SageMaker cannot patch it and may be unable to scale it. Create that object again, or roll out another.", m.subject.Ref, missing)
		}
	}
	return err
}
