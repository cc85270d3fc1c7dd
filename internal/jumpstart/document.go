// Package jumpstart reads the document with which a hub of SageMaker describes a model. It makes no call.
package jumpstart

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/sagemaker/types"
)

// document is the part that hosting needs, once a configuration has been laid over it.
type document struct {
	Image                                                     string `json:"HostingEcrUri"`
	Package                                                   string `json:"HostingModelPackageArn"`
	Artifact                                                  string `json:"HostingArtifactUri"`
	HostingArtifactS3DataType, HostingArtifactCompressionType string
	// A model that needs a script has it packed into another artifact, or cannot be served as it is.
	Prepacked                    string `json:"HostingPrepackedArtifactUri"`
	NeedsScript                  bool   `json:"HostingUseScriptUri"`
	HostingAdditionalDataSources map[string][]channel

	GatedBucket bool
	Licence     string `json:"HostingEulaUri"`

	InferenceEnvironmentVariables []struct {
		Name, Scope string
		Default     scalar
	}
	DefaultInferenceInstanceType    string
	SupportedInferenceInstanceTypes []string
	HostingInstanceTypeVariants     struct {
		Variants map[string]struct{ Properties overrides }
	}

	InferenceVolumeSize, ModelDataDownloadTimeout, ContainerStartupHealthCheckTimeout *int32
	InferenceEnableNetworkIsolation                                                   bool
	InferenceAmiVersion                                                               string
	HostingResourceRequirements                                                       needs

	DefaultPayloads map[string]struct {
		ContentType, Accept, CustomAttributes string
		Body                                  scalar
	}
}

type channel struct {
	ChannelName  string
	S3DataSource types.S3ModelDataSource
	Licence      string `json:"HostingEulaUri"`
}

type needs struct{ MinMemoryMb, NumAccelerators *int32 }

// overrides are for one family or type of instances.
type overrides struct {
	Image                string `json:"ImageUri"`
	Package              string `json:"ModelPackageArn"`
	EnvironmentVariables map[string]scalar
	ResourceRequirements needs
}

// scalar is a JSON string's text, or any other value as JSON.
type scalar string

func (s *scalar) UnmarshalJSON(text []byte) error {
	if strings.HasPrefix(string(text), `"`) || string(text) == "null" {
		return json.Unmarshal(text, (*string)(s))
	}
	compact, err := json.Marshal(json.RawMessage(text))
	*s = scalar(compact)
	return err
}

// layers is how a document is put together.
type layers struct {
	InferenceConfigs          map[string]struct{ ComponentNames []string }
	InferenceConfigComponents map[string]json.RawMessage
	InferenceConfigRankings   struct{ Overall struct{ Rankings []string } }
}

// configurations returns their names, the best first.
func (l layers) configurations() []string {
	ranked := slices.DeleteFunc(slices.Clone(l.InferenceConfigRankings.Overall.Rankings), func(name string) bool {
		_, exists := l.InferenceConfigs[name]
		return !exists
	})
	for _, name := range slices.Sorted(maps.Keys(l.InferenceConfigs)) {
		if !slices.Contains(ranked, name) {
			ranked = append(ranked, name)
		}
	}
	return ranked
}

// under returns the document as one configuration has it; "" is the top level alone.
func (l layers) under(top json.RawMessage, configuration string) (d document, _ error) {
	for _, component := range l.InferenceConfigs[configuration].ComponentNames {
		top = overlay(top, l.InferenceConfigComponents[component])
	}
	if err := json.Unmarshal(top, &d); err != nil {
		return d, fmt.Errorf("the model's description cannot be read: %w", err)
	}
	return d, nil
}

// overlay merges objects, and replaces anything else.
func overlay(below, above json.RawMessage) json.RawMessage {
	var lower, upper map[string]json.RawMessage
	if above == nil {
		return below
	}
	if json.Unmarshal(below, &lower) != nil || json.Unmarshal(above, &upper) != nil || lower == nil {
		return above
	}
	for key, value := range upper {
		lower[key] = overlay(lower[key], value)
	}
	merged, _ := json.Marshal(lower) // all its parts have just been decoded
	return merged
}
