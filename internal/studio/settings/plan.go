package settings

import (
	"context"
	"slices"
	"strings"

	"github.com/hashicorp/go-cty/cty"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/notice"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/shape"
)

// versions are one group or setting as state and the configuration have it.
// exact is the configuration with defaults.
type versions struct{ prior, config, exact shape.Value }

func (v versions) get(name string) versions {
	return versions{v.prior.Get(name), v.config.Get(name), v.exact.Get(name)}
}

// edited reports whether the configuration gives a new value, or may do so.
func (v versions) edited() bool {
	return v.config.IsUnknown() || (holds(v.config) && !shape.Equivalent(v.prior, v.exact))
}

// Plan returns the plan of an object that exists, with its settings planned. exact is the configuration with defaults.
func (s Settings) Plan(prior, config, exact, planned shape.Value) shape.Value {
	for name, v := range s.planGroup(s.Fields, versions{prior, config, exact}) {
		planned = planned.With(name, v)
	}
	return planned
}

// WarnOfForeign names the settings in a plan that somebody else has made.
func (s Settings) WarnOfForeign(ctx context.Context, config, planned shape.Value) {
	configured := Addresses(s.Fields, config)
	var foreign []string
	eachSetting(s.Fields, planned, func(f shape.Field, v shape.Value) {
		if address := settingAddress(v); !slices.Contains(configured, address) && !s.Wrote(v) && !s.mayBeFilledIn(f, v) {
			foreign = append(foreign, address)
		}
	})
	foreign = slices.DeleteFunc(foreign, func(address string) bool { return slices.Contains(s.Given, address) })
	if len(foreign) == 0 {
		return
	}
	notice.Warn(ctx, "Settings outside the configuration",
		"These are set in SageMaker, and no apply of this provider has written them, so they stay as they are:\n\n%s\n\n"+
			"To manage one, write it in the configuration. "+
			"To remove one, write it and apply it along with any change, such as a tag; then take it out.", bulleted(foreign))
}

func bulleted(lines []string) string { return "  - " + strings.Join(lines, "\n  - ") }

// mayBeFilledIn reports whether SageMaker, Studio or a default is likely to have put a setting there.
func (s Settings) mayBeFilledIn(f shape.Field, v shape.Value) bool {
	address := settingAddress(v)
	within := func(part string) bool { return strings.Contains(address, part) }
	return f.IsFilled() || f.HasDefault() || IsOff(v) || s.isNeutral(f, v) || slices.ContainsFunc([]string{
		"canvas_app_settings", "unified_studio_settings", "default_resource_spec.sagemaker_image", "default_resource_spec.instance_type",
		"execution_role_session_name_mode", "app_security_group_management",
	}, within)
}

func (s Settings) planGroup(fields shape.Fields, group versions) map[string]cty.Value {
	attrs := map[string]cty.Value{}
	for _, f := range fields {
		if f.IsGroup() {
			attrs[f.Name()] = s.planBlock(f, group.get(f.Name()))
		} else {
			attrs[f.Name()] = s.planSetting(f, group.get(f.Name()))
		}
	}
	planned := shape.Wrap(cty.ObjectVal(attrs))
	for _, f := range fields {
		if !f.IsBlock() {
			attrs[f.Name()] = s.planDependent(f, fields, group, planned)
		}
	}
	return attrs
}

func (s Settings) planBlock(f shape.Field, v versions) cty.Value {
	switch {
	case v.config.IsUnknown():
		return v.config.Raw()
	case v.config.IsUnset() && !holdsSettings(f.Children(), v.prior):
		return rawSetting(f, v.prior)
	}
	inside := cty.ObjectVal(s.planGroup(f.Children(), v))
	switch {
	case holdsSettings(f.Children(), shape.Wrap(inside)), v.config.IsSet() && v.prior.IsSet():
		return cty.ListVal([]cty.Value{inside})
	case v.config.IsWhollyKnown():
		return noSetting(f) // state has no group that holds nothing
	default:
		return cty.UnknownVal(typeOfSetting(f))
	}
}

func (s Settings) planSetting(f shape.Field, v versions) cty.Value {
	emptied := !f.IsBlock() && !v.config.IsNull() && v.config.Raw().Type().IsSetType()
	switch {
	case v.edited():
		return v.config.Raw()
	case holds(v.config):
		return v.prior.Raw()
	case f.HasDefault() && holds(v.exact):
		return v.exact.Raw()
	case !holds(v.prior) || (!emptied && !s.owns(f, v.prior)):
		return rawSetting(f, v.prior)
	}
	if neutral, ok := s.neutral(f, v.prior); ok && f.IsFilled() {
		return neutral
	}
	return rawSetting(f, v.config)
}

// planDependent revises the plan of a setting that hangs on another in its group.
// While the other is unknown, so is whatever it decides.
func (s Settings) planDependent(f shape.Field, fields shape.Fields, group versions, planned shape.Value) cty.Value {
	v, is := group.get(f.Name()), planned.Get(f.Name())
	unknown := cty.UnknownVal(typeOfSetting(f))
	switch name := f.Name(); {
	case name == "default_landing_uri" && v.config.IsUnset() && holds(v.prior):
		portalChanges := !shape.Equivalent(group.prior.Get("studio_web_portal"), planned.Get("studio_web_portal"))
		if (portalChanges && holds(is)) || (!s.Profile && !holds(is)) {
			return unknown
		}
	case name == "sagemaker_image_version_arn" && v.config.IsUnset() && holds(is):
		// A version that Studio has pinned would override the new image.
		if image := group.get("sagemaker_image_arn"); image.config.IsUnknown() {
			return unknown
		} else if image.edited() {
			return noSetting(f)
		}
	case IsOff(switchFor(f, fields, group.prior)) && (holds(is) != holds(v.prior) || is.IsUnknown()):
		if on := switchFor(f, fields, planned); on.IsUnknown() {
			return unknown
		} else if IsOff(on) && !is.IsUnknown() {
			return rawSetting(f, v.prior)
		}
	}
	return is.Raw()
}
