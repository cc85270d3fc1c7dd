package soak

import (
	"strings"
	"testing"
	"time"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/simulator"
)

// Each test here is the shortest story of one kind of fault that the sequences can find.

var (
	deployment  = layout{Deployment: true, Durations: brief}
	allPrefixed = layout{Names: [3]naming{prefixed, prefixed, fixed}, Durations: brief}
)

const alwaysStale = 0xff

// on makes a fault hit the first call of an operation.
func on(operation string, kind faultKind) weather {
	return weather{Faults: []fault{{Kind: kind, Operation: operation}}}
}

func mustFail(err error, saying string) {
	if err == nil || !strings.Contains(strings.ToLower(err.Error()), saying) {
		violated("the run fails, saying "+saying, "%v", err)
	}
}

// regress plays a story, and then requires convergence and a clean destroy.
func regress(t *testing.T, l layout, story func(*world)) {
	t.Helper()
	play(t, l, func(w *world) {
		story(w)
		w.converge()
		w.tearDown()
	})
}

func TestEndpointThatIsBeingDeletedIsReplaced(t *testing.T) {
	for _, l := range []layout{deployment, allPrefixed} {
		l.Durations = realistic
		regress(t, l, func(w *world) { w.mustServe(deleteEndpoint) })
	}
}

func TestRenamedModelIsRolledOut(t *testing.T) {
	regress(t, allFixed, func(w *world) {
		w.mustServe()
		w.edit(renameModel)
	})
}

func TestSmokeTestGoesBackPastAStandIn(t *testing.T) {
	l := allPrefixed
	l.SmokeTest = true
	regress(t, l, func(w *world) {
		w.mustServe()
		w.edit(unansweringImage)
		mustFail(w.apply(on("UpdateEndpoint", interrupt)), "unfinished")
		w.rest()
		w.meddle(deleteConfig)
		mustFail(w.apply(weather{}), "was rolled back")
		w.mustRun(v1)
		w.edit(revert)
	})
}

func TestOvertakenRolloutIsSweptAfterAFailure(t *testing.T) {
	regress(t, deployment, func(w *world) {
		w.mustServe()
		w.edit(brokenImage)
		mustFail(w.apply(on("UpdateEndpoint", interrupt)), "unfinished")
		w.edit(toggleVariant)
		mustFail(w.apply(weather{}), "rolled back")
		w.edit(revert)
	})
}

func TestFailedRollbackKeepsBothConfigurations(t *testing.T) {
	for _, test := range []struct {
		layout layout
		next   edit
	}{{allPrefixed, revert}, {allFixed, ""}, {deployment, newCount}} {
		test.layout.Durations = brief
		regress(t, test.layout, func(w *world) {
			w.mustServe()
			w.edit(newImage)
			mustFail(w.apply(weather{Breakdown: rollbackFailed}), "rollout failed")
			w.edit(test.next)
		})
	}
}

func TestTaintedEndpointSweepsWhatItLeftBehind(t *testing.T) {
	regress(t, allPrefixed, func(w *world) {
		w.mustServe()
		w.edit(brokenImage)
		mustFail(w.apply(weather{}), "rolled back")
		w.meddle(repoint)
		w.meddle(taint)
		w.edit(revert)
	})
}

func TestRevertTakesBackADeposedModel(t *testing.T) {
	regress(t, layout{Names: [3]naming{derived, fixed, fixed}, CreateFirst: 1}, func(w *world) {
		w.mustServe()
		w.edit(brokenImage)
		mustFail(w.apply(weather{}), "rolled back")
		w.edit(revert)
		check(w.apply(weather{}))
	})
}

func TestRevertRemakesADeposedModelThatWasEdited(t *testing.T) {
	regress(t, layout{Names: [3]naming{fixed, fixed, fixed}, CreateFirst: 1}, func(w *world) {
		w.mustServe()
		w.edit(brokenImage)
		mustFail(w.apply(weather{}), "rolled back")
		w.edit(renameModel)
		mustFail(w.apply(weather{}), "rolled back")
		w.edit(revert)
		check(w.apply(weather{}))
	})
}

func TestFailedRollbackIsRepairedBeforeScalingIsRestored(t *testing.T) {
	regress(t, allPrefixed, func(w *world) {
		w.mustServe(autoscale)
		w.edit(newType)
		mustFail(w.apply(weather{Breakdown: rollbackFailed}), "rollout failed")
	})
}

func TestUnmarkedCopyOfAFailedRollbackIsTakenUp(t *testing.T) {
	regress(t, allPrefixed, func(w *world) {
		w.mustServe()
		w.edit(newTriggers)
		mustFail(w.apply(weather{Breakdown: rollbackFailed, Denied: []string{"sagemaker:AddTags"}}), "rollout failed")
	})
}

func TestBorrowedChildIsNotRemade(t *testing.T) {
	for _, meddling := range []meddling{"", deleteEndpoint} {
		regress(t, deployment, func(w *world) {
			w.mustServe(borrow)
			w.edit(newType, newCount)
			w.mustServe(meddling)
			w.edit(newType)
		})
	}
}

func TestChangeOfCapacityIsNotRepeatedAfterALostReply(t *testing.T) {
	regress(t, deployment, func(w *world) {
		w.mustServe()
		w.edit(newWeight)
		check(w.apply(on("UpdateEndpointWeightsAndCapacities", lostReply)))
		if n := w.sim.Count("UpdateEndpointWeightsAndCapacities"); n != 2 {
			violated("only the SDK's refused retry follows the lost call", "there were %d calls", n)
		}
	})
}

func TestRollbackOfAnUnansweredUpdateIsNotTakenForThatOfItsRepeat(t *testing.T) {
	l := allPrefixed
	l.Durations = realistic
	regress(t, l, func(w *world) {
		w.mustServe()
		w.edit(brokenImage)
		sky := on("UpdateEndpoint", silence)
		sky.Faults[0].Repeats, sky.Stale = 2, alwaysStale
		mustFail(w.apply(sky), "rolled back")
		if live, _ := w.aws.Endpoint(w.aws.Endpoints()[0]); live.Status != "InService" {
			violated("the apply waits for its update", "the endpoint is %s", live.Status)
		}
		w.edit(revert)
	})
}

func TestRepeatOfAnUnansweredResizeIsAwaited(t *testing.T) {
	l := deployment
	l.Durations = realistic
	regress(t, l, func(w *world) {
		w.mustServe()
		w.edit(newWeight)
		sky := on("UpdateEndpointWeightsAndCapacities", silence)
		sky.Stale = alwaysStale
		check(w.apply(sky))
	})
}

func TestInvisibleChildIsSwept(t *testing.T) {
	play(t, layout{Deployment: true}, func(w *world) {
		w.mustServe()
		check(w.destroy(weather{Stale: alwaysStale}))
		w.checkLeftovers()
	})
}

func TestStaleReadDoesNotHideARollout(t *testing.T) {
	for _, l := range []layout{deployment, allPrefixed} {
		l.Durations = realistic
		for _, stale := range []uint8{alwaysStale, 0xf2, 0xaa, 0x55} {
			regress(t, l, func(w *world) {
				w.mustServe()
				w.rest()
				w.edit(newImage)
				mustFail(w.apply(on("UpdateEndpoint", kill)), "killed")
				w.edit(revert)
				check(w.apply(weather{Stale: stale}))
			})
		}
	}
}

func TestStaleReadDoesNotKeepTheOldConfiguration(t *testing.T) {
	l := allPrefixed
	l.Quirks = simulator.Quirks{NewNameWhileUpdating: true}
	regress(t, l, func(w *world) {
		w.mustServe()
		w.edit(newImage)
		check(w.apply(weather{Stale: alwaysStale}))
	})
}

func TestInterruptedCreateOutlivesAStaleRead(t *testing.T) {
	for _, operation := range []string{"CreateModel", "CreateEndpoint"} {
		regress(t, allPrefixed, func(w *world) {
			mustFail(w.apply(on(operation, interrupt)), "interrupted")
			check(w.apply(weather{Stale: alwaysStale}))
		})
	}
}

func TestEndpointWhoseCreateWasKilledIsAwaited(t *testing.T) {
	l := allPrefixed
	l.Durations.Create = time.Minute
	regress(t, l, func(w *world) { mustFail(w.apply(on("CreateEndpoint", kill)), "killed") })
}

func TestEndpointImportedWhileCreatingIsAwaited(t *testing.T) {
	l := allPrefixed
	l.Durations.Create = time.Minute
	regress(t, l, func(w *world) {
		mustFail(w.apply(on("CreateEndpoint", kill)), "killed")
		w.importAs(2, w.name(w.wish, 2))
	})
}

func TestChangeOfCapacityIsAwaited(t *testing.T) {
	for _, e := range []edit{newWeight, newCount} {
		regress(t, layout{Deployment: true, Durations: realistic}, func(w *world) {
			w.mustServe()
			w.edit(e)
			mustFail(w.apply(on("UpdateEndpointWeightsAndCapacities", kill)), "killed")
		})
	}
}

func (w *world) mustRun(image string) {
	if view, _ := w.aws.Endpoint(w.name(w.wish, 2)); view.Status != inService || view.Variants[0].Image != image {
		violated("the endpoint serves "+image, "%+v", view)
	}
}

func TestUnansweredRequestIsRepeatedInTime(t *testing.T) {
	for operation, limit := range map[string]time.Duration{
		"DescribeEndpoint": time.Minute, "CreateModel": time.Minute, "UpdateEndpoint": time.Minute, "InvokeEndpoint": 71 * time.Second,
	} {
		regress(t, layout{Deployment: true, SmokeTest: true}, func(w *world) {
			w.mustServe()
			w.edit(newImage)
			var times []time.Time
			w.beforeCall = func(called string, _ ref) {
				if called == operation {
					times = append(times, time.Now())
				}
			}
			check(w.apply(on(operation, silence)))
			if gap := times[1].Sub(times[0]); gap > limit || gap < limit/2 {
				violated("it is repeated within "+limit.String(), "%s was repeated after %s", operation, gap)
			}
		})
	}
}

func TestRuntimeOutageBlamesNoModel(t *testing.T) {
	regress(t, layout{Deployment: true, SmokeTest: true}, func(w *world) {
		w.mustServe()
		w.edit(newImage)
		outage := weather{Faults: []fault{{Kind: serverError, Operation: "InvokeEndpoint", Repeats: 1 << 20}}}
		mustFail(w.apply(outage), "could not be run")
		w.mustRun(v2)
	})
}

func TestCopiesOfAKilledRolloutGoWithAnEndpointThatIsDeletedByHand(t *testing.T) {
	l := allPrefixed
	l.SmokeTest, l.Guarded = true, true
	regress(t, l, func(w *world) {
		w.mustServe()
		w.edit(newCount)
		mustFail(w.apply(on("PutMetricAlarm", kill)), "killed")
		w.meddle(deleteEndpoint)
		w.rest()
	})
}
