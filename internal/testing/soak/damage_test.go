package soak

import (
	"slices"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/sagemaker"
	"github.com/aws/aws-sdk-go-v2/service/sagemaker/types"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/simulator"
)

// In this file, somebody deletes or replaces an object that the provider has made.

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

func replaceModel(a *account, kept simulator.Object) { a.replaceByHand(kept.Models[0]) }

// replaceByHand gives a model's name to one with another image.
func (a *account) replaceByHand(model string) {
	check(a.deleteByHand(ref{modelKind, model}))
	time.Sleep(time.Minute)
	check(call(a.sageMaker.CreateModel, &sagemaker.CreateModelInput{
		ModelName: &model, ExecutionRoleArn: new(role), PrimaryContainer: &types.ContainerDefinition{Image: new(theirImage)},
	}))
}

// servingModel returns the name of the one that the fleet runs.
func (a *account) servingModel() string {
	now := truthOf(a.aws)
	fleet, _ := now.find(a.ours.wanted.fleets()[0])
	l, _ := now.serving(fleet.ID)
	return now.Object(l.Sources[slices.IndexFunc(l.Sources, func(id int) bool { return now.Object(id).Kind == modelKind })]).Name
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
	component := fixedComponent.but(guarded).with(v2)
	return []story{
		{name: "replaced-copy-is-left", good: component, main: component, before: func(a *account) {
			a.ours.mustApply(component.with(v1))
			a.ours.mustApply(component)
			a.replaceByHand(a.servingModel())
		}},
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

func TestRevertThatWaitsForARollbackLeavesADamagedRelease(t *testing.T) {
	eitherWay(t, func(a *account) {
		kept := a.releaseThree()
		replaceModel(a, kept)
		check(a.rollBackByHand("live", kept.Name))
		a.ours.converge(guardedDeployment.with(v2))
	})
}

func TestCopyThatWasReplacedWhileItServesIsLeft(t *testing.T) {
	t.Parallel()
	for _, b := range []blueprint{oneDeployment, fixedNames, fixedComponent} {
		eitherWay(t, func(a *account) {
			b := b.but(guarded).with(v2)
			a.ours.mustApply(b.with(v1))
			a.ours.mustApply(b)
			replaced := a.servingModel()
			a.replaceByHand(replaced)
			a.ours.mustApply(b)
			a.ours.mustHaveWarned("What serves has been changed by hand", true)
			a.ours.mustHaveStarted(1)
			if a.ours.converge(b); a.servingModel() == replaced {
				violated(notServed, "a scale-out would start %s", theirImage)
			}
		})
	}
}

func TestSavedResizeDoesNotTakeAReplacedCopyForItsOwn(t *testing.T) {
	eitherWay(t, func(a *account) {
		b := guardedDeployment.with(v2)
		a.ours.mustApply(b.with(v1))
		a.ours.mustApply(b)
		a.ours.afterPlan = func() { a.replaceByHand(a.servingModel()) }
		a.ours.mustApply(b.but(oneCopy))
		a.ours.mustApply(b.but(oneCopy))
		a.ours.mustHaveWarned("What serves has been changed by hand", true)
	})
}

func TestReplacedBackupIsNoWayBack(t *testing.T) {
	t.Parallel()
	for _, b := range []blueprint{fixedNames, fixedComponent} {
		eitherWay(t, func(a *account) {
			// No way back is left, so the invariants are not told of the test.
			b := b.but(untested).and(func(f attrs) { layout{SmokeTest: true}.withProof(f) })
			a.ours.mustApply(b)
			a.ours.mustFail(b.with(unanswering), killedAt(b.updateCall(), 1))
			a.rest()
			backup := a.aws.Models()[slices.IndexFunc(a.aws.Models(), backupName.MatchString)]
			a.replaceByHand(backup)
			a.ours.mustRefuse(b.with(unanswering), "nothing left to go back to")
			check(a.deleteByHand(ref{modelKind, backup}))
			a.ours.converge(b)
		})
	}
}

func TestReleaseThatWasKeptInTwoRunsIsWhole(t *testing.T) {
	mustEndWell(t, simulator.Options{Quirks: simulator.Quirks{RefuseOwnImageByDigest: true}}, func(a *account) {
		a.ours.mustApply(guardedDeployment.with(awsImage))
		a.ours.mustFail(guardedDeployment.with(v2), killedAt("CreateEndpointConfig", 4))
		a.rest()
		a.ours.mustApply(guardedDeployment.with(v2))
		check(a.ours.invoke(rollBackAction, mishap{}, nil))
		a.ours.mustServe(awsImage)
	})
}
