package rollout

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/apierr"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/catalog"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/custody"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/fleet"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/guardrail"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/notice"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/object"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/proof"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/smoke"
)

// This file holds the steps before an update: all that can fail cheaply.

// chooseTarget finds out what it can before the first write.
func (m *Machine) chooseTarget(ctx context.Context) (save bool, err error) {
	r := m.Record
	m.seen.Underway, m.overtaken, m.arrived = false, false, false
	if err := m.checkPermission(ctx, m.subject.Name, m.content.Config, m.Live != nil); err != nil {
		return false, err
	}
	if err := m.drawSamples(ctx); err != nil {
		return false, err
	}
	if err := m.planUpdate(ctx); err != nil {
		return false, err
	}
	if _, err := m.alarms.Require(ctx, "alarm_name", m.update.Alarms); err != nil {
		return false, err
	}
	var way *fleet.WayBack
	if !r.Serving.Verified {
		way, err = m.contentAsItWas(ctx, r.Fallback)
	}
	if err != nil {
		return false, err
	}
	keeps := keepsFallback(*r, Observation{WayBack: way != nil})
	if !keeps { // the last rollout may have stopped short of its end
		r.Previous = r.previousAtRest(m.KeepReleases + 1)
	}
	if err := m.lookBack(ctx); err != nil {
		return false, err
	}
	newSecrets, err := m.hasNewSecrets(ctx)
	if err != nil {
		return false, err
	}
	if m.Live != nil {
		r.Started, r.Sent = m.Live.Modified, m.update.Sent
		if m.hasChecks() { // a component's new specification has to be told from the old
			r.Serving.Shown = fleet.Shown(m.Live)
		}
		if !keeps && !r.Retreating {
			r.Capacity = m.Live.Capacities().WithWeights(r.Weights)
		}
	}
	if m.began.IsZero() {
		m.began = r.nextAttempt()
	}
	r.change(func() {
		r.Target = m.goal.Generation
		r.Target.Attempt = m.began
		r.Target.Config, r.Target.Objects = m.update.Config, withIDs(m.goal.Objects, m.updateObjects())
		r.Target.Proof, r.Target.OnTrial, r.Target.NewSecrets = m.bytes, m.Live != nil, newSecrets || (keeps && r.Serving.NewSecrets)
		if !keeps {
			r.Fallback = r.Serving
		}
	})
	r.attemptAt(r.Target).noteImages(m.content.Unresolved(), m.bytes.Digests)
	return len(m.update.Orders) > 0, nil
}

// planUpdate works out the update from the last read. It is done again whenever much time has passed.
func (m *Machine) planUpdate(ctx context.Context) (err error) {
	if err := m.region.RequireApproved(ctx, m.content.Models...); err != nil {
		return err
	}
	if err := m.chooseBytes(ctx); err != nil {
		return err
	}
	if m.update, err = m.fleet.Update(ctx, m.state()); err != nil || m.Live == nil {
		return err
	}
	m.update.Guarded.OldIsBad = m.Record.Serving.Failing
	return m.checkStages(ctx)
}

// updateObjects names what the update deploys and makes.
func (m *Machine) updateObjects() []catalog.ID {
	refs := m.subject.Objects(m.update.Config)
	for _, order := range m.update.Orders {
		refs = append(refs, order.Spec.Ref())
	}
	return catalog.IDs(refs...)
}

// policy is the one that this attempt follows.
func (m *Machine) policy() guardrail.Policy {
	switch {
	case !m.fast:
		return m.Guards
	case m.subject.Kind == apierr.Component: // its metrics would mix in the copies that are being left, so only the provider watches
		return guardrail.Policy{}
	}
	return m.Guards.ForFastRevert()
}

// checkPermission asks whether the fleet, or its candidate, may be tested. A policy may depend on tags that are not there yet.
func (m *Machine) checkPermission(ctx context.Context, name string, config *catalog.Spec, exists bool) error {
	if !exists && len(m.Tags) > 0 {
		return nil
	}
	to := smoke.Target{Endpoint: name}
	if m.subject.Kind == apierr.Component {
		to = smoke.Target{Endpoint: m.subject.Endpoint, Component: name}
	}
	return m.checker.CheckPermission(ctx, m.subject.Ref, to, config)
}

func (m *Machine) prepare(ctx context.Context) error {
	r := m.Record
	for _, declared := range r.Declared {
		if slices.Contains(catalog.Refs(r.Target.Objects), declared.Ref) {
			continue
		}
		if err := m.region.Unclaim(ctx, declared); err != nil {
			return err
		}
	}
	if err := m.put(ctx, m.update.Orders); err != nil {
		return m.unpin(ctx, err)
	}
	made, err := m.contentOf(ctx, r.Target.Config, catalog.Recent)
	if err != nil {
		return err
	}
	r.change(func() {
		r.Target.Held, r.Target.Objects = made.Edition(), withIDs(r.Target.Objects, made.IDs())
	})
	if m.Live != nil {
		if !m.proven {
			m.tested = made
		}
		err = m.prepareProof(ctx)
	}
	isPinned := maps.Equal(r.Target.Digests, m.bytes.Digests) // or it is prepared again, with the digests that were found
	m.seen.Prepared, m.seen.ScalingInTheWay = err == nil && isPinned, m.PreserveScaling && len(m.update.InTheWay) > 0
	return err
}

// put makes objects exist for the fleet, and notes that they are its own.
func (m *Machine) put(ctx context.Context, orders []custody.Order) error {
	for _, order := range orders {
		spec, _, err := m.region.Put(ctx, &order)
		m.Record.Remember(catalog.IDs(order.Backups...)...)
		if spec != nil {
			m.Record.Made = withIDs(m.Record.Made, []catalog.ID{spec.ID()})
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// withIDs returns objects together with some more, which take the place of those of the same name if their creation time is known.
func withIDs(objects, more []catalog.ID) []catalog.ID {
	all := slices.Clone(objects)
	for _, id := range more {
		if i := slices.IndexFunc(all, func(known catalog.ID) bool { return known.Ref == id.Ref }); i < 0 {
			all = append(all, id)
		} else if id.Created != 0 {
			all[i] = id
		}
	}
	return all
}

// prepareProof works out the candidate, the stages of the update, and the alarms that watch them.
func (m *Machine) prepareProof(ctx context.Context) (err error) {
	made, policy := object.Hash(m.newAlarms), m.policy() // before the candidate
	m.candidate, m.stages, m.newAlarms = nil, policy.StagesFor(m.update.Guarded), nil
	if m.TestFirst && !m.proven {
		err = m.planCandidate(ctx)
	}
	if err == nil && m.stages.Watched {
		// Each attempt has its own, because an alarm that is put again keeps its state.
		stem, series := m.alarms.Stem(m.incarnation())+strconv.FormatInt(m.number, 10)+"/", proof.SeriesOf(m.Live)
		series.Config = m.update.Config
		others := len(m.update.Alarms) + len(policy.Alarms)
		if m.newAlarms, err = policy.AlarmsFor(m.update.Guarded, series, stem, others+1); err != nil {
			m.unabortable = true
			m.newAlarms, err = policy.AlarmsFor(m.update.Guarded, series, stem, others)
			notice.Warn(ctx, "The rollout cannot be aborted", "SageMaker watches at most %d alarms, and %s has no room for the one that "+
				"sagemaker_abort sets off. To make room, use one alarm or limit fewer.",
				guardrail.MostAlarms, m.subject.Ref)
		}
		if err != nil {
			return fmt.Errorf("rollout %w", err)
		}
	}
	m.seen.Unabortable = m.wantsAbortAlarm() && !m.Record.isAbortable()
	if err == nil {
		err = m.alarms.RequireCalm(ctx, policy.Alarms, m.stages.Watched)
	}
	m.seen.Unproven, m.seen.Unguarded = m.candidate != nil, len(m.newAlarms) > 0 && object.Hash(m.newAlarms) != made
	return err
}

func (m *Machine) newAlarmNames() (names []string) {
	for _, alarm := range m.newAlarms {
		names = append(names, *alarm.AlarmName)
	}
	return names
}

func (m *Machine) noteAlarms(context.Context) (save bool, _ error) {
	m.Record.noteAlarms(m.newAlarmNames()...)
	return true, nil
}

// createAlarms first deletes those of earlier attempts. They watch nothing, so what cannot be deleted is left to the sweep.
func (m *Machine) createAlarms(ctx context.Context) error {
	r, names := m.Record, m.newAlarmNames()
	others := catalog.Without(r.Alarms, names)
	earlier := catalog.Without(others, []string{m.abortAlarmName()})
	left, _ := m.alarms.Delete(ctx, earlier)
	left = slices.Concat(left, catalog.Without(others, earlier))
	r.Alarms = slices.Concat(left, names)
	for _, alarm := range m.newAlarms {
		if err := object.PutAlarm(ctx, m.region.AWS, *alarm, m.Tags); err != nil {
			if apierr.Is(err, apierr.Denied) {
				r.Alarms = slices.Concat(left, m.madeAlarms) // or the role would be asked to delete what it never made
			}
			return fmt.Errorf("making the alarms for the limits of its rollout: %w", err)
		}
		if !slices.Contains(m.madeAlarms, *alarm.AlarmName) {
			m.madeAlarms = append(m.madeAlarms, *alarm.AlarmName)
		}
	}
	m.seen.Unguarded = false
	return nil
}
