package provider

import (
	"fmt"
	"strings"
	"time"

	"github.com/hashicorp/terraform-plugin-go/tfprotov5"
	"github.com/hashicorp/terraform-plugin-sdk/v2/helper/schema"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/shape"
)

// timeouts are a resource's defaults. The values in force are read from its
// timeouts block, not from the SDK's private copy, which a moved resource lacks
// and an edit of the block alone does not reach.
type timeouts struct{ create, update, delete time.Duration }

const readTimeout = 20 * time.Minute

var (
	quickTimeouts = timeouts{create: 20 * time.Minute, update: 20 * time.Minute, delete: 20 * time.Minute}
	// A deployment policy may run for 8 hours, and its rollback as long again.
	// Delete has to wait out an update.
	fleetTimeouts = timeouts{create: 4 * time.Hour, update: 18 * time.Hour, delete: 18 * time.Hour}
)

func (t timeouts) sdk() *schema.ResourceTimeout {
	return &schema.ResourceTimeout{Create: &t.create, Read: new(readTimeout), Update: &t.update, Delete: &t.delete}
}

func (t timeouts) of(s step) time.Duration {
	return map[step]time.Duration{creating: t.create, reading: readTimeout, updating: t.update, deleting: t.delete}[s]
}

func (t timeouts) describe(block *tfprotov5.SchemaBlock) {
	block.Description = "How long each operation may take, waits and retries included."
	for _, attribute := range block.Attributes {
		short := strings.Replace(strings.TrimSuffix(t.of(step(attribute.Name)).String(), "0s"), "h0m", "h", 1)
		attribute.Description = fmt.Sprintf("The time allowed to %s it, such as `1h30m`. Defaults to `%s`.", attribute.Name, short)
		attribute.DescriptionKind = tfprotov5.StringKindMarkdown
	}
}

func validateTimeouts(r *shape.Report, config shape.Value) {
	var fields shape.Fields
	for _, name := range []string{"create", "read", "update", "delete"} {
		fields = append(fields, durationField(name, "", time.Millisecond))
	}
	fields.Validate(r, config.Get("timeouts"))
}

func durationField(name, doc string, shortest time.Duration) shape.Field {
	return shape.String(name, doc).Check("A duration such as `1h30m`.", func(r *shape.Report, v shape.Value) {
		if d, err := time.ParseDuration(v.Str()); err != nil || d < shortest {
			r.Fail(v, "must be a duration such as \"1h30m\", and at least %s, not %q", shortest, v.Str())
		}
	})
}

// duration reads a validated duration.
func duration(v shape.Value, fallback time.Duration) time.Duration {
	if d, err := time.ParseDuration(v.Str()); err == nil {
		return d
	}
	return fallback
}
