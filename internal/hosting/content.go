package hosting

import (
	"context"
	"slices"
	"time"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/apierr"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/object"
)

// Content is all that decides what an endpoint serves: a configuration and its models.
type Content struct {
	Config  *Spec // nil if it is missing
	Models  []*Spec
	Missing []Ref
}

// Content reads a configuration and its models, each at most once per run.
func (s *Service) Content(ctx context.Context, config string) (Content, error) {
	return s.content(ctx, config, thisRun)
}

func (s *Service) content(ctx context.Context, config string, maxAge time.Duration) (Content, error) {
	spec, err := s.spec(ctx, ConfigRef(config), maxAge)
	if err != nil {
		return Content{Missing: []Ref{ConfigRef(config)}}, apierr.IgnoreMissing(err, apierr.EndpointConfig)
	}
	c, err := s.modelContent(ctx, spec.models(), maxAge)
	c.Config = spec
	return c, err
}

func (s *Service) modelContent(ctx context.Context, models []Ref, maxAge time.Duration) (Content, error) {
	var c Content
	for _, ref := range models {
		switch model, err := s.spec(ctx, ref, maxAge); {
		case apierr.Missing(err, apierr.Model):
			c.Missing = append(c.Missing, ref)
		case err != nil:
			return c, err
		default:
			c.Models = append(c.Models, model)
		}
	}
	return c, nil
}

// unreadable is the revision of content with a part missing. It equals no other.
const unreadable = "unreadable"

// Revision is a hash of the content: a copy of the configuration has the same
// revision. The models' names count, since a fleet scales out from them.
func (c Content) Revision() string {
	if len(c.Missing) > 0 {
		return unreadable
	}
	models := map[string]string{}
	for _, model := range c.Models {
		models[model.Ref().folded().Name] = model.leaves().Hash()
	}
	return object.Hash(c.Config.leaves(), models)
}

// Model returns the model of that name, or nil.
func (c Content) Model(name string) *Spec {
	if i := slices.IndexFunc(c.Models, func(m *Spec) bool { return m.Ref().folded() == ModelRef(name).folded() }); i >= 0 {
		return c.Models[i]
	}
	return nil
}

// refs names every part, the missing ones too.
func (c Content) refs() []Ref {
	refs := slices.Clone(c.Missing)
	if c.Config != nil {
		refs = append(refs, c.Config.Ref())
	}
	for _, m := range c.Models {
		refs = append(refs, m.Ref())
	}
	return refs
}

// environments returns the environment of every container.
func (c Content) environments() []map[string]string {
	var all []map[string]string
	for _, m := range c.Models {
		if m.Model.PrimaryContainer != nil {
			all = append(all, m.Model.PrimaryContainer.Environment)
		}
		for _, container := range m.Model.Containers {
			all = append(all, container.Environment)
		}
	}
	return all
}

// Outdated reports whether an endpoint that deployed the given revision of a
// configuration may need a rollout: the content differs now, or this run is
// about to create part of it. What is missing for good cannot be rolled out.
func (s *Service) Outdated(ctx context.Context, config, revision string) (bool, error) {
	if s.isExpected(ConfigRef(config)) {
		return true, nil
	}
	c, err := s.Content(ctx, config)
	if err != nil {
		return false, s.forgoContent(ctx, err)
	}
	return slices.ContainsFunc(c.refs(), s.isExpected) || (len(c.Missing) == 0 && revision != "" && c.Revision() != revision), nil
}

// Upcoming returns the content that a configuration will have when this run
// reaches its endpoints, leaving out the parts that are not known yet.
func (s *Service) Upcoming(ctx context.Context, config string) (c Content, err error) {
	upcoming := func(ref Ref) (*Spec, error) {
		if planned, ok := s.expected.load(ref); ok {
			return planned, nil
		}
		spec, err := s.Spec(ctx, ref)
		return spec, s.forgoContent(ctx, apierr.IgnoreMissing(err, ref.Kind))
	}
	if c.Config, err = upcoming(ConfigRef(config)); c.Config == nil {
		return c, err
	}
	for _, ref := range c.Config.models() {
		if model, err := upcoming(ref); err != nil {
			return c, err
		} else if model != nil {
			c.Models = append(c.Models, model)
		}
	}
	return c, nil
}

// forgoContent lets an endpoint work for a role that may not read its configuration or models.
func (s *Service) forgoContent(ctx context.Context, err error) error {
	if s.aws.Forgo(ctx, err, "a model or configuration that is replaced under the same name may not reach the endpoint") {
		return nil
	}
	return err
}
