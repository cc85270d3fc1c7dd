package deployment

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sagemaker/types"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/catalog"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/fleet/endpoint"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/hardware"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/provider/blocks"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/provider/hosting"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/rollout"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/shape"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/tf"
)

func checkDeployment(ctx context.Context, p *tf.Plan, next endpoint.Children, r *rollout.Record) error {
	isDeployed := p.Knows(deploymentArguments()...) && next.Config.Ref().Name == p.Prior.Get("revision").Str()
	if p.Updating() && (isDeployed || !p.Changes(deploymentArguments()...)) {
		return nil
	}
	production := p.Exact.Get("variant").Items()
	variants := slices.Concat(production, p.Exact.Get("shadow_variant").Items())
	blocks.CheckVariants(p, variants, func(v shape.Value) bool {
		hosts := v.Get("inference_components")
		return !hosts.Bool() && !hosts.IsUnknown()
	})
	for _, v := range variants {
		blocks.CheckContainers(p, append(v.Get("container").Items(), v))
		model := next.Model(next.ModelNames()[v.Get("name").Str()])
		blocks.CheckServerless(p, v, model)
		blocks.CheckPackage(ctx, p, v, model)
		if model != nil && !p.Config.Get("enable_network_isolation").IsSet() {
			hosting.WarnOfLostIsolation(ctx, p, model)
		}
	}
	for i, v := range next.Config.Variants() {
		if chosen := variants[i].Get("inference_ami_version"); chosen.IsSet() {
			blocks.CheckDriver(p, chosen, next.Variant(aws.ToString(v.VariantName)).Images(), v)
		}
	}
	if !p.Updating() {
		return hosting.RequireApproved(ctx, p, next.Content)
	}
	last, err := expandChildren(p.Fields, p.Prior, r)
	blocks.CheckUpdate(p, last.Config, next.Config, production, "name")
	return err
}

// deploymentPlan is what a plan knows of a deployment's goal.
type deploymentPlan struct {
	*tf.Plan
	// next leaves out what is not known, and then its names mean nothing.
	next         endpoint.Children
	known, sized bool
	// damaged says that its configuration or a model has been deleted.
	damaged bool
}

func planDeployment(ctx context.Context, p *tf.Plan) (err error) {
	hosting.PrivateOf(p.Private).NeedsDeploy = false
	hosting.PlanReplacement(ctx, p)
	keepImportedFills(p)
	d := deploymentPlan{Plan: p, sized: hosting.KnowsSizes(p.Exact, deploymentVariants, "name", "instance_count", "weight",
		"inference_components", "jumpstart")}
	d.known = !slices.ContainsFunc(deploymentArguments(), func(name string) bool { return !p.Exact.Get(name).IsWhollyKnown() })
	r := &rollout.Record{}
	if p.Updating() {
		r, err = deploymentRecord(p.Private, p.Prior)
	}
	if err != nil {
		return err
	}
	if own := *hosting.PrivateOf(p.Private); p.Updating() && d.known && acceptWithheld(ctx, p.Region, p.Fields, p.Exact, &own, r) {
		p.Unknown("revision") // the apply comes to the same, and stores it
	}
	d.next, err = expandChildren(p.Fields, p.Revealed(), r)
	defer func() {
		hosting.RecordPlanned(p, catalog.EndpointRef, catalog.Planned{Spec: d.goal().Config, Sketch: d.sketch()})
	}()
	err = cmp.Or(err, hosting.CheckTests(p, d.goal().Content), checkDeployment(ctx, p, d.next, r))
	switch {
	case err != nil:
		return err
	case !p.Updating():
		s := hosting.SizesOf(p, r, d.sketch())
		how := append([]string{cmp.Or(s.Wanted.Instances().String(), "serverless")}, d.machineImages()...)
		hosting.AnnounceCreation(ctx, p, catalog.EndpointRef, d.sized && (d.known || !d.hasGPUs()), how...)
		hosting.ReviewBudget(ctx, p, s, rollout.Create)
		return cmp.Or(hosting.AskForWithheld(p), hosting.CheckStages(ctx, p, s.Fleet()))
	case d.known && p.IsOnline() && hosting.HasSecrets(p):
		isNew := func(model *catalog.Spec) bool { return !slices.Contains(catalog.Refs(r.Serving.Objects), model.Ref()) }
		hosting.WarnOfOtherSecrets(ctx, p, catalog.EndpointRef(p.Prior.Get("id").Str()), slices.DeleteFunc(slices.Clone(d.next.Models), isNew)...)
	}
	return d.planUpdate(ctx, r)
}

// machineImages words those that the provider picks.
func (d deploymentPlan) machineImages() (how []string) {
	for _, variant := range slices.Sorted(maps.Keys(d.next.MachineImages)) {
		how = append(how, variant+" gets "+string(d.next.MachineImages[variant])+" for its image's CUDA")
	}
	return how
}

func (d deploymentPlan) hasGPUs() bool {
	return slices.ContainsFunc(d.next.Config.Variants(), func(v types.ProductionVariant) bool {
		return slices.ContainsFunc(catalog.InstanceTypesOf(v), func(t string) bool { return hardware.ProcessorOf(t) == hardware.GPU })
	})
}

// goal has no content unless all of it is known.
func (d deploymentPlan) goal() endpoint.Children {
	if !d.known {
		return endpoint.Children{}
	}
	return d.next
}

func (d deploymentPlan) sketch() *catalog.Spec {
	if !d.sized {
		return nil
	}
	return d.next.Config
}

func (d deploymentPlan) planUpdate(ctx context.Context, r *rollout.Record) (err error) {
	p := d.Plan
	var needsFleet bool
	f := deploymentFleet(p.Region, p.Prior.Get("name").Str(), d.goal())
	d.damaged, needsFleet, err = f.Damage(ctx, r.Serving)
	if err != nil {
		return err
	}
	edit := hosting.EditOf(p)
	edit.Unknown = edit.Unknown || !d.known
	edit.Replaces, edit.Adjusts = needsFleet || dropsProvisioned(p), d.damaged || p.Changes(deploymentVariants...)
	forecast, err := hosting.ForecastFor(ctx, p, f, r, edit)
	if err != nil || forecast.First == rollout.Done {
		hosting.AnnounceQuietEdit(ctx, p)
		return err
	}
	s := hosting.SizesOf(p, r, d.sketch())
	c, err := d.change(ctx, r, forecast, s)
	if err != nil {
		return err
	}
	hosting.Announce(ctx, p, catalog.EndpointRef(p.Prior.Get("id").Str()), c)
	d.planOutputs(r, forecast, s)
	if hosting.StartsFleet(forecast.Next) || forecast.Next == rollout.Adjust {
		hosting.ReviewBudget(ctx, p, s, forecast.Next)
	}
	if hosting.StartsFleet(forecast.Next) {
		hosting.CheckMarketplace(ctx, p, d.next.Content)
		hosting.CheckReservations(ctx, p, forecast, d.sketch())
		return cmp.Or(hosting.AskForWithheld(p), hosting.CheckStages(ctx, p, s.Fleet()), hosting.CheckHosted(ctx, p, r, d.goal().Config))
	}
	return nil
}

func (d deploymentPlan) planOutputs(r *rollout.Record, forecast rollout.Forecast, s hosting.Sizes) {
	hosting.PlanLiveVariants(d.Plan, s, d.goal().Content, forecast.First)
	hosting.PlanDeploy(d.Plan, forecast.First)
	if forecast.First == rollout.Adjust {
		if !r.Serving.Imported { // after a rollback, state has the kept copies
			d.Set("model_names", shape.MapVal(d.next.ModelNames()))
		}
		return
	}
	for _, name := range deploymentArguments() {
		d.Set(name, d.Exact.Get(name).Raw())
	}
	d.Unknown("model_names")
	if d.known && hosting.StartsFleet(forecast.Next) {
		d.Set("model_names", shape.MapVal(d.next.ModelNames()))
	}
}

// dropsProvisioned reports whether provisioned concurrency is taken away, which needs a new fleet.
func dropsProvisioned(p *tf.Plan) bool {
	provisioned := func(v shape.Value) shape.Value {
		return v.Get("variant").Get("serverless_config").Get("provisioned_concurrency")
	}
	return provisioned(p.Prior).IsSet() && !provisioned(p.Planned).IsSet()
}

func (d deploymentPlan) change(ctx context.Context, r *rollout.Record, forecast rollout.Forecast, s hosting.Sizes) (hosting.Change, error) {
	c := hosting.ChangeOf(d.Plan, r, forecast)
	c.Open = c.Open || !d.known
	last, err := expandChildren(d.Fields, d.Prior, r)
	if err != nil {
		return c, err
	}
	before := last.Config.Capacities()
	if r.IsRolledBack() { // state still has the arguments of the release that was left
		before = r.Serving.Declared
		if hosting.IsByHand(d.Plan, hosting.HandSize) {
			before = s.Live
		}
	}
	edits, resizes := d.edits(), resizing(before, s)
	if hosting.IsByHand(d.Plan, hosting.HandSize) && len(resizes) > 0 && !isResized(r.Serving.Declared, s.Declared) {
		resizes = append(resizes, "it undoes a resize made by hand")
	}
	if !d.known && len(edits) == 0 && len(c.Why) == 0 {
		return hosting.Change{Kind: hosting.InPlace, Why: []string{"a count or a weight changes"}, Open: true}, nil
	}
	if !hosting.StartsFleet(forecast.Next) {
		c.Why = append(c.Why, resizes...)
		switch {
		case len(c.Why) > 0:
		case d.damaged:
			c.Why = []string{"its configuration or a model has been deleted, and is made again"}
		default:
			c.Why = []string{hosting.Untouched}
		}
		if how := s.ShiftWords(d.Plan, forecast); how != "" {
			c.How, c.Open = append(c.How, how), c.Open || !d.Knows("rollout", "smoke_test", "replay")
		}
		return c, nil
	}
	c.Why = slices.Concat(c.Why, edits, hosting.Undoing(r))
	if d.next.SeparatesSecrets {
		c.Why = append(c.Why, "variants with different secrets have shared one model, and each gets its own")
	}
	switch {
	case len(c.Why) > 0:
	case dropsProvisioned(d.Plan):
		c.Why = []string{"provisioned_concurrency is taken away"}
	case last.Config.Ref().Name != r.Serving.Source:
		c.Why = []string{"it does not serve what its arguments say"}
	default:
		c.Why = []string{"its configuration or a model has been deleted"}
	}
	c.Why = append(c.Why, resizes...)
	tried := hosting.Tryout{Fleet: s.Fleet(), Candidate: "tested on 1 candidate", WayBack: forecast.WayBack, Fetches: forecast.Fetches}
	if d.known && last.Config.Ref().Name == r.Serving.Source && maps.Equal(last.ModelNames(), d.next.ModelNames()) {
		tried.Candidate = "what may have changed is tested on 1 candidate"
	}
	how, known := tried.Words(ctx, d.Plan)
	c.How, c.Open = append(c.How, how), c.Open || !known
	if peak := s.Peak(d.Plan, forecast.Next); len(peak) > 0 && s.Wanted != nil {
		c.How = append(c.How, "needs room for "+peak.String())
	}
	c.How = append(c.How, d.machineImages()...)
	if former := formerObjects(r); len(former) > 0 {
		c.How = append(c.How, "it stops using "+strings.ReplaceAll(catalog.List(former), `"`, ""))
	}
	return c, nil
}

// edits words those that need new instances.
func (d deploymentPlan) edits() (why []string) {
	inside := deploymentVariantFields("").Without("name", "instance_count", "weight", "serverless_config").Each(shape.Field.Unfilled)
	memorySize := func(v shape.Value) shape.Value { return v.Get("serverless_config").Get("memory_size_in_mb") }
	for _, block := range deploymentVariants {
		if d.Exact.Get(block).IsUnknown() {
			why = append(why, block+" changes")
			continue
		}
		before, after := variantsByName(d.Prior.Get(block)), variantsByName(d.Exact.Get(block))
		for _, name := range slices.Sorted(maps.Keys(after)) {
			if was, stays := before[name]; !stays {
				why = append(why, strings.TrimSpace(block+" "+name)+" is added")
			} else if names := hosting.Edited(inside, was, after[name]); shape.Equivalent(memorySize(was), memorySize(after[name])) {
				why = append(why, hosting.Changing(names, name)...)
			} else {
				why = append(why, hosting.Changing(append(names, "serverless_config"), name)...)
			}
		}
		for _, name := range slices.Sorted(maps.Keys(before)) {
			if _, stays := after[name]; !stays {
				why = append(why, block+" "+name+" is removed")
			}
		}
	}
	return append(why, hosting.Changing(hosting.Edited(d.Fields.Only(deploymentArguments()...).Without(deploymentVariants...), d.Prior,
		d.Exact), "")...)
}

func variantsByName(blocks shape.Value) map[string]shape.Value {
	variants := map[string]shape.Value{}
	for _, v := range blocks.Items() {
		variants[v.Get("name").Str()] = v
	}
	return variants
}

// resizing words the edits that apply in place.
func resizing(before catalog.Capacities, s hosting.Sizes) (why []string) {
	for _, name := range slices.Sorted(maps.Keys(s.Declared)) {
		was, stays := before[name]
		if !stays {
			continue
		}
		now := s.Declared[name]
		if was.Count != now.Count && was.MaxConcurrency == 0 {
			was.Count = s.Live[name].Count // an autoscaler may have moved it
		}
		note := func(argument string, from, to float32) {
			if from != to {
				why = append(why, hosting.FromTo("the "+argument+" of "+name, from, to))
			}
		}
		note("instance_count", float32(was.Count), float32(now.Count))
		note("weight", was.Weight, now.Weight)
		note("max_concurrency", float32(was.MaxConcurrency), float32(now.MaxConcurrency))
		note("provisioned_concurrency", float32(was.Provisioned), float32(now.Provisioned))
	}
	return why
}
