package rollout

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/apierr"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/catalog"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/custody"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/fleet"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/notice"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/object"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/proof"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/smoke"
)

// lastChance is how long a run that is over waits for its candidate, which SageMaker does not delete while it starts.
const lastChance = 45 * time.Minute

// incarnation stands for the fleet in the names of what belongs to it. Those are written to AWS, so the method must never change.
func (m *Machine) incarnation() string {
	return object.Hash(m.subject.Kind, strings.ToLower(m.subject.Name), m.Record.Created.UnixMilli())[:8]
}

// candidateRef can be worked out from state alone, should the record go with the fleet's tags.
func (m *Machine) candidateRef() catalog.Ref {
	return custody.CandidateOf(m.subject.Ref, m.incarnation())
}

func (m *Machine) planCandidate(ctx context.Context) (err error) {
	r, name := m.Record, m.candidateRef().Name
	var served catalog.Content
	hasPassed := r.Serving.Verified && !r.Serving.ByHand && r.Serving.HasPassed(m.checker.Fingerprints())
	if hasPassed && !m.pullsAfresh && r.Serving.Triggers == r.Target.Triggers && m.Live.Endpoint != nil {
		if served, err = m.served(ctx); err != nil {
			return err
		}
	}
	candidate, err := m.fleet.Candidate(ctx, m.state(), name, served)
	if err != nil {
		return err
	}
	if m.keepsDigests = len(candidate.Kept) > 0; candidate.Create == nil {
		m.proven, m.bytes.Digests = true, candidate.Kept.With(m.bytes.Digests)
		return nil
	}
	m.candidate = candidate
	return m.checkPermission(ctx, name, candidate.Config, false)
}

// noteCandidate looks for an earlier one first. So a role that may not see a candidate gets none in its record.
func (m *Machine) noteCandidate(ctx context.Context) (save bool, _ error) {
	if _, err := m.region.Find(ctx, m.candidateRef(), time.Time{}); err != nil {
		return false, m.explainNoCandidate(ctx, err)
	}
	m.Record.Candidate, m.seen.CandidateHidden = true, false
	return true, nil
}

func (m *Machine) prove(ctx context.Context) error {
	live, err := m.startCandidate(ctx)
	if err != nil {
		return m.explainNoCandidate(ctx, err)
	}
	if !m.candidate.OnlyHosts {
		m.Record.attemptAt(m.Record.Target).noteImages(live.Images(), m.bytes.Digests)
	}
	if live.Status != catalog.InService {
		advice := map[bool]string{true: needsRoom + ".", false: m.nextStep()}[apierr.LacksRoom(live.Reason)]
		return apierr.Problemf("Candidate failed to start", "%s The new model did not start on a candidate, %s. %s\n\n%s",
			m.unchanged(), live.Ref, advice, m.checker.Diagnose(ctx, live, live.Created, live.Reason))
	}
	if err = m.compareWithLive(ctx); err == nil && !m.candidate.OnlyHosts {
		err = m.examine(ctx, live, m.candidate.Due)
	}
	if err == nil {
		err = m.proveAdapters(ctx)
	}
	switch kind := kindOf(err, smokeTest); {
	case ctx.Err() != nil:
		return ctx.Err()
	case smoke.IsFailure(err) && m.Record.Serving.NewBase && m.Record.Serving.Spec == m.goal.Spec:
		return m.explainNewBase(kind, m.checker.Diagnose(ctx, live, live.Created, err.Error()))
	case smoke.IsFailure(err):
		return apierr.Problemf(kind.failed, "%s The new model failed on a candidate, and answered no customer. %s\n\n%s",
			m.unchanged(), m.nextStep(), m.checker.Diagnose(ctx, live, live.Created, err.Error()))
	case err != nil:
		return apierr.Problemf(kind.notRun, "%s The new model could not be tested on its candidate.\n\n%w", m.unchanged(), err)
	}
	m.proven, m.seen.Unproven, m.bytes.Digests = true, false, m.candidate.Kept.With(m.bytes.Digests)
	if !m.candidate.OnlyHosts {
		m.bytes.Digests = m.bytes.Digests.With(live.Digests())
	}
	m.checker.CompareWithNothing() // by the time that it serves, the live model's answers are old
	return nil
}

// examine sends the smoke tests, and then the replays, to a model that has no customers.
func (m *Machine) examine(ctx context.Context, on *catalog.Live, isDue proof.Due) error {
	if err := m.checker.Ask(ctx, on, isDue); err != nil {
		return err
	}
	return m.checker.Replay(ctx, on, isDue, m.Live, m.fleesLive())
}

// drawSamples reads the requests of the replays, once in a run.
func (m *Machine) drawSamples(ctx context.Context) error {
	return m.checker.Draw(ctx, m.subject.Ref, m.Live, m.content.Config)
}

// fleesLive reports whether the goal is a release that was good. It is never refused for differing from the live model.
func (m *Machine) fleesLive() bool {
	release := m.Record.earlier(m.goal.Generation)
	return m.fast || (release != nil && len(m.bytes.Artifacts.Changed(release.Artifacts)) == 0)
}

// compareWithLive gets the answers that those to the smoke tests are compared with.
func (m *Machine) compareWithLive(ctx context.Context) error {
	if m.fleesLive() {
		m.checker.CompareWithNothing()
		return nil
	}
	return m.checker.CompareWith(ctx, m.Live)
}

// startCandidate returns it once it is at rest.
func (m *Machine) startCandidate(ctx context.Context) (*catalog.Live, error) {
	ref, mark := m.candidateRef(), custody.Mark{Role: custody.Scratch, Workspace: m.region.Workspace}
	if earlier, _ := m.region.LastSeen(ref); earlier != nil { // it may still be on its way out
		if err := m.region.Delete(ctx, fleet.Deletion{Ref: ref, Created: earlier.Created}); err != nil {
			return nil, err
		}
	}
	if config := m.candidate.Config; config != nil {
		m.region.Know(catalog.ID{Ref: config.Ref()}, mark)
		order := custody.Order{Spec: config, Tags: m.Tags, Mark: mark, IsSame: func(*catalog.Spec) bool { return false }}
		if _, _, err := m.region.Put(ctx, &order); err != nil {
			return nil, err
		}
	}
	return m.startScratch(ctx, ref, m.candidate.Create)
}

// startScratch creates a candidate, or an adapter of one, and returns it once it is at rest.
func (m *Machine) startScratch(
	ctx context.Context, ref catalog.Ref, create func(context.Context, object.Tags) error,
) (*catalog.Live, error) {
	tags := m.Tags
	if len(tags) < object.MaxTags { // its name is enough to know it by
		tags = custody.Mark{Role: custody.Scratch, Workspace: m.region.Workspace}.On(tags)
	}
	if err := create(ctx, tags); err != nil {
		return nil, err
	}
	return m.region.Await(ctx, catalog.Watch{Ref: ref, Done: catalog.Resting})
}

const needsRoom = "The new model is first tested on a temporary candidate, which needs quota or room beside it. " +
	"Make that room, or set test_before_traffic = false"

func (m *Machine) explainNoCandidate(ctx context.Context, err error) error {
	switch {
	case ctx.Err() != nil:
		return err
	case apierr.Is(err, apierr.Quota) || apierr.LacksRoom(err.Error()):
		return apierr.Problemf("No room for a candidate", "%s %s to test the new model only once it serves.\n\n%w", m.unchanged(), needsRoom, err)
	}
	return apierr.Problemf("Candidate failed to start", "%s Its candidate, %s, could not be started.\n\n%w", m.unchanged(), m.candidateRef(),
		err)
}

// deleteCandidate waits until it is gone, unless an update follows that needs at most its quota. That waits if it is refused.
func (m *Machine) deleteCandidate(ctx context.Context) error {
	goesOn := m.proven && !m.goal.Failed
	if err := m.endCandidate(ctx, goesOn && m.candidate != nil && m.candidate.OnlyTakesQuota); err != nil {
		return fmt.Errorf("deleting its candidate: %w", err)
	}
	if !goesOn {
		return nil
	}
	m.seen.Prepared = false // much time has passed, and the counts may have moved
	return m.await(ctx, nil)
}

// followLeavingCandidate finds out how a deletion has ended that was not waited for. If the read fails, the next run asks again.
func (m *Machine) followLeavingCandidate(ctx context.Context) {
	r := m.Record
	if !r.CandidateLeaving {
		return
	}
	switch live, err := m.region.Find(ctx, m.candidateRef(), time.Time{}); {
	case err != nil:
	case live == nil:
		r.CandidateLeaving = false
	case live.Status == catalog.Deleting:
		m.region.NoteLeaving(live)
	default:
		r.CandidateLeaving, r.Candidate = false, true
		notice.Warn(ctx, "A candidate was not deleted", "%s is %s after its deletion, which is tried again. Until it is gone, it counts "+
			"against the quota. %s", live.Ref, live.Status, m.region.Secrets.Hide(live.Reason))
	}
}

// deleteCandidateAtLast is for a run that ends with a candidate, after a timeout or Ctrl-C above all.
func (m *Machine) deleteCandidateAtLast(ctx context.Context) {
	m.followLeavingCandidate(ctx)
	if !m.Record.Candidate || m.seen.CandidateHidden || m.goal.ByAction || m.status() == TakenOver {
		return
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), lastChance)
	defer cancel()
	if err := m.endCandidate(ctx, true); err != nil {
		notice.Warn(ctx, "A candidate is still billed", "%s could not be deleted. The next apply or destroy of %s does that: %s",
			m.candidateRef(), m.subject.Ref, apierr.Explain(err))
	}
}

// endCandidate deletes the candidate and its configuration, if they are there. What the role may neither see nor delete blocks nothing.
func (m *Machine) endCandidate(ctx context.Context, noWait bool) error {
	ref := m.candidateRef()
	live, err := m.region.Find(ctx, ref, time.Now()) // it may have been created just now
	if apierr.Is(err, apierr.Denied) {
		if refusal := m.region.SendDelete(ctx, ref); apierr.Is(refusal, apierr.Denied) {
			m.seen.CandidateHidden = true
			notice.Warn(ctx, "A candidate cannot be looked for", "An earlier rollout may have left %s, which the role may neither read nor "+
				"delete. If it exists, it is billed: delete it by hand.", ref)
			return nil
		}
		live, err = m.region.Find(ctx, ref, time.Now())
	}
	if live != nil {
		// Its models are known only from here if the record has been lost.
		runs, _ := m.region.Content(ctx, live.Deployed(), catalog.Recent)
		m.Record.Remember(catalog.IDs(catalog.Without(runs.Refs(), []catalog.Ref{catalog.ConfigRef(ref.Name)})...)...)
		err = m.region.Delete(ctx, fleet.Deletion{Ref: ref, Created: live.Created, NoWait: noWait})
		if m.Record.CandidateLeaving = err == nil && noWait; m.Record.CandidateLeaving {
			m.region.NoteLeaving(live)
		}
	}
	if config := catalog.ConfigRef(ref.Name); err == nil && ref.Kind == apierr.Endpoint {
		if err = m.region.Discard(ctx, config); apierr.Is(err, apierr.Denied) { // it costs nothing, so the sweep will do
			m.Record.Remember(catalog.ID{Ref: config})
			err = nil
		}
	}
	m.Record.Candidate = err != nil
	return err
}
