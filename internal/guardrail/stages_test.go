package guardrail

import (
	"reflect"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sagemaker/types"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/catalog"
)

func TestStagesForEachShapeOfFleet(t *testing.T) {
	counts := func(n ...int32) Fleet { return Fleet{Counts: n} }
	for _, c := range []struct {
		policy        Policy
		fleet         Fleet
		want, instead string
	}{
		{Policy{}, counts(4), "all traffic at once", ""},
		{Policy{CanaryPercent: 25}, counts(8), "a 25% canary for 300 s", ""},
		{Policy{CanaryPercent: 25}, counts(5), "a 20% canary for 300 s", ""},
		{Policy{CanaryPercent: 25}, counts(2), "a 50% canary for 300 s", "1 of 2: 50%, and not 25%"},
		{Policy{CanaryPercent: 25}, counts(4, 1), "all traffic at once", "a variant has 1"},
		{Policy{CanaryPercent: 25}, counts(4, 8), "a 25% canary for 300 s", ""},
		{Policy{StepPercent: 10, BakeSeconds: aws.Int32(3600)}, counts(10), "steps of 10% for 2160 s each", "8 hours"},
		{Policy{MaxLatencyMs: 5, BakeSeconds: aws.Int32(0)}, counts(4), "all traffic at once, watched by SageMaker for 0 s", ""},
		{Policy{StepPercent: 25}, OfComponent(4, false), "steps of 25% for 300 s each", ""},
		{Policy{CanaryPercent: 25}, OfComponent(4, false), "steps of 25% for 300 s each", "no canary for a component"},
		{Policy{MaxLatencyMs: 5}, OfComponent(3, false),
			"steps of 34% for 300 s each, watched by SageMaker, and then by the provider for 300 s", ""},
		{Policy{MaxLatencyMs: 5}, OfComponent(1, false), "all traffic at once, watched by the provider for 300 s", "The provider then watches"},
		{Policy{StepPercent: 25}, OfComponent(1, false), "all traffic at once", "fewer than 2 copies"},
		{Policy{StepPercent: 25}, OfComponent(4, true), "all traffic at once", "no copies of its own"},
	} {
		got := c.policy.StagesFor(c.fleet)
		if words := c.policy.Words(c.fleet); words != c.want || !strings.Contains(got.Instead, c.instead) ||
			(c.instead == "") != (got.Instead == "") {
			t.Errorf("%+v on %+v: got %q and %q, want %q and %q", c.policy, c.fleet, words, got.Instead, c.want, c.instead)
		}
	}
}

func TestEveryStepIsOneThatSageMakerTakes(t *testing.T) {
	for count := int32(2); count <= 120; count++ {
		for percent := int32(10); percent <= 50; percent++ {
			s := Policy{StepPercent: percent, BakeSeconds: aws.Int32(3600)}.StagesFor(Fleet{Counts: []int32{count}})
			policy := s.ForEndpoint(nil, nil).BlueGreenUpdatePolicy
			size, routing := policy.TrafficRoutingConfiguration.LinearStepSize, policy.TrafficRoutingConfiguration
			inRange := size.Type == types.CapacitySizeTypeInstanceCount && *size.Value*10 >= count && *size.Value*2 <= count
			inTime := ceiling(count, *size.Value)**routing.WaitIntervalInSeconds < *policy.MaximumExecutionTimeoutInSeconds
			if !inRange || !inTime {
				t.Fatalf("%d%% of %d: %+v", percent, count, s)
			}
		}
	}
}

func TestAlarmsFitTheirLimit(t *testing.T) {
	policy := Policy{MaxErrorPercent: aws.Float64(1), MaxLatencyMs: 800}
	fleet := Fleet{Watched: []string{"a", "b", "c", "d"}}
	alarms, err := policy.AlarmsFor(fleet, Series{Config: "new"}, "", 1)
	if err != nil || len(alarms) != 9 {
		t.Errorf("beside one of the user's: %d alarms, %v", len(alarms), err)
	}
	if _, err := policy.AlarmsFor(fleet, Series{}, "", 3); err == nil {
		t.Error("11 alarms were accepted")
	}
}

func TestWeightsMoveNoMoreTrafficAtATimeThanThePolicyAllows(t *testing.T) {
	type weights = catalog.Weights
	for _, c := range []struct {
		policy   Policy
		from, to weights
		want     Shift
	}{
		{Policy{}, weights{"a": 1, "b": 0}, weights{"a": 0, "b": 1}, Shift{}},
		{Policy{MaxLatencyMs: 5}, weights{"a": 1, "b": 0}, weights{"a": 0, "b": 1}, Shift{Gaining: []string{"b"}}},
		{Policy{CanaryPercent: 10}, weights{"a": 1, "b": 0}, weights{"a": 1, "b": 1}, Shift{[]weights{{"a": 90, "b": 10}}, []string{"b"}}},
		{Policy{CanaryPercent: 25}, weights{"a": 9, "b": 1}, weights{"a": 7, "b": 3}, Shift{Gaining: []string{"b"}}},
		{Policy{StepPercent: 25}, weights{"a": 3, "b": 1}, weights{"a": 0, "b": 1},
			Shift{[]weights{{"a": 50, "b": 50}, {"a": 25, "b": 75}}, []string{"b"}}},
		{Policy{StepPercent: 25}, weights{"a": 1, "b": 1}, weights{"a": 5, "b": 5}, Shift{}},
	} {
		if got := c.policy.ShiftFor(c.from, c.to); !reflect.DeepEqual(got, c.want) {
			t.Errorf("%+v from %v to %v: got %v, want %v", c.policy, c.from, c.to, got, c.want)
		}
	}
}
