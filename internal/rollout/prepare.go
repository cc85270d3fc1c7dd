package rollout

import (
	"context"
	"fmt"
	"slices"
	"strconv"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/apierr"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/catalog"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/custody"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/fleet"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/guardrail"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/object"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/smoke"
)

// This file holds the steps before an update: all that can fail cheaply.

// chooseTarget finds out what it can before the first write.
func (m *Machine) chooseTarget(ctx context.Context) (save bool, err error) {
	r := m.Record
	m.seen.Watched, m.overtaken, m.arrived = false, false, false
	m.fast = m.FastRevert && r.IsPrevious(m.goal.Generation)
	if err := m.checkPermission(ctx, m.subject.Name, m.content.Config, m.Live != nil); err != nil {
		return false, err
	}
	if m.update, err = m.fleet.Update(ctx, m.state()); err != nil {
		return false, err
	}
	if _, err := m.alarms.Require(ctx, "alarm_name", m.update.Alarms); err != nil {
		return false, err
	}
	var way *fleet.WayBack
	if !r.Serving.Verified {
		way, err = m.findWayBack(ctx)
	}
	if err != nil {
		return false, err
	}
	keeps := keepsFallback(*r, Observation{WayBack: way != nil})
	if r.Serving.Verified {
		r.Previous = r.previous() // the last rollout may have stopped short of its end
	}
	if m.Live != nil {
		r.Started, r.Sent = m.Live.Modified, m.update.Sent
		if len(m.SmokeTests) > 0 || m.FastRevert { // a component's new specification has to be told from the old
			r.Serving.Shown = fleet.Shown(m.Live)
		}
		if !keeps && !r.Retreating {
			r.Capacity = m.Live.Capacities()
		}
	}
	r.change(func() {
		r.Target = m.goal.Generation
		r.Target.Config = m.update.Config
		r.Target.Objects = withIDs(m.goal.Objects, catalog.IDs(m.subject.Objects(m.update.Config)...))
		if !keeps {
			r.Fallback = r.Serving
		}
	})
	return len(m.update.Orders) > 0, nil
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
		return err
	}
	made, err := m.contentOf(ctx, r.Target.Config, catalog.Recent)
	if err != nil {
		return err
	}
	r.change(func() {
		r.Target.Held, r.Target.Objects = made.Edition(), withIDs(r.Target.Objects, made.IDs())
	})
	if m.Live != nil {
		err = m.prepareProof(ctx)
	}
	m.seen.Prepared, m.seen.ScalingInTheWay = err == nil, m.PreserveScaling && len(m.update.InTheWay) > 0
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
	made := object.Hash(m.newAlarms) // before the candidate
	m.candidate, m.stages, m.newAlarms = nil, guardrail.Stages{}, nil
	if m.TestFirst && !m.fast && !m.proven {
		err = m.planCandidate(ctx)
	}
	if !m.fast {
		m.stages = m.Guards.StagesFor(m.update.Guarded)
	}
	if err == nil && m.stages.Watched {
		// Each attempt has its own, because an alarm that is put again keeps its state.
		stem := m.alarms.Stem(m.incarnation()) + strconv.FormatInt(m.number, 10) + "/"
		m.newAlarms, err = m.Guards.AlarmsFor(m.update.Guarded, m.update.Series, stem, len(m.update.Alarms)+len(m.Guards.Alarms))
		if err != nil {
			return fmt.Errorf("rollout %w", err)
		}
		err = m.alarms.RequireCalm(ctx, m.Guards.Alarms)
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
	m.Record.Alarms = slices.Compact(slices.Sorted(slices.Values(slices.Concat(m.Record.Alarms, m.newAlarmNames()))))
	return true, nil
}

// createAlarms first deletes those of earlier attempts. They watch nothing, so what cannot be deleted is left to the sweep.
func (m *Machine) createAlarms(ctx context.Context) error {
	r, names := m.Record, m.newAlarmNames()
	left, _ := m.alarms.Delete(ctx, slices.DeleteFunc(slices.Clone(r.Alarms), func(name string) bool { return slices.Contains(names, name) }))
	r.Alarms = slices.Concat(left, names)
	for i, alarm := range m.newAlarms {
		if err := object.PutAlarm(ctx, m.region.AWS, *alarm, m.Tags); err != nil {
			if apierr.Is(err, apierr.Denied) {
				r.Alarms = slices.Concat(left, names[:i]) // or the role would be asked to delete what it never made
			}
			return fmt.Errorf("making the alarms for the limits of its rollout: %w", err)
		}
	}
	m.seen.Unguarded = false
	return nil
}
