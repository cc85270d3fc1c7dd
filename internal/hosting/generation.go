package hosting

import (
	"context"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sagemaker"
	"github.com/aws/aws-sdk-go-v2/service/sagemaker/types"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/apierr"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/object"
)

// childStem starts the name of each of a deployment's children. It leaves room
// for a hash, and for the suffix of a copy after that.
func childStem(deployment string) string {
	return strings.TrimRight(deployment[:min(len(deployment), 35)], "-") + "-"
}

var childHash = regexp.MustCompile(`^[0-9a-f]{16}(-tf[0-9a-f]{8})?$`)

// NewGeneration names a deployment's children after their content. Models are
// given by variant name; a variant without one hosts inference components. What
// can change in place is left out of the configuration's name.
func NewGeneration(deployment, triggers string, config *sagemaker.CreateEndpointConfigInput, models map[string]*sagemaker.CreateModelInput) Content {
	var c Content
	named := (&Spec{Config: config}).editVariants(func(v *types.ProductionVariant) {
		if in, ok := models[aws.ToString(v.VariantName)]; ok {
			model := &Spec{Model: in}
			// A model pins the artifact's ETag, so new triggers need a new one.
			name := childStem(deployment) + object.Hash(deployment, triggers, model.leaves())
			if v.ModelName = &name; c.Model(name) == nil {
				c.Models = append(c.Models, model.renamed(name))
			}
		}
	})
	fixed := named.editVariants(func(v *types.ProductionVariant) {
		v.InitialInstanceCount, v.InitialVariantWeight = nil, nil
		if s := v.ServerlessConfig; s != nil {
			s.MaxConcurrency, s.ProvisionedConcurrency = nil, nil
		}
	})
	c.Config = named.renamed(childStem(deployment) + object.Hash(deployment, triggers, fixed.leaves()))
	return c
}

// ModelNames returns the model of each variant that has one, by variant name.
func (c Content) ModelNames() map[string]string {
	names := map[string]string{}
	for _, v := range c.Config.variants() {
		if v.ModelName != nil {
			names[aws.ToString(v.VariantName)] = *v.ModelName
		}
	}
	return names
}

// Intact reports whether the objects that a deployment serves from all exist.
func (s *Service) Intact(ctx context.Context, serving Serving) (bool, error) {
	for _, config := range union([]Ref{ConfigRef(serving.Config), ConfigRef(serving.Source)}) {
		if c, err := s.Content(ctx, config.Name); err != nil || len(c.Missing) > 0 {
			return false, err
		}
	}
	return true, nil
}

// fitsInPlace reports whether the running fleet can be brought to the goal,
// which it serves but for capacity.
func (r *rollout) fitsInPlace(ctx context.Context) (bool, error) {
	if !r.Owned {
		return true, nil
	}
	targets, err := r.scalableTargets(ctx)
	if err != nil {
		return false, err
	}
	for name, now := range r.endpoint.Capacities() {
		wasDeclared := r.progress.Serving.Declared[name].Provisioned > 0
		if now.Provisioned > 0 && r.goal.Declared[name].Provisioned == 0 && (wasDeclared || !isScaled(targets, name)) {
			return false, nil // no call takes provisioned concurrency away
		}
	}
	if r.progress.Serving.Config == r.goal.Config {
		return true, nil
	}
	// A copy, or an imported configuration, is not made again: the endpoint moves off it.
	deployed, err := r.Service.content(ctx, r.progress.Serving.Config, recent)
	return deployed.Config != nil && (len(deployed.Missing) == 0 || r.progress.Serving.Source == r.goal.Source), err
}

// createChildren makes those of the generation's objects that are missing.
func (r *rollout) createChildren(ctx context.Context) error {
	if p := r.progress; p.Pending == nil && p.Serving.Source != r.goal.Source {
		return nil // imported, and still on the objects that it came with
	}
	for _, spec := range append(slices.Clone(r.content.Models), r.content.Config) {
		if err := r.createChild(ctx, spec); err != nil {
			return err
		}
	}
	return nil
}

func (r *rollout) createChild(ctx context.Context, spec *Spec) error {
	ref, tags := spec.Ref(), r.Tags.Marked(markOwner, r.Name)
	defer r.lock(ref)()
	r.absent.store(ref, true)
	for attempt := 0; ; attempt++ {
		old, oldTags, err := r.lookup(ctx, ref, recent)
		switch {
		case err != nil:
		case old == nil:
			if _, err = r.create(ctx, spec, tags, time.Time{}); attempt == 0 && isTaken(err) {
				continue // the read was stale
			}
		case oldTags[markOwner] != r.Name && !oldTags.Has(markStandIn):
			err = apierr.Problemf("A child's name is taken", "%s exists, but does not belong to this deployment, so it was left alone. "+
				"Delete it, or change triggers to give the deployment's children other names.", ref)
		case oldTags.Has(markStandIn):
			_, err = r.replace(ctx, old, oldTags, spec, tags)
		case r.endpoint == nil && r.hasStaleCapacity(old):
			// If another endpoint uses it, the new one starts on it as it is, and is resized.
			var users []Ref
			if users, err = r.usersOf(ctx, ref); err == nil && len(users) == 0 {
				_, err = r.replace(ctx, old, oldTags, spec, tags)
			}
		}
		return err
	}
}

// hasStaleCapacity reports whether a deployment's configuration was made before
// its counts or weights were edited.
func (r *rollout) hasStaleCapacity(old *Spec) bool {
	return old != nil && old.Config != nil && !maps.Equal(declaredBy(old), r.goal.Declared)
}

// goalIsStale reports whether the configuration to roll out exists already, with
// other counts or weights. It may be serving, so a copy is deployed in its place.
func (r *rollout) goalIsStale(ctx context.Context) (bool, error) {
	if !r.Owned {
		return false, nil
	}
	ref := ConfigRef(r.goal.Config)
	r.absent.store(ref, true)
	old, err := r.spec(ctx, ref, recent)
	return r.hasStaleCapacity(old), apierr.IgnoreMissing(err, ref.Kind)
}

// childrenOf finds objects named like a deployment's children, which a killed
// run may have created without recording them. Only their marks prove ownership.
func (s *Service) childrenOf(ctx context.Context, deployment string) ([]Ref, error) {
	const loss = "models and configurations that a killed run of a deployment created may be left behind"
	stem := childStem(deployment)
	var found []Ref
	add := func(ref Ref) {
		if rest, ok := strings.CutPrefix(ref.Name, stem); ok && childHash.MatchString(rest) {
			found = append(found, ref)
		}
	}
	filter := &stem
	configs := sagemaker.NewListEndpointConfigsPaginator(s.aws.SageMaker(), &sagemaker.ListEndpointConfigsInput{NameContains: filter, MaxResults: aws.Int32(100)})
	for configs.HasMorePages() {
		page, err := configs.NextPage(ctx)
		if s.aws.Forgo(ctx, err, loss) {
			break
		} else if err != nil {
			return nil, err
		}
		for _, c := range page.EndpointConfigs {
			add(ConfigRef(aws.ToString(c.EndpointConfigName)))
		}
	}
	models := sagemaker.NewListModelsPaginator(s.aws.SageMaker(), &sagemaker.ListModelsInput{NameContains: filter, MaxResults: aws.Int32(100)})
	for models.HasMorePages() {
		page, err := models.NextPage(ctx)
		if s.aws.Forgo(ctx, err, loss) {
			break
		} else if err != nil {
			return nil, err
		}
		for _, m := range page.Models {
			add(ModelRef(aws.ToString(m.ModelName)))
		}
	}
	return found, nil
}

// RetagChildren applies a change of a deployment's tags to the children that it owns.
func (s *Service) RetagChildren(ctx context.Context, deployment string, serving Serving, before, after object.Tags) error {
	c, err := s.Content(ctx, serving.Source)
	if err != nil {
		return err
	}
	for _, ref := range c.refs() {
		spec, tags, err := s.lookup(ctx, ref, thisRun)
		if err == nil && spec != nil && tags[markOwner] == deployment {
			err = object.Retag(ctx, s.aws, spec.ARN, before.Marked(markOwner, deployment), after.Marked(markOwner, deployment))
		}
		if err != nil {
			return err
		}
	}
	return nil
}
