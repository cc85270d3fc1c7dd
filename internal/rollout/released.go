package rollout

import (
	"encoding/json"
	"errors"
	"strings"
	"time"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/catalog"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/scaling"
)

// This file reads what version 0 of the state format stored, in state and in tags.

// ServingV0 is what was deployed to an endpoint.
type ServingV0 struct {
	Source      string             `json:"source"`
	Config      string             `json:"config"`
	Revision    string             `json:"revision"`
	Fingerprint string             `json:"fingerprint"`
	Triggers    string             `json:"triggers"`
	Declared    catalog.Capacities `json:"declared"`
	Trail       []catalog.Ref      `json:"trail"`
}

// ComponentV0 is what was deployed to an inference component.
type ComponentV0 struct {
	Models     []catalog.Ref `json:"models"`
	Revision   string        `json:"revision"`
	Trail      []catalog.Ref `json:"trail"`
	Created    time.Time     `json:"created"`
	Unfinished bool          `json:"unfinished"`
}

// anyMember, in Record.Sent, stands for what an unfinished rollout has sent without a note.
const anyMember = "*"

// journalV0 is an endpoint's unfinished rollout.
type journalV0 struct {
	From     ServingV0          `json:"from"`
	To       ServingV0          `json:"to"`
	Creating bool               `json:"creating"`
	Started  time.Time          `json:"started"`
	Capacity catalog.Capacities `json:"capacity"`
	Scaling  []scaling.Saved    `json:"scaling"`
	StandIn  bool               `json:"stand_in"`
}

func (s ServingV0) generation(verified bool) Generation {
	g := Generation{
		Source: s.Source, Config: s.Config, Asked: catalog.Edition{Hash: s.Revision}, Held: catalog.Edition{Hash: s.Fingerprint},
		Triggers: s.Triggers, Revision: s.Revision, Declared: s.Declared, Verified: verified && s.Config != "",
		Objects: catalog.Union([]catalog.Ref{catalog.ConfigRef(s.Config)}, s.Trail),
	}
	// A deployment's revision is the name of a configuration; an endpoint's is a hash.
	if s.Revision == s.Source || strings.Contains(s.Revision, "-") {
		g.Imported = s.Revision != s.Source
		g.Source, g.Asked, g.Triggers = s.Revision, catalog.Edition{}, ""
	}
	return g
}

// Record converts it.
func (s ServingV0) Record() *Record { return &Record{Phase: Idle, Serving: s.generation(true)} }

// Record converts it. source are the models that state asks for.
func (c ComponentV0) Record(source []catalog.Ref) *Record {
	r := &Record{Phase: Idle, Created: c.Created, Trail: catalog.Without(c.Trail, c.Models), Serving: Generation{
		Source: joined(source), Config: joined(c.Models), Asked: catalog.Edition{Hash: c.Revision},
		Revision: c.Revision, Objects: catalog.Union(c.Models, source), Verified: true,
	}}
	if c.Unfinished {
		r.Phase, r.Sent = Switching, []string{anyMember}
	}
	return r
}

// ParseRecord reads a Record's JSON, or a journal's.
func ParseRecord(text []byte) (*Record, error) {
	var r Record
	var j journalV0
	var head struct{ Phase Phase }
	if err := json.Unmarshal(text, &head); err != nil {
		return nil, err
	}
	if head.Phase != "" {
		if err := json.Unmarshal(text, &r); err != nil {
			return nil, err
		}
		return &r, nil
	}
	if err := json.Unmarshal(text, &j); err != nil || j.To.Config == "" {
		return nil, errors.Join(errors.New("it names no rollout"), err)
	}
	r = Record{
		Phase: Switching, Unclaimed: j.Creating, Serving: j.From.generation(true), Target: j.To.generation(false),
		Started: j.Started, Capacity: j.Capacity, Scaling: j.Scaling,
	}
	r.Fallback = r.Serving
	if j.From.Config == "" {
		r.Serving = r.Target
	}
	if j.StandIn {
		r.StandIn = j.From.Config
	}
	return &r, nil
}

// isLater reports whether the copy in the tags is later than the one in state. A journal has no Seq,
// but was written to the tags first, unless they had no room for its autoscaling.
func isLater(tagged, inState *Record) bool {
	if tagged.Seq != 0 || inState.Seq != 0 {
		return tagged.Seq > inState.Seq
	}
	return inState.Phase == Idle || tagged.Target.Config != inState.Target.Config || len(tagged.Scaling) > len(inState.Scaling)
}
