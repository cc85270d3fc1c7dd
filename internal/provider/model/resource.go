// Package model defines sagemaker_model.
package model

import (
	"cmp"
	"slices"

	"github.com/aws/aws-sdk-go-v2/service/sagemaker"
	"github.com/aws/aws-sdk-go-v2/service/sagemaker/types"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/catalog"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/provider/blocks"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/provider/immutable"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/shape"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/tf"
)

// Resource returns the resource type.
func Resource() *tf.Resource {
	return immutable.Type{Ref: catalog.ModelRef, Expand: expandModel, Flatten: flattenModel, Check: checkModel}.Into(&tf.Resource{
		Name: "model",
		Doc: "A model: containers, their artifacts and the role that runs them. " +
			"An edit makes it anew and reaches the endpoints that serve it. " + immutable.RebuildDoc,
		Identity: tf.ByName("model"),
		Fields: func() shape.Fields {
			content := append(Fields(), blocks.JumpStartField("and network isolation"))
			return slices.Concat(tf.NamingFields("model"), content.Each(shape.Field.Replaces), shape.Fields{immutable.ForceDeleteField(),
				blocks.HolderField()})
		},
		Rules: func(r *shape.Report, config shape.Value) {
			tf.NamingRules(r, config)
			r.Exclusive(config.Get("primary_container"), config.Get("container"))
			r.Exclusive(config.Get("jumpstart"), config.Get("container"))
			blocks.ContainerRules(r, append(config.Get("primary_container").Items(), config.Get("container").Items()...))
		},
	})
}

func expandModel(fields shape.Fields, planned shape.Value, name string) (*catalog.Spec, error) {
	in := &sagemaker.CreateModelInput{ModelName: &name}
	planned, err := blocks.WithSecrets(fields, planned)
	err = cmp.Or(err, fields.Expand(planned, in))
	blocks.JumpStartOf(planned).FillModel(in)
	return &catalog.Spec{Model: in}, err
}

func flattenModel(op *tf.Operation, spec *catalog.Spec) {
	if op.State.Get("jumpstart").IsSet() { // what the hub has brought is no argument
		spec = &catalog.Spec{Model: &sagemaker.CreateModelInput{}}
		_ = op.Fields.Expand(op.State, spec.Model) // it has been sent
	}
	before := append(op.State.Get("primary_container").Items(), op.State.Get("container").Items()...)
	op.Flatten(spec.EditContainers(func(i int, c *types.ContainerDefinition) {
		if catalog.IsMirrored(c) && i < len(before) && before[i].Get("model_data_url").IsUnset() {
			c.ModelDataUrl = nil
		}
	}).Model)
	op.State = blocks.WithoutSecrets(op.Fields, op.State)
}
