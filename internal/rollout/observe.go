package rollout

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/catalog"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/custody"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/fleet"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/object"
)

// open reads the fleet and its tags, and brings the record up to date with them.
// With trust, a fleet that is seen for the first time is taken to run its objects' present content, unless AWS shows other images.
func (m *Machine) open(ctx context.Context, trust bool) error {
	r := m.Record
	defer m.knowMade()
	m.region.ExpectModified(m.subject.Ref, r.Created)
	if !r.Started.IsZero() {
		m.region.ExpectModified(m.subject.Ref, r.Started.Add(time.Nanosecond)) // its update may have only just begun
	}
	if err := m.read(ctx); err != nil || m.status() < Busy {
		return err
	}
	r.merge(m.store.record) // there is none unless the fleet is this instance's
	r.Created, r.Unborn, m.seen.Inherited = m.Live.Created, false, m.creating
	m.followLeavingCandidate(ctx)
	if m.goal.Operation == Destroying || (m.status() == Dead && m.creating) {
		return nil
	}
	if r.Phase == Idle && !m.Live.IsRollingOut() && m.isRespecified(r.Reviewed) {
		r.Serving.ByHand, r.Serving.NewSecrets, r.Serving.Passed = true, true, nil
	}
	err := cmp.Or(m.catchUp(ctx, trust), m.followBase(ctx))
	m.noticeAbort(ctx)
	m.chronicle()
	return err
}

// knowMade tells the gate what the record knows to be the fleet's own.
func (m *Machine) knowMade() {
	for _, id := range m.Record.Made {
		if custody.IsCopy(id.Ref) {
			m.region.Know(id, custody.Mark{Role: custody.Scratch})
		} else {
			m.region.Know(id, custody.Mark{Role: custody.Child, Holder: m.subject.Name})
		}
	}
}

func (m *Machine) read(ctx context.Context) (err error) {
	var tags object.Tags
	known := catalog.Known{Ref: m.subject.Ref, IsUnchanged: m.isAsLastSeen, IsRefresh: m.refreshing}
	if !m.creating { // the absence of one that state knows is confirmed
		known.Created = cmp.Or(m.Record.Created, time.Now())
	}
	if m.Record.Phase == Idle { // or its tags are going to be listed after the read in any case
		known.ARN = m.ARN
	}
	m.Live, tags, err = m.region.FindKnown(ctx, known)
	if err != nil || m.Live == nil {
		return err
	}
	mark := m.region.MarkIn(tags)
	// State has no holder after an import, or after an earlier release has written it. Only a failed create loses its fleet to another.
	if r := m.Record; m.anyHolder || (m.Holder == "" && !r.isFailedCreate() && m.Live.Created.Equal(r.Created)) {
		m.Holder = mark.Holder
	}
	var isOwn bool
	if m.barred, isOwn = m.judge(mark); !isOwn {
		return nil
	}
	if err := m.store.open(ctx, m.Live, tags, m.Holder != "" && mark.Role == ""); err != nil {
		return err
	}
	m.misplaced, err = m.region.IsOrphan(ctx, m.Live)
	if host := m.Live.Component; m.creating && host != nil {
		onVariant := m.subject.Variant == "" || m.subject.Variant == aws.ToString(host.VariantName)
		m.misplaced = m.misplaced || !onVariant || !strings.EqualFold(m.subject.Endpoint, aws.ToString(host.EndpointName))
	}
	return err
}

// isAsLastSeen reports whether a fleet is at rest on what state knows. Its tags have nothing to explain then.
func (m *Machine) isAsLastSeen(live *catalog.Live) bool {
	r := m.Record
	isAtRest := r.Phase == Idle && live.Status == catalog.InService
	runsTheSame := fleet.Names(live.Deployed()) == r.Serving.Config && r.Reviewed != nil && r.Reviewed.Shown == fleet.Shown(live)
	return isAtRest && runsTheSame && live.Created.Equal(r.Created)
}

// judge asks custody whether the fleet that was read is this instance's to work on. If not, barred is its status.
func (m *Machine) judge(mark custody.Mark) (barred Status, isOwn bool) {
	r := m.Record
	facts := custody.Facts{Exists: true, Role: mark.Role, Whose: m.region.Whose(m.Holder, mark, r.Unborn)}
	switch {
	case !r.Created.IsZero() && m.Live.Created.After(r.Created):
		return Foreign, false
	case !m.creating && r.isFailedCreate() && mark.Holder == "" && mark.Role != custody.Unclaimed && !r.explains(m.Live):
		return TakenOver, false // no mark says so, but what it runs does
	case !m.creating && custody.Judge(custody.Release, facts) == custody.Delete:
		return Absent, true
	case !m.creating && !r.Unborn:
		return TakenOver, false
	}
	// A mark with a revision is the first release's, which named no workspace.
	if m.creating && custody.Judge(custody.Claim, facts) == custody.Adopt && cmp.Or(mark.Content, m.goal.Revision) == m.goal.Revision {
		return Absent, true
	}
	if m.creating && m.Live.Status == catalog.Deleting { // the name is about to be free
		return Absent, false
	}
	return Foreign, false
}

// status says what the last read means.
func (m *Machine) status() Status {
	switch {
	case m.Live == nil:
		return Absent
	case m.barred != Absent:
		return m.barred
	case m.misplaced:
		return Dead
	}
	return StatusOf(m.Live.Status)
}

// StatusOf says what a status of SageMaker's means.
func StatusOf(status string) Status {
	switch {
	case status == catalog.InService:
		return InService
	case status == catalog.Failed, status == catalog.Deleting:
		return Dead
	case slices.Contains(catalog.Resting, status):
		return Impaired
	}
	return Busy
}

// catchUp makes the record say what the last read shows to be serving.
func (m *Machine) catchUp(ctx context.Context, trust bool) error {
	r := m.Record
	firstSight := r.Serving.Revision == ""
	switch kept := r.Previous.keptAs(m.Live.Config); {
	case !firstSight && (m.Live.Busy() || r.Serving.Shows(m.Live)): // in mid-update, the name shown means nothing yet
		return nil
	case r.Target.Shows(m.Live):
		m.serve(r.Target)
	case r.Fallback.Shows(m.Live):
		if m.subject.Deployment != "" && r.Serving.OnTrial && r.Phase != Reverting && !r.Retreating { // no run has sent it there
			r.withdraw(r.Serving, m.started())
			m.overtaken = true
		}
		r.reinstate(r.Fallback)
		m.serve(r.Fallback)
		r.Serving.Verified, r.WentBack = false, true // these are new instances
	case kept != nil:
		r.goBackByHand(*kept, m.started().UTC())
		m.seen.Checked, m.seen.Tested, m.overtaken = false, false, true
	default:
		found, err := m.identify(ctx, trust && firstSight)
		if err != nil {
			return err
		}
		// What is imported has served its users. What a create inherits without a record has passed nothing.
		found.Verified = found.Verified || (firstSight && m.Live.Status != catalog.Creating && !m.creating)
		found.ByHand, found.NewSecrets = !firstSight && found.Source != r.Serving.Source, true
		m.overtaken, r.Unswept = true, r.Unswept || (firstSight && !m.creating)
		r.reinstate(found)
		m.serve(found)
	}
	return m.checkServing(ctx)
}

// serve notes that other instances have the traffic.
func (m *Machine) serve(g fleet.Generation) {
	m.Record.serve(g)
	m.seen.Checked, m.seen.Tested = false, false
}

// identify says what generation the fleet is on, from AWS's word alone.
func (m *Machine) identify(ctx context.Context, trust bool) (fleet.Generation, error) {
	deployed := fleet.Names(m.Live.Deployed())
	content, err := m.contentOf(ctx, deployed, catalog.ThisRun)
	if err != nil {
		return fleet.Generation{}, err
	}
	found := fleet.Generation{
		Source: deployed, Config: deployed, Held: content.Edition(), Triggers: m.Record.Serving.Triggers,
		Declared: content.Config.Capacities(), Objects: content.IDs(),
	}
	// An object that is younger than the instances has only the name of the one that they run.
	replaced := m.region.IsNew(content.Refs()) || !content.IsOlder(m.started())
	found.RunsOtherImages = replaced && trust && m.Live.RunsOtherImages(content)
	if replaced && (!trust || found.RunsOtherImages) {
		found.Held = catalog.Unreadable
		for _, ref := range content.Refs() { // the marks say what they have replaced, and so lead to its backups
			if spec, _ := m.region.Lookup(ctx, ref, catalog.ThisRun); spec != nil {
				m.Record.Remember(catalog.ID{Ref: ref, Created: m.region.MarkOf(spec).Since})
			}
		}
	}
	found.Asked, found.Revision = found.Held, found.Held.Hash
	return m.fleet.Identify(ctx, m.state(), found)
}

// contentOf reads what a generation names. For a role that may not, all of it is missing.
func (m *Machine) contentOf(ctx context.Context, names string, maxAge time.Duration) (catalog.Content, error) {
	content, err := m.region.ContentIfAllowed(ctx, m.subject.Objects(names), maxAge)
	m.blind = m.blind || content.Denied
	return content, err
}
