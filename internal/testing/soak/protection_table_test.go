package soak

import (
	"context"
	"fmt"
	"math"
	"os"
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/simulator"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/core"
)

// This file holds the manual's table of protections against the simulator. It measures each cell, and compares the words.

const (
	protectionGuide  = "../../../docs/guides/proof.md"
	protectionHeader = "| Kind | Candidate | Traffic moves | Rolled back by | Fails its smoke test | Fails only under load |"
)

// fleetKind is the configuration behind one row of the table.
type fleetKind struct {
	form form
	// size is the number of instances or copies. An adapter has its base's.
	size      int
	isAdapter bool
	edit      func(attrs)
}

var fleetKinds = map[string]fleetKind{
	"Real-time, 4 instances":        {form: asDeployment, size: 4},
	"Real-time, 1 instance":         {form: asDeployment, size: 1},
	"Serverless":                    {form: asDeployment, edit: serverless},
	"Asynchronous, 4 instances":     {form: asDeployment, size: 4, edit: reportingFailures},
	"Inference component, 4 copies": {form: asComponent, size: 4},
	"Inference component, 1 copy":   {form: asComponent, size: 1},
	"Adapter":                       {form: asComponent, size: 4, isAdapter: true},
}

func reportingFailures(a attrs) {
	paths := attrs{"s3_output_path": cty.StringVal("s3://results/"), "s3_failure_path": cty.StringVal("s3://failures/")}
	a["async_inference_config"] = blocks(attrs{"output_config": blocks(paths)})
}

func TestTableOfProtections(t *testing.T) {
	t.Parallel()
	rows := protectionRows(t)
	if len(rows) != len(fleetKinds) {
		t.Errorf("the table has %d rows, want %d", len(rows), len(fleetKinds))
	}
	for name, kind := range fleetKinds {
		t.Run(name, func(t *testing.T) {
			for _, quirks := range []simulator.Quirks{{}, simulator.AllQuirks()} {
				synctest.Test(t, func(t *testing.T) {
					if measured := kind.measure(t, quirks); !slices.Equal(rows[name], measured) {
						t.Errorf("with quirks %v, the manual says %q, and the simulator shows %q", quirks != simulator.Quirks{}, rows[name], measured)
					}
				})
			}
		})
	}
}

// protectionRows returns the cells of each row, by its first.
func protectionRows(t *testing.T) map[string][]string {
	t.Helper()
	_, table, found := strings.Cut(string(must(os.ReadFile(protectionGuide))), protectionHeader+"\n")
	if !found {
		t.Fatalf("%s lacks the line %s", protectionGuide, protectionHeader)
	}
	table, _, _ = strings.Cut(table, "\n\n")
	rows := map[string][]string{}
	for _, line := range strings.Split(table, "\n")[1:] {
		cells := strings.Split(strings.Trim(line, "| "), " | ")
		rows[cells[0]] = cells[1:]
	}
	return rows
}

// measure deploys a good model, tries two bad ones, and words what has happened as the table does.
func (k fleetKind) measure(t *testing.T, quirks simulator.Quirks) []string {
	t.Helper()
	sim := simulator.New(simulator.Options{Durations: brief, Quirks: quirks})
	k.createHosts(sim)
	live, err := applyAlone(sim, k.form, nil, k.arguments("v1"))
	check(err)
	stop := func(word, reason string) (share string) {
		sim.ResetCalls()
		live, err = applyAlone(sim, k.form, live, k.arguments(word))
		if !strings.Contains(fmt.Sprint(err), reason) {
			t.Fatalf("the %s model was not stopped by %s: %v", word, reason, err)
		}
		most := 0.0
		for model, percent := range sim.Region(region).Shares("live") {
			if strings.Contains(model, word) {
				most = max(most, percent)
			}
		}
		return fmt.Sprintf("%v%%", math.Round(most))
	}
	failingItsTest := stop("unanswering", "Smoke test failed")
	failingUnderLoad := stop("flaky", "rollout.max_error_percent")
	return append(describeRollout(sim.Calls()), failingItsTest, failingUnderLoad)
}

// describeRollout words the candidate of a failed rollout, how its traffic moved, and who rolled it back.
func describeRollout(calls []simulator.Call) []string {
	candidate := "None"
	var updates []string
	for _, c := range calls {
		switch body := string(c.Body); {
		case c.Operation == "CreateEndpoint":
			candidate = "Endpoint"
		case c.Operation == "CreateInferenceComponent" && strings.Contains(body, "BaseInferenceComponentName"):
			candidate = "Adapter"
		case c.Operation == "CreateInferenceComponent":
			candidate = "Component"
		case c.Operation == "UpdateEndpoint", c.Operation == "UpdateInferenceComponent":
			updates = append(updates, body)
		}
	}
	moves := "At once"
	if strings.Contains(updates[0], `"CANARY"`) {
		moves = "Canary first"
	} else if strings.Contains(updates[0], "RollingUpdatePolicy") {
		moves = "In steps"
	}
	// The provider goes back with a second update.
	return []string{candidate, moves, map[int]string{1: "SageMaker", 2: "The provider"}[len(updates)]}
}

// createHosts creates the endpoint of a component, and the base of an adapter.
func (k fleetKind) createHosts(sim *simulator.Simulator) {
	if k.form == asComponent {
		must(applyAlone(sim, asDeployment, nil, blueprint{}.host(cty.NilVal)))
	}
	if k.isAdapter {
		base := fleetKind{form: asComponent, size: k.size}.arguments("v1")
		base["name"] = cty.StringVal("base")
		must(applyAlone(sim, asComponent, nil, base))
	}
}

// arguments has the guards that the manual names above the table. The word picks the model's behaviour.
func (k fleetKind) arguments(word string) attrs {
	b := blueprint{form: k.form, image: "registry.example/app:" + word, count: k.size, tested: true, more: k.edit}
	a := b.fleet(fleetSlot)(cty.NullVal(cty.String))
	a["rollout"] = blocks(attrs{"canary_percent": number(25), "max_error_percent": number(1)})
	switch {
	case k.isAdapter:
		container := blocks(attrs{"artifact_url": cty.StringVal("s3://models/" + word + ".tar.gz")})
		a["specification"] = blocks(attrs{"base_inference_component_name": cty.StringVal("base"), "container": container})
		delete(a, "variant_name")
		delete(a, "runtime_config")
	case k.form == asComponent:
		inBlock("specification", attrs{"container": blocks(b.container())})(a)
	}
	return a
}

// applyAlone refreshes, plans and applies one resource. A blueprint cannot hold an adapter, so no workspace does this.
func applyAlone(sim *simulator.Simulator, f form, prior *core.Object, arguments attrs) (*core.Object, error) {
	ctx, kind := context.Background(), string(f)
	p := startPlugin(ctx, ourWorkspace, &wire{sim: sim}, 25, func(string, ...any) {})
	defer p.Stop()
	prior, config := must(p.Refresh(ctx, kind, prior)), core.Decode(kind, arguments)
	return p.Apply(ctx, kind, prior, config, must(p.Plan(ctx, core.Resource{Kind: kind}, prior, config)))
}
