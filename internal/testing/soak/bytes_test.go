package soak

import (
	"context"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/sagemaker"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/simulator"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/core"
)

// In this file, a tag, an artifact or a secret comes to stand for bytes that fail every request.

const (
	artifact = "s3://models/app.tar.gz"
	// The simulator's containers fail with a variable that is mistyped.
	rightSecret, wrongSecret = "hello", "mistyped"
	// awsImage is one of AWS's own.
	awsImage = "683313688378.dkr.ecr.us-east-1.amazonaws.com/sagemaker-xgboost:1.7-1"
)

func withArtifact(b *blueprint) { b.artifact = artifact }
func oneMore(b *blueprint)      { b.count++ }

func secret(value string, version int) func(*blueprint) {
	return func(b *blueprint) { b.secret, b.secretVersion = value, version }
}

func triggered(a attrs) { a["triggers"] = cty.MapVal(attrs{"again": cty.StringVal("1")}) }

func endOfCandidate(c simulator.Call) bool {
	return isCandidate(c.Name) && (c.Operation == "DeleteEndpoint" || c.Operation == "DeleteInferenceComponent")
}

// byteStories are for the enumeration. The main run is tried once more before its bytes are put right.
func byteStories() []story {
	spoilt := func(name string, good, main blueprint, spoil, mend func(*account)) story {
		return story{
			name: name, good: good, main: main,
			before: func(a *account) {
				a.ours.mustApply(good)
				spoil(a)
			},
			meanwhile: func(a *account) {
				_ = a.ours.apply(main) // The invariants say what red and green must mean.
				mend(a)
			},
		}
	}
	move := func(tag, to string) func(*account) { return func(a *account) { a.aws.MoveTag(tag, to) } }
	write := func(bytes string) func(*account) { return func(a *account) { a.aws.Overwrite(artifact, bytes) } }
	moveLate := func(a *account) { a.once(endOfCandidate, func() { a.aws.MoveTag(v2, unanswering) }) }
	endpoint, deployed := generatedNames.but(guarded), oneDeployment.but(guarded)
	stored, secretive := endpoint.but(withArtifact), fixedNames.but(guarded).but(secret(rightSecret, 1))
	return []story{
		spoilt("count-under-a-moved-tag", endpoint, endpoint.but(oneMore), move(v1, unanswering), move(v1, v1)),
		spoilt("tag-moves-after-the-candidate", deployed, deployed.with(v2), moveLate, move(v2, v2)),
		spoilt("way-back-under-a-moved-tag", oneDeployment, oneDeployment.with(unanswering), move(v1, unanswering), move(v1, v1)),
		spoilt("count-under-an-overwritten-artifact", stored, stored.but(oneMore), write("unanswering"), write("mended")),
		afterFailure("mistyped-secret-keeps-its-version", secretive, secretive.but(secret(wrongSecret, 2)),
			secretive.but(secret(wrongSecret, 1))),
	}
}

// eachFleet plays a story for each kind of fleet and of names, with a candidate.
func eachFleet(t *testing.T, story func(*account, blueprint)) {
	t.Parallel()
	for name, b := range map[string]blueprint{
		"fixed": fixedNames, "generated": generatedNames, "deployment": oneDeployment,
		"fixed component": fixedComponent, "generated component": generatedComponent,
	} {
		t.Run(name, func(t *testing.T) { eitherWay(t, func(a *account) { story(a, b.but(guarded)) }) })
	}
}

func TestRevertOfAnEditShipsNoMovedTag(t *testing.T) {
	eachFleet(t, func(a *account, b blueprint) {
		a.ours.mustApply(b)
		a.aws.MoveTag(v1, unanswering)
		a.ours.mustRefuse(b.but(withArtifact), "failed on a candidate")
		_ = a.ours.apply(b) // It is green only if it needs no new instances.
		a.ours.mustServe(v1)
		a.aws.MoveTag(v1, v1)
		a.ours.converge(b)
	})
}

func TestCountKeepsTheDigestThatPassed(t *testing.T) {
	eitherWay(t, func(a *account) {
		b := generatedNames.but(guarded)
		a.ours.mustApply(b)
		a.aws.MoveTag(v1, unanswering)
		a.ours.converge(b.but(oneMore))
		a.ours.mustServe(v1)
		a.ours.mustApply(b)
		a.ours.mustHaveStarted(0)
		a.ours.mustRefuse(b.and(triggered), "failed on a candidate") // that asks for the tag afresh
	})
}

func TestEditOfOneVariantKeepsTheDigestOfTheOther(t *testing.T) {
	eitherWay(t, func(a *account) {
		b := oneDeployment.but(guarded)
		a.ours.mustApply(b.and(beside(v2, 1)))
		a.aws.MoveTag(v1, unanswering)
		a.ours.converge(b.and(beside(v3, 1)))
		a.ours.mustServe(v1, v3)
	})
}

func TestWhatTheCandidateRanIsWhatShips(t *testing.T) {
	t.Parallel()
	for _, edit := range [][2]blueprint{
		{fixedNames, fixedNames.with(v2)}, {generatedNames, generatedNames.with(v2)}, {oneDeployment, oneDeployment.with(v2)},
		{fixedComponent.and(ownContainer(v1)), fixedComponent.with(v2).and(ownContainer(v2))},
	} {
		eitherWay(t, func(a *account) {
			a.ours.mustApply(edit[0].but(guarded))
			a.once(endOfCandidate, func() { a.aws.MoveTag(v2, unanswering) })
			a.ours.converge(edit[1].but(guarded))
			a.ours.mustServe(v2)
		})
	}
}

// ownContainer has a component name its image itself.
func ownContainer(image string) func(attrs) {
	return func(a attrs) {
		needs := blocks(attrs{"min_memory_required_in_mb": number(1024)})
		a["specification"] = blocks(attrs{"container": blocks(attrs{"image": cty.StringVal(image)}), "compute_resource_requirements": needs})
	}
}

func TestArtifactThatChangesAfterItsTestIsNotShipped(t *testing.T) {
	eachFleet(t, func(a *account, b blueprint) {
		b = b.but(withArtifact)
		a.aws.Overwrite(artifact, "first")
		a.ours.mustApply(b)
		a.once(endOfCandidate, func() { a.aws.Overwrite(artifact, "unanswering") })
		a.ours.mustRefuse(b.with(v2), "An artifact has changed")
		a.aws.Overwrite(artifact, "mended")
		a.ours.converge(b.with(v2))
	})
}

func TestMistypedSecretIsNotShippedUnderItsOldVersion(t *testing.T) {
	eachFleet(t, func(a *account, b blueprint) {
		a.ours.mustApply(b.but(secret(rightSecret, 1)))
		a.ours.mustRefuse(b.but(secret(wrongSecret, 2)), "failed on a candidate")
		_ = a.ours.apply(b.but(secret(wrongSecret, 1))) // It is green only if it needs no new instances.
		a.ours.mustServe(v1)
		_ = a.ours.apply(b.but(secret(wrongSecret, 1)).but(oneMore))
		a.ours.mustServe(v1)
		a.ours.converge(b.but(secret(rightSecret, 3)))
	})
}

func TestWayBackStartsTheDigestThatServed(t *testing.T) {
	t.Parallel()
	for _, b := range []blueprint{fixedNames, generatedNames, oneDeployment} {
		eitherWay(t, func(a *account) {
			a.ours.mustApply(b)
			a.aws.MoveTag(v1, unanswering)
			a.ours.mustRefuse(b.with(unanswering), "which is serving again")
			a.ours.mustServe(v1)
		})
	}
}

func TestWayBackIsTestedBeforeItIsSaidToServe(t *testing.T) {
	eitherWay(t, func(a *account) {
		b := oneDeployment.but(withArtifact)
		a.ours.mustApply(b)
		a.aws.Overwrite(artifact, "unanswering")
		// No way back can pass, so the invariants are not told of the test.
		hidden := b.but(untested).and(func(f attrs) { layout{SmokeTest: true}.withProof(f) })
		a.ours.mustRefuse(hidden.with(v2), "fails its smoke test too")
		a.aws.Overwrite(artifact, "mended")
		a.ours.converge(b.with(v2))
	})
}

func TestImageOfAWSShipsWhetherOrNotItsDigestIsTaken(t *testing.T) {
	t.Parallel()
	for _, refuses := range []bool{false, true} {
		failure, trace := inAccount(t, simulator.Options{Quirks: simulator.Quirks{RefuseOwnImageByDigest: refuses}}, func(a *account) {
			b := oneDeployment.but(guarded).and(serverless)
			a.ours.mustApply(b)
			a.ours.mustApply(b.with(awsImage))
			a.ours.mustHaveWarned("An image is deployed by its tag", refuses)
			a.ours.mustRefuse(b.with(flaky), "which is serving again")
			a.ours.mustServe(awsImage)
			a.ours.converge(b.with(awsImage))
			a.tearDownBoth()
		})
		if failure != nil {
			t.Fatalf("%v\n%s", failure, trace)
		}
	}
}

func TestDigestThatIsGoneGivesWayToItsTag(t *testing.T) {
	eitherWay(t, func(a *account) {
		b := generatedNames.but(guarded)
		a.ours.mustApply(b)
		endpoint := must(a.sageMaker.DescribeEndpoint(context.Background(), &sagemaker.DescribeEndpointInput{EndpointName: new("live")}))
		expired := *endpoint.ProductionVariants[0].DeployedImages[0].ResolvedImage
		a.sim.Intercept(func(c simulator.Call) *simulator.Fault {
			if c.Operation == "CreateModel" && strings.Contains(string(c.Body), expired) {
				return simulator.Refuse("Requested image " + expired + " not found.")
			}
			return nil
		})
		a.aws.MoveTag(v1, unanswering)
		a.ours.mustRefuse(b.but(oneMore), "failed on a candidate")
	})
}

func TestCountIsNotRaisedOverAnOverwrittenArtifact(t *testing.T) {
	t.Parallel()
	for _, b := range []blueprint{oneDeployment, fixedComponent} {
		eitherWay(t, func(a *account) {
			b := b.but(guarded).but(withArtifact)
			a.ours.mustApply(b)
			a.aws.Overwrite(artifact, "unanswering")
			advice := "with this edit, change triggers"
			if b.form == asComponent { // it has no triggers
				advice = "with this edit, give the artifact an S3 key"
			}
			a.ours.mustRefuse(b.but(oneMore), "An artifact has changed", "keeps its size", advice)
			a.ours.converge(b.but(oneCopy))
		})
	}
}

func TestReasonOfAnEarlierRunStaysWithheld(t *testing.T) {
	eitherWay(t, func(a *account) {
		with := func(value string, version int) blueprint {
			container := fixedComponent.but(secret(value, version)).container()
			return fixedComponent.and(ownContainer(v1)).and(inBlock("specification", attrs{"container": blocks(container)}))
		}
		a.ours.mustApply(with("first-secret", 1))
		a.aws.FailNextComponentUpdate("live", "bad token second-secret")
		a.ours.mustFail(with("second-secret", 2), killedAt("UpdateInferenceComponent", 1))
		a.rest()
		a.ours.converge(with("third-secret", 3))
		if reason := core.Text(a.ours.state[fleetSlot].Current.Value, "failure_reason"); !strings.HasPrefix(reason, "Withheld") {
			violated("the reason is withheld", "%s", reason)
		}
	})
}
