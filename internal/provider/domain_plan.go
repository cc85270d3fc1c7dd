package provider

import (
	"context"
	"fmt"
	"slices"

	"github.com/aws/aws-sdk-go-v2/service/sagemaker/types"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/shape"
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
	userSettingsRules(r, config.Get("default_space_settings"))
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

func planDomain(ctx context.Context, p *plan) error {
	if p.creating() {
		planSuccessor(p)
		return nil
	}
	planDomainOneWayEdits(p)
	if !p.updating() {
		return guardDomain(ctx, p)
	}
	domainSettings(p.fields, p.memory.Studio).plan(ctx, p)
	const groups = "app_security_group_management"
	switch rStudio := rStudioOf(p.planned); {
	case rStudio.IsUnknown():
		p.unknown(groups)
	case rStudio.IsUnset() && !p.config.Get(groups).IsUnknown():
		p.set(groups, p.prior.Get(groups).Raw())
	}
	if p.changes(groups, "app_network_access_type") || !shape.Equivalent(rStudioOf(p.prior), rStudioOf(p.planned)) {
		if p.prior.Get("security_group_id_for_domain_boundary").IsUnset() && !rStudioOf(p.planned).IsUnset() {
			p.unknown("security_group_id_for_domain_boundary")
		}
	}
	planStatus(ctx, p, domainLabel(p.prior), p.changes(slices.Concat(domainSettingNames, domainPlainNames)...))
	return nil
}

// planDomainOneWayEdits plans the arguments that SageMaker updates only in some
// cases. An unknown value may turn out to be one of the others.
func planDomainOneWayEdits(p *plan) {
	if p.changes("vpc_id") && (p.prior.Get("vpc_id").IsSet() || (!unifiedStudioOf(p.prior).IsSet() && !unifiedStudioOf(p.config).IsSet())) {
		p.replace("vpc_id")
	}
	if p.changes("app_network_access_type") && rStudioOf(p.prior).Get("domain_execution_role_arn").IsSet() {
		p.replace("app_network_access_type")
	}
	const creation = "home_efs_file_system_creation"
	switch {
	case !p.changes(creation):
	case p.prior.Get("home_efs_file_system_id").IsUnset():
		p.unknown("home_efs_file_system_id")
	case p.planned.Get(creation).Str() != string(types.HomeEfsFileSystemCreationEnabled):
		p.replace(creation)
	}
}

// guardDomain lets the configuration allow a replacement. The volume is deleted
// only if state and the configuration both say so.
func guardDomain(ctx context.Context, p *plan) error {
	volume := p.prior.Get("home_efs_file_system_id").Str()
	loss := fmt.Sprintf("The home directories are on EFS volume %s, which would be retained. A new domain gets a new, empty volume, and AWS cannot make "+
		"the old one a home volume again: it can only be attached, with custom_file_system_config. The domain's profiles and spaces have to be deleted first.", volume)
	switch {
	case volume == "":
		loss = "It has no home volume, but its profiles and spaces have to be deleted first."
	case deletesVolume(p.prior) && deletesVolume(p.config):
		loss = fmt.Sprintf("As retention_policy says Delete, EFS volume %s would be DELETED, with every home directory on it.", volume)
	case deletesVolume(p.prior):
		// Under create_before_destroy, the deletion would see nothing but state.
		return attributeErrorf("retention_policy", "Replacement refused", "Changing %s needs %s to be replaced, and the retention_policy that was last applied "+
			"still says to delete EFS volume %s.\n\nApply the new retention_policy by itself first. Then make the other edit, with allow_replacement = true.",
			slices.Min(p.replacing), domainLabel(p.prior), volume)
	}
	return guardReplacement(ctx, p, domainLabel(p.prior), loss)
}
