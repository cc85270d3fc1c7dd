package hosting

import (
	"time"

	"github.com/hashicorp/go-cty/cty"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/rollout"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/shape"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/tf"
)

// setReleases shows the record's history. An update does not plan it as unknown, since Terraform would then print every line of
// the old list. It lets a provider that is built on this SDK store another value than it has planned.
func setReleases(op *tf.Operation, r *rollout.Record) {
	entry := op.Fields.Only("releases")[0].Children()
	var releases []cty.Value
	for _, a := range r.History {
		var checks []cty.Value
		for _, result := range a.Results {
			checks = append(checks, cty.ObjectVal(map[string]cty.Value{
				"name": cty.StringVal(result.Check), "passed": cty.BoolVal(result.Passed), "measured": shape.MapVal(result.Figures()),
			}))
		}
		attrs := map[string]cty.Value{
			"revision": cty.StringVal(a.Revision), "outcome": cty.StringVal(string(a.Outcome)), "images": shape.MapVal(a.Images),
			"began_at": timeVal(a.Began), "serving_since": timeVal(a.Served), "ended_at": timeVal(a.Ended),
			"checks": listOf(checks, entry.Only("checks")[0].Children()),
		}
		if entry.Has("endpoint_config_name") {
			attrs["endpoint_config_name"] = textVal(r.ConfigOf(a))
		}
		releases = append(releases, cty.ObjectVal(attrs))
	}
	op.Set("releases", listOf(releases, entry))
	if !op.Planned.IsNull() {
		op.Keep("releases")
	}
}

func listOf(items []cty.Value, of shape.Fields) cty.Value {
	if len(items) == 0 {
		return cty.ListValEmpty(of.Type())
	}
	return cty.ListVal(items)
}

func textVal(text string) cty.Value {
	if text == "" {
		return cty.NullVal(cty.String)
	}
	return cty.StringVal(text)
}

func timeVal(at time.Time) cty.Value {
	if at.IsZero() {
		return textVal("")
	}
	return textVal(at.UTC().Format(time.RFC3339))
}
