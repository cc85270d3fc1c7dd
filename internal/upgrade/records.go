// Package upgrade holds every conversion of what earlier releases have stored, in state and in tags, and nothing else.
// Format 0 had a journal in place of the record. Format 1 had a mark for each purpose, and knew objects only by name.
package upgrade

import (
	"encoding/json"
	"errors"
	"strings"
	"time"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/catalog"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/custody"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/fleet"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/fleet/component"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/rollout"
)

// Formats implements rollout.OldFormats.
type Formats struct{}

// Private is the part of private state that a conversion reads.
type Private struct {
	// Record is of any format but 0, which has Serving or Component in its place.
	Record    json.RawMessage `json:"record,omitempty"`
	Serving   *servingV0      `json:"serving,omitempty"`
	Component *componentV0    `json:"component,omitempty"`
}

// ReadRecord returns nil if there is none. asked are the objects that state asks for.
func (p Private) ReadRecord(asked []catalog.ID) (*rollout.Record, error) {
	switch {
	case p.Record != nil:
		return Formats{}.Record(p.Record)
	case p.Serving != nil:
		return withCopies(&rollout.Record{Phase: rollout.Idle, Serving: p.Serving.generation(true)}), nil
	case p.Component != nil:
		return withCopies(p.Component.record(catalog.Refs(asked))), nil
	}
	return nil, nil
}

// stored is a record of any format.
type stored struct {
	rollout.Record
	journalV0
	// These three are format 1's.
	Owner     string       `json:"owner"`
	Unclaimed bool         `json:"unclaimed"`
	Trail     []catalog.ID `json:"trail"`
}

type journalV0 struct {
	From       servingV0 `json:"from"`
	To         servingV0 `json:"to"`
	Creating   bool      `json:"creating"`
	HasStandIn bool      `json:"-"`
}

// Record implements rollout.OldFormats.
func (Formats) Record(text []byte) (*rollout.Record, error) {
	s, err := parse(text)
	if err != nil {
		return nil, err
	}
	return &s.Record, nil
}

func parse(text []byte) (s stored, _ error) {
	err := json.Unmarshal(text, &s)
	// Format 0 has a boolean where the others name the stand-in. The rest is decoded all the same.
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && s.Phase == "" && strings.HasSuffix(wrong.Field, "stand_in") {
		var j struct {
			StandIn bool `json:"stand_in"`
		}
		err = json.Unmarshal(text, &j)
		s.HasStandIn = j.StandIn
	}
	switch r := &s.Record; {
	case err != nil || r.Format >= 2:
	case r.Phase != "":
		r.Unborn, r.Leftovers = s.Unclaimed && r.Created.IsZero(), s.Trail
		withCopies(r)
	case s.To.Config == "":
		err = errors.New("it names no rollout")
	default:
		s.convertJournal()
	}
	return s, err
}

func (s *stored) convertJournal() {
	r := &s.Record
	r.Phase, r.Unborn, r.Serving, r.Target = rollout.Switching, s.Creating, s.From.generation(true), s.To.generation(false)
	r.Fallback, s.Unclaimed = r.Serving, s.Creating
	if s.From.Config == "" {
		r.Serving = r.Target
	}
	if s.HasStandIn {
		r.StandIn = s.From.Config
	}
	withCopies(r)
}

// withCopies notes the copies that a record deploys as its own. They have no mark if the role may not tag.
func withCopies(r *rollout.Record) *rollout.Record {
	for _, g := range []fleet.Generation{r.Fallback, r.Serving, r.Target} {
		for _, id := range g.Objects {
			if custody.IsCopy(id.Ref) && strings.Contains(g.Config, id.Name) && !strings.Contains(g.Source, id.Name) {
				r.Made = catalog.Union(r.Made, []catalog.ID{id})
			}
		}
	}
	return r
}

// servingV0 is what was deployed to an endpoint.
type servingV0 struct {
	Source      string             `json:"source"`
	Config      string             `json:"config"`
	Revision    string             `json:"revision"`
	Fingerprint string             `json:"fingerprint"`
	Triggers    string             `json:"triggers"`
	Declared    catalog.Capacities `json:"declared"`
	Trail       []catalog.ID       `json:"trail"`
}

func (s servingV0) generation(verified bool) fleet.Generation {
	g := fleet.Generation{
		Source: s.Source, Config: s.Config, Asked: catalog.Edition{Hash: s.Revision}, Held: catalog.Edition{Hash: s.Fingerprint},
		Triggers: s.Triggers, Revision: s.Revision, Declared: s.Declared, Verified: verified && s.Config != "",
		Objects: catalog.Union(catalog.IDs(catalog.ConfigRef(s.Config)), s.Trail),
	}
	// A deployment's revision is the name of a configuration; an endpoint's is a hash.
	if s.Revision == s.Source || strings.Contains(s.Revision, "-") {
		g.Imported = s.Revision != s.Source
		g.Source, g.Asked, g.Triggers = s.Revision, catalog.Edition{}, ""
	}
	return g
}

// componentV0 is what was deployed to an inference component.
type componentV0 struct {
	Models     []catalog.Ref `json:"models"`
	Revision   string        `json:"revision"`
	Trail      []catalog.Ref `json:"trail"`
	Created    time.Time     `json:"created"`
	Unfinished bool          `json:"unfinished"`
}

func (c componentV0) record(source []catalog.Ref) *rollout.Record {
	r := &rollout.Record{Phase: rollout.Idle, Created: c.Created, Leftovers: catalog.IDs(catalog.Without(c.Trail, c.Models)...)}
	r.Serving = fleet.Generation{
		Source: fleet.Names(source), Config: fleet.Names(c.Models), Asked: catalog.Edition{Hash: c.Revision},
		Revision: c.Revision, Objects: catalog.IDs(catalog.Union(c.Models, source)...), Verified: true,
	}
	if c.Unfinished {
		r.Phase, r.Sent = rollout.Switching, []string{component.AnyMember}
	}
	return r
}
