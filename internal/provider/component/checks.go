package component

import (
	"cmp"
	"context"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sagemaker/types"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/catalog"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/hardware"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/images"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/notice"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/provider/blocks"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/provider/hosting"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/shape"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/tf"
)

func checkComponent(ctx context.Context, p *tf.Plan) {
	if !p.Updating() || p.Changes(componentSpecs...) {
		for _, spec := range specificationsOf(p.Config) {
			blocks.CheckImage(p, spec.Get("container").Get("image"))
			checkAccelerators(ctx, p, spec)
			checkDriver(ctx, p, spec)
		}
	}
	if p.Updating() || p.Region == nil {
		return
	}
	variant := p.Config.Get("variant_name")
	if host := hosting.CatalogOf(p.Region).Planned(catalog.EndpointRef(p.Config.Get("endpoint_name").Str())).Spec; host != nil &&
		variant.IsSet() {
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
	adapters, _ := hosting.CatalogOf(p.Region).AdaptersOf(ctx, p.Prior.Get("endpoint_name").Str(), p.Prior.Get("id").Str(), catalog.ThisRun)
	if len(adapters) > 0 {
		notice.Warn(ctx, "Replacing a component that has adapters", "AWS deletes no base before its adapters: %s. Those whose "+
			"base_inference_component_name refers to this resource are replaced along with it. Delete any others first.", catalog.List(adapters))
	}
}

// checkDriver holds one specification's image against the variant that is to run it.
func checkDriver(ctx context.Context, p *tf.Plan, spec shape.Value) {
	of, model := []string{spec.Get("container").Get("image").Str()}, spec.Get("model_name")
	if sketch := hosting.UpcomingModel(ctx, p, model, p.Prior.Get("specification").Get("model_name").Str()); sketch != nil {
		of = append(of, sketch.Images()...)
	}
	if images.NeedsNewDriver(of) {
		blocks.CheckDriver(p, p.Config.Get("variant_name"), of, hostOf(ctx, p))
	}
}

// checkAccelerators checks one specification of a component against the instance types that it may land on.
func checkAccelerators(ctx context.Context, p *tf.Plan, spec shape.Value) {
	needed := spec.Get("compute_resource_requirements").Get("number_of_accelerator_devices_required")
	if !needed.IsSet() {
		return
	}
	instanceTypes := []string{spec.Get("instance_type").Str()}
	if spec.Get("instance_type").IsUnset() {
		instanceTypes = catalog.InstanceTypesOf(hostOf(ctx, p))
	}
	for _, instanceType := range instanceTypes {
		if has, known := hardware.Accelerators(instanceType); known && needed.Float() > float64(has) {
			p.Report.Warn(needed, "is more than an %s has, which is %d. A copy runs on one instance: ask for fewer, or use a larger type",
				instanceType, has)
		}
	}
}

// hostOf returns the variant that is to host a component, or an empty one.
func hostOf(ctx context.Context, p *tf.Plan) types.ProductionVariant {
	name := p.Config.Get("endpoint_name")
	if !name.IsSet() || !p.IsOnline() {
		return types.ProductionVariant{}
	}
	objects, endpoint := hosting.CatalogOf(p.Region), catalog.EndpointRef(name.Str())
	planned := objects.Planned(endpoint)
	config := planned.Sketch
	if config == nil && !planned.Moves {
		if live, _ := objects.LastRead(ctx, endpoint, time.Time{}); live != nil {
			config, _ = objects.Spec(ctx, catalog.ConfigRef(live.Config), catalog.ThisRun)
		}
	}
	for _, v := range cmp.Or(config, &catalog.Spec{}).Variants() {
		if aws.ToString(v.VariantName) == p.Config.Get("variant_name").Str() {
			return v
		}
	}
	return types.ProductionVariant{}
}
