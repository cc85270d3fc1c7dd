package rollout

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sagemaker"
	"github.com/aws/aws-sdk-go-v2/service/sagemaker/types"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/catalog"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/guardrail"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/object"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/secretenv"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/smoke"
)

func (c *component) ownAlarms() []string {
	if c.Policy == nil {
		return nil
	}
	return guardrail.Names(c.Policy.AutoRollbackConfiguration)
}

func (c *component) guarded() (guardrail.Fleet, guardrail.Series, []string) {
	copies, _ := c.Live.Component.Copies()
	fleet := guardrail.OfComponent(copies)
	fleet.OwnPolicy = c.Policy != nil
	return fleet, guardrail.Series{Component: c.Live.Ref.Name}, c.ownAlarms()
}

// planCandidate puts one copy beside the component. An adapter's is loaded into the same base, so it needs that to run.
func (c *component) planCandidate(context.Context) (*candidate, error) {
	if c.specs.IsAdapter() && c.Live.IsAtZero() {
		return nil, errors.New("its base is scaled to zero, so a candidate could not answer. Give the base a copy, or set " +
			"test_before_traffic = false")
	}
	target, name := c.Record.Target, c.candidateRef().Name
	specs := swapModels(c.specs, target.Source, target.Config)
	in := object.Convert[sagemaker.CreateInferenceComponentInput](&specs)
	in.InferenceComponentName, in.EndpointName = &name, c.Live.Component.EndpointName
	if !specs.IsAdapter() {
		in.VariantName, in.RuntimeConfig = c.Live.Component.VariantName, &types.InferenceComponentRuntimeConfig{CopyCount: aws.Int32(1)}
	}
	create := func(ctx context.Context, tags object.Tags) error {
		in.Tags = tags.SDK()
		_, err := c.Catalog.AWS.SageMaker().CreateInferenceComponent(ctx, in)
		return err
	}
	return &candidate{create: create, to: smoke.Target{Endpoint: aws.ToString(in.EndpointName), Component: name}}, nil
}

// noteServing keeps what it takes to tell the old specification from the new, and to go back to it.
func (c *component) noteServing() {
	if len(c.SmokeTests) == 0 && !c.FastRevert {
		return
	}
	c.Record.Serving.Shown = c.shown()
	if c.Record.Serving.Verified {
		c.Former = c.Specs().WithoutFills(c.Before)
	}
}

// canRevert needs the former specification to be that of the fallback, and to differ.
func (c *component) canRevert(way *wayBack) bool {
	r := c.Record
	isKnown := len(c.Former.All()) > 0 && joined(c.Former.Models()) == r.Fallback.Source
	differs := r.Fallback.Config != r.Serving.Config || len(way.standIns) > 0 || c.Former.FlatFields().Hash() != c.specs.FlatFields().Hash()
	_, isWhole := c.formerWithSecrets()
	return isKnown && isWhole && differs
}

// reassemble needs no copy: a component can run the keepsakes themselves.
func (c *component) reassemble(ctx context.Context, way *wayBack) error {
	models := slices.Clone(c.objects(c.Record.Fallback.Config))
	for i, model := range models {
		models[i] = cmp.Or(way.standIns[model], model)
	}
	return c.moveFallback(ctx, joined(models))
}

// revert has no policy: going back should be quick, and the alarms may be going off.
func (c *component) revert(ctx context.Context) error {
	r := c.Record
	r.Serving.Shown, r.Target.Shown, r.Fallback.Shown = c.shown(), c.shown(), ""
	c.reached, c.seen.Fits = false, false
	r.Seq++
	if err := c.saveIfPossible(ctx); err != nil {
		return err
	}
	former, _ := c.formerWithSecrets()
	arrived, err := c.switchTo(ctx, swapModels(former, r.Fallback.Source, r.Fallback.Config), nil)
	if err == nil && !arrived {
		return fmt.Errorf("it is %s on %s. %s", c.Live.Status, c.named(c.deployed()), c.Catalog.Secrets.Hide(c.Live.Reason))
	}
	return err
}

// formerWithSecrets gives a former specification that comes from state the secrets of the goal, since its own are known no more.
// They keep the goal's version, so that a refresh shows which they are. Where the goal has none, it is not whole.
func (c *component) formerWithSecrets() (_ catalog.ComponentSpecs, isWhole bool) {
	isWhole = true
	former := c.Former.Edit(func(spec *types.InferenceComponentSpecification) {
		plain, version, own := secretenv.Split(environmentOf(*spec))
		if version == 0 || len(own) > 0 {
			return
		}
		goal, _ := c.specs.Counterpart(spec)
		_, version, secrets := secretenv.Split(environmentOf(goal))
		isWhole = isWhole && version > 0
		spec.Container = new(*spec.Container)
		spec.Container.Environment = secretenv.With(plain, version, secrets)
	})
	return former, isWhole
}

func environmentOf(spec types.InferenceComponentSpecification) map[string]string {
	return cmp.Or(spec.Container, &types.InferenceComponentContainerSpecification{}).Environment
}
