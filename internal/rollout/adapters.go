package rollout

import (
	"context"
	"fmt"
	"time"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/apierr"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/catalog"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/smoke"
)

// An adapter runs in the containers of its base, so a rollout of the base changes what it answers. The base tries its adapters
// on its candidate. Each adapter then takes its own tests again, which only its own resource knows.

// proveAdapters loads each into the candidate, and tries it there.
func (m *Machine) proveAdapters(ctx context.Context) error {
	for _, adapter := range m.candidate.Adapters {
		live, err := m.startScratch(ctx, adapter.Ref, adapter.Create)
		switch {
		case err != nil:
		case live.Status != catalog.InService:
			err = &smoke.Failure{Report: fmt.Sprintf("Adapter %q could not be loaded: %s", adapter.Of.Ref.Name, live.Reason)}
		case m.candidate.OnlyHosts:
			err = m.examine(ctx, live, nil)
		default:
			err = m.checker.AskAdapter(ctx, adapter.Of, live)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// followBase takes an adapter's proof away if its base runs something else than it has passed on.
func (m *Machine) followBase(ctx context.Context) error {
	if m.Live.Component == nil || m.Live.Component.Base() == "" {
		return nil
	}
	base, err := m.region.LastRead(ctx, catalog.ComponentRef(m.Live.Component.Base()), time.Time{})
	if base == nil || base.Busy() {
		return apierr.IgnoreDenied(err)
	}
	r, runs := m.Record, base.Component.Specs().Pinned(base.Digests()).FlatFields().Hash()
	if r.Base != "" && r.Base != runs {
		r.Serving.Verified, r.Serving.Passed, r.Serving.NewBase, r.Previous = false, nil, true, nil
	}
	r.Base = runs
	return nil
}

// needsOwnBase reports whether an adapter is yet to be tested while its base is scaled to zero. Only a candidate can answer then.
func (m *Machine) needsOwnBase() bool {
	isAdapter := m.Live.Component != nil && m.Live.Component.Base() != ""
	return isAdapter && !m.Record.Serving.Verified && m.checker.HasTests() && m.TestFirst && !m.proven && m.Live.IsAtZero()
}

// explainNewBase words a check that an unchanged adapter has failed.
func (m *Machine) explainNewBase(kind checkKind, report string) error {
	return apierr.Problemf(kind.failed, "Adapter %q %s on the new copies of its base, %q, and the base keeps those: nothing was rolled "+
		"back, and the adapter's requests go to them. Revert the edit of the base, or fix the adapter. Every apply fails until it passes."+
		"\n\n%s", m.subject.Name, kind.did, m.Live.Component.Base(), report)
}
