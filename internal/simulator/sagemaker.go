package simulator

var sageMaker = &service{
	name:    sageMakerName,
	invalid: "ValidationException", throttled: "ThrottlingException", denied: "AccessDeniedException",
	rules: sageMakerRules,
	operations: map[string]operation{
		"AddTags":    on((*Region).addTags, "ResourceArn", "Tags"),
		"DeleteTags": on((*Region).deleteTags, "ResourceArn", "TagKeys"),
		"ListTags":   on((*Region).listTags, "ResourceArn"),

		"CreateModel":   on((*Region).createModel, "ModelName"),
		"DescribeModel": on((*Region).describeModel, "ModelName"),
		"DeleteModel":   on((*Region).deleteModel, "ModelName"),
		"ListModels":    over((*Region).listModels, ""),

		"CreateEndpointConfig":   on((*Region).createConfig, "EndpointConfigName", "ProductionVariants"),
		"DescribeEndpointConfig": on((*Region).describeConfig, "EndpointConfigName"),
		"DeleteEndpointConfig":   on((*Region).deleteConfig, "EndpointConfigName"),
		"ListEndpointConfigs":    over((*Region).listConfigs, ""),

		"CreateEndpoint":                     on((*Region).createEndpoint, "EndpointName", "EndpointConfigName"),
		"DescribeEndpoint":                   on((*Region).describeEndpoint, "EndpointName"),
		"UpdateEndpoint":                     on((*Region).updateEndpoint, "EndpointName", "EndpointConfigName"),
		"UpdateEndpointWeightsAndCapacities": on((*Region).updateWeightsAndCapacities, "EndpointName", "DesiredWeightsAndCapacities"),
		"DeleteEndpoint":                     on((*Region).deleteEndpoint, "EndpointName"),
		"ListEndpoints":                      over((*Region).listEndpoints, ""),
	},
}
