package tf

import (
	"context"
	"iter"
	"slices"
	"sync"

	"github.com/hashicorp/go-cty/cty"
	"github.com/hashicorp/terraform-plugin-sdk/v2/diag"
	"github.com/hashicorp/terraform-plugin-sdk/v2/helper/schema"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/awsclient"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/shape"
)

// Resource defines a resource type. Every type also gets id, arn, region, tags,
// tags_all, timeouts, import and an identity.
type Resource struct {
	Name, Doc string
	Aliased   bool // hashicorp/aws has it too
	// Zeroed picks the attributes, by path, that hashicorp/aws stores as "", 0 or false when they are left out. So does the alias.
	Zeroed   func(path string) bool
	Fields   func() shape.Fields
	Timeouts Timeouts
	Identity Identity
	// NamedBy are the arguments that make up a name which two objects in AWS cannot share.
	NamedBy []string
	// Rebuilds has an edit that would replace the object under its configured name planned as an update,
	// since under create_before_destroy the two would collide. Operation.Rebuilding tells Update of it.
	Rebuilds bool
	// Protected, if set, reports whether state forbids the object's deletion. The type then has the argument deletion_protection.
	Protected func(state shape.Value) bool
	// Absorbs, if set, lets a moved block turn the state of another type into this one.
	Absorbs *Absorption
	// List, if set, finds the objects whose names contain a text, for terraform query.
	List func(ctx context.Context, in *Region, nameContains string) iter.Seq2[Listed, error]
	// Private returns a pointer to a new struct: the type's own part of private state.
	Private func() any

	// Rules checks what involves more than one field; Plan amends the SDK's plan.
	Rules func(*shape.Report, shape.Value)
	Plan  func(context.Context, *Plan) error

	Create, Read, Update, Delete func(context.Context, *Operation) error

	// These are set by build.
	built     sync.Once
	sdk       *schema.Resource
	allFields func() shape.Fields
	valueType func() cty.Type
}

// AllFields returns the type's own fields, and those that every type has.
func (r *Resource) AllFields() shape.Fields { return slices.Concat(r.Fields(), commonFields()) }

// RegionForms documents how a region may be written.
const RegionForms = "It takes a region, an availability zone, or one of `us-east`, `us-west`, `eu-west` and `eu-north`, in any letter case."

func commonFields() shape.Fields {
	return shape.Fields{
		shape.String("arn", "The ARN.").Output().Unmapped(),
		shape.String("region", "Where the resource lives; by default, the provider's region when it is created. "+RegionForms+
			" State holds the real region.").Filled().Replaces().Unmapped().FreeText().SameWhen(awsclient.SameRegion),
		TagsField("tags", "Tags."),
		shape.Map("tags_all", "The tags, together with the provider's `default_tags`. Do not set it.").Filled().Unmapped(),
	}
}

// TypeNames returns the names under which the type is served.
func (r *Resource) TypeNames() []string {
	if r.Aliased {
		return []string{TypePrefix + r.Name, aliasPrefix + TypePrefix + r.Name}
	}
	return []string{TypePrefix + r.Name}
}

// build makes the SDK's resource. Schemas are built on first use: Terraform
// starts the provider several times per command.
func (r *Resource) build() {
	r.allFields = sync.OnceValue(r.AllFields)
	r.valueType = sync.OnceValue(func() cty.Type { return r.sdk.CoreConfigSchema().ImpliedType() })
	r.sdk = &schema.Resource{
		Description: r.Doc,
		SchemaFunc:  sync.OnceValue(func() map[string]*schema.Schema { return r.allFields().Schema() }),
		Timeouts:    r.Timeouts.sdk(),
		Identity:    r.Identity.sdk(),
		Importer:    &schema.ResourceImporter{StateContext: r.importState},
		// The account is learnt from the ARN, which a failed create may not have.
		ResourceBehavior: schema.ResourceBehavior{MutableIdentity: true},

		// Server does these itself, but the SDK requires them.
		CreateWithoutTimeout: schema.NoopContext,
		ReadWithoutTimeout:   schema.NoopContext,
		UpdateWithoutTimeout: schema.NoopContext,
		DeleteWithoutTimeout: schema.NoopContext,
	}
}

func (r *Resource) validate(ctx context.Context, typeName string, written shape.Value) diag.Diagnostics {
	var report shape.Report
	config := r.spelledBy(typeName).config(written)
	crash := Guard(ctx, "Validation failed", func(context.Context) error {
		r.allFields().Validate(&report, config)
		validateTimeouts(&report, config)
		r.Rules(&report, config)
		return nil
	})
	return slices.Concat(report.Diagnostics, crash)
}
