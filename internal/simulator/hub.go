package simulator

import (
	"cmp"
	"slices"
	"strings"
)

// The public hub has a made-up model under any name, in each version from 1.0.0 up to this one.
const newestHubVersion = "3.0.0"

// gatedBucket starts the name of the bucket that holds the artifacts of gated models.
const gatedBucket = "s3://jumpstart-private-cache-prod-"

func (r *Region) describeHubContent(q *request) (doc, error) {
	version := cmp.Or(q.in.str("HubContentVersion"), newestHubVersion)
	isKnown := version == newestHubVersion || strings.HasPrefix(version, "1.") || strings.HasPrefix(version, "2.")
	isPublicModel := q.in.str("HubName") == "SageMakerPublicHub" && q.in.str("HubContentType") == "Model"
	if !isPublicModel || strings.Contains(q.Name, wordMissing) || !isKnown {
		return nil, badRequest("ResourceNotFound", "The hub has no such content.")
	}
	status := "Supported"
	if strings.HasPrefix(version, "1.") {
		status = "Deprecated"
	}
	return doc{
		"HubName": "SageMakerPublicHub", "HubContentName": q.Name, "HubContentType": "Model", "HubContentVersion": version,
		"HubContentStatus": "Available", "SupportStatus": status, "HubContentDocument": string(encodeJSON(r.hubDocument(q.Name, version))),
	}, nil
}

func (r *Region) hubDocument(name, version string) doc {
	registry, public := "763104351884.dkr.ecr."+r.name+".amazonaws.com/", "s3://jumpstart-cache-prod-"+r.name
	variable := func(name string, value any) doc { return doc{"Name": name, "Default": value, "Scope": "container"} }
	top := doc{
		"HostingArtifactUri": public + "/" + name + "/v" + version + "/", "HostingArtifactS3DataType": "S3Prefix",
		"HostingArtifactCompressionType": "None", "InferenceVolumeSize": 256, "InferenceEnableNetworkIsolation": true,
		"ModelDataDownloadTimeout": 1200, "ContainerStartupHealthCheckTimeout": 1200,
		"HostingResourceRequirements": doc{"MinMemoryMb": 16384, "NumAccelerators": 1},
		"DefaultPayloads":             doc{"greeting": doc{"ContentType": "application/json", "Body": doc{"inputs": "Hello"}}},
		"InferenceConfigs":            doc{"tgi": doc{"ComponentNames": []any{"tgi"}}, "lmi": doc{"ComponentNames": []any{"lmi"}}},
		"InferenceConfigRankings":     doc{"overall": doc{"Rankings": []any{"tgi", "lmi"}}},
		"InferenceConfigComponents": doc{
			"tgi": doc{
				"HostingEcrUri":                registry + "huggingface-pytorch-tgi-inference:simulated",
				"DefaultInferenceInstanceType": "ml.g5.2xlarge", "SupportedInferenceInstanceTypes": []any{"ml.g5.2xlarge", "ml.g5.12xlarge"},
				"InferenceEnvironmentVariables": []any{variable("HF_MODEL_ID", "/opt/ml/model"), variable("SM_NUM_GPUS", 1)},
				"HostingInstanceTypeVariants": doc{"Variants": doc{"ml.g5.12xlarge": doc{"Properties": doc{
					"EnvironmentVariables": doc{"SM_NUM_GPUS": "4"}, "ResourceRequirements": doc{"MinMemoryMb": 98304, "NumAccelerators": 4},
				}}}},
			},
			"lmi": doc{
				"HostingEcrUri":                registry + "djl-inference:simulated",
				"DefaultInferenceInstanceType": "ml.g6.2xlarge", "SupportedInferenceInstanceTypes": []any{"ml.g5.2xlarge", "ml.g6.2xlarge"},
				"InferenceEnvironmentVariables": []any{variable("HF_MODEL_ID", "/opt/ml/model")},
			},
		},
	}
	if strings.Contains(name, wordGated) {
		top["GatedBucket"], top["HostingEulaUri"] = true, public+"/licences/"+name+".txt"
		top["HostingArtifactUri"] = gatedBucket + r.name + "/" + name + "/v" + version + "/"
	}
	return top
}

// checkLicence refuses a gated artifact whose licence the container does not accept.
func checkLicence(container doc) error {
	sources := append(container.docs("AdditionalModelDataSources"), container.sub("ModelDataSource"))
	isRefused := func(source doc) bool {
		s3 := source.sub("S3DataSource")
		return strings.HasPrefix(s3.str("S3Uri"), gatedBucket) && !s3.sub("ModelAccessConfig").flag("AcceptEula")
	}
	if slices.ContainsFunc(sources, isRefused) {
		return invalid("The AcceptEula value must be explicitly defined as True in order to accept the end-user license agreement (EULA) " +
			"that this model requires.")
	}
	return nil
}
