package catalog

import (
	"context"

	"github.com/aws/aws-sdk-go-v2/service/sagemaker"
	"github.com/aws/aws-sdk-go-v2/service/sagemaker/types"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/apierr"
)

// Unapproved returns the first package of some models that the registry does not allow to be deployed, and its status.
// It is "" if there is none. Only a version in a group has a status.
func (c *Catalog) Unapproved(ctx context.Context, models ...*Spec) (name string, status types.ModelApprovalStatus, _ error) {
	for _, model := range models {
		if model.Model == nil || model.IsFromMarketplace() {
			continue
		}
		for _, name := range model.Packages() {
			out, err := c.AWS.SageMaker().DescribeModelPackage(ctx, &sagemaker.DescribeModelPackageInput{ModelPackageName: &name})
			switch {
			case apierr.Is(err, apierr.NotFound, apierr.Invalid): // this run may be about to register it, and AWS has the word
			case err != nil:
				return "", "", err
			case out.ModelApprovalStatus != "" && out.ModelApprovalStatus != types.ModelApprovalStatusApproved:
				return name, out.ModelApprovalStatus, nil
			}
		}
	}
	return "", "", nil
}

// RequireApproved refuses to start models whose packages are not Approved.
func (c *Catalog) RequireApproved(ctx context.Context, models ...*Spec) error {
	name, status, err := c.Unapproved(ctx, models...)
	switch {
	case c.AWS.WarnIfDenied(ctx, err, "it is left to AWS to refuse a model package that is not Approved"):
		return nil
	case name != "":
		return apierr.Problemf("Model package is not approved", "The package %s is %s, so it was not deployed, and what serves is unchanged. "+
			"Approve it in the model registry, or deploy another version.", name, status)
	}
	return err
}
