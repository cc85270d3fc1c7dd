package rollout

import (
	"cmp"
	"context"
	"time"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/catalog"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/object"
)

// open reads the fleet and its tags, and brings the record up to date with them.
// With trust, a fleet that is seen for the first time counts as verified, on its objects' present content.
func (m *Machine) open(ctx context.Context, trust bool) error {
	r := m.Record
	m.Catalog.ExpectModified(m.ref, r.Created)
	if !r.Started.IsZero() {
		m.Catalog.ExpectModified(m.ref, r.Started.Add(time.Nanosecond)) // its update may have only just begun
	}
	if err := m.read(ctx, cmp.Or(r.Created, time.Now())); err != nil || m.Live == nil || !m.isOurs() {
		return err
	}
	r.merge(m.store.record)
	r.Created, r.Unclaimed = m.Live.Created, false
	return m.catchUp(ctx, trust)
}

func (m *Machine) read(ctx context.Context, created time.Time) (err error) {
	var tags object.Tags
	m.Live, tags, err = m.Catalog.FindTagged(ctx, m.ref, created)
	if err != nil || m.Live == nil {
		return err
	}
	if err := m.store.open(ctx, m.Live, tags); err != nil {
		return err
	}
	m.orphan, err = m.fleet.orphaned(ctx)
	return err
}

// isOurs reports whether the last read is of the incarnation that the record is about.
func (m *Machine) isOurs() bool {
	switch r := m.Record; {
	case !r.Created.IsZero():
		return !m.Live.Created.After(r.Created)
	case r.Unclaimed && !m.launching: // the create may never have happened
		return m.isUnclaimed(r.Target)
	}
	return true
}

// isUnclaimed reports whether the tags show that this workspace has left the fleet outside state.
// The first release named no workspace, so there the generation has to be the same.
func (m *Machine) isUnclaimed(wanted Generation) bool {
	tagged := m.store.record
	if tagged == nil || !tagged.Unclaimed {
		return false
	}
	if tagged.Owner == "" {
		return tagged.Target.Is(wanted)
	}
	return tagged.Owner == m.Catalog.Workspace || tagged.Owner == m.Record.Owner
}

// catchUp makes the record say what the last read shows to be serving.
func (m *Machine) catchUp(ctx context.Context, trust bool) error {
	r := m.Record
	isOn := func(g Generation) bool { return g.Source != "" && m.fleet.shows(g) }
	firstSight := r.Serving.Revision == ""
	switch {
	case !firstSight && (m.Live.Busy() || isOn(r.Serving)): // in mid-update, the name shown means nothing yet
	case isOn(r.Target):
		r.serve(r.Target)
	case isOn(r.Fallback):
		r.serve(r.Fallback)
	default:
		found, err := m.adopt(ctx, trust && firstSight)
		if err != nil {
			return err
		}
		m.overtaken = true
		found.Verified = found.Verified || (firstSight && m.Live.Status != catalog.Creating)
		r.serve(found)
	}
	return nil
}

func (m *Machine) adopt(ctx context.Context, trust bool) (Generation, error) {
	deployed := m.fleet.deployed()
	content, err := m.content(ctx, deployed, catalog.ThisRun)
	if err != nil {
		return Generation{}, err
	}
	found := Generation{
		Source: deployed, Config: deployed, Held: content.Edition(), Triggers: m.Record.Serving.Triggers,
		Declared: content.Config.Capacities(), Objects: content.Refs(),
	}
	// An object that is younger than the instances has only the name of the one that they run.
	replaced := m.Catalog.IsNew(content.Refs()) || !content.IsOlder(cmp.Or(m.Live.Started(), m.Live.Modified))
	if replaced && !trust {
		found.Held = catalog.Unreadable
	}
	found.Asked, found.Revision = found.Held, found.Held.Hash
	return m.fleet.adopt(ctx, found, content)
}

// content reads what a generation names. For a role that may not, all of it is missing.
func (m *Machine) content(ctx context.Context, names string, maxAge time.Duration) (catalog.Content, error) {
	refs := m.fleet.objects(names)
	content, err := m.Catalog.Content(ctx, refs, maxAge)
	if m.forgoContent(ctx, err) {
		return catalog.Content{Missing: refs}, nil
	}
	return content, err
}

func (m *Machine) forgoContent(ctx context.Context, err error) bool {
	denied := m.Catalog.AWS.WarnIfDenied(ctx, err, "a model or configuration that is replaced under the same name may not reach its fleet")
	m.blind = m.blind || denied
	return denied
}
