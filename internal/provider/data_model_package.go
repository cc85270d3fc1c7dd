package provider

import (
	"context"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/arn"
	"github.com/aws/aws-sdk-go-v2/service/sagemaker"
	"github.com/aws/aws-sdk-go-v2/service/sagemaker/types"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/apierr"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/shape"
)

func modelPackageFields() shape.Fields {
	return append(shape.Fields{
		shape.String("arn", "The package's ARN. Pass it to a model as `model_package_name`.").API("ModelPackageArn").ARN().Filled(),
		shape.String("model_package_group_name", "A group, by name or ARN, whose newest Approved package is wanted, in place of `arn`.").Filled(),
	}, shape.Fields{
		shape.Int("model_package_version", "Its version in the group."),
		shape.String("model_approval_status", "`Approved`, `Rejected` or `PendingManualApproval`."),
		shape.String("model_package_status", "`Completed` once it can be deployed."),
		shape.String("model_package_description", "Its description."),
		shape.String("creation_time", "When it was registered, in RFC 3339."),
		shape.Map("customer_metadata_properties", "Your own metadata."),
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

func modelPackageData() *dataSource {
	return &dataSource{
		name:   "model_package",
		doc:    "Looks up a package in the model registry: by ARN, or the newest Approved one of a group, so that approving a model leads to its rollout.",
		fields: modelPackageFields,
		rules: func(r *shape.Report, config shape.Value) {
			r.ExactlyOne(config.Get("arn"), config.Get("model_package_group_name"))
		},
		read: readModelPackage,
	}
}

func readModelPackage(ctx context.Context, op *operation) error {
	wanted := op.config.Get("arn").Str()
	if wanted == "" {
		var err error
		if wanted, err = newestApproved(ctx, op); err != nil {
			return err
		}
	} else if parsed, _ := arn.Parse(wanted); parsed.Region != op.aws.Region {
		return attributeErrorf("arn", "Wrong region", "The package is in %[1]s, not in %[2]s. Set region = %[1]q.", parsed.Region, op.aws.Region)
	}
	out, err := op.aws.SageMaker().DescribeModelPackage(ctx, &sagemaker.DescribeModelPackageInput{ModelPackageName: &wanted})
	if err != nil {
		return op.noMatch(err, apierr.ModelPackage, "arn")
	}
	op.flatten(out)
	op.setID(aws.ToString(out.ModelPackageArn))
	if group := op.config.Get("model_package_group_name"); group.IsSet() {
		op.set("model_package_group_name", group.Raw())
	}
	return nil
}

func newestApproved(ctx context.Context, op *operation) (string, error) {
	group := op.config.Get("model_package_group_name").Str()
	pages := sagemaker.NewListModelPackagesPaginator(op.aws.SageMaker(), &sagemaker.ListModelPackagesInput{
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
			if p.ModelPackageStatus == types.ModelPackageStatusCompleted {
				return aws.ToString(p.ModelPackageArn), nil
			}
		}
	}
	return "", attributeErrorf("model_package_group_name", "No approved model package",
		"The group %q in %s has no Approved package, or does not exist.", group, op.aws.Region)
}
