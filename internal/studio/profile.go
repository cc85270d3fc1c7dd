package studio

import (
	"context"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sagemaker"
	"github.com/aws/aws-sdk-go-v2/service/sagemaker/types"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/apierr"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/object"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/wait"
)

// Profile is a user profile as SageMaker describes it.
type Profile = sagemaker.DescribeUserProfileOutput

// ProfileRef names a user profile in a region.
type ProfileRef struct {
	DomainID, Name string
	// Created, if set, makes a later profile of the same name count as this one being gone.
	Created time.Time
}

// ID returns the form that import takes.
func (r ProfileRef) ID() string { return r.DomainID + "/" + r.Name }

func (s Service) profile(ref ProfileRef) lifecycle[Profile] {
	return lifecycle[Profile]{
		scope: scope{Service: s, domainID: ref.DomainID, profile: ref.Name}, subject: apierr.UserProfile,
		describe: func(ctx context.Context) (*Profile, error) {
			return s.aws.SageMaker().DescribeUserProfile(ctx,
				&sagemaker.DescribeUserProfileInput{DomainId: &ref.DomainID, UserProfileName: &ref.Name})
		},
		isSuccessor: func(p *Profile) bool { return !ref.Created.IsZero() && aws.ToTime(p.CreationTime).After(ref.Created) },
		condition: func(p *Profile) condition {
			return condition{wait.State{Status: string(p.Status), Reason: aws.ToString(p.FailureReason)}, aws.ToTime(p.LastModifiedTime)}
		},
	}
}

// FindProfile returns nil if the profile is gone.
func (s Service) FindProfile(ctx context.Context, ref ProfileRef, created time.Time) (*Profile, error) {
	return s.profile(ref).find(ctx, created)
}

// CreateProfile creates a profile and waits for it. Once the profile exists its
// ARN is returned, also with an error; the description may then be nil.
func (s Service) CreateProfile(ctx context.Context, in *sagemaker.CreateUserProfileInput) (arn string, _ *Profile, _ error) {
	ref := ProfileRef{DomainID: aws.ToString(in.DomainId), Name: aws.ToString(in.UserProfileName)}
	l := s.profile(ref)
	existing, err := l.find(ctx, time.Time{})
	switch {
	case err != nil:
		return "", nil, err
	case existing != nil:
		return "", nil, &object.ExistsError{Subject: apierr.UserProfile, Name: ref.ID()}
	}
	err = object.Create(ctx, object.Creation{
		Subject: apierr.UserProfile, Name: ref.ID(),
		Call: func(ctx context.Context) error {
			out, err := s.aws.SageMaker().CreateUserProfile(ctx, in)
			if err == nil {
				arn = aws.ToString(out.UserProfileArn)
			}
			return err
		},
		Matches: func(ctx context.Context) (bool, error) {
			p, err := l.describe(ctx)
			if err != nil {
				return false, err
			}
			arn = aws.ToString(p.UserProfileArn)
			return aws.ToString(p.SingleSignOnUserValue) == aws.ToString(in.SingleSignOnUserValue) &&
				object.FlatFieldsOf(p.UserSettings).Covers(object.FlatFieldsOf(roleOnly(in.UserSettings))), nil
		},
	})
	if err != nil {
		return "", nil, err
	}
	p, err := l.awaitCreation(ctx)
	return arn, p, err
}

// UpdateProfile sends the settings that it gets for the profile at rest, nil for
// none, and returns the profile as it was last seen, also with an error.
func (s Service) UpdateProfile(
	ctx context.Context, ref ProfileRef, changes func(live *Profile) (*types.UserSettings, error),
) (*Profile, error) {
	l := s.profile(ref)
	p, err := l.restForUpdate(ctx)
	if err != nil {
		return p, err
	}
	settings, err := changes(p)
	if err != nil || (settings == nil && p.Status != UpdateFailed) {
		return p, err
	}
	if settings == nil { // Only an update that succeeds puts it back in service.
		settings = roleOnly(p.UserSettings)
	}
	return l.update(ctx, p, func(ctx context.Context) error {
		_, err := s.aws.SageMaker().UpdateUserProfile(ctx,
			&sagemaker.UpdateUserProfileInput{DomainId: &ref.DomainID, UserProfileName: &ref.Name, UserSettings: settings})
		return err
	})
}

// DeleteProfile deletes a profile. Its files stay on the domain's volume.
func (s Service) DeleteProfile(ctx context.Context, ref ProfileRef, stopApps bool) error {
	l := s.profile(ref)
	p, err := l.rest(ctx)
	if err != nil || p == nil {
		return err
	}
	return l.remove(ctx, p, stopApps, func() error {
		_, err := s.aws.SageMaker().DeleteUserProfile(ctx, &sagemaker.DeleteUserProfileInput{DomainId: &ref.DomainID, UserProfileName: &ref.Name})
		return err
	})
}
