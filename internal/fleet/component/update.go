package component

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sagemaker"
	"github.com/aws/aws-sdk-go-v2/service/sagemaker/types"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/catalog"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/custody"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/fleet"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/guardrail"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/object"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/secretenv"
)

// Update implements fleet.Fleet.
func (c *Component) Update(ctx context.Context, s fleet.State) (fleet.Update, error) {
	if s.Live == nil {
		return fleet.Update{Config: s.Goal.Source}, nil
	}
	if s.Serving.Verified || s.Serving.ByHand { // it becomes the fallback
		c.Former = c.Specs(s.Live, s.Serving).WithoutFills(c.Before)
	}
	u := fleet.Update{Config: s.Serving.Config, Sent: c.sent(s.Sent)}
	pinned, copies, err := c.Region.OrderPinned(ctx, s, s.Content.Models, s.Digests)
	if err = cmp.Or(err, c.keepGrowth(ctx, s)); err != nil {
		return u, err
	}
	if !s.Serving.Is(s.Goal) || s.Serving.IsDamaged() || len(pinned) > 0 {
		u.Config, u.Orders = c.chooseModels(s, pinned)
		u.Orders = append(u.Orders, copies...)
	}
	specs, policy := c.swapModels(c.specs(), s.Goal.Source, u.Config).Pinned(s.Digests), c.Policy
	if s.Fast {
		policy, u.InBatches = nil, c.inBatches(s.Live, specs)
	}
	u.IsMoot = s.Live.Status == catalog.InService && c.isOn(s.Live, specs)
	running, _ := s.Live.Component.Copies()
	isAdapter, reviewed := s.Live.Component.Base() != "", cmp.Or(s.Reviewed, &fleet.Reviewed{Copies: running})
	u.Guarded, u.Planned = guardrail.OfComponent(running, isAdapter), guardrail.OfComponent(reviewed.Copies, isAdapter)
	if policy != nil {
		u.Guarded.OwnPolicy, u.Planned.OwnPolicy, u.Alarms = true, true, guardrail.Names(policy.AutoRollbackConfiguration)
	}
	u.Send = func(stages guardrail.Stages, alarms []string) fleet.Change {
		return c.change(s.Live, specs, stages.ForComponent(policy, alarms))
	}
	return u, nil
}

// isOn reports whether a read shows some specifications, and nothing beside them that was written.
func (c *Component) isOn(live *catalog.Live, specs catalog.ComponentSpecs) bool {
	return maps.Equal(live.Component.Specs().WithoutFills(specs).FlatFields(), specs.FlatFields())
}

// sent adds the members of the goal. A map is compared whole, so its entries need no note.
func (c *Component) sent(before []string) []string {
	paths := slices.Collect(maps.Keys(c.specs().FlatFields()))
	paths = slices.DeleteFunc(paths, func(path string) bool { return strings.Contains(path, ".Environment[") })
	return slices.Compact(slices.Sorted(slices.Values(append(paths, before...))))
}

// chooseModels takes a copy of each model that the component already runs by name. Otherwise a rollback could not be told from success.
// pinned names the copies that some have already.
func (c *Component) chooseModels(s fleet.State, pinned map[string]string) (config string, orders []custody.Order) {
	models := c.specs().Models()
	for i, ref := range models {
		if name, ok := pinned[ref.Name]; ok {
			models[i].Name = name
		} else if model := s.Content.Model(ref.Name); model != nil && slices.Contains(s.Live.Deployed(), ref) {
			models[i].Name = custody.CopyName(ref.Name, object.Hash(c.Name, s.Goal.Revision))
			orders = append(orders, s.OrderCopy(model.Renamed(models[i].Name), ref.Name, model.FlatFields().Hash()))
		}
	}
	return fleet.Names(models), orders
}

// change is judged by the specification that results: FailureReason stays after a later success.
func (c *Component) change(
	from *catalog.Live, specs catalog.ComponentSpecs, policy *types.InferenceComponentDeploymentConfig,
) fleet.Change {
	in := object.Convert[sagemaker.UpdateInferenceComponentInput](&specs)
	in.InferenceComponentName, in.DeploymentConfig = &c.Name, policy
	return fleet.Change{
		Reached: func(live *catalog.Live) bool {
			return live.Component.Specs().FlatFields().Covers(specs.FlatFields()) && fleet.Shown(live) != fleet.Shown(from)
		},
		Call: func(ctx context.Context) error {
			_, err := c.Region.AWS.SageMaker().UpdateInferenceComponent(ctx, in)
			return c.Region.Secrets.HideIn(err)
		},
	}
}

// inBatches returns the update with the batches of the component's rolling policy, but with no pauses and no alarms; nil if it has none.
func (c *Component) inBatches(live *catalog.Live, specs catalog.ComponentSpecs) *fleet.Change {
	policy := cmp.Or(c.Policy, live.Component.LastDeploymentConfig)
	if policy == nil || policy.RollingUpdatePolicy == nil {
		return nil
	}
	rolling := *policy.RollingUpdatePolicy
	rolling.WaitIntervalInSeconds = aws.Int32(0)
	return new(c.change(live, specs, &types.InferenceComponentDeploymentConfig{RollingUpdatePolicy: &rolling}))
}

// Revert implements fleet.Fleet. It needs the former specification to be that of the fallback. A component can run
// the backups themselves. It has no policy: going back should be quick, and the alarms may be going off.
func (c *Component) Revert(ctx context.Context, s fleet.State, way fleet.WayBack) (*fleet.Update, error) {
	pinned, copies, err := c.Region.OrderPinned(ctx, s, way.Models, s.Digests)
	models := c.Subject().Objects(s.Fallback.Config)
	for i, model := range models {
		models[i].Name = cmp.Or(pinned[model.Name], way.Backups[model].Name, model.Name)
	}
	u := &fleet.Update{Config: fleet.Names(models), Orders: copies}
	former, isWhole := c.formerWithSecrets()
	isKnown := len(former.All()) > 0 && fleet.Names(former.Models()) == s.Fallback.Source
	former = c.swapModels(former, s.Fallback.Source, u.Config).Pinned(s.Digests)
	if err != nil || !isKnown || !isWhole || c.isOn(s.Live, former) {
		return nil, err
	}
	u.Send, u.InBatches = func(guardrail.Stages, []string) fleet.Change { return c.change(s.Live, former, nil) }, c.inBatches(s.Live, former)
	return u, nil
}

// formerWithSecrets gives a former specification that comes from state the secrets of the goal, since its own are known no more.
// They keep the goal's version, so that a refresh shows which they are. Where the goal has none, it is not whole.
func (c *Component) formerWithSecrets() (_ catalog.ComponentSpecs, isWhole bool) {
	isWhole = true
	former := c.Former.Edit(func(spec *types.InferenceComponentSpecification) {
		plain, version, own := secretenv.Split(environmentOf(*spec))
		if version == 0 || len(own) > 0 {
			return
		}
		goal, _ := c.specs().Counterpart(spec)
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
