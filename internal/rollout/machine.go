package rollout

import (
	"cmp"
	"context"
	"slices"

	"github.com/hashicorp/terraform-plugin-log/tflog"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/apierr"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/awsclient"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/catalog"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/guardrail"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/notice"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/object"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/scaling"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/smoke"
)

// Service works on one region for one run of Terraform.
type Service struct {
	Catalog *catalog.Catalog
	Scaling *scaling.Service
}

// New returns the Service of the clients' region.
func New(clients *awsclient.Clients, workspace string) *Service {
	s := &Service{}
	s.Catalog = catalog.New(clients, workspace, s.unfinished)
	s.Scaling = scaling.New(s.Catalog, s.scalingAside)
	return s
}

// Fleet is what an endpoint and an inference component do differently.
type Fleet interface {
	// aim returns the generation that is asked for. While planning, it is as this run is going to find it.
	aim(ctx context.Context, planning bool) (Generation, error)
	// deployed names what the last read shows, as Generation.Config does; objects turns such names into Refs.
	deployed() string
	objects(names string) []catalog.Ref
	// shows reports whether the last read is of a generation.
	shows(g Generation) bool
	// essence is Generation.Essence, given what the generation's source holds.
	essence(g Generation, source catalog.Content) string
	// adopt says what generation the fleet is on, from AWS's word alone.
	adopt(ctx context.Context, found Generation, content catalog.Content) (Generation, error)
	// parent names the deployment whose children the objects are, if they are.
	parent() string
	// fits is Observation.Fits.
	fits(ctx context.Context) (bool, error)
	// resumes reports whether an unclaimed fleet can be brought to the goal; orphaned, whether what hosted it is gone.
	resumes() bool
	orphaned(ctx context.Context) (bool, error)

	// choose names what to deploy for the goal, and finds out what it can before the first write.
	choose(ctx context.Context) (config string, err error)
	prepare(ctx context.Context) error
	// guarded describes the update to the target, and names the alarms that deployment_config has for it.
	guarded() (guardrail.Fleet, guardrail.Series, []string)
	// planCandidate returns the one that the target needs, or nil.
	planCandidate(ctx context.Context) (*candidate, error)
	create(ctx context.Context) error
	update(ctx context.Context) error
	// canRevert reports whether there is anything to go back to, along a way that is not nil.
	canRevert(way *wayBack) bool
	// reassemble makes the fallback deployable from keepsakes.
	reassemble(ctx context.Context, way *wayBack) error
	revert(ctx context.Context) error
	// regain gives the fallback the capacity that it had.
	regain(ctx context.Context) error
	// template is a configuration that an annex can be made from, or nil.
	template() *catalog.Spec
	adjust(ctx context.Context) error
	// leavings says what may be swept, after a success or after a failure.
	leavings(ctx context.Context, failed bool) (catalog.Sweep, error)
	delete(ctx context.Context, how Removal) error
}

// Request holds what both kinds of fleet are asked.
type Request struct {
	Name            string
	Tags            object.Tags
	LogLines        int
	PreserveScaling bool

	SmokeTests []smoke.Test
	// TestFirst tries a new generation on a candidate. FastRevert goes back to the previous one without that, and without stages.
	TestFirst, FastRevert bool
	Guards                guardrail.Policy
}

// Machine does one operation on one fleet. Whenever a method returns, Record tells the truth.
type Machine struct {
	Record *Record
	// Live is the last read; nil if there is no such fleet.
	Live *catalog.Live
	// HandedOver is set if Remove has left the fleet serving, for a create to take up.
	HandedOver bool
	// HasAlarms tells Refresh and Remove that the fleet's rollouts may make some.
	HasAlarms bool

	*Service
	request Request
	ref     catalog.Ref
	fleet   Fleet
	store   store

	goal Goal
	seen Observation
	way  *wayBack // as the last failed check found it
	proof
	launching bool
	overtaken bool // an update from outside has followed this run's
	orphan    bool // what hosted it is gone
	blind     bool // the role may not read its objects
}

func (s *Service) newMachine(ref catalog.Ref, request Request, r *Record) *Machine {
	return &Machine{Service: s, Record: r, request: request, ref: ref, store: store{Catalog: s.Catalog}}
}

// Deploy brings a fleet that state knows to the goal. Without an error, the goal serves and has passed its checks.
func (m *Machine) Deploy(ctx context.Context) error {
	err := m.aim(ctx)
	if err == nil {
		err = m.open(ctx, false)
	}
	if err != nil {
		return err
	}
	m.Record.Remember(m.goal.Objects...)
	if m.Live == nil {
		return m.explainEnd(ctx)
	}
	if err := m.noteKeepsakes(ctx); err != nil {
		return err
	}
	return m.run(ctx)
}

// ServesGoal reports whether the goal's generation serves, which it can although a later step has failed.
func (m *Machine) ServesGoal() bool { return m.seen.Fits && m.Record.Serving.Is(m.goal.Generation) }

func (m *Machine) aim(ctx context.Context) (err error) {
	m.goal.Generation, err = m.fleet.aim(ctx, false)
	return err
}

func (m *Machine) run(ctx context.Context) error {
	defer m.Catalog.Pin(m.ref, nil)
	defer m.dismissAtLast(ctx)
	m.attempt = m.Record.Seq
	return m.loop(ctx)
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
			return failure
		case Replace:
			return m.explainEnd(ctx)
		}
		if err == nil {
			err = m.do(ctx, step)
		}
		switch {
		case err == nil:
		case failure != nil:
			return m.afterFailure(ctx, step, failure, err)
		case step == Sweep:
			notice.Warn(ctx, "Clean-up is unfinished",
				"%s serves what it should, and the next apply finishes cleaning up: %s", m.ref, apierr.Explain(err))
			return nil
		case step == Restore && !m.Record.Retreating:
			return apierr.Problemf("Autoscaling was not restored", "%s serves the new configuration, but its autoscaling is still "+
				"deregistered: %w\n\nThe settings are saved, and the next apply restores them. If AWS never takes them, "+
				"preserve_autoscaling = false gives them up.", m.ref, err)
		case ctx.Err() != nil || !isSettled(step, err):
			return m.explainUnfinished(err)
		default:
			failure, m.goal.Failed = m.explainFailure(step, err), true
		}
	}
}

func (m *Machine) decide(ctx context.Context) (step Step, err error) {
	r := m.Record
	m.Catalog.Pin(m.ref, catalog.Union(r.Fallback.Objects, r.Serving.Objects, r.Target.Objects))
	m.seen.Status = m.status()
	if m.seen.Status == InService && !m.goal.Failed && r.Serving.Is(m.goal.Generation) {
		m.seen.Fits, err = m.fleet.fits(ctx)
	}
	if err != nil {
		return "", err
	}
	return Decide(*r, m.seen, m.goal), nil
}

func (m *Machine) do(ctx context.Context, step Step) error {
	tflog.Info(ctx, "The next step for "+m.ref.String()+" is to "+string(step))
	notice.Progress(ctx, m.ref.String()+": "+doings[step])
	r := m.Record
	r.Seq++
	r.Owner = m.Catalog.Workspace
	r.Phase = cmp.Or(phases[step], r.Phase)
	return map[Step]func(context.Context) error{
		Wait: m.wait, Prepare: m.prepare, Prove: m.prove, Dismiss: m.dismiss, Create: m.create, Switch: m.switchOver,
		Diagnose: m.explainUpdate,
		Verify:   m.verify, Revert: m.revert, Restore: m.restore, Adjust: m.adjust, Sweep: m.sweep,
	}[step](ctx)
}

// status says what the last read means.
func (m *Machine) status() Status {
	switch live := m.Live; {
	case live == nil:
		return Absent
	case !m.isOurs():
		return Foreign
	case m.orphan:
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
