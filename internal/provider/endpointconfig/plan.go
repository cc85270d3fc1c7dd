package endpointconfig

import (
	"context"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/catalog"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/provider/blocks"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/provider/hosting"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/shape"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/tf"
)

func checkConfiguration(ctx context.Context, p *tf.Plan, next *catalog.Spec) error {
	production := p.Config.Get("production_variants").Items()
	hasModel := func(v shape.Value) bool { return !v.Get("model_name").IsUnset() }
	blocks.CheckVariants(p, append(production, p.Config.Get("shadow_production_variants").Items()...), hasModel)
	if v := p.Config.Get("production_variants"); v.Get("serverless_config").IsSet() && v.Get("model_name").IsSet() && p.IsOnline() {
		name := v.Get("model_name").Str()
		content, _ := hosting.CatalogOf(p.Region).Upcoming(ctx, []catalog.Ref{catalog.ModelRef(name)}) // if it cannot be read, AWS has the word
		blocks.CheckServerless(p, v, content.Model(name))
	}
	for i, v := range production {
		former := ""
		if before := p.Prior.Get("production_variants").Items(); i < len(before) {
			former = before[i].Get("model_name").Str()
		}
		model := hosting.UpcomingModel(ctx, p, v.Get("model_name"), former)
		blocks.CheckPackage(ctx, p, v, model)
		if machineImage := v.Get("inference_ami_version"); model != nil && !machineImage.IsUnknown() {
			blocks.CheckDriver(p, machineImage, model.Images(), next.Config.ProductionVariants[i])
		}
	}
	if p.Creating() {
		return nil
	}
	from, err := expandEndpointConfiguration(p.Fields, p.Prior, "")
	if err == nil {
		blocks.CheckUpdate(p, from, next, production, "variant_name")
	}
	return err
}
