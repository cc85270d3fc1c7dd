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
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/notice"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/smoke"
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
	return strings.ToUpper(string(m.ref.Kind[:1])) + string(m.ref.Kind[1:])
}

// named words what a generation is deployed from.
func (m *Machine) named(names string) string {
	return cmp.Or(catalog.List(m.fleet.objects(names)), "its specification")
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
	case m.launching && m.Live == nil:
		return err
	case m.Record.Phase == Proving && m.Live != nil:
		return apierr.Problemf("Rollout did not start", "%s It was stopped while the new model was on its candidate: %w\n\n"+
			"Apply again to start over.%s", m.unchanged(), err, timeoutAdvice(err, "update"))
	case m.launching && m.Record.Fallback.Source == "":
		return apierr.Problemf(m.title()+" creation is unfinished", "%w\n\nSageMaker carries on, and it is in state as tainted. "+
			"The next apply replaces it; to keep it, run `terraform untaint` on it first.%s", err, timeoutAdvice(err, "create"))
	}
	return apierr.Problemf("Rollout is unfinished", "%w\n\nSageMaker carries on with any update that has started. "+
		"Apply again to pick it up: no second update is started.%s", err, timeoutAdvice(err, "update"))
}

func (m *Machine) explainFailure(step Step, err error) error {
	if isWorded(err) || m.Live == nil || !slices.Contains([]Step{Prepare, Prove, Dismiss, Switch}, step) {
		return err
	}
	return apierr.Problemf("Rollout did not start", "%s\n\n%w", m.unchanged(), err)
}

// afterFailure words a run whose attempt to make things safe has failed too.
func (m *Machine) afterFailure(ctx context.Context, step Step, failure, err error) error {
	if check, ok := errors.AsType[*smoke.Failure](failure); ok && step == Revert {
		return apierr.Problemf(checkFailed, "%s failed its smoke test, and going back to %s did not finish, so the new model may still be "+
			"serving: %w\n\n%s", m.ref, m.named(m.Record.Fallback.Config), err, check)
	}
	if step == Dismiss {
		return failure // the candidate has a last chance, and a warning of its own
	}
	notice.Warn(ctx, "Clean-up is unfinished", "The next apply finishes cleaning up after the failed rollout of %s: %s", m.ref,
		apierr.Explain(err))
	return failure
}

// explainEnd words a fleet that no step can bring to the goal.
func (m *Machine) explainEnd(ctx context.Context) error {
	switch status := m.status(); {
	case status == Absent:
		return apierr.Problemf(m.title()+" was deleted", "%s no longer exists. The next apply creates it again.", m.ref)
	case status == Foreign:
		return apierr.Problemf(m.title()+" was replaced", "%s is not the one that Terraform created, so it was left alone.", m.ref)
	case m.orphan:
		return apierr.Problemf(m.title()+" has lost its endpoint", "The endpoint that hosted %s is gone. The next apply replaces it.", m.ref)
	case m.launching:
		return apierr.Problemf(m.title()+" creation failed", "%s is %s.\n\n%s\n\nFix the cause and apply again: it is replaced.",
			m.ref, m.Live.Status, m.diagnose(ctx, m.Live.Reason))
	case m.seen.Watched:
		return m.explainUpdate(ctx)
	}
	return apierr.Problemf(m.title()+" has failed", "%s is %s, and SageMaker cannot update it. The next apply replaces it.\n\n%s",
		m.ref, m.Live.Status, m.diagnose(ctx, m.Live.Reason))
}

// explainUpdate words the end of an update that did not reach the target.
func (m *Machine) explainUpdate(ctx context.Context) error {
	r, serving := m.Record, m.named(m.fleet.deployed())
	summary, end := "Rollout was rolled back", fmt.Sprintf("SageMaker went back to %s, which is still serving.", serving)
	if serving == m.named(r.Target.Source) {
		end = "SageMaker went back to the content that it had before, which is still serving."
	}
	switch status := m.status(); {
	case status == Dead:
		summary, end = "Rollout failed", fmt.Sprintf("It is %s and serves nothing. The next apply replaces it.", m.Live.Status)
	case status == Impaired:
		summary, end = "Rollout failed", fmt.Sprintf("It is %s. The next apply rolls out again to repair it.", m.Live.Status)
	case m.overtaken:
		return apierr.Problemf("Someone else updated the "+string(m.ref.Kind), "%s was moved to %s by an update from outside this run, "+
			"and serves that now. This says nothing about %s. The next apply rolls it out again.", m.ref, serving, m.named(r.Target.Source))
	}
	reason := cmp.Or(m.trips(ctx), m.Live.Reason, "SageMaker gave no reason. Check the container's logs, and the alarms of deployment_config.")
	return apierr.Problemf(summary, "%s did not move to %s. %s\n\n%s", m.ref, m.named(r.Target.Source), end, m.diagnose(ctx, reason))
}

const checkFailed = "Smoke test failed"

// explainCheck words a failed check by what is going to follow it.
func (m *Machine) explainCheck(report string) error {
	r, check := m.Record, &smoke.Failure{Report: report}
	switch {
	case m.seen.WayBack:
		return apierr.Problemf(checkFailed, "%s failed its smoke test, and was rolled back to %s, which is serving again.\n\n%w",
			m.ref, m.namedFallback(), check)
	case r.Fallback.Source == "" && m.launching:
		return apierr.Problemf(checkFailed, "%s is in service, but failed its smoke test. It is new, so there is nothing to go back to. "+
			"Fix the cause and apply again: it is replaced.\n\n%w", m.ref, check)
	}
	return apierr.Problemf(checkFailed,
		"%s failed its smoke test, and there is nothing left to go back to: what served before has been deleted, "+
			"or replaced without a copy. The new model is serving.\n\n%w",
		m.ref, check)
}

func (m *Machine) namedFallback() string {
	if len(m.way.standIns) > 0 {
		return "a copy of what " + m.named(m.Record.Fallback.Source) + " was before"
	}
	return m.named(m.Record.Fallback.Config)
}
