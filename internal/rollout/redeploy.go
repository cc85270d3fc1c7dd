package rollout

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sagemaker/types"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/apierr"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/catalog"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/notice"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/object"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/smoke"
)

// This file holds what is done on demand, with no state: AWS's word is all there is.

// onDemand starts the Triggers of a redeploy.
const onDemand = "redeploy "

// Test sends the smoke tests to what an endpoint or a component serves, and changes nothing.
func (s *Service) Test(ctx context.Context, ref catalog.Ref, request Request) error {
	m := s.Endpoint(EndpointRequest{Request: request, Source: Configured{}}, &Record{Phase: Idle})
	if ref.Kind == apierr.Component {
		m = s.Component(ComponentRequest{Request: request}, &Record{Phase: Idle})
	}
	live, err := s.Catalog.Describe(ctx, ref)
	if err != nil {
		return err
	}
	m.Live = live
	content, err := m.content(ctx, m.fleet.deployed(), catalog.ThisRun) // which also teaches what to hide in a reply
	if err != nil {
		return err
	}
	if live.IsAtZero() || live.Status == catalog.Creating || StatusOf(live.Status) == Dead {
		return apierr.Problemf("Smoke test could not be run", "%s is %s, and runs nothing that could answer.", ref, live.Status)
	}
	if live.Endpoint != nil {
		if err := checkTests(request.SmokeTests, content); err != nil {
			return err
		}
	}
	err = m.ask(ctx, live, takingTraffic(live.Capacities()))
	if smoke.IsFailure(err) {
		return apierr.Problemf(checkFailed, "%s failed, and was left as it is.\n\n%s", ref, m.diagnose(ctx, err.Error()))
	}
	if err == nil {
		notice.Progress(ctx, ref.String()+": passed")
	}
	return err
}

// Redeploy moves an endpoint to new instances of what it serves, at the size that it has. They fetch the artifacts and images afresh.
// It deploys a marked copy, which the endpoint's resource takes for the original.
func (s *Service) Redeploy(ctx context.Context, request EndpointRequest) error {
	source := &again{}
	request.Source = source
	m := s.Endpoint(request, &Record{Phase: Idle})
	if err := m.open(ctx, false); err != nil {
		return err
	}
	r := m.Record
	switch {
	case m.Live == nil:
		return apierr.Problemf("Nothing to redeploy", "%s does not exist in %s.", m.ref, s.Catalog.AWS.Region)
	case r.Phase != Idle && !r.Target.isOnDemand():
		return apierr.Problemf("Nothing was redeployed", "%s has an unfinished rollout. Apply its configuration first.", m.ref)
	case r.Phase == Idle && m.status() != InService:
		return apierr.Problemf("Nothing was redeployed", "%s is %s. Try again once it is InService.", m.ref, m.Live.Status)
	}
	if err := source.read(ctx, m); err != nil {
		return err
	}
	// Should this run be killed, its record in the tags has to count as later than the one in state.
	r.Seq = max(r.Seq, time.Now().UnixMilli())
	m.request.Tags = m.store.tags.Plain()
	if err := m.Deploy(ctx); err != nil {
		return err
	}
	notice.Progress(ctx, m.ref.String()+": new instances serve")
	source.warnOfPinned(ctx, s.Catalog)
	if len(request.SmokeTests) == 0 {
		return nil
	}
	deployed, err := s.Catalog.Spec(ctx, catalog.ConfigRef(r.Serving.Config), catalog.ThisRun)
	if err == nil {
		err = object.Retag(ctx, s.Catalog.AWS, deployed.ARN, nil, object.Tags{catalog.MarkVerified: "true"})
	}
	if err != nil {
		notice.Warn(ctx, "The next apply may run the smoke tests again", "That they have passed could not be noted: %s", apierr.Explain(err))
	}
	return nil
}

func (g Generation) isOnDemand() bool { return strings.HasPrefix(g.Triggers, onDemand) }

// adoptRedeployed adds to a copy that was found what a redeploy has kept of the generation before.
func (e *endpoint) adoptRedeployed(ctx context.Context, found Generation) (Generation, error) {
	was := e.Record.Serving
	if was.Imported && slices.Contains(was.Objects, catalog.ConfigRef(found.Source)) {
		found.Source, found.Revision, found.Imported = was.Source, was.Revision, true
	}
	if found.Source == was.Source && found.Asked.Is(was.Asked) && was.Declared != nil {
		found.Declared = was.Declared // which a resize in place has taken past the configuration
	}
	copied, err := e.Catalog.Lookup(ctx, catalog.ConfigRef(found.Config), catalog.ThisRun)
	found.Verified = copied != nil && copied.Tags.Has(catalog.MarkVerified)
	return found, err
}

// again is the Source of a redeploy.
type again struct {
	Configured
	goal    Generation
	content catalog.Content
	// copies are those of the models that pin their artifacts, by the names of the originals.
	copies map[string]*catalog.Spec
}

// read makes the goal of what serves.
func (a *again) read(ctx context.Context, m *Machine) error {
	serving := m.Record.Serving
	content, err := m.Catalog.Content(ctx, m.fleet.objects(serving.Config), catalog.ThisRun)
	switch {
	case err != nil:
		return err
	case len(content.Missing) > 0 || serving.Held == catalog.Unreadable:
		return apierr.Problemf("Nothing was redeployed", "the configuration or a model of %s has been deleted or replaced since its "+
			"instances started, so new ones would not run the same. Apply its configuration instead.", m.ref)
	case len(content.Models) == 0:
		return apierr.Problemf("Nothing to redeploy", "%s has no model of its own. To redeploy an inference component, edit it or its model.",
			m.ref)
	}
	a.Triggers, a.copies = onDemand+time.Now().UTC().Format(time.RFC3339Nano), map[string]*catalog.Spec{}
	for _, model := range content.Models {
		source, _, err := m.Catalog.SourceOf(ctx, model.Ref())
		if err != nil {
			return err
		}
		if name := model.Ref().Name; model.PinsArtifact() {
			model = model.Unpinned().Renamed(catalog.CopyName(source, object.Hash(m.ref.Name, name, a.Triggers)))
			a.copies[name] = model
		}
		a.content.Models = append(a.content.Models, model)
	}
	live := m.Live.Capacities()
	a.content.Config = content.Config.EditVariants(func(v *types.ProductionVariant) {
		live.ApplyTo(v)
		now := live[aws.ToString(v.VariantName)]
		if v.ModelName != nil {
			v.InitialVariantWeight = &now.Weight
		}
		if v.ServerlessConfig != nil {
			v.ServerlessConfig.MaxConcurrency = &now.MaxConcurrency
		}
		v.ModelName = a.nameOf(v.ModelName)
		for i, pool := range v.InstancePools {
			v.InstancePools[i].ModelNameOverride = a.nameOf(pool.ModelNameOverride)
		}
	})
	a.goal = Generation{
		Source: serving.Source, Asked: serving.Asked, Revision: serving.Revision, Triggers: a.Triggers,
		Declared: a.content.Config.Capacities(), Objects: a.content.Config.Models(),
	}
	return nil
}

// warnOfPinned is for the user's own models. A deployment makes its models again.
func (a *again) warnOfPinned(ctx context.Context, objects *catalog.Catalog) {
	for _, name := range slices.Sorted(maps.Keys(a.copies)) {
		if model, _ := objects.Lookup(ctx, catalog.ModelRef(name), catalog.ThisRun); model != nil && !model.Tags.Has(catalog.MarkChild) {
			notice.Warn(ctx, "A model still pins the old artifact", "%s holds the ETag that its artifact had, so a copy without it was "+
				"deployed. The next rollout goes back to that model. Replace it first, with -replace or an edit.", model.Ref())
		}
	}
}

func (a *again) nameOf(model *string) *string {
	if copied := a.copies[aws.ToString(model)]; copied != nil {
		return copied.Model.ModelName
	}
	return model
}

func (a *again) aim(context.Context, *endpoint, bool) (Generation, catalog.Content, error) {
	return a.goal, a.content, nil
}

func (*again) isStale(context.Context, *endpoint) (bool, error) { return true, nil }

func (a *again) provide(ctx context.Context, e *endpoint) error {
	e.Tags = e.request.Tags
	for original, copied := range a.copies {
		source, _, err := e.Catalog.SourceOf(ctx, catalog.ModelRef(original))
		if err == nil {
			err = e.Catalog.CreateCopy(ctx, copied, e.Tags, source, copied.FlatFields().Hash())
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// leavings are only the copies: the rest is the business of the endpoint's resource.
func (*again) leavings(_ context.Context, e *endpoint, _ bool) (catalog.Sweep, error) {
	return e.plainLeavings(true), nil
}
