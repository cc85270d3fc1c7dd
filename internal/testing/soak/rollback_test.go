package soak

import (
	"fmt"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/simulator"
)

var guardedDeployment = oneDeployment.but(guarded)

func keeping(n int) func(attrs) { return func(a attrs) { a["keep_releases"] = number(n) } }

func shippedAgain(a attrs) { a["triggers"] = cty.MapVal(attrs{"again": cty.StringVal("1")}) }

// mustKeep requires how many releases have a configuration beside the one that serves, in state and in AWS.
func (w *workspace) mustKeep(n int) {
	named := slices.DeleteFunc(releasesIn(w.refresh(), "endpoint_config_name"), func(name string) bool { return name == "" })
	exist := slices.DeleteFunc(slices.Clone(named), func(name string) bool { return !slices.Contains(w.aws.Configs(), name) })
	if len(named) != n+1 || len(exist) != n+1 {
		violated(fmt.Sprint("it keeps ", n), "state names %v, and AWS has %v", named, w.aws.Configs())
	}
	w.keeps = n
	w.checkLeftovers()
	w.keeps = keptByDefault
}

// mustStartNothing requires that an apply converges with no new instances.
func (w *workspace) mustStartNothing(b blueprint) {
	launches := len(w.aws.History().Launches)
	if w.converge(b); len(w.aws.History().Launches) > launches {
		violated("no fleet is started", "%v", w.aws.History().Launches[launches:])
	}
}

func TestHistorySaysHowEachAttemptHasEnded(t *testing.T) {
	eachFleet(t, func(a *account, b blueprint) {
		a.ours.mustApply(b)
		a.ours.mustApply(b.with(v2))
		a.ours.mustRefuse(b.with(unanswering))
		a.ours.mustRefuse(b.with(flaky))
		a.ours.mustShow("rolled back", "stopped on the candidate", "serving", "replaced")
		for range 8 {
			a.ours.mustRefuse(b.with(unanswering))
		}
		if got := releasesIn(a.ours.refresh(), "outcome"); len(got) != 10 || !slices.Contains(got, "serving") {
			violated("it has ten attempts, and the one that serves", "%q", got)
		}
	})
}

func TestHistoryHasAnAttemptThatWasKilled(t *testing.T) {
	eitherWay(t, func(a *account) {
		a.ours.inCanary(guardedDeployment, v2)
		a.ours.mustShow("unfinished", "serving")
		a.rest()
		a.ours.converge(guardedDeployment.with(v2))
		a.ours.mustShow("serving", "replaced")
		a.ours.mustKeep(1)
	})
}

func TestKeptReleasesRunTheDigestsThatServed(t *testing.T) {
	t.Parallel()
	for _, b := range []blueprint{guardedDeployment, oneDeployment.but(untested)} {
		eitherWay(t, func(a *account) {
			for _, image := range []string{theirImage, v1, v2, v3} {
				a.ours.mustApply(b.with(image))
			}
			a.ours.mustKeep(2)
			a.aws.MoveTag(v1, unanswering)
			a.aws.MoveTag(v2, unanswering)
			for _, image := range []string{v2, v1} {
				check(a.ours.invoke(rollBackAction, mishap{}, nil))
				a.ours.mustServe(image)
			}
			mustFail(a.ours.invoke(rollBackAction, mishap{}, nil), "has no earlier release")
			a.ours.mustHold(b.with(v3), "was rolled back")
			a.ours.mustHold(b.with(v2), "was rolled back")
			a.ours.mustStartNothing(b)
		})
	}
}

func TestRollbackHolds(t *testing.T) {
	t.Parallel()
	b := guardedDeployment
	for name, rollBack := range map[string]func(a *account, release func(attribute string) string){
		"by its revision": func(a *account, release func(string) string) {
			check(a.ours.invoke(rollBackAction, mishap{}, attrs{"revision": cty.StringVal(release("revision"))}))
		},
		"by hand": func(a *account, release func(string) string) {
			check(a.rollBackByHand("live", release("endpoint_config_name")))
			a.ours.mustHold(b.with(v3), "once its update is over")
			a.rest()
		},
	} {
		t.Run(name, func(t *testing.T) {
			eitherWay(t, func(a *account) {
				for _, image := range []string{v1, v2, v3} {
					a.ours.mustApply(b.with(image))
				}
				rollBack(a, func(attribute string) string { return releasesIn(a.ours.refresh(), attribute)[2] })
				a.ours.mustServe(v1)
				a.ours.mustHold(b.with(v3).but(func(b *blueprint) { b.count = 3 }), "was rolled back")
				a.ours.mustShow("serving", "withdrawn", "replaced", "replaced")
				a.ours.mustStartNothing(b)
				a.ours.mustHold(b.with(v3), "was rolled back")

				a.ours.mustApply(b.with(v3).and(shippedAgain))
				a.ours.mustHaveStarted(1)
				check(a.ours.invoke(rollBackAction, mishap{}, nil))
				a.ours.mustServe(v1)
			})
		})
	}
}

func TestRollbackThatTimesOutAdvisesAsAnAction(t *testing.T) {
	mustEndWell(t, simulator.Options{Durations: realistic}, func(a *account) {
		a.ours.mustApply(guardedDeployment)
		a.ours.mustApply(guardedDeployment.with(v2))
		err := a.ours.invoke(rollBackAction, mishap{}, attrs{"timeout": cty.StringVal("10s")})
		mustFail(err, "may still have traffic")
		mustFail(err, "raise the action's timeout")
		a.rest()
		a.ours.converge(guardedDeployment)
	})
}

func TestRollBackEndsAlthoughItCannotCleanUp(t *testing.T) {
	eitherWay(t, func(a *account) {
		a.ours.mustApply(guardedDeployment)
		a.ours.mustApply(guardedDeployment.with(v2))
		var refusals atomic.Int32 // a later attempt gets through, so that one which never gives up fails the test and does not hang it
		stop := a.failOn(func(c simulator.Call) bool { return c.Operation == "DeleteTags" && refusals.Add(1) < 10 })
		check(a.ours.invoke(rollBackAction, mishap{}, nil))
		if stop(); refusals.Load() != 1 {
			violated("it tries once", "%d times", refusals.Load())
		}
		a.ours.mustServe(v1)
		a.ours.mustHold(guardedDeployment.with(v2), "was rolled back")
		a.ours.converge(guardedDeployment)
	})
}

func TestSavedPlanDoesNotUndoARollback(t *testing.T) {
	eitherWay(t, func(a *account) {
		a.ours.mustApply(guardedDeployment)
		a.ours.mustApply(guardedDeployment.with(v2))
		kept := releasesIn(a.ours.refresh(), "endpoint_config_name")[1]
		a.ours.mustBeOutOfDate(guardedDeployment.with(v3), func() {
			check(a.rollBackByHand("live", kept))
			a.rest()
		}, "has been moved")
	})
}

func TestRollbackKeepsTheInstancesAndTheAutoscaling(t *testing.T) {
	eitherWay(t, func(a *account) {
		b := guardedDeployment.but(autoscaled)
		a.ours.mustApply(b)
		a.ours.mustApply(b.with(v2))
		a.scale(b, 4)()
		check(a.ours.invoke(rollBackAction, mishap{}, nil))
		a.ours.mustRun(4)
		a.ours.mustStartNothing(b)
		a.ours.mustRun(4)
	})
}

func TestRollBackLeavesAModelThatAKilledApplyWasWatching(t *testing.T) {
	eitherWay(t, func(a *account) {
		b := guardedDeployment
		a.ours.mustApply(b.with(v3))
		a.ours.inCanary(b, v2)
		a.rest()
		check(a.ours.invoke(rollBackAction, mishap{}, nil))
		a.ours.mustServe(v1)
		a.ours.mustHold(b.with(v2), "was aborted")
		a.ours.mustStartNothing(b)
		a.ours.mustKeep(1)
	})
}

func TestRevertToAnyKeptReleaseIsFast(t *testing.T) {
	eitherWay(t, func(a *account) {
		b := guardedDeployment.but(withArtifact)
		for _, image := range []string{v1, v2, v3} {
			a.ours.mustApply(b.with(image))
		}
		a.ours.mustApply(b)
		a.ours.mustHaveStarted(0)
		a.ours.mustApply(b.with(v3)) // it was fled from
		a.ours.mustHaveStarted(1)
	})
}

func TestReleaseWhoseSecretOrArtifactHasChangedIsNotKept(t *testing.T) {
	eitherWay(t, func(a *account) {
		b := guardedDeployment.but(secret(rightSecret, 1)).but(withArtifact)
		a.ours.mustApply(b)
		a.ours.mustApply(b.with(v2))
		a.ours.mustKeep(1)
		b = b.but(secret("another", 2))
		a.ours.mustApply(b.with(v2))
		a.ours.mustKeep(0)

		a.ours.mustApply(b.with(v3))
		a.aws.Overwrite(artifact, "retrained")
		mustFail(a.ours.invoke(rollBackAction, mishap{}, nil), "has been overwritten")
		a.ours.mustApply(b.with(v3).and(shippedAgain))
		if kept := releasesIn(a.ours.refresh(), "endpoint_config_name")[1]; kept != "" {
			violated("what has lost its artifact is not kept", "%s", kept)
		}
	})
}

func TestKeepReleasesCanBeLowered(t *testing.T) {
	eitherWay(t, func(a *account) {
		for _, image := range []string{v1, v2, v3} {
			a.ours.mustApply(guardedDeployment.with(image))
		}
		for n := 1; n >= 0; n-- {
			a.ours.mustStartNothing(guardedDeployment.with(v3).and(keeping(n)))
			a.ours.mustKeep(n)
		}
		a.ours.mustApply(guardedDeployment.with(v2).and(keeping(0)))
		a.ours.mustHaveStarted(0)
		a.ours.mustKeep(0)
	})
}

func TestImportSweepsWhatAnotherStateHasKept(t *testing.T) {
	eitherWay(t, func(a *account) {
		for _, image := range []string{v1, v2, v3} {
			a.ours.mustApply(guardedDeployment.with(image))
		}
		a.rest()
		c := a.ours.command("import", mishap{})
		a.ours.state[fleetSlot].Current = must(a.ours.provider(c).Import(c.Ctx, string(asDeployment), "live"))
		a.ours.mustApply(guardedDeployment)
		a.ours.mustKeep(1)
	})
}

func TestRollbackAfterAnAbortHoldsBoth(t *testing.T) {
	eitherWay(t, func(a *account) {
		b := guardedDeployment
		a.ours.mustApply(b)
		a.ours.inCanary(b.with(v2), v3)
		mustFail(a.ours.invoke(rollBackAction, mishap{}, attrs{"revision": cty.StringVal("mistyped")}), "it keeps these revisions")
		if a.statusOf(b.fleets()[0]) == inService {
			violated("a mistyped revision stops nothing", "the update is over")
		}
		check(a.ours.invoke(abortAction, mishap{}, nil))
		check(a.ours.invoke(rollBackAction, mishap{}, nil))
		a.ours.mustServe(v1)
		a.ours.mustHold(b.with(v3), "was aborted")
		a.ours.mustHold(b.with(v2), "was rolled back")
		a.ours.mustStartNothing(b)
		if outcomes := releasesIn(a.ours.refresh(), "outcome"); outcomes[0] != "serving" {
			violated("what serves comes first", "%q", outcomes)
		}
	})
}

func TestRollBackLetsARevertLand(t *testing.T) {
	eitherWay(t, func(a *account) {
		b := guardedDeployment
		a.ours.mustApply(b)
		a.ours.inCanary(b.with(v2), v1)
		check(a.ours.invoke(rollBackAction, mishap{}, nil))
		a.ours.mustServe(v1)
		a.ours.mustStartNothing(b)
	})
}

func TestWhatAnOperatorGoesBackToIsNotWithdrawn(t *testing.T) {
	eitherWay(t, func(a *account) {
		b := guardedDeployment
		for _, image := range []string{v1, v2, v3} {
			a.ours.mustApply(b.with(image))
		}
		second := attrs{"revision": cty.StringVal(releasesIn(a.ours.refresh(), "revision")[1])}
		check(a.ours.invoke(rollBackAction, mishap{}, attrs{"revision": cty.StringVal(releasesIn(a.ours.refresh(), "revision")[2])}))
		a.ours.refresh()
		check(a.ours.invoke(rollBackAction, mishap{}, second))
		a.ours.mustStartNothing(b.with(v2))
	})
}
