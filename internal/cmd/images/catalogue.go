package main

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/hardware"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/images"
)

// catalogueFolders are those in which the catalogue of Deep Learning Containers is ahead of the Python SDK.
var catalogueFolders = map[string]images.Image{
	"vllm":                       {Framework: "vllm", Registry: deepLearning},
	"djl-inference":              {Framework: "lmi", Registry: deepLearning},
	"huggingface-tei":            {Framework: "tei", Registry: algorithms},
	"pytorch-inference-arm64":    {Framework: "pytorch", Registry: deepLearning, Processor: hardware.Graviton},
	"tensorflow-inference-arm64": {Framework: "tensorflow", Registry: deepLearning, Processor: hardware.Graviton},
	"sagemaker-tritonserver":     {Framework: "triton", Registry: deepLearning, Processor: hardware.GPU},
	"sagemaker-scikit-learn":     {Framework: "scikit-learn", Registry: algorithms, Processor: hardware.CPU},

	"pytorch-inference-neuronx":             {Framework: "pytorch", Registry: deepLearning, Processor: hardware.Neuron},
	"tensorflow-inference-neuronx":          {Framework: "tensorflow", Registry: deepLearning, Processor: hardware.Neuron},
	"huggingface-pytorch-inference-neuronx": {Framework: "huggingface", Registry: deepLearning, Processor: hardware.Neuron},
	"huggingface-vllm-inference-neuronx":    {Framework: "huggingface-vllm", Registry: deepLearning, Processor: hardware.Neuron},
}

type entry struct {
	Version, Platform string
	Transformers, SDK string
	Accelerator       hardware.Processor
	Repository        string `yaml:"ecr_repository"`
	Tags              []string
}

func readCatalogue(checkout string) (found []images.Image, _ []images.Account, _ error) {
	for _, folder := range slices.Sorted(maps.Keys(catalogueFolders)) {
		files, err := filepath.Glob(filepath.Join(checkout, "docs/src/data", folder, "*.yml"))
		if err != nil || len(files) == 0 {
			return nil, nil, fmt.Errorf("the catalogue has no entries in %s", folder)
		}
		for _, file := range files {
			var e entry
			text, err := os.ReadFile(file)
			if err == nil {
				err = yaml.Unmarshal(text, &e)
			}
			if err != nil {
				return nil, nil, fmt.Errorf("%s: %w", file, err)
			}
			if image := e.complete(catalogueFolders[folder], folder); image.Version != "" {
				found = append(found, image)
			}
		}
	}
	accounts, err := readAccounts(checkout)
	return found, accounts, err
}

// complete leaves the version empty for an entry that is not for SageMaker, or not of the framework.
func (e entry) complete(image images.Image, folder string) images.Image {
	if e.Platform != "sagemaker" || len(e.Tags) == 0 {
		return image
	}
	image.Repository, image.Tag, image.Processor = cmp.Or(e.Repository, folder), e.Tags[0], cmp.Or(image.Processor, e.Accelerator)
	switch image.Framework {
	case "lmi":
		image.Version = lmiVersion(image.Tag)
	case "scikit-learn":
		image.Version = image.Tag
	case "tei":
		image.Version = e.Version
	case "huggingface":
		image.Version = e.Transformers
	default:
		image.Version, _, _ = strings.Cut(image.Tag, "-")
	}
	if image.Processor == hardware.Neuron { // a model is compiled for one SDK
		image.Version += "-sdk" + e.SDK
	}
	return image
}

var accountRow = regexp.MustCompile(`\| ([a-z0-9-]+) \| (\d{12}) \|`)

// readAccounts reads a page that has a table for each registry.
func readAccounts(checkout string) (accounts []images.Account, _ error) {
	page, err := os.ReadFile(filepath.Join(checkout, "docs/reference/region_availability.md"))
	for table := range strings.SplitSeq(string(page), "\n## ") {
		ids := map[string]string{}
		for _, row := range accountRow.FindAllStringSubmatch(table, -1) {
			ids[row[1]] = row[2]
		}
		for _, region := range slices.Sorted(maps.Keys(ids)) {
			if registry := registries[ids["us-east-1"]]; registry != "" {
				accounts = append(accounts, images.Account{Registry: registry, Region: region, ID: ids[region]})
			}
		}
	}
	return accounts, err
}
