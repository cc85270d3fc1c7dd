package rollout

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/apierr"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/catalog"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/notice"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/smoke"
)

// trial is one smoke test on one variant, or on a component, whose variant is "".
type trial struct {
	test    int
	variant string
}

func (t trial) String() string {
	if t.variant == "" {
		return fmt.Sprintf("smoke_test[%d]", t.test)
	}
	return fmt.Sprintf("smoke_test[%d] on variant %s", t.test, t.variant)
}

// due picks the variants that a test is sent to. named says that the test is for that one alone.
type due func(variant string, named bool) bool

// takingTraffic picks by the weights.
func takingTraffic(weights catalog.Capacities) due {
	return func(variant string, named bool) bool {
		return named || len(weights) == 1 || weights[variant].Weight > 0
	}
}

// trialsOn returns those on a fleet, or on its candidate.
func (m *Machine) trialsOn(live *catalog.Live, isDue due) (trials []trial) {
	for i, test := range m.request.SmokeTests {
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

func (m *Machine) runner() smoke.Runner {
	return smoke.Runner{AWS: m.Catalog.AWS, Secrets: &m.Catalog.Secrets}
}

// ask runs the trials that are due, and stops at the first that does not pass.
func (m *Machine) ask(ctx context.Context, live *catalog.Live, isDue due) error {
	for _, t := range m.trialsOn(live, isDue) {
		notice.Progress(ctx, fmt.Sprint(live.Ref, ": sending ", t))
		baseline := cmp.Or(m.baselines[t], m.baselines[trial{test: t.test}])
		err := m.runner().Run(ctx, m.request.SmokeTests[t.test], targetOn(live, t.variant), baseline)
		if smoke.IsFailure(err) {
			return &smoke.Failure{Report: fmt.Sprint(t, " ", err)}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// askLive gets the answers that new ones are compared with. A variant that is new is held to the one with the most traffic.
// What cannot answer is no measure.
func (m *Machine) askLive(ctx context.Context) error {
	m.baselines = map[trial]*smoke.Answer{}
	if m.fast || m.status() != InService || m.Live.IsAtZero() {
		return nil
	}
	weights := m.Live.Capacities()
	trials := m.trialsOn(m.Live, takingTraffic(weights))
	slices.SortStableFunc(trials, func(a, b trial) int { return cmp.Compare(weights[a.variant].Weight, weights[b.variant].Weight) })
	for _, t := range trials {
		test := m.request.SmokeTests[t.test]
		if test.MaxDifference == nil {
			continue
		}
		answer, err := m.runner().Fetch(ctx, test, targetOn(m.Live, t.variant))
		switch {
		case smoke.IsFailure(err) && ctx.Err() == nil:
			notice.Warn(ctx, "Nothing to compare with", "max_difference_from_live was passed over, because on the live model %s %s", t, err)
		case err != nil:
			return fmt.Errorf("the live model could not be asked, for max_difference_from_live: %w", err)
		default:
			m.baselines[t], m.baselines[trial{test: t.test}] = &answer, &answer
		}
	}
	return nil
}

// checkLeaveToInvoke finds a missing permission before it costs a rollout. config is an endpoint's, and may be nil.
func (m *Machine) checkLeaveToInvoke(ctx context.Context, to smoke.Target, config *catalog.Spec, exists bool) error {
	// A policy may depend on tags that are not there yet.
	if len(m.request.SmokeTests) == 0 || (!exists && len(m.request.Tags) > 0) {
		return nil
	}
	to.Async = config.OutputPath() != ""
	if err := m.runner().CheckPermission(ctx, m.request.SmokeTests[0], to, config.OutputPath()); err != nil {
		return apierr.Problemf("Smoke test cannot be run", "%s was not changed, because its smoke test could not be run.\n\n%w", m.ref, err)
	}
	return nil
}

// check tests what serves. It returns a smoke.Failure only if the model is to blame.
func (m *Machine) check(ctx context.Context) error {
	if len(m.request.SmokeTests) == 0 {
		return nil
	}
	if m.Live.IsAtZero() {
		m.warnOfUntested(ctx)
		return nil
	}
	m.warnOfUncompared(ctx)
	checked := m.fleet.deployed()
	err := m.ask(ctx, m.Live, takingTraffic(m.Live.Capacities()))
	if err != nil && !smoke.IsFailure(err) {
		if ctx.Err() != nil {
			return fmt.Errorf("stopped before the new instances were verified: %w", ctx.Err())
		}
		return apierr.Problemf("Smoke test could not be run", "%s serves %s, which is not verified yet. Nothing was rolled back, "+
			"since the model is not to blame. The next apply runs the test again.\n\n%w", m.ref, m.named(checked), err)
	}
	// The replies say nothing about this generation if another has given them.
	if err := m.await(ctx, nil); err != nil {
		return err
	}
	if !strings.EqualFold(m.fleet.deployed(), checked) {
		m.overtaken = true
		return m.explainUpdate(ctx)
	}
	return err
}

func (m *Machine) warnOfUntested(ctx context.Context) {
	if !m.proven && !m.fast {
		notice.Warn(ctx, "Smoke test was not run", "%s is scaled to zero, so nothing could answer. Only a rollout with "+
			"test_before_traffic tests a model there, on a candidate.", m.ref)
	}
}

// warnOfUncompared is for a rollout that is picked up after the old model has gone, and that had no candidate.
func (m *Machine) warnOfUncompared(ctx context.Context) {
	compares := slices.ContainsFunc(m.request.SmokeTests, func(test smoke.Test) bool { return test.MaxDifference != nil })
	if compares && m.baselines == nil && !m.request.TestFirst && m.Record.Fallback.Verified {
		notice.Warn(ctx, "Nothing to compare with", "max_difference_from_live was passed over: the old model of %s had gone "+
			"when this apply began.", m.ref)
	}
}

// checkNewTraffic tests the variants that are about to get their first traffic.
func (e *endpoint) checkNewTraffic(ctx context.Context, wanted catalog.Capacities) error {
	live := e.Live.Capacities()
	isDue := func(variant string, _ bool) bool { return live[variant].Weight == 0 && wanted[variant].Weight > 0 }
	if len(e.trialsOn(e.Live, isDue)) == 0 {
		return nil
	}
	err := e.askLive(ctx)
	if err == nil {
		err = e.ask(ctx, e.Live, isDue)
	}
	if smoke.IsFailure(err) {
		return apierr.Problemf(checkFailed, "%s keeps its weights: a variant that was to get traffic failed the smoke test.\n\n%s",
			e.ref, e.diagnose(ctx, err.Error()))
	}
	if err != nil {
		return apierr.Problemf("Smoke test could not be run", "%s keeps its weights: a variant that was to get traffic is untested.\n\n%w",
			e.ref, err)
	}
	return nil
}
