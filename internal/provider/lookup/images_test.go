package lookup_test

import (
	"fmt"
	"testing"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/acctest"
)

func TestImagesAreLookedUpWithNoCall(t *testing.T) {
	e := acctest.New(t, acctest.Options{})
	const dlc, algorithms = "763104351884.dkr.ecr.us-east-1.amazonaws.com/", "683313688378.dkr.ecr.us-east-1.amazonaws.com/"
	cases := [][4]string{
		{"vllm", `version = "0.27.1"`, "ml.g6.xlarge", dlc + "vllm:0.27.1-gpu-py312-cu130-ubuntu22.04-sagemaker"},
		{"huggingface-vllm", `version = "0.21.0"`, "ml.p5.48xlarge",
			dlc + "huggingface-vllm:0.21.0-transformers5.8.1-gpu-py312-cu130-ubuntu22.04"},
		{"lmi", `version = "27.0.0"`, "ml.g5.xlarge", dlc + "djl-inference:0.36.0-lmi27.0.0-cu130"},
		{"tgi", `version = "3.3.6"`, "ml.g5.xlarge", dlc + "huggingface-pytorch-tgi-inference:2.7.0-tgi3.3.6-gpu-py311-cu124-ubuntu22.04"},
		{"pytorch", `version = "2.9.0-sdk2.31.1"`, "ml.inf2.xlarge",
			dlc + "pytorch-inference-neuronx:2.9.0-neuronx-py312-sdk2.31.1-ubuntu24.04"},
		{"tei", `version = "1.8.2"`, "ml.g4dn.xlarge", algorithms + "tei:2.0.1-tei1.8.2-gpu-py310-cu122-ubuntu22.04"},
		{"tei", `version = "1.8.2"`, "ml.c6i.large", algorithms + "tei-cpu:2.0.1-tei1.8.2-cpu-py310-ubuntu22.04"},
		{"huggingface", `version = "5.5.3"`, "serverless", dlc + "huggingface-pytorch-inference:2.6.0-transformers5.5.3-cpu-py312-ubuntu22.04"},
		{"pytorch", `version = "2.6.0"`, "ml.g5.xlarge", dlc + "pytorch-inference:2.6.0-gpu-py312"},
		{"pytorch", `version = "2.6.0"`, "ml.c7g.large", dlc + "pytorch-inference-arm64:2.6.0-cpu-py312-ubuntu22.04-sagemaker"},
		{"tensorflow", `version = "2.19.0"`, "ml.m5.large", dlc + "tensorflow-inference:2.19.0-cpu"},
		{"triton", `version = "25.09"`, "ml.g5.xlarge", dlc + "sagemaker-tritonserver:25.09-py3"},
		{"xgboost", `version = "1.7-1"`, "ml.m5.large", algorithms + "sagemaker-xgboost:1.7-1"},
		{"scikit-learn", `version = "1.2-1"`, "ml.m5.large", algorithms + "sagemaker-scikit-learn:1.2-1-cpu-py3"},
		{"tei", `tag = "new"`, "ml.m5.large", algorithms + "tei-cpu:new"},
		{"vllm", "tag = \"new\"\nregion = \"cn-north-1\"", "ml.g5.xlarge", "727897471807.dkr.ecr.cn-north-1.amazonaws.com.cn/vllm:new"},
	}
	hcl := "data \"aws_sagemaker_prebuilt_ecr_image\" \"p\" {\n provider = sagemaker\n" +
		" repository_name = \"kmeans\"\n region = \"eu-west-1\"\n}\n"
	for i, c := range cases {
		hcl += imageLookup(i, c[0], c[1], c[2])
	}
	e.Apply(hcl)
	for i, c := range cases {
		acctest.Equal(t, c[0], e.Attr(fmt.Sprint("data.sagemaker_image.i", i), "uri"), c[3])
	}
	machineImages := []string{e.Attr("data.sagemaker_image.i0", "inference_ami_version"),
		e.Attr("data.sagemaker_image.i3", "inference_ami_version")}
	acctest.Equal(t, "machine images", machineImages, []string{"al2023-ami-sagemaker-inference-gpu-4-1", ""})
	acctest.Equal(t, "prebuilt", e.Attr("data.aws_sagemaker_prebuilt_ecr_image.p", "registry_path"),
		"438346466558.dkr.ecr.eu-west-1.amazonaws.com/kmeans:1")
	acctest.Equal(t, "calls but to STS", len(e.Sim.Calls())-e.Sim.Count("GetCallerIdentity"), 0)

	e.PlanFails(imageLookup(0, "pytorch", "version = 2.6", "ml.m5.large")+imageLookup(1, "vllm", `version = "0.27.1"`, "ml.m5.large")+
		imageLookup(2, "tgi", "", "ml.g5.xlarge")+imageLookup(3, "tgi", `version = "3.3.6"`, "g5.xlarge")+
		imageLookup(4, "Pytorch", `version = "2.6.0"`, "ml.m5.large")+`data "sagemaker_prebuilt_ecr_image" "p" { repository_name = "xgb" }`).
		Says("of pytorch for cpu: 2.6.0, 2.5.1", "knows vllm images only for gpu", "version or tag must be set", "instance_type must be",
			"framework must be", "sagemaker-xgboost, semantic-segmentation")
}

func imageLookup(i int, framework, version, instanceType string) string {
	return fmt.Sprintf("data \"sagemaker_image\" \"i%d\" {\n framework = %q\n %s\n instance_type = %q\n}\n",
		i, framework, version, instanceType)
}
