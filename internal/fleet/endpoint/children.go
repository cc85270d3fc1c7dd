package endpoint

import (
	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sagemaker"
	"github.com/aws/aws-sdk-go-v2/service/sagemaker/types"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/catalog"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/custody"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/images"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/object"
)

// Children are a deployment's configuration and models.
type Children struct {
	catalog.Content
	// SeparatesSecrets says that what is deployed has the same content, but gives one variant the secrets of another.
	SeparatesSecrets bool
	// MachineImages are those that the provider has picked, by variant name.
	MachineImages map[string]images.MachineImage
}

// Declaration is what a deployment's children are made from.
type Declaration struct {
	Deployment, Triggers string
	Config               *sagemaker.CreateEndpointConfigInput
	// Models are by variant name. A variant without one hosts inference components.
	Models map[string]*sagemaker.CreateModelInput
}

// WithMachineImages gives a variant that names none the one that its images need. It also returns what it has picked.
func (d Declaration) WithMachineImages() (Declaration, map[string]images.MachineImage) {
	picked := map[string]images.MachineImage{}
	d.Config = (&catalog.Spec{Config: d.Config}).EditVariants(func(v *types.ProductionVariant) {
		name := aws.ToString(v.VariantName)
		needed := images.MachineImageFor((&catalog.Spec{Model: d.Models[name]}).Images(), catalog.InstanceTypesOf(*v), "")
		if v.InferenceAmiVersion == "" && needed != "" {
			v.InferenceAmiVersion, picked[name] = needed, needed
		}
	}).Config
	return d, picked
}

// Children names them after their content. The configuration's name leaves out what can change in place.
// No name depends on a secret, so a model with secrets is named after its variant too, if byVariant is set.
// Otherwise two variants may share one, and mixesSecrets says whether theirs differ.
func (d Declaration) Children(byVariant bool) (_ Children, mixesSecrets bool) {
	deployment, triggers := d.Deployment, d.Triggers
	var c catalog.Content
	named := (&catalog.Spec{Config: d.Config}).EditVariants(func(v *types.ProductionVariant) {
		in, ok := d.Models[aws.ToString(v.VariantName)]
		if !ok {
			return
		}
		model := (&catalog.Spec{Model: in}).Sendable()
		// A model pins the artifact's ETag, so new triggers need a new one.
		hash := object.Hash(deployment, triggers, model.FlatFields())
		if byVariant && model.HasSecrets() {
			hash = object.Hash(hash, v.VariantName)
		}
		v.ModelName = new(custody.ChildStem(deployment) + hash)
		if shared := c.Model(*v.ModelName); shared != nil {
			mixesSecrets = mixesSecrets || !shared.HasSecretsOf(model)
		} else {
			c.Models = append(c.Models, model.Renamed(*v.ModelName))
		}
	})
	named = named.Sendable()
	c.Config = named.Renamed(custody.ChildStem(deployment) + object.Hash(deployment, triggers, withoutSizes(named).FlatFields()))
	return Children{Content: c}, mixesSecrets
}

// withoutSizes leaves out of a child what can change in place.
func withoutSizes(child *catalog.Spec) *catalog.Spec {
	if child.Config == nil {
		return child
	}
	return child.EditVariants(func(v *types.ProductionVariant) {
		v.InitialInstanceCount, v.InitialVariantWeight = nil, nil
		if s := v.ServerlessConfig; s != nil {
			s.MaxConcurrency, s.ProvisionedConcurrency = nil, nil
		}
	})
}
