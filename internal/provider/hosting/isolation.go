package hosting

import (
	"context"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/catalog"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/notice"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/tf"
)

func isolationKey(artifact string) string { return "isolated " + artifact }

// NoteIsolated is for a data source that has found a JumpStart model, whose hub asks for network isolation.
func NoteIsolated(region *tf.Region, id, artifact string) {
	region.Notes.Put(isolationKey(artifact), id)
}

// WarnOfLostIsolation is for a model whose arguments say nothing of network isolation, and may have been copied from a hub one by one.
func WarnOfLostIsolation(ctx context.Context, p *tf.Plan, model *catalog.Spec) {
	if p.Region == nil || aws.ToBool(model.Model.EnableNetworkIsolation) {
		return
	}
	for _, artifact := range (catalog.Content{Models: []*catalog.Spec{model}}).Artifacts() {
		if id := p.Notes.Get(isolationKey(artifact.URL)); id != "" {
			notice.Warn(ctx, "A JumpStart model is not isolated", "The hub runs %s with network isolation, and this model has none. "+
				"Give it jumpstart = the data source's reference, which brings all that the hub asks for, or set enable_network_isolation.", id)
		}
	}
}
