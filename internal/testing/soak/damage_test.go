package soak

import (
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/sagemaker"
	"github.com/aws/aws-sdk-go-v2/service/sagemaker/types"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/simulator"
)

// In this file, somebody deletes or replaces an object of a kept release.

// latest is not v3, which the enumeration takes for a new edit.
const latest = "registry.example/app:v4"

// releaseThree has latest serve, and returns the configuration that is kept of v2.
func (a *account) releaseThree() simulator.Object {
	for _, image := range []string{v1, v2, latest} {
		a.ours.mustApply(guardedDeployment.with(image))
	}
	kept, _ := truthOf(a.aws).find(ref{configKind, releasesIn(a.ours.refresh(), "endpoint_config_name")[1]})
	return kept
}

func loseConfig(a *account, kept simulator.Object) { check(a.deleteByHand(refOf(kept))) }

func loseModel(a *account, kept simulator.Object) {
	check(a.deleteByHand(ref{modelKind, kept.Models[0]}))
}

func replaceModel(a *account, kept simulator.Object) {
	loseModel(a, kept)
	check(call(a.sageMaker.CreateModel, &sagemaker.CreateModelInput{
		ModelName: &kept.Models[0], ExecutionRoleArn: new(role), PrimaryContainer: &types.ContainerDefinition{Image: new(theirImage)},
	}))
}

func goBack(a *account, kept simulator.Object) {
	check(a.rollBackByHand("live", kept.Name))
	a.rest()
}

type damage func(*account, simulator.Object)

// after sets a scene in which some things have been done to the release that is kept of v2.
func after(steps ...damage) func(*account) {
	return func(a *account) {
		kept := a.releaseThree()
		for _, step := range steps {
			step(a, kept)
		}
	}
}

func damageStories() []story {
	serving, kept := guardedDeployment.with(latest), guardedDeployment.with(v2)
	return []story{
		{name: "damaged-release-is-let-go", good: serving, main: serving, before: after(loseModel)},
		{name: "revert-leaves-a-damaged-release", good: kept, main: kept, before: after(replaceModel, goBack)},
	}
}

func TestDamagedReleaseIsLetGo(t *testing.T) {
	t.Parallel()
	for _, spoil := range []damage{loseConfig, loseModel, replaceModel} {
		eitherWay(t, func(a *account) {
			spoil(a, a.releaseThree())
			a.rest()
			if offered := releasesIn(a.ours.refresh(), "endpoint_config_name")[1]; offered != "" {
				violated("a lost release is not offered", "%s", offered)
			}
			a.ours.mustHaveWarned("An earlier release is lost", true)
			a.ours.mustStartNothing(guardedDeployment.with(latest))
			a.ours.mustKeep(1)
			check(a.ours.invoke(rollBackAction, mishap{}, nil))
			a.ours.mustServe(v1)
		})
	}
}

func TestRollBackToADamagedReleaseChangesNothing(t *testing.T) {
	t.Parallel()
	for _, spoil := range []damage{loseModel, replaceModel} {
		eitherWay(t, func(a *account) {
			kept := a.releaseThree()
			spoil(a, kept)
			mustFail(a.ours.invoke(rollBackAction, mishap{}, nil), "is lost")
			a.ours.mustServe(latest)

			next := guardedDeployment.with(theirImage)
			a.ours.mustFail(next, killedAt(next.updateCall(), 1))
			mustFail(a.ours.invoke(rollBackAction, mishap{}, attrs{"revision": cty.StringVal(kept.Name)}), "is lost")
			a.ours.converge(next)
		})
	}
}

func TestRevertLeavesADamagedReleaseThatServes(t *testing.T) {
	t.Parallel()
	for _, steps := range [][]damage{{replaceModel, goBack}, {goBack, replaceModel}, {goBack, loseModel}} {
		eitherWay(t, func(a *account) {
			after(steps...)(a)
			a.ours.mustApply(guardedDeployment.with(v2))
			a.ours.mustHaveWarned("The release that serves is damaged", true)
			a.ours.mustHaveStarted(1)
			a.ours.converge(guardedDeployment.with(v2))
		})
	}
}

func TestSavedRevertDoesNotTakeADamagedReleaseForItsOwn(t *testing.T) {
	eitherWay(t, func(a *account) {
		kept := a.releaseThree()
		a.ours.afterPlan = func() {
			replaceModel(a, kept)
			goBack(a, kept)
		}
		a.ours.mustRefuse(guardedDeployment.with(v2), "Plan again")
		a.ours.converge(guardedDeployment.with(v2))
	})
}

func TestRollBackNamesWhatHasLostItsTags(t *testing.T) {
	eitherWay(t, func(a *account) {
		kept := a.releaseThree()
		a.stripTags()
		mustFail(a.ours.invoke(rollBackAction, mishap{}, nil), kept.Name)
		goBack(a, kept)
		a.ours.mustStartNothing(guardedDeployment.with(v2))
	})
}
