package soak

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/sagemaker"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/simulator"
)

// Each test here is one rule of custody, for each kind of resource that it applies to. Every run checks all invariants.

var eachForm = map[string]blueprint{"endpoint": generatedNames, "deployment": oneDeployment, "component": generatedComponent}

var eachFixedName = map[string]blueprint{"endpoint": fixedNames, "component": fixedComponent}

// forEach plays a story for each blueprint, and then destroys everything.
func forEach(t *testing.T, blueprints map[string]blueprint, play func(*account, blueprint)) {
	t.Helper()
	t.Parallel()
	for name, b := range blueprints {
		t.Run(name, func(t *testing.T) {
			failure, trace := inAccount(t, simulator.Options{}, func(a *account) {
				play(a, b)
				a.tearDownBoth()
			})
			if failure != nil {
				t.Fatalf("invariant broken: %s\n%s\n%s", failure.Invariant, failure.Detail, strings.Join(trace, "\n"))
			}
		})
	}
}

// tell plays a story with no fault, and reverts.
func tell(of func(string, blueprint) story) func(*account, blueprint) {
	return func(a *account, b blueprint) {
		s := of("", b)
		s.open(a, mishap{}, func(*attempt) {})
		s.conclude(a, thenRevert, false)
	}
}

func TestDeposedInstanceSparesTheFleetThatWasTakenOver(t *testing.T) {
	forEach(t, eachForm, tell(takenOver))
}

func TestDeposedInstanceSparesTheTargetThatWasTakenOver(t *testing.T) {
	forEach(t, eachForm, func(a *account, b blueprint) {
		b = b.but(autoscaled).but(dependentOK)
		a.ours.mustFail(b, mishap{kind: denial, at: callID{operation: "PutScalingPolicy"}})
		a.ours.mustFail(b.but(dependentBad), mishap{})
		a.ours.converge(b)
	})
}

func TestDeposedInstanceSparesTheModelThatWasTakenOver(t *testing.T) {
	forEach(t, eachFixedName, func(a *account, b blueprint) {
		b = b.but(dependentOK)
		b.names = derived
		a.ours.mustApply(b)
		a.ours.mustFail(b.with(v2).but(dependentBad), mishap{})
		a.ours.mustFail(b.but(dependentBad), mishap{})
		a.ours.converge(b)
	})
}

func TestResumedRolloutKeepsNewerAutoscaling(t *testing.T) {
	forEach(t, map[string]blueprint{"endpoint": generatedNames, "deployment": oneDeployment}, func(a *account, b blueprint) {
		scaler := blueprint{form: asDeployment, noFleet: true, maxCapacity: 4}
		a.ours.mustApply(b)
		a.theirs.mustApply(scaler)
		a.ours.mustFail(b.but(otherType), killedAt("UpdateEndpoint", 1))
		a.rest()
		scaler.maxCapacity = 20
		a.theirs.mustApply(scaler)
		a.ours.mustApply(b.but(otherType))
		a.theirs.checkServing(truthOf(a.aws))
	})
}

func TestUsingAModelIsNotOwningIt(t *testing.T) {
	forEach(t, map[string]blueprint{"endpoint": generatedNames, "component": generatedComponent}, tell(claimBorrowed))
}

func TestUsingAConfigurationIsNotOwningIt(t *testing.T) {
	forEach(t, map[string]blueprint{"endpoint": generatedNames}, func(a *account, b blueprint) {
		lender := fixedNames.but(theirs)
		a.theirs.mustApply(lender)
		a.ours.mustApply(b.but(func(b *blueprint) { b.borrowedConfig = lender.name(configSlot) }))
		a.ours.mustFail(b.with(broken), mishap{})
		a.ours.mustFail(b.but(func(b *blueprint) { b.configName = lender.name(configSlot) }), mishap{})
		a.ours.converge(b)
	})
}

func TestUnreadableRecordStillHoldsItsWayBack(t *testing.T) {
	forEach(t, eachFixedName, func(a *account, b blueprint) {
		s := claimWayBack("", b)
		s.before(a)
		allow := a.sim.DenyOn(b.kind(fleetSlot)+"/*", "sagemaker:ListTags")
		a.ours.mustFail(s.main, mishap{})
		allow()
		s.conclude(a, thenRevert, false)
	})
}

func TestOneFleetDoesNotSweepAnothersWayBack(t *testing.T) {
	forEach(t, map[string]blueprint{
		"endpoints": generatedNames, "components": generatedComponent, "fixed, endpoints": fixedNames, "fixed, components": fixedComponent,
	}, tell(sharedWayBack))
}

func TestOldNameIsBackedUpBeforeItIsUsedAgain(t *testing.T) {
	forEach(t, eachFixedName, tell(oldNameAgain))
}

func TestOldConfigurationNameIsBackedUpBeforeItIsUsedAgain(t *testing.T) {
	forEach(t, map[string]blueprint{"endpoint": generatedNames}, func(a *account, b blueprint) {
		b.configName = "config"
		a.ours.mustApply(b)
		a.ours.mustFail(b.with(broken).but(func(b *blueprint) { b.configName = "renamed" }), mishap{})
		a.ours.mustFail(b.with(unanswering), mishap{})
		a.ours.converge(b)
	})
}

func TestStaleBackupIsNotTheWayBack(t *testing.T) { forEach(t, eachFixedName, tell(staleBackup)) }

func TestRefusedRevertPutsTheServingModelBack(t *testing.T) {
	forEach(t, eachFixedName, tell(refusedRevert))
}

func TestRollingUpdateGoesBackWithinTheQuota(t *testing.T) {
	forEach(t, map[string]blueprint{"endpoint": generatedNames, "fixed": fixedNames, "deployment": oneDeployment}, tell(rollingUnderQuota))
}

func TestRevertAfterAFailedReadOfTheWayBack(t *testing.T) {
	all := maps.Clone(eachForm)
	all["fixed, endpoint"], all["fixed, component"] = fixedNames, fixedComponent
	forEach(t, all, tell(unreadWayBack))
}

func TestDeniedCandidateBlocksNothingLater(t *testing.T) {
	forEach(t, eachForm, func(a *account, b blueprint) {
		b = b.but(guarded)
		b.tags, b.names = 1, fixed // a component whose model gets a new name needs a candidate for the revert too
		a.sim.AllowOnlyOn("endpoint/live", "endpoint/host", "inference-component/live", "endpoint-config/*", "model/*")
		a.ours.mustApply(b)
		a.ours.mustFail(b.with(v2), mishap{})
		for _, next := range []blueprint{b, b.with(v2).but(func(b *blueprint) { b.guarded = false })} {
			if err := a.ours.apply(next); err != nil {
				violated("a later apply is green", "%v", err)
			}
			if i := slices.IndexFunc(a.ours.run.warnings, isCandidate); i >= 0 {
				violated("no warning is about a candidate that was never made", "%s", a.ours.run.warnings[i])
			}
		}
	})
}

func TestFleetWithManyTagsHasACandidate(t *testing.T) {
	forEach(t, eachForm, func(a *account, b blueprint) {
		b = b.but(guarded)
		b.tags = 48
		a.ours.mustApply(b)
		a.ours.converge(b.with(v2))
		if !slices.ContainsFunc(a.aws.History().Objects, func(o simulator.Object) bool { return isFleet(o) && isCandidate(o.Name) }) {
			violated("the new model runs on a candidate first", "there was none")
		}
	})
}

// stripTags is a tool that removes every tag which it does not know.
func (a *account) stripTags() {
	a.logf("by hand: strip all tags")
	for _, o := range truthOf(a.aws).living() {
		if keys := slices.Collect(maps.Keys(a.aws.Tags(o.Kind, o.Name))); len(keys) > 0 && (isFree(o) || isFleet(o)) {
			arn := fmt.Sprintf("arn:aws:sagemaker:%s:%s:%s", region, simulator.Account, refOf(o))
			check(call(a.sageMaker.DeleteTags, &sagemaker.DeleteTagsInput{ResourceArn: &arn, TagKeys: keys}))
		}
	}
}

func TestCandidateIsFoundWithoutTags(t *testing.T) {
	for name, next := range map[string]func(*account, blueprint){
		// A deployment may refuse the names of children that no longer say whose they are.
		"apply":   func(a *account, b blueprint) { _ = a.ours.apply(b.with(v2)) },
		"revert":  func(a *account, b blueprint) { a.ours.mustApply(b) },
		"destroy": func(a *account, _ blueprint) { check(a.ours.terraform("destroy", true, mishap{})) },
	} {
		t.Run(name, func(t *testing.T) {
			forEach(t, eachForm, func(a *account, b blueprint) {
				b = b.but(guarded)
				a.ours.mustApply(b)
				a.ours.mustFail(b.with(v2), killedAt(strings.Replace(b.updateCall(), "Update", "Create", 1), 1))
				a.rest()
				a.stripTags()
				next(a, b)
				for _, o := range truthOf(a.aws).living() {
					if isFleet(o) && isCandidate(o.Name) {
						violated("a candidate was left running", "%s", refOf(o))
					}
				}
				a.tolerateUntagged()
			})
		})
	}
}

// tolerateUntagged lets the free objects stay that have lost their tags, since nothing says any more whose they are.
func (a *account) tolerateUntagged() {
	for _, o := range truthOf(a.aws).living() {
		a.tolerated[o.ID] = isFree(o) && len(a.aws.Tags(o.Kind, o.Name)) == 0
	}
}

func TestResizeNeedsNoTags(t *testing.T) {
	forEach(t, eachForm, func(a *account, b blueprint) {
		a.ours.mustApply(b)
		a.stripTags()
		b.count = 2
		a.ours.converge(b)
		a.ours.converge(b.with(v2))
	})
}

func TestAlarmsDoNotPileUpWhileUnverified(t *testing.T) {
	forEach(t, eachForm, func(a *account, b blueprint) {
		b = b.but(guarded)
		a.ours.mustApply(b)
		for _, image := range []string{v2, v3} {
			a.ours.mustFail(b.with(image), mishap{kind: denial, at: callID{operation: "InvokeEndpoint"}, since: b.updateCall()})
			for _, o := range truthOf(a.aws).living() {
				if isRolloutAlarm(o.Name) && o.ID <= len(a.run.before.Objects) {
					violated("only the last rollout's alarms are left", "%s", o.Name)
				}
			}
		}
		a.ours.converge(b)
	})
}

func TestAlarmsGoWithAFleetThatWasDeletedByHand(t *testing.T) {
	for _, next := range []sequel{thenRevert, thenDestroy} {
		t.Run(string(next), func(t *testing.T) {
			forEach(t, eachForm, func(a *account, b blueprint) {
				b.count = 2
				a.ours.mustApply(b)
				// The edit brings the first limits, so state knows of no alarms.
				a.ours.mustFail(b.with(v2).but(guarded), killedAt(b.updateCall(), 1))
				a.rest()
				a.logf("by hand: delete the fleet")
				if name := b.name(fleetSlot); b.form == asComponent {
					check(call(a.sageMaker.DeleteInferenceComponent, &sagemaker.DeleteInferenceComponentInput{InferenceComponentName: &name}))
				} else {
					check(call(a.sageMaker.DeleteEndpoint, &sagemaker.DeleteEndpointInput{EndpointName: &name}))
				}
				a.rest()
				// The record went with the fleet, and it alone named the free objects of the killed rollout.
				for _, o := range truthOf(a.aws).living() {
					a.tolerated[o.ID] = isFree(o) && !a.ours.holds(refOf(o))
				}
				if next == thenRevert {
					a.ours.converge(b)
				}
			})
		})
	}
}

func TestLenderDestroysAsTheBorrowerFinishes(t *testing.T) {
	eitherWay(t, func(a *account) {
		lender := fixedNames.but(theirs).but(func(b *blueprint) { b.noFleet = true })
		a.theirs.mustApply(lender)
		a.ours.mustApply(generatedNames.but(func(b *blueprint) { b.borrowedConfig = lender.name(configSlot) }))
		a.once(func(c simulator.Call) bool { return c.Operation == "DeleteTags" && c.AccessKey == ourWorkspace }, func() {
			ours := a.run
			a.theirs.tearDown()
			a.run = ours
		})
		a.ours.converge(generatedNames.with(v2))
	})
}

func TestBackupThatAReadMissesIsStillTheWayBack(t *testing.T) {
	eitherWay(t, func(a *account) {
		a.ours.mustApply(fixedNames)
		a.ours.mustFail(fixedNames.but(refused), mishap{}) // the model is backed up, deleted, and put back
		var missed atomic.Bool
		a.sim.Intercept(func(c simulator.Call) *simulator.Fault {
			return &simulator.Fault{Stale: c.Operation == "DescribeModel" && backupName.MatchString(c.Name) && !missed.Swap(true)}
		})
		a.ours.refresh()
		a.ours.mustRefuse(fixedNames.with(unanswering), "which is serving again")
		a.ours.converge(fixedNames.with(v2))
	})
}
