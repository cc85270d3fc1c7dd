package upgrade

import (
	"slices"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/fleet/endpoint"
)

// Children names a deployment's children. deployed are the configurations that its record names.
// Format 1 did not name a model with secrets after its variant, and picked no machine image. Its names stay until the next rollout,
// unless they give one variant the secrets of another.
func Children(d endpoint.Declaration, deployed ...string) endpoint.Children {
	old, mixesSecrets := d.Children(false)
	isDeployed := slices.Contains(deployed, old.Config.Ref().Name)
	if isDeployed && !mixesSecrets {
		return old
	}
	d, picked := d.WithMachineImages()
	children, _ := d.Children(true)
	children.SeparatesSecrets, children.MachineImages = isDeployed, picked
	return children
}
