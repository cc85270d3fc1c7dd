package serving

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/catalog"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/fleet/endpoint"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/hardware"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/notice"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/rollout"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/shape"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/tf"
)

// This file says at plan what AWS is known to refuse. It is asked only about what is yet to be made, so that
// what AWS has once accepted keeps planning. Where the source is firm it is an error, and otherwise a warning.
// A refused update is always a warning: an error would stop -replace too, which Terraform first plans as an update.

var ecrHost = regexp.MustCompile(`^\d{12}\.dkr\.ecr(?:-fips)?\.([a-z0-9-]+)\.`)

func checkImage(p *tf.Plan, image shape.Value) {
	host, _, hasPath := strings.Cut(image.Str(), "/")
	switch home, region := ecrHost.FindStringSubmatch(host), plannedRegion(p); {
	case !image.IsSet():
	case !hasPath || !strings.ContainsAny(host, ".:"):
		p.Report.Warn(image, "names no registry, and SageMaker does not pull from Docker Hub. Push the image to ECR, and give its whole URI")
	case home != nil && region != "" && home[1] != region:
		p.Report.Fail(image, "is in %s, and SageMaker pulls only from ECR in its own region, %s. Use the image's copy there, "+
			"or have ECR replicate it", home[1], region)
	}
}

// plannedRegion returns "" if it is not known yet.
func plannedRegion(p *tf.Plan) string {
	if p.Region == nil || (!p.Creating() && p.Changes("region")) {
		return ""
	}
	return p.AWS.Region
}

func checkContainers(p *tf.Plan, containers []shape.Value) {
	for _, c := range containers {
		if access := c.Get("image_config").Get("repository_access_mode"); access.Str() != "Vpc" && !access.IsUnknown() {
			checkImage(p, c.Get("image"))
		}
		if source := c.Get("model_data_source"); source.IsSet() && c.Get("mode").Str() == "MultiModel" && c.Get("model_data_url").IsUnset() {
			p.Report.Fail(source, "cannot be used in MultiModel mode. Give the prefix in model_data_url")
		}
	}
}

func checkModel(_ context.Context, p *tf.Plan, _ *catalog.Spec) error {
	checkContainers(p, append(p.Config.Get("primary_container").Items(), p.Config.Get("container").Items()...))
	return nil
}

// checkVariants checks all the variants of an endpoint. hasModel tells one that hosts no inference components.
func checkVariants(p *tf.Plan, variants []shape.Value, hasModel func(shape.Value) bool) {
	if capture := p.Config.Get("data_capture_config"); capture.IsSet() && capture.Get("enable_capture").IsNull() {
		p.Report.Warn(capture.Get("enable_capture"), "is left out, so nothing is captured. Set it to true, or to false to silence this")
	}
	for _, v := range variants {
		serverless, volume := v.Get("serverless_config"), v.Get("volume_size_in_gb")
		if scaling := v.Get("managed_instance_scaling"); scaling.IsSet() && hasModel(v) {
			p.Report.Warn(scaling, "is for variants without a model of their own, which host inference components, and AWS has begun to "+
				"refuse it on others. Remove it, and scale the variant with sagemaker_autoscaling")
		}
		if volume.IsSet() && hardware.HasOwnDisks(v.Get("instance_type").Str()) {
			p.Report.Warn(volume, "is reported to be refused for an instance type with disks of its own, as this one seems to be. Leave it out")
		}
		if !serverless.IsSet() {
			continue
		}
		if volume.IsSet() && volume.Int() != serverlessVolume {
			p.Report.Warn(volume, "is not sent: a serverless variant always has %d GB. Leave it out", serverlessVolume)
		}
		if len(variants) > 1 {
			p.Report.Fail(serverless, "cannot be used beside a second variant. Give each an endpoint of its own, or use instances")
		}
		for _, name := range []string{"async_inference_config", "data_capture_config"} {
			if p.Config.Get(name).IsSet() {
				p.Report.Fail(serverless, "cannot be combined with %s. Remove that, or use instances", name)
			}
		}
	}
}

const serverlessVolume = 5

// checkServerless checks the model of a serverless variant. model may be nil.
func checkServerless(p *tf.Plan, variant shape.Value, model *catalog.Spec) {
	if serverless := variant.Get("serverless_config"); serverless.IsSet() && model != nil && model.NotServerless() != "" {
		p.Report.Fail(serverless, "cannot run a model with %s. Change the model, or use instances", model.NotServerless())
	}
}

// checkUpdate warns of a move between configurations. variants are the blocks of the new one, which key names.
func checkUpdate(p *tf.Plan, from, to *catalog.Spec, variants []shape.Value, key string) {
	refusal := catalog.RefusalOf(from, to)
	if refusal == nil {
		return
	}
	i := slices.IndexFunc(variants, func(v shape.Value) bool { return v.Get(key).Str() == refusal.Variant })
	p.Report.Warn(variants[max(i, 0)].Get(refusal.Argument), "%s", refusal.Why)
}

func checkConfiguration(ctx context.Context, p *tf.Plan, next *catalog.Spec) error {
	production := p.Config.Get("production_variants").Items()
	hasModel := func(v shape.Value) bool { return !v.Get("model_name").IsUnset() }
	checkVariants(p, append(production, p.Config.Get("shadow_production_variants").Items()...), hasModel)
	if v := p.Config.Get("production_variants"); v.Get("serverless_config").IsSet() && v.Get("model_name").IsSet() && p.IsOnline() {
		name := v.Get("model_name").Str()
		content, _ := catalogOf(p.Region).Upcoming(ctx, []catalog.Ref{catalog.ModelRef(name)}) // if it cannot be read, AWS has the word
		checkServerless(p, v, content.Model(name))
	}
	for i, v := range production {
		checkPackage(ctx, p, v, upcomingModel(ctx, p, v, i))
	}
	if p.Creating() {
		return nil
	}
	from, err := expandEndpointConfiguration(p.Fields, p.Prior, "")
	if err == nil {
		checkUpdate(p, from, next, production, "variant_name")
	}
	return err
}

// upcomingModel returns as much as is known of the model of a configuration's i-th variant, or nil.
func upcomingModel(ctx context.Context, p *tf.Plan, variant shape.Value, i int) *catalog.Spec {
	name, before := variant.Get("model_name"), p.Prior.Get("production_variants").Items()
	switch {
	case !p.IsOnline():
	case name.IsSet():
		return sketchOf(ctx, p, catalog.ModelRef(name.Str()))
	case name.IsUnknown() && i < len(before):
		return catalogOf(p.Region).SuccessorOf(catalog.ModelRef(before[i].Get("model_name").Str())).Sketch
	}
	return nil
}

// checkEndpoint covers a move to another configuration. One that is edited speaks for itself.
func checkEndpoint(ctx context.Context, p *tf.Plan, r *rollout.Record) {
	name := p.Planned.Get("endpoint_config_name")
	if !name.IsSet() || name.Str() == r.Serving.Source || r.Serving.Config == "" || !p.IsOnline() {
		return
	}
	// If either cannot be read, AWS has the word.
	from, _ := catalogOf(p.Region).Spec(ctx, catalog.ConfigRef(r.Serving.Config), catalog.ThisRun)
	to, _ := catalogOf(p.Region).Upcoming(ctx, []catalog.Ref{catalog.ConfigRef(name.Str())})
	if refusal := catalog.RefusalOf(from, to.Config); refusal != nil {
		p.Report.Warn(name, "names a configuration in which %s", strings.TrimSuffix(refusal.String(), "."))
	}
}

// checkRebuiltModels covers an edit of a model with a fixed name, which its configuration does not notice.
func checkRebuiltModels(ctx context.Context, p *tf.Plan) {
	name := p.Planned.Get("endpoint_config_name")
	if !name.IsSet() || !p.IsOnline() {
		return
	}
	content, _ := catalogOf(p.Region).Upcoming(ctx, []catalog.Ref{catalog.ConfigRef(name.Str())}) // if it cannot be read, AWS has the word
	for _, model := range content.Models {
		if content.Config.Capacities().AnyServerless() && catalogOf(p.Region).Planned(model.Ref()).Creates && model.NotServerless() != "" {
			p.Report.Fail(name, "names a serverless configuration, which cannot run %s with %s. Change the model, or use instances",
				model.Ref(), model.NotServerless())
		}
	}
}

func checkDeployment(ctx context.Context, p *tf.Plan, next endpoint.Children, r *rollout.Record) error {
	isDeployed := p.Knows(deploymentArguments()...) && next.Config.Ref().Name == p.Prior.Get("revision").Str()
	if p.Updating() && (isDeployed || !p.Changes(deploymentArguments()...)) {
		return nil
	}
	production := p.Exact.Get("variant").Items()
	variants := slices.Concat(production, p.Exact.Get("shadow_variant").Items())
	checkVariants(p, variants, func(v shape.Value) bool {
		hosts := v.Get("inference_components")
		return !hosts.Bool() && !hosts.IsUnknown()
	})
	for _, v := range variants {
		checkContainers(p, append(v.Get("container").Items(), v))
		model := next.Model(next.ModelNames()[v.Get("name").Str()])
		checkServerless(p, v, model)
		checkPackage(ctx, p, v, model)
	}
	if !p.Updating() {
		return nil
	}
	last, err := expandChildren(p.Fields, p.Prior, r)
	checkUpdate(p, last.Config, next.Config, production, "name")
	return err
}

func checkComponent(ctx context.Context, p *tf.Plan) {
	if !p.Updating() || p.Changes(componentSpecs...) {
		for _, spec := range specificationsOf(p.Config) {
			checkImage(p, spec.Get("container").Get("image"))
			checkAccelerators(ctx, p, spec)
		}
	}
	if p.Updating() || p.Region == nil {
		return
	}
	variant := p.Config.Get("variant_name")
	if host := catalogOf(p.Region).Planned(catalog.EndpointRef(p.Config.Get("endpoint_name").Str())).Spec; host != nil && variant.IsSet() {
		for _, v := range host.Variants() {
			if aws.ToString(v.VariantName) == variant.Str() && v.ModelName != nil {
				p.Report.Fail(variant, "names a variant with a model of its own, which cannot host components. Give it inference_components = true")
			}
		}
	}
	if p.Creating() || !p.IsOnline() {
		return
	}
	// If they cannot be listed, the deletion names them.
	adapters, _ := catalogOf(p.Region).AdaptersOf(ctx, p.Prior.Get("endpoint_name").Str(), p.Prior.Get("id").Str())
	if len(adapters) > 0 {
		notice.Warn(ctx, "Replacing a component that has adapters", "AWS deletes no base before its adapters: %s. Those whose "+
			"base_inference_component_name refers to this resource are replaced along with it. Delete any others first.", catalog.List(adapters))
	}
}
