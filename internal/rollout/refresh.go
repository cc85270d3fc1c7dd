package rollout

import (
	"cmp"
	"context"
	"slices"

	"github.com/aws/aws-sdk-go-v2/service/sagemaker/types"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/catalog"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/custody"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/notice"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/object"
)

// RefreshResult is what a refresh has found, beside Machine.Live.
type RefreshResult struct {
	// Gone says that the instance's fleet is no more. Leftovers then says whether anything remains that only its deletion would sweep.
	Gone, Leftovers bool
	// Orphaned says that the endpoint which hosted a component is gone.
	Orphaned bool
	Tags     object.Tags
	// Deployed is what the serving generation's objects hold now, with the models that were asked for in place of pinned copies.
	Deployed catalog.Content
	// Current are the objects that it still leads to.
	Current []catalog.ID
}

// LastApply is what state says of it.
type LastApply struct {
	HasTests, HasRolloutBlock bool
	// HasStages is set for a deployment_config too.
	HasStages bool
	// ByOthers says that there was none: the fleet is being imported, or comes from hashicorp/aws. Its holder is then the one in its mark.
	ByOthers bool
}

// Refresh brings the record up to date, and writes nothing.
func (m *Machine) Refresh(ctx context.Context, last LastApply) (RefreshResult, error) {
	r, known := m.Record, m.Record.Serving.Config
	m.anyHolder, m.refreshing = last.ByOthers, true
	if err := m.open(ctx, true); err != nil {
		return RefreshResult{}, err
	}
	status := m.status()
	if err := m.findStrays(ctx, last); err != nil {
		return RefreshResult{}, err
	}
	if status == TakenOver {
		notice.Warn(ctx, m.title()+" was taken over", "%s belongs to another resource instance now, so this one leaves state and "+
			"deletes nothing. That is as it should be for a deposed instance.", m.subject.Ref)
		return RefreshResult{Gone: true}, nil
	}
	if status == Foreign {
		notice.Warn(ctx, m.title()+" was replaced", "%s is not the one that Terraform created, so it is left alone. To manage it, import it.",
			m.subject.Ref)
	}
	if status < Busy {
		left, err := m.region.HasAny(ctx, m.leftovers())
		return RefreshResult{Gone: true, Leftovers: left || r.Candidate || len(r.Alarms) > 0 || m.store.overflow != nil}, err
	}
	// An apply has accepted what someone else deployed, and had no check to run on it.
	if r.Phase == Idle && !last.HasTests && r.Serving.Config == known {
		r.Serving.Verified = true
	}
	r.Moving = m.Live.IsRollingOut()
	m.warnOfImpairment(ctx)
	seen := RefreshResult{Orphaned: m.misplaced, Tags: m.store.tags}
	err := cmp.Or(m.checkServing(ctx), m.checkKept(ctx), m.renew(ctx, &seen))
	r.Remember(seen.Current...)
	r.Declared = m.region.DeclaredAmong(r.Objects())
	m.noteChildren(ctx)
	m.noteSeen()
	m.chronicle()
	if err == nil && m.subject.Deployment != "" {
		seen.Deployed, err = m.withoutPins(ctx, seen.Deployed)
	}
	return seen, err
}

// withoutPins returns the content of the serving generation's source, if what is deployed has copies of its models and that is whole.
func (m *Machine) withoutPins(ctx context.Context, deployed catalog.Content) (catalog.Content, error) {
	g := m.Record.Serving
	if g.Imported || !slices.ContainsFunc(deployed.Models, func(model *catalog.Spec) bool { return custody.IsCopy(model.Ref()) }) {
		return deployed, nil
	}
	source, err := m.contentOf(ctx, g.Source, catalog.ThisRun)
	if len(source.Missing) > 0 {
		return deployed, err
	}
	return source, err
}

// noteChildren completes the record of a deployment that was imported, or comes from an earlier release, while the marks are there.
func (m *Machine) noteChildren(ctx context.Context) {
	r := m.Record
	for _, id := range catalog.Without(r.Serving.Objects, r.Made) {
		if m.subject.Deployment == "" || !custody.IsChildOf(id.Ref, m.subject.Deployment) {
			continue
		}
		if spec, _ := m.region.Lookup(ctx, id.Ref, catalog.ThisRun); spec != nil { // the next refresh tries again
			if mark := m.region.MarkOf(spec); mark.Role == custody.Child && mark.Holder == m.subject.Deployment {
				r.Made = withIDs(r.Made, []catalog.ID{spec.ID()})
			}
		}
	}
}

// renew keeps the serving generation in the terms in which AWS describes its content now.
func (m *Machine) renew(ctx context.Context, seen *RefreshResult) (err error) {
	g, started := &m.Record.Serving, cmp.Or(m.Live.Started(), m.Live.Created)
	if m.Live.Component != nil && m.Live.Reason == "" { // no update of it has ever failed
		started = cmp.Or(m.Live.Started(), m.Live.Modified)
	}
	seen.Deployed, err = m.contentOf(ctx, g.Config, catalog.ThisRun)
	if err != nil {
		return err
	}
	g.Held, seen.Current = g.Held.Renewed(seen.Deployed, started), seen.Deployed.IDs()
	if err := m.renewIDs(ctx, g, seen.Deployed); err != nil || g.Asked.Hash == "" {
		g.Essence = cmp.Or(g.Essence, m.fleet.Essence(*g, catalog.Content{Missing: seen.Deployed.Refs()}))
		return err
	}
	source, err := m.contentOf(ctx, g.Source, catalog.ThisRun)
	if err != nil {
		return err
	}
	g.Asked, seen.Current = g.Asked.Renewed(source, started), catalog.Union(seen.Current, source.IDs())
	if m.Record.Phase == Idle && g.Asked.Is(source.Edition()) {
		g.Essence = cmp.Or(m.fleet.Essence(*g, source), g.Essence)
	}
	return nil
}

func (m *Machine) warnOfImpairment(ctx context.Context) {
	summary, reason := "Endpoint is "+m.Live.Status, ""
	if text, canMask := m.Reason(); canMask {
		reason = m.region.Secrets.Hide(text)
	}
	switch types.EndpointStatus(m.Live.Status) {
	case types.EndpointStatusOutOfService:
		notice.Warn(ctx, summary, "%s takes no requests. An apply rolls it out again. %s", m.subject.Ref, reason)
	case types.EndpointStatusUpdateRollbackFailed:
		notice.Warn(ctx, summary, "%s serves a mix of two configurations: an update failed, and so did its rollback. "+
			"An apply rolls it out again. %s", m.subject.Ref, reason)
	}
}
