package provider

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
)

func domainFields() shape.Fields {
	withRole := userSettingsFields().Each(func(f shape.Field) shape.Field {
		if f.Name() == "execution_role" {
			return f.Required()
		}
		return f
	})
	return slices.Concat(shape.Fields{
		nameField("domain_name", "The domain's name.").Required().Replaces(),
		shape.Enum[types.AuthMode]("auth_mode", "How users sign in.").Required().Replaces(),
		shape.String("kms_key_id", "The KMS key that encrypts the home volume and spaces' volumes.").MaxLength(2048).Replaces().SameWhen(sameKMSKey),
		shape.String("vpc_id", "The VPC. Only a Unified Studio domain can do without one, and be given one later. Any other change forces replacement."),
		shape.Set("subnet_ids", "The subnets, required with `vpc_id`. Removing one needs all apps stopped.").Items(0, 16),
		shape.Enum[types.AppNetworkAccessType]("app_network_access_type", "Whether apps' traffic goes through the VPC. A change needs all apps stopped, and forces replacement once the domain has RStudio.").
			Default(enumVal(types.AppNetworkAccessTypePublicInternetOnly)),
		shape.Enum[types.AppSecurityGroupManagement]("app_security_group_management", "Who manages the security groups between apps. It has no effect without RStudio."),
		shape.Enum[types.HomeEfsFileSystemCreation]("home_efs_file_system_creation", "Whether the domain has a home volume, as it does by default. Going from `Enabled` to `Disabled` forces replacement.").Filled(),
		shape.Enum[types.TagPropagation]("tag_propagation", "Whether the domain's tags reach what users create.").Default(enumVal(types.TagPropagationDisabled)),
		shape.Block("default_user_settings", "Settings for the profiles that do not have their own.", withRole...).Required(),
		shape.Block("default_space_settings", "Settings for shared spaces.", spaceSettingsFields()...),
		domainSettingsField(),
		shape.Block("retention_policy", "What a deletion leaves behind. An edit changes only state, and counts once it has been applied.",
			shape.String("home_efs_file_system", "Whether the home volume is kept. A replacement deletes it only with `allow_replacement` too.").
				OneOf(string(types.RetentionTypeRetain), string(types.RetentionTypeDelete)).Default(enumVal(types.RetentionTypeRetain)),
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

func domainSettings(fields shape.Fields, m studioMemory) settings {
	return settings{fields: fields.Only(domainSettingNames...), studioMemory: m}
}

func domainResource() *resource {
	return &resource{
		name:     "domain",
		doc:      "A SageMaker Studio domain. All that SageMaker can update is updated in place, and an edit that would leave the home volume behind is refused unless you allow it.",
		aliased:  true,
		fields:   domainFields,
		timeouts: studioTimeouts,
		identity: identity{keys: []string{"id"}, arnType: "domain", parse: parseDomainID},
		rules:    domainRules,
		plan:     planDomain,
		create:   createDomain,
		read:     readDomain,
		update:   updateDomain,
		delete:   deleteDomain,
	}
}

func parseDomainID(id string) ([]string, error) {
	if !domainIDPattern.MatchString(id) {
		return nil, errors.New("it must be a domain ID such as d-abc123def456, with or without @<region>, or an ARN")
	}
	return []string{id}, nil
}

func createDomain(ctx context.Context, op *operation) error {
	in := &sagemaker.CreateDomainInput{Tags: op.wantedTags().SDK()}
	if err := op.expand(in); err != nil {
		return err
	}
	if !studio.HasRStudio(in.DomainSettings) {
		in.AppSecurityGroupManagement = ""
	}
	id, d, err := studio.New(op.aws).CreateDomain(ctx, in)
	op.setID(id)
	s := domainSettings(op.fields, studioMemory{})
	op.memory.Created, op.memory.Studio.Written = time.Now(), settingAddresses(s.fields, op.config)
	if d != nil {
		setDomain(op, d)
		op.state = s.observe(op.state, visibleDomain(d, op.state), false)
	}
	return err
}

// setDomain records all but the settings.
func setDomain(op *operation, d *studio.Domain) {
	op.flattenStudioOutputs(aws.ToString(d.DomainArn), d)
	plain := *d
	if plain.HomeEfsFileSystemCreation == "" && d.HomeEfsFileSystemId != nil { // the domain is older than the field
		plain.HomeEfsFileSystemCreation = types.HomeEfsFileSystemCreationEnabled
	}
	op.state = op.fields.Only(domainPlainNames...).Flatten(plain, op.state)
}

// visibleDomain hides app_security_group_management where it has no effect.
func visibleDomain(d *studio.Domain, state shape.Value) *studio.Domain {
	visible := *d
	if !studio.HasRStudio(d.DomainSettings) {
		visible.AppSecurityGroupManagement = types.AppSecurityGroupManagement(state.Get("app_security_group_management").Str())
	}
	return &visible
}

func readDomain(ctx context.Context, op *operation) error {
	d, err := studio.New(op.aws).FindDomain(ctx, op.id(), op.memory.Created)
	if err != nil {
		return err
	}
	if d == nil {
		studio.WarnOfLostDomain(ctx, op.id(), op.state.Get("home_efs_file_system_id").Str())
		op.gone()
		return nil
	}
	// These never change, so another spelling in a later read must not plan a replacement.
	if op.importing() {
		op.memory.Studio.Imported = true
		d.KmsKeyId = cmp.Or(d.KmsKeyId, d.HomeEfsFileSystemKmsKeyId) //nolint:staticcheck // old domains have only this one
		op.state = op.fields.Only("domain_name", "auth_mode", "kms_key_id").Flatten(d, op.state)
	}
	setDomain(op, d)
	op.state = domainSettings(op.fields, op.memory.Studio).observe(op.state, visibleDomain(d, op.state), op.importing())
	return readStudioTags(ctx, op)
}

func updateDomain(ctx context.Context, op *operation) error {
	op.commit("retention_policy")
	if err := updateStudioLocals(ctx, op); err != nil {
		return err
	}
	s := domainSettings(op.fields, op.memory.Studio)
	if !op.callsUpdate(slices.Concat(s.fields, op.fields.Only(domainPlainNames...))) {
		op.memory.Studio.Written = settingAddresses(s.fields, op.config)
		return nil
	}
	d, err := studio.New(op.aws).UpdateDomain(ctx, op.id(), func(live *studio.Domain) (*sagemaker.UpdateDomainInput, error) {
		return domainChanges(op, s, live)
	})
	if d != nil {
		setDomain(op, d)
		d = visibleDomain(d, op.planned)
	}
	return s.conclude(op, d, err)
}

func domainChanges(op *operation, s settings, live *studio.Domain) (*sagemaker.UpdateDomainInput, error) {
	in := &sagemaker.UpdateDomainInput{}
	changed := slices.DeleteFunc(slices.Clone(domainPlainNames), func(name string) bool { return !op.changes(name) })
	if err := errors.Join(op.fields.Only(changed...).Expand(op.planned, in), s.expandChanges(op, live, in)); err != nil {
		return nil, err
	}
	switch {
	case rStudioOf(op.planned).IsUnset():
		in.AppSecurityGroupManagement = ""
	case !studio.HasRStudio(live.DomainSettings):
		in.AppSecurityGroupManagement = types.AppSecurityGroupManagement(op.planned.Get("app_security_group_management").Str())
	}
	landingRemoved := s.wrote(op.prior.Get("default_user_settings").Get("default_landing_uri")) &&
		op.planned.Get("default_user_settings").Get("default_landing_uri").IsUnknown()
	in.DefaultUserSettings = followPortal(in.DefaultUserSettings, live.DefaultUserSettings, op.config.Get("default_user_settings"), landingRemoved)
	return in, nil
}

func deleteDomain(ctx context.Context, op *operation) error {
	r := studio.DomainRemoval{
		ID: op.id(), Volume: op.state.Get("home_efs_file_system_id").Str(),
		DeleteVolume: deletesVolume(op.state), StopApps: op.stopsApps(),
	}
	if next := op.memory.Studio.Successor; next != nil && r.DeleteVolume && !next.DeleteVolume {
		r.DeleteVolume = false
		notice.Warn(ctx, "retention_policy was not followed", "%s is being replaced, and a replacement deletes the home volume only if "+
			"the configuration has both retention_policy Delete and allow_replacement = true.", domainLabel(op.state))
	}
	return studio.New(op.aws).DeleteDomain(ctx, r)
}

func domainLabel(state shape.Value) string {
	return fmt.Sprintf("domain %q (%s)", state.Get("domain_name").Str(), state.Get("id").Str())
}
