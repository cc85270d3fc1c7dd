package provider

import (
	"context"

	"github.com/hashicorp/go-cty/cty"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/notice"
)

// planRegion records the real region of a new object. An existing one stays where it is.
func (p *plan) planRegion(ctx context.Context, provider *configured) (err error) {
	configured := p.config.Get("region")
	switch {
	case !p.creating():
		p.regional, err = provider.in(ctx, p.prior.Get("region").Str())
	case configured.IsUnknown(), provider.regionUnknown:
		p.unknown("region")
	default:
		if p.regional, err = provider.in(ctx, configured.Str()); err == nil {
			p.set("region", cty.StringVal(p.aws.Region))
		}
	}
	return err
}

// checkStraying deals with an object that the provider's region has moved away
// from. Its replacement would be created far from whatever uses it.
func (p *plan) checkStraying(ctx context.Context, provider *configured) error {
	if p.creating() || !p.config.Get("region").IsUnset() || provider.regionUnknown {
		return nil
	}
	home, err := provider.in(ctx, "")
	if err != nil || home.aws.Region == p.aws.Region {
		return err
	}
	const summary, choice = "Resource is outside the provider's region", "Set region = %[1]q on it to keep it there, or region = %[2]q to move it."
	if !p.updating() {
		return attributeErrorf("region", summary, "It is in %[1]s, and its replacement would be created in %[2]s. "+choice, p.aws.Region, home.aws.Region)
	}
	notice.Warn(ctx, summary, "It stays in %[1]s, although the provider's region is %[2]s. "+choice, p.aws.Region, home.aws.Region)
	return nil
}
