package sweep

import (
	"context"
	"errors"

	"github.com/aws/aws-sdk-go-v2/service/sagemaker"
	"github.com/aws/aws-sdk-go-v2/service/sagemaker/types"
)

// studio finds domains, each after its apps and profiles. A domain's home volume goes with it.
func (f finder) studio(ctx context.Context) (found []Object, err error) {
	var domains []types.DomainDetails
	err = eachPage(ctx, sagemaker.NewListDomainsPaginator(f.sageMaker, &sagemaker.ListDomainsInput{}),
		func(page *sagemaker.ListDomainsOutput) {
			domains = append(domains, page.Domains...)
		})
	for _, d := range domains {
		if !f.has(d.DomainName) {
			continue
		}
		apps, appsErr := f.apps(ctx, d.DomainId)
		profiles, profilesErr := f.profiles(ctx, d.DomainId)
		in := &sagemaker.DeleteDomainInput{
			DomainId: d.DomainId, RetentionPolicy: &types.RetentionPolicy{HomeEfsFileSystem: types.RetentionTypeDelete},
		}
		found = append(append(append(found, apps...), profiles...), deletedBy("domain", d.DomainName, f.sageMaker.DeleteDomain, in))
		err = errors.Join(err, appsErr, profilesErr)
	}
	return found, err
}

func (f finder) apps(ctx context.Context, domain *string) (found []Object, err error) {
	pages := sagemaker.NewListAppsPaginator(f.sageMaker, &sagemaker.ListAppsInput{DomainIdEquals: domain})
	err = eachPage(ctx, pages, func(page *sagemaker.ListAppsOutput) {
		for _, o := range page.Apps {
			if o.Status != types.AppStatusDeleted && o.Status != types.AppStatusFailed {
				in := &sagemaker.DeleteAppInput{DomainId: domain, UserProfileName: o.UserProfileName, AppType: o.AppType, AppName: o.AppName}
				found = append(found, deletedBy("app", o.AppName, f.sageMaker.DeleteApp, in))
			}
		}
	})
	return found, err
}

func (f finder) profiles(ctx context.Context, domain *string) (found []Object, err error) {
	pages := sagemaker.NewListUserProfilesPaginator(f.sageMaker, &sagemaker.ListUserProfilesInput{DomainIdEquals: domain})
	err = eachPage(ctx, pages, func(page *sagemaker.ListUserProfilesOutput) {
		for _, o := range page.UserProfiles {
			in := &sagemaker.DeleteUserProfileInput{DomainId: domain, UserProfileName: o.UserProfileName}
			found = append(found, deletedBy("user profile", o.UserProfileName, f.sageMaker.DeleteUserProfile, in))
		}
	})
	return found, err
}
