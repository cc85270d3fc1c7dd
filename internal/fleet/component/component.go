// Package component is the Fleet of an inference component.
package component

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sagemaker"
	"github.com/aws/aws-sdk-go-v2/service/sagemaker/types"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/apierr"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/catalog"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/fleet"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/guardrail"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/object"
)

// Component is a Fleet. Its generations tell its models apart; the rest of a specification is compared as it is.
type Component struct {
	Region *fleet.Region
	Name   string
	// Input is all that the user has declared, and Before what was declared at the last apply.
	Input  sagemaker.CreateInferenceComponentInput
	Before catalog.ComponentSpecs
	// Former is what was declared of the fallback.
	Former catalog.ComponentSpecs
	Policy *types.InferenceComponentDeploymentConfig
	// Copies is nil to leave the count alone.
	Copies *int32
	// IsTested says that it has smoke tests or replays.
	IsTested bool
	// Withheld are the variables that an import has left out of state. They may stay in AWS although nobody has written them.
	Withheld []string
}

// AnyMember stands in fleet.State.Sent for what an unfinished rollout has sent without a note.
const AnyMember = "*"

func (c *Component) specs() catalog.ComponentSpecs {
	return *object.Convert[catalog.ComponentSpecs](&c.Input)
}

// Models returns those that it is to serve.
func (c *Component) Models() []catalog.Ref { return c.specs().Models() }

// Subject implements fleet.Fleet.
func (c *Component) Subject() fleet.Subject {
	return fleet.Subject{
		Ref: catalog.ComponentRef(c.Name), Endpoint: aws.ToString(c.Input.EndpointName), Variant: aws.ToString(c.Input.VariantName),
	}
}

// Goal implements fleet.Fleet.
func (c *Component) Goal(ctx context.Context, s fleet.State, planning bool) (fleet.Generation, catalog.Content, error) {
	g, models, err := c.Region.Asked(ctx, c.specs().Models(), s.Serving, planning)
	g.Spec, models.Inline = c.specs().FlatFields().Hash(), c.specs()
	return g, models, err
}

// Essence implements fleet.Fleet.
func (c *Component) Essence(_ fleet.Generation, models catalog.Content) string {
	return c.specs().Essence(models)
}

// Identify implements fleet.Fleet. It takes each copy for the model that it stands for.
func (c *Component) Identify(ctx context.Context, s fleet.State, found fleet.Generation) (fleet.Generation, error) {
	sources := s.Live.Deployed()
	for i, model := range sources {
		copied, err := c.Region.CopyMark(ctx, model)
		if err != nil {
			return found, err
		}
		sources[i].Name = copied.CopyOf
	}
	found.Source = fleet.Names(sources)
	return found, nil
}

// Specs returns the specifications that a read shows, with the models and tags that were asked for in place of copies and digests.
func (c *Component) Specs(live *catalog.Live, serving fleet.Generation) catalog.ComponentSpecs {
	return c.swapModels(live.Component.Specs().Pinned(serving.Digests.Reversed()), serving.Config, serving.Source)
}

func (c *Component) swapModels(specs catalog.ComponentSpecs, from, to string) catalog.ComponentSpecs {
	old, next := c.Subject().Objects(from), c.Subject().Objects(to)
	return specs.Edit(func(spec *types.InferenceComponentSpecification) {
		if i := slices.Index(old, catalog.ModelRef(aws.ToString(spec.ModelName))); i >= 0 && i < len(next) {
			spec.ModelName = &next[i].Name
		}
	})
}

// Fits implements fleet.Fleet. It passes over what AWS shows and nobody has written, which may be a new default.
func (c *Component) Fits(_ context.Context, s fleet.State) (bool, error) {
	live, specs := c.Specs(s.Live, s.Serving), c.specs()
	extras := live.Pruned(specs).FlatFields()
	for path, value := range live.WithoutFills(specs).FlatFields() {
		if slices.Contains(s.Sent, path) || slices.Contains(s.Sent, AnyMember) {
			extras[path] = value
		}
	}
	for _, key := range c.Withheld {
		maps.DeleteFunc(extras, func(path, _ string) bool { return strings.HasSuffix(path, ".Environment["+strconv.Quote(key)+"]") })
	}
	return live.FlatFields().Covers(specs.FlatFields()) && specs.FlatFields().Covers(extras) && !live.StillHold(c.Before, specs), nil
}

// Create implements fleet.Fleet.
func (c *Component) Create(ctx context.Context, _ string, tags object.Tags) error {
	in := c.Input
	in.InferenceComponentName, c.Copies = &c.Name, nil
	if c.specs().IsAdapter() {
		in.VariantName = nil // it is the base's, and AWS refuses to be told
	}
	hasCopies := in.RuntimeConfig == nil || aws.ToInt32(in.RuntimeConfig.CopyCount) > 0
	if hasCopies || !c.IsTested {
		err := c.create(ctx, in, tags)
		if hasCopies || !apierr.Is(err, apierr.Invalid) {
			return err
		}
	}
	// A smoke test needs a copy to begin with, and AWS may insist on one. Resize then takes it away.
	c.Copies, in.RuntimeConfig = new(int32(0)), &types.InferenceComponentRuntimeConfig{CopyCount: new(int32(1))}
	return c.create(ctx, in, tags)
}

func (c *Component) create(ctx context.Context, in sagemaker.CreateInferenceComponentInput, tags object.Tags) error {
	in.Tags = tags.SDK()
	sent := object.Convert[catalog.ComponentSpecs](&in).FlatFields()
	return c.Region.CreateOnce(ctx, catalog.ComponentRef(*in.InferenceComponentName), tags, fleet.Change{
		Reached: func(live *catalog.Live) bool {
			return aws.ToString(live.Component.EndpointName) == aws.ToString(in.EndpointName) && live.Component.Specs().FlatFields().Covers(sent)
		},
		Call: func(ctx context.Context) error {
			_, err := c.Region.AWS.SageMaker().CreateInferenceComponent(ctx, &in)
			return err
		},
	})
}

// Resize implements fleet.Fleet.
func (c *Component) Resize(ctx context.Context, s fleet.State, _ catalog.Capacities, _ guardrail.Policy) (fleet.Resize, error) {
	if err := c.keepGrowth(ctx, s); err != nil {
		return fleet.Resize{}, err
	}
	before, _ := s.Live.Component.Copies()
	if c.Copies == nil || *c.Copies == before {
		return fleet.Resize{}, nil
	}
	return fleet.Resize{Grows: *c.Copies > before, Changes: []fleet.Change{{
		Reached: func(live *catalog.Live) bool {
			desired, current := live.Component.Copies()
			return desired == *c.Copies && current == desired
		},
		Call: func(ctx context.Context) error {
			_, err := c.Region.AWS.SageMaker().UpdateInferenceComponentRuntimeConfig(ctx, &sagemaker.UpdateInferenceComponentRuntimeConfigInput{
				InferenceComponentName: &c.Name, DesiredRuntimeConfig: &types.InferenceComponentRuntimeConfig{CopyCount: c.Copies},
			})
			return err
		},
		Missed: func(live *catalog.Live) error {
			_, current := live.Component.Copies()
			return apierr.Problemf("Copy count was not reached", "%s runs %d copies instead of %d. Check that its endpoint has room for them and "+
				"apply again, or ask for fewer.\n\nReason: %s", live.Ref, current, *c.Copies,
				cmp.Or(c.Region.Secrets.Hide(live.Reason), "SageMaker gave none."))
		},
	}}}, nil
}

// keepGrowth is for copies that have been added since the plan. An autoscaler's stay.
func (c *Component) keepGrowth(ctx context.Context, s fleet.State) error {
	now, _ := s.Live.Component.Copies()
	if c.Copies == nil || s.Reviewed == nil || now <= max(s.Reviewed.Copies, *c.Copies) {
		return nil
	}
	targets, err := c.Region.Scaling.TargetsOf(ctx, s.Live)
	if err == nil && len(targets) == 0 {
		return fleet.OutOfDate(s.Live.Ref, "it has been given %d copies, and the apply would undo that", now)
	}
	c.Copies = new(fleet.AtLeast(*c.Copies, s.Reviewed.Copies, now))
	return err
}
