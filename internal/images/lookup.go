package images

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/hashicorp/aws-sdk-go-base/v2/endpoints"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/hardware"
)

// Frameworks are those that the table has images of.
var Frameworks = []string{
	"vllm", "huggingface-vllm", "lmi", "tgi", "tei", "huggingface", "pytorch", "tensorflow", "triton", "xgboost", "scikit-learn",
}

// ImagesOf returns those of a framework for a processor, in the order of their publication.
func (t *Table) ImagesOf(framework string, processor hardware.Processor) (found []Image) {
	for _, row := range t.Published {
		if i := row.Image; i != nil && i.Framework == framework && i.Processor == processor {
			found = append(found, *i)
		}
	}
	return found
}

// Tagged returns the image of a tag, in the repository of the known image that is most like it:
// one with that tag, or else with the version that it starts with, or else the first.
func Tagged(known []Image, tag string) Image {
	i := slices.IndexFunc(known, func(image Image) bool { return image.Tag == tag })
	if i < 0 {
		i = slices.IndexFunc(known, func(image Image) bool { return strings.HasPrefix(tag, image.Version+"-") })
	}
	image := known[max(i, 0)]
	image.Tag = tag
	return image
}

// AccountOf returns the account that holds a registry in a region, or "".
func (t *Table) AccountOf(registry, region string) string {
	for _, row := range t.Published {
		if a := row.Account; a != nil && a.Registry == registry && a.Region == region {
			return a.ID
		}
	}
	return ""
}

// IsAWS reports whether an image is in one of the accounts that hold AWS's own.
func (t *Table) IsAWS(image string) bool {
	account, _, _ := strings.Cut(image, ".dkr.ecr")
	for _, accounts := range t.Prebuilt {
		if slices.Contains(slices.Collect(maps.Values(accounts)), account) {
			return true
		}
	}
	return slices.ContainsFunc(t.Published, func(row Row) bool { return row.Account != nil && row.Account.ID == account })
}

// NewestFirst orders two images by the numbers in their versions.
func NewestFirst(a, b Image) int {
	return cmp.Or(slices.Compare(numbersIn(b.Version), numbersIn(a.Version)), cmp.Compare(a.Version, b.Version))
}

func numbersIn(version string) (numbers []int) {
	for _, digits := range strings.FieldsFunc(version, func(c rune) bool { return !unicode.IsDigit(c) }) {
		n, _ := strconv.Atoi(digits) // one that is too long sorts last
		numbers = append(numbers, n)
	}
	return numbers
}

// DNSSuffix returns that of a region's partition.
func DNSSuffix(region string) string {
	partition, _ := endpoints.PartitionForRegion(endpoints.DefaultPartitions(), region)
	return cmp.Or(partition.DNSSuffix(), "amazonaws.com")
}

// URI returns that of an image in ECR.
func URI(account, region, dnsSuffix, repository, tag string) string {
	return account + ".dkr.ecr." + region + "." + dnsSuffix + "/" + repository + ":" + tag
}
