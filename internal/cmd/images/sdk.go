package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/hardware"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/images"
)

// The two registries, and their accounts in us-east-1. Images in any other are too old to list.
const (
	deepLearning = "deep-learning"
	algorithms   = "algorithms"
)

var registries = map[string]string{"763104351884": deepLearning, "683313688378": algorithms}

// sdkFiles maps the Python SDK's tables to frameworks.
var sdkFiles = map[string]string{
	"djl-lmi": "lmi", "huggingface-llm": "tgi", "huggingface-tei": "tei", "huggingface-tei-cpu": "tei", "huggingface": "huggingface",
	"huggingface-vllm": "huggingface-vllm", "pytorch": "pytorch", "tensorflow": "tensorflow", "sagemaker-tritonserver": "triton",
	"xgboost": "xgboost", "sklearn": "scikit-learn", "djl-neuronx": "lmi",
}

type sdkScope struct {
	Processors []string
	Versions   map[string]json.RawMessage
}

type sdkVersion struct {
	Registries       map[string]string
	Repository       string
	Processors       []string
	TagPrefix        string            `json:"tag_prefix"`
	PyVersions       []string          `json:"py_versions"`
	ContainerVersion map[string]string `json:"container_version"`
}

func readSDK(checkout string) (found []images.Image, accounts []images.Account, _ error) {
	for _, file := range slices.Sorted(maps.Keys(sdkFiles)) {
		var table struct {
			sdkScope
			Inference *sdkScope
			Graviton  sdkScope `json:"inference_graviton"`
		}
		text, err := os.ReadFile(filepath.Join(checkout, "sagemaker-core/src/sagemaker/core/image_uri_config", file+".json"))
		if err == nil {
			err = json.Unmarshal(text, &table)
		}
		if err != nil {
			return nil, nil, fmt.Errorf("%s: %w", file, err)
		}
		for i, scope := range []sdkScope{*cmp.Or(table.Inference, &table.sdkScope), table.Graviton} {
			for _, version := range slices.Backward(slices.Sorted(maps.Keys(scope.Versions))) {
				v, err := decodeVersion(sdkFiles[file], version, scope.Versions[version])
				if err != nil {
					return nil, nil, fmt.Errorf("%s %s: %w", file, version, err)
				}
				registry := registries[v.Registries["us-east-1"]]
				if registry == "" {
					continue
				}
				found = append(found, v.images(images.Image{Framework: sdkFiles[file], Version: version, Registry: registry}, scope, i == 1)...)
				for _, region := range slices.Sorted(maps.Keys(v.Registries)) {
					accounts = append(accounts, images.Account{Registry: registry, Region: region, ID: v.Registries[region]})
				}
			}
		}
	}
	return found, accounts, nil
}

// decodeVersion takes, for Hugging Face, the image on the newest PyTorch.
func decodeVersion(framework, version string, text json.RawMessage) (v sdkVersion, _ error) {
	if framework != "huggingface" {
		err := json.Unmarshal(text, &v)
		return v, err
	}
	var bases map[string]sdkVersion
	err := json.Unmarshal(text, &bases)
	var pytorches []images.Image
	for base := range bases {
		if number, ok := strings.CutPrefix(base, "pytorch"); ok {
			pytorches = append(pytorches, images.Image{Version: number})
		}
	}
	if len(pytorches) > 0 {
		newest := slices.MinFunc(pytorches, images.NewestFirst).Version
		v = bases["pytorch"+newest]
		v.TagPrefix = newest + "-transformers" + version
	}
	return v, err
}

// images completes an image for each processor.
func (v sdkVersion) images(image images.Image, scope sdkScope, graviton bool) (all []images.Image) {
	image.Repository = v.Repository
	prefix, processors := cmp.Or(v.TagPrefix, image.Version), v.Processors
	if processors == nil {
		processors = scope.Processors
	}
	add := func(processor hardware.Processor, tag ...string) {
		image.Processor, image.Tag = processor, strings.Join(slices.DeleteFunc(tag, func(part string) bool { return part == "" }), "-")
		all = append(all, image)
	}
	python := ""
	if len(v.PyVersions) > 0 {
		python = v.PyVersions[len(v.PyVersions)-1]
	}
	switch {
	case graviton && image.Registry == algorithms:
		add(hardware.Graviton, prefix, "arm64", strings.Join(processors, ""), python)
	case graviton:
		add(hardware.Graviton, prefix, "cpu", python, v.ContainerVersion["cpu"], "sagemaker")
	case strings.Contains(prefix, "-neuronx-"):
		image.Version = strings.Replace(prefix, "-neuronx", "", 1)
		add(hardware.Neuron, prefix)
	case image.Framework == "lmi":
		image.Version = lmiVersion(prefix)
		add(hardware.GPU, prefix)
	case image.Framework == "triton":
		add(hardware.GPU, prefix)
		add(hardware.CPU, prefix, "cpu")
	case len(processors) == 0:
		add(hardware.GPU, prefix)
		add(hardware.CPU, prefix)
	default:
		for _, processor := range processors {
			add(hardware.Processor(processor), prefix, processor, python, v.ContainerVersion[processor])
		}
	}
	return all
}

// lmiVersion is in a tag such as 0.36.0-lmi27.0.0-cu130. The number before it stays the same over many releases.
func lmiVersion(tag string) string {
	_, rest, _ := strings.Cut(tag, "-lmi")
	version, _, _ := strings.Cut(rest, "-")
	return version
}
