package rollout

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/apierr"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/catalog"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/notice"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/object"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/scaling"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/smoke"
)

// Each method here does the Step of its name.

func (m *Machine) wait(ctx context.Context) error {
	watch := func(live *catalog.Live) string {
		m.seen.Watched = m.seen.Watched || m.isHeadingFor(live, m.Record.Target)
		return live.Status
	}
	if m.Record.Phase != Idle && m.Live.Status != catalog.Creating {
		watch(m.Live)
		return m.await(ctx, watch)
	}
	return m.await(ctx, nil)
}

// isHeadingFor reports whether a read shows an update to a generation. A component's does not show where it leads.
func (m *Machine) isHeadingFor(live *catalog.Live, g Generation) bool {
	if live.Component == nil {
		return g.Config != "" && strings.EqualFold(live.Pending, g.Config)
	}
	return live.IsRollingOut() && g.Spec == m.goal.Spec
}

func (m *Machine) prepare(ctx context.Context) error {
	r := m.Record
	m.seen.Watched, m.overtaken = false, false
	m.fast = m.request.FastRevert && r.IsWayBack(m.goal.Generation)
	if r.Serving.Verified {
		r.Previous = r.previous() // the last rollout may have stopped short of its end
	}
	target := m.goal.Generation
	config, err := m.fleet.choose(ctx)
	if err != nil {
		return err
	}
	target.Config, target.Objects = config, catalog.Union(target.Objects, m.fleet.objects(config))
	// What serves unverified is a fallback only for want of a better one.
	keepFallback := false
	if !r.Serving.Verified {
		var way *wayBack
		way, err = m.findWayBack(ctx)
		keepFallback = way != nil
	}
	if err != nil {
		return err
	}
	r.change(func() {
		r.Target = target
		if !keepFallback {
			r.Fallback = r.Serving
		}
	})
	if m.Live != nil {
		r.Started = m.Live.Modified
		if m.Live.Endpoint != nil && !keepFallback && !r.Retreating {
			r.Capacity = m.Live.Capacities()
		}
		err = m.saveIfPossible(ctx)
	}
	if err == nil {
		err = m.fleet.prepare(ctx)
	}
	if err == nil && m.store.cramped {
		err = m.saveBeside(ctx, m.fleet.template())
	}
	if err == nil && m.Live != nil {
		err = m.prepareProof(ctx)
	}
	m.seen.Prepared = err == nil
	return err
}

func (m *Machine) create(ctx context.Context) error {
	if err := m.fleet.create(ctx); err != nil {
		return err
	}
	r := m.Record
	r.serve(r.Target)
	r.Unclaimed = recordIn(m.store.tags) != nil // with no mark to know it by, any fleet of the name is taken for it
	m.Live = &catalog.Live{Ref: m.ref, Status: catalog.Creating}
	return nil
}

func (m *Machine) switchOver(ctx context.Context) error {
	if !m.proven {
		if err := m.askLive(ctx); err != nil {
			return err
		}
	}
	if err := m.fleet.update(ctx); err != nil {
		return err
	}
	m.seen.Watched = true
	return nil
}

func (m *Machine) verify(ctx context.Context) error {
	r := m.Record
	failure := m.check(ctx)
	if !smoke.IsFailure(failure) || ctx.Err() != nil {
		r.Serving.Verified = failure == nil
		return failure
	}
	r.Phase = Reverting
	report := m.diagnose(ctx, failure.Error())
	way, err := m.findWayBack(ctx)
	m.way, m.seen.WayBack = way, way != nil && m.fleet.canRevert(way)
	if err != nil {
		return fmt.Errorf("%s\n\nreading the previous configuration: %w", report, err)
	}
	return m.explainCheck(report)
}

func (m *Machine) revert(ctx context.Context) error {
	m.seen.WayBack, m.Record.Started, m.Record.Retreating = false, m.Live.Modified, true
	if len(m.way.standIns) > 0 {
		if err := m.fleet.reassemble(ctx, m.way); err != nil {
			return err
		}
	}
	if err := m.saveIfPossible(ctx); err != nil {
		return err
	}
	return m.fleet.revert(ctx)
}

func (m *Machine) restore(ctx context.Context) error {
	r := m.Record
	if r.Retreating && r.Serving.Config == r.Fallback.Config {
		if err := m.fleet.regain(ctx); err != nil {
			return err
		}
	}
	r.Retreating = false
	saved := scaling.Restoration{Endpoint: m.Live, Declared: r.Serving.Declared, Saved: r.Scaling, Insist: m.request.PreserveScaling}
	if err := m.Scaling.Restore(ctx, saved); err != nil {
		return err
	}
	r.Scaling = nil
	if err := m.saveIfPossible(ctx); err != nil {
		return err
	}
	return m.await(ctx, nil) // registering pulls the count into range, which keeps the endpoint busy
}

func (m *Machine) adjust(ctx context.Context) error {
	if err := m.fleet.adjust(ctx); err != nil {
		return err
	}
	m.seen.Adjusted, m.Record.Serving.Declared = true, m.goal.Declared
	return nil
}

func (m *Machine) sweep(ctx context.Context) error {
	r, failed := m.Record, m.goal.Failed
	if err := m.dropAlarms(ctx, r.Alarms); err != nil {
		return err
	}
	if r.StandIn != "" {
		// Even if the endpoint is on its name, where it would claim that the endpoint serves what it does not.
		if err := m.Catalog.DeleteMarked(ctx, catalog.ConfigRef(r.StandIn), catalog.MarkStandIn); err != nil {
			return err
		}
	}
	if !failed {
		deployed, err := m.content(ctx, r.Serving.Config, catalog.Recent)
		if err != nil {
			return err
		}
		r.change(func() {
			r.Serving.Asked, r.Serving.Held, r.Serving.Essence = m.goal.Asked, deployed.Edition(), m.goal.Essence
			r.Serving.Objects = catalog.Union(deployed.Refs(), m.goal.Objects)
		})
	}
	m.Catalog.Pin(m.ref, r.Serving.Objects)
	sweep, err := m.fleet.leavings(ctx, failed)
	if err != nil {
		return err
	}
	sweep.Keep = r.Serving.Objects
	if err := m.Catalog.Sweep(ctx, sweep); err != nil {
		return err
	}
	before := *r
	r.rest(catalog.Without(r.Objects(), sweep.Candidates))
	r.Unclaimed = r.Unclaimed && failed
	if failed {
		err = errors.Join(m.markLeaving(ctx), m.store.close(ctx, r))
	} else {
		err = m.store.close(ctx, r, catalog.MarkLeaving)
	}
	if err != nil {
		*r = before
	}
	return err
}

// markLeaving lets a create take back what a fleet has failed to move away from.
func (m *Machine) markLeaving(ctx context.Context) error {
	leaving := slices.DeleteFunc(catalog.Without(m.Record.Objects(), m.goal.Objects), isOurCopy)
	mark := object.Tags{catalog.MarkLeaving: m.Catalog.LeavingMark(leaving)}
	if len(leaving) == 0 || m.fleet.parent() != "" || !m.store.hasRoom(mark) {
		return nil
	}
	if err := m.store.add(ctx, mark); !apierr.Is(err, apierr.Denied) {
		return err
	}
	return nil
}

// plainLeavings is Fleet.leavings where others own the objects: a failed rollout may sweep only its copies.
func (m *Machine) plainLeavings(failed bool) catalog.Sweep {
	r := m.Record
	for _, g := range []Generation{r.Fallback, r.Serving, r.Target} {
		for _, copied := range catalog.Without(m.fleet.objects(g.Config), m.fleet.objects(g.Source)) {
			if catalog.IsCopy(copied) {
				m.Catalog.Discard(copied) // it has no mark if the role may not tag
			}
		}
	}
	for _, ref := range r.keepsakes() {
		m.Catalog.Discard(ref)
	}
	return catalog.Sweep{Candidates: slices.DeleteFunc(r.Objects(), func(ref catalog.Ref) bool { return failed && !catalog.IsCopy(ref) })}
}

const unsaved = "a rollout whose process is killed is picked up from what AWS shows, and may be repeated"

// saveIfPossible writes the record to the tags. Without them, it is kept in state alone.
func (m *Machine) saveIfPossible(ctx context.Context) error {
	err := m.store.save(ctx, m.Record, nil)
	m.store.cramped = errors.Is(err, errNoRoom)
	if m.store.cramped || m.Catalog.AWS.WarnIfDenied(ctx, err, unsaved) {
		return nil
	}
	return err
}

// saveFirst writes the record ahead of something that must not be lost sight of, which what names.
func (m *Machine) saveFirst(ctx context.Context, what string) error {
	m.Record.Seq++
	if err := m.store.save(ctx, m.Record, m.fleet.template()); err != nil {
		return fmt.Errorf("%s could not be recorded in its tags first, so a killed process would leave that behind: %w", what, err)
	}
	return nil
}

// saveBeside writes a record that the tags have no room for to an annex, which is made from template.
func (m *Machine) saveBeside(ctx context.Context, template *catalog.Spec) error {
	err := m.store.save(ctx, m.Record, template)
	if errors.Is(err, errNoRoom) {
		notice.Warn(ctx, "No room for the rollout's record", "%s has too many tags to hold it, so %s.", m.ref, unsaved)
		return nil
	}
	if m.Catalog.AWS.WarnIfDenied(ctx, err, unsaved) {
		return nil
	}
	return err
}
