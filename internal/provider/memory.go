package provider

import (
	"encoding/json"
	"fmt"
	"time"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/hosting"
)

// memory is what the provider keeps about a resource in Terraform's private
// state, out of the user's sight. Any of it may be absent, as it is after an
// import or a move from hashicorp/aws, and in the delete of a tainted resource.
// Later releases must be able to read it.
type memory struct {
	// Import is set from an import until the read that follows it.
	Import *importRequest `json:"import,omitempty"`
	// Created tells the object from a later one of the same name.
	Created time.Time `json:"created,omitzero"`
	// Written is shape.Fields.Written of the configuration that created the object.
	Written   []string                  `json:"written,omitzero"`
	Serving   hosting.Serving           `json:"serving,omitzero"`
	Component hosting.ComponentProgress `json:"component,omitzero"`
	Studio    studioMemory              `json:"studio,omitzero"`
	Scaling   hosting.ScalingProgress   `json:"scaling,omitzero"`
}

// memoryKey is the provider's own key in the SDK's private JSON object.
const memoryKey = "sagemaker"

func privateKeys(private []byte) (map[string]json.RawMessage, error) {
	var keys map[string]json.RawMessage
	if len(private) > 0 {
		if err := json.Unmarshal(private, &keys); err != nil {
			return nil, fmt.Errorf("the resource's private state is damaged: %w", err)
		}
	}
	if keys == nil {
		keys = map[string]json.RawMessage{}
	}
	return keys, nil
}

func recall(private []byte) (m memory, err error) {
	keys, err := privateKeys(private)
	if raw, ok := keys[memoryKey]; ok {
		if err := json.Unmarshal(raw, &m); err != nil {
			return m, fmt.Errorf("the resource's private state is damaged: %w", err)
		}
	}
	return m, err
}

// into returns the SDK's private state with the memory in it.
func (m memory) into(private []byte) ([]byte, error) {
	keys, err := privateKeys(private)
	if err != nil {
		return nil, err
	}
	if keys[memoryKey], err = json.Marshal(m); err != nil {
		return nil, err
	}
	return json.Marshal(keys)
}
