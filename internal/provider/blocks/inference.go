package blocks

import (
	"github.com/aws/aws-sdk-go-v2/service/sagemaker/types"
	"github.com/hashicorp/go-cty/cty"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/shape"
)

// InferenceFields say how an endpoint as a whole handles requests.
func InferenceFields() shape.Fields {
	return shape.Fields{
		shape.String("kms_key_arn", "The key that encrypts the instances' volumes.").API("KmsKeyId").MaxLength(2048),
		shape.Block("async_inference_config", "Queue requests, and write their results to S3.",
			shape.Block("client_config", "How the queue feeds the containers.",
				shape.Int("max_concurrent_invocations_per_instance", "The most requests that one instance gets at once.").Between(1, 1000),
			),
			shape.Block("output_config", "Where results go.",
				shape.S3URI("s3_output_path", "The place for results."),
				shape.S3URI("s3_failure_path", "The place for failures."),
				shape.String("kms_key_id", "The key that encrypts them."),
				shape.Block("notification_config", "Announce results on SNS.",
					shape.String("success_topic", "The topic for successes.").ARN(),
					shape.String("error_topic", "The topic for failures.").ARN(),
					shape.OfEnum[types.AsyncNotificationTopicTypes](shape.Set("include_inference_response_in",
						"The topics whose messages include the response.")),
				),
			).Required(),
		),
		shape.Block("data_capture_config", "Save a sample of the traffic to S3.",
			shape.Bool("enable_capture", "Whether capturing is on. Unlike in the API, it is off unless you say so.").Default(cty.False),
			shape.Int("initial_sampling_percentage", "The share of requests that is saved.").Required().Between(0, 100),
			shape.S3URI("destination_s3_uri", "The place in S3.").Required(),
			shape.String("kms_key_id", "The key that encrypts what is saved."),
			shape.Blocks("capture_options", "What to save.",
				shape.Enum[types.CaptureMode]("capture_mode", "Requests, responses or both.").Required(),
			).Required().Items(1, 2).KeyedBy("capture_mode"),
			shape.Block("capture_content_type_header", "Content types to save as text instead of Base64.",
				shape.Set("csv_content_types", "Those that are CSV.").Items(0, 10),
				shape.Set("json_content_types", "Those that are JSON.").Items(0, 10),
			),
		),
		shape.Block("explainer_config", "Explain predictions.", clarifyField()),
		shape.Block("metrics_config", "Which metrics the endpoint publishes.",
			shape.Bool("enable_enhanced_metrics", "Publish use and invocations per instance and container.").Filled(),
			shape.Bool("enable_detailed_observability", "Publish the container's own metrics, and those of each GPU and host.").Filled(),
			publishFrequencyField().Filled(),
		).Filled(),
		shape.Block("tracing_config", "Log a sample of the requests, with their payloads.",
			shape.Bool("enable_tracing", "Whether tracing is on.").Required(),
			shape.Int("initial_sampling_percentage", "The share of requests that is traced.").Required().Between(0, 100),
			shape.S3URI("large_payload_delivery_s3_uri", "Where payloads of more than 512 KiB are kept whole."),
			shape.String("kms_key_id", "The key that encrypts them there.").MaxLength(2048),
		),
		shape.Block("cross_region_traffic_config", "Take requests from inference routers in other regions.",
			shape.Int("max_cross_region_percent_per_endpoint", "The share of capacity that they may use.").Required().Between(0, 100),
			shape.Int("max_invocations_per_second_per_instance", "The load that one instance can bear.").Required().AtLeast(1),
		),
	}
}

// InferenceRules checks the settings of InferenceFields against each other.
func InferenceRules(r *shape.Report, config shape.Value) {
	tracing := config.Get("tracing_config")
	if place := tracing.Get("large_payload_delivery_s3_uri"); tracing.Get("kms_key_id").IsSet() && place.IsUnset() {
		r.Fail(tracing.Get("kms_key_id"), "needs large_payload_delivery_s3_uri")
	}
}

func clarifyField() shape.Field {
	return shape.Block("clarify_explainer_config", "Explanations by SageMaker Clarify.",
		shape.String("enable_explanations", "A JMESPath condition that picks the records to explain.").FreeText(),
		shape.Block("shap_config", "The SHAP analysis.",
			shape.Block("shap_baseline_config", "The records that predictions are compared with.",
				shape.String("shap_baseline", "The records themselves.").FreeText().MaxLength(4096),
				shape.S3URI("shap_baseline_uri", "A file of records."),
				shape.String("mime_type", "Their format."),
			).Required(),
			shape.Int("number_of_samples", "How many synthetic records each explanation uses.").AtLeast(1),
			shape.Int("seed", "Makes explanations repeatable."),
			shape.Bool("use_logit", "Explain log-odds instead of probabilities."),
			shape.Block("text_config", "How text features are split.",
				shape.Enum[types.ClarifyTextGranularity]("granularity", "The unit that gets a score.").Required(),
				shape.Enum[types.ClarifyTextLanguage]("language", "The text's language, such as `en`.").Required(),
			),
		).Required(),
		shape.Block("inference_config", "How Clarify talks to the model.",
			shape.String("content_template", "A template that makes a JSON Lines request of a record.").FreeText(),
			shape.String("features_attribute", "The JMESPath of the features in a request.").FreeText(),
			shape.List("feature_headers", "The names of the features, in order.").FreeText(),
			shape.OfEnum[types.ClarifyFeatureType](shape.List("feature_types", "The types of the features, in order.")),
			shape.String("label_attribute", "The JMESPath of the labels in a JSON Lines response.").FreeText(),
			shape.Int("label_index", "The column of the labels in a CSV response.").AtLeast(0),
			shape.List("label_headers", "The names of the classes, in order.").FreeText(),
			shape.String("probability_attribute", "The JMESPath of the probabilities in a JSON Lines response.").FreeText(),
			shape.Int("probability_index", "The column of the probabilities in a CSV response.").AtLeast(0),
			shape.Int("max_payload_in_mb", "The largest request that the model takes.").Between(1, 25).Filled(),
			shape.Int("max_record_count", "The most records in one request.").AtLeast(1),
		),
	)
}
