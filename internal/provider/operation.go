package provider

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/hashicorp/go-cty/cty"
	"github.com/hashicorp/terraform-plugin-sdk/v2/diag"
	"github.com/hashicorp/terraform-plugin-sdk/v2/helper/schema"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/apierr"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/object"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/shape"
)

// step is one of create, read, update and delete, named as in a timeouts block.
type step string

const (
	creating step = "create"
	reading  step = "read"
	updating step = "update"
	deleting step = "delete"
)

// operation is one step on one resource.
//
// state is what gets saved. It starts as the plan in a create and as the prior
// state otherwise, so a failure saves only what the step has recorded as done.
// After a successful create or update, the plan is saved, with its unknown
// values taken from state. Nothing is saved while the ID is empty.
type operation struct {
	regional
	fields shape.Fields
	tags   tagPolicy
	memory *memory

	prior, planned, config, state shape.Value
}

func (op *operation) id() string { return op.state.Get("id").Str() }

// setID records that the object exists. A create calls it before it waits.
func (op *operation) setID(id string) { op.setString("id", id) }

// gone makes a read drop the resource from state.
func (op *operation) gone() { op.setID("") }

func (op *operation) importing() bool { return op.memory.Import != nil }

func (op *operation) set(name string, v cty.Value) { op.state = op.state.With(name, v) }

func (op *operation) setString(name, s string) {
	if s == "" {
		op.set(name, cty.NullVal(cty.String))
	} else {
		op.set(name, cty.StringVal(s))
	}
}

func (op *operation) changes(names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return !shape.Equivalent(op.prior.Get(name), op.planned.Get(name)) })
}

// commit records planned arguments as applied, in case a later part of the update fails.
func (op *operation) commit(names ...string) {
	for _, name := range names {
		op.set(name, shape.Settle(op.planned.Get(name), op.state.Get(name)))
	}
}

// expand fills an SDK input from the plan.
func (op *operation) expand(input any) error { return op.fields.Expand(op.planned, input) }

// flatten lays an SDK struct over state.
func (op *operation) flatten(output any) { op.state = op.fields.Flatten(output, op.state) }

// callback adapts a step to the SDK.
func (r *resource) callback(s step) func(context.Context, *schema.ResourceData, any) diag.Diagnostics {
	return func(ctx context.Context, d *schema.ResourceData, meta any) diag.Diagnostics {
		provider, _ := meta.(*configured)
		op := &operation{prior: shape.Wrap(d.GetRawState()), planned: shape.Wrap(d.GetRawPlan()), config: shape.Wrap(d.GetRawConfig())}
		diags := r.perform(ctx, provider, s, op)
		if s == deleting {
			return diags
		}
		if d.SetId(op.id()); op.id() == "" {
			return diags
		}
		return append(diags, diag.FromErr(r.identity.store(d, op.state))...)
	}
}

// perform runs a step, and leaves the state to save in the context's exchange.
func (r *resource) perform(ctx context.Context, provider *configured, s step, op *operation) diag.Diagnostics {
	x := exchangeOf(ctx)
	op.fields, op.tags, op.memory, op.state = r.allFields(), provider.tags, &x.memory, op.prior
	run, settings := r.read, op.prior
	switch s {
	case creating:
		run, settings = r.create, op.planned
		op.state, x.memory = op.planned, memory{Written: op.fields.Written(op.config)}
	case updating:
		run, settings = r.update, op.planned
	case deleting:
		run = r.delete
	}
	ctx, cancel := context.WithTimeout(ctx, duration(settings.Get("timeouts").Get(string(s)), r.timeouts.of(s)))
	defer cancel()

	diags := guard(ctx, fmt.Sprintf("Could not %s the %s", s, strings.ReplaceAll(r.name, "_", " ")), func(ctx context.Context) (err error) {
		if op.regional, err = provider.in(ctx, cmp.Or(op.state.Get("region").Str(), op.config.Get("region").Str())); err != nil {
			return err
		}
		op.setString("region", op.aws.Region)
		if err := run(ctx, op); err != nil {
			return op.explain(err, s, x.typeName)
		}
		return op.checkImport()
	})
	switch x.memory.Import = nil; {
	case s == deleting, op.id() == "":
	case s == reading:
		x.state = op.state.Raw()
	case diags.HasError():
		x.state = op.fields.WithEmptyBlocks(shape.Wrap(cty.UnknownAsNull(op.state.Raw()))).Raw()
	default:
		x.state = op.fields.WithEmptyBlocks(shape.Wrap(shape.Settle(op.planned, op.state))).Raw()
	}
	return diags
}

// explain adds what to do next to the errors that any resource can meet.
func (op *operation) explain(err error, s step, typeName string) error {
	if _, worded := errors.AsType[*apierr.Problem](err); worded {
		return err
	}
	if errors.Is(err, context.DeadlineExceeded) {
		return fmt.Errorf("%w\n\nRun the same command again, after raising timeouts.%s if it only needs longer", err, s)
	}
	exists, ok := errors.AsType[*object.ExistsError](err)
	if !ok {
		return err
	}
	advice := ""
	if len(op.fields.Only("name_prefix")) > 0 {
		advice = "\n\nIf this is a replacement under create_before_destroy, the name is held by the very object being replaced, " +
			"which is not destroyed until the new one exists. Use name_prefix instead of name, or remove create_before_destroy, " +
			"also from the resources that depend on this one: what an endpoint uses is kept without it."
	}
	return apierr.Problemf(sentence(string(exists.Subject))+" already exists", "%w in %s. To manage it here, import it:\n\n%s%s",
		exists, op.aws.Region, importBlock(typeName, exists.Name+"@"+op.aws.Region), advice)
}
