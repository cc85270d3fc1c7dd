package blocks

import (
	"errors"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws/arn"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/guardrail"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/shape"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/smoke"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/tf"
)

const (
	// DefaultSmokeAttempts is how often a smoke test is tried.
	DefaultSmokeAttempts = 3
	// DefaultContentType is that of its request.
	DefaultContentType = "application/json"
	// shortestBake lets an alarm see one whole minute of metrics, which come late.
	shortestBake = 180
)

// BodyField declares a smoke test's request.
func BodyField(doc string) shape.Field {
	return shape.String("body", doc).FreeText().Check("At most 6 MiB.", checkBodySize)
}

// SmokeTestField takes the arguments that say what is sent, and to which model.
func SmokeTestField(request ...shape.Field) shape.Field {
	return shape.Blocks("smoke_test", "A request that a new model must answer, or the apply fails. In a rollout it is sent to a "+
		"candidate first, so that a bad model gets no traffic, and again once the model serves.",
		slices.Concat(request, shape.Fields{
			headerField("content_type", "The request's content type. Defaults to `application/json`."),
		}, replyFields(), shape.Fields{
			shape.Int("max_first_chunk_ms", "With `stream`, the longest that the first chunk may take. A slow first call is not counted.").
				Between(1, 480_000),
			shape.String("response_pattern", "A regular expression (RE2) that the reply must match. Without one, any successful reply passes.").
				FreeText().Check("", checkPattern),
			shape.Int("max_latency_ms", "The longest that the whole reply may take, as seen from where Terraform runs. "+
				"A slow first call is not counted.").Between(1, 480_000),
			shape.Float("max_difference_from_live", "Send the request to the live model too, and compare the two JSON or CSV answers: "+
				"numbers may differ by this much, and all else must be equal. JSON may be nested 64 levels deep. "+
				"With no live model, it passes.").AtLeast(0),
			ignoreFieldsField("max_difference_from_live"),
			shape.Int("attempts", "How often to try. Defaults to `3`.").Between(1, 100),
		})...).Local()
}

// replyFields are the arguments by which a smoke test and a replay ask for a kind of reply.
func replyFields() shape.Fields {
	return shape.Fields{
		headerField("accept", "The content type to ask for."),
		headerField("custom_attributes", "Passed to the container as `X-Amzn-SageMaker-Custom-Attributes`."),
		shape.Bool("stream", "Ask for a streamed reply, and read it to its end. It fails if it breaks off, or if a chunk reports an error "+
			"as LMI, vLLM and TGI do. Its text is joined before it is compared."),
	}
}

// EndpointReplayField is the replay block of an endpoint.
func EndpointReplayField() shape.Field {
	return ReplayField(EndpointTargetFields().Without("body", "input_location")...)
}

// EndpointTargetFields are the arguments of a smoke test that only an endpoint takes.
func EndpointTargetFields() shape.Fields {
	return shape.Fields{
		BodyField("The request, unless `input_location` is set. A serverless variant takes 4 MiB, and an asynchronous endpoint 128,000 bytes."),
		shape.S3URI("input_location", "For an asynchronous endpoint, an object that holds the request."),
		tf.NameField("target_variant", "The variant to ask; by default, each that takes traffic."),
		headerField("target_model", "The model to ask, on a multi-model endpoint."),
		tf.NameField("target_container_hostname", "The container to ask, on an endpoint whose containers are called directly."),
	}
}

// RolloutField declares the rollout block.
func RolloutField() shape.Field {
	return shape.Block("rollout", "How traffic moves to a new model, and what rolls it back. Editing it starts no rollout.",
		shape.Bool("test_before_traffic", "First run the new model on a candidate, which is billed and then deleted, and send the smoke "+
			"tests there. Defaults to `true` if there is a `smoke_test` or a `replay`, which needs it."),
		shape.Int("canary_percent", "Give the new model this share of the traffic first, and then the rest.").Between(1, 50),
		shape.Int("step_percent", "Move the traffic in steps of this share.").Between(10, 50),
		shape.Int("bake_seconds", "How long each share is watched, by SageMaker or else by the provider. Defaults to `300`.").Between(0, 3600),
		shape.Float("max_error_percent", "Roll back if the new fleet fails more than this percentage of a minute's requests.").Between(0, 99),
		shape.Int("max_latency_ms", "Roll back if the 95th percentile of the new fleet's model latency is above this in any minute.").
			Between(1, 3_600_000),
		shape.Set("alarms", "The names of CloudWatch alarms of your own, which roll back too.").Items(0, guardrail.MostAlarms).MaxLength(255).
			Check("", checkAlarmName),
		shape.Bool("fast_revert", "Go back to an earlier release with no candidate, no steps and none of your `alarms`, if it has passed "+
			"the present smoke tests and replays. The limits still watch it. Defaults to `true`."),
	).Local()
}

var printable = regexp.MustCompile(`^[ -~]*$`)

// headerField declares a value that travels in an HTTP header.
func headerField(name, doc string) shape.Field {
	return shape.String(name, doc).MaxLength(1024).Matching(printable, "printable ASCII")
}

func checkBodySize(r *shape.Report, v shape.Value) {
	if n := len(v.Str()); n > smoke.LargestBody {
		r.Fail(v, "has %d bytes, and SageMaker takes at most %d", n, smoke.LargestBody)
	}
}

func checkAlarmName(r *shape.Report, v shape.Value) {
	parsed, err := arn.Parse(v.Str())
	switch name, isAlarm := strings.CutPrefix(parsed.Resource, "alarm:"); {
	case v.Str() == "":
		r.Fail(v, "is empty, and must be the name of an alarm")
	case err == nil && isAlarm:
		r.Fail(v, "is an ARN, and SageMaker takes only the alarm's name: %q", name)
	case err == nil:
		r.Fail(v, "is an ARN, and must be the name of an alarm")
	}
}

func checkPattern(r *shape.Report, v shape.Value) {
	_, err := regexp.Compile(v.Str())
	if fault, ok := errors.AsType[*syntax.Error](err); ok {
		r.Fail(v, "is not a regular expression: %s", fault.Code)
	}
}

var (
	// StagingArguments of the rollout block decide how the traffic moves.
	StagingArguments = []string{"canary_percent", "step_percent", "bake_seconds"}
	// WatchingArguments decide what stops it.
	WatchingArguments = []string{"max_error_percent", "max_latency_ms", "alarms"}
)

// ProofRules takes the waits of deployment_config that not every resource has.
func ProofRules(r *shape.Report, config shape.Value, moreWaits ...shape.Value) {
	block, own := config.Get("rollout"), config.Get("deployment_config")
	r.Exclusive(block.Get("canary_percent"), block.Get("step_percent"))
	if first := block.Get("test_before_traffic"); !first.BoolOr(true) && !first.IsUnknown() && config.Get("replay").IsSet() {
		r.Fail(first, "cannot be false beside a replay block, which is sent to the candidate")
	}
	watches := slices.ContainsFunc(WatchingArguments, func(name string) bool { return !block.Get(name).IsUnset() })
	for _, name := range StagingArguments {
		r.Exclusive(block.Get(name), own)
	}
	if !watches {
		warnOfIdleRollout(r, config)
		return
	}
	waits := []shape.Value{block.Get("bake_seconds"), own.Get("rolling_update_policy").Get("wait_interval_in_seconds")}
	for _, bake := range append(waits, moreWaits...) {
		if bake.IsSet() && bake.Int() < shortestBake {
			r.Warn(bake, "may be over before an alarm can go off: metrics come once a minute, and late. Allow at least %d", shortestBake)
		}
	}
}

// warnOfIdleRollout is for a configuration without limits or alarms in its rollout block, if it has one.
func warnOfIdleRollout(r *shape.Report, config shape.Value) {
	block := config.Get("rollout")
	for _, name := range StagingArguments {
		if block.Get(name).IsSet() {
			r.Warn(block.Get(name), "only slows the rollout, since nothing watches it. Set max_error_percent, max_latency_ms or alarms")
			return
		}
	}
	first := block.Get("test_before_traffic")
	startsCandidate, hasOwnPolicy := first.IsUnknown() || first.Bool(), !config.Get("deployment_config").IsUnset()
	if block.IsSet() && !MayHaveTests(config) && !startsCandidate && !hasOwnPolicy {
		r.Warn(block, "checks nothing. Add a smoke_test or a replay block, or set max_error_percent, max_latency_ms or alarms")
	}
}
