package rollout

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/apierr"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/catalog"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/custody"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/fleet"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/notice"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/object"
)

// A deployment keeps its last good releases as copies: a configuration with the sizes that it last ran with, and models that
// name the digests. They share nothing with any other release, so that one call to UpdateEndpoint is enough to go back.

// toKeep returns the newest release that is to be kept and has no copies yet, or nil.
func (r *Record) toKeep(keep int) *Release {
	for _, one := range r.previousAtRest(keep) {
		if one.hasObjects() && !one.Kept {
			return &one
		}
	}
	return nil
}

// keepsTooMany reports whether keep_releases has been lowered, or a kept release has lost an object.
func (r *Record) keepsTooMany(keep int) bool {
	return len(r.Previous.trimmed(keep).objects()) < len(r.Previous.objects())
}

// lookBack completes the proof of what serves, before it is left. It has none if it was adopted, or rolled out with no checks.
func (m *Machine) lookBack(ctx context.Context) error {
	g := &m.Record.Serving
	if m.lookedBack || m.status() != InService || !g.Verified || g.ByHand || (m.KeepReleases == 0 && !m.FastRevert) {
		return nil
	}
	m.lookedBack, g.Digests = true, m.Live.Digests().With(g.Digests)
	if g.Artifacts == nil && len(m.content.Artifacts()) > 0 {
		served, err := m.served(ctx)
		if apierr.IgnoreDenied(err) != nil {
			return err
		}
		g.Artifacts = m.region.ArtifactsAsOf(ctx, served.Artifacts(), m.started())
	}
	// A request that it fails counts in the metrics, so it is sent only if a candidate comes between that and the update.
	isUntested := g.Passed == nil && len(m.SmokeTests) > 0 && !m.Live.IsAtZero()
	if isUntested && m.FastRevert && m.TestFirst && !m.fast && m.checker.Passes(ctx, m.Live) {
		g.Passed = m.checker.SmokeFingerprints()
	}
	return nil
}

// keep copies one release. One that AWS will not make again is let go.
func (m *Machine) keep(ctx context.Context) error {
	r := m.Record
	release := *r.toKeep(m.KeepReleases)
	kept, err := m.copyRelease(ctx, release)
	switch {
	case m.region.AWS.WarnIfDenied(ctx, err, "a deployment keeps no earlier releases"):
	case apierr.Is(err, apierr.Invalid, apierr.Propagation, apierr.Quota):
		notice.Warn(ctx, "The previous release is not kept", "%s is not affected, but sagemaker_roll_back cannot take it back to revision "+
			"%s, of which AWS would not make a copy. To go back, revert the edit and apply.\n\nReason: %s", m.subject.Ref, release.Revision,
			apierr.Explain(err))
	case err != nil:
		return err
	}
	r.Previous = r.previous()
	*r.Previous.find(release.Essence) = *cmp.Or(kept, new(release.withoutObjects()))
	return nil
}

// copyRelease returns nil if new instances would not run the same: its objects are lost, or an artifact or a secret has changed.
func (m *Machine) copyRelease(ctx context.Context, release Release) (*Release, error) {
	way, err := m.contentAsItWas(ctx, release.Generation)
	if way == nil || (way.HasSecrets() && release.OtherSecrets) {
		return nil, err
	}
	if len(release.Artifacts) > 0 && len(m.region.ReadArtifacts(ctx, way.Artifacts()).Changed(release.Artifacts)) > 0 {
		return nil, nil
	}
	config, err := m.putCopies(ctx, release, way.Content)
	if byTag := withoutAWSImages(release.Digests); apierr.Is(err, apierr.Invalid) && !maps.Equal(byTag, release.Digests) {
		release.Digests = byTag
		config, err = m.putCopies(ctx, release, way.Content)
	}
	if err != nil {
		return nil, err
	}
	copies, err := m.region.Content(ctx, []catalog.Ref{catalog.ConfigRef(config)}, catalog.Recent)
	source := cmp.Or(release.WrittenAs, release.Source)
	release.Generation = fleet.Generation{
		Source: source, Revision: source, Config: config, Held: copies.Edition(), Objects: copies.IDs(),
		Declared: release.Declared, Essence: release.Essence, Attempt: release.Attempt, Proof: release.Proof, Verified: true,
	}
	release.Kept, release.HasSecrets, release.Capacity = true, way.HasSecrets(), nil
	if err != nil {
		return nil, err
	}
	return &release, nil
}

// putCopies returns the name of the configuration. Its mark says all that an action needs to know of the release.
func (m *Machine) putCopies(ctx context.Context, release Release, served catalog.Content) (config string, _ error) {
	source := cmp.Or(release.WrittenAs, release.Source)
	nameOf := func(model string) string { return custody.KeptModel(m.subject.Deployment, model, release.Attempt) }
	var orders []custody.Order
	order := func(spec *catalog.Spec, mark custody.Mark) {
		mark.Role, mark.Holder = custody.Child, m.subject.Deployment
		orders = append(orders, custody.Order{Spec: spec, Tags: m.Tags, Mark: mark})
	}
	for _, model := range served.Models {
		mark, err := m.region.CopyMark(ctx, model.Ref())
		if err != nil {
			return "", err
		}
		pinned := model.Pinned(release.Digests)
		if !slices.Equal(pinned.Images(), model.Images()) {
			mark.Content = fleet.TagsOf(model)
		}
		order(pinned.Renamed(nameOf(model.Ref().Name)), custody.Mark{CopyOf: mark.CopyOf, Content: mark.Content})
	}
	config = custody.KeptConfig(source, release.Attempt)
	mark := custody.Mark{CopyOf: source, Content: hashOf(release.Artifacts, served), Kept: release.Attempt.UnixMilli()}
	spec := served.Config.WithModels(nameOf).EditVariants(release.Capacity.Restore).Renamed(config).Sendable()
	order(spec, mark)
	orders[len(orders)-1].IsSame = func(old *catalog.Spec) bool { // a killed run has made it, and a model may have been made again since
		kept, err := m.region.Content(ctx, []catalog.Ref{old.Ref()}, catalog.Recent)
		return err == nil && isWhole(kept) && old.Covers(spec)
	}
	return config, m.put(ctx, orders)
}

// hashOf stands for the bytes of some content's artifacts. It is "" if it has none, or one could not be read.
func hashOf(etags catalog.ETags, c catalog.Content) string {
	if len(etags) == 0 || len(etags) != len(c.Artifacts()) {
		return ""
	}
	return object.Hash(etags)
}
