package rollout

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sagemaker"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/apierr"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/catalog"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/notice"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/object"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/scaling"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/smoke"
)

// EndpointRequest says what an endpoint should serve, and how to get there.
type EndpointRequest struct {
	Request
	Source Source
	// Update holds the deployment policy and the retain flags.
	Update sagemaker.UpdateEndpointInput
}

// Source supplies an endpoint's generations: Configured, Children, or again.
type Source interface {
	// aim is Fleet.aim, with what the generation holds.
	aim(ctx context.Context, e *endpoint, planning bool) (Generation, catalog.Content, error)
	// label says how the source would have asked for a generation that was found.
	label(found Generation) Generation
	parent() string
	essence(g Generation, source catalog.Content) string
	// provide makes the goal's objects exist; isStale reports that they do, but with other counts or weights.
	provide(ctx context.Context, e *endpoint) error
	isStale(ctx context.Context, e *endpoint) (bool, error)
	fits(ctx context.Context, e *endpoint) (bool, error)
	adjust(ctx context.Context, e *endpoint) error
	leavings(ctx context.Context, e *endpoint, failed bool) (catalog.Sweep, error)
}

// endpoint is a Fleet.
type endpoint struct {
	*Machine
	EndpointRequest
	// asking is the goal's content.
	asking catalog.Content

	// These are set by choose.
	targets scaling.Targets
	wanted  catalog.Capacities
	input   sagemaker.UpdateEndpointInput
	// withCounts says that only a copy of the configuration can hold the wanted counts.
	withCounts bool
}

// Endpoint returns the machine of an endpoint.
func (s *Service) Endpoint(request EndpointRequest, r *Record) *Machine {
	m := s.newMachine(catalog.EndpointRef(request.Name), request.Request, r)
	m.fleet = &endpoint{Machine: m, EndpointRequest: request}
	return m
}

func (e *endpoint) aim(ctx context.Context, planning bool) (g Generation, err error) {
	g, e.asking, err = e.Source.aim(ctx, e, planning)
	g.Essence = e.essence(g, e.asking)
	if err != nil || planning {
		return g, err
	}
	return g, checkTests(e.SmokeTests, e.asking)
}

func checkTests(tests []smoke.Test, content catalog.Content) error {
	for i, test := range tests {
		if why := test.CannotPass(content); why != "" {
			return apierr.Problemf("Invalid smoke test", "smoke_test[%d] cannot work: %s. The endpoint was not changed.", i, why)
		}
	}
	return nil
}

func (e *endpoint) deployed() string                       { return e.Live.Config }
func (e *endpoint) parent() string                         { return e.Source.parent() }
func (e *endpoint) template() *catalog.Spec                { return e.asking.Config }
func (e *endpoint) resumes() bool                          { return true }
func (e *endpoint) orphaned(context.Context) (bool, error) { return false, nil }
func (e *endpoint) fits(ctx context.Context) (bool, error) { return e.Source.fits(ctx, e) }
func (e *endpoint) adjust(ctx context.Context) error       { return e.Source.adjust(ctx, e) }

func (e *endpoint) shows(g Generation) bool { return strings.EqualFold(g.Config, e.Live.Config) }

func (e *endpoint) essence(g Generation, source catalog.Content) string {
	return e.Source.essence(g, source)
}

func (e *endpoint) objects(name string) []catalog.Ref {
	return catalog.Union([]catalog.Ref{catalog.ConfigRef(name)})
}

func (e *endpoint) leavings(ctx context.Context, failed bool) (catalog.Sweep, error) {
	return e.Source.leavings(ctx, e, failed)
}

func (e *endpoint) adopt(ctx context.Context, found Generation, _ catalog.Content) (Generation, error) {
	source, revision, err := e.Catalog.SourceOf(ctx, catalog.ConfigRef(found.Config))
	if err != nil || source == found.Config {
		return e.Source.label(found), err
	}
	// A copy may hold live counts; the user's are in its source.
	original, err := e.content(ctx, source, catalog.ThisRun)
	found.Source, found.Objects = source, catalog.Union(found.Objects, original.Refs())
	if original.Config != nil {
		found.Declared = original.Config.Capacities()
	}
	if found.Held != catalog.Unreadable {
		found.Asked, found.Revision = catalog.Edition{Hash: revision}, revision
	}
	if err != nil {
		return found, err
	}
	return e.adoptRedeployed(ctx, e.Source.label(found))
}

func (e *endpoint) choose(ctx context.Context) (config string, err error) {
	goal := e.goal
	if err := e.checkLeaveToInvoke(ctx, smoke.Target{Endpoint: e.Name}, e.asking.Config, e.Live != nil); err != nil || e.Live == nil {
		return goal.Source, err
	}
	e.targets, err = e.Scaling.TargetsOf(ctx, e.Live)
	if err != nil {
		return "", err
	}
	e.input = e.Update
	e.input.EndpointName = &e.Name
	if e.input.DeploymentConfig != nil {
		e.input.RetainDeploymentConfig = nil // the policy that is written down wins
	}
	if e.fast {
		e.input.DeploymentConfig, e.input.RetainDeploymentConfig = nil, nil
	}
	policy := e.input.DeploymentConfig
	if aws.ToBool(e.input.RetainDeploymentConfig) {
		policy = e.Live.Endpoint.LastDeploymentConfig
	}
	if err := e.checkAlarms(ctx, "alarm_name", alarmsOf(policy)); err != nil {
		return "", err
	}
	e.wanted = e.wantedCapacity(e.targets)
	e.withCounts = e.retain()
	stale, err := e.Source.isStale(ctx, e)
	// SageMaker refuses an update to the name in use, whatever it holds now.
	if e.withCounts || stale || strings.EqualFold(e.Live.Config, goal.Source) {
		return catalog.CopyName(goal.Source, object.Hash(e.Name, e.Live.Config, goal.Revision, goal.Triggers, e.wanted)), err
	}
	return goal.Source, err
}

func (e *endpoint) prepare(ctx context.Context) error {
	target := e.Record.Target
	if err := e.Source.provide(ctx, e); err != nil || target.Config == target.Source {
		return err
	}
	if e.asking.Config == nil {
		return fmt.Errorf("deploying %s again takes a copy of it, and that needs sagemaker:DescribeEndpointConfig", e.named(target.Source))
	}
	spec := e.asking.Config.Renamed(target.Config)
	if e.withCounts {
		spec = spec.EditVariants(e.wanted.ApplyTo)
	}
	return e.Catalog.CreateCopy(ctx, spec, e.Tags, target.Source, target.Revision)
}

func (e *endpoint) create(ctx context.Context) error {
	config := e.Record.Target.Config
	e.store.tags = e.Tags
	// A plain endpoint's role may have no leave to tag. A deployment needs that anyway, and can so resume a create that is killed.
	if e.parent() != "" {
		chunks, err := pack(e.Record)
		if err != nil {
			return err
		}
		if e.store.hasRoom(chunks) {
			e.store.tags = e.Tags.With(chunks)
		}
	}
	in := &sagemaker.CreateEndpointInput{
		EndpointName: &e.Name, EndpointConfigName: &config, DeploymentConfig: e.Update.DeploymentConfig, Tags: e.store.tags.SDK(),
	}
	call := func(ctx context.Context) error {
		_, err := e.Catalog.AWS.SageMaker().CreateEndpoint(ctx, in)
		return err
	}
	return e.createOnce(ctx, apierr.EndpointConfig, call, func(live *catalog.Live) bool { return strings.EqualFold(live.Config, config) })
}

func (e *endpoint) delete(ctx context.Context, how Removal) error {
	if err := e.clearComponents(ctx, how); err != nil {
		return err
	}
	_, err := e.Catalog.AWS.SageMaker().DeleteEndpoint(ctx, &sagemaker.DeleteEndpointInput{EndpointName: &e.Name})
	return err
}

// clearComponents keeps an endpoint's deletion from leaving components behind,
// which SageMaker may allow: they would keep their names and serve nothing.
func (e *endpoint) clearComponents(ctx context.Context, how Removal) error {
	config, err := e.Catalog.Spec(ctx, catalog.ConfigRef(e.Live.Config), catalog.Recent)
	if err == nil && !config.HostsComponents() {
		return nil
	}
	components, err := e.Catalog.ComponentsOn(ctx, e.Name)
	if err != nil && !e.Catalog.AWS.WarnIfDenied(ctx, err, "deleting an endpoint may leave its inference components behind") {
		return err
	}
	var blocking []catalog.Ref
	for _, c := range components {
		if c.Status != catalog.Deleting {
			blocking = append(blocking, c.Ref)
		}
	}
	if len(blocking) > 0 && !how.WithComponents {
		return apierr.Problemf("Endpoint still has inference components", "%s was not deleted, because it hosts %s.\n\n"+
			"Those that Terraform manages are replaced along with it if their endpoint_name refers to this resource. "+
			"Delete the others first, or apply force_delete_components = true.", e.ref, catalog.List(blocking))
	}
	if len(blocking) > 0 {
		notice.Warn(ctx, "Deleting inference components with their endpoint", "force_delete_components has %s deleted with %s. "+
			"If another workspace manages them, only its next apply creates them again.", catalog.List(blocking), e.ref)
	}
	// Adapters go before their bases, which name none.
	slices.SortFunc(components, func(a, b *catalog.Live) int { return strings.Compare(b.Component.Base(), a.Component.Base()) })
	for _, c := range components {
		doomed := e.Component(ComponentRequest{Request: Request{Name: c.Ref.Name}}, &Record{Phase: Idle, Created: c.Created})
		if err := doomed.Remove(ctx, Removal{}); err != nil {
			return err
		}
	}
	return nil
}
