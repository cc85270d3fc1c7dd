package provider

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sagemaker"
	"github.com/aws/aws-sdk-go-v2/service/sagemaker/types"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/notice"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/shape"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/studio"
)

func userProfileFields() shape.Fields {
	return slices.Concat(shape.Fields{
		shape.String("domain_id", "The domain.").Required().Matching(domainIDPattern, "a domain ID such as d-abc123def456"),
		nameField("user_profile_name", "The profile's name.").Required(),
		shape.String("single_sign_on_user_identifier", "What `single_sign_on_user_value` is. Both are required in an `SSO` domain, and refused in an `IAM` one.").OneOf("UserName"),
		shape.String("single_sign_on_user_value", "The user's name in Identity Center.").MaxLength(256),
	}.Each(shape.Field.Replaces), shape.Fields{
		shape.Block("user_settings", "Settings that override the domain's.", userSettingsFields()...),
		shape.String("home_efs_file_system_uid", "The user's POSIX ID, and the name of their directory on the domain's home volume.").Output(),
	}, studioFields("profile"))
}

func profileSettings(fields shape.Fields, m studioMemory) settings {
	return settings{fields: fields.Only("user_settings"), profile: true, studioMemory: m}
}

func userProfileResource() *resource {
	return &resource{
		name:     "user_profile",
		doc:      "A user of a SageMaker Studio domain. Settings are updated in place, and an edit that would leave the home directory behind is refused unless you allow it.",
		aliased:  true,
		fields:   userProfileFields,
		timeouts: studioTimeouts,
		identity: identity{keys: []string{"domain_id", "user_profile_name"}, arnType: "user-profile"},
		rules:    userProfileRules,
		plan:     planUserProfile,
		create:   createUserProfile,
		read:     readUserProfile,
		update:   updateUserProfile,
		delete:   deleteUserProfile,
	}
}

func userProfileRules(r *shape.Report, config shape.Value) {
	userSettingsRules(r, config.Get("user_settings"))
	kind, user := config.Get("single_sign_on_user_identifier"), config.Get("single_sign_on_user_value")
	if kind.IsSet() && user.IsUnset() {
		r.Fail(user, "must be set along with %s", kind.Address())
	}
	if user.IsSet() && kind.IsUnset() {
		r.Fail(kind, "must be set along with %s", user.Address())
	}
}

func profileRef(profile shape.Value) studio.ProfileRef {
	return studio.ProfileRef{DomainID: profile.Get("domain_id").Str(), Name: profile.Get("user_profile_name").Str()}
}

func profileLabel(profile shape.Value) string {
	return fmt.Sprintf("user profile %q", profileRef(profile).Name)
}

// homeOf says where a profile's files are; volume is "" if it is not known.
func homeOf(profile shape.Value, volume string) string {
	where := "the home volume of domain " + profileRef(profile).DomainID
	if volume != "" {
		where = "EFS volume " + volume
	}
	if uid := profile.Get("home_efs_file_system_uid").Str(); uid != "" {
		return "in directory /" + uid + " of " + where
	}
	return "on " + where
}

func planUserProfile(ctx context.Context, p *plan) error {
	switch {
	case p.creating():
		planSuccessor(p)
	case p.updating():
		profileSettings(p.fields, p.memory.Studio).plan(ctx, p)
		planStatus(ctx, p, profileLabel(p.prior), p.changes("user_settings"))
	default:
		volume := ""
		if p.aws != nil && p.aws.Region == p.prior.Get("region").Str() {
			volume = studio.New(p.aws).HomeVolume(ctx, profileRef(p.prior).DomainID)
		}
		return guardReplacement(ctx, p, profileLabel(p.prior), "The user's files would stay "+homeOf(p.prior, volume)+
			" for as long as that volume exists, but a new profile gets a new, empty home directory. The user's spaces have to be deleted first.")
	}
	return nil
}

func createUserProfile(ctx context.Context, op *operation) error {
	in := &sagemaker.CreateUserProfileInput{Tags: op.wantedTags().SDK()}
	if err := op.expand(in); err != nil {
		return err
	}
	in.UserSettings = followPortal(in.UserSettings, nil, op.config.Get("user_settings"), false)
	arn, p, err := studio.New(op.aws).CreateProfile(ctx, in)
	if arn == "" {
		return err
	}
	op.setID(profileRef(op.state).ID())
	op.setString("arn", arn)
	s := profileSettings(op.fields, studioMemory{})
	op.memory.Created, op.memory.Studio.Written = time.Now(), settingAddresses(s.fields, op.config)
	if p != nil {
		op.flattenStudioOutputs(arn, p)
		op.state = s.observe(op.state, p, false)
	}
	return err
}

func readUserProfile(ctx context.Context, op *operation) error {
	p, err := studio.New(op.aws).FindProfile(ctx, profileRef(op.state), op.memory.Created)
	if err != nil {
		return err
	}
	if p == nil {
		op.gone()
		return nil
	}
	// These never change, so another spelling in a later read must not plan a replacement.
	// Nor does the id, which is the ARN in state from hashicorp/aws 5.x.
	if op.importing() {
		op.memory.Studio.Imported = true
		op.state = op.fields.Only("user_profile_name", "single_sign_on_user_identifier", "single_sign_on_user_value").Flatten(p, op.state)
		op.setID(profileRef(op.state).ID())
	}
	op.flattenStudioOutputs(aws.ToString(p.UserProfileArn), p)
	op.state = profileSettings(op.fields, op.memory.Studio).observe(op.state, p, op.importing())
	return readStudioTags(ctx, op)
}

func updateUserProfile(ctx context.Context, op *operation) error {
	if err := updateStudioLocals(ctx, op); err != nil {
		return err
	}
	s := profileSettings(op.fields, op.memory.Studio)
	if !op.callsUpdate(s.fields) {
		op.memory.Studio.Written = settingAddresses(s.fields, op.config)
		return nil
	}
	p, err := studio.New(op.aws).UpdateProfile(ctx, profileRef(op.state), func(live *studio.Profile) (*types.UserSettings, error) {
		var in sagemaker.UpdateUserProfileInput
		err := s.expandChanges(op, live, &in)
		return followPortal(in.UserSettings, live.UserSettings, op.config.Get("user_settings"), false), err
	})
	if p != nil {
		op.flattenStudioOutputs(aws.ToString(p.UserProfileArn), p)
	}
	return s.conclude(op, p, err)
}

func deleteUserProfile(ctx context.Context, op *operation) error {
	service, ref := studio.New(op.aws), profileRef(op.state)
	if err := service.DeleteProfile(ctx, ref, op.stopsApps()); err != nil {
		return err
	}
	if op.state.Get("home_efs_file_system_uid").IsSet() {
		notice.Warn(ctx, "Home directory of "+profileLabel(op.state)+" was left in place", "The files stay %s for as long as that volume exists. "+
			"A new profile of the same name gets a new, empty directory.", homeOf(op.state, service.HomeVolume(ctx, ref.DomainID)))
	}
	return nil
}
