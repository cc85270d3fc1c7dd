package hosting

import (
	"context"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sagemaker/types"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/apierr"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/catalog"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/images"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/rollout"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/tf"
)

// CheckHosted refuses to move an endpoint's inference components to a GPU driver that is too old for them. They take no tests then.
// next may be nil. What cannot be read is left to AWS.
func CheckHosted(ctx context.Context, p *tf.Plan, r *rollout.Record, next *catalog.Spec) error {
	if next == nil || !next.HostsComponents() || !p.IsOnline() {
		return nil
	}
	objects := CatalogOf(p.Region)
	now, _ := objects.Spec(ctx, catalog.ConfigRef(r.Serving.Config), catalog.ThisRun)
	if now == nil || !now.HostsComponents() { // a variant of next has no model either while that is not known
		return nil
	}
	components, _ := objects.ComponentsOn(ctx, p.Prior.Get("id").Str())
	for _, c := range components {
		runs, _ := objects.Content(ctx, c.Deployed(), catalog.ThisRun)
		runs.Inline = c.Component.Specs()
		variant := aws.ToString(c.Component.VariantName)
		if needed := lackedBy(next, variant, runs); needed != "" && lackedBy(now, variant, runs) == "" {
			return apierr.Problemf("The GPU driver would be too old", "%s runs on variant %s, and its image needs inference_ami_version = %q. "+
				"Keep that version on the variant. To change it, first give the component another image, or remove it, in an apply of its own.",
				c.Ref, variant, needed)
		}
	}
	return nil
}

// lackedBy returns the machine image that some content needs and a variant does not have, or "".
func lackedBy(config *catalog.Spec, variant string, runs catalog.Content) types.ProductionVariantInferenceAmiVersion {
	for _, v := range config.Variants() {
		if aws.ToString(v.VariantName) == variant {
			return images.MachineImageFor(runs.Images(), catalog.InstanceTypesOf(v), v.InferenceAmiVersion)
		}
	}
	return ""
}
