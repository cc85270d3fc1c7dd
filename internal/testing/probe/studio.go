package probe

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sagemaker"
	"github.com/aws/aws-sdk-go-v2/service/sagemaker/types"
)

const profileName = "probe"

// inService waits until a Studio object is. The first read comes late, so that it shows a change that was just asked for.
func inService(ctx context.Context, read func() (status string, reason *string, err error)) error {
	first := true
	return poll(ctx, func() (bool, error) {
		if first {
			first = false
			return false, nil
		}
		status, reason, err := read()
		if strings.HasSuffix(status, "Failed") {
			err = fmt.Errorf("it is %s: %s", status, aws.ToString(reason))
		}
		return status == "InService", err
	})
}

func hiding(tools ...types.MlTools) *types.UserSettings {
	return &types.UserSettings{StudioWebPortalSettings: &types.StudioWebPortalSettings{HiddenMlTools: append([]types.MlTools{}, tools...)}}
}

func (p *probe) studio(ctx context.Context) error {
	if p.VPC == "" || p.Subnet == "" {
		return errors.New("it needs SAGEMAKER_ACC_VPC_ID and SAGEMAKER_ACC_SUBNET_ID")
	}
	domain, err := p.sageMaker.CreateDomain(ctx, &sagemaker.CreateDomainInput{
		DomainName: p.name("studio"), AuthMode: types.AuthModeIam, VpcId: &p.VPC, SubnetIds: []string{p.Subnet},
		DefaultUserSettings: &types.UserSettings{ExecutionRole: &p.Role},
	})
	if err != nil {
		return err
	}
	err = inService(ctx, func() (string, *string, error) {
		read, err := p.sageMaker.DescribeDomain(ctx, &sagemaker.DescribeDomainInput{DomainId: domain.DomainId})
		if err != nil {
			return "", nil, err
		}
		return string(read.Status), read.FailureReason, nil
	})
	if err != nil {
		return err
	}
	in := &sagemaker.CreateUserProfileInput{DomainId: domain.DomainId, UserProfileName: new(profileName),
		UserSettings: hiding(types.MlToolsAutoMl)}
	profile, err := p.sageMaker.CreateUserProfile(ctx, in)
	if err != nil {
		return err
	}
	_, err = p.settleProfile(ctx, domain.DomainId)
	if err := errors.Join(err, p.askOfTags(ctx, domain.DomainArn, profile.UserProfileArn)); err != nil {
		return err
	}
	if err := p.askOfEmptyList(ctx, domain.DomainId); err != nil {
		return err
	}
	return p.askOfRole(ctx, domain.DomainId)
}

func (p *probe) settleProfile(ctx context.Context, domain *string) (read *sagemaker.DescribeUserProfileOutput, _ error) {
	err := inService(ctx, func() (_ string, _ *string, err error) {
		read, err = p.sageMaker.DescribeUserProfile(ctx, &sagemaker.DescribeUserProfileInput{DomainId: domain, UserProfileName: new(profileName)})
		if err != nil {
			return "", nil, err
		}
		return string(read.Status), read.FailureReason, nil
	})
	return read, err
}

func (p *probe) updateProfile(ctx context.Context, domain *string, settings *types.UserSettings) error {
	in := &sagemaker.UpdateUserProfileInput{DomainId: domain, UserProfileName: new(profileName), UserSettings: settings}
	return errOf(p.sageMaker.UpdateUserProfile(ctx, in))
}

func (p *probe) askOfTags(ctx context.Context, arns ...*string) error {
	var tags []types.Tag
	for _, arn := range arns {
		out, err := p.sageMaker.ListTags(ctx, &sagemaker.ListTagsInput{ResourceArn: arn})
		if err != nil {
			return err
		}
		tags = append(tags, out.Tags...)
	}
	p.saw(tagsStudio, slices.ContainsFunc(tags, func(tag types.Tag) bool { return strings.HasPrefix(aws.ToString(tag.Key), "sagemaker:") }))
	return nil
}

func (p *probe) askOfEmptyList(ctx context.Context, domain *string) error {
	if err := p.updateProfile(ctx, domain, hiding()); err != nil {
		return err
	}
	read, err := p.settleProfile(ctx, domain)
	if err == nil {
		portal := cmp.Or(read.UserSettings, &types.UserSettings{}).StudioWebPortalSettings
		p.saw(emptyListIgnored, portal != nil && len(portal.HiddenMlTools) > 0)
	}
	return err
}

// askOfRole starts a JupyterServer app, which is free.
func (p *probe) askOfRole(ctx context.Context, domain *string) error {
	if p.SecondRole == "" {
		return errors.New("it needs SAGEMAKER_ACC_SECOND_ROLE_ARN")
	}
	app := sagemaker.DescribeAppInput{DomainId: domain, UserProfileName: new(profileName), AppType: types.AppTypeJupyterServer,
		AppName: new("default")}
	in := &sagemaker.CreateAppInput{DomainId: domain, UserProfileName: app.UserProfileName, AppType: app.AppType, AppName: app.AppName}
	if err := errOf(p.sageMaker.CreateApp(ctx, in)); err != nil {
		return err
	}
	err := inService(ctx, func() (string, *string, error) {
		read, err := p.sageMaker.DescribeApp(ctx, &app)
		if err != nil {
			return "", nil, err
		}
		return string(read.Status), read.FailureReason, nil
	})
	if err != nil {
		return err
	}
	return second(p.sawRefusal(roleNeedsStop, p.updateProfile(ctx, domain, &types.UserSettings{ExecutionRole: &p.SecondRole})))
}
