package model

import (
	"context"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/catalog"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/provider/blocks"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/provider/hosting"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/tf"
)

func checkModel(ctx context.Context, p *tf.Plan, next *catalog.Spec) error {
	blocks.CheckContainers(p, append(p.Config.Get("primary_container").Items(), p.Config.Get("container").Items()...))
	if !p.Config.Get("enable_network_isolation").IsSet() {
		hosting.WarnOfLostIsolation(ctx, p, next)
	}
	if p.Private.Rebuilding && p.IsOnline() {
		warnOfNoWayBack(ctx, p)
	}
	return hosting.RequireApproved(ctx, p, catalog.Content{Models: []*catalog.Spec{next}})
}

// warnOfNoWayBack is for an edit under a fixed name. What cannot be read is left to the apply.
func warnOfNoWayBack(ctx context.Context, p *tf.Plan) {
	objects := hosting.CatalogOf(p.Region)
	old, _ := objects.Spec(ctx, catalog.ModelRef(p.Prior.Get("id").Str()), catalog.ThisRun)
	if old == nil {
		return
	}
	if name, status, _ := objects.Unapproved(ctx, old); name != "" {
		p.Report.Warn(p.Config.Get("name"), "belongs to a model whose package is %s, and that could not be made again. The edit is refused "+
			"while the model serves: choose another name, or use name_prefix", status)
	}
}
