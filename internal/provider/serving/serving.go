// Package serving defines the resources and data sources that host models.
package serving

import (
	"cmp"
	"context"
	"iter"
	"time"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/apierr"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/budget"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/catalog"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/rollout"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/scaling"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/shape"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/tf"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/upgrade"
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

// private is the private state of the package's types.
type private struct {
	// Created tells a model or configuration from a later one of the same name.
	Created time.Time `json:"created,omitzero"`
	// Holder repeats the attribute, which hashicorp/aws drops if it is used in between.
	Holder string `json:"holder,omitempty"`
	// Backups are the copies that were made of its predecessors under the same name.
	Backups []catalog.Ref `json:"keepsakes,omitempty"`
	// Replaced is set only in the plan of a creation. Terraform hands that plan's
	// private state to the deletion that is the other half of a replacement.
	Replaced bool `json:"replaced,omitempty"`

	// Private holds a fleet's record, in whatever format it was stored.
	upgrade.Private
	Scaling scaling.Progress `json:"scaling,omitzero"`
	// Former is a component's last verified specification, while state shows one that is not.
	Former *catalog.ComponentSpecs `json:"former,omitempty"`
	// ByHand lists what refreshes have found changed outside Terraform since the last rollout.
	ByHand []handChange `json:"by_hand,omitempty"`
	// Inherited is set while a component's specification is as hashicorp/aws stored it, with what AWS has filled in.
	Inherited bool `json:"inherited,omitempty"`
	// NeedsDeploy is set from the plan of an update that has more to do than tags, until its apply.
	NeedsDeploy bool `json:"visit,omitempty"`
}

func newPrivate() any { return new(private) }

func privateOf(m *tf.PrivateState) *private { return tf.Own[private](m) }

func rolloutsIn(r *tf.Region) *rollout.Service {
	return tf.Shared(r, func() *rollout.Service { return rollout.New(r.AWS, r.Workspace, upgrade.Formats{}) })
}

func catalogOf(r *tf.Region) *catalog.Catalog { return rolloutsIn(r).Catalog }

func budgetOf(r *tf.Region) *budget.Service {
	return tf.Shared(r, func() *budget.Service { return budget.New(r.AWS) })
}

// listOf serves terraform query.
func listOf(kind apierr.Subject) func(context.Context, *tf.Region, string) iter.Seq2[tf.Listed, error] {
	return func(ctx context.Context, region *tf.Region, nameContains string) iter.Seq2[tf.Listed, error] {
		return func(yield func(tf.Listed, error) bool) {
			filter := catalog.Filter{ByName: true}
			if nameContains != "" {
				filter.NameContains = &nameContains
			}
			for entry, err := range catalogOf(region).List(ctx, kind, filter) {
				isUsers := false
				if err == nil {
					isUsers, err = rolloutsIn(region).IsUsers(ctx, entry)
				}
				if (isUsers || err != nil) && !yield(tf.Listed{Name: entry.Ref.Name, ARN: entry.ARN}, err) {
					return
				}
			}
		}
	}
}

func holderField() shape.Field {
	return shape.String("holder", "A random token that the object's `terraform-provider-sagemaker:owner` tag has too. "+
		"A destroy leaves an object alone whose tag names another.").Output().Unmapped()
}

func setHolder(op *tf.Operation, holder string) {
	privateOf(op.Private).Holder = holder
	op.SetString("holder", holder)
}

func holderOf(op *tf.Operation) string {
	return cmp.Or(op.Prior.Get("holder").Str(), privateOf(op.Private).Holder)
}
