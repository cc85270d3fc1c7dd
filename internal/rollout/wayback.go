package rollout

import (
	"context"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sagemaker/types"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/catalog"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/object"
)

// wayBack is the content of the fallback, as it was when that served.
type wayBack struct {
	catalog.Content
	// standIns are the keepsakes of those of its objects that have been rebuilt since.
	standIns map[catalog.Ref]catalog.Ref
}

func isOurCopy(ref catalog.Ref) bool { return catalog.IsCopy(ref) || catalog.IsKeepsake(ref) }

func (r *Record) keepsakes() []catalog.Ref {
	return slices.DeleteFunc(r.Objects(), func(ref catalog.Ref) bool { return !catalog.IsKeepsake(ref) })
}

// noteKeepsakes puts those on the trail that were left for this fleet, if its objects are no longer the ones that it started on.
func (m *Machine) noteKeepsakes(ctx context.Context) error {
	r := m.Record
	if m.fleet.parent() != "" {
		return nil
	}
	deployed, err := m.content(ctx, r.Serving.Config, catalog.ThisRun)
	if err != nil || m.blind || (r.Phase == Idle && deployed.Edition().Stamp == r.Serving.Held.Stamp) {
		return err
	}
	var possible []catalog.Ref
	objects := slices.DeleteFunc(catalog.Union(deployed.Refs(), r.Serving.Objects, r.Target.Objects, r.Fallback.Objects), isOurCopy)
	for _, g := range []Generation{r.Serving, r.Target, r.Fallback} {
		for _, ref := range objects {
			if g.Config != "" {
				possible = append(possible, catalog.Keepsake(ref, m.ref, g.Config))
			}
		}
	}
	found, err := m.Catalog.Existing(ctx, catalog.Without(catalog.Union(possible), r.Objects()))
	if err == nil {
		r.Remember(found...)
	}
	return err
}

// findWayBack returns nil if the fallback's content is lost.
func (m *Machine) findWayBack(ctx context.Context) (*wayBack, error) {
	r, g := m.Record, m.Record.Fallback
	if g.Held.Hash == "" || g.Held == catalog.Unreadable {
		return nil, nil
	}
	content, err := m.content(ctx, g.Config, catalog.Fresh)
	if err != nil || (g.Held.Is(content.Edition()) && g.Config != r.StandIn) {
		return &wayBack{Content: content}, err
	}
	if m.blind || len(r.keepsakes()) == 0 {
		return nil, nil
	}
	content, standIns, err := m.Catalog.Former(ctx, m.fleet.objects(g.Config), r.keepsakes())
	if err != nil || !g.Held.Is(content.Edition()) || len(standIns) == 0 {
		return nil, err
	}
	return &wayBack{Content: content, standIns: standIns}, nil
}

// moveFallback has the fallback deployed from other objects, which hold the same.
func (m *Machine) moveFallback(ctx context.Context, config string) error {
	content, err := m.content(ctx, config, catalog.Recent)
	if err != nil {
		return err
	}
	r := m.Record
	r.change(func() {
		r.Fallback.Config, r.Fallback.Held = config, content.Edition()
		r.Fallback.Objects = catalog.Union(r.Fallback.Objects, content.Refs())
	})
	return nil
}

// reassemble makes a copy of the former configuration that names the keepsakes of its models.
func (e *endpoint) reassemble(ctx context.Context, way *wayBack) error {
	swap := func(model *string) *string {
		if keepsake, ok := way.standIns[catalog.ModelRef(aws.ToString(model))]; ok {
			return &keepsake.Name
		}
		return model
	}
	config := way.Config.EditVariants(func(v *types.ProductionVariant) {
		v.ModelName = swap(v.ModelName)
		for i := range v.InstancePools {
			v.InstancePools[i].ModelNameOverride = swap(v.InstancePools[i].ModelNameOverride)
		}
	})
	fallback := e.Record.Fallback
	name := catalog.CopyName(fallback.Source, object.Hash("back", e.Name, e.Live.Config, config.FlatFields()))
	e.Record.Remember(catalog.ConfigRef(name))
	if err := e.saveIfPossible(ctx); err != nil {
		return err
	}
	if err := e.Catalog.CreateCopy(ctx, config.Renamed(name), e.Tags, fallback.Source, fallback.Revision); err != nil {
		return err
	}
	return e.moveFallback(ctx, name)
}
