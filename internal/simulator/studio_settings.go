package simulator

import (
	"maps"
	"strings"
)

// merge applies an update to Studio settings: structures merge member by member, lists are replaced,
// and what is left out keeps its value.
func (r *Region) merge(old, sent doc) doc {
	out := old.with(nil)
	for member, value := range sent {
		out[member] = value
		switch value := value.(type) {
		case doc:
			out[member] = r.merge(old.sub(member), value)
		case []any:
			if len(value) == 0 && r.quirks.EmptyListDoesNotClear && member != "CustomFileSystemConfigs" && old.has(member) {
				out[member] = old[member]
			}
		case string:
			if value == "None" && strings.HasSuffix(member, "Arn") {
				delete(out, member)
			}
		}
	}
	return out
}

// checkUserSettings checks the settings of a domain, its spaces or one of its profiles.
func checkUserSettings(settings, domain doc) error {
	if err := checkRole(settings.str("ExecutionRole")); err != nil {
		return err
	}
	effective := domain.sub("DefaultUserSettings").with(settings)
	storage := settings.sub("SpaceStorageSettings", "DefaultEbsStorageSettings")
	switch {
	case effective.str("StudioWebPortal") == "DISABLED" && strings.HasPrefix(effective.str("DefaultLandingUri"), "studio::"):
		return invalid("StudioWebPortal is disabled for this domain/user.")
	case domain.str("AppNetworkAccessType") == "VpcOnly" && len(settings.strs("SecurityGroups")) > 4:
		return invalid("SageMaker adds a security group of its own in VpcOnly mode, so at most 4 can be given.")
	case storage.num("DefaultEbsVolumeSizeInGb") > storage.num("MaximumEbsVolumeSizeInGb"):
		return invalid("DefaultEbsVolumeSizeInGb cannot be above MaximumEbsVolumeSizeInGb.")
	}
	for _, union := range settings.docs("CustomFileSystemConfigs") {
		if len(union) != 1 {
			return invalid("Each of CustomFileSystemConfigs must have exactly one member.")
		}
	}
	return nil
}

// checkSentSettings applies the rules that hold for one request, whatever the settings were before.
func checkSentSettings(in doc) error {
	for _, member := range []string{"DefaultUserSettings", "DefaultSpaceSettings", "UserSettings"} {
		if app := in.sub(member, "JupyterServerAppSettings"); app.has("LifecycleConfigArns") && len(app.sub("DefaultResourceSpec")) == 0 {
			return invalid("The LifecycleConfigArns of JupyterServerAppSettings need a DefaultResourceSpec.")
		}
	}
	return nil
}

// tagAsSageMaker adds the tags with which SageMaker says where an object belongs.
func (r *Region) tagAsSageMaker(arn string, tags tagSet) {
	if r.quirks.TagsStudioObjects {
		maps.Copy(r.tags[strings.ToLower(arn)], tags)
	}
}

func defaultSpaceStorage() doc {
	return doc{"DefaultEbsStorageSettings": doc{"DefaultEbsVolumeSizeInGb": 5.0, "MaximumEbsVolumeSizeInGb": 100.0}}
}

func (r *Region) fillDomain(domain doc) {
	domain.fill("AppNetworkAccessType", "PublicInternetOnly")
	domain.fill("TagPropagation", "DISABLED")
	domain.fill("HomeEfsFileSystemCreation", "Enabled")
	if domain.str("AuthMode") == "SSO" {
		application := newHex(16)
		domain["SingleSignOnManagedApplicationInstanceId"] = "ins-" + application
		domain["SingleSignOnApplicationArn"] = "arn:" + partitionOf(r.name) + ":sso::" + Account + ":application/ssoins-" + newHex(16) + "/apl-" +
			application
	}
	if domain.str("AppSecurityGroupManagement") == "Service" {
		domain["SecurityGroupIdForDomainBoundary"] = "sg-" + newHex(17)
	}
	settings := domain.sub("DefaultUserSettings")
	settings.fill("StudioWebPortal", "ENABLED")
	settings.fill("AutoMountHomeEFS", "Enabled")
	if settings.str("StudioWebPortal") == "ENABLED" {
		settings.fill("DefaultLandingUri", "studio::")
	}
	settings.fill("DefaultLandingUri", "app:JupyterServer:")
	if !r.quirks.FillUnconfirmed {
		return
	}
	domain.fill("AppSecurityGroupManagement", "Customer")
	settings.fill("StudioWebPortalSettings", doc{})
	settings.sub("StudioWebPortalSettings").fill("ExecutionRoleSessionNameMode", "USER_IDENTITY")
	settings.fill("SharingSettings", doc{"NotebookOutputOption": "Disabled"})
	settings.fill("SpaceStorageSettings", defaultSpaceStorage())
	settings.fill("JupyterServerAppSettings", doc{"DefaultResourceSpec": doc{"InstanceType": "system"}})
}
