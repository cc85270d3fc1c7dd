package autoscaling

import (
	"regexp"

	aastypes "github.com/aws/aws-sdk-go-v2/service/applicationautoscaling/types"
	"github.com/hashicorp/go-cty/cty"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/provider/blocks"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/scaling"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/shape"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/tf"
)

var (
	sageMakerMetric    = regexp.MustCompile(`^SageMaker\w+$`)
	scheduleName       = regexp.MustCompile(`^[^\s:/|]([^:/|]*[^\s:/|])?$`)
	scheduleExpression = regexp.MustCompile(`^(at\(\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\)|rate\(\d+ (minute|hour|day)s?\)|cron\(\S+( \S+){4,5}\))$`)
)

func autoscalingFields() shape.Fields {
	return shape.Fields{
		tf.NameField("endpoint_name", "The endpoint whose variant scales.").Replaces(),
		tf.NameField("variant_name", "The variant that scales: its instances or, if it is serverless, its provisioned concurrency.").Replaces(),
		tf.NameField("inference_component_name", "The component whose copies scale, in place of a variant.").Replaces(),
		shape.Int("min_capacity", "The fewest instances or copies, or the least provisioned concurrency. "+
			"A component or an asynchronous variant can have 0, "+
			"and then gets the step policy and the alarm that wake it. So can provisioned concurrency, which needs neither.").Required().AtLeast(0),
		shape.Int("max_capacity", "The most instances, copies or provisioned concurrency.").Required().AtLeast(1),
		targetTrackingField(),
		scheduleField(),
		blocks.HolderField(),
		shape.String("wake_alarm_name", "The CloudWatch alarm that wakes it from zero, if it can reach zero.").Output(),
	}
}

func targetTrackingField() shape.Field {
	cooldown := func(name, doc string) shape.Field {
		return shape.Int(name, doc).AtLeast(0).Default(cty.NumberIntVal(scaling.DefaultCooldown))
	}
	return shape.Blocks("target_tracking",
		"Keep a metric near a value. Without a metric it follows invocations a minute per instance or per copy, "+
			"queued requests per instance on an asynchronous variant, and the used share of provisioned concurrency on a serverless one.",
		shape.Float("target_value", "The value to keep the metric at.").Required().Check("Above 0.", func(r *shape.Report, v shape.Value) {
			if v.Float() <= 0 {
				r.Fail(v, "must be above 0")
			}
		}),
		shape.Enum[aastypes.MetricType]("predefined_metric",
			"A metric that AWS predefines, such as `SageMakerVariantConcurrentRequestsPerModelHighResolution`.").
			Matching(sageMakerMetric, "a name that starts with SageMaker"),
		shape.Block("custom_metric", "Any CloudWatch metric that falls as capacity rises, in place of `predefined_metric`.",
			shape.String("name", "The metric's name.").Required().MaxLength(255),
			shape.String("namespace", "Its namespace, such as `/aws/sagemaker/Endpoints`.").Required().MaxLength(255),
			shape.Enum[aastypes.MetricStatistic]("statistic", "How its data points are combined.").
				Default(cty.StringVal(string(aastypes.MetricStatisticAverage))),
			shape.String("unit", "Its unit, such as `Percent`."),
			shape.Map("dimensions", "All the dimensions that it is published with."),
		),
		cooldown("scale_in_cooldown", "The seconds between two removals of capacity."),
		cooldown("scale_out_cooldown", "The seconds that added capacity gets to take effect."),
		shape.Bool("disable_scale_in", "Only ever add capacity for this metric."),
	)
}

func scheduleField() shape.Field {
	return shape.Blocks("schedule",
		"Set the range at given times. It stays until another schedule, or an edit of the range, sets it again, and is not drift.",
		shape.String("name", "The scheduled action's name.").Required().MaxLength(256).
			Matching(scheduleName, "free of `:`, `/` and `|`, and of spaces at either end"),
		shape.String("expression", "When it runs.").Required().MaxLength(1600).
			Matching(scheduleExpression, "like `cron(0 8 ? * MON-FRI *)`, `rate(2 hours)` or `at(2030-01-31T08:00:00)`"),
		shape.String("timezone", "The IANA time zone of `expression`; by default, UTC.").MaxLength(1600),
		instantField("start_time", "When a recurring schedule begins."),
		instantField("end_time", "When a recurring schedule ends."),
		shape.Int("min_capacity", "The minimum from then on. 0 is treated as in the resource's own `min_capacity`.").AtLeast(0),
		shape.Int("max_capacity", "The maximum from then on.").AtLeast(0),
	).KeyedBy("name")
}

func instantField(name, doc string) shape.Field {
	return shape.String(name, doc).Check("An RFC 3339 time.", func(r *shape.Report, v shape.Value) {
		if blocks.Instant(v.Str()).IsZero() {
			r.Fail(v, "must be a time such as \"2030-01-31T08:00:00Z\"")
		}
	}).SameWhen(func(a, b string) bool { return blocks.Instant(a).Unix() == blocks.Instant(b).Unix() })
}

func autoscalingRules(r *shape.Report, config shape.Value) {
	endpoint, variant, component := config.Get("endpoint_name"), config.Get("variant_name"), config.Get("inference_component_name")
	r.ExactlyOne(endpoint, component)
	r.Exclusive(component, variant)
	if endpoint.IsSet() && variant.IsUnset() {
		r.Fail(variant, "must be set with endpoint_name; a deployment's variant is %q unless it has a name", blocks.DefaultVariantName)
	}
	r.NotAbove(config.Get("min_capacity"), config.Get("max_capacity"))
	for _, t := range config.Get("target_tracking").Items() {
		r.Exclusive(t.Get("predefined_metric"), t.Get("custom_metric"))
	}
	for _, s := range config.Get("schedule").Items() {
		least, most := s.Get("min_capacity"), s.Get("max_capacity")
		r.NotAbove(least, most)
		if least.IsUnset() && most.IsUnset() {
			r.Fail(least, "or max_capacity must be set")
		}
		if end := s.Get("end_time"); !blocks.Instant(end.Str()).IsZero() &&
			!blocks.Instant(end.Str()).After(blocks.Instant(s.Get("start_time").Str())) {
			r.Fail(end, "must be after start_time")
		}
	}
}
