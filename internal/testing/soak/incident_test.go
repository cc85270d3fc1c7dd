package soak

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/cloudwatch"
	"github.com/aws/aws-sdk-go-v2/service/cloudwatch/types"
	"github.com/aws/aws-sdk-go-v2/service/sagemaker"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/simulator"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/core"
)

// This file holds what an operator does in an incident, and the invariants of that.

const (
	rollBackAction = "sagemaker_roll_back"
	abortAction    = "sagemaker_abort"

	shareRose       = "the share of an aborted model rose"
	rollbackUndone  = "an apply shipped a release that an operator had left"
	keptByDefault   = 2
	abortAlarmOfAny = "/abort"
)

// kept returns the objects of the releases that each endpoint has by the manual's names, unless it has too many, or one is not whole.
func (t truth) kept(most int) map[ref]bool {
	all, used := map[ref]bool{}, t.inUse()
	for _, l := range t.running() {
		named := regexp.MustCompile("^" + t.Object(l.Fleet).Name + "-[0-9a-f]{16}-tf[0-9a-f]{8}$")
		configs := slices.DeleteFunc(t.living(), func(o simulator.Object) bool {
			return o.Kind != configKind || !named.MatchString(o.Name) || used[refOf(o)] || slices.ContainsFunc(o.Models, func(name string) bool {
				model, _ := t.find(ref{modelKind, name})
				return !named.MatchString(name) || !strings.Contains(model.Image, "@")
			})
		})
		for _, config := range configs[:min(len(configs), most)] {
			all[refOf(config)] = true
			for _, model := range config.Models {
				all[ref{modelKind, model}] = true
			}
		}
	}
	return all
}

// abortByHand is the manual's command.
func (h hands) abortByHand(fleet ref) {
	check(call(h.cloudWatch.PutMetricAlarm, &cloudwatch.PutMetricAlarmInput{
		AlarmName: new("terraform-rollout/" + fleet.String() + abortAlarmOfAny), Namespace: new("TerraformRollout"), MetricName: new("Abort"),
		Statistic: types.StatisticSum, Period: aws.Int32(60), EvaluationPeriods: aws.Int32(1), Threshold: aws.Float64(0),
		ComparisonOperator: types.ComparisonOperatorGreaterThanThreshold, TreatMissingData: new("breaching"),
	}))
}

// rollBackByHand is the manual's other command.
func (h hands) rollBackByHand(endpoint, config string) error {
	return call(h.sageMaker.UpdateEndpoint, &sagemaker.UpdateEndpointInput{EndpointName: &endpoint, EndpointConfigName: &config})
}

// releasesIn returns one attribute of each of a fleet's releases.
func releasesIn(o *core.Object, attribute string) (all []string) {
	for _, release := range o.Value.GetAttr("releases").AsValueSlice() {
		all = append(all, core.Text(release, attribute))
	}
	return all
}

// refresh is `terraform apply -refresh-only`, for the fleet.
func (w *workspace) refresh() *core.Object {
	c := w.command("refresh", mishap{})
	defer w.run.cancel()
	w.state[fleetSlot].Current = must(w.provider(c).Refresh(c.Ctx, string(w.wanted.form), w.state[fleetSlot].Current))
	return w.state[fleetSlot].Current
}

// mustShow requires the outcomes of the fleet's releases.
func (w *workspace) mustShow(outcomes ...string) {
	if got := releasesIn(w.refresh(), "outcome"); !slices.Equal(got, outcomes) {
		violated(fmt.Sprintf("its releases are %q", outcomes), "%q", got)
	}
}

// invoke runs an action on the fleet.
func (w *workspace) invoke(action string, m mishap, more attrs) error {
	c := w.command("invoke "+action, m)
	defer w.run.cancel()
	config := attrs{"endpoint_name": cty.StringVal(w.wanted.name(fleetSlot))}
	if w.wanted.form == asComponent {
		config = attrs{"inference_component_name": config["endpoint_name"]}
	}
	for name, v := range more {
		config[name] = v
	}
	err := w.provider(c).Invoke(c.Ctx, action, config)
	if w.run.green = err == nil; w.run.breach != nil {
		panic(w.run.breach)
	}
	return err
}

// invokeAsColleague runs an action on the endpoint beside any run of Terraform, and meets no faults.
func (a *account) invokeAsColleague(action string) error {
	p := startPlugin(context.Background(), colleague, &wire{sim: a.sim}, 25, a.logf)
	defer p.Stop()
	return p.Invoke(context.Background(), action, attrs{"endpoint_name": cty.StringVal("live")})
}

// noteAbort remembers what is starting when the provider sets an abort alarm off.
func (a *account) noteAbort(c simulator.Call) {
	if c.Operation != "SetAlarmState" || a.ignoresAbort {
		return
	}
	now := truthOf(a.aws)
	for i, l := range now.Launches {
		if l.Ended.IsZero() && l.Promoted.IsZero() && strings.Contains(c.Name, "/"+refOf(now.Object(l.Fleet)).String()+"/") {
			a.aborted = append(a.aborted, i)
		}
	}
}

func (a *account) checkAborted(now truth) {
	for _, i := range a.aborted {
		if l := now.Launches[i]; !l.Promoted.IsZero() {
			violated(shareRose, "%v has got all the traffic", l.Images)
		}
	}
}

// mustHold requires that a stale commit is refused, and starts nothing.
func (w *workspace) mustHold(stale blueprint, saying string) {
	launches := len(w.aws.History().Launches)
	err := w.apply(stale)
	if len(w.aws.History().Launches) > launches {
		violated(rollbackUndone, "%v", err)
	}
	mustFail(err, saying)
}

// inCanary leaves an update to an image under way, as after Ctrl-C or a kill.
func (w *workspace) inCanary(b blueprint, image string) {
	w.mustApply(b)
	w.mustFail(b.with(image), killedAt(b.updateCall(), 1))
}

func incidentStories() []story {
	b := oneDeployment.but(guarded)
	released := func(a *account, b blueprint, images ...string) {
		for _, image := range images {
			a.ours.mustApply(b.with(image))
		}
	}
	rolledBack := func(a *account) {
		released(a, b, v1, v2)
		check(a.ours.invoke(rollBackAction, mishap{}, nil))
	}
	// A stale commit is applied, whatever has become of the action.
	holds := func(stale blueprint) func(*account) {
		return func(a *account) {
			a.rest()
			fleet, _ := truthOf(a.aws).find(stale.fleets()[0])
			if l, _ := truthOf(a.aws).serving(fleet.ID); slices.Equal(l.Images, []string{v1}) {
				a.ours.mustHold(stale, "revert the edit, or fix it")
			}
		}
	}
	abortedBy := func(name string, b, main blueprint) story {
		return story{name: name, good: b, main: main, before: func(a *account) { a.ours.inCanary(b, v2) }}
	}
	scaled := b.but(autoscaled)
	return []story{
		{name: "oldest-release-is-let-go", good: b, main: b.with(v3).but(otherType), before: func(a *account) { released(a, b, v2, v1, v3) }},
		{name: "revert-to-an-older-release", good: b.with(v3), main: b, before: func(a *account) { released(a, b, v1, v2, v3) }},
		{name: "revert-after-roll-back", good: b, main: b, before: rolledBack, meanwhile: holds(b.with(v2))},
		{name: "fix-after-roll-back", good: b, main: b.with(v3), before: rolledBack},
		{name: "roll-back", good: scaled, main: scaled.with(v2).but(otherType), invokes: rollBackAction,
			meanwhile: holds(scaled.with(v2).but(otherType)), before: func(a *account) {
				a.ours.mustApply(scaled)
				a.ours.mustApply(scaled.with(v2).but(otherType))
			}},
		{name: "abort", good: b, main: b.with(v2), invokes: abortAction, meanwhile: holds(b.with(v2)),
			before: func(a *account) { a.ours.inCanary(b, v2) }},
		abortedBy("revert-aborts", b, b),
		abortedBy("edit-aborts", fixedNames.but(guarded), fixedNames.but(guarded).with(v3)),
		abortedBy("revert-aborts-a-component", fixedComponent.but(guarded), fixedComponent.but(guarded)),
	}
}

// meddleInIncident rolls a deployment back, or aborts any rollout.
func (w *world) meddleInIncident(m meddling) {
	name := w.endpointName()
	view, _ := w.aws.Endpoint(name)
	config := attrs{"endpoint_name": cty.StringVal(name)}
	invoke := func(action string) error {
		c, end := w.command("invoke "+action, weather{})
		defer end()
		return w.provider(c).Invoke(c.Ctx, action, config)
	}
	if m == abortByAction || m == abortByCommand {
		if !slices.Contains(w.aws.Alarms(), "terraform-rollout/endpoint/"+name+abortAlarmOfAny) {
			return
		}
		w.logf("by hand: %s", m)
		if w.fleets[name].count = 0; m == abortByCommand {
			w.abortByHand(ref{endpointKind, name})
		} else {
			w.logf("  => %v", invoke(abortAction))
		}
		return
	}
	if !w.Deployment || !w.isCalm || view.Status != inService {
		return
	}
	kept := slices.DeleteFunc(releasesIn(w.state[0].Current, "endpoint_config_name"),
		func(c string) bool { return c == "" || c == view.Config })
	if len(kept) == 0 {
		return
	}
	w.logf("by hand: %s", m)
	var refusal error
	if m == rollBackByCommand {
		refusal = w.rollBackByHand(name, kept[len(kept)-1])
	} else {
		refusal = invoke(rollBackAction)
	}
	time.Sleep(time.Hour)
	w.fleets[name].count = 0
	if now, _ := w.aws.Endpoint(name); refusal != nil || now.Config == view.Config {
		w.logf("  refused: %v", refusal)
		return
	}
	if err := w.apply(weather{}); !isWithdrawal(err) {
		violated(rollbackUndone, "%v", err)
	}
}

func isWithdrawal(err error) bool {
	return strings.Contains(fmt.Sprint(err), "To ship the same release after all")
}
