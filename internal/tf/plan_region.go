package tf

import (
	"context"

	"github.com/hashicorp/go-cty/cty"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/notice"
)

// planRegion records the real region of a new object. An existing one stays where it is.
func (p *Plan) planRegion(provider *Configured) (err error) {
	configured := p.Config.Get("region")
	switch {
	case !p.Creating():
		p.Region, err = provider.in(p.Prior.Get("region").Str())
	case configured.IsUnknown(), configured.IsUnset() && provider.regionUnknown():
		p.Unknown("region")
	default:
		p.Region, err = provider.in(configured.Str())
		if err == nil {
			p.Set("region", cty.StringVal(p.AWS.Region))
		}
	}
	return err
}

// checkStraying warns of an object that is outside the provider's region and has no region argument.
// It refuses to replace one, because the replacement would be created in another region than its users.
func (p *Plan) checkStraying(ctx context.Context, provider *Configured) error {
	if p.Creating() || !p.Config.Get("region").IsUnset() || provider.regionUnknown() {
		return nil
	}
	home, err := provider.in("")
	if err != nil || home.AWS.Region == p.AWS.Region {
		return err
	}
	const summary, choice = "Resource is outside the provider's region", "Set region = %[1]q on it to keep it there, or region = %[2]q to " +
		"move it."
	if !p.Updating() {
		return AttributeErrorf("region", summary, "It is in %[1]s, and its replacement would be created in %[2]s. "+choice, p.AWS.Region,
			home.AWS.Region)
	}
	notice.Warn(ctx, summary, "It stays in %[1]s, although the provider's region is %[2]s. "+choice, p.AWS.Region, home.AWS.Region)
	return nil
}

// IsOnline reports whether the plan can ask AWS.
func (p *Plan) IsOnline() bool { return p.Region != nil && !p.AWS.Offline }

// MayHaveDrifted reports whether an object is edited although it could not be refreshed. The apply may then find more to do.
func (p *Plan) MayHaveDrifted() bool {
	return !p.IsOnline() && !p.Planned.Raw().RawEquals(p.Prior.Raw())
}
