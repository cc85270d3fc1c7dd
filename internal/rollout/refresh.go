package rollout

import (
	"cmp"
	"context"
	"errors"

	"github.com/aws/aws-sdk-go-v2/service/sagemaker/types"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/catalog"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/notice"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/object"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/wait"
)

// Sighting is what a refresh has found, beside Machine.Live.
type Sighting struct {
	// Gone says that the incarnation in state is no more. Leftovers then says
	// whether objects remain that only its deletion would sweep.
	Gone, Leftovers bool
	// Orphaned says that the endpoint which hosted a component is gone.
	Orphaned bool
	Tags     object.Tags
	// Deployed is what the serving generation's objects hold now. Current are those that it still leads to.
	Deployed catalog.Content
	Current  []catalog.Ref
}

// Refresh brings the record up to date, and writes nothing. hasChecks is as of the last apply.
func (m *Machine) Refresh(ctx context.Context, hasChecks bool) (Sighting, error) {
	known := m.Record.Serving.Config
	if err := m.open(ctx, true); err != nil {
		return Sighting{}, err
	}
	r, status := m.Record, m.status()
	if status == Foreign {
		notice.Warn(ctx, m.title()+" was replaced", "%s is not the one that Terraform created, so it is left alone. To manage it, import it.",
			m.ref)
	}
	if status == Absent || status == Foreign {
		left, err := m.Catalog.HasLeftovers(ctx, r.Objects(), m.fleet.parent())
		if m.forgoContent(ctx, err) {
			err = nil
		}
		err = errors.Join(err, m.findStrays(ctx))
		return Sighting{Gone: true, Leftovers: left || r.Candidate || len(r.Alarms) > 0}, err
	}
	// An apply has accepted what someone else deployed, and had no check to run on it.
	if r.Phase == Idle && !hasChecks && r.Serving.Config == known {
		r.Serving.Verified = true
	}
	r.Moving = m.Live.IsRollingOut()
	m.warnOfImpairment(ctx)
	seen := Sighting{Orphaned: m.orphan, Tags: m.store.tags}
	if err := m.noteKeepsakes(ctx); err != nil {
		return seen, err
	}
	err := m.renew(ctx, &seen)
	r.Remember(seen.Current...)
	return seen, err
}

// renew keeps the serving generation's editions in the terms in which AWS describes its content now.
func (m *Machine) renew(ctx context.Context, seen *Sighting) (err error) {
	g, started := &m.Record.Serving, cmp.Or(m.Live.Started(), m.Live.Created)
	if m.Live.Component != nil && m.Live.Reason == "" { // no update of it has ever failed
		started = cmp.Or(m.Live.Started(), m.Live.Modified)
	}
	seen.Deployed, err = m.content(ctx, g.Config, catalog.ThisRun)
	if err != nil {
		return err
	}
	g.Held, seen.Current = g.Held.Renewed(seen.Deployed, started), seen.Deployed.Refs()
	if g.Asked.Hash == "" {
		g.Essence = cmp.Or(g.Essence, m.fleet.essence(*g, catalog.Content{Missing: seen.Current}))
		return nil
	}
	source, err := m.content(ctx, g.Source, catalog.ThisRun)
	if err != nil {
		return err
	}
	g.Asked, seen.Current = g.Asked.Renewed(source, started), catalog.Union(seen.Current, source.Refs())
	if m.Record.Phase == Idle && g.Asked.Is(source.Edition()) {
		g.Essence = cmp.Or(m.fleet.essence(*g, source), g.Essence)
	}
	return nil
}

func (m *Machine) warnOfImpairment(ctx context.Context) {
	summary, reason := "Endpoint is "+m.Live.Status, m.Catalog.Secrets.Hide(m.Live.Reason)
	switch types.EndpointStatus(m.Live.Status) {
	case types.EndpointStatusOutOfService:
		notice.Warn(ctx, summary, "%s takes no requests. An apply rolls it out again. %s", m.ref, reason)
	case types.EndpointStatusUpdateRollbackFailed:
		notice.Warn(ctx, summary, "%s serves a mix of two configurations: an update failed, and so did its rollback. "+
			"An apply rolls it out again. %s", m.ref, reason)
	}
}

// asked returns the generation that objects of the user's stand for.
func (m *Machine) asked(ctx context.Context, source string, planning bool) (Generation, catalog.Content, error) {
	maxAge := catalog.Recent
	if planning {
		maxAge = catalog.ThisRun
	}
	content, err := m.content(ctx, source, maxAge)
	if err == nil && !planning && len(content.Missing) > 0 && !m.blind {
		// A moment's patience, for what another provider has only just created.
		_ = wait.Retry(ctx, wait.Visibility/15, func(error) bool { return true }, func() error {
			content, err = m.content(ctx, source, catalog.Recent)
			if err == nil && len(content.Missing) > 0 {
				return errors.New("missing")
			}
			return nil
		})
	}
	serving := m.Record.Serving
	g := Generation{Source: source, Asked: content.Edition(), Declared: content.Config.Capacities(), Objects: content.Refs()}
	parts := content.Refs()
	if m.blind && serving.Source == source {
		parts = catalog.Union(parts, serving.Objects)
	}
	switch {
	case planning && m.Catalog.IsExpected(parts):
		g.Asked = notMadeYet
	case serving.Source == source && (g.Asked == catalog.Unreadable || (planning && serving.Asked.Hash == "")):
		g.Asked = serving.Asked // nothing shows that it has changed
	}
	g.Revision = g.Asked.Hash
	return g, content, err
}
