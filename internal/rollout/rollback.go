package rollout

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/apierr"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/catalog"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/custody"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/fleet"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/notice"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/object"
)

// This file holds the action that takes a deployment back to a kept release.

// RollBack takes a deployment to the kept release of a revision, or for "" to the one before what serves.
// If a rollout is unfinished, that is what served before it.
func (m *Machine) RollBack(ctx context.Context, revision string) error {
	const nothing = "Nothing was rolled back"
	m.goal = Goal{Failed: true, ByAction: true}
	if err := m.openForAction(ctx, nothing); err != nil {
		return err
	}
	r := m.Record
	isRevert := m.isOnTrial() && r.Previous.find(r.Target.Essence) != nil // it goes back already
	if m.isOnTrial() && isNamed(r.Fallback, revision) {
		revision, isRevert = "", false
	}
	if revision != "" && !isNamed(r.Serving, revision) { // one that cannot be gone back to must stop nothing
		if _, _, err := m.readKept(ctx, revision); err != nil {
			return err
		}
	}
	if m.isOnTrial() && !isRevert {
		if err := m.stopRollout(ctx, r.isAbortable()); err != nil || revision == "" {
			return err
		}
	}
	if m.Live.Busy() {
		notice.Progress(ctx, m.subject.String()+": waiting for the update that is under way")
		if err := m.await(ctx, nil); err != nil {
			return m.explainUnfinished(err)
		}
	}
	if isRevert && revision == "" && r.Serving.Attempt.Equal(r.Target.Attempt) {
		return m.tellOutcome(ctx)
	}
	// An earlier invocation may have been cut off, and then this one must not go back a second time.
	if isResumed := r.RollingBack && revision == ""; !isResumed && !isNamed(r.Serving, revision) {
		if err := m.chooseKept(ctx, revision); err != nil {
			return err
		}
	}
	if err := m.run(ctx); err != nil {
		return err
	}
	return m.tellOutcome(ctx)
}

func isNamed(g fleet.Generation, revision string) bool {
	return revision != "" && (revision == g.Source || strings.EqualFold(revision, g.Config))
}

// chooseKept makes a kept release the fallback, and marks what serves as unwanted.
func (m *Machine) chooseKept(ctx context.Context, revision string) error {
	r := m.Record
	if m.status() != InService {
		return apierr.Problemf("Nothing was rolled back", "%s is %s. Only one that is InService can be rolled back. Revert the edit and "+
			"apply, to repair or replace it.", m.subject.Ref, m.condition())
	}
	content, mark, err := m.readKept(ctx, revision)
	if err != nil {
		return err
	}
	config := content.Config
	kept := fleet.Generation{Source: mark.CopyOf, Revision: mark.CopyOf, Config: config.Ref().Name, Held: content.Edition(),
		Objects: content.IDs(), Declared: config.Capacities()}
	if known := r.Previous.keptAs(kept.Config); known != nil {
		kept = known.Generation
	}
	kept.Attempt = r.nextAttempt()
	r.RollingBack = r.RollingBack || r.Phase == Idle
	r.withdrawSince(kept, time.Now(), r.Serving)
	r.change(func() { r.Fallback, r.Capacity = kept, m.capacityFor(config) })
	r.Serving.Aborted, r.Serving.Verified, m.seen.TurnedBack = true, false, false
	notice.Progress(ctx, fmt.Sprintf("%s: rolling back to revision %s", m.subject.Ref, mark.CopyOf))
	return nil
}

// readKept returns a kept release with the mark of its configuration, or says why new instances would not run what it did.
func (m *Machine) readKept(ctx context.Context, revision string) (content catalog.Content, mark custody.Mark, err error) {
	config, err := m.findKept(ctx, revision)
	if err != nil {
		return content, mark, err
	}
	mark = m.region.MarkOf(config)
	content, err = m.region.Content(ctx, []catalog.Ref{config.Ref()}, catalog.Recent)
	if err = cmp.Or(err, m.region.RequireApproved(ctx, content.Models...), m.checker.CheckFit(content)); err != nil {
		return content, mark, err
	}
	if !isWhole(content) {
		return content, mark, apierr.Problemf("Nothing was rolled back", "Revision %s is lost: %s. What serves is unchanged. "+
			"Name another revision from `releases`, or revert the edit and apply.", mark.CopyOf, lossOf(content))
	}
	if mark.Content == "" {
		return content, mark, nil
	}
	if now := hashOf(m.region.ReadArtifacts(ctx, content.Artifacts()), content); now != "" && now != mark.Content {
		err = apierr.Problemf("Nothing was rolled back", "An artifact of revision %s has been overwritten since it served, so new "+
			"instances would not run the same model. What serves is unchanged. Put the old artifact back, or name another revision.",
			mark.CopyOf)
	}
	return content, mark, err
}

// capacityFor returns the sizes that a kept release ran with, but no fewer instances of a type than serve now.
func (m *Machine) capacityFor(kept *catalog.Spec) catalog.Capacities {
	all := kept.Capacities()
	for name, c := range all {
		if m.Record.Serving.Declared[name].InstanceType == c.InstanceType {
			c.Count = max(c.Count, m.Live.Capacities()[name].Count)
			all[name] = c
		}
	}
	return all
}

// findKept reads the marks. A revision may also be the name of its kept configuration.
func (m *Machine) findKept(ctx context.Context, revision string) (*catalog.Spec, error) {
	all, unmarked, err := m.region.FindKept(ctx, m.subject.Name)
	if err != nil {
		return nil, err
	}
	serving := slices.IndexFunc(all, func(config *catalog.Spec) bool { return m.region.MarkOf(config).CopyOf == m.Record.Serving.Source })
	var choices []string
	for i, config := range all {
		mark := m.region.MarkOf(config)
		isPrevious := revision == "" && i > serving
		if isPrevious || revision == mark.CopyOf || strings.EqualFold(revision, config.Ref().Name) {
			return config, nil
		}
		if i != serving {
			choices = append(choices, fmt.Sprintf("%s, of %s", mark.CopyOf, time.UnixMilli(mark.Kept).UTC().Format(time.RFC3339)))
		}
	}
	kept := "It keeps no other. Revert the edit and apply instead.\n\nOnly a sagemaker_deployment keeps releases: as many good ones as " +
		"keep_releases says, and none whose secret or artifact has changed since."
	if len(choices) > 0 {
		kept = "It keeps these revisions:\n\n  " + strings.Join(choices, "\n  ")
	}
	if len(unmarked) > 0 {
		kept += fmt.Sprintf("\n\nThe tag %s is missing from %s: it has been removed, or that is another object now. If `releases` still lists "+
			"it after a refresh, go back to it with `aws sagemaker update-endpoint`.", object.OwnerKey, catalog.List(unmarked))
	}
	return nil, apierr.Problemf("Nothing was rolled back", "%s has no %s. %s", m.subject.Ref,
		map[bool]string{true: "earlier release", false: fmt.Sprintf("release %q", revision)}[revision == ""], kept)
}
