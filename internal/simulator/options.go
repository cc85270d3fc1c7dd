package simulator

import (
	"reflect"
	"time"
)

// Account owns every simulated object.
const Account = "123456789012"

// Options configure a Simulator. The zero value is an instant, unlimited service.
type Options struct {
	Durations Durations
	// Latency is added to every call.
	Latency time.Duration
	// RateLimit is the number of calls a second allowed per operation and region; 0 is no limit.
	RateLimit float64
	// RateLimits overrides RateLimit by operation name; 0 exempts the operation.
	RateLimits map[string]float64
	// Burst is the size of each token bucket; 0 means one second's worth of calls.
	Burst  int
	Quirks Quirks
	// RegistryAccount, if set, owns the model registry and shares it. A group or a package is then found only by its ARN.
	RegistryAccount string
	// DiscardCalls leaves Calls empty, so that a long run does not grow. Count still counts.
	DiscardCalls bool
}

// PublishedRateLimits are those that AWS lists for an account, as Options.RateLimits. It lists none for reading or deleting tags,
// nor for inference components.
func PublishedRateLimits() map[string]float64 {
	limits := map[string]float64{"UpdateEndpoint": 1, "UpdateEndpointWeightsAndCapacities": 1}
	for _, kind := range []string{"Model", "EndpointConfig", "Endpoint"} {
		limits["Create"+kind], limits["Delete"+kind], limits["Describe"+kind], limits["List"+kind+"s"] = 1, 1, 5, 2
	}
	return limits
}

// Durations say how long each asynchronous transition takes. With zero it is over at the next call.
type Durations struct {
	Create, Update, Rollback, Scale, Delete time.Duration
	// Minute is how long a minute takes, in metrics and in the waits of a deployment policy. With zero, what serves has
	// an hour and a half of metrics at once.
	Minute time.Duration
	// Bake, if set, is how long each stage of a deployment takes, whatever wait its policy asks for.
	Bake time.Duration
}

// Quirks select the other reading of each behaviour of AWS that is not confirmed.
// The zero value is the most likely behaviour.
type Quirks struct {
	// NewNameWhileUpdating shows the requested configuration's name before the update has ended.
	NewNameWhileUpdating bool
	// RollingBackStatus sends a failed UpdateEndpoint through RollingBack instead of staying in Updating.
	RollingBackStatus bool
	// EmptyFailureReason leaves FailureReason out after an endpoint's update was rolled back.
	EmptyFailureReason bool
	// LateFailureReasonReset clears an old FailureReason at the end of the next update, not at its start.
	LateFailureReasonReset bool
	// ForgetDeploymentConfig clears LastDeploymentConfig on an update without one, and reverts it on a rollback.
	ForgetDeploymentConfig bool
	// LowerCaseARNs lower-cases the names in SageMaker ARNs.
	LowerCaseARNs bool
	// NamesInErrors puts the bare name, not the ARN, in "Could not find" messages.
	NamesInErrors bool
	// ReverseVariants makes Describe return variants in reverse order.
	ReverseVariants bool
	// ListTagsEmptyForMissing answers ListTags on a missing object with no tags instead of an error.
	ListTagsEmptyForMissing bool
	// RefuseDeleteWithComponents refuses to delete an endpoint with inference components instead of orphaning them.
	RefuseDeleteWithComponents bool
	// RefuseRepeatedDelete answers DeleteEndpoint on a Deleting endpoint with "in-progress".
	RefuseRepeatedDelete bool
	// RefuseRetainWithDroppedVariant refuses RetainAllVariantProperties when a variant is dropped or renamed.
	RefuseRetainWithDroppedVariant bool
	// QuotaIgnoresOldFleet lets an update through when the quota covers the new fleet alone.
	QuotaIgnoresOldFleet bool
	// ScaleOutSurvivesDeletion lets an endpoint scale out after its configuration or model was deleted.
	ScaleOutSurvivesDeletion bool
	// StrictComponents refuses a weight on a variant without a model, a component created with no
	// copies, network isolation that differs between a component's model and its endpoint, going from
	// one instance type to pools that begin with it, and an update of
	// an endpoint at zero instances without RetainAllVariantProperties.
	StrictComponents bool
	// OversizedComponentFailsLater accepts a component that fits no instance and fails it afterwards.
	OversizedComponentFailsLater bool
	// FillUnconfirmed makes Describe return every value that AWS is only suspected to fill in.
	FillUnconfirmed bool
	// DropEmptyBlocks does not echo structures that were sent empty.
	DropEmptyBlocks bool
	// EmptyListDoesNotClear makes Studio updates ignore an empty list, CustomFileSystemConfigs aside.
	EmptyListDoesNotClear bool
	// RoleChangeNeedsStoppedApps refuses to change a user profile's role while one of its apps runs.
	RoleChangeNeedsStoppedApps bool
	// TagsStudioObjects shows SageMaker's own sagemaker:*-arn tags on domains and user profiles.
	TagsStudioObjects bool
	// BadAlarmRollsBack accepts an update whose alarm is missing, hidden from the execution role or going off already, and rolls it back.
	BadAlarmRollsBack bool
	// IgnoreAlarmsWithoutData lets a deployment go on although an alarm is going off, if its metric has no data.
	IgnoreAlarmsWithoutData bool
	// RefuseZeroConcurrency refuses a minimum of 0 for provisioned concurrency.
	RefuseZeroConcurrency bool
	// NoModelErrorsByConfig leaves out the series of InvocationModelErrors that tell one configuration from another.
	NoModelErrorsByConfig bool
	// NoSeriesByConfig leaves out all series that tell one configuration of a real-time endpoint from another.
	NoSeriesByConfig bool
	// AsyncSeriesByConfig gives an asynchronous endpoint such series for its 5XX errors and its latency.
	AsyncSeriesByConfig bool
	// AllAtOnceIgnoresWait bakes an all-at-once update only for its TerminationWaitInSeconds.
	AllAtOnceIgnoresWait bool
	// RefuseOwnImageByDigest takes the images of other accounts, such as AWS's own, only by tag.
	RefuseOwnImageByDigest bool
	// EmptyPages puts an empty page before each page of a filtered list.
	EmptyPages bool
}

// AllQuirks returns Quirks with every switch flipped.
func AllQuirks() Quirks {
	var q Quirks
	v := reflect.ValueOf(&q).Elem()
	for i := range v.NumField() {
		v.Field(i).SetBool(true)
	}
	return q
}
