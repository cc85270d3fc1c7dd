package tf

import (
	"encoding/json"
	"fmt"
	"maps"

	"github.com/hashicorp/terraform-plugin-sdk/v2/terraform"
)

// PrivateState is what the provider keeps about a resource in Terraform's private
// state, out of the user's sight. Any of it may be absent, as it is after an
// import or a move from hashicorp/aws, and in the delete of a tainted resource.
// Later releases must be able to read it.
type PrivateState struct {
	// Import is set from an import until the read that follows it.
	Import *importRequest `json:"import,omitempty"`
	// Written is shape.Fields.Written of the configuration that created the object.
	Written []string `json:"written,omitzero"`
	// Rebuilding is set from the plan of a rebuild until its apply.
	Rebuilding bool `json:"rebuilding,omitempty"`
	// Protected is the ID of a protected object. The first plan of a replacement sets it for the second, which has no prior state.
	Protected string `json:"protected,omitempty"`
	// AppliedBy is the token of the run that last applied the resource. Only `terraform test` sets it.
	AppliedBy string `json:"applied_by,omitempty"`

	// own is the resource type's part. Its keys lie beside those above.
	own any
}

// Own returns the resource type's part of private state, whose type Resource.Private decides.
func Own[T any](m *PrivateState) *T {
	own, _ := m.own.(*T)
	return own
}

// privateKey is the provider's own key in the SDK's private JSON object.
const privateKey = "sagemaker"

type jsonObject map[string]json.RawMessage

func decodePrivate(text []byte, into any) error {
	if len(text) == 0 {
		return nil
	}
	if err := json.Unmarshal(text, into); err != nil {
		return fmt.Errorf("the resource's private state is damaged: %w", err)
	}
	return nil
}

// NewPrivateState returns the private state of a resource that has none yet.
func (r *Resource) NewPrivateState() *PrivateState { return &PrivateState{own: r.Private()} }

// decode reads private state, which may be empty.
func (r *Resource) decode(private []byte) (*PrivateState, error) {
	m := r.NewPrivateState()
	var keys jsonObject
	if err := decodePrivate(private, &keys); err != nil {
		return nil, err
	}
	if err := decodePrivate(keys[privateKey], m); err != nil {
		return nil, err
	}
	return m, decodePrivate(keys[privateKey], m.own)
}

// into returns the SDK's private state with the provider's own added.
func (m *PrivateState) into(private []byte) ([]byte, error) {
	var theirs jsonObject
	if err := decodePrivate(private, &theirs); err != nil {
		return nil, err
	}
	ours := jsonObject{}
	for _, part := range []any{m, m.own} {
		text, err := json.Marshal(part)
		if err != nil {
			return nil, err
		}
		if err := json.Unmarshal(text, &ours); err != nil {
			return nil, err
		}
	}
	text, err := json.Marshal(ours)
	if err != nil {
		return nil, err
	}
	all := jsonObject{}
	maps.Copy(all, theirs)
	all[privateKey] = text
	delete(all, terraform.ImportBeforeReadMetaKey) // a note for the SDK's read, which never runs
	return json.Marshal(all)
}
