// Package fleet says what a rollout needs to know of a fleet: an endpoint or an inference component.
// The packages below it implement Fleet. They say which calls to make, and package rollout decides when.
package fleet

import (
	"context"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/catalog"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/custody"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/guardrail"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/object"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/proof"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/scaling"
)

// Region is what there is for working on the fleets of one region, for one run of Terraform.
type Region struct {
	*custody.Gate
	Scaling *scaling.Service

	leaving object.SyncMap[Deletion, bool]
}

// Fleet is what an endpoint and an inference component do differently. Only Create writes.
type Fleet interface {
	Subject() Subject
	// Goal returns the generation that is asked for, and what it holds. While planning, that is as this run is going to find it.
	Goal(ctx context.Context, s State, planning bool) (Generation, catalog.Content, error)
	// Essence is Generation.Essence, given what the generation's source holds.
	Essence(g Generation, source catalog.Content) string
	// Identify completes a generation that AWS shows and no record names.
	Identify(ctx context.Context, s State, found Generation) (Generation, error)
	// Fits reports whether the goal needs no other instances than those of the same generation that serve.
	Fits(ctx context.Context, s State) (bool, error)

	// Update returns the way to the goal. Before the create, it has only Config and Orders.
	Update(ctx context.Context, s State) (Update, error)
	// Create creates the fleet on what Update has named.
	Create(ctx context.Context, config string, tags object.Tags) error
	// Candidate returns the one that the target needs. served is what has passed the present tests, and may be empty.
	Candidate(ctx context.Context, s State, name string, served catalog.Content) (*Candidate, error)
	// Revert returns the way back to the fallback, or nil if that would change nothing.
	Revert(ctx context.Context, s State, way WayBack) (*Update, error)
	// Resize returns the changes in place that lead to some capacities, or to the goal's for nil. The traffic moves as a policy says.
	Resize(ctx context.Context, s State, to catalog.Capacities, policy guardrail.Policy) (Resize, error)
}

// Subject names a fleet.
type Subject struct {
	catalog.Ref
	// Deployment is set if the fleet makes its own configuration and models.
	Deployment string
	// Endpoint answers the fleet's requests. For a component, that and Variant, which may be "", are its host.
	Endpoint, Variant string
}

// State is where a fleet stands.
type State struct {
	// Live is the last read; nil if there is no such fleet.
	Live                            *catalog.Live
	Serving, Target, Fallback, Goal Generation
	// Content is the goal's.
	Content catalog.Content
	Tags    object.Tags
	// TestedVariants are those that a smoke test or a replay names, and Concurrency is how many requests those send at a time.
	TestedVariants []string
	Concurrency    int
	// Capacity is what Fallback ran with, and Aside the autoscaling that is deregistered for the time being.
	Capacity catalog.Capacities
	Aside    []scaling.Saved
	// Sent lists the members of a component's specification that unfinished rollouts have set.
	Sent []string
	// Digests are those that the next instances are to start from. Tested has the models that they were found with, if any.
	Digests catalog.Digests
	Tested  catalog.Content
	// Reviewed is nil if the plan has not seen the fleet at rest, and once this run has changed it.
	Reviewed *Reviewed
	// Fast says that the goal is the previous generation, which takes no stages.
	Fast bool
	// Prepared says that this run has made the goal's objects.
	Prepared bool
}

// Change is one call that keeps a fleet busy for a while.
type Change struct {
	Call func(context.Context) error
	// Reached reports whether a read shows its result.
	Reached func(*catalog.Live) bool
	// Missed words a change in place that SageMaker has given up.
	Missed func(*catalog.Live) error
	// Watched are the variants that it gives more traffic, if they are to be watched before the next change.
	Watched []string
}

// Update is the way to another generation.
type Update struct {
	// Config names what is deployed, as in Generation. Orders make it exist.
	Config string
	Orders []custody.Order
	// Send returns the call, with the rollout block's stages and alarms.
	Send func(stages guardrail.Stages, alarms []string) Change
	// InBatches, if set, is for a call without a policy that finds no room for a whole second fleet.
	InBatches *Change
	// IsMoot says that the fleet runs that already: a component's new tag has resolved to the digest that it was started from.
	IsMoot bool

	// Guarded describes the update to the guardrails. Alarms are those of deployment_config.
	// Planned is Guarded with the sizes that the plan has seen.
	Guarded, Planned guardrail.Fleet
	Alarms           []string
	// InTheWay are the scalable targets that SageMaker is known to refuse the update for.
	InTheWay scaling.Targets
	// Sent is State.Sent with this update.
	Sent []string
}

// Candidate is a throwaway fleet that no customer knows of.
type Candidate struct {
	// Create is nil if all that the target runs is known to have passed.
	Create func(context.Context, object.Tags) error
	// Kept are the digests of the variants that it leaves out for that reason.
	Kept catalog.Digests
	// Config is what an endpoint needs for that.
	Config *catalog.Spec
	// Due picks the variants to test.
	Due proof.Due
	// Adapters are loaded into a component's candidate once that is in service.
	Adapters []Adapter
	// OnlyHosts says that the candidate is a copy of an adapter's base, so that the tests are for that adapter.
	OnlyHosts bool
	// OnlyTakesQuota says that it has no other room that the update needs, such as a reservation or a component's instances.
	OnlyTakesQuota bool
}

// Adapter is the candidate of one.
type Adapter struct {
	Ref catalog.Ref
	// Of is the adapter that it stands for.
	Of     *catalog.Live
	Create func(context.Context, object.Tags) error
}

// WayBack is the content of the fallback, as it was when that served.
type WayBack struct {
	catalog.Content
	// Backups stand for those of its objects that have been replaced since.
	Backups map[catalog.Ref]catalog.Ref
}

// Resize is a series of changes in place.
type Resize struct {
	// Orders make objects again that were deleted by hand.
	Orders  []custody.Order
	Wanted  catalog.Capacities
	Changes []Change
	// Grows says that it starts instances or copies.
	Grows bool
}
