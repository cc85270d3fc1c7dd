package jumpstart

import (
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
)

const layered = `{
  "HostingArtifactUri": "s3://hub/top/", "InferenceVolumeSize": 64,
  "HostingResourceRequirements": {"MinMemoryMb": 1000, "NumAccelerators": 0},
  "InferenceEnvironmentVariables": [{"Name": "REPLACED", "Default": "x", "Scope": "container"}],
  "DefaultPayloads": {"a": {"Body": "$s3_b64<cat.jpg>"}, "b": {"ContentType": "application/json", "Body": {"inputs": "hi"}}},
  "InferenceConfigRankings": {"overall": {"Rankings": ["gone", "best"]}},
  "InferenceConfigs": {"best": {"ComponentNames": ["gpu"]}, "also": {"ComponentNames": ["cpu", "draft"]},
    "sold": {"ComponentNames": ["sold"]}},
  "InferenceConfigComponents": {
    "gpu": {
      "HostingEcrUri": "plain", "DefaultInferenceInstanceType": "ml.g5.xlarge", "SupportedInferenceInstanceTypes": ["ml.g5.xlarge"],
      "HostingResourceRequirements": {"NumAccelerators": 1},
      "InferenceEnvironmentVariables": [{"Name": "WORKERS", "Default": 1, "Scope": "container"},
        {"Name": "SDK", "Default": "x", "Scope": "algorithm"}],
      "HostingInstanceTypeVariants": {"Variants": {
        "g5": {"Properties": {"ImageUri": "of the family", "EnvironmentVariables": {"A": "family", "B": "family"}}},
        "ml.g5.xlarge": {"Properties": {"EnvironmentVariables": {"B": "type"}}}
      }}
    },
    "cpu": {"HostingEcrUri": "cpu", "SupportedInferenceInstanceTypes": ["ml.m5.large"]},
    "draft": {"HostingAdditionalDataSources": {"speculative_decoding": [
      {"ChannelName": "draft", "HostingEulaUri": "s3://hub/eula",
       "S3DataSource": {"S3Uri": "s3://hub/d/", "S3DataType": "S3Prefix", "CompressionType": "None"}}
    ]}},
    "sold": {"HostingModelPackageArn": "arn:package", "SupportedInferenceInstanceTypes": ["ml.m5.large"]}
  }
}`

func TestResolve(t *testing.T) {
	top := Data{S3URI: "s3://hub/top/", S3DataType: "S3Prefix", CompressionType: "None"}
	for choice, want := range map[Choice]Model{
		{}: {
			ConfigName: "best", InstanceType: "ml.g5.xlarge", Image: "of the family", Data: top, NumberOfAcceleratorDevicesRequired: aws.Int32(1),
			Environment: map[string]string{"WORKERS": "1", "A": "family", "B": "type"},
		},
		{InstanceType: "ml.m5.large"}: {
			ConfigName: "also", InstanceType: "ml.m5.large", Image: "cpu", Data: top, VolumeSizeInGB: aws.Int32(64),
			Environment: map[string]string{"REPLACED": "x"}, Gated: true, Licences: []string{"s3://hub/eula"},
			AdditionalModelDataSources: []Data{{"draft", "s3://hub/d/", "S3Prefix", "None", true}},
		},
		{"sold", "ml.m5.large"}: {ConfigName: "sold", InstanceType: "ml.m5.large", ModelPackageName: "arn:package",
			VolumeSizeInGB: aws.Int32(64)},
	} {
		want.SupportedInstanceTypes, want.MinMemoryRequiredInMb = []string{want.InstanceType}, aws.Int32(1000)
		want.SampleBody, want.SampleContentType = `{"inputs":"hi"}`, "application/json"
		got, err := Resolve(layered, choice)
		if diff := cmp.Diff(&want, got, cmpopts.EquateEmpty()); diff != "" || err != nil {
			t.Errorf("%+v: %v (-want +got):\n%s", choice, err, diff)
		}
	}
}

func TestRefusals(t *testing.T) {
	for _, c := range []struct {
		document string
		choice   Choice
		want     string
	}{
		{layered, Choice{ConfigName: "typo"}, "config_name is not one of the model's configurations: best, also, sold"},
		{layered, Choice{"best", "ml.m5.large"}, "instance_type is not one that the model supports: ml.g5.xlarge"},
		{`{}`, Choice{}, "no image"},
		{`{"InferenceVolumeSize": "big"}`, Choice{}, "cannot be read"},
	} {
		if _, err := Resolve(c.document, c.choice); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%+v: got %v, want %q", c.choice, err, c.want)
		}
	}
}

func TestScriptsAndPackages(t *testing.T) {
	const needsScript = `"HostingEcrUri": "image", "HostingUseScriptUri": true, "HostingArtifactUri": "s3://b/bare.tar.gz"`
	if _, err := Resolve("{"+needsScript+"}", Choice{}); err == nil || !strings.Contains(err.Error(), "inference script") {
		t.Errorf("a model without its script gives %v", err)
	}
	m, err := Resolve("{"+needsScript+`, "HostingPrepackedArtifactUri": "s3://b/whole/"}`, Choice{})
	if want := (Data{"", "s3://b/whole/", "S3Prefix", "None", false}); err != nil || m.Data != want {
		t.Errorf("got %v, %v, want %v", m, err, want)
	}
	const byFamily = `{"HostingModelPackageArn": "any",
		"HostingInstanceTypeVariants": {"Variants": {"g5": {"Properties": {"ModelPackageArn": "g5"}}}}}`
	if m, err := Resolve(byFamily, Choice{InstanceType: "ml.g5.xlarge"}); err != nil || m.ModelPackageName != "g5" {
		t.Errorf("got %v, %v, want the family's package", m, err)
	}
}
