// Package serving defines the resources and data sources that host models.
package serving

import (
	"context"
	"iter"
	"time"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/apierr"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/budget"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/catalog"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/rollout"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/scaling"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/tf"
)

// Resources returns the package's resource types.
func Resources() []*tf.Resource {
	return []*tf.Resource{
		modelResource(),
		endpointConfigurationResource(),
		endpointResource(),
		deploymentResource(),
		inferenceComponentResource(),
		autoscalingResource(),
	}
}

// DataSources returns the package's data sources.
func DataSources() []*tf.DataSource {
	return []*tf.DataSource{
		modelData(), endpointConfigurationData(), endpointData(), modelPackageData(),
		imageData(), prebuiltImageData(), jumpStartData(),
	}
}

// Actions returns the package's actions.
func Actions() []*tf.Action { return []*tf.Action{smokeTestAction(), redeployAction()} }

// A deployment policy may run for 8 hours, and its rollback as long again. Delete has to wait out an update.
var fleetTimeouts = tf.Timeouts{Create: 4 * time.Hour, Update: 18 * time.Hour, Delete: 18 * time.Hour}

// memory is the private state of the package's types.
type memory struct {
	// Created tells a model or configuration from a later one of the same name.
	Created time.Time `json:"created,omitzero"`
	// Keepsakes are the copies that were made of its predecessors under the same name.
	Keepsakes []catalog.Ref `json:"keepsakes,omitempty"`
	// Replaced is set only in the plan of a creation. Terraform hands that plan's
	// private state to the deletion that is the other half of a replacement.
	Replaced bool `json:"replaced,omitempty"`

	Record  *rollout.Record  `json:"record,omitempty"`
	Scaling scaling.Progress `json:"scaling,omitzero"`
	// Former is a component's last verified specification, while state shows one that is not.
	Former *catalog.ComponentSpecs `json:"former,omitempty"`
	// ByHand lists what refreshes have found changed outside Terraform since the last rollout.
	ByHand []handChange `json:"by_hand,omitempty"`
	// Inherited is set while a component's specification is as hashicorp/aws stored it, with what AWS has filled in.
	Inherited bool `json:"inherited,omitempty"`
	// Visit is set from the plan of an update that has more to do than tags, until its apply.
	Visit bool `json:"visit,omitempty"`

	// Version 0 of the state format has these in place of Record.
	Serving   *rollout.ServingV0   `json:"serving,omitempty"`
	Component *rollout.ComponentV0 `json:"component,omitempty"`
}

func newMemory() any { return new(memory) }

func memoryOf(m *tf.PrivateState) *memory { return tf.Own[memory](m) }

func rolloutsIn(r *tf.Region) *rollout.Service {
	return tf.Shared(r, func() *rollout.Service { return rollout.New(r.AWS, r.Workspace) })
}

func catalogOf(r *tf.Region) *catalog.Catalog { return rolloutsIn(r).Catalog }

func budgetOf(r *tf.Region) *budget.Service {
	return tf.Shared(r, func() *budget.Service { return budget.New(r.AWS) })
}

// listOf serves terraform query.
func listOf(kind apierr.Subject) func(context.Context, *tf.Region, string) iter.Seq2[tf.Listed, error] {
	return func(ctx context.Context, region *tf.Region, nameContains string) iter.Seq2[tf.Listed, error] {
		return func(yield func(tf.Listed, error) bool) {
			for entry, err := range catalogOf(region).ListOwn(ctx, kind, nameContains) {
				if !yield(tf.Listed(entry), err) {
					return
				}
			}
		}
	}
}
