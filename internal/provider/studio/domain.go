package studio

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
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

func domainFields() shape.Fields {
	withRole := userSettingsFields().Each(func(f shape.Field) shape.Field {
		if f.Name() == "execution_role" {
			return f.Required()
		}
		return f
	})
	return slices.Concat(shape.Fields{
		tf.NameField("domain_name", "The domain's name.").Required().Replaces(),
		shape.Enum[types.AuthMode]("auth_mode", "How users sign in.").Required().Replaces(),
		shape.String("kms_key_id", "The KMS key that encrypts the home volume and spaces' volumes.").MaxLength(2048).Replaces().
			SameWhen(sameKMSKey),
		shape.String("vpc_id", "The VPC. Only a Unified Studio domain can do without one, and be given one later. "+
			"Any other change forces replacement."),
		shape.Set("subnet_ids", "The subnets, required with `vpc_id`. Removing one needs all apps stopped.").Items(0, 16),
		shape.Enum[types.AppNetworkAccessType]("app_network_access_type",
			"Whether apps' traffic goes through the VPC. A change needs all apps stopped, and forces replacement once the domain has RStudio.").
			Default(shape.EnumVal(types.AppNetworkAccessTypePublicInternetOnly)),
		shape.Enum[types.AppSecurityGroupManagement]("app_security_group_management",
			"Who manages the security groups between apps. It has no effect without RStudio."),
		shape.Enum[types.HomeEfsFileSystemCreation]("home_efs_file_system_creation",
			"Whether the domain has a home volume, as it does by default. Going from `Enabled` to `Disabled` forces replacement.").Filled(),
		shape.Enum[types.TagPropagation]("tag_propagation", "Whether the domain's tags reach what users create.").
			Default(shape.EnumVal(types.TagPropagationDisabled)),
		shape.Block("default_user_settings", "Settings for the profiles that do not have their own.", withRole...).Required(),
		shape.Block("default_space_settings", "Settings for shared spaces.", spaceSettingsFields()...),
		domainSettingsField(),
		shape.Block("retention_policy", "What a deletion leaves behind. An edit changes only state, and counts once it has been applied.",
			shape.String("home_efs_file_system", "Whether the home volume is kept. A replacement deletes it only with `allow_replacement` too.").
				OneOf(string(types.RetentionTypeRetain), string(types.RetentionTypeDelete)).Default(shape.EnumVal(types.RetentionTypeRetain)),
		).Unmapped(),
	}, studioFields("domain"), shape.Fields{
		shape.String("home_efs_file_system_id", "The EFS volume that holds the home directories."),
		shape.String("url", "The domain's URL."),
		shape.String("security_group_id_for_domain_boundary", "The security group between RStudio's apps."),
		shape.String("single_sign_on_application_arn", "The domain's application in Identity Center."),
		shape.String("single_sign_on_managed_application_instance_id", "That application's instance."),
	}.Each(shape.Field.Output))
}

// sameKMSKey accepts a key's ARN for its ID.
func sameKMSKey(a, b string) bool {
	return a == b || strings.HasSuffix(a, ":key/"+b) || strings.HasSuffix(b, ":key/"+a)
}

var (
	// Between them, these are all that UpdateDomain takes.
	domainSettingNames = []string{"default_user_settings", "default_space_settings", "domain_settings", "app_security_group_management"}
	domainPlainNames   = []string{"vpc_id", "subnet_ids", "app_network_access_type", "home_efs_file_system_creation", "tag_propagation"}
)

func domainSettings(fields shape.Fields, m settings.Memory) settings.Settings {
	return settings.Settings{Fields: fields.Only(domainSettingNames...), Memory: m}
}

func domainResource() *tf.Resource {
	return &tf.Resource{
		Name: "domain",
		Doc: "A SageMaker Studio domain. All that SageMaker can update is updated in place, and an edit that would leave the home volume " +
			"behind is refused unless you allow it.",
		Aliased:  true,
		Fields:   domainFields,
		Timeouts: studioTimeouts,
		Identity: tf.Identity{Keys: []string{"id"}, ARNType: "domain", Parse: parseDomainID},
		NamedBy:  []string{"domain_name"},
		Private:  newMemory,
		Rules:    domainRules,
		Plan:     planDomain,
		Create:   createDomain,
		Read:     readDomain,
		Update:   updateDomain,
		Delete:   deleteDomain,
	}
}

func parseDomainID(id string) ([]string, error) {
	if !domainIDPattern.MatchString(id) {
		return nil, errors.New("it must be a domain ID such as d-abc123def456, with or without @<region>, or an ARN")
	}
	return []string{id}, nil
}

func createDomain(ctx context.Context, op *tf.Operation) error {
	in := &sagemaker.CreateDomainInput{Tags: op.WantedTags().SDK()}
	if err := op.Expand(in); err != nil {
		return err
	}
	if !studio.HasRStudio(in.DomainSettings) {
		in.AppSecurityGroupManagement = ""
	}
	completeUsers(in.DefaultUserSettings, nil)
	completeSpaces(in.DefaultSpaceSettings, nil)
	id, d, err := studio.New(op.AWS).CreateDomain(ctx, in)
	op.SetID(id)
	s := domainSettings(op.Fields, settings.Memory{})
	memoryOf(op.Private).Created, memoryOf(op.Private).Studio.Written = time.Now(), settings.Addresses(s.Fields, op.Config)
	if d != nil {
		setDomain(op, d)
		recordNewSettings(op, s, visibleDomain(d, op.State))
	}
	return err
}

// setDomain records all but the settings.
func setDomain(op *tf.Operation, d *studio.Domain) {
	flattenStudioOutputs(op, aws.ToString(d.DomainArn), d)
	plain := *d
	if plain.HomeEfsFileSystemCreation == "" && d.HomeEfsFileSystemId != nil { // the domain is older than the field
		plain.HomeEfsFileSystemCreation = types.HomeEfsFileSystemCreationEnabled
	}
	op.State = op.Fields.Only(domainPlainNames...).Flatten(plain, op.State)
}

// visibleDomain hides app_security_group_management where it has no effect.
func visibleDomain(d *studio.Domain, state shape.Value) *studio.Domain {
	visible := *d
	if !studio.HasRStudio(d.DomainSettings) {
		visible.AppSecurityGroupManagement = types.AppSecurityGroupManagement(state.Get("app_security_group_management").Str())
	}
	return &visible
}

func readDomain(ctx context.Context, op *tf.Operation) error {
	d, err := studio.New(op.AWS).FindDomain(ctx, op.ID(), memoryOf(op.Private).Created)
	if err != nil {
		return err
	}
	if d == nil {
		studio.WarnOfLostDomain(ctx, op.ID(), op.State.Get("home_efs_file_system_id").Str())
		op.Gone()
		return nil
	}
	// These never change, so another spelling in a later read must not plan a replacement.
	if op.Importing() {
		memoryOf(op.Private).Studio.Imported = true
		d.KmsKeyId = cmp.Or(d.KmsKeyId, d.HomeEfsFileSystemKmsKeyId) //nolint:staticcheck // old domains have only this one
		op.State = op.Fields.Only("domain_name", "auth_mode", "kms_key_id").Flatten(d, op.State)
	}
	setDomain(op, d)
	op.State = domainSettings(op.Fields, memoryOf(op.Private).Studio.Memory).Observe(op.State, visibleDomain(d, op.State), op.Importing())
	return readStudioTags(ctx, op)
}

func updateDomain(ctx context.Context, op *tf.Operation) error {
	op.Commit("retention_policy")
	if err := updateStudioLocals(ctx, op); err != nil {
		return err
	}
	s := domainSettings(op.Fields, memoryOf(op.Private).Studio.Memory)
	if !callsUpdate(op, slices.Concat(s.Fields, op.Fields.Only(domainPlainNames...))) {
		memoryOf(op.Private).Studio.Written = settings.Addresses(s.Fields, op.Config)
		return nil
	}
	d, err := studio.New(op.AWS).UpdateDomain(ctx, op.ID(), func(live *studio.Domain) (*sagemaker.UpdateDomainInput, error) {
		return domainChanges(op, s, live)
	})
	if d != nil {
		setDomain(op, d)
		d = visibleDomain(d, op.Planned)
	}
	return concludeUpdate(ctx, op, s, d, err)
}

func domainChanges(op *tf.Operation, s settings.Settings, live *studio.Domain) (*sagemaker.UpdateDomainInput, error) {
	in := &sagemaker.UpdateDomainInput{}
	changed := slices.DeleteFunc(slices.Clone(domainPlainNames), func(name string) bool { return !op.Changes(name) })
	if err := errors.Join(op.Fields.Only(changed...).Expand(op.Planned, in), s.ExpandChanges(op.Prior, op.Planned, live, in)); err != nil {
		return nil, err
	}
	switch {
	case rStudioOf(op.Planned).IsUnset():
		in.AppSecurityGroupManagement = ""
	case !studio.HasRStudio(live.DomainSettings):
		in.AppSecurityGroupManagement = types.AppSecurityGroupManagement(op.Planned.Get("app_security_group_management").Str())
	}
	landingRemoved := s.Wrote(op.Prior.Get("default_user_settings").Get("default_landing_uri")) &&
		op.Planned.Get("default_user_settings").Get("default_landing_uri").IsUnknown()
	in.DefaultUserSettings = settings.FollowPortal(in.DefaultUserSettings, live.DefaultUserSettings, op.Config.Get("default_user_settings"),
		landingRemoved)
	completeUsers(in.DefaultUserSettings, live.DefaultUserSettings)
	completeSpaces(in.DefaultSpaceSettings, live.DefaultSpaceSettings)
	return in, nil
}

func deleteDomain(ctx context.Context, op *tf.Operation) error {
	if err := checkNotWanted(op, domainLabel(op.State)); err != nil {
		return err
	}
	r := studio.DomainRemoval{
		ID: op.ID(), Volume: op.State.Get("home_efs_file_system_id").Str(),
		DeleteVolume: deletesVolume(op.State), StopApps: stopsApps(op),
	}
	if next := memoryOf(op.Private).Studio.Successor; next != nil && r.DeleteVolume && !next.DeleteVolume {
		r.DeleteVolume = false
		notice.Warn(ctx, "retention_policy was not followed", "%s is being replaced, and its home volume is kept. A replacement deletes "+
			"it only if the configuration has both retention_policy Delete and allow_replacement = true.", domainLabel(op.State))
	}
	return studio.New(op.AWS).DeleteDomain(ctx, r)
}

func domainLabel(state shape.Value) string {
	return fmt.Sprintf("domain %q (%s)", state.Get("domain_name").Str(), state.Get("id").Str())
}
