package provider_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	aas "github.com/aws/aws-sdk-go-v2/service/applicationautoscaling"
	"github.com/aws/aws-sdk-go-v2/service/sagemaker"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/simulator"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/acctest"
)

// What is someone else's is never touched, and what is this workspace's survives a change of address.

func TestSecondWorkspaceLeavesACreatingEndpointAlone(t *testing.T) {
	e := acctest.New(t, acctest.Options{})
	hcl := deployment(variant("a", v1))
	_, release := e.Interrupt(hcl, acctest.Kill, acctest.On("CreateEndpoint"))
	e.Sim.ResetCalls()
	other := e.Neighbour()
	other.ApplyFails(deployment(variant("a", v2))).Says("Endpoint already exists")
	other.ApplyFails(hcl).Says("Endpoint already exists")
	acctest.Equal(t, "writes", e.Writes(), nil)

	release()
	e.Apply(deployment(variant("a", v2)))
	e.Serves("live", v2)
	acctest.Equal(t, "deletions", e.Sim.Count("DeleteEndpoint"), 0)
	e.Holds(1, 1)
}

var namesakeModel = `resource "sagemaker_model" "m" {
` + fixed + "\n" + roleArgument + `primary_container { image = "` + v3 + `" }
}`

func TestSecondWorkspaceLeavesARetiredModelAlone(t *testing.T) {
	e := acctest.New(t, acctest.Options{})
	e.ApplyOnly(stack{modelName: fixed}.hcl())
	renamed := stack{modelName: `name = "next"`, image: broken}
	e.ApplyFails(renamed.hcl())

	other := e.Neighbour()
	e.Sim.ResetCalls()
	other.ApplyFails(namesakeModel).Says("retired by another workspace", `used by endpoint "live"`)
	acctest.Equal(t, "writes", e.Writes(), nil)

	e.Apply(renamed.with(v2).hcl())
	other.Apply(namesakeModel)
}

func TestSecondWorkspaceLeavesTheWayBackAlone(t *testing.T) {
	t.Parallel()
	onEndpoint := func(more string) func(name, image string) string {
		return func(name, image string) string {
			return stack{modelName: name, image: image, endpoint: smokeTest + more}.hcl()
		}
	}
	endpointServes := func(e *acctest.Env) { e.Serves("live", v1) }
	for name, fleet := range map[string]struct {
		with   func(name, image string) string
		update string
		isBack func(*acctest.Env)
	}{
		"endpoint":                    {onEndpoint(""), "UpdateEndpoint", endpointServes},
		"endpoint with no spare tags": {onEndpoint("\n" + manyTags(49)), "UpdateEndpoint", endpointServes},
		"component": {
			func(name, image string) string {
				return hosted{modelName: name, image: image, component: smokeTest}.hcl()
			},
			"UpdateInferenceComponent", func(e *acctest.Env) { componentServes(e, v1, 1) },
		},
	} {
		t.Run(name, func(t *testing.T) {
			e := acctest.New(t, acctest.Options{})
			e.ApplyOnly(fleet.with(fixed, v1))
			renamed := fleet.with(`name = "next"`, unanswering)
			_, release := e.Interrupt(renamed, acctest.Kill, func(c simulator.Call) bool {
				return c.Operation == "InvokeEndpoint" && e.Sim.Count(fleet.update) > 0
			})
			release()

			e.Sim.ResetCalls()
			e.Neighbour().ApplyFails(namesakeModel).Says("retired by another workspace", "the rollout that replaces it is unfinished")
			acctest.Equal(t, "writes", e.Writes(), nil)

			e.ApplyFails(renamed)
			fleet.isBack(e)
		})
	}
}

func configurationNamed(name string) string {
	return fmt.Sprintf(`resource "sagemaker_endpoint_configuration" "c" {
		name = %q
		production_variants {
			model_name             = "app"
			instance_type          = "ml.m5.xlarge"
			initial_instance_count = 1
		}
	}`, name)
}

func TestSecondWorkspaceLeavesAStandInAlone(t *testing.T) {
	e := acctest.New(t, acctest.Options{})
	e.ApplyOnly(stack{modelName: fixed, configName: fixed}.hcl())
	acctest.Do(e, e.SageMaker().DeleteEndpointConfig, &sagemaker.DeleteEndpointConfigInput{EndpointConfigName: new("app")})
	next := stack{modelName: fixed, configName: `name = "next"`}
	_, release := e.Interrupt(next.hcl(), acctest.Kill, func(c simulator.Call) bool {
		return c.Operation == "UpdateEndpoint" && e.Sim.Count("CreateEndpointConfig") == 3 // app, next and the stand-in
	})

	e.Sim.ResetCalls()
	e.Neighbour().ApplyFails(configurationNamed("app")).Says("made as a stand-in by another workspace", `used by endpoint "live"`)
	acctest.Equal(t, "writes", e.Writes(), nil)
	release()
	e.Apply(next.hcl())
	e.Holds(1, 1)
}

func TestSecondWorkspaceLeavesACopyThatServesAlone(t *testing.T) {
	e := acctest.New(t, acctest.Options{})
	first := stack{modelName: fixed, configName: fixed}
	e.ApplyOnly(first.hcl())
	e.ApplyOnly(first.with(v2).hcl())
	copied := e.Endpoint("live").Config

	e.Sim.ResetCalls()
	namesake := configurationNamed(copied)
	other := e.Neighbour()
	other.ApplyFails(namesake).Says(`a copy that a rollout has made of "app"`)
	imported := fmt.Sprintf("\nimport {\nto = sagemaker_endpoint_configuration.c\nid = %q\n}", copied)
	other.PlanFails(namesake + imported).Says(`Import or refer to "app" instead`)
	acctest.Equal(t, "writes", e.Writes(), nil)
	e.Apply(first.with(v2).hcl())
	e.Serves("live", v2)
}

func TestSecondWorkspaceLeavesTheSameAutoscalingAlone(t *testing.T) {
	e := acctest.New(t, acctest.Options{})
	scaling := autoscalingOf(`"live"`, 1, 4, trackDefault)
	host := autoscaledDeployment("ml.m5.large", "")
	e.ApplyOnly(host)
	e.ApplyOnly(host + scaling)
	other := e.Neighbour()
	other.ApplyFails(scaling).Says("Scalable target already exists")
	other.Exits(0, "destroy", "-auto-approve")
	autoscaledTarget(e, autoscaledID, 1, 4)

	// Nor does the first take what the second has registered since.
	acctest.Do(e, e.Scaling().DeregisterScalableTarget, &aas.DeregisterScalableTargetInput{
		ServiceNamespace: "sagemaker", ResourceId: new(autoscaledID), ScalableDimension: "sagemaker:variant:DesiredInstanceCount",
	})
	other.ApplyOnly(scaling)
	e.Apply(host)
	autoscaledTarget(e, autoscaledID, 1, 4)
}

func TestDestroySparesLaterObjectsOfTheSameName(t *testing.T) {
	t.Parallel()
	for name, hcl := range map[string]string{
		"endpoint":   stack{modelName: fixed, configName: fixed}.hcl(),
		"deployment": deployment(variant("a", v1)),
		"component":  hosted{modelName: fixed}.hcl(),
	} {
		for _, refresh := range []string{"-refresh=true", "-refresh=false"} {
			t.Run(name+refresh, func(t *testing.T) {
				e := acctest.New(t, acctest.Options{})
				e.ApplyOnly(hcl)
				state := e.Read("terraform.tfstate")
				e.Destroy()
				other := e.Neighbour()
				other.ApplyOnly(hcl)

				e.File("terraform.tfstate", state)
				e.Sim.ResetCalls()
				e.Exits(0, "destroy", "-auto-approve", refresh)
				acctest.Equal(t, "writes", e.Writes(), nil)
				other.PlanIsEmpty(hcl)
			})
		}
	}
}

func TestDestroySparesALaterProfileOfTheSameName(t *testing.T) {
	e := acctest.New(t, acctest.Options{})
	e.ApplyOnly(studioSite{profile: "ann"}.hcl())
	domain := studioDomain(e).DomainId
	acctest.Do(e, e.SageMaker().DeleteUserProfile, &sagemaker.DeleteUserProfileInput{DomainId: domain, UserProfileName: new("ann")})
	acctest.Do(e, e.SageMaker().CreateUserProfile, &sagemaker.CreateUserProfileInput{DomainId: domain, UserProfileName: new("ann")})
	e.PlanChanges(studioSite{profile: "ann"}.hcl()).Says("not the one that Terraform created")
	e.Apply(studioSite{}.hcl(), "-refresh=false")
	acctest.Equal(t, "profiles", len(e.AWS.Profiles()), 1)
}

// pause is a resource whose creation takes a while.
func pause(seconds int) string {
	return fmt.Sprintf("\nresource \"terraform_data\" \"pause\" {\n provisioner \"local-exec\" { command = \"sleep %d\" }\n}\n", seconds)
}

// Nothing refers to the resources that get another address.
func TestChangeOfAddressEndsServing(t *testing.T) {
	t.Parallel()
	scaled, _, _ := strings.Cut(scaledDeployment("ml.m5.large"), "output")
	for address, c := range map[string]struct {
		hcl   string
		check func(*acctest.Env)
	}{
		endpointAddress:           {smoked.hcl(), func(e *acctest.Env) { e.Serves("live", v1) }},
		deploymentAddress:         {deployment(variant("a", v1)), func(e *acctest.Env) { e.Serves("live", v1) }},
		componentAddress:          {hosted{}.hcl(), func(e *acctest.Env) { componentServes(e, v1, 1) }},
		"sagemaker_autoscaling.a": {scaled, func(e *acctest.Env) { autoscaledTarget(e, autoscaledID, 1, 4) }},
	} {
		header := `resource "` + strings.Replace(address, ".", `" "`, 1) + `" {`
		with := func(meta string) string { return strings.Replace(c.hcl, header, header+"\n"+meta, 1) }
		counted, keyed := with("count = 1"), with(`for_each = { a = 1 }`)

		t.Run(address+", together", func(t *testing.T) {
			const phase = 500 * time.Millisecond
			e := acctest.New(t, acctest.Options{Simulator: simulator.Options{Durations: simulator.Durations{Create: phase, Delete: phase}}})
			e.ApplyOnly(counted)
			e.Apply(keyed)
			c.check(e)
			e.Destroy()
		})
		t.Run(address+", delete first", func(t *testing.T) {
			e := acctest.New(t, acctest.Options{})
			e.ApplyOnly(counted)
			e.Apply(with("for_each = { a = 1 }\ndepends_on = [terraform_data.pause]") + pause(1))
			c.check(e)
			e.Destroy()
		})
	}
}
