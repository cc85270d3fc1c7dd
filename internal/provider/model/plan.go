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
	return hosting.RequireApproved(ctx, p, catalog.Content{Models: []*catalog.Spec{next}})
}
