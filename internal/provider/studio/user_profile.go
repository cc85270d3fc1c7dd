package studio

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
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/studio/settings"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/tf"
)

func userProfileFields() shape.Fields {
	return slices.Concat(shape.Fields{
		shape.String("domain_id", "The domain.").Required().Matching(domainIDPattern, "a domain ID such as d-abc123def456"),
		tf.NameField("user_profile_name", "The profile's name.").Required(),
		shape.String("single_sign_on_user_identifier",
			"What `single_sign_on_user_value` is. Both are required in an `SSO` domain, and refused in an `IAM` one.").OneOf("UserName"),
		shape.String("single_sign_on_user_value", "The user's name in Identity Center.").MaxLength(256),
	}.Each(shape.Field.Replaces), shape.Fields{
		shape.Block("user_settings", "Settings that override the domain's.", userSettingsFields()...),
		shape.String("home_efs_file_system_uid", "The user's POSIX ID, and the name of their directory on the domain's home volume.").Output(),
	}, studioFields("profile"))
}

func profileSettings(fields shape.Fields, m settings.Memory) settings.Settings {
	return settings.Settings{Fields: fields.Only("user_settings"), Profile: true, Memory: m}
}

func userProfileResource() *tf.Resource {
	return &tf.Resource{
		Name: "user_profile",
		Doc: "A user of a SageMaker Studio domain. Settings are updated in place, and an edit that would leave the home directory behind " +
			"is refused unless you allow it.",
		Aliased:  true,
		Fields:   userProfileFields,
		Timeouts: studioTimeouts,
		Identity: tf.Identity{Keys: []string{"domain_id", "user_profile_name"}, ARNType: "user-profile"},
		NamedBy:  []string{"domain_id", "user_profile_name"},
		Private:  newMemory,
		Rules:    userProfileRules,
		Plan:     planUserProfile,
		Create:   createUserProfile,
		Read:     readUserProfile,
		Update:   updateUserProfile,
		Delete:   deleteUserProfile,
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

// knownProfile is profileRef for the very profile that state knows.
func knownProfile(op *tf.Operation) studio.ProfileRef {
	ref := profileRef(op.State)
	ref.Created = memoryOf(op.Private).Incarnation
	return ref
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

func planUserProfile(ctx context.Context, p *tf.Plan) error {
	switch {
	case p.Creating():
		planSuccessor(p, false)
	case p.Updating():
		planSettings(ctx, p, profileSettings(p.Fields, memoryOf(p.Private).Studio.Memory))
		planStatus(ctx, p, profileLabel(p.Prior), p.Changes("user_settings"))
	default:
		volume := ""
		if p.IsOnline() && p.AWS.Region == p.Prior.Get("region").Str() {
			volume = studio.New(p.AWS).HomeVolume(ctx, profileRef(p.Prior).DomainID)
		}
		return guardReplacement(ctx, p, profileLabel(p.Prior), "The user's files would stay "+homeOf(p.Prior, volume)+
			" for as long as that volume exists, but a new profile gets a new, empty home directory. The user's spaces have to be deleted first.")
	}
	return nil
}

func createUserProfile(ctx context.Context, op *tf.Operation) error {
	in := &sagemaker.CreateUserProfileInput{Tags: op.WantedTags().SDK()}
	if err := op.Expand(in); err != nil {
		return err
	}
	in.UserSettings = settings.FollowPortal(in.UserSettings, nil, op.Config.Get("user_settings"), false)
	completeUsers(in.UserSettings, nil)
	arn, p, err := studio.New(op.AWS).CreateProfile(ctx, in)
	if arn == "" {
		return err
	}
	op.SetID(profileRef(op.State).ID())
	op.SetString("arn", arn)
	s := profileSettings(op.Fields, settings.Memory{})
	memoryOf(op.Private).Created, memoryOf(op.Private).Studio.Written = time.Now(), settings.Addresses(s.Fields, op.Config)
	if p != nil {
		memoryOf(op.Private).Incarnation = aws.ToTime(p.CreationTime)
		flattenStudioOutputs(op, arn, p)
		recordNewSettings(op, s, p)
	}
	return err
}

func readUserProfile(ctx context.Context, op *tf.Operation) error {
	p, err := studio.New(op.AWS).FindProfile(ctx, knownProfile(op), memoryOf(op.Private).Created)
	if err != nil {
		return err
	}
	if p == nil {
		op.Gone()
		return nil
	}
	// These never change, so another spelling in a later read must not plan a replacement.
	// Nor does the id, which is the ARN in state from hashicorp/aws 5.x.
	if op.Importing() {
		memoryOf(op.Private).Studio.Imported = true
		op.State = op.Fields.Only("user_profile_name", "single_sign_on_user_identifier", "single_sign_on_user_value").Flatten(p, op.State)
		op.SetID(profileRef(op.State).ID())
	}
	memoryOf(op.Private).Incarnation = aws.ToTime(p.CreationTime)
	flattenStudioOutputs(op, aws.ToString(p.UserProfileArn), p)
	op.State = profileSettings(op.Fields, memoryOf(op.Private).Studio.Memory).Observe(op.State, p, op.Importing())
	return readStudioTags(ctx, op)
}

func updateUserProfile(ctx context.Context, op *tf.Operation) error {
	if err := updateStudioLocals(ctx, op); err != nil {
		return err
	}
	s := profileSettings(op.Fields, memoryOf(op.Private).Studio.Memory)
	if !callsUpdate(op, s.Fields) {
		memoryOf(op.Private).Studio.Written = settings.Addresses(s.Fields, op.Config)
		return nil
	}
	p, err := studio.New(op.AWS).UpdateProfile(ctx, knownProfile(op), func(live *studio.Profile) (*types.UserSettings, error) {
		var in sagemaker.UpdateUserProfileInput
		err := s.ExpandChanges(op.Prior, op.Planned, live, &in)
		completeUsers(in.UserSettings, live.UserSettings)
		return settings.FollowPortal(in.UserSettings, live.UserSettings, op.Config.Get("user_settings"), false), err
	})
	if p != nil {
		flattenStudioOutputs(op, aws.ToString(p.UserProfileArn), p)
	}
	return concludeUpdate(ctx, op, s, p, err)
}

func deleteUserProfile(ctx context.Context, op *tf.Operation) error {
	if op.Successor == tf.Holding {
		return nil
	}
	if err := checkNotWanted(op, profileLabel(op.State)); err != nil {
		return err
	}
	service, ref := studio.New(op.AWS), knownProfile(op)
	if err := service.DeleteProfile(ctx, ref, stopsApps(op)); err != nil {
		return err
	}
	if op.State.Get("home_efs_file_system_uid").IsSet() {
		notice.Warn(ctx, "Home directory of "+profileLabel(op.State)+" was left in place",
			"The files stay %s for as long as that volume exists. "+
				"A new profile of the same name gets a new, empty directory.", homeOf(op.State, service.HomeVolume(ctx, ref.DomainID)))
	}
	return nil
}
