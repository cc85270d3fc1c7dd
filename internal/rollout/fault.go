package rollout

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/apierr"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/notice"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/proof"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/smoke"
)

// This file words a check that what served has failed. That is done at the end of the run, when it is known what serves.

// checkKind has the words for one kind of check.
type checkKind struct{ failed, notRun, did string }

var (
	smokeTest = checkKind{proof.Failed, proof.NotRun, "failed its smoke test"}
	replayed  = checkKind{proof.ReplayFailed, proof.ReplayNotRun, "failed its replay"}
	limits    = checkKind{"Rollout limit was broken", "Rollout limits could not be watched", "broke a limit of its rollout"}
)

// kindOf returns that of the check which an error comes from: usual, unless it is a replay.
func kindOf(err error, usual checkKind) checkKind {
	if proof.IsReplay(err) {
		return replayed
	}
	return usual
}

type fault struct {
	checkKind
	report string
	// ofWeights says that only the weights were new.
	ofWeights bool
	// ofWayBack says that what has failed is the model that was gone back to.
	ofWayBack bool
	// unreadable is why no way back was found, and wayBack why that has not passed its own smoke tests.
	unreadable, wayBack error
}

// noteUnchecked is for a check that could not be run, in a run that has failed already.
func (m *Machine) noteUnchecked(ctx context.Context, err error) {
	if m.fault != nil {
		m.fault.wayBack = err
		return
	}
	notice.Warn(ctx, "What serves is not verified", "%s", apierr.Explain(err))
}

// withFault returns the error of a run. unfinished, if set, is what has stopped it from making things safe.
func (m *Machine) withFault(failure, unfinished error) error {
	if m.fault == nil {
		return failure
	}
	text := fmt.Sprintf("%s %s, %s\n\n%s", m.subject.Ref, m.fault.did, m.outcome(unfinished), m.fault.report)
	if errors.Is(failure, errFault) {
		return apierr.Problemf(m.fault.failed, "%s", text)
	}
	summary := m.fault.failed
	if first, ok := errors.AsType[*apierr.Problem](failure); ok {
		summary = first.Summary
	}
	return apierr.Problemf(summary, "%w\n\nAn earlier apply had left the live model unchecked, so this one checked it: %s", failure, text)
}

// outcome ends the sentence that says which check has failed.
func (m *Machine) outcome(unfinished error) string {
	r, f := m.Record, m.fault
	rolledBack := "and was rolled back to " + m.fallback
	switch {
	case f.ofWeights && r.Weights == nil:
		return "and has its earlier weights again. " + m.nextStep()
	case f.ofWeights:
		return "and may still have the new weights, because going back did not finish: " + explain(unfinished) +
			"\n\nRevert the edit, and apply."
	case f.ofWayBack:
		return "and there is nothing left to go back to: it has gone back to " + m.named(r.Serving.Config, previousModel) + " already. " +
			"That is what failed, and it is serving. Its artifact may have been overwritten, or the check may be for the new model only. " +
			"Correct the check, or deploy a model that passes it."
	case f.unreadable != nil:
		return "and the new model is still serving, because what served before could not be read: " + explain(f.unreadable) +
			"\n\nThe next apply goes back."
	case m.fallback == "" && r.Fallback.Source == "" && m.creating:
		return "and is in service. It is new, so there is nothing to go back to. Fix the cause and apply again: it is replaced."
	case m.fallback == "":
		return "and there is nothing left to go back to: the previous model, if there was one, is gone or cannot be put back. " +
			"The model that failed is serving. Deploy one that passes or, if the check is wrong, correct it."
	case r.Serving.Verified && unfinished != nil:
		return rolledBack + ", which is serving again. The next apply finishes what is left: " + explain(unfinished)
	case r.Serving.Verified:
		return rolledBack + ", which is serving again. " + m.nextStep()
	case !r.WentBack:
		return "and going back to " + m.fallback + " did not finish, so the new model may still be serving: " + explain(unfinished) +
			"\n\nRevert the edit, and apply."
	case smoke.IsFailure(f.wayBack):
		return rolledBack + ", which is serving, but that fails its smoke test too. Its artifact may have been overwritten, or the test " +
			"may be for the new model only.\n\n" + explain(f.wayBack) + "\n\nThe first failure:"
	}
	return rolledBack + ", which could not be tested. The next apply tests it: " + explain(cmp.Or(f.wayBack, unfinished))
}

func explain(err error) string {
	if err == nil {
		return "it is not in service."
	}
	return apierr.Explain(err)
}
