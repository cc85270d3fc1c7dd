// Package settings merges the nested settings of Studio's domains and profiles: which to record, to plan and to send.
package settings

import (
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/sagemaker/types"
	"github.com/hashicorp/go-cty/cty"
	ctyjson "github.com/hashicorp/go-cty/cty/json"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/object"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/shape"
)

// Settings are the nested settings of a domain or a profile. SageMaker merges
// updates into them, and it and Studio add values of their own, so they are
// managed one setting at a time. A setting is an attribute or a repeated block;
// the single blocks around it are groups.
//
// State holds the settings that there were at the creation or the import, and those
// that the configuration has written since. Those that it never wrote are left as they are.
type Settings struct {
	Fields  shape.Fields // the top-level ones
	Profile bool
	Memory
}

// Memory is what must be kept in state about the settings.
type Memory struct {
	// Written has the addresses of the settings that the last apply managed.
	Written []string `json:"written,omitempty"`
	// Given has the addresses of the settings that SageMaker itself put there at the creation.
	Given []string `json:"given,omitempty"`
	// Kept has, by address, a hash of each setting that the configuration has dropped and SageMaker could not clear.
	// State leaves one out for as long as it stays the same.
	Kept map[string]string `json:"kept,omitempty"`
	// Imported says that lists, too, may be somebody else's.
	Imported bool `json:"imported,omitempty"`
}

// The landing pages of the two kinds of Studio, and what clears an ARN.
const (
	LandingStudio  = "studio::"
	LandingClassic = "app:JupyterServer:"
	// noARN clears the ARNs in clearedByNone.
	noARN = "None"
)

var (
	// switches turn off the other settings in their group.
	switches = []string{"status", "access_status", "enable_docker_access", "lifecycle_management", "notebook_output_option"}

	clearedByNone = []string{"sagemaker_image_version_arn", "training_plan_arn", "lifecycle_config_arn", "built_in_lifecycle_config_arn"}

	// userLists are the lists that only people set and that hashicorp/aws manages
	// too. Leaving one out means that it is to be empty.
	userLists = []string{
		"security_groups", "security_group_ids", "lifecycle_config_arns", "custom_image", "code_repository", "custom_file_system_config",
		"assumable_role_arns", "execution_role_arns", "hidden_app_types", "hidden_instance_types", "hidden_ml_tools", "vpc_only_trusted_accounts",
	}

	// domainDefaults undo a domain's setting. On a profile they would override the domain instead.
	domainDefaults = map[string]cty.Value{
		"status":                           shape.EnumVal(types.FeatureStatusDisabled),
		"enable_docker_access":             shape.EnumVal(types.FeatureStatusDisabled),
		"rootless_docker":                  shape.EnumVal(types.FeatureStatusDisabled),
		"access_status":                    shape.EnumVal(types.RStudioServerProAccessStatusDisabled),
		"lifecycle_management":             shape.EnumVal(types.LifecycleManagementDisabled),
		"notebook_output_option":           shape.EnumVal(types.NotebookOutputOptionDisabled),
		"execution_role_identity_config":   shape.EnumVal(types.ExecutionRoleIdentityConfigDisabled),
		"execution_role_session_name_mode": shape.EnumVal(types.ExecutionRoleSessionNameModeStatic),
		"ip_address_type":                  shape.EnumVal(types.IPAddressTypeIpv4),
		"studio_web_portal":                shape.EnumVal(types.StudioWebPortalEnabled),
		"auto_mount_home_efs":              shape.EnumVal(types.AutoMountHomeEFSEnabled),
	}
)

// neutral returns the value that stands for a removed setting, if there is one.
func (s Settings) neutral(f shape.Field, at shape.Value) (cty.Value, bool) {
	switch name := f.Name(); {
	case slices.Contains(clearedByNone, name):
		return cty.StringVal(noARN), true
	case name == "default_ebs_volume_size_in_gb":
		return cty.NumberIntVal(5), true
	case name == "maximum_ebs_volume_size_in_gb":
		return cty.NumberIntVal(100), true
	case name == "instance_type" && strings.Contains(at.Address(), "jupyter_server_app_settings"):
		return shape.EnumVal(types.AppInstanceTypeSystem), true
	case s.Profile:
		return shape.EnumVal(types.AutoMountHomeEFSDefaultAsDomain), name == "auto_mount_home_efs"
	default:
		v, ok := domainDefaults[name]
		return v, ok
	}
}

func (s Settings) isNeutral(f shape.Field, v shape.Value) bool {
	neutral, ok := s.neutral(f, v)
	return ok && shape.Equivalent(v, shape.Wrap(neutral))
}

// Wrote reports whether the last apply managed a setting.
func (s Settings) Wrote(v shape.Value) bool { return slices.Contains(s.Written, settingAddress(v)) }

// owns reports whether a setting in state is to go when the configuration lacks it.
func (s Settings) owns(f shape.Field, v shape.Value) bool {
	return s.Wrote(v) || (!s.Imported && isUserList(f, v))
}

func isUserList(f shape.Field, v shape.Value) bool {
	unknownToAWSProvider := func(item shape.Value) bool { return item.Get("efs_file_system_config").IsUnset() }
	if f.Name() == "custom_file_system_config" && slices.ContainsFunc(v.Items(), unknownToAWSProvider) {
		return false
	}
	return slices.Contains(userLists, f.Name())
}

// textOf returns a known setting as JSON.
func textOf(f shape.Field, v shape.Value) string {
	text, _ := ctyjson.Marshal(v.Raw(), typeOfSetting(f))
	return string(text)
}

// settingAddress leaves out the indexes of groups, which are all 0.
func settingAddress(v shape.Value) string { return strings.ReplaceAll(v.Address(), "[0]", "") }

// holds reports whether a value is more than the null, "" or 0 that stands for nothing.
func holds(v shape.Value) bool { return !shape.Equivalent(v, shape.Value{}) }

// IsOff reports whether a switch is off.
func IsOff(v shape.Value) bool { return strings.EqualFold(v.Str(), "disabled") }

// switchFor returns the value in a group that turns the setting f on and off, or none.
func switchFor(f shape.Field, fields shape.Fields, group shape.Value) shape.Value {
	for _, other := range fields {
		if other.Name() != f.Name() && slices.Contains(switches, other.Name()) {
			return group.Get(other.Name())
		}
	}
	return shape.Value{}
}

func typeOfSetting(f shape.Field) cty.Type { return shape.Fields{f}.Type().AttributeType(f.Name()) }

// noSetting is the value of a setting or a group that is not there.
func noSetting(f shape.Field) cty.Value {
	switch t := typeOfSetting(f); {
	case !f.IsBlock():
		return cty.NullVal(t)
	case t.IsSetType():
		return cty.SetValEmpty(t.ElementType())
	default:
		return cty.ListValEmpty(t.ElementType())
	}
}

// rawSetting is v's value, also where the group around it is missing.
func rawSetting(f shape.Field, v shape.Value) cty.Value {
	if v.Raw() == cty.NilVal {
		return noSetting(f)
	}
	return v.Raw()
}

// eachSetting visits the settings in v that hold something.
func eachSetting(fields shape.Fields, v shape.Value, visit func(shape.Field, shape.Value)) {
	for _, f := range fields {
		switch child := v.Get(f.Name()); {
		case !holds(child) || child.IsUnknown():
		case f.IsGroup():
			eachSetting(f.Children(), child, visit)
		default:
			visit(f, child)
		}
	}
}

// Addresses returns those of the settings in v that hold something.
func Addresses(fields shape.Fields, v shape.Value) (addresses []string) {
	eachSetting(fields, v, func(_ shape.Field, setting shape.Value) { addresses = append(addresses, settingAddress(setting)) })
	return addresses
}

func holdsSettings(fields shape.Fields, v shape.Value) bool {
	return len(Addresses(fields, v)) > 0
}

// Observe returns base with its settings as SageMaker describes them: all of them if whole is set, and otherwise those that it has.
func (s Settings) Observe(base shape.Value, described any, whole bool) shape.Value {
	for name, v := range s.observeGroup(s.Fields, base, s.Fields.Flatten(described, base), whole) {
		base = base.With(name, v)
	}
	return base
}

func (s Settings) observeGroup(fields shape.Fields, base, live shape.Value, whole bool) map[string]cty.Value {
	attrs := map[string]cty.Value{}
	for _, f := range fields {
		name := f.Name()
		was, is := base.Get(name), live.Get(name)
		attrs[name] = rawSetting(f, was)
		if f.IsGroup() {
			if !was.IsSet() && !is.IsSet() {
				continue
			}
			inside := cty.ObjectVal(s.observeGroup(f.Children(), was, is, whole))
			if holdsSettings(f.Children(), shape.Wrap(inside)) || (was.IsSet() && !holdsSettings(f.Children(), was)) {
				attrs[name] = cty.ListVal([]cty.Value{inside})
			} else {
				attrs[name] = noSetting(f)
			}
			continue
		}
		liveSwitch := switchFor(f, fields, live)
		switch {
		case is.Str() == noARN && slices.Contains(clearedByNone, name):
			if holds(was) {
				attrs[name] = noSetting(f)
			}
		case !holds(was) && !was.IsUnknown() && holds(is) && s.Kept[settingAddress(is)] == object.Hash(textOf(f, is)):
		case whole && !holds(was), was.IsUnknown():
			attrs[name] = rawSetting(f, is)
		case IsOff(liveSwitch), !holds(liveSwitch) && IsOff(switchFor(f, fields, base)), IsOff(was) && !holds(is):
			// SageMaker may drop what belongs to a feature that is off.
		case holds(was), f.IsFilled() && base.IsSet(), isUserList(f, is), s.Wrote(is) && !s.isNeutral(f, is):
			if holds(was) || holds(is) {
				attrs[name] = rawSetting(f, is)
			}
		}
	}
	return attrs
}
