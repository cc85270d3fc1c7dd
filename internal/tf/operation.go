package tf

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/hashicorp/go-cty/cty"
	"github.com/hashicorp/terraform-plugin-sdk/v2/diag"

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

// Operation is one step on one resource.
//
// State is what gets saved. It starts as the plan in a create and as the prior
// state otherwise, so a failure saves only what the step has recorded as done.
// After a successful create or update, the plan is saved, with its unknown
// values taken from state. Nothing is saved while the ID is empty.
type Operation struct {
	*Region
	Fields  shape.Fields
	Tags    TagPolicy
	Private *PrivateState
	// Successor is set in a delete.
	Successor Successor
	// IsAliased says that the resource has hashicorp/aws's type name.
	IsAliased bool

	Prior, Planned, Config, State shape.Value
}

// ID returns the ID in state.
func (op *Operation) ID() string { return op.State.Get("id").Str() }

// SetID records that the object exists. A create calls it before it waits.
func (op *Operation) SetID(id string) { op.SetString("id", id) }

// Gone lets a read remove the resource from state.
func (op *Operation) Gone() { op.SetID("") }

// Importing reports whether this is the read that follows an import.
func (op *Operation) Importing() bool { return op.Private.Import != nil }

// Set records an attribute.
func (op *Operation) Set(name string, v cty.Value) { op.State = op.State.With(name, v) }

// SetString records a string, or null for "".
func (op *Operation) SetString(name, s string) {
	if s == "" {
		op.Set(name, cty.NullVal(cty.String))
	} else {
		op.Set(name, cty.StringVal(s))
	}
}

// Changes reports whether an update changes any of the attributes.
func (op *Operation) Changes(names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return !shape.Equivalent(op.Prior.Get(name), op.Planned.Get(name)) })
}

// Commit records planned arguments as applied, in case a later part of the update fails.
func (op *Operation) Commit(names ...string) {
	for _, name := range names {
		op.Set(name, shape.Settle(op.Planned.Get(name), op.State.Get(name)))
	}
}

// Rebuilding reports whether an update is to make the object anew.
func (op *Operation) Rebuilding() bool { return op.Private.Rebuilding }

// Rebuilt records that the update has made the object anew.
func (op *Operation) Rebuilt() {
	op.State, op.Private.Written = op.Planned, op.Fields.Written(op.Config)
}

// Keep saves attributes as they are in State, even where the plan has other values.
func (op *Operation) Keep(names ...string) {
	for _, name := range names {
		op.Planned = op.Planned.With(name, op.State.Get(name).Raw())
	}
}

// Revealed returns the plan with the write-only values in it. It must never become state.
func (op *Operation) Revealed() shape.Value { return op.Fields.WithWriteOnly(op.Planned, op.Config) }

// Expand fills an SDK input from the plan.
func (op *Operation) Expand(input any) error { return op.Fields.Expand(op.Planned, input) }

// Flatten lays an SDK struct over state.
func (op *Operation) Flatten(output any) { op.State = op.Fields.Flatten(output, op.State) }

// perform runs a step, and leaves the state to save in the context's exchange.
func (r *Resource) perform(ctx context.Context, provider *Configured, s step, op *Operation) diag.Diagnostics {
	x := exchangeOf(ctx)
	spelling := r.spelledBy(x.typeName)
	op.Fields, op.Tags, op.State = r.allFields(), provider.Tags, op.Prior
	op.Config, op.IsAliased = spelling.config(op.Config), strings.HasPrefix(x.typeName, aliasPrefix)
	op.Planned = spelling.unplan(op.Planned, op.Config)
	settings := op.Prior
	switch s {
	case creating:
		settings, op.State = op.Planned, op.Planned
		x.private = r.NewPrivateState()
		x.private.Written = op.Fields.Written(op.Config)
	case updating:
		settings = op.Planned
	}
	op.Private = x.private
	ctx, cancel := context.WithTimeout(ctx, Duration(settings.Get("timeouts").Get(string(s)), r.Timeouts.of(s)))
	defer cancel()

	summary := fmt.Sprintf("Could not %s the %s", s, strings.ReplaceAll(r.Name, "_", " "))
	diags := Guard(ctx, summary, func(ctx context.Context) (err error) {
		op.Region, err = provider.in(cmp.Or(op.State.Get("region").Str(), op.Config.Get("region").Str()))
		if err != nil {
			return err
		}
		op.SetString("region", op.AWS.Region)
		if err := r.run(ctx, &provider.currentRun().claims, s, op); err != nil {
			return op.explain(err, s, x.typeName)
		}
		return op.checkImport()
	})
	x.private.Import, x.private.Rebuilding, x.private.Protected = nil, false, ""
	switch {
	case s == deleting, op.ID() == "":
	case s == reading:
		x.state = spelling.state(op.State).Raw()
	case diags.HasError():
		x.state = spelling.state(op.Fields.WithEmptyBlocks(shape.Wrap(cty.UnknownAsNull(op.State.Raw())))).Raw()
	default:
		settled := op.Fields.WithEmptyBlocks(shape.Wrap(shape.Settle(op.Planned, op.State)))
		x.state = spelling.state(op.Fields.WithoutHollowBlocks(settled)).Raw()
	}
	return diags
}

func (r *Resource) run(ctx context.Context, names *claims, s step, op *Operation) error {
	switch s {
	case creating:
		return names.create(ctx, r.claimName(op.AWS.Region, op.State), op, func() error { return r.Create(ctx, op) })
	case deleting:
		if err := r.checkDeletion(r.protects(op.State), "deleted"); err != nil { // a tainted resource's plan is not given its state
			return err
		}
		return names.delete(r.claimName(op.AWS.Region, op.State), op, func() error { return r.Delete(ctx, op) })
	case updating:
		return r.Update(ctx, op)
	default:
		return r.Read(ctx, op)
	}
}

// explain adds what to do next to the errors that any resource can meet.
func (op *Operation) explain(err error, s step, typeName string) error {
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
	advice := "\n\nIf it is managed here under another address, add a moved block instead."
	if op.Fields.Has("name_prefix") {
		advice += "\n\nIf this is a forced replacement under create_before_destroy, the name is held by the very object being " +
			"replaced, which is not destroyed until the new one exists. Use name_prefix instead of name, or remove create_before_destroy, " +
			"also from the resources that depend on this one."
	}
	return apierr.Problemf(Sentence(string(exists.Subject))+" already exists", "%w in %s. To manage it here, import it:\n\n%s%s",
		exists, op.AWS.Region, importBlock(typeName, exists.Name+"@"+op.AWS.Region), advice)
}
