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
		blocks.CheckPackage(ctx, p, v, upcomingModel(ctx, p, v, i))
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

// upcomingModel returns as much as is known of the model of a configuration's i-th variant, or nil.
func upcomingModel(ctx context.Context, p *tf.Plan, variant shape.Value, i int) *catalog.Spec {
	name, before := variant.Get("model_name"), p.Prior.Get("production_variants").Items()
	switch {
	case !p.IsOnline():
	case name.IsSet():
		return hosting.SketchOf(ctx, p, catalog.ModelRef(name.Str()))
	case name.IsUnknown() && i < len(before):
		return hosting.CatalogOf(p.Region).SuccessorOf(catalog.ModelRef(before[i].Get("model_name").Str())).Sketch
	}
	return nil
}
