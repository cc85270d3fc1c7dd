package simulator_test

import (
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/sagemaker"
	"github.com/aws/aws-sdk-go-v2/service/sagemaker/types"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/simulator"
)

type specification = types.InferenceComponentSpecification

// host creates the endpoint "e" with a variant that has no model.
func (w *world) host() {
	v := variant("main", "")
	v.ModelName = nil
	must(w.sm.CreateEndpointConfig(w.ctx, &sagemaker.CreateEndpointConfigInput{
		EndpointConfigName: new("host"), ExecutionRoleArn: new(role), ProductionVariants: []types.ProductionVariant{v},
	}))
	w.ok(w.createEndpoint("e", "host"))
}

func running(image string, memory int32) *specification {
	return &specification{
		Container:                   &types.InferenceComponentContainerSpecification{Image: &image},
		ComputeResourceRequirements: &types.InferenceComponentComputeResourceRequirements{MinMemoryRequiredInMb: &memory},
	}
}

func (w *world) createComponent(name string, spec *specification) error {
	in := &sagemaker.CreateInferenceComponentInput{InferenceComponentName: &name, EndpointName: new("e"), Specification: spec}
	if spec.BaseInferenceComponentName == nil {
		in.VariantName = new("main")
	}
	return errOf(w.sm.CreateInferenceComponent(w.ctx, in))
}

func (w *world) updateComponent(spec *specification) error {
	return errOf(w.sm.UpdateInferenceComponent(w.ctx,
		&sagemaker.UpdateInferenceComponentInput{InferenceComponentName: new("c"), Specification: spec}))
}

func (w *world) deleteComponent(name string) error {
	return errOf(w.sm.DeleteInferenceComponent(w.ctx, &sagemaker.DeleteInferenceComponentInput{InferenceComponentName: &name}))
}

func (w *world) component() *sagemaker.DescribeInferenceComponentOutput {
	return must(w.sm.DescribeInferenceComponent(w.ctx, &sagemaker.DescribeInferenceComponentInput{InferenceComponentName: new("c")}))
}

func TestComponentLife(t *testing.T) {
	w := start(t, simulator.Options{})
	release := w.Hold()
	w.host()
	w.ok(w.createComponent("c", running("repo:1", 1024)))
	same(w, *w.component().RuntimeConfig.CurrentCopyCount, 0)
	w.refused(w.deleteComponent("c"), validation, "while it is in state CREATE_IN_PROGRESS")
	release()
	w.contains(must(w.invoke(invocation{InferenceComponentName: new("c")})), `"component":"c","endpoint":"e","image":"repo:1"`)
	w.refused(errOf(w.invoke(invocation{})), "ValidationError", "must name one")
	w.refused(w.updateComponent(nil), validation, "needs a Specification")

	w.ok(w.updateComponent(running("repo:broken", 1024)))
	same(w, w.component().InferenceComponentStatus, "InService")
	same(w, *w.component().Specification.Container.DeployedImage.SpecifiedImage, "repo:1")
	w.contains(w.tail("/aws/sagemaker/InferenceComponents/c", 1), "ModuleNotFoundError")
	w.ok(w.updateComponent(running("repo:2", 1024)))
	same(w, *w.component().Specification.Container.DeployedImage.SpecifiedImage, "repo:2")
	w.contains(*w.component().FailureReason, "health check")

	release = w.Hold()
	must(w.sm.UpdateInferenceComponentRuntimeConfig(w.ctx, &sagemaker.UpdateInferenceComponentRuntimeConfigInput{
		InferenceComponentName: new("c"), DesiredRuntimeConfig: &types.InferenceComponentRuntimeConfig{CopyCount: new(int32(3))},
	}))
	w.refused(w.updateComponent(running("repo:3", 1024)), validation, "UPDATE_RC_IN_PROGRESS")
	release()
	view, _ := w.state.Component("c")
	same(w, []int{view.Copies, view.Rollouts}, []int{3, 2})

	release = w.Hold()
	w.ok(w.deleteComponent("c"))
	w.refused(w.deleteComponent("c"), validation, "DELETE_IN_PROGRESS")
	release()
	w.refused(w.deleteComponent("c"), validation, `Could not find inference component "arn:`)
}

func TestAdaptersOrphansAndOversizedComponents(t *testing.T) {
	underBoth(t, func(w *world, quirky bool) {
		w.host()
		w.refusedIf(!quirky, w.createComponent("huge", running("repo:1", 1<<20)), validation, "not enough hardware")
		huge, _ := w.state.Component("huge")
		same(w, huge.Status, either(quirky, "Failed", ""))

		w.ok(w.createComponent("base", running("repo:1", 1024)))
		w.ok(w.createComponent("c", &specification{
			BaseInferenceComponentName: new("base"), Container: &types.InferenceComponentContainerSpecification{ArtifactUrl: new("s3://b/lora")},
		}))
		same(w, w.component().Specification.ComputeResourceRequirements != nil, quirky)
		w.contains(must(w.invoke(invocation{InferenceComponentName: new("c")})),
			`"image":"repo:1","input":"ping","model":"","model_data_url":"s3://b/lora"`)
		w.refused(w.deleteComponent("base"), validation, "is a base inference component")

		w.refusedIf(quirky, w.deleteEndpoint(), validation, "hosts inference components")
		same(w, w.component().InferenceComponentStatus, "InService")
		w.ok(w.deleteComponent("c"))
		w.ok(w.deleteComponent("base"))
	})
}

func TestAlarmWakesAComponentAtZero(t *testing.T) {
	w := start(t, simulator.Options{})
	w.host()
	w.ok(w.createComponent("c", running("repo:1", 1024)))
	copies := scaled{"inference-component/c", "sagemaker:inference-component:DesiredCopyCount"}
	w.ok(w.register(copies, 0, 2))
	w.alarm("wake", *must(w.stepPolicy(copies, "wake")).PolicyARN)
	w.state.ScaleComponent("c", 0)
	w.refused(errOf(w.invoke(invocation{InferenceComponentName: new("c")})), "ValidationError", "has no capacity")
	w.ok(w.setAlarm("wake", "ALARM"))
	w.ok(errOf(w.invoke(invocation{InferenceComponentName: new("c")})))
}
