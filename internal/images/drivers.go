package images

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/sagemaker/types"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/hardware"
)

// MachineImage is a value of inference_ami_version. It decides NVIDIA's driver. "" is the instance type's default.
type MachineImage = types.ProductionVariantInferenceAmiVersion

const (
	forCUDA12 = types.ProductionVariantInferenceAmiVersionAl2Gpu31
	forCUDA13 = types.ProductionVariantInferenceAmiVersionAl2023Gpu41
)

var (
	drivers = map[MachineImage]int{
		types.ProductionVariantInferenceAmiVersionAl2Gpu2: 535, types.ProductionVariantInferenceAmiVersionAl2Gpu21: 535,
		forCUDA12: 550, forCUDA13: 580,
	}
	cudaInTag = regexp.MustCompile(`:.*\bcu(\d{3})\b`)
	// AWS also gives an image short tags, such as 0.27-gpu-py312, which leave out its CUDA.
	shortTag = regexp.MustCompile(`/([^/:]+):([\d.]+)-gpu(-py\d+)?$`)
	// Triton's tag is the year and the month of its release.
	tritonTag = regexp.MustCompile(`/sagemaker-tritonserver:(\d\d\.\d\d)-py3$`)
)

// neededFor returns the machine image that AWS runs an image's CUDA on, or "" if any will do or its tag does not tell.
// A deployment's children are named after the answer, so it must not change for an image that has one.
func neededFor(image string) MachineImage {
	cuda, triton := 0, ""
	if tag := cudaInTag.FindStringSubmatch(spelledOut(image)); tag != nil {
		cuda, _ = strconv.Atoi(tag[1]) // these are three digits
	}
	if tag := tritonTag.FindStringSubmatch(image); tag != nil {
		triton = tag[1]
	}
	switch {
	case cuda >= 130, triton >= "25.08":
		return forCUDA13
	case cuda >= 128, triton >= "25.01":
		return forCUDA12
	}
	return ""
}

// spelledOut returns the repository and the whole tag of one of AWS's images that is named by a short tag. Any other stays as it is.
func spelledOut(image string) string {
	short := shortTag.FindStringSubmatch(image)
	if short == nil {
		return image
	}
	for _, row := range BuiltIn().Published {
		if i := row.Image; i != nil && i.Processor == hardware.GPU && i.Repository == short[1] && strings.HasPrefix(i.Version+".", short[2]+".") {
			return i.Repository + ":" + i.Tag
		}
	}
	return image
}

// NeedsNewDriver reports whether any of some images fails on the default of some instance type.
func NeedsNewDriver(images []string) bool {
	return slices.ContainsFunc(images, func(image string) bool { return neededFor(image) != "" })
}

// MachineImageFor returns the one that some images need on some instance types, or "" if the driver that they would get runs them.
func MachineImageFor(images, instanceTypes []string, chosen MachineImage) (needed MachineImage) {
	for _, image := range images {
		if one := neededFor(image); drivers[one] > drivers[needed] {
			needed = one
		}
	}
	isTooOld := func(instanceType string) bool {
		driver := hardware.DefaultDriver(instanceType)
		if chosen != "" && driver > 0 {
			driver = drivers[chosen]
		}
		return driver > 0 && driver < drivers[needed] // 0 is one that is not known
	}
	if !slices.ContainsFunc(instanceTypes, isTooOld) {
		return ""
	}
	return needed
}
