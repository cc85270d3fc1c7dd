package model

import (
	"slices"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/provider/blocks"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/shape"
)

// Fields are the arguments that the object is made from.
func Fields() shape.Fields {
	return slices.Concat(
		shape.Fields{shape.Block("primary_container", "The model's only container.", blocks.ContainerFields()...)},
		blocks.PipelineFields(),
		blocks.AccessFields(blocks.ModelRoleDoc),
	)
}
