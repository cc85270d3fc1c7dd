// Package hosting holds what the hosting resources share: private state, and how a fleet is planned, refreshed and applied.
package hosting

import (
	"cmp"
	"context"
	"iter"
	"time"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/apierr"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/budget"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/catalog"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/object"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/rollout"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/scaling"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/shape"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/tf"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/upgrade"
)

// SketchOf returns an object as this run is going to leave it, or nil. If it cannot be read, AWS has the word.
func SketchOf(ctx context.Context, p *tf.Plan, ref catalog.Ref) *catalog.Spec {
	objects := CatalogOf(p.Region)
	if planned := objects.Planned(ref); planned.Creates && !objects.IsNew([]catalog.Ref{ref}) {
		return planned.Sketch
	}
	spec, _ := objects.Spec(ctx, ref, catalog.ThisRun)
	return spec
}

// UpcomingModel returns as much as is known of the model that an argument names, or nil. former is its value in state.
func UpcomingModel(ctx context.Context, p *tf.Plan, name shape.Value, former string) *catalog.Spec {
	switch {
	case !p.IsOnline() || name.IsUnset():
		return nil
	case name.IsSet():
		return SketchOf(ctx, p, catalog.ModelRef(name.Str()))
	}
	objects := CatalogOf(p.Region)
	return cmp.Or(objects.SuccessorOf(catalog.ModelRef(former)).Sketch, objects.AnyUnnamed(apierr.Model))
}

// FleetTimeouts are long: a deployment policy may run for 8 hours, and its rollback as long again. Delete has to wait out an update.
var FleetTimeouts = tf.Timeouts{Create: 4 * time.Hour, Update: 18 * time.Hour, Delete: 18 * time.Hour}

// Private is the private state of the package's types.
type Private struct {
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
	// Former is the specification of a component's fallback, while state shows one that is not verified.
	Former *catalog.ComponentSpecs `json:"former,omitempty"`
	// ByHand lists what refreshes have found changed outside Terraform since the last rollout.
	ByHand []handChange `json:"by_hand,omitempty"`
	// Inherited is set while a component's specification is as hashicorp/aws stored it, with what AWS has filled in.
	Inherited bool `json:"inherited,omitempty"`
	// Withheld are the credentials that an import has left out of state, and how many containers have each.
	Withheld map[string]int `json:"withheld,omitempty"`
	// WrittenAs is fleet.Generation.WrittenAs, from the plan that has seen the configuration until a record has it.
	WrittenAs string `json:"written_as,omitempty"`
	// NeedsDeploy is set from the plan of an update that has more to do than tags, until its apply.
	NeedsDeploy bool `json:"visit,omitempty"`
}

// NewPrivate returns empty private state.
func NewPrivate() any { return new(Private) }

// PrivateOf returns the hosting types' part of private state.
func PrivateOf(m *tf.PrivateState) *Private { return tf.Own[Private](m) }

// RolloutsIn returns the Service of a region, for this run.
func RolloutsIn(r *tf.Region) *rollout.Service {
	return tf.Shared(r, func() *rollout.Service { return rollout.New(r.AWS, r.Workspace, upgrade.Formats{}) })
}

// CatalogOf returns the Catalog of a region, for this run.
func CatalogOf(r *tf.Region) *catalog.Catalog { return RolloutsIn(r).Catalog }

func budgetOf(r *tf.Region) *budget.Service {
	return tf.Shared(r, func() *budget.Service { return budget.New(r.AWS) })
}

// ListOf serves terraform query.
func ListOf(kind apierr.Subject) func(context.Context, *tf.Region, string) iter.Seq2[tf.Listed, error] {
	return func(ctx context.Context, region *tf.Region, nameContains string) iter.Seq2[tf.Listed, error] {
		return func(yield func(tf.Listed, error) bool) {
			filter := catalog.Filter{ByName: true}
			if nameContains != "" {
				filter.NameContains = &nameContains
			}
			for entry, err := range CatalogOf(region).List(ctx, kind, filter) {
				isImportable := false
				if err == nil {
					isImportable, err = RolloutsIn(region).IsImportable(ctx, entry)
				}
				if (isImportable || err != nil) && !yield(tf.Listed{Name: entry.Ref.Name, ARN: entry.ARN}, err) {
					return
				}
			}
		}
	}
}

// SetHolder records the instance's token.
func SetHolder(op *tf.Operation, holder string) {
	PrivateOf(op.Private).Holder = holder
	op.SetString("holder", holder)
}

// HolderOf returns the instance's token, or "" if it has none.
func HolderOf(op *tf.Operation) string {
	return cmp.Or(op.Prior.Get("holder").Str(), PrivateOf(op.Private).Holder)
}

// plannedSubjects has, for each object that this run's plans ask for, what tells the first instance that asked from others.
type plannedSubjects struct{ object.SyncMap[string, string] }

// IsPlannedTwice reports whether another resource instance of this run has asked for the same object. A create could not
// tell that one from a deposed instance, and would take the object over.
func IsPlannedTwice(p *tf.Plan, subject, instance string) bool {
	if p.Region == nil || len(p.Replacing) > 0 { // a replacement is planned once more, as a creation
		return false
	}
	return tf.Shared(p.Region, func() *plannedSubjects { return new(plannedSubjects) }).LoadOrStore(subject, instance) != instance
}
