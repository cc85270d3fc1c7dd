package serving

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sagemaker"
	"github.com/aws/aws-sdk-go-v2/service/sagemaker/types"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/catalog"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/hardware"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/shape"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/tf"
)

// This file warns of a model that does not fit its instance type. Whatever cannot be read, AWS has the word on.

// checkPackage holds a variant's instance types against those that its model's packages list. model may be nil.
func checkPackage(ctx context.Context, p *tf.Plan, variant shape.Value, model *catalog.Spec) {
	if model == nil || !p.IsOnline() {
		return
	}
	for _, name := range model.Packages() {
		out, err := p.AWS.SageMaker().DescribeModelPackage(ctx, &sagemaker.DescribeModelPackageInput{ModelPackageName: &name})
		if err != nil || out.InferenceSpecification == nil {
			continue
		}
		var listed []string
		for _, instanceType := range out.InferenceSpecification.SupportedRealtimeInferenceInstanceTypes {
			listed = append(listed, string(instanceType))
		}
		for _, holder := range append(variant.Get("instance_pools").Items(), variant) {
			if v := holder.Get("instance_type"); v.IsSet() && len(listed) > 0 && !slices.Contains(listed, v.Str()) {
				p.Report.Warn(v, "is not among those that the model package lists, so SageMaker may refuse it: %s", strings.Join(listed, ", "))
			}
		}
	}
}

// checkAccelerators checks one specification of a component against the instance types that it may land on.
func checkAccelerators(ctx context.Context, p *tf.Plan, spec shape.Value) {
	needed := spec.Get("compute_resource_requirements").Get("number_of_accelerator_devices_required")
	if !needed.IsSet() {
		return
	}
	instanceTypes := spec.Get("instance_type").Strings()
	if spec.Get("instance_type").IsUnset() {
		instanceTypes = catalog.InstanceTypesOf(hostOf(ctx, p))
	}
	for _, instanceType := range instanceTypes {
		if has, known := hardware.Accelerators(instanceType); known && needed.Float() > float64(has) {
			p.Report.Warn(needed, "is more than an %s has, which is %d. A copy runs on one instance: ask for fewer, or use a larger type",
				instanceType, has)
		}
	}
}

// hostOf returns the variant that is to host a component, or an empty one.
func hostOf(ctx context.Context, p *tf.Plan) types.ProductionVariant {
	name := p.Config.Get("endpoint_name")
	if !name.IsSet() || !p.IsOnline() {
		return types.ProductionVariant{}
	}
	objects, endpoint := catalogOf(p.Region), catalog.EndpointRef(name.Str())
	planned := objects.Planned(endpoint)
	config := planned.Sketch
	if config == nil && !planned.Moves {
		if live, _ := objects.LastRead(ctx, endpoint, time.Time{}); live != nil {
			config, _ = objects.Spec(ctx, catalog.ConfigRef(live.Config), catalog.ThisRun)
		}
	}
	for _, v := range cmp.Or(config, &catalog.Spec{}).Variants() {
		if aws.ToString(v.VariantName) == p.Config.Get("variant_name").Str() {
			return v
		}
	}
	return types.ProductionVariant{}
}
