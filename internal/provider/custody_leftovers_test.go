package provider_test

import (
	"maps"
	"slices"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/sagemaker"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/simulator"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/acctest"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/stacks"
)

// A candidate leads to no dead end, and nothing that the provider has made is lost sight of.

func TestCustodyDeniedCandidateBlocksNothingLater(t *testing.T) {
	e := acctest.New(t, acctest.Options{})
	e.Sim.AllowOnlyOn("endpoint/live", "endpoint-config/*", "model/*")
	config := func(image, proof string) string {
		return liveDeployment{image: image, more: proof + stacks.ManyTags(1)}.hcl()
	}
	e.ApplyOnly(config(stacks.V1, withLimits))
	e.ApplyFails(config(stacks.V2, withLimits))
	e.Serves("live", stacks.V1)

	e.Apply(config(stacks.V2, oneSmokeTest)).Omits("-tfcandidate-")
	e.Serves("live", stacks.V2)
	e.Destroy().Omits("-tfcandidate-")
}

func TestCustodyComponentWithManyTagsHasACandidate(t *testing.T) {
	e := acctest.New(t, acctest.Options{})
	e.ApplyOnly(componentHCL(stacks.V1, withLimits+stacks.ManyTags(48)))
	e.Sim.ResetCalls()
	e.Apply(componentHCL(stacks.V2, withLimits+stacks.ManyTags(48)))
	view, _ := e.AWS.Component("llm")
	acctest.Equal(t, "image", view.Image, stacks.V2)
	acctest.Equal(t, "candidates", e.Sim.Count("CreateInferenceComponent"), 1)
	e.Destroy()
}

// stripAllTags is a tool that removes every tag which it does not know.
func stripAllTags(e *acctest.Env) {
	e.T.Helper()
	for kind, names := range map[string][]string{"endpoint": e.AWS.Endpoints(), "endpoint-config": e.AWS.Configs(), "model": e.AWS.Models()} {
		for _, name := range names {
			if keys := slices.Collect(maps.Keys(e.AWS.Tags(kind, name))); len(keys) > 0 {
				arn := "arn:aws:sagemaker:" + acctest.Region + ":" + simulator.Account + ":" + kind + "/" + name
				acctest.Do(e, e.SageMaker().DeleteTags, &sagemaker.DeleteTagsInput{ResourceArn: &arn, TagKeys: keys})
			}
		}
	}
}

func TestCustodyCandidateIsFoundWithoutTags(t *testing.T) {
	e := acctest.New(t, acctest.Options{})
	e.ApplyOnly(liveDeployment{more: withLimits}.hcl())
	killApply(e, liveDeployment{image: stacks.V2, more: withLimits}.hcl(), acctest.On("CreateEndpoint"))
	acctest.Equal(t, "candidates", len(namesWith("-tfcandidate-", e.AWS.Endpoints())), 1)
	stripAllTags(e)

	e.Apply(liveDeployment{more: withLimits}.hcl())
	acctest.Equal(t, "endpoints", e.AWS.Endpoints(), []string{"live"})
}

func TestCustodyResizeNeedsNoTags(t *testing.T) {
	e := acctest.New(t, acctest.Options{})
	e.ApplyOnly(liveDeployment{}.hcl())
	stripAllTags(e)

	e.Apply(liveDeployment{count: 3}.hcl())
	acctest.Equal(t, "instances", e.Endpoint("live").Variants[0].Count, 3)
	livingObject(e, "model", e.Endpoint("live").Variants[0].Model)
	e.Destroy()
}

func TestCustodyAlarmsDoNotPileUpWhileUnverified(t *testing.T) {
	e := acctest.New(t, acctest.Options{})
	e.ApplyOnly(liveDeployment{more: withLimits}.hcl())
	for _, image := range []string{stacks.V2, stacks.V3} {
		before := len(e.AWS.History().Objects)
		stop := faultOn(e, simulator.AccessDenied(), invokesImage(e, image))
		e.ApplyFails(liveDeployment{image: image, more: withLimits}.hcl())
		stop()
		e.Serves("live", image)
		for _, name := range e.AWS.Alarms() {
			if livingObject(e, "alarm", name).ID <= before {
				t.Fatalf("the alarm %s is left from an earlier rollout", name)
			}
		}
	}
	e.Apply(liveDeployment{image: stacks.V3, more: withLimits}.hcl())
	acctest.Equal(t, "alarms", e.AWS.Alarms(), nil)
}

func TestCustodyAlarmsGoWithAnEndpointThatWasDeletedByHand(t *testing.T) {
	e := acctest.New(t, acctest.Options{})
	e.ApplyOnly(liveDeployment{}.hcl())
	// The edit brings the first limits, so state knows of no alarms.
	edited := liveDeployment{image: stacks.V2, more: withLimits}.hcl()
	killApply(e, edited, acctest.On("UpdateEndpoint"))
	acctest.Equal(t, "the kill has left alarms", len(e.AWS.Alarms()) > 0, true)
	acctest.Do(e, e.SageMaker().DeleteEndpoint, &sagemaker.DeleteEndpointInput{EndpointName: new("live")})

	e.Apply(edited)
	acctest.Equal(t, "alarms", e.AWS.Alarms(), nil)
}
