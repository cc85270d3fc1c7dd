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

		"CreateInferenceComponent":              on((*Region).createComponent, "InferenceComponentName", "EndpointName"),
		"DescribeInferenceComponent":            on((*Region).describeComponent, "InferenceComponentName"),
		"UpdateInferenceComponent":              on((*Region).updateComponent, "InferenceComponentName"),
		"UpdateInferenceComponentRuntimeConfig": on((*Region).updateComponentRuntimeConfig, "InferenceComponentName", "DesiredRuntimeConfig"),
		"DeleteInferenceComponent":              on((*Region).deleteComponent, "InferenceComponentName"),
		"ListInferenceComponents":               over((*Region).listComponents, "EndpointNameEquals"),

		"CreateModelPackageGroup":   on((*Region).createPackageGroup, "ModelPackageGroupName"),
		"DescribeModelPackageGroup": on((*Region).describePackageGroup, "ModelPackageGroupName"),
		"DeleteModelPackageGroup":   on((*Region).deletePackageGroup, "ModelPackageGroupName"),
		"ListModelPackageGroups":    over((*Region).listPackageGroups, ""),

		"CreateModelPackage":   over((*Region).createPackage, "ModelPackageGroupName"),
		"DescribeModelPackage": on((*Region).describePackage, "ModelPackageName"),
		"UpdateModelPackage":   on((*Region).updatePackage, "ModelPackageArn"),
		"DeleteModelPackage":   on((*Region).deletePackage, "ModelPackageName"),
		"ListModelPackages":    over((*Region).listPackages, "ModelPackageGroupName"),

		"DescribeHubContent": on((*Region).describeHubContent, "HubContentName", "HubName", "HubContentType"),

		"CreateDomain":   on((*Region).createDomain, "DomainName", "AuthMode", "DefaultUserSettings"),
		"DescribeDomain": on((*Region).describeDomain, "DomainId"),
		"UpdateDomain":   on((*Region).updateDomain, "DomainId"),
		"DeleteDomain":   on((*Region).deleteDomain, "DomainId"),
		"ListDomains":    over((*Region).listDomains, ""),

		"CreateUserProfile":   on((*Region).createProfile, "UserProfileName", "DomainId"),
		"DescribeUserProfile": on((*Region).describeProfile, "UserProfileName", "DomainId"),
		"UpdateUserProfile":   on((*Region).updateProfile, "UserProfileName", "DomainId"),
		"DeleteUserProfile":   on((*Region).deleteProfile, "UserProfileName", "DomainId"),
		"ListUserProfiles":    over((*Region).listProfiles, "DomainIdEquals"),

		"CreateSpace":   on((*Region).createSpace, "SpaceName", "DomainId"),
		"DescribeSpace": on((*Region).describeSpace, "SpaceName", "DomainId"),
		"UpdateSpace":   on((*Region).updateSpace, "SpaceName", "DomainId"),
		"DeleteSpace":   on((*Region).deleteSpace, "SpaceName", "DomainId"),
		"ListSpaces":    over((*Region).listSpaces, "DomainIdEquals"),

		"CreateApp":   on((*Region).createApp, "AppName", "AppType", "DomainId"),
		"DescribeApp": on((*Region).describeApp, "AppName", "AppType", "DomainId"),
		"DeleteApp":   on((*Region).deleteApp, "AppName", "AppType", "DomainId"),
		"ListApps":    over((*Region).listApps, "DomainIdEquals"),
	},
}
