package rollout

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/apierr"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/guardrail"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/notice"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/object"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/wait"
)

// This file holds the alarm that stops a rollout. That SageMaker obeys it is not confirmed, so the provider reads it too, and
// leaves at once a model that has got all the traffic in spite of it.

// cloudWatchPatience is short, since who has no limits need not be able to reach CloudWatch.
const cloudWatchPatience = wait.Visibility / 6

// AbortAlarm says what the record knows of the alarm.
type AbortAlarm struct {
	// For is the attempt that it was made for.
	For time.Time `json:"for"`
	// Staged says that SageMaker watches it. Otherwise only the provider does, once the update is over.
	Staged bool `json:"staged,omitempty"`
}

// isAbortable reports whether the target has an abort alarm, and has not passed all its checks yet.
func (r *Record) isAbortable() bool {
	hasPassed := r.Serving.Attempt.Equal(r.Target.Attempt) && r.Serving.Verified
	return !r.Abort.For.IsZero() && r.Abort.For.Equal(r.Target.Attempt) && !hasPassed
}

// markAborted is for the target, also if that serves already.
func (r *Record) markAborted() {
	r.Target.Aborted = true
	r.Serving.Aborted = r.Serving.Aborted || r.Serving.Attempt.Equal(r.Target.Attempt)
}

func (m *Machine) abortAlarmName() string { return guardrail.AbortAlarmOf(m.subject.Ref) }

// wantsAbortAlarm reports whether there is a time in which the update could be stopped.
func (m *Machine) wantsAbortAlarm() bool {
	isWatched := m.stages.Watched || m.watchedPolicy().Watches()
	return isWatched && !m.NoAbortAlarm && !m.unabortable && m.Record.Unreadable != m.goal.Revision+m.goal.Spec
}

func (m *Machine) noteAbortAlarm(context.Context) (save bool, _ error) {
	m.Record.noteAlarms(m.abortAlarmName())
	return true, nil
}

// createAbortAlarm first deletes that of an earlier attempt, which would keep its state. A rollout can do without one.
func (m *Machine) createAbortAlarm(ctx context.Context) error {
	r, name := m.Record, m.abortAlarmName()
	brief, cancel := context.WithTimeout(ctx, cloudWatchPatience)
	defer cancel()
	err := m.alarms.DeleteOne(brief, name)
	mayExist := err == nil
	if err == nil {
		err = object.PutAlarm(ctx, m.region.AWS, guardrail.AbortAlarm(m.subject.Ref, false), m.Tags)
	}
	switch m.seen.Unabortable, m.unabortable = false, err != nil; {
	case err == nil:
		r.Abort = AbortAlarm{For: r.Target.Attempt, Staged: m.stages.Watched}
		return nil
	case ctx.Err() != nil:
		return err
	case m.region.AWS.WarnIfDenied(ctx, err, "a rollout cannot be aborted"):
		mayExist = false
	default:
		notice.Warn(ctx, "The rollout cannot be aborted", "The rollout of %s goes on, but sagemaker_abort cannot stop it: the alarm that "+
			"it would set off, %s, could not be made: %s", m.subject.Ref, name, apierr.Explain(err))
	}
	if !mayExist && !m.hadAbortAlarm {
		r.Alarms = slices.DeleteFunc(slices.Clone(r.Alarms), func(other string) bool { return other == name })
	}
	return nil
}

// noticeAbort finds out whether an operator has set the alarm off. One that cannot be read counts as calm.
func (m *Machine) noticeAbort(ctx context.Context) bool {
	r := m.Record
	if !r.isAbortable() || r.Target.Aborted {
		return false
	}
	brief, cancel := context.WithTimeout(ctx, cloudWatchPatience)
	defer cancel()
	alarm, _ := m.alarms.AbortAlarm(brief)
	if alarm == nil {
		return false
	}
	at, hasEnded := aws.ToTime(alarm.AlarmConfigurationUpdatedTimestamp), !m.Live.Busy() && m.Live.Modified.After(r.Started)
	// One whose state was only set has calmed down since, and may have ended the update all the same.
	mayHaveCalmed := hasEnded && r.Phase == Switching && !r.Target.Shows(m.Live)
	if !guardrail.IsSetOff(*alarm) && (!mayHaveCalmed || m.alarms.Trips(brief, []string{m.abortAlarmName()}, at) == "") {
		return false
	}
	r.markAborted()
	if !r.Target.IsRelease(r.Fallback) { // or it was only to get new instances
		r.withdraw(r.Target, slices.MaxFunc([]time.Time{at, aws.ToTime(alarm.StateUpdatedTimestamp)}, time.Time.Compare))
	}
	m.seen.Stopped = r.Target.IsRelease(m.goal.Generation)
	notice.Progress(ctx, m.subject.String()+": its rollout has been aborted")
	return true
}

// findLateAbort is for a destroy. The command that sets the alarm off makes one if the rollout is over already.
func (m *Machine) findLateAbort(ctx context.Context) {
	brief, cancel := context.WithTimeout(ctx, cloudWatchPatience)
	defer cancel()
	if alarm, _ := m.alarms.AbortAlarm(brief); alarm != nil { // what cannot be read cannot be deleted either
		m.Record.noteAlarms(m.abortAlarmName())
	}
}

func (m *Machine) noteAbort(context.Context) (save bool, _ error) {
	m.Record.markAborted()
	return true, nil
}

func (m *Machine) abort(ctx context.Context) error {
	m.seen.AbortSent = true
	err := m.alarms.Abort(ctx)
	if m.region.AWS.WarnIfDenied(ctx, err, "a rollout that is no longer wanted runs to its end before it is undone") {
		return nil
	}
	return err
}

// turnBack finds the way back from a model that has got all the traffic although its rollout was aborted.
func (m *Machine) turnBack(ctx context.Context) error {
	m.seen.TurnedBack = true
	err := m.planRevert(ctx)
	if err == nil && !m.seen.WayBack {
		err = errors.New("what served before has been deleted or replaced, or only Terraform's state knows it")
	}
	switch {
	case err != nil && m.goal.ByAction:
		return apierr.Problemf("Nothing was rolled back", "%s serves the model that is not wanted: %w.\n\nRevert the edit, and apply.",
			m.subject.Ref, err)
	case err != nil:
		notice.Warn(ctx, "The aborted model has all the traffic", "%s cannot go straight back to its previous model, so the aborted one "+
			"serves until a rollout replaces it. Revert or fix the edit, if you have not yet.\n\nReason: %s", m.subject.Ref, apierr.Explain(err))
	case !m.goal.ByAction:
		notice.Warn(ctx, "The aborted model has had all the traffic", "The abort did not stop the update of %s in time, so the "+
			"provider goes back to the previous model.", m.subject.Ref)
	}
	return nil
}

// mayBeUnreadable reports whether an update may have failed only because the execution role cannot read the abort alarm.
// The next update to the same release then does without.
func (m *Machine) mayBeUnreadable(ctx context.Context, alarms []string, reason string) bool {
	isAlone := len(m.update.Alarms) == 0 && slices.Equal(alarms, []string{m.abortAlarmName()})
	if !isAlone || (reason != "" && !apierr.MentionsAlarms(reason)) {
		return false
	}
	m.Record.Unreadable, m.Record.Abort = m.goal.Revision+m.goal.Spec, AbortAlarm{}
	notice.Warn(ctx, "The rollout cannot be aborted", "SageMaker may be unable to read the abort alarm of %s, so the next update to "+
		"this release is made without it, and sagemaker_abort cannot stop that. The execution role needs cloudwatch:DescribeAlarms.",
		m.subject.Ref)
	return true
}
