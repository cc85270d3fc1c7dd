package simulator

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"
)

var (
	// defaultDrivers are NVIDIA's, by family. SageMaker never picks a newer one by itself.
	defaultDrivers = map[string]int{
		"g4dn": 470, "g5": 470, "p4d": 470, "p4de": 470, "g6": 535, "g6e": 535, "p5": 535, "p5e": 550, "p5en": 550,
	}
	machineImageDrivers = map[string]int{
		"al2-ami-sagemaker-inference-gpu-2": 535, "al2-ami-sagemaker-inference-gpu-2-1": 535,
		"al2-ami-sagemaker-inference-gpu-3-1": 550, "al2023-ami-sagemaker-inference-gpu-4-1": 580,
	}
	cudaInTag = regexp.MustCompile(`-cu(\d{3})`)
)

// driverFailure says why a workload's containers never start on a variant's instances, if so. They leave no log.
func (w workload) driverFailure(v *variant) string {
	family, _, _ := strings.Cut(strings.TrimPrefix(v.instanceType, "ml."), ".")
	driver := cmp.Or(machineImageDrivers[v.spec.str("InferenceAmiVersion")], defaultDrivers[family], 580)
	for _, p := range w.pulls {
		cuda := 0
		if tag := cudaInTag.FindStringSubmatch(p.image); tag != nil {
			cuda, _ = strconv.Atoi(tag[1]) // These are three digits.
		}
		if (cuda >= 130 && driver < 580) || (cuda >= 128 && driver < 535) {
			return "CannotStartContainerError. Please ensure the model container for variant " + v.name + " starts correctly."
		}
	}
	return ""
}
