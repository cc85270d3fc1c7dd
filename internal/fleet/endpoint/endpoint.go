// Package endpoint is the Fleet of an endpoint, whether it serves a configuration of the user's or a deployment's children.
package endpoint

import (
	"context"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/sagemaker"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/apierr"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/catalog"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/fleet"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/object"
)

// Endpoint is the Fleet of one that serves a configuration of the user's. Deployment and Redeploy build on it.
type Endpoint struct {
	Region *fleet.Region
	Name   string
	Config string
	// Triggers stands for values whose change forces a rollout.
	Triggers string
	// Options holds the deployment policy and the retain flags.
	Options sagemaker.UpdateEndpointInput

	// starting is what the new fleet of the last Update starts with.
	starting catalog.Capacities
}

// Subject implements fleet.Fleet.
func (e *Endpoint) Subject() fleet.Subject {
	return fleet.Subject{Ref: catalog.EndpointRef(e.Name), Endpoint: e.Name}
}

// Goal implements fleet.Fleet.
func (e *Endpoint) Goal(ctx context.Context, s fleet.State, planning bool) (fleet.Generation, catalog.Content, error) {
	g, content, err := e.Region.Asked(ctx, []catalog.Ref{catalog.ConfigRef(e.Config)}, s.Serving, planning)
	g.Triggers = e.Triggers
	if err == nil && !planning && !content.Denied && len(content.Missing) > 0 {
		err = apierr.Problemf("Nothing to deploy", "endpoint_config_name needs %s, which does not exist in %s. The endpoint was not changed. "+
			"Check the name and the region.",
			catalog.List(content.Missing), e.Region.AWS.Region)
	}
	return g, content, err
}

// Essence implements fleet.Fleet.
func (*Endpoint) Essence(g fleet.Generation, source catalog.Content) string {
	if source.Essence() == "" {
		return ""
	}
	return object.Hash(source.Essence(), g.Triggers)
}

// Identify implements fleet.Fleet. It takes a copy for what that stands for.
func (e *Endpoint) Identify(ctx context.Context, s fleet.State, found fleet.Generation) (fleet.Generation, error) {
	copied, err := e.Region.CopyMark(ctx, catalog.ConfigRef(found.Config))
	if err != nil || copied.CopyOf == found.Config {
		return found, err
	}
	// A copy may hold live counts; the user's are in its source.
	original, err := e.Region.ContentIfAllowed(ctx, []catalog.Ref{catalog.ConfigRef(copied.CopyOf)}, catalog.ThisRun)
	found.Source, found.Objects, found.Verified = copied.CopyOf, catalog.Union(found.Objects, original.IDs()), copied.Verified
	if original.Config != nil {
		found.Declared = original.Config.Capacities()
	}
	switch was := s.Serving; {
	case found.Held == catalog.Unreadable:
	case found.Source == was.Source && copied.Content == was.Revision:
		found.Asked, found.Revision = was.Asked, was.Revision
		if was.Declared != nil {
			found.Declared = was.Declared
		}
	default: // its stamp is that of no objects: the source may have been edited since the copy was made
		found.Asked, found.Revision = catalog.Edition{Hash: copied.Content, Stamp: copied.Content}, copied.Content
	}
	return found, err
}

// Fits implements fleet.Fleet.
func (*Endpoint) Fits(context.Context, fleet.State) (bool, error) { return true, nil }

// Create implements fleet.Fleet.
func (e *Endpoint) Create(ctx context.Context, config string, tags object.Tags) error {
	in := &sagemaker.CreateEndpointInput{EndpointName: &e.Name, EndpointConfigName: &config, DeploymentConfig: e.Options.DeploymentConfig}
	return e.create(ctx, in, tags)
}

func (e *Endpoint) create(ctx context.Context, in *sagemaker.CreateEndpointInput, tags object.Tags) error {
	in.Tags = tags.SDK()
	return e.Region.CreateOnce(ctx, catalog.EndpointRef(*in.EndpointName), tags, fleet.Change{
		Reached: isOn(*in.EndpointConfigName),
		Call: func(ctx context.Context) error {
			_, err := e.Region.AWS.SageMaker().CreateEndpoint(ctx, in)
			return err
		},
	})
}

func isOn(config string) func(*catalog.Live) bool {
	return func(live *catalog.Live) bool { return strings.EqualFold(live.Config, config) }
}
