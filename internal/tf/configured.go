package tf

import (
	"cmp"
	"context"
	"reflect"
	"sync"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/awsclient"
)

// Configured is one provider block, for one run of Terraform.
type Configured struct {
	// Session is opened late, and so only if it is needed, when the block has values that are unknown at plan.
	Session       func(context.Context) (*awsclient.Session, error)
	Tags          TagPolicy
	RegionUnknown bool
	// Workspace stands for the state that this run works on.
	Workspace string

	regions sync.Map // name to *Region
	claims  claims
}

// Region is what the provider has for working in one region.
type Region struct {
	AWS       *awsclient.Clients
	Workspace string

	shared sync.Map
}

// Shared returns the region's one T, which build makes if there is none yet.
func Shared[T any](r *Region, build func() *T) *T {
	key := reflect.TypeFor[T]()
	stored, ok := r.shared.Load(key)
	if !ok {
		stored, _ = r.shared.LoadOrStore(key, build())
	}
	value, _ := stored.(*T)
	return value
}

// in resolves any spelling of a region, or none for the provider's own.
func (c *Configured) in(ctx context.Context, spelled string) (*Region, error) {
	session, err := c.Session(ctx)
	if err != nil {
		return nil, err
	}
	name, err := session.Resolve(cmp.Or(spelled, session.Region()))
	if err != nil {
		return nil, AttributeErrorf("region", "Invalid region", "region %w", err)
	}
	stored, _ := c.regions.LoadOrStore(name, &Region{AWS: session.Clients(name), Workspace: c.Workspace})
	region, _ := stored.(*Region)
	return region, nil
}
