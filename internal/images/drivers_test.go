package images

import "testing"

func TestMachineImageFor(t *testing.T) {
	for _, c := range []struct {
		image, instanceType string
		chosen, want        MachineImage
	}{
		{"r/djl-inference:0.36.0-lmi27.0.0-cu130", "ml.p5en.48xlarge", "", forCUDA13},
		{"r/vllm:0.27.1-gpu-cu130-ubuntu22.04", "ml.g5.xlarge", forCUDA12, forCUDA13},
		{"r/vllm:0.27.1-gpu-cu130-ubuntu22.04", "ml.g5.xlarge", forCUDA13, ""},
		{"r/vllm:0.27.1-gpu-cu130-ubuntu22.04", "ml.g5.xlarge", "one-of-next-year", ""},
		{"r/vllm:0.27.1-gpu-cu130-ubuntu22.04", "ml.g7e.2xlarge", "", ""},
		{"r/vllm:0.27.1-gpu-cu130-ubuntu22.04", "ml.m5.large", forCUDA12, ""},
		{"r/vllm:0.17.0-gpu-cu129", "ml.g6.xlarge", "", forCUDA12},
		{"r/vllm:0.17.0-gpu-cu129", "ml.p5e.48xlarge", "", ""},
		{"r/vllm:0.27.1-gpu-py312", "ml.g5.xlarge", "", forCUDA13},
		{"r/vllm:0.19-gpu-py312", "ml.g5.xlarge", "", forCUDA12},
		{"r/vllm:0.2-gpu-py312", "ml.g5.xlarge", "", ""},
		{"r/tgi:3.3.6-gpu-cu124", "ml.g5.xlarge", "", ""},
		{"r/sagemaker-tritonserver:26.03-py3", "ml.g5.xlarge", "", forCUDA13},
		{"r/sagemaker-tritonserver:24.09-py3", "ml.g5.xlarge", "", ""},
		{"r/cu130:v1", "ml.g5.xlarge", "", ""},
	} {
		if got := MachineImageFor([]string{c.image}, []string{c.instanceType}, c.chosen); got != c.want {
			t.Errorf("%+v gets %q", c, got)
		}
	}
}
