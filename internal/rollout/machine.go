package rollout

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/cloudwatch"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/apierr"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/awsclient"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/catalog"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/custody"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/fleet"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/guardrail"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/notice"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/object"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/proof"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/replay"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/scaling"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/smoke"
)

// Service works on one region for one run of Terraform.
type Service struct {
	*fleet.Region
	old OldFormats
}

// OldFormats reads what earlier releases have stored.
type OldFormats interface {
	custody.OldMarks
	// Record reads the JSON of a record of any format.
	Record(text []byte) (*Record, error)
	// BackupOf names the backup of an object whose creation time the record lacks, for a fleet on some configuration or models.
	BackupOf(of, fleet catalog.Ref, deployed string) catalog.Ref
}

// New returns the Service of the clients' region.
func New(clients *awsclient.Clients, workspace string, old OldFormats) *Service {
	s := &Service{old: old}
	gate := &custody.Gate{Catalog: &catalog.Catalog{AWS: clients}, Workspace: workspace, HoldsOf: s.holdsOf, Old: old}
	s.Region = &fleet.Region{Gate: gate, Scaling: scaling.New(gate, s.scalingAside)}
	return s
}

// Request holds what both kinds of fleet are asked.
type Request struct {
	// Holder is the resource instance's token, and ARN the fleet's, as state has them.
	Holder, ARN     string
	Tags            object.Tags
	LogLines        int
	PreserveScaling bool
	// KeepReleases is 0 for all but a deployment.
	KeepReleases int

	SmokeTests []smoke.Test
	Replays    []replay.Replay
	// TestFirst tries a new generation on a candidate. FastRevert goes back to the previous one without that, and without stages.
	TestFirst, FastRevert bool
	Guards                guardrail.Policy
	// NoAbortAlarm has a deployment_config sent just as it is written.
	NoAbortAlarm bool
}

// Machine does one operation on one fleet. Whenever a method returns, Record tells the truth.
type Machine struct {
	Request
	Record *Record
	// Live is the last read; nil if there is no such fleet.
	Live *catalog.Live

	region  *Service
	fleet   fleet.Fleet
	subject fleet.Subject
	store   store
	checker proof.Checker
	alarms  proof.Alarms

	goal    Goal
	content catalog.Content // the goal's
	seen    Observation
	// reviewed is what the plan has seen. It is nil once this run has changed the fleet.
	reviewed *fleet.Reviewed
	// fault is the check that what served has failed in this run, if any.
	fault *fault
	attempt
	narrator
	// sent is set once an update has been sent. unmaskable is a failure reason that may quote the secrets of an earlier run.
	sent       bool
	unmaskable string
	// room waits for candidates that are being deleted, when the quota is full.
	room fleet.Room
	// hadAbortAlarm says that an earlier run may have left one.
	hadAbortAlarm bool
	// barred is Foreign or TakenOver if the fleet that was read is not this instance's to work on, and otherwise zero.
	barred                     Status
	withComponents, handedOver bool
	creating, refreshing       bool
	anyHolder                  bool // there is no holder to compare the mark with
	overtaken                  bool // an update from outside has followed this run's
	misplaced                  bool // what hosted it is gone, or is not what its create asks for
	blind                      bool // the role may not read its objects
}

// attempt is what one run has worked out for its steps.
type attempt struct {
	// number tells this run's alarms from those of an earlier one.
	number int64
	// began is its target's Attempt, once it has one.
	began time.Time
	// update leads to the target, or back to the fallback.
	update    fleet.Update
	stages    guardrail.Stages
	newAlarms []*cloudwatch.PutMetricAlarmInput
	// madeAlarms are those that exist. They are put again when a candidate has led to another configuration.
	madeAlarms []string
	candidate  *fleet.Candidate
	resize     fleet.Resize
	// backedUp are the objects of the fallback that are only in backups.
	backedUp map[catalog.Ref]catalog.Ref
	// aside is the autoscaling that is about to be deregistered.
	aside []scaling.Saved
	// bytes are what the next instances are to fetch, and tested the content that the candidate was made from.
	bytes  fleet.Proof
	tested catalog.Content
	// chosen is set once it is settled whether this is a fast revert. proven is set once the bytes are known to pass the smoke tests.
	chosen, fast, proven bool
	// keepsDigests says that a variant skips the candidate by the digests that it runs. pullsAfresh is set once AWS has refused those.
	keepsDigests, pullsAfresh bool
	// lookedBack is set once the proof of what is left is complete, and unabortable if there can be no abort alarm.
	lookedBack, unabortable bool
	// arrived is set once the update has ended well.
	arrived bool
	// fallback words what is gone back to, and is "" if there is nothing.
	fallback string
	// remedied holds the refusals of the update that a step has answered already.
	remedied map[Step]bool
}

// Machine returns that of a fleet, whose record state has.
func (s *Service) Machine(f fleet.Fleet, request Request, r *Record) *Machine {
	m := &Machine{
		Request: request, Record: r, region: s, fleet: f, subject: f.Subject(), store: store{Service: s},
		checker: proof.Checker{Catalog: s.Catalog, Tests: request.SmokeTests, Replays: request.Replays, LogLines: request.LogLines},
		alarms:  proof.Alarms{Catalog: s.Catalog, Fleet: f.Subject().Ref},
	}
	m.checker.Report, m.goal.Keep = m.noteResult, request.KeepReleases
	return m
}

func (m *Machine) aim(ctx context.Context) (err error) {
	m.goal.Generation, m.content, err = m.fleet.Goal(ctx, m.state(), false)
	m.goal.Essence, m.blind = m.fleet.Essence(m.goal.Generation, m.content), m.blind || m.content.Denied
	return cmp.Or(err, m.checker.CheckFit(m.content))
}

// state is what the fleet is told.
func (m *Machine) state() fleet.State {
	r := m.Record
	return fleet.State{
		Live: m.Live, Serving: r.Serving, Target: r.Target, Fallback: r.Fallback, Goal: m.goal.Generation, Content: m.content,
		Tags: m.Tags, Capacity: r.Capacity, Aside: r.Scaling, Sent: r.Sent, Fast: m.fast, Prepared: m.seen.Prepared,
		Digests: m.bytes.Digests, Tested: m.tested, Reviewed: m.reviewed,
		TestedVariants: m.checker.NamedVariants(), Concurrency: m.checker.Concurrency(),
	}
}

func (m *Machine) run(ctx context.Context) error {
	defer func() {
		m.noteSeen()
		m.chronicle()
		m.Record.noteDeclared(m.region.DeclaredAmong(m.Record.Objects()))
		m.hold()
		m.region.EndHold(m.subject.Ref, cmp.Or(m.Live, &catalog.Live{}).Modified)
	}()
	defer m.deleteCandidateAtLast(ctx)
	m.number, m.remedied = m.Record.Seq, map[Step]bool{}
	m.hadAbortAlarm = slices.Contains(m.Record.Alarms, m.abortAlarmName())
	return m.loop(ctx)
}

// startOver is for a run that has gone back from an earlier run's target, and is yet to set out for its own goal.
func (m *Machine) startOver() {
	m.attempt = attempt{number: m.Record.Seq, remedied: map[Step]bool{}}
	m.seen = Observation{Stopped: m.seen.Stopped, Inherited: m.seen.Inherited, Unclaimed: m.seen.Unclaimed,
		CandidateHidden: m.seen.CandidateHidden}
	m.checker.ForgetBaselines()
}

// loop is the only one: observe, decide, do the step.
func (m *Machine) loop(ctx context.Context) error {
	var failure error
	for {
		step, err := m.decide(ctx)
		switch step {
		case Done:
			return nil
		case Stop:
			return m.withFault(failure, nil)
		case Replace:
			return m.explainEnd(ctx)
		}
		if err == nil {
			err = m.do(ctx, step)
		}
		switch {
		case err == nil:
		case m.goal.Operation != Applying || step == Delete:
			return err
		case failure != nil && errors.Is(err, errFault):
		case failure != nil && (step == Verify || step == Watch) && ctx.Err() == nil && isSettled(step, err):
			m.noteUnchecked(ctx, err)
		case failure != nil:
			return m.afterFailure(ctx, step, failure, err)
		case step == Sweep || step == Keep || step == DeleteAlarms || (step == Claim && m.holdsMark()):
			m.seen.Untidy, m.Record.Phase = true, Sweeping
			notice.Warn(ctx, "Clean-up is unfinished",
				"%s serves what it should, and the next apply finishes cleaning up: %s", m.subject.Ref, apierr.Explain(err))
		case step == Restore && !m.Record.Retreating && m.Record.Weights == nil:
			return apierr.Problemf("Autoscaling was not restored", "%s serves the new model, but its autoscaling is still "+
				"deregistered: %w\n\nThe settings are saved, and the next apply restores them. If AWS never takes them, "+
				"preserve_autoscaling = false gives them up.", m.subject.Ref, err)
		case ctx.Err() != nil || !isSettled(step, err):
			return m.explainUnfinished(err)
		default:
			m.noteFailure(step)
			failure, m.goal.Failed = m.explainFailure(step, err), true
		}
	}
}

func (m *Machine) decide(ctx context.Context) (step Step, err error) {
	m.chronicle()
	m.seen.Status, m.seen.Moving = m.status(), m.status() == Busy && m.isMoving()
	if m.seen.Status == InService && !m.goal.Failed && m.Record.Serving.Is(m.goal.Generation) {
		if m.seen.Fits = m.arrived; !m.seen.Prepared {
			m.seen.Fits, err = m.fleet.Fits(ctx, m.state())
		}
		if m.needsOwnBase() {
			m.seen.Fits, m.seen.Prepared = false, m.seen.Prepared && m.candidate != nil
		}
	}
	if err != nil {
		return "", err
	}
	step = Decide(*m.Record, m.seen, m.goal)
	if step == Prepare {
		err = m.checkReviewed()
	}
	return step, err
}

// isMoving reports whether the last read shows an update. The create's own note of its fleet is no read.
func (m *Machine) isMoving() bool { return m.Live.Status != catalog.Creating && m.Live.IsRollingOut() }

// do is the only place where Seq moves, and where a rollout's record is saved: after a step has said what it is about to do,
// and before it does that.
func (m *Machine) do(ctx context.Context, step Step) error {
	r, how := m.Record, m.steppers()[step]
	notice.Progress(ctx, m.subject.String()+": "+how.doing)
	r.Seq++
	r.Phase = cmp.Or(phases[step], r.Phase)
	before, writes := *r, false
	if how.intend != nil {
		var err error
		if writes, err = how.intend(ctx); err != nil {
			return err
		}
	}
	m.hold()
	if writes && m.Live != nil && m.status() != Foreign {
		if err := m.save(ctx, how); err != nil {
			*r = before
			return err
		}
	}
	return how.do(ctx)
}

// hold tells the gate what the fleet needs. Where that is not known, the gate asks AWS as it does for any other fleet.
func (m *Machine) hold() {
	var needs []catalog.ID
	switch status := m.status(); {
	case status == Foreign || status == TakenOver:
		return
	case m.Live == nil && m.goal.Operation != Applying:
	case m.Live != nil && (m.blind || !m.Record.Serving.IsKnown()):
		return
	default:
		needs = catalog.Union(m.Record.holds(), catalog.IDs(m.oldBackups(m.Record.holds())...))
	}
	m.region.Hold(m.subject.Ref, needs)
}

const unsaved = "a rollout whose apply is killed is picked up from what AWS shows, and may be repeated"

// save writes the record to the tags. Unless the step cannot do without that, it may be kept in state alone.
func (m *Machine) save(ctx context.Context, how stepper) error {
	var template *catalog.Spec
	if m.seen.Prepared { // its models exist
		template = m.content.Config
	}
	err := m.store.save(ctx, m.Record, template, m.Tags)
	switch noRoom := errors.Is(err, errNoRoom); {
	case err == nil, noRoom && (how.unrecorded == "" || (how.findable && m.store.isCrowded())):
		return nil
	case how.unrecorded != "":
		return fmt.Errorf("%s: %w", how.unrecorded, err)
	case m.region.AWS.WarnIfDenied(ctx, err, unsaved):
		return nil
	}
	return err
}
