package simulator

import (
	"slices"
	"strings"
)

const (
	publicHub = "SageMakerPublicHub"
	// gatedBucket starts the name of the bucket that holds the artifacts of gated models.
	gatedBucket = "s3://jumpstart-private-cache-prod-"
	// wordDrafted gives a made-up model a second artifact, with a licence of its own.
	wordDrafted = "drafted"
)

// describeHubContent takes any other name for that of a private hub, which refers to each model of the public one.
func (r *Region) describeHubContent(q *request) (doc, error) {
	hub, kind := q.in.str("HubName"), q.in.str("HubContentType")
	m, exists := findHubModel(q.Name, q.in.str("HubContentVersion"))
	if !exists || kind != map[bool]string{true: "Model", false: "ModelReference"}[hub == publicHub] || strings.Contains(hub, wordMissing) {
		return nil, badRequest("ResourceNotFound", "The hub has no such content, or the simulator knows nothing of it.")
	}
	return doc{
		"HubName": hub, "HubContentName": m.id, "HubContentType": kind, "HubContentVersion": m.version, "HubContentStatus": "Available",
		"HubContentArn": r.arn("hub-content", hub+"/"+kind+"/"+m.id), "HubContentDocument": string(encodeJSON(r.hubDocument(m))),
		"SupportStatus": map[bool]string{false: "Supported", true: "Deprecated"}[m.isDeprecated],
	}, nil
}

func (r *Region) hubDocument(m hubModel) doc {
	name, version := m.id, m.version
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
				"HostingEcrUri": registry + "djl-inference:simulated-cu130", "InferenceAmiVersion": "al2023-ami-sagemaker-inference-gpu-4-1",
				"DefaultInferenceInstanceType": "ml.g6.2xlarge", "SupportedInferenceInstanceTypes": []any{"ml.g5.2xlarge", "ml.g6.2xlarge"},
				"InferenceEnvironmentVariables": []any{variable("HF_MODEL_ID", "/opt/ml/model")},
			},
		},
	}
	if m.sizes != "" {
		var instanceTypes []any
		for size := range strings.FieldsSeq(m.sizes) {
			instanceTypes = append(instanceTypes, "ml."+size)
		}
		for _, config := range []string{"tgi", "lmi"} {
			component := top.sub("InferenceConfigComponents", config)
			component["DefaultInferenceInstanceType"], component["SupportedInferenceInstanceTypes"] = instanceTypes[0], instanceTypes
		}
	}
	if strings.Contains(name, wordDrafted) {
		source := doc{"S3Uri": gatedBucket + r.name + "/draft/", "S3DataType": "S3Prefix", "CompressionType": "None"}
		draft := doc{"ChannelName": "draft_model", "S3DataSource": source, "HostingEulaUri": public + "/licences/draft.txt"}
		top["HostingAdditionalDataSources"] = doc{"speculative_decoding": []any{draft}}
	}
	if m.isGated {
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
