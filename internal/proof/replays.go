package proof

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/apierr"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/catalog"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/notice"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/object"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/replay"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/smoke"
)

// The headlines of a replay that has not passed.
const (
	ReplayFailed = "Replay failed"
	ReplayNotRun = "Replay could not be run"
)

// replayError marks an error as a replay's, whether it blames the model or not.
type replayError struct{ error }

func (e replayError) Unwrap() error { return e.error }

// IsReplay reports whether an error comes from a replay, and not from a smoke test.
func IsReplay(err error) bool {
	_, is := errors.AsType[replayError](err)
	return is
}

// replayMark starts the fingerprints of replays.
const replayMark = "r"

// ReplayFingerprints stand for what each replay asks and, once they are drawn, for its requests. Captured ones are never the same twice,
// and have none.
func (c *Checker) ReplayFingerprints() (all []string) {
	for i, r := range c.Replays {
		limits := []*float64{&r.MaxErrorPercent, &r.MinAgreementPercent, r.Test.MaxDifference}
		settings := object.Hash(fingerprintOf(r.Test), r.Requests, r.Sample, r.Concurrency, limits, r.Test.IgnoreFields)
		all = append(all, replayMark+settings)
		if sample := c.samples[trial{test: i}]; sample != nil {
			all = append(all, replayMark+object.Hash(settings, fmt.Sprint(sample.Sums())))
		}
	}
	return all
}

// OfReplays picks theirs from some fingerprints.
func OfReplays(fingerprints []string) []string {
	return slices.DeleteFunc(slices.Clone(fingerprints), func(one string) bool { return !strings.HasPrefix(one, replayMark) })
}

// Concurrency returns how many requests a candidate gets at a time.
func (c *Checker) Concurrency() int {
	most := 1
	for _, r := range c.Replays {
		most = max(most, r.Concurrency)
	}
	return most
}

func (c *Checker) replayTests() (tests []smoke.Test) {
	for _, r := range c.Replays {
		tests = append(tests, r.Test)
	}
	return tests
}

// Draw reads the requests of every replay, so that what is wrong with them is known before a rollout costs anything.
// live is nil on a create. config is that of the endpoint that is going to get them, and may be nil.
func (c *Checker) Draw(ctx context.Context, of catalog.Ref, live *catalog.Live, config *catalog.Spec) error {
	if c.samples != nil || len(c.Replays) == 0 {
		return nil
	}
	samples := map[trial]*replay.Sample{}
	for i, r := range c.Replays {
		var err error
		notice.Progress(ctx, fmt.Sprintf("%s: reading the requests of replay[%d]", of, i))
		largest := r.Test.LargestBodyFor(config)
		if r.Requests != replay.Captured {
			samples[trial{test: i}], err = r.Draw(ctx, c.AWS, largest)
		} else if live != nil && live.Endpoint != nil {
			for _, variant := range takingTraffic(live) {
				if err == nil {
					samples[trial{i, variant}], err = r.DrawCaptured(ctx, c.AWS, live, variant, largest)
				}
			}
		}
		if err != nil {
			return replayError{apierr.Problemf(ReplayNotRun, "%s was not changed, because replay[%d].requests cannot be used: %w", of, i, err)}
		}
	}
	c.samples, c.isNew = samples, live == nil
	return nil
}

// takingTraffic names the variants that do, the busiest first.
func takingTraffic(live *catalog.Live) []string {
	weights := live.Capacities()
	names := slices.DeleteFunc(slices.Sorted(maps.Keys(weights)), func(name string) bool {
		return !TakingTraffic(weights)(name, false) || slices.Contains(live.Shadows(), name)
	})
	slices.SortStableFunc(names, func(a, b string) int { return cmp.Compare(weights[b].Weight, weights[a].Weight) })
	return names
}

// counterpart returns the live variant that one of a new model is held to: itself, or else the one with the most traffic.
func counterpart(live *catalog.Live, variant string) string {
	if live.Endpoint == nil {
		return ""
	}
	names := takingTraffic(live)
	if len(names) == 0 || slices.Contains(names, variant) {
		return variant
	}
	return names[0]
}

// Replay runs the replays that are due on a fleet or its candidate, and stops at the first that does not pass. Draw comes first.
// live is what serves, and may be the fleet itself. isFled says that its answers are no measure.
func (c *Checker) Replay(ctx context.Context, on *catalog.Live, isDue Due, live *catalog.Live, isFled bool) error {
	for _, t := range trialsOf(c.replayTests(), on, isDue) {
		if err := c.replay(ctx, t, on, live, isFled); err != nil {
			return replayError{err}
		}
	}
	return nil
}

func (c *Checker) replay(ctx context.Context, t trial, on, live *catalog.Live, isFled bool) error {
	name, other := t.of("replay"), counterpart(live, t.variant)
	run := replay.Run{Replay: c.Replays[t.test], Runner: c.runner(), To: targetOn(on, t.variant), DistrustsLive: isFled}
	run.Drawn = cmp.Or(c.samples[trial{test: t.test}], c.samples[trial{t.test, other}], &replay.Sample{})
	run.Progress = func(text string) { notice.Progress(ctx, fmt.Sprint(on.Ref, ": ", name, ": ", text)) }
	if to := targetOn(live, other); to != run.To && canAnswer(live) {
		run.Live = &to
	}
	if run.Drawn.PassedOver > 0 {
		notice.Warn(ctx, "Some captured requests were passed over", "%d of the data capture records that %s has read hold no request that "+
			"can be sent, and were skipped.", run.Drawn.PassedOver, name)
	}
	if run.Drawn.Len() == 0 {
		notice.Warn(ctx, "Nothing to replay", "%s has captured no requests yet, so %s has passed without any, and has tested nothing.",
			live.Ref, name)
		c.report(ctx, on, Result{Check: name, Passed: true, Measured: map[string]float64{"requests": 0}})
		return nil
	}
	run.Progress(fmt.Sprintf("sending %d requests, %d at a time", run.Drawn.Len(), run.Concurrency))
	c.hasReplayed = true
	summary, err := run.Do(ctx)
	if err == nil && summary.Passed() {
		err = summary.Inconclusive()
	}
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	c.report(ctx, on, Result{Check: name, Passed: summary.Passed(), Measured: summary.Figures()})
	if !summary.Passed() {
		return &smoke.Failure{Report: name + " " + summary.Report()}
	}
	if summary.Excused() > 0 {
		notice.Warn(ctx, "Some requests fail on both models", "%d of the requests of %s fail on the live model of %s too, and were "+
			"not counted. If they come from a file, mend or remove those lines.", summary.Excused(), name, live.Ref)
	}
	if run.Test.MaxDifference != nil && !summary.HasCompared() && !c.isNew {
		why := "no other model has answered them"
		if isFled {
			why = "an earlier release is never compared with the model that it replaces"
		}
		notice.Warn(ctx, "Nothing to compare with", "The max_difference of %s was not checked: its requests have no recorded answers that "+
			"can be used, and %s.", name, why)
	}
	return nil
}

// replayOnAdapter sends a base's requests to an adapter on its candidate. Any answer will do, and what it fails today is excused.
func (c *Checker) replayOnAdapter(ctx context.Context, live, candidate *catalog.Live) error {
	for i, r := range c.Replays {
		name := fmt.Sprintf("On adapter %q, %s", live.Ref.Name, trial{test: i}.of("replay"))
		r.Test.MaxDifference, r.Test.MaxLatency = nil, 0
		run := replay.Run{Replay: r, Runner: c.runner(), Drawn: c.samples[trial{test: i}], To: targetOn(candidate, "")}
		run.Progress = func(text string) { notice.Progress(ctx, name+": "+text) }
		if !live.IsAtZero() {
			run.Live = new(targetOn(live, ""))
		}
		switch summary, err := run.Do(ctx); {
		case err != nil:
			return replayError{err}
		case !summary.Passed():
			return replayError{&smoke.Failure{Report: name + " " + summary.Report()}}
		}
	}
	return nil
}
