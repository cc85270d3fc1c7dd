package proof

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/cloudwatch"
	"github.com/aws/aws-sdk-go-v2/service/cloudwatch/types"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/apierr"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/catalog"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/guardrail"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/notice"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/smoke"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/wait"
)

const (
	// lateMinutes is how far behind the metrics may be.
	lateMinutes = 3
	// LookInterval is how often a watch looks.
	LookInterval = 15 * time.Second
)

// Watch holds what serves against a policy's limits and the user's alarms.
type Watch struct {
	*catalog.Catalog
	Live   *catalog.Live
	Policy guardrail.Policy
	// Variants are those of an endpoint that are judged.
	Variants []string
	// Began is when the update to what serves was sent; zero if that is not known, or there was none.
	Began time.Time
	// Staged says that SageMaker was asked to watch that update, under the same alarms.
	Staged bool
	// LooksBack has the minutes since Began judged too. It is for a watch that was broken off, where the old fleet had kept the limits.
	LooksBack bool
	// Report, if set, is told each limit's value so far. IsAborted, if set, ends the watch once it is true.
	Report    func(context.Context, *catalog.Live, Result)
	IsAborted func(context.Context) bool
}

func (w Watch) report(ctx context.Context, r reading) {
	for _, argument := range slices.Sorted(maps.Keys(r.results)) {
		if w.Report != nil {
			w.Report(ctx, w.Live, r.results[argument])
		}
	}
}

// Glance reports the values so far of an update that SageMaker watches, and judges nothing. config is the new fleet's.
func (w Watch) Glance(ctx context.Context, config string) {
	ctx, cancel := context.WithTimeout(ctx, LookInterval)
	defer cancel()
	for _, both := range w.series() {
		own, limits := both, slices.DeleteFunc(w.Policy.LimitsOf(both), guardrail.Limit.IsCount)
		own.Config = config
		r, err := w.measure(ctx, own, limits, w.Began)
		if err == nil && len(r.minutes) == 0 && both.Component == "" { // AWS does not promise a series for one configuration
			r, _ = w.measure(ctx, both, limits, w.Began)
		}
		w.report(ctx, r)
	}
}

// SeriesOf names the metrics of a component, or those of an endpoint but for the variant.
func SeriesOf(live *catalog.Live) guardrail.Series {
	if c := live.Component; c != nil {
		return guardrail.Series{Component: live.Ref.Name, Endpoint: aws.ToString(c.EndpointName), Variant: aws.ToString(c.VariantName)}
	}
	return guardrail.Series{Endpoint: live.Ref.Name, Async: live.Endpoint.AsyncInferenceConfig != nil}
}

func (w Watch) series() (all []guardrail.Series) {
	s := SeriesOf(w.Live)
	if s.Component != "" {
		return []guardrail.Series{s}
	}
	for _, s.Variant = range w.Variants {
		all = append(all, s)
	}
	return all
}

// since returns a time after the fleet's last change, by either clock.
func (w Watch) since(at time.Time) time.Time {
	return slices.MaxFunc([]time.Time{at, w.Live.Modified}, time.Time.Compare)
}

// IsFailing reports whether the latest minute since the fleet's last change has broken a limit. An error says that the limits
// could not be kept. Just after a rollback there is no such minute, and an earlier breach may be of either fleet. If it is patient, it
// then waits for one.
func (w Watch) IsFailing(ctx context.Context, isPatient bool) (bool, error) {
	if !w.Policy.HasLimits() {
		return false, nil
	}
	start := time.Now()
	for _, s := range w.series() {
		for {
			r, err := w.measure(ctx, s, w.Policy.LimitsOf(s), w.since(start.Add(-lookBack)))
			if err != nil {
				return false, fmt.Errorf("the metrics for the limits of its rollout cannot be read: %w", err)
			}
			if len(r.minutes) > 0 && r.breaches[r.minutes[len(r.minutes)-1]] != "" {
				return true, nil
			}
			if len(r.minutes) > 0 || !isPatient || time.Since(start) > (lateMinutes+1)*time.Minute {
				break
			}
			if earlier, _ := w.measure(ctx, s, w.Policy.LimitsOf(s), start.Add(-lookBack)); len(earlier.breaches) == 0 {
				break
			}
			if !wait.Sleep(ctx, LookInterval) {
				return false, ctx.Err()
			}
		}
	}
	return false, nil
}

// Run watches for as long as the policy bakes, unless the metrics show that SageMaker has done that.
// It returns a smoke.Failure only if the model is to blame.
func (w Watch) Run(ctx context.Context) error {
	if err := w.judgePast(ctx); err != nil {
		return err
	}
	if w.Live.IsAtZero() || (w.Staged && len(w.Policy.Alarms) == 0 && w.wasIdle(ctx)) {
		w.warnOfNoTraffic(ctx)
		return nil
	}
	if w.hasBaked(ctx) {
		return w.checkAlarms(ctx)
	}
	since, patience := w.since(time.Now()), time.Duration(w.Policy.Bake())*time.Second
	if w.Policy.HasLimits() {
		patience = max(patience, time.Minute) + lateMinutes*time.Minute
	}
	for deadline := time.Now().Add(patience); ; {
		isOver := !time.Now().Before(deadline)
		done, err := w.look(ctx, since, isOver)
		if done || (err != nil && (isOver || !apierr.Is(err, apierr.Throttled, apierr.Transient))) {
			return err
		}
		if !wait.Sleep(ctx, min(LookInterval, time.Until(deadline))) {
			return ctx.Err()
		}
		if w.IsAborted != nil && w.IsAborted(ctx) {
			return nil
		}
	}
}

func (w Watch) judgePast(ctx context.Context) error {
	if !w.LooksBack || w.Began.IsZero() || !w.Policy.HasLimits() {
		return nil
	}
	for _, s := range w.series() {
		r, err := w.measure(ctx, s, w.Policy.LimitsOf(s), w.Began)
		w.report(ctx, r)
		if breach := r.firstBreach(); breach != "" {
			return &smoke.Failure{Report: breach}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// minutes is how many of them the policy bakes for.
func (w Watch) minutes() int { return max(int(math.Ceil(float64(w.Policy.Bake())/60)), 1) }

// look judges what has come in. It is done once each series has shown enough minutes with requests, or the time is over.
func (w Watch) look(ctx context.Context, since time.Time, isOver bool) (done bool, _ error) {
	fewest, most := w.minutes(), 0
	var missing error
	for _, s := range w.series() {
		r, err := w.measure(ctx, s, w.Policy.LimitsOf(s), since)
		if err != nil && w.Policy.HasLimits() { // without limits, the clock will do
			return false, err
		}
		w.report(ctx, r)
		if breach := r.firstBreach(); breach != "" {
			return true, &smoke.Failure{Report: breach}
		}
		if i := slices.IndexFunc(r.silent, func(l guardrail.Limit) bool { return l.Required }); i >= 0 && len(r.minutes) > 0 {
			missing = fmt.Errorf("%s has had requests, but CloudWatch has no %s for it, so %s cannot be judged. If that stays so, "+
				"use an alarm of your own in its place", s, r.silent[i].Metric, r.silent[i].Argument())
		}
		fewest, most = min(fewest, len(r.minutes)), max(most, len(r.minutes))
	}
	if err := w.checkAlarms(ctx); err != nil {
		return smoke.IsFailure(err), err
	}
	if !isOver {
		return most > 0 && fewest == w.minutes() && missing == nil, nil
	}
	if fewest == 0 || most == 0 {
		w.warnOfNoTraffic(ctx)
	}
	return true, missing
}

func (w Watch) checkAlarms(ctx context.Context) error {
	if len(w.Policy.Alarms) == 0 {
		return nil
	}
	alarms := Alarms{Catalog: w.Catalog}
	states, err := alarms.states(ctx, &cloudwatch.DescribeAlarmsInput{AlarmNames: w.Policy.Alarms})
	if w.Staged && apierr.Is(err, apierr.Denied) {
		return nil
	}
	for _, name := range w.Policy.Alarms {
		if states[name] == types.StateValueAlarm {
			trip := alarms.Trips(ctx, []string{name}, cmp.Or(w.Began, w.Live.Modified))
			return &smoke.Failure{Report: cmp.Or(trip, fmt.Sprintf("Your alarm %q is going off.", name))}
		}
		if err == nil && states[name] == "" {
			err = fmt.Errorf("the alarm %q does not exist", name)
		}
	}
	return err
}

// wasIdle reports whether neither the old fleet nor the new has had a request, from before the update until now.
func (w Watch) wasIdle(ctx context.Context) bool {
	return !slices.ContainsFunc(w.series(), func(s guardrail.Series) bool {
		requests, err := w.read(ctx, s, guardrail.Limit{Metric: s.Requests(), Statistic: "Sum"}, w.Began.Add(-lookBack),
			time.Now().Add(time.Hour))
		return err != nil || requests.highest() > 0
	})
}

// hasBaked reports whether the new fleet's own series have kept the limits for long enough already. Only an endpoint may have those.
// What they lack must not have happened at all, to either fleet.
func (w Watch) hasBaked(ctx context.Context) bool {
	if w.Began.IsZero() || w.Live.Endpoint == nil || len(w.Variants) == 0 {
		return false
	}
	for _, s := range w.series() {
		own := s
		own.Config = w.Live.Config
		r, err := w.measure(ctx, own, slices.DeleteFunc(w.Policy.LimitsOf(s), guardrail.Limit.IsCount), w.Began)
		if err != nil || len(r.breaches) > 0 || len(r.minutes) < max(w.minutes()-lateMinutes+1, 1) {
			return false
		}
		w.report(ctx, r)
		for _, limit := range w.Policy.LimitsOf(s) {
			if !limit.IsCount() && !slices.Contains(r.silent, limit) {
				continue
			}
			both, err := w.read(ctx, s, limit, w.Began, w.Began.Add(longestRead))
			if err != nil || limit.Required || both.highest() > 0 {
				return false
			}
		}
	}
	return true
}

func (w Watch) warnOfNoTraffic(ctx context.Context) {
	if w.Policy.HasLimits() {
		notice.Warn(ctx, "The limits were not exercised", "%s, or one of its variants, has had no requests while it was watched, so "+
			"nothing shows that it keeps max_error_percent or max_latency_ms.", w.Live.Ref)
	}
}
