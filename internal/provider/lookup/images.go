package lookup

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/hardware"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/images"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/shape"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/tf"
)

const serverlessType = "serverless"

var (
	imageTag         = regexp.MustCompile(`^\w[\w.-]{0,127}$`)
	typeOrServerless = regexp.MustCompile(hardware.TypePattern.String() + "|^" + serverlessType + "$")
)

// Image returns the data source that finds one of AWS's images.
func Image() *tf.DataSource {
	return &tf.DataSource{
		Name: "image", Offline: true,
		Doc: "The URI of one of AWS's inference images, from its framework, its version and an instance type. It makes no call, and " +
			"gives the same answer in every later release of the provider. It does not check that an old version was copied to a new region.",
		Fields: func() shape.Fields {
			return shape.Fields{
				shape.String("framework", "The model server.").Required().OneOf(images.Frameworks...),
				shape.String("version", "The framework's exact version: LMI's own for `lmi`, and that of Transformers for `huggingface`. "+
					"On Neuron, it is followed by the SDK's, as in `2.9.0-sdk2.31.1`. One that is not known gets a list of those that are."),
				shape.String("tag", "The image's tag, in place of `version`: for an image that is newer than the provider.").Filled().
					Matching(imageTag, "a tag alone, without the repository"),
				shape.String("instance_type", "What it is to run on, which decides between the builds for CPU, GPU, Graviton and Neuron.").
					Required().
					Matching(typeOrServerless, "an instance type such as `ml.g5.xlarge`, or `serverless`"),
				shape.String("uri", "The image's URI.").Output(),
				shape.String("inference_ami_version", "The machine image that it needs on the instance type; null if the default will do.").Output(),
				shape.String("registry_id", "The account that holds it.").Output(),
				shape.String("repository_name", "Its repository.").Output(),
			}
		},
		Rules: func(r *shape.Report, config shape.Value) { r.ExactlyOne(config.Get("version"), config.Get("tag")) },
		Read:  readImage,
	}
}

func readImage(_ context.Context, op *tf.Operation) error {
	image, err := findImage(op.Config)
	if err != nil {
		return err
	}
	region := op.AWS.Region
	account := images.BuiltIn().AccountOf(image.Registry, region)
	if account == "" {
		return tf.AttributeErrorf("region", "No such image", "The provider knows no registry of %s images in %s.", image.Framework, region)
	}
	uri := images.URI(account, region, images.DNSSuffix(region), image.Repository, image.Tag)
	op.SetID(uri)
	op.SetString("uri", uri)
	op.SetString("inference_ami_version", string(images.MachineImageFor([]string{uri}, []string{op.Config.Get("instance_type").Str()}, "")))
	op.SetString("registry_id", account)
	op.SetString("repository_name", image.Repository)
	op.SetString("tag", image.Tag)
	return nil
}

func findImage(config shape.Value) (images.Image, error) {
	framework, processor := config.Get("framework").Str(), hardware.ProcessorOf(config.Get("instance_type").Str())
	if hardware.Family(config.Get("instance_type").Str()) == "inf1" {
		return images.Image{}, tf.AttributeErrorf("instance_type", "No such image", "instance_type is Inf1, and the provider knows Neuron "+
			"images only for Inf2 and Trainium. Give a repository and a tag to sagemaker_prebuilt_ecr_image, or write out the URI.")
	}
	known := images.BuiltIn().ImagesOf(framework, processor)
	if len(known) == 0 {
		all := []string{string(hardware.CPU), string(hardware.GPU), string(hardware.Graviton), string(hardware.Neuron)}
		has := slices.DeleteFunc(all, func(other string) bool {
			return len(images.BuiltIn().ImagesOf(framework, hardware.Processor(other))) == 0
		})
		return images.Image{}, tf.AttributeErrorf("instance_type", "No such image",
			"instance_type needs an image for %s, and the provider knows %s images only for %s. If AWS has published one, give its "+
				"repository and its tag to sagemaker_prebuilt_ecr_image, or write out its URI.", processor, framework, strings.Join(has, " and "))
	}
	if tag := config.Get("tag"); tag.IsSet() {
		return images.Tagged(known, tag.Str()), nil
	}
	var versions []string
	for _, image := range slices.SortedFunc(slices.Values(known), images.NewestFirst) {
		if image.Version == config.Get("version").Str() {
			return image, nil
		}
		versions = append(versions, image.Version)
	}
	return images.Image{}, tf.AttributeErrorf("version", "Unknown version", "version is not one that the provider knows of %s for %s: %s.\n\n"+
		"For a newer image, set tag in its place.", framework, processor, strings.Join(versions, ", "))
}

// PrebuiltImage returns the data source that hashicorp/aws has for AWS's images.
func PrebuiltImage() *tf.DataSource {
	return &tf.DataSource{
		Name: "prebuilt_ecr_image", Aliased: true, Offline: true,
		Doc: "The URI of one of AWS's images, from its repository and its tag, as hashicorp/aws gives it. It makes no call, and checks " +
			"no tag. It is also served as `aws_sagemaker_prebuilt_ecr_image`. `sagemaker_image` finds the tag too.",
		Fields: func() shape.Fields {
			return shape.Fields{
				shape.String("repository_name", "The repository, such as `sagemaker-xgboost`. One that is not known gets a list of those that are.").
					Required(),
				shape.String("image_tag", "The tag. Defaults to `1`.").Filled(),
				shape.String("dns_suffix", "The end of the registry's host name; by default, that of the region's partition."),
				shape.String("registry_id", "The account that holds the image.").Output(),
				shape.String("registry_path", "The image's URI.").Output(),
			}
		},
		Read: readPrebuiltImage,
	}
}

func readPrebuiltImage(_ context.Context, op *tf.Operation) error {
	table, repository, region := images.BuiltIn(), op.Config.Get("repository_name").Str(), op.AWS.Region
	accounts, known := table.Prebuilt[repository]
	if !known {
		return tf.AttributeErrorf("repository_name", "Unknown repository", "repository_name must be one of %s.",
			strings.Join(table.Repositories(), ", "))
	}
	if accounts[region] == "" {
		return tf.AttributeErrorf("repository_name", "No such image", "no registry ID available for region (%s) and repository (%s)",
			region, repository)
	}
	tag, suffix := cmp.Or(op.Config.Get("image_tag").Str(), "1"), cmp.Or(op.Config.Get("dns_suffix").Str(), images.DNSSuffix(region))
	op.SetID(accounts[region])
	op.SetString("registry_id", accounts[region])
	op.SetString("image_tag", tag)
	op.SetString("registry_path", images.URI(accounts[region], region, suffix, repository, tag))
	return nil
}
