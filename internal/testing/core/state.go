package core

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"

	ctyjson "github.com/zclconf/go-cty/cty/json"
)

// This file reads and writes terraform.tfstate, so that a test can go back and forth between the CLI and this package.

type stateFile struct {
	Version          int                        `json:"version"`
	TerraformVersion string                     `json:"terraform_version"`
	Serial           int                        `json:"serial"`
	Lineage          string                     `json:"lineage"`
	Outputs          map[string]json.RawMessage `json:"outputs"`
	Resources        []stateResource            `json:"resources"`
}

type stateResource struct {
	Module    string          `json:"module,omitempty"`
	Mode      string          `json:"mode"`
	Kind      string          `json:"type"`
	Name      string          `json:"name"`
	Provider  string          `json:"provider"`
	Instances []stateInstance `json:"instances"`
}

type stateInstance struct {
	IndexKey      json.RawMessage `json:"index_key,omitempty"`
	Status        string          `json:"status,omitempty"`
	Deposed       string          `json:"deposed,omitempty"`
	SchemaVersion int             `json:"schema_version"`
	Attributes    json.RawMessage `json:"attributes"`
	Private       []byte          `json:"private,omitempty"`
	Dependencies  []string        `json:"dependencies,omitempty"`
	CreateFirst   bool            `json:"create_before_destroy,omitempty"`
}

// readState takes only single resources of the root module, which the given provider serves.
func readState(path, provider string) (*stateFile, error) {
	state := &stateFile{Version: 4, TerraformVersion: "1.7.0", Lineage: rand.Text()}
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return state, nil
	}
	if err != nil {
		return nil, err
	}
	if err := json.Unmarshal(text, state); err != nil || len(state.Outputs) > 0 {
		return nil, needsCLI(path)
	}
	for _, r := range state.Resources {
		for _, instance := range r.Instances {
			if r.Module != "" || r.Mode != "managed" || r.Provider != provider || instance.IndexKey != nil || instance.SchemaVersion != 0 {
				return nil, needsCLI(r.Kind + "." + r.Name)
			}
		}
	}
	return state, nil
}

func (s *stateFile) write(path string) error {
	s.Serial++
	return os.WriteFile(path, must(json.MarshalIndent(s, "", "  ")), 0o600)
}

// slot has the provider read the objects of a resource.
func (r stateResource) slot(ctx context.Context, p Plugin) (s Slot, _ error) {
	for _, instance := range r.Instances {
		value, err := p.upgrade(ctx, r.Kind, instance.Attributes)
		if err != nil {
			return s, err
		}
		o := &Object{Value: value, Private: instance.Private, Tainted: instance.Status == "tainted"}
		if instance.Deposed == "" {
			s.Current = o
		} else {
			s.Deposed = append(s.Deposed, o)
		}
	}
	return s, nil
}

// instancesOf writes the objects of a resource as a state file has them.
func instancesOf(s Slot, dependencies []string, createFirst bool) (instances []stateInstance) {
	add := func(o *Object, deposed string) {
		instance := stateInstance{Deposed: deposed, Private: o.Private, Dependencies: dependencies, CreateFirst: createFirst}
		instance.Attributes = must(ctyjson.Marshal(o.Value, o.Value.Type()))
		if o.Tainted {
			instance.Status = "tainted"
		}
		instances = append(instances, instance)
	}
	if s.Current != nil {
		add(s.Current, "")
	}
	for i, o := range s.Deposed {
		add(o, fmt.Sprintf("%08x", i+1))
	}
	return instances
}
