package rollout

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/sagemaker/types"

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

// named words what a generation is deployed from. An adapter, or a component with a container of its own, has no object to name.
func (m *Machine) named(names, otherwise string) string {
	return cmp.Or(catalog.List(m.subject.Objects(names)), otherwise)
}

// serving is named for what the last read shows.
func (m *Machine) serving(otherwise string) string {
	return m.named(fleet.Names(m.Live.Deployed()), otherwise)
}

const previousModel = "its previous model"

// condition words the status of a fleet that is not in service, and what that means for its traffic.
func (m *Machine) condition() string {
	switch {
	case m.Live.Status == string(types.EndpointStatusUpdateRollbackFailed):
		return m.Live.Status + ", and may serve a mix of the old model and the new"
	case m.status() == Impaired, m.status() == Dead:
		return m.Live.Status + ", and serves nothing"
	}
	return m.Live.Status
}

func (m *Machine) unchanged() string {
	if m.status() == Impaired {
		return fmt.Sprintf("%s is unchanged: it is still %s.", m.subject.Ref, m.condition())
	}
	return fmt.Sprintf("%s is unchanged, and still serves %s.", m.subject.Ref, m.serving("the same model as before"))
}

// isAction reports whether the run is an action's, which has no edit to revert and no timeouts block.
func (m *Machine) isAction() bool {
	return m.goal.ByAction || strings.HasPrefix(m.goal.Triggers, fleet.OnDemand)
}

// nextStep says what to do about a change that has failed, and is off the fleet again.
func (m *Machine) nextStep() string {
	if m.isAction() {
		return "Fix the cause, and invoke the action again."
	}
	return "Fix the cause and apply again, or revert the edit."
}

// diagnose words a failure of the fleet's newest instances.
func (m *Machine) diagnose(ctx context.Context, reason string) string {
	return m.checker.Diagnose(ctx, m.Live, cmp.Or(m.Record.Started, m.Live.Created), reason)
}

func (m *Machine) timeoutAdvice(err error, operation string) string {
	switch {
	case !errors.Is(err, context.DeadlineExceeded):
		return ""
	case m.isAction():
		return " If it only needs longer, raise the action's timeout."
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
		return apierr.Problemf("Rollout did not start", "%s The run ended while the new model was on its candidate: %w\n\n"+
			"Run the same command again to start over.%s", m.unchanged(), err, m.timeoutAdvice(err, "update"))
	case m.goal.ByAction:
		return apierr.Problemf("Rollout is unfinished", "%w\n\nSageMaker carries on with any update that has started, and the model that "+
			"is not wanted may still have traffic. Check what %s serves before you invoke the action again.%s", err, m.subject.Ref,
			m.timeoutAdvice(err, "update"))
	case m.Record.Phase == Watching || (m.Record.Weights != nil && m.Live != nil && !m.Live.Busy()):
		return apierr.Problemf("Rollout is unfinished", "%w\n\nThe change is live on %s, and nothing watches its limits now. "+
			"Apply again to have it watched, or revert the edit.%s", err, m.subject.Ref, m.timeoutAdvice(err, "update"))
	case m.creating && m.Record.Fallback.Source == "":
		return apierr.Problemf(m.title()+" creation is unfinished", "%w\n\nSageMaker carries on with %s, which is in state as tainted. "+
			"The next apply replaces it; to keep it, run `terraform untaint` on it first.%s", err, m.subject.Ref, m.timeoutAdvice(err, "create"))
	}
	return apierr.Problemf("Rollout is unfinished", "%w\n\nSageMaker carries on with any update that has started, so %s may be serving "+
		"the old model, the new one or both. Apply again to pick it up: no second update is started. To stop it, revert the edit and apply, "+
		"or invoke sagemaker_abort.%s", err, m.subject.Ref, m.timeoutAdvice(err, "update"))
}

func (m *Machine) explainFailure(step Step, err error) error {
	if !isWorded(err) && m.Record.Serving.Aborted {
		return apierr.Problemf("Going back has failed", "%s still serves the model that is not wanted. Fix the cause, and run the same "+
			"command again.\n\nReason: %w", m.subject.Ref, err)
	}
	early := []Step{Prepare, CreateAlarms, Prove, DeleteCandidate, MoveScaling, PlaceStandIn, Switch}
	if isWorded(err) || m.Live == nil || !slices.Contains(early, step) {
		return err
	}
	return apierr.Problemf("Rollout did not start", "%s\n\nReason: %w", m.unchanged(), err)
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
		return apierr.Problemf(m.title()+" was replaced", "%s is not the one that Terraform created, so it was left alone. "+
			"To manage it, import it.", m.subject.Ref)
	case m.misplaced:
		return apierr.Problemf(m.title()+" has lost its endpoint", "The endpoint that hosted %s is gone, so it serves nothing. "+
			"The next apply replaces it.", m.subject.Ref)
	case m.creating:
		return apierr.Problemf(m.title()+" creation failed", "%s is %s.\n\n%s\n\nFix the cause and apply again: it is replaced.",
			m.subject.Ref, m.Live.Status, m.diagnose(ctx, m.Live.Reason))
	case m.seen.Underway:
		return m.explainUpdate(ctx)
	}
	return apierr.Problemf(m.title()+" has failed", "%s is %s. SageMaker cannot update it, so the next apply replaces it.\n\n%s",
		m.subject.Ref, m.condition(), m.diagnose(ctx, m.Live.Reason))
}

// explainUpdate words the end of an update that did not reach the target.
func (m *Machine) explainUpdate(ctx context.Context) error {
	r := m.Record
	from, to := m.serving(previousModel), m.named(r.Target.Source, "the new model")
	start := fmt.Sprintf("%s did not move to %s.", m.subject.Ref, to)
	if from == to { // the names do not tell the old from the new
		start, from = fmt.Sprintf("The update of %s has failed.", m.subject.Ref), "what it ran before"
	}
	summary, end := "Rollout was rolled back", fmt.Sprintf("SageMaker went back to %s, which is still serving. %s", from, m.nextStep())
	switch status := m.status(); {
	case status == Dead:
		summary, end = "Rollout failed", fmt.Sprintf("It is %s and serves nothing. The next apply replaces it.", m.Live.Status)
	case status == Impaired:
		summary, end = "Rollout failed", fmt.Sprintf("It is %s. The next apply rolls out again to repair it.", m.condition())
	case m.overtaken && r.withdrawalOf(r.Target) != nil:
		return m.explainWithdrawal(r.withdrawalOf(r.Target), r.Serving)
	case m.overtaken:
		return apierr.Problemf("Someone else updated the "+string(m.subject.Kind), "%s was moved to %s by an update from outside this run, "+
			"and serves that now. That is no verdict on %s. Find out who made that update before you apply again, which undoes it.",
			m.subject.Ref, m.serving("another model or other settings"), to)
	}
	trips := m.alarms.Trips(ctx, slices.Concat(r.Alarms, m.Guards.Alarms), r.Started) // the update may be an earlier run's
	reason := cmp.Or(trips, m.Live.Reason, "SageMaker gave no reason. Check the container's logs, and the rollback alarms.")
	if trips == "" && (m.Live.Reason == "" || apierr.MentionsAlarms(m.Live.Reason)) {
		reason += "\n\n" + apierr.AlarmAdvice
	}
	return apierr.Problemf(summary, "%s %s\n\n%s", start, end, m.diagnose(ctx, reason))
}
