package serving

import (
	"cmp"
	"slices"

	"github.com/aws/aws-sdk-go-v2/service/sagemaker"
	"github.com/aws/aws-sdk-go-v2/service/sagemaker/types"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/catalog"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/shape"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/tf"
)

const modelRoleDoc = "The role with which SageMaker pulls the image and the artifact, and runs the container."

func modelFields() shape.Fields {
	return slices.Concat(
		shape.Fields{shape.Block("primary_container", "The model's only container.", containerFields()...)},
		pipelineFields(),
		accessFields(modelRoleDoc),
	)
}

func modelResource() *tf.Resource {
	return immutable{ref: catalog.ModelRef, expand: expandModel, flatten: flattenModel, check: checkModel}.into(&tf.Resource{
		Name: "model",
		Doc: "A model: containers, their artifacts and the role that runs them. " +
			"An edit makes it anew and reaches the endpoints that serve it. " + rebuildDoc,
		Identity: tf.ByName("model"),
		Fields: func() shape.Fields {
			return slices.Concat(tf.NamingFields("model"), modelFields().Each(shape.Field.Replaces), shape.Fields{forceDeleteField(), holderField()})
		},
		Rules: func(r *shape.Report, config shape.Value) {
			tf.NamingRules(r, config)
			r.Exclusive(config.Get("primary_container"), config.Get("container"))
			containerRules(r, append(config.Get("primary_container").Items(), config.Get("container").Items()...))
		},
	})
}

func expandModel(fields shape.Fields, planned shape.Value, name string) (*catalog.Spec, error) {
	in := &sagemaker.CreateModelInput{ModelName: &name}
	planned, err := withSecrets(fields, planned)
	err = cmp.Or(err, fields.Expand(planned, in))
	return &catalog.Spec{Model: in}, err
}

func flattenModel(op *tf.Operation, spec *catalog.Spec) {
	before := append(op.State.Get("primary_container").Items(), op.State.Get("container").Items()...)
	op.Flatten(spec.EditContainers(func(i int, c *types.ContainerDefinition) {
		if catalog.IsMirrored(c) && i < len(before) && before[i].Get("model_data_url").IsUnset() {
			c.ModelDataUrl = nil
		}
	}).Model)
	op.State = withoutSecrets(op.Fields, op.State)
}
