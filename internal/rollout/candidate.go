package rollout

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/sagemaker"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/apierr"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/catalog"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/guardrail"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/notice"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/object"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/smoke"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/wait"
)

// lastChance is how long a run that is over waits for its candidate, which SageMaker does not delete while it starts.
const lastChance = 45 * time.Minute

// candidate is a throwaway fleet that no customer knows of.
type candidate struct {
	// create makes one create call. config is what an endpoint needs for that, and isDue picks the variants to test.
	create func(ctx context.Context, tags object.Tags) error
	config *catalog.Spec
	isDue  due
	to     smoke.Target
}

// proof is what one run knows of how its target is tried out.
type proof struct {
	// attempt tells this run's alarms from those of an earlier one.
	attempt int64
	// fast is set on the quick way back, and proven once a candidate has passed.
	fast, proven bool
	candidate    *candidate
	stages       guardrail.Stages
	// raised are the alarms that this run has made.
	raised []string
	// baselines are the live model's answers; nil unless it has been asked.
	baselines map[trial]*smoke.Answer
}

// incarnation stands for the fleet in the names of what belongs to it. Those are written to AWS, so the method must never change.
func (m *Machine) incarnation() string {
	return object.Hash(m.ref.Kind, strings.ToLower(m.ref.Name), m.Record.Created.UnixMilli())[:8]
}

// candidateRef can be worked out from state alone, should the record go with the fleet's tags.
func (m *Machine) candidateRef() catalog.Ref {
	stem := strings.TrimRight(m.ref.Name[:min(len(m.ref.Name), 42)], "-")
	return catalog.Ref{Kind: m.ref.Kind, Name: stem + "-tfcandidate-" + m.incarnation()}
}

// prepareProof does all that can fail cheaply before a candidate is paid for.
func (m *Machine) prepareProof(ctx context.Context) (err error) {
	m.candidate = nil
	if m.request.TestFirst && !m.fast && !m.proven {
		m.candidate, err = m.fleet.planCandidate(ctx)
	}
	if m.candidate != nil {
		err = m.checkLeaveToInvoke(ctx, m.candidate.to, m.candidate.config, false)
	}
	if err != nil {
		return err
	}
	m.seen.Unproven = m.candidate != nil
	return m.raiseAlarms(ctx)
}

func (m *Machine) prove(ctx context.Context) error {
	r, ref := m.Record, m.candidateRef()
	r.Candidate = true
	if err := m.saveFirst(ctx, "its candidate"); err != nil {
		r.Candidate = false
		return err
	}
	live, err := m.startCandidate(ctx)
	if err != nil {
		return m.explainNoCandidate(ctx, err)
	}
	if live.Status != catalog.InService {
		return apierr.Problemf("Candidate failed to start", "%s The new model did not start on a candidate, %s.%s\n\n%s",
			m.unchanged(), ref, roomAdvice(live.Reason), m.diagnoseOn(ctx, live, live.Created, live.Reason))
	}
	err = m.askLive(ctx)
	if err == nil {
		err = m.ask(ctx, live, m.candidate.isDue)
	}
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case smoke.IsFailure(err):
		return apierr.Problemf(checkFailed, "%s The new model failed on a candidate, and answered no customer.\n\n%s",
			m.unchanged(), m.diagnoseOn(ctx, live, live.Created, err.Error()))
	case err != nil:
		return apierr.Problemf("Smoke test could not be run", "%s The new model could not be tested on its candidate.\n\n%w", m.unchanged(), err)
	}
	// By the time that it serves, the live model's answers are old.
	m.proven, m.baselines = true, map[trial]*smoke.Answer{}
	return nil
}

// startCandidate returns it once it is at rest.
func (m *Machine) startCandidate(ctx context.Context) (*catalog.Live, error) {
	ref := m.candidateRef()
	if err := m.deleteCandidate(ctx, time.Time{}, true); err != nil { // an earlier one may still be on its way out
		return nil, err
	}
	tags := m.request.Tags.MarkedIfRoom(catalog.MarkCandidate, m.ref.Name)
	creation := object.Creation{
		Subject: ref.Kind, Name: ref.Name, Needs: apierr.Model,
		Call: func(ctx context.Context) error { return m.Catalog.Secrets.HideIn(m.candidate.create(ctx, tags)) },
		Matches: func(ctx context.Context) (bool, error) {
			_, err := m.Catalog.Describe(ctx, ref)
			return err == nil, err
		},
	}
	if config := m.candidate.config; config != nil {
		creation.Needs = apierr.EndpointConfig
		if _, err := m.Catalog.Ensure(ctx, config, tags, func(*catalog.Spec) (bool, error) { return true, nil }); err != nil {
			return nil, err
		}
	}
	if err := object.Create(ctx, creation); err != nil {
		return nil, err
	}
	return m.Catalog.Await(ctx, catalog.Watch{Ref: ref, Done: catalog.Resting})
}

func (m *Machine) unchanged() string {
	return fmt.Sprintf("%s is unchanged, and still serves %s.", m.ref, m.named(m.fleet.deployed()))
}

func (m *Machine) explainNoCandidate(ctx context.Context, err error) error {
	switch {
	case ctx.Err() != nil:
		return err
	case apierr.Is(err, apierr.Quota) || apierr.LacksRoom(err.Error()):
		return apierr.Problemf("No room for a candidate", "%s A candidate needs room beside it. Make that room, or set "+
			"test_before_traffic = false to test the new model only once it serves.\n\n%w", m.unchanged(), err)
	}
	return apierr.Problemf("Candidate failed to start", "%s Its candidate, %s, could not be started.\n\n%w", m.unchanged(), m.candidateRef(),
		err)
}

func roomAdvice(reason string) string {
	if !apierr.LacksRoom(reason) {
		return ""
	}
	return " A candidate needs room beside it. Make that room, or set test_before_traffic = false."
}

// dismiss waits until the candidate is gone, since the new fleet may need its quota.
func (m *Machine) dismiss(ctx context.Context) error {
	if err := m.deleteCandidate(ctx, time.Now(), true); err != nil {
		return fmt.Errorf("deleting its candidate: %w", err)
	}
	m.Record.Candidate = false
	if !m.proven || m.goal.Failed {
		return nil
	}
	return m.await(ctx, nil) // much time has passed
}

// dismissAtLast is for a run that ends with a candidate, after a timeout or Ctrl-C above all.
func (m *Machine) dismissAtLast(ctx context.Context) {
	r := m.Record
	if !r.Candidate {
		return
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), lastChance)
	defer cancel()
	if err := m.deleteCandidate(ctx, time.Now(), false); err != nil {
		notice.Warn(ctx, "A candidate is still billed", "%s could not be deleted. The next apply or destroy of %s does that: %s",
			m.candidateRef(), m.ref, apierr.Explain(err))
		return
	}
	r.Candidate = false
	r.Seq++
}

// deleteCandidate deletes the candidate and its configuration, if they are there. The absence of one that may have been
// created just now is confirmed. Unless it is patient, it leaves SageMaker to finish the deletion.
func (m *Machine) deleteCandidate(ctx context.Context, created time.Time, patient bool) error {
	ref := m.candidateRef()
	live, err := m.Catalog.Find(ctx, ref, created)
	if live != nil {
		err = m.endCandidate(ctx, ref, patient)
	}
	if err != nil || ref.Kind != apierr.Endpoint {
		return err
	}
	config := catalog.ConfigRef(ref.Name)
	if created.IsZero() {
		m.Catalog.MayBeAbsent(config)
	}
	m.Catalog.Discard(config)
	return m.Catalog.DeleteMarked(ctx, config, catalog.MarkCandidate)
}

func (m *Machine) endCandidate(ctx context.Context, ref catalog.Ref, patient bool) error {
	client := m.Catalog.AWS.SageMaker()
	err := wait.Retry(ctx, 0, wait.On(apierr.Busy), func() error {
		live, err := m.Catalog.Await(ctx, catalog.Watch{Ref: ref, Done: append([]string{catalog.Deleting, wait.Gone}, catalog.Resting...)})
		switch {
		case err != nil, live != nil && live.Status == catalog.Deleting:
		case ref.Kind == apierr.Endpoint:
			_, err = client.DeleteEndpoint(ctx, &sagemaker.DeleteEndpointInput{EndpointName: &ref.Name})
		default:
			_, err = client.DeleteInferenceComponent(ctx, &sagemaker.DeleteInferenceComponentInput{InferenceComponentName: &ref.Name})
		}
		return apierr.IgnoreMissing(err, ref.Kind)
	})
	if err != nil || !patient {
		return err
	}
	_, err = m.Catalog.Await(ctx, catalog.Watch{Ref: ref, Done: []string{wait.Gone}})
	return err
}

// findStrays looks for what a rollout has left of a fleet that is gone, and its record with it.
// A role that may not look cannot have made any.
func (m *Machine) findStrays(ctx context.Context) error {
	r, ref := m.Record, m.candidateRef()
	if r.Created.IsZero() {
		return nil
	}
	live, liveErr := m.Catalog.Find(ctx, ref, time.Time{})
	var alarms []string
	var alarmsErr error
	if m.HasAlarms || live != nil { // others should not depend on CloudWatch
		alarms, alarmsErr = m.findAlarms(ctx)
	}
	var configs []catalog.Ref
	var configErr error
	if ref.Kind == apierr.Endpoint {
		configs, configErr = m.Catalog.Existing(ctx, []catalog.Ref{catalog.ConfigRef(ref.Name)})
	}
	r.Candidate, r.Alarms = r.Candidate || live != nil || len(configs) > 0, append(r.Alarms, alarms...)
	return errors.Join(unlessDenied(liveErr), unlessDenied(alarmsErr), configErr)
}

func unlessDenied(err error) error {
	if apierr.Is(err, apierr.Denied) {
		return nil
	}
	return err
}
