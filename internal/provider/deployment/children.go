package deployment

import (
	"context"
	"errors"
	"slices"
	"strconv"

	"github.com/aws/aws-sdk-go-v2/service/sagemaker"
	"github.com/aws/aws-sdk-go-v2/service/sagemaker/types"
	"github.com/hashicorp/go-cty/cty"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/catalog"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/fleet/endpoint"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/provider/blocks"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/provider/hosting"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/rollout"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/shape"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/tf"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/upgrade"
)

// expandChildren splits a deployment's arguments into a configuration and models. r is its record.
func expandChildren(fields shape.Fields, v shape.Value, r *rollout.Record) (endpoint.Children, error) {
	access, inside := fields.Only(deploymentAccess...), fields.Only("variant")[0].Children()
	config, models := &sagemaker.CreateEndpointConfigInput{}, map[string]*sagemaker.CreateModelInput{}
	v, err := blocks.WithSecrets(fields, v)
	// The same names are outputs here: they hold the live variants.
	errs := []error{err, fields.Without(slices.Concat(deploymentAccess, hosting.LiveAttributes)...).Expand(v, config)}

	for i, expanded := range [][]types.ProductionVariant{config.ProductionVariants, config.ShadowProductionVariants} {
		for j, block := range v.Get(deploymentVariants[i]).Items()[:len(expanded)] {
			fromHub, hosts := blocks.JumpStartOf(block), block.Get("inference_components").Bool()
			fromHub.FillVariant(&expanded[j], hosts)
			if hosts {
				errs = append(errs, access.Expand(v, config))
				config.EnableNetworkIsolation = fromHub.Isolation(config.EnableNetworkIsolation)
				continue
			}
			model := &sagemaker.CreateModelInput{}
			errs = append(errs, access.Expand(v, model), inside.Expand(block, model))
			if len(model.Containers) == 0 {
				model.PrimaryContainer = &types.ContainerDefinition{}
				errs = append(errs, inside.Expand(block, model.PrimaryContainer))
			}
			fromHub.FillModel(model)
			models[block.Get("name").Str()] = model
		}
	}
	declared := endpoint.Declaration{Deployment: v.Get("name").Str(), Triggers: hosting.HashTriggers(v), Config: config, Models: models}
	return upgrade.Children(declared, r.Serving.Source, r.Target.Source), errors.Join(errs...)
}

// readCapacities shows counts, weights and concurrency that were changed by hand as drift.
func readCapacities(ctx context.Context, op *tf.Operation, m *rollout.Machine) error {
	children, err := expandChildren(op.Fields, op.State, m.Record)
	r := m.Record
	isAsDeclared := children.Config.Ref().Name == r.Serving.Source
	if err != nil || r.Phase != rollout.Idle || (!isAsDeclared && !r.IsRolledBack()) {
		return err
	}
	declared := r.Serving.Declared
	if isAsDeclared {
		declared = children.Config.Capacities()
	}
	live, err := hosting.RolloutsIn(op.Region).Scaling.Managed(ctx, m.Live, declared)
	if err != nil {
		return err
	}
	if hosting.NoteResize(op, isResized(r.Serving.Declared, live)); !isAsDeclared {
		return nil
	}
	number := func(n int32) cty.Value {
		if n == 0 {
			return cty.NullVal(cty.Number)
		}
		return cty.NumberIntVal(int64(n))
	}
	for _, block := range deploymentVariants {
		op.State = op.State.WithEach(block, func(_ int, v shape.Value) shape.Value {
			now, running := live[v.Get("name").Str()]
			if !running {
				return v
			}
			if now.Weight != float32(v.Get("weight").Float()) {
				v = v.With("weight", cty.MustParseNumberVal(strconv.FormatFloat(float64(now.Weight), 'g', -1, 32)))
			}
			if now.MaxConcurrency == 0 {
				return v.With("instance_count", cty.NumberIntVal(int64(now.Count)))
			}
			return v.WithEach("serverless_config", func(_ int, s shape.Value) shape.Value {
				return s.With("max_concurrency", number(now.MaxConcurrency)).With("provisioned_concurrency", number(now.Provisioned))
			})
		})
	}
	return nil
}

func isResized(declared, live catalog.Capacities) bool {
	for name, now := range live {
		was := declared[name]
		if now.Weight != was.Weight || now.Count != was.Count || now.MaxConcurrency != was.MaxConcurrency || now.Provisioned != was.Provisioned {
			return true
		}
	}
	return false
}
