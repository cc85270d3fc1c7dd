package deployment

import (
	"context"
	"maps"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sagemaker"
	"github.com/aws/aws-sdk-go-v2/service/sagemaker/types"
	"github.com/hashicorp/go-cty/cty"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/apierr"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/catalog"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/custody"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/fleet/endpoint"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/notice"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/object"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/provider/blocks"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/provider/hosting"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/rollout"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/shape"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/tf"
)

// checkAtRest keeps a move from losing what an unfinished rollout has to put back.
func checkAtRest(state shape.Value) error {
	if state.Get("pending_rollout").IsSet() {
		return apierr.Problemf("Endpoint is in the middle of a rollout", "Finish the rollout of %q with an apply, and then add the moved block.",
			state.Get("id").Str())
	}
	return nil
}

// importChildren is the reverse of expandChildren, less what AWS is known to fill in.
func importChildren(ctx context.Context, op *tf.Operation, c catalog.Content, r *rollout.Record) error {
	if len(c.Missing) > 0 {
		return apierr.Problemf("Cannot import the deployment", "the endpoint's %s has been deleted, so its settings are unknown. "+
			"Import it as a sagemaker_endpoint instead.", c.Missing[0])
	}
	if slices.ContainsFunc(c.Models, func(model *catalog.Spec) bool { return accessOf(model) != accessOf(c.Models[0]) }) {
		return apierr.Problemf("Cannot import the deployment", "the endpoint's models differ in their VPC or their network isolation, "+
			"and a deployment has one setting for all. Import it as a sagemaker_endpoint instead.")
	}
	config := *c.Config.Config
	if object.FlatFieldsOf(defaultMetrics).Covers(object.FlatFieldsOf(config.MetricsConfig)) {
		config.MetricsConfig = nil
	}
	op.State = op.Fields.Without(hosting.LiveAttributes...).Flatten(&config, op.State)
	if len(c.Models) > 0 {
		op.State = op.Fields.Only(deploymentAccess...).Flatten(c.Models[0].Model, op.State)
	}
	inside, names := op.Fields.Only("variant")[0].Children(), c.ModelNames()
	for _, block := range deploymentVariants {
		op.State = op.State.WithEach(block, func(_ int, v shape.Value) shape.Value {
			if v.Get("serverless_config").IsSet() {
				v = v.With("volume_size_in_gb", cty.NullVal(cty.Number))
			}
			spec := c.Model(names[v.Get("name").Str()])
			if spec == nil {
				return v.With("inference_components", cty.True)
			}
			model := withoutFills(spec)
			if aws.ToString(model.ExecutionRoleArn) == op.State.Get("execution_role_arn").Str() {
				model.ExecutionRoleArn = nil
			}
			return inside.Flatten(model.PrimaryContainer, inside.Flatten(model, v))
		})
	}
	op.State = blocks.WithoutSecrets(op.Fields, op.State)
	hosting.Withhold(ctx, op, catalog.EndpointRef(op.ID()))
	// The name of a deployment's own configuration tells whether AWS has filled in the rest.
	bare := describedSpecFields().WithoutFills(op.State)
	if configNameOf(op.Fields, bare, r) == r.Serving.Source {
		op.State = bare
	}
	// The arguments now describe what is deployed, whatever its objects are named.
	children, err := expandChildren(op.Fields, op.State, r)
	name := children.Config.Ref().Name
	r.Serving.Imported = r.Serving.Source != name
	r.Serving.Source, r.Serving.Revision = name, name
	writeAs(r, configNameOf(op.Fields, bare, r))
	return err
}

// writeAs notes what the arguments of an imported deployment are called without AWS's fills. A revert asks for that.
func writeAs(r *rollout.Record, name string) {
	r.Serving.WrittenAs = name
	r.Serving.Essence = new(endpoint.Deployment).Essence(r.Serving, catalog.Content{})
}

// acceptWithheld is for arguments that only spell out the credentials which the import has left out, with the values that AWS holds.
// The record then goes by their name, so that they start no rollout.
func acceptWithheld(
	ctx context.Context, region *tf.Region, fields shape.Fields, v shape.Value, own *hosting.Private, r *rollout.Record,
) (accepted bool) {
	bare, found := blocks.WithoutVariables(fields, v, func(key, _ string) bool { return own.Withheld[key] > 0 })
	if len(found) == 0 || !maps.Equal(found, own.Withheld) || configNameOf(fields, bare, r) != r.Serving.Source {
		return false
	}
	wanted, err := expandChildren(fields, v, r)
	deployed, _ := hosting.CatalogOf(region).Content(ctx, []catalog.Ref{catalog.ConfigRef(r.Serving.Config)}, catalog.ThisRun)
	if err != nil || len(deployed.Missing) > 0 || deployed.Config == nil {
		return false
	}
	for variant, name := range wanted.ModelNames() {
		if model := deployed.Model(deployed.ModelNames()[variant]); model == nil || !model.HasEnvironmentsOf(wanted.Model(name)) {
			return false
		}
	}
	name := wanted.Config.Ref().Name
	r.Serving.Source, r.Serving.Revision, own.Withheld = name, name, nil
	r.Serving.Imported, own.WrittenAs = r.Serving.Config != name, ""
	writeAs(r, name)
	return true
}

func accessOf(spec *catalog.Spec) string {
	return object.Hash(spec.Model.VpcConfig, aws.ToBool(spec.Model.EnableNetworkIsolation))
}

// formerObjects are those that a deployment came with, while it runs on them.
func formerObjects(r *rollout.Record) []catalog.Ref {
	if !r.Serving.Imported {
		return nil
	}
	return slices.DeleteFunc(catalog.Refs(r.Serving.Objects), custody.IsCopy)
}

// warnOfFormer names those that the rollout has not swept, because they are not the provider's to delete.
func warnOfFormer(ctx context.Context, op *tf.Operation, former []catalog.Ref) {
	former = slices.DeleteFunc(former, func(ref catalog.Ref) bool {
		spec, err := hosting.CatalogOf(op.Region).Peek(ctx, ref, catalog.Recent)
		return spec == nil && err == nil
	})
	if len(former) > 0 {
		notice.Warn(ctx, "The endpoint's former objects are left to you", "Deployment %q now runs on a configuration and models of its own. "+
			"It no longer uses %s. Delete those once nothing else does.", op.ID(), catalog.List(former))
	}
}

// configNameOf returns "" for arguments that cannot be expanded.
func configNameOf(fields shape.Fields, v shape.Value, r *rollout.Record) string {
	children, err := expandChildren(fields, v, r)
	if err != nil {
		return ""
	}
	return children.Config.Ref().Name
}

// keepImportedFills plans no rollout for leaving out what an import has found, and AWS may have filled in.
func keepImportedFills(p *tf.Plan) {
	r := hosting.StoredRecord(p)
	if !p.Updating() || r == nil || !r.Serving.Imported {
		return
	}
	fields := describedSpecFields()
	filled := fields.Filling(p.Exact, p.Prior)
	withheld := hosting.PrivateOf(p.Private).Withheld
	bare, _ := blocks.WithoutVariables(p.Fields, filled, func(key, _ string) bool { return withheld[key] > 0 })
	if configNameOf(p.Fields, bare, r) != r.Serving.Source {
		return
	}
	hosting.PrivateOf(p.Private).WrittenAs = configNameOf(p.Fields, p.Exact, r)
	for _, f := range fields {
		kept := filled.Get(f.Name())
		if f.MayDescribe(kept, p.Prior.Get(f.Name())) {
			kept = p.Prior.Get(f.Name())
		}
		p.Exact = p.Exact.With(f.Name(), kept.Raw())
		p.Set(f.Name(), kept.Raw())
	}
}

var defaultMetrics = types.MetricsConfig{EnableDetailedObservability: aws.Bool(true), EnableEnhancedMetrics: aws.Bool(false),
	MetricPublishFrequencyInSeconds: 60}

func withoutFills(described *catalog.Spec) *sagemaker.CreateModelInput {
	model := described.WithoutETags().Model
	if execution := model.InferenceExecutionConfig; execution != nil && execution.Mode == types.InferenceExecutionModeSerial {
		model.InferenceExecutionConfig = nil
	}
	return model
}
