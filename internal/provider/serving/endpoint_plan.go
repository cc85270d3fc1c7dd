package serving

import (
	"context"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/apierr"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/catalog"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/rollout"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/tf"
)

func planEndpoint(ctx context.Context, p *tf.Plan) error {
	var next *catalog.Spec
	defer func() { recordPlanned(p, catalog.EndpointRef, catalog.Planned{Sketch: next}) }()
	privateOf(p.Private).NeedsDeploy = false
	planReplacement(ctx, p)
	if err := checkEndpointTests(ctx, p); err != nil {
		return err
	}
	if !p.Updating() {
		next = upcomingConfig(ctx, p)
		s := sizesOf(p, &rollout.Record{}, next)
		announceCreation(ctx, p, catalog.EndpointRef, true)
		reviewBudget(ctx, p, s, rollout.Create)
		return checkStages(ctx, p, s.fleet())
	}
	r, err := endpointRecord(p.Private, p.Prior)
	if err != nil {
		return err
	}
	checkEndpoint(ctx, p, r)
	edit := editOf(p)
	edit.Unknown = edit.Unknown || !p.Knows("endpoint_config_name", "triggers")
	f, err := endpointFleet(p.Region, p.Fields, p.Prior.Get("id").Str(), p.Planned)
	if err != nil {
		return err
	}
	forecast, err := forecastFor(ctx, p, f, r, edit)
	if err != nil || forecast.First == rollout.Done {
		announceQuietEdit(p)
		return err
	}
	next = upcomingConfig(ctx, p)
	return planEndpointDeploy(ctx, p, r, forecast, next)
}

func checkEndpointTests(ctx context.Context, p *tf.Plan) error {
	config := p.Planned.Get("endpoint_config_name")
	if p.Planned.Get("smoke_test").IsUnset() || !config.IsSet() || !p.IsOnline() {
		return nil
	}
	content, err := catalogOf(p.Region).Upcoming(ctx, []catalog.Ref{catalog.ConfigRef(config.Str())})
	if err != nil && !apierr.Is(err, apierr.Denied) {
		return err
	}
	return checkSmokeTests(p, content)
}

// upcomingConfig returns as much as is known of the configuration that the endpoint is to serve; nil unless that includes its sizes.
func upcomingConfig(ctx context.Context, p *tf.Plan) *catalog.Spec {
	if !p.IsOnline() {
		return nil
	}
	objects, name := catalogOf(p.Region), p.Planned.Get("endpoint_config_name")
	if name.IsSet() {
		return sketchOf(ctx, p, catalog.ConfigRef(name.Str()))
	}
	if p.Creating() {
		return objects.AnyUnnamed()
	}
	return objects.SuccessorOf(catalog.ConfigRef(p.Prior.Get("endpoint_config_name").Str())).Sketch
}

// sketchOf returns an object as this run is going to leave it, or nil. If it cannot be read, AWS has the word.
func sketchOf(ctx context.Context, p *tf.Plan, ref catalog.Ref) *catalog.Spec {
	objects := catalogOf(p.Region)
	if planned := objects.Planned(ref); planned.Creates && !objects.IsNew([]catalog.Ref{ref}) {
		return planned.Sketch
	}
	spec, _ := objects.Spec(ctx, ref, catalog.ThisRun)
	return spec
}

func planEndpointDeploy(ctx context.Context, p *tf.Plan, r *rollout.Record, forecast rollout.Forecast, next *catalog.Spec) error {
	s := sizesOf(p, r, next)
	c := endpointChange(p, r, forecast, s.unchanged())
	if p.IsApplying() { // this plan must know all that the first one may have
		planLiveVariants(p, s.unchanged(), catalog.Content{}, forecast.First)
	} else {
		planLiveVariants(p, s, catalog.Content{}, forecast.First)
		if exact := endpointChange(p, r, forecast, s); exact.String() != c.String() {
			c, c.open = exact, true
		}
	}
	planDeploy(p, forecast.First)
	announce(ctx, p, catalog.EndpointRef(p.Prior.Get("id").Str()), c)
	if p.Prior.Get("left_behind").IsSet() {
		p.Unknown("left_behind")
	}
	if !startsFleet(forecast.Next) {
		return nil
	}
	checkRebuiltModels(ctx, p)
	reviewBudget(ctx, p, s, forecast.Next)
	return checkStages(ctx, p, s.fleet())
}

func endpointChange(p *tf.Plan, r *rollout.Record, forecast rollout.Forecast, s sizes) change {
	c := changeOf(p, r, forecast)
	if !startsFleet(forecast.Next) {
		return c
	}
	name := p.Planned.Get("endpoint_config_name")
	c.why = append(c.why, changing(edited(p.Fields.Only("endpoint_config_name", "triggers"), p.Prior, p.Planned), "")...)
	if name.Str() != r.Serving.Source {
		c.why = append(c.why, undoing(p, r)...)
	}
	if len(c.why) == 0 {
		c.why = []string{"configuration " + name.Str() + " or one of its models is not what the instances were started from"}
	}
	how, known := proof{fleet: s.fleet(), candidate: "any new model is tested on 1 candidate", mayGoBack: r.HasPrevious()}.words(p)
	c.how = append(c.how, how)
	if running := s.live.Instances(); len(running) > 0 {
		c.how = append(c.how, "beside the "+running.String()+" running now")
	}
	getsNewName := r.Phase == rollout.Idle && catalogOf(p.Region).SuccessorOf(catalog.ConfigRef(r.Serving.Source)).Unnamed
	c.open = c.open || !known || (name.IsUnknown() && !getsNewName) || !p.Knows("triggers", "retain_deployment_config")
	return c
}
