package hosting

import (
	"context"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sagemaker/types"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/apierr"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/notice"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/object"
)

// Serving is what was deployed to an endpoint. AWS remembers only the
// configuration's name, so the rest is kept in state.
type Serving struct {
	// Source is the configuration that was asked for. Config is the one deployed:
	// the same, or a copy of it.
	Source string `json:"source"`
	Config string `json:"config"`
	// Revision stands for what was asked for, Fingerprint for what Config held.
	Revision    string `json:"revision"`
	Fingerprint string `json:"fingerprint,omitempty"`
	Triggers    string `json:"triggers,omitempty"`
	// Declared is what Source asked of each variant, to tell an edit from scaling.
	Declared Capacities `json:"declared,omitempty"`
	// Trail lists objects to sweep after the next success. A configuration that is
	// replaced under its own name no longer leads to its old models.
	Trail []Ref `json:"trail,omitempty"`
}

// longestTrail bounds state when others keep redeploying the endpoint.
const longestTrail = 64

func (s *Serving) remember(refs ...[]Ref) {
	s.Trail = union(append([][]Ref{s.Trail}, refs...)...)
	s.Trail = s.Trail[max(0, len(s.Trail)-longestTrail):]
}

// Progress is all that must be kept in state about an endpoint. Operations
// update it as they go, so it is true whenever they return.
type Progress struct {
	Serving Serving
	Pending *Journal
	// Created tells the endpoint from a later one of the same name.
	Created time.Time
}

// trail returns every object that the endpoint may have left behind.
func (p *Progress) trail() []Ref {
	refs := union([]Ref{ConfigRef(p.Serving.Config)}, p.Serving.Trail)
	if j := p.Pending; j != nil {
		refs = union(refs, []Ref{ConfigRef(j.From.Config), ConfigRef(j.To.Config)}, j.From.Trail, j.To.Trail)
	}
	return refs
}

// Target says which endpoint an operation is about.
type Target struct {
	Name string
	// Owned is set for a deployment, which owns its configurations and models.
	Owned bool
	// Gone is set once the endpoint was found deleted. One of its name is then
	// another's, such as its own replacement's.
	Gone bool
}

func (t Target) owner() string {
	if t.Owned {
		return t.Name
	}
	return ""
}

// isOurs reports whether a resource may act on an endpoint of its name.
func (t Target) isOurs(e *Endpoint, tags object.Tags, p *Progress) bool {
	if (!t.Owned && !t.Gone) || p.Created.Equal(aws.ToTime(e.CreationTime)) {
		return true
	}
	j := journalIn(tags)
	return p.Created.IsZero() && j != nil && j.Creating
}

// Observation is what a refresh found.
type Observation struct {
	// Endpoint is nil if the endpoint is gone. Leftovers then says whether
	// objects remain that only its deletion would sweep.
	Endpoint  *Endpoint
	Tags      object.Tags
	Leftovers bool
	// Behind is the part of the trail that the endpoint no longer leads to.
	Behind []Ref
}

// Observe reads an endpoint, brings p up to date with it, and warns about
// states that need attention. It writes nothing.
func (s *Service) Observe(ctx context.Context, t Target, p *Progress) (Observation, error) {
	e, tags, err := s.lookupEndpoint(ctx, t.Name, orNow(p.Created))
	if err != nil {
		return Observation{}, err
	}
	importing := p.Serving.Config == "" && p.Pending == nil
	if e == nil || (!importing && !t.isOurs(e, tags, p)) {
		left, err := s.hasLeftovers(ctx, p.trail(), t.owner())
		return Observation{Leftovers: left, Behind: p.trail()}, err
	}
	if err := s.catchUp(ctx, t, e, tags, p); err != nil {
		return Observation{}, err
	}
	if t.Owned && p.Pending == nil && !importing {
		if resizing, err := s.isResizing(ctx, e, p.Serving.Declared); err != nil {
			return Observation{}, err
		} else if resizing {
			p.Pending = &Journal{From: p.Serving, To: p.Serving} // so that an apply sees it through
		}
	}
	deployed, err := s.Content(ctx, p.Serving.Config)
	if err != nil {
		return Observation{Endpoint: e, Tags: tags}, s.forgoContent(ctx, err)
	}
	source, err := s.Content(ctx, p.Serving.Source)
	if err != nil {
		return Observation{}, err
	}
	p.Serving.remember(deployed.refs(), source.refs())
	warnAbout(ctx, e, deployed)
	current := union(deployed.refs(), source.refs())
	behind := slices.DeleteFunc(p.trail(), func(ref Ref) bool { return slices.Contains(current, ref) })
	return Observation{Endpoint: e, Tags: tags, Behind: behind}, nil
}

func warnAbout(ctx context.Context, e *Endpoint, deployed Content) {
	ref := endpointRef(aws.ToString(e.EndpointName))
	switch e.EndpointStatus {
	case types.EndpointStatusFailed:
		return
	case types.EndpointStatusOutOfService:
		notice.Warn(ctx, "Endpoint is OutOfService", "%s takes no requests. Roll it out again by changing triggers, or replace it. %s", ref, clean(e.reason()))
	case types.EndpointStatusUpdateRollbackFailed:
		notice.Warn(ctx, "Endpoint is UpdateRollbackFailed", "%s serves a mix of two configurations: an update failed, and so did its rollback. "+
			"Another rollout repairs it; changing triggers starts one. %s", ref, clean(e.reason()))
	}
	for _, missing := range deployed.Missing {
		notice.Warn(ctx, "Endpoint's "+string(missing.Kind)+" is missing",
			"%s runs on %s, which has been deleted. It goes on serving, but SageMaker cannot patch it and may be unable to scale it. "+
				"Create that object again, or roll out another configuration.", ref, missing)
	}
}

// catchUp makes p agree with an endpoint that has moved without state knowing.
func (s *Service) catchUp(ctx context.Context, t Target, e *Endpoint, tags object.Tags, p *Progress) error {
	if created := aws.ToTime(e.CreationTime); !created.Equal(p.Created) {
		if !p.Created.IsZero() { // someone has replaced the endpoint
			*p = Progress{Serving: Serving{Triggers: p.Serving.Triggers, Trail: p.trail()}}
		}
		p.Created = created
	}
	if j := journalIn(tags); j != nil && (p.Pending == nil || p.Pending.To.Config != j.To.Config || len(j.Scaling) > len(p.Pending.Scaling)) {
		p.Pending = j
	}
	trail := p.trail()
	switch j := p.Pending; {
	case e.busy() && p.Serving.Config != "": // the name shown means nothing yet
	case j != nil && e.isOn(j.To.Config):
		p.Serving = j.To
	case j != nil && e.isOn(j.From.Config):
		p.Serving = j.From
	case !e.isOn(p.Serving.Config):
		adopted, err := s.adopt(ctx, t, e.config())
		if err != nil {
			return err
		}
		adopted.Triggers = p.Serving.Triggers
		p.Serving = adopted
	}
	p.Serving.remember(trail)
	return nil
}

var copyName = regexp.MustCompile(`-tf[0-9a-f]{8}$`)

// isCopy reports whether an object is named like a copy. Only its mark proves that it is one.
func isCopy(ref Ref) bool { return copyName.MatchString(ref.Name) }

// nameForCopy derives the name of a marked copy from its source's.
func nameForCopy(source, hash string) string {
	return strings.TrimRight(source[:min(len(source), 52)], "-") + "-tf" + hash[:8]
}

// copyMark is the value of markCopy.
func copyMark(source, revision string) string { return source + " " + revision }

// sourceOf returns what a marked copy stands for, or the object's own name.
func (s *Service) sourceOf(ctx context.Context, ref Ref) (source, revision string, err error) {
	if isCopy(ref) {
		_, tags, err := s.lookup(ctx, ref, thisRun)
		if source, revision, ok := strings.Cut(tags[markCopy], " "); ok || err != nil {
			return source, revision, err
		}
	}
	return ref.Name, "", nil
}

// adopt takes the present content of a configuration for what is deployed.
func (s *Service) adopt(ctx context.Context, t Target, config string) (Serving, error) {
	adopted := Serving{Source: config, Config: config, Revision: unreadable}
	c, err := s.Content(ctx, config)
	if err != nil {
		return adopted, s.forgoContent(ctx, err)
	}
	adopted.Fingerprint, adopted.Declared = c.Revision(), declaredBy(c.Config)
	if adopted.Source, adopted.Revision, err = s.sourceOf(ctx, ConfigRef(config)); err != nil {
		return adopted, err
	}
	if adopted.Source != config {
		// A copy may hold live counts; the user's are in its source.
		source, err := s.Spec(ctx, ConfigRef(adopted.Source))
		if err != nil {
			return adopted, apierr.IgnoreMissing(err, apierr.EndpointConfig)
		}
		adopted.Declared = declaredBy(source)
	} else if adopted.Revision = adopted.Fingerprint; t.Owned {
		adopted.Revision = config
	}
	return adopted, nil
}
