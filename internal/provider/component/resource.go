// Package component defines sagemaker_inference_component.
package component

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/aws/aws-sdk-go-v2/service/sagemaker"
	"github.com/aws/aws-sdk-go-v2/service/sagemaker/types"
	"github.com/hashicorp/go-cty/cty"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/apierr"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/catalog"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/fleet"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/fleet/component"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/guardrail"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/object"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/provider/blocks"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/provider/hosting"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/rollout"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/shape"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/tf"
)

var componentSpecs = []string{"specification", "specifications"}

// Resource returns the resource type.
func Resource() *tf.Resource {
	return &tf.Resource{
		Name:      "inference_component",
		Doc:       "An inference component: a model, or an adapter of one, that shares an endpoint's instances with others and scales by itself.",
		Aliased:   true,
		Fields:    inferenceComponentFields,
		Timeouts:  hosting.FleetTimeouts,
		Identity:  tf.ByName("inference-component"),
		NamedBy:   []string{"name"},
		Private:   hosting.NewPrivate,
		Protected: hosting.IsProtected,
		List:      hosting.ListOf(apierr.Component),
		Rules:     inferenceComponentRules,
		Plan:      planInferenceComponent,
		Create:    createInferenceComponent,
		Read:      readInferenceComponent,
		Update:    updateInferenceComponent,
		Delete:    deleteInferenceComponent,
	}
}

// componentFleet returns a component that is to be as wanted, and that state knows as prior. It also returns its record.
func componentFleet(
	region *tf.Region, fields shape.Fields, m *tf.PrivateState, name string, prior, wanted shape.Value,
) (*component.Component, *rollout.Record, error) {
	c := &component.Component{Region: hosting.RolloutsIn(region).Region, Name: name, IsTested: blocks.HasTests(wanted)}
	var update sagemaker.UpdateInferenceComponentInput
	err := errors.Join(expandComponent(fields, wanted, &c.Input), fields.Expand(wanted, &update), expandComponent(fields, prior, &c.Before))
	if err != nil {
		return nil, nil, err
	}
	hosting.CatalogOf(region).LearnSecrets(*object.Convert[catalog.ComponentSpecs](&c.Input))
	c.Withheld = slices.Sorted(maps.Keys(hosting.PrivateOf(m).Withheld))
	c.Policy, c.Former = update.DeploymentConfig, *cmp.Or(hosting.PrivateOf(m).Former, &c.Before)
	if update.RuntimeConfig != nil && changesCopies(prior, wanted) {
		c.Copies = update.RuntimeConfig.CopyCount
	}
	r, err := hosting.RecordOf(m, prior, fleet.Generation{Source: fleet.Names(c.Before.Models()), Objects: catalog.IDs(c.Before.Models()...)})
	if err != nil {
		return nil, nil, err
	}
	for _, name := range prior.Get("deployed_model_names").Strings() {
		r.Remember(catalog.ID{Ref: catalog.ModelRef(name)})
	}
	return c, r, nil
}

func expandComponent[T any](fields shape.Fields, v shape.Value, out *T) error {
	v, err := blocks.WithSecrets(fields, v)
	return cmp.Or(err, fields.Expand(v, out))
}

// componentOf is componentFleet for an operation, with its machine. Only a create and an update have a plan.
func componentOf(op *tf.Operation, name string) (*component.Component, *rollout.Machine, error) {
	wanted := op.Prior
	if !op.Planned.IsNull() {
		wanted = op.Revealed()
	}
	c, r, err := componentFleet(op.Region, op.Fields, op.Private, name, op.Prior, wanted)
	if err != nil {
		return nil, nil, err
	}
	m, err := hosting.MachineFor(op, c, r)
	return c, m, err
}

func changesCopies(before, after shape.Value) bool {
	return !shape.Equivalent(before.Get("runtime_config").Get("copy_count"), after.Get("runtime_config").Get("copy_count"))
}

func createInferenceComponent(ctx context.Context, op *tf.Operation) error {
	name := op.ChooseName()
	_, m, err := componentOf(op, name)
	if err != nil {
		return err
	}
	inState, err := m.Create(ctx)
	if !inState {
		return err
	}
	hosting.SetLaunched(op, name, err)
	return errors.Join(err, saveComponent(op, m))
}

// saveComponent records how far a machine has got, which it may have done before an error.
func saveComponent(op *tf.Operation, m *rollout.Machine) (err error) {
	op.Set("deployed_model_names", shape.ListVal(fleet.Split(m.Record.Serving.Config)))
	if live := m.Live; live != nil && live.Component != nil && !live.Created.After(m.Record.Created) {
		_, current := live.Component.Copies()
		op.State = op.Fields.Only("status", "variant_name", "endpoint_arn", "last_modified_time").Flatten(live.Component, op.State)
		setComponentDetails(op, live.Component)
		op.SetString("arn", live.ARN)
		hosting.SetReason(op, m)
		op.Set("current_copy_count", cty.NumberIntVal(int64(current)))
	}
	former := hosting.PrivateOf(op.Private).Former
	hosting.SaveRecord(op, m)
	if r := m.Record; !r.Serving.Verified && (r.Fallback.Verified || r.Fallback.ByHand) {
		if former == nil || fleet.Names(former.Models()) != r.Fallback.Source {
			former = new(catalog.ComponentSpecs)
			err = expandComponent(op.Fields, op.Prior, former)
		}
		hosting.PrivateOf(op.Private).Former = former
	}
	return err
}

// setComponentDetails records the outputs that lie inside blocks of arguments.
func setComponentDetails(op *tf.Operation, c *catalog.Component) {
	runtime := op.Fields.Only("runtime_config")[0].Children().Without("copy_count")
	op.State = op.State.WithEach("runtime_config", func(_ int, v shape.Value) shape.Value { return runtime.Flatten(c.RuntimeConfig, v) })
	for _, block := range componentSpecs {
		op.State = op.State.WithEach(block, func(_ int, spec shape.Value) shape.Value {
			image := cty.NullVal(cty.String)
			if resolved := c.ResolvedImage(spec.Get("instance_type").Str()); resolved != "" {
				image = cty.StringVal(resolved)
			}
			return spec.WithEach("container", func(_ int, container shape.Value) shape.Value { return container.With("resolved_image", image) })
		})
	}
}

func readInferenceComponent(ctx context.Context, op *tf.Operation) error {
	own := hosting.PrivateOf(op.Private)
	own.Inherited = own.Inherited || (op.State.Get("revision").IsUnset() && !op.Importing())
	c, m, err := componentOf(op, op.ID())
	if err != nil {
		return err
	}
	seen, err := m.Refresh(ctx, hosting.LastApplyOf(op))
	if err != nil {
		return err
	}
	if seen.Gone {
		hosting.SetGone(op, seen)
		return nil
	}
	op.SetName(m.Live.Ref.Name)
	op.SetTags(seen.Tags)
	op.State = op.Fields.Only("endpoint_name").Flatten(m.Live.Component, op.State)
	if err := errors.Join(saveComponent(op, m), readSpecifications(ctx, op, m, c.Specs(m.Live, m.Record.Serving))); err != nil {
		return err
	}
	if seen.Orphaned {
		op.SetString("status", hosting.StatusOrphaned)
	}
	err = readCopyCount(ctx, op, m.Live)
	setComponentDetails(op, m.Live.Component)
	hosting.NoteRefreshed(op, m.Live.Ref)
	if !seen.Orphaned {
		hosting.NoteHandChange(op, hosting.HandSpecification, respecifies(op.Fields, op.Prior, op.State))
		hosting.NoteHandChange(op, hosting.HandCopies, changesCopies(op.Prior, op.State))
	}
	return err
}

func readSpecifications(ctx context.Context, op *tf.Operation, m *rollout.Machine, live catalog.ComponentSpecs) error {
	var written catalog.ComponentSpecs
	err := expandComponent(op.Fields, op.State, &written)
	switch {
	case op.Importing():
		op.Flatten(live.WithoutFills(written))
		if last := m.Live.Component.LastDeploymentConfig; last != nil && !guardrail.HasLimitAlarms(last.AutoRollbackConfiguration) {
			own := *last
			own.AutoRollbackConfiguration = guardrail.UsersOwn(last.AutoRollbackConfiguration)
			op.State = op.Fields.Only("deployment_config").Flatten(sagemaker.UpdateInferenceComponentInput{DeploymentConfig: &own}, op.State)
		}
	case !m.Live.Busy(): // in mid-update they may be neither the old nor the new
		op.Flatten(live.WithoutFills(written).Pruned(written))
	default:
		return err
	}
	op.State = blocks.WithoutSecrets(op.Fields, op.State)
	hosting.Withhold(ctx, op, m.Live.Ref)
	return err
}

func readCopyCount(ctx context.Context, op *tf.Operation, live *catalog.Live) error {
	desired, _ := live.Component.Copies()
	written := op.State.Get("runtime_config").Get("copy_count")
	if live.Component.Base() != "" || (written.IsSet() && written.Int() == int(desired)) {
		return nil
	}
	if written.IsSet() {
		targets, err := hosting.RolloutsIn(op.Region).Scaling.TargetsOf(ctx, live)
		if err != nil || len(targets) > 0 {
			return err
		}
	}
	op.Flatten(struct {
		RuntimeConfig *types.InferenceComponentRuntimeConfig
	}{&types.InferenceComponentRuntimeConfig{CopyCount: &desired}})
	return nil
}

func updateInferenceComponent(ctx context.Context, op *tf.Operation) error {
	c, m, err := componentOf(op, op.ID())
	if err != nil {
		return err
	}
	defer noteBaseApplied(op)
	return hosting.UpdateFleet(ctx, op, m, func() error {
		if err := cmp.Or(requireBaseFirst(op), hosting.AwaitRebuilds(ctx, op, c.Subject().Ref, c.Models())); err != nil {
			return err
		}
		err := m.Update(ctx)
		if m.ServesGoal() {
			op.Commit(componentSpecs...)
		}
		if own := hosting.PrivateOf(op.Private); m.ServesGoal() && respecifies(op.Fields, op.Prior, op.Planned) {
			own.Inherited, own.Withheld = false, nil
		}
		return errors.Join(err, saveComponent(op, m))
	})
}

func deleteInferenceComponent(ctx context.Context, op *tf.Operation) error {
	_, m, err := componentOf(op, op.ID())
	if err != nil {
		return err
	}
	return hosting.DeleteFleet(ctx, op, m)
}
