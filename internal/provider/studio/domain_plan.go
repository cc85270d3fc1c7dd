package studio

import (
	"context"
	"fmt"
	"slices"

	"github.com/aws/aws-sdk-go-v2/service/sagemaker/types"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/shape"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/tf"
)

func rStudioOf(domain shape.Value) shape.Value {
	return domain.Get("domain_settings").Get("r_studio_server_pro_domain_settings")
}

func unifiedStudioOf(domain shape.Value) shape.Value {
	return domain.Get("domain_settings").Get("unified_studio_settings")
}

func deletesVolume(domain shape.Value) bool {
	return domain.Get("retention_policy").Get("home_efs_file_system").Str() == string(types.RetentionTypeDelete)
}

func domainRules(r *shape.Report, config shape.Value) {
	users, vpc, subnets := config.Get("default_user_settings"), config.Get("vpc_id"), config.Get("subnet_ids")
	userSettingsRules(r, users)
	spaceSettingsRules(r, config.Get("default_space_settings"))
	if unifiedStudioOf(config).IsUnset() || vpc.IsSet() || subnets.IsSet() {
		for _, needed := range []shape.Value{vpc, subnets} {
			if needed.IsUnset() {
				r.Fail(needed, "must be set: only a domain with domain_settings.unified_studio_settings can do without a VPC and subnets")
			}
		}
	}
	if mount := users.Get("auto_mount_home_efs"); mount.Str() == string(types.AutoMountHomeEFSDefaultAsDomain) {
		r.Fail(mount, "can be %s only on a user profile", mount.Str())
	}
	if groups := config.Get("app_security_group_management"); groups.IsSet() && rStudioOf(config).IsUnset() {
		r.Warn(groups, "has no effect without domain_settings.r_studio_server_pro_domain_settings, and is not sent")
	}
}

func planDomain(ctx context.Context, p *tf.Plan) error {
	if p.Creating() {
		planSuccessor(p, p.Config.Get("allow_replacement").Bool() && deletesVolume(p.Config))
		return nil
	}
	planDomainOneWayEdits(p)
	if !p.Updating() {
		return guardDomain(ctx, p)
	}
	planSettings(ctx, p, domainSettings(p.Fields, memoryOf(p.Private).Studio.Memory))
	const groups = "app_security_group_management"
	switch rStudio := rStudioOf(p.Planned); {
	case rStudio.IsUnknown():
		p.Unknown(groups)
	case rStudio.IsUnset() && !p.Config.Get(groups).IsUnknown():
		p.Set(groups, p.Prior.Get(groups).Raw())
	}
	if p.Changes(groups, "app_network_access_type") || !shape.Equivalent(rStudioOf(p.Prior), rStudioOf(p.Planned)) {
		if p.Prior.Get("security_group_id_for_domain_boundary").IsUnset() && !rStudioOf(p.Planned).IsUnset() {
			p.Unknown("security_group_id_for_domain_boundary")
		}
	}
	planStatus(ctx, p, domainLabel(p.Prior), p.Changes(slices.Concat(domainSettingNames, domainPlainNames)...))
	return nil
}

// planDomainOneWayEdits plans the arguments that SageMaker updates only in some
// cases. An unknown value may turn out to be one of the others.
func planDomainOneWayEdits(p *tf.Plan) {
	if p.Changes("vpc_id") && (p.Prior.Get("vpc_id").IsSet() || (!unifiedStudioOf(p.Prior).IsSet() && !unifiedStudioOf(p.Config).IsSet())) {
		p.Replace("vpc_id")
	}
	if p.Changes("app_network_access_type") && rStudioOf(p.Prior).Get("domain_execution_role_arn").IsSet() {
		p.Replace("app_network_access_type")
	}
	const creation = "home_efs_file_system_creation"
	switch {
	case !p.Changes(creation):
	case p.Prior.Get("home_efs_file_system_id").IsUnset():
		p.Unknown("home_efs_file_system_id")
	case p.Planned.Get(creation).Str() != string(types.HomeEfsFileSystemCreationEnabled):
		p.Replace(creation)
	}
}

// guardDomain lets the configuration allow a replacement. The volume is deleted
// only if state and the configuration both say so.
func guardDomain(ctx context.Context, p *tf.Plan) error {
	volume := p.Prior.Get("home_efs_file_system_id").Str()
	loss := fmt.Sprintf("The home directories are on EFS volume %s, which would be retained. "+
		"A new domain gets a new, empty volume, and AWS cannot make "+
		"the old one a home volume again: it can only be attached, with custom_file_system_config. "+
		"The domain's profiles and spaces have to be deleted first.", volume)
	switch {
	case volume == "":
		loss = "It has no home volume, but its profiles and spaces have to be deleted first."
	case deletesVolume(p.Prior) && deletesVolume(p.Config):
		loss = fmt.Sprintf("As retention_policy says Delete, EFS volume %s would be DELETED, with every home directory on it.", volume)
	case deletesVolume(p.Prior):
		// Under create_before_destroy, the deletion would see nothing but state.
		return tf.AttributeErrorf("retention_policy", "Replacement refused",
			"Changing %s needs %s to be replaced, and the retention_policy that was last applied "+
				"still says to delete EFS volume %s.\n\nApply the new retention_policy by itself first. "+
				"Then make the other edit, with allow_replacement = true.",
			slices.Min(p.Replacing), domainLabel(p.Prior), volume)
	}
	return guardReplacement(ctx, p, domainLabel(p.Prior), loss)
}
