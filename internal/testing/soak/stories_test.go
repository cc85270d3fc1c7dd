package soak

import (
	"slices"
	"sync/atomic"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/simulator"
)

// story is a few runs that set a scene, and then the main run, which meets a fault at each of its calls in turn.
type story struct {
	name string
	// good is what a revert asks for, and what a new edit starts from. main is what the main run applies.
	good, main blueprint
	// before sets the scene. By default, good is applied.
	before func(*account)
	// destroys makes the main run a destroy.
	destroys bool
	// invokes makes it that of an action.
	invokes string
	// meanwhile is what the other workspace does after the main run.
	meanwhile func(*account)
}

const theirImage = "registry.example/theirs:v1"

var (
	fixedNames     = blueprint{form: asEndpoint, names: fixed, image: v1, tested: true}
	generatedNames = blueprint{form: asEndpoint, names: prefixed, image: v1, tested: true}
	oneDeployment  = blueprint{form: asDeployment, image: v1, tested: true}
	fixedComponent = blueprint{form: asComponent, names: fixed, image: v1, tested: true}

	derivedNames       = fixedNames.but(func(b *blueprint) { b.names, b.createFirst = derived, true })
	generatedComponent = fixedComponent.but(func(b *blueprint) { b.names = prefixed })
)

func createFirst(b *blueprint)  { b.createFirst = true }
func withTwin(b *blueprint)     { b.twin = true }
func guarded(b *blueprint)      { b.guarded, b.count = true, 2 }
func autoscaled(b *blueprint)   { b.maxCapacity = 4 }
func otherType(b *blueprint)    { b.instanceType = large }
func refused(b *blueprint)      { b.refused = true }
func dependentOK(b *blueprint)  { b.dependent = working }
func dependentBad(b *blueprint) { b.dependent = failing }
func renamed(b *blueprint)      { b.modelName = b.prefix + "renamed" }
func theirs(b *blueprint)       { b.prefix, b.image = "their-", theirImage }

func fromNothing(*account) {}

// edited is the story of one edit of the image.
func edited(name string, b blueprint, image string) story {
	return story{name: name, good: b, main: b.with(image)}
}

func created(name string, b blueprint) story {
	return story{name: name, good: b, main: b, before: fromNothing}
}

// afterFailure is a story whose scene is good, and then an edit that fails.
func afterFailure(name string, good, failed, main blueprint) story {
	return story{name: name, good: good, main: main, before: func(a *account) {
		a.ours.mustApply(good)
		a.ours.mustFail(failed, mishap{})
	}}
}

func stories() []story {
	return append([]story{
		created("create-fixed", fixedNames),
		created("create-generated", generatedNames),
		created("create-deployment", oneDeployment),
		created("create-component", fixedComponent.but(autoscaled)),
		{name: "destroy-fixed", good: fixedNames.but(autoscaled), main: fixedNames.but(autoscaled), destroys: true},
		{name: "destroy-deployment", good: oneDeployment, main: oneDeployment, destroys: true},

		edited("fixed-good", fixedNames, v2),
		edited("fixed-fails-test", fixedNames, unanswering),
		edited("fixed-rolled-back", fixedNames.but(createFirst), broken),
		edited("generated-fails-test", generatedNames, unanswering),
		edited("generated-create-first-rolled-back", generatedNames.but(createFirst), broken),
		edited("derived-create-first-fails-test", derivedNames, unanswering),
		edited("deployment-fails-test", oneDeployment, unanswering),
		edited("deployment-rolled-back", oneDeployment, broken),
		edited("component-fixed-fails-test", fixedComponent, unanswering),
		edited("component-generated-rolled-back", generatedComponent, broken),

		edited("shared-generated-fails-test", generatedNames.but(withTwin), unanswering),
		edited("shared-fixed-fails-test", fixedNames.but(withTwin), unanswering),
		edited("guarded-deployment-good", oneDeployment.but(guarded), v2),
		edited("guarded-component-fails-test", generatedComponent.but(guarded), unanswering),
		{name: "autoscaling-moved-aside", good: oneDeployment.but(autoscaled), main: oneDeployment.but(autoscaled).but(otherType)},
		rollingUnderQuota("rolling-under-quota", oneDeployment),

		afterFailure("revert-to-deposed", derivedNames, derivedNames.with(broken), derivedNames),
		oldNameAgain("old-name-again", fixedNames),
		refusedRevert("refused-revert", fixedNames),
		{name: "dependent-fails", good: derivedNames.but(dependentOK), main: derivedNames.with(v2).but(dependentBad)},
		takenOver("deployment-taken-over", oneDeployment),
		staleBackup("stale-backup", fixedNames),
		unreadWayBack("revert-after-failed-read", fixedNames),
		sharedWayBack("shared-way-back", generatedNames),
	}, slices.Concat(neighbourStories(), byteStories(), incidentStories(), damageStories())...)
}

// rollingUnderQuota has room for one batch, and not for a second fleet.
func rollingUnderQuota(name string, b blueprint) story {
	b.rolling, b.count = true, 2
	s := edited(name, b, unanswering)
	s.before = func(a *account) {
		a.aws.SetQuota(small, 3)
		a.ours.mustApply(b)
	}
	return s
}

// oldNameAgain fails to rename the model, and then gives the old name a bad image.
func oldNameAgain(name string, b blueprint) story {
	return afterFailure(name, b, b.with(broken).but(renamed), b.with(unanswering))
}

// refusedRevert asks for the name of a deposed model that still serves, with content that AWS refuses.
func refusedRevert(name string, b blueprint) story {
	b = b.but(createFirst)
	return afterFailure(name, b, b.with(broken).but(renamed), b.but(refused))
}

// takenOver has a fleet inherit create_before_destroy, and fail in its create. The main run
// takes it over, but its dependent fails, so the tainted instance stays deposed.
func takenOver(name string, b blueprint) story {
	b = b.but(dependentOK)
	return story{name: name, good: b, main: b.but(dependentBad), before: func(a *account) { a.ours.mustFail(b.with(unanswering), mishap{}) }}
}

// staleBackup leaves the backup of an earlier model, because the clean-up of that rollout has failed.
func staleBackup(name string, b blueprint) story {
	return story{name: name, good: b.with(v2), main: b.with(unanswering), before: func(a *account) {
		a.ours.mustApply(b)
		stop := a.failOn(func(c simulator.Call) bool { return c.Operation == "DeleteModel" && backupName.MatchString(c.Name) })
		_ = a.ours.apply(b.with(v2)) // It may end with an error or with a warning.
		stop()
		a.ours.checkServing(truthOf(a.aws))
	}}
}

// unreadWayBack reverts after a run in which the first read after the failed smoke test was refused.
func unreadWayBack(name string, b blueprint) story {
	return story{name: name, good: b, main: b, before: func(a *account) {
		a.ours.mustApply(b)
		var tested, failed atomic.Bool
		stop := a.failOn(func(c simulator.Call) bool {
			if c.Operation == "InvokeEndpoint" && slices.ContainsFunc(a.aws.History().Launches, servesBadModel) {
				tested.Store(true)
			}
			return tested.Load() && (c.Operation == "DescribeEndpointConfig" || c.Operation == "DescribeModel") && !failed.Swap(true)
		})
		a.ours.mustFail(b.with(unanswering), mishap{})
		stop()
	}}
}

func servesBadModel(l simulator.Launch) bool { return l.Serves() && l.Fails }

// sharedWayBack has the first of two fleets end unverified on a bad model, because its test is denied once it serves.
// The second has no test, and so moves on and cleans up in the same run.
func sharedWayBack(name string, b blueprint) story {
	b.twin, b.untestedTwin = true, true
	return story{name: name, good: b, main: b.with(unanswering), before: func(a *account) {
		a.ours.mustApply(b)
		a.ours.mustFail(b.with(unanswering), mishap{kind: denial, at: callID{"InvokeEndpoint", 1}, since: b.updateCall()})
	}}
}

// neighbourStories have a second workspace.
func neighbourStories() []story {
	lender := fixedNames.but(theirs).but(func(b *blueprint) { b.noFleet = true })
	borrower := generatedNames.but(func(b *blueprint) { b.borrowedModel = lender.name(modelSlot) })
	return []story{
		{name: "borrow-and-move-off", good: borrower, main: generatedNames.with(unanswering), before: func(a *account) {
			a.theirs.mustApply(lender)
			a.ours.mustApply(borrower)
		}},
		claimBorrowed("claim-the-borrowed-name", generatedNames),
		lend("lend-model", fixedNames, func(b *blueprint) { b.borrowedModel = fixedNames.name(modelSlot) }),
		lend("lend-configuration", fixedNames, func(b *blueprint) { b.borrowedConfig = fixedNames.name(configSlot) }),
		claimWayBack("claim-their-way-back", fixedNames),
	}
}

// claimBorrowed runs the other workspace's model, fails to move off it, and then declares a model of that name.
func claimBorrowed(name string, b blueprint) story {
	lender := fixedNames.but(theirs)
	shared := lender.name(modelSlot)
	return story{name: name, good: b, main: b.but(func(b *blueprint) { b.modelName = shared }), before: func(a *account) {
		a.theirs.mustApply(lender)
		a.ours.mustApply(b.but(func(b *blueprint) { b.borrowedModel = shared }))
		a.ours.mustFail(b.with(broken), mishap{})
	}}
}

// lend edits what the other workspace runs, which then moves to objects of its own.
func lend(name string, b blueprint, borrow func(*blueprint)) story {
	own := generatedNames.but(theirs)
	return story{
		name: name, good: b, main: b.with(v2),
		before: func(a *account) {
			a.ours.mustApply(b)
			a.theirs.mustApply(own.but(borrow))
		},
		meanwhile: func(a *account) {
			a.theirs.mustFail(own.with(unanswering), mishap{})
			a.theirs.converge(own)
		},
	}
}

// claimWayBack declares a model whose name is that of what the other workspace's killed rollout has to go back to.
func claimWayBack(name string, their blueprint) story {
	their = their.but(theirs)
	bad := their.with(unanswering).but(renamed)
	good := blueprint{form: asEndpoint, names: fixed, image: v1, noFleet: true}
	return story{
		name: name, good: good, main: good.but(func(b *blueprint) { b.modelName = their.name(modelSlot) }),
		before: func(a *account) {
			a.theirs.mustApply(their)
			a.theirs.mustFail(bad, killedAt(their.updateCall(), 1))
			a.rest()
		},
		meanwhile: func(a *account) {
			a.theirs.mustFail(bad, mishap{})
			a.theirs.converge(bad.with(theirImage))
		},
	}
}
