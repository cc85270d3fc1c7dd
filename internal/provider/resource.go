package provider

import (
	"context"
	"slices"
	"sync"

	"github.com/hashicorp/go-cty/cty"
	"github.com/hashicorp/terraform-plugin-sdk/v2/helper/schema"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/awsclient"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/shape"
)

// resource defines a resource type. Every type also gets id, arn, region, tags,
// tags_all, timeouts, import and an identity.
type resource struct {
	name, doc string
	aliased   bool // hashicorp/aws has it too
	fields    func() shape.Fields
	timeouts  timeouts
	identity  identity

	// rules checks what involves more than one field; plan amends the SDK's plan. Both are optional.
	rules func(*shape.Report, shape.Value)
	plan  func(context.Context, *plan) error

	create, read, update, delete func(context.Context, *operation) error

	// These are set by build.
	sdk       *schema.Resource
	allFields func() shape.Fields
	valueType func() cty.Type
}

const regionForms = "It takes a region, an availability zone, or one of `us-east`, `us-west`, `eu-west` and `eu-north`, in any letter case."

func commonFields() shape.Fields {
	return shape.Fields{
		shape.String("arn", "The ARN.").Output().Unmapped(),
		shape.String("region", "Where the resource lives; by default, the provider's region when it is created. "+regionForms+
			" State holds the real region.").Filled().Replaces().Unmapped().SameWhen(awsclient.SameRegion),
		tagsField("tags", "Tags."),
		shape.Map("tags_all", "The tags, together with the provider's `default_tags`. Do not set it.").Filled().Unmapped(),
	}
}

func (r *resource) typeNames() []string {
	if r.aliased {
		return []string{typePrefix + r.name, aliasPrefix + typePrefix + r.name}
	}
	return []string{typePrefix + r.name}
}

// build makes the SDK's resource. Schemas are built on first use: Terraform
// starts the provider several times per command.
func (r *resource) build() {
	r.allFields = sync.OnceValue(func() shape.Fields { return slices.Concat(r.fields(), commonFields()) })
	r.valueType = sync.OnceValue(func() cty.Type { return r.sdk.CoreConfigSchema().ImpliedType() })
	r.sdk = &schema.Resource{
		Description: r.doc,
		SchemaFunc:  sync.OnceValue(func() map[string]*schema.Schema { return r.allFields().Schema() }),
		Timeouts:    r.timeouts.sdk(),
		Identity:    r.identity.sdk(),
		Importer:    &schema.ResourceImporter{StateContext: r.importState},
		// The account is learnt from the ARN, which a failed create may not have.
		ResourceBehavior: schema.ResourceBehavior{MutableIdentity: true},

		ValidateRawResourceConfigFuncs: []schema.ValidateRawResourceConfigFunc{r.validate},

		// The waiter owns the deadline, so that a timeout can say what was last seen.
		CreateWithoutTimeout: r.callback(creating),
		ReadWithoutTimeout:   r.callback(reading),
		UpdateWithoutTimeout: r.callback(updating),
		DeleteWithoutTimeout: r.callback(deleting),
	}
}

func (r *resource) validate(ctx context.Context, req schema.ValidateResourceConfigFuncRequest, resp *schema.ValidateResourceConfigFuncResponse) {
	var report shape.Report
	config := shape.Wrap(req.RawConfig)
	crash := guard(ctx, "Validation failed", func(context.Context) error {
		r.allFields().Validate(&report, config)
		validateTimeouts(&report, config)
		if r.rules != nil {
			r.rules(&report, config)
		}
		return nil
	})
	resp.Diagnostics = slices.Concat(report.Diagnostics, crash)
}
