package rollout

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sagemaker"
	"github.com/aws/aws-sdk-go-v2/service/sagemaker/types"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/apierr"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/catalog"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/object"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/smoke"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/wait"
)

// ComponentRequest says what an inference component should serve.
type ComponentRequest struct {
	Request
	// Input is all that the user has declared, and Before what was declared at the last apply.
	Input  sagemaker.CreateInferenceComponentInput
	Before catalog.ComponentSpecs
	// Former is what was declared of the last verified generation.
	Former catalog.ComponentSpecs
	Policy *types.InferenceComponentDeploymentConfig
	// Copies is nil to leave the count alone.
	Copies *int32
}

// component is a Fleet. Its generations tell its models apart; the rest of a specification is compared as it is.
type component struct {
	*Machine
	ComponentRequest
	specs  catalog.ComponentSpecs
	models catalog.Content
	// reached is set once this run's update has arrived.
	reached bool
}

// Component returns the machine of an inference component.
func (s *Service) Component(request ComponentRequest, r *Record) *Machine {
	m := s.newMachine(catalog.ComponentRef(request.Name), request.Request, r)
	specs := *object.Convert[catalog.ComponentSpecs](&request.Input)
	s.Catalog.LearnSecrets(specs)
	m.fleet = &component{Machine: m, ComponentRequest: request, specs: specs}
	return m
}

// noModels is the Source of a component that names its container itself.
const noModels = "-"

func joined(models []catalog.Ref) string { return cmp.Or(catalog.Names(models), noModels) }

// ComponentAsked returns as much of a generation as specifications say.
func ComponentAsked(specs catalog.ComponentSpecs) Generation {
	return Generation{Source: joined(specs.Models()), Objects: specs.Models()}
}

// Models returns the names of the models in a component's Generation.Source or Generation.Config.
func Models(names string) []string { return strings.Fields(strings.TrimPrefix(names, noModels)) }

func (c *component) objects(names string) (models []catalog.Ref) {
	for _, name := range Models(names) {
		models = append(models, catalog.ModelRef(name))
	}
	return models
}

func (c *component) deployed() string             { return joined(c.Live.Component.Specs().Models()) }
func (c *component) parent() string               { return "" }
func (c *component) template() *catalog.Spec      { return nil }
func (c *component) regain(context.Context) error { return nil }

// shows goes by the models, and within a rollout by the rest too.
func (c *component) shows(g Generation) bool {
	return strings.EqualFold(g.Config, c.deployed()) && (g.Shown == "" || g.Shown == c.shown())
}

func (c *component) shown() string { return c.Live.Component.Specs().FlatFields().Hash() }

func (c *component) essence(_ Generation, models catalog.Content) string {
	return c.specs.Essence(models)
}

func (c *component) leavings(_ context.Context, failed bool) (catalog.Sweep, error) {
	return c.plainLeavings(failed), nil
}

func (c *component) aim(ctx context.Context, planning bool) (g Generation, err error) {
	g, c.models, err = c.asked(ctx, joined(c.specs.Models()), planning)
	g.Spec, g.Essence = c.specs.FlatFields().Hash(), c.specs.Essence(c.models)
	return g, err
}

func (c *component) adopt(ctx context.Context, found Generation, _ catalog.Content) (Generation, error) {
	var sources []catalog.Ref
	for _, model := range c.objects(found.Config) {
		source, _, err := c.Catalog.SourceOf(ctx, model)
		if err != nil {
			return found, err
		}
		sources = append(sources, catalog.ModelRef(source))
	}
	found.Source = joined(sources)
	return found, nil
}

func (c *component) resumes() bool {
	live := c.Live.Component
	sameVariant := c.Input.VariantName == nil || aws.ToString(live.VariantName) == *c.Input.VariantName
	return strings.EqualFold(aws.ToString(live.EndpointName), aws.ToString(c.Input.EndpointName)) && sameVariant
}

// orphaned goes by the endpoint, because the component itself may still say InService.
func (c *component) orphaned(ctx context.Context) (bool, error) {
	host, err := c.Catalog.LastRead(ctx, catalog.EndpointRef(aws.ToString(c.Live.Component.EndpointName)), c.Live.Created)
	if c.Catalog.AWS.WarnIfDenied(ctx, err, "it cannot tell whether an inference component's endpoint is still there") {
		return false, nil
	}
	return err == nil && (host == nil || host.Created.After(c.Live.Created) || StatusOf(host.Status) == Dead), err
}

// Specs returns a component's specifications with the models that were asked for in place of their copies.
func (m *Machine) Specs() catalog.ComponentSpecs {
	serving := m.Record.Serving
	return swapModels(m.Live.Component.Specs(), serving.Config, serving.Source)
}

func swapModels(specs catalog.ComponentSpecs, from, to string) catalog.ComponentSpecs {
	return specs.Edit(func(spec *types.InferenceComponentSpecification) {
		if i := slices.Index(Models(from), aws.ToString(spec.ModelName)); i >= 0 && i < len(Models(to)) {
			spec.ModelName = &Models(to)[i]
		}
	})
}

// fits passes over what AWS shows and nobody has written, which may be a new default.
func (c *component) fits(context.Context) (bool, error) {
	if c.seen.Prepared {
		return c.reached, nil
	}
	live, wanted := c.Specs(), c.specs.FlatFields()
	extras := live.Pruned(c.specs).FlatFields()
	for path, value := range live.WithoutFills(c.specs).FlatFields() {
		if slices.Contains(c.Record.Sent, path) || slices.Contains(c.Record.Sent, anyMember) {
			extras[path] = value
		}
	}
	return live.FlatFields().Covers(wanted) && wanted.Covers(extras) && !live.StillHold(c.Before, c.specs), nil
}

// noteSent puts the members of the goal in the record. A map is compared whole, so its entries need no note.
func (c *component) noteSent() {
	for _, path := range slices.Sorted(maps.Keys(c.specs.FlatFields())) {
		if !strings.Contains(path, ".Environment[") && !slices.Contains(c.Record.Sent, path) {
			c.Record.Sent = append(c.Record.Sent, path)
		}
	}
}

// choose takes a marked copy of each model that the component already runs by
// name, if the models have changed. Otherwise a rollback could not be told from success.
func (c *component) choose(ctx context.Context) (string, error) {
	to := smoke.Target{Endpoint: aws.ToString(c.Input.EndpointName), Component: c.Name}
	if err := c.checkLeaveToInvoke(ctx, to, nil, c.Live != nil); err != nil || c.Live == nil {
		return c.goal.Source, err
	}
	if c.fast {
		c.Policy = nil
	}
	if err := c.checkAlarms(ctx, "alarm_name", c.ownAlarms()); err != nil {
		return "", err
	}
	c.noteSent()
	c.noteServing()
	serving, models := c.Record.Serving, c.specs.Models()
	if serving.Is(c.goal.Generation) {
		return serving.Config, nil
	}
	for i, model := range models {
		if slices.Contains(c.objects(c.deployed()), model) && c.models.Model(model.Name) != nil {
			models[i].Name = catalog.CopyName(model.Name, object.Hash(c.Name, c.goal.Revision))
		}
	}
	return joined(models), nil
}

func (c *component) prepare(ctx context.Context) error {
	target := c.Record.Target
	for i, name := range Models(target.Config) {
		source := Models(target.Source)[i]
		if name == source || c.models.Model(source) == nil || target.Config == c.Record.Serving.Config {
			continue
		}
		model := c.models.Model(source)
		if err := c.Catalog.CreateCopy(ctx, model.Renamed(name), c.Tags, source, model.FlatFields().Hash()); err != nil {
			return err
		}
	}
	return nil
}

func (c *component) create(ctx context.Context) error {
	in := c.Input
	in.InferenceComponentName, in.Tags, c.store.tags = &c.Name, c.Tags.SDK(), c.Tags
	if c.specs.IsAdapter() {
		in.VariantName = nil // it is the base's, and AWS refuses to be told
	}
	call := func(ctx context.Context) error {
		_, err := c.Catalog.AWS.SageMaker().CreateInferenceComponent(ctx, &in)
		return c.Catalog.Secrets.HideIn(err)
	}
	matches := func(live *catalog.Live) bool {
		return aws.ToString(live.Component.EndpointName) == aws.ToString(in.EndpointName) &&
			live.Component.Specs().FlatFields().Covers(c.specs.FlatFields())
	}
	c.reached, c.Copies = true, nil
	hasCopies := in.RuntimeConfig == nil || aws.ToInt32(in.RuntimeConfig.CopyCount) > 0
	if hasCopies || len(c.SmokeTests) == 0 {
		err := c.createOnce(ctx, apierr.Model, call, matches)
		if hasCopies || !apierr.Is(err, apierr.Invalid) {
			return err
		}
	}
	// A smoke test needs a copy to begin with, and AWS may insist on one. Adjust then takes it away.
	c.Copies, in.RuntimeConfig = new(int32(0)), &types.InferenceComponentRuntimeConfig{CopyCount: new(int32(1))}
	return c.createOnce(ctx, apierr.Model, call, matches)
}

func (c *component) update(ctx context.Context) (err error) {
	target, before := c.Record.Target, c.shown()
	c.reached, err = c.switchTo(ctx, swapModels(c.specs, target.Source, target.Config), c.stages.ForComponent(c.Policy, c.watching()))
	if err == nil && !c.reached && c.shown() != before {
		c.overtaken = true
	}
	return err
}

// switchTo is judged by the specification that results: FailureReason stays after a later success.
func (c *component) switchTo(
	ctx context.Context, specs catalog.ComponentSpecs, policy *types.InferenceComponentDeploymentConfig,
) (bool, error) {
	before := c.Live.Component.Specs().FlatFields()
	in := object.Convert[sagemaker.UpdateInferenceComponentInput](&specs)
	in.InferenceComponentName, in.DeploymentConfig = &c.Name, policy
	reached := func(live *catalog.Live) bool {
		got := live.Component.Specs().FlatFields()
		return got.Covers(specs.FlatFields()) && !maps.Equal(got, before)
	}
	return c.change(ctx, reached, func(ctx context.Context) error {
		_, err := c.Catalog.AWS.SageMaker().UpdateInferenceComponent(ctx, in)
		return c.Catalog.Secrets.HideIn(err)
	})
}

func (c *component) adjust(ctx context.Context) error {
	if desired, _ := c.Live.Component.Copies(); c.Copies == nil || *c.Copies == desired {
		return nil
	}
	if c.Live.IsAtZero() && len(c.SmokeTests) > 0 && !c.proven { // it may never have had a copy to test
		c.Record.Serving.Verified = false
	}
	if err := c.saveIfPossible(ctx); err != nil {
		return err
	}
	reached := func(live *catalog.Live) bool {
		desired, current := live.Component.Copies()
		return desired == *c.Copies && current == desired
	}
	done, err := c.change(ctx, reached, func(ctx context.Context) error {
		_, err := c.Catalog.AWS.SageMaker().UpdateInferenceComponentRuntimeConfig(ctx, &sagemaker.UpdateInferenceComponentRuntimeConfigInput{
			InferenceComponentName: &c.Name, DesiredRuntimeConfig: &types.InferenceComponentRuntimeConfig{CopyCount: c.Copies},
		})
		return err
	})
	if err != nil || done {
		return err
	}
	_, current := c.Live.Component.Copies()
	return apierr.Problemf("Copy count was not reached", "%s runs %d copies instead of %d.\n\nReason: %s",
		c.ref, current, *c.Copies, c.Catalog.Secrets.Hide(c.Live.Reason))
}

func (c *component) delete(ctx context.Context, _ Removal) error {
	// The deletion of a base's last adapter may take a moment to show.
	refusal := wait.Retry(ctx, wait.Visibility/6, wait.On(apierr.InUse), func() error {
		_, err := c.Catalog.AWS.SageMaker().DeleteInferenceComponent(ctx,
			&sagemaker.DeleteInferenceComponentInput{InferenceComponentName: &c.Name})
		return err
	})
	if !apierr.Is(refusal, apierr.InUse) {
		return refusal
	}
	adapters, _ := c.Catalog.AdaptersOf(ctx, aws.ToString(c.Live.Component.EndpointName), c.Name)
	if len(adapters) == 0 {
		return refusal
	}
	return apierr.Problemf("Inference component still has adapters", "%s was not deleted, because it is the base of %s.\n\n"+
		"Those that Terraform manages are replaced along with it if their base_inference_component_name refers to this resource. "+
		"Delete the others first.", c.ref, catalog.List(adapters))
}
