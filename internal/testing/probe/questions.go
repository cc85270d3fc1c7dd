package probe

// Question is one behaviour of AWS that no source confirms.
type Question struct {
	// Statement is true or false of AWS, and Assumed says which the simulator takes it to be.
	Statement string
	Assumed   bool
	// Switch names the simulator's switch that reads it the other way. Without one, the provider relies on it.
	Switch string
}

// Questions are all that the probe asks, in the order of its table.
var Questions []*Question

func relied(statement string) *Question {
	Questions = append(Questions, &Question{Statement: statement, Assumed: true})
	return Questions[len(Questions)-1]
}

func switched(name, statement string) *Question {
	Questions = append(Questions, &Question{Statement: statement, Switch: name})
	return Questions[len(Questions)-1]
}

// These are the rows of the table in the guide to assumptions, word for word.
var (
	standInWorks     = relied("Re-creating a deleted configuration under its old name lets the endpoint be updated again")
	impairedUpdates  = relied("An endpoint that is `UpdateRollbackFailed` or `OutOfService` can be updated and deleted")
	scalingBlockCode = relied("The refusal to update an autoscaled variant is a `ValidationException`")
	denialBeforeName = relied("`CreateModel` checks permissions before it finds a name taken")
	tagsInMidUpdate  = relied("An endpoint can be tagged in the middle of an update")
	listsShowUpdate  = relied("Pointing an endpoint or a component at something moves its `LastModifiedTime`, " +
		"and lists show that within 10 seconds")
	denialComesFirst    = relied("A denied `InvokeEndpoint` is refused before its endpoint and variant are looked up")
	readsShowUpdate     = relied("An update shows in reads within 30 seconds")
	componentGoesBack   = relied("A failed update of an inference component ends with the old specification")
	componentIsEchoed   = relied("Describe returns a component's specification as it was sent, apart from known additions")
	newPolicyARNWorks   = relied("A new policy ARN is all that an alarm needs after its step policy is restored")
	backlogWakes        = relied("An asynchronous endpoint wakes on `HasBacklogWithoutCapacity`")
	componentStreamName = relied("Log streams of a component are named like an endpoint's")
)

var (
	lowerCaseARNs    = switched("LowerCaseARNs", "Names in ARNs are lower-cased")
	namesInErrors    = switched("NamesInErrors", "\"Could not find\" gives the bare name, not the ARN")
	reverseVariants  = switched("ReverseVariants", "Describe changes the order of variants")
	tagsOfMissing    = switched("ListTagsEmptyForMissing", "`ListTags` on a missing object gives an empty list")
	fillsValues      = switched("FillUnconfirmed", "Describe adds a volume size or metrics settings to a configuration")
	dropsEmptyBlocks = switched("DropEmptyBlocks", "Describe leaves out a structure that was sent empty")
	emptyPages       = switched("EmptyPages", "A filtered list has empty pages")

	newNameEarly      = switched("NewNameWhileUpdating", "An endpoint shows the new configuration's name in mid-update")
	badAlarmRollsBack = switched("BadAlarmRollsBack", "An update whose alarm is going off already is accepted")
	rollingBackStatus = switched("RollingBackStatus", "A failed update passes through `RollingBack`")
	emptyReason       = switched("EmptyFailureReason", "A rollback leaves no `FailureReason`")
	lateReasonReset   = switched("LateFailureReasonReset", "An old `FailureReason` stays until the next update has ended")
	forgetsPolicy     = switched("ForgetDeploymentConfig", "`LastDeploymentConfig` is cleared by an update without one")
	refusesRetain     = switched("RefuseRetainWithDroppedVariant", "`RetainAllVariantProperties` is refused when a variant is renamed")
	quotaIgnoresOld   = switched("QuotaIgnoresOldFleet", "An update's quota check leaves out the old fleet")
	scaleOutSurvives  = switched("ScaleOutSurvivesDeletion", "An endpoint scales out after its configuration was deleted")
	refusesSecondDrop = switched("RefuseRepeatedDelete", "Deleting an endpoint that is being deleted is refused")
	refusesZeroPC     = switched("RefuseZeroConcurrency", "Autoscaling refuses a minimum of 0 for provisioned concurrency")
	noModelErrors     = switched("NoModelErrorsByConfig", "`InvocationModelErrors` has no series for one configuration")

	noSeriesByConfig = switched("NoSeriesByConfig", "`Invocation5XXErrors` has no series for one configuration")
	asyncByConfig    = switched("AsyncSeriesByConfig", "An asynchronous endpoint has a series of `ModelLatency` for one configuration")
	allAtOnceNoWait  = switched("AllAtOnceIgnoresWait", "An all-at-once update does not bake for its `WaitIntervalInSeconds`")
	ignoresAbort     = switched("IgnoreAlarmsWithoutData", "An update goes on although its abort alarm has been set off")
	refusesOwnDigest = switched("RefuseOwnImageByDigest", "One of AWS's own images is refused, or does not start, if it is given by digest")

	refusesWeight       = switched("StrictComponents", "A weight on a variant without a model is refused")
	refusesNoCopies     = switched("StrictComponents", "A component with no copies is refused")
	refusesIsolation    = switched("StrictComponents", "A component whose model's network isolation differs from its endpoint's is refused")
	refusesPools        = switched("StrictComponents", "An endpoint with components cannot go from one instance type to pools")
	oversizedFailsLater = switched("OversizedComponentFailsLater", "A component that fits no instance is accepted at first")
	refusesHostDelete   = switched("RefuseDeleteWithComponents", "Deleting an endpoint that has components is refused")

	tagsStudio       = switched("TagsStudioObjects", "A domain or a profile shows SageMaker's own tags")
	emptyListIgnored = switched("EmptyListDoesNotClear", "An empty list does not clear a Studio setting")
	roleNeedsStop    = switched("RoleChangeNeedsStoppedApps", "A profile's role cannot change while one of its apps runs")
)
