package soak

import (
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/sagemaker"
)

func TestFastRevertIsForAReleaseThatHasPassed(t *testing.T) {
	eachFleet(t, func(a *account, b blueprint) {
		a.ours.mustApply(b.with(v3))
		a.ours.mustApply(b)
		a.ours.mustApply(b.with(v2))
		a.aws.MoveTag(v1, unanswering)
		if err := a.ours.apply(b); b.form != asComponent { // AWS need not show the digest of a component's model
			check(err)
			a.ours.mustHaveStarted(0)
			a.ours.mustServe(v1)
		}
	})
}

func TestFastRevertIsNotForAReleaseThatHadNoTest(t *testing.T) {
	eachFleet(t, func(a *account, b blueprint) {
		a.ours.mustApply(b.with(unanswering).but(untested))
		a.ours.mustApply(b.with(v2).but(untested))
		a.ours.mustRefuse(b.with(unanswering), "failed on a candidate")
	})
}

func TestFastRevertIsNotForAReleaseThatWasFailing(t *testing.T) {
	eachFleet(t, func(a *account, b blueprint) {
		a.ours.mustApply(b.with(flaky))
		a.ours.mustApply(b.with(v2))
		a.ours.mustRefuse(b.with(flaky), "rollout.max_error_percent")
		a.ours.mustHaveStarted(1)
		a.ours.mustServe(v2)
	})
}

func TestFastRevertIsNotForAnotherSecret(t *testing.T) {
	eachFleet(t, func(a *account, b blueprint) {
		b = b.but(secret(rightSecret, 1))
		a.ours.mustApply(b)
		a.ours.mustApply(b.with(v2))
		a.ours.mustRefuse(b.but(secret(wrongSecret, 1)), "failed on a candidate")
	})
}

func TestFastRevertIsStillWatched(t *testing.T) {
	eachFleet(t, func(a *account, b blueprint) {
		a.aws.SetIdle(b.name(fleetSlot), true) // so that nothing has shown it to fail
		a.aws.SetIdle(b.name(hostSlot), true)
		a.ours.mustApply(b.with(flaky))
		a.ours.mustApply(b.with(v2))
		a.aws.SetIdle(b.name(fleetSlot), false)
		a.aws.SetIdle(b.name(hostSlot), false)
		a.ours.mustRefuse(b.with(flaky), "rollout.max_error_percent")
		a.ours.mustServe(v2)
	})
}

// hotfix moves the endpoint by hand to the configuration of the other workspace.
func (a *account) hotfix() {
	their := fixedNames.but(theirs).but(func(b *blueprint) { b.count = 2 })
	a.theirs.mustApply(their)
	check(call(a.sageMaker.UpdateEndpoint, &sagemaker.UpdateEndpointInput{
		EndpointName: new("live"), EndpointConfigName: new(their.name(configSlot)),
	}))
	a.rest()
}

func TestFastRevertIsNotForWhatAnOperatorHasFledFrom(t *testing.T) {
	t.Parallel()
	for _, b := range []blueprint{fixedNames.but(guarded), oneDeployment.but(guarded)} {
		eitherWay(t, func(a *account) {
			a.ours.mustApply(b.with(flaky))
			a.hotfix()
			a.ours.mustRefuse(b.with(flaky), "rollout.max_error_percent")
			a.ours.mustHaveStarted(1)
			a.ours.mustServe(theirImage)
			a.ours.converge(b)
		})
	}
}

func TestFastRevertThatHasFailedIsNotRepeated(t *testing.T) {
	eitherWay(t, func(a *account) {
		b := oneDeployment.but(guarded)
		a.aws.SetIdle("live", true)
		a.ours.mustApply(b.with(flaky))
		a.ours.mustApply(b.with(v2))
		a.aws.SetIdle("live", false)
		for candidates := range 2 {
			a.ours.mustRefuse(b.with(flaky), "rollout.max_error_percent")
			a.ours.mustHaveStarted(candidates)
		}
	})
}

func TestFastRevertIsNotForBytesThatCannotBeTold(t *testing.T) {
	eitherWay(t, func(a *account) {
		b := oneDeployment.but(guarded).but(withArtifact)
		a.sim.Deny("s3:GetObject")
		a.ours.mustApply(b)
		a.ours.mustApply(b.with(v2))
		a.aws.Overwrite(artifact, "flaky")
		a.ours.mustRefuse(b, "rollout.max_error_percent")
		a.ours.mustHaveHad(v1+" flaky", canaryPercent)
	})
}
