package rollout

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"time"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/apierr"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/catalog"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/custody"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/fleet"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/guardrail"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/notice"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/wait"
)

// This file holds the update of a fleet, and the steps that clear the way for it.

func (m *Machine) noteSwitch(context.Context) (save bool, _ error) {
	r := m.Record
	m.noteSending()
	m.noteTried(true)
	if m.proven { // whichever run verifies it, the replays need not burden what serves
		r.Target.Passed = m.checker.ReplayFingerprints()
	}
	r.SentSecrets = r.SentSecrets || m.content.Secrets() != ""
	if m.Guards.Watches() {
		r.Began = slices.MaxFunc([]time.Time{time.Now(), m.Live.Modified}, time.Time.Compare).UTC().Truncate(time.Millisecond)
	}
	return true, nil
}

// noteSending comes before each update. A reason that AWS shows before this run's first is not one that it can mask.
func (m *Machine) noteSending() {
	if m.Record.SentSecrets && !m.sent {
		m.unmaskable = m.Live.Reason
	}
}

func (m *Machine) switchOver(ctx context.Context) (err error) {
	if m.noticeAbort(ctx) {
		m.noteTried(false)
		return nil
	}
	if m.proven {
		m.checker.CompareWithNothing()
	} else if err := m.compareWithLive(ctx); err != nil {
		return err
	}
	if m.update.IsMoot {
		m.serve(m.Record.Target)
		m.arrived, m.reviewed = true, nil
		return nil
	}
	before := fleet.Shown(m.Live)
	if m.Guards.HasLimits() && m.stages.Watched && len(m.newAlarms) == 0 && !m.fast {
		notice.Warn(ctx, "SageMaker does not watch the limits", "%s is breaking a limit of its rollout block already, and its metrics do not "+
			"tell old copies from new. So only the provider watches the new ones, once they have all the traffic.", m.subject.Ref)
	}
	alarms := slices.Concat(m.newAlarmNames(), m.policy().Alarms)
	if m.Record.isAbortable() && m.stages.Watched {
		alarms = append(alarms, m.abortAlarmName())
	}
	sent, err := m.send(ctx, m.unlessOutdated(m.update.Send(m.stages, alarms)))
	if !sent && isSettled(Switch, err) {
		m.noteTried(false)
	}
	if sent {
		m.seen.Underway, m.overtaken = true, m.overtaken || (!m.arrived && fleet.Shown(m.Live) != before)
	}
	if sent && !m.arrived {
		m.glance(ctx)
	}
	switch isRolledBack := sent && !m.arrived && !m.overtaken && m.status() == InService; {
	case (sent || apierr.Is(err, apierr.Invalid)) && m.noticeAbort(ctx):
		return nil
	case isRolledBack:
		m.mayBeUnreadable(ctx, alarms, m.Live.Reason)
	case apierr.Is(err, apierr.Invalid) && m.mayBeUnreadable(ctx, alarms, err.Error()),
		errors.Is(err, errOutdated):
		m.seen.Prepared, m.seen.Underway = false, false
		return nil
	case err != nil:
		return m.unpin(ctx, err)
	}
	return nil
}

var errOutdated = errors.New("the update has had to wait, and is to be prepared again")

// unlessOutdated keeps an update from being sent with the sizes of a fleet that has been scaled, or changed by hand, while it was busy.
// After a wait for quota, its artifacts have to be looked at again too.
func (m *Machine) unlessOutdated(update fleet.Change) fleet.Change {
	call, prepared := update.Call, fleet.ReviewedOf(m.Live, m.Record.Serving)
	update.Call = func(ctx context.Context) error {
		if !reflect.DeepEqual(prepared, fleet.ReviewedOf(m.Live, m.Record.Serving)) {
			return errOutdated
		}
		err := call(ctx)
		if m.room.IsMade(ctx, m.region.Region, err) {
			return cmp.Or(m.await(ctx, nil), errOutdated)
		}
		return err
	}
	return update
}

// send makes an update and waits for its end. If it is not sent although there is no error, a step has to clear the way first.
func (m *Machine) send(ctx context.Context, update fleet.Change) (sent bool, err error) {
	// A configuration that is new may be invisible for a while.
	again := func(err error) bool { return apierr.Missing(err, apierr.EndpointConfig) && !m.seen.ConfigMissing }
	err = wait.Retry(ctx, wait.Visibility, again, func() (err error) {
		m.sent = true
		m.arrived, err = m.change(ctx, update)
		if apierr.Missing(err, apierr.EndpointConfig) && !m.remedied[PlaceStandIn] {
			_, lookErr := m.region.Spec(ctx, catalog.ConfigRef(m.Live.Config), catalog.Fresh)
			m.seen.ConfigMissing = apierr.Missing(lookErr, apierr.EndpointConfig)
		}
		return err
	})
	lacksRoom := apierr.Is(err, apierr.Quota) || (err == nil && !m.arrived && m.status() == InService && apierr.IsAboutRoom(m.Live.Reason))
	switch batches := m.update.InBatches; {
	case m.seen.ConfigMissing:
		return false, nil
	case apierr.Is(err, apierr.ScalingBlock) && m.PreserveScaling && !m.remedied[MoveScaling]:
		m.update.InTheWay, err = m.region.Scaling.TargetsOf(ctx, m.Live)
		m.seen.ScalingInTheWay, m.remedied[MoveScaling] = true, true
		return false, err
	case batches != nil && (lacksRoom || (err != nil && apierr.LacksRoom(err.Error()))):
		m.update.InBatches = nil
		m.update.Send = func(guardrail.Stages, []string) fleet.Change { return *batches }
		return false, nil
	case err == nil:
		m.tellServing(ctx)
	}
	return err == nil, err
}

const immovable = "a variant with autoscaling cannot be removed or given another instance type"

// saveScaling reads the targets that are in the way. One that cannot be read or deregistered stays, and SageMaker then refuses the update.
func (m *Machine) saveScaling(ctx context.Context) (save bool, err error) {
	m.aside, err = m.region.Scaling.Save(ctx, m.update.InTheWay)
	if m.region.AWS.WarnIfDenied(ctx, err, immovable) {
		return false, nil
	}
	if err != nil {
		return false, err
	}
	for _, one := range m.aside {
		if err := m.region.Scaling.CheckRestorable(ctx, one); apierr.Is(err, apierr.Denied) {
			return false, fmt.Errorf("its autoscaling has to be deregistered for this update, and was not, because it could not be restored "+
				"afterwards: %w", err)
		}
	}
	// What is registered now is later than what an earlier attempt has saved, so it is restored first.
	m.Record.Scaling = slices.Concat(m.aside, m.Record.Scaling)
	return len(m.aside) > 0, nil
}

func (m *Machine) deregisterScaling(ctx context.Context) error {
	m.seen.ScalingInTheWay = false
	for i, one := range m.aside {
		err := m.region.Scaling.Deregister(ctx, one)
		if m.region.AWS.WarnIfDenied(ctx, err, immovable) {
			m.Record.Scaling = slices.Concat(m.aside[:i], m.Record.Scaling[len(m.aside):])
			return nil
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (m *Machine) noteStandIn(context.Context) (save bool, _ error) {
	m.Record.StandIn = m.Live.Config
	return true, nil
}

// placeStandIn puts a configuration under the name that the endpoint runs on: SageMaker refuses to update an endpoint without one.
func (m *Machine) placeStandIn(ctx context.Context) error {
	m.seen.ConfigMissing, m.remedied[PlaceStandIn] = false, true
	template, err := m.region.Spec(ctx, catalog.ConfigRef(m.update.Config), catalog.Recent)
	if err == nil {
		order := custody.Order{Spec: template.Renamed(m.Record.StandIn), Tags: m.Tags, Mark: custody.Mark{Role: custody.Scratch}}
		_, _, err = m.region.Put(ctx, &order)
	}
	return err
}
