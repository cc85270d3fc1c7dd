package simulator

var targetKey = []string{"ServiceNamespace", "ScalableDimension"}

var autoScaling = &service{
	name:    "application-autoscaling",
	invalid: "ValidationException", throttled: "ThrottlingException", denied: "AccessDeniedException",
	operations: map[string]operation{
		"RegisterScalableTarget":   on((*Region).registerTarget, "ResourceId", targetKey...),
		"DeregisterScalableTarget": on((*Region).deregisterTarget, "ResourceId", targetKey...),
		"DescribeScalableTargets":  over((*Region).describeTargets, "ResourceIds", "ServiceNamespace"),

		"TagResource":         on((*Region).tagTarget, "ResourceARN", "Tags"),
		"UntagResource":       on((*Region).untagTarget, "ResourceARN", "TagKeys"),
		"ListTagsForResource": on((*Region).listTargetTags, "ResourceARN"),

		"PutScalingPolicy":        on((*Region).putPolicy, "ResourceId", "ServiceNamespace", "ScalableDimension", "PolicyName"),
		"DeleteScalingPolicy":     on((*Region).deletePolicy, "ResourceId", "ServiceNamespace", "ScalableDimension", "PolicyName"),
		"DescribeScalingPolicies": over((*Region).describePolicies, "ResourceId", "ServiceNamespace"),

		"PutScheduledAction":       on((*Region).putAction, "ResourceId", "ServiceNamespace", "ScalableDimension", "ScheduledActionName"),
		"DeleteScheduledAction":    on((*Region).deleteAction, "ResourceId", "ServiceNamespace", "ScalableDimension", "ScheduledActionName"),
		"DescribeScheduledActions": over((*Region).describeActions, "ResourceId", "ServiceNamespace"),
	},
	rules: rules{
		"ServiceNamespace":              oneOf(sageMakerName),
		"ScalableDimension":             oneOf(dimensions...),
		"ResourceId":                    between(1, 1600),
		"ResourceIds":                   between(0, 50),
		"MinCapacity":                   atLeast(0),
		"MaxCapacity":                   atLeast(0),
		"RoleARN":                       between(1, 1600),
		"Tags":                          between(0, maxTags).keyedBy(between(1, 128)).of(between(0, 256)),
		"PolicyName":                    between(1, 256),
		"PolicyNames":                   between(0, 50),
		"PolicyType":                    oneOf(stepScaling, targetTracking, "PredictiveScaling"),
		"AdjustmentType":                oneOf("ChangeInCapacity", "PercentChangeInCapacity", "ExactCapacity"),
		"MetricAggregationType":         oneOf("Average", "Minimum", "Maximum"),
		"StepAdjustments":               needs("ScalingAdjustment"),
		trackingConfig:                  needs("TargetValue"),
		"PredefinedMetricSpecification": needs("PredefinedMetricType"),
		"Statistic":                     oneOf("Average", "Minimum", "Maximum", "SampleCount", "Sum"),
		"Dimensions":                    needs("Name", "Value"),
		"ScheduledActionName":           text(1, 256, `[^\s:/|]([^:/|]*[^\s:/|])?`),
		"Schedule":                      text(1, 1600, `(at|rate|cron)\(.+\)`),
		"Timezone":                      between(1, 1600),
	},
}
