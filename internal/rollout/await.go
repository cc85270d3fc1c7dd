package rollout

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"time"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/apierr"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/awsclient"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/catalog"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/fleet"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/wait"
)

func (m *Machine) wait(ctx context.Context) error {
	watch := func(live *catalog.Live) string {
		m.seen.Underway = m.seen.Underway || m.isHeadingFor(live, m.Record.Target)
		return live.Status
	}
	if m.Record.Phase != Idle && m.Live.Status != catalog.Creating {
		watch(m.Live)
		err := m.await(ctx, watch)
		if err == nil && m.seen.Moving {
			m.tellServing(ctx)
			m.noticeAbort(ctx)
		}
		return err
	}
	return m.await(ctx, nil)
}

// isHeadingFor reports whether a read shows an update to a generation. A component's does not show where it leads.
func (m *Machine) isHeadingFor(live *catalog.Live, g fleet.Generation) bool {
	if live.Component == nil {
		return g.Config != "" && strings.EqualFold(live.Pending, g.Config)
	}
	return live.IsRollingOut() && g.Spec == m.goal.Spec
}

// await waits until the fleet is at rest, and catches up with it. status is catalog.Watch's.
func (m *Machine) await(ctx context.Context, status func(*catalog.Live) string) error {
	r := m.Record
	narrated := func(live *catalog.Live) string {
		if m.narrate(ctx, live); status == nil {
			return live.Status
		}
		return status(live)
	}
	live, err := m.region.Await(ctx, catalog.Watch{Ref: m.subject.Ref, Created: r.Created, Done: catalog.Resting, Status: narrated})
	if _, gone := errors.AsType[*wait.FailedError](err); gone {
		m.Live = nil
		return apierr.Problemf(m.title()+" was deleted", "%s was deleted by someone else during the apply. The next apply creates it again.",
			m.subject.Ref)
	}
	if live != nil && live.Status != catalog.Deleting { // which may be a stale read of its predecessor
		m.Live, r.Created = live, cmp.Or(r.Created, live.Created)
		m.store.arn, r.Unborn = live.ARN, false
		m.store.overflowRef = overflowOf(live.Ref, live.ARN, live.Created)
	}
	if err != nil {
		return unsettled{err}
	}
	return m.catchUp(ctx, false)
}

// change makes a call that starts a change, once the fleet allows it, and waits for the outcome.
// Being at rest proves nothing, since that is how a rollback ends too: only Reached does.
func (m *Machine) change(ctx context.Context, c fleet.Change) (bool, error) {
	watched, inDoubt := awsclient.WatchDoubt(ctx)
	var refusal error
	again := func(err error) bool { return apierr.Is(err, apierr.Busy) || m.room.IsMade(ctx, m.region.Region, err) }
	err := wait.Retry(ctx, 0, again, func() error {
		if refusal != nil {
			if err := m.await(ctx, nil); err != nil {
				return err
			}
		}
		refusal = c.Call(watched)
		if apierr.Is(refusal, apierr.ConfigInUse) || (inDoubt() && apierr.Is(refusal, apierr.Busy)) {
			return nil // an attempt whose reply was lost, or a race, has got there first
		}
		return refusal
	})
	if err != nil && inDoubt() {
		err = unsettled{err}
	}
	if err != nil {
		return false, err
	}
	m.reviewed = nil
	awaited := &outcome{reached: c.Reached, before: m.Live.Modified, quietSince: time.Now()}
	awaited.repeated = inDoubt() && refusal == nil
	err = m.await(ctx, awaited.status)
	return err == nil && m.Live.Status == catalog.InService && c.Reached(m.Live), err
}

// outcome decides when a resting fleet that lacks a change has really been
// through it. Just after the call, a read can still show the time before.
type outcome struct {
	reached    func(*catalog.Live) bool
	before     time.Time
	quietSince time.Time
	started    bool
	// repeated says that an earlier attempt of the call may have been through it all, and that its end may still show.
	repeated bool
}

func (o *outcome) status(live *catalog.Live) string {
	early := false
	switch {
	case live.Status == catalog.InService && o.reached(live):
		early = o.repeated && !o.started && time.Since(o.quietSince) < wait.SecondLook
	case live.Busy():
		o.started, o.quietSince = true, time.Now()
	case live.Modified.After(o.before) && (o.started || !o.repeated):
		// If the change was never seen running, before may itself have been stale: look once more.
		early, o.started = !o.started, true
	default:
		early = time.Since(o.quietSince) < wait.Visibility
	}
	if early {
		return "about to update"
	}
	return live.Status
}
