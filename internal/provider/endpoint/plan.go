package endpoint

import (
	"cmp"
	"context"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/apierr"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/catalog"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/provider/blocks"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/provider/hosting"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/rollout"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/tf"
)

// checkEndpoint covers a move to another configuration. One that is edited speaks for itself.
func checkEndpoint(ctx context.Context, p *tf.Plan, r *rollout.Record) {
	name := p.Planned.Get("endpoint_config_name")
	if !name.IsSet() || name.Str() == r.Serving.Source || r.Serving.Config == "" || !p.IsOnline() {
		return
	}
	// If either cannot be read, AWS has the word.
	from, _ := hosting.CatalogOf(p.Region).Spec(ctx, catalog.ConfigRef(r.Serving.Config), catalog.ThisRun)
	to, _ := hosting.CatalogOf(p.Region).Upcoming(ctx, []catalog.Ref{catalog.ConfigRef(name.Str())})
	if refusal := catalog.RefusalOf(from, to.Config); refusal != nil {
		p.Report.Warn(name, "names a configuration in which %s", strings.TrimSuffix(refusal.String(), "."))
	}
}

// checkModels covers what only the models show, such as an edit under a fixed name, which their configuration does not notice.
func checkModels(ctx context.Context, p *tf.Plan) {
	name := p.Planned.Get("endpoint_config_name")
	if !name.IsSet() || !p.IsOnline() {
		return
	}
	// If it cannot be read, AWS has the word.
	content, _ := hosting.CatalogOf(p.Region).Upcoming(ctx, []catalog.Ref{catalog.ConfigRef(name.Str())})
	hosting.CheckMarketplace(ctx, p, content)
	if content.Config != nil && !hosting.CatalogOf(p.Region).Planned(content.Config.Ref()).Creates {
		for _, v := range content.Config.Variants() {
			blocks.CheckDriver(p, name, content.Variant(aws.ToString(v.VariantName)).Images(), v)
		}
	}
	for _, model := range content.Models {
		if content.Config.Capacities().AnyServerless() && hosting.CatalogOf(p.Region).Planned(model.Ref()).Creates &&
			model.NotServerless() != "" {
			p.Report.Fail(name, "names a serverless configuration, which cannot run %s with %s. Change the model, or use instances",
				model.Ref(), model.NotServerless())
		}
	}
}

func planEndpoint(ctx context.Context, p *tf.Plan) error {
	var next *catalog.Spec
	defer func() { hosting.RecordPlanned(p, catalog.EndpointRef, catalog.Planned{Sketch: next}) }()
	hosting.PrivateOf(p.Private).NeedsDeploy = false
	hosting.PlanReplacement(ctx, p)
	if err := checkEndpointTests(ctx, p); err != nil {
		return err
	}
	if !p.Updating() {
		next = upcomingConfig(ctx, p)
		s := hosting.SizesOf(p, &rollout.Record{}, next)
		hosting.AnnounceCreation(ctx, p, catalog.EndpointRef, true)
		hosting.ReviewBudget(ctx, p, s, rollout.Create)
		return hosting.CheckStages(ctx, p, s.Fleet())
	}
	r, err := endpointRecord(p.Private, p.Prior)
	if err != nil {
		return err
	}
	checkEndpoint(ctx, p, r)
	edit := hosting.EditOf(p)
	edit.Unknown = edit.Unknown || !p.Knows("endpoint_config_name", "triggers")
	f, err := endpointFleet(p.Region, p.Fields, p.Prior.Get("id").Str(), p.Planned)
	if err != nil {
		return err
	}
	if p.Knows("endpoint_config_name") {
		hosting.ExpectRebuilds(ctx, p, f.Subject().Ref, f.Subject().Objects(f.Config))
	}
	forecast, err := hosting.ForecastFor(ctx, p, f, r, edit)
	if err != nil || forecast.First == rollout.Done {
		hosting.AnnounceQuietEdit(ctx, p)
		return err
	}
	next = upcomingConfig(ctx, p)
	return planEndpointDeploy(ctx, p, r, forecast, next)
}

func checkEndpointTests(ctx context.Context, p *tf.Plan) error {
	config := p.Planned.Get("endpoint_config_name")
	if !blocks.MayHaveTests(p.Planned) || !config.IsSet() || !p.IsOnline() {
		return nil
	}
	content, err := hosting.CatalogOf(p.Region).Upcoming(ctx, []catalog.Ref{catalog.ConfigRef(config.Str())})
	if err != nil && !apierr.Is(err, apierr.Denied) {
		return err
	}
	return hosting.CheckTests(p, content)
}

// upcomingConfig returns as much as is known of the configuration that the endpoint is to serve; nil unless that includes its sizes.
func upcomingConfig(ctx context.Context, p *tf.Plan) *catalog.Spec {
	if !p.IsOnline() {
		return nil
	}
	objects, name := hosting.CatalogOf(p.Region), p.Planned.Get("endpoint_config_name")
	if name.IsSet() {
		return hosting.SketchOf(ctx, p, catalog.ConfigRef(name.Str()))
	}
	if p.Creating() {
		return objects.AnyUnnamed(apierr.EndpointConfig)
	}
	return objects.SuccessorOf(catalog.ConfigRef(p.Prior.Get("endpoint_config_name").Str())).Sketch
}

func planEndpointDeploy(ctx context.Context, p *tf.Plan, r *rollout.Record, forecast rollout.Forecast, next *catalog.Spec) error {
	s := hosting.SizesOf(p, r, next)
	c := endpointChange(ctx, p, r, forecast, s.Unchanged())
	if p.IsApplying() { // this plan must know all that the first one may have
		hosting.PlanLiveVariants(p, s.Unchanged(), catalog.Content{}, forecast.First)
	} else {
		hosting.PlanLiveVariants(p, s, catalog.Content{}, forecast.First)
		if exact := endpointChange(ctx, p, r, forecast, s); exact.String() != c.String() {
			c, c.Open = exact, true
		}
	}
	hosting.PlanDeploy(p, forecast.First)
	hosting.Announce(ctx, p, catalog.EndpointRef(p.Prior.Get("id").Str()), c)
	if p.Prior.Get("left_behind").IsSet() {
		p.Unknown("left_behind")
	}
	if !hosting.StartsFleet(forecast.Next) {
		return nil
	}
	checkModels(ctx, p)
	hosting.CheckReservations(ctx, p, forecast, next)
	hosting.ReviewBudget(ctx, p, s, forecast.Next)
	return cmp.Or(hosting.CheckStages(ctx, p, s.Fleet()), hosting.CheckHosted(ctx, p, r, next))
}

func endpointChange(ctx context.Context, p *tf.Plan, r *rollout.Record, forecast rollout.Forecast, s hosting.Sizes) hosting.Change {
	c := hosting.ChangeOf(p, r, forecast)
	if !hosting.StartsFleet(forecast.Next) {
		return c
	}
	name := p.Planned.Get("endpoint_config_name")
	c.Why = append(c.Why, hosting.Changing(hosting.Edited(p.Fields.Only("endpoint_config_name", "triggers"), p.Prior, p.Planned), "")...)
	if name.Str() != r.Serving.Source {
		c.Why = append(c.Why, hosting.Undoing(r)...)
	}
	if len(c.Why) == 0 {
		c.Why = []string{"configuration " + name.Str() + " or one of its models is not what the instances were started from"}
	}
	how, known := hosting.Tryout{Fleet: s.Fleet(), Candidate: "any new model is tested on 1 candidate",
		MayGoBack: forecast.HasPrevious}.Words(ctx, p)
	c.How = append(c.How, how)
	getsNewName := r.Phase == rollout.Idle && hosting.CatalogOf(p.Region).SuccessorOf(catalog.ConfigRef(r.Serving.Source)).Unnamed
	c.Open = c.Open || !known || (name.IsUnknown() && !getsNewName) || !p.Knows("triggers", "retain_deployment_config")
	return c
}
