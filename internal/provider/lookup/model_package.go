package lookup

import (
	"cmp"
	"context"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/arn"
	"github.com/aws/aws-sdk-go-v2/service/sagemaker"
	"github.com/aws/aws-sdk-go-v2/service/sagemaker/types"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/apierr"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/shape"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/tf"
)

func modelPackageFields() shape.Fields {
	return append(shape.Fields{
		shape.String("arn", "The package's ARN. Pass it to a model as `model_package_name`.").API("ModelPackageArn").ARN().Filled(),
		shape.String("model_package_group_name", "A group, by name or ARN, whose newest Approved package is wanted, in place of `arn`.").Filled(),
		shape.String("with_stage", "Take only a package of the group whose lifecycle has this stage, such as `Production`.").Unmapped(),
		shape.String("with_stage_status", "Take only one whose stage has this status, such as `Approved`.").Unmapped(),
		shape.Map("with_metadata", "Take only one whose `customer_metadata_properties` have all of these.").Unmapped(),
	}, shape.Fields{
		shape.Int("model_package_version", "Its version in the group."),
		shape.String("model_approval_status", "`Approved`, `Rejected` or `PendingManualApproval`."),
		shape.String("model_package_status", "`Completed` once it can be deployed."),
		shape.String("model_package_description", "Its description."),
		shape.String("creation_time", "When it was registered, in RFC 3339."),
		shape.Map("customer_metadata_properties", "Your own metadata."),
		shape.Block("model_life_cycle", "Where it stands on its way to production.",
			shape.String("stage", "Its stage."),
			shape.String("stage_status", "That stage's status."),
		),
		shape.Block("inference_specification", "How it is served.",
			shape.Blocks("containers", "Its containers.",
				shape.String("image", "The inference image."),
				shape.String("image_digest", "The image's digest."),
				shape.String("model_data_url", "The model's archive."),
				shape.Map("environment", "Environment variables."),
			),
			shape.List("supported_content_types", "The requests that it takes."),
			shape.List("supported_response_mime_types", "The replies that it gives."),
			shape.List("supported_realtime_inference_instance_types", "The instance types that it runs on."),
		),
	}.Each(shape.Field.Output)...)
}

var packageFilters = []string{"with_stage", "with_stage_status", "with_metadata"}

// ModelPackage returns the data source of a package in the model registry.
func ModelPackage() *tf.DataSource {
	return &tf.DataSource{
		Name: "model_package",
		Doc: "Looks up a package in the model registry: by ARN, or the newest Approved one of a group, so that approving a model leads to " +
			"its rollout.",
		Fields: modelPackageFields,
		Rules: func(r *shape.Report, config shape.Value) {
			r.ExactlyOne(config.Get("arn"), config.Get("model_package_group_name"))
			for _, filter := range packageFilters {
				r.Exclusive(config.Get("arn"), config.Get(filter))
			}
		},
		Read: readModelPackage,
	}
}

func readModelPackage(ctx context.Context, op *tf.Operation) error {
	wanted := op.Config.Get("arn").Str()
	if wanted == "" {
		var err error
		wanted, err = newestApproved(ctx, op)
		if err != nil {
			return err
		}
	} else if parsed, _ := arn.Parse(wanted); parsed.Region != op.AWS.Region {
		return tf.AttributeErrorf("arn", "Wrong region", "The package is in %[1]s, not in %[2]s. Set region = %[1]q.", parsed.Region,
			op.AWS.Region)
	}
	out, err := op.AWS.SageMaker().DescribeModelPackage(ctx, &sagemaker.DescribeModelPackageInput{ModelPackageName: &wanted})
	if err != nil {
		return op.NoMatch(err, apierr.ModelPackage, "arn")
	}
	op.Flatten(out)
	op.SetID(aws.ToString(out.ModelPackageArn))
	if group := op.Config.Get("model_package_group_name"); group.IsSet() {
		op.Set("model_package_group_name", group.Raw())
	}
	return nil
}

func newestApproved(ctx context.Context, op *tf.Operation) (string, error) {
	group := op.Config.Get("model_package_group_name").Str()
	pages := sagemaker.NewListModelPackagesPaginator(op.AWS.SageMaker(), &sagemaker.ListModelPackagesInput{
		ModelPackageGroupName: &group, ModelApprovalStatus: types.ModelApprovalStatusApproved, ModelPackageType: types.ModelPackageTypeVersioned,
		SortBy: types.ModelPackageSortByCreationTime, SortOrder: types.SortOrderDescending, MaxResults: aws.Int32(100),
	})
	for pages.HasMorePages() { // a filtered list can begin with empty pages
		page, err := pages.NextPage(ctx)
		if apierr.Missing(err, apierr.ModelPackage) {
			break
		} else if err != nil {
			return "", err
		}
		for _, p := range page.ModelPackageSummaryList {
			if p.ModelPackageStatus != types.ModelPackageStatusCompleted {
				continue
			}
			if passes, err := passesFilters(ctx, op, p.ModelPackageArn); passes || err != nil {
				return aws.ToString(p.ModelPackageArn), err
			}
		}
	}
	narrowed := map[bool]string{true: " with that stage and metadata"}[hasFilters(op.Config)]
	return "", tf.AttributeErrorf("model_package_group_name", "No approved model package",
		"The group %q in %s has no Approved package%s, or does not exist. Approve a version in the model registry. To keep or to "+
			"destroy what runs a version that is no longer Approved, name that version by its ARN instead.", group, op.AWS.Region, narrowed)
}

func hasFilters(config shape.Value) bool {
	return slices.ContainsFunc(packageFilters, func(name string) bool { return config.Get(name).IsSet() })
}

// passesFilters has to read each package, since a list shows no metadata.
func passesFilters(ctx context.Context, op *tf.Operation, packageARN *string) (bool, error) {
	if !hasFilters(op.Config) {
		return true, nil
	}
	out, err := op.AWS.SageMaker().DescribeModelPackage(ctx, &sagemaker.DescribeModelPackageInput{ModelPackageName: packageARN})
	if err != nil {
		return false, err
	}
	for key, wanted := range op.Config.Get("with_metadata").StringMap() {
		if value, has := out.CustomerMetadataProperties[key]; !has || value != wanted {
			return false, nil
		}
	}
	has := func(filter string, value *string) bool {
		return op.Config.Get(filter).IsUnset() || op.Config.Get(filter).Str() == aws.ToString(value)
	}
	lifecycle := cmp.Or(out.ModelLifeCycle, &types.ModelLifeCycle{})
	return has("with_stage", lifecycle.Stage) && has("with_stage_status", lifecycle.StageStatus), nil
}
