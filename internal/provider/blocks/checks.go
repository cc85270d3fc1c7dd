package blocks

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sagemaker"
	"github.com/aws/aws-sdk-go-v2/service/sagemaker/types"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/catalog"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/hardware"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/images"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/shape"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/tf"
)

// This file says at plan what AWS is known to refuse. It is asked only about what is yet to be made, so that
// what AWS has once accepted keeps planning. Where the source is firm it is an error, and otherwise a warning.
// A refused update is always a warning: an error would stop -replace too, which Terraform first plans as an update.

var ecrHost = regexp.MustCompile(`^\d{12}\.dkr\.ecr(?:-fips)?\.([a-z0-9-]+)\.`)

// CheckImage says at plan if SageMaker cannot pull an image.
func CheckImage(p *tf.Plan, image shape.Value) {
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

// CheckContainers says at plan what AWS refuses in some containers.
func CheckContainers(p *tf.Plan, containers []shape.Value) {
	for _, c := range containers {
		if access := c.Get("image_config").Get("repository_access_mode"); access.Str() != "Vpc" && !access.IsUnknown() {
			CheckImage(p, c.Get("image"))
		}
		if source := c.Get("model_data_source"); source.IsSet() && c.Get("mode").Str() == "MultiModel" && c.Get("model_data_url").IsUnset() {
			p.Report.Fail(source, "cannot be used in MultiModel mode. Give the prefix in model_data_url")
		}
	}
}

// CheckVariants checks all the variants of an endpoint. hasModel tells one that hosts no inference components.
func CheckVariants(p *tf.Plan, variants []shape.Value, hasModel func(shape.Value) bool) {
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

// CheckServerless checks the model of a serverless variant. model may be nil.
func CheckServerless(p *tf.Plan, variant shape.Value, model *catalog.Spec) {
	if serverless := variant.Get("serverless_config"); serverless.IsSet() && model != nil && model.NotServerless() != "" {
		p.Report.Fail(serverless, "cannot run a model with %s. Change the model, or use instances", model.NotServerless())
	}
}

// CheckUpdate warns of a move between configurations. variants are the blocks of the new one, which key names.
func CheckUpdate(p *tf.Plan, from, to *catalog.Spec, variants []shape.Value, key string) {
	switch refusal := catalog.RefusalOf(from, to); {
	case refusal == nil:
	case refusal.Variant != "":
		i := slices.IndexFunc(variants, func(v shape.Value) bool { return v.Get(key).Str() == refusal.Variant })
		p.Report.Warn(variants[max(i, 0)].Get(refusal.Argument), "%s", refusal.Why)
	case p.Config.Get(refusal.Argument).IsUnset(): // one that is not known yet may stay
		p.Report.Warn(p.Config.Get(refusal.Argument), "%s", refusal.Why)
	}
}

// This file warns of a model that does not fit its instance type. Whatever cannot be read, AWS has the word on.

// CheckDriver warns if the driver of a variant's instances is too old for some images. at is the argument to point at.
func CheckDriver(p *tf.Plan, at shape.Value, of []string, v types.ProductionVariant) {
	if needed := images.MachineImageFor(of, catalog.InstanceTypesOf(v), v.InferenceAmiVersion); needed != "" {
		p.Report.Warn(at, "leads to a GPU driver that is too old for the image, whose container is likely to die without a log. "+
			"Give %s inference_ami_version = %q", strings.TrimSpace("the variant "+aws.ToString(v.VariantName)), needed)
	}
}

// CheckPackage holds a variant against the instance types and the images that its model's packages list. model may be nil.
func CheckPackage(ctx context.Context, p *tf.Plan, variant shape.Value, model *catalog.Spec) {
	if model == nil || !p.IsOnline() {
		return
	}
	for _, name := range model.Packages() {
		out, err := p.AWS.SageMaker().DescribeModelPackage(ctx, &sagemaker.DescribeModelPackageInput{ModelPackageName: &name})
		if err != nil || out.InferenceSpecification == nil {
			continue
		}
		var listed, named []string
		for _, container := range out.InferenceSpecification.Containers {
			named = append(named, aws.ToString(container.Image))
		}
		if chosen := variant.Get("inference_ami_version"); !chosen.IsUnknown() {
			CheckDriver(p, chosen, named, types.ProductionVariant{
				InstanceType:        types.ProductionVariantInstanceType(variant.Get("instance_type").Str()),
				InferenceAmiVersion: images.MachineImage(chosen.Str()),
			})
		}
		for _, instanceType := range out.InferenceSpecification.SupportedRealtimeInferenceInstanceTypes {
			listed = append(listed, string(instanceType))
		}
		for _, holder := range append(variant.Get("instance_pools").Items(), variant) {
			if v := holder.Get("instance_type"); v.IsSet() && len(listed) > 0 && !slices.Contains(listed, v.Str()) {
				p.Report.Warn(v, "is not among those that the model package lists, so SageMaker may refuse it: %s", strings.Join(listed, ", "))
			}
		}
	}
}
