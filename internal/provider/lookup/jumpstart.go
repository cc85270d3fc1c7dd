package lookup

import (
	"cmp"
	"context"
	"errors"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sagemaker"
	"github.com/aws/aws-sdk-go-v2/service/sagemaker/types"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/apierr"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/hardware"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/images"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/jumpstart"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/notice"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/provider/hosting"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/shape"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/tf"
)

const publicHub = "SageMakerPublicHub"

var exactVersion = regexp.MustCompile(`^\d{1,4}\.\d{1,4}\.\d{1,4}$`)

func jumpStartDataFields() shape.Fields {
	return shape.Fields{
		shape.String("s3_uri", "The artifact, for `s3_data_source`; null for a model package."),
		shape.String("s3_data_type", "Whether that is one object or a prefix."),
		shape.String("compression_type", "Whether it is a gzipped archive."),
	}
}

func jumpStartFields() shape.Fields {
	outputs := slices.Concat(jumpStartDataFields(), shape.Fields{
		shape.String("reference", "All that the hub asks for, to be given to `jumpstart` in a deployment's variant or in a model."),
		shape.String("image", "The inference image; null for a model package."),
		shape.String("model_package_name", "The model package, for a model that comes as one."),
		shape.Map("environment", "The container's environment."),
		shape.Blocks("additional_model_data_sources", "More artifacts, such as a draft model.",
			append(jumpStartDataFields(), shape.String("channel_name", "The folder that it is mounted as."))...),
		shape.Bool("enable_network_isolation", "Whether it is meant to run cut off from the network."),
		shape.List("supported_instance_types", "The instance types that this configuration runs on."),
		shape.Int("volume_size_in_gb", "The volume that it needs; null on an instance type with disks of its own."),
		shape.String("inference_ami_version", "The machine image that it needs, if it needs one."),
		shape.Int("model_data_download_timeout_in_seconds", "How long its download may take."),
		shape.Int("container_startup_health_check_timeout_in_seconds", "How long its start may take."),
		shape.Int("min_memory_required_in_mb", "The memory that it needs as an inference component."),
		shape.Int("number_of_accelerator_devices_required", "The accelerators that it needs as one."),
		shape.String("sample_body", "A request that it answers, for `smoke_test`; null if the hub has none."),
		shape.String("sample_content_type", "That request's content type."),
		shape.String("sample_accept", "The content type that it asks for."),
		shape.String("sample_custom_attributes", "The custom attributes that it needs, if any."),
		shape.Bool("gated", "Whether it, or one of its artifacts, has a licence to accept."),
	})
	return append(shape.Fields{
		tf.NameField("model_id", "The model's ID, such as `huggingface-llm-mistral-7b-instruct`.").Required(),
		shape.String("version", "Its exact version, such as `3.0.0`. For one that does not exist, the error names the newest.").Required(),
		shape.String("instance_type", "What it is to run on; by default, what the hub suggests.").Filled().
			Matching(hardware.TypePattern, "an instance type such as `ml.g5.2xlarge`"),
		shape.String("config_name", "One of the model's configurations, such as `lmi`; by default, the best for the instance type.").Filled(),
		shape.Bool("accept_eula", "That you accept the licences of a gated model and of its further artifacts. Without it, the error links "+
			"to each."),
		shape.String("hub_name", "A private hub, by name or ARN, in place of SageMaker's public one."),
	}, outputs.Each(shape.Field.Output)...)
}

// JumpStartModel returns the data source of a JumpStart model.
func JumpStartModel() *tf.DataSource {
	return &tf.DataSource{
		Name:   "jumpstart_model",
		Doc:    "What it takes to serve a model of SageMaker JumpStart. Give its `reference` to a deployment or a model.",
		Fields: jumpStartFields, Read: readJumpStart,
	}
}

func readJumpStart(ctx context.Context, op *tf.Operation) error {
	content, err := describeHubModel(ctx, op)
	if err != nil {
		return err
	}
	choice := jumpstart.Choice{ConfigName: op.Config.Get("config_name").Str(), InstanceType: op.Config.Get("instance_type").Str()}
	model, err := jumpstart.Resolve(aws.ToString(content.HubContentDocument), choice)
	if refusal, refused := errors.AsType[*jumpstart.Refusal](err); refused {
		return tf.AttributeErrorf(refusal.Argument, "Invalid "+refusal.Argument, "%w.", err)
	}
	if err != nil {
		return err
	}
	id := op.Config.Get("model_id").Str() + "/" + op.Config.Get("version").Str()
	if model.Gated && !op.Config.Get("accept_eula").Bool() {
		return tf.AttributeErrorf("accept_eula", "Licence not accepted", "%s may be used only under a licence. Read it and, if you accept it, "+
			"set accept_eula = true.\n\n  %s", id, licenceLinks(model, op.AWS.Region))
	}
	if status := content.SupportStatus; status != "" && status != types.HubContentSupportStatusSupported {
		notice.Warn(ctx, "JumpStart model is "+string(status), "AWS has marked %s as %s. Look for a newer version.", id, status)
	}
	if model.EnableNetworkIsolation {
		hosting.NoteIsolated(op.Region, id, model.Data.S3URI)
	}
	op.Flatten(model.Data)
	op.Flatten(model)
	hubContent := ""
	if content.HubContentType == types.HubContentTypeModelReference {
		hubContent = aws.ToString(content.HubContentArn)
	}
	op.SetString("reference", model.Reference(id, hubContent, op.Config.Get("accept_eula").Bool()))
	op.Set("environment", shape.MapVal(model.Environment)) // never null, so that merge() takes it
	op.SetID(id)
	return nil
}

func describeHubModel(ctx context.Context, op *tf.Operation) (*sagemaker.DescribeHubContentOutput, error) {
	id, version := op.Config.Get("model_id").Str(), op.Config.Get("version").Str()
	hub, kinds := publicHub, []types.HubContentType{types.HubContentTypeModel}
	if own := op.Config.Get("hub_name"); own.IsSet() && own.Str() != publicHub { // it has models of its own, and references to public ones
		hub, kinds = own.Str(), append(kinds, types.HubContentTypeModelReference)
	}
	describe := func(version *string) (content *sagemaker.DescribeHubContentOutput, err error) {
		for _, kind := range kinds {
			in := &sagemaker.DescribeHubContentInput{HubName: &hub, HubContentType: kind, HubContentName: &id, HubContentVersion: version}
			if content, err = op.AWS.SageMaker().DescribeHubContent(ctx, in); !apierr.Is(err, apierr.NotFound) {
				break
			}
		}
		return content, err
	}
	if exactVersion.MatchString(version) {
		if content, err := describe(&version); !apierr.Is(err, apierr.NotFound) {
			return content, err
		}
	}
	newest, err := describe(nil)
	if apierr.Is(err, apierr.NotFound) {
		return nil, tf.AttributeErrorf("model_id", "No such JumpStart model", "JumpStart has no model %q in %s of %s.", id, hub, op.AWS.Region)
	}
	if err != nil {
		return nil, err
	}
	return nil, tf.AttributeErrorf("version", "Unknown version", "version must be an exact version of %s. The newest is %s.",
		id, aws.ToString(newest.HubContentVersion))
}

// licenceLinks turns the hub's S3 URIs into addresses that a browser opens.
func licenceLinks(model *jumpstart.Model, region string) string {
	var links []string
	for _, licence := range model.Licences {
		if rest, inS3 := strings.CutPrefix(licence, "s3://"); inS3 {
			bucket, key, _ := strings.Cut(rest, "/")
			licence = (&url.URL{Scheme: "https", Host: bucket + ".s3." + region + "." + images.DNSSuffix(region), Path: "/" + key}).String()
		}
		links = append(links, licence)
	}
	return cmp.Or(strings.Join(links, "\n  "), "The hub gives no link. It is on the model's page in SageMaker Studio.")
}
