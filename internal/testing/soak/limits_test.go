package soak

import (
	"maps"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/cloudwatch"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/simulator"
)

// In this file, a model passes its smoke tests and fails a fifth of its customers' requests.

const (
	// stuttering breaks off in mid-stream.
	stuttering  = "registry.example/app:stuttering"
	marketplace = "arn:aws:sagemaker:us-east-1:865070037744:model-package/flaky"

	limitBroken = "Rollout limit was broken"
)

func untested(b *blueprint) { b.tested = false }
func oneCopy(b *blueprint)  { b.count = 1 }

// inBlock edits the first block of a name. A nil value takes an argument away.
func inBlock(name string, changes attrs) func(attrs) {
	return func(a attrs) {
		all := a[name].AsValueSlice()
		first := all[0].AsValueMap()
		maps.Copy(first, changes)
		maps.DeleteFunc(first, func(_ string, v cty.Value) bool { return v == cty.NilVal })
		all[0] = cty.ObjectVal(first)
		a[name] = cty.TupleVal(all)
	}
}

var serverless = inBlock("variant", attrs{
	"instance_type": cty.NilVal, "instance_count": cty.NilVal,
	"serverless_config": blocks(attrs{"memory_size_in_mb": number(1024), "max_concurrency": number(2)}),
})

func variantOf(image string, weight int) attrs {
	return attrs{
		"name": cty.StringVal(secondVariant), "image": cty.StringVal(image), "weight": number(weight),
		"instance_type": cty.StringVal(small), "instance_count": number(2),
	}
}

// beside gives a deployment a second variant.
func beside(image string, weight int) func(attrs) {
	return func(a attrs) {
		a["variant"] = cty.TupleVal([]cty.Value{a["variant"].AsValueSlice()[0], cty.ObjectVal(variantOf(image, weight))})
	}
}

func asynchronous(a attrs) {
	a["async_inference_config"] = blocks(attrs{"output_config": blocks(attrs{"s3_output_path": cty.StringVal("s3://results/")})})
}

func TestEveryLimitIsKept(t *testing.T) {
	t.Parallel()
	d, component := oneDeployment.but(guarded), generatedComponent.but(guarded)
	async, atOnce := d.but(untested).and(asynchronous), d.and(inBlock("rollout", attrs{"canary_percent": cty.NilVal}))
	// A fifth of a quarter of the requests is within this limit.
	diluted := component.but(func(b *blueprint) { b.count = 4 }).
		and(inBlock("rollout", attrs{"canary_percent": number(25), "max_error_percent": number(15)}))
	ownPolicy := d.but(func(b *blueprint) { b.rolling = true }).and(inBlock("rollout", attrs{"canary_percent": cty.NilVal}))
	for name, edit := range map[string][2]blueprint{
		"one copy":         {component.but(oneCopy), component.but(oneCopy).with(flaky)},
		"many copies":      {diluted, diluted.with(flaky)},
		"serverless":       {d.and(serverless), d.and(serverless).with(flaky)},
		"added variant":    {d, d.and(beside(flaky, 1))},
		"renamed variant":  {d, d.with(flaky).and(inBlock("variant", attrs{"name": cty.StringVal("renamed")}))},
		"Marketplace":      {d, d.and(inBlock("variant", attrs{"image": cty.NilVal, "model_package_name": cty.StringVal(marketplace)}))},
		"asynchronous":     {async, async.with(flaky)},
		"given up":         {async, async.with(stuttering)},
		"mid-stream":       {d, d.with(stuttering)},
		"component stream": {component, component.with(stuttering)},
		"all at once":      {atOnce, atOnce.with(flaky)},
		"no wait":          {ownPolicy, ownPolicy.with(flaky)},
		"canary":           {d, d.with(flaky)},
	} {
		t.Run(name, func(t *testing.T) {
			eitherWay(t, func(a *account) {
				good, bad := edit[0], edit[1]
				a.ours.mustApply(good)
				a.ours.mustRefuse(bad, "rollout.max_error_percent")
				a.ours.mustServe(v1)
				a.ours.converge(good.with(v2))
				a.ours.mustHaveWarned("not exercised", false)
			})
		})
	}
}

func TestWatchResumesAfterAKill(t *testing.T) {
	t.Parallel()
	for _, b := range []blueprint{oneDeployment.but(guarded).and(serverless), fixedComponent.but(guarded).but(oneCopy)} {
		eitherWay(t, func(a *account) {
			a.ours.mustApply(b)
			a.ours.mustFail(b.with(flaky), mishap{kind: kill, at: callID{"GetMetricStatistics", 1}, since: b.updateCall()})
			a.ours.mustServe(flaky)
			a.ours.mustRefuse(b.with(flaky), limitBroken, "which is serving again")
			a.ours.mustServe(v1)
		})
	}
}

func TestWeightsMoveInStepsAndGoBack(t *testing.T) {
	eitherWay(t, func(a *account) {
		b := oneDeployment.but(guarded).and(inBlock("rollout", attrs{"canary_percent": number(10)}))
		a.ours.mustApply(b.and(beside(flaky, 0)))
		a.ours.mustRefuse(b.and(beside(flaky, 9)), limitBroken, "has its earlier weights again")
		a.ours.mustHaveHad(flaky, 10)
		a.ours.mustFail(b.and(beside(flaky, 9)), mishap{kind: kill, at: callID{"GetMetricStatistics", 1}, since: weightsCall})
		a.ours.converge(b.and(beside(flaky, 0)))
		if view, _ := a.aws.Endpoint("live"); view.Variants[0].Weight*view.Variants[1].Weight != 0 {
			violated(notServed, "%+v", view.Variants)
		}

		a.ours.mustApply(b.and(beside(v2, 0)))
		a.ours.converge(b.and(beside(v2, 9)))
		a.ours.mustHaveHad(v2, 90)
	})
}

const weightsCall = "UpdateEndpointWeightsAndCapacities"

func TestVariantIsTestedBeforeItsFirstTraffic(t *testing.T) {
	eitherWay(t, func(a *account) {
		// The invariants are not told of the test, since they ask it of variants with no traffic too.
		b := oneDeployment.but(untested).and(func(f attrs) { layout{SmokeTest: true}.withProof(f) })
		a.ours.mustApply(b.and(beside(unanswering, 0)))
		a.ours.mustRefuse(b.and(beside(unanswering, 1)), "keeps its weights")
		a.ours.mustHaveHad(unanswering, 0)
	})
}

func TestShadowTakesTheSmokeTestsOnTheCandidate(t *testing.T) {
	eitherWay(t, func(a *account) {
		b := oneDeployment.but(guarded)
		shadow := func(image string) func(attrs) {
			return func(f attrs) { f["shadow_variant"] = blocks(variantOf(image, 1)) }
		}
		a.ours.mustApply(b)
		a.ours.mustRefuse(b.and(shadow(unanswering)), "failed on a candidate")
		a.ours.converge(b.and(shadow(v2)))
	})
}

func TestLimitsThatNoTrafficHasExercisedAreSaidToBe(t *testing.T) {
	t.Parallel()
	for _, b := range []blueprint{oneDeployment.but(guarded), oneDeployment.but(guarded).and(serverless)} {
		eitherWay(t, func(a *account) {
			a.aws.SetIdle("live", true)
			a.ours.mustApply(b)
			a.ours.mustApply(b.with(v2))
			a.ours.mustHaveWarned("The limits were not exercised", true)
		})
	}
}

func TestLimitsThatCannotBeReadStopTheRollout(t *testing.T) {
	eitherWay(t, func(a *account) {
		b := oneDeployment.but(guarded).and(serverless)
		a.ours.mustApply(b)
		allow := a.sim.Deny("cloudwatch:GetMetricStatistics")
		a.ours.mustRefuse(b.with(v2), "cloudwatch:GetMetricStatistics")
		a.ours.mustHaveHad(v2, 0)
		allow()
		a.ours.converge(b.with(v2))
	})
}

func TestProviderWatchesTheUsersAlarms(t *testing.T) {
	eitherWay(t, func(a *account) {
		const alarm = "checkouts"
		check(call(a.cloudWatch.PutMetricAlarm, &cloudwatch.PutMetricAlarmInput{
			AlarmName: new(alarm), Namespace: new("Shop"), MetricName: new("FailedCheckouts"), Statistic: "Sum",
			Period: aws.Int32(60), EvaluationPeriods: aws.Int32(1), ComparisonOperator: "GreaterThanThreshold", Threshold: aws.Float64(0),
		}))
		b := oneDeployment.and(serverless).and(func(f attrs) {
			f["rollout"] = blocks(attrs{"alarms": cty.SetVal([]cty.Value{cty.StringVal(alarm)})})
		})
		a.ours.mustApply(b)
		a.once(func(c simulator.Call) bool { return c.Operation == "UpdateEndpoint" }, func() { a.aws.SetAlarm(alarm) })
		a.ours.mustRefuse(b.with(v2), `Your alarm "checkouts"`, "which is serving again")
		a.ours.mustServe(v1)
	})
}

func TestFixForAModelThatHasJustBegunToFailIsRolledOut(t *testing.T) {
	l := layout{Deployment: true, Guarded: true, Durations: realistic, Quirks: simulator.Quirks{NoSeriesByConfig: true}}
	regress(t, l, func(w *world) {
		w.edit(unansweringImage)
		check(w.apply(weather{}))
		w.edit(newImage)
	})
}

func TestBreachWhileNobodyWatchedCounts(t *testing.T) {
	eitherWay(t, func(a *account) {
		b := fixedComponent.but(guarded).but(oneCopy)
		a.ours.mustApply(b)
		a.ours.mustFail(b.with(flaky), mishap{kind: kill, at: callID{"GetMetricStatistics", 1}, since: b.updateCall()})
		a.rest()
		a.aws.SetIdle(b.name(hostSlot), true)
		a.aws.ScaleComponent("live", 1)
		a.ours.mustRefuse(b.with(flaky), limitBroken)
		a.ours.mustServe(v1)
	})
}
