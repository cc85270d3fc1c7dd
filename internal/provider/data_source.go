package provider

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

// dataSource defines a data source. Every one also gets id and region.
type dataSource struct {
	name, doc string
	fields    func() shape.Fields
	rules     func(*shape.Report, shape.Value) // optional
	read      func(context.Context, *operation) error
}

// lookupFields are those of a data source that finds an object by name.
func lookupFields(what string, outputs shape.Fields) shape.Fields {
	return slices.Concat(shape.Fields{nameField("name", "The "+what+"'s name.").Required().Unmapped()}, slices.Concat(shape.Fields{
		shape.String("arn", "The ARN.").Unmapped(),
		shape.Map("tags", "The tags, except those in the provider's `ignore_tags`.").Unmapped(),
	}, outputs).Each(shape.Field.Output))
}

func (s *dataSource) build() *schema.Resource {
	fields := sync.OnceValue(func() shape.Fields {
		return append(s.fields(), shape.String("region", "Where to look; by default, the provider's region. "+regionForms).Filled().Unmapped())
	})
	return &schema.Resource{
		Description: s.doc,
		SchemaFunc:  sync.OnceValue(func() map[string]*schema.Schema { return fields().Schema() }),
		ReadWithoutTimeout: func(ctx context.Context, d *schema.ResourceData, meta any) diag.Diagnostics {
			provider, _ := meta.(*configured)
			config := shape.Wrap(d.GetRawConfig())
			var report shape.Report
			if fields().Validate(&report, config); s.rules != nil {
				s.rules(&report, config)
			}
			if report.Diagnostics.HasError() {
				return report.Diagnostics
			}
			ctx, cancel := context.WithTimeout(ctx, readTimeout)
			defer cancel()
			op := &operation{fields: fields(), tags: provider.tags, config: config, state: config}
			return append(report.Diagnostics, guard(ctx, "Could not read the "+strings.ReplaceAll(s.name, "_", " "), func(ctx context.Context) (err error) {
				if op.regional, err = provider.in(ctx, config.Get("region").Str()); err != nil {
					return err
				}
				op.setString("region", op.aws.Region)
				if err := s.read(ctx, op); err != nil {
					return err
				}
				d.SetId(op.id())
				exchangeOf(ctx).state = cty.UnknownAsNull(op.state.Raw())
				return nil
			})...)
		},
	}
}

// found records the ID, ARN and tags of an object that was looked up by name.
func (op *operation) found(ctx context.Context, arn string) error {
	tags, err := object.ListTags(ctx, op.aws, arn)
	op.setID(op.config.Get("name").Str())
	op.setString("arn", arn)
	op.set("tags", shape.MapVal(op.tags.managed(tags)))
	return err
}

// noMatch words the absence of an object that was looked up, and passes other errors on.
func (op *operation) noMatch(err error, subject apierr.Subject, attribute string) error {
	if !apierr.Missing(err, subject) {
		return err
	}
	return attributeErrorf(attribute, "No such "+string(subject), "There is no %s %q in %s.", subject, op.config.Get(attribute).Str(), op.aws.Region)
}
