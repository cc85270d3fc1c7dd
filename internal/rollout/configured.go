package rollout

import (
	"context"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/apierr"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/catalog"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/object"
)

// Configured is the Source of an endpoint that serves a configuration of the user's.
type Configured struct {
	Config string
	// Triggers stands for values whose change forces a rollout.
	Triggers string
}

func (c Configured) aim(ctx context.Context, e *endpoint, planning bool) (Generation, catalog.Content, error) {
	g, content, err := e.asked(ctx, c.Config, planning)
	g.Triggers = c.Triggers
	if err == nil && !planning && !e.blind && len(content.Missing) > 0 {
		err = apierr.Problemf("Nothing to deploy", "endpoint_config_name needs %s, which does not exist in %s. The endpoint was not changed.",
			catalog.List(content.Missing), e.Catalog.AWS.Region)
	}
	return g, content, err
}

func (Configured) label(found Generation) Generation                { return found }
func (Configured) parent() string                                   { return "" }
func (Configured) provide(context.Context, *endpoint) error         { return nil }
func (Configured) isStale(context.Context, *endpoint) (bool, error) { return false, nil }
func (Configured) fits(context.Context, *endpoint) (bool, error)    { return true, nil }
func (Configured) adjust(context.Context, *endpoint) error          { return nil }

func (Configured) leavings(_ context.Context, e *endpoint, failed bool) (catalog.Sweep, error) {
	return e.plainLeavings(failed), nil
}

func (Configured) essence(g Generation, source catalog.Content) string {
	if source.Essence() == "" {
		return ""
	}
	return object.Hash(source.Essence(), g.Triggers)
}
