package soak

import (
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/simulator"
)

// slowToDelete keeps a candidate in the account for longer than the update that follows it.
func slowToDelete(t *testing.T, forms map[string]blueprint, story func(*account, blueprint)) {
	durations := brief
	durations.Delete = time.Minute
	for name, b := range forms {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			mustEndWell(t, simulator.Options{Durations: durations}, func(a *account) {
				b.tested, b.guarded = true, true
				story(a, b.but(withArtifact))
				a.rest()
			})
		})
	}
}

// mustUpdateBesideCandidate rolls out, and requires the last update to find a candidate in the account, or none.
func (a *account) mustUpdateBesideCandidate(b blueprint, wanted bool) {
	found := false
	defer a.sim.Intercept(func(c simulator.Call) *simulator.Fault {
		if c.Operation == b.updateCall() {
			found = a.hasCandidate()
		}
		return nil
	})()
	a.ours.converge(b)
	if found != wanted {
		violated("the update waits for the candidate's deletion only if it needs the room", "it has found one: %v", found)
	}
}

// hasCandidate counts one that is being deleted.
func (a *account) hasCandidate() bool {
	return slices.ContainsFunc(slices.Concat(a.aws.Endpoints(), a.aws.Components()), isCandidate)
}

var (
	ownInstances    = map[string]blueprint{"endpoint": {form: asEndpoint, image: v1}, "deployment": {form: asDeployment, image: v1}}
	sharedInstances = map[string]blueprint{"component": {form: asComponent, image: v1}}
)

func TestUpdateDoesNotWaitForTheCandidateToGo(t *testing.T) {
	slowToDelete(t, ownInstances, func(a *account, b blueprint) {
		a.ours.mustApply(b)
		a.mustUpdateBesideCandidate(b.with(v2), true)
	})
}

func TestUpdateWaitsForTheCandidatesQuota(t *testing.T) {
	slowToDelete(t, ownInstances, func(a *account, b blueprint) {
		a.aws.SetQuota(small, 2)
		a.ours.mustApply(b)
		a.mustUpdateBesideCandidate(b.with(v2), false)
	})
}

func TestUpdateOfAComponentWaitsForTheCandidatesRoom(t *testing.T) {
	slowToDelete(t, sharedInstances, func(a *account, b blueprint) {
		a.ours.mustApply(b)
		a.mustUpdateBesideCandidate(b.with(v2), false)
	})
}

// When the second endpoint's turn comes, three instances are in use: its own, the first one's, and that one's candidate.
func TestAnotherEndpointWaitsForACandidatesQuota(t *testing.T) {
	for name, quota := range map[string]int{"to start its candidate": 3, "to be updated": 4} {
		t.Run(name, func(t *testing.T) {
			slowToDelete(t, ownInstances, func(a *account, b blueprint) {
				b.twin = true
				a.ours.mustApply(b)
				isSecondCandidate := func(c simulator.Call) bool { return isCandidate(c.Name) && strings.HasPrefix(c.Name, b.name(twinSlot)) }
				a.once(isSecondCandidate, func() { a.aws.SetQuota(small, quota) })
				a.ours.converge(b.with(v2))
			})
		})
	}
}

func TestArtifactThatChangesInTheWaitForQuotaIsNotShipped(t *testing.T) {
	slowToDelete(t, ownInstances, func(a *account, b blueprint) {
		a.aws.SetQuota(small, 2)
		a.aws.Overwrite(artifact, "first")
		a.ours.mustApply(b)
		a.once(func(c simulator.Call) bool { return c.Operation == "UpdateEndpoint" }, func() { a.aws.Overwrite(artifact, "unanswering") })
		a.ours.mustRefuse(b.with(v2), "An artifact has changed")
		a.ours.mustServe(v1)
	})
}

func TestCandidateThatSageMakerFailsToDeleteIsNotForgotten(t *testing.T) {
	slowToDelete(t, ownInstances, func(a *account, b blueprint) {
		a.ours.mustApply(b)
		a.ours.mustApply(b.with(v2))
		if !a.hasCandidate() {
			violated("the story has a candidate that outlasts its apply", "there is none")
		}
		var isDeletedAgain atomic.Bool
		defer a.sim.Intercept(func(c simulator.Call) *simulator.Fault {
			if c.Operation == "DeleteEndpoint" {
				isDeletedAgain.Store(true)
			}
			if c.Operation == "DescribeEndpoint" && isCandidate(c.Name) && !isDeletedAgain.Load() {
				return &simulator.Fault{Reports: map[string]any{"EndpointStatus": "Failed"}}
			}
			return nil
		})()
		a.ours.converge(b.with(v2))
		if !isDeletedAgain.Load() {
			violated(leftOver, "the candidate is not deleted again")
		}
	})
}
