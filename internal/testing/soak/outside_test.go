package soak

import (
	"context"
	"errors"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/core"
)

// outsideKind is a resource of another provider, such as a DNS record. It makes no call, and fails if its configuration says so.
const outsideKind = "outside"

var errOutside = errors.New("the dependent has failed")

type outsideProvider struct{}

func (outsideProvider) Refresh(_ context.Context, _ string, o *core.Object) (*core.Object, error) {
	return o, nil
}

func (outsideProvider) Plan(_ context.Context, _ core.Resource, o *core.Object, config cty.Value) (core.Change, error) {
	switch {
	case config.IsNull():
		return core.Change{Action: core.Remove}, nil
	case o == nil:
		return core.Change{Action: core.Create, After: config}, nil
	case o.Value.RawEquals(config):
		return core.Change{Action: core.Keep, After: config}, nil
	}
	return core.Change{Action: core.Update, After: config}, nil
}

func (outsideProvider) Apply(_ context.Context, _ string, o *core.Object, config cty.Value, _ core.Change) (*core.Object, error) {
	switch {
	case config.IsNull():
		return nil, nil
	case config.GetAttr("fails").True():
		return o, errOutside
	}
	return &core.Object{Value: config}, nil
}
