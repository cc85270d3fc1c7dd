package soak

import (
	"context"
	"errors"

	"github.com/hashicorp/go-cty/cty"
	"github.com/hashicorp/terraform-plugin-go/tfprotov5"
)

// outsideKind is a resource of another provider, such as a DNS record. It makes no call, and fails if its configuration says so.
const outsideKind = "outside"

var errOutside = errors.New("the dependent has failed")

func outsideSchema() schema {
	return schema{&tfprotov5.SchemaBlock{}, cty.Object(map[string]cty.Type{"id": cty.String, "fails": cty.Bool})}
}

// resourceProvider is what Terraform asks of any provider.
type resourceProvider interface {
	refresh(ctx context.Context, kind string, o *object) (*object, error)
	plan(ctx context.Context, kind string, o *object, config cty.Value) (change, error)
	apply(ctx context.Context, kind string, o *object, config cty.Value, c change) (*object, error)
}

func providerOf(kind string, ours plugin) resourceProvider {
	if kind == outsideKind {
		return outsideProvider{}
	}
	return ours
}

type outsideProvider struct{}

func (outsideProvider) refresh(_ context.Context, _ string, o *object) (*object, error) {
	return o, nil
}

func (outsideProvider) plan(_ context.Context, _ string, o *object, config cty.Value) (change, error) {
	switch {
	case o == nil:
		return change{action: create, after: config}, nil
	case o.value.RawEquals(config):
		return change{action: keep, after: config}, nil
	}
	return change{action: update, after: config}, nil
}

func (outsideProvider) apply(_ context.Context, _ string, o *object, config cty.Value, _ change) (*object, error) {
	switch {
	case config.IsNull():
		return nil, nil
	case config.GetAttr("fails").True():
		return o, errOutside
	}
	return &object{value: config}, nil
}
