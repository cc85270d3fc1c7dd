package tf

import (
	"fmt"
	"strings"
	"time"

	"github.com/hashicorp/terraform-plugin-go/tfprotov5"
	"github.com/hashicorp/terraform-plugin-sdk/v2/helper/schema"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/shape"
)

// Timeouts are a resource's defaults. The values in force are read from its
// timeouts block, not from the SDK's private copy, which a moved resource lacks
// and an edit of the block alone does not reach.
type Timeouts struct{ Create, Update, Delete time.Duration }

const readTimeout = 20 * time.Minute

// QuickTimeouts suit an object that needs no instances.
var QuickTimeouts = Timeouts{Create: 20 * time.Minute, Update: 20 * time.Minute, Delete: 20 * time.Minute}

func (t Timeouts) sdk() *schema.ResourceTimeout {
	return &schema.ResourceTimeout{Create: &t.Create, Read: new(readTimeout), Update: &t.Update, Delete: &t.Delete}
}

func (t Timeouts) of(s step) time.Duration {
	return map[step]time.Duration{creating: t.Create, reading: readTimeout, updating: t.Update, deleting: t.Delete}[s]
}

func (t Timeouts) describe(block *tfprotov5.SchemaBlock) {
	block.Description = "How long each operation may take, waits and retries included."
	for _, attribute := range block.Attributes {
		short := spell(t.of(step(attribute.Name)))
		attribute.Description = fmt.Sprintf("The time allowed to %s it, such as `1h30m`. Defaults to `%s`.", attribute.Name, short)
		attribute.DescriptionKind = tfprotov5.StringKindMarkdown
	}
}

// spell formats a duration of whole minutes or hours without its zero parts.
func spell(d time.Duration) string {
	return strings.Replace(strings.TrimSuffix(d.String(), "0s"), "h0m", "h", 1)
}

func validateTimeouts(r *shape.Report, config shape.Value) {
	var fields shape.Fields
	for _, name := range []string{"create", "read", "update", "delete"} {
		fields = append(fields, DurationField(name, "", time.Millisecond))
	}
	fields.Validate(r, config.Get("timeouts"))
}

// DurationField declares a duration.
func DurationField(name, doc string, shortest time.Duration) shape.Field {
	return shape.String(name, doc).Check("A duration such as `1h30m`.", func(r *shape.Report, v shape.Value) {
		if d, err := time.ParseDuration(v.Str()); err != nil || d < shortest {
			r.Fail(v, "must be a duration such as \"1h30m\", and at least %s", shortest)
		}
	})
}

// Duration reads a validated duration.
func Duration(v shape.Value, fallback time.Duration) time.Duration {
	if d, err := time.ParseDuration(v.Str()); err == nil {
		return d
	}
	return fallback
}
