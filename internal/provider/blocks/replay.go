package blocks

import (
	"regexp"
	"slices"
	"strings"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/replay"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/shape"
)

// The defaults of a replay.
const (
	DefaultSample      = 500
	DefaultConcurrency = 4
)

// ReplayField takes the arguments that say which model is asked.
func ReplayField(target ...shape.Field) shape.Field {
	return shape.Blocks("replay", "Hundreds of real requests that a new model must answer on a candidate, or the apply fails. "+
		"No request or answer is ever shown or stored. Editing it starts no rollout.",
		slices.Concat(shape.Fields{
			shape.String("requests", "A JSON Lines file with a `request` on each line, and optionally its `answer` and `content_type`: "+
				"a path, or an `s3://` object or prefix. `\"captured\"` takes the newest requests from the endpoint's own data capture.").
				Required().Check("", checkSource),
			shape.Int("sample", "How many requests each variant is sent. The same input gives the same sample. Defaults to `500`.").
				Between(1, 100_000),
			shape.Int("concurrency", "How many are sent at a time. A candidate has one instance. Defaults to `4`.").Between(1, 200),
			shape.Float("max_error_percent", "The share that may fail. A request that the live model fails too is not counted. "+
				"Defaults to `0`.").Between(0, 99),
			shape.Int("max_latency_ms", "The limit on the 95th percentile at that concurrency, as seen from where Terraform runs.").
				Between(1, 480_000),
			shape.Float("max_difference", "Compare each answer with the recorded one or, where there is none, with the live model's. "+
				"They agree if no number differs by more than this, and all else is equal.").AtLeast(0),
			shape.Float("min_agreement_percent", "With `max_difference`, the share of the answers that must agree. Defaults to `100`.").
				Between(1, 100),
			ignoreFieldsField("max_difference"),
			headerField("content_type", "That of the lines which name none. Defaults to `application/json`, and to `text/csv` for a "+
				"string that holds no JSON object or list."),
		}, replyFields(), target)...).Local()
}

func ignoreFieldsField(with string) shape.Field {
	return shape.Set("ignore_fields", "With `"+with+"`, the keys of JSON members that are not compared, at any depth, such as `id`.")
}

var scheme = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9]+://`)

func checkSource(r *shape.Report, v shape.Value) {
	const forms = `must be a path, an s3:// object or prefix, or "captured"`
	switch source := v.Str(); {
	case strings.HasPrefix(source, "{") || strings.Contains(source, "\n"):
		r.Fail(v, "holds requests, and %s. Name the file without file(), so that they stay out of the plan and state", forms)
	case strings.HasPrefix(source, "s3://"):
		if bucket, _, _ := strings.Cut(strings.TrimPrefix(source, "s3://"), "/"); bucket == "" {
			r.Fail(v, "names no bucket")
		}
	case source == "" || scheme.MatchString(source):
		r.Fail(v, "%s", forms)
	}
}

// ReplayRules checks each replay. onComponent says that they go to an inference component.
func ReplayRules(r *shape.Report, config shape.Value, onComponent bool) {
	for _, block := range config.Get("replay").Items() {
		if least := block.Get("min_agreement_percent"); least.IsSet() && block.Get("max_difference").IsUnset() {
			r.Fail(least, "needs max_difference, without which no answers are compared. 0 asks for equal answers")
		}
		if source := block.Get("requests"); onComponent && source.Str() == replay.Captured {
			r.Fail(source, `cannot be "captured" for an inference component, whose requests SageMaker does not capture. Name a file`)
		}
	}
}

// HasTests reports whether a configuration has a smoke test or a replay.
func HasTests(v shape.Value) bool { return v.Get("smoke_test").IsSet() || v.Get("replay").IsSet() }

// MayHaveTests also counts those that are not known yet.
func MayHaveTests(v shape.Value) bool {
	return !v.Get("smoke_test").IsUnset() || !v.Get("replay").IsUnset()
}
