package serving

import (
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sagemaker"
	"github.com/aws/aws-sdk-go-v2/service/sagemaker/types"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/hosting"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/shape"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/tf"
)

const modelRoleDoc = "The role with which SageMaker pulls the image and the artifact, and runs the container."

func modelFields() shape.Fields {
	return slices.Concat(
		shape.Fields{shape.Block("primary_container", "The model's only container.", containerFields()...)},
		pipelineFields(),
		accessFields(modelRoleDoc).Each(requireRole),
	)
}

func modelResource() *tf.Resource {
	return immutable{ref: hosting.ModelRef, expand: expandModel, flatten: flattenModel}.into(&tf.Resource{
		Name:     "model",
		Doc:      "A model: containers, their artifacts and the role that runs them. An edit replaces it and reaches the endpoints that serve it.",
		Identity: tf.ByName("model"),
		Fields: func() shape.Fields {
			return slices.Concat(tf.NamingFields("model"), modelFields().Each(shape.Field.Replaces), shape.Fields{forceDeleteField()})
		},
		Rules: func(r *shape.Report, config shape.Value) {
			tf.NamingRules(r, config)
			r.Exclusive(config.Get("primary_container"), config.Get("container"))
			containerRules(r, append(config.Get("primary_container").Items(), config.Get("container").Items()...))
		},
	})
}

func expandModel(fields shape.Fields, planned shape.Value, name string) (*hosting.Spec, error) {
	in := &sagemaker.CreateModelInput{ModelName: &name}
	err := fields.Expand(planned, in)
	return &hosting.Spec{Model: editContainers(in, func(_ int, c *types.ContainerDefinition) { dropMirror(c) })}, err
}

func flattenModel(op *tf.Operation, spec *hosting.Spec) {
	before := append(op.State.Get("primary_container").Items(), op.State.Get("container").Items()...)
	op.Flatten(editContainers(spec.Model, func(i int, c *types.ContainerDefinition) {
		if isMirrored(c) && i < len(before) && before[i].Get("model_data_url").IsUnset() {
			c.ModelDataUrl = nil
		}
	}))
}

// isMirrored reports whether a container names one archive in both of the ways
// there are, as Describe may answer and Create refuses.
func isMirrored(c *types.ContainerDefinition) bool {
	source := c.ModelDataSource
	return c.ModelDataUrl != nil && source != nil && source.S3DataSource != nil && aws.ToString(source.S3DataSource.S3Uri) == *c.ModelDataUrl
}

func dropMirror(c *types.ContainerDefinition) {
	if isMirrored(c) {
		c.ModelDataSource = nil
	}
}

// editContainers returns a copy of a model with each container edited.
func editContainers(model *sagemaker.CreateModelInput, edit func(i int, c *types.ContainerDefinition)) *sagemaker.CreateModelInput {
	out := *model
	if out.PrimaryContainer != nil {
		out.PrimaryContainer = new(*out.PrimaryContainer)
		edit(0, out.PrimaryContainer)
	}
	out.Containers = slices.Clone(out.Containers)
	for i := range out.Containers {
		edit(i, &out.Containers[i])
	}
	return &out
}
