package soak

import (
	"fmt"
	"slices"
	"strings"

	aas "github.com/aws/aws-sdk-go-v2/service/applicationautoscaling"
	"github.com/aws/aws-sdk-go-v2/service/sagemaker"
	"github.com/aws/aws-sdk-go-v2/service/sagemakerruntime"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/simulator"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/core"
)

// The side chain is a deployment that hosts components, a model, a component and its autoscaling.
// It shares the provider's process and the faults with the main chain. All its names start with sidePrefix.
const (
	sidePrefix    = "side-"
	sideHost      = sidePrefix + "host"
	sideModel     = sidePrefix + "model"
	sideComponent = sidePrefix + "llm"
	sideTarget    = "inference-component/" + sideComponent
)

type sideWish struct {
	image  string
	memory int
}

type side struct {
	wish  sideWish
	state []core.Slot
	// creating is the index of the resource whose create is in flight, or -1.
	creating int
	// last is the index of the resource that was last worked on.
	last int
	// objects is how many the region had held when that work began.
	objects int
	err     error // of the last run
}

func newSide(l layout) side {
	s := side{wish: sideWish{image: v1, memory: 1024}, creating: -1}
	s.state = make([]core.Slot, len(l.sideResources(s.wish)))
	return s
}

func isOfSide(c simulator.Call) bool { return strings.Contains(c.Name, sidePrefix) }

func (l layout) sideResources(w sideWish) []resource {
	if !l.Side {
		return nil
	}
	host := func(cty.Value) attrs {
		return attrs{
			"name": cty.StringVal(sideHost), "execution_role_arn": cty.StringVal(role),
			"variant": blocks(attrs{"inference_components": cty.True, "instance_type": cty.StringVal("ml.m5.4xlarge")}),
		}
	}
	model := func(cty.Value) attrs {
		a := modelOf(w.image)
		a[map[bool]string{true: "name", false: "name_prefix"}[l.SideFixed]] = cty.StringVal(sideModel)
		return a
	}
	component := func(model cty.Value) attrs {
		needs := blocks(attrs{"min_memory_required_in_mb": number(w.memory)})
		return l.withProof(attrs{
			"name": cty.StringVal(sideComponent), "endpoint_name": cty.StringVal(sideHost), "variant_name": cty.StringVal("AllTraffic"),
			"specification":  blocks(attrs{"model_name": model, "compute_resource_requirements": needs}),
			"runtime_config": blocks(attrs{"copy_count": number(1)}),
		})
	}
	autoscaling := func(component cty.Value) attrs {
		return attrs{
			"inference_component_name": component, "min_capacity": number(1), "max_capacity": number(3),
			"target_tracking": blocks(attrs{"target_value": number(5)}),
		}
	}
	return chain(
		resource{kind: "sagemaker_deployment", config: host}, resource{kind: "sagemaker_model", config: model},
		resource{kind: "sagemaker_inference_component", config: component}, resource{kind: "sagemaker_autoscaling", config: autoscaling},
	)
}

// sideCommand returns the side chain's part in a run.
func (w *world) sideCommand(main *core.Command) *core.Command {
	resources := w.sideResources(w.side.wish)
	w.side.creating = -1
	return &core.Command{
		Ctx: main.Ctx, Killed: main.Killed, Resources: graphOf(resources), State: slices.Clone(w.side.state),
		Begin: func(i int, a core.Action, name string) {
			w.logf("  %s %s %s", a, resources[i].kind, name)
			w.mu.Lock()
			defer w.mu.Unlock()
			w.side.creating, w.side.last, w.side.objects = -1, i, len(w.aws.History().Objects)
			if a == core.Create {
				w.side.creating = i
			}
		},
		Save: func(state []core.Slot) {
			w.mu.Lock()
			defer w.mu.Unlock()
			w.side.state, w.side.creating = state, -1
		},
	}
}

// concludeSide checks what a run promises of the side chain, and clears away what a killed create has left outside state.
func (w *world) concludeSide(destroy bool) {
	if isInDoubt(w.side.err) && w.side.state[w.side.last].Current == nil {
		w.side.creating = w.side.last
	}
	switch {
	case !w.Side:
	case w.side.creating >= 0:
		w.discardSideCreate()
	case w.mayOrphan && strings.Contains(fmt.Sprint(w.side.err), "Model already exists"):
		check(w.deleteByHand(ref{modelKind, sideModel})) // as the warning about it has said
		w.rest()
	case w.side.err == nil && !destroy:
		if view, _ := w.aws.Component(sideComponent); view.Status != inService || view.Image != w.side.wish.image {
			violated(notServed, "the component is %+v", view)
		}
		in := &sagemakerruntime.InvokeEndpointInput{EndpointName: new(sideHost), InferenceComponentName: new(sideComponent), Body: []byte("{}")}
		err := call(w.runtime.InvokeEndpoint, in)
		if err != nil && (w.SmokeTest || w.side.wish.image != unanswering) {
			violated(notServed, "the component does not answer: %v", err)
		}
		if target, _ := w.aws.ScalableTarget(sideTarget); len(target.Policies) != 1 {
			violated("autoscaling was lost", "the component's target is %+v", target)
		}
	}
}

func (w *world) discardSideCreate() {
	w.logf("by hand: discard what the side chain's create has left")
	w.rest()
	// An object that is not there needs no deleting, so refusals do not matter.
	switch w.side.creating {
	case 0:
		_ = w.deleteByHand(ref{endpointKind, sideHost})
		w.rest()
		w.discardSince(0, configKind)
	case 1:
		w.discardSince(w.side.objects, modelKind)
	case 2:
		_ = call(w.sageMaker.DeleteInferenceComponent, &sagemaker.DeleteInferenceComponentInput{InferenceComponentName: new(sideComponent)})
	case 3:
		_ = call(w.scaling.DeregisterScalableTarget, &aas.DeregisterScalableTargetInput{
			ServiceNamespace: "sagemaker", ResourceId: new(sideTarget), ScalableDimension: "sagemaker:inference-component:DesiredCopyCount",
		})
	}
	w.rest()
}

// discardSince deletes the side chain's objects of a kind that came after the first so many. It leaves backups to the provider.
func (w *world) discardSince(objects int, kind string) {
	for _, o := range truthOf(w.aws).living() {
		if o.ID > objects && o.Kind == kind && strings.HasPrefix(o.Name, sidePrefix) && !backupName.MatchString(o.Name) {
			check(w.deleteByHand(refOf(o)))
		}
	}
}

// sideObjects are those that the side chain may have once it has converged.
func (w *world) sideObjects() map[ref]bool {
	allowed := map[ref]bool{}
	if !w.Side || w.side.state[0].Current == nil {
		return allowed
	}
	host, _ := w.aws.Endpoint(sideHost)
	component, _ := w.aws.Component(sideComponent)
	allowed[ref{endpointKind, sideHost}], allowed[ref{configKind, host.Config}], allowed[ref{modelKind, component.Model}] = true, true, true
	if model := w.side.state[1].Current; model != nil {
		allowed[ref{modelKind, core.Text(model.Value, "name")}] = true
	}
	return allowed
}

// meddleWithSide takes the component's endpoint from under it.
func (w *world) meddleWithSide(m meddling) {
	host, _ := w.aws.Endpoint(sideHost)
	if component, _ := w.aws.Component(sideComponent); host.Status != inService || component.Status != inService {
		return
	}
	w.logf("by hand: %s", m)
	w.aws.SetStatus(sideHost, map[meddling]string{loseHost: "Deleting", failHost: "Failed"}[m], "")
	w.rest()
	host, _ = w.aws.Endpoint(sideHost)
	w.statuses[sideHost] = host.Status // by now no read is stale
}
