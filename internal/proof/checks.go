// Package proof finds out whether a model is good: it sends smoke tests and replays, makes the alarms that watch a rollout,
// watches it where SageMaker has not, and reads the logs of a failure. A check passes, fails with a smoke.Failure, or could not
// be run. Only a failure blames the model.
package proof

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/apierr"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/catalog"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/notice"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/object"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/replay"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/smoke"
)

// Checker runs one fleet's smoke tests and replays.
type Checker struct {
	*catalog.Catalog
	Tests    []smoke.Test
	Replays  []replay.Replay
	LogLines int
	// LogsFrom is set for a check on instances that have served. What they have logged before may quote anybody's requests.
	LogsFrom time.Time
	// Report, if set, is told the result of each test on a fleet or on its candidate.
	Report func(context.Context, *catalog.Live, Result)

	// baselines are the live model's answers; nil unless it has been asked.
	baselines map[trial]*smoke.Answer
	// samples are the requests of each replay; nil until they are drawn. Captured ones are by the variant that has had them.
	samples map[trial]*replay.Sample
	// isNew says that they were drawn before the fleet existed, and hasReplayed that some have been sent.
	isNew, hasReplayed bool
}

// trial is one smoke test or replay on one variant, or on a component, whose variant is "".
type trial struct {
	test    int
	variant string
}

func (t trial) String() string { return t.of("smoke_test") }

// of names it as one of a kind of block.
func (t trial) of(block string) string {
	if t.variant == "" {
		return fmt.Sprintf("%s[%d]", block, t.test)
	}
	return fmt.Sprintf("%s[%d] on variant %s", block, t.test, t.variant)
}

// Due picks the variants that a test is sent to. named says that the test is for that one alone.
type Due func(variant string, named bool) bool

// TakingTraffic picks by the weights.
func TakingTraffic(weights catalog.Capacities) Due {
	return func(variant string, named bool) bool {
		return named || len(weights) == 1 || weights[variant].Weight > 0
	}
}

// HasTests reports whether there is a smoke test or a replay.
func (c *Checker) HasTests() bool { return len(c.Tests)+len(c.Replays) > 0 }

// Fingerprints stand for all that a model has to pass.
func (c *Checker) Fingerprints() []string {
	return append(c.SmokeFingerprints(), c.ReplayFingerprints()...)
}

// SmokeFingerprints stand for what each test asks of a model by itself. The comparison with the live model is no part of that.
func (c *Checker) SmokeFingerprints() (all []string) {
	for _, test := range c.Tests {
		all = append(all, fingerprintOf(test))
	}
	return all
}

func fingerprintOf(test smoke.Test) string {
	in := test.Request
	request := []*string{in.ContentType, in.Accept, in.TargetVariant, in.TargetModel, in.TargetContainerHostname, in.CustomAttributes}
	limits := []time.Duration{test.MaxLatency, test.MaxFirstChunk}
	return object.Hash(string(in.Body), request, test.InputLocation, test.Stream, fmt.Sprint(test.Expect), limits)
}

func (c *Checker) allTests() []smoke.Test { return slices.Concat(c.Tests, c.replayTests()) }

// NamedVariants returns those that a test or a replay is for.
func (c *Checker) NamedVariants() (names []string) {
	for _, test := range c.allTests() {
		if test.Request.TargetVariant != nil {
			names = append(names, *test.Request.TargetVariant)
		}
	}
	return names
}

// IsDue reports whether a fleet has anything to be asked.
func (c *Checker) IsDue(live *catalog.Live, isDue Due) bool {
	return len(trialsOf(c.allTests(), live, isDue)) > 0
}

func trialsOf(tests []smoke.Test, live *catalog.Live, isDue Due) (trials []trial) {
	for i, test := range tests {
		if live.Component != nil {
			trials = append(trials, trial{test: i})
			continue
		}
		for _, v := range live.Endpoint.ProductionVariants {
			name, only := aws.ToString(v.VariantName), aws.ToString(test.Request.TargetVariant)
			if (only == "" || only == name) && isDue(name, only != "") {
				trials = append(trials, trial{i, name})
			}
		}
	}
	return trials
}

// targetOn spells the names as AWS does: invocation needs the exact letter case.
func targetOn(live *catalog.Live, variant string) smoke.Target {
	if live.Component != nil {
		return smoke.Target{Endpoint: aws.ToString(live.Component.EndpointName), Component: live.Ref.Name}
	}
	to := smoke.Target{Endpoint: live.Ref.Name, Async: live.Endpoint.AsyncInferenceConfig != nil}
	if len(live.Endpoint.ProductionVariants) > 1 {
		to.Variant = variant
	}
	return to
}

func (c *Checker) runner() smoke.Runner { return smoke.Runner{AWS: c.AWS, Secrets: &c.Secrets} }

func (c *Checker) report(ctx context.Context, on *catalog.Live, result Result) {
	if c.Report != nil {
		c.Report(ctx, on, result)
	}
}

func canAnswer(live *catalog.Live) bool { return live.Status == catalog.InService && !live.IsAtZero() }

// Ask runs the tests that are due on a fleet or its candidate, and stops at the first that does not pass.
func (c *Checker) Ask(ctx context.Context, live *catalog.Live, isDue Due) error {
	for _, t := range trialsOf(c.Tests, live, isDue) {
		notice.Progress(ctx, fmt.Sprint(live.Ref, ": sending ", t))
		baseline := cmp.Or(c.baselines[t], c.baselines[trial{test: t.test}])
		answer, err := c.runner().Run(ctx, c.Tests[t.test], targetOn(live, t.variant), baseline)
		if err == nil || smoke.IsFailure(err) {
			c.report(ctx, live, Result{Check: t.String(), Passed: err == nil, Measured: timesOf(answer)})
		}
		if smoke.IsFailure(err) {
			return &smoke.Failure{Report: fmt.Sprint(t, " ", err)}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func timesOf(answer smoke.Answer) map[string]float64 {
	times := map[string]float64{}
	for name, took := range map[string]time.Duration{"latency_ms": answer.Took, "first_chunk_ms": answer.FirstChunk} {
		if took > 0 {
			times[name] = float64(took.Milliseconds())
		}
	}
	return times
}

// Passes sends each test once to what serves, and reports whether all have passed.
func (c *Checker) Passes(ctx context.Context, live *catalog.Live) bool {
	once := Checker{Catalog: c.Catalog, Tests: slices.Clone(c.Tests)}
	for i := range once.Tests {
		once.Tests[i].Attempts = 1
	}
	return once.Ask(ctx, live, TakingTraffic(live.Capacities())) == nil
}

// AskAdapter finds out whether an adapter that answers its base's requests now still does so on a candidate of that base.
// Its own tests are another resource's, so any answer will do.
func (c *Checker) AskAdapter(ctx context.Context, live, candidate *catalog.Live) error {
	for i, test := range c.Tests {
		if !live.IsAtZero() {
			if _, err := c.runner().Fetch(ctx, test, targetOn(live, "")); smoke.IsFailure(err) {
				continue
			}
		}
		if _, err := c.runner().Fetch(ctx, test, targetOn(candidate, "")); smoke.IsFailure(err) {
			return &smoke.Failure{Report: fmt.Sprintf("On adapter %q, the request of %s %s", live.Ref.Name, trial{test: i}, err)}
		} else if err != nil {
			return err
		}
	}
	return c.replayOnAdapter(ctx, live, candidate)
}

// CompareWithNothing has later answers judged by themselves.
func (c *Checker) CompareWithNothing() { c.baselines = map[trial]*smoke.Answer{} }

// ForgetBaselines undoes that, and CompareWith.
func (c *Checker) ForgetBaselines() { c.baselines = nil }

// LacksBaselines reports whether answers are to be compared with the live model's, and that has not been asked.
func (c *Checker) LacksBaselines() bool {
	return c.baselines == nil && slices.ContainsFunc(c.Tests, func(test smoke.Test) bool { return test.MaxDifference != nil })
}

// CompareWith gets the answers that new ones are compared with. A variant that is new is held to the one with the most traffic.
// What cannot answer is no measure.
func (c *Checker) CompareWith(ctx context.Context, live *catalog.Live) error {
	c.CompareWithNothing()
	if !canAnswer(live) {
		return nil
	}
	weights := live.Capacities()
	trials := trialsOf(c.Tests, live, TakingTraffic(weights))
	slices.SortStableFunc(trials, func(a, b trial) int { return cmp.Compare(weights[a.variant].Weight, weights[b.variant].Weight) })
	for _, t := range trials {
		test := c.Tests[t.test]
		if test.MaxDifference == nil {
			continue
		}
		answer, err := c.runner().Fetch(ctx, test, targetOn(live, t.variant))
		switch {
		case smoke.IsFailure(err) && ctx.Err() == nil:
			notice.Warn(ctx, "Nothing to compare with", "max_difference_from_live was not checked, because on the live model %s %s", t, err)
		case err != nil:
			return fmt.Errorf("the live model could not be asked, for max_difference_from_live: %w", err)
		default:
			c.baselines[t], c.baselines[trial{test: t.test}] = &answer, &answer
		}
	}
	return nil
}

// CheckPermission finds out that a fleet's tests may not be sent, before that costs a rollout. config is an endpoint's, and may be nil.
func (c *Checker) CheckPermission(ctx context.Context, of catalog.Ref, to smoke.Target, config *catalog.Spec) error {
	if !c.HasTests() {
		return nil
	}
	test, headline, what := c.allTests()[0], NotRun, "smoke test"
	if len(c.Tests) == 0 {
		test.Request.Body, headline, what = []byte("{}"), ReplayNotRun, "replay"
	}
	to.Async = config.OutputPath() != ""
	if err := c.runner().CheckPermission(ctx, test, to, config.OutputPath()); err != nil {
		return apierr.Problemf(headline, "%s was not changed, because its %s could not be run.\n\n%w", of, what, err)
	}
	return nil
}

// CheckFit refuses a test that could never pass against an endpoint's content.
func (c *Checker) CheckFit(content catalog.Content) error {
	for i, test := range c.Tests {
		if why := test.CannotPass(content); why != "" {
			return apierr.Problemf("Invalid smoke test", "smoke_test[%d] cannot work: %s. The endpoint was not changed.", i, why)
		}
	}
	for i, r := range c.Replays {
		if why := r.CannotPass(content); why != "" {
			return apierr.Problemf("Invalid replay", "replay[%d] cannot work: %s. The endpoint was not changed.", i, why)
		}
	}
	return nil
}

// The headlines of a smoke test that has not passed.
const (
	Failed = "Smoke test failed"
	NotRun = "Smoke test could not be run"
)

// Test sends the smoke tests or the replays to what a fleet serves, and changes nothing.
func (c *Checker) Test(ctx context.Context, ref catalog.Ref) error {
	c.LogsFrom = time.Now()
	failed, notRun := Failed, NotRun
	if len(c.Tests) == 0 {
		failed, notRun = ReplayFailed, ReplayNotRun
	}
	live, err := c.Describe(ctx, ref)
	if err != nil {
		return err
	}
	content, err := c.ContentIfAllowed(ctx, live.Deployed(), catalog.ThisRun) // which also teaches what to hide in a reply
	if err != nil {
		return err
	}
	if live.IsAtZero() || live.Status == catalog.Creating || live.IsDead() {
		state := live.Status
		if state == catalog.InService {
			state = "scaled to zero"
		}
		return apierr.Problemf(notRun, "%s is %s, and runs nothing that could answer. Invoke the action again once it does.", ref, state)
	}
	if err := c.CheckFit(content); err != nil {
		return err
	}
	if err := c.Draw(ctx, ref, live, content.Config); err != nil {
		return err
	}
	isDue := TakingTraffic(live.Capacities())
	if err = c.Ask(ctx, live, isDue); err == nil {
		err = c.Replay(ctx, live, isDue, live, false)
	}
	if smoke.IsFailure(err) {
		return apierr.Problemf(failed, "%s failed, and was left as it is: the same model goes on serving.\n\n%s", ref,
			c.Diagnose(ctx, live, live.Created, err.Error()))
	}
	if err == nil {
		notice.Progress(ctx, ref.String()+": passed")
	}
	return err
}
