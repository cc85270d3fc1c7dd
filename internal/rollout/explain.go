package rollout

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/apierr"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/catalog"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/fleet"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/notice"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/object"
)

// unsettled is an error after which SageMaker may still be changing the fleet.
type unsettled struct{ error }

func (u unsettled) Unwrap() error { return u.error }

// isSettled reports whether a step has failed in a way that leaves the last read true.
func isSettled(step Step, err error) bool {
	_, open := errors.AsType[unsettled](err)
	return !open && step != Wait && step != ""
}

func isWorded(err error) bool {
	_, worded := errors.AsType[*apierr.Problem](err)
	return worded
}

// title starts a headline.
func (m *Machine) title() string {
	return strings.ToUpper(string(m.subject.Kind[:1])) + string(m.subject.Kind[1:])
}

// named words what a generation is deployed from.
func (m *Machine) named(names string) string {
	return cmp.Or(catalog.List(m.subject.Objects(names)), "its specification")
}

func (m *Machine) unchanged() string {
	return fmt.Sprintf("%s is unchanged, and still serves %s.", m.subject.Ref, m.named(fleet.Names(m.Live.Deployed())))
}

// diagnose words a failure of the fleet's newest instances.
func (m *Machine) diagnose(ctx context.Context, reason string) string {
	return m.checker.Diagnose(ctx, m.Live, cmp.Or(m.Record.Started, m.Live.Created), reason)
}

func timeoutAdvice(err error, operation string) string {
	if !errors.Is(err, context.DeadlineExceeded) {
		return ""
	}
	return " If it only needs longer, raise timeouts." + operation + "."
}

func (m *Machine) explainUnfinished(err error) error {
	switch {
	case isWorded(err):
		return err
	case m.creating && m.Live == nil:
		return err
	case m.Record.Phase == Proving && m.Live != nil:
		return apierr.Problemf("Rollout did not start", "%s It was stopped while the new model was on its candidate: %w\n\n"+
			"Apply again to start over.%s", m.unchanged(), err, timeoutAdvice(err, "update"))
	case m.Record.Phase == Watching || (m.Record.Weights != nil && m.Live != nil && !m.Live.Busy()):
		return apierr.Problemf("Rollout is unfinished", "%w\n\nThe change is live on %s, and nothing watches its limits now. "+
			"Apply again to have it watched, or revert the edit.%s", err, m.subject.Ref, timeoutAdvice(err, "update"))
	case m.creating && m.Record.Fallback.Source == "":
		return apierr.Problemf(m.title()+" creation is unfinished", "%w\n\nSageMaker carries on, and it is in state as tainted. "+
			"The next apply replaces it; to keep it, run `terraform untaint` on it first.%s", err, timeoutAdvice(err, "create"))
	}
	return apierr.Problemf("Rollout is unfinished", "%w\n\nSageMaker carries on with any update that has started. "+
		"Apply again to pick it up: no second update is started. To stop it, revert the edit and apply, or invoke "+
		"sagemaker_abort.%s", err, timeoutAdvice(err, "update"))
}

func (m *Machine) explainFailure(step Step, err error) error {
	if !isWorded(err) && m.Record.Serving.Aborted {
		return apierr.Problemf("Going back has failed", "%s still serves the model that is not wanted: %w", m.subject.Ref, err)
	}
	early := []Step{Prepare, CreateAlarms, Prove, DeleteCandidate, MoveScaling, PlaceStandIn, Switch}
	if isWorded(err) || m.Live == nil || !slices.Contains(early, step) {
		return err
	}
	return apierr.Problemf("Rollout did not start", "%s\n\n%w", m.unchanged(), err)
}

// afterFailure words a run whose attempt to make things safe has failed too.
func (m *Machine) afterFailure(ctx context.Context, step Step, failure, err error) error {
	if m.fault != nil && step != DeleteAlarms && step != Keep && step != Sweep {
		return m.withFault(failure, err)
	}
	failure = m.withFault(failure, nil)
	if step == DeleteCandidate {
		return failure // the candidate has a last chance, and a warning of its own
	}
	notice.Warn(ctx, "Clean-up is unfinished", "The next apply finishes cleaning up after the failed rollout of %s: %s", m.subject.Ref,
		apierr.Explain(err))
	return failure
}

// explainEnd words a fleet that no step can bring to the goal.
func (m *Machine) explainEnd(ctx context.Context) error {
	switch status := m.status(); {
	case status == Absent:
		return apierr.Problemf(m.title()+" was deleted", "%s no longer exists. The next apply creates it again.", m.subject.Ref)
	case status == Foreign && m.creating:
		return &object.ExistsError{Subject: m.subject.Kind, Name: m.subject.Name}
	case status == Foreign, status == TakenOver:
		return apierr.Problemf(m.title()+" was replaced", "%s is not the one that Terraform created, so it was left alone.", m.subject.Ref)
	case m.misplaced:
		return apierr.Problemf(m.title()+" has lost its endpoint", "The endpoint that hosted %s is gone. The next apply replaces it.",
			m.subject.Ref)
	case m.creating:
		return apierr.Problemf(m.title()+" creation failed", "%s is %s.\n\n%s\n\nFix the cause and apply again: it is replaced.",
			m.subject.Ref, m.Live.Status, m.diagnose(ctx, m.Live.Reason))
	case m.seen.Underway:
		return m.explainUpdate(ctx)
	}
	return apierr.Problemf(m.title()+" has failed", "%s is %s, and SageMaker cannot update it. The next apply replaces it.\n\n%s",
		m.subject.Ref, m.Live.Status, m.diagnose(ctx, m.Live.Reason))
}

// explainUpdate words the end of an update that did not reach the target.
func (m *Machine) explainUpdate(ctx context.Context) error {
	r, serving := m.Record, m.named(fleet.Names(m.Live.Deployed()))
	summary, end := "Rollout was rolled back", fmt.Sprintf("SageMaker went back to %s, which is still serving.", serving)
	if serving == m.named(r.Target.Source) {
		end = "SageMaker went back to the content that it had before, which is still serving."
	}
	switch status := m.status(); {
	case status == Dead:
		summary, end = "Rollout failed", fmt.Sprintf("It is %s and serves nothing. The next apply replaces it.", m.Live.Status)
	case status == Impaired:
		summary, end = "Rollout failed", fmt.Sprintf("It is %s. The next apply rolls out again to repair it.", m.Live.Status)
	case m.overtaken && r.withdrawalOf(r.Target) != nil:
		return m.explainWithdrawal(r.withdrawalOf(r.Target), r.Serving)
	case m.overtaken:
		return apierr.Problemf("Someone else updated the "+string(m.subject.Kind), "%s was moved to %s by an update from outside this run, "+
			"and serves that now. This says nothing about %s. The next apply rolls it out again.", m.subject.Ref, serving, m.named(r.Target.Source))
	}
	trips := m.alarms.Trips(ctx, slices.Concat(r.Alarms, m.Guards.Alarms), r.Started) // the update may be an earlier run's
	reason := cmp.Or(trips, m.Live.Reason, "SageMaker gave no reason. Check the container's logs, and the alarms of deployment_config.")
	if trips == "" && (m.Live.Reason == "" || apierr.MentionsAlarms(m.Live.Reason)) {
		reason += "\n\n" + apierr.AlarmAdvice
	}
	return apierr.Problemf(summary, "%s did not move to %s. %s\n\n%s", m.subject.Ref, m.named(r.Target.Source), end, m.diagnose(ctx, reason))
}
