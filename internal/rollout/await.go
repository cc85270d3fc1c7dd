package rollout

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/apierr"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/awsclient"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/catalog"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/wait"
)

// await waits until the fleet is at rest, and catches up with it. status is catalog.Watch's.
func (m *Machine) await(ctx context.Context, status func(*catalog.Live) string) error {
	r := m.Record
	live, err := m.Catalog.Await(ctx, catalog.Watch{Ref: m.ref, Created: r.Created, Done: catalog.Resting, Status: status})
	if _, gone := errors.AsType[*wait.FailedError](err); gone {
		m.Live = nil
		return apierr.Problemf(m.title()+" was deleted", "%s was deleted by someone else during the apply. The next apply creates it again.",
			m.ref)
	}
	if live != nil && live.Status != catalog.Deleting { // which may be a stale read of its predecessor
		m.Live, r.Created = live, cmp.Or(r.Created, live.Created)
		m.store.arn = live.ARN
	}
	if err != nil {
		return unsettled{err}
	}
	return m.catchUp(ctx, false)
}

// change makes a call that starts a change, once the fleet allows it, and waits for the outcome.
// Being at rest proves nothing, since that is how a rollback ends too: only reached does.
func (m *Machine) change(ctx context.Context, reached func(*catalog.Live) bool, call func(context.Context) error) (bool, error) {
	watched, inDoubt := awsclient.WatchDoubt(ctx)
	var refusal error
	err := wait.Retry(ctx, 0, wait.On(apierr.Busy), func() error {
		if refusal != nil {
			if err := m.await(ctx, nil); err != nil {
				return err
			}
		}
		refusal = call(watched)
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
	awaited := newOutcome(m.Live.Modified, reached)
	awaited.repeated = inDoubt() && refusal == nil
	err = m.await(ctx, awaited.status)
	return err == nil && m.Live.Status == catalog.InService && reached(m.Live), err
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

func newOutcome(lastModified time.Time, reached func(*catalog.Live) bool) *outcome {
	return &outcome{reached: reached, before: lastModified, quietSince: time.Now()}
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
