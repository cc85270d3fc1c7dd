package blocks

import (
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/jumpstart"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/shape"
)

// JumpStartField declares the argument that takes a JumpStart model. brings ends a sentence about it.
func JumpStartField(brings string) shape.Field {
	return shape.String("jumpstart", "The `reference` of a `sagemaker_jumpstart_model`. It brings the image, the environment, the artifacts, "+
		brings+". An argument that you write takes the place of the hub's, and `environment` is merged.").Unmapped().FreeText().
		Check("", func(r *shape.Report, v shape.Value) {
			if jumpstart.ParseReference(v.Str()) == nil {
				r.Fail(v, "must be the reference attribute of a sagemaker_jumpstart_model data source")
			}
		})
}

// JumpStartOf returns the model that a block names, or nil.
func JumpStartOf(block shape.Value) *jumpstart.Reference {
	return jumpstart.ParseReference(block.Get("jumpstart").Str())
}
