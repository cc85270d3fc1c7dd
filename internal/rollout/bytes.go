package rollout

import (
	"cmp"
	"context"
	"maps"
	"strings"
	"time"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/apierr"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/catalog"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/images"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/notice"
)

// New instances fetch their images, artifacts and secrets again, whatever the edit was. This file
// decides which bytes they get, and whether those are known to have passed.

// hasChecks reports whether anything may ask later what the fleet has run.
func (m *Machine) hasChecks() bool {
	return m.checker.HasTests() || m.TestFirst || m.FastRevert || m.Guards.Watches()
}

// chooseBytes reads the artifacts, and looks at what serves. The first time, it settles whether this is a fast revert.
func (m *Machine) chooseBytes(ctx context.Context) (err error) {
	if !m.hasChecks() {
		return nil
	}
	artifacts := m.region.ReadArtifacts(ctx, m.content.Artifacts())
	if changed := artifacts.Changed(m.bytes.Artifacts); m.proven && len(changed) > 0 {
		return apierr.Problemf("An artifact has changed", "%s %s was overwritten after it had been tested. Apply again to test it as it is now.",
			m.unchanged(), strings.Join(changed, " and "))
	}
	if !m.proven {
		m.bytes.Artifacts = artifacts
	}
	if m.Live == nil {
		return nil
	}
	if !m.chosen {
		if m.fast, err = m.isFastRevert(ctx, artifacts); err != nil {
			return err
		}
		if m.fast {
			m.bytes.Digests, m.proven = m.Record.earlier(m.goal.Generation).Digests, true
		}
	}
	m.chosen = true
	return m.lookAtServing(ctx, !m.fast && (m.proven || !m.TestFirst)) // only the last look before the update has to be sure
}

// lookAtServing notes its digests, for the way back, and whether it keeps the limits.
func (m *Machine) lookAtServing(ctx context.Context, isPatient bool) (err error) {
	g := &m.Record.Serving
	g.Digests = m.Live.Digests().With(g.Digests)
	g.Failing, err = m.watchOf(m.Guards, m.answering()).IsFailing(ctx, isPatient)
	g.Failing = g.Failing || m.fast
	return err
}

// isFastRevert reports whether the goal is an earlier release, and is sure to fetch the same bytes.
func (m *Machine) isFastRevert(ctx context.Context, artifacts catalog.ETags) (bool, error) {
	r := m.Record
	release := r.earlier(m.goal.Generation)
	if !m.FastRevert || !r.isFastRevert(m.goal.Generation, m.checker.Fingerprints()) || !release.Knows(m.content, artifacts) {
		return false, nil
	}
	differ, err := m.hasNewSecrets(ctx)
	return !differ && (m.content.Secrets() == "" || !release.OtherSecrets), err
}

// hasNewSecrets reports whether the goal has secrets that are not known to be those which serve. They are compared with what AWS holds.
func (m *Machine) hasNewSecrets(ctx context.Context) (bool, error) {
	if m.Live == nil || m.content.Secrets() == "" {
		return false, nil
	}
	served, err := m.served(ctx)
	return served.Secrets() != m.content.Secrets(), apierr.IgnoreDenied(err)
}

// served returns the content that the serving instances were started from. It is empty if that is lost.
func (m *Machine) served(ctx context.Context) (catalog.Content, error) {
	way, err := m.contentAsItWas(ctx, m.Record.Serving)
	if way == nil || !way.IsOlder(m.started()) {
		return catalog.Content{}, err
	}
	if m.Live.Component != nil {
		way.Inline = m.Live.Component.Specs()
	}
	return way.Content, nil
}

// started returns a time by which the serving instances had been started.
func (m *Machine) started() time.Time { return cmp.Or(m.Live.Started(), m.Live.Modified) }

// unpin answers a refusal of the target, which may be one of a digest. It returns nil if the target is to be prepared another way.
func (m *Machine) unpin(ctx context.Context, refusal error) error {
	if len(m.bytes.Digests) == 0 || !apierr.Is(refusal, apierr.Invalid) {
		return refusal
	}
	if m.fast || m.keepsDigests { // an old image may be gone, so its tag has to prove itself
		m.bytes.Digests, m.fast, m.proven, m.seen.Prepared = nil, false, false, false
		m.keepsDigests, m.pullsAfresh = false, true
		return nil
	}
	kept := withoutAWSImages(m.bytes.Digests)
	if len(kept) == len(m.bytes.Digests) {
		return refusal
	}
	notice.Warn(ctx, "An image is deployed by its tag", "AWS has refused one of its own images by digest, so %s fetches it by tag, and "+
		"is tested once more when it serves: %s", m.subject.Ref, apierr.Explain(refusal))
	m.bytes.Digests, m.seen.Prepared = kept, false
	return nil
}

// withoutAWSImages leaves out the digests that AWS may refuse.
func withoutAWSImages(digests catalog.Digests) catalog.Digests {
	rest := maps.Clone(digests)
	maps.DeleteFunc(rest, func(tag, _ string) bool { return images.BuiltIn().IsAWS(tag) })
	return rest
}
