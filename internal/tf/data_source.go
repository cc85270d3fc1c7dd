package tf

import (
	"context"
	"slices"
	"strings"
	"sync"

	"github.com/hashicorp/go-cty/cty"
	"github.com/hashicorp/terraform-plugin-sdk/v2/diag"
	"github.com/hashicorp/terraform-plugin-sdk/v2/helper/schema"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/apierr"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/object"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/shape"
)

// DataSource defines a data source. Every one also gets id and region.
type DataSource struct {
	Name, Doc string
	Aliased   bool // hashicorp/aws has it too
	Offline   bool // it makes no call
	Fields    func() shape.Fields
	Rules     func(*shape.Report, shape.Value) // optional
	Read      func(context.Context, *Operation) error

	built sync.Once
	sdk   *schema.Resource
}

// LookupFields are those of a data source that finds an object by name.
func LookupFields(what string, outputs shape.Fields) shape.Fields {
	return slices.Concat(shape.Fields{NameField("name", "The "+what+"'s name.").Required().Unmapped()}, slices.Concat(shape.Fields{
		shape.String("arn", "The ARN.").Unmapped(),
		shape.Map("tags", "The tags, except those in the provider's `ignore_tags`.").Unmapped(),
	}, outputs).Each(shape.Field.Output))
}

func (s *DataSource) build() {
	fields := sync.OnceValue(func() shape.Fields {
		region := shape.String("region", "Where to look; by default, the provider's region. "+RegionForms)
		return append(s.Fields(), region.Filled().Unmapped().FreeText())
	})
	s.sdk = &schema.Resource{
		Description: s.Doc,
		SchemaFunc:  sync.OnceValue(func() map[string]*schema.Schema { return fields().Schema() }),
		ReadWithoutTimeout: func(ctx context.Context, d *schema.ResourceData, meta any) diag.Diagnostics {
			provider, _ := meta.(*Configured)
			config := shape.Wrap(d.GetRawConfig())
			op := &Operation{Fields: fields(), Tags: provider.Tags, Config: config, State: config}
			diags := s.perform(ctx, provider.forDataSource(), op)
			if !diags.HasError() {
				d.SetId(op.ID())
				exchangeOf(ctx).state = cty.UnknownAsNull(op.State.Raw())
			}
			return diags
		},
	}
}

func (s *DataSource) perform(ctx context.Context, provider *Configured, op *Operation) diag.Diagnostics {
	ctx, cancel := context.WithTimeout(ctx, readTimeout)
	defer cancel()
	var report shape.Report
	diags := Guard(ctx, "Could not read the "+strings.ReplaceAll(s.Name, "_", " "), func(ctx context.Context) (err error) {
		op.Fields.Validate(&report, op.Config)
		if !report.Diagnostics.HasError() {
			op.Fields.RefuseStrays(&report, op.Config, shape.Value{})
		}
		if s.Rules != nil {
			s.Rules(&report, op.Config)
		}
		if report.Diagnostics.HasError() {
			return nil
		}
		needsProvider := !s.Offline || (provider.regionUnknown() && op.Config.Get("region").IsUnset())
		err = provider.checkOnline("Give this data source depends_on for what they come from, and it is read during the apply.")
		if err != nil && needsProvider {
			return err
		}
		op.Region, err = provider.in(op.Config.Get("region").Str())
		if err != nil {
			return err
		}
		op.SetString("region", op.AWS.Region)
		return s.Read(ctx, op)
	})
	return append(report.Diagnostics, diags...)
}

// Found records the ID, ARN and tags of an object that was looked up by name.
func (op *Operation) Found(ctx context.Context, arn string) error {
	tags, err := object.ListTags(ctx, op.AWS, arn)
	op.SetID(op.Config.Get("name").Str())
	op.SetString("arn", arn)
	op.Set("tags", shape.MapVal(op.Tags.Managed(tags)))
	return err
}

// NoMatch turns "not found" into an error that points at the attribute, and returns other errors as they are.
func (op *Operation) NoMatch(err error, subject apierr.Subject, attribute string) error {
	if !apierr.Missing(err, subject) {
		return err
	}
	return AttributeErrorf(attribute, "No such "+string(subject), "There is no %s %q in %s.", subject, op.Config.Get(attribute).Str(),
		op.AWS.Region)
}
